/* How a collective call keeps its processes in step, whatever goes wrong on one of them.

   1. Each process checks its arguments, reserves its memory, and lists the facts that must be the same everywhere.
   2. All agree. Either all go on, knowing that they will exchange the same messages, or all return.
   3. Each computes and communicates. After a failure it computes no more, but still takes part in every exchange.
   4. All agree again, on the result.

   A dry run takes the same steps, since the core library makes some of the checks in step 3. But the core then computes
   nothing, so nothing is merged or sent, and only the agreements travel. */
#ifndef DNNB_MPI_COLLECTIVE_H
#define DNNB_MPI_COLLECTIVE_H

#include "grid.h"

/* Enough for the options and ten tensors of the highest rank. */
enum { MAX_FACTS = 48 + 10 * (3 + 3 * DNNB_MAX_RANK) };
enum { REASON_BYTES = 1024 };

/* MPI moves data only while it is being called, and a call may move just one fragment or one round of a sum. An idle
   call takes under a microsecond, so this many in a row are nothing beside a slice of real work. */
enum { POLLS = 64 };

/* How a message names a value: "<name> <index> of <owner>". */
typedef struct {
    const char *name, *owner;
    int index;
    bool indexed, is_real, is_type;
} fact;

typedef struct {
    const char *function;
    dnnb_mpi_grid *grid;
    dnnb_stream *stream;
    bool is_dry_run;
    dnnb_status status; /* of this process's first failure */
    int count;
    fact facts[MAX_FACTS];
    int64_t values[MAX_FACTS];
} collective;

/* Fails only without a grid. */
dnnb_status dnnb_mpi_begin(collective *call, const char *function, dnnb_mpi_grid *grid, dnnb_stream *stream);

/* Evaluates the expression, a status, unless this process has failed. */
#define STEP(call, expression) ((call)->status = (call)->status == DNNB_OK ? (expression) : (call)->status)

static inline void note_mpi_result(collective *call, const char *function, int code)
{
    STEP(call, dnnb_mpi_status_of(function, code));
}

void dnnb_mpi_add_fact(collective *call, fact about, int64_t value);
void dnnb_mpi_add_real_fact(collective *call, const char *name, double value);
void dnnb_mpi_add_facts(collective *call, const char *name, int count, const int64_t *values);

#define SAME_EVERYWHERE(call, value) dnnb_mpi_add_fact(call, (fact){.name = #value}, value)
#define SAME_LIST_EVERYWHERE(call, count, values) dnnb_mpi_add_facts(call, #values ", entry", count, values)
#define SAME_REAL_EVERYWHERE(call, value) dnnb_mpi_add_real_fact(call, #value, value)

/* Returns the same status on every process, and on failure sets dnnb_last_error. */
dnnb_status dnnb_mpi_agree(collective *call);

#endif
