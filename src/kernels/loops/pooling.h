/* Pooling and its gradients. All four steps walk a window in the same way, for a few vectors of channels at a time. */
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

static void pool(const pooling_row *row, pooling_step step)
{
    switch (step) {
    case POOL_MAX: pool_as(POOL_MAX, row); break;
    case POOL_AVERAGE: pool_as(POOL_AVERAGE, row); break;
    case POOL_MAX_GRADIENT: pool_as(POOL_MAX_GRADIENT, row); break;
    case POOL_AVERAGE_GRADIENT: pool_as(POOL_AVERAGE_GRADIENT, row); break;
    }
}

#endif
