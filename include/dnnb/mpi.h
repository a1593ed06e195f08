/* Operations on tensors that are split over MPI processes. They are in a library of their own, libdnnb_mpi, and dnnb.h
   leaves this header out.

   A collective function is called by every process of the grid, in the same order and with the same options, types and
   shardings. If one process gives a bad argument, differs from the others or fails, all return the status and the
   message of the lowest such process. Only a NULL grid or communicator cannot be reported to the others.

   Either every process passes a dry-run stream, or none does. A dry run is still collective, and may grow the grid's
   workspace, but it neither touches nor sends any tensor's data. It leaves an averager's step as it was, so there
   dnnb_mpi_averager_finish does not ask whether the gradients have been added. */
#ifndef DNNB_MPI_H
#define DNNB_MPI_H

#include <mpi.h>

#include "batch_norm.h"
#include "convolution.h"
#include "copy.h"
#include "cross_entropy.h"
#include "matmul.h"
#include "pooling.h"
#include "softmax.h"

#define DNNB_MPI_MAX_AXES 4
#define DNNB_MPI_ALL_AXES ((1 << DNNB_MPI_MAX_AXES) - 1)
#define DNNB_MPI_WHOLE (-1)

DNNB_BEGIN_DECLS

/* The processes of a communicator, arranged row-major in the order of their ranks. A grid owns private communicators
   and a workspace, and serves one thread at a time. */
typedef struct dnnb_mpi_grid dnnb_mpi_grid;

/* Collective. The sizes multiply to the size of comm; with one axis, NULL sizes take all of it. comm and its error
   handler are left as they were, and comm may be freed before the grid. On failure *out is NULL. */
DNNB_API dnnb_status dnnb_mpi_grid_create(dnnb_mpi_grid **out, MPI_Comm comm, int axes, const int *sizes);
/* Collective, unless MPI has been finalized. */
DNNB_API void dnnb_mpi_grid_destroy(dnnb_mpi_grid *grid);
/* Collective. A longer message goes in pieces of this many elements: from 1 to INT_MAX, and 2^27 by default. */
DNNB_API dnnb_status dnnb_mpi_grid_set_message_limit(dnnb_mpi_grid *grid, int64_t elements);

/* A tensor's global shape, and how it is split. Calls only read a sharding, so threads and grids may share one.

   Dimension d is split over the grid's axis splits[d], or is DNNB_MPI_WHOLE. An axis splits at most one dimension, and
   along an axis that splits none every process holds the same values. A dimension is dealt out in order, in multiples
   of grains[d] and as evenly as those allow, the longer shards first: 10 over 4 gives 3, 3, 2 and 2, or with a grain of
   4 gives 4, 4, 2 and 0. */
typedef struct dnnb_mpi_sharding dnnb_mpi_sharding;

/* NULL splits leave all dimensions whole, and NULL grains are 1. On failure *out is NULL. */
DNNB_API dnnb_status dnnb_mpi_sharding_create(dnnb_mpi_sharding **out, int rank, const int64_t *dims, const int *splits,
                                              const int64_t *grains);
/* Allocates nothing. On failure sharding is unchanged. */
DNNB_API dnnb_status dnnb_mpi_sharding_set(dnnb_mpi_sharding *sharding, int rank, const int64_t *dims,
                                           const int *splits, const int64_t *grains);
DNNB_API void dnnb_mpi_sharding_destroy(dnnb_mpi_sharding *sharding);

/* The arrays are valid until sharding is set or destroyed. A NULL sharding gives 0 or NULL. */
DNNB_API int dnnb_mpi_sharding_rank(const dnnb_mpi_sharding *sharding);
DNNB_API const int64_t *dnnb_mpi_sharding_dims(const dnnb_mpi_sharding *sharding);
DNNB_API const int *dnnb_mpi_sharding_splits(const dnnb_mpi_sharding *sharding);
DNNB_API const int64_t *dnnb_mpi_sharding_grains(const dnnb_mpi_sharding *sharding);

/* The shape of a process's shard, and the global index of its first element. process is a rank in the grid's
   communicator. Either array may be NULL. */
DNNB_API dnnb_status dnnb_mpi_shard_shape(const dnnb_mpi_grid *grid, const dnnb_mpi_sharding *sharding, int process,
                                          int64_t *dims, int64_t *offsets);

/* This process's shard, borrowed for one call. desc has the shard's shape, a floating-point type unless it holds
   labels or indices, and any strides, which may differ between processes. An absent tensor has a NULL desc and NULL
   data. Data without a desc, or a desc without a sharding, is refused. */
typedef struct {
    const dnnb_mpi_sharding *sharding;
    const dnnb_desc *desc;
    const void *data;
} dnnb_mpi_input;

typedef struct {
    const dnnb_mpi_sharding *sharding;
    const dnnb_desc *desc;
    void *data;
} dnnb_mpi_output;

static inline dnnb_mpi_input dnnb_mpi_in(const dnnb_mpi_sharding *sharding, const dnnb_desc *desc, const void *data)
{
    const dnnb_mpi_input input = {sharding, desc, data};
    return input;
}

static inline dnnb_mpi_output dnnb_mpi_out(const dnnb_mpi_sharding *sharding, const dnnb_desc *desc, void *data)
{
    const dnnb_mpi_output output = {sharding, desc, data};
    return output;
}

#define DNNB_MPI_NO_INPUT dnnb_mpi_in(NULL, NULL, NULL)
#define DNNB_MPI_NO_OUTPUT dnnb_mpi_out(NULL, NULL, NULL)

/* Sets c to the sharding of a product, whose dimensions are split as they are in a or b. A dimension that both have is
   split alike in both, one that broadcasts is whole, and no axis splits two different dimensions. With options.flatten,
   only the first dimension of each side may be split. */
DNNB_API dnnb_status dnnb_mpi_matmul_output_sharding(const dnnb_matmul_options *options, const dnnb_mpi_sharding *a,
                                                     const dnnb_mpi_sharding *b, dnnb_mpi_sharding *c);

/* These set y to the result's shape, with x's splits. A call also takes a y whose space has other grains. */
DNNB_API dnnb_status dnnb_mpi_convolution_output_sharding(const dnnb_convolution_options *options,
                                                          const dnnb_mpi_sharding *x, const dnnb_mpi_sharding *w,
                                                          dnnb_mpi_sharding *y);
DNNB_API dnnb_status dnnb_mpi_pooling_output_sharding(const dnnb_pooling_options *options, const dnnb_mpi_sharding *x,
                                                      dnnb_mpi_sharding *y);

/* The operations are collective. Each leaves every process with its shard of what the function without mpi_ in its name
   gives on the whole tensors. Sums across processes are kept in f32, or in f64 with any f64 tensor. A tensor that takes
   extra 1s there does so here, in dimensions that are whole. */

/* c is summed over the axis that splits the contracted dimension. */
DNNB_API dnnb_status dnnb_mpi_matmul_forward(dnnb_mpi_grid *grid, dnnb_stream *stream,
                                             const dnnb_matmul_options *options, dnnb_mpi_input a, dnnb_mpi_input b,
                                             dnnb_mpi_output c);
/* Each gradient is sharded as its input, and is summed over the axes that split only the other input. That sum runs
   while the other gradient is computed. */
DNNB_API dnnb_status dnnb_mpi_matmul_backward(dnnb_mpi_grid *grid, dnnb_stream *stream,
                                              const dnnb_matmul_options *options, dnnb_mpi_input a, dnnb_mpi_input b,
                                              dnnb_mpi_input dc, dnnb_mpi_output da, dnnb_mpi_output db);

/* The dimensions that y keeps are split as in x. This gives the gradient of a bias that processes share. */
DNNB_API dnnb_status dnnb_mpi_sum(dnnb_mpi_grid *grid, dnnb_stream *stream, const dnnb_sum_options *options,
                                  dnnb_mpi_input x, dnnb_mpi_output y);

/* All tensors of a call are sharded alike. Processes that share a row exchange at most two numbers for it. */
DNNB_API dnnb_status dnnb_mpi_softmax_forward(dnnb_mpi_grid *grid, dnnb_stream *stream,
                                              const dnnb_softmax_options *options, dnnb_mpi_input x, dnnb_mpi_output y);
DNNB_API dnnb_status dnnb_mpi_softmax_backward(dnnb_mpi_grid *grid, dnnb_stream *stream,
                                               const dnnb_softmax_options *options, dnnb_mpi_input y, dnnb_mpi_input dy,
                                               dnnb_mpi_output dx);
DNNB_API dnnb_status dnnb_mpi_logsoftmax_forward(dnnb_mpi_grid *grid, dnnb_stream *stream,
                                                 const dnnb_softmax_options *options, dnnb_mpi_input x,
                                                 dnnb_mpi_output y);
DNNB_API dnnb_status dnnb_mpi_logsoftmax_backward(dnnb_mpi_grid *grid, dnnb_stream *stream,
                                                  const dnnb_softmax_options *options, dnnb_mpi_input y,
                                                  dnnb_mpi_input dy, dnnb_mpi_output dx);

/* Any dimensions of the logits may be split. labels is split as their other dimensions are, and so are loss and dloss
   under DNNB_REDUCTION_NONE. weights is whole, and a label counts from the first of all the classes. */
DNNB_API dnnb_status dnnb_mpi_cross_entropy_forward(dnnb_mpi_grid *grid, dnnb_stream *stream,
                                                    const dnnb_cross_entropy_options *options, dnnb_mpi_input logits,
                                                    dnnb_mpi_input labels, dnnb_mpi_input weights,
                                                    dnnb_mpi_output loss);
DNNB_API dnnb_status dnnb_mpi_cross_entropy_backward(dnnb_mpi_grid *grid, dnnb_stream *stream,
                                                     const dnnb_cross_entropy_options *options, dnnb_mpi_input logits,
                                                     dnnb_mpi_input labels, dnnb_mpi_input weights,
                                                     dnnb_mpi_input dloss, dnnb_mpi_output dlogits);

/* The samples and any dimensions of space may be split, into shards of any size. w, bias and their gradients are whole.
   The halos travel while the rest is computed. */
DNNB_API dnnb_status dnnb_mpi_convolution_forward(dnnb_mpi_grid *grid, dnnb_stream *stream,
                                                  const dnnb_convolution_options *options, dnnb_mpi_input x,
                                                  dnnb_mpi_input w, dnnb_mpi_input bias, dnnb_mpi_output y,
                                                  dnnb_mpi_output z);
DNNB_API dnnb_status dnnb_mpi_convolution_backward(dnnb_mpi_grid *grid, dnnb_stream *stream,
                                                   const dnnb_convolution_options *options, dnnb_mpi_input x,
                                                   dnnb_mpi_input w, dnnb_mpi_input z, dnnb_mpi_input dy,
                                                   dnnb_mpi_output dx, dnnb_mpi_output dw, dnnb_mpi_output dbias);

/* Likewise, and the channels may be split too. An index is a position in the whole image. A window's owner gets all
   that it spans, so for a global average use dnnb_mpi_sum. */
DNNB_API dnnb_status dnnb_mpi_pooling_forward(dnnb_mpi_grid *grid, dnnb_stream *stream,
                                              const dnnb_pooling_options *options, dnnb_mpi_input x, dnnb_mpi_output y,
                                              dnnb_mpi_output indices);
DNNB_API dnnb_status dnnb_mpi_pooling_backward(dnnb_mpi_grid *grid, dnnb_stream *stream,
                                               const dnnb_pooling_options *options, dnnb_mpi_input x,
                                               dnnb_mpi_input indices, dnnb_mpi_input dy, dnnb_mpi_output dx);

/* Any dimensions of x may be split, and each tensor of [channels] is split as x's channels are. Backward always reads
   x. Inference needs no other process, so for that call the core library on the shard. */
DNNB_API dnnb_status dnnb_mpi_batch_norm_forward(dnnb_mpi_grid *grid, dnnb_stream *stream,
                                                 const dnnb_batch_norm_options *options, dnnb_mpi_input x,
                                                 dnnb_mpi_input weight, dnnb_mpi_input bias, dnnb_mpi_input residual,
                                                 dnnb_mpi_output y, dnnb_mpi_output running_mean,
                                                 dnnb_mpi_output running_variance, dnnb_mpi_output mean,
                                                 dnnb_mpi_output rstd);
DNNB_API dnnb_status dnnb_mpi_batch_norm_backward(dnnb_mpi_grid *grid, dnnb_stream *stream,
                                                  const dnnb_batch_norm_options *options, dnnb_mpi_input x,
                                                  dnnb_mpi_input weight, dnnb_mpi_input mean, dnnb_mpi_input rstd,
                                                  dnnb_mpi_input y, dnnb_mpi_input dy, dnnb_mpi_output dx,
                                                  dnnb_mpi_output dweight, dnnb_mpi_output dbias,
                                                  dnnb_mpi_output dresidual);

/* Averages a model's gradients over processes, while backward goes on. It holds a copy of them all, and its grid must
   outlive it. */
typedef struct dnnb_mpi_averager dnnb_mpi_averager;

typedef struct {
    size_t size;
    double alpha;         /* times the mean; 1 */
    int64_t bucket_bytes; /* the most that sets off together, within the message limit at creation; 4 MiB */
    int32_t axes;         /* bit i is set if processes along the grid's axis i are averaged; DNNB_MPI_ALL_AXES */
    int32_t sent_as;      /* DNNB_BF16, which rounds each term and their sum once; or 0, for f32 or f64; 0 */
} dnnb_mpi_averager_options;

/* clang-format off */
#define DNNB_MPI_AVERAGER_OPTIONS_INIT {sizeof(dnnb_mpi_averager_options), 1, 1 << 22, DNNB_MPI_ALL_AXES, 0}
/* clang-format on */

/* Collective. descs, which are copied, describe the gradients in the order in which backward makes them. Their strides
   may differ between processes. On failure *out is NULL. */
DNNB_API dnnb_status dnnb_mpi_averager_create(dnnb_mpi_averager **out, dnnb_mpi_grid *grid,
                                              const dnnb_mpi_averager_options *options, int count,
                                              const dnnb_desc *const *descs);
/* Collective, unless MPI has been finalized. */
DNNB_API void dnnb_mpi_averager_destroy(dnnb_mpi_averager *averager);
/* Takes one gradient and returns without waiting. Any order will do, but a bucket sets off only after all before it.
   data must last until finish, which also tells the other processes of a failure here. */
DNNB_API dnnb_status dnnb_mpi_averager_add(dnnb_mpi_averager *averager, dnnb_stream *stream, int index, void *data);
/* Collective, once every gradient has been added. Replaces each with alpha times its mean, and readies the next step.
 */
DNNB_API dnnb_status dnnb_mpi_averager_finish(dnnb_mpi_averager *averager, dnnb_stream *stream);

DNNB_END_DECLS
#endif
