/* The steps on each row's moments, which take longer than the terms of a short row. frame/moments.h has the method. */
#ifndef DNNB_KERNELS_LOOPS_ROW_MOMENTS_H
#define DNNB_KERNELS_LOOPS_ROW_MOMENTS_H

#include "kernels/loops/channel_groups.h"
#include "kernels/loops/sweep.h"
#include "kernels/statistics.h"
#include "kernels/vmath.h"

/* Lanes past the last row are 0. */
INLINE vec get_totals(const row_total *totals, int64_t r, int64_t rows)
{
    return vselect(vfirst(min(rows - r, LANES)), vload_totals(totals + r), vsplat(0));
}

static bool average_distances(const moment_rows *of)
{
    const double share_of_term = 1 / of->terms;
    vmask has_overflowed = {0};
    for (int64_t r = 0; r < of->rows; r += LANES) {
        put_wide(of->sums[SUM_OF_D] + r, get_totals(of->sums[SUM_OF_D], r, of->rows) * share_of_term, false);
        const vec both =
            get_totals(of->sums[SUM_OF_D_SQUARED], r, of->rows) + get_totals(of->sums[SUM_OF_G_TIMES_D], r, of->rows);
        has_overflowed |= visnan(both * 0);
    }
    return any_lane(has_overflowed);
}

static bool recentre(const moment_rows *of)
{
    vmask has_moved = {0};
    for (int64_t r = 0; r < of->rows; r += LANES) {
        const vec centre = get_totals(of->centres, r, of->rows), offset = vload_totals(of->sums[SUM_OF_D] + r);
        const vec squares = get_totals(of->sums[SUM_OF_D_SQUARED], r, of->rows);
        const vec nearest = nearest_centre(of->centre_type, centre + offset);
        const vmask is_far = (vmask)(2 * of->terms * offset * offset >= squares) | vequal(squares, vsplat(INFINITY));
        const vmask moves = is_far & is_new_centre(nearest, centre);
        put_wide(of->centres + r, vselect(moves, nearest, centre), false);
        has_moved |= moves;
    }
    return any_lane(has_moved);
}

/* nearest_mean and sums_about_mean, for a vector of rows. */
static void settle_moments(const moment_rows *of)
{
    for (int64_t r = 0; r < of->rows; r += LANES) {
        const vec centre = get_totals(of->centres, r, of->rows), offset = vload_totals(of->sums[SUM_OF_D] + r);
        const vec nearest = nearest_centre(of->centre_type, centre + offset);
        const vec squares = get_totals(of->sums[SUM_OF_D_SQUARED], r, of->rows) - of->terms * offset * offset;
        const vec g = get_totals(of->sums[SUM_OF_G], r, of->rows);
        const vec g_times_d = get_totals(of->sums[SUM_OF_G_TIMES_D], r, of->rows);
        put_wide(of->centres + r, nearest, false);
        put_wide(of->sums[SUM_OF_D] + r, centre - nearest + offset, false);
        put_wide(of->sums[SUM_OF_D_SQUARED] + r, vmax(vsplat(0), squares), false);
        put_wide(of->sums[SUM_OF_G_TIMES_D] + r, g_times_d - g * offset, false);
    }
}

static void inverse_deviations(int64_t rows, const row_total *squares, double share, double epsilon, row_total *out)
{
    for (int64_t r = 0; r < rows; r += LANES)
        put_wide(out + r, 1 / vsqrt(get_totals(squares, r, rows) * share + epsilon), false);
}

static void logarithms(int64_t rows, const row_total *sums, row_total *out)
{
    for (int64_t r = 0; r < rows; r += LANES) {
        const vec sum = vload_totals(sums + r);
        put_wide(out + r, vselect((vmask)(sum == INFINITY), sum, vlog(sum)), false);
    }
}

#endif
