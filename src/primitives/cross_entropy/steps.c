/* What cross-entropy does with each tile: softmax's measures, and a little arithmetic for each row. */
#include "kernels/rows.h"
#include "kernels/statistics.h"
#include "primitives/cross_entropy/cross_entropy.h"
#include "primitives/softmax/softmax.h"

/* With smoothing: sum(w), and in the forward pass sum(w * (logit - peak)). */
enum { WEIGHT_SUM = EXPONENTIAL_SUM + 1, WEIGHTED_LOGITS };

static const softmax_rule PLAIN_SOFTMAX = {.scale = 1};

static bool smooths(const row_job *job)
{
    return ((const loss_rows *)job->context)->smoothing > 0;
}

/* Then the peaks and the sums of the exponentials are given. */
static bool is_a_part(const row_job *job)
{
    return job->statistic_count > 0;
}

static index_list labels_of(const loss_rows *rows, const placed_tile *at)
{
    return sublist(rows->labels, (range){at->place.row, at->place.row + at->place.rows});
}

static void measure(const row_job *job, const placed_tile *at, measures *out)
{
    const bool keep = at->whole && job->out.data;
    if (!is_a_part(job))
        job->kernels->rows->softmax_measure(&at->tile, &PLAIN_SOFTMAX, keep, out->per_row[PEAK],
                                            out->per_row[EXPONENTIAL_SUM]);
    if (!smooths(job))
        return;
    row_tile weights = at->tile;
    weights.in[0] = weights.in[INPUT_WEIGHTS];
    weights.halves = 0;
    weights.rows = 1; /* every row has the same */
    job->kernels->sum(&weights, out->per_row[WEIGHT_SUM]);
    for (int64_t r = 1; r < at->tile.rows; r++)
        out->per_row[WEIGHT_SUM][r] = out->per_row[WEIGHT_SUM][0];
}

static void merge(const row_job *job, int64_t rows, measures *into, const measures *later)
{
    if (!is_a_part(job))
        dnnb_merge_exponentials(1, rows, into, later);
    for (int64_t r = 0; r < rows && smooths(job); r++)
        into->per_row[WEIGHT_SUM][r].real += later->per_row[WEIGHT_SUM][r].real;
}

/* The one piece of a row that holds the label's logit leaves it in the place of the row's loss. */
static void measure_forward(const row_job *job, const placed_tile *at, measures *out)
{
    const loss_rows *rows = job->context;
    measure(job, at, out);
    if (smooths(job)) {
        row_total unused[MAX_TILE_ROWS];
        row_total *const sums[MOMENT_SUMS] = {unused, unused,
                                              unused, [SUM_OF_G_TIMES_D] = out->per_row[WEIGHTED_LOGITS]};
        job->kernels->rows->moments(&at->tile, MOMENTS_WITH_PARAMETER, 1, out->per_row[PEAK], sums);
    }
    const index_list labels = labels_of(rows, at);
    job->kernels->rows->pick_terms(&at->tile, &labels, rows->first_class + at->place.column,
                                   rows->losses + at->place.row);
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

static void finish_forward(const row_job *job, const placed_tile *at, const measures *whole)
{
    const loss_rows rows = *(const loss_rows *)job->context;
    const index_list labels = labels_of(&rows, at);
    const uint64_t present = (uint64_t)job->in[0].columns->size;
    double *losses = rows.losses + at->place.row;
    row_total log_sums[MAX_TILE_ROWS];
    dnnb_kernels(IN_F64)->statistics->logarithms(labels.count, whole->per_row[EXPONENTIAL_SUM], log_sums);
    for (int64_t r = 0; r < labels.count; r++) {
        const int64_t label = list_at(labels, r);
        const bool has_label = label != rows.ignore_index && (uint64_t)(label - rows.first_class) < present;
        losses[r] = has_label ? class_weight(job->kernels, &rows, label) *
                                    (whole->per_row[PEAK][r].real - losses[r] + log_sums[r].real)
                              : 0;
    }
    const double class_share = rows.smoothing / (double)rows.classes;
    for (int64_t r = 0; r < labels.count && smooths(job); r++) {
        const double smooth =
            whole->per_row[WEIGHT_SUM][r].real * log_sums[r].real - whole->per_row[WEIGHTED_LOGITS][r].real;
        if (list_at(labels, r) != rows.ignore_index)
            losses[r] = (1 - rows.smoothing) * losses[r] + class_share * smooth;
    }
}

void dnnb_cross_entropy_forward_steps(row_job *job)
{
    job->name = "cross_entropy_rows";
    job->name_across = "cross_entropy_columns";
    job->cycles_per_term = 1.125;
    job->half_planes = TILE_IN_0;
    job->measure = measure_forward;
    job->merge = merge_forward;
    job->finish = finish_forward;
}

static double dloss_of(const loss_rows *rows, int64_t row)
{
    return rows->dlosses ? rows->dlosses[row] * rows->dloss_scale : rows->dloss_scale;
}

/* With hard = (1 - e) * w[label] and smooth = e / C, both times the loss's gradient, class c gets
       p[c] * (hard + smooth * sum(w)) - smooth * w[c]
   and the label gets hard less. */
static void share_gradients(const row_job *job, const placed_tile *at, const measures *whole, row_labels *out)
{
    const loss_rows rows = *(const loss_rows *)job->context;
    const index_list labels = labels_of(&rows, at);
    const int64_t first = rows.first_class + at->place.column, first_row = at->place.row;
    for (int64_t r = 0; r < labels.count; r++) {
        const int64_t label = list_at(labels, r);
        const bool is_ignored = label == rows.ignore_index;
        out->term[r].real = is_ignored ? NAN : (double)(label - first);
        out->hard[r].real = is_ignored ? 0
                                       : dloss_of(&rows, first_row + r) * (1 - rows.smoothing) *
                                             class_weight(job->kernels, &rows, label);
    }
    const double class_share = rows.smoothing / (double)rows.classes;
    for (int64_t r = 0; r < labels.count && smooths(job); r++) {
        const double weight_sum = is_a_part(job) ? rows.weight_sum : whole->per_row[WEIGHT_SUM][r].real;
        out->smooth[r].real = dloss_of(&rows, first_row + r) * class_share;
        out->mass[r].real = out->hard[r].real + out->smooth[r].real * weight_sum;
    }
}

static void finish_backward(const row_job *job, const placed_tile *at, const measures *whole)
{
    row_labels labels;
    share_gradients(job, at, whole, &labels);
    if (!at->whole || is_a_part(job)) { /* a row in pieces could not keep its exponentials */
        row_total unused[MAX_TILE_ROWS];
        job->kernels->rows->softmax_keep(&at->tile, &PLAIN_SOFTMAX, whole->per_row[PEAK], unused);
    }
    job->kernels->rows->cross_entropy_gradient(&at->tile, &labels, whole->per_row[EXPONENTIAL_SUM], smooths(job));
}

void dnnb_cross_entropy_backward_steps(row_job *job)
{
    job->name = "cross_entropy_backward_rows";
    job->name_across = "cross_entropy_backward_columns";
    job->cycles_per_term = 1.25;
    job->half_planes = TILE_IN_0 | TILE_OUT;
    job->measure = is_a_part(job) ? NULL : measure;
    job->merge = merge;
    job->finish = finish_backward;
}
