/* What layer normalisation does with each tile. */
#include <math.h>
#include <string.h>

#include "kernels/rows.h"
#include "kernels/statistics.h"
#include "primitives/layer_norm/layer_norm.h"

/* On Zen 3, tiles that fit in L1 took up to a third longer, for their set-up and the short lead of their prefetches. */
enum { TILE_BYTES = 64 << 10 };

static const norm_rule *rule_of(const row_job *job)
{
    return job->context;
}

static void measure_forward(const row_job *job, const placed_tile *at, measures *out)
{
    dnnb_measure_moments(job->kernels, &at->tile, MOMENTS_PLAIN, rule_of(job)->rms, NULL, out);
}

static void conclude(const row_job *job, int64_t rows, measures *whole)
{
    const norm_rule *rule = rule_of(job);
    for (int64_t r = 0; r < rows; r++)
        whole->per_row[MEAN][r].real = mean_of(whole, r);
    if (!rule->has_rstd)
        dnnb_kernels(IN_F64)->statistics->inverse_deviations(rows, whole->per_row[SQUARED_DEVIATIONS],
                                                             1 / (double)job->in[0].columns->size, rule->epsilon,
                                                             whole->per_row[RSTD]);
}

static void find_norms(int64_t rows, const measures *restrict whole, row_norms *restrict norms)
{
    for (int64_t r = 0; r < rows; r++) {
        norms->centre[r].real = whole->per_row[MEAN_CENTRE][r].real;
        norms->scale[r].real = whole->per_row[RSTD][r].real;
        norms->shift[r].real = -whole->per_row[MEAN_REST][r].real * norms->scale[r].real;
    }
}

static void finish_forward(const row_job *job, const placed_tile *at, const measures *whole)
{
    row_norms norms;
    find_norms(at->tile.rows, whole, &norms);
    job->kernels->rows->layer_norm(&at->tile, &norms, rule_of(job)->is_affine);
}

void dnnb_layer_norm_forward_steps(row_job *job)
{
    job->name = "layer_norm_rows";
    job->name_across = "layer_norm_columns";
    job->cycles_per_term = 0.5;
    job->half_planes = TILE_IN_0 | TILE_OUT;
    job->tile_bytes = TILE_BYTES;
    job->measure = measure_forward;
    job->merge = dnnb_merge_moments;
    job->conclude = conclude;
    job->finish = finish_forward;
}

/* g is dy * weight. A saved mean is only as good as its type, so it serves as a guess. */
static void measure_backward(const row_job *job, const placed_tile *at, measures *out)
{
    const norm_rule *rule = rule_of(job);
    const moments_kind with_g = rule->is_affine ? MOMENTS_WITH_BOTH : MOMENTS_WITH_GRADIENT;
    dnnb_measure_moments(job->kernels, &at->tile, job->out.data ? with_g : MOMENTS_PLAIN, rule->rms,
                         rule->has_mean ? out->per_row[MEAN] : NULL, out);
}

/* For a tile that has all the rows. */
static void write_parameter_gradients(const row_job *job, const placed_tile *at, const row_norms *norms)
{
    enum { PIECE = 1024 };
    const norm_rule *rule = rule_of(job);
    const dnnb_dtype type = tensor_type(job->kernels, &at->tile);
    _Alignas(CACHE_LINE) double totals[TOTALS][PIECE];
    for (int64_t first = 0; first < at->tile.terms; first += PIECE) {
        row_tile part = at->tile;
        part.terms = min(PIECE, at->tile.terms - first);
        for (int i = 0; i < 2; i++) /* x and dy */
            part.in[i].data = advance(part.in[i].data, first * (part.across ? part.in[i].stride : 1), type);
        for (int which = 0; which < TOTALS; which++)
            memset(totals[which], 0, (size_t)part.terms * sizeof(double));
        job->kernels->rows->layer_norm_parameter_sums(&part, norms, NULL, totals[TOTAL_DWEIGHT], totals[TOTAL_DBIAS]);
        for (int which = 0; which < TOTALS; which++)
            if (rule->gradients[which].data)
                dnnb_stage_out(dnnb_kernels(IN_F64), rule->gradients[which],
                               (window){0, at->place.column + first, 1, part.terms}, (plane){totals[which], 0}, 1,
                               rule->betas[which]);
    }
}

/* With n the normalised x, dx = scale * (g - trend), where the trend is mean(g) + n * mean(g * n). */
static void find_trends(const row_job *job, int64_t rows, const measures *restrict whole,
                        const row_norms *restrict norms, row_norms *restrict trends)
{
    const double terms = (double)job->in[0].columns->size, share_of_term = 1 / terms;
    const bool rms = rule_of(job)->rms;
    for (int64_t r = 0; r < rows; r++) {
        /* Divided, so that the mean of equal values is exactly their value. */
        const double mean_of_g = rms ? 0 : whole->per_row[G_TOTAL][r].real / terms;
        const double slope = whole->per_row[G_TIMES_DEVIATIONS][r].real * norms->scale[r].real * share_of_term;
        trends->centre[r].real = norms->centre[r].real;
        trends->scale[r].real = slope * norms->scale[r].real;
        trends->shift[r].real = slope * norms->shift[r].real + mean_of_g;
    }
}

/* dx may overwrite x or dy, so the parameters come first, or in the same pass. */
static void finish_backward(const row_job *job, const placed_tile *at, const measures *whole)
{
    const norm_rule *rule = rule_of(job);
    const int64_t terms = job->in[0].columns->size;
    const bool takes_one_pass = job->out.data && rule->totals && rule->is_affine && !at->tile.across;
    row_norms norms, trends;
    find_norms(at->tile.rows, whole, &norms);
    if (job->out.data)
        find_trends(job, at->tile.rows, whole, &norms, &trends);
    if (rule->totals) {
        double *totals = rule->totals + at->group * TOTALS * terms + at->place.column;
        job->kernels->rows->layer_norm_parameter_sums(&at->tile, &norms, takes_one_pass ? &trends : NULL,
                                                      totals + TOTAL_DWEIGHT * terms, totals + TOTAL_DBIAS * terms);
    } else if (rule->gradients[TOTAL_DWEIGHT].data || rule->gradients[TOTAL_DBIAS].data) {
        write_parameter_gradients(job, at, &norms);
    }
    if (job->out.data && !takes_one_pass)
        job->kernels->rows->layer_norm_gradient(&at->tile, &trends, norms.scale, rule->is_affine);
}

void dnnb_layer_norm_backward_steps(row_job *job)
{
    job->name = "layer_norm_backward_rows";
    job->name_across = "layer_norm_backward_columns";
    job->cycles_per_term = 1;
    job->half_planes = TILE_IN_0 | TILE_IN_1 | TILE_OUT;
    job->tile_bytes = TILE_BYTES;
    job->measure = measure_backward;
    job->merge = dnnb_merge_moments;
    job->conclude = conclude;
    job->finish = finish_backward;
}
