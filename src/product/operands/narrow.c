#include "product/operands/narrow.h"

static bool has_whole_word_strides(const nest *index, int64_t terms_per_word)
{
    for (int i = 0; i < index->depth; i++)
        if (index->loops[i].stride % terms_per_word != 0)
            return false;
    return true;
}

/* Outer products broadcast one word at a time, so each row must be whole, aligned words. Dots take any length. */
bool dnnb_rows_hold_words(const operand *a, const operand_use *use)
{
    const microkernel *kernel = a->kernel;
    const matrix rows = a->lines;
    if (rows.columns->depth > 1 || nest_stride(rows.columns) != 1 || !has_long_runs(rows.rows, MIN_ROW_RUN))
        return false;
    if (is_for_dots(a))
        return rows.type == kernel->a_type || dots_convert_terms(kernel, rows.type);
    const int64_t terms_per_word = kernel->terms_per_word;
    return rows.type == kernel->a_type && use->terms.begin % terms_per_word == 0 &&
           use->terms.end % terms_per_word == 0 && has_whole_word_strides(rows.rows, terms_per_word) &&
           has_whole_word_strides(use->batch, terms_per_word) &&
           (uintptr_t)rows.data % (uintptr_t)kernel->sums->bytes == 0;
}

/* A panel's lines at a time. Lines that lie side by side stay so, if their words are to. */
void dnnb_stage_and_pack_words(const operand *of, window part, bool toggle, panels to)
{
    enum { LINES = MAX_NR, TERMS = TERMS_PER_SCALE };
    const microkernel *kernel = of->kernel;
    const packing_order order = order_of(of->role);
    _Alignas(CACHE_LINE) uint32_t buffer[LINES * TERMS];
    const plane staged = {buffer, TERMS};
    for (int64_t line = 0; line < part.rows; line += kernel->nr)
        for (int64_t term = 0; term < part.columns; term += TERMS) {
            const window piece = {part.row + line, part.column + term, min(kernel->nr, part.rows - line),
                                  min(TERMS, part.columns - term)};
            strided_block terms = as_strided_block(kernel->sums, staged, piece.rows, piece.columns);
            if (order == TERMS_DOWN && !nest_is_tighter(of->lines.columns, of->lines.rows)) {
                stage_in(kernel->sums, transposed(of->lines), flipped(piece), (plane){buffer, LINES});
                terms.row_stride = 1;
                terms.column_stride = LINES;
            } else {
                stage_in(kernel->sums, of->lines, piece, staged);
            }
            kernel->pack(&terms, order, toggle, packed_from(kernel, to, order, line, term));
        }
}

static void pack_block(const operand *of, window part, bool toggle, panels to)
{
    const matrix from = of->lines;
    /* A single term counts as contiguous, which spares rows of words a transposition. */
    const int64_t term_stride = part.columns == 1 && order_of(of->role) == TERMS_ALONG ? 1 : nest_stride(from.columns);
    if ((nest_stride(from.rows) != 1 && term_stride != 1) || !is_evenly_spaced(from, part)) {
        dnnb_stage_and_pack_words(of, part, toggle, to);
        return;
    }
    const strided_block terms = {.data = matrix_at(from, part.row, part.column),
                                 .type = from.type,
                                 .rows = part.rows,
                                 .columns = part.columns,
                                 .row_stride = nest_stride(from.rows),
                                 .column_stride = term_stride};
    of->kernel->pack(&terms, order_of(of->role), toggle, to);
}

/* Rows of words can start at any line, so the pixels of a strided convolution are packed a run at a time. */
void dnnb_pack_words(const operand *of, window part, bool toggle, panels to)
{
    enum { MIN_RUN = 4 }; /* shorter runs would spend their time on calls */
    const matrix from = of->lines;
    const bool is_by_runs = order_of(of->role) == TERMS_ALONG && from.rows->depth > 1 &&
                            nest_run(from.rows) >= MIN_RUN && from.columns->depth == 1 &&
                            nest_is_contiguous(from.columns);
    if (!is_by_runs) {
        pack_block(of, part, toggle, to);
        return;
    }
    for (int64_t line = 0, count = 0; line < part.rows; line += count) {
        count = min(part.rows - line, nest_rest_of_run(from.rows, part.row + line));
        pack_block(of, (window){part.row + line, part.column, count, part.columns}, toggle,
                   packed_from(of->kernel, to, TERMS_ALONG, line, 0));
    }
}
