/* The product of two blocks as a sum of outer products. A tile of c stays in registers while each step broadcasts a
   column of a against a row of one panel of b. The rows of a stay in L1 as the panels pass through from L2.

   As in BLIS, the microkernel sums one tile, and the macrokernel is the two loops around it. */
#ifndef DNNB_KERNELS_LOOPS_MULTIPLY_H
#define DNNB_KERNELS_LOOPS_MULTIPLY_H

#include "kernels/loops/prefetch.h"
#include "kernels/loops/update_c.h"

INLINE void add_outer_product(vec (*sums)[NR_VECTORS], const real *const *a, int64_t at, const real *b, int height,
                              int vectors, int64_t last_lanes)
{
    vec row[NR_VECTORS];
    UNROLL
    for (int64_t v = 0; v < vectors; v++)
        row[v] = vload_some(b + v * LANES, v == vectors - 1 ? last_lanes : LANES);
    UNROLL
    for (int i = 0; i < height; i++) {
        const vec factor = vsplat_word(a[i] + at);
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[i][v] = vaccumulate(factor, row[v], sums[i][v]);
    }
}

/* A core that runs two threads issues half as many instructions for each, and then every one spent on counting shows.
   So the tiles that do most of the work take this many steps at a time, with constant strides where they can. */
enum { STEPS = 8, MIN_STEPS_TO_PREFETCH_C = 32 /* with fewer, the tile is done before c arrives */ };
typedef enum { ROLLED, UNROLLED, UNROLLED_PACKED } tile_form;

/* Where a multiplication takes several instructions, counting does not show. Unrolled, such steps take longer to
   compile, and measured 10% to 60% slower. */
#if defined(WORDS_OF_S32) || defined(WORDS_OF_S64) || \
    (TERMS_PER_WORD == 2 && !defined(WORDS_OF_BF16) && !defined(vdot_s16))
#define IS_MULTIPLY_SLOW true
#define UNROLL_STEPS
#else
#define IS_MULTIPLY_SLOW false
#define UNROLL_STEPS UNROLL
#endif

/* A tile's size, and how its steps are taken. All are constants, except last_lanes in a part of a panel. */
typedef struct {
    tile_form form;
    int height, vectors;
    int64_t last_lanes;
} tile_shape;

/* Adds the outer products of so many words. */
INLINE void take_steps(const block_product *block, vec (*sums)[NR_VECTORS], const real *a, const real *b, int64_t left,
                       tile_shape tile, prefetch_queue *queue)
{
    const int64_t a_step = tile.form == UNROLLED_PACKED ? 1 : block->a.column_stride;
    const int64_t b_step = tile.form == UNROLLED_PACKED ? NR : block->b.stride;
    const real *rows[MR];
    UNROLL
    for (int i = 0; i < tile.height; i++)
        rows[i] = a + i * block->a.row_stride;
    int64_t at = 0;
    for (; tile.form != ROLLED && left >= STEPS; left -= STEPS) {
        prefetch_some(queue);
        UNROLL_STEPS
        for (int step = 0; step < STEPS; step++, at += a_step, b += b_step) {
            if (tile.form == UNROLLED)
                KEEP_IN_REGISTERS(at, b);
            add_outer_product(sums, rows, at, b, tile.height, tile.vectors, tile.last_lanes);
        }
        UNROLL
        for (int i = 0; i < tile.height; i++)
            if (tile.form == UNROLLED_PACKED) {
                rows[i] += STEPS;
                KEEP_IN_REGISTERS(rows[i], b);
                at = 0;
            }
    }
    for (; left > 0; left--, at += a_step, b += b_step) {
        /* Where b is narrower than a panel, these tiles are all that there is to fetch the next rows of a. */
        if (tile.form == ROLLED && tile.height == MR && left % STEPS == 0)
            prefetch_burst(&queue->a);
        add_outer_product(sums, rows, at, b, tile.height, tile.vectors, tile.last_lanes);
    }
}

#if HAS_SCALES
/* Each block of terms is summed exactly, and then scaled and added to the totals. The registers have no room for
   those, and volatile keeps the compiler from spilling the sums in their place. */
INLINE void sum_scaled_blocks(const block_product *block, vec (*sums)[NR_VECTORS], const real *a, const real *b,
                              tile_shape tile, prefetch_queue *queue)
{
    volatile vec totals[MR][NR_VECTORS];
    EACH_SUM (tile.height, tile.vectors)
        totals[i][v] = (vec){0};
    for (int64_t left = block->k; left > 0; left -= WORDS_PER_SCALE) {
        EACH_SUM (tile.height, tile.vectors)
            sums[i][v] = (vec){0};
        const real *words_of_a = a + 1, *words_of_b = b + NR; /* after the scales */
        take_steps(block, sums, words_of_a, words_of_b, min(left, WORDS_PER_SCALE), tile, queue);
        EACH_SUM (tile.height, tile.vectors) {
            const vec scaled_by_a = __builtin_convertvector((vmask)sums[i][v], vec) * a[i * block->a.row_stride];
            totals[i][v] = vfma(scaled_by_a, vload(b + v * LANES), totals[i][v]);
        }
        if (left > WORDS_PER_SCALE) {
            a += 1 + WORDS_PER_SCALE;
            b += (1L + WORDS_PER_SCALE) * NR;
        }
    }
    EACH_SUM (tile.height, tile.vectors)
        sums[i][v] = totals[i][v];
}
#endif

INLINE void run_microkernel(const block_product *block, const update *how, const real *a, const real *b, int64_t in_c,
                            int64_t row, int64_t column, tile_shape tile, prefetch_queue *queue)
{
    real *c = (real *)block->c.data + in_c + row * how->stride + column;
    if (block->k >= MIN_STEPS_TO_PREFETCH_C) {
        UNROLL
        for (int i = 0; i < tile.height; i++)
            __builtin_prefetch(c + i * how->stride + (int64_t)tile.vectors * LANES - 1, 1);
    }
    vec sums[MR][NR_VECTORS];
#if HAS_SCALES
    sum_scaled_blocks(block, sums, a, b, tile, queue);
#else
    EACH_SUM (tile.height, tile.vectors)
        sums[i][v] = first_sums(how, row + i);
    take_steps(block, sums, a, b, block->k, tile, queue);
#endif
    finish_tile(how, c, row, column, sums, tile.height, tile.vectors, tile.last_lanes, tile.form != ROLLED);
}

static const block_batch ONE_PRODUCT = {.count = 1};

/* The batch is the inner loop, so that tiny matrices choose their tile's height only once. */
INLINE void multiply_rows(const block_product *block, const block_batch *batch, const update *how, int64_t row,
                          tile_form form, int height, prefetch_queue *queue)
{
    for (int64_t i = 0; i < batch->count; i++) {
        const real *a = (const real *)block->a.data + i * batch->a_stride + row * block->a.row_stride;
        const real *b = (const real *)block->b.data + i * batch->b_stride;
        const int64_t c = i * batch->c_stride;
        int64_t at = 0;
        for (; at + NR <= block->n; at += NR, b += block->b.panel_stride)
            run_microkernel(block, how, a, b, c, row, at, (tile_shape){form, height, NR_VECTORS, LANES}, queue);
        const int64_t left = block->n - at;
        if (NR_VECTORS == 4 && left > 3L * LANES)
            run_microkernel(block, how, a, b, c, row, at, (tile_shape){ROLLED, height, NR_VECTORS, left - 3L * LANES},
                            queue);
        else if (NR_VECTORS == 4 && left > 2L * LANES)
            run_microkernel(block, how, a, b, c, row, at,
                            (tile_shape){ROLLED, height, NR_VECTORS - 1, left - 2L * LANES}, queue);
        else if (left > LANES)
            run_microkernel(block, how, a, b, c, row, at, (tile_shape){ROLLED, height, 2, left - LANES}, queue);
        else if (left > 0)
            run_microkernel(block, how, a, b, c, row, at, (tile_shape){ROLLED, height, 1, left}, queue);
    }
}

/* A single row has too few sums in one panel to keep the loads going, so its tile takes a panel for each of its rows.
 */
static void multiply_one_row(const block_product *block, const block_batch *batch, const update *how, int64_t row)
{
    enum { PANELS = 4, WIDTH = PANELS * NR };
    const update side_by_side = {.kind = how->kind, .alpha = how->alpha, .beta = how->beta, .stride = NR};
    const int64_t a_step = block->a.column_stride, b_step = block->b.stride, panel_stride = block->b.panel_stride;
    block_product rest = *block;
    update how_for_rest = *how;
    for (; !HAS_SCALES && rest.n >= WIDTH && batch->count == 1 && !how->rounded.data; rest.n -= WIDTH) {
        const real *a = (const real *)rest.a.data + row * rest.a.row_stride, *b = rest.b.data;
        real *c = (real *)rest.c.data + row * rest.c.stride;
        vec sums[MR][NR_VECTORS];
        UNROLL
        for (int64_t v = 0; v < WIDTH / LANES; v++)
            sums[v / NR_VECTORS][v % NR_VECTORS] = first_sums(how, row);
        for (int64_t left = rest.k; left > 0; left--, a += a_step, b += b_step) {
            UNROLL
            for (int panel = 0; panel < PANELS; panel++)
                add_outer_product(sums + panel, &a, 0, b + panel * panel_stride, 1, NR_VECTORS, LANES);
        }
        const plane old = {old_values(&how_for_rest, c, 0).data, NR};
        if (how->kind == BLEND)
            update_tile(&side_by_side, BLEND, c, old, sums, PANELS, NR_VECTORS, LANES);
        else
            update_tile(&side_by_side, SCALE, c, old, sums, PANELS, NR_VECTORS, LANES);
        rest.b.data = (real *)rest.b.data + PANELS * panel_stride;
        rest.c.data = (real *)rest.c.data + WIDTH;
        how_for_rest.bias = how->bias ? how_for_rest.bias + WIDTH : NULL;
    }
    multiply_rows(&rest, batch, &how_for_rest, row, ROLLED, 1, NULL);
}

/* With a single vector of columns, MR sums wait for each other's results, so the tile takes twice the rows. */
enum { TALL = 2 * MR };

/* Each word of a is used once. AVX-512 can broadcast it as an operand of the multiplication, and save an instruction.
 */
INLINE vec add_product_with(const real *word_of_a, vec b, vec sum)
{
    if (TERMS_PER_WORD == 1 && VEC_BYTES == 64)
        return vfma(vsplat(*word_of_a), b, sum);
    return vaccumulate(vsplat_word(word_of_a), b, sum);
}

/* a_step is a constant where it is 1. */
INLINE void multiply_tall(const block_product *block, const update *how, int64_t row, int64_t a_step,
                          prefetch_queue *queue)
{
    enum { TALL_STEPS = STEPS / 2 };
    const int64_t b_step = block->b.stride, lanes = block->n, to_lower = MR * block->a.row_stride;
    const real *b = block->b.data, *rows[MR];
    vec upper[MR][NR_VECTORS], lower[MR][NR_VECTORS];
    UNROLL
    for (int i = 0; i < MR; i++) {
        rows[i] = (const real *)block->a.data + (row + i) * block->a.row_stride;
        upper[i][0] = first_sums(how, row + i);
        lower[i][0] = first_sums(how, row + MR + i);
    }
    int64_t left = block->k, at = 0;
    for (; left >= TALL_STEPS; left -= TALL_STEPS, at += TALL_STEPS * a_step) {
        prefetch_burst(&queue->a);
        int64_t lower_at = at + to_lower;
        KEEP_IN_REGISTERS(at, lower_at);
        UNROLL
        for (int64_t step = 0; step < TALL_STEPS; step++, b += b_step) {
            const vec columns = vload_n(b, lanes);
            UNROLL
            for (int i = 0; i < MR; i++) {
                upper[i][0] = add_product_with(rows[i] + at + step * a_step, columns, upper[i][0]);
                lower[i][0] = add_product_with(rows[i] + lower_at + step * a_step, columns, lower[i][0]);
            }
        }
    }
    for (; left > 0; left--, at += a_step, b += b_step) {
        add_outer_product(upper, rows, at, b, MR, 1, lanes);
        add_outer_product(lower, rows, at + to_lower, b, MR, 1, lanes);
    }
    real *c = (real *)block->c.data + row * how->stride;
    finish_tile(how, c, row, 0, upper, MR, 1, lanes, false);
    finish_tile(how, c + MR * how->stride, row + MR, 0, lower, MR, 1, lanes, false);
}

/* Enough to be done by the end of the block. */
static int64_t bursts_at_a_time(const block_product *block)
{
    if (block->prefetch.next_b.rows == 0)
        return 0;
    const int64_t bursts = block->prefetch.next_b.rows * ceil_div(block->prefetch.next_b.row_bytes, BURST_BYTES);
    const int64_t turns = block->m / MR * ceil_div(block->n, NR) * (block->k / STEPS);
    return min(ceil_div(bursts, max(turns, 1)), MAX_BURSTS);
}

static int64_t tile_height(int64_t rows_left, bool may_be_tall)
{
    if (may_be_tall && rows_left >= TALL)
        return TALL;
    if (rows_left <= MR)
        return rows_left;
    /* A last tile of one or two rows would have too few sums to keep the multipliers busy, so this one leaves it more.
     */
    return rows_left <= MR + 2 ? 4 : MR;
}

static prefetch_rows rows_of_a_from(const block_product *block, int64_t row, int64_t count)
{
    const int64_t stride = block->a.row_stride * REAL_BYTES;
    return (prefetch_rows){.first = (uintptr_t)block->a.data + (uintptr_t)(row * stride),
                           .rows = count,
                           .row_bytes = block->k * REAL_BYTES,
                           .stride = stride};
}

static void macrokernel(const block_product *block, const block_batch *batch, const update *how)
{
    const bool is_packed = HAS_SCALES || (!IS_MULTIPLY_SLOW && block->a.column_stride == 1 && block->b.stride == NR);
    const bool may_be_tall = !HAS_SCALES && block->n > 0 && block->n <= LANES && batch->count == 1;
    prefetch_queue queue = {
        .a = {block->prefetch.next_a, 0}, .b = {block->prefetch.next_b, 0}, .bursts_of_b = bursts_at_a_time(block)};
    for (int64_t row = 0, height = 0; row < block->m; row += height) {
        height = tile_height(block->m - row, may_be_tall);
        if (block->prefetch.own_a && block->k * REAL_BYTES >= BURST_BYTES)
            queue.a = (prefetcher){.left = rows_of_a_from(block, row + height, max(height, MR))};
        switch (height) {
        case 1: multiply_one_row(block, batch, how, row); break;
        case 2: multiply_rows(block, batch, how, row, ROLLED, 2, &queue); break;
        case 3: multiply_rows(block, batch, how, row, ROLLED, 3, &queue); break;
        case 4: multiply_rows(block, batch, how, row, ROLLED, 4, &queue); break;
        case 5: multiply_rows(block, batch, how, row, ROLLED, 5, &queue); break;
        case TALL:
            if (block->a.column_stride == 1)
                multiply_tall(block, how, row, 1, &queue);
            else
                multiply_tall(block, how, row, block->a.column_stride, &queue);
            break;
        default:
            if (is_packed)
                multiply_rows(block, batch, how, row, UNROLLED_PACKED, MR, &queue);
            else
                multiply_rows(block, batch, how, row, UNROLLED, MR, &queue);
        }
    }
}

static void multiply(const block_product *block)
{
    const update how = update_for(block);
    macrokernel(block, &ONE_PRODUCT, &how);
}

#if !HAS_SCALES
static void multiply_batch(const block_product *first, const block_batch *batch)
{
    const update how = update_for(first);
    macrokernel(first, batch, &how);
}
#endif

#if defined(WORDS_OF_BF16)
static void multiply_to_bf16(const block_product *block, plane to, double beta_of_to)
{
    update how = update_for(block);
    how.rounded = to;
    how.beta_of_rounded = (real)beta_of_to;
    macrokernel(block, &ONE_PRODUCT, &how);
}
#endif

#endif
