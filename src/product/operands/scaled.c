/* Floating-point factors under DNNB_MATH_FAST, as 16-bit integers with a scale for each block of a line's terms.
   kernels/microkernel.h has the format. */
#include "product/operands/left_out.h"
#include "product/operands/narrow.h"
#include "product/product.h"

/* With fewer rows, columns or terms, scaling never pays. */
enum { MIN_SIDE = 32 };

/* For each term. It takes less than half of this, but the threads of a product each scale much of both factors. With
   VNNI on Zen 5, the planner then breaks even where the timings do, at m * n / (m + n) of 50 to 70. */
#define CYCLES_TO_SCALE 0.75

static const microkernel *microkernel_for(const factor_types *types)
{
    if (!permits_fast_math(types->math) || types->sums != IN_F32 || types->dots || types->shortest_side < MIN_SIDE)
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

const operand_traits dnnb_scaled_operands = {.microkernel_for = microkernel_for,
                                             .pack = pack,
                                             .packed_type = packed_type,
                                             .cycles_to_convert = CYCLES_TO_SCALE,
                                             .add_left_out = dnnb_add_left_out};
