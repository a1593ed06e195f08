/* Pooling and its gradients. Every step walks a window in the same way, for a few vectors of channels at a time. */
#ifndef DNNB_KERNELS_LOOPS_POOLING_H
#define DNNB_KERNELS_LOOPS_POOLING_H

#include "kernels/loops/element.h"
#include "kernels/pixels.h"
#include "support/memory.h"

enum {
    POOLED_VECTORS = 4,
    PREFETCHED_BYTES_AHEAD = 3072 /* on Zen 5, 2 to 4 KiB do equally well */
};

/* What one vector of channels carries through its window. */
typedef struct {
    vec value, index;
} pooled;

/* A window, or while it is being found, what the axes so far have settled. */
typedef struct {
    int64_t taps[DNNB_MAX_SPATIAL_RANK];
    int64_t in_x, index; /* of its first tap */
    int64_t in_y, in_indices;
    real counted;
    bool is_empty;
} pooling_window;

/* The vectors of channels that walk together. Along a row, its neighbouring outputs take the place of channels. */
typedef struct {
    pooling_step step;
    dnnb_dtype type; /* of x */
    int64_t channel, lanes;
    int vectors;
    bool is_along_row;
} pooled_lanes;

/* From one lane's tap to the next lane's. */
INLINE int64_t lane_stride(const pooling_block *block, pooled_lanes of)
{
    return of.is_along_row ? block->row_stride : 1;
}

INLINE vec load_tap(const pooling_block *block, pooled_lanes of, const void *x)
{
    const int64_t stride = lane_stride(block, of);
    return stride == 1 || of.lanes == 1 ? get_lanes(of.type, x, 1, of.lanes) : vload_strided(x, stride);
}

INLINE bool is_maximum(pooling_step step)
{
    return step == POOL_MAX || step == POOL_MAX_OF_MAXIMA;
}

INLINE vec read_values(const pooled_array *of, int64_t at, int64_t lanes)
{
    if (WORK_TYPE == DNNB_F32 && of->type == DNNB_BF16)
        return get_lanes(DNNB_BF16, element_at(DNNB_BF16, of->data, at), 1, lanes);
    if (WORK_TYPE == DNNB_F32 && of->type == DNNB_F16)
        return get_lanes(DNNB_F16, element_at(DNNB_F16, of->data, at), 1, lanes);
    return vload_some((const real *)of->data + at, lanes);
}

INLINE void write_values(const pooled_array *of, int64_t at, int64_t lanes, vec values)
{
    if (CONVERTS_HALVES && of->type == DNNB_BF16)
        put_contiguous(DNNB_BF16, element_at(DNNB_BF16, of->data, at), lanes, values);
    else if (CONVERTS_HALVES && of->type == DNNB_F16)
        put_contiguous(DNNB_F16, element_at(DNNB_F16, of->data, at), lanes, values);
    else
        vstore_some((real *)of->data + at, values, lanes);
}

INLINE vec read_indices(const pooled_array *of, int64_t at, int64_t lanes)
{
    if (of->type == DNNB_S64)
        return get_lanes(DNNB_S64, element_at(DNNB_S64, of->data, at), 1, lanes);
    if (of->type == DNNB_S32)
        return get_lanes(DNNB_S32, element_at(DNNB_S32, of->data, at), 1, lanes);
    return vload_some((const real *)of->data + at, lanes);
}

INLINE void write_indices(const pooled_array *of, int64_t at, int64_t lanes, vec indices)
{
    if (of->type == WORK_TYPE) {
        vstore_some((real *)of->data + at, indices, lanes);
    } else if (of->type == DNNB_S32) {
        put_contiguous(DNNB_S32, element_at(DNNB_S32, of->data, at), lanes, indices);
    } else if (lanes == LANES) {
        narrow_to_s64(element_at(DNNB_S64, of->data, at), indices);
    } else {
        for (int64_t i = 0; i < lanes; i++)
            ((stored_s64 *)of->data)[at + i] = (int64_t)indices[i];
    }
}

INLINE void take_tap(const pooling_block *block, pooled_lanes of, pooled *state, int64_t in_x, vec index)
{
    void *x = element_at(of.type, block->x.data, in_x);
    if (is_maximum(of.step)) {
        const vec value = load_tap(block, of, x);
        if (of.step == POOL_MAX_OF_MAXIMA)
            index = vload_some((const real *)block->beside_x + in_x, of.lanes);
        vkeep_maximum(&state->value, &state->index, value, index);
    } else if (of.step == POOL_AVERAGE) {
        state->value += load_tap(block, of, x);
    } else {
        vec gradient = state->value;
        if (of.step == POOL_MAX_GRADIENT)
            gradient = vselect(vequal(state->index, index), gradient, vsplat(0));
        if (of.type == WORK_TYPE && !block->overwrites)
            gradient += vload_some(x, of.lanes);
        put_contiguous(of.type, x, of.lanes, gradient);
    }
}

/* Windows hop between rows and between pixels, which the hardware's prefetchers do not follow. */
INLINE void prefetch_ahead(pooled_lanes of, dnnb_dtype type, const void *data, int64_t at)
{
    if (of.is_along_row)
        return;
    const int64_t bytes = dtype_bytes(type);
    UNROLL
    for (int64_t byte = 0; byte < bytes * of.vectors * LANES; byte += CACHE_LINE)
        prefetch((uintptr_t)data + (uintptr_t)(at * bytes + PREFETCHED_BYTES_AHEAD + byte));
}

INLINE int64_t index_stride(const pooling_block *block, int i)
{
    return i == 0 ? block->sizes[1] * block->sizes[2] : i == 1 ? block->sizes[2] : 1;
}

INLINE void walk_window(const pooling_block *block, const pooling_window *window, pooled_lanes of, pooled *states)
{
    const int64_t *dilation = block->dilation, *strides = block->x.strides + POOLED_SPACE;
    const int64_t apart = lane_stride(block, of), first = window->in_x + of.channel * apart;
    vec plane_index = vsplat((real)window->index);
    for (int64_t d = 0; d < window->taps[0]; d++, plane_index += (real)(dilation[0] * index_stride(block, 0))) {
        vec row_index = plane_index;
        for (int64_t h = 0; h < window->taps[1]; h++, row_index += (real)(dilation[1] * index_stride(block, 1))) {
            int64_t in_x = first + d * dilation[0] * strides[0] + h * dilation[1] * strides[1];
            vec index = row_index;
            for (int64_t w = 0; w < window->taps[2]; w++, index += (real)dilation[2]) {
                prefetch_ahead(of, of.type, block->x.data, in_x);
                UNROLL
                for (int64_t v = 0; v < of.vectors; v++)
                    take_tap(block, of, &states[v], in_x + v * LANES * apart, index);
                in_x += dilation[2] * strides[2];
            }
        }
    }
}

INLINE real divisor_of(const pooling_block *block, const pooling_window *window)
{
    return block->divisor ? (real)block->divisor : window->is_empty ? 1 : window->counted;
}

INLINE void pool_vectors(const pooling_block *block, const pooling_window *window, pooled_lanes of)
{
    const int64_t in_y = window->in_y + of.channel, in_indices = window->in_indices + of.channel;
    const real divisor = divisor_of(block, window);
    pooled states[POOLED_VECTORS];
    prefetch_ahead(of, block->y.type, block->y.data, in_y);
    if (block->indices.data)
        prefetch_ahead(of, block->indices.type, block->indices.data, in_indices);
    UNROLL
    for (int64_t v = 0; v < of.vectors; v++) {
        states[v] =
            (pooled){vsplat(is_maximum(of.step) ? -INFINITY : 0), vsplat(window->is_empty ? -1 : (real)window->index)};
        if (of.step == POOL_MAX_OF_MAXIMA && !window->is_empty)
            states[v].index =
                vload_some((const real *)block->beside_x + window->in_x + of.channel + v * LANES, of.lanes);
        if (of.step == POOL_AVERAGE_GRADIENT)
            states[v].value = read_values(&block->y, in_y + v * LANES, of.lanes) / divisor;
        if (of.step == POOL_MAX_GRADIENT)
            states[v] = (pooled){read_values(&block->y, in_y + v * LANES, of.lanes),
                                 read_indices(&block->indices, in_indices + v * LANES, of.lanes)};
    }
    if (!window->is_empty)
        walk_window(block, window, of, states);
    UNROLL
    for (int64_t v = 0; v < of.vectors; v++) {
        if (of.step == POOL_AVERAGE)
            write_values(&block->y, in_y + v * LANES, of.lanes, states[v].value / divisor);
        if (is_maximum(of.step))
            write_values(&block->y, in_y + v * LANES, of.lanes, states[v].value);
        const int64_t first_lane = of.channel + v * LANES;
        if (of.is_along_row && !window->is_empty) /* the lanes have all counted from the first output's window */
            states[v].index += vcount((real)first_lane) * (real)block->row_stride;
        if (is_maximum(of.step) && block->indices.data)
            write_indices(&block->indices, in_indices + v * LANES, of.lanes, states[v].index);
    }
}

INLINE int64_t plane_offset(const pooled_array *of, int64_t sample, int64_t channel)
{
    return sample * of->strides[POOLED_SAMPLE] + channel * of->strides[POOLED_CHANNEL];
}

INLINE pooling_window window_of_plane(const pooling_block *block, int64_t sample, int64_t channel)
{
    return (pooling_window){.in_x = plane_offset(&block->x, sample, channel),
                            .in_y = plane_offset(&block->y, sample, channel),
                            .in_indices = plane_offset(&block->indices, sample, channel),
                            .counted = 1};
}

/* Settles the window along dimension i of space. */
INLINE pooling_window window_at(const pooling_block *block, pooling_window window, int i, int64_t position)
{
    const pooling_span span = block->spans[i][position];
    const int64_t first = span.taps > 0 ? span.first : 0;
    window.taps[i] = span.taps;
    window.in_x += first * block->x.strides[POOLED_SPACE + i];
    window.index += (block->origin[i] + first) * index_stride(block, i);
    window.in_y += position * block->y.strides[POOLED_SPACE + i];
    window.in_indices += position * block->indices.strides[POOLED_SPACE + i];
    window.counted *= (real)span.counted;
    window.is_empty |= span.taps == 0;
    return window;
}

INLINE void pool_row(const pooling_block *block, pooling_window row, pooling_step step, dnnb_dtype type)
{
    const int64_t channels = block->dims[POOLED_CHANNEL], widest = (int64_t)POOLED_VECTORS * LANES;
    /* Unless results are added, the last vector overlaps the one before it, which is quicker than a partial one. */
    const bool adds = (step == POOL_MAX_GRADIENT || step == POOL_AVERAGE_GRADIENT) && !block->overwrites;
    const int64_t in_whole_vectors = adds || channels < LANES ? channels / LANES * LANES : channels;
    const bool takes_two = CONVERTS_HALVES && (step == POOL_MAX || step == POOL_AVERAGE);
    for (int64_t pixel = 0; pixel < block->dims[POOLED_SPACE + 2]; pixel++) {
        const pooling_window window = window_at(block, row, 2, pixel);
        int64_t channel = 0;
        for (; is_unrolled(type) && channel + widest <= channels; channel += widest)
            pool_vectors(block, &window, (pooled_lanes){step, type, channel, LANES, POOLED_VECTORS, false});
        for (; takes_two && channel + 2L * LANES <= channels; channel += 2L * LANES)
            pool_vectors(block, &window, (pooled_lanes){step, type, channel, LANES, 2, false});
        for (; channel < in_whole_vectors; channel += LANES)
            pool_vectors(block, &window, (pooled_lanes){step, type, min(channel, channels - LANES), LANES, 1, false});
        if (channel < channels)
            pool_vectors(block, &window, (pooled_lanes){step, type, channel, channels - channel, 1, false});
    }
}

INLINE void pool_as(const pooling_block *given, pooling_step step, dnnb_dtype type)
{
    const pooling_block block = *given; /* a copy, which no store can be suspected of changing */
    for (int64_t sample = 0; sample < block.dims[POOLED_SAMPLE]; sample++) {
        const pooling_window whole = window_of_plane(&block, sample, 0);
        for (int64_t d = 0; d < block.dims[POOLED_SPACE]; d++)
            for (int64_t h = 0; h < block.dims[POOLED_SPACE + 1]; h++)
                pool_row(&block, window_at(&block, window_at(&block, whole, 0, d), 1, h), step, type);
    }
}

INLINE void pool_any_type(const pooling_block *block, pooling_step step)
{
    if (CONVERTS_HALVES && block->x.type == DNNB_BF16)
        pool_as(block, step, DNNB_BF16);
    else if (CONVERTS_HALVES && block->x.type == DNNB_F16)
        pool_as(block, step, DNNB_F16);
    else
        pool_as(block, step, WORK_TYPE);
}

static void pool(const pooling_block *block, pooling_step step)
{
    switch (step) {
    case POOL_MAX: pool_any_type(block, POOL_MAX); break;
    case POOL_MAX_OF_MAXIMA: pool_as(block, POOL_MAX_OF_MAXIMA, WORK_TYPE); break;
    case POOL_AVERAGE: pool_any_type(block, POOL_AVERAGE); break;
    case POOL_MAX_GRADIENT: pool_any_type(block, POOL_MAX_GRADIENT); break;
    case POOL_AVERAGE_GRADIENT: pool_any_type(block, POOL_AVERAGE_GRADIENT); break;
    }
}

#endif
