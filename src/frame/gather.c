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
    CYCLES_PER_ROW = 4,
    BYTES_PER_CYCLE = 12
};

/* Columns that are not contiguous are copied one at a time. */
static void copy_named_rows(const named_rows *named, plane in_order, bool puts)
{
    const matrix table = named->table;
    const int64_t bytes = dtype_bytes(table.type), columns = length(named->columns);
    const int64_t together = nest_stride(table.columns) == 1 ? columns : 1;
    const bool is_far = table.rows->size * magnitude(nest_stride(table.rows)) * bytes > FAR_TABLE_BYTES;
    for (int64_t column = 0; column < columns; column += together)
        dnnb_kernels(IN_S64)->lists->copy_rows(&(row_copy){.named = matrix_at(table, 0, named->columns.begin + column),
                                                           .in_order = (char *)in_order.data + column * bytes,
                                                           .named_stride = nest_stride(table.rows) * bytes,
                                                           .in_order_stride = in_order.stride * bytes,
                                                           .bytes = together * bytes,
                                                           .rows = named->rows,
                                                           .writes_named = puts,
                                                           .is_far = is_far});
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

static bool is_plain_copy(const indexed_job *job, window place, plane *to)
{
    return job->table.type == job->by_token.type && job->beta == 0 && dnnb_find_rows(job->by_token, place, to);
}

/* For a window of by_token with at most BLOCK elements. */
static void gather_block(const indexed_job *job, window place)
{
    const named_rows from = rows_for(job, place);
    plane to;
    if (is_plain_copy(job, place, &to)) {
        dnnb_pick_rows(&from, to);
        return;
    }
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

    const window whole = {tokens.begin, left.begin, length(tokens), length(left)};
    plane to;
    if (job->table.columns->depth == 1 && nest_is_contiguous(job->table.columns) && is_plain_copy(job, whole, &to)) {
        const named_rows from = rows_for(job, whole);
        dnnb_pick_rows(&from, to);
        return;
    }
    while (length(left) > 0) {
        const range columns = columns_in_run(job, left, BLOCK / MAX_LANES);
        const int64_t rows = BLOCK / length(columns);
        for (int64_t token = tokens.begin; token < tokens.end; token += rows)
            gather_block(job, (window){token, columns.begin, min(rows, tokens.end - token), length(columns)});
        left.begin = columns.end;
    }
}

void dnnb_run_gather(dnnb_stream *stream, const indexed_job *job)
{
    const int64_t tokens = job->indices.count, width = job->table.columns->size;
    if (tokens == 0 || width == 0)
        return;
    const double row_bytes = (double)width * (double)dtype_bytes(job->by_token.type);
    const int team = dnnb_stream_team(stream, (double)tokens * (CYCLES_PER_ROW + row_bytes * (1.0 / BYTES_PER_CYCLE)));
    const gather_plan plan = {
        .job = job, .parts = min(tokens, team), .slices = tokens >= team ? 1 : min(team / tokens, width)};
    dnnb_parallel_for(stream, team, plan.parts * plan.slices, gather_part, &plan);
}
