/* The mean and variance of each row, for every operation that normalises.

   The mean is kept in two parts: the centre, which is the nearest number of the work type, and the rest. Kernels
   subtract the centre, which is exact for the terms near it, so a mean far larger than the spread costs no accuracy. No
   term is nearer to the mean than the centre is, so correcting a sum for the rest cancels at most one bit. */
#ifndef DNNB_FRAME_MOMENTS_H
#define DNNB_FRAME_MOMENTS_H

#include "primitives/frame/rows.h"

/* The first measures of a job that takes moments. Its own are numbered from MOMENT_MEASURES. */
enum { TERM_COUNT, MEAN_CENTRE, MEAN_REST, SQUARED_DEVIATIONS, MOMENT_MEASURES };

/* Measures the tile's first input. With about_zero the mean counts as 0, as in RMS norm. */
void dnnb_measure_moments(const kernel_table *kernels, const row_tile *tile, bool about_zero, measures *out);

/* A row_job's merge. */
void dnnb_merge_moments(const row_job *job, int64_t rows, measures *into, const measures *later);

/* How a row's mean changes when a later piece joins it. */
typedef struct {
    double gap;  /* from the mean so far to the later piece's */
    double step; /* from the mean so far to that of both */
} mean_change;

static inline mean_change mean_change_of(const measures *before, const measures *later, int64_t r)
{
    const double gap = (later->per_row[MEAN_CENTRE][r].real - before->per_row[MEAN_CENTRE][r].real) +
                       (later->per_row[MEAN_REST][r].real - before->per_row[MEAN_REST][r].real);
    const double earlier_terms = before->per_row[TERM_COUNT][r].real, later_terms = later->per_row[TERM_COUNT][r].real;
    return (mean_change){.gap = gap, .step = gap * later_terms / (earlier_terms + later_terms)};
}

static inline double mean_of(const measures *whole, int64_t r)
{
    return whole->per_row[MEAN_CENTRE][r].real + whole->per_row[MEAN_REST][r].real;
}

/* share_of_term is 1 over the number of terms, or over one less for the unbiased estimate. */
static inline double variance_of(const measures *whole, int64_t r, double share_of_term)
{
    return whole->per_row[SQUARED_DEVIATIONS][r].real * share_of_term;
}

#endif
