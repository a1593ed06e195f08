/* What layer normalisation does with each tile.

   A row's mean is kept in two parts: the centre, which is the nearest number of the work type, and the rest. Kernels
   subtract the centre, which is exact for the terms near it, so a mean far larger than the spread costs no accuracy. No
   term is nearer to the mean than the centre is, so correcting a sum for the rest cancels at most one bit. */
#include <math.h>

#include "primitives/layer_norm/layer_norm.h"

/* With g = dy * weight, the last three are the sums of (x - mean)^2, g and g * (x - mean). */
enum { TERMS, CENTRE, REST, SQUARES, GRADIENTS, PRODUCTS };

static const norm_rule *rule_of(const row_job *job)
{
    return job->context;
}

static void move_mean(const row_job *job, measures *of, int64_t r, double centre, double rest)
{
    const double nearest = to_work_type(job->kernels, centre + rest);
    of->of[CENTRE][r].real = nearest;
    of->of[REST][r].real = centre - nearest + rest;
}

static void measure_mean(const row_job *job, const row_tile *tile, measures *out)
{
    const double share_of_term = 1 / (double)tile->terms;
    row_total *centres = out->of[CENTRE], *rests = out->of[REST];
    job->kernels->sum(tile, centres);
    for (int64_t r = 0; r < tile->rows; r++)
        centres[r].real = to_work_type(job->kernels, centres[r].real * share_of_term);
    job->kernels->moment(tile, MOMENT_PLAIN, centres, rests);
    for (int64_t r = 0; r < tile->rows; r++)
        move_mean(job, out, r, centres[r].real, rests[r].real * share_of_term);
}

/* Squares that overflow f32 are summed again at a smaller scale. */
static void measure_squares(const row_job *job, const row_tile *tile, measures *out)
{
    row_total *squares = out->of[SQUARES], shrunk[MAX_TILE_ROWS];
    job->kernels->moment(tile, MOMENT_SQUARE, out->of[CENTRE], squares);
    bool has_shrunk = false;
    for (int64_t r = 0; r < tile->rows; r++) {
        if (isinf(squares[r].real)) {
            if (!has_shrunk)
                job->kernels->moment(tile, MOMENT_SHRUNK_SQUARE, out->of[CENTRE], shrunk);
            has_shrunk = true;
            squares[r].real = shrunk[r].real / (MOMENT_SHRINK * MOMENT_SHRINK);
        }
        squares[r].real -= (double)tile->terms * out->of[REST][r].real * out->of[REST][r].real;
    }
}

static void measure_forward(const row_job *job, const placed_tile *at, measures *out)
{
    for (int64_t r = 0; r < at->tile.rows; r++) {
        out->of[TERMS][r].real = (double)at->tile.terms;
        out->of[CENTRE][r].real = out->of[REST][r].real = out->of[GRADIENTS][r].real = out->of[PRODUCTS][r].real = 0;
    }
    if (!rule_of(job)->rms)
        measure_mean(job, &at->tile, out);
    measure_squares(job, &at->tile, out);
}

/* Chan's formula, and its like for the products. */
static void merge(const row_job *job, int64_t rows, measures *into, const measures *later)
{
    for (int64_t r = 0; r < rows; r++) {
        const double before = into->of[TERMS][r].real, added = later->of[TERMS][r].real;
        const double centre = into->of[CENTRE][r].real, rest = into->of[REST][r].real;
        const double gap = (later->of[CENTRE][r].real - centre) + (later->of[REST][r].real - rest);
        const double step = gap * added / (before + added);
        move_mean(job, into, r, centre, rest + step);
        into->of[TERMS][r].real += added;
        into->of[SQUARES][r].real += later->of[SQUARES][r].real + gap * step * before;
        into->of[PRODUCTS][r].real += later->of[PRODUCTS][r].real + (gap - step) * later->of[GRADIENTS][r].real -
                                      step * into->of[GRADIENTS][r].real;
        into->of[GRADIENTS][r].real += later->of[GRADIENTS][r].real;
    }
}

static void find_norms(const row_job *job, int64_t rows, const measures *whole, row_norms *norms)
{
    const double share_of_term = 1 / (double)job->in[0].columns->size;
    for (int64_t r = 0; r < rows; r++) {
        const double scale = 1 / sqrt(whole->of[SQUARES][r].real * share_of_term + rule_of(job)->epsilon);
        norms->centre[r] = whole->of[CENTRE][r];
        norms->scale[r].real = scale;
        norms->shift[r].real = -whole->of[REST][r].real * scale;
    }
}

static void finish_forward(const row_job *job, const placed_tile *at, const measures *whole)
{
    row_norms norms;
    find_norms(job, at->tile.rows, whole, &norms);
    job->kernels->layer_norm(&at->tile, &norms, job->inputs > 1);
}

void dnnb_layer_norm_forward_steps(row_job *job)
{
    job->name = "layer_norm_rows";
    job->name_across = "layer_norm_columns";
    job->cycles_per_term = 0.75;
    job->measure = measure_forward;
    job->merge = merge;
    job->finish = finish_forward;
}

static bool is_weighted(const row_job *job)
{
    return job->inputs > 2;
}

static void measure_backward(const row_job *job, const placed_tile *at, measures *out)
{
    const kernel_table *kernels = job->kernels;
    measure_forward(job, at, out);
    if (!job->out.data)
        return;
    kernels->moment(&at->tile, is_weighted(job) ? MOMENT_TIMES_TWO : MOMENT_TIMES_ONE, out->of[CENTRE],
                    out->of[PRODUCTS]);
    if (rule_of(job)->rms)
        return;
    row_tile gradients = at->tile;
    for (int i = 1; i < job->inputs; i++)
        gradients.in[i - 1] = at->tile.in[i];
    (is_weighted(job) ? kernels->dot : kernels->sum)(&gradients, out->of[GRADIENTS]);
    for (int64_t r = 0; r < at->tile.rows; r++)
        out->of[PRODUCTS][r].real -= out->of[REST][r].real * out->of[GRADIENTS][r].real;
}

/* With n the normalised x, dx = scale * (g - mean(g) - n * mean(g * n)). The parameters come first, since dx may
   overwrite x or dy. */
static void finish_backward(const row_job *job, const placed_tile *at, const measures *whole)
{
    const int64_t terms = job->in[0].columns->size;
    row_norms norms, trends;
    find_norms(job, at->tile.rows, whole, &norms);
    if (rule_of(job)->totals) {
        double *totals = rule_of(job)->totals + at->group * TOTALS * terms + at->place.column;
        job->kernels->layer_norm_parameter_sums(&at->tile, &norms, totals + TOTAL_DWEIGHT * terms,
                                                totals + TOTAL_DBIAS * terms);
    }
    if (!job->out.data)
        return;
    const double share_of_term = 1 / (double)terms;
    for (int64_t r = 0; r < at->tile.rows; r++) {
        const double slope = whole->of[PRODUCTS][r].real * norms.scale[r].real * share_of_term;
        trends.centre[r] = norms.centre[r];
        trends.scale[r].real = slope * norms.scale[r].real;
        trends.shift[r].real = slope * norms.shift[r].real + whole->of[GRADIENTS][r].real * share_of_term;
    }
    job->kernels->layer_norm_gradient(&at->tile, &trends, norms.scale, is_weighted(job));
}

void dnnb_layer_norm_backward_steps(row_job *job)
{
    job->name = "layer_norm_backward_rows";
    job->name_across = "layer_norm_backward_columns";
    job->cycles_per_term = 1.5;
    job->tile_bytes = dnnb_cpu()->l1_bytes; /* each tile is added to the parameters' totals, so it had better be tall */
    job->measure = measure_backward;
    job->merge = merge;
    job->finish = finish_backward;
}
