/* Floating-point factors under DNNB_MATH_FAST, as 16-bit integers with a scale for each block of a line's terms.
   kernels/microkernel.h has the format. */
#include "product/operands/narrow.h"
#include "product/product.h"

/* With fewer rows, columns or terms, scaling never pays. */
enum { MIN_SIDE = 32 };

/* For each term. It takes less than half of this, but the threads of a product each scale much of both factors. With
   VNNI on Zen 5, the planner then breaks even where the timings do, at m * n / (m + n) of 50 to 70. */
#define CYCLES_TO_SCALE 0.75

static const microkernel *microkernel_for(const factor_types *types)
{
    if (types->math != DNNB_MATH_FAST || types->sums != IN_F32 || types->dots || types->shortest_side < MIN_SIDE)
        return NULL;
    const bool are_bf16 = types->a == DNNB_BF16 && types->b == DNNB_BF16;
    if (!dtype_is_floating(types->a) || !dtype_is_floating(types->b) || (are_bf16 && dnnb_microkernel(OPERANDS_BF16)))
        return NULL;
    return dnnb_gains_from_scaling() ? dnnb_microkernel(OPERANDS_SCALED) : NULL;
}

double dnnb_gain_from_scaling(double m, double n, double k)
{
    if (fmin(fmin(m, n), k) < MIN_SIDE)
        return 0;
    return fmax(m * n * cycles_saved_by_scaling() - (m + n) * CYCLES_TO_SCALE, 0) * k;
}

static bool can_be_read_in_place(const operand *of, const operand_use *use)
{
    (void)of;
    (void)use;
    return false;
}

static void pack(const operand *of, window part, panels to)
{
    if (of->lines.type == DNNB_F32)
        dnnb_pack_words(of, part, false, to);
    else
        dnnb_stage_and_pack_words(of, part, false, to);
}

static dnnb_dtype packed_type(const operand *of)
{
    (void)of;
    return TERM_S16;
}

/* The scales of one block of terms, for some packed lines. */
typedef struct {
    const microkernel *kernel;
    panels words;
    packing_order order;
} block_scales;

static block_scales scales_at(const operand *of, panels words, int64_t term)
{
    const packing_order order = order_of(of->role);
    return (block_scales){of->kernel, packed_from(of->kernel, words, order, 0, term), order};
}

static const stored_s32 *bits_of_scale(const block_scales *scales, int64_t line)
{
    return packed_from(scales->kernel, scales->words, scales->order, line, 0).data;
}

static bool is_left_out(const block_scales *scales, int64_t line)
{
    const int64_t into_panel = scales->order == TERMS_DOWN ? line % scales->kernel->nr : 0;
    return bits_of_scale(scales, line - into_panel)[into_panel] < 0;
}

/* The first line must start a panel. Every block of every product comes this way, so the inner loops are plain. */
static bool is_any_left_out(const block_scales *scales, range lines)
{
    int32_t signs = 0;
    if (scales->order == TERMS_ALONG) {
        const stored_s32 *first = bits_of_scale(scales, lines.begin);
        for (int64_t i = 0; i < length(lines); i++)
            signs |= first[i * scales->words.stride];
        return signs < 0;
    }
    const int64_t nr = scales->kernel->nr;
    for (int64_t line = lines.begin; line < lines.end; line += nr) {
        const stored_s32 *of_panel = bits_of_scale(scales, line);
        for (int64_t i = 0; i < min(nr, lines.end - line); i++)
            signs |= of_panel[i];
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

static void add_left_out(const packed_block *block, c_block c)
{
    const int64_t m = block->place.rows, n = block->place.columns;
    for (int64_t first = 0; first < length(block->terms); first += TERMS_PER_SCALE) {
        const block_scales of_a = scales_at(block->a, block->a_words, first);
        const block_scales of_b = scales_at(block->b, block->b_words, first);
        if (!is_any_left_out(&of_a, (range){0, m}) && !is_any_left_out(&of_b, (range){0, n}))
            continue;
        const int64_t begin = block->terms.begin + first;
        const range terms = {begin, min(begin + TERMS_PER_SCALE, block->terms.end)};
        for (int64_t column = 0; column < n; column += PIECE_COLUMNS)
            for (int64_t row = 0; row < m; row += PIECE_ROWS) {
                const window piece = {row, column, min(PIECE_ROWS, m - row), min(PIECE_COLUMNS, n - column)};
                if (is_any_left_out(&of_a, (range){row, row + piece.rows}) ||
                    is_any_left_out(&of_b, (range){column, column + piece.columns}))
                    add_to_piece(block, piece, terms, &of_a, &of_b, c);
            }
    }
}

const operand_traits dnnb_scaled_operands = {.microkernel_for = microkernel_for,
                                             .can_be_read_in_place = can_be_read_in_place,
                                             .pack = pack,
                                             .packed_type = packed_type,
                                             .cycles_to_convert = CYCLES_TO_SCALE,
                                             .add_left_out = add_left_out};
