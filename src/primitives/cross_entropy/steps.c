/* What cross-entropy does with each tile: softmax's measures, and a little arithmetic for each row. */
#include "primitives/cross_entropy/cross_entropy.h"
#include "primitives/softmax/softmax.h"

/* With smoothing: sum(w), and in the forward pass sum(w * (logit - peak)). */
enum { WEIGHT_SUM = EXPONENTIAL_SUM + 1, WEIGHTED_LOGITS };

static const softmax_rule PLAIN_SOFTMAX = {.scale = 1};

static bool smooths(const row_job *job)
{
    return ((const loss_rows *)job->context)->smoothing > 0;
}

/* Where a row's label lies in one of the tile's planes, if it does. */
static bool find_label(const row_job *job, const placed_tile *at, int64_t r, plane of, int64_t *index)
{
    const int64_t term = ((const loss_rows *)job->context)->labels[at->place.row + r] - at->place.column;
    if (term < 0 || term >= at->tile.terms)
        return false;
    *index = at->tile.across ? term * of.stride + r : r * of.stride + term;
    return true;
}

static void measure(const row_job *job, const placed_tile *at, measures *out)
{
    const bool keep = at->whole && job->out.data;
    job->kernels->softmax_measure(&at->tile, &PLAIN_SOFTMAX, keep, out->per_row[PEAK], out->per_row[EXPONENTIAL_SUM]);
    if (!smooths(job))
        return;
    row_tile weights = at->tile;
    weights.in[0] = weights.in[INPUT_WEIGHTS];
    weights.rows = 1; /* every row has the same */
    job->kernels->sum(&weights, out->per_row[WEIGHT_SUM]);
    for (int64_t r = 1; r < at->tile.rows; r++)
        out->per_row[WEIGHT_SUM][r] = out->per_row[WEIGHT_SUM][0];
}

static void merge(const row_job *job, int64_t rows, measures *into, const measures *later)
{
    dnnb_merge_exponentials(1, rows, into, later);
    for (int64_t r = 0; r < rows && smooths(job); r++)
        into->per_row[WEIGHT_SUM][r].real += later->per_row[WEIGHT_SUM][r].real;
}

/* The one piece of a row that holds the label's logit leaves it in the place of the row's loss. */
static void measure_forward(const row_job *job, const placed_tile *at, measures *out)
{
    const loss_rows *rows = job->context;
    const plane logits = at->tile.in[INPUT_LOGITS];
    measure(job, at, out);
    if (smooths(job))
        job->kernels->moment(&at->tile, MOMENT_TIMES_ONE, out->per_row[PEAK], out->per_row[WEIGHTED_LOGITS]);
    for (int64_t r = 0, index = 0; r < at->tile.rows; r++)
        if (find_label(job, at, r, logits, &index))
            rows->values[at->place.row + r] = work_value(job->kernels, logits.data, index);
}

static void merge_forward(const row_job *job, int64_t rows, measures *into, const measures *later)
{
    for (int64_t r = 0; r < rows && smooths(job); r++) {
        const double rise = later->per_row[PEAK][r].real - into->per_row[PEAK][r].real;
        const measures *lower = rise > 0 ? into : later;
        into->per_row[WEIGHTED_LOGITS][r].real +=
            later->per_row[WEIGHTED_LOGITS][r].real - fabs(rise) * lower->per_row[WEIGHT_SUM][r].real;
    }
    merge(job, rows, into, later);
}

static double row_loss(const row_job *job, const measures *whole, int64_t r, int64_t label, double logit)
{
    const loss_rows *rows = job->context;
    const double log_sum = log(whole->per_row[EXPONENTIAL_SUM][r].real);
    const double hard = class_weight(job->kernels, rows, label) * (whole->per_row[PEAK][r].real - logit + log_sum);
    if (!smooths(job))
        return hard;
    const double smooth = whole->per_row[WEIGHT_SUM][r].real * log_sum - whole->per_row[WEIGHTED_LOGITS][r].real;
    return (1 - rows->smoothing) * hard + rows->smoothing / (double)job->in[0].columns->size * smooth;
}

static void finish_forward(const row_job *job, const placed_tile *at, const measures *whole)
{
    const loss_rows *rows = job->context;
    const int64_t *labels = rows->labels + at->place.row;
    double *values = rows->values + at->place.row;
    for (int64_t r = 0; r < at->place.rows; r++)
        values[r] = labels[r] == IGNORED_LABEL ? 0 : row_loss(job, whole, r, labels[r], values[r]);
}

void dnnb_cross_entropy_forward_steps(row_job *job)
{
    job->name = "cross_entropy_rows";
    job->name_across = "cross_entropy_columns";
    job->cycles_per_term = 1;
    job->measure = measure_forward;
    job->merge = merge_forward;
    job->finish = finish_forward;
}

/* A row in pieces could not keep its exponentials. They are a softmax whose sums are 1. */
static void recompute_exponentials(const row_job *job, const placed_tile *at, const measures *whole)
{
    row_total ones[MAX_TILE_ROWS];
    for (int64_t r = 0; r < at->tile.rows; r++)
        ones[r].real = 1;
    job->kernels->softmax_normalise(&at->tile, &PLAIN_SOFTMAX, false, whole->per_row[PEAK], ones);
}

static double hard_share(const row_job *job, int64_t row)
{
    const loss_rows *rows = job->context;
    if (rows->labels[row] == IGNORED_LABEL)
        return 0;
    return rows->values[row] * (1 - rows->smoothing) * class_weight(job->kernels, rows, rows->labels[row]);
}

/* With hard = (1 - e) * w[label] and smooth = e / C, both times the loss's gradient, class c gets
       p[c] * (hard + smooth * sum(w)) - smooth * w[c]
   and the label gets hard less. */
static void finish_backward(const row_job *job, const placed_tile *at, const measures *whole)
{
    const loss_rows *rows = job->context;
    const double class_share = rows->smoothing / (double)job->in[0].columns->size;
    row_total counted[MAX_TILE_ROWS], factors[MAX_TILE_ROWS], smooth[MAX_TILE_ROWS];
    for (int64_t r = 0; r < at->tile.rows; r++) {
        counted[r].real = rows->labels[at->place.row + r] != IGNORED_LABEL;
        smooth[r].real = rows->values[at->place.row + r] * class_share;
        const double mass = hard_share(job, at->place.row + r) +
                            (smooths(job) ? smooth[r].real * whole->per_row[WEIGHT_SUM][r].real : 0);
        factors[r].real = mass / whole->per_row[EXPONENTIAL_SUM][r].real;
    }
    if (!at->whole)
        recompute_exponentials(job, at, whole);
    job->kernels->cross_entropy_gradient(&at->tile, counted, factors, smooths(job) ? smooth : NULL);

    void *out = at->tile.out.data;
    for (int64_t r = 0, index = 0; r < at->tile.rows; r++)
        if (find_label(job, at, r, at->tile.out, &index))
            set_work_value(job->kernels, out, index,
                           work_value(job->kernels, out, index) - hard_share(job, at->place.row + r));
}

void dnnb_cross_entropy_backward_steps(row_job *job)
{
    job->name = "cross_entropy_backward_rows";
    job->name_across = "cross_entropy_backward_columns";
    job->cycles_per_term = 1.25;
    job->measure = measure;
    job->merge = merge;
    job->finish = finish_backward;
}
