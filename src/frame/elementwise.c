#include "frame/elementwise.h"

enum {
    /* A tile of each tensor fits in L1 together, up to this many elements in all. */
    L1_ELEMENTS = 6144,
    /* Setting up a tile takes as long as moving about 2 KiB, so tiles that need not fit in L1 are this large. */
    MOVED_TILE_BYTES = 1 << 18,
    ONE_PASS_TILE_BYTES = 1 << 16, /* of each tensor, so that those which are staged fit in L2 */
    TRANSPOSING_WIDTH = 64,        /* so that a tile uses whole cache lines on both sides */
    MIN_TILES_PER_THREAD = 4,
    TILES_PER_TASK = 64,
    MAX_FLAT_TENSORS = 8,
    /* Shorter runs of rows cost more to find one by one than staging does to gather them. */
    MIN_RUN_ELEMENTS = 256,
    /* On Zen 5, shorter rows with gaps take about half the time if they are staged and joined. */
    MIN_BORROWED_COLUMNS = 16,
    /* Shorter rows are quicker to spread and join, on Zen 5. Halves gain sooner, since they would all be staged. Either
       length leaves a tile's buffer room for what stage_repeated needs. */
    MIN_REPEATED_COLUMNS = 128,
    MIN_REPEATED_HALVES = 32
};

/* The job's tensors are numbered: its inputs, and then its outputs. */
static int tensor_count(const elementwise_job *job)
{
    return job->inputs + job->outputs;
}

static dnnb_input tensor_of(const elementwise_job *job, int number)
{
    return number < job->inputs ? job->in[number] : as_input(job->out[number - job->inputs].tensor);
}

/* The tensor that gives the job its shape and its order. */
static const dnnb_desc *leading_desc(const elementwise_job *job)
{
    return job->outputs > 0 ? job->out[0].tensor.desc : job->in[0].desc;
}

typedef struct {
    const elementwise_job *job;
    view *views; /* of each tensor */
    view indices;
    dnnb_dtype halves; /* 0 unless the job may get them as they lie */
    int64_t tile_rows, tile_columns, tiles_per_row, tiles, tasks;
    bool has_long_runs, has_short_rows;

    /* A thread's scratch has a buffer for each tensor, and then a plane for each. */
    char *scratch;
    int64_t buffer_bytes, thread_bytes;
} tiling;

/* Runs a task, and returns its total. */
typedef double tile_task(const void *plan, int64_t task, int thread);

typedef struct {
    tile_task *run;
    const void *plan;
    double *totals; /* NULL, or for each task */
} task_run;

static void run_task(const void *context, int64_t task, int thread)
{
    const task_run *run = context;
    const double total = run->run(run->plan, task, thread);
    if (run->totals)
        run->totals[task] = total;
}

static dnnb_status run_tasks(dnnb_stream *stream, const elementwise_job *job, int team, int64_t tasks, task_run run)
{
    void *totals = NULL;
    if (job->total)
        TRY(dnnb_workspace_array(stream, WORKSPACE_ROUTE, tasks, sizeof(double), &totals));
    run.totals = totals;
    dnnb_parallel_for(stream, team, tasks, run_task, &run);
    for (int64_t task = 0; totals && task < tasks; task++)
        *job->total += run.totals[task];
    return DNNB_OK;
}

static dnnb_dtype common_half_type(const elementwise_job *job)
{
    const dnnb_dtype type = leading_desc(job)->type;
    if (!job->takes_halves || !converts_in_kernels(job->kernels, type))
        return 0;
    for (int i = 0; i < tensor_count(job); i++)
        if (tensor_of(job, i).desc->type != type)
            return 0;
    for (int i = 0; i < job->outputs; i++)
        if (job->out[i].alpha != 1 || job->out[i].beta != 0)
            return 0;
    return type;
}

/* Whether each row of this input is one value, which the job takes without its being spread over the row. */
static bool is_repeated(const tiling *plan, int number, window place)
{
    const elementwise_job *job = plan->job;
    return job->takes_repeated && number < job->inputs && nest_stride(&plan->views[number].columns) == 0 &&
           place.columns >= (plan->halves ? MIN_REPEATED_HALVES : MIN_REPEATED_COLUMNS);
}

static plane stage_repeated(const kernel_table *kernels, matrix from, window place, dnnb_dtype type, char *buffer)
{
    const int64_t copies = MAX_VECTOR_BYTES / dtype_bytes(type);
    void *values = buffer + place.rows * MAX_VECTOR_BYTES;
    stage_in(kernels, from, (window){place.row, place.column, place.rows, 1}, (plane){values, 1});
    kernels->fill(&(strided_block){buffer, type, place.rows, copies, copies, 1}, values, 1, 0);
    return (plane){buffer, copies};
}

/* Short rows are staged unless they continue each other, so that they can be joined. */
static bool borrow_rows(const tiling *plan, int number, window place, plane *out)
{
    plane rows;
    if (!dnnb_find_rows(view_matrix(&plan->views[number], 0), place, &rows) ||
        (plan->has_short_rows && rows.stride != place.columns))
        return false;
    *out = rows;
    return true;
}

static bool borrow_plane(const tiling *plan, int number, window place, plane *out)
{
    return plan->views[number].type == plan->job->kernels->type && borrow_rows(plan, number, place, out);
}

/* Makes one row of rows that continue each other in every plane. */
static void join_rows(const elementwise_job *job, elementwise_tile *tile, const plane *planes)
{
    for (int i = 0; i < tensor_count(job); i++)
        if (planes[i].stride != tile->place.columns)
            return;
    if (job->needs_indices || tile->repeated)
        return;
    tile->place.columns *= tile->place.rows;
    tile->place.rows = 1;
}

static bool borrow_halves(const tiling *plan, window place, plane *planes)
{
    for (int i = 0; i < tensor_count(plan->job); i++)
        if (!is_repeated(plan, i, place) && !borrow_rows(plan, i, place, &planes[i]))
            return false;
    return true;
}

/* Fills in those of the tile's inputs that borrow_halves has not. */
static void read_inputs(const tiling *plan, elementwise_tile *tile, plane *in, char *scratch)
{
    const elementwise_job *job = plan->job;
    const kernel_table *kernels = job->kernels;
    const window place = tile->place;
    for (int i = 0; i < job->inputs; i++) {
        const matrix from = view_matrix(&plan->views[i], 0);
        char *buffer = scratch + i * plan->buffer_bytes;
        if (is_repeated(plan, i, place)) {
            in[i] = stage_repeated(kernels, from, place, tile->halves ? tile->halves : kernels->type, buffer);
            tile->repeated |= 1U << i;
        } else if (job->reads_halves && converts_in_kernels(kernels, from.type) &&
                   borrow_rows(plan, i, place, &in[i])) {
            tile->half_inputs |= 1U << i;
        } else if (!tile->halves && !borrow_plane(plan, i, place, &in[i])) {
            in[i] = (plane){buffer, place.columns};
            stage_in(kernels, from, place, in[i]);
        }
    }
}

static void run_tile(const tiling *plan, window place, char *scratch,
                     double *total) /* NOLINT(readability-non-const-parameter): apply adds to it */
{
    const elementwise_job *job = plan->job;
    const kernel_table *kernels = job->kernels;
    if (job->move) {
        job->move(job, view_matrix(&plan->views[0], 0), view_matrix(&plan->views[1], 0), place, scratch);
        return;
    }
    plane *in = (plane *)(scratch + tensor_count(job) * plan->buffer_bytes), *out = in + job->inputs;
    elementwise_tile tile = {.place = place, .in = in, .out = out, .indices = &plan->indices, .total = total};
    if (plan->halves && borrow_halves(plan, place, in))
        tile.halves = plan->halves;
    read_inputs(plan, &tile, in, scratch);

    const view *out_views = plan->views + job->inputs;
    char *out_buffers = scratch + job->inputs * plan->buffer_bytes;
    /* An output that needs no conversion or blending is written where it lies. */
    for (int i = 0; i < job->outputs && !tile.halves; i++) {
        out[i] = (plane){out_buffers + i * plan->buffer_bytes, place.columns};
        if (job->out[i].alpha == 1 && job->out[i].beta == 0)
            borrow_plane(plan, job->inputs + i, place, &out[i]);
    }
    join_rows(job, &tile, in);
    job->apply(job, &tile);
    for (int i = 0; i < job->outputs; i++)
        if (out[i].data == out_buffers + i * plan->buffer_bytes)
            dnnb_stage_out(kernels, view_matrix(&out_views[i], 0), place, out[i], job->out[i].alpha, job->out[i].beta);
}

/* An input with one value for each row is staged however its rows are spaced. */
static bool has_runs(const tiling *plan, int number)
{
    return plan->job->move || nest_stride(&plan->views[number].columns) != 0;
}

/* Takes the rows in pieces that are evenly spaced in every tensor, and so can be borrowed. */
static void run_in_runs(const tiling *plan, window place, char *scratch, double *total)
{
    const int64_t end = place.row + place.rows;
    for (window run = place; run.row < end; run.row += run.rows) {
        run.rows = end - run.row;
        for (int i = 0; i < tensor_count(plan->job); i++)
            if (has_runs(plan, i))
                run.rows = min(run.rows, nest_rest_of_run(&plan->views[i].rows, run.row));
        run_tile(plan, run, scratch, total);
    }
}

static double run_tiles(const void *context, int64_t task, int thread)
{
    const tiling *plan = context;
    const view *any = &plan->views[0];
    const range tiles = share(plan->tiles, plan->tasks, task);
    double total = 0;
    for (int64_t tile = tiles.begin; tile < tiles.end; tile++) {
        window place = {.row = tile / plan->tiles_per_row * plan->tile_rows,
                        .column = tile % plan->tiles_per_row * plan->tile_columns};
        place.rows = min(plan->tile_rows, any->rows.size - place.row);
        place.columns = min(plan->tile_columns, any->columns.size - place.column);
        char *scratch = plan->scratch + plan->thread_bytes * thread;
        (plan->has_long_runs ? run_in_runs : run_tile)(plan, place, scratch, &total);
    }
    return total;
}

/* Given dimensions in the order of memory, the first of those that make a single run with the last, at these strides.
 */
static int start_of_run(const axis_list *order, const int64_t *dims, const int64_t *strides)
{
    int start = (int)max(order->count - 1, 0);
    while (start > 0) {
        const int outer = order->at[start - 1], inner = order->at[start];
        if (strides[outer] != strides[inner] * dims[inner])
            break;
        start--;
    }
    return start;
}

/* The columns are as many of the first output's innermost dimensions as make a single run in every tensor. For a job
   that needs indices, those are the last dimensions, whatever the layout. The rows are the rest, in the order of the
   first tensor, so that a transposition is always one of rows against columns. */
static grouping group_dimensions(const elementwise_job *job)
{
    const dnnb_desc *out = leading_desc(job);
    axis_list order = {0};
    for (int axis = 0; axis < out->rank; axis++)
        if (out->dims[axis] > 1)
            axes_append(&order, axis);
    if (!job->needs_indices)
        dnnb_axes_sort(&order, out->strides);

    int64_t strides[DNNB_MAX_RANK];
    int first_column = 0;
    for (int i = 0; i < tensor_count(job) && order.count > 1; i++) {
        dnnb_broadcast_strides(tensor_of(job, i).desc, out->rank, strides);
        first_column = (int)max(first_column, start_of_run(&order, out->dims, strides));
    }
    grouping groups = {0};
    for (int i = 0; i < order.count; i++)
        axes_append(i < first_column ? &groups.rows : &groups.columns, order.at[i]);
    if (first_column > 0) {
        dnnb_broadcast_strides(tensor_of(job, 0).desc, out->rank, strides);
        if (strides[order.at[order.count - 1]] != 1)
            dnnb_axes_sort(&groups.rows, strides);
    }
    return groups;
}

static dnnb_status make_views(tiling *plan)
{
    const elementwise_job *job = plan->job;
    const dnnb_desc *out = leading_desc(job);
    dnnb_desc packed; /* whose offsets are the logical indices */
    if (job->needs_indices)
        TRY(dnnb_describe(&packed, DNNB_U8, out->rank, out->dims, NULL));
    const grouping groups = group_dimensions(job);
    for (int i = 0; i < tensor_count(job); i++)
        dnnb_view_init(&plan->views[i], tensor_of(job, i), out->rank, out->dims, &groups);
    if (job->needs_indices)
        dnnb_view_init(&plan->indices, dnnb_in(&packed, NULL), out->rank, out->dims, &groups);
    return DNNB_OK;
}

/* How many rows go with a tile's columns, if some tensor is to be transposed; or else 0. */
static int64_t transposed_rows(const tiling *plan, int64_t tile_elements)
{
    int64_t rows = 0;
    for (const view *each = plan->views; each < plan->views + tensor_count(plan->job); each++)
        if (nest_stride(&each->columns) != 0 && nest_is_tighter(&each->rows, &each->columns))
            rows = max(rows, min(nest_run(&each->rows), tile_elements / TRANSPOSING_WIDTH));
    return rows;
}

static void cut_tiles(tiling *plan, int64_t tile_elements, int team)
{
    const elementwise_job *job = plan->job;
    const int64_t rows = plan->views[0].rows.size, columns = plan->views[0].columns.size;
    const int64_t transposed = transposed_rows(plan, tile_elements);
    if (job->move && !transposed) {
        const int64_t widest = max(dtype_bytes(plan->views[0].type), dtype_bytes(plan->views[1].type));
        const int64_t even_share = ceil_div(rows * columns, team == 1 ? 1 : team * MIN_TILES_PER_THREAD);
        tile_elements = clamp(round_up(even_share, TRANSPOSING_WIDTH), tile_elements, MOVED_TILE_BYTES / widest);
    }
    const int64_t most_columns = tile_elements / max(transposed, 1) / TRANSPOSING_WIDTH * TRANSPOSING_WIDTH;
    plan->tile_columns = even_piece(columns, most_columns, TRANSPOSING_WIDTH);
    plan->tile_rows = min(rows, tile_elements / plan->tile_columns);
    plan->tiles_per_row = ceil_div(columns, plan->tile_columns);
    plan->tiles = plan->tiles_per_row * ceil_div(rows, plan->tile_rows);
    plan->has_short_rows = !job->needs_indices && rows > 1 && columns < MIN_BORROWED_COLUMNS;
    plan->has_long_runs = !job->has_fixed_tiles;
    for (int i = 0; i < tensor_count(job); i++)
        if (has_runs(plan, i))
            plan->has_long_runs &= nest_run(&plan->views[i].rows) * plan->tile_columns >= MIN_RUN_ELEMENTS;
}

static int64_t elements_in_a_tile(const elementwise_job *job, int team)
{
    if (job->has_one_pass) {
        const int64_t elements = leading_desc(job)->elements;
        const int64_t most = job->kernels->bytes == 4 ? ONE_PASS_TILE_BYTES / 4 : ONE_PASS_TILE_BYTES / 8;
        if (team == 1 || job->has_fixed_tiles)
            return most;
        return align_up(ceil_div(elements, round_up(ceil_div(elements, most), team)), TRANSPOSING_WIDTH);
    }
    const int fitting = L1_ELEMENTS / tensor_count(job) / TRANSPOSING_WIDTH * TRANSPOSING_WIDTH;
    return clamp(fitting, TRANSPOSING_WIDTH, ELEMENTWISE_BUFFER);
}

static int64_t tasks_for(int64_t tiles, int team)
{
    return team == 1 ? 1 : team * max(tiles / ((int64_t)team * TILES_PER_TASK), 1);
}

static dnnb_status run_staged(dnnb_stream *stream, const elementwise_job *job, int most_threads)
{
    const int64_t elements = leading_desc(job)->elements, tensors = tensor_count(job);
    const int64_t tile_elements = elements_in_a_tile(job, most_threads);
    tiling plan;
    plan.job = job;
    plan.halves = common_half_type(job);
    plan.buffer_bytes = buffer_bytes(job->kernels, min(elements, tile_elements));
    plan.thread_bytes = thread_spacing(tensors * (plan.buffer_bytes + (int64_t)sizeof(plane)));
    const int64_t scratch_bytes = plan.thread_bytes * most_threads;
    void *workspace = NULL;
    TRY(dnnb_workspace(stream, WORKSPACE_KERNEL, scratch_bytes + tensors * (int64_t)sizeof(view), &workspace));
    plan.scratch = workspace;
    plan.views = (view *)(plan.scratch + scratch_bytes);
    TRY(make_views(&plan));
    cut_tiles(&plan, tile_elements, most_threads);

    const int team = (int)min(most_threads, plan.tiles);
    plan.tasks = tasks_for(plan.tiles, team);
    return run_tasks(stream, job, team, plan.tasks, (task_run){.run = run_tiles, .plan = &plan});
}

/* Most jobs are flat: their tensors are dense in one order, so each is a single row that apply can use as it lies. That
   needs no views and no workspace, which would be most of a tiny call. */
typedef struct {
    const elementwise_job *job;
    dnnb_dtype type; /* of every tensor */
    int64_t elements, tile_elements, tiles, tasks;
} flat_tiling;

static bool lies_like(const dnnb_desc *desc, const dnnb_desc *lead)
{
    if (desc->type != lead->type || desc->elements != lead->elements || desc->rank != lead->rank)
        return false;
    for (int axis = 0; axis < lead->rank; axis++)
        if (desc->strides[axis] != lead->strides[axis] && lead->dims[axis] > 1)
            return false;
    return true;
}

static bool is_flat(const elementwise_job *job)
{
    const dnnb_desc *lead = leading_desc(job);
    if (job->move || job->needs_indices || tensor_count(job) > MAX_FLAT_TENSORS || lead->packing != PACKING_DENSE ||
        lead->span_offset != 0 || (lead->type != job->kernels->type && !common_half_type(job)))
        return false;
    for (int i = 0; i < job->inputs; i++)
        if (!lies_like(job->in[i].desc, lead))
            return false;
    for (int i = 0; i < job->outputs; i++)
        if (job->out[i].alpha != 1 || job->out[i].beta != 0 || (i > 0 && !lies_like(job->out[i].tensor.desc, lead)))
            return false;
    return true;
}

static double run_flat_tiles(const void *context, int64_t task, int thread)
{
    (void)thread;
    const flat_tiling *plan = context;
    const elementwise_job *job = plan->job;
    const range tiles = share(plan->tiles, plan->tasks, task);
    double total = 0;
    plane planes[MAX_FLAT_TENSORS];
    elementwise_tile tile = {.in = planes,
                             .out = planes + job->inputs,
                             .halves = plan->type == job->kernels->type ? 0 : plan->type,
                             .total = &total};
    for (int64_t number = tiles.begin; number < tiles.end; number++) {
        const range columns = piece(plan->elements, plan->tile_elements, number);
        tile.place = (window){0, columns.begin, 1, length(columns)};
        for (int i = 0; i < tensor_count(job); i++)
            planes[i] = (plane){advance(tensor_of(job, i).data, columns.begin, plan->type), length(columns)};
        job->apply(job, &tile);
    }
    return total;
}

dnnb_status dnnb_run_elementwise(dnnb_stream *stream, const elementwise_job *job)
{
    const dnnb_desc *lead = leading_desc(job);
    if (lead->elements == 0)
        return DNNB_OK;
    const int team = dnnb_stream_team(stream, (double)lead->elements * job->cycles_per_element);
    stream->own_kernel = job->name;
    if (!is_flat(job))
        return run_staged(stream, job, team);
    flat_tiling plan = {.job = job, .type = lead->type, .elements = lead->elements};
    plan.tile_elements = even_piece(plan.elements, elements_in_a_tile(job, team), TRANSPOSING_WIDTH);
    plan.tiles = ceil_div(plan.elements, plan.tile_elements);
    plan.tasks = min(tasks_for(plan.tiles, team), plan.tiles);
    return run_tasks(stream, job, team, plan.tasks, (task_run){.run = run_flat_tiles, .plan = &plan});
}
