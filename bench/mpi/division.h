/* Ways to divide one piece of work between processes of one thread each, timed against one process. */
#ifndef BENCH_MPI_DIVISION_H
#define BENCH_MPI_DIVISION_H

#include <dnnb/mpi.h>
#include <stdbool.h>

#include "harness/support.h"

enum { WHOLE = DNNB_MPI_WHOLE };

extern int process, processes;
extern dnnb_mpi_grid *grid;

typedef struct {
    const char *name;
    void (*step)(void *state);
    void *state;
    double share; /* of the first way's work that each process does */
} division;

/* The first way runs on one process alone. Prints a row for each way: its time, and its speed over that one's. */
void compete(const char *work, int count, const division *ways);

/* f32, and valid until release_all. Values follow from the global index, so every contender has the same numbers. */
typedef struct {
    dnnb_mpi_sharding *sharding;
    dnnb_desc *desc;
    float *value, *gradient;
    int64_t offsets[DNNB_MAX_RANK];
} shard;

/* Four dimensions are laid out with their channels last. */
shard shard_new(int rank, const int64_t *dims, const int *splits, double size);

/* On the first process, fails unless a shard's values, or gradients, are those of the whole within this relative error.
 */
void compare(const char *name, shard whole, shard part, bool of_gradients, double tolerance);

static inline dnnb_mpi_input sharded_in(shard of, const float *data)
{
    return dnnb_mpi_in(of.sharding, of.desc, data);
}

static inline dnnb_mpi_output sharded_out(shard of, float *data)
{
    return dnnb_mpi_out(of.sharding, of.desc, data);
}

void time_mlp_block(int64_t tokens);
void time_resnet_step(void);
void time_split_convolution(void);

#endif
