/* Layer normalisation and its gradients, once the rows are measured. */
#ifndef DNNB_KERNELS_LOOPS_LAYER_NORM_H
#define DNNB_KERNELS_LOOPS_LAYER_NORM_H

#include "kernels/loops/softmax.h"
#include "kernels/rows.h"

/* A row_norms in the work type. */
typedef struct {
    real centre[MAX_TILE_ROWS], scale[MAX_TILE_ROWS], shift[MAX_TILE_ROWS];
} narrow_norms;

static void narrow_norms_from(int64_t rows, const row_norms *norms, narrow_norms *out)
{
    narrow_totals(rows, norms->centre, out->centre);
    narrow_totals(rows, norms->scale, out->scale);
    narrow_totals(rows, norms->shift, out->shift);
}

static inline vec normalised_term(const vec *in, const vec *row, const void *constants)
{
    (void)constants;
    const vec x = in[0], centre = row[0], scale = row[1], shift = row[2];
    return vfma(x - centre, scale, shift);
}

static inline vec affine_term(const vec *in, const vec *row, const void *constants)
{
    const vec weight = in[1], bias = in[2];
    return vfma(normalised_term(in, row, constants), weight, bias);
}

static void layer_norm(const row_tile *tile, const row_norms *norms, bool affine)
{
    narrow_norms of;
    narrow_norms_from(tile->rows, norms, &of);
    if (affine)
        sweep(tile, (sweep_plan){.term = affine_term,
                                 .inputs = 3,
                                 .half_planes = TILE_IN_0 | TILE_OUT,
                                 .row_values = 3,
                                 .writes = true,
                                 .prefetches = PREFETCH_NEXT_INPUTS,
                                 .row = {of.centre, of.scale, of.shift}});
    else
        sweep(tile, (sweep_plan){.term = normalised_term,
                                 .inputs = 1,
                                 .half_planes = TILE_IN_0 | TILE_OUT,
                                 .row_values = 3,
                                 .writes = true,
                                 .prefetches = PREFETCH_NEXT_INPUTS,
                                 .row = {of.centre, of.scale, of.shift}});
}

static inline vec norm_gradient_term(const vec *in, const vec *row, const void *constants)
{
    const vec dy = in[1], trend = normalised_term(in, row, constants), scale = row[3];
    return (dy - trend) * scale;
}

static inline vec weighted_norm_gradient_term(const vec *in, const vec *row, const void *constants)
{
    const vec dy = in[1], weight = in[2], trend = normalised_term(in, row, constants), scale = row[3];
    return vfma(dy, weight, -trend) * scale;
}

static void layer_norm_gradient(const row_tile *tile, const row_norms *trends, const row_total *scales, bool weighted)
{
    narrow_norms trend;
    real scale[MAX_TILE_ROWS];
    narrow_norms_from(tile->rows, trends, &trend);
    narrow_totals(tile->rows, scales, scale);
    if (weighted)
        sweep(tile, (sweep_plan){.term = weighted_norm_gradient_term,
                                 .inputs = 3,
                                 .half_planes = TILE_IN_0 | TILE_IN_1 | TILE_OUT,
                                 .row_values = 4,
                                 .writes = true,
                                 .prefetches = PREFETCH_NEXT_INPUTS,
                                 .row = {trend.centre, trend.scale, trend.shift, scale}});
    else
        sweep(tile, (sweep_plan){.term = norm_gradient_term,
                                 .inputs = 2,
                                 .half_planes = TILE_IN_0 | TILE_IN_1 | TILE_OUT,
                                 .row_values = 4,
                                 .writes = true,
                                 .prefetches = PREFETCH_NEXT_INPUTS,
                                 .row = {trend.centre, trend.scale, trend.shift, scale}});
}

/* The parameters' gradients reduce to a value for each term, not for each row, which is beyond a sweep. */

/* The totals next to these may be another thread's, so a tail touches its own alone. */
INLINE void add_to_totals(double *totals, vec sums, int64_t lanes)
{
    if (lanes < LANES) {
        for (int64_t i = 0; i < lanes; i++)
            totals[i] += sums[i];
        return;
    }
    put_wide(totals, sums, true);
}

INLINE vec load_from(dnnb_dtype type, plane from, int64_t line, int64_t at, int64_t lanes)
{
    return get_lanes(type, element_at(type, from.data, line * from.stride + at), 1, lanes);
}

/* The next tile's x and dy in the order of memory, as much of them at a time as some columns of a row take. */
INLINE void prefetch_next_tile(dnnb_dtype type, const row_tile *tile, int64_t r, int64_t term, int vectors)
{
    const int64_t bytes = dtype_bytes(type), done = term * tile->rows + r * vectors * LANES;
    UNROLL
    for (int i = 0; i < 2; i++) {
        UNROLL
        for (int64_t byte = 0; byte < bytes * vectors * LANES; byte += CACHE_LINE)
            prefetch((uintptr_t)tile->in[i].data +
                     (uintptr_t)((tile->rows * tile->in[i].stride + done) * bytes + byte));
    }
}

/* type, vectors and whether trend is NULL are constants. Each dx is stored once its x and dy are loaded, so it may take
   their place. */
INLINE void sum_columns(dnnb_dtype type, const row_tile *tile, const narrow_norms *of, const narrow_norms *trend,
                        int64_t term, int vectors, int64_t lanes, double *dweight, double *dbias)
{
    vec products[GROUP] = {{0}}, gradients[GROUP] = {{0}};
    for (int64_t r = 0; r < tile->rows; r++) {
        const vec row[] = {vsplat(of->centre[r]), vsplat(of->scale[r]), vsplat(of->shift[r])};
        if (trend && tile->prefetches)
            prefetch_next_tile(type, tile, r, term, vectors);
        UNROLL
        for (int64_t v = 0; v < vectors; v++) {
            const int64_t at = term + v * LANES;
            const vec x = load_from(type, tile->in[0], r, at, lanes), dy = load_from(type, tile->in[1], r, at, lanes);
            products[v] = vfma(normalised_term(&x, row, NULL), dy, products[v]);
            gradients[v] += dy;
            if (!trend)
                continue;
            const vec in[] = {x, dy, load_from(WORK_TYPE, tile->in[2], 0, at, lanes)};
            const vec row_trend[] = {row[0], vsplat(trend->scale[r]), vsplat(trend->shift[r]), row[1]};
            store_terms(type, tile->out.data, r * tile->out.stride + at, lanes,
                        weighted_norm_gradient_term(in, row_trend, NULL));
        }
    }
    UNROLL
    for (int64_t v = 0; v < vectors; v++) {
        add_to_totals(dweight + term + v * LANES, products[v], lanes);
        add_to_totals(dbias + term + v * LANES, gradients[v], lanes);
    }
}

INLINE void sum_along(dnnb_dtype type, const row_tile *tile, const narrow_norms *of, const narrow_norms *trend,
                      double *dweight, double *dbias)
{
    int64_t term = 0;
    const int vectors = is_unrolled(type) ? GROUP : 1;
    for (; term + (int64_t)vectors * LANES <= tile->terms; term += (int64_t)vectors * LANES)
        sum_columns(type, tile, of, trend, term, vectors, LANES, dweight, dbias);
    for (; term < tile->terms; term += LANES)
        sum_columns(type, tile, of, trend, term, 1, min(LANES, tile->terms - term), dweight, dbias);
}

INLINE void sum_line(dnnb_dtype type, const row_tile *tile, const narrow_norms *of, int64_t term, double *dweight,
                     double *dbias)
{
    vec products = {0}, gradients = {0};
    for (int64_t r = 0; r < tile->rows; r += LANES) {
        const int64_t lanes = min(LANES, tile->rows - r);
        const vec row[] = {vload(of->centre + r), vload(of->scale + r), vload(of->shift + r)};
        const vec x = load_from(type, tile->in[0], term, r, lanes), dy = load_from(type, tile->in[1], term, r, lanes);
        products += vselect(vfirst(lanes), normalised_term(&x, row, NULL) * dy, vsplat(0));
        gradients += dy;
    }
    dweight[term] += vreduce(products, vadd);
    dbias[term] += vreduce(gradients, vadd);
}

INLINE void parameter_sums_as(dnnb_dtype type, const row_tile *given, const row_norms *norms, const row_norms *trends,
                              double *dweight, double *dbias)
{
    const row_tile tile = *given;
    narrow_norms of, trend;
    narrow_norms_from(tile.rows, norms, &of);
    if (tile.across) {
        for (int64_t term = 0; term < tile.terms; term++)
            sum_line(type, &tile, &of, term, dweight, dbias);
    } else if (trends) {
        narrow_norms_from(tile.rows, trends, &trend);
        sum_along(type, &tile, &of, &trend, dweight, dbias);
    } else {
        sum_along(type, &tile, &of, NULL, dweight, dbias);
    }
}

static void layer_norm_parameter_sums(const row_tile *tile, const row_norms *norms, const row_norms *trends,
                                      double *dweight, double *dbias)
{
    if (CONVERTS_HALVES && tile->halves == DNNB_BF16)
        parameter_sums_as(DNNB_BF16, tile, norms, trends, dweight, dbias);
    else if (CONVERTS_HALVES && tile->halves == DNNB_F16)
        parameter_sums_as(DNNB_F16, tile, norms, trends, dweight, dbias);
    else
        parameter_sums_as(WORK_TYPE, tile, norms, trends, dweight, dbias);
}

#endif
