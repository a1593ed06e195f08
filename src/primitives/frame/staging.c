#include "primitives/frame/staging.h"

/* The largest patch at the given corner of the window that has one stride each way. */
static patch patch_at(matrix of, window part, int64_t row, int64_t column)
{
    return (patch){.data = matrix_at(of, part.row + row, part.column + column),
                   .type = of.type,
                   .rows = min(part.rows - row, nest_rest_of_run(of.rows, part.row + row)),
                   .columns = min(part.columns - column, nest_rest_of_run(of.columns, part.column + column)),
                   .row_stride = nest_stride(of.rows),
                   .column_stride = nest_stride(of.columns)};
}

bool dnnb_stage_borrow(const kernel_table *kernels, matrix of, window part, plane *out)
{
    if (of.type != kernels->type || !nest_is_contiguous(of.columns))
        return false;
    const patch first = patch_at(of, part, 0, 0);
    if (first.rows < part.rows || first.columns < part.columns)
        return false;
    *out = (plane){first.data, first.row_stride};
    return true;
}

void dnnb_stage_panels(const kernel_table *kernels, matrix from, window part, panels to)
{
    const int64_t width = kernels->panel_width;
    patch piece = {.rows = part.rows};
    for (int64_t row = 0; row < part.rows; row += piece.rows)
        for (int64_t column = 0; column < part.columns; column += piece.columns) {
            piece = patch_at(from, part, row, column);
            const int64_t into_panel = column & (width - 1), panel = column ? column / width : 0;
            if (into_panel && to.panel_stride != width) /* the kernel counts panels from where it starts */
                piece.columns = min(piece.columns, width - into_panel);
            void *target = advance(to.data, row * to.stride + panel * to.panel_stride + into_panel, kernels->type);
            kernels->load(&piece, (panels){target, to.stride, to.panel_stride});
        }
}

void dnnb_stage_out(const kernel_table *kernels, matrix to, window part, plane from, double alpha, double beta)
{
    patch piece = {.rows = part.rows};
    for (int64_t row = 0; row < part.rows; row += piece.rows)
        for (int64_t column = 0; column < part.columns; column += piece.columns) {
            piece = patch_at(to, part, row, column);
            kernels->store(&piece, plane_at(kernels, from, row, column), alpha, beta);
        }
}

void dnnb_stage_parameter(const kernel_table *kernels, view *row, int64_t rows, double if_absent, void *buffer)
{
    const window whole = {0, 0, 1, row->columns.size};
    if (row->data) {
        row->data = stage_read(kernels, view_matrix(row, 0), whole, (plane){buffer, 0}).data;
    } else {
        for (int64_t i = 0; i < whole.columns; i++)
            set_work_value(kernels, buffer, i, if_absent);
        row->data = buffer;
    }
    row->type = kernels->type;
    nest_init_single(&row->rows, rows, 0);
    nest_init_single(&row->columns, whole.columns, 1);
}

void dnnb_view_of_zeros(view *out, dnnb_dtype type, int64_t batch, int64_t rows, int64_t columns)
{
    static const _Alignas(double) char zero[sizeof(double)];
    out->data = (void *)zero;
    out->type = type;
    nest_init_single(&out->batch, batch, 0);
    nest_init_single(&out->rows, rows, 0);
    nest_init_single(&out->columns, columns, 0);
}
