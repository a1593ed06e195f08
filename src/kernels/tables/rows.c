/* The kernels of kernels/rows.h. */
#include "kernels/loops/attention.h"
#include "kernels/loops/cross_entropy.h"
#include "kernels/loops/layer_norm.h"
#include "kernels/loops/moments.h"
#include "kernels/loops/softmax.h"

const struct row_kernels ROWS_TABLE = {
    .strict_peak = strict_peak,
    .softmax_measure = softmax_measure,
    .softmax_keep = softmax_keep,
    .softmax_normalise = softmax_normalise,
    .softmax_continue = softmax_continue,
    .soft_cap = soft_cap,
    .apply_mask = apply_mask,
    .mask_factors = mask_factors,
    .is_finite = is_finite,
    .softmax_gradient = softmax_gradient,
    .softmax_gradient_in_one_pass = softmax_gradient_in_one_pass,
    .moments = moments,
    .pick_terms = pick_terms,
    .cross_entropy_gradient = cross_entropy_gradient,
    .layer_norm = layer_norm,
    .layer_norm_gradient = layer_norm_gradient,
    .layer_norm_parameter_sums = layer_norm_parameter_sums,
};
