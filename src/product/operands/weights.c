#include "product/operands/weights.h"

/* Weights that are not a microkernel's words are converted again for each few rows of a. With more rows than this,
   expanding them once costs less, on Zen 5. */
enum { MAX_ROWS_FOR_CONVERTING = 8 };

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
    return kernel->b_type == DNNB_PACKED || are_words_of(kernel, packed_weights_of(of->lines.data)) ||
           (kernel->multiply_weights && use->rows_of_a <= MAX_ROWS_FOR_CONVERTING);
}

b_block dnnb_weights_in_place(const operand *b, int64_t line, int64_t term)
{
    const microkernel *kernel = b->kernel;
    const weights_corner corner = {packed_weights_of(b->lines.data), line, term};
    if (!are_words_of(kernel, corner.of))
        return (b_block){.type = DNNB_PACKED, .layout = B_IN_WEIGHTS, .weights = corner};
    const panels words = {words_at(corner, kernel->nr), kernel->nr, corner.of->depth * kernel->nr};
    return (b_block){.words = words, .type = kernel->b_type, .layout = B_IN_PANELS};
}

prefetch_rows dnnb_rows_of_weights(matrix weights, window part)
{
    const packed_weights *of = packed_weights_of(weights.data);
    if (of->format == WEIGHTS_BORROWED)
        return (prefetch_rows){0};
    if (!has_inputs_down(weights))
        part = flipped(part);
    const int64_t nr = dnnb_kernels(IN_F32)->nr, row_bytes = nr * word_bytes_of(of->format);
    const int64_t into_panel = part.column % nr;
    return (prefetch_rows){.first = (uintptr_t)words_at((weights_corner){of, part.column - into_panel, part.row}, nr),
                           .rows = ceil_div(into_panel + part.columns, nr),
                           .row_bytes = ceil_div(part.rows, weights_in_word(of->format)) * row_bytes,
                           .stride = of->depth * row_bytes};
}
