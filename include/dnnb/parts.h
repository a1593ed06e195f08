/* Operations on one part of a tensor that is spread over several memories. dnnb/mpi.h is built on these, and so can any
   other way of communicating be. dnnb.h leaves this header out.

   Where a row is cut into parts, each part is measured, the caller combines the measures, and each part is finished
   from the whole row's. Measures are f64, with any strides. work_type, DNNB_F32 or DNNB_F64, is what the call that
   finishes will compute in. A part may be empty. All else is as in the call on a whole tensor. */
#ifndef DNNB_PARTS_H
#define DNNB_PARTS_H

#include "batch_norm.h"
#include "cross_entropy.h"
#include "pooling.h"
#include "softmax.h"

DNNB_BEGIN_DECLS

/* Softmax, or with DNNB_SOFTMAX_LOG logsoftmax. A measure has x's shape, with 1 for the dimensions within a row. A
   causal mask is seen from the part's own corner.

   sum = sum(exp(scale * (x - peak))), where peak is the largest x, but at least the work type's lowest finite number,
   or -inf for an empty part. The whole row has the largest peak, and the sum of the sums once they are rescaled to
   that. */
DNNB_API dnnb_status dnnb_softmax_measure(dnnb_stream *stream, const dnnb_softmax_options *options,
                                          dnnb_dtype work_type, dnnb_input x, dnnb_output peak, dnnb_output sum);
DNNB_API dnnb_status dnnb_softmax_forward_part(dnnb_stream *stream, const dnnb_softmax_options *options, dnnb_input x,
                                               dnnb_input peak, dnnb_input sum, dnnb_output y);

/* sum is that of y * dy, or for logsoftmax of dy, and the parts' add up. peak is the largest y, and is used only with
   zero_masked_rows. */
DNNB_API dnnb_status dnnb_softmax_backward_measure(dnnb_stream *stream, const dnnb_softmax_options *options,
                                                   dnnb_dtype work_type, dnnb_input y, dnnb_input dy, dnnb_output peak,
                                                   dnnb_output sum);
DNNB_API dnnb_status dnnb_softmax_backward_part(dnnb_stream *stream, const dnnb_softmax_options *options, dnnb_input y,
                                                dnnb_input dy, dnnb_input peak, dnnb_input sum, dnnb_output dx);

/* Cross-entropy, where logits has only some of the classes, from first_class on. labels and weights are about all of
   them. peak and sum are the whole rows', from dnnb_softmax_measure. The parts' losses add up to the whole. */
DNNB_API dnnb_status dnnb_cross_entropy_forward_part(dnnb_stream *stream, const dnnb_cross_entropy_options *options,
                                                     int64_t classes, int64_t first_class, dnnb_input logits,
                                                     dnnb_input labels, dnnb_input weights, dnnb_input peak,
                                                     dnnb_input sum, dnnb_output loss);
DNNB_API dnnb_status dnnb_cross_entropy_backward_part(dnnb_stream *stream, const dnnb_cross_entropy_options *options,
                                                      int64_t classes, int64_t first_class, dnnb_input logits,
                                                      dnnb_input labels, dnnb_input weights, dnnb_input peak,
                                                      dnnb_input sum, dnnb_input dloss, dnnb_output dlogits);

/* What DNNB_REDUCTION_MEAN divides by, for a mean over rows that lie in several places. It checks the labels too. */
DNNB_API dnnb_status dnnb_cross_entropy_total_weight(dnnb_stream *stream, const dnnb_cross_entropy_options *options,
                                                     int64_t classes, dnnb_input labels, dnnb_input weights,
                                                     double *total);

/* Batch norm's measures are [channels, DNNB_MOMENTS]. g is dy, taken back through the activation. */
typedef enum {
    DNNB_MOMENT_CENTRE = 0, /* the mean is the sum of these two, which keeps it accurate beyond f64 */
    DNNB_MOMENT_REST = 1,
    DNNB_MOMENT_SQUARES = 2,            /* sum((x - mean)^2) */
    DNNB_MOMENT_G = 3,                  /* sum(g) */
    DNNB_MOMENT_G_TIMES_DEVIATIONS = 4, /* sum(g * (x - mean)) */
    DNNB_MOMENTS = 5
} dnnb_moment;

/* For forward, the last three inputs are absent. For backward they are as there. An empty part's moments are 0. */
DNNB_API dnnb_status dnnb_batch_norm_measure(dnnb_stream *stream, const dnnb_batch_norm_options *options,
                                             dnnb_dtype work_type, dnnb_input x, dnnb_input mean, dnnb_input y,
                                             dnnb_input dy, dnnb_output moments);

/* count is how many values of each channel all the parts have. The statistics, dweight and dbias are the whole's. */
DNNB_API dnnb_status dnnb_batch_norm_forward_part(dnnb_stream *stream, const dnnb_batch_norm_options *options,
                                                  int64_t count, dnnb_input moments, dnnb_input x, dnnb_input weight,
                                                  dnnb_input bias, dnnb_input residual, dnnb_output y,
                                                  dnnb_output running_mean, dnnb_output running_variance,
                                                  dnnb_output mean, dnnb_output rstd);
DNNB_API dnnb_status dnnb_batch_norm_backward_part(dnnb_stream *stream, const dnnb_batch_norm_options *options,
                                                   int64_t count, dnnb_input moments, dnnb_input x, dnnb_input weight,
                                                   dnnb_input rstd, dnnb_input y, dnnb_input dy, dnnb_output dx,
                                                   dnnb_output dweight, dnnb_output dbias, dnnb_output dresidual);

/* Pooling of a box of an image, with the whole image's options and indices. Each array has an entry for each dimension
   of space: the whole x's size, and where the parts of x and y begin. x holds all that y's windows span, and dx gets
   only those windows' terms. A NULL part is the whole. */
typedef struct {
    int64_t x_size[DNNB_MAX_SPATIAL_RANK], x_origin[DNNB_MAX_SPATIAL_RANK], y_origin[DNNB_MAX_SPATIAL_RANK];
} dnnb_image_part;

DNNB_API dnnb_status dnnb_pooling_forward_part(dnnb_stream *stream, const dnnb_pooling_options *options,
                                               const dnnb_image_part *part, dnnb_input x, dnnb_output y,
                                               dnnb_output indices);
DNNB_API dnnb_status dnnb_pooling_backward_part(dnnb_stream *stream, const dnnb_pooling_options *options,
                                                const dnnb_image_part *part, dnnb_input x, dnnb_input indices,
                                                dnnb_input dy, dnnb_output dx);

DNNB_END_DECLS
#endif
