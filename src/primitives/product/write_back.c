/* From finished sums to c: the epilogue or the output kernel, the blend and the one rounding. */
#include "primitives/product/plan.h"

static void edit_sums(const product_plan *plan, int64_t batch, window place, strided_block sums)
{
    const product *problem = plan->problem;
    const window in_c = plan->swapped ? flipped(place) : place;
    const dnnb_block block = {.data = sums.data,
                              .batch = batch,
                              .row = in_c.row,
                              .column = in_c.column,
                              .rows = in_c.rows,
                              .columns = in_c.columns,
                              .row_stride = plan->swapped ? sums.column_stride : sums.row_stride,
                              .column_stride = plan->swapped ? sums.row_stride : sums.column_stride,
                              .type = sums.type};
    if (problem->epilogue)
        dnnb_apply_epilogue(problem, &block);
    else
        problem->output_kernel(problem->output_kernel_context, &block);
}

/* Exact integer sums are scaled in f64, a few rows at a time. */
static void write_back_in_f64(const product_plan *plan, int64_t batch, matrix c, window place, strided_block sums)
{
    enum { ROWS = 8, COLUMNS = 256 };
    const kernel_table *f64 = dnnb_kernels(IN_F64);
    const product *problem = plan->problem;
    double values[ROWS * COLUMNS];
    for (int64_t row = 0; row < place.rows; row += ROWS)
        for (int64_t column = 0; column < place.columns; column += COLUMNS) {
            const window piece = {place.row + row, place.column + column, min(ROWS, place.rows - row),
                                  min(COLUMNS, place.columns - column)};
            strided_block exact = sums;
            exact.data = advance(sums.data, row * sums.row_stride + column, sums.type);
            exact.rows = piece.rows;
            exact.columns = piece.columns;
            const plane converted = {values, piece.columns};
            f64->load(&exact, as_panels(f64, converted));
            if (product_edits_sums(problem)) {
                const strided_block scaled = as_strided_block(f64, converted, piece.rows, piece.columns);
                f64->store(&scaled, converted, problem->alpha, 0);
                edit_sums(plan, batch, piece, scaled);
            }
            dnnb_stage_out(f64, c, piece, converted, product_edits_sums(problem) ? 1 : problem->alpha, problem->beta);
        }
}

void dnnb_write_back(const product_plan *plan, int64_t batch, matrix c, window place, strided_block sums)
{
    const product *problem = plan->problem;
    if (!dtype_is_floating(plan->kernels->type) && !dnnb_product_wraps(problem)) {
        write_back_in_f64(plan, batch, c, place, sums);
        return;
    }
    if (product_edits_sums(problem))
        edit_sums(plan, batch, place, sums);
    if (plan->buffer_c)
        dnnb_stage_out(plan->kernels, c, place, (plane){sums.data, sums.row_stride}, 1, problem->beta);
}
