/* What cross-entropy adds to softmax: the labels' logits, and the gradient from the exponentials that were kept. */
#ifndef DNNB_KERNELS_LOOPS_CROSS_ENTROPY_H
#define DNNB_KERNELS_LOOPS_CROSS_ENTROPY_H

#include "kernels/loops/softmax.h"
#include "kernels/rows.h"

/* type is a constant. */
INLINE void pick_terms_as(dnnb_dtype type, const row_tile *tile, index_list labels, int64_t first, double *out)
{
    const plane from = tile->in[0];
    const int64_t row_step = tile->across ? 1 : from.stride, term_step = tile->across ? from.stride : 1;
    const uint64_t terms = (uint64_t)tile->terms;
    for (int64_t r = 0; r < labels.count; r++) {
        const uint64_t term = (uint64_t)list_at(labels, r) - (uint64_t)first;
        if (term < terms)
            out[r] = get_element(type, from.data, r * row_step + (int64_t)term * term_step);
    }
}

static void pick_terms(const row_tile *tile, const index_list *labels, int64_t first, double *out)
{
    if (CONVERTS_HALVES && tile->halves == DNNB_BF16)
        pick_terms_as(DNNB_BF16, tile, *labels, first, out);
    else if (CONVERTS_HALVES && tile->halves == DNNB_F16)
        pick_terms_as(DNNB_F16, tile, *labels, first, out);
    else
        pick_terms_as(WORK_TYPE, tile, *labels, first, out);
}

/* An ignored row is selected away, since multiplying it by 0 would keep its NaNs. */
INLINE vec label_gradient(vec e, vec term, const vec *row, vec smooth_part)
{
    const vec label = row[0], factor = row[1], hard = row[2];
    const vec target = vselect(vequal(term, label), smooth_part + hard, smooth_part);
    return vselect(visnan(label), vsplat(0), vfma(e, factor, -target));
}

static inline vec hard_label_term(const vec *in, const vec *row, const void *constants)
{
    (void)constants;
    return label_gradient(in[0], in[1], row, vsplat(0));
}

static inline vec smooth_label_term(const vec *in, const vec *row, const void *constants)
{
    (void)constants;
    const vec weight = in[1], smooth = row[3];
    return label_gradient(in[0], in[2], row, smooth * weight);
}

static void cross_entropy_gradient(const row_tile *tile, const row_labels *labels, const row_total *sums, bool smooths)
{
    real label[MAX_TILE_ROWS], factor[MAX_TILE_ROWS], hard[MAX_TILE_ROWS], smooth[MAX_TILE_ROWS];
    row_tile exponentials = *tile;
    exponentials.in[0] = tile->kept;
    narrow_totals(tile->rows, labels->term, label);
    narrow_totals(tile->rows, labels->hard, hard);
    for (int64_t r = 0; r < tile->rows; r += LANES)
        vstore(factor + r, vload_totals((smooths ? labels->mass : labels->hard) + r) / vload_totals(sums + r));
    if (!smooths) {
        sweep(&exponentials, (sweep_plan){.term = hard_label_term,
                                          .inputs = 1,
                                          .counts_terms = true,
                                          .half_planes = TILE_OUT,
                                          .row_values = 3,
                                          .writes = true,
                                          .row = {label, factor, hard}});
        return;
    }
    narrow_totals(tile->rows, labels->smooth, smooth);
    sweep(&exponentials, (sweep_plan){.term = smooth_label_term,
                                      .inputs = 2,
                                      .counts_terms = true,
                                      .half_planes = TILE_OUT,
                                      .row_values = 4,
                                      .writes = true,
                                      .row = {label, factor, hard, smooth}});
}

#endif
