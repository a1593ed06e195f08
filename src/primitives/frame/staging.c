#include "primitives/frame/staging.h"

bool dnnb_stage_borrow(const kernel_table *kernels, matrix of, window part, plane *out)
{
    if (of.type != kernels->type || !nest_is_contiguous(of.columns) ||
        nest_rest_of_run(of.rows, part.row) < part.rows || nest_rest_of_run(of.columns, part.column) < part.columns)
        return false;
    *out = (plane){matrix_at(of, part.row, part.column), nest_stride(of.rows)};
    return true;
}

/* A window on its way in or out. It moves in patches, each of which spans two of the matrix's loops. */
typedef struct {
    const kernel_table *kernels;
    matrix tensor;
    window part;
    panels staged;
    bool outward;
    double alpha, beta;
} transfer;

/* Some rows of the window: the first, how many, how far apart in the tensor, and how many rows of the plane apart. */
typedef struct {
    int64_t first, count, stride, spacing;
} row_set;

/* Moves the patch whose corner is at (row, column) of the window, and whose rows are staged line_stride apart. */
static void move(const transfer *job, int64_t row, int64_t column, patch piece, int64_t line_stride)
{
    const int64_t into_panel = column & (job->kernels->panel_width - 1);
    const int64_t panel = column ? column / job->kernels->panel_width : 0;
    void *staged = advance(job->staged.data, row * job->staged.stride + panel * job->staged.panel_stride + into_panel,
                           job->kernels->type);
    piece.data = matrix_at(job->tensor, job->part.row + row, job->part.column + column);
    piece.type = job->tensor.type;
    if (job->outward)
        job->kernels->store(&piece, (plane){staged, line_stride}, job->alpha, job->beta);
    else
        job->kernels->load(&piece, (panels){staged, line_stride, job->staged.panel_stride});
}

/* How many whole runs, from position at and within length, follow each other along the index's second loop. */
static int64_t runs_ahead(const nest *index, int64_t at, int64_t length)
{
    if (index->depth == 1 || at % nest_run(index) != 0)
        return 0;
    const int64_t runs = index->loops[1].size;
    return min(length / nest_run(index), runs - at / nest_run(index) % runs);
}

static void move_rows(const transfer *job, row_set rows)
{
    const nest *columns = job->tensor.columns;
    const int64_t width = job->kernels->panel_width, stride = nest_stride(columns);
    const bool is_plane = job->staged.panel_stride == width;
    for (int64_t column = 0, length = 0; column < job->part.columns; column += length) {
        const int64_t at = job->part.column + column, left = job->part.columns - column;
        /* The columns' second loop makes a better patch than the rows if it is longer, or is the contiguous one. */
        const int64_t runs = is_plane ? runs_ahead(columns, at, left) : 0;
        if (runs > 1 && (columns->loops[1].stride == 1 || (runs > rows.count && rows.stride != 1))) {
            const patch piece = {NULL, 0, runs, nest_run(columns), columns->loops[1].stride, stride};
            for (int64_t i = 0; i < rows.count; i++)
                move(job, rows.first + i * rows.spacing, column, piece, piece.columns);
            length = runs * piece.columns;
            continue;
        }
        length = min(left, nest_rest_of_run(columns, at));
        if (!is_plane && column % width != 0) /* the kernel counts panels from where it starts */
            length = min(length, width - column % width);
        move(job, rows.first, column, (patch){NULL, 0, rows.count, length, rows.stride, stride},
             rows.spacing * job->staged.stride);
    }
}

static void move_window(const transfer *job)
{
    const nest *rows = job->tensor.rows;
    const int64_t run = nest_run(rows);
    for (int64_t row = 0, length = 0; row < job->part.rows; row += length) {
        const int64_t at = job->part.row + row, left = job->part.rows - row, runs = runs_ahead(rows, at, left);
        /* Likewise the rows' second loop, in place of their first. */
        const bool second_is_contiguous =
            runs > 1 && rows->loops[1].stride == 1 && nest_stride(job->tensor.columns) != 1;
        if (second_is_contiguous || (runs > run && run < job->kernels->lanes)) {
            for (int64_t i = 0; i < run; i++)
                move_rows(job, (row_set){row + i, runs, rows->loops[1].stride, run});
            length = runs * run;
        } else {
            length = min(left, nest_rest_of_run(rows, at));
            move_rows(job, (row_set){row, length, nest_stride(rows), 1});
        }
    }
}

void dnnb_stage_panels(const kernel_table *kernels, matrix from, window part, panels to)
{
    move_window(&(transfer){.kernels = kernels, .tensor = from, .part = part, .staged = to});
}

void dnnb_stage_out(const kernel_table *kernels, matrix to, window part, plane from, double alpha, double beta)
{
    move_window(&(transfer){kernels, to, part, {from.data, from.stride, kernels->panel_width}, true, alpha, beta});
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
