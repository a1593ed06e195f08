#include "primitives/frame/elementwise.h"

#include "support/parallel.h"

enum {
    TILE_ELEMENTS = 2048,   /* two inputs and an output fit in L1 */
    TRANSPOSING_WIDTH = 64, /* so that a tile uses whole cache lines on both sides */
    TILES_PER_TASK = 64
};

typedef struct {
    const elementwise_job *job;
    view in[MAX_TILE_INPUTS], out;
    int64_t tile_rows, tile_columns, tiles_per_row, tiles, tasks;
    int64_t buffer_bytes, thread_bytes;
    char *buffers;
} tiling;

static void run_tile(const tiling *plan, window place, char *buffers)
{
    const elementwise_job *job = plan->job;
    const matrix out = view_matrix(&plan->out, 0);
    row_tile tile = {.rows = place.rows, .terms = place.columns, .diagonal = place.columns};
    tile.out = (plane){buffers + job->inputs * plan->buffer_bytes, place.columns};
    const bool in_situ = job->alpha == 1 && job->beta == 0 && dnnb_stage_borrow(job->kernels, out, place, &tile.out);
    if (in_situ && !job->apply) {
        stage_in(job->kernels, view_matrix(&plan->in[0], 0), place, tile.out);
        return;
    }
    for (int i = 0; i < job->inputs; i++)
        tile.in[i] = stage_read(job->kernels, view_matrix(&plan->in[i], 0), place,
                                (plane){buffers + i * plan->buffer_bytes, place.columns});
    if (job->apply)
        job->apply(job, &tile);
    if (!in_situ)
        dnnb_stage_out(job->kernels, out, place, job->apply ? tile.out : tile.in[0], job->alpha, job->beta);
}

static void run_tiles(const void *context, int64_t task, int thread)
{
    const tiling *plan = context;
    const range tiles = share(plan->tiles, plan->tasks, task);
    char *buffers = plan->buffers + plan->thread_bytes * thread;
    for (int64_t tile = tiles.begin; tile < tiles.end; tile++) {
        window place = {tile / plan->tiles_per_row * plan->tile_rows, tile % plan->tiles_per_row * plan->tile_columns,
                        0, 0};
        place.rows = min(plan->tile_rows, plan->out.rows.size - place.row);
        place.columns = min(plan->tile_columns, plan->out.columns.size - place.column);
        run_tile(plan, place, buffers);
    }
}

/* The columns are as many of the output's innermost dimensions as make a single run in every tensor. The rows are the
   rest, in the order of the first input, so that a transposition is always one of rows against columns. */
static grouping group_dimensions(const elementwise_job *job)
{
    const dnnb_desc *out = job->out.desc;
    int64_t strides[MAX_TILE_INPUTS + 1][DNNB_MAX_RANK];
    for (int i = 0; i <= job->inputs; i++)
        dnnb_broadcast_strides(i < job->inputs ? job->in[i].desc : out, out->rank, strides[i]);
    axis_list order = {0};
    for (int axis = 0; axis < out->rank; axis++)
        if (out->dims[axis] > 1)
            axes_append(&order, axis);
    dnnb_axes_sort(&order, strides[job->inputs]);

    int split = (int)max(order.count - 1, 0);
    for (bool continues = true; continues && split > 0; split -= continues)
        for (int i = 0; i <= job->inputs; i++)
            continues &= strides[i][order.at[split - 1]] == strides[i][order.at[split]] * out->dims[order.at[split]];
    grouping groups = {0};
    for (int i = 0; i < order.count; i++)
        axes_append(i < split ? &groups.rows : &groups.columns, order.at[i]);
    if (split > 0 && strides[0][order.at[order.count - 1]] != 1)
        dnnb_axes_sort(&groups.rows, strides[0]);
    return groups;
}

dnnb_status dnnb_run_elementwise(dnnb_stream *stream, const elementwise_job *job)
{
    const dnnb_desc *out = job->out.desc;
    if (out->elements == 0)
        return DNNB_OK;
    tiling plan;
    plan.job = job;
    const grouping groups = group_dimensions(job);
    dnnb_view_init(&plan.out, as_input(job->out), out->rank, out->dims, &groups);
    bool transposes = false;
    for (int i = 0; i < job->inputs; i++) {
        dnnb_view_init(&plan.in[i], job->in[i], out->rank, out->dims, &groups);
        transposes |= nest_stride(&plan.in[i].columns) != 0 && nest_is_tighter(&plan.in[i].rows, &plan.in[i].columns);
    }
    plan.tile_columns = min(plan.out.columns.size, transposes ? TRANSPOSING_WIDTH : TILE_ELEMENTS);
    plan.tile_rows = min(plan.out.rows.size, TILE_ELEMENTS / plan.tile_columns);
    plan.tiles_per_row = ceil_div(plan.out.columns.size, plan.tile_columns);
    plan.tiles = plan.tiles_per_row * ceil_div(plan.out.rows.size, plan.tile_rows);
    plan.buffer_bytes = buffer_bytes(job->kernels, plan.tile_rows * plan.tile_columns);
    plan.thread_bytes = thread_spacing(plan.buffer_bytes * (job->inputs + 1));

    const int team = (int)min(dnnb_stream_team(stream, (double)out->elements * job->cycles_per_element), plan.tiles);
    plan.tasks = team * max(plan.tiles / ((int64_t)team * TILES_PER_TASK), 1);
    void *workspace = NULL;
    TRY(dnnb_workspace(stream, WORKSPACE_KERNEL, plan.thread_bytes * team, &workspace));
    plan.buffers = workspace;
    stream->own_kernel = job->name;
    dnnb_parallel_for(team, plan.tasks, run_tiles, &plan);
    return DNNB_OK;
}
