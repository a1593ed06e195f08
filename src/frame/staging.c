/* The kernels move one strided block at a time: two loops, each with a constant stride. A matrix's rows and columns may
   each be a nest of many loops, so a window is cut into such blocks, in whichever way makes them large and contiguous.

       usually          the innermost loop of the rows   by  the innermost loop of the columns
       rows of runs     the second loop of the rows      by  the innermost loop of the columns
       within one row   the second loop of the columns   by  the innermost loop of the columns

   Take an NCHW image as a matrix with a row for each n and 3 * H * W columns in the order h, w, c. The columns'
   innermost loop is the 3 channels, and their second is the H * W pixels. So each row moves as one block of H * W by 3,
   which the kernel transposes, and not as H * W blocks of N by 3. */
#include "frame/staging.h"

#include "frame/weights.h"

/* A window on its way in or out. */
typedef struct {
    const kernel_table *kernels;
    matrix tensor;
    window part;
    panels staged;
    bool is_outward;
    double alpha, beta; /* of an outward one */
} transfer;

/* Evenly spaced rows of the window. */
typedef struct {
    int64_t first, count;
    int64_t spacing; /* in rows of the window */
    int64_t stride;  /* in the tensor */
} row_set;

/* Moves the block whose corner is at (row, column) of the window, and whose rows are staged staged_stride apart. The
   block comes with its sizes and strides, and gets its data and type here. */
static void move_block(const transfer *job, int64_t row, int64_t column, strided_block block, int64_t staged_stride)
{
    const int64_t nr = job->kernels->nr; /* a power of two */
    const int64_t panel = column >> __builtin_ctzll((unsigned long long)nr), into_panel = column & (nr - 1);
    const int64_t offset = row * job->staged.stride + panel * job->staged.panel_stride + into_panel;
    void *staged = advance(job->staged.data, offset, job->kernels->type);
    block.data = matrix_at(job->tensor, job->part.row + row, job->part.column + column);
    block.type = job->tensor.type;
    if (job->is_outward)
        job->kernels->store(&block, (plane){staged, staged_stride}, job->alpha, job->beta);
    else
        job->kernels->load(&block, (panels){staged, staged_stride, job->staged.panel_stride});
}

/* How many whole runs, from position at and within count, follow each other along the index's second loop. */
static int64_t runs_ahead(const nest *index, int64_t at, int64_t count)
{
    if (index->depth == 1 || at % nest_run(index) != 0)
        return 0;
    const int64_t runs = index->loops[1].size;
    return min(count / nest_run(index), runs - at / nest_run(index) % runs);
}

/* Whether the staged side is plain rows, and not packed panels. Only then can several runs of one row be a block. */
static bool is_plane(const transfer *job)
{
    return job->staged.panel_stride == job->kernels->nr;
}

/* So many runs of columns make a better block than the rows do if they are the contiguous loop, or if they are more and
   the rows are not contiguous either. */
static bool runs_beat_rows(const nest *columns, int64_t runs, row_set rows)
{
    return runs > 1 && (columns->loops[1].stride == 1 || (runs > rows.count && rows.stride != 1));
}

/* Moves some columns of the rows, from the given one on, and returns how many. */
static int64_t move_columns(const transfer *job, row_set rows, int64_t column)
{
    const nest *columns = job->tensor.columns;
    const int64_t at = job->part.column + column, left = job->part.columns - column;
    const int64_t runs = is_plane(job) ? runs_ahead(columns, at, left) : 0;
    strided_block block = {.column_stride = nest_stride(columns)};
    if (runs_beat_rows(columns, runs, rows)) {
        block.rows = runs;
        block.row_stride = columns->loops[1].stride;
        block.columns = nest_run(columns);
        for (int64_t i = 0; i < rows.count; i++)
            move_block(job, rows.first + i * rows.spacing, column, block, block.columns);
        return runs * block.columns;
    }
    block.rows = rows.count;
    block.row_stride = rows.stride;
    block.columns = min(left, nest_rest_of_run(columns, at));
    /* The kernel counts panels from where it starts, so a block that starts inside one ends with it. */
    const int64_t nr = job->kernels->nr, into_panel = column & (nr - 1);
    if (!is_plane(job) && into_panel != 0)
        block.columns = min(block.columns, nr - into_panel);
    move_block(job, rows.first, column, block, rows.spacing * job->staged.stride);
    return block.columns;
}

static void move_row_set(const transfer *job, row_set rows)
{
    int64_t column = 0;
    while (column < job->part.columns)
        column += move_columns(job, rows, column);
}

/* The rows' second loop makes better blocks than their first if it is the tensor's contiguous one, or if the first is
   shorter than both it and a vector. */
static bool second_loop_beats_first(const transfer *job, int64_t runs)
{
    const nest *rows = job->tensor.rows;
    if (runs > 1 && rows->loops[1].stride == 1 && nest_stride(job->tensor.columns) != 1)
        return true;
    return nest_run(rows) < runs && nest_run(rows) < job->kernels->lanes;
}

/* Moves some whole rows, from the given one on, and returns how many. */
static int64_t move_rows(const transfer *job, int64_t row)
{
    const nest *rows = job->tensor.rows;
    const int64_t at = job->part.row + row, left = job->part.rows - row;
    const int64_t run = nest_run(rows), runs = runs_ahead(rows, at, left);
    if (second_loop_beats_first(job, runs)) {
        for (int64_t i = 0; i < run; i++)
            move_row_set(job,
                         (row_set){.first = row + i, .count = runs, .spacing = run, .stride = rows->loops[1].stride});
        return runs * run;
    }
    const int64_t count = min(left, nest_rest_of_run(rows, at));
    move_row_set(job, (row_set){.first = row, .count = count, .spacing = 1, .stride = nest_stride(rows)});
    return count;
}

static void move_window(const transfer *job)
{
    int64_t row = 0;
    while (row < job->part.rows)
        row += move_rows(job, row);
}

/* Most windows are one block, since each index of most matrices is one loop. */
static inline bool is_one_block(matrix tensor, window part, strided_block *out)
{
    if (tensor.rows->depth > 1 || tensor.columns->depth > 1 || part.rows == 0 || part.columns == 0)
        return false;
    *out = (strided_block){.data = matrix_at(tensor, part.row, part.column),
                           .type = tensor.type,
                           .rows = part.rows,
                           .columns = part.columns,
                           .row_stride = nest_stride(tensor.rows),
                           .column_stride = nest_stride(tensor.columns)};
    return true;
}

void dnnb_stage_panels(const kernel_table *kernels, matrix from, window part, panels to)
{
    strided_block block;
    if (from.type == DNNB_PACKED)
        dnnb_stage_weights(kernels, from, part, to);
    else if (is_one_block(from, part, &block))
        kernels->load(&block, to);
    else
        move_window(&(transfer){.kernels = kernels, .tensor = from, .part = part, .staged = to});
}

void dnnb_stage_out(const kernel_table *kernels, matrix to, window part, plane from, double alpha, double beta)
{
    strided_block block;
    if (is_one_block(to, part, &block))
        kernels->store(&block, from, alpha, beta);
    else
        move_window(&(transfer){.kernels = kernels,
                                .tensor = to,
                                .part = part,
                                .staged = as_panels(kernels, from),
                                .is_outward = true,
                                .alpha = alpha,
                                .beta = beta});
}

void dnnb_stage_across(const kernel_table *kernels, matrix from, window source, matrix to, window target, double beta)
{
    enum { PIECE = 1024 };
    _Alignas(CACHE_LINE) double buffer[PIECE];
    for (int64_t row = 0; row < source.rows; row++)
        for (int64_t column = 0; column < source.columns; column += PIECE) {
            const int64_t count = min(PIECE, source.columns - column);
            const window in = {source.row + row, source.column + column, 1, count};
            dnnb_stage_out(kernels, to, (window){target.row + row, target.column + column, 1, count},
                           stage_read(kernels, from, in, (plane){buffer, 0}), 1, beta);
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
