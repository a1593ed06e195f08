/* A sink is one more score in each of its head's rows. It has no value, so it changes only the rows' measures, and its
   gradient is -p * delta. */
#include "primitives/attention/backward.h"
#include "support/merge.h"

static void read_sinks(const worker *self, range rows, double *sinks)
{
    stage_in(dnnb_kernels(IN_F64), transposed(view_matrix(&self->problem->sinks, self->head)),
             (window){0, rows.begin, 1, length(rows)}, (plane){sinks, 0});
}

static bool has_sink(const worker *self, int64_t row, double sink)
{
    return row % self->problem->queries < self->queries && sink != -(double)INFINITY;
}

void dnnb_attention_add_sinks(const worker *self, range rows, row_total *peaks, row_total *sums, row_total *divisors)
{
    double sinks[MAX_TILE_ROWS];
    read_sinks(self, rows, sinks);
    for (int64_t r = 0; r < length(rows); r++) {
        const double sink = sinks[r], peak = peaks[r].real, sum = sums[r].real;
        const bool counts = has_sink(self, rows.begin + r, sink);
        if (divisors)
            divisors[r].real = counts && sum != 0 ? sum + exp(sink - peak) : sum;
        if (!counts)
            continue;
        peaks[r].real = sum == 0 || sink > peak ? sink : peak;
        sums[r].real =
            (sum == 0 ? 0 : sum * weight_of_part(peak, peaks[r].real, 1)) + weight_of_part(sink, peaks[r].real, 1);
    }
}

void dnnb_attention_sum_sinks(const attention_plan *plan, row_measures measures)
{
    const attention *problem = plan->problem;
    const int64_t queries = problem->rows / problem->group;
    for (int64_t query_head = 0; query_head < problem->heads * problem->group; query_head++) {
        const worker self = dnnb_attention_worker(plan, 0, query_head / problem->group);
        const row_measures of_head = measures_of_head(problem, measures, self.head);
        const int64_t first = query_head % problem->group * queries;
        double sink = 0, sum = 0;
        read_sinks(&self, (range){first, first + 1}, &sink);
        for (int64_t row = first; row < first + queries; row++)
            if (has_sink(&self, row, sink))
                sum -= weight_of_part(sink, of_head.peaks[row].real, 1) / of_head.sums[row].real *
                       of_head.deltas[row].real;
        problem->dsinks[query_head] = sum;
    }
}
