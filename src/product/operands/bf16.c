/* Factors that are bf16 or may be rounded to it, in pairs, on a CPU whose bf16 instructions outrun f32's. */
#include "product/operands/narrow.h"

/* bf16 holds every byte exactly. */
static bool fits_bf16(dnnb_math math, dnnb_dtype type)
{
    return may_pack_as_bf16(math, type) || dtype_is_byte(type);
}

static const microkernel *microkernel_for(const factor_types *types)
{
    const microkernel *kernel = dnnb_microkernel(OPERANDS_BF16);
    if (!kernel || types->sums != IN_F32 || !fits_bf16(types->math, types->a))
        return NULL;
    const packed_weights *weights = types->dots ? NULL : types->forward_weights;
    return fits_bf16(types->math, types->b) || (weights && sums_borrowed_codes(kernel, weights)) ? kernel : NULL;
}

static bool can_be_read_in_place(const operand *of, const operand_use *use)
{
    return is_a(of) && dnnb_rows_hold_words(of, use);
}

/* Attention's dout may have any type. */
static void pack(const operand *of, window part, panels to)
{
    if (of->lines.type == DNNB_BF16 || of->lines.type == DNNB_F32 || of->lines.type == DNNB_S8)
        dnnb_pack_words(of, part, false, to);
    else
        dnnb_stage_and_pack_words(of, part, false, to);
}

static dnnb_dtype packed_type(const operand *of)
{
    (void)of;
    return DNNB_BF16;
}

const operand_traits dnnb_bf16_operands = {.microkernel_for = microkernel_for,
                                           .can_be_read_in_place = can_be_read_in_place,
                                           .pack = pack,
                                           .packed_type = packed_type};
