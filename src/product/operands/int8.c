/* The factor that meets quantized weights under DNNB_MATH_INT8, as 8-bit integers with a scale for each block of a
   row's terms. kernels/microkernel.h has the format.

   Only a forward pass can sum the codes as integers. In dx, each term of a sum has a scale of its own. */
#include "product/operands/left_out.h"
#include "product/operands/narrow.h"

#define CYCLES_TO_ROUND 0.25 /* for each term, on Zen 5 */

/* The microkernel needs each block of terms within one group. */
static bool can_sum_codes(const packed_weights *weights)
{
    return (weights->format == WEIGHTS_8_BITS || weights->format == WEIGHTS_4_BITS) &&
           weights->group % TERMS_PER_INT8_SCALE == 0;
}

static const microkernel *microkernel_for(const factor_types *types)
{
    if (types->math != DNNB_MATH_INT8 || types->sums != IN_F32 || types->dots || !dtype_is_floating(types->a))
        return NULL;
    return types->forward_weights && can_sum_codes(types->forward_weights) ? dnnb_microkernel(OPERANDS_INT8) : NULL;
}

static void pack(const operand *of, window part, panels to)
{
    if (of->lines.type == DNNB_F32 && nest_stride(of->lines.columns) == 1)
        dnnb_pack_words(of, part, false, to);
    else
        dnnb_stage_and_pack_words(of, part, false, to);
}

static dnnb_dtype packed_type(const operand *of)
{
    (void)of;
    return DNNB_S8;
}

const operand_traits dnnb_int8_operands = {.microkernel_for = microkernel_for,
                                           .pack = pack,
                                           .packed_type = packed_type,
                                           .cycles_to_convert = CYCLES_TO_ROUND,
                                           .add_left_out = dnnb_add_left_out};
