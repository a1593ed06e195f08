/* The kernels of kernels/statistics.h. */
#include "kernels/loops/channel_groups.h"
#include "kernels/loops/row_moments.h"
#include "kernels/loops/squares.h"

const struct statistic_kernels STATISTICS_TABLE = {
    .sum_squares = sum_squares,
    .logarithms = logarithms,
    .average_distances = average_distances,
    .recentre = recentre,
    .settle_moments = settle_moments,
    .inverse_deviations = inverse_deviations,
    .average_groups = average_groups,
    .spread_groups = spread_groups,
    .move_centres = move_centres,
    .settle_centres = settle_centres,
    .solve_norm = solve_norm,
};
