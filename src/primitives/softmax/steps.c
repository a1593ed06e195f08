/* What softmax does with each tile on dnnb's own route. */
#include <math.h>
#include <string.h>

#include "kernels/rows.h"
#include "primitives/softmax/softmax.h"
#include "support/merge.h"

static bool has_whole_rows(const row_job *job, const placed_tile *at)
{
    return at->whole && job->statistic_count == 0;
}

static void keep_steps_of_part(row_job *job)
{
    if (job->statistic_count > 0 && job->out.data)
        job->measure = NULL;
    if (!job->out.data)
        job->finish = NULL;
}

/* A whole row keeps its exponentials, to be scaled. A row in pieces computes them twice. */
static bool keeps_exponentials(const row_job *job, const placed_tile *at)
{
    return has_whole_rows(job, at) && !((const softmax_rule *)job->context)->log;
}

static void measure_forward(const row_job *job, const placed_tile *at, measures *out)
{
    job->kernels->rows->softmax_measure(&at->tile, job->context, keeps_exponentials(job, at), out->per_row[PEAK],
                                        out->per_row[EXPONENTIAL_SUM]);
}

void dnnb_merge_exponentials(double scale, int64_t rows, measures *into, const measures *later)
{
    for (int64_t r = 0; r < rows; r++) {
        const double first_peak = into->per_row[PEAK][r].real, later_peak = later->per_row[PEAK][r].real;
        const double peak = later_peak > first_peak ? later_peak : first_peak;
        into->per_row[PEAK][r].real = peak;
        into->per_row[EXPONENTIAL_SUM][r].real =
            into->per_row[EXPONENTIAL_SUM][r].real * weight_of_part(first_peak, peak, scale) +
            later->per_row[EXPONENTIAL_SUM][r].real * weight_of_part(later_peak, peak, scale);
    }
}

static void merge_forward(const row_job *job, int64_t rows, measures *into, const measures *later)
{
    dnnb_merge_exponentials(((const softmax_rule *)job->context)->scale, rows, into, later);
}

static void finish_forward(const row_job *job, const placed_tile *at, const measures *whole)
{
    job->kernels->rows->softmax_normalise(&at->tile, job->context, keeps_exponentials(job, at), whole->per_row[PEAK],
                                          whole->per_row[EXPONENTIAL_SUM]);
}

void dnnb_softmax_forward_steps(row_job *job)
{
    job->name = "softmax_rows";
    job->name_across = "softmax_columns";
    job->cycles_per_term = 1.25;
    job->half_planes = TILE_IN_0 | TILE_OUT;
    job->measure = measure_forward;
    job->merge = merge_forward;
    job->finish = finish_forward;
    keep_steps_of_part(job);
}

/* Across the rows, one pass follows a stream for each term of each tensor. On Zen 5 that gains up to a quarter, but
   takes twice as long if more than a few of the streams compete for the same sets of L1. */
enum { MAX_ONE_PASS_TERMS = 24, MAX_COMPETING_TERMS = 4, COMPETING_STRIDE = 128 };

static bool takes_one_pass(const row_job *job, const placed_tile *at)
{
    if (job->queries || !has_whole_rows(job, at))
        return false;
    if (!at->tile.across)
        return at->tile.rows > 1;
    const bool compete = at->tile.in[0].stride % COMPETING_STRIDE == 0;
    return at->tile.terms <= (compete ? MAX_COMPETING_TERMS : MAX_ONE_PASS_TERMS);
}

static void measure_backward(const row_job *job, const placed_tile *at, measures *out)
{
    const softmax_rule *rule = job->context;
    if (!takes_one_pass(job, at))
        (rule->log ? job->kernels->sum : job->kernels->dot)(&at->tile, out->per_row[GRADIENT_SUM]);
    if (rule->zero_masked_rows) {
        row_tile y = at->tile;
        y.in[0] = y.in[INPUT_Y];
        job->kernels->rows->strict_peak(&y, out->per_row[PEAK_OF_Y]);
    }
}

static void merge_backward(const row_job *job, int64_t rows, measures *into, const measures *later)
{
    dnnb_merge_sums(job, rows, into, later);
    for (int64_t r = 0; r < rows && ((const softmax_rule *)job->context)->zero_masked_rows; r++)
        into->per_row[PEAK_OF_Y][r].real = fmax(into->per_row[PEAK_OF_Y][r].real, later->per_row[PEAK_OF_Y][r].real);
}

static void zero_row(const kernel_table *kernels, const row_tile *tile, int64_t row)
{
    const dnnb_dtype type = tensor_type(kernels, tile);
    const int64_t stride = tile->out.stride, bytes = dtype_bytes(type);
    if (!tile->across)
        memset(advance(tile->out.data, row * stride, type), 0, (size_t)(tile->terms * bytes));
    for (int64_t term = 0; term < tile->terms && tile->across; term++)
        memset(advance(tile->out.data, term * stride + row, type), 0, (size_t)bytes);
}

static void finish_backward(const row_job *job, const placed_tile *at, const measures *whole)
{
    const softmax_rule *rule = job->context;
    if (takes_one_pass(job, at))
        job->kernels->rows->softmax_gradient_in_one_pass(&at->tile, rule);
    else
        job->kernels->rows->softmax_gradient(&at->tile, rule, whole->per_row[GRADIENT_SUM]);
    for (int64_t r = 0; r < at->tile.rows && rule->zero_masked_rows; r++)
        if (whole->per_row[PEAK_OF_Y][r].real == masked_output(rule))
            zero_row(job->kernels, &at->tile, r);
}

void dnnb_softmax_backward_steps(row_job *job)
{
    job->name = "softmax_backward_rows";
    job->name_across = "softmax_backward_columns";
    job->cycles_per_term = ((const softmax_rule *)job->context)->log ? 1 : 0.5;
    job->half_planes = TILE_IN_0 | TILE_IN_1 | TILE_OUT;
    job->tile_bytes = !job->queries ? dnnb_cpu()->l2_bytes * 2 : 0;
    job->measure = measure_backward;
    job->merge = merge_backward;
    job->finish = finish_backward;
    keep_steps_of_part(job);
}
