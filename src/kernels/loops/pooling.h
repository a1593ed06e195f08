/* Pooling and its gradients. All four steps walk a window in the same way, for a few vectors of channels at a time. The
   gradient of a maximum goes straight to its tap instead, where that is quicker. */
#ifndef DNNB_KERNELS_LOOPS_POOLING_H
#define DNNB_KERNELS_LOOPS_POOLING_H

#include "kernels/vec.h"

enum { POOLED_VECTORS = 4 };

/* What one vector of channels carries through its window. */
typedef struct {
    vec value, index;
} pooled;

INLINE void take_tap(pooling_step step, pooled *state, real *x, int64_t lanes, vec index)
{
    const vec value = vload_some(x, lanes);
    switch (step) {
    case POOL_MAX: {
        const vmask wins = (vmask)(value > state->value) | visnan(value);
        *state = (pooled){vselect(wins, value, state->value), vselect(wins, index, state->index)};
        break;
    }
    case POOL_AVERAGE: state->value += value; break;
    case POOL_MAX_GRADIENT:
        vstore_some(x, value + vselect(vequal(state->index, index), state->value, vsplat(0)), lanes);
        break;
    case POOL_AVERAGE_GRADIENT: vstore_some(x, value + state->value, lanes); break;
    }
}

/* A window as offsets of its first tap. */
typedef struct {
    int64_t pixel, width;
    int64_t in_x, index;
    real divisor;
} pooling_window;

INLINE void walk_window(const pooling_row *row, pooling_step step, pooling_window window, pooled *states,
                        int64_t channel, int vectors, int64_t lanes)
{
    for (int64_t d = 0; d < row->depth.taps; d++)
        for (int64_t h = 0; h < row->height.taps; h++) {
            const int64_t down = d * row->dilation[0], below = h * row->dilation[1];
            int64_t in_x = window.in_x + down * row->x_strides[0] + below * row->x_strides[1] + channel;
            int64_t index = window.index + down * row->index_strides[0] + below * row->index_strides[1];
            for (int64_t w = 0; w < window.width; w++) {
                UNROLL
                for (int64_t v = 0; v < vectors; v++)
                    take_tap(step, &states[v], (real *)row->x + in_x + v * LANES, lanes, vsplat((real)index));
                in_x += row->dilation[2] * row->x_strides[2];
                index += row->dilation[2];
            }
        }
}

INLINE void pool_vectors(const pooling_row *row, pooling_step step, pooling_window window, int64_t channel, int vectors,
                         int64_t lanes)
{
    real *y = (real *)row->y.data + window.pixel * row->y.pixel_stride + channel, *indices = row->indices.data;
    const int64_t in_indices = window.pixel * row->indices.pixel_stride + channel;
    pooled states[POOLED_VECTORS];
    UNROLL
    for (int64_t v = 0; v < vectors; v++) {
        states[v] = (pooled){vsplat(step == POOL_MAX ? -INFINITY : 0), vsplat((real)window.index)};
        if (step == POOL_AVERAGE_GRADIENT)
            states[v].value = vload_some(y + v * LANES, lanes) / window.divisor;
        if (step == POOL_MAX_GRADIENT)
            states[v] = (pooled){vload_some(y + v * LANES, lanes), vload_some(indices + in_indices + v * LANES, lanes)};
    }
    walk_window(row, step, window, states, channel, vectors, lanes);
    UNROLL
    for (int64_t v = 0; v < vectors; v++) {
        if (step == POOL_AVERAGE)
            vstore_some(y + v * LANES, states[v].value / window.divisor, lanes);
        if (step == POOL_MAX)
            vstore_some(y + v * LANES, states[v].value, lanes);
        if (step == POOL_MAX && indices)
            vstore_some(indices + in_indices + v * LANES, states[v].index, lanes);
    }
}

INLINE pooling_window window_of(const pooling_row *row, int64_t pixel)
{
    const pooling_span depth = row->depth, height = row->height, width = row->width[pixel];
    pooling_window window = {.pixel = pixel, .index = -1, .divisor = 1};
    if (depth.taps == 0 || height.taps == 0 || width.taps == 0)
        return window;
    window.width = width.taps;
    window.in_x = depth.first * row->x_strides[0] + height.first * row->x_strides[1] + width.first * row->x_strides[2];
    window.index =
        row->first_index + depth.first * row->index_strides[0] + height.first * row->index_strides[1] + width.first;
    window.divisor =
        row->divisor ? (real)row->divisor : (real)depth.counted * (real)height.counted * (real)width.counted;
    return window;
}

INLINE void pool_as(pooling_step step, const pooling_row *given)
{
    const pooling_row row = *given; /* a copy, which no store can be suspected of changing */
    const int64_t widest = (int64_t)POOLED_VECTORS * LANES;
    for (int64_t pixel = 0; pixel < row.pixels; pixel++) {
        const pooling_window window = window_of(&row, pixel);
        int64_t channel = 0;
        for (; channel + widest <= row.channels; channel += widest)
            pool_vectors(&row, step, window, channel, POOLED_VECTORS, LANES);
        for (; channel + 2L * LANES <= row.channels; channel += 2L * LANES)
            pool_vectors(&row, step, window, channel, 2, LANES);
        for (; channel < row.channels; channel += LANES)
            pool_vectors(&row, step, window, channel, 1, min(LANES, row.channels - channel));
    }
}

/* Takes whole steps out of a distance between indices, and returns how many. f32 holds no index that needs more than
   32 bits, and many CPUs divide those much faster. */
INLINE uint64_t take_steps(uint64_t *distance, uint64_t step)
{
    const uint64_t steps = REAL_BYTES == 4 ? (uint32_t)*distance / (uint32_t)step : *distance / step;
    *distance -= steps * step;
    return steps;
}

/* The gradient of a maximum without the walk: each index names its tap, unless it lies outside the window. Each
   element of x gets the same terms in the same order either way. A distance below 0 wraps, and is never used up. */
INLINE void scatter_as(bool is_general, const pooling_row *given, int64_t first_channel)
{
    const pooling_row row = *given;
    uint64_t in_index[3], in_x[3];
    for (int i = 0; i < 3; i++) {
        in_index[i] = (uint64_t)(row.dilation[i] * row.index_strides[i]);
        in_x[i] = (uint64_t)(row.dilation[i] * row.x_strides[i]);
    }
    const int64_t first_index =
        row.first_index + row.depth.first * row.index_strides[0] + row.height.first * row.index_strides[1];
    real *x = (real *)row.x + row.depth.first * row.x_strides[0] + row.height.first * row.x_strides[1];
    for (int64_t pixel = 0; pixel < row.pixels; pixel++) {
        const pooling_span width = row.width[pixel];
        const real *y = (const real *)row.y.data + pixel * row.y.pixel_stride;
        const real *indices = (const real *)row.indices.data + pixel * row.indices.pixel_stride;
        for (int64_t channel = first_channel; channel < row.channels; channel++) {
            uint64_t distance = (uint64_t)((int64_t)indices[channel] - first_index - width.first);
            const uint64_t d = is_general ? take_steps(&distance, in_index[0]) : 0;
            const uint64_t h = take_steps(&distance, in_index[1]);
            const uint64_t w = is_general ? take_steps(&distance, in_index[2]) : distance;
            if (d < (uint64_t)row.depth.taps && h < (uint64_t)row.height.taps && w < (uint64_t)width.taps &&
                (!is_general || distance == 0))
                x[width.first * row.x_strides[2] + channel + (int64_t)(d * in_x[0] + h * in_x[1] + w * in_x[2])] +=
                    y[channel];
        }
    }
}

/* On Zen 5, scattering one channel takes as long as so many taps of a whole vector, or of a partial one. */
enum { TAPS_PER_SCATTER = 7, PARTIAL_TAPS_PER_SCATTER = 2 };

/* Walks the channels for which that is quicker, and scatters the others. */
static void max_gradient(const pooling_row *row)
{
    if (row->pixels == 0 || row->depth.taps == 0 || row->height.taps == 0)
        return;
    const int64_t taps = row->depth.taps * row->height.taps * row->widest, rest = row->channels % LANES;
    pooling_row walked = *row;
    if (taps > (int64_t)TAPS_PER_SCATTER * LANES)
        walked.channels = 0;
    else if (taps > PARTIAL_TAPS_PER_SCATTER * rest)
        walked.channels -= rest;
    if (walked.channels > 0)
        pool_as(POOL_MAX_GRADIENT, &walked);
    if (walked.channels == row->channels)
        return;
    if (row->depth.taps > 1 || row->dilation[2] > 1)
        scatter_as(true, row, walked.channels);
    else
        scatter_as(false, row, walked.channels);
}

static void pool(const pooling_row *row, pooling_step step)
{
    switch (step) {
    case POOL_MAX: pool_as(POOL_MAX, row); break;
    case POOL_AVERAGE: pool_as(POOL_AVERAGE, row); break;
    case POOL_MAX_GRADIENT: max_gradient(row); break;
    case POOL_AVERAGE_GRADIENT: pool_as(POOL_AVERAGE_GRADIENT, row); break;
    }
}

#endif
