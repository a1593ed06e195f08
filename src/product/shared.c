#include "product/shared.h"

/* The team packs cells of NR lines by so many words, which are long enough for the prefetchers whichever way the
 * operand lies. */
enum { CELL_WORDS = 128 };

static int64_t slab_words(const product_plan *plan)
{
    return packed_words(plan->microkernel, plan->slab);
}

static int64_t line_stride(const product_plan *plan)
{
    return staggered_stride(plan->kernels, slab_words(plan));
}

static int64_t bytes_of_a(const product_plan *plan)
{
    return plan->shares_a ? buffer_bytes(plan->kernels, plan->m * line_stride(plan)) : 0;
}

static int64_t bytes_of_b(const product_plan *plan)
{
    const int64_t words =
        plan->dots ? plan->n * line_stride(plan) : round_up(plan->n, plan->kernels->nr) * panel_rows(slab_words(plan));
    return plan->shares_b ? buffer_bytes(plan->kernels, words) : 0;
}

int64_t dnnb_shared_bytes(const product_plan *plan)
{
    return plan->problem->c.batch.size * plan->parts * (bytes_of_a(plan) + bytes_of_b(plan));
}

void dnnb_find_shared(const shared_slabs *shared, int64_t part, tile_task *task)
{
    const product_plan *plan = shared->plan;
    const range terms = terms_of_part(plan, part);
    const int64_t first = min(terms.begin + shared->number * plan->slab, terms.end);
    task->slab = (range){first, min(first + plan->slab, terms.end)};

    char *a = shared->data + (task->batch * plan->parts + part) * (bytes_of_a(plan) + bytes_of_b(plan));
    char *b = a + bytes_of_a(plan);
    task->shared_a = as_panels(plan->kernels, (plane){a, line_stride(plan)});
    task->shared_b = plan->dots ? as_panels(plan->kernels, (plane){b, line_stride(plan)})
                                : packed_panels(plan->kernels, b, slab_words(plan));
}

/* Cells are numbered row-major in [batch, parts, strips, depth]. A strip is NR lines, and a's come before b's. */
typedef struct {
    const shared_slabs *shared;
    int64_t strips_of_a, strips, depth, cells, tasks;
} cell_grid;

static void pack_cell(const cell_grid *grid, int64_t cell)
{
    const product_plan *plan = grid->shared->plan;
    const int64_t cell_terms = CELL_WORDS * plan->microkernel->terms_per_word;
    const int64_t term = cell % grid->depth * cell_terms, strip = cell / grid->depth % grid->strips;
    const int64_t batch_and_part = cell / grid->depth / grid->strips;
    tile_task at = {.batch = batch_and_part / plan->parts};
    dnnb_find_shared(grid->shared, batch_and_part % plan->parts, &at);

    const int64_t nr = plan->kernels->nr, first = at.slab.begin + term;
    const range terms = {first, min(first + cell_terms, at.slab.end)};
    if (length(terms) <= 0)
        return;
    const planned_factors operands = operands_of(plan, at.batch);
    if (strip < grid->strips_of_a) {
        const range rows = piece(plan->m, nr, strip);
        dnnb_pack(&operands.a, rows, terms, packed_from(plan->microkernel, at.shared_a, TERMS_ALONG, rows.begin, term));
    } else {
        const range columns = piece(plan->n, nr, strip - grid->strips_of_a);
        dnnb_pack(&operands.b, columns, terms,
                  packed_from(plan->microkernel, at.shared_b, order_of(role_of_b(plan)), columns.begin, term));
    }
}

static void pack_cells(const void *context, int64_t task, int thread)
{
    (void)thread;
    const cell_grid *grid = context;
    const range cells = share(grid->cells, grid->tasks, task);
    for (int64_t cell = cells.begin; cell < cells.end; cell++)
        pack_cell(grid, cell);
}

void dnnb_pack_shared(const dnnb_stream *stream, const shared_slabs *shared)
{
    const product_plan *plan = shared->plan;
    cell_grid grid = {.shared = shared,
                      .strips_of_a = plan->shares_a ? ceil_div(plan->m, plan->kernels->nr) : 0,
                      .depth = ceil_div(words_for(plan->microkernel, plan->slab), CELL_WORDS)};
    grid.strips = grid.strips_of_a + (plan->shares_b ? ceil_div(plan->n, plan->kernels->nr) : 0);
    grid.cells = plan->problem->c.batch.size * plan->parts * grid.strips * grid.depth;
    grid.tasks = min(grid.cells, plan->team);
    dnnb_parallel_for(stream, plan->team, grid.tasks, pack_cells, &grid);
}
