#include "primitives/frame/elementwise.h"

enum {
    /* A tile of each tensor fits in L1 together, up to this many elements in all. */
    L1_ELEMENTS = 6144,
    MAX_TILE_ELEMENTS = 2048,
    TRANSPOSING_WIDTH = 64, /* so that a tile uses whole cache lines on both sides */
    TILES_PER_TASK = 64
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

typedef struct {
    const elementwise_job *job;
    view *views; /* of each tensor */
    view indices;
    int64_t tile_rows, tile_columns, tiles_per_row, tiles, tasks;

    /* A thread's scratch has a buffer for each tensor, and then a plane for each. */
    char *scratch;
    int64_t buffer_bytes, thread_bytes;
} tiling;

static void run_tile(const tiling *plan, window place, char *scratch)
{
    const elementwise_job *job = plan->job;
    const kernel_table *kernels = job->kernels;
    plane *in = (plane *)(scratch + tensor_count(job) * plan->buffer_bytes), *out = in + job->inputs;
    const view *out_views = plan->views + job->inputs;
    char *out_buffers = scratch + job->inputs * plan->buffer_bytes;

    /* An output that needs no conversion or blending is written where it lies. */
    for (int i = 0; i < job->outputs; i++) {
        out[i] = (plane){out_buffers + i * plan->buffer_bytes, place.columns};
        if (job->out[i].alpha == 1 && job->out[i].beta == 0)
            dnnb_stage_borrow(kernels, view_matrix(&out_views[i], 0), place, &out[i]);
    }
    if (!job->apply && out[0].data != out_buffers) {
        stage_in(kernels, view_matrix(&plan->views[0], 0), place, out[0]);
        return;
    }
    for (int i = 0; i < job->inputs; i++) {
        const plane buffer = {scratch + i * plan->buffer_bytes, place.columns};
        in[i] = stage_read(kernels, view_matrix(&plan->views[i], 0), place, buffer);
    }
    if (job->apply)
        job->apply(job, &(elementwise_tile){.place = place, .in = in, .out = out, .indices = &plan->indices});
    for (int i = 0; i < job->outputs; i++)
        if (out[i].data == out_buffers + i * plan->buffer_bytes)
            dnnb_stage_out(kernels, view_matrix(&out_views[i], 0), place, job->apply ? out[i] : in[0],
                           job->out[i].alpha, job->out[i].beta);
}

static void run_tiles(const void *context, int64_t task, int thread)
{
    const tiling *plan = context;
    const view *any = &plan->views[0];
    const range tiles = share(plan->tiles, plan->tasks, task);
    for (int64_t tile = tiles.begin; tile < tiles.end; tile++) {
        window place = {.row = tile / plan->tiles_per_row * plan->tile_rows,
                        .column = tile % plan->tiles_per_row * plan->tile_columns};
        place.rows = min(plan->tile_rows, any->rows.size - place.row);
        place.columns = min(plan->tile_columns, any->columns.size - place.column);
        run_tile(plan, place, plan->scratch + plan->thread_bytes * thread);
    }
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

/* The columns are as many of the first output's innermost dimensions as make a single run in every tensor, and in the
   indices. The rows are the rest, in the order of the first tensor, so that a transposition is always one of rows
   against columns. */
static grouping group_dimensions(const elementwise_job *job, const dnnb_desc *packed)
{
    const dnnb_desc *out = job->out[0].tensor.desc;
    axis_list order = {0};
    for (int axis = 0; axis < out->rank; axis++)
        if (out->dims[axis] > 1)
            axes_append(&order, axis);
    dnnb_axes_sort(&order, out->strides);

    int64_t strides[DNNB_MAX_RANK];
    int first_column = packed ? start_of_run(&order, out->dims, packed->strides) : 0;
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
    const dnnb_desc *out = job->out[0].tensor.desc;
    dnnb_desc packed; /* whose offsets are the logical indices */
    if (job->needs_indices)
        TRY(dnnb_desc_init(&packed, DNNB_U8, out->rank, out->dims, NULL));
    const grouping groups = group_dimensions(job, job->needs_indices ? &packed : NULL);
    for (int i = 0; i < tensor_count(job); i++)
        dnnb_view_init(&plan->views[i], tensor_of(job, i), out->rank, out->dims, &groups);
    if (job->needs_indices)
        dnnb_view_init(&plan->indices, dnnb_in(&packed, NULL), out->rank, out->dims, &groups);
    return DNNB_OK;
}

static void cut_tiles(tiling *plan, int64_t tile_elements)
{
    bool transposes = false;
    for (const view *each = plan->views; each < plan->views + tensor_count(plan->job); each++)
        transposes |= nest_stride(&each->columns) != 0 && nest_is_tighter(&each->rows, &each->columns);
    const int64_t rows = plan->views[0].rows.size, columns = plan->views[0].columns.size;
    plan->tile_columns = min(columns, transposes ? TRANSPOSING_WIDTH : tile_elements);
    plan->tile_rows = min(rows, tile_elements / plan->tile_columns);
    plan->tiles_per_row = ceil_div(columns, plan->tile_columns);
    plan->tiles = plan->tiles_per_row * ceil_div(rows, plan->tile_rows);
}

dnnb_status dnnb_run_elementwise(dnnb_stream *stream, const elementwise_job *job)
{
    const int64_t elements = job->out[0].tensor.desc->elements, tensors = tensor_count(job);
    if (elements == 0)
        return DNNB_OK;
    const int64_t fitting = L1_ELEMENTS / tensors / TRANSPOSING_WIDTH * TRANSPOSING_WIDTH;
    const int64_t tile_elements = clamp(fitting, TRANSPOSING_WIDTH, MAX_TILE_ELEMENTS);
    const int most_threads = dnnb_stream_team(stream, (double)elements * job->cycles_per_element);

    tiling plan;
    plan.job = job;
    plan.buffer_bytes = buffer_bytes(job->kernels, min(elements, tile_elements));
    plan.thread_bytes = thread_spacing(tensors * (plan.buffer_bytes + (int64_t)sizeof(plane)));
    const int64_t scratch_bytes = plan.thread_bytes * most_threads;
    void *workspace = NULL;
    TRY(dnnb_workspace(stream, WORKSPACE_KERNEL, scratch_bytes + tensors * (int64_t)sizeof(view), &workspace));
    plan.scratch = workspace;
    plan.views = (view *)(plan.scratch + scratch_bytes);
    TRY(make_views(&plan));
    cut_tiles(&plan, tile_elements);

    const int team = (int)min(most_threads, plan.tiles);
    plan.tasks = team * max(plan.tiles / ((int64_t)team * TILES_PER_TASK), 1);
    stream->own_kernel = job->name;
    dnnb_parallel_for(stream, team, plan.tasks, run_tiles, &plan);
    return DNNB_OK;
}
