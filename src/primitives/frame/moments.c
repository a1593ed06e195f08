#include "primitives/frame/moments.h"

#include "primitives/frame/elementwise.h"

dnnb_status dnnb_check_epsilon(double epsilon)
{
    if (!(epsilon >= 0 && isfinite(epsilon)))
        return FAIL(DNNB_BAD_ARGUMENT, "options.epsilon is %g, but must be finite and not negative", epsilon);
    return DNNB_OK;
}

dnnb_status dnnb_fill_empty_statistics(dnnb_stream *stream, dnnb_input mean, dnnb_input rstd, double epsilon)
{
    TRY(dnnb_run_fill(stream, dnnb_out(mean.desc, (void *)mean.data), 0, 0));
    return dnnb_run_fill(stream, dnnb_out(rstd.desc, (void *)rstd.data), 1 / sqrt(epsilon), 0);
}

/* Stores centre + rest as the nearest centre, and what is left. */
static void set_mean(const kernel_table *kernels, measures *out, int64_t r, double centre, double rest)
{
    const double nearest = to_work_type(kernels, centre + rest);
    out->per_row[MEAN_CENTRE][r].real = nearest;
    out->per_row[MEAN_REST][r].real = centre - nearest + rest;
}

/* From 0, the second centre is the mean but for the errors of its sum, and the third is the nearest number to it. */
enum { MAX_PASSES = 4 };

/* Moves the centres that are too far from their means, and returns whether there were any. MEAN_REST holds the sums of
   the distances, and SQUARED_DEVIATIONS those of their squares. */
static bool recentre(const kernel_table *kernels, const row_tile *tile, measures *out)
{
    const double share_of_term = 1 / (double)tile->terms;
    bool has_moved = false;
    for (int64_t r = 0; r < tile->rows; r++) {
        double *centre = &out->per_row[MEAN_CENTRE][r].real;
        const double distances = out->per_row[MEAN_REST][r].real, squares = out->per_row[SQUARED_DEVIATIONS][r].real;
        const double offset = distances * share_of_term, nearest = to_work_type(kernels, *centre + offset);
        if ((2 * offset * distances >= squares || isinf(squares)) && nearest != *centre && isfinite(nearest)) {
            *centre = nearest;
            has_moved = true;
        }
    }
    return has_moved;
}

/* Squares that overflow f32 are summed again at a smaller scale. */
static void mend_overflows(const kernel_table *kernels, const row_tile *tile, measures *out)
{
    row_total *squares = out->per_row[SQUARED_DEVIATIONS], unused[MAX_TILE_ROWS], shrunk[MAX_TILE_ROWS];
    bool has_shrunk = false;
    for (int64_t r = 0; r < tile->rows; r++) {
        if (!isinf(squares[r].real))
            continue;
        if (!has_shrunk)
            kernels->moments(tile, MOMENTS_SHRUNK, out->per_row[MEAN_CENTRE],
                             (row_total *[MOMENT_SUMS]){unused, shrunk});
        has_shrunk = true;
        squares[r].real = shrunk[r].real / (MOMENT_SHRINK * MOMENT_SHRINK);
    }
}

void dnnb_measure_moments(const kernel_table *kernels, const row_tile *tile, moments_kind kind, bool about_zero,
                          const row_total *guesses, measures *out)
{
    row_total *centres = out->per_row[MEAN_CENTRE];
    row_total *const sums[MOMENT_SUMS] = {[SUM_OF_D] = out->per_row[MEAN_REST],
                                          [SUM_OF_D_SQUARED] = out->per_row[SQUARED_DEVIATIONS],
                                          [SUM_OF_G] = out->per_row[G_TOTAL],
                                          [SUM_OF_G_TIMES_D] = out->per_row[G_TIMES_DEVIATIONS]};
    for (int64_t r = 0; r < tile->rows; r++) {
        const double guess = guesses && !about_zero ? to_work_type(kernels, guesses[r].real) : 0;
        centres[r].real = isfinite(guess) ? guess : 0;
        sums[SUM_OF_G][r].real = sums[SUM_OF_G_TIMES_D][r].real = 0;
    }
    kernels->moments(tile, kind, centres, sums);
    for (int pass = 1; pass < MAX_PASSES && !about_zero && recentre(kernels, tile, out); pass++)
        kernels->moments(tile, kind, centres, sums);
    mend_overflows(kernels, tile, out);

    const double share_of_term = 1 / (double)tile->terms;
    for (int64_t r = 0; r < tile->rows; r++) {
        const double distances = about_zero ? 0 : sums[SUM_OF_D][r].real, offset = distances * share_of_term;
        const double squares = sums[SUM_OF_D_SQUARED][r].real - offset * distances;
        out->per_row[TERM_COUNT][r].real = (double)tile->terms;
        out->per_row[SQUARED_DEVIATIONS][r].real = squares < 0 ? 0 : squares;
        out->per_row[G_TIMES_DEVIATIONS][r].real -= offset * sums[SUM_OF_G][r].real;
        set_mean(kernels, out, r, centres[r].real, offset);
    }
}

/* Chan's formula. Each piece's sums are about its own mean, and move with it to the mean of both. */
void dnnb_merge_moments(const row_job *job, int64_t rows, measures *into, const measures *later)
{
    for (int64_t r = 0; r < rows; r++) {
        const double centre = into->per_row[MEAN_CENTRE][r].real, rest = into->per_row[MEAN_REST][r].real;
        const double terms = into->per_row[TERM_COUNT][r].real, later_terms = later->per_row[TERM_COUNT][r].real;
        const double g = into->per_row[G_TOTAL][r].real, later_g = later->per_row[G_TOTAL][r].real;
        /* From the mean so far to the later piece's, and to that of both. */
        const double gap = (later->per_row[MEAN_CENTRE][r].real - centre) + (later->per_row[MEAN_REST][r].real - rest);
        const double step = gap * later_terms / (terms + later_terms);

        set_mean(job->kernels, into, r, centre, rest + step);
        into->per_row[TERM_COUNT][r].real += later_terms;
        into->per_row[SQUARED_DEVIATIONS][r].real += later->per_row[SQUARED_DEVIATIONS][r].real + gap * step * terms;
        into->per_row[G_TOTAL][r].real += later_g;
        into->per_row[G_TIMES_DEVIATIONS][r].real +=
            later->per_row[G_TIMES_DEVIATIONS][r].real + (gap - step) * later_g - step * g;
    }
}
