/* The sum of one long array over some processes, a bucket at a time and in the background.

   f32 and f64 are all-reduced. MPI cannot add bf16, and rounding after each addition would lose more with more
   processes. So each process gets one share of a bucket from all, adds those in f32, and sends all the result. That
   moves as many elements as an all-reduce does. */
#ifndef DNNB_MPI_BUCKETS_H
#define DNNB_MPI_BUCKETS_H

#include "collective.h"

typedef struct {
    /* Collectives must start in one order everywhere, but when a bucket takes its second step depends on timing. */
    MPI_Comm first_step, second_step;
    int processes, process;
    dnnb_dtype type;
    int64_t elements, bucket_elements, count; /* the first two are multiples of processes */
    char *values, *shares;
    MPI_Request *requests;
    int64_t started, arrived; /* how many buckets have begun their first step, and ended it */
} buckets;

/* Collective, and followed by dnnb_mpi_close_buckets even if it fails. The array starts as zeros. */
void dnnb_mpi_open_buckets(collective *call, axis_set axes, buckets *sum);
dnnb_status dnnb_mpi_size_buckets(const dnnb_mpi_grid *grid, dnnb_dtype type, int64_t elements, int64_t bucket_bytes,
                                  buckets *sum);
void dnnb_mpi_close_buckets(buckets *sum);

/* Starts the buckets that lie within so many elements, and moves the others on without waiting. */
void dnnb_mpi_advance_buckets(collective *call, buckets *sum, int64_t ready);
/* Then the array holds the sum, and may be filled again. */
void dnnb_mpi_finish_buckets(collective *call, buckets *sum);

#endif
