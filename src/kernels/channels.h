/* The kernels of batch and group norm. A row is one channel of one sample, or for batch norm of all the
   samples. A group is some neighbouring rows, which share their statistics. Strides count elements.

   An array with a value for each row or group has room for MAX_LANES more. */
#ifndef DNNB_KERNELS_CHANNELS_H
#define DNNB_KERNELS_CHANNELS_H

#include "kernels/elements.h"

/* A line is contiguous. It has the pixels of one channel, or in a block that is across, the channels of one pixel. */
typedef struct {
    void *data;
    int64_t sample_stride, line_stride;
} channel_lines;

/* Forward reads x and perhaps a residual. Backward reads x, dy and, with an activation, y. Its g is dy * act'(y). */
enum { MAX_NORM_INPUTS = 3 };

typedef struct {
    int64_t samples, channels, pixels;
    int64_t first_row, rows_per_sample; /* channel c of sample s is in row first_row + s * rows_per_sample + c */
    bool across;
    bool is_far;          /* its tensors come from beyond the caches */
    bool bypasses_caches; /* out may get non-temporal stores */
    dnnb_dtype type;      /* of all the lines: the work type, or f16 or bf16 if the table converts them */
    int inputs;
    channel_lines in[MAX_NORM_INPUTS], out;
    activation_rule activation; /* none, ReLU, ReLU6 or leaky ReLU */
} channel_block;

/* For each row, with d = scale * (x - centre), the sums of d, d * d, g and g * d. Forward has only the first two. */
typedef struct {
    double *d, *d_squared, *g, *g_times_d;
} channel_sums;

/* For each row, in the work type. With line(x) = (x - centre) * scale + shift:

       forward     out = act(line(x) + residual)
       backward    out = rstd * (g * weight - line(x)), or if the statistics are frozen, rstd * g * weight */
typedef struct {
    void *centre, *scale, *shift, *weight, *rstd;
    bool is_backward, is_frozen;
} channel_maps;

/* For each group. Its mean is centre + offset, where the centre is a finite number of the work type. */
typedef struct {
    int64_t count;
    dnnb_dtype work_type;
    double *centre, *offset, *mean, *variance, *rstd;
} group_statistics;

/* From the groups' centres, offsets and variances to their mean and rstd, their rows' maps and the gradients. */
typedef struct {
    int64_t samples, channels, group_rows; /* the rows are [samples, channels] */
    double group_terms, epsilon;
    bool has_rstd; /* it is given, and the variance is not read */
    group_statistics groups;
    const double *weight, *bias; /* for each channel */
    double *dweight, *dbias;     /* for each channel, and added to */
    channel_sums sums;           /* backward reads the last two. All four are overwritten. */
    channel_maps maps;
} norm_solution;

struct channel_kernels {
    /* The first adds to the sums. Its scale is a power of two. */
    void (*sum_channels)(const channel_block *block, const void *centres, double scale, const channel_sums *sums);
    void (*map_channels)(const channel_block *block, const channel_maps *maps);
};

#endif
