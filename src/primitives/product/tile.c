/* One tile of a product: the loops over KC, NC and MC, their packing and their prefetching. plan.h has the picture. */
#include "primitives/product/blocked.h"

static int64_t kc_words(const tile_task *task)
{
    return words_for(task->plan->microkernel, length(task->kc_terms));
}

static window lines_by_terms(range lines, range terms)
{
    return (window){lines.begin, terms.begin, length(lines), length(terms)};
}

void dnnb_pack_a(const product_plan *plan, matrix a, range rows, range terms, panels to)
{
    dnnb_pack(plan->microkernel, a, lines_by_terms(rows, terms), TERMS_ALONG, false, to);
}

void dnnb_pack_b(const product_plan *plan, matrix b, range columns, range terms, panels to)
{
    dnnb_pack(plan->microkernel, transposed(b), lines_by_terms(columns, terms), order_of_b(plan), dnnb_toggles_b(plan),
              to);
}

/* The current terms of a shared operand, from one of its lines on. */
static panels within_slab(const tile_task *task, panels shared, packing_order order, int64_t line)
{
    const microkernel *kernel = task->plan->microkernel;
    return packed_from(kernel, shared, order, line, words_for(kernel, task->kc_terms.begin - task->slab.begin));
}

/* The MC x KC block. It is packed for the tile's first block of columns, and kept for the others. */
static strided_block block_of_a(const tile_task *task, range rows, bool is_first_use)
{
    const product_plan *plan = task->plan;
    const matrix a = task->operands.a;
    if (!plan->pack_a)
        return (strided_block){.data = matrix_at(a, rows.begin, task->kc_terms.begin),
                               .type = a.type,
                               .row_stride = words_for(plan->microkernel, nest_stride(a.rows)),
                               .column_stride = nest_stride(a.columns)};
    panels packed = {buffer_of(task, PACKED_A), task->layout->a_stride, plan->kernels->nr};
    if (plan->shares_a)
        packed = within_slab(task, task->shared_a, TERMS_ALONG, rows.begin);
    else if (task->layout->keeps_a)
        packed = packed_from(plan->microkernel, packed, TERMS_ALONG, rows.begin - task->tile.row, 0);
    if (is_first_use && !plan->shares_a)
        dnnb_pack_a(plan, a, rows, task->kc_terms, packed);
    return (strided_block){.data = packed.data,
                           .type = dtype_is_byte(plan->microkernel->a_type) ? a.type : plan->microkernel->a_type,
                           .row_stride = packed.stride,
                           .column_stride = 1};
}

/* The KC x NC block. */
static panels block_of_b(const tile_task *task, range columns)
{
    const product_plan *plan = task->plan;
    const matrix b = task->operands.b;
    const int64_t nr = plan->kernels->nr;
    if (!plan->pack_b)
        return (panels){.data = matrix_at(b, task->kc_terms.begin, columns.begin),
                        .stride = nest_stride(plan->dots ? b.columns : b.rows),
                        .panel_stride = nr};
    if (plan->shares_b)
        return within_slab(task, task->shared_b, order_of_b(plan), columns.begin);
    const panels packed = plan->dots ? (panels){buffer_of(task, PACKED_B), task->layout->a_stride, nr}
                                     : packed_panels(plan->kernels, buffer_of(task, PACKED_B), kc_words(task));
    dnnb_pack_b(plan, b, columns, task->kc_terms, packed);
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

/* The bf16 microkernel can round finished sums into a bf16 c itself. Otherwise this has NULL data. */
static plane rounded_c(const tile_task *task, window place)
{
    const product_plan *plan = task->plan;
    const matrix c = task->operands.c;
    plane rows;
    const bool can = plan->microkernel->a_type == DNNB_BF16 && c.type == DNNB_BF16 && !plan->dots &&
                     plan->problem->beta == 0 && !product_edits_sums(plan->problem);
    return can && dnnb_find_rows(c, place, &rows) ? rows : (plane){0};
}

static int64_t terms_between_rows(const tile_task *task, strided_block a)
{
    const product_plan *plan = task->plan;
    return plan->pack_a ? a.row_stride * plan->microkernel->terms_per_word : nest_stride(task->operands.a.rows);
}

typedef struct {
    prefetch_rows a, b;
} next_blocks;

/* Each pass adds a few rows of b to c, and names the next few, which tiles of the full height prefetch. The last one
   leaves the pointers within a and b. */
static void multiply_in_passes(const tile_task *task, block_product pass)
{
    const product_plan *plan = task->plan;
    const dnnb_dtype b_type = task->operands.b.type;
    const int64_t bytes = dtype_bytes(b_type);
    for (int64_t left = pass.terms; left > 0; left -= plan->streams) {
        void *next_rows = advance(pass.b.data, min(plan->streams, left - 1) * pass.b.stride, b_type);
        pass.terms = min(plan->streams, left);
        pass.k = words_for(plan->microkernel, pass.terms);
        pass.next_b = (prefetch_rows){.first = (uintptr_t)next_rows,
                                      .rows = plan->streams,
                                      .row_bytes = pass.n * bytes,
                                      .stride = pass.b.stride * bytes};
        plan->microkernel->multiply(&pass);
        if (left > plan->streams)
            pass.a = advance(pass.a, pass.k * pass.a_column_stride, plan->kernels->type);
        pass.b.data = next_rows;
        pass.beta = 1;
    }
}

static void multiply_block(const tile_task *task, window place, strided_block a, panels b, next_blocks next)
{
    const product_plan *plan = task->plan;
    const strided_block sums = block_of_sums(task, place);
    const double alpha = dtype_is_floating(sums.type) ? plan->problem->alpha : 1;
    const bool is_complete = task->kc_terms.end == task->terms.end && plan->parts == 1 && !plan->widens;
    const plane rounded = is_complete ? rounded_c(task, place) : (plane){0};
    if (plan->dots) {
        plan->microkernel->multiply_dots(&(block_dots){.m = place.rows,
                                                       .n = place.columns,
                                                       .k = length(task->kc_terms),
                                                       .a = {a.data, terms_between_rows(task, a)},
                                                       .b = {b.data, b.stride},
                                                       .c = sums.data,
                                                       .c_row_stride = sums.row_stride,
                                                       .c_column_stride = sums.column_stride,
                                                       .alpha = alpha,
                                                       .beta = beta_for(task),
                                                       .a_type = a.type});
    } else {
        const block_product block = {
            .m = place.rows,
            .n = place.columns,
            .k = kc_words(task),
            .a = a.data,
            .a_row_stride = a.row_stride,
            .a_column_stride = a.column_stride,
            .b = b,
            .narrow_b = !plan->pack_b && task->operands.b.type != sums.type ? task->operands.b.type : 0,
            .terms = length(task->kc_terms),
            .c = {sums.data, sums.row_stride},
            .alpha = alpha,
            .beta = beta_for(task),
            .is_b_toggled = dnnb_toggles_b(plan),
            .rounded_c = rounded,
            .next_a = next.a,
            .next_b = next.b,
            .prefetches_own_a = !packs_own_a(plan) && a.column_stride == 1};
        if (plan->streams)
            multiply_in_passes(task, block);
        else
            plan->microkernel->multiply(&block);
    }
    if (is_complete && !rounded.data && (plan->buffer_c || product_edits_sums(plan->problem)))
        dnnb_write_back(plan, task->batch, task->operands.c, place, sums);
}

/* A window of a matrix as rows of memory, or as none unless it is that simple. */
static prefetch_rows rows_of(matrix operand, window part)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a matrix has both its nests */
    if (operand.rows->depth != 1 || operand.columns->depth != 1 || part.rows <= 0 || part.columns <= 0)
        return (prefetch_rows){0};
    if (nest_stride(operand.columns) != 1) {
        operand = transposed(operand);
        part = flipped(part);
    }
    if (nest_stride(operand.columns) != 1)
        return (prefetch_rows){0};
    const int64_t bytes = dtype_bytes(operand.type);
    return (prefetch_rows){.first = (uintptr_t)matrix_at(operand, part.row, part.column),
                           .rows = part.rows,
                           .row_bytes = part.columns * bytes,
                           .stride = nest_stride(operand.rows) * bytes};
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
    return rows_of(task->operands.b, next);
}

/* What a block's product prefetches, so that nothing waits for memory: the next block of a if that is still to be
   packed, and its share of next_b, which it takes off that. */
static next_blocks choose_prefetch(const tile_task *task, window place, prefetch_rows *next_b)
{
    /* b is left to the tile's last rows, or it would be gone again before it is wanted. */
    enum { LAST_ROWS = 96 };
    const product_plan *plan = task->plan;
    const int64_t next_row = place.row + place.rows, rows_left = task->tile.row + task->tile.rows - next_row;
    next_blocks next = {0};
    if (packs_own_a(plan) && place.column == task->tile.column && rows_left > 0)
        next.a = rows_of(task->operands.a,
                         (window){next_row, task->kc_terms.begin, min(plan->mc, rows_left), length(task->kc_terms)});
    if (next_b->rows > 0 && rows_left < LAST_ROWS) {
        next.b = *next_b;
        next.b.rows = next_b->rows * place.rows / (place.rows + rows_left);
        next_b->first += (uintptr_t)(next.b.rows * next_b->stride);
        next_b->rows -= next.b.rows;
    }
    return next;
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
    prefetch_rows next_b = task->plan->shares_b ? (prefetch_rows){0} : next_block_of_b(task, columns);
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
