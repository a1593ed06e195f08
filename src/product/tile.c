/* One tile of a product: the loops over KC, NC and MC, their packing and their prefetching. plan.h has the picture. */
#include "product/blocked.h"
#include "product/operands/weights.h"

static int64_t kc_words(const tile_task *task)
{
    return packed_words(task->plan->microkernel, length(task->kc_terms));
}

/* The current terms of a shared operand, from one of its lines on. */
static panels within_slab(const tile_task *task, panels shared, packing_order order, int64_t line)
{
    return packed_from(task->plan->microkernel, shared, order, line, task->kc_terms.begin - task->slab.begin);
}

/* The MC x KC block. It is packed for the tile's first block of columns, and kept for the others. */
static a_block block_of_a(const tile_task *task, range rows, bool is_first_use)
{
    const product_plan *plan = task->plan;
    const operand *a = &task->operands.a;
    if (!plan->pack_a)
        return dnnb_a_in_place(a, rows.begin, task->kc_terms.begin);
    if (plan->shares_a)
        return dnnb_packed_a(a, within_slab(task, task->shared_a, TERMS_ALONG, rows.begin));
    panels packed = {buffer_of(task, PACKED_A), task->layout->a_stride, plan->kernels->nr};
    if (task->layout->keeps_a)
        packed = packed_from(plan->microkernel, packed, TERMS_ALONG, rows.begin - task->tile.row, 0);
    if (is_first_use)
        dnnb_pack(a, rows, task->kc_terms, packed);
    return dnnb_packed_a(a, packed);
}

/* The KC x NC block. */
static b_block block_of_b(const tile_task *task, range columns)
{
    const product_plan *plan = task->plan;
    const operand *b = &task->operands.b;
    if (!plan->pack_b && b->lines.type == DNNB_PACKED)
        return dnnb_weights_in_place(b, plan->m, columns.begin, task->kc_terms.begin);
    if (!plan->pack_b)
        return dnnb_b_in_place(b, columns.begin, task->kc_terms.begin);
    if (plan->shares_b)
        return dnnb_packed_b(b, within_slab(task, task->shared_b, order_of(b->role), columns.begin));
    void *buffer = buffer_of(task, PACKED_B);
    const panels packed = plan->dots ? as_panels(plan->kernels, (plane){buffer, task->layout->a_stride})
                                     : packed_panels(plan->kernels, buffer, kc_words(task));
    dnnb_pack(b, columns, task->kc_terms, packed);
    return dnnb_packed_b(b, packed);
}

/* Where the sums of an MC x NC block go. */
static strided_block block_of_sums(const tile_task *task, window place)
{
    const kernel_table *kernels = task->plan->kernels;
    const matrix c = task->operands.c;
    strided_block sums = {.data = task->sums.data,
                          .type = kernels->type,
                          .rows = place.rows,
                          .columns = place.columns,
                          .row_stride = task->sums.stride,
                          .column_stride = 1};
    if (!task->plan->buffer_c) {
        sums.data = matrix_at(c, place.row, place.column);
        sums.row_stride = nest_stride(c.rows);
        sums.column_stride = place.columns > 1 ? nest_stride(c.columns) : 1;
    } else if (task->layout->keeps_sums) {
        sums.data = plane_at(kernels, task->sums, place.row - task->tile.row, place.column - task->tile.column).data;
    }
    return sums;
}

/* The first terms replace a buffer's old sums, or blend with c. Later terms add to them. */
static double beta_for(const tile_task *task)
{
    if (task->kc_terms.begin > task->terms.begin)
        return 1;
    return task->plan->buffer_c ? 0 : task->plan->problem->beta;
}

/* The epilogue's bias from one column on, if that is its only step and the microkernel can add it to the whole sums. */
static const void *fused_bias(const tile_task *task, b_block b, int64_t column)
{
    const product_plan *plan = task->plan;
    const epilogue *steps = plan->problem->epilogue;
    if (!steps || steps->z.data || steps->activation.kind != DNNB_ACTIVATION_NONE || plan->swapped)
        return NULL;
    const bool can = can_add_bias(plan->microkernel, b) && beta_for(task) == 0 && !plan->pass_terms;
    return can ? advance(steps->bias.data, column, steps->bias.type) : NULL;
}

/* The rows of a bf16 c, if the microkernel can round finished sums into them. Otherwise this has NULL data. */
static plane rounded_c(const tile_task *task, window place, b_block b)
{
    const matrix c = task->operands.c;
    plane rows;
    const bool can = c.type == DNNB_BF16 && can_round_to_bf16(task->plan->microkernel, b) && !task->plan->pass_terms;
    return can && dnnb_find_rows(c, place, &rows) ? rows : (plane){0};
}

static packed_block as_packed(const tile_task *task, window place, a_block a, b_block b)
{
    const plane rows = {(void *)a.data, words_for(task->plan->microkernel, a.row_stride)};
    return (packed_block){&task->operands.a, &task->operands.b, as_panels(task->plan->kernels, rows), b.words, place,
                          task->kc_terms};
}

static void multiply_block(const tile_task *task, window place, a_block a, b_block b, const prefetch_hints *prefetch)
{
    const product_plan *plan = task->plan;
    const strided_block sums = block_of_sums(task, place);
    const bool is_complete = task->kc_terms.end == task->terms.end && plan->parts == 1 && !plan->widens;
    const block_shape shape = {place.rows, place.columns, length(task->kc_terms)};
    const void *bias = is_complete ? fused_bias(task, b, place.column) : NULL;
    const bool needs_editing = product_edits_sums(plan->problem) && !bias;
    const c_block c = {.data = sums.data,
                       .row_stride = sums.row_stride,
                       .column_stride = sums.column_stride,
                       .alpha = plan->problem->alpha,
                       .beta = beta_for(task),
                       .bias = bias,
                       .rounded = is_complete && !needs_editing ? rounded_c(task, place, b) : (plane){0},
                       .beta_of_rounded = plan->problem->beta};
    if (plan->pass_terms)
        dnnb_multiply_in_passes(plan->microkernel, shape, a, b, c, plan->pass_terms);
    else
        dnnb_multiply_blocks(plan->microkernel, shape, a, b, c, prefetch);
    if (task->operands.a.traits->add_left_out) {
        const packed_block packed = as_packed(task, place, a, b);
        task->operands.a.traits->add_left_out(&packed, c);
    }
    if (!is_complete || c.rounded.data)
        return;
    if (bias && plan->buffer_c)
        dnnb_stage_out(plan->kernels, task->operands.c, place, (plane){sums.data, sums.row_stride}, 1,
                       plan->problem->beta);
    else if (needs_editing || plan->buffer_c)
        dnnb_write_back(plan, task->batch, task->operands.c, place, sums);
}

/* A window of a matrix as rows of memory, or as none unless it is that simple. */
static prefetch_rows rows_of(matrix of, window part)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a matrix has both its nests */
    if (of.rows->depth != 1 || of.columns->depth != 1 || part.rows <= 0 || part.columns <= 0)
        return (prefetch_rows){0};
    if (of.type == DNNB_PACKED)
        return dnnb_rows_of_weights(of, part);
    if (nest_stride(of.columns) != 1) {
        of = transposed(of);
        part = flipped(part);
    }
    if (nest_stride(of.columns) != 1)
        return (prefetch_rows){0};
    const int64_t bytes = dtype_bytes(of.type);
    return (prefetch_rows){.first = (uintptr_t)matrix_at(of, part.row, part.column),
                           .rows = part.rows,
                           .row_bytes = part.columns * bytes,
                           .stride = nest_stride(of.rows) * bytes};
}

static int64_t next_nc(const product_plan *plan, int64_t columns_left)
{
    return columns_left <= widest_nc(plan) ? columns_left : plan->nc;
}

/* What is wanted after these columns: the next ones, or the tile's first ones with the next terms. */
static prefetch_rows next_block_of_b(const tile_task *task, range columns)
{
    const int64_t end_column = task->tile.column + task->tile.columns;
    window next = {.row = task->kc_terms.begin, .column = columns.end};
    if (columns.end == end_column)
        next = (window){.row = task->kc_terms.end, .column = task->tile.column};
    next.rows = min(task->plan->kc, task->terms.end - next.row);
    next.columns = next_nc(task->plan, end_column - next.column);
    return rows_of(transposed(task->operands.b.lines), next);
}

/* What is packed after this block, if anything: the next rows, or the tile's first ones with the next terms. */
static prefetch_rows next_block_of_a(const tile_task *task, window place, int64_t rows_left)
{
    const product_plan *plan = task->plan;
    const window tile = task->tile;
    const range terms = task->kc_terms;
    window next = {0};
    if (rows_left > 0 && place.column == tile.column)
        next = (window){place.row + place.rows, terms.begin, min(plan->mc, rows_left), length(terms)};
    else if (rows_left == 0 && place.column + place.columns == tile.column + tile.columns)
        next = (window){tile.row, terms.end, min(plan->mc, tile.rows), min(plan->kc, task->slab.end - terms.end)};
    return rows_of(task->operands.a.lines, next);
}

/* What a block's product prefetches, so that nothing waits for memory: the next block of a if that is still to be
   packed, and its share of next_b, which it takes off that. */
static prefetch_hints choose_prefetch(const tile_task *task, window place, a_block a, prefetch_rows *next_b)
{
    /* b is left to the tile's last rows, or it would be gone again before it is wanted. */
    enum { LAST_ROWS = 96 };
    const product_plan *plan = task->plan;
    const int64_t rows_left = task->tile.row + task->tile.rows - (place.row + place.rows);
    prefetch_hints hints = {.own_a = !packs_own_a(plan) && a.word_stride == 1};
    if (packs_own_a(plan))
        hints.next_a = next_block_of_a(task, place, rows_left);
    if (next_b->rows > 0 && rows_left < LAST_ROWS) {
        hints.next_b = *next_b;
        hints.next_b.rows = next_b->rows * place.rows / (place.rows + rows_left);
        next_b->first += (uintptr_t)(hints.next_b.rows * next_b->stride);
        next_b->rows -= hints.next_b.rows;
    }
    return hints;
}

/* The block of at most size positions that starts at begin. Each index that is not NULL belongs to an operand that is
   used in place, and the block must not pass the end of its run. */
static range next_block(int64_t begin, int64_t size, int64_t end, const nest *one, const nest *another)
{
    if (one)
        size = min(size, nest_rest_of_run(one, begin));
    if (another)
        size = min(size, nest_rest_of_run(another, begin));
    return (range){begin, min(begin + size, end)};
}

/* The operands that are used in place. The others have NULL indices. */
static factors operands_in_place(const tile_task *task)
{
    const matrix none = {0};
    return (factors){.a = task->plan->pack_a ? none : task->operands.a.lines,
                     .b = task->plan->pack_b ? none : transposed(task->operands.b.lines),
                     .c = task->plan->buffer_c ? none : task->operands.c};
}

static void multiply_columns(const tile_task *task, const factors *in_place, range columns)
{
    const b_block b = block_of_b(task, columns);
    prefetch_rows next_b = task->plan->shares_b ? (prefetch_rows){0} : next_block_of_b(task, columns);
    const int64_t end_row = task->tile.row + task->tile.rows;
    int64_t row = task->tile.row;
    while (row < end_row) {
        const range rows = next_block(row, task->plan->mc, end_row, in_place->a.rows, in_place->c.rows);
        const window place = {rows.begin, columns.begin, length(rows), length(columns)};
        const a_block a = block_of_a(task, rows, columns.begin == task->tile.column);
        const prefetch_hints prefetch = choose_prefetch(task, place, a, &next_b);
        multiply_block(task, place, a, b, &prefetch);
        row = rows.end;
    }
}

void dnnb_sum_tile(tile_task *task)
{
    const product_plan *plan = task->plan;
    const factors in_place = operands_in_place(task);
    const int64_t end_column = task->tile.column + task->tile.columns;
    int64_t term = task->slab.begin;
    while (term < task->slab.end) {
        task->kc_terms = next_block(term, plan->kc, task->slab.end, in_place.a.columns, in_place.b.rows);
        int64_t column = task->tile.column;
        while (column < end_column) {
            const int64_t nc = next_nc(plan, end_column - column);
            const range columns = next_block(column, nc, end_column, in_place.b.columns, in_place.c.columns);
            multiply_columns(task, &in_place, columns);
            column = columns.end;
        }
        term = task->kc_terms.end;
    }
}
