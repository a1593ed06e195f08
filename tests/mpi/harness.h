/* Sharded tensors under test. Every process draws the same whole tensors from the same seed, and cuts out its shard. */
#ifndef TESTS_MPI_HARNESS_H
#define TESTS_MPI_HARNESS_H

#include <dnnb/mpi.h>

#include "support/support.h"

enum { WHOLE = DNNB_MPI_WHOLE };
#define SPLITS(...) ((const int[]){__VA_ARGS__})

extern int process, processes;
/* line has one axis. Each of the planes has two: a square if there is one, and 1 by all or all by 1. */
enum { PLANES = 3 };
extern dnnb_mpi_grid *line, *planes[PLANES];

/* One of the planes, with messages that are now and then cut into tiny pieces. */
dnnb_mpi_grid *random_plane(void);
/* Gives each of the plane's axes to one of count dimensions, or now and then to none. */
void random_splits(int count, int *splits);

/* A sharding that needs no destroying. */
dnnb_mpi_sharding *sharding_new(tensor_shape shape, const int *splits, const int64_t *grains);

typedef struct {
    const dnnb_mpi_sharding *sharding;
    tensor *local;
    int64_t *places; /* of the local elements in the whole */
} sharded;

/* This process's shard of the values of whole, in a layout that it draws for itself from the allowed ones. */
sharded shard_of(const dnnb_mpi_grid *grid, const tensor *whole, const dnnb_mpi_sharding *sharding, int layouts);
/* A packed f32 tensor on the line that holds one value. */
sharded filled(const char *name, tensor_shape shape, const int *splits, double value);

dnnb_mpi_input in(sharded t);
dnnb_mpi_output out(sharded t);

/* The same values in packed f64, for the one-process call that a result is compared with. NULL gives NULL. */
tensor *widened(const tensor *t);
/* expected is for the whole tensor. */
void check_shard(sharded t, const estimate *expected);

/* What passes between the libraries and the C library or MPI, on this process. */
typedef struct {
    int64_t allocations, live_blocks;
    int64_t failing_allocation, failing_sum;             /* counts at which to fail, or -1 */
    int64_t blocking_sums, summed_elements, longest_sum; /* of floating-point all-reduces */
    int64_t calls_when_polled; /* how many different amounts of work a sum in the background saw done */
    dnnb_stream *watched;      /* the stream that does that work */
    int64_t sent_elements, started_collectives; /* from one process to another; and in the background */
    bool hides_progress;                        /* no request seems to end until it is waited for */
    bool dies_on_sending;
    const float *watched_data;
    float watched_when_sent, watched_when_waiting;
} traffic;

extern traffic seen;

/* Grows with every message but the agreements. */
static inline int64_t traffic_so_far(void)
{
    return seen.summed_elements + seen.sent_elements + seen.started_collectives;
}

void test_shardings(void);
void test_products(void);
void test_softmax(void);
void test_layers(void);
void test_averager(void);
void test_failures(void);
void test_dry_run(void);

#endif
