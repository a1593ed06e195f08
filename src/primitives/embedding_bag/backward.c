/* dtable is a scatter-add of each bag's dy. dweights is the dot product of each entry's row with that dy. */
#include <string.h>

#include "primitives/embedding_bag/embedding_bag.h"
#include "runtime/team.h"

enum { BLOCK = 2048, MAX_BLOCK_COLUMNS = 256, CYCLES_PER_ENTRY = 16 };

typedef struct {
    const kernel_table *kernels;
    const bag_list *bags;
    view table, dy;
    double *dots; /* for each token */
    int64_t parts;
} weight_pass;

/* For some entries of one bag, whose columns fill at most a BLOCK. */
static void add_dots(const weight_pass *pass, range entries, range columns, plane dy)
{
    const kernel_table *kernels = pass->kernels;
    _Alignas(CACHE_LINE) double buffers[2][BLOCK];
    const plane picked = {buffers[0], length(columns)};
    dnnb_pick_rows(&(named_rows){view_matrix(&pass->table, 0), sublist(pass->bags->segments.rows, entries), columns},
                   picked);
    row_tile tile = {
        .rows = length(entries), .terms = length(columns), .diagonal = length(columns), .in = {picked, dy}};
    if (pass->table.type != kernels->type) {
        strided_block block = as_strided_block(kernels, picked, tile.rows, tile.terms);
        block.type = pass->table.type;
        tile.in[0].data = buffers[1];
        kernels->load(&block, as_panels(kernels, tile.in[0]));
    }
    row_total sums[MAX_TILE_ROWS];
    kernels->dot(&tile, sums);
    for (int64_t entry = entries.begin; entry < entries.end; entry++)
        pass->dots[pass->bags->tokens ? pass->bags->tokens[entry] : entry] += sums[entry - entries.begin].real;
}

static void dot_part(const void *context, int64_t part, int thread)
{
    (void)thread;
    const weight_pass *pass = context;
    const int64_t *starts = pass->bags->segments.starts, width = pass->dy.columns.size;
    const range bags = dnnb_share_of_bags(&pass->bags->segments, pass->parts, part);
    _Alignas(CACHE_LINE) double buffer[MAX_BLOCK_COLUMNS];
    for (int64_t bag = bags.begin; bag < bags.end; bag++)
        for (int64_t column = 0; column < width; column += MAX_BLOCK_COLUMNS) {
            const range columns = {column, min(column + MAX_BLOCK_COLUMNS, width)};
            const plane dy = stage_read(pass->kernels, view_matrix(&pass->dy, 0),
                                        (window){bag, column, 1, length(columns)}, (plane){buffer, 0});
            const int64_t most = min(BLOCK / length(columns), MAX_TILE_ROWS);
            for (int64_t entry = starts[bag]; entry < starts[bag + 1]; entry += most)
                add_dots(pass, (range){entry, min(entry + most, starts[bag + 1])}, columns, (plane){dy.data, 0});
        }
}

/* dots has room for all the indices. */
static void find_dweights(dnnb_stream *stream, const bag_problem *problem, const bag_list *bags, double *dots)
{
    const int64_t count = problem->indices.desc->elements;
    const bool needs_f64 = ANY_IS_F64(problem->table.desc, problem->weights.desc, problem->dy.desc,
                                      problem->dtable.desc, problem->dweights.desc);
    weight_pass pass = {.kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32), .bags = bags, .dots = dots};
    view_rows(&pass.table, problem->table);
    view_rows(&pass.dy, problem->dy);
    memset(dots, 0, (size_t)count * sizeof *dots);
    const int team = dnnb_stream_team(stream, (double)count * (CYCLES_PER_ENTRY + (double)pass.dy.columns.size / 2));
    pass.parts = team;
    dnnb_parallel_for(stream, team, pass.parts, dot_part, &pass);
    view line;
    dnnb_stage_out(dnnb_kernels(IN_F64), view_by_token(&line, as_input(problem->dweights)), (window){0, 0, 1, count},
                   (plane){dots, 0}, problem->options.alpha, problem->options.beta_dweights);
}

/* These two list the rows that get a gradient, and the bag that each gets it from. */
static index_list list_entries(const segment_list *bags, int64_t *sources, double *shares)
{
    const range entries = {bags->starts[0], bags->starts[bags->count]};
    for (int64_t bag = 0; bag < bags->count; bag++)
        for (int64_t entry = bags->starts[bag]; entry < bags->starts[bag + 1]; entry++) {
            sources[entry - entries.begin] = bag;
            if (bags->averages)
                shares[entry - entries.begin] = 1 / (double)(bags->starts[bag + 1] - bags->starts[bag]);
        }
    return length(entries) > 0 ? sublist(bags->rows, entries) : (index_list){.type = DNNB_S64};
}

static index_list list_winners(const segment_list *bags, dnnb_input max_indices, int64_t *sources, int64_t *rows)
{
    const int64_t width = max_indices.desc->dims[1];
    const axis_list order = axes_between(0, 2);
    dnnb_copy_indices(max_indices, &order, rows);
    int64_t count = 0;
    for (int64_t bag = 0; bag < bags->count; bag++)
        for (int64_t column = 0; column < width && bags->starts[bag + 1] > bags->starts[bag]; column++) {
            sources[count] = bag;
            rows[count++] = rows[bag * width + column];
        }
    return (index_list){rows, DNNB_S64, count};
}

/* sources and spare each have a word for each of the indices. */
static dnnb_status find_dtable(dnnb_stream *stream, const bag_problem *problem, const segment_list *bags,
                               int64_t *sources, void *spare)
{
    const dnnb_input max_indices = problem->max_indices;
    const bool has_few_winners = max_indices.desc && max_indices.desc->elements < bags->rows.count;
    const index_list rows =
        has_few_winners ? list_winners(bags, max_indices, sources, spare) : list_entries(bags, sources, spare);
    view dtable, dy, winners;
    view_rows(&dtable, as_input(problem->dtable));
    view_rows(&dy, problem->dy);
    view_rows(&winners, max_indices);
    const double *weights = bags->weights ? (const double *)bags->weights + bags->starts[0] : NULL;
    const indexed_job job = {view_matrix(&dtable, 0), view_matrix(&dy, 0), rows, problem->options.beta_dtable};
    return dnnb_run_scatter_add(stream, &job,
                                &(scatter_terms){.alpha = problem->options.alpha,
                                                 .skipped_row = -1,
                                                 .sources = sources,
                                                 .weights = bags->averages ? spare : weights,
                                                 .winners = winners.data ? view_matrix(&winners, 0) : (matrix){0}});
}

dnnb_status dnnb_run_bags_backward(dnnb_stream *stream, const bag_problem *problem)
{
    bag_list bags;
    /* An empty bag's 0 names no row of an empty table. */
    TRY(dnnb_check_lengths("max_indices", problem->max_indices, max(problem->table.desc->dims[0] - 1, 0)));
    TRY(dnnb_read_bags(stream, problem, dnnb_kernels(IN_F64), &bags));
    const int64_t count = problem->indices.desc->elements;
    void *workspace = NULL;
    TRY(dnnb_workspace_array(stream, WORKSPACE_PIECES, count + 1, sizeof(int64_t) + sizeof(double), &workspace));
    double *values = workspace;
    stream->own_kernel = "embedding_bag_backward";
    if (problem->dtable.desc)
        TRY(find_dtable(stream, problem, &bags.segments, (int64_t *)(values + count), values));
    if (problem->dweights.desc && count > 0)
        find_dweights(stream, problem, &bags, values);
    return DNNB_OK;
}
