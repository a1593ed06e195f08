/* The steps of one slab of a batch or group norm. */
#ifndef DNNB_CHANNEL_NORM_SLAB_H
#define DNNB_CHANNEL_NORM_SLAB_H

#include <string.h>

#include "kernels/channels.h"
#include "primitives/channel_norm/plan.h"

typedef enum { TO_MEASURE, TO_APPLY, FINISHED } slab_step;

/* It lies at the start of dnnb_norm_slab_bytes of memory, which also hold its arrays and those of its parts. */
typedef struct {
    const norm_plan *plan;
    norm_box set;
    double *dweight, *dbias; /* the set's, for each channel of x */

    norm_box place;
    slab_step step;
    int passes; /* that have measured it */
    norm_solution solution;
    double *weight, *bias;
    char *parts;
} norm_slab;

typedef struct {
    channel_sums rows;
    double *offset, *mean_square; /* for each group: the part's share of these */
} part_sums;

typedef struct {
    part_sums sums;
    part_sums shrunk; /* the same at a smaller scale, if any overflowed */
    char *buffers;
} slab_part;

/* arrays.c */
int64_t dnnb_norm_slab_bytes(const norm_plan *plan);
/* Sets all that does not depend on the set. */
void dnnb_lay_out_norm_slab(const norm_plan *plan, norm_slab *slab);
slab_part dnnb_norm_slab_part(const norm_slab *slab, int64_t number);

/* slab.c */

/* Moves to the set's slab of that number. If there is none it returns false, and the step is FINISHED. */
bool dnnb_open_norm_slab(norm_slab *slab, int64_t number);
/* Once every part is measured, solves the slab or finds that it must be measured again. */
void dnnb_settle_norm_slab(norm_slab *slab);
void dnnb_apply_norm_part(const norm_slab *slab, int64_t number);

/* measure.c */

/* Returns whether it was worth estimating the offsets, from centres of 0. */
bool dnnb_sample_norm_slab(norm_slab *slab);
/* Gives the rows their groups' centres, and sets the step to TO_MEASURE. */
void dnnb_start_norm_measuring(norm_slab *slab);
void dnnb_measure_norm_part(const norm_slab *slab, int64_t number);
/* Into the first part's sums, which it returns. */
part_sums dnnb_add_up_norm_parts(const norm_slab *slab);

static inline int64_t slab_rows(const norm_slab *slab)
{
    return slab->solution.samples * slab->solution.channels;
}

/* Gives each further pixel of a line its copy of one of the maps. */
static inline void repeat_for_pixels(const norm_slab *slab, void *map)
{
    const size_t bytes = (size_t)(slab_rows(slab) * slab->plan->kernels->bytes);
    for (size_t pixel = 1; pixel < (size_t)slab->plan->pixels_per_line; pixel++)
        memcpy((char *)map + pixel * bytes, map, bytes);
}

static inline void clear_doubles(double *values, int64_t count)
{
    memset(values, 0, (size_t)count * sizeof *values);
}

/* A window of a tensor of rank 1 or 2. */
static inline strided_block window_of(dnnb_input tensor, window part)
{
    const dnnb_desc *desc = tensor.desc;
    const int64_t row_stride = desc->rank == 2 ? desc_step(desc, 0) : 0, stride = desc_step(desc, desc->rank - 1);
    return (strided_block){.data = advance(tensor.data, part.row * row_stride + part.column * stride, desc->type),
                           .type = desc->type,
                           .rows = part.rows,
                           .columns = part.columns,
                           .row_stride = row_stride,
                           .column_stride = stride};
}

/* Blends a dense array into such a window, if the tensor is there. */
static inline void store_doubles(dnnb_input tensor, window part, double *values, double alpha, double beta)
{
    if (!tensor.desc)
        return;
    const strided_block to = window_of(tensor, part);
    dnnb_kernels(IN_F64)->store(&to, (plane){values, part.columns}, alpha, beta);
}

#endif
