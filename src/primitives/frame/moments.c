#include "primitives/frame/moments.h"

/* Stores centre + rest as the nearest centre, and what is left. */
static void set_mean(const kernel_table *kernels, measures *out, int64_t r, double centre, double rest)
{
    const double nearest = to_work_type(kernels, centre + rest);
    out->per_row[MEAN_CENTRE][r].real = nearest;
    out->per_row[MEAN_REST][r].real = centre - nearest + rest;
}

/* A plain sum gives a first centre, and the sum of the distances from that gives the rest. */
static void measure_mean(const kernel_table *kernels, const row_tile *tile, measures *out)
{
    const double share_of_term = 1 / (double)tile->terms;
    row_total *centres = out->per_row[MEAN_CENTRE], *distances = out->per_row[MEAN_REST];
    kernels->sum(tile, centres);
    for (int64_t r = 0; r < tile->rows; r++)
        centres[r].real = to_work_type(kernels, centres[r].real * share_of_term);
    kernels->moment(tile, MOMENT_PLAIN, centres, distances);
    for (int64_t r = 0; r < tile->rows; r++)
        set_mean(kernels, out, r, centres[r].real, distances[r].real * share_of_term);
}

/* Squares that overflow f32 are summed again at a smaller scale. */
static void measure_squares(const kernel_table *kernels, const row_tile *tile, measures *out)
{
    const row_total *centres = out->per_row[MEAN_CENTRE], *rests = out->per_row[MEAN_REST];
    row_total *squares = out->per_row[SQUARED_DEVIATIONS], shrunk[MAX_TILE_ROWS];
    kernels->moment(tile, MOMENT_SQUARE, centres, squares);
    bool has_shrunk = false;
    for (int64_t r = 0; r < tile->rows; r++) {
        if (isinf(squares[r].real)) {
            if (!has_shrunk)
                kernels->moment(tile, MOMENT_SHRUNK_SQUARE, centres, shrunk);
            has_shrunk = true;
            squares[r].real = shrunk[r].real / (MOMENT_SHRINK * MOMENT_SHRINK);
        }
        squares[r].real -= (double)tile->terms * rests[r].real * rests[r].real;
    }
}

void dnnb_measure_moments(const kernel_table *kernels, const row_tile *tile, bool about_zero, measures *out)
{
    for (int64_t r = 0; r < tile->rows; r++) {
        out->per_row[TERM_COUNT][r].real = (double)tile->terms;
        out->per_row[MEAN_CENTRE][r].real = out->per_row[MEAN_REST][r].real = 0;
    }
    if (!about_zero)
        measure_mean(kernels, tile, out);
    measure_squares(kernels, tile, out);
}

/* Chan's formula. */
void dnnb_merge_moments(const row_job *job, int64_t rows, measures *into, const measures *later)
{
    for (int64_t r = 0; r < rows; r++) {
        const mean_change change = mean_change_of(into, later, r);
        double *terms = &into->per_row[TERM_COUNT][r].real, *squares = &into->per_row[SQUARED_DEVIATIONS][r].real;
        set_mean(job->kernels, into, r, into->per_row[MEAN_CENTRE][r].real,
                 into->per_row[MEAN_REST][r].real + change.step);
        *squares += later->per_row[SQUARED_DEVIATIONS][r].real + change.gap * change.step * *terms;
        *terms += later->per_row[TERM_COUNT][r].real;
    }
}
