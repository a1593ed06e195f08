/* Factors of any type, as words of one term in the type of the sums. Packing them is staging. */
#include "product/operand.h"

static const microkernel *microkernel_for(const factor_types *types)
{
    return dnnb_microkernel((operand_kind)types->sums);
}

static bool reads_type(const operand *of, const operand_use *use)
{
    if (of->lines.type == of->kernel->sums->type)
        return true;
    if (of->role == A_OF_DOTS)
        return dots_convert_terms(of->kernel, of->lines.type);
    const bool has_few_rows = of->role == B_OF_OUTER_PRODUCTS && use->rows_of_a <= MAX_ROWS_FOR_UNPACKED_HALVES;
    return has_few_rows && converts_terms(of->kernel, of->lines.type);
}

static bool can_be_read_in_place(const operand *of, const operand_use *use)
{
    return reads_type(of, use) && has_long_runs(of->lines.rows, is_a(of) ? MIN_ROW_RUN : MIN_COLUMN_RUN) &&
           has_long_runs(of->lines.columns, MIN_TERM_RUN);
}

static void pack(const operand *of, window part, panels to)
{
    if (order_of(of->role) == TERMS_DOWN)
        dnnb_stage_panels(of->kernel->sums, transposed(of->lines), flipped(part), to);
    else
        dnnb_stage_panels(of->kernel->sums, of->lines, part, to);
}

static dnnb_dtype packed_type(const operand *of)
{
    return of->kernel->sums->type;
}

const operand_traits dnnb_plain_operands = {.microkernel_for = microkernel_for,
                                            .can_be_read_in_place = can_be_read_in_place,
                                            .pack = pack,
                                            .packed_type = packed_type};
