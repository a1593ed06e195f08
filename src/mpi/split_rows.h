/* A softmax call's local tensors as packed rows of the work type, each a part of a row of the whole. */
#ifndef DNNB_MPI_SPLIT_ROWS_H
#define DNNB_MPI_SPLIT_ROWS_H

#include "arguments.h"
#include "rows.h"

/* The numbers that are kept for each row. */
enum { LOCAL_PEAK, LOCAL_TOP, PEAK, SUM, ROW_NUMBERS };

typedef struct {
    dnnb_softmax_options options; /* for a call on the shard */
    bool log;
    axis_set axes; /* the long axes that split a row. Without any, nothing below is set. */

    const dnnb_desc *desc;
    const row_loops *loops;
    int64_t rows, length;
    int64_t queries; /* under a causal mask, how many rows pass before it repeats */
    double *numbers[ROW_NUMBERS];
} split_rows;

/* Checks the options and makes them facts of the call. model is any of the tensors, which are sharded alike. */
dnnb_status dnnb_mpi_plan_rows(collective *call, const dnnb_softmax_options *given, bool log, dnnb_mpi_input model,
                               dnnb_dtype work, split_rows *plan);

/* How many of a row's first elements the causal mask leaves. */
static inline int64_t visible_length(const split_rows *plan, int64_t row)
{
    if (!plan->options.causal)
        return plan->length;
    const int64_t end = row % plan->queries + plan->options.causal_offset + 1;
    return end < 0 ? 0 : end < plan->length ? end : plan->length;
}

#endif
