/* From finished sums to c: the epilogue or the output kernel, the blend and the one rounding. */
#include "product/plan.h"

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

/* The type that an output kernel sees depends on the tensors alone, even where alpha or beta makes the sums f64. */
static bool narrows_for_kernel(const product_plan *plan)
{
    return plan->problem->output_kernel && plan->kernels->type == DNNB_F64 && dnnb_product_is_of_f32(plan->problem);
}

enum { PIECE_ROWS = 8, PIECE_COLUMNS = 256 };

static void edit_piece(const product_plan *plan, int64_t batch, window piece, plane values)
{
    const kernel_table *f64 = dnnb_kernels(IN_F64);
    const bool is_scaled = dtype_is_floating(plan->kernels->type);
    float narrow[PIECE_ROWS * PIECE_COLUMNS];
    const strided_block shown =
        narrows_for_kernel(plan)
            ? as_strided_block(dnnb_kernels(IN_F32), (plane){narrow, piece.columns}, piece.rows, piece.columns)
            : as_strided_block(f64, values, piece.rows, piece.columns);
    f64->store(&shown, values, is_scaled ? 1 : plan->problem->alpha, 0);
    edit_sums(plan, batch, piece, shown);
    if (shown.data != values.data)
        f64->load(&shown, as_panels(f64, values));
}

/* For sums that change their type on the way, a few rows at a time. Exact integer sums are scaled here. */
static void write_back_in_f64(const product_plan *plan, int64_t batch, matrix c, window place, strided_block sums)
{
    const kernel_table *f64 = dnnb_kernels(IN_F64);
    const product *problem = plan->problem;
    double values[PIECE_ROWS * PIECE_COLUMNS];
    for (int64_t row = 0; row < place.rows; row += PIECE_ROWS)
        for (int64_t column = 0; column < place.columns; column += PIECE_COLUMNS) {
            const window piece = {place.row + row, place.column + column, min(PIECE_ROWS, place.rows - row),
                                  min(PIECE_COLUMNS, place.columns - column)};
            strided_block exact = sums;
            exact.data = advance(sums.data, row * sums.row_stride + column, sums.type);
            exact.rows = piece.rows;
            exact.columns = piece.columns;
            const plane converted = {values, piece.columns};
            f64->load(&exact, as_panels(f64, converted));
            if (product_edits_sums(problem))
                edit_piece(plan, batch, piece, converted);
            dnnb_stage_out(f64, c, piece, converted, product_edits_sums(problem) ? 1 : problem->alpha, problem->beta);
        }
}

void dnnb_write_back(const product_plan *plan, int64_t batch, matrix c, window place, strided_block sums)
{
    const product *problem = plan->problem;
    if ((!dtype_is_floating(plan->kernels->type) && !dnnb_product_wraps(problem)) || narrows_for_kernel(plan)) {
        write_back_in_f64(plan, batch, c, place, sums);
        return;
    }
    if (product_edits_sums(problem))
        edit_sums(plan, batch, place, sums);
    if (plan->buffer_c)
        dnnb_stage_out(plan->kernels, c, place, (plane){sums.data, sums.row_stride}, 1, problem->beta);
}
