/* Cuts a product between threads, and into blocks for the caches. plan.h has the picture, and tuning.c the sizes that
   depend on the CPU. */
#include "product/plan.h"

/* Packing reads an element and writes it, before the kernel reads it again. */
static const double PACKING_TOUCHES = 2;

enum {
    /* The sum is split between threads only into parts this long, and only so far that a thread's tile is this small.
     */
    MIN_PART_TERMS = 256,
    MAX_SPLIT_TILE = 256 * 256,
    /* Terms that must be converted cost more to read twice. Splitting such products gained 10 to 20% on Zen 5. */
    MAX_CONVERTING_SPLIT_TILE = 512 * 512,
    /* So many tiles must want an operand before the team packs it together, which costs two meetings for each slab. */
    MIN_SHARERS = 4,
    /* Tiles that take more rounds of the team than this are at their largest, where packing is 1% of their work. */
    MAX_SHARING_ROUNDS = 2,
    /* A tile with so many rows of the microkernel's tiles loses less to a short last one than to an uneven share. */
    MIN_RAGGED_TILES = 4,
    MAX_TASKS_PER_THREAD = 16,
    /* MC is a multiple of the rows of both kernels' usual tiles: 6 for outer products and 4 for dots. */
    MC_UNIT = 12,
    /* Dots with no more columns than this read each row of a once. */
    MAX_NARROW_DOTS = 3,
    /* Setting up a block takes about 100 ns. So one with short rows has more than the usual MC, up to this size. */
    MIN_BLOCK_WORDS = 1 << 14,
    /* With few terms, writing c is most of the work, and threads had better not share its rows. So a tile may be wider
       than usual, up to this many columns, and this many terms of b in all. */
    MAX_TILE_COLUMNS = 1 << 13,
    MAX_WIDE_TILE_TERMS = 1 << 17
};

double dnnb_product_cycles(const microkernel *kernel, int64_t batch, int64_t m, int64_t n, int64_t k)
{
    const double rows = (double)m, columns = (double)n, terms = (double)k;
    const double words = (rows + columns) * terms / (double)kernel->terms_per_word;
    const cycle_costs *costs = &dnnb_product_tuning(kernel)->cycles;
    const double each_sum = terms / kernel->peak_rate + costs->update / (double)kernel->sums->lanes;
    return (double)batch * (rows * columns * each_sum + words * costs->copy + costs->call);
}

/* With several tasks for each thread, a slow core holds the team up for one at most. But tasks then go to other cores
   from call to call, away from their data. On Zen 5 that made products of under 100 us slower on two cores than on one.
 */
int64_t dnnb_product_tasks(int team, int64_t units, double cycles)
{
    const double min_task_cycles = 500000;
    const double for_each_thread = fmin(cycles / team / min_task_cycles, MAX_TASKS_PER_THREAD);
    return team == 1 ? 1 : min(units, team * max((int64_t)for_each_thread, 1));
}

static void choose_span(product_plan *plan)
{
    const product *problem = plan->problem;
    const operand_traits *traits = dnnb_operand_traits(plan->microkernel);
    if (!traits->most_terms || dnnb_product_wraps(problem))
        return;
    const int64_t most_terms = traits->most_terms(problem->a.type, problem->b.type);
    plan->widens = plan->k > most_terms;
    plan->span = most_terms - most_terms % plan->microkernel->terms_per_word;
}

/* With a long sum and a small result, threads that split the result would each read all of one factor. */
static void choose_parts(product_plan *plan, int64_t batch)
{
    const bool is_deep = plan->k >= 4 * max(plan->m, plan->n) && plan->k >= 2L * MIN_PART_TERMS;
    plan->parts = 1;
    if (!is_deep || plan->team < 2 * batch)
        return;
    const bool converts = dnnb_operand_traits(plan->microkernel)->cycles_to_convert > 0;
    const int64_t tiles = batch * ceil_div(plan->m * plan->n, converts ? MAX_CONVERTING_SPLIT_TILE : MAX_SPLIT_TILE);
    plan->parts = clamp(plan->team / tiles, 1, plan->k / MIN_PART_TERMS);
    plan->buffer_c |= plan->parts > 1;
}

/* Cuts c into about so many tiles, in whole panels. */
static void set_tiles(product_plan *plan, int64_t tiles_m, int64_t tiles_n)
{
    const int64_t rows = ceil_div(plan->m, tiles_m), mr = plan->microkernel->mr;
    plan->tile_m = tiles_m == 1 || rows >= MIN_RAGGED_TILES * mr ? rows : round_up(rows, mr);
    plan->tile_n = tiles_n == 1 ? plan->n : round_up(ceil_div(plan->n, tiles_n), plan->kernels->nr);
    plan->tiles_m = ceil_div(plan->m, plan->tile_m);
    plan->tiles_n = ceil_div(plan->n, plan->tile_n);
}

static void choose_sharing(product_plan *plan, int64_t products)
{
    const int64_t units = products * plan->tiles_m * plan->tiles_n;
    const bool may_share = plan->team > 1 && !plan->widens && units <= (int64_t)MAX_SHARING_ROUNDS * plan->team;
    /* The runs of a c that is used in place would make blocks start inside a panel. */
    const view *c = &plan->problem->c;
    const bool blocks_start_at_panels = plan->buffer_c || (plan->swapped ? c->rows.depth : c->columns.depth) == 1;
    plan->shares_a = may_share && plan->pack_a && plan->tiles_n >= MIN_SHARERS;
    plan->shares_b = may_share && plan->pack_b && plan->tiles_m >= MIN_SHARERS && blocks_start_at_panels;
}

/* What a tile spends on each element of an operand, with its share of the packing. */
static double reading_cycles(const product_plan *plan, bool is_packed, bool is_shared, int64_t sharers)
{
    const double touch = plan->tuning->cycles.copy / (double)plan->microkernel->terms_per_word;
    const double to_pack = PACKING_TOUCHES * touch + dnnb_operand_traits(plan->microkernel)->cycles_to_convert;
    return touch + (is_packed ? to_pack / (double)(is_shared ? sharers : 1) : 0);
}

/* The time until the slowest thread is done, in cycles for each term. Each tile reads its own rows of a and columns of
   b, so tiles near square read least. */
static double finishing_time(const product_plan *plan, int64_t products)
{
    const product_tuning *tuning = plan->tuning;
    const double m = (double)plan->tile_m, n = (double)plan->tile_n;
    const double computing = m * n / plan->microkernel->peak_rate;
    const double reading_a = m * reading_cycles(plan, plan->pack_a, plan->shares_a, plan->tiles_n);
    const double reading_b = n * reading_cycles(plan, plan->pack_b, plan->shares_b, plan->tiles_m);
    const int64_t terms_per_write =
        plan->buffer_c ? plan->k : min(plan->k, tuning->usual_kc * plan->microkernel->terms_per_word);
    const double sharing_c = plan->tiles_n > 1 ? m * tuning->cycles.shared_row / (double)terms_per_write : 0;
    const int64_t rounds = ceil_div(products * plan->tiles_m * plan->tiles_n, plan->team);
    return (computing + reading_a + reading_b + sharing_c) * (double)rounds;
}

static int64_t widest_tile(const product_plan *plan)
{
    const largest_blocks *largest = &plan->tuning->largest;
    if (dnnb_reads_b_in_passes(plan))
        return largest->tile_n_in_passes;
    int64_t widest = clamp(MAX_WIDE_TILE_TERMS / plan->k, largest->tile_n, MAX_TILE_COLUMNS);
    /* Each tile packs a again, which shows beside a microkernel that is fast and packs no b. */
    if (plan->microkernel->b_type == DNNB_PACKED && plan->m > plan->microkernel->mr)
        widest = MAX_TILE_COLUMNS;
    if (!plan->buffer_c)
        return widest;
    const int64_t element_bytes = plan->kernels->bytes + (plan->widens ? (int64_t)sizeof(double) : 0);
    return min(largest->buffered_tile_bytes / element_bytes / min(plan->m, largest->tile_m), widest);
}

/* There are so many products to tile alike: the batch times the parts. */
static void choose_tiles(product_plan *plan, int64_t products)
{
    const int64_t fewest_down = ceil_div(plan->m, plan->tuning->largest.tile_m);
    const int64_t fewest_across = ceil_div(plan->n, widest_tile(plan));
    set_tiles(plan, fewest_down, fewest_across);
    if (plan->team == 1)
        return;
    /* For each number of tiles down, try as many across as fill the team's last round, and as many as fill one more. */
    choose_sharing(plan, products);
    product_plan trial = *plan;
    double best = finishing_time(plan, products);
    for (int64_t down = fewest_down; down < fewest_down + plan->team; down++) {
        const int64_t column_of_tiles = products * down;
        const int64_t fewest_rounds = ceil_div(column_of_tiles * fewest_across, plan->team);
        for (int64_t rounds = fewest_rounds; rounds <= fewest_rounds + 1; rounds++) {
            set_tiles(&trial, down, rounds * plan->team / column_of_tiles);
            choose_sharing(&trial, products);
            const double time = finishing_time(&trial, products);
            if (time < best) {
                best = time;
                *plan = trial;
            }
        }
    }
}

/* In words of the work type. */
typedef struct {
    double l1, l2;
} cache_sizes;

static int64_t words_in(double cache, double fraction)
{
    return (int64_t)(cache * fraction);
}

/* Short passes suit memory's prefetchers. A narrow b that L3 is likely to hold gains more from updating c less often:
   1.2 to 1.8 times for bytes on Zen 5. */
static int64_t words_in_a_pass(const product_plan *plan)
{
    enum { MAX_NEAR_B_IN_L2S = 4, LONG_PASS = 8 };
    const microkernel *kernel = plan->microkernel;
    const int64_t b_bytes = words_for(kernel, plan->k) * plan->n * plan->kernels->bytes;
    const bool is_long =
        plan->pack_b && kernel->terms_per_word > 1 && b_bytes <= MAX_NEAR_B_IN_L2S * dnnb_cpu()->l2_bytes;
    return plan->tuning->passes.terms_per_tile * ceil_div(plan->m, kernel->mr) * (is_long ? LONG_PASS : 1);
}

/* Whether all the rows of a meet each packed weight as it comes from memory. */
static bool streams_weights(const product_plan *plan)
{
    return product_has_packed_weights(plan->problem) && !plan->swapped && !plan->pack_b &&
           plan->m <= MAX_ROWS_FOR_STREAMING;
}

static int64_t most_words_in_kc(const product_plan *plan, cache_sizes caches)
{
    const product_tuning *tuning = plan->tuning;
    const cache_shares *shares = &tuning->shares;
    const int64_t mr = plan->microkernel->mr;
    if (dnnb_reads_b_in_passes(plan))
        return words_in_a_pass(plan);
    if (streams_weights(plan)) /* which come faster from memory in long runs, and leave L2 to a */
        return plan->m <= mr ? words_in(caches.l1, shares->most_a_in_l1) / plan->m
                             : words_in(caches.l2, shares->b_in_l2) / plan->m;
    const int64_t shortest = words_in(caches.l1, shares->least_a_in_l1) / mr;
    const int64_t longest = plan->dots && plan->n <= MAX_NARROW_DOTS ? words_in(caches.l1, shares->column_in_l1)
                                                                     : words_in(caches.l1, shares->most_a_in_l1) / mr;
    /* A packed a is kept for all the tile's columns, and would grow with KC. */
    const int64_t columns =
        plan->pack_a ? plan->tile_n : min(plan->tile_n, tuning->least_nc_panels * plan->kernels->nr);
    return clamp(words_in(caches.l2, shares->b_in_l2) / columns, shortest, longest);
}

static int64_t columns_in_nc(const product_plan *plan, cache_sizes caches, int64_t kc_words)
{
    const product_tuning *tuning = plan->tuning;
    const cache_shares *shares = &tuning->shares;
    const int64_t n = plan->tile_n, nr = plan->kernels->nr;
    if (dnnb_reads_b_in_passes(plan))
        return plan->pack_b ? even_piece(n, words_in(caches.l1, shares->passing_b_in_l1) / kc_words, nr) : n;
    int64_t most = words_in(caches.l2, shares->b_in_l2) / kc_words;
    if (most < n && packs_own_b(plan) && plan->tile_m <= tuning->most_rows_for_narrow_nc)
        most = min(most, tuning->least_nc_panels * nr);
    return even_piece(n, most, nr);
}

static void choose_blocks(product_plan *plan)
{
    const product_tuning *tuning = plan->tuning;
    const kernel_table *kernels = plan->kernels;
    const cpu_traits *cpu = dnnb_cpu();
    const cache_sizes caches = {(double)cpu->l1_bytes / (double)kernels->bytes,
                                (double)cpu->l2_bytes / (double)kernels->bytes};
    const int64_t most_terms = most_words_in_kc(plan, caches) * plan->microkernel->terms_per_word;
    const int64_t unit = max(kernels->lanes * plan->microkernel->terms_per_word, term_unit(plan->microkernel));
    plan->kc = even_piece(longest_part(plan), most_terms, unit);
    if (dnnb_reads_b_in_passes(plan) && !plan->pack_b) {
        plan->pass_terms = min(plan->kc, tuning->passes.most_terms);
        plan->kc = min(longest_part(plan), tuning->passes.passes_in_kc * plan->pass_terms);
    }

    const int64_t kc_words = packed_words(plan->microkernel, plan->kc);
    plan->nc = columns_in_nc(plan, caches, kc_words);
    int64_t most_rows = plan->dots ? tuning->largest.tile_m : tuning->largest.mc;
    if (plan->pack_a && !streams_weights(plan))
        most_rows = clamp(words_in(caches.l2, tuning->shares.a_in_l2) / kc_words / MC_UNIT * MC_UNIT, MC_UNIT,
                          tuning->largest.mc);
    const int64_t words_in_row = staggered_stride(kernels, kc_words) + staggered_stride(kernels, plan->nc);
    plan->mc = min(plan->tile_m, max(most_rows, MIN_BLOCK_WORDS / words_in_row / MC_UNIT * MC_UNIT));
}

static void choose_slabs(product_plan *plan, int64_t products)
{
    plan->slab = longest_part(plan);
    plan->slabs = 1;
    if (!shares_any(plan))
        return;
    const int64_t lines = products * ((plan->shares_a ? plan->m : 0) + (plan->shares_b ? plan->n : 0));
    const double team_words = (double)(plan->team * dnnb_cpu()->l2_bytes) / (double)plan->kernels->bytes;
    const int64_t most_terms =
        words_in(team_words, plan->tuning->shares.slab_in_l2) / lines * plan->microkernel->terms_per_word;
    plan->slab = even_piece(plan->slab, max(most_terms, plan->kc), plan->kc);
    plan->slabs = ceil_div(longest_part(plan), plan->slab);
}

void dnnb_plan_product(const dnnb_stream *stream, const product *problem, product_plan *plan)
{
    const int64_t batch = problem->c.batch.size;
    *plan = (product_plan){.problem = problem, .k = length(problem->terms)};
    dnnb_choose_form(plan, stream->math);
    choose_span(plan);
    /* Outer products take as long for a few columns as for a whole vector. */
    const int64_t padded_n = plan->dots ? plan->n : align_up(plan->n, plan->kernels->lanes);
    const double cycles = dnnb_product_cycles(plan->microkernel, batch, plan->m, padded_n, plan->k);
    plan->team = dnnb_stream_team(stream, cycles);
    choose_parts(plan, batch);
    choose_tiles(plan, batch * plan->parts);
    /* Each pass over b updates c, and threads that work side by side would trade its cache lines. */
    plan->buffer_c |= plan->tiles_n > 1 && dnnb_reads_b_in_passes(plan);
    choose_blocks(plan);
    choose_slabs(plan, batch * plan->parts);
    plan->units = batch * plan->parts * plan->tiles_m * plan->tiles_n;
    plan->team = (int)min(plan->team, plan->units);
    plan->tasks = dnnb_product_tasks(plan->team, plan->units, cycles);
}
