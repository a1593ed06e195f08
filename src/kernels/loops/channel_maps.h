/* The pass of batch and group norm that takes each row through its map. */
#ifndef DNNB_KERNELS_LOOPS_CHANNEL_MAPS_H
#define DNNB_KERNELS_LOOPS_CHANNEL_MAPS_H

#include "kernels/channels.h"
#include "kernels/loops/channel_lines.h"

/* Across, a map stays in registers for so many lines. On Zen 5, more lose by straying from the order of memory. */
enum { MAPPED_LINES = 4, MAPPED_FAR_LINES = VEC_BYTES < CACHE_LINE ? 2 : 1 };

INLINE norm_line line_to_map(norm_form form, const channel_block *block, int64_t sample, int64_t line)
{
    norm_line start = line_to_read(form, block, sample, line);
    start.out = start_of_line(form, block->out, sample, line);
    return start;
}

typedef struct {
    vec centre, scale, shift, weight, rstd;
} vector_map;

INLINE vec row_values(const real *values, int64_t row, bool across)
{
    return across ? vload(values + row) : vsplat(values[row]);
}

INLINE vector_map map_of_row(norm_form form, const channel_maps *maps, int64_t row, bool across)
{
    vector_map map = {.centre = row_values(maps->centre, row, across),
                      .scale = row_values(maps->scale, row, across),
                      .shift = row_values(maps->shift, row, across)};
    if (form.is_backward) {
        map.weight = row_values(maps->weight, row, across);
        map.rstd = row_values(maps->rstd, row, across);
    }
    return map;
}

INLINE vec mapped(norm_form form, vector_map map, norm_line line, int64_t at, int64_t lanes)
{
    vec value = vfma(load_terms(form.type, line.in[0], at, lanes) - map.centre, map.scale, map.shift);
    if (form.is_backward) {
        const vec trend = vselect(form.has_trend, value, (vec){0});
        value = vfma(load_g(form, line, at, lanes), map.weight, -trend) * map.rstd;
    } else {
        if (form.inputs == 2)
            value += load_terms(form.type, line.in[1], at, lanes);
        value = form.negative_slope != 0 ? vselect((vmask)(value > 0), value, value * form.negative_slope)
                                         : clamped(value, form.low, form.high);
    }
    return value;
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
            const vector_map map = map_of_row(form, maps, first_row_of(block, sample) + channel, false);
            map_line(form, map, line, block->pixels);
        }
}

INLINE void map_channel_vector(norm_form form, const channel_block *block, const channel_maps *maps, int64_t sample,
                               range pixels, int64_t channel, int64_t lanes, bool is_far)
{
    const vector_map map = map_of_row(form, maps, first_row_of(block, sample) + channel, true);
    for (int64_t pixel = pixels.begin; pixel < pixels.end; pixel++) {
        const norm_line line = line_to_map(form, block, sample, pixel);
        if (is_far || form.type != WORK_TYPE) { /* halves leave time for it */
            prefetch_later_inputs(form, block, line, channel);
            prefetch_later_line(form, line.out, block->out.line_stride, channel);
        }
        store_terms(form.type, line.out, channel, lanes, mapped(form, map, line, channel, lanes));
    }
}

/* is_far is a constant. */
INLINE void map_channels_across(norm_form form, const channel_block *block, const channel_maps *maps, bool is_far)
{
    const int64_t lines = is_far ? MAPPED_FAR_LINES : MAPPED_LINES;
    for (int64_t sample = 0; sample < block->samples; sample++)
        for (int64_t first = 0; first < block->pixels; first += lines) {
            const range pixels = {first, min(first + lines, block->pixels)};
            int64_t channel = 0;
            for (; channel + LANES <= block->channels; channel += LANES)
                map_channel_vector(form, block, maps, sample, pixels, channel, LANES, is_far);
            if (channel < block->channels)
                map_channel_vector(form, block, maps, sample, pixels, channel, block->channels - channel, is_far);
        }
}

INLINE void map_channels_as(norm_form form, const channel_block *block, channel_maps maps)
{
    channel_block copy = *block;
    if (form.is_backward && maps.is_frozen) /* x is ignored, and need not be fetched */
        copy.in[0] = copy.in[1];
    if (copy.across && copy.is_far && form.type == WORK_TYPE)
        map_channels_across(form, &copy, &maps, true);
    else if (copy.across)
        map_channels_across(form, &copy, &maps, false);
    else
        map_channels_along(form, &copy, &maps);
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
