/* What the backward pass must know of each row before it starts on the tiles. */
#include <math.h>

#include "primitives/attention/backward.h"

/* Rounding an lse costs its row's probabilities as many units in the last place as the lse is large. Past this, as
   under a mask of -1e9, the row's peak and sum are measured again and kept apart. */
static const double MAX_TRUSTED_LSE = 32;

static void measure_deltas(const worker *self, range rows, row_total *deltas)
{
    const attention *problem = self->problem;
    const int64_t columns = problem->value_depth;
    /* dv alone reads no out, and uses a delta only as a sign that the row of dout is finite. */
    const bool reads_out = problem->dq.data || problem->dk.data || problem->dmask.data || problem->dsinks;
    for (int64_t done = 0; done < length(rows); done += TILE_ROWS) {
        const range part = {rows.begin + done, min(rows.begin + done + TILE_ROWS, rows.end)};
        const plane dout = dnnb_attention_read(self, &problem->dout, part, DOUT);
        row_tile tile = tile_in_place(dout, length(part), columns, columns);
        tile.in[1] = reads_out ? dnnb_attention_read(self, &problem->out, part, OUT) : dout;
        problem->kernels->dot(&tile, deltas + done);
    }
}

/* An lse that is narrower than the arithmetic is good only for telling that its row is NaN. */
static bool is_trusted(const attention *problem, double lse)
{
    if (problem->lse.type != problem->kernels->type)
        return isnan(lse);
    return !isfinite(lse) || fabs(lse) <= MAX_TRUSTED_LSE;
}

static void set_peak_and_sum(row_measures out, int64_t r, double peak, double sum)
{
    const bool sees_keys = peak != -(double)INFINITY;
    out.peaks[r].real = sees_keys ? peak : 0;
    out.sums[r].real = sees_keys ? sum : 0;
}

void dnnb_attention_measure_rows(const worker *self, range rows, row_measures out)
{
    const attention *problem = self->problem;
    const int64_t count = length(rows);
    measure_deltas(self, rows, out.deltas);

    /* An lse is a peak whose sum is 1. */
    row_total lse[MAX_TILE_ROWS];
    stage_in(dnnb_kernels(IN_F64), transposed(view_matrix(&problem->lse, self->head)),
             (window){0, rows.begin, 1, count}, (plane){lse, count});
    range untrusted = {count, 0}; /* from the first such row to the last */
    for (int64_t r = 0; r < count; r++) {
        set_peak_and_sum(out, r, lse[r].real, 1);
        if (!is_trusted(problem, lse[r].real))
            untrusted = (range){min(untrusted.begin, r), r + 1};
    }
    if (length(untrusted) <= 0)
        return;

    row_total peaks[MAX_TILE_ROWS], sums[MAX_TILE_ROWS];
    dnnb_attend(self, (range){rows.begin + untrusted.begin, rows.begin + untrusted.end}, (range){0, problem->keys},
                false, peaks + untrusted.begin, sums + untrusted.begin);
    if (problem->sinks.data)
        dnnb_attention_add_sinks(self, (range){rows.begin + untrusted.begin, rows.begin + untrusted.end},
                                 peaks + untrusted.begin, sums + untrusted.begin, NULL);
    for (int64_t r = untrusted.begin; r < untrusted.end; r++)
        if (!is_trusted(problem, lse[r].real))
            set_peak_and_sum(out, r, peaks[r].real, sums[r].real);
}
