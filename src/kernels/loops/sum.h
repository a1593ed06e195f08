/* Sums and dot products of rows. */
#ifndef DNNB_KERNELS_LOOPS_SUM_H
#define DNNB_KERNELS_LOOPS_SUM_H

#include "kernels/loops/sweep.h"

static void sum(const row_tile *tile, row_total *sums)
{
    sweep(tile, (sweep_plan){
                    .term = first_input, .inputs = 1, .half_planes = TILE_IN_0, .reduces = REDUCE_SUM, .totals = sums});
}

static void dot(const row_tile *tile, row_total *sums)
{
    sweep(tile, (sweep_plan){.term = product_term,
                             .inputs = 2,
                             .half_planes = TILE_IN_0 | TILE_IN_1,
                             .reduces = REDUCE_SUM,
                             .totals = sums});
}

#endif
