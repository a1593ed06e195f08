#include "product/operands/left_out.h"

/* The scales of some blocks of terms, for some packed lines. Weights that are read in place have no blocks. */
typedef struct {
    const microkernel *kernel;
    panels words;
    packing_order order;
    int64_t blocks;
} block_scales;

static block_scales scales_at(const operand *of, panels words, range terms)
{
    const packing_order order = order_of(of->role);
    const int64_t blocks = words.data ? ceil_div(length(terms), term_unit(of->kernel)) : 0;
    return (block_scales){of->kernel, packed_from(of->kernel, words, order, 0, terms.begin), order, blocks};
}

static const stored_s32 *bits_of_scale(const block_scales *scales, int64_t line)
{
    return packed_from(scales->kernel, scales->words, scales->order, line, 0).data;
}

/* In the first of the blocks. */
static bool is_left_out(const block_scales *scales, int64_t line)
{
    const int64_t into_panel = scales->order == TERMS_DOWN ? line % scales->kernel->nr : 0;
    return scales->blocks > 0 && bits_of_scale(scales, line - into_panel)[into_panel] < 0;
}

/* The first line must start a panel. Every block of every product comes this way, so the inner loops are plain. */
static bool is_any_left_out(const block_scales *scales, range lines)
{
    const int64_t nr = scales->kernel->nr, block_words = packed_words(scales->kernel, term_unit(scales->kernel));
    const int64_t stride = scales->words.stride, blocks = scales->blocks;
    int32_t signs = 0;
    if (scales->order == TERMS_ALONG) {
        const stored_s32 *first = bits_of_scale(scales, lines.begin);
        for (int64_t i = 0; i < length(lines); i++)
            for (int64_t block = 0; block < blocks; block++)
                signs |= first[i * stride + block * block_words];
        return signs < 0;
    }
    for (int64_t line = lines.begin; line < lines.end; line += nr) {
        const stored_s32 *of_panel = bits_of_scale(scales, line);
        for (int64_t block = 0; block < blocks; block++)
            for (int64_t i = 0; i < min(nr, lines.end - line); i++)
                signs |= of_panel[block * block_words * stride + i];
    }
    return signs < 0;
}

enum { PIECE_ROWS = 24, PIECE_COLUMNS = MAX_NR, PIECE_TERMS = 64 };

/* sums = a * b in f32, for a piece of the block's result and some terms. */
static void multiply_plainly(const packed_block *block, window piece, range terms, plane sums)
{
    const microkernel *plain = dnnb_microkernel(OPERANDS_F32);
    _Alignas(CACHE_LINE) float of_a[PIECE_ROWS * PIECE_TERMS], of_b[PIECE_TERMS * PIECE_COLUMNS];
    for (int64_t term = terms.begin; term < terms.end; term += PIECE_TERMS) {
        const int64_t count = min(PIECE_TERMS, terms.end - term);
        const window in_a = {block->place.row + piece.row, term, piece.rows, count};
        const window in_b = {term, block->place.column + piece.column, count, piece.columns};
        const plane a = stage_read(plain->sums, block->a->lines, in_a, (plane){of_a, PIECE_TERMS});
        const plane b = stage_read(plain->sums, transposed(block->b->lines), in_b, (plane){of_b, PIECE_COLUMNS});
        dnnb_multiply_blocks(plain, (block_shape){piece.rows, piece.columns, count}, a_in_rows(plain, a),
                             b_in_rows(plain, b), c_in_rows(sums, 1, term > terms.begin), NULL);
    }
}

/* The other results keep their bits, so that no row or column can tell what its neighbours hold. */
static void add_to_piece(const packed_block *block, window piece, range terms, const block_scales *of_a,
                         const block_scales *of_b, c_block c)
{
    _Alignas(CACHE_LINE) float sums[PIECE_ROWS][PIECE_COLUMNS];
    multiply_plainly(block, piece, terms, (plane){sums, PIECE_COLUMNS});
    bool lacks_column[PIECE_COLUMNS];
    for (int64_t j = 0; j < piece.columns; j++)
        lacks_column[j] = is_left_out(of_b, piece.column + j);
    for (int64_t i = 0; i < piece.rows; i++) {
        const bool lacks_row = is_left_out(of_a, piece.row + i);
        stored_f32 *row = (stored_f32 *)c.data + (piece.row + i) * c.row_stride + piece.column;
        for (int64_t j = 0; j < piece.columns; j++)
            if (lacks_row || lacks_column[j])
                row[j] += (float)c.alpha * sums[i][j];
    }
}

/* The terms count from the block's first. */
static bool leaves_any_out(const packed_block *block, range terms)
{
    const block_scales of_a = scales_at(block->a, block->a_words, terms);
    const block_scales of_b = scales_at(block->b, block->b_words, terms);
    return is_any_left_out(&of_a, (range){0, block->place.rows}) ||
           is_any_left_out(&of_b, (range){0, block->place.columns});
}

static void add_block_of_terms(const packed_block *block, range terms, c_block c)
{
    const int64_t m = block->place.rows, n = block->place.columns;
    const block_scales of_a = scales_at(block->a, block->a_words, terms);
    const block_scales of_b = scales_at(block->b, block->b_words, terms);
    const range in_operands = {block->terms.begin + terms.begin, block->terms.begin + terms.end};
    for (int64_t column = 0; column < n; column += PIECE_COLUMNS)
        for (int64_t row = 0; row < m; row += PIECE_ROWS) {
            const window piece = {row, column, min(PIECE_ROWS, m - row), min(PIECE_COLUMNS, n - column)};
            if (is_any_left_out(&of_a, (range){row, row + piece.rows}) ||
                is_any_left_out(&of_b, (range){column, column + piece.columns}))
                add_to_piece(block, piece, in_operands, &of_a, &of_b, c);
        }
}

void dnnb_add_left_out(const packed_block *block, c_block c)
{
    const int64_t k = length(block->terms), unit = term_unit(block->a->kernel);
    if (!leaves_any_out(block, (range){0, k}))
        return;
    for (int64_t number = 0; number * unit < k; number++)
        if (leaves_any_out(block, piece(k, unit, number)))
            add_block_of_terms(block, piece(k, unit, number), c);
}
