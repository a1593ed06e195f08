/* dnnb's own product: the loops around the microkernel, for every type and layout. plan.h has the picture. */
#include <string.h>

#include "primitives/product/plan.h"
#include "support/parallel.h"

/* A thread's buffers, in this order. SPARE takes the second terms of IN_PAIRS. */
enum { FOR_A, FOR_B, FOR_C, SPARE, BUFFERS };

typedef struct {
    product_plan plan;
    int64_t words; /* in a block of k */
    bool keeps_a;  /* the staged a serves several blocks of columns */
    bool keeps_c;  /* the staged sums go on through several blocks of k */
    int64_t a_stride, c_stride;
    int64_t offsets[BUFFERS + 1];
    char *buffers;
    void *partial; /* [batch, parts, m, n], if k is split */
} workshop;

/* One unit of work, and how far it has come. */
typedef struct {
    const workshop *shop;
    char *buffers;
    int64_t batch;
    factors of;
    window tile;
    range terms, block;
    plane sums; /* for the tile, or for one strip of it */
} unit;

static void *buffer(const unit *work, int which)
{
    return work->buffers + work->shop->offsets[which];
}

/* Where the piece that starts at `at` ends. An operand that is used in place must not pass the end of its run. */
static int64_t piece_end(int64_t at, int64_t length, int64_t end, const nest *first, const nest *second)
{
    if (first)
        length = min(length, nest_rest_of_run(first, at));
    if (second)
        length = min(length, nest_rest_of_run(second, at));
    return min(at + length, end);
}

static int64_t block_words(const unit *work)
{
    const int64_t terms = work->block.end - work->block.begin;
    return work->shop->plan.pairs ? (terms + 1) / 2 : terms;
}

/* Stages the current block of k, which is the matrix's columns, or with terms_down its rows, for the given lines of the
   other index. IN_PAIRS joins each term of the block's first half with the term as far into the second. */
static void stage_block(const unit *work, matrix from, bool terms_down, range lines, panels to, int64_t extent)
{
    const kernel_table *kernels = work->shop->plan.kernels;
    const int64_t words = block_words(work);
    window place = {lines.begin, work->block.begin, lines.end - lines.begin, words};
    dnnb_stage_panels(kernels, from, terms_down ? flipped(place) : place, to);
    if (!work->shop->plan.pairs)
        return;
    const panels second = {buffer(work, SPARE), to.stride, to.panel_stride};
    place.column += words;
    place.columns = work->block.end - place.column;
    if (place.columns < words)
        memset(second.data, 0, (size_t)(extent * kernels->bytes));
    dnnb_stage_panels(kernels, from, terms_down ? flipped(place) : place, second);
    kernels->pair_up(extent, to.data, second.data);
}

static patch fetch_a(const unit *work, range rows, bool is_new)
{
    const workshop *shop = work->shop;
    const kernel_table *kernels = shop->plan.kernels;
    const matrix a = work->of.a;
    if (!shop->plan.stage_a)
        return (patch){.data = matrix_at(a, rows.begin, work->block.begin),
                       .row_stride = nest_stride(a.rows),
                       .column_stride = nest_stride(a.columns)};
    const plane kept = {buffer(work, FOR_A), shop->a_stride};
    const plane strip = plane_at(kernels, kept, shop->keeps_a ? rows.begin - work->tile.row : 0, 0);
    if (is_new)
        stage_block(work, a, false, rows, (panels){strip.data, strip.stride, kernels->panel_width},
                    (rows.end - rows.begin) * strip.stride);
    return (patch){.data = strip.data, .row_stride = strip.stride, .column_stride = 1};
}

/* For dot products, the result is a plane of b's columns. */
static panels fetch_b(const unit *work, range columns)
{
    const product_plan *plan = &work->shop->plan;
    const matrix b = work->of.b;
    const int64_t width = plan->kernels->panel_width, count = columns.end - columns.begin;
    if (!plan->stage_b)
        return (panels){matrix_at(b, work->block.begin, columns.begin), nest_stride(plan->dots ? b.columns : b.rows),
                        width};
    if (plan->dots) {
        const panels lines = {buffer(work, FOR_B), work->shop->a_stride, width};
        stage_block(work, transposed(b), false, columns, lines, count * lines.stride);
        return lines;
    }
    /* The odd row keeps the panels from competing for the same sets while they are filled. */
    const panels packed = {buffer(work, FOR_B), width, (block_words(work) | 1) * width};
    stage_block(work, b, true, columns, packed, ceil_div(count, width) * packed.panel_stride);
    return packed;
}

static patch place_sums(const unit *work, window strip)
{
    const workshop *shop = work->shop;
    const matrix c = work->of.c;
    patch sums = {NULL, shop->plan.kernels->type, strip.rows, strip.columns, work->sums.stride, 1};
    if (!shop->plan.stage_c) {
        sums.data = matrix_at(c, strip.row, strip.column);
        sums.row_stride = nest_stride(c.rows);
        sums.column_stride = strip.columns > 1 ? nest_stride(c.columns) : 1;
    } else if (shop->keeps_c) {
        sums.data =
            plane_at(shop->plan.kernels, work->sums, strip.row - work->tile.row, strip.column - work->tile.column).data;
    } else {
        sums.data = work->sums.data;
    }
    return sums;
}

static void multiply_strip(const unit *work, window strip, patch a, panels b, lookahead ahead)
{
    const product_plan *plan = &work->shop->plan;
    const patch c = place_sums(work, strip);
    const double alpha = dtype_is_floating(c.type) ? plan->problem->alpha : 1;
    const double beta = work->block.begin > work->terms.begin ? 1 : plan->stage_c ? 0 : plan->problem->beta;
    const int64_t k = block_words(work);
    if (plan->dots)
        plan->kernels->multiply_dots(&(block_dots){.m = c.rows,
                                                   .n = c.columns,
                                                   .k = k,
                                                   .a = {a.data, a.row_stride},
                                                   .b = {b.data, b.stride},
                                                   .c = c.data,
                                                   .c_row_stride = c.row_stride,
                                                   .c_column_stride = c.column_stride,
                                                   .alpha = alpha,
                                                   .beta = beta});
    else
        plan->kernels->multiply(&(block_product){.m = c.rows,
                                                 .n = c.columns,
                                                 .k = k,
                                                 .a = a.data,
                                                 .a_row_stride = a.row_stride,
                                                 .a_column_stride = a.column_stride,
                                                 .b = b,
                                                 .c = {c.data, c.row_stride},
                                                 .alpha = alpha,
                                                 .beta = beta,
                                                 .prefetches_a = !plan->stage_a && a.column_stride == 1,
                                                 .ahead = ahead});
    if (work->block.end == work->terms.end && plan->parts == 1 && (plan->stage_c || product_edits_sums(plan->problem)))
        dnnb_deliver(plan, work->batch, work->of.c, strip, c);
}

/* A window of a matrix as runs of memory, if it is that simple. */
static lookahead runs_of(matrix of, window part)
{
    if (nest_stride(of.columns) != 1) {
        of = transposed(of);
        part = flipped(part);
    }
    if (part.rows <= 0 || part.columns <= 0 || nest_stride(of.columns) != 1 || of.rows->depth > 1 ||
        of.columns->depth > 1)
        return (lookahead){0};
    const int64_t bytes = dtype_bytes(of.type);
    return (lookahead){(uintptr_t)matrix_at(of, part.row, part.column), part.rows, part.columns * bytes,
                       nest_stride(of.rows) * bytes};
}

static lookahead next_block_of_b(const unit *work, range columns)
{
    const product_plan *plan = &work->shop->plan;
    const int64_t last_column = work->tile.column + work->tile.columns;
    const bool wraps = columns.end == last_column;
    const int64_t term = wraps ? work->block.end : work->block.begin, column = wraps ? work->tile.column : columns.end;
    return runs_of(work->of.b, (window){term, column, min(plan->block_k, work->terms.end - term),
                                        min(plan->block_n, last_column - column)});
}

/* What a strip's product prefetches, so that staging does not wait for memory: the next strip of a, or else its share
   of the next block of b. That is left to the last strips, or it would be gone again before it is wanted. */
static lookahead plan_ahead(const unit *work, window strip, lookahead *next_b)
{
    const product_plan *plan = &work->shop->plan;
    const int64_t next_row = strip.row + strip.rows, rows_left = work->tile.row + work->tile.rows - next_row;
    if (plan->stage_a && strip.column == work->tile.column && rows_left > 0)
        return runs_of(work->of.a, (window){next_row, work->block.begin, min(plan->strip_m, rows_left),
                                            work->block.end - work->block.begin});
    if (next_b->runs <= 0)
        return (lookahead){0};
    const int64_t tiles = strip.rows / plan->kernels->tile_height * (strip.columns / plan->kernels->panel_width);
    const int64_t runs = tiles - (plan->stage_a ? 0 : strip.rows);
    if (runs <= 0 || rows_left / strip.rows * runs >= next_b->runs)
        return (lookahead){0};
    const lookahead ahead = *next_b;
    next_b->first += (uintptr_t)(runs * next_b->stride);
    next_b->runs -= runs;
    return ahead;
}

static void multiply_tile(unit *work)
{
    const product_plan *plan = &work->shop->plan;
    const factors of = work->of;
    const matrix none = {0}, a = plan->stage_a ? none : of.a, b = plan->stage_b ? none : of.b;
    const matrix c = plan->stage_c ? none : of.c;
    const int64_t last_row = work->tile.row + work->tile.rows, last_column = work->tile.column + work->tile.columns;
    for (int64_t term = work->terms.begin; term < work->terms.end; term = work->block.end) {
        work->block = (range){term, piece_end(term, plan->block_k, work->terms.end, a.columns, b.rows)};
        for (range columns = {work->tile.column, 0}; columns.begin < last_column; columns.begin = columns.end) {
            columns.end = piece_end(columns.begin, plan->block_n, last_column, b.columns, c.columns);
            const panels block_of_b = fetch_b(work, columns);
            lookahead next_b = plan->stage_b ? next_block_of_b(work, columns) : (lookahead){0};
            for (range rows = {work->tile.row, 0}; rows.begin < last_row; rows.begin = rows.end) {
                rows.end = piece_end(rows.begin, plan->strip_m, last_row, a.rows, c.rows);
                const window strip = {rows.begin, columns.begin, rows.end - rows.begin, columns.end - columns.begin};
                multiply_strip(work, strip, fetch_a(work, rows, columns.begin == work->tile.column), block_of_b,
                               plan_ahead(work, strip, &next_b));
            }
        }
    }
}

static plane partial_sums(const workshop *shop, int64_t batch, int64_t part, int64_t row, int64_t column)
{
    const product_plan *plan = &shop->plan;
    return plane_at(plan->kernels, (plane){shop->partial, plan->n}, (batch * plan->parts + part) * plan->m + row,
                    column);
}

/* Takes the lowest digit, in the given base, off a unit's number. */
static int64_t take_digit(int64_t *number, int64_t base)
{
    if (base == 1)
        return 0;
    const int64_t digit = *number % base;
    *number /= base;
    return digit;
}

static void run_units(const void *context, int64_t task, int thread)
{
    const workshop *shop = context;
    const product_plan *plan = &shop->plan;
    const range units = share(plan->units, plan->tasks, task);
    unit work = {.shop = shop, .buffers = shop->buffers + thread * shop->offsets[BUFFERS]};
    for (int64_t next = units.begin; next < units.end; next++) {
        int64_t number = next;
        work.tile.column = take_digit(&number, plan->tiles_n) * plan->tile_n;
        work.tile.row = take_digit(&number, plan->tiles_m) * plan->tile_m;
        work.tile.columns = min(plan->tile_n, plan->n - work.tile.column);
        work.tile.rows = min(plan->tile_m, plan->m - work.tile.row);
        const int64_t part = take_digit(&number, plan->parts), first_term = plan->problem->terms.begin;
        const range terms = share(plan->k, plan->parts, part);
        work.terms = (range){first_term + terms.begin, first_term + terms.end};
        work.batch = number;
        work.of = factors_of(plan->problem, work.batch, plan->swapped);
        work.sums = plan->parts > 1 ? partial_sums(shop, work.batch, part, work.tile.row, work.tile.column)
                                    : (plane){buffer(&work, FOR_C), shop->c_stride};
        multiply_tile(&work);
    }
}

/* Adds up the parts of one strip of one batch, always in the same order. */
static void add_parts(const void *context, int64_t task, int thread)
{
    (void)thread;
    const workshop *shop = context;
    const product_plan *plan = &shop->plan;
    const range rows = share(plan->m, min(plan->m, plan->team), take_digit(&task, min(plan->m, plan->team)));
    const int64_t batch = task;
    const window place = {rows.begin, 0, rows.end - rows.begin, plan->n};
    const patch sums = {
        partial_sums(shop, batch, 0, place.row, 0).data, plan->kernels->type, place.rows, plan->n, plan->n, 1};
    for (int64_t part = 1; part < plan->parts; part++)
        plan->kernels->store(&sums, partial_sums(shop, batch, part, place.row, 0), 1, 1);
    dnnb_deliver(plan, batch, factors_of(plan->problem, batch, plan->swapped).c, place, sums);
}

static void lay_out_buffers(workshop *shop)
{
    const product_plan *plan = &shop->plan;
    const kernel_table *kernels = plan->kernels;
    const factors of = factors_of(plan->problem, 0, plan->swapped);
    /* Runs of an operand that is used in place can cut blocks short, and so make more of them. */
    shop->keeps_a = plan->block_n < plan->tile_n || of.b.columns->depth > 1 || of.c.columns->depth > 1;
    shop->keeps_c = plan->block_k < plan->k || of.a.columns->depth > 1 || of.b.rows->depth > 1 || plan->parts > 1;
    shop->words = plan->pairs ? (plan->block_k + 1) / 2 : plan->block_k;
    shop->a_stride = staggered_stride(kernels, shop->words);
    shop->c_stride = staggered_stride(kernels, shop->keeps_c ? plan->tile_n : plan->block_n);

    const int64_t strip_of_a = plan->strip_m * shop->a_stride;
    const int64_t block_of_b =
        plan->dots ? plan->block_n * shop->a_stride : round_up(plan->block_n, kernels->panel_width) * (shop->words | 1);
    const int64_t elements[BUFFERS] = {[FOR_A] = !plan->stage_a  ? 0
                                                 : shop->keeps_a ? plan->tile_m * shop->a_stride
                                                                 : strip_of_a,
                                       [FOR_B] = plan->stage_b ? block_of_b : 0,
                                       [FOR_C] = !plan->stage_c || plan->parts > 1
                                                     ? 0
                                                     : (shop->keeps_c ? plan->tile_m : plan->strip_m) * shop->c_stride,
                                       [SPARE] = plan->pairs ? max(strip_of_a, block_of_b) : 0};
    shop->offsets[0] = 0;
    for (int i = 0; i < BUFFERS; i++)
        shop->offsets[i + 1] = shop->offsets[i] + buffer_bytes(kernels, elements[i]);
    shop->offsets[BUFFERS] = thread_spacing(shop->offsets[BUFFERS]);
}

dnnb_status dnnb_product_blocked(dnnb_stream *stream, const product *problem)
{
    workshop shop;
    const product_plan *plan = &shop.plan;
    dnnb_plan_product(stream, problem, &shop.plan);
    lay_out_buffers(&shop);

    const int64_t batch = problem->c.batch.size;
    const int64_t partial_bytes =
        plan->parts > 1 ? buffer_bytes(plan->kernels, batch * plan->parts * plan->m * plan->n) : 0;
    TRY(dnnb_workspace(stream, WORKSPACE_KERNEL, max(partial_bytes + plan->team * shop.offsets[BUFFERS], 1),
                       &shop.partial));
    shop.buffers = (char *)shop.partial + partial_bytes;
    stream->own_kernel = plan->dots ? "gemm_dots" : "gemm";

    dnnb_parallel_for(plan->team, plan->tasks, run_units, &shop);
    if (plan->parts > 1) {
        const double cycles = (double)(batch * plan->parts * plan->m * plan->n);
        dnnb_parallel_for(dnnb_stream_team(stream, cycles), batch * min(plan->m, plan->team), add_parts, &shop);
    }
    return DNNB_OK;
}
