/* One tile of a product: the loops over KC, NC and MC, their packing and their prefetching. plan.h has the picture. */
#include <string.h>

#include "primitives/product/blocked.h"

static int64_t kc_words(const tile_task *task)
{
    const int64_t terms = length(task->kc_terms);
    return task->plan->terms_per_word == 1 ? terms : ceil_div(terms, task->plan->terms_per_word);
}

/* Where the terms of an operand go when it is packed: along each row of the buffer, or down its panels. */
typedef enum { TERMS_ALONG, TERMS_DOWN } packing_order;

static void pack_terms(const tile_task *task, matrix from, packing_order order, range lines, range terms, panels to)
{
    const window place = {lines.begin, terms.begin, length(lines), length(terms)};
    dnnb_stage_panels(task->plan->kernels, from, order == TERMS_DOWN ? flipped(place) : place, to);
}

/* Packs the current terms of some rows of a, or columns of b, into so many words. With two terms in a word, each term
   of the first half is joined by the term as far into the second half. */
static void pack(const tile_task *task, matrix from, packing_order order, range lines, panels to, int64_t words)
{
    const kernel_table *kernels = task->plan->kernels;
    const range first = {task->kc_terms.begin, task->kc_terms.begin + kc_words(task)};
    pack_terms(task, from, order, lines, first, to);
    if (task->plan->terms_per_word == 1)
        return;
    const range second = {first.end, task->kc_terms.end};
    const panels spare = {buffer_of(task, SECOND_TERMS), to.stride, to.panel_stride};
    if (length(second) < length(first))
        memset(spare.data, 0, (size_t)(words * kernels->bytes));
    pack_terms(task, from, order, lines, second, spare);
    kernels->interleave_s16(words, to.data, spare.data);
}

/* The MC x KC block. It is packed for the tile's first block of columns, and kept for the others. */
static strided_block block_of_a(const tile_task *task, range rows, bool is_first_use)
{
    const kernel_table *kernels = task->plan->kernels;
    const matrix a = task->operands.a;
    if (!task->plan->pack_a)
        return (strided_block){.data = matrix_at(a, rows.begin, task->kc_terms.begin),
                               .row_stride = nest_stride(a.rows),
                               .column_stride = nest_stride(a.columns)};
    const plane buffer = {buffer_of(task, PACKED_A), task->layout->a_stride};
    const plane packed = plane_at(kernels, buffer, task->layout->keeps_a ? rows.begin - task->tile.row : 0, 0);
    if (is_first_use)
        pack(task, a, TERMS_ALONG, rows, as_panels(kernels, packed), length(rows) * packed.stride);
    return (strided_block){.data = packed.data, .row_stride = packed.stride, .column_stride = 1};
}

/* The KC x NC block. For dot products it is transposed: a plane with a row for each of b's columns. */
static panels block_of_b(const tile_task *task, range columns)
{
    const product_plan *plan = task->plan;
    const matrix b = task->operands.b;
    const int64_t nr = plan->kernels->nr;
    if (!plan->pack_b)
        return (panels){.data = matrix_at(b, task->kc_terms.begin, columns.begin),
                        .stride = nest_stride(plan->dots ? b.columns : b.rows),
                        .panel_stride = nr};
    if (plan->dots) {
        const panels packed = {buffer_of(task, PACKED_B), task->layout->a_stride, nr};
        pack(task, transposed(b), TERMS_ALONG, columns, packed, length(columns) * packed.stride);
        return packed;
    }
    const panels packed = packed_panels(plan->kernels, buffer_of(task, PACKED_B), kc_words(task));
    pack(task, b, TERMS_DOWN, columns, packed, ceil_div(length(columns), nr) * packed.panel_stride);
    return packed;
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

static void multiply_block(const tile_task *task, window place, strided_block a, panels b, prefetch_rows prefetch)
{
    const product_plan *plan = task->plan;
    const strided_block sums = block_of_sums(task, place);
    const double alpha = dtype_is_floating(sums.type) ? plan->problem->alpha : 1;
    if (plan->dots)
        plan->kernels->multiply_dots(&(block_dots){.m = place.rows,
                                                   .n = place.columns,
                                                   .k = kc_words(task),
                                                   .a = {a.data, a.row_stride},
                                                   .b = {b.data, b.stride},
                                                   .c = sums.data,
                                                   .c_row_stride = sums.row_stride,
                                                   .c_column_stride = sums.column_stride,
                                                   .alpha = alpha,
                                                   .beta = beta_for(task)});
    else
        plan->kernels->multiply(&(block_product){.m = place.rows,
                                                 .n = place.columns,
                                                 .k = kc_words(task),
                                                 .a = a.data,
                                                 .a_row_stride = a.row_stride,
                                                 .a_column_stride = a.column_stride,
                                                 .b = b,
                                                 .c = {sums.data, sums.row_stride},
                                                 .alpha = alpha,
                                                 .beta = beta_for(task),
                                                 .prefetches_a = !plan->pack_a && a.column_stride == 1,
                                                 .prefetch = prefetch});
    const bool is_complete = task->kc_terms.end == task->terms.end && plan->parts == 1;
    if (is_complete && (plan->buffer_c || product_edits_sums(plan->problem)))
        dnnb_write_back(plan, task->batch, task->operands.c, place, sums);
}

/* A window of a matrix as rows of memory, or as none unless it is that simple. */
static prefetch_rows rows_of(matrix operand, window part)
{
    if (nest_stride(operand.columns) != 1) {
        operand = transposed(operand);
        part = flipped(part);
    }
    const bool is_simple = nest_stride(operand.columns) == 1 && operand.rows->depth == 1 && operand.columns->depth == 1;
    if (!is_simple || part.rows <= 0 || part.columns <= 0)
        return (prefetch_rows){0};
    const int64_t bytes = dtype_bytes(operand.type);
    return (prefetch_rows){.first = (uintptr_t)matrix_at(operand, part.row, part.column),
                           .rows = part.rows,
                           .row_bytes = part.columns * bytes,
                           .stride = nest_stride(operand.rows) * bytes};
}

/* What will be packed after these columns: the next ones, or the tile's first ones with the next terms. */
static prefetch_rows next_block_of_b(const tile_task *task, range columns)
{
    const int64_t end_column = task->tile.column + task->tile.columns;
    window next = {.row = task->kc_terms.begin, .column = columns.end};
    if (columns.end == end_column)
        next = (window){.row = task->kc_terms.end, .column = task->tile.column};
    next.rows = min(task->plan->kc, task->terms.end - next.row);
    next.columns = min(task->plan->nc, end_column - next.column);
    return rows_of(task->operands.b, next);
}

/* What a block's product prefetches, so that packing does not wait for memory: the next block of a if that is still to
   be packed, or else its share of next_b, which it takes off that. */
static prefetch_rows choose_prefetch(const tile_task *task, window place, prefetch_rows *next_b)
{
    const product_plan *plan = task->plan;
    const int64_t next_row = place.row + place.rows, rows_left = task->tile.row + task->tile.rows - next_row;
    if (plan->pack_a && place.column == task->tile.column && rows_left > 0)
        return rows_of(task->operands.a,
                       (window){next_row, task->kc_terms.begin, min(plan->mc, rows_left), length(task->kc_terms)});
    if (next_b->rows <= 0)
        return (prefetch_rows){0};

    /* Each call of the microkernel prefetches one row. The rows of an unpacked a come first, and b gets the rest. */
    const int64_t calls = place.rows / plan->kernels->mr * (place.columns / plan->kernels->nr);
    const int64_t rows_for_b = calls - (plan->pack_a ? 0 : place.rows);
    /* b is left to the last blocks that can cover it, or it would be gone again before it is wanted. */
    const int64_t later_blocks = rows_left / place.rows;
    if (rows_for_b <= 0 || later_blocks * rows_for_b >= next_b->rows)
        return (prefetch_rows){0};
    const prefetch_rows taken = *next_b;
    next_b->first += (uintptr_t)(rows_for_b * next_b->stride);
    next_b->rows -= rows_for_b;
    return taken;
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
    return (factors){.a = task->plan->pack_a ? none : task->operands.a,
                     .b = task->plan->pack_b ? none : task->operands.b,
                     .c = task->plan->buffer_c ? none : task->operands.c};
}

static void multiply_columns(const tile_task *task, const factors *in_place, range columns)
{
    const panels b = block_of_b(task, columns);
    prefetch_rows next_b = task->plan->pack_b ? next_block_of_b(task, columns) : (prefetch_rows){0};
    const int64_t end_row = task->tile.row + task->tile.rows;
    int64_t row = task->tile.row;
    while (row < end_row) {
        const range rows = next_block(row, task->plan->mc, end_row, in_place->a.rows, in_place->c.rows);
        const window place = {rows.begin, columns.begin, length(rows), length(columns)};
        const strided_block a = block_of_a(task, rows, columns.begin == task->tile.column);
        multiply_block(task, place, a, b, choose_prefetch(task, place, &next_b));
        row = rows.end;
    }
}

void dnnb_multiply_tile(tile_task *task)
{
    const product_plan *plan = task->plan;
    const factors in_place = operands_in_place(task);
    const int64_t end_column = task->tile.column + task->tile.columns;
    int64_t term = task->terms.begin;
    while (term < task->terms.end) {
        task->kc_terms = next_block(term, plan->kc, task->terms.end, in_place.a.columns, in_place.b.rows);
        int64_t column = task->tile.column;
        while (column < end_column) {
            const range columns = next_block(column, plan->nc, end_column, in_place.b.columns, in_place.c.columns);
            multiply_columns(task, &in_place, columns);
            column = columns.end;
        }
        term = task->kc_terms.end;
    }
}
