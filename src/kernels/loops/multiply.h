/* The product of two blocks as a sum of outer products. A tile of c stays in registers while each step broadcasts a
   column of a against a row of one panel of b. The rows of a stay in L1 as the panels stream past from L2. */
#ifndef DNNB_KERNELS_LOOPS_MULTIPLY_H
#define DNNB_KERNELS_LOOPS_MULTIPLY_H

#include "kernels/vec.h"

/* Three quarters of the registers hold the tile. */
enum { MR = 6, NR_VECTORS = VEC_REGISTERS / 8, NR = NR_VECTORS * LANES };

/* How the sums go into c. Products with a short k spend much of their time here. */
typedef enum { OVERWRITE, SCALE, BLEND } update_kind;

typedef struct {
    update_kind kind;
    real alpha, beta;
    int64_t stride;
} update;

INLINE void update_tile(const update *how, update_kind kind, real *c, vec sums[MR][NR_VECTORS], int height, int vectors,
                        int64_t last_lanes)
{
    const vec alpha = vsplat(how->alpha), beta = vsplat(how->beta);
    const int64_t stride = how->stride;
    UNROLL
    for (int i = 0; i < height; i++) {
        UNROLL
        for (int64_t v = 0; v < vectors; v++) {
            real *at = c + i * stride + v * LANES;
            const int64_t lanes = v == vectors - 1 ? last_lanes : LANES;
            const vec scaled = kind == OVERWRITE ? sums[i][v] : alpha * sums[i][v];
            vstore_some(at, kind == BLEND ? vfma(beta, vload_some(at, lanes), scaled) : scaled, lanes);
        }
    }
}

/* The microkernel has loads to spare, so each call prefetches one row of memory, a little at each step. */
typedef struct {
    uintptr_t next, step;
} prefetcher;

INLINE void add_outer_product(vec (*sums)[NR_VECTORS], const real *const *a, int64_t at, const real *b, int height,
                              int vectors, int64_t last_lanes)
{
    vec row[NR_VECTORS];
    UNROLL
    for (int64_t v = 0; v < vectors; v++)
        row[v] = vload_some(b + v * LANES, v == vectors - 1 ? last_lanes : LANES);
    UNROLL
    for (int i = 0; i < height; i++) {
        const vec factor = vsplat(a[i][at]);
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[i][v] = vaccumulate(factor, row[v], sums[i][v]);
    }
}

/* A core that runs two threads issues half as many instructions for each, and then every one spent on counting shows.
   So the tiles that do most of the work take this many steps at a time, with constant strides where they can. */
enum { STEPS = 8, MIN_STEPS_TO_PREFETCH_C = 32 /* with fewer, the tile is done before c arrives */ };
typedef enum { ROLLED, UNROLLED, UNROLLED_PACKED } tile_form;

/* Stops the compiler from deriving more addresses from these than it has registers for. */
#define KEEP_IN_REGISTERS(x, y) __asm__("" : "+r"(x), "+r"(y))

/* The microkernel. form, height and vectors are constants, and so is last_lanes in a whole panel. */
INLINE void multiply_tile(const block_product *block, const update *how, const real *a, const real *b, real *c,
                          tile_form form, int height, int vectors, int64_t last_lanes, prefetcher ahead)
{
    const int64_t a_row = block->a_row_stride, a_step = form == UNROLLED_PACKED ? 1 : block->a_column_stride;
    const int64_t b_step = form == UNROLLED_PACKED ? NR : block->b.stride;
    const real *rows[MR];
    vec sums[MR][NR_VECTORS];
    UNROLL
    for (int i = 0; i < height; i++) {
        rows[i] = a + i * a_row;
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[i][v] = (vec){0};
    }
    if (block->k >= MIN_STEPS_TO_PREFETCH_C) {
        UNROLL
        for (int i = 0; i < height; i++)
            __builtin_prefetch(c + i * how->stride + (int64_t)vectors * LANES - 1, 1);
    }
    int64_t left = block->k, at = 0;
    for (; form != ROLLED && left >= STEPS; left -= STEPS, ahead.next += STEPS * ahead.step) {
        prefetch(ahead.next);
        UNROLL
        for (int step = 0; step < STEPS; step++, at += a_step, b += b_step) {
            if (form == UNROLLED)
                KEEP_IN_REGISTERS(at, b);
            add_outer_product(sums, rows, at, b, height, vectors, last_lanes);
        }
        UNROLL
        for (int i = 0; i < height; i++)
            if (form == UNROLLED_PACKED) {
                rows[i] += STEPS;
                KEEP_IN_REGISTERS(rows[i], b);
                at = 0;
            }
    }
    for (; left > 0; left--, at += a_step, b += b_step)
        add_outer_product(sums, rows, at, b, height, vectors, last_lanes);
    if (how->kind == BLEND)
        update_tile(how, BLEND, c, sums, height, vectors, last_lanes);
    else if (how->kind == SCALE || form == ROLLED)
        update_tile(how, SCALE, c, sums, height, vectors, last_lanes);
    else
        update_tile(how, OVERWRITE, c, sums, height, vectors, last_lanes);
}

/* What to prefetch, most urgent first: the rows of a for the next tiles, then what the caller will want. */
typedef struct {
    prefetch_rows rows_of_a, callers;
    int64_t callers_step;
} prefetch_queue;

/* With nothing left, the microkernel prefetches an address that is in cache, which costs less than a branch. */
INLINE prefetcher next_prefetch(prefetch_queue *queue, const real *in_cache)
{
    prefetch_rows *from = queue->rows_of_a.rows > 0 ? &queue->rows_of_a : &queue->callers;
    if (from->rows == 0)
        return (prefetcher){(uintptr_t)in_cache, 0};
    const prefetcher row = {from->first, from == &queue->callers ? (uintptr_t)queue->callers_step : sizeof(real)};
    from->first += (uintptr_t)from->stride;
    from->rows--;
    return row;
}

INLINE void multiply_rows(const block_product *block, const update *how, int64_t row, tile_form form, int height,
                          prefetch_queue *queue)
{
    const real *a = (const real *)block->a + row * block->a_row_stride, *b = block->b.data;
    real *c = (real *)block->c.data + row * block->c.stride;
    const prefetcher idle = {(uintptr_t)a, 0};
    int64_t left = block->n;
    for (; left >= NR; left -= NR, b += block->b.panel_stride, c += NR)
        multiply_tile(block, how, a, b, c, form, height, NR_VECTORS, LANES,
                      form == ROLLED ? idle : next_prefetch(queue, a));
    for (; NR_VECTORS > 2 && left >= 2L * LANES; left -= 2L * LANES, b += 2L * LANES, c += 2L * LANES)
        multiply_tile(block, how, a, b, c, ROLLED, height, 2, LANES, idle);
    if (left > LANES)
        multiply_tile(block, how, a, b, c, ROLLED, height, 2, left - LANES, idle);
    else if (left > 0)
        multiply_tile(block, how, a, b, c, ROLLED, height, 1, left, idle);
}

/* A single row has too few sums in one panel to keep the loads going, so its tile takes a panel for each of its rows.
 */
static void multiply_one_row(const block_product *block, const update *how, int64_t row)
{
    enum { PANELS = 4, WIDTH = PANELS * NR };
    const update side_by_side = {how->kind, how->alpha, how->beta, NR};
    const int64_t a_step = block->a_column_stride, b_step = block->b.stride, panel_stride = block->b.panel_stride;
    block_product rest = *block;
    for (; rest.n >= WIDTH; rest.n -= WIDTH) {
        const real *a = (const real *)rest.a + row * rest.a_row_stride, *b = rest.b.data;
        real *c = (real *)rest.c.data + row * rest.c.stride;
        vec sums[MR][NR_VECTORS] = {{{0}}};
        for (int64_t left = rest.k; left > 0; left--, a += a_step, b += b_step) {
            UNROLL
            for (int panel = 0; panel < PANELS; panel++)
                add_outer_product(sums + panel, &a, 0, b + panel * panel_stride, 1, NR_VECTORS, LANES);
        }
        if (how->kind == BLEND)
            update_tile(&side_by_side, BLEND, c, sums, PANELS, NR_VECTORS, LANES);
        else
            update_tile(&side_by_side, SCALE, c, sums, PANELS, NR_VECTORS, LANES);
        rest.b.data = (real *)rest.b.data + PANELS * panel_stride;
        rest.c.data = (real *)rest.c.data + WIDTH;
    }
    multiply_rows(&rest, how, row, ROLLED, 1, NULL);
}

static void multiply(const block_product *block)
{
    const int64_t row_bytes = block->a_row_stride * (int64_t)sizeof(real);
    const update_kind overwriting = block->alpha == 1 ? OVERWRITE : SCALE;
    const update how = {.kind = block->beta == 0 ? overwriting : BLEND,
                        .alpha = (real)block->alpha,
                        .beta = (real)block->beta,
                        .stride = block->c.stride};
    const bool is_packed = block->a_column_stride == 1 && block->b.stride == NR;
    prefetch_queue queue = {.callers = block->prefetch,
                            .callers_step = ceil_div(block->prefetch.row_bytes, max(block->k, 1))};
    for (int64_t row = 0, height = 0; row < block->m; row += height) {
        /* A tile of one or two rows has too few sums to keep the multipliers busy, so it shares with the one before. */
        const int64_t left = block->m - row;
        height = left <= MR ? left : left <= MR + 2 ? 4 : MR;
        if (block->prefetches_a)
            queue.rows_of_a = (prefetch_rows){.first = (uintptr_t)block->a + (uintptr_t)((row + height) * row_bytes),
                                              .rows = MR,
                                              .stride = row_bytes};
        switch (height) {
        case 1: multiply_one_row(block, &how, row); break;
        case 2: multiply_rows(block, &how, row, ROLLED, 2, &queue); break;
        case 3: multiply_rows(block, &how, row, ROLLED, 3, &queue); break;
        case 4: multiply_rows(block, &how, row, ROLLED, 4, &queue); break;
        case 5: multiply_rows(block, &how, row, ROLLED, 5, &queue); break;
        default:
            if (is_packed)
                multiply_rows(block, &how, row, UNROLLED_PACKED, MR, &queue);
            else
                multiply_rows(block, &how, row, UNROLLED, MR, &queue);
        }
    }
}

#endif
