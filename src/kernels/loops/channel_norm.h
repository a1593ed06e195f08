/* Batch and group normalisation and their gradients, once the rows are measured. A row has one weight and one bias. */
#ifndef DNNB_KERNELS_LOOPS_CHANNEL_NORM_H
#define DNNB_KERNELS_LOOPS_CHANNEL_NORM_H

#include "kernels/loops/activation.h"
#include "kernels/loops/layer_norm.h"

typedef struct {
    real low, high;
} bounds;

static inline vec bounded_term(const vec *in, const vec *row, const void *constants)
{
    const bounds *within = constants;
    return clamped(normalised_term(in, row, NULL), within->low, within->high);
}

static inline vec residual_term(const vec *in, const vec *row, const void *constants)
{
    const bounds *within = constants;
    const vec residual = in[1];
    return clamped(normalised_term(in, row, NULL) + residual, within->low, within->high);
}

INLINE void sweep_channel_norm(const row_tile *tile, term_function *term, int inputs, const narrow_norms *of,
                               bounds within)
{
    sweep(tile, (sweep_plan){.term = term,
                             .inputs = inputs,
                             .half_planes = TILE_IN_0 | TILE_IN_1 | TILE_OUT,
                             .row_values = 3,
                             .writes = true,
                             .prefetches = PREFETCH_LATER_TERMS,
                             .row = {of->centre, of->scale, of->shift},
                             .constants = &within});
}

static void channel_norm(const row_tile *tile, const row_norms *norms, dnnb_activation act, bool has_residual)
{
    const bounds within = {act == DNNB_ACTIVATION_NONE ? -INFINITY : 0, act == DNNB_ACTIVATION_RELU6 ? 6 : INFINITY};
    narrow_norms of;
    narrow_norms_from(tile->rows, norms, &of);
    if (has_residual)
        sweep_channel_norm(tile, residual_term, 2, &of, within);
    else
        sweep_channel_norm(tile, bounded_term, 1, &of, within);
}

static inline vec channel_gradient_term(const vec *in, const vec *row, const void *constants)
{
    (void)constants;
    const vec g = in[1], trend = normalised_term(in, row, NULL), weight = row[3], scale = row[4];
    return vfma(g, weight, -trend) * scale;
}

static inline vec rectified_gradient_term(const vec *in, const vec *row, const void *constants)
{
    const vec x = in[0], dy = in[1], y = in[2];
    const real *slope_above_six = constants;
    return channel_gradient_term((vec[]){x, piecewise_gradient(rectifier_slope(y, *slope_above_six), dy)}, row, NULL);
}

typedef struct {
    narrow_norms trend;
    real weight[MAX_TILE_ROWS], scale[MAX_TILE_ROWS];
} narrow_gradients;

INLINE void sweep_channel_gradient(const row_tile *tile, term_function *term, int inputs, const narrow_gradients *of,
                                   real slope_above_six)
{
    sweep(tile, (sweep_plan){.term = term,
                             .inputs = inputs,
                             .half_planes = TILE_IN_0 | TILE_IN_1 | TILE_IN_2 | TILE_OUT,
                             .row_values = 5,
                             .writes = true,
                             .prefetches = PREFETCH_LATER_TERMS,
                             .row = {of->trend.centre, of->trend.scale, of->trend.shift, of->weight, of->scale},
                             .constants = &slope_above_six});
}

static void channel_norm_gradient(const row_tile *tile, const row_norms *trends, const row_total *weights,
                                  const row_total *scales, dnnb_activation act)
{
    narrow_gradients of;
    narrow_norms_from(tile->rows, trends, &of.trend);
    narrow_totals(tile->rows, weights, of.weight);
    narrow_totals(tile->rows, scales, of.scale);
    if (act == DNNB_ACTIVATION_NONE)
        sweep_channel_gradient(tile, channel_gradient_term, 2, &of, 0);
    else
        sweep_channel_gradient(tile, rectified_gradient_term, 3, &of, act == DNNB_ACTIVATION_RELU ? 1 : 0);
}

#endif
