#include "product/block.h"

#include "descriptors/view.h"

static void multiply_dots(const microkernel *kernel, block_shape shape, a_block a, b_block b, c_block c)
{
    kernel->multiply_dots(&(block_dots){.m = shape.m,
                                        .n = shape.n,
                                        .k = shape.k,
                                        .a = {(void *)a.data, a.row_stride},
                                        .a_type = a.type,
                                        .b = {b.words.data, b.words.stride},
                                        .c = c.data,
                                        .c_row_stride = c.row_stride,
                                        .c_column_stride = c.column_stride,
                                        .alpha = c.alpha,
                                        .beta = c.beta});
}

static block_product as_outer_products(const microkernel *kernel, block_shape shape, a_block a, b_block b, c_block c)
{
    return (block_product){.m = shape.m,
                           .n = shape.n,
                           .k = words_for(kernel, shape.k),
                           .a = {a.data, words_for(kernel, a.row_stride), a.word_stride},
                           .b = b.words,
                           .c = {c.data, c.row_stride},
                           .alpha = c.alpha,
                           .beta = c.beta,
                           .bias = c.bias};
}

static void multiply_outer(const microkernel *kernel, const block_product *block, const b_block *b, int64_t terms)
{
    if (b->layout == B_IN_WEIGHTS && sums_borrowed_codes(kernel, b->weights.of))
        kernel->multiply_borrowed(block, b->weights);
    else if (b->layout == B_IN_WEIGHTS)
        kernel->multiply_weights(block, b->weights);
    else if (b->layout == B_UNPACKED)
        kernel->multiply_unpacked(block, b->type, terms);
    else if (b->type != kernel->b_type)
        kernel->multiply_toggled(block);
    else
        kernel->multiply(block);
}

void dnnb_multiply_blocks(const microkernel *kernel, block_shape shape, a_block a, b_block b, c_block c,
                          const prefetch_hints *prefetch)
{
    if (b.layout == B_IN_COLUMNS) {
        multiply_dots(kernel, shape, a, b, c);
        return;
    }
    block_product block = as_outer_products(kernel, shape, a, b, c);
    if (prefetch)
        block.prefetch = *prefetch;
    if (c.rounded.data)
        kernel->multiply_to_bf16(&block, c.rounded, c.beta_of_rounded);
    else
        multiply_outer(kernel, &block, &b, shape.k);
}

/* The last pass leaves the pointers within a and b. */
void dnnb_multiply_in_passes(const microkernel *kernel, block_shape shape, a_block a, b_block b, c_block c,
                             int64_t pass_terms)
{
    const int64_t bytes = dtype_bytes(b.type);
    block_product pass = as_outer_products(kernel, shape, a, b, c);
    for (int64_t left = shape.k; left > 0; left -= pass_terms) {
        const int64_t terms = min(pass_terms, left);
        void *next_rows = advance(pass.b.data, min(pass_terms, left - 1) * pass.b.stride, b.type);
        pass.k = words_for(kernel, terms);
        pass.prefetch.next_b = (prefetch_rows){.first = (uintptr_t)next_rows,
                                               .rows = pass_terms,
                                               .row_bytes = pass.n * bytes,
                                               .stride = pass.b.stride * bytes};
        multiply_outer(kernel, &pass, &b, terms);
        if (left > pass_terms)
            pass.a.data = advance(pass.a.data, pass.k * pass.a.column_stride, kernel->sums->type);
        pass.b.data = next_rows;
        pass.beta = 1;
    }
}
