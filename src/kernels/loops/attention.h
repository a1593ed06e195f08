/* Attention's masks, and softmax over rows that arrive a tile at a time and are used before their peak is known. */
#ifndef DNNB_KERNELS_LOOPS_ATTENTION_H
#define DNNB_KERNELS_LOOPS_ATTENTION_H

#include "kernels/loops/activation_functions.h"
#include "kernels/loops/softmax.h"
#include "kernels/rows.h"

/* Rows of scores are short, and a row alone would spend its time waiting for its exponentials and its reduction. So
   several go side by side. A row's results are the same in any company. */
enum { ROWS_ABREAST = 4 };

/* The terms that every row from r on has, in whole vectors. */
INLINE int64_t whole_terms(const score_strip *strip, int64_t r)
{
    return clamp(strip->diagonal + r, 0, strip->terms) & -(int64_t)LANES;
}

/* -inf past the row's end. is_whole is a constant. */
INLINE vec load_scores(const score_strip *strip, int64_t r, int64_t at, bool is_whole)
{
    const vec scores = vload((const real *)strip->scores.data + r * strip->scores.stride + at);
    return is_whole ? scores
                    : vselect(vfirst(clamp(strip->diagonal + r, 0, strip->terms) - at), scores, vsplat(-INFINITY));
}

INLINE void raise_peaks(const score_strip *strip, int64_t r, int height, real *peaks)
{
    vec highest[ROWS_ABREAST];
    UNROLL
    for (int i = 0; i < height; i++)
        highest[i] = vsplat(peaks[r + i]);
    int64_t at = 0;
    for (; at < whole_terms(strip, r); at += LANES) {
        UNROLL
        for (int i = 0; i < height; i++)
            highest[i] = vmax(load_scores(strip, r + i, at, true), highest[i]);
    }
    for (; at < strip->terms; at += LANES) {
        UNROLL
        for (int i = 0; i < height; i++)
            highest[i] = vmax(load_scores(strip, r + i, at, false), highest[i]);
    }
    UNROLL
    for (int i = 0; i < height; i++)
        peaks[r + i] = vreduce(highest[i], vlarger);
}

INLINE void exponentiate_vectors(const score_strip *strip, int64_t r, int height, int64_t at, bool is_whole,
                                 const vec *peaks, vec *sums)
{
    vec weights[ROWS_ABREAST];
    UNROLL
    for (int i = 0; i < height; i++)
        weights[i] = vexp_negative(load_scores(strip, r + i, at, is_whole) - peaks[i], exponential_of(1));
    UNROLL
    for (int i = 0; i < height; i++) {
        vstore((real *)strip->scores.data + (r + i) * strip->scores.stride + at, weights[i]);
        sums[i] += weights[i];
    }
}

INLINE void exponentiate(const score_strip *strip, int64_t r, int height, const real *peaks, real *totals)
{
    vec peak[ROWS_ABREAST], sums[ROWS_ABREAST];
    UNROLL
    for (int i = 0; i < height; i++) {
        peak[i] = vsplat(peaks[r + i]);
        sums[i] = (vec){0};
    }
    int64_t at = 0;
    for (; at < whole_terms(strip, r); at += LANES)
        exponentiate_vectors(strip, r, height, at, true, peak, sums);
    for (; at < strip->terms; at += LANES)
        exponentiate_vectors(strip, r, height, at, false, peak, sums);
    if (height == ROWS_ABREAST)
        vsum_four(sums, totals + r);
    else
        totals[r] = vreduce(sums[0], vadd);
}

static void softmax_continue(const score_strip *given, const row_tile *earlier, row_total *peaks, row_total *sums)
{
    const score_strip copy = *given, *strip = &copy; /* which no store can be suspected of changing */
    const int64_t rows = strip->rows, abreast = rows & -(int64_t)ROWS_ABREAST;
    real peak[MAX_TILE_ROWS], decay[MAX_TILE_ROWS], totals[MAX_TILE_ROWS];
    for (int64_t r = 0; r < rows; r++)
        peak[r] = peaks[r].real < -REAL_MAX ? -REAL_MAX : (real)peaks[r].real;
    for (int64_t r = 0; r < abreast; r += ROWS_ABREAST)
        raise_peaks(strip, r, ROWS_ABREAST, peak);
    for (int64_t r = abreast; r < rows; r++)
        raise_peaks(strip, r, 1, peak);
    for (int64_t r = 0; r < abreast; r += ROWS_ABREAST)
        exponentiate(strip, r, ROWS_ABREAST, peak, totals);
    for (int64_t r = abreast; r < rows; r++)
        exponentiate(strip, r, 1, peak, totals);

    for (int64_t r = 0; r < rows; r += LANES)
        vstore(decay + r, vexp_negative(vload_totals(peaks + r) - vload(peak + r), exponential_of(1)));
    for (int64_t r = 0; r < rows; r++) {
        peaks[r].real = peak[r];
        sums[r].real = sums[r].real * (double)decay[r] + totals[r];
    }
    if (earlier)
        sweep_along((sweep_plan){.term = rescaled_term, .inputs = 1, .row_values = 1, .writes = true, .row = {decay}},
                    earlier);
}

static void soft_cap(const score_strip *strip, double cap, plane slopes)
{
    for (int64_t r = 0; r < strip->rows; r++) {
        real *row = (real *)strip->scores.data + r * strip->scores.stride;
        for (int64_t at = 0; at < strip->terms; at += LANES) {
            const vec t = vtanh(vload(row + at));
            vstore(row + at, t * (real)cap);
            if (slopes.data)
                vstore((real *)slopes.data + r * slopes.stride + at, (1 - t) * (1 + t));
        }
    }
}

/* So many elements of a row of a mask, from a column on. */
INLINE vec load_mask(dnnb_dtype type, const strided_block *mask, int64_t row, int64_t column, int64_t lanes)
{
    const void *first = element_at(type, mask->data, row * mask->row_stride + column * mask->column_stride);
    return mask->column_stride == 0 ? vsplat(get_element(type, first, 0))
                                    : get_lanes(type, first, mask->column_stride, lanes);
}

/* A hidden score may be NaN, so adding -inf to it would not do. */
INLINE void mask_vector(dnnb_dtype type, vec mask, real *scores)
{
    const vec hiding = vsplat(type == DNNB_U8 ? 0 : -INFINITY);
    const vec shown = type == DNNB_U8 ? vload(scores) : vload(scores) + mask;
    vstore(scores, vselect(vequal(mask, hiding), vsplat(-INFINITY), shown));
}

INLINE void apply_mask_as(dnnb_dtype type, strided_block mask, plane scores)
{
    for (int64_t r = 0; r < mask.rows; r++) {
        real *row = (real *)scores.data + r * scores.stride;
        int64_t at = 0;
        for (; at + LANES <= mask.columns; at += LANES)
            mask_vector(type, load_mask(type, &mask, r, at, LANES), row + at);
        if (at < mask.columns) {
            const int64_t lanes = mask.columns - at;
            const vec neutral = vsplat(type == DNNB_U8 ? 1 : 0);
            mask_vector(type, vselect(vfirst(lanes), load_mask(type, &mask, r, at, lanes), neutral), row + at);
        }
    }
}

static void apply_mask(const strided_block *mask, plane scores)
{
    switch (mask->type) {
    case DNNB_U8: apply_mask_as(DNNB_U8, *mask, scores); break;
    case DNNB_F16: apply_mask_as(DNNB_F16, *mask, scores); break;
    case DNNB_BF16: apply_mask_as(DNNB_BF16, *mask, scores); break;
#if REAL_BYTES == 8
    case DNNB_F32: apply_mask_as(DNNB_F32, *mask, scores); break;
#endif
    default: apply_mask_as(WORK_TYPE, *mask, scores);
    }
}

static void mask_factors(const strided_block *given, double scale, plane factors)
{
    const strided_block mask = *given;
    const vec kept = vsplat((real)scale), zero = {0};
    for (int64_t r = 0; r < mask.rows; r++) {
        real *row = (real *)factors.data + r * factors.stride;
        int64_t at = 0;
        for (; at + LANES <= mask.columns; at += LANES)
            vstore(row + at, vselect(vequal(load_mask(DNNB_U8, &mask, r, at, LANES), zero), zero, kept));
        if (at < mask.columns)
            vstore(row + at, vselect(vequal(load_mask(DNNB_U8, &mask, r, at, mask.columns - at), zero), zero, kept));
    }
}

/* A value times 0 is a zero or NaN, and so are the bits of several such products together. */
static bool is_finite(plane values, int64_t rows, int64_t columns)
{
    if (values.stride == columns) {
        columns *= rows;
        rows = 1;
    }
    vbits even = {0}, odd = {0};
    for (int64_t r = 0; r < rows; r++) {
        const real *row = (const real *)values.data + r * values.stride;
        int64_t at = 0;
        for (; at + 2L * LANES <= columns; at += 2L * LANES) {
            even |= (vbits)(vload(row + at) * 0);
            odd |= (vbits)(vload(row + at + LANES) * 0);
        }
        for (; at < columns; at += LANES)
            even |= (vbits)(vload_some(row + at, min(LANES, columns - at)) * 0);
    }
    return vreduce((vec)(even | odd), vadd) == 0;
}

#endif
