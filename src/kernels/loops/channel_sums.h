/* The pass of batch and group norm that sums each row. */
#ifndef DNNB_KERNELS_LOOPS_CHANNEL_SUMS_H
#define DNNB_KERNELS_LOOPS_CHANNEL_SUMS_H

#include "kernels/channels.h"
#include "kernels/loops/channel_lines.h"

/* These were tuned on Zen 5. */
enum {
    /* Across, a sum stays in registers for so many lines, or in a far block for LINES_AHEAD. */
    SUMMED_LINES = 32,
    /* Along, lines of fewer vectors are summed four at a time. */
    LONG_LINE_VECTORS = 8,
    /* Batch norm adds up such lines of several samples before their lanes: at most so many, with so many vectors. */
    SUMMED_SAMPLES = 16,
    SUMMED_VECTORS = 64
};

/* Sums are in the order of channel_sums. */
INLINE int norm_sum_count(norm_form form)
{
    return form.is_backward ? 4 : 2;
}

INLINE vec_set add_sums(norm_form form, vec_set sums, vec_set more)
{
    UNROLL
    for (int i = 0; i < norm_sum_count(form); i++)
        sums.of[i] += more.of[i];
    return sums;
}

/* shift is -scale * centre. */
INLINE vec_set add_terms(norm_form form, vec_set sums, norm_line line, int64_t at, int64_t lanes, vec shift)
{
    const norm_terms terms = load_norm_terms(form, line, at, lanes);
    const vec d = vfma(terms.in[0], vsplat(form.scale), shift);
    sums.of[0] += d;
    sums.of[1] = vfma(d, d, sums.of[1]);
    if (form.is_backward) {
        const vec g = g_of(form, terms);
        sums.of[2] += g;
        sums.of[3] = vfma(g, d, sums.of[3]);
    }
    return sums;
}

/* Adds the lanes of each of the first count vectors to its total. */
INLINE void add_lanes_of_four(const vec vectors[4], int64_t count, double *totals)
{
    typedef __attribute__((vector_size(4 * sizeof(real)))) real four_reals;
    typedef __attribute__((vector_size(4 * sizeof(double)))) double four_doubles;
    real sums[4];
    vsum_four(vectors, sums);
    if (count < 4) {
        totals[0] += sums[0];
        totals[1] += count > 1 ? sums[1] : 0;
        totals[2] += count > 2 ? sums[2] : 0;
        return;
    }
    four_doubles earlier;
    memcpy(&earlier, totals, sizeof earlier);
    earlier += __builtin_convertvector(((four_reals){sums[0], sums[1], sums[2], sums[3]}), four_doubles);
    memcpy(totals, &earlier, sizeof earlier);
}

/* The lanes past a line's end load as 0, and must add 0. */
INLINE vec_set add_tail(norm_form form, vec_set sums, norm_line line, int64_t at, int64_t lanes, vec shift)
{
    return add_terms(form, sums, line, at, lanes, vselect(vfirst(lanes), shift, (vec){0}));
}

/* Each group of vectors starts from 0, so that the core can work on several. */
INLINE vec_set sum_long_line(norm_form form, norm_line line, range pixels, vec shift)
{
    vec_set sums = {0};
    int64_t at = pixels.begin;
    for (; at + (int64_t)GROUP * LANES <= pixels.end; at += (int64_t)GROUP * LANES) {
        vec_set group = {0};
        UNROLL
        for (int64_t v = 0; v < GROUP; v++)
            group = add_terms(form, group, line, at + v * LANES, LANES, shift);
        sums = add_sums(form, sums, group);
    }
    for (; at < pixels.end; at += LANES)
        sums = add_tail(form, sums, line, at, min(LANES, pixels.end - at), shift);
    return sums;
}

INLINE void sum_long_lines(norm_form form, const channel_block *block, const real *centres, double *const *totals)
{
    const int64_t most = (int64_t)ALONG_BLOCK * LANES;
    for (int64_t sample = 0; sample < block->samples; sample++)
        for (int64_t channel = 0; channel < block->channels; channel++) {
            const int64_t row = first_row_of(block, sample) + channel;
            const norm_line line = line_to_read(form, block, sample, channel);
            const vec shift = vsplat(centres[row] * -form.scale);
            for (int64_t at = 0; at < block->pixels; at += most) {
                const vec_set sums = sum_long_line(form, line, (range){at, min(at + most, block->pixels)}, shift);
                real reduced[MAX_SUMS];
                vsum_four(sums.of, reduced);
                UNROLL
                for (int i = 0; i < norm_sum_count(form); i++)
                    totals[i][row] += reduced[i];
            }
        }
}

/* Four channels at once, which share their loops and the sums of their lanes. Those past the block's last channel read
   that one again, and are dropped. */
INLINE void sum_four_channels(norm_form form, const channel_block *block, const real *centres, double *const *totals,
                              range samples, int64_t channel)
{
    const int64_t row = first_row_of(block, samples.begin) + channel, count = min(4, block->channels - channel);
    const int64_t tail = block->pixels % LANES, whole = block->pixels - tail;
    vec shifts[4];
    vec_set sums[4];
    UNROLL
    for (int i = 0; i < 4; i++) {
        shifts[i] = vsplat(centres[row + i] * -form.scale);
        sums[i] = (vec_set){0};
    }
    for (int64_t sample = samples.begin; sample < samples.end; sample++) {
        norm_line lines[4];
        UNROLL
        for (int i = 0; i < 4; i++)
            lines[i] = line_to_read(form, block, sample, channel + min(i, count - 1));
        for (int64_t at = 0; at < whole; at += LANES) {
            UNROLL
            for (int i = 0; i < 4; i++)
                sums[i] = add_terms(form, sums[i], lines[i], at, LANES, shifts[i]);
        }
        if (tail > 0) {
            UNROLL
            for (int i = 0; i < 4; i++)
                sums[i] = add_tail(form, sums[i], lines[i], whole, tail, shifts[i]);
        }
    }
    UNROLL
    for (int which = 0; which < norm_sum_count(form); which++)
        add_lanes_of_four((vec[]){sums[0].of[which], sums[1].of[which], sums[2].of[which], sums[3].of[which]}, count,
                          totals[which] + row);
}

INLINE void sum_short_lines(norm_form form, const channel_block *block, const real *centres, double *const *totals)
{
    const int64_t vectors = ceil_div(block->pixels, LANES);
    const int64_t together = block->rows_per_sample ? 1 : min(SUMMED_VECTORS / vectors, SUMMED_SAMPLES);
    for (int64_t first = 0; first < block->samples; first += together)
        for (int64_t channel = 0; channel < block->channels; channel += 4)
            sum_four_channels(form, block, centres, totals, (range){first, min(first + together, block->samples)},
                              channel);
}

/* A constant number of vectors of channels. Lanes past the block's channels add 0 to the rows that follow. */
INLINE void sum_channel_vectors(norm_form form, const channel_block *block, const real *centres, double *const *totals,
                                int64_t sample, range pixels, int64_t channel, int vectors, int64_t lanes)
{
    const int64_t row = first_row_of(block, sample) + channel;
    vec shifts[GROUP];
    vec_set sums[GROUP];
    UNROLL
    for (int64_t v = 0; v < vectors; v++) {
        shifts[v] = vload_some(centres + row + v * LANES, lanes) * -form.scale;
        sums[v] = (vec_set){0};
    }
    for (int64_t pixel = pixels.begin; pixel < pixels.end; pixel++) {
        const norm_line line = line_to_read(form, block, sample, pixel);
        if (block->is_far) {
            UNROLL
            for (int64_t at = 0; at < (int64_t)vectors * LANES; at += CACHE_LINE / dtype_bytes(form.type))
                prefetch_later_inputs(form, block, line, channel + at);
        }
        UNROLL
        for (int64_t v = 0; v < vectors; v++)
            sums[v] = add_terms(form, sums[v], line, channel + v * LANES, lanes, shifts[v]);
    }
    UNROLL
    for (int64_t v = 0; v < vectors; v++) {
        UNROLL
        for (int i = 0; i < norm_sum_count(form); i++)
            put_wide(totals[i] + row + v * LANES, sums[v].of[i], true);
    }
}

INLINE void sum_channels_across(norm_form form, const channel_block *block, const real *centres, double *const *totals)
{
    const int vectors = vectors_across(form.type, norm_sum_count(form));
    const int64_t lines = block->is_far ? LINES_AHEAD : SUMMED_LINES;
    for (int64_t sample = 0; sample < block->samples; sample++)
        for (int64_t first = 0; first < block->pixels; first += lines) {
            const range pixels = {first, min(first + lines, block->pixels)};
            int64_t channel = 0;
            for (; channel + (int64_t)vectors * LANES <= block->channels; channel += (int64_t)vectors * LANES)
                sum_channel_vectors(form, block, centres, totals, sample, pixels, channel, vectors, LANES);
            for (; channel < block->channels; channel += LANES)
                sum_channel_vectors(form, block, centres, totals, sample, pixels, channel, 1,
                                    min(LANES, block->channels - channel));
        }
}

INLINE void sum_channels_as(norm_form form, const channel_block *block, const real *centres, channel_sums sums)
{
    const channel_block copy = *block; /* which no store can be suspected of changing */
    double *const totals[] = {sums.d, sums.d_squared, sums.g, sums.g_times_d};
    if (copy.across)
        sum_channels_across(form, &copy, centres, totals);
    else if (is_unrolled(form.type) && copy.pixels < (int64_t)LONG_LINE_VECTORS * LANES)
        sum_short_lines(form, &copy, centres, totals);
    else
        sum_long_lines(form, &copy, centres, totals);
}

static void sum_channels(const channel_block *block, const void *centres, double scale, const channel_sums *sums)
{
    norm_form form = form_of_activation(block->activation);
    form.scale = (real)scale;
    if (block->inputs == 1)
        FOR_TYPE_OF_LINES(sum_channels_as, with_inputs(form, 1, false), block, centres, *sums);
    else if (block->inputs == 2)
        FOR_TYPE_OF_LINES(sum_channels_as, with_inputs(form, 2, true), block, centres, *sums);
    else
        FOR_TYPE_OF_LINES(sum_channels_as, with_inputs(form, 3, true), block, centres, *sums);
}

#endif
