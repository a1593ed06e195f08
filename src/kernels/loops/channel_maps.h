/* The pass of batch and group norm that takes each row through its map. */
#ifndef DNNB_KERNELS_LOOPS_CHANNEL_MAPS_H
#define DNNB_KERNELS_LOOPS_CHANNEL_MAPS_H

#include "kernels/channels.h"
#include "kernels/loops/channel_lines.h"

/* Across, a map stays in registers for so many lines. On Zen 5, more lose by straying from the order of memory.
   The maps of bf16 pairs cost more to load, and so serve more lines. */
enum { MAPPED_LINES = 4, MAPPED_LINES_OF_PAIRS = 16, MAPPED_FAR_LINES = VEC_BYTES < CACHE_LINE ? 2 : 1 };

INLINE norm_line line_to_map(norm_form form, const channel_block *block, int64_t sample, int64_t line)
{
    norm_line start = line_to_read(form, block, sample, line);
    start.out = start_of_line(form, block->out, sample, line);
    return start;
}

typedef struct {
    vec centre, scale, shift, weight, rstd;
} vector_map;

/* Which rows the lanes stand for, counting from a given one. */
typedef enum { ONE_ROW, NEIGHBOURING_ROWS, EVEN_ROWS, ODD_ROWS } lane_rows;

INLINE vec row_values(const real *values, int64_t row, lane_rows rows)
{
    if (rows == ONE_ROW)
        return vsplat(values[row]);
    if (rows == NEIGHBOURING_ROWS)
        return vload(values + row);
    const vec picked = valternate(vload(values + row), vload(values + row + LANES), rows == ODD_ROWS);
    return vselect(visnan(picked), vsplat(NAN), picked); /* as_bf16_pairs takes no NaN with a payload */
}

INLINE vector_map map_of_row(norm_form form, const channel_maps *maps, int64_t row, lane_rows rows)
{
    vector_map map = {.centre = row_values(maps->centre, row, rows),
                      .scale = row_values(maps->scale, row, rows),
                      .shift = row_values(maps->shift, row, rows)};
    if (form.is_backward) {
        map.weight = row_values(maps->weight, row, rows);
        map.rstd = row_values(maps->rstd, row, rows);
    }
    return map;
}

INLINE vec map_terms(norm_form form, vector_map map, norm_terms terms)
{
    vec value = vfma(terms.in[0] - map.centre, map.scale, map.shift);
    if (form.is_backward) {
        const vec trend = vselect(form.has_trend, value, (vec){0});
        return vfma(g_of(form, terms), map.weight, -trend) * map.rstd;
    }
    if (form.inputs == 2)
        value += terms.in[1];
    return form.negative_slope != 0 ? vselect((vmask)(value > 0), value, value * form.negative_slope)
                                    : clamped(value, form.low, form.high);
}

INLINE vec mapped(norm_form form, vector_map map, norm_line line, int64_t at, int64_t lanes)
{
    return map_terms(form, map, load_norm_terms(form, line, at, lanes));
}

/* A partial vector reaches into the next line, whose first load would wait for its store if the map is in place. So a
   line ends on a whole vector if it can, which overlaps the one before it and is read before that is written. */
INLINE void map_line(norm_form form, vector_map map, norm_line line, int64_t pixels)
{
    if (pixels < LANES) {
        store_terms(form.type, line.out, 0, pixels, mapped(form, map, line, 0, pixels));
        return;
    }
    const vec last = mapped(form, map, line, pixels - LANES, LANES);
    for (int64_t at = 0; at + LANES < pixels; at += LANES)
        store_terms(form.type, line.out, at, LANES, mapped(form, map, line, at, LANES));
    store_terms(form.type, line.out, pixels - LANES, LANES, last);
}

INLINE void map_channels_along(norm_form form, const channel_block *block, const channel_maps *maps)
{
    for (int64_t sample = 0; sample < block->samples; sample++)
        for (int64_t channel = 0; channel < block->channels; channel++) {
            const norm_line line = line_to_map(form, block, sample, channel);
            const vector_map map = map_of_row(form, maps, first_row_of(block, sample) + channel, ONE_ROW);
            map_line(form, map, line, block->pixels);
        }
}

INLINE void prefetch_later_lines(norm_form form, const channel_block *block, norm_line line, int64_t channel)
{
    prefetch_later_inputs(form, block, line, channel);
    if (!block->bypasses_caches)
        prefetch_later_line(form, line.out, block->out.line_stride, channel);
}

INLINE void store_vector(const channel_block *block, real *to, vec value)
{
    if (block->bypasses_caches)
        vstore_non_temporal(to, value);
    else
        vstore(to, value);
}

INLINE void map_channel_vector(norm_form form, const channel_block *block, const channel_maps *maps, int64_t sample,
                               range pixels, int64_t channel, int64_t lanes, bool is_far)
{
    const vector_map map = map_of_row(form, maps, first_row_of(block, sample) + channel, NEIGHBOURING_ROWS);
    for (int64_t pixel = pixels.begin; pixel < pixels.end; pixel++) {
        const norm_line line = line_to_map(form, block, sample, pixel);
        if (is_far || form.type != WORK_TYPE) /* halves leave time for it */
            prefetch_later_lines(form, block, line, channel);
        const vec value = mapped(form, map, line, channel, lanes);
        if (form.type == WORK_TYPE && lanes == LANES)
            store_vector(block, (real *)line.out + channel, value);
        else
            store_terms(form.type, line.out, channel, lanes, value);
    }
}

/* Two vectors of bf16 channels, as their even and their odd ones. */
INLINE void map_channel_pairs(norm_form form, const channel_block *block, const channel_maps *maps, int64_t sample,
                              range pixels, int64_t channel)
{
    const int64_t row = first_row_of(block, sample) + channel;
    const vector_map even = map_of_row(form, maps, row, EVEN_ROWS);
    const vector_map odd = map_of_row(form, maps, row, ODD_ROWS);
    for (int64_t pixel = pixels.begin; pixel < pixels.end; pixel++) {
        const norm_line line = line_to_map(form, block, sample, pixel);
        prefetch_later_lines(form, block, line, channel);
        store_vector(block, element_at(DNNB_BF16, line.out, channel),
                     as_bf16_pairs(map_terms(form, even, load_norm_pairs(form, line, channel, false)),
                                   map_terms(form, odd, load_norm_pairs(form, line, channel, true))));
    }
}

/* is_far is a constant. */
INLINE void map_channels_across(norm_form form, const channel_block *block, const channel_maps *maps, bool is_far)
{
    const bool takes_pairs = form.type == DNNB_BF16;
    const int64_t lines = takes_pairs ? MAPPED_LINES_OF_PAIRS : is_far ? MAPPED_FAR_LINES : MAPPED_LINES;
    for (int64_t sample = 0; sample < block->samples; sample++)
        for (int64_t first = 0; first < block->pixels; first += lines) {
            const range pixels = {first, min(first + lines, block->pixels)};
            int64_t channel = 0;
            for (; takes_pairs && channel + 2L * LANES <= block->channels; channel += 2L * LANES)
                map_channel_pairs(form, block, maps, sample, pixels, channel);
            for (; channel + LANES <= block->channels; channel += LANES)
                map_channel_vector(form, block, maps, sample, pixels, channel, LANES, is_far);
            if (channel < block->channels)
                map_channel_vector(form, block, maps, sample, pixels, channel, block->channels - channel, is_far);
        }
}

INLINE bool stores_whole_cache_lines(norm_form form, channel_lines of)
{
    if (VEC_BYTES != CACHE_LINE || form.type == DNNB_F16)
        return false;
    const int64_t stride_bits = (of.line_stride | of.sample_stride) * dtype_bytes(form.type);
    return ((uintptr_t)of.data | (uintptr_t)stride_bits) % CACHE_LINE == 0;
}

INLINE void map_channels_as(norm_form form, const channel_block *block, channel_maps maps)
{
    channel_block copy = *block;
    if (form.is_backward && maps.is_frozen) /* x is ignored, and need not be fetched */
        copy.in[0] = copy.in[1];
    copy.bypasses_caches &= copy.across && stores_whole_cache_lines(form, copy.out);
    if (copy.across && copy.is_far && form.type == WORK_TYPE)
        map_channels_across(form, &copy, &maps, true);
    else if (copy.across)
        map_channels_across(form, &copy, &maps, false);
    else
        map_channels_along(form, &copy, &maps);
    if (copy.bypasses_caches)
        end_non_temporal_stores();
}

static void map_channels(const channel_block *block, const channel_maps *maps)
{
    norm_form form = form_of_activation(block->activation);
    form.has_trend = vfirst(maps->is_frozen ? 0 : LANES);
    if (block->inputs == 1)
        FOR_TYPE_OF_LINES(map_channels_as, with_inputs(form, 1, false), block, *maps);
    else if (!maps->is_backward)
        FOR_TYPE_OF_LINES(map_channels_as, with_inputs(form, 2, false), block, *maps);
    else if (block->inputs == 2)
        FOR_TYPE_OF_LINES(map_channels_as, with_inputs(form, 2, true), block, *maps);
    else
        FOR_TYPE_OF_LINES(map_channels_as, with_inputs(form, 3, true), block, *maps);
}

#endif
