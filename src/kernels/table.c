/* One table of kernels. The build names it, and chooses its instruction set and its arithmetic. */
#include "kernels/loops/fill.h"
#include "kernels/loops/load.h"
#include "kernels/loops/store.h"
#include "kernels/loops/sum.h"

#if FLOATING
#include "kernels/loops/activation.h"
#include "kernels/loops/attention.h"
#include "kernels/loops/channel_maps.h"
#include "kernels/loops/channel_sums.h"
#include "kernels/loops/combine.h"
#include "kernels/loops/cross_entropy.h"
#include "kernels/loops/depthwise.h"
#include "kernels/loops/dropout.h"
#include "kernels/loops/layer_norm.h"
#include "kernels/loops/max_gradient.h"
#include "kernels/loops/moments.h"
#include "kernels/loops/pooling.h"
#include "kernels/loops/pooling_rows.h"
#include "kernels/loops/rounding.h"
#include "kernels/loops/softmax.h"
#include "kernels/loops/update.h"
#include "kernels/loops/winograd.h"
#elif defined(ARITHMETIC_S64)
#include "kernels/loops/copy_rows.h"
#include "kernels/loops/philox.h"
#endif

#if defined(ARITHMETIC_F64)
#include "kernels/loops/channel_groups.h"
#include "kernels/loops/random.h"
#include "kernels/loops/row_moments.h"
#include "kernels/loops/segments.h"
#include "kernels/loops/squares.h"
#endif

const kernel_table KERNEL_TABLE = {
    .type = WORK_TYPE,
    .bytes = sizeof(real),
    .lanes = LANES,
    .nr = NR,
    .converts_halves = CONVERTS_HALVES,
    .load = load,
    .store = store,
    .fill = fill,
    .sum = sum,
    .dot = dot,
#if defined(ARITHMETIC_S64)
    .philox = philox,
    .has_16_bits = has_16_bits,
    .count_indices = count_indices,
    .copy_rows = copy_rows,
#elif defined(ARITHMETIC_F64)
    .sum_squares = sum_squares,
    .random_values = random_values,
    .logarithms = logarithms,
    .average_distances = average_distances,
    .recentre = recentre,
    .settle_moments = settle_moments,
    .inverse_deviations = inverse_deviations,
    .sum_segments = sum_segments,
    .average_groups = average_groups,
    .spread_groups = spread_groups,
    .move_centres = move_centres,
    .settle_centres = settle_centres,
    .solve_norm = solve_norm,
#endif
#if FLOATING
    .strict_peak = strict_peak,
    .softmax_measure = softmax_measure,
    .softmax_keep = softmax_keep,
    .softmax_normalise = softmax_normalise,
    .softmax_continue = softmax_continue,
    .apply_mask = apply_mask,
    .mask_factors = mask_factors,
    .is_finite = is_finite,
    .softmax_gradient = softmax_gradient,
    .softmax_gradient_in_one_pass = softmax_gradient_in_one_pass,
    .activate = activate,
    .moments = moments,
    .pick_terms = pick_terms,
    .cross_entropy_gradient = cross_entropy_gradient,
    .layer_norm = layer_norm,
    .layer_norm_gradient = layer_norm_gradient,
    .layer_norm_parameter_sums = layer_norm_parameter_sums,
    .sum_channels = sum_channels,
    .map_channels = map_channels,
    .combine = combine,
    .rotate = rotate,
    .dropout_factors = dropout_factors,
    .dropout = dropout,
    .adamw = adamw,
    .sgd = sgd,
    .round_stochastically = round_stochastically,
    .depthwise = depthwise,
    .depthwise_weights = depthwise_weights,
    .winograd = winograd,
    .pool = pool,
    .pool_rows = pool_rows,
    .scatter = scatter,
#endif
};
