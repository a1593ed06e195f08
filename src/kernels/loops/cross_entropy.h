/* The gradient of cross-entropy, from the exponentials that softmax kept. */
#ifndef DNNB_KERNELS_LOOPS_CROSS_ENTROPY_H
#define DNNB_KERNELS_LOOPS_CROSS_ENTROPY_H

#include "kernels/loops/softmax.h"

/* An ignored row is selected away, since multiplying it by 0 would keep its NaNs. */
static inline vec hard_label_term(const vec *in, const vec *row, const void *constants)
{
    (void)constants;
    const vec e = in[0], is_counted = row[0], factor = row[1];
    return vselect((vmask)(is_counted == 0), vsplat(0), e * factor);
}

static inline vec smooth_label_term(const vec *in, const vec *row, const void *constants)
{
    (void)constants;
    const vec e = in[0], weight = in[1], is_counted = row[0], factor = row[1], smooth_share = row[2];
    return vselect((vmask)(is_counted == 0), vsplat(0), vfma(e, factor, -smooth_share * weight));
}

static void cross_entropy_gradient(const row_tile *tile, const row_total *counted, const row_total *factors,
                                   const row_total *shares)
{
    real is_counted[MAX_TILE_ROWS], factor[MAX_TILE_ROWS], smooth_share[MAX_TILE_ROWS];
    row_tile exponentials = *tile;
    exponentials.in[0] = tile->kept;
    narrow_totals(tile->rows, counted, is_counted);
    narrow_totals(tile->rows, factors, factor);
    if (!shares) {
        sweep(&exponentials, (sweep_plan){.term = hard_label_term,
                                          .inputs = 1,
                                          .half_planes = TILE_OUT,
                                          .row_values = 2,
                                          .writes = true,
                                          .row = {is_counted, factor}});
        return;
    }
    narrow_totals(tile->rows, shares, smooth_share);
    sweep(&exponentials, (sweep_plan){.term = smooth_label_term,
                                      .inputs = 2,
                                      .half_planes = TILE_OUT,
                                      .row_values = 3,
                                      .writes = true,
                                      .row = {is_counted, factor, smooth_share}});
}

#endif
