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

/* Takes whole steps out of a distance between indices, and returns how many. f32 holds no index that needs more than
   32 bits, and many CPUs divide those much faster. */
INLINE int64_t take_steps(int64_t *distance, int64_t step, int64_t taps)
{
    if (taps == 1)
        return 0;
    const int64_t steps = step == 1         ? *distance
                          : REAL_BYTES == 4 ? (uint32_t)*distance / (uint32_t)step
                                            : *distance / step;
    *distance -= steps * step;
    return steps;
}

/* The gradient of a maximum without the walk: each channel's index names its tap, unless it lies outside the window.
   Each element of x gets the same terms in the same order either way. */
INLINE void scatter_channels(const pooling_row *row, pooling_window window, range channels)
{
    const real *y = (const real *)row->y.data + window.pixel * row->y.pixel_stride;
    const real *indices = (const real *)row->indices.data + window.pixel * row->indices.pixel_stride;
    const int64_t taps[] = {row->depth.taps, row->height.taps, window.width};
    for (int64_t channel = channels.begin; channel < channels.end; channel++) {
        int64_t distance = (int64_t)indices[channel] - window.index, in_x = window.in_x + channel;
        bool is_inside = distance >= 0;
        UNROLL
        for (int i = 0; i < COUNT_OF(taps); i++) {
            const int64_t tap = take_steps(&distance, row->dilation[i] * row->index_strides[i], taps[i]);
            is_inside = is_inside && tap < taps[i];
            in_x += is_inside ? tap * row->dilation[i] * row->x_strides[i] : 0;
        }
        if (is_inside && distance == 0)
            ((real *)row->x)[in_x] += y[channel];
    }
}

/* On Zen 5, scattering one channel takes as long as so many taps of a whole vector, or of a partial one. */
enum { TAPS_PER_SCATTER = 7, PARTIAL_TAPS_PER_SCATTER = 2 };

/* How many of a pixel's channels are quicker to walk. */
INLINE int64_t walked_channels(const pooling_row *row, pooling_window window)
{
    const int64_t taps = row->depth.taps * row->height.taps * window.width, rest = row->channels % LANES;
    if (taps > (int64_t)TAPS_PER_SCATTER * LANES)
        return 0;
    return taps > PARTIAL_TAPS_PER_SCATTER * rest ? row->channels - rest : row->channels;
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
        const int64_t walked = step == POOL_MAX_GRADIENT ? walked_channels(&row, window) : row.channels;
        int64_t channel = 0;
        for (; channel + widest <= walked; channel += widest)
            pool_vectors(&row, step, window, channel, POOLED_VECTORS, LANES);
        for (; channel + 2L * LANES <= walked; channel += 2L * LANES)
            pool_vectors(&row, step, window, channel, 2, LANES);
        for (; channel < walked; channel += LANES)
            pool_vectors(&row, step, window, channel, 1, min(LANES, walked - channel));
        if (walked < row.channels)
            scatter_channels(&row, window, (range){walked, row.channels});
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
