/* dnnb's own product, for every type and layout: its scratch memory, and the threads' shares. plan.h has the picture,
   and tile.c the loops within a share. */
#include "primitives/product/blocked.h"

typedef struct {
    product_plan plan;
    scratch_layout layout;
    char *scratch;      /* of all the threads */
    void *partial_sums; /* [batch, parts, m, n], if k is split */
} product_run;

static plane partial_sums_at(const product_run *run, int64_t batch, int64_t part, int64_t row, int64_t column)
{
    const product_plan *plan = &run->plan;
    const int64_t first_row = (batch * plan->parts + part) * plan->m;
    return plane_at(plan->kernels, (plane){run->partial_sums, plan->n}, first_row + row, column);
}

/* Divides *number by count, and returns the remainder. A division shows in a tiny product, so 1 is spared it. */
static int64_t split_off(int64_t *number, int64_t count)
{
    if (count == 1)
        return 0;
    const int64_t remainder = *number % count;
    *number /= count;
    return remainder;
}

/* Units are numbered row-major in [batch, parts, tiles_m, tiles_n]. */
static void start_unit(const product_run *run, int64_t number, tile_task *task)
{
    const product_plan *plan = &run->plan;
    window *tile = &task->tile;
    tile->column = split_off(&number, plan->tiles_n) * plan->tile_n;
    tile->row = split_off(&number, plan->tiles_m) * plan->tile_m;
    tile->columns = min(plan->tile_n, plan->n - tile->column);
    tile->rows = min(plan->tile_m, plan->m - tile->row);

    const int64_t part = split_off(&number, plan->parts), first_term = plan->problem->terms.begin;
    const range terms = share(plan->k, plan->parts, part);
    task->terms = (range){first_term + terms.begin, first_term + terms.end};
    task->batch = number;
    task->operands = factors_of(plan->problem, task->batch, plan->swapped);
    task->sums = plan->parts > 1 ? partial_sums_at(run, task->batch, part, tile->row, tile->column)
                                 : (plane){buffer_of(task, SUMS), run->layout.sums_stride};
}

static void run_units(const void *context, int64_t number, int thread)
{
    const product_run *run = context;
    const range units = share(run->plan.units, run->plan.tasks, number);
    tile_task task = {
        .plan = &run->plan, .layout = &run->layout, .scratch = run->scratch + thread * run->layout.thread_bytes};
    for (int64_t unit = units.begin; unit < units.end; unit++) {
        start_unit(run, unit, &task);
        dnnb_multiply_tile(&task);
    }
}

/* The parts of each batch are added up in this many bands of rows. */
static int64_t band_count(const product_plan *plan)
{
    return min(plan->m, plan->team);
}

/* Adds up the parts of one band of one batch, always in the same order, and writes it back. */
static void add_parts(const void *context, int64_t number, int thread)
{
    (void)thread;
    const product_run *run = context;
    const product_plan *plan = &run->plan;
    const int64_t batch = number / band_count(plan);
    const range rows = share(plan->m, band_count(plan), number % band_count(plan));
    const window place = {rows.begin, 0, length(rows), plan->n};
    const strided_block sums =
        as_strided_block(plan->kernels, partial_sums_at(run, batch, 0, place.row, 0), place.rows, place.columns);
    for (int64_t part = 1; part < plan->parts; part++)
        plan->kernels->store(&sums, partial_sums_at(run, batch, part, place.row, 0), 1, 1);
    dnnb_write_back(plan, batch, factors_of(plan->problem, batch, plan->swapped).c, place, sums);
}

static void lay_out_scratch(const product_plan *plan, scratch_layout *layout)
{
    const kernel_table *kernels = plan->kernels;
    const factors operands = factors_of(plan->problem, 0, plan->swapped);
    /* Runs of an operand that is used in place can cut blocks short, and so make more of them. */
    layout->keeps_a = plan->nc < plan->tile_n || operands.b.columns->depth > 1 || operands.c.columns->depth > 1;
    layout->keeps_sums =
        plan->kc < plan->k || operands.a.columns->depth > 1 || operands.b.rows->depth > 1 || plan->parts > 1;
    const int64_t kc_words = plan->terms_per_word == 1 ? plan->kc : ceil_div(plan->kc, plan->terms_per_word);
    layout->a_stride = staggered_stride(kernels, kc_words);
    layout->sums_stride = staggered_stride(kernels, layout->keeps_sums ? plan->tile_n : plan->nc);

    const int64_t block_of_a = plan->mc * layout->a_stride;
    const int64_t block_of_b =
        plan->dots ? plan->nc * layout->a_stride : round_up(plan->nc, kernels->nr) * panel_rows(kc_words);
    int64_t words[BUFFERS] = {0};
    if (plan->pack_a)
        words[PACKED_A] = layout->keeps_a ? plan->tile_m * layout->a_stride : block_of_a;
    if (plan->pack_b)
        words[PACKED_B] = block_of_b;
    if (plan->buffer_c && plan->parts == 1)
        words[SUMS] = (layout->keeps_sums ? plan->tile_m : plan->mc) * layout->sums_stride;
    if (plan->terms_per_word > 1)
        words[SECOND_TERMS] = max(block_of_a, block_of_b);

    int64_t bytes = 0;
    for (int i = 0; i < BUFFERS; i++) {
        layout->offsets[i] = bytes;
        bytes += buffer_bytes(kernels, words[i]);
    }
    layout->thread_bytes = thread_spacing(bytes);
}

dnnb_status dnnb_product_blocked(dnnb_stream *stream, const product *problem)
{
    product_run run;
    const product_plan *plan = &run.plan;
    dnnb_plan_product(stream, problem, &run.plan);
    lay_out_scratch(plan, &run.layout);

    const int64_t batch = problem->c.batch.size;
    const int64_t partial_words = plan->parts > 1 ? batch * plan->parts * plan->m * plan->n : 0;
    const int64_t partial_bytes = buffer_bytes(plan->kernels, partial_words);
    const int64_t bytes = partial_bytes + plan->team * run.layout.thread_bytes;
    TRY(dnnb_workspace(stream, WORKSPACE_KERNEL, max(bytes, 1), &run.partial_sums)); /* never NULL, to add offsets to */
    run.scratch = (char *)run.partial_sums + partial_bytes;
    stream->own_kernel = plan->dots ? "gemm_dots" : "gemm";

    dnnb_parallel_for(stream, plan->team, plan->tasks, run_units, &run);
    if (plan->parts > 1) {
        const int team = dnnb_stream_team(stream, (double)partial_words);
        dnnb_parallel_for(stream, team, batch * band_count(plan), add_parts, &run);
    }
    return DNNB_OK;
}
