/* Pooling with vectors along the contiguous rows of x. A vector holds taps of one wide window, or one tap of the
   windows of neighbouring outputs. */
#ifndef DNNB_KERNELS_LOOPS_POOLING_ROWS_H
#define DNNB_KERNELS_LOOPS_POOLING_ROWS_H

#include "kernels/loops/pooling.h"
#include "kernels/pixels.h"

_Static_assert((int)MAX_POOLED_STRIDE <= (int)MAX_SHUFFLED_STRIDE, "taps are loaded by shuffles");

/* Each lane has the first of its own maxima, or its last NaN. */
INLINE pooled merge_lanes(pooled lanes)
{
    const real last_nan = vreduce(vselect(visnan(lanes.value), lanes.index, vsplat(-1)), vlarger);
    if (last_nan >= 0)
        return (pooled){vsplat(NAN), vsplat(last_nan)};
    const vmask is_largest = vequal(lanes.value, vsplat(vreduce(lanes.value, vlarger)));
    const vec index = vsplat(-vreduce(vselect(is_largest, -lanes.index, vsplat(-INFINITY)), vlarger));
    const vec only_it = vselect(vequal(lanes.index, index), lanes.value, vsplat(-INFINITY)); /* for the sign of a 0 */
    return (pooled){vsplat(vreduce(only_it, vlarger)), index};
}

/* A row has a sum of its own, which keeps the running totals short. */
INLINE void take_row(const pooled_array *x, bool is_max, int64_t in_x, int64_t index, int64_t taps, pooled *state)
{
    const vec step = __builtin_convertvector((vmask){0} + LANES, vec);
    vec sum = vsplat(0), indices = vcount((real)index);
    int64_t w = 0;
    for (; w + LANES <= taps; w += LANES, indices += step)
        if (is_max)
            vkeep_maximum(&state->value, &state->index, read_values(x, in_x + w, LANES), indices);
        else
            sum += read_values(x, in_x + w, LANES);
    if (w < taps) {
        const vec last = read_values(x, in_x + w, taps - w);
        if (is_max)
            vkeep_maximum(&state->value, &state->index, vselect(vfirst(taps - w), last, vsplat(-INFINITY)), indices);
        sum += last;
    }
    if (!is_max)
        state->value += sum;
}

INLINE int64_t row_offset(const pooling_block *block, int64_t d, int64_t h)
{
    const int64_t *strides = block->x.strides + POOLED_SPACE;
    return d * block->dilation[0] * strides[0] + h * block->dilation[1] * strides[1];
}

INLINE void pool_wide_window(const pooling_block *block, const pooling_window *window, bool is_max)
{
    pooled state = {vsplat(is_max ? -INFINITY : 0), vsplat(window->is_empty ? -1 : (real)window->index)};
    for (int64_t d = 0; d < window->taps[0]; d++)
        for (int64_t h = 0; h < window->taps[1]; h++) {
            const int64_t rows = d * block->dilation[0] * block->sizes[1] + h * block->dilation[1];
            take_row(&block->x, is_max, window->in_x + row_offset(block, d, h), window->index + rows * block->sizes[2],
                     window->taps[2], &state);
        }
    if (is_max)
        state = merge_lanes(state);
    else
        state.value = vsplat(vreduce(state.value, vadd) / divisor_of(block, window));
    ((real *)block->y.data)[window->in_y] = state.value[0];
    if (block->indices.data)
        ((real *)block->indices.data)[window->in_indices] = state.index[0];
}

/* The windows that lie wholly within the row are alike, so they fill vectors. The others go one at a time. */
INLINE void pool_neighbours(const pooling_block *block, pooling_window row, pooling_step step)
{
    const range whole = block->whole_windows;
    const int64_t count = length(whole), widest = (int64_t)POOLED_VECTORS * LANES;
    for (int64_t pixel = 0; pixel < block->dims[POOLED_SPACE + 2];) {
        const pooling_window window = window_at(block, row, 2, pixel);
        if (pixel != whole.begin || count < LANES) {
            pool_vectors(block, &window, (pooled_lanes){step, WORK_TYPE, 0, 1, 1, true});
            pixel++;
            continue;
        }
        int64_t done = 0;
        for (; is_unrolled(WORK_TYPE) && done + widest <= count; done += widest)
            pool_vectors(block, &window, (pooled_lanes){step, WORK_TYPE, done, LANES, POOLED_VECTORS, true});
        for (; done < count; done += LANES)
            pool_vectors(block, &window, (pooled_lanes){step, WORK_TYPE, min(done, count - LANES), LANES, 1, true});
        pixel = whole.end;
    }
}

/* All the rows under a row of outputs get the same gradients, which are laid out once. */
INLINE void spread_row(const pooling_block *block, pooling_window row)
{
    real *gradients = block->beside_x;
    const int64_t width = block->x_width;
    memset(gradients, 0, (size_t)(width + LANES) * sizeof *gradients);
    for (int64_t pixel = 0; pixel < block->dims[POOLED_SPACE + 2]; pixel++) {
        const pooling_window window = window_at(block, row, 2, pixel);
        const vec share = vsplat(get_element(block->y.type, block->y.data, window.in_y) / divisor_of(block, &window));
        if (window.is_empty)
            continue;
        real *first = gradients + (window.in_x - row.in_x);
        if (!block->has_wide_windows) {
            for (int64_t w = 0; w < window.taps[2]; w++)
                first[w * block->dilation[2]] += share[0];
            continue;
        }
        const real shared = *first;
        for (int64_t w = 0; w < window.taps[2]; w += LANES)
            vstore(first + w, vselect(vfirst(min(window.taps[2] - w, LANES)), share, vsplat(0)));
        *first = shared + share[0];
    }
    for (int64_t d = 0; d < row.taps[0]; d++)
        for (int64_t h = 0; h < row.taps[1]; h++) {
            real *x = (real *)block->x.data + row.in_x + row_offset(block, d, h);
            int64_t w = 0;
            for (; w + LANES <= width; w += LANES)
                vstore(x + w, vload(x + w) + vload(gradients + w));
            for (; w < width; w++)
                x[w] += gradients[w];
        }
}

INLINE void pool_forward_row(const pooling_block *block, pooling_window row, pooling_step step)
{
    if (!block->has_wide_windows) {
        pool_neighbours(block, row, step);
        return;
    }
    for (int64_t pixel = 0; pixel < block->dims[POOLED_SPACE + 2]; pixel++) {
        const pooling_window window = window_at(block, row, 2, pixel);
        pool_wide_window(block, &window, step == POOL_MAX);
    }
}

static void pool_rows(const pooling_block *given, pooling_step step)
{
    const pooling_block block = *given; /* a copy, which no store can be suspected of changing */
    const int64_t *dims = block.dims, rows = dims[POOLED_SPACE] * dims[POOLED_SPACE + 1];
    for (int64_t sample = 0; sample < dims[POOLED_SAMPLE]; sample++)
        for (int64_t channel = 0; channel < dims[POOLED_CHANNEL]; channel++)
            for (int64_t i = 0; i < rows; i++) {
                pooling_window row = window_of_plane(&block, sample, channel);
                row = window_at(&block, row, 0, i / dims[POOLED_SPACE + 1]);
                row = window_at(&block, row, 1, i % dims[POOLED_SPACE + 1]);
                if (step == POOL_AVERAGE_GRADIENT)
                    spread_row(&block, row);
                else if (step == POOL_MAX)
                    pool_forward_row(&block, row, POOL_MAX);
                else
                    pool_forward_row(&block, row, POOL_AVERAGE);
            }
}

#endif
