/* The kernels on the statistics of rows and groups, which are f64 whatever the tensors' types. */
#ifndef DNNB_KERNELS_STATISTICS_H
#define DNNB_KERNELS_STATISTICS_H

#include "kernels/channels.h"
#include "kernels/rows.h"

struct statistic_kernels {
    /* The sum of the squares of contiguous floating-point values. */
    double (*sum_squares)(const void *values, dnnb_dtype type, int64_t count);
    /* The logarithms of sums of exponentials, which are not subnormal or negative. */
    void (*logarithms)(int64_t rows, const row_total *sums, row_total *out);
    /* These three run in turn. The first turns the sums of d into means, and returns whether
       another sum is not finite. The second moves the centres that are too far from their means, and returns whether
       there were any. The third moves the sums to the means, and leaves each mean as its nearest centre and a rest. */
    bool (*average_distances)(const moment_rows *of);
    bool (*recentre)(const moment_rows *of);
    void (*settle_moments)(const moment_rows *of);
    /* Each row's 1 / sqrt(squares * share + epsilon). */
    void (*inverse_deviations)(int64_t rows, const row_total *squares, double share, double epsilon, row_total *out);

    /* The rest are on the groups of channels.h. The sum of each group's rows, over a divisor. */
    void (*average_groups)(const double *rows, int64_t groups, int64_t group_rows, double divisor, double *out);
    /* Each group's value for each of its rows, in f32 or f64. */
    void (*spread_groups)(const double *values, int64_t groups, int64_t group_rows, dnnb_dtype type, void *rows);
    /* Moves each centre to the number nearest its mean, if that is finite. */
    void (*move_centres)(const group_statistics *of);
    /* The variances come in as mean squares about the centres. If it may, it then moves the centres that were too far
       from their means for an accurate variance, and returns whether there were any. */
    bool (*settle_centres)(const group_statistics *of, bool may_move);
    void (*solve_norm)(const norm_solution *job);
};

#endif
