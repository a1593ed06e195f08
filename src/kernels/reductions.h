/* The kernels that reduce rows, and their gradients: extremes, norms, products, and cross-entropy against
   probabilities. */
#ifndef DNNB_KERNELS_REDUCTIONS_H
#define DNNB_KERNELS_REDUCTIONS_H

#include <float.h>
#include <math.h>
#include <string.h>

#include "kernels/kernels.h"

/* A row's peak is the largest of its values, of their negatives or of their magnitudes. NaN outdoes them all. */
typedef enum { PEAK_OF_VALUES, PEAK_OF_NEGATIVES, PEAK_OF_MAGNITUDES } peak_kind;

/* For each row, the product of its terms is mantissa * 2^exponent, if each of its zeros counts as 1 or -1. */
typedef struct {
    row_total *mantissas, *exponents, *zeros;
} row_products;

/* Multiplies a row's product by mantissa * 2^exponent, and brings its own mantissa back to between 1 and 2 in size.
   None is 0 or subnormal, so this need not call frexp, which would take most of a short row's time. */
static inline void multiply_row(const row_products *products, int64_t r, double mantissa, double exponent, double zeros)
{
    const double product = mantissa * products->mantissas[r].real;
    uint64_t bits = 0;
    memcpy(&bits, &product, sizeof bits);
    const int64_t shift = isfinite(product) ? (int64_t)(bits << 1 >> DBL_MANT_DIG) - (DBL_MAX_EXP - 1) : 0;
    bits -= (uint64_t)shift << (DBL_MANT_DIG - 1);
    memcpy(&products->mantissas[r].real, &bits, sizeof bits);
    products->exponents[r].real += exponent + (double)shift;
    products->zeros[r].real += zeros;
}

/* A class's share of a row's loss is (kept * in[1] + added) * in[2], where in[2] is a parameter. */
typedef struct {
    double kept, added;
} target_smoothing;

/* What a row's gradients need. softmax(in[0]) is exp(in[0] - peak) / sum, and the mass is the sum of the shares. */
typedef struct {
    const row_total *peaks, *sums, *masses, *dlosses;
} target_rows;

struct reduction_kernels {
    void (*peak)(const row_tile *tile, peak_kind kind, row_total *peaks);
    /* The first or the last term that has its row's peak, and how many do. */
    void (*find_peak)(const row_tile *tile, peak_kind kind, bool last, const row_total *peaks, row_total *places);
    void (*count_peaks)(const row_tile *tile, peak_kind kind, const row_total *peaks, row_total *counts);
    /* Of |in[0]|, and of (|in[0]| / unit)^order. */
    void (*sum_magnitudes)(const row_tile *tile, row_total *sums);
    void (*sum_powers)(const row_tile *tile, double order, const row_total *units, row_total *sums);
    void (*multiply)(const row_tile *tile, const row_products *products);
    /* For x and dy in in[0] and in[1], each row's sum of x * dy where x is not above 0. With slopes, it also fills out
       with PReLU's dx. */
    void (*prelu_gradients)(const row_tile *tile, const row_total *slopes, row_total *sums);

    /* These fill out with each row's factor, times each term's slope. */
    void (*place_gradient)(const row_tile *tile, const row_total *places, const row_total *factors);
    void (*peak_gradient)(const row_tile *tile, peak_kind kind, const row_total *peaks, const row_total *factors);
    void (*norm_gradient)(const row_tile *tile, double order, const row_total *units, const row_total *factors);
    void (*product_gradient)(const row_tile *tile, const row_products *products, const row_total *factors);

    /* The sums of the shares, and of the shares times in[0] - peak. */
    void (*sum_targets)(const row_tile *tile, target_smoothing smoothing, const row_total *peaks, row_total *masses,
                        row_total *weighted);
    /* Fills out with the gradient of in[0], or of in[1]. */
    void (*soft_gradient)(const row_tile *tile, target_smoothing smoothing, const target_rows *rows, bool of_targets);
};

#endif
