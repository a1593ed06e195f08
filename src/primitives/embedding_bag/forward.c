/* A task has some bags, and if those are few, some of their columns. */
#include "primitives/embedding_bag/embedding_bag.h"
#include "runtime/team.h"

enum {
    BLOCK = 2048,    /* results at a time, in L1 */
    MIN_SLICE = 128, /* columns for each thread that shares a bag */
    CYCLES_PER_ENTRY = 8,
    BYTES_PER_CYCLE = 16
};

typedef struct {
    const bag_problem *problem;
    const kernel_table *kernels;
    segment_list bags;
    view table, y, max_indices;
    int64_t parts, slices;
} bag_pass;

static void reduce_block(const bag_pass *pass, window place)
{
    const dnnb_embedding_bag_options *options = &pass->problem->options;
    const kernel_table *kernels = pass->kernels;
    const matrix table = view_matrix(&pass->table, 0), y = view_matrix(&pass->y, 0);
    _Alignas(CACHE_LINE) double results[BLOCK];
    const strided_block from = {.data = matrix_at(table, 0, place.column),
                                .type = table.type,
                                .columns = place.columns,
                                .row_stride = nest_stride(table.rows),
                                .column_stride = nest_stride(table.columns)};
    const strided_block to = writable_rows(kernels, y, place, options->alpha != 1 || options->beta != 0, results);
    const segment_list bags = some_segments(pass->bags, (range){place.row, place.row + place.rows});
    if (options->mode == DNNB_EMBEDDING_BAG_MAX) {
        _Alignas(CACHE_LINE) int64_t rows[BLOCK];
        const plane winners = {pass->max_indices.data ? rows : NULL, place.columns};
        kernels->segments->max_segments(&from, &bags, &to, winners);
        if (winners.data)
            dnnb_write_indices(view_matrix(&pass->max_indices, 0), place, winners);
    } else {
        kernels->segments->sum_segments(&from, &bags, &to);
    }
    if (to.data == results)
        dnnb_stage_out(kernels, y, place, (plane){results, place.columns}, options->alpha, options->beta);
}

static void reduce_part(const void *context, int64_t task, int thread)
{
    (void)thread;
    const bag_pass *pass = context;
    const range bags = dnnb_share_of_bags(&pass->bags, pass->parts, task / pass->slices);
    const range columns = share(pass->y.columns.size, pass->slices, task % pass->slices);
    for (int64_t column = columns.begin; column < columns.end; column += BLOCK) {
        const int64_t width = min(BLOCK, columns.end - column), most = BLOCK / width;
        for (int64_t bag = bags.begin; bag < bags.end; bag += most)
            reduce_block(pass, (window){bag, column, min(most, bags.end - bag), width});
    }
}

dnnb_status dnnb_run_bags_forward(dnnb_stream *stream, const bag_problem *problem)
{
    const dnnb_embedding_bag_options *options = &problem->options;
    const bool needs_f64 = ANY_IS_F64(problem->table.desc, problem->weights.desc, problem->y.desc) ||
                           !fits_f32(options->alpha) || !fits_f32(options->beta);
    bag_pass pass = {.problem = problem, .kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32)};
    bag_list bags;
    TRY(dnnb_read_bags(stream, problem, pass.kernels, &bags));
    if (problem->y.desc->elements == 0)
        return DNNB_OK;
    pass.bags = bags.segments;
    view_rows(&pass.table, problem->table);
    view_rows(&pass.y, as_input(problem->y));
    view_rows(&pass.max_indices, problem->max_indices);

    const int64_t width = pass.y.columns.size;
    const double row_cycles = CYCLES_PER_ENTRY + (double)width * (double)dtype_bytes(pass.table.type) / BYTES_PER_CYCLE;
    const int team = dnnb_stream_team(stream, (double)(pass.bags.rows.count + problem->bags) * row_cycles);
    pass.parts = min(team, problem->bags);
    pass.slices = clamp(width / MIN_SLICE, 1, team / pass.parts);
    stream->own_kernel = "embedding_bag";
    dnnb_parallel_for(stream, team, pass.parts * pass.slices, reduce_part, &pass);
    return DNNB_OK;
}
