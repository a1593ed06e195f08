/* From finished sums to c: the output kernel, the blend and the one rounding. */
#include "primitives/product/plan.h"

static void call_output_kernel(const product_plan *plan, int64_t batch, window place, patch values)
{
    dnnb_block block = {
        values.data,          batch,       place.row, place.column, place.rows, place.columns, values.row_stride,
        values.column_stride, values.type, 0};
    if (plan->swapped)
        block = (dnnb_block){values.data,   batch,      place.column,         place.row,
                             place.columns, place.rows, values.column_stride, values.row_stride,
                             values.type,   0};
    plan->problem->output_kernel(plan->problem->output_kernel_context, &block);
}

/* Exact integer sums are scaled in f64, a few rows at a time. */
static void deliver_in_f64(const product_plan *plan, int64_t batch, matrix c, window place, plane sums)
{
    enum { ROWS = 8, COLUMNS = 256 };
    const kernel_table *f64 = dnnb_kernels(IN_F64);
    const product *problem = plan->problem;
    double values[ROWS * COLUMNS];
    for (int64_t row = 0; row < place.rows; row += ROWS)
        for (int64_t column = 0; column < place.columns; column += COLUMNS) {
            const window piece = {place.row + row, place.column + column, min(ROWS, place.rows - row),
                                  min(COLUMNS, place.columns - column)};
            const patch exact = {plane_at(plan->kernels, sums, row, column).data,
                                 plan->kernels->type,
                                 piece.rows,
                                 piece.columns,
                                 sums.stride,
                                 1};
            const plane converted = {values, piece.columns};
            f64->load(&exact, (panels){values, piece.columns, f64->panel_width});
            if (problem->output_kernel) {
                const patch scaled = {values, DNNB_F64, piece.rows, piece.columns, piece.columns, 1};
                f64->store(&scaled, converted, problem->alpha, 0);
                call_output_kernel(plan, batch, piece, scaled);
            }
            dnnb_stage_out(f64, c, piece, converted, problem->output_kernel ? 1 : problem->alpha, problem->beta);
        }
}

void dnnb_deliver(const product_plan *plan, int64_t batch, matrix c, window place, patch sums)
{
    const product *problem = plan->problem;
    if (!dtype_is_floating(sums.type) && !dnnb_product_wraps(problem)) {
        deliver_in_f64(plan, batch, c, place, (plane){sums.data, sums.row_stride});
        return;
    }
    if (problem->output_kernel)
        call_output_kernel(plan, batch, place, sums);
    if (plan->stage_c)
        dnnb_stage_out(plan->kernels, c, place, (plane){sums.data, sums.row_stride}, 1, problem->beta);
}
