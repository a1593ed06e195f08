#include "primitives/product/plan.h"

/* Cycles to stage an element that comes from L2 or L3, measured on Zen 3. They only have to rank the alternatives. */
static const double COPY_CYCLES = 0.25, TRANSPOSE_CYCLES = 0.5, GATHER_CYCLES = 1.25;
/* Cycles to add up a vector's lanes and update one element of c. */
static const double DOT_END_CYCLES = 4;
/* Cycles lost on each row of c that two threads write side by side, as each one's prefetcher takes the other's lines.
 */
static const double SHARED_ROW_CYCLES = 300;

enum {
    /* An index is used as it lies only if its runs are at least this long; shorter ones are joined by staging. */
    MIN_ROW_RUN = 24,
    MIN_COLUMN_RUN = 64,
    MIN_TERM_RUN = 128,
    /* With no more rows than this, packing b costs more than it saves, so b streams past a few of its rows at a time.
     */
    MAX_STREAMING_ROWS = 12,
    STREAMING_TERMS = 8, /* for each tile of rows; more are too many streams for the prefetchers */
    /* Each such block is added to c, so a longer sum would lose digits. Narrower rows need no help to stream. */
    MAX_STREAMING_K = 1 << 16,
    MIN_STREAMING_N = 128,
    MAX_DOT_COLUMNS = 32,
    /* Past these sizes a tile no longer packs measurably less, and its buffers would only grow. */
    MAX_TILE_M = 1536,
    MAX_TILE_N = 1024,
    MAX_STAGED_TILE_BYTES = 3 << 20,
    MAX_STRIP_M = 96,
    /* The sum is split between threads only into parts this long, and only for a result this small. */
    MIN_PART_TERMS = 256,
    MAX_SPLIT_RESULT = 256 * 256
};

double dnnb_product_cycles(const kernel_table *kernels, int64_t batch, int64_t m, int64_t n, int64_t k)
{
    const double call_cycles = 50, rows = (double)m, columns = (double)n, terms = (double)k;
    const double touched = (rows + columns) * terms + rows * columns;
    return (double)batch *
           (rows * columns * terms / (double)(2 * kernels->lanes) + touched * COPY_CYCLES + call_cycles);
}

static bool has_long_runs(const nest *index, int64_t min_run)
{
    return index->depth == 1 || nest_run(index) >= min_run;
}

/* Whether the matrix has the work type and few enough runs for the kernel to use it in place, strides permitting. */
static bool is_usable(const product_plan *plan, matrix of, int64_t min_row_run, int64_t min_column_run)
{
    return of.type == plan->kernels->type && has_long_runs(of.rows, min_row_run) &&
           has_long_runs(of.columns, min_column_run);
}

static bool lies_within(const product_plan *plan, matrix of, int64_t bytes)
{
    const int64_t extent = max(nest_run(of.rows) * magnitude(nest_stride(of.rows)),
                               nest_run(of.columns) * magnitude(nest_stride(of.columns)));
    return extent <= bytes / plan->kernels->bytes;
}

static bool is_contiguous_second(const nest *index)
{
    return index->depth > 1 && index->loops[1].stride == 1;
}

static double staging_cycles(matrix of)
{
    const double each = nest_stride(of.columns) == 1 ? COPY_CYCLES
                        : nest_stride(of.rows) == 1 || is_contiguous_second(of.rows) || is_contiguous_second(of.columns)
                            ? TRANSPOSE_CYCLES
                            : GATHER_CYCLES;
    return each * (double)of.rows->size * (double)of.columns->size;
}

/* Decides what must be staged for the plan's orientation and kernel, and estimates one batch's cycles. */
static double try_form(product_plan *plan, bool c_takes_sums, int64_t l1_bytes)
{
    const factors of = factors_of(plan->problem, 0, plan->swapped);
    const int64_t lanes = plan->kernels->lanes;
    plan->m = of.c.rows->size;
    plan->n = of.c.columns->size;
    const bool a_usable = is_usable(plan, of.a, MIN_ROW_RUN, MIN_TERM_RUN);
    const bool b_usable = is_usable(plan, of.b, MIN_TERM_RUN, MIN_COLUMN_RUN);
    const bool c_usable = c_takes_sums && is_usable(plan, of.c, MIN_ROW_RUN, MIN_COLUMN_RUN);
    const double m = (double)plan->m, n = (double)plan->n, k = (double)plan->k, rate = (double)(2 * lanes);
    double cycles = 0;
    if (plan->dots) {
        plan->stage_a = !a_usable || !nest_is_contiguous(of.a.columns);
        plan->stage_b = !b_usable || !nest_is_contiguous(of.b.rows);
        plan->stage_c = !c_usable;
        cycles = (m + 3) * n * ((k + (double)lanes) / rate * (1 + 1 / n) + DOT_END_CYCLES);
        cycles += plan->stage_b ? staging_cycles(transposed(of.b)) : 0;
    } else {
        plan->stage_a = !a_usable || !(nest_is_contiguous(of.a.columns) || lies_within(plan, of.a, l1_bytes));
        plan->stage_b = !b_usable || !nest_is_contiguous(of.b.columns) ||
                        !(plan->m <= MAX_STREAMING_ROWS || lies_within(plan, of.b, l1_bytes));
        plan->stage_c = !c_usable || !nest_is_contiguous(of.c.columns);
        /* A single vector of columns does not fill the multipliers' pipelines. */
        const double padded_n = plan->n <= lanes ? 1.5 * (double)lanes : (double)((plan->n + lanes - 1) & -lanes);
        cycles = m * padded_n * k / rate + (plan->stage_b ? staging_cycles(of.b) : 0);
    }
    if (plan->swapped && product_edits_sums(plan->problem)) /* which would have to work down the columns */
        cycles += 2 * TRANSPOSE_CYCLES * m * n;
    return cycles + (plan->stage_a ? staging_cycles(of.a) : 0) + (plan->stage_c ? staging_cycles(of.c) : 0);
}

static void choose_form(product_plan *plan)
{
    const product *problem = plan->problem;
    const bool c_takes_sums = dtype_is_floating(plan->kernels->type)
                                  ? !product_edits_sums(problem) || problem->beta == 0
                                  : dnnb_product_wraps(problem);
    const int64_t l1_bytes = dnnb_cpu()->l1_bytes;
    product_plan trial = *plan;
    double best = 0;
    for (int form = 0; form < 4; form++) {
        trial.swapped = form & 1;
        trial.dots = form & 2;
        const int64_t n = trial.swapped ? problem->c.rows.size : problem->c.columns.size;
        if (trial.dots && (n > MAX_DOT_COLUMNS || plan->k < 2 * plan->kernels->lanes))
            continue;
        const double cycles = try_form(&trial, c_takes_sums, l1_bytes);
        if (form == 0 || cycles < best) {
            best = cycles;
            *plan = trial;
        }
    }
}

static bool streams_b(const product_plan *plan)
{
    return !plan->dots && !plan->stage_b && plan->m <= MAX_STREAMING_ROWS && plan->n >= MIN_STREAMING_N &&
           plan->k <= MAX_STREAMING_K &&
           !lies_within(plan, factors_of(plan->problem, 0, plan->swapped).b, dnnb_cpu()->l1_bytes);
}

/* With a long sum and a small result, threads that split the result would each read all of one factor. */
static void choose_parts(product_plan *plan, int64_t batch)
{
    const bool worth_it = plan->team >= 2 * batch && plan->m * plan->n <= MAX_SPLIT_RESULT &&
                          plan->k >= 4 * max(plan->m, plan->n) && plan->k >= 2L * MIN_PART_TERMS;
    plan->parts = worth_it ? min(plan->team / batch, plan->k / MIN_PART_TERMS) : 1;
    plan->stage_c |= plan->parts > 1;
}

static void set_tiles(product_plan *plan, int64_t tiles_m, int64_t tiles_n)
{
    plan->tile_m = tiles_m == 1 ? plan->m : round_up(ceil_div(plan->m, tiles_m), plan->kernels->tile_height);
    plan->tile_n = tiles_n == 1 ? plan->n : round_up(ceil_div(plan->n, tiles_n), plan->kernels->panel_width);
    plan->tiles_m = ceil_div(plan->m, plan->tile_m);
    plan->tiles_n = ceil_div(plan->n, plan->tile_n);
}

/* The time until the slowest thread is done, in cycles for each term. Each tile reads its own rows of a and columns of
   b, so tiles near square read least. */
static double finishing_time(const product_plan *plan, int64_t products)
{
    const double m = (double)plan->tile_m, n = (double)plan->tile_n;
    const double tile = m * n / (double)(2 * plan->kernels->lanes) + m * (plan->stage_a ? 3 : 1) * COPY_CYCLES +
                        n * (plan->stage_b ? 3 : 1) * COPY_CYCLES;
    const double sharing = plan->tiles_n > 1 ? m * SHARED_ROW_CYCLES / (double)plan->k : 0;
    return (tile + sharing) * (double)ceil_div(products * plan->tiles_m * plan->tiles_n, plan->team);
}

static void choose_tiles(product_plan *plan, int64_t products)
{
    const int64_t staged_n = MAX_STAGED_TILE_BYTES / plan->kernels->bytes / min(plan->m, MAX_TILE_M);
    const int64_t max_n = streams_b(plan) ? 4L * MAX_TILE_N : plan->stage_c ? min(staged_n, MAX_TILE_N) : MAX_TILE_N;
    const int64_t least_m = ceil_div(plan->m, MAX_TILE_M), least_n = ceil_div(plan->n, max_n);
    set_tiles(plan, least_m, least_n);
    if (plan->team == 1)
        return;
    /* For each number of tiles down, try as many across as complete the last round of the team. */
    product_plan trial = *plan;
    double best = finishing_time(plan, products);
    for (int64_t tiles_m = least_m; tiles_m < least_m + plan->team; tiles_m++) {
        const int64_t column = products * tiles_m;
        for (int64_t more = 0; more <= plan->team; more += plan->team) {
            set_tiles(&trial, tiles_m, (round_up(column * least_n, plan->team) + more) / column);
            const double time = finishing_time(&trial, products);
            if (time < best) {
                best = time;
                *plan = trial;
            }
        }
    }
}

static void choose_blocks(product_plan *plan)
{
    const cpu_traits *cpu = dnnb_cpu();
    const kernel_table *kernels = plan->kernels;
    const int64_t l1 = cpu->l1_bytes / kernels->bytes, for_b = cpu->l2_bytes / kernels->bytes * 3 / 8;
    const int64_t terms = ceil_div(plan->k, plan->parts), terms_per_word = plan->pairs ? 2 : 1;
    /* The rows of a in one microkernel call take a little over a quarter of L1, or more when b is narrow and leaves L2
     * to spare. */
    const int64_t most_words = plan->dots && plan->n <= 3 ? l1 / 2 : l1 / 8;
    const int64_t words = streams_b(plan) ? STREAMING_TERMS * ceil_div(plan->m, kernels->tile_height)
                                          : clamp(for_b / plan->tile_n, l1 * 3 / 64, most_words);
    plan->block_k = even_piece(terms, words * terms_per_word, kernels->lanes * terms_per_word);
    const int64_t block_words = ceil_div(plan->block_k, terms_per_word);
    plan->block_n =
        streams_b(plan) ? plan->tile_n : even_piece(plan->tile_n, for_b / block_words, kernels->panel_width);
    /* A staged strip of a shares L2 with b's block. Twelve rows suit both kernels. */
    const int64_t strip = plan->stage_a ? clamp(for_b / 3 / block_words / 12 * 12, 12, MAX_STRIP_M) : MAX_STRIP_M;
    plan->strip_m = min(plan->tile_m, strip);
}

void dnnb_plan_product(const dnnb_stream *stream, const product *problem, product_plan *plan)
{
    const arithmetic kind = dnnb_product_arithmetic(problem);
    const int64_t batch = problem->c.batch.size;
    *plan = (product_plan){.problem = problem,
                           .kernels = dnnb_kernels(kind),
                           .pairs = kind == IN_PAIRS,
                           .k = problem->terms.end - problem->terms.begin};
    choose_form(plan);
    plan->team = dnnb_stream_team(stream, dnnb_product_cycles(plan->kernels, batch, plan->m, plan->n, plan->k));
    choose_parts(plan, batch);
    choose_tiles(plan, batch * plan->parts);
    plan->stage_c |= plan->tiles_n > 1 && streams_b(plan); /* or threads would trade lines at every block */
    choose_blocks(plan);
    plan->units = batch * plan->parts * plan->tiles_m * plan->tiles_n;
    plan->team = (int)min(plan->team, plan->units);
    plan->tasks = plan->team == 1 ? 1 : min(plan->units, 16L * plan->team);
}
