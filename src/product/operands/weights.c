#include "product/operands/weights.h"

static bool are_words_of(const microkernel *kernel, const packed_weights *weights)
{
    return (kernel->words == PLAIN_WORDS && kernel->b_type == DNNB_F32 && weights->format == WEIGHTS_F32) ||
           (kernel->words == BF16_WORDS && weights->format == WEIGHTS_BF16);
}

bool dnnb_can_read_weights_in_place(const operand *of, const operand_use *use)
{
    const microkernel *kernel = of->kernel;
    if (of->role != B_OF_OUTER_PRODUCTS || !has_inputs_down(transposed(of->lines)))
        return false;
    if (sums_borrowed_codes(kernel, packed_weights_of(of->lines.data)))
        return true;
    return kernel->b_type == DNNB_PACKED || are_words_of(kernel, packed_weights_of(of->lines.data)) ||
           (kernel->expand_weights && use->rows_of_a <= MAX_ROWS_FOR_STREAMING);
}

b_block dnnb_weights_in_place(const operand *b, int64_t rows_of_a, int64_t line, int64_t term)
{
    const microkernel *kernel = b->kernel;
    const weights_corner corner = {packed_weights_of(b->lines.data), line, term};
    if (rows_of_a <= MAX_ROWS_FOR_STREAMING || !are_words_of(kernel, corner.of))
        return (b_block){.type = DNNB_PACKED, .layout = B_IN_WEIGHTS, .weights = corner};
    const panels words = {words_at(corner), kernel->nr, corner.of->panel_bytes / kernel->sums->bytes};
    return (b_block){.words = words, .type = kernel->b_type, .layout = B_IN_PANELS};
}

prefetch_rows dnnb_rows_of_weights(matrix weights, window part)
{
    const packed_weights *of = packed_weights_of(weights.data);
    if (of->format == WEIGHTS_BORROWED)
        return (prefetch_rows){0};
    if (!has_inputs_down(weights))
        part = flipped(part);
    const int64_t panel = part.column - part.column % of->nr;
    const char *first = words_at((weights_corner){of, panel, part.row}) - of->head_bytes;
    const char *last = words_at((weights_corner){of, panel, part.row + part.rows - 1});
    return (prefetch_rows){.first = (uintptr_t)first,
                           .rows = ceil_div(part.column + part.columns - panel, of->nr),
                           .row_bytes = last - first + bytes_in_row_of_words(of),
                           .stride = of->panel_bytes};
}
