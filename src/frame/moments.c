#include "frame/moments.h"

#include "frame/elementwise.h"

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

/* At this scale the squares of any f32 values fit in f32, and the sum of any f64 values in f64. */
static const double SHRINK = 0x1p-70;

/* Takes the sums again at a smaller scale, and replaces those that had overflowed. */
static void mend_overflows(const kernel_table *kernels, const row_tile *tile, moments_kind kind, measures *out)
{
    row_total shrunk[MOMENT_SUMS][MAX_TILE_ROWS];
    kernels->moments(tile, kind, SHRINK, out->per_row[MEAN_CENTRE],
                     (row_total *[MOMENT_SUMS]){shrunk[0], shrunk[1], shrunk[2], shrunk[3]});
    for (int64_t r = 0; r < tile->rows; r++) {
        if (isinf(out->per_row[SQUARED_DEVIATIONS][r].real)) {
            out->per_row[MEAN_REST][r].real = shrunk[SUM_OF_D][r].real / (double)tile->terms / SHRINK;
            out->per_row[SQUARED_DEVIATIONS][r].real = shrunk[SUM_OF_D_SQUARED][r].real / (SHRINK * SHRINK);
        }
        if (!isfinite(out->per_row[G_TIMES_DEVIATIONS][r].real))
            out->per_row[G_TIMES_DEVIATIONS][r].real = shrunk[SUM_OF_G_TIMES_D][r].real / SHRINK;
    }
}

/* One pass about the centres. MEAN_REST gets the mean of the distances, and the other measures their sums. */
static void measure_about_centres(const kernel_table *kernels, const row_tile *tile, moments_kind kind, measures *out)
{
    row_total *const sums[MOMENT_SUMS] = {[SUM_OF_D] = out->per_row[MEAN_REST],
                                          [SUM_OF_D_SQUARED] = out->per_row[SQUARED_DEVIATIONS],
                                          [SUM_OF_G] = out->per_row[G_TOTAL],
                                          [SUM_OF_G_TIMES_D] = out->per_row[G_TIMES_DEVIATIONS]};
    kernels->moments(tile, kind, 1, out->per_row[MEAN_CENTRE], sums);
    const double share_of_term = 1 / (double)tile->terms;
    bool has_overflowed = false;
    for (int64_t r = 0; r < tile->rows; r++) {
        sums[SUM_OF_D][r].real *= share_of_term;
        has_overflowed |= !isfinite(sums[SUM_OF_D_SQUARED][r].real + sums[SUM_OF_G_TIMES_D][r].real);
    }
    if (has_overflowed)
        mend_overflows(kernels, tile, kind, out);
}

/* Moves the centres that are too far from their means, and returns whether there were any. */
static bool recentre(const kernel_table *kernels, const row_tile *tile, measures *out)
{
    bool has_moved = false;
    for (int64_t r = 0; r < tile->rows; r++) {
        double *centre = &out->per_row[MEAN_CENTRE][r].real;
        const double offset = out->per_row[MEAN_REST][r].real, squares = out->per_row[SQUARED_DEVIATIONS][r].real;
        if (!(2 * (double)tile->terms * offset * offset >= squares || isinf(squares)))
            continue;
        const double nearest = to_work_type(kernels, *centre + offset);
        if (nearest != *centre && isfinite(nearest)) {
            *centre = nearest;
            has_moved = true;
        }
    }
    return has_moved;
}

void dnnb_measure_moments(const kernel_table *kernels, const row_tile *tile, moments_kind kind, bool about_zero,
                          const row_total *guesses, measures *out)
{
    row_total *centres = out->per_row[MEAN_CENTRE];
    for (int64_t r = 0; r < tile->rows; r++) {
        const double guess = guesses && !about_zero ? to_work_type(kernels, guesses[r].real) : 0;
        centres[r].real = isfinite(guess) ? guess : 0;
        out->per_row[G_TOTAL][r].real = out->per_row[G_TIMES_DEVIATIONS][r].real = 0;
    }
    measure_about_centres(kernels, tile, kind, out);
    for (int pass = 1; pass < MAX_PASSES && !about_zero && recentre(kernels, tile, out); pass++)
        measure_about_centres(kernels, tile, kind, out);

    for (int64_t r = 0; r < tile->rows; r++) {
        const double offset = about_zero ? 0 : out->per_row[MEAN_REST][r].real;
        const double squares = out->per_row[SQUARED_DEVIATIONS][r].real - (double)tile->terms * offset * offset;
        out->per_row[TERM_COUNT][r].real = (double)tile->terms;
        out->per_row[SQUARED_DEVIATIONS][r].real = squares < 0 ? 0 : squares;
        out->per_row[G_TIMES_DEVIATIONS][r].real -= offset * out->per_row[G_TOTAL][r].real;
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
