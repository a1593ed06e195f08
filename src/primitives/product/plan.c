/* Cuts a product between threads, and into blocks for the caches. plan.h has the picture. The sizes here were tuned on
   Zen 3, with the matmul benchmark. */
#include "primitives/product/plan.h"

static const double CALL_CYCLES = 50;
/* A packed element is read, written and read again. */
static const double PACKED_TOUCHES = 3;
/* Lost on each row of c that two threads write side by side, as each one's prefetcher takes the other's lines. */
static const double SHARED_ROW_CYCLES = 300;

enum {
    /* The sum is split between threads only into parts this long, and only for a result this small. */
    MIN_PART_TERMS = 256,
    MAX_SPLIT_RESULT = 256 * 256,
    /* Past these sizes a tile no longer packs measurably less, and its buffers would only grow. */
    MAX_TILE_M = 1536,
    MAX_TILE_N = 1024,
    MAX_STREAMING_TILE_N = 4096,
    MAX_BUFFERED_TILE_BYTES = 3 << 20,
    /* A slow core holds the team up for one task at most. */
    TASKS_PER_THREAD = 16,
    /* Rows of a streamed b for each MR rows of a. More are too many streams for the prefetchers. */
    STREAMING_TERMS = 8,
    /* MC is a multiple of the rows of both kernels: 6 for outer products and 4 for dots. */
    MC_UNIT = 12,
    MAX_MC = 96,
    /* Dots with no more columns than this read each row of a once. */
    MAX_NARROW_DOTS = 3
};

double dnnb_product_cycles(const kernel_table *kernels, int64_t batch, int64_t m, int64_t n, int64_t k)
{
    const double rows = (double)m, columns = (double)n, terms = (double)k;
    const double elements = (rows + columns) * terms + rows * columns;
    return (double)batch * (rows * columns * terms / peak_rate(kernels) + elements * COPY_CYCLES + CALL_CYCLES);
}

/* With a long sum and a small result, threads that split the result would each read all of one factor. */
static void choose_parts(product_plan *plan, int64_t batch)
{
    const bool has_idle_threads = plan->team >= 2 * batch;
    const bool is_deep = plan->k >= 4 * max(plan->m, plan->n) && plan->k >= 2L * MIN_PART_TERMS;
    plan->parts = 1;
    if (has_idle_threads && is_deep && plan->m * plan->n <= MAX_SPLIT_RESULT) {
        plan->parts = min(plan->team / batch, plan->k / MIN_PART_TERMS);
        plan->buffer_c = true;
    }
}

/* Cuts c into about so many tiles, each a whole number of the microkernel's. */
static void set_tiles(product_plan *plan, int64_t tiles_m, int64_t tiles_n)
{
    plan->tile_m = tiles_m == 1 ? plan->m : round_up(ceil_div(plan->m, tiles_m), plan->kernels->mr);
    plan->tile_n = tiles_n == 1 ? plan->n : round_up(ceil_div(plan->n, tiles_n), plan->kernels->nr);
    plan->tiles_m = ceil_div(plan->m, plan->tile_m);
    plan->tiles_n = ceil_div(plan->n, plan->tile_n);
}

/* The time until the slowest thread is done, in cycles for each term. Each tile reads its own rows of a and columns of
   b, so tiles near square read least. */
static double finishing_time(const product_plan *plan, int64_t products)
{
    const double m = (double)plan->tile_m, n = (double)plan->tile_n;
    const double computing = m * n / peak_rate(plan->kernels);
    const double reading_a = m * (plan->pack_a ? PACKED_TOUCHES : 1) * COPY_CYCLES;
    const double reading_b = n * (plan->pack_b ? PACKED_TOUCHES : 1) * COPY_CYCLES;
    const double sharing_c = plan->tiles_n > 1 ? m * SHARED_ROW_CYCLES / (double)plan->k : 0;
    const int64_t rounds = ceil_div(products * plan->tiles_m * plan->tiles_n, plan->team);
    return (computing + reading_a + reading_b + sharing_c) * (double)rounds;
}

static int64_t widest_tile(const product_plan *plan)
{
    if (dnnb_streams_b(plan))
        return MAX_STREAMING_TILE_N;
    if (!plan->buffer_c)
        return MAX_TILE_N;
    return min(MAX_BUFFERED_TILE_BYTES / plan->kernels->bytes / min(plan->m, MAX_TILE_M), MAX_TILE_N);
}

/* There are so many products to tile alike: the batch times the parts. */
static void choose_tiles(product_plan *plan, int64_t products)
{
    const int64_t fewest_down = ceil_div(plan->m, MAX_TILE_M), fewest_across = ceil_div(plan->n, widest_tile(plan));
    set_tiles(plan, fewest_down, fewest_across);
    if (plan->team == 1)
        return;
    /* For each number of tiles down, try as many across as fill the team's last round, and as many as fill one more. */
    product_plan trial = *plan;
    double best = finishing_time(plan, products);
    for (int64_t down = fewest_down; down < fewest_down + plan->team; down++) {
        const int64_t column_of_tiles = products * down;
        const int64_t fewest_rounds = ceil_div(column_of_tiles * fewest_across, plan->team);
        for (int64_t rounds = fewest_rounds; rounds <= fewest_rounds + 1; rounds++) {
            set_tiles(&trial, down, rounds * plan->team / column_of_tiles);
            const double time = finishing_time(&trial, products);
            if (time < best) {
                best = time;
                *plan = trial;
            }
        }
    }
}

/* The shares of L2 that the packed blocks take. The rest is for the next block of b, while that is prefetched, and c.
 */
static const double L2_SHARE_OF_B = 3.0 / 8, L2_SHARE_OF_A = 1.0 / 8;
/* The share of L1 that a's micro-panel takes. Each block of terms costs an update of c, so it takes more when a narrow
   b leaves room in L2 for longer blocks. */
static const double MIN_L1_SHARE_OF_A = 9.0 / 32, MAX_L1_SHARE_OF_A = 3.0 / 4;
/* Narrow dots read a once, so L1 is for a column of b. */
static const double L1_SHARE_OF_A_COLUMN = 1.0 / 2;

/* In words of the work type. */
typedef struct {
    double l1, l2;
} cache_sizes;

static int64_t words_in(double cache, double fraction)
{
    return (int64_t)(cache * fraction);
}

static int64_t most_words_in_kc(const product_plan *plan, cache_sizes caches)
{
    const int64_t mr = plan->kernels->mr;
    if (dnnb_streams_b(plan))
        return STREAMING_TERMS * ceil_div(plan->m, mr);
    const int64_t shortest = words_in(caches.l1, MIN_L1_SHARE_OF_A) / mr;
    const int64_t longest = plan->dots && plan->n <= MAX_NARROW_DOTS ? words_in(caches.l1, L1_SHARE_OF_A_COLUMN)
                                                                     : words_in(caches.l1, MAX_L1_SHARE_OF_A) / mr;
    return clamp(words_in(caches.l2, L2_SHARE_OF_B) / plan->tile_n, shortest, longest);
}

static void choose_blocks(product_plan *plan)
{
    const kernel_table *kernels = plan->kernels;
    const cpu_traits *cpu = dnnb_cpu();
    const cache_sizes caches = {(double)cpu->l1_bytes / (double)kernels->bytes,
                                (double)cpu->l2_bytes / (double)kernels->bytes};
    const int64_t terms = ceil_div(plan->k, plan->parts),
                  most_terms = most_words_in_kc(plan, caches) * plan->terms_per_word;
    plan->kc = even_piece(terms, most_terms, kernels->lanes * plan->terms_per_word);

    const int64_t kc_words = ceil_div(plan->kc, plan->terms_per_word);
    plan->nc = dnnb_streams_b(plan)
                   ? plan->tile_n
                   : even_piece(plan->tile_n, words_in(caches.l2, L2_SHARE_OF_B) / kc_words, kernels->nr);
    int64_t most_rows = MAX_MC;
    if (plan->pack_a)
        most_rows = clamp(words_in(caches.l2, L2_SHARE_OF_A) / kc_words / MC_UNIT * MC_UNIT, MC_UNIT, MAX_MC);
    plan->mc = min(plan->tile_m, most_rows);
}

void dnnb_plan_product(const dnnb_stream *stream, const product *problem, product_plan *plan)
{
    const arithmetic kind = dnnb_product_arithmetic(problem);
    const int64_t batch = problem->c.batch.size;
    *plan = (product_plan){.problem = problem,
                           .kernels = dnnb_kernels(kind),
                           .terms_per_word = kind == IN_INT8 ? 2 : 1,
                           .k = problem->terms.end - problem->terms.begin};
    dnnb_choose_form(plan);
    plan->team = dnnb_stream_team(stream, dnnb_product_cycles(plan->kernels, batch, plan->m, plan->n, plan->k));
    choose_parts(plan, batch);
    choose_tiles(plan, batch * plan->parts);
    /* A streamed b updates c every few terms, and threads that work side by side would trade its cache lines. */
    plan->buffer_c |= plan->tiles_n > 1 && dnnb_streams_b(plan);
    choose_blocks(plan);
    plan->units = batch * plan->parts * plan->tiles_m * plan->tiles_n;
    plan->team = (int)min(plan->team, plan->units);
    plan->tasks = plan->team == 1 ? 1 : min(plan->units, (int64_t)TASKS_PER_THREAD * plan->team);
}
