/* The product of two blocks as a sum of outer products. A tile of c stays in registers while each step broadcasts a
   column of a against a row of one panel of b. The rows of a stay in L1 as the panels stream past from L2. */
#ifndef DNNB_KERNELS_LOOPS_MULTIPLY_H
#define DNNB_KERNELS_LOOPS_MULTIPLY_H

#include "kernels/vec.h"

/* Three quarters of the registers hold the tile. */
enum { TILE_HEIGHT = 6, TILE_VECTORS = VEC_REGISTERS / 8, PANEL_WIDTH = TILE_VECTORS * LANES };

INLINE void update_tile(const block_product *block, real *c, vec sums[TILE_HEIGHT][TILE_VECTORS], int height,
                        int vectors, int64_t last_lanes, bool reads_c)
{
    const vec alpha = vsplat((real)block->alpha), beta = vsplat((real)block->beta);
    const int64_t stride = block->c.stride;
    UNROLL
    for (int i = 0; i < height; i++) {
        UNROLL
        for (int64_t v = 0; v < vectors; v++) {
            real *at = c + i * stride + v * LANES;
            const int64_t lanes = v == vectors - 1 ? last_lanes : LANES;
            const vec scaled = alpha * sums[i][v];
            vstore_some(at, reads_c ? vfma(beta, vload_some(at, lanes), scaled) : scaled, lanes);
        }
    }
}

/* The microkernel has loads to spare, so each call prefetches one run of memory, a little at each step. */
typedef struct {
    uintptr_t next, step;
} prefetcher;

/* The microkernel. height and vectors are constants, and so is last_lanes in a whole panel. */
INLINE void multiply_tile(const block_product *block, const real *a, const real *b, real *c, int height, int vectors,
                          int64_t last_lanes, prefetcher ahead)
{
    const int64_t a_row = block->a_row_stride, a_step = block->a_column_stride, b_step = block->b.stride;
    vec sums[TILE_HEIGHT][TILE_VECTORS];
    UNROLL
    for (int i = 0; i < height; i++) {
        __builtin_prefetch(c + i * block->c.stride + (int64_t)vectors * LANES - 1, 1);
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[i][v] = (vec){0};
    }
    for (int64_t left = block->k; left > 0; left--, a += a_step, b += b_step, ahead.next += ahead.step) {
        prefetch(ahead.next);
        vec row[TILE_VECTORS];
        UNROLL
        for (int64_t v = 0; v < vectors; v++)
            row[v] = vload_some(b + v * LANES, v == vectors - 1 ? last_lanes : LANES);
        UNROLL
        for (int i = 0; i < height; i++) {
            const vec factor = vsplat(a[i * a_row]);
            UNROLL
            for (int v = 0; v < vectors; v++)
                sums[i][v] = vaccumulate(factor, row[v], sums[i][v]);
        }
    }
    if (block->beta != 0)
        update_tile(block, c, sums, height, vectors, last_lanes, true);
    else
        update_tile(block, c, sums, height, vectors, last_lanes, false);
}

/* What to prefetch, most urgent first: the rows of a for the next tiles, then what the caller will want. */
typedef struct {
    lookahead rows_of_a, callers;
    int64_t callers_step;
} wish_list;

INLINE prefetcher next_wish(wish_list *wishes, const real *harmless)
{
    lookahead *from = wishes->rows_of_a.runs > 0 ? &wishes->rows_of_a : &wishes->callers;
    if (from->runs == 0)
        return (prefetcher){(uintptr_t)harmless, 0};
    const prefetcher run = {from->first, from == &wishes->callers ? (uintptr_t)wishes->callers_step : sizeof(real)};
    from->first += (uintptr_t)from->stride;
    from->runs--;
    return run;
}

INLINE void multiply_rows(const block_product *block, int64_t row, int height, wish_list *wishes)
{
    const real *a = (const real *)block->a + row * block->a_row_stride, *b = block->b.data;
    real *c = (real *)block->c.data + row * block->c.stride;
    const prefetcher idle = {(uintptr_t)a, 0};
    int64_t left = block->n;
    for (; left >= PANEL_WIDTH; left -= PANEL_WIDTH, b += block->b.panel_stride, c += PANEL_WIDTH)
        multiply_tile(block, a, b, c, height, TILE_VECTORS, LANES, next_wish(wishes, a));
    for (; TILE_VECTORS > 2 && left >= 2L * LANES; left -= 2L * LANES, b += 2L * LANES, c += 2L * LANES)
        multiply_tile(block, a, b, c, height, 2, LANES, idle);
    if (left > LANES)
        multiply_tile(block, a, b, c, height, 2, left - LANES, idle);
    else if (left > 0)
        multiply_tile(block, a, b, c, height, 1, left, idle);
}

static void multiply(const block_product *block)
{
    const int64_t row_bytes = block->a_row_stride * (int64_t)sizeof(real);
    wish_list wishes = {.callers = block->ahead, .callers_step = ceil_div(block->ahead.run_bytes, max(block->k, 1))};
    for (int64_t row = 0, height = 0; row < block->m; row += height) {
        /* A tile of one or two rows has too few sums to keep the multipliers busy, so it shares with the one before. */
        const int64_t left = block->m - row;
        height = left <= TILE_HEIGHT ? left : left <= TILE_HEIGHT + 2 ? 4 : TILE_HEIGHT;
        if (block->prefetches_a)
            wishes.rows_of_a =
                (lookahead){(uintptr_t)block->a + (uintptr_t)((row + height) * row_bytes), TILE_HEIGHT, 0, row_bytes};
        switch (height) {
        case 1: multiply_rows(block, row, 1, &wishes); break;
        case 2: multiply_rows(block, row, 2, &wishes); break;
        case 3: multiply_rows(block, row, 3, &wishes); break;
        case 4: multiply_rows(block, row, 4, &wishes); break;
        case 5: multiply_rows(block, row, 5, &wishes); break;
        default: multiply_rows(block, row, TILE_HEIGHT, &wishes); break;
        }
    }
}

#endif
