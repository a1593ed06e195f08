/* The kernels of kernels/reductions.h. */
#include "kernels/loops/peaks.h"
#include "kernels/loops/prelu.h"
#include "kernels/loops/row_products.h"
#include "kernels/loops/soft_targets.h"
#include "kernels/loops/vector_norms.h"

const struct reduction_kernels REDUCTIONS_TABLE = {
    .peak = peak,
    .find_peak = find_peak,
    .count_peaks = count_peaks,
    .sum_magnitudes = sum_magnitudes,
    .sum_powers = sum_powers,
    .multiply = multiply_rows,
    .prelu_gradients = prelu_gradients,
    .place_gradient = place_gradient,
    .peak_gradient = peak_gradient,
    .norm_gradient = norm_gradient,
    .product_gradient = product_gradient,
    .sum_targets = sum_targets,
    .soft_gradient = soft_gradient,
};
