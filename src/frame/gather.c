/* Copies the rows that a list names, as plain bytes. */
#include "frame/indexed.h"
#include "kernels/lists.h"
#include "runtime/team.h"

/* All found on Zen 5. */
enum {
    /* What must be converted, blended or strided goes through L1, so many elements at a time. */
    BLOCK = 2048,
    /* Few rows of a larger table are in a cache. */
    FAR_TABLE_BYTES = 8 << 20,
    /* Rows that are copied an element at a time go so many together, and stay in L1 from one column to the next. */
    ROWS_TOGETHER = 32,
    CYCLES_PER_ROW = 4,
    BYTES_PER_CYCLE = 12
};

/* The strides count elements. Columns that are not contiguous on both sides are copied one at a time. */
static row_copy copy_of(const named_rows *named, void *in_order, int64_t row_stride, int64_t column_stride)
{
    const matrix table = named->table;
    const int64_t bytes = dtype_bytes(table.type), columns = length(named->columns);
    const bool is_contiguous = nest_stride(table.columns) == 1 && column_stride == 1;
    return (row_copy){.named = matrix_at(table, 0, named->columns.begin),
                      .in_order = in_order,
                      .named_stride = nest_stride(table.rows) * bytes,
                      .in_order_stride = row_stride * bytes,
                      .bytes = is_contiguous ? columns * bytes : bytes,
                      .rows = named->rows,
                      .repeats = is_contiguous ? 1 : columns,
                      .named_step = nest_stride(table.columns) * bytes,
                      .in_order_step = column_stride * bytes,
                      .is_far = table.rows->size * magnitude(nest_stride(table.rows)) * bytes > FAR_TABLE_BYTES};
}

static void copy_named_rows(const named_rows *named, plane in_order, bool puts)
{
    row_copy copy = copy_of(named, in_order.data, in_order.stride, 1);
    copy.writes_named = puts;
    dnnb_kernels(IN_S64)->lists->copy_rows(&copy);
}

void dnnb_pick_rows(const named_rows *from, plane to)
{
    copy_named_rows(from, to, false);
}

void dnnb_put_rows(const named_rows *to, plane from)
{
    copy_named_rows(to, from, true);
}

static named_rows rows_for(const indexed_job *job, window place)
{
    return (named_rows){job->table,
                        sublist(job->indices, (range){place.row, place.row + place.rows}),
                        {place.column, place.column + place.columns}};
}

/* How many whole runs, from this column up to the end, lie evenly spaced in both matrices. */
static int64_t even_runs(const indexed_job *job, range columns)
{
    const nest *from = job->table.columns, *to = job->by_token.columns;
    const int64_t run = nest_run(from);
    if (from->depth == 1 || to->depth == 1 || nest_run(to) != run || columns.begin % run != 0)
        return 0;
    const int64_t number = columns.begin / run;
    return min(length(columns) / run,
               min(from->loops[1].size - number % from->loops[1].size, to->loops[1].size - number % to->loops[1].size));
}

/* For tokens that lie within one run of by_token's rows. */
static void copy_window(const indexed_job *job, range tokens, range left)
{
    const matrix to = job->by_token;
    while (length(left) > 0) {
        const named_rows from = {job->table, sublist(job->indices, tokens), columns_in_run(job, left, length(left))};
        row_copy copy =
            copy_of(&from, matrix_at(to, tokens.begin, left.begin), nest_stride(to.rows), nest_stride(to.columns));
        const int64_t runs = copy.repeats == 1 ? even_runs(job, left) : 0;
        if (runs > 1) {
            copy.repeats = runs;
            copy.named_step = job->table.columns->loops[1].stride * dtype_bytes(to.type);
            copy.in_order_step = to.columns->loops[1].stride * dtype_bytes(to.type);
        }
        dnnb_kernels(IN_S64)->lists->copy_rows(&copy);
        left.begin += length(from.columns) * max(runs, 1);
    }
}

static bool has_contiguous_columns(const indexed_job *job)
{
    return nest_is_contiguous(job->table.columns) && nest_is_contiguous(job->by_token.columns);
}

static void copy_part(const indexed_job *job, range tokens, range columns)
{
    const bool goes_by_columns =
        has_contiguous_columns(job) || (nest_is_tighter(job->table.rows, job->table.columns) &&
                                        nest_is_tighter(job->by_token.rows, job->by_token.columns));
    while (length(tokens) > 0) {
        const int64_t count = min(goes_by_columns ? length(tokens) : min(length(tokens), ROWS_TOGETHER),
                                  nest_rest_of_run(job->by_token.rows, tokens.begin));
        copy_window(job, (range){tokens.begin, tokens.begin + count}, columns);
        tokens.begin += count;
    }
}

/* For a window of by_token with at most BLOCK elements. */
static void convert_block(const indexed_job *job, window place)
{
    const named_rows from = rows_for(job, place);
    const bool needs_f64 = job->table.type == DNNB_F64 || job->by_token.type == DNNB_F64 || !fits_f32(job->beta);
    const kernel_table *kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32);
    _Alignas(CACHE_LINE) double buffers[2][BLOCK];
    const plane picked = {buffers[0], place.columns}, widened = {buffers[1], place.columns};
    dnnb_pick_rows(&from, picked);
    strided_block block = as_strided_block(kernels, picked, place.rows, place.columns);
    block.type = job->table.type;
    kernels->load(&block, as_panels(kernels, widened));
    dnnb_stage_out(kernels, job->by_token, place, widened, 1, job->beta);
}

typedef struct {
    const indexed_job *job;
    int64_t parts, slices; /* of the tokens, and of the columns */
} gather_plan;

static void gather_part(const void *context, int64_t task, int thread)
{
    (void)thread;
    const gather_plan *plan = context;
    const indexed_job *job = plan->job;
    const bool has_slices = plan->slices > 1;
    const range tokens = share(job->indices.count, plan->parts, has_slices ? task / plan->slices : task);
    range left = share(job->table.columns->size, plan->slices, has_slices ? task % plan->slices : 0);

    if (job->table.type == job->by_token.type && job->beta == 0) {
        copy_part(job, tokens, left);
        return;
    }
    while (length(left) > 0) {
        const range columns = columns_in_run(job, left, BLOCK / MAX_LANES);
        const int64_t rows = BLOCK / length(columns);
        for (int64_t token = tokens.begin; token < tokens.end; token += rows)
            convert_block(job, (window){token, columns.begin, min(rows, tokens.end - token), length(columns)});
        left.begin = columns.end;
    }
}

void dnnb_run_gather(dnnb_stream *stream, const indexed_job *job)
{
    const int64_t tokens = job->indices.count, width = job->table.columns->size;
    if (tokens == 0 || width == 0)
        return;
    const double row_bytes = (double)width * (double)dtype_bytes(job->by_token.type);
    const double runs =
        has_contiguous_columns(job) ? (double)width / (double)nest_run(job->table.columns) : (double)width / 2;
    const int team =
        dnnb_stream_team(stream, (double)tokens * (CYCLES_PER_ROW * runs + row_bytes * (1.0 / BYTES_PER_CYCLE)));
    gather_plan plan = {.job = job, .parts = 1, .slices = 1};
    if (team > 1) {
        plan.slices = min(has_outer_columns(job) ? team : max(team / tokens, 1), width);
        plan.parts = min(tokens, team / plan.slices);
    }
    dnnb_parallel_for(stream, team, plan.parts * plan.slices, gather_part, &plan);
}
