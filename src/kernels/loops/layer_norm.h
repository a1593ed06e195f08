/* Layer normalisation and its gradients, once the rows are measured. */
#ifndef DNNB_KERNELS_LOOPS_LAYER_NORM_H
#define DNNB_KERNELS_LOOPS_LAYER_NORM_H

#include "kernels/loops/softmax.h"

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
                                 .row_values = 3,
                                 .writes = true,
                                 .row = {of.centre, of.scale, of.shift}});
    else
        sweep(tile, (sweep_plan){.term = normalised_term,
                                 .inputs = 1,
                                 .row_values = 3,
                                 .writes = true,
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
                                 .row_values = 4,
                                 .writes = true,
                                 .row = {trend.centre, trend.scale, trend.shift, scale}});
    else
        sweep(tile, (sweep_plan){.term = norm_gradient_term,
                                 .inputs = 2,
                                 .row_values = 4,
                                 .writes = true,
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
    VECTOR_OF(double) values;
    memcpy(&values, totals, sizeof values);
    values += __builtin_convertvector(sums, VECTOR_OF(double));
    memcpy(totals, &values, sizeof values);
}

/* vectors is a constant. */
INLINE void sum_columns(const row_tile *tile, const narrow_norms *of, int64_t term, int vectors, int64_t lanes,
                        double *dweight, double *dbias)
{
    const real *x = (const real *)tile->in[0].data + term, *dy = (const real *)tile->in[1].data + term;
    vec products[GROUP] = {{0}}, gradients[GROUP] = {{0}};
    for (int64_t r = 0; r < tile->rows; r++, x += tile->in[0].stride, dy += tile->in[1].stride) {
        const vec row[] = {vsplat(of->centre[r]), vsplat(of->scale[r]), vsplat(of->shift[r])};
        UNROLL
        for (int64_t v = 0; v < vectors; v++) {
            const vec value = vload_some(x + v * LANES, lanes), gradient = vload_some(dy + v * LANES, lanes);
            products[v] = vfma(normalised_term(&value, row, NULL), gradient, products[v]);
            gradients[v] += gradient;
        }
    }
    UNROLL
    for (int64_t v = 0; v < vectors; v++) {
        add_to_totals(dweight + term + v * LANES, products[v], lanes);
        add_to_totals(dbias + term + v * LANES, gradients[v], lanes);
    }
}

INLINE void sum_line(const row_tile *tile, const narrow_norms *of, int64_t term, double *dweight, double *dbias)
{
    const real *x = (const real *)tile->in[0].data + term * tile->in[0].stride;
    const real *dy = (const real *)tile->in[1].data + term * tile->in[1].stride;
    vec products = {0}, gradients = {0};
    for (int64_t r = 0; r < tile->rows; r += LANES) {
        const int64_t lanes = min(LANES, tile->rows - r);
        const vec row[] = {vload(of->centre + r), vload(of->scale + r), vload(of->shift + r)};
        const vec value = vload_some(x + r, lanes), gradient = vload_some(dy + r, lanes);
        products += vselect(vfirst(lanes), normalised_term(&value, row, NULL) * gradient, vsplat(0));
        gradients += gradient;
    }
    dweight[term] += vreduce(products, vadd);
    dbias[term] += vreduce(gradients, vadd);
}

static void layer_norm_parameter_sums(const row_tile *given, const row_norms *norms, double *dweight, double *dbias)
{
    const row_tile tile = *given;
    narrow_norms of;
    narrow_norms_from(tile.rows, norms, &of);
    int64_t term = 0;
    if (tile.across) {
        for (; term < tile.terms; term++)
            sum_line(&tile, &of, term, dweight, dbias);
        return;
    }
    for (; term + (int64_t)GROUP * LANES <= tile.terms; term += (int64_t)GROUP * LANES)
        sum_columns(&tile, &of, term, GROUP, LANES, dweight, dbias);
    for (; term < tile.terms; term += LANES)
        sum_columns(&tile, &of, term, 1, min(LANES, tile.terms - term), dweight, dbias);
}

#endif
