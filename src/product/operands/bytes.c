/* Two factors of s8 or u8, summed exactly in s32: four in a word with VNNI, and otherwise widened to pairs of s16.

   VNNI needs one factor of each sign. One operand keeps its sign and picks the microkernel, and the other has its top
   bits toggled if it does not fit. kernels/loops/other_sign.h says why that is b in outer products and a in dots. */
#include "product/operands/narrow.h"

static const microkernel *microkernel_for(const factor_types *types)
{
    if (!dtype_is_byte(types->a) || !dtype_is_byte(types->b))
        return NULL;
    const bool by_s8 = types->dots ? types->b == DNNB_S8 : types->a == DNNB_U8;
    return dnnb_microkernel(by_s8 ? OPERANDS_BYTES_BY_S8 : OPERANDS_BYTES_BY_U8);
}

/* Making b's words in registers takes as long as packing them, so it pays only for a single row of a. */
static bool can_be_read_in_place(const operand *of, const operand_use *use)
{
    if (is_a(of))
        return dnnb_rows_hold_words(of, use);
    return of->role == B_OF_OUTER_PRODUCTS && use->rows_of_a == 1 && of->lines.columns->depth == 1 &&
           has_long_runs(of->lines.rows, MIN_COLUMN_RUN);
}

static dnnb_dtype packed_type(const operand *of)
{
    return of->kernel->a_type == TERM_S16 ? TERM_S16 : of->lines.type;
}

static void pack(const operand *of, window part, panels to)
{
    dnnb_pack_words(of, part, !is_a(of) && packed_type(of) != of->kernel->b_type, to);
}

static int64_t largest_magnitude(dnnb_dtype type)
{
    return type == DNNB_S8 ? -INT8_MIN : UINT8_MAX;
}

static int64_t most_terms(dnnb_dtype a, dnnb_dtype b)
{
    return INT32_MAX / (largest_magnitude(a) * largest_magnitude(b));
}

const operand_traits dnnb_byte_operands = {.microkernel_for = microkernel_for,
                                           .is_final = true,
                                           .can_be_read_in_place = can_be_read_in_place,
                                           .pack = pack,
                                           .packed_type = packed_type,
                                           .most_terms = most_terms};
