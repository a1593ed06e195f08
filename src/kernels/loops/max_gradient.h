/* The gradient of a maximum, straight to its index. Vectors turn a line of indices into offsets in x, or into -1 for an
   index outside its window. The gradients are then added one by one. */
#ifndef DNNB_KERNELS_LOOPS_MAX_GRADIENT_H
#define DNNB_KERNELS_LOOPS_MAX_GRADIENT_H

#include "kernels/loops/element.h"
#include "kernels/pixels.h"
#include "support/memory.h"

enum {
    SCATTERED_LINE = 512, /* whose buffers stay in L1 */
    /* Below this, the two roundings of (index + 1/2) * (1 / width) cannot take it into another row. */
    MAX_PLAIN_POSITIONS = 1 << 21
};

typedef struct {
    _Alignas(vec) word at[SCATTERED_LINE + LANES];
} line_words;

/* Some outputs that are evenly spaced: all of the innermost axes, and a piece of one more. What depends on the place
   within the line is tabulated, and is 0 for the other axes. */
typedef struct {
    int64_t count;
    bool has[POOLED_AXES];
    line_words starts[DNNB_MAX_SPATIAL_RANK], lengths[DNNB_MAX_SPATIAL_RANK]; /* of the inputs that a window spans */
    line_words offsets[POOLED_SPACE];                                         /* in x, of the sample and the channel */
} scattered_line;

INLINE word spanned_length(const pooling_block *block, int i, pooling_span span)
{
    return span.taps > 0 ? (word)((span.taps - 1) * block->dilation[i] + 1) : 0;
}

INLINE vbits vload_words(const word *from)
{
    return (vbits)vload((const real *)from);
}

/* Rounded down. It is exact for whole numbers that the work type holds. */
INLINE vbits vquotient(vbits value, int64_t divisor)
{
    return (vbits) __builtin_convertvector(__builtin_convertvector((vmask)value, vec) / (real)divisor, vmask);
}

/* Finds the offsets of a line that starts at `at`, and returns whether any is -1. Most images are plain: small, and
 * with no depth or dilation. */
INLINE bool locate(const pooling_block *block, const scattered_line *line, bool is_plain, const int64_t *at,
                   const real *indices, signed_word *offsets)
{
    word starts[DNNB_MAX_SPATIAL_RANK], lengths[DNNB_MAX_SPATIAL_RANK], strides[DNNB_MAX_SPATIAL_RANK], corner = 0;
    UNROLL
    for (int i = 0; i < DNNB_MAX_SPATIAL_RANK; i++) {
        const pooling_span span =
            line->has[POOLED_SPACE + i] ? (pooling_span){0} : block->spans[i][at[POOLED_SPACE + i]];
        starts[i] = (word)(block->origin[i] + span.first);
        lengths[i] = spanned_length(block, i, span);
        strides[i] = (word)block->x.strides[POOLED_SPACE + i];
        corner -= (word)block->origin[i] * strides[i];
    }
    const int64_t steps[] = {block->sizes[1] * block->sizes[2], block->sizes[2], 1}, count = line->count;
    vmask any_outside = {0};
    const real per_row = 1 / (real)block->sizes[2];
    for (int64_t lane = 0; lane < count; lane += LANES) {
        const vec index = vload(indices + lane);
        vbits rest = (vbits) __builtin_convertvector(index, vmask);
        vbits found = vload_words(line->offsets[0].at + lane) + vload_words(line->offsets[1].at + lane) + corner;
        vmask is_outside = {0};
        UNROLL
        for (int i = is_plain; i < DNNB_MAX_SPATIAL_RANK; i++) {
            const vbits position = i == 2     ? rest
                                   : is_plain ? (vbits) __builtin_convertvector((index + (real)0.5) * per_row, vmask)
                                              : vquotient(rest, steps[i]);
            const vbits distance = position - starts[i] - vload_words(line->starts[i].at + lane);
            is_outside |= (vmask)(distance >= lengths[i] + vload_words(line->lengths[i].at + lane));
            if (!is_plain && block->dilation[i] > 1)
                is_outside |= (vmask)(vquotient(distance, block->dilation[i]) * (word)block->dilation[i] != distance);
            rest -= position * (word)steps[i];
            found += position * strides[i];
        }
        found |= (vbits)is_outside;
        memcpy(offsets + lane, &found, sizeof found);
        any_outside |= is_outside & vfirst(count - lane);
    }
    return vreduce(vselect(any_outside, vsplat(1), vsplat(0)), vlarger) > 0;
}

/* Without a branch, since a window that reaches out of its box makes that a matter of chance. */
INLINE int64_t drop_outsiders(signed_word *offsets, real *gradients, int64_t count)
{
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
        const signed_word offset = offsets[i];
        offsets[kept] = offset;
        gradients[kept] = gradients[i];
        kept += offset >= 0;
    }
    return kept;
}

/* The value needs no rounding if it came from this type. */
INLINE void put_value(dnnb_dtype type, void *to, real value, bool is_exact)
{
    if (type == WORK_TYPE)
        *(real *)to = value;
    else if (type == DNNB_F16)
        *(stored_half *)to = narrow_f16((float)value);
    else
        *(stored_half *)to = (uint16_t)(is_exact ? ((vbits)vsplat(value))[0] >> 16 : vround_to_bf16(vsplat(value))[0]);
}

/* A sum of halves rounds to 0 only if it is 0, so a 0 in x tells that its unrounded sum has not begun. */
INLINE void put_gradients_as(dnnb_dtype type, bool overwrites, void *x, real *sums, const signed_word *offsets,
                             const real *gradients, int64_t count)
{
    _Pragma("GCC unroll 4") for (int64_t i = 0; i < count; i++)
    {
        const int64_t at = offsets[i];
        real value = gradients[i];
        if (!overwrites && type == WORK_TYPE)
            value += ((real *)x)[at];
        else if (!overwrites)
            sums[at] = value = ((stored_half *)x)[at] != 0 ? sums[at] + value : value;
        put_value(type, element_at(type, x, at), value, overwrites);
    }
}

OUT_OF_LINE void put_gradients(dnnb_dtype type, bool overwrites, void *x, real *sums, const signed_word *offsets,
                               const real *gradients, int64_t count)
{
    UNROLL
    for (int known = 0; known < 2; known++) {
        if (overwrites != known)
            continue;
        if (WORK_TYPE == DNNB_F32 && type == DNNB_BF16)
            put_gradients_as(DNNB_BF16, known, x, sums, offsets, gradients, count);
        else if (WORK_TYPE == DNNB_F32 && type == DNNB_F16)
            put_gradients_as(DNNB_F16, known, x, sums, offsets, gradients, count);
        else
            put_gradients_as(WORK_TYPE, known, x, sums, offsets, gradients, count);
    }
}

/* From one line to the next. */
typedef struct {
    int axis;
    int64_t positions;
} line_step;

/* Also prefetches the next line, if it is contiguous. */
INLINE void stage_line(const pooled_array *of, const int64_t *at, int innermost, int64_t count, line_step next,
                       real *buffer)
{
    int64_t offset = 0;
    for (int axis = 0; axis < POOLED_AXES; axis++)
        offset += at[axis] * of->strides[axis];
    void *first = element_at(of->type, of->data, offset);
    KERNEL_TABLE.load(&(strided_block){first, of->type, 1, count, 0, of->strides[innermost]}, (panels){buffer, 0, NR});
    vstore(buffer + count, vsplat(0)); /* which the last vector reads */
    const int64_t bytes = dtype_bytes(of->type);
    for (int64_t byte = 0; byte < count * bytes && of->strides[innermost] == 1; byte += CACHE_LINE)
        prefetch((uintptr_t)first + (uintptr_t)(next.positions * of->strides[next.axis] * bytes + byte));
}

static void scatter_line(const pooling_block *block, const scattered_line *line, const int64_t *at, int innermost,
                         line_step next)
{
    _Alignas(vec) real indices[SCATTERED_LINE + LANES], gradients[SCATTERED_LINE + LANES];
    _Alignas(vec) signed_word offsets[SCATTERED_LINE];
    stage_line(&block->indices, at, innermost, line->count, next, indices);
    stage_line(&block->y, at, innermost, line->count, next, gradients);
    const bool has_depth = block->sizes[0] != 1 || block->dims[POOLED_SPACE] > 1 || block->spans[0][0].taps == 0;
    bool has_outsiders = false;
    if (has_depth || block->sizes[1] * block->sizes[2] > MAX_PLAIN_POSITIONS || block->dilation[1] > 1 ||
        block->dilation[2] > 1)
        has_outsiders = locate(block, line, false, at, indices, offsets);
    else
        has_outsiders = locate(block, line, true, at, indices, offsets);
    const int64_t count = has_outsiders ? drop_outsiders(offsets, gradients, line->count) : line->count;
    const int64_t *strides = block->x.strides;
    const int64_t first = at[POOLED_SAMPLE] * strides[POOLED_SAMPLE] + at[POOLED_CHANNEL] * strides[POOLED_CHANNEL];
    put_gradients(block->x.type, block->overwrites, element_at(block->x.type, block->x.data, first),
                  block->beside_x ? (real *)block->beside_x + first : NULL, offsets, gradients, count);
}

/* Writes whole vectors, and so past the end. */
INLINE void fill_words(word *to, int64_t count, word value)
{
    const vbits values = (vbits){0} + value;
    for (int64_t i = 0; i < count; i += LANES)
        memcpy(to + i, &values, sizeof values);
}

/* Continues a table from its first few words. */
INLINE void repeat_words(word *table, int64_t period, int64_t count)
{
    for (int64_t done = period; done < count; done *= 2)
        memcpy(table + done, table, (size_t)min(done, count - done) * sizeof *table);
}

/* Fills the tables of an axis, each of whose positions has so many outputs in a row. */
static void tabulate(const pooling_block *block, int axis, range positions, int64_t inner, scattered_line *line)
{
    const int64_t count = length(positions);
    if (axis < POOLED_SPACE) {
        for (int64_t p = 0; p < count; p++)
            fill_words(line->offsets[axis].at + p * inner, inner, (word)(p * block->x.strides[axis]));
        repeat_words(line->offsets[axis].at, count * inner, line->count);
        return;
    }
    const int i = axis - POOLED_SPACE;
    const pooling_span *spans = block->spans[i] + positions.begin;
    word *starts = line->starts[i].at, *lengths = line->lengths[i].at;
    for (int64_t p = 0; p < count && inner == 1; p++) {
        starts[p] = (word)spans[p].first;
        lengths[p] = spanned_length(block, i, spans[p]);
    }
    for (int64_t p = 0; p < count && inner > 1; p++) {
        fill_words(starts + p * inner, inner, (word)spans[p].first);
        fill_words(lengths + p * inner, inner, spanned_length(block, i, spans[p]));
    }
    repeat_words(starts, count * inner, line->count);
    repeat_words(lengths, count * inner, line->count);
}

/* The line of so many positions along order[cut], each of which has all of the axes after it. */
static void describe_line(const pooling_block *block, const int *order, int cut, int64_t positions, int64_t inner,
                          scattered_line *line)
{
    line->count = positions * inner;
    for (int k = 0; k < POOLED_AXES; k++) {
        const int axis = order[k], i = axis - POOLED_SPACE;
        line->has[axis] = k >= cut;
        if (k > cut)
            inner /= block->dims[axis];
        if (k >= cut) {
            tabulate(block, axis, (range){0, k == cut ? positions : block->dims[axis]}, inner, line);
        } else if (i < 0) {
            fill_words(line->offsets[axis].at, line->count, 0);
        } else {
            fill_words(line->starts[i].at, line->count, 0);
            fill_words(line->lengths[i].at, line->count, 0);
        }
    }
}

/* Counts through the first few axes of order. Returns false after the last place. */
INLINE bool step_on(const int64_t *dims, const int *order, int axes, int64_t *at)
{
    for (int k = axes - 1; k >= 0; k--) {
        if (++at[order[k]] < dims[order[k]])
            return true;
        at[order[k]] = 0;
    }
    return false;
}

INLINE bool continues(const pooled_array *of, int axis, int innermost, int64_t count)
{
    return of->strides[axis] == count * of->strides[innermost];
}

static void scatter(const pooling_block *block, const int *order)
{
    const int innermost = order[POOLED_AXES - 1];
    const int64_t *dims = block->dims;
    int cut = POOLED_AXES - 1; /* of order */
    int64_t inner = 1;
    for (; cut > 0 && dims[order[cut - 1]] > 1 && inner * dims[order[cut]] <= SCATTERED_LINE / 2; cut--) {
        const int64_t count = inner * dims[order[cut]];
        if (!continues(&block->y, order[cut - 1], innermost, count) ||
            !continues(&block->indices, order[cut - 1], innermost, count))
            break;
        inner = count;
    }
    const int axis = order[cut], outer = order[max(cut - 1, 0)];
    const int64_t each = even_piece(dims[axis], SCATTERED_LINE / inner, 1);
    const line_step next = cut > 0 && dims[outer] > 1 ? (line_step){outer, 1} : (line_step){axis, each};
    scattered_line line;
    describe_line(block, order, cut, each, inner, &line);
    for (int64_t first = 0; first < dims[axis]; first += each) {
        const range positions = {first, min(first + each, dims[axis])};
        line.count = length(positions) * inner;
        if (first > 0 && axis >= POOLED_SPACE)
            tabulate(block, axis, positions, inner, &line);
        int64_t at[POOLED_AXES] = {0};
        at[axis] = first;
        do
            scatter_line(block, &line, at, innermost, next);
        while (step_on(dims, order, cut, at));
    }
}

#endif
