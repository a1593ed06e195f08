#include "frame/moments.h"
#include "kernels/statistics.h"

#include <string.h>

#include "frame/elementwise.h"
#include "kernels/rows.h"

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

static inline split_mean mean_in(const measures *of, int64_t r)
{
    return (split_mean){of->per_row[MEAN_CENTRE][r].real, of->per_row[MEAN_REST][r].real};
}

static inline moment_sums sums_in(const measures *of, int64_t r)
{
    return (moment_sums){.count = of->per_row[TERM_COUNT][r].real,
                         .squares = of->per_row[SQUARED_DEVIATIONS][r].real,
                         .g = of->per_row[G_TOTAL][r].real,
                         .g_times_deviations = of->per_row[G_TIMES_DEVIATIONS][r].real};
}

static inline void set_moments(measures *out, int64_t r, split_mean mean, moment_sums sums)
{
    out->per_row[MEAN_CENTRE][r].real = mean.centre;
    out->per_row[MEAN_REST][r].real = mean.rest;
    out->per_row[TERM_COUNT][r].real = sums.count;
    out->per_row[SQUARED_DEVIATIONS][r].real = sums.squares;
    out->per_row[G_TOTAL][r].real = sums.g;
    out->per_row[G_TIMES_DEVIATIONS][r].real = sums.g_times_deviations;
}

/* Takes the sums again at a smaller scale, and replaces those that had overflowed. */
static void mend_overflows(const kernel_table *kernels, const row_tile *tile, moments_kind kind, measures *out)
{
    row_total shrunk[MOMENT_SUMS][MAX_TILE_ROWS];
    kernels->rows->moments(tile, kind, MOMENTS_SHRINK, out->per_row[MEAN_CENTRE],
                           (row_total *[MOMENT_SUMS]){shrunk[0], shrunk[1], shrunk[2], shrunk[3]});
    for (int64_t r = 0; r < tile->rows; r++) {
        if (isinf(out->per_row[SQUARED_DEVIATIONS][r].real)) {
            out->per_row[MEAN_REST][r].real = shrunk[SUM_OF_D][r].real / (double)tile->terms / MOMENTS_SHRINK;
            out->per_row[SQUARED_DEVIATIONS][r].real =
                shrunk[SUM_OF_D_SQUARED][r].real / (MOMENTS_SHRINK * MOMENTS_SHRINK);
        }
        if (!isfinite(out->per_row[G_TIMES_DEVIATIONS][r].real))
            out->per_row[G_TIMES_DEVIATIONS][r].real = shrunk[SUM_OF_G_TIMES_D][r].real / MOMENTS_SHRINK;
    }
}

void dnnb_measure_moments(const kernel_table *kernels, const row_tile *tile, moments_kind kind, bool about_zero,
                          const row_total *guesses, measures *out)
{
    const struct statistic_kernels *f64 = dnnb_kernels(IN_F64)->statistics;
    const moment_rows of = {.rows = tile->rows,
                            .terms = (double)tile->terms,
                            .centre_type = kernels->type,
                            .centres = out->per_row[MEAN_CENTRE],
                            .sums = {[SUM_OF_D] = out->per_row[MEAN_REST],
                                     [SUM_OF_D_SQUARED] = out->per_row[SQUARED_DEVIATIONS],
                                     [SUM_OF_G] = out->per_row[G_TOTAL],
                                     [SUM_OF_G_TIMES_D] = out->per_row[G_TIMES_DEVIATIONS]}};
    const int64_t rows = tile->rows;
    for (int64_t r = 0; r < rows; r++) {
        const double guess = guesses && !about_zero ? to_work_type(kernels, guesses[r].real) : 0;
        out->per_row[MEAN_CENTRE][r].real = isfinite(guess) ? guess : 0;
        out->per_row[TERM_COUNT][r].real = of.terms;
        out->per_row[G_TOTAL][r].real = out->per_row[G_TIMES_DEVIATIONS][r].real = 0;
    }
    for (int pass = 1;; pass++) {
        kernels->rows->moments(tile, kind, 1, of.centres, of.sums);
        if (f64->average_distances(&of))
            mend_overflows(kernels, tile, kind, out);
        if (about_zero || pass == MAX_MOMENTS_PASSES || !f64->recentre(&of))
            break;
    }
    if (about_zero)
        memset(out->per_row[MEAN_REST], 0, (size_t)rows * sizeof(row_total));
    else
        f64->settle_moments(&of);
}

void dnnb_merge_moments(const row_job *job, int64_t rows, measures *into, const measures *later)
{
    for (int64_t r = 0; r < rows; r++) {
        const split_mean mean = mean_in(into, r);
        moment_sums first = sums_in(into, r), second = sums_in(later, r);
        /* From the mean so far to the later piece's, and to that of both. */
        const double gap = offset_from(mean, mean_in(later, r));
        const double step = gap * second.count / (first.count + second.count);

        first = sums_about_point(first, -step);
        second = sums_about_point(second, gap - step);
        set_moments(into, r, nearest_mean(job->kernels, mean.centre, mean.rest + step),
                    (moment_sums){.count = first.count + second.count,
                                  .squares = first.squares + second.squares,
                                  .g = first.g + second.g,
                                  .g_times_deviations = first.g_times_deviations + second.g_times_deviations});
    }
}
