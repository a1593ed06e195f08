#include "product/operand.h"

#include "product/operands/weights.h"

extern const operand_traits dnnb_byte_operands, dnnb_plain_operands, dnnb_bf16_operands, dnnb_scaled_operands,
    dnnb_int8_operands;

/* By the words that they are packed into. A product tries them in this order, and a tie goes to the earlier one. */
static const operand_traits *const kinds[WORD_KINDS] = {
    [BYTE_WORDS] = &dnnb_byte_operands,     [PLAIN_WORDS] = &dnnb_plain_operands, [BF16_WORDS] = &dnnb_bf16_operands,
    [SCALED_WORDS] = &dnnb_scaled_operands, [INT8_WORDS] = &dnnb_int8_operands,
};

const operand_traits *dnnb_operand_traits(const microkernel *kernel)
{
    return kinds[kernel->words];
}

int dnnb_candidate_microkernels(const factor_types *types, const microkernel *out[WORD_KINDS])
{
    int count = 0;
    for (int i = 0; i < WORD_KINDS; i++) {
        const microkernel *kernel = kinds[i]->microkernel_for(types);
        if (!kernel)
            continue;
        out[count++] = kernel;
        if (kinds[i]->is_final)
            break;
    }
    return count;
}

bool dnnb_can_be_read_in_place(const operand *of, const operand_use *use)
{
    if (of->lines.type == DNNB_PACKED)
        return dnnb_can_read_weights_in_place(of, use);
    return of->traits->can_be_read_in_place && of->traits->can_be_read_in_place(of, use);
}

void dnnb_pack(const operand *of, range lines, range terms, panels to)
{
    of->traits->pack(of, (window){lines.begin, terms.begin, length(lines), length(terms)}, to);
}

a_block dnnb_packed_a(const operand *a, panels words)
{
    a_block block = a_in_rows(a->kernel, (plane){words.data, words.stride});
    block.type = a->traits->packed_type(a);
    return block;
}

b_block dnnb_packed_b(const operand *b, panels words)
{
    return (b_block){
        .words = words, .type = b->traits->packed_type(b), .layout = is_for_dots(b) ? B_IN_COLUMNS : B_IN_PANELS};
}

void dnnb_multiply_packed(const packed_block *block, c_block c, const prefetch_hints *prefetch)
{
    const block_shape shape = {block->place.rows, block->place.columns, length(block->terms)};
    dnnb_multiply_blocks(block->a->kernel, shape, dnnb_packed_a(block->a, block->a_words),
                         dnnb_packed_b(block->b, block->b_words), c, prefetch);
    if (block->a->traits->add_left_out)
        block->a->traits->add_left_out(block, c);
}

a_block dnnb_a_in_place(const operand *a, int64_t line, int64_t term)
{
    const matrix rows = a->lines;
    return (a_block){matrix_at(rows, line, term), rows.type, nest_stride(rows.rows), nest_stride(rows.columns)};
}

b_block dnnb_b_in_place(const operand *b, int64_t line, int64_t term)
{
    const matrix columns = b->lines;
    void *first = matrix_at(columns, line, term);
    if (is_for_dots(b))
        return b_in_columns(b->kernel, (plane){first, nest_stride(columns.rows)});
    b_block block = b_in_rows(b->kernel, (plane){first, nest_stride(columns.columns)});
    if (columns.type != b->kernel->sums->type) {
        block.type = columns.type;
        block.layout = B_UNPACKED;
    }
    return block;
}
