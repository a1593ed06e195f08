/* What layer normalisation does with each tile. */
#include <math.h>

#include "primitives/frame/moments.h"
#include "primitives/layer_norm/layer_norm.h"

/* With g = dy * weight, the last two are the sums of g and of g * (x - mean). */
enum { INVERSE_DEVIATION = MOMENT_MEASURES, GRADIENTS, PRODUCTS };

static const norm_rule *rule_of(const row_job *job)
{
    return job->context;
}

static void measure_forward(const row_job *job, const placed_tile *at, measures *out)
{
    dnnb_measure_moments(job->kernels, &at->tile, rule_of(job)->rms, out);
}

static void conclude(const row_job *job, int64_t rows, measures *whole)
{
    const double share_of_term = 1 / (double)job->in[0].columns->size;
    for (int64_t r = 0; r < rows; r++)
        whole->per_row[INVERSE_DEVIATION][r].real =
            1 / sqrt(variance_of(whole, r, share_of_term) + rule_of(job)->epsilon);
}

static void find_norms(int64_t rows, const measures *whole, row_norms *norms)
{
    for (int64_t r = 0; r < rows; r++) {
        norms->centre[r] = whole->per_row[MEAN_CENTRE][r];
        norms->scale[r] = whole->per_row[INVERSE_DEVIATION][r];
        norms->shift[r].real = -whole->per_row[MEAN_REST][r].real * norms->scale[r].real;
    }
}

static void finish_forward(const row_job *job, const placed_tile *at, const measures *whole)
{
    row_norms norms;
    find_norms(at->tile.rows, whole, &norms);
    job->kernels->layer_norm(&at->tile, &norms, rule_of(job)->is_affine);
}

void dnnb_layer_norm_forward_steps(row_job *job)
{
    job->name = "layer_norm_rows";
    job->name_across = "layer_norm_columns";
    job->cycles_per_term = 0.75;
    job->measure = measure_forward;
    job->merge = dnnb_merge_moments;
    job->conclude = conclude;
    job->finish = finish_forward;
}

static void measure_backward(const row_job *job, const placed_tile *at, measures *out)
{
    const kernel_table *kernels = job->kernels;
    const norm_rule *rule = rule_of(job);
    row_total *gradients = out->per_row[GRADIENTS], *products = out->per_row[PRODUCTS];
    measure_forward(job, at, out);
    for (int64_t r = 0; r < at->tile.rows; r++)
        gradients[r].real = products[r].real = 0;
    if (!job->out.data)
        return;
    kernels->moment(&at->tile, rule->is_affine ? MOMENT_TIMES_TWO : MOMENT_TIMES_ONE, out->per_row[MEAN_CENTRE],
                    products);
    if (rule->rms)
        return;
    row_tile without_x = at->tile;
    for (int i = 1; i < job->inputs; i++)
        without_x.in[i - 1] = at->tile.in[i];
    if (rule->is_affine)
        kernels->dot(&without_x, gradients);
    else
        kernels->sum(&without_x, gradients);
    for (int64_t r = 0; r < at->tile.rows; r++)
        products[r].real -= out->per_row[MEAN_REST][r].real * gradients[r].real;
}

/* Each piece's products are about its own mean, and move with it to the mean of both. */
static void merge_backward(const row_job *job, int64_t rows, measures *into, const measures *later)
{
    for (int64_t r = 0; r < rows; r++) {
        const mean_change change = mean_change_of(into, later, r);
        double *gradients = &into->per_row[GRADIENTS][r].real, *products = &into->per_row[PRODUCTS][r].real;
        const double later_gradients = later->per_row[GRADIENTS][r].real;
        *products +=
            later->per_row[PRODUCTS][r].real + (change.gap - change.step) * later_gradients - change.step * *gradients;
        *gradients += later_gradients;
    }
    dnnb_merge_moments(job, rows, into, later);
}

/* With n the normalised x, dx = scale * (g - mean(g) - n * mean(g * n)). The parameters come first, since dx may
   overwrite x or dy. */
static void finish_backward(const row_job *job, const placed_tile *at, const measures *whole)
{
    const int64_t terms = job->in[0].columns->size;
    row_norms norms, trends;
    find_norms(at->tile.rows, whole, &norms);
    if (rule_of(job)->totals) {
        double *totals = rule_of(job)->totals + at->group * TOTALS * terms + at->place.column;
        job->kernels->layer_norm_parameter_sums(&at->tile, &norms, totals + TOTAL_DWEIGHT * terms,
                                                totals + TOTAL_DBIAS * terms);
    }
    if (!job->out.data)
        return;
    const double share_of_term = 1 / (double)terms;
    for (int64_t r = 0; r < at->tile.rows; r++) {
        const double slope = whole->per_row[PRODUCTS][r].real * norms.scale[r].real * share_of_term;
        trends.centre[r] = norms.centre[r];
        trends.scale[r].real = slope * norms.scale[r].real;
        trends.shift[r].real = slope * norms.shift[r].real + whole->per_row[GRADIENTS][r].real * share_of_term;
    }
    job->kernels->layer_norm_gradient(&at->tile, &trends, norms.scale, rule_of(job)->is_affine);
}

void dnnb_layer_norm_backward_steps(row_job *job)
{
    job->name = "layer_norm_backward_rows";
    job->name_across = "layer_norm_backward_columns";
    job->cycles_per_term = 1.5;
    job->tile_bytes = dnnb_cpu()->l1_bytes; /* each tile is added to the parameters' totals, so it had better be tall */
    job->measure = measure_backward;
    job->merge = merge_backward;
    job->conclude = conclude;
    job->finish = finish_backward;
}
