/* Packs the terms of a narrow operand into words.

   Where a line's terms are contiguous, a vector of words is a stretch of that line. Where the lines are contiguous, it
   is a few terms of LANES lines, interleaved. If the target wants the other of the two, squares of words are
   transposed. */
#ifndef DNNB_KERNELS_LOOPS_PACK_H
#define DNNB_KERNELS_LOOPS_PACK_H

#include "kernels/loops/operands.h"
#include "kernels/loops/transpose.h"

enum { TERM_BITS = 32 / TERMS_PER_WORD, VECTOR_TERMS = LANES * TERMS_PER_WORD };

#if TERMS_PER_WORD == 2
typedef uint16_t packed_term;
#else
typedef uint8_t packed_term;
#endif

/* Room for VECTOR_TERMS elements of any type that is packed, and a vector after any LANES of them. */
typedef union {
    vec vectors[TERMS_PER_WORD];
    uint16_t halves[VECTOR_TERMS];
} spare_terms;

/* Contiguous elements are written in whole vectors, which are filled up with zeros. */
INLINE void gather(dnnb_dtype type, const void *from, int64_t stride, int64_t count, void *to)
{
    const int64_t bytes = dtype_bytes(type);
    for (int64_t done = 0; done < count * bytes && stride == 1; done += VEC_BYTES) {
        const vec some = vload_bytes((const char *)from + done, min(VEC_BYTES, count * bytes - done));
        memcpy((char *)to + done, &some, VEC_BYTES);
    }
    for (int64_t i = 0; i < count && stride != 1; i++)
        memcpy(element_at(type, to, i), element_at(type, from, i * stride), (size_t)bytes);
}

/* LANES contiguous elements, each as a packed term in the low bits of its lane. They are not f32. */
INLINE vbits terms_in_lanes(dnnb_dtype type, const void *from)
{
#if FLOATING
    (void)type;
    return vload_u16(from);
#else
    return get_lanes(type, from, 1, LANES) & (packed_term)-1;
#endif
}

/* VECTOR_TERMS contiguous terms of one line. */
INLINE vec words_of_line(dnnb_dtype type, const void *from)
{
    if (dtype_bytes(type) == sizeof(packed_term))
        return vload(from);
#if FLOATING
    return vbf16_in_order(get_lanes(type, from, 1, LANES), get_lanes(type, element_at(type, from, LANES), 1, LANES));
#else
    if (dtype_bytes(type) == 1)
        return vload_widening(from, type == DNNB_S8);
    _Alignas(vec) packed_term narrowed[VECTOR_TERMS];
    UNROLL
    for (int64_t first = 0; first < VECTOR_TERMS; first += LANES) {
        const VECTOR_OF(packed_term) some =
            __builtin_convertvector(terms_in_lanes(type, element_at(type, from, first)), VECTOR_OF(packed_term));
        memcpy(narrowed + first, &some, sizeof some);
    }
    return vload((const real *)(const void *)narrowed);
#endif
}

/* TERMS_PER_WORD terms of LANES contiguous lines. */
INLINE vec words_of_lines(dnnb_dtype type, const void *from, int64_t term_stride)
{
#if FLOATING
    if (type != DNNB_BF16)
        return vbf16_in_pairs(get_lanes(type, from, 1, LANES),
                              get_lanes(type, element_at(type, from, term_stride), 1, LANES));
#elif TERMS_PER_WORD == 4
    if (dtype_bytes(type) == 1)
        return vinterleave_bytes(from, term_stride);
#else
    if (dtype_bytes(type) == 1)
        return vinterleave_widening(from, term_stride, type == DNNB_S8);
#endif
    vbits words = {0};
    UNROLL
    for (int term = 0; term < TERMS_PER_WORD; term++)
        words |= terms_in_lanes(type, element_at(type, from, term * term_stride)) << term * TERM_BITS;
    return (vec)words;
}

typedef struct {
    strided_block from;
    int64_t words; /* in a line */
    word toggle;
    panels to;
    /* Vectors of words run across the lines, or else along one. Up to here, they can be read where they lie. */
    int64_t whole_lines, whole_words;
} packing;

/* The vector of words that starts at a word of a line. type and across_lines are constants. */
INLINE vec read_whole(const packing *job, dnnb_dtype type, bool across_lines, int64_t line, int64_t at)
{
    const strided_block *from = &job->from;
    const int64_t term = at * TERMS_PER_WORD;
    const vec words =
        across_lines
            ? words_of_lines(type, element_at(type, from->data, line + term * from->column_stride), from->column_stride)
            : words_of_line(type, element_at(type, from->data, line * from->row_stride + term));
    return TERMS_PER_WORD == 4 ? (vec)((vbits)words ^ job->toggle) : words;
}

#if FLOATING
/* So many contiguous terms of one line, and zeros. */
INLINE vec words_of_short_line(dnnb_dtype type, const void *from, int64_t terms)
{
    if (type == DNNB_BF16)
        return vload_bytes(from, terms * dtype_bytes(type));
    const vec second = terms > LANES ? get_lanes(type, element_at(type, from, LANES), 1, terms - LANES) : (vec){0};
    return vbf16_in_order(get_lanes(type, from, 1, min(terms, LANES)), second);
}

/* One or two terms of so many contiguous lines. */
INLINE vec words_of_few_lines(dnnb_dtype type, const void *from, int64_t term_stride, int64_t terms, int64_t lines)
{
    const vec first = get_lanes(type, from, 1, lines);
    const vec second = terms > 1 ? get_lanes(type, element_at(type, from, term_stride), 1, lines) : (vec){0};
    return type == DNNB_BF16 ? (vec)((vbits)first >> TERM_BITS | (vbits)second) : vbf16_in_pairs(first, second);
}
#endif

/* The same at an edge, or where nothing is contiguous: if need be from a copy that is filled up with zeros. */
INLINE vec read_partial(const packing *job, dnnb_dtype type, bool across_lines, int64_t line, int64_t at)
{
    const strided_block *from = &job->from;
    const int64_t term = at * TERMS_PER_WORD, terms_left = from->columns - term;
    const void *first = element_at(type, from->data, line * from->row_stride + term * from->column_stride);
#if FLOATING /* attention has an edge in every strip */
    if (across_lines)
        return words_of_few_lines(type, first, from->column_stride, terms_left, min(LANES, from->rows - line));
    if (from->column_stride == 1)
        return words_of_short_line(type, first, min(VECTOR_TERMS, terms_left));
#else
    if (!across_lines && from->column_stride == 1 && dtype_bytes(type) == sizeof(packed_term))
        return (vec)((vbits)vload_bytes(first, min(VECTOR_TERMS, terms_left)) ^ job->toggle);
#endif
    spare_terms spare;
    memset(&spare, 0, (size_t)(VECTOR_TERMS * dtype_bytes(type)));
    if (!across_lines)
        gather(type, first, from->column_stride, min(VECTOR_TERMS, terms_left), &spare);
    for (int64_t i = 0; i < min(TERMS_PER_WORD, terms_left) && across_lines; i++)
        gather(type, element_at(type, first, i * from->column_stride), 1, min(LANES, from->rows - line),
               element_at(type, &spare, i * LANES));
    const vec words = across_lines ? words_of_lines(type, &spare, LANES) : words_of_line(type, &spare);
    return (vec)((vbits)words ^ job->toggle);
}

/* The target's rows are lines, or with across_lines the same word of each line. */
INLINE void pack_directly(const packing *job, dnnb_dtype type, bool across_lines)
{
    const int64_t rows = across_lines ? job->words : job->from.rows,
                  columns = across_lines ? job->from.rows : job->words;
    const int64_t whole_rows = across_lines ? job->whole_words : job->whole_lines;
    if (columns < LANES) { /* the loop below would spend most of its time on finding that out */
        for (int64_t row = 0; row < rows; row++)
            vstore_n((real *)job->to.data + row * job->to.stride,
                     across_lines ? read_partial(job, type, true, 0, row) : read_partial(job, type, false, row, 0),
                     columns);
        return;
    }
    for (int64_t row = 0; row < rows; row++) {
        const int64_t whole = row >= whole_rows ? 0 : across_lines ? job->whole_lines : job->whole_words;
        real *to = (real *)job->to.data + row * job->to.stride;
        int64_t column = 0;
        for (; column + NR <= whole; column += NR, to += job->to.panel_stride) {
            UNROLL
            for (int64_t i = 0; i < NR; i += LANES)
                vstore(to + i, across_lines ? read_whole(job, type, true, column + i, row)
                                            : read_whole(job, type, false, row, column + i));
        }
        for (; column < whole; column += LANES, to += LANES)
            vstore(to,
                   across_lines ? read_whole(job, type, true, column, row) : read_whole(job, type, false, row, column));
        for (; column < columns; column += LANES)
            vstore_n(panel_column(job->to, column) + row * job->to.stride,
                     across_lines ? read_partial(job, type, true, column, row)
                                  : read_partial(job, type, false, row, column),
                     min(LANES, columns - column));
    }
}

/* The square of the target that starts at a row and a column. Each vector that is read becomes one of its columns. */
INLINE void pack_square(const packing *job, dnnb_dtype type, bool across_lines, int64_t row, int64_t column)
{
    real *to = panel_column(job->to, column) + row * job->to.stride;
    const int64_t line = across_lines ? row : column, at = across_lines ? column : row;
    vec square[LANES];
    if (line + LANES <= job->whole_lines && at + LANES <= job->whole_words) {
        EACH_LANE (i)
            square[i] = read_whole(job, type, across_lines, across_lines ? line : line + i, across_lines ? at + i : at);
        vtranspose(square);
        EACH_LANE (i)
            vstore(to + i * job->to.stride, square[i]);
        return;
    }
    const int64_t lines = min(LANES, job->from.rows - line), words = min(LANES, job->words - at);
    _Alignas(vec) real edge[LANES][LANES];
    for (int64_t i = 0; i < (across_lines ? words : lines); i++) {
        const int64_t its_line = across_lines ? line : line + i, its_word = across_lines ? at + i : at;
        const bool is_whole = its_line < job->whole_lines && its_word < job->whole_words;
        vstore(edge[i], is_whole ? read_whole(job, type, across_lines, its_line, its_word)
                                 : read_partial(job, type, across_lines, its_line, its_word));
    }
    transpose((plane){edge, LANES}, (panels){to, job->to.stride, NR}, 0, across_lines ? lines : words,
              across_lines ? words : lines, false);
}

/* The target's rows are words of each line, or with across_lines whole lines. */
INLINE void pack_transposing(const packing *job, dnnb_dtype type, bool across_lines)
{
    const int64_t rows = across_lines ? job->from.rows : job->words,
                  columns = across_lines ? job->words : job->from.rows;
    for (int64_t column = 0; column < columns; column += LANES)
        for (int64_t row = 0; row < rows; row += LANES)
            pack_square(job, type, across_lines, row, column);
}

INLINE void pack_as(dnnb_dtype type, const packing *given, packing_order order)
{
    packing job = *given; /* a copy, which no store can be suspected of changing */
    const bool across_lines = job.from.row_stride == 1 && job.from.column_stride != 1;
    const int64_t lines = job.from.rows, words = job.from.columns / TERMS_PER_WORD;
    job.whole_lines = across_lines ? lines / LANES * LANES : job.from.column_stride == 1 ? lines : 0;
    job.whole_words = across_lines ? words : words / LANES * LANES;
    if (order == TERMS_DOWN && across_lines)
        pack_directly(&job, type, true);
    else if (order == TERMS_DOWN)
        pack_transposing(&job, type, false);
    else if (across_lines)
        pack_transposing(&job, type, true);
    else
        pack_directly(&job, type, false);
}

static void pack(const strided_block *from, packing_order order, bool toggle, panels to)
{
    const packing job = {
        .from = *from, .words = ceil_div(from->columns, TERMS_PER_WORD), .toggle = toggle ? SIGN_BITS : 0, .to = to};
    switch (from->type) {
#if FLOATING
    case DNNB_BF16: pack_as(DNNB_BF16, &job, order); break;
#else
    case DNNB_U8: pack_as(DNNB_U8, &job, order); break;
#endif
    case DNNB_S8: pack_as(DNNB_S8, &job, order); break;
    default: pack_as(WORK_TYPE, &job, order);
    }
}

#endif
