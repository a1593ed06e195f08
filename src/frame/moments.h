/* The mean and variance of each row, for every operation that normalises.

   The mean is kept in two parts: the centre, which is the nearest number of the work type, and the rest. Kernels
   subtract a centre, which is exact for the terms near it, so a mean far larger than the spread costs no accuracy.

   One pass takes all the sums about a guess, and they are corrected for its distance from the mean. Where that is more
   than the spread, the correction would cancel more than one bit, and the pass is repeated from a better centre. */
#ifndef DNNB_FRAME_MOMENTS_H
#define DNNB_FRAME_MOMENTS_H

#include "frame/rows.h"
#include "kernels/rows.h"
#include "support/merge.h"

/* The first measures of a job that takes moments. Its own are numbered from MOMENT_MEASURES. For a kind of moments that
   has a g, the last two are the sums of g and of g * (x - mean); for the others they are 0. */
enum { TERM_COUNT, MEAN_CENTRE, MEAN_REST, SQUARED_DEVIATIONS, G_TOTAL, G_TIMES_DEVIATIONS, MOMENT_MEASURES };

/* A smaller epsilon would not cover the squares that underflow in f32. */
#define MIN_F32_EPSILON 1e-30

/* From 0, the second centre is the mean but for the errors of its sum, and the third is the nearest number to it. */
enum { MAX_MOMENTS_PASSES = 4 };

/* At this scale the squares of any f32 values fit in f32, and the sum of any f64 values in f64. */
#define MOMENTS_SHRINK 0x1p-70

dnnb_status dnnb_check_epsilon(double epsilon);

/* Writes the optional statistics of rows with no terms, whose mean and variance count as 0. */
dnnb_status dnnb_fill_empty_statistics(dnnb_stream *stream, dnnb_input mean, dnnb_input rstd, double epsilon);

/* Measures the tile's first input. guesses of the means may be NULL. With about_zero the mean counts as 0, as in RMS
   norm. */
void dnnb_measure_moments(const kernel_table *kernels, const row_tile *tile, moments_kind kind, bool about_zero,
                          const row_total *guesses, measures *out);

/* A row_job's merge. */
void dnnb_merge_moments(const row_job *job, int64_t rows, measures *into, const measures *later);

/* centre + rest as the nearest number of the work type, and what is left. */
static inline split_mean nearest_mean(const kernel_table *kernels, double centre, double rest)
{
    const double nearest = to_work_type(kernels, centre + rest);
    return (split_mean){nearest, isinf(centre) ? 0 : centre - nearest + rest};
}

static inline double mean_of(const measures *whole, int64_t r)
{
    return whole->per_row[MEAN_CENTRE][r].real + whole->per_row[MEAN_REST][r].real;
}

#endif
