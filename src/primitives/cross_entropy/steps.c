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

/* Then the peaks and the sums of the exponentials are given. */
static bool is_a_part(const row_job *job)
{
    return job->statistic_count > 0;
}

/* A row's label's element in one of the tile's planes, or NULL data if it is not in the tile. */
static strided_block find_label(const row_job *job, const placed_tile *at, int64_t r, plane of, dnnb_dtype type)
{
    const loss_rows *rows = job->context;
    const int64_t term = rows->labels[at->place.row + r] - rows->first_class - at->place.column;
    if (term < 0 || term >= at->tile.terms)
        return (strided_block){0};
    const int64_t index = at->tile.across ? term * of.stride + r : r * of.stride + term;
    return (strided_block){
        .data = advance(of.data, index, type), .type = type, .rows = 1, .columns = 1, .column_stride = 1};
}

static double value_of(const kernel_table *kernels, const strided_block *element)
{
    if (element->type == kernels->type)
        return work_value(kernels, element->data, 0);
    float widened = 0;
    kernels->load(element, as_panels(kernels, (plane){&widened, 1}));
    return widened;
}

static void set_value(const kernel_table *kernels, const strided_block *element, double value)
{
    float narrowed = (float)value;
    if (element->type == kernels->type)
        set_work_value(kernels, element->data, 0, value);
    else
        kernels->store(element, (plane){&narrowed, 1}, 1, 0);
}

static void measure(const row_job *job, const placed_tile *at, measures *out)
{
    const bool keep = at->whole && job->out.data;
    if (!is_a_part(job))
        job->kernels->softmax_measure(&at->tile, &PLAIN_SOFTMAX, keep, out->per_row[PEAK],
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
        job->kernels->moments(&at->tile, MOMENTS_WITH_PARAMETER, 1, out->per_row[PEAK], sums);
    }
    for (int64_t r = 0; r < at->tile.rows; r++) {
        const strided_block logit =
            find_label(job, at, r, at->tile.in[INPUT_LOGITS], tensor_type(job->kernels, &at->tile));
        if (logit.data)
            rows->values[at->place.row + r] = value_of(job->kernels, &logit);
    }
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
    const bool has_label = label >= rows->first_class && label - rows->first_class < job->in[0].columns->size;
    const double hard =
        has_label ? class_weight(job->kernels, rows, label) * (whole->per_row[PEAK][r].real - logit + log_sum) : 0;
    if (!smooths(job))
        return hard;
    const double smooth = whole->per_row[WEIGHT_SUM][r].real * log_sum - whole->per_row[WEIGHTED_LOGITS][r].real;
    return (1 - rows->smoothing) * hard + rows->smoothing / (double)rows->classes * smooth;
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
    job->cycles_per_term = 1.125;
    job->half_planes = TILE_IN_0;
    job->measure = measure_forward;
    job->merge = merge_forward;
    job->finish = finish_forward;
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
    const double class_share = rows->smoothing / (double)rows->classes;
    const int64_t count = max(at->tile.rows, 1); /* as it is anyway, which the analysers cannot see */
    row_total counted[MAX_TILE_ROWS], factors[MAX_TILE_ROWS], smooth[MAX_TILE_ROWS];
    for (int64_t r = 0; r < count; r++) {
        counted[r].real = rows->labels[at->place.row + r] != IGNORED_LABEL;
        smooth[r].real = rows->values[at->place.row + r] * class_share;
        double mass = hard_share(job, at->place.row + r);
        if (smooths(job))
            mass += smooth[r].real * (is_a_part(job) ? rows->weight_sum : whole->per_row[WEIGHT_SUM][r].real);
        factors[r].real = mass / whole->per_row[EXPONENTIAL_SUM][r].real;
    }
    if (!at->whole || is_a_part(job)) { /* a row in pieces could not keep its exponentials */
        row_total unused[MAX_TILE_ROWS];
        job->kernels->softmax_keep(&at->tile, &PLAIN_SOFTMAX, whole->per_row[PEAK], unused);
    }

    /* The labels' elements are worked out first, since the output may overwrite what is kept. */
    double at_labels[MAX_TILE_ROWS];
    for (int64_t r = 0; r < count; r++) {
        const int64_t row = at->place.row + r;
        const strided_block kept = find_label(job, at, r, at->tile.kept, job->kernels->type);
        at_labels[r] = !kept.data ? 0
                                  : value_of(job->kernels, &kept) * factors[r].real -
                                        smooth[r].real * class_weight(job->kernels, rows, rows->labels[row]) -
                                        hard_share(job, row);
    }
    job->kernels->cross_entropy_gradient(&at->tile, counted, factors, smooths(job) ? smooth : NULL);
    for (int64_t r = 0; r < count; r++) {
        const strided_block gradient = find_label(job, at, r, at->tile.out, tensor_type(job->kernels, &at->tile));
        if (gradient.data)
            set_value(job->kernels, &gradient, at_labels[r]);
    }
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
