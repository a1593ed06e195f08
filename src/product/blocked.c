/* dnnb's own product, for every type and layout: its scratch memory, and the threads' shares. plan.h has the picture,
   and tile.c the loops within a share. */
#include "product/shared.h"

typedef struct {
    product_plan plan;
    scratch_layout layout;
    char *scratch;      /* of all the threads */
    void *partial_sums; /* [batch, parts, m, n], if sums outlive their task */
    shared_slabs shared;
} product_run;

/* Of the partial sums. */
static const kernel_table *total_kernels(const product_plan *plan)
{
    return plan->widens ? dnnb_kernels(IN_F64) : plan->kernels;
}

static plane partial_sums_at(const product_run *run, int64_t batch, int64_t part, int64_t row, int64_t column)
{
    const product_plan *plan = &run->plan;
    const int64_t first_row = (batch * plan->parts + part) * plan->m;
    return plane_at(total_kernels(plan), (plane){run->partial_sums, plan->n}, first_row + row, column);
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

/* totals = sums + beta * totals, for the task's tile. */
static void add_to_totals(const tile_task *task, plane totals, double beta)
{
    enum { PIECE = 1024 };
    const kernel_table *kernels = task->plan->kernels, *f64 = dnnb_kernels(IN_F64);
    double widened[PIECE];
    for (int64_t row = 0; row < task->tile.rows; row++)
        for (int64_t column = 0; column < task->tile.columns; column += PIECE) {
            const int64_t count = min(PIECE, task->tile.columns - column);
            const strided_block from = as_strided_block(kernels, plane_at(kernels, task->sums, row, column), 1, count);
            const strided_block to = as_strided_block(f64, plane_at(f64, totals, row, column), 1, count);
            f64->load(&from, as_panels(f64, (plane){widened, count}));
            f64->store(&to, (plane){widened, count}, 1, beta);
        }
}

static void multiply_in_spans(tile_task *task, plane totals)
{
    const range all = task->terms;
    for (int64_t first = all.begin; first < all.end; first += task->plan->span) {
        task->terms = task->slab = (range){first, min(first + task->plan->span, all.end)};
        dnnb_sum_tile(task);
        add_to_totals(task, totals, first > all.begin);
    }
}

/* Units are numbered row-major in [batch, parts, tiles_m, tiles_n]. */
static void run_unit(const product_run *run, int64_t number, tile_task *task)
{
    const product_plan *plan = &run->plan;
    window *tile = &task->tile;
    tile->column = split_off(&number, plan->tiles_n) * plan->tile_n;
    tile->row = split_off(&number, plan->tiles_m) * plan->tile_m;
    tile->columns = min(plan->tile_n, plan->n - tile->column);
    tile->rows = min(plan->tile_m, plan->m - tile->row);

    const int64_t part = split_off(&number, plan->parts);
    task->terms = task->slab = terms_of_part(plan, part);
    task->batch = number;
    task->operands = operands_of(plan, task->batch);
    task->sums = (plane){buffer_of(task, SUMS), run->layout.sums_stride};
    if (shares_any(plan))
        dnnb_find_shared(&run->shared, part, task);

    if (sums_outlive_task(plan)) {
        const plane partial = partial_sums_at(run, task->batch, part, tile->row, tile->column);
        if (plan->widens) {
            multiply_in_spans(task, partial);
        } else {
            task->sums = partial;
            dnnb_sum_tile(task);
        }
    } else if (plan->widens) {
        const plane totals = {buffer_of(task, TOTALS), plan->tile_n};
        multiply_in_spans(task, totals);
        dnnb_write_back(plan, task->batch, task->operands.c, *tile,
                        as_strided_block(total_kernels(plan), totals, tile->rows, tile->columns));
    } else {
        dnnb_sum_tile(task);
    }
}

/* The calling thread has just written all this. Met one after another, the misses take a microsecond. */
static void fetch_description(const product_run *run)
{
    for (size_t byte = 0; byte < sizeof *run; byte += CACHE_LINE)
        __builtin_prefetch((const char *)run + byte);
    const product *problem = run->plan.problem;
    const view *const views[] = {&problem->a, &problem->b, &problem->c};
    for (int i = 0; i < COUNT_OF(views); i++) {
        const nest *const indices[] = {&views[i]->batch, &views[i]->rows, &views[i]->columns};
        for (int j = 0; j < COUNT_OF(indices); j++) {
            __builtin_prefetch(indices[j]);
            __builtin_prefetch(&indices[j]->loops[0].stride);
        }
        __builtin_prefetch(views[i]);
    }
    __builtin_prefetch(&problem->alpha);
    __builtin_prefetch(&problem->output_kernel);
}

static void run_units(const void *context, int64_t number, int thread)
{
    const product_run *run = context;
    if (thread > 0)
        fetch_description(run);
    const range units = share(run->plan.units, run->plan.tasks, number);
    tile_task task = {
        .plan = &run->plan, .layout = &run->layout, .scratch = run->scratch + thread * run->layout.thread_bytes};
    for (int64_t unit = units.begin; unit < units.end; unit++)
        run_unit(run, unit, &task);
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
        as_strided_block(total_kernels(plan), partial_sums_at(run, batch, 0, place.row, 0), place.rows, place.columns);
    for (int64_t part = 1; part < plan->parts; part++)
        total_kernels(plan)->store(&sums, partial_sums_at(run, batch, part, place.row, 0), 1, 1);
    dnnb_write_back(plan, batch, factors_of(plan->problem, batch, plan->swapped).c, place, sums);
}

static void lay_out_scratch(const product_plan *plan, scratch_layout *layout)
{
    const kernel_table *kernels = plan->kernels;
    const factors operands = factors_of(plan->problem, 0, plan->swapped);
    const int64_t nc = widest_nc(plan);
    /* Runs of an operand that is used in place can cut blocks short, and so make more of them. */
    layout->keeps_a = nc < plan->tile_n || operands.b.columns->depth > 1 || operands.c.columns->depth > 1;
    layout->keeps_sums = plan->kc < plan->k || operands.a.columns->depth > 1 || operands.b.rows->depth > 1 ||
                         plan->parts > 1 || plan->widens;
    const int64_t kc_words = packed_words(plan->microkernel, plan->kc);
    layout->a_stride = staggered_stride(kernels, kc_words);
    const int64_t sums_width = layout->keeps_sums ? plan->tile_n : nc;
    layout->sums_stride = plan->dots ? sums_width : staggered_stride(kernels, sums_width);

    const int64_t block_of_a = plan->mc * layout->a_stride;
    const int64_t block_of_b = plan->dots ? nc * layout->a_stride : round_up(nc, kernels->nr) * panel_rows(kc_words);
    int64_t words[BUFFERS] = {0};
    if (packs_own_a(plan))
        words[PACKED_A] = layout->keeps_a ? plan->tile_m * layout->a_stride : block_of_a;
    if (packs_own_b(plan))
        words[PACKED_B] = block_of_b;
    if (plan->buffer_c && (!sums_outlive_task(plan) || plan->widens))
        words[SUMS] = (layout->keeps_sums ? plan->tile_m : plan->mc) * layout->sums_stride;
    if (plan->widens && plan->parts == 1)
        words[TOTALS] = plan->tile_m * plan->tile_n * (int64_t)sizeof(double) / kernels->bytes;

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
    const int64_t partial_words = sums_outlive_task(plan) ? batch * plan->parts * plan->m * plan->n : 0;
    const int64_t partial_bytes = buffer_bytes(total_kernels(plan), partial_words);
    const int64_t scratch_bytes = plan->team * run.layout.thread_bytes;
    const int64_t bytes = partial_bytes + scratch_bytes + (shares_any(plan) ? dnnb_shared_bytes(plan) : 0);
    TRY(dnnb_workspace(stream, WORKSPACE_KERNEL, max(bytes, 1), &run.partial_sums)); /* never NULL, to add offsets to */
    run.scratch = (char *)run.partial_sums + partial_bytes;
    run.shared = (shared_slabs){.plan = plan, .data = run.scratch + scratch_bytes};
    stream->own_kernel = plan->dots ? plan->microkernel->name_of_dots : plan->microkernel->name;

    for (; run.shared.number < plan->slabs; run.shared.number++) {
        if (shares_any(plan))
            dnnb_pack_shared(stream, &run.shared);
        dnnb_parallel_for(stream, plan->team, plan->tasks, run_units, &run);
    }
    if (plan->parts > 1) {
        const int team = dnnb_stream_team(stream, (double)partial_words);
        dnnb_parallel_for(stream, team, batch * band_count(plan), add_parts, &run);
    }
    return DNNB_OK;
}
