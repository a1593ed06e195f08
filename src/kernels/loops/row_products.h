/* The product of each row. Mantissas and exponents are kept apart, since a lane sees only some of the terms, and their
   product could leave the range where the whole row's does not. */
#ifndef DNNB_KERNELS_LOOPS_ROW_PRODUCTS_H
#define DNNB_KERNELS_LOOPS_ROW_PRODUCTS_H

#include "kernels/loops/elementary.h"
#include "kernels/loops/sweep.h"
#include "kernels/reductions.h"

/* f32 holds the product of so many mantissas, and that of a run of factors between 1 / MODERATE and MODERATE. */
enum { FACTORS_IN_A_LANE = 128, RUN_OF_FACTORS = 8 };
#define MODERATE ((real)0x1p15)

typedef struct {
    vec mantissa, exponent, zeros;
} lane_products;

/* A zero's mantissa is 1 or -1, and that of an infinity or NaN is itself. */
INLINE split_number split_factor(vec x)
{
    const vec size = vabs(x);
    const split_number parts = split_of(vselect(is_positive_and_finite(size), size, vsplat(1)));
    return (split_number){times_sign_of(vselect((vmask)(size <= REAL_MAX), parts.mantissa, size), x), parts.exponent};
}

INLINE lane_products times(lane_products so_far, vec x)
{
    const split_number parts = split_factor(x);
    return (lane_products){so_far.mantissa * parts.mantissa, so_far.exponent + parts.exponent,
                           so_far.zeros + vselect(vequal(x, vsplat(0)), vsplat(1), vsplat(0))};
}

/* So many vectors, a step apart, of which each has so many lanes. Most runs have a plain product that is in range, and
   that is split only once. */
INLINE lane_products times_run(lane_products so_far, dnnb_dtype type, const void *first, int64_t step, int64_t count,
                               int64_t lanes)
{
    vec product = vsplat(1), least = vsplat(1), most = vsplat(1);
    for (int64_t i = 0; i < count; i++) {
        const vec x = load_terms(type, first, i * step, lanes);
        product *= x;
        least = vmin(least, vabs(x));
        most = vmax(most, vabs(x));
    }
    if (!vany(vfirst(lanes) & ((vmask)(least < 1 / MODERATE) | (vmask)(most > MODERATE))))
        return times(so_far, product);
    for (int64_t i = 0; i < count; i++)
        so_far = times(so_far, load_terms(type, first, i * step, lanes));
    return so_far;
}

INLINE lane_products product_of_vectors(dnnb_dtype type, const void *first, int64_t step, int64_t count, int64_t lanes)
{
    lane_products products = {.mantissa = vsplat(1)};
    for (int64_t done = 0; done < count; done += RUN_OF_FACTORS)
        products = times_run(products, type, element_at(type, first, done * step), step,
                             min(RUN_OF_FACTORS, count - done), lanes);
    return products;
}

static inline vec vtimes(vec a, vec b)
{
    return a * b;
}

static void multiply_along(const row_tile *tile, dnnb_dtype type, int64_t r, range terms, const row_products *products)
{
    const void *first = element_at(type, tile->in[0].data, r * tile->in[0].stride + terms.begin);
    const int64_t vectors = length(terms) / LANES, rest = length(terms) % LANES;
    lane_products lanes = product_of_vectors(type, first, LANES, vectors, LANES);
    if (rest > 0)
        lanes = times(lanes, vselect(vfirst(rest), load_terms(type, first, vectors * LANES, rest), vsplat(1)));
    const split_number each = split_factor(lanes.mantissa);
    multiply_row(products, r, vreduce(each.mantissa, vtimes), vreduce(lanes.exponent + each.exponent, vadd),
                 vreduce(lanes.zeros, vadd));
}

static void multiply_across(const row_tile *tile, dnnb_dtype type, int64_t r, range terms, const row_products *products)
{
    const int64_t count = min(LANES, tile->rows - r), stride = tile->in[0].stride;
    const lane_products lanes = product_of_vectors(type, element_at(type, tile->in[0].data, terms.begin * stride + r),
                                                   stride, length(terms), count);
    for (int64_t i = 0; i < count; i++)
        multiply_row(products, r + i, lanes.mantissa[i], lanes.exponent[i], lanes.zeros[i]);
}

static void multiply_rows(const row_tile *tile, const row_products *products)
{
    const dnnb_dtype type = tile->halves ? tile->halves : WORK_TYPE;
    for (int64_t r = 0; r < tile->rows; r++) {
        products->mantissas[r].real = 1;
        products->exponents[r].real = products->zeros[r].real = 0;
    }
    const int64_t block = tile->across ? FACTORS_IN_A_LANE : FACTORS_IN_A_LANE * LANES;
    for (int64_t first = 0; first < tile->terms; first += block)
        for (int64_t r = 0; r < tile->rows; r += tile->across ? LANES : 1)
            (tile->across ? multiply_across
                          : multiply_along)(tile, type, r, (range){first, min(first + block, tile->terms)}, products);
}

/* The product of the other terms, which is 0 if one of them is. */
INLINE vec product_of_others(vec x, const vec *row)
{
    const vec mantissa = row[0], exponent = row[1], zeros = row[2];
    const split_number own = split_factor(x);
    const vmask has_no_zero = vequal(zeros, vselect(vequal(x, vsplat(0)), vsplat(1), vsplat(0)));
    return vscale(mantissa / own.mantissa * vselect(has_no_zero, vsplat(1), vsplat(0)),
                  clamped(exponent - own.exponent, -OUT_OF_RANGE, OUT_OF_RANGE));
}

TERM(product_gradient_term, product_of_others(in[0], row) * row[3])

static void product_gradient(const row_tile *tile, const row_products *products, const row_total *factors)
{
    real values[4][MAX_TILE_ROWS];
    narrow_totals(tile->rows, products->mantissas, values[0]);
    narrow_totals(tile->rows, products->exponents, values[1]);
    narrow_totals(tile->rows, products->zeros, values[2]);
    narrow_totals(tile->rows, factors, values[3]);
    sweep_compactly(tile, (sweep_plan){.term = product_gradient_term,
                                       .inputs = 1,
                                       .half_planes = TILE_IN_0 | TILE_OUT,
                                       .row_values = 4,
                                       .row = {values[0], values[1], values[2], values[3]},
                                       .writes = true});
}

#endif
