/* How the variances and the log-sum-exps of parts merge into the whole's, whether the parts are tiles of a row, rows of
   a group, tasks or processes. Each part's sums are taken about a point of its own: its mean, or its peak. Once they
   have been moved to a point that all the parts share, they simply add up. */
#ifndef DNNB_SUPPORT_MERGE_H
#define DNNB_SUPPORT_MERGE_H

#include <math.h>

/* The mean is centre + rest. frame/moments.h says why. */
typedef struct {
    double centre, rest;
} split_mean;

/* mean - point. The centres go first, since their difference is exact when they are near. */
static inline double offset_from(split_mean point, split_mean mean)
{
    return (mean.centre - point.centre) + (mean.rest - point.rest);
}

/* With d = x - point, the sums of 1, d * d, g and g * d. */
typedef struct {
    double count, squares, g, g_times_deviations;
} moment_sums;

/* Moves sums about their own mean to a point. offset is mean - point. */
static inline moment_sums sums_about_point(moment_sums sums, double offset)
{
    sums.squares += sums.count * offset * offset;
    sums.g_times_deviations += sums.g * offset;
    return sums;
}

/* The inverse. It subtracts, so it is accurate only if the offset is within the spread of x. */
static inline moment_sums sums_about_mean(moment_sums sums, double offset)
{
    const double squares = sums.squares - sums.count * offset * offset;
    sums.squares = squares < 0 ? 0 : squares;
    sums.g_times_deviations -= sums.g * offset;
    return sums;
}

/* The factor that moves a sum of exp(scale * (x - own_peak)) to the peak of all the parts. Only the difference of the
   peaks is scaled, so large logits lose nothing. Both are -inf if no part has a term. A part that met a NaN or +inf has
   a NaN in its sum, which no factor can hide. */
static inline double weight_of_part(double own_peak, double peak, double scale)
{
    return own_peak == peak ? 1 : exp(scale * (own_peak - peak));
}

#endif
