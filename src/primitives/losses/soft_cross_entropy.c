/* Cross-entropy against probabilities, on the row frame. A row's loss is mass * log(sum) - sum(share * (x - peak)). */
#include <dnnb/losses.h>

#include "frame/check.h"
#include "frame/elementwise.h"
#include "kernels/reductions.h"
#include "primitives/softmax/softmax.h"

ASSERT_NO_PADDING(dnnb_soft_cross_entropy_options, 6, 2);

enum { MASS = EXPONENTIAL_SUM + 1, WEIGHTED_LOGITS, DLOSS };

/* A call of either pass. The tensors that it does not have are absent. */
typedef struct {
    dnnb_soft_cross_entropy_options options;
    int axis;
    dnnb_input x, targets, weights, dloss;
    dnnb_output loss, dx, dtargets;
} soft_problem;

/* The job's context. */
typedef struct {
    target_smoothing smoothing;
    row_total *losses; /* forward's, for each row */
    double scale;      /* of backward's dloss */
    bool is_of_targets;
} soft_rows;

static void measure(const row_job *job, const placed_tile *at, measures *out)
{
    const soft_rows *rows = job->context;
    job->kernels->rows->softmax_measure(&at->tile, &(softmax_rule){.scale = 1}, false, out->per_row[PEAK],
                                        out->per_row[EXPONENTIAL_SUM]);
    job->kernels->reductions->sum_targets(&at->tile, rows->smoothing, out->per_row[PEAK], out->per_row[MASS],
                                          out->per_row[WEIGHTED_LOGITS]);
}

static void merge(const row_job *job, int64_t rows, measures *into, const measures *later)
{
    (void)job;
    for (int64_t r = 0; r < rows; r++) {
        const double rise = later->per_row[PEAK][r].real - into->per_row[PEAK][r].real;
        const double lower_mass = (rise > 0 ? into : later)->per_row[MASS][r].real;
        into->per_row[WEIGHTED_LOGITS][r].real +=
            later->per_row[WEIGHTED_LOGITS][r].real - (lower_mass != 0 ? fabs(rise) * lower_mass : 0);
        into->per_row[MASS][r].real += later->per_row[MASS][r].real;
    }
    dnnb_merge_exponentials(1, rows, into, later);
}

static void finish_forward(const row_job *job, const placed_tile *at, const measures *whole)
{
    row_total *losses = ((const soft_rows *)job->context)->losses + at->place.row;
    for (int64_t r = 0; r < at->place.rows; r++)
        losses[r].real = whole->per_row[MASS][r].real * log(whole->per_row[EXPONENTIAL_SUM][r].real) -
                         whole->per_row[WEIGHTED_LOGITS][r].real;
}

static void finish_backward(const row_job *job, const placed_tile *at, const measures *whole)
{
    const soft_rows *rows = job->context;
    row_total dlosses[MAX_TILE_ROWS];
    for (int64_t r = 0; r < at->place.rows; r++)
        dlosses[r].real = whole->per_row[DLOSS][r].real * rows->scale;
    const target_rows measured = {whole->per_row[PEAK], whole->per_row[EXPONENTIAL_SUM], whole->per_row[MASS], dlosses};
    job->kernels->reductions->soft_gradient(&at->tile, rows->smoothing, &measured, rows->is_of_targets);
}

/* loss or dloss, as one row with a column for each of the job's rows. A scalar is repeated. */
static matrix view_losses(const soft_problem *problem, const grouping *groups, dnnb_input tensor, view *out)
{
    int64_t strides[DNNB_MAX_RANK] = {0};
    for (int axis = 0; axis < tensor.desc->rank; axis++)
        strides[axis + (axis >= problem->axis)] = desc_step(tensor.desc, axis);
    dnnb_view_init_strided(out, tensor, problem->x.desc->dims, strides, &(grouping){.columns = groups->rows});
    return view_matrix(out, 0);
}

static dnnb_status write_loss(dnnb_stream *stream, const soft_problem *problem, const grouping *groups,
                              const row_total *losses, int64_t count)
{
    const dnnb_soft_cross_entropy_options *options = &problem->options;
    view line;
    if (options->reduction == DNNB_REDUCTION_NONE) {
        write_by_row(view_losses(problem, groups, as_input(problem->loss), &line), (window){.rows = count}, losses,
                     options->alpha, options->beta);
        return DNNB_OK;
    }
    double sum = 0;
    for (int64_t r = 0; r < count; r++)
        sum += losses[r].real;
    return dnnb_run_fill(stream, problem->loss,
                         options->alpha * (options->reduction == DNNB_REDUCTION_MEAN ? sum / (double)count : sum),
                         options->beta);
}

static dnnb_status find_gradient(dnnb_stream *stream, const soft_problem *problem, const grouping *groups, row_job job,
                                 dnnb_output gradient, double beta)
{
    static const dnnb_desc scalar = {.type = DNNB_F64, .elements = 1};
    static const double one = 1;
    if (!gradient.desc)
        return DNNB_OK;
    view out, dloss;
    dnnb_view_init(&out, as_input(gradient), gradient.desc->rank, gradient.desc->dims, groups);
    const row_statistic given = {
        DLOSS, view_losses(problem, groups, problem->dloss.desc ? problem->dloss : dnnb_in(&scalar, &one), &dloss),
        true};
    job.out = view_matrix(&out, 0);
    job.alpha = 1;
    job.beta = beta;
    job.half_planes |= TILE_OUT;
    job.statistic_count = 1;
    job.statistics = &given;
    job.finish = finish_backward;
    return dnnb_run_rows(stream, &job, all_rows(&job));
}

static dnnb_status run(dnnb_stream *stream, const soft_problem *problem)
{
    const dnnb_soft_cross_entropy_options *options = &problem->options;
    const dnnb_desc *shape = problem->x.desc;
    grouping groups = {.rows = axes_outside(problem->axis, problem->axis + 1, shape->rank),
                       .columns = axes_between(problem->axis, problem->axis + 1)};
    dnnb_axes_sort(&groups.rows, shape->strides);
    view x, targets, weights;
    dnnb_view_init(&x, problem->x, shape->rank, shape->dims, &groups);
    dnnb_view_init(&targets, problem->targets, shape->rank, shape->dims, &groups);
    const int64_t count = x.rows.size, classes = count > 0 ? x.columns.size : 0,
                  kept_losses = problem->loss.desc ? count : 0;
    void *workspace = NULL;
    TRY(dnnb_workspace_array(stream, WORKSPACE_OPERATION, max(kept_losses, classes) + 1, 2 * sizeof(double),
                             &workspace));
    soft_rows rows = {.smoothing = {1 - options->label_smoothing, options->label_smoothing / (double)max(classes, 1)},
                      .losses = workspace,
                      .scale = options->alpha / (options->reduction == DNNB_REDUCTION_MEAN ? (double)count : 1)};
    for (int64_t r = 0; r < kept_losses && classes == 0; r++)
        rows.losses[r].real = 0;
    if (classes == 0)
        return problem->loss.desc ? write_loss(stream, problem, &groups, rows.losses, count) : DNNB_OK;

    const bool needs_f64 = ANY_IS_F64(shape, problem->targets.desc, problem->weights.desc, problem->dloss.desc,
                                      problem->loss.desc, problem->dx.desc, problem->dtargets.desc) ||
                           !fits_f32(rows.scale);
    const kernel_table *kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32);
    view_rows(&weights, problem->weights);
    weights.columns.size = classes;
    dnnb_stage_parameter(kernels, &weights, count, 1, rows.losses + kept_losses);
    nest_init_single(&weights.batch, 1, 0);
    const row_job job = {.name = "soft_cross_entropy_rows",
                         .name_across = "soft_cross_entropy_columns",
                         .kernels = kernels,
                         .cycles_per_term = 1.5,
                         .inputs = 3,
                         .in = {view_matrix(&x, 0), view_matrix(&targets, 0), view_matrix(&weights, 0)},
                         .half_planes = TILE_IN_0 | TILE_IN_1,
                         .measure = measure,
                         .merge = merge,
                         .finish = finish_forward,
                         .context = &rows};
    if (problem->loss.desc) {
        TRY(dnnb_run_rows(stream, &job, all_rows(&job)));
        return write_loss(stream, problem, &groups, rows.losses, count);
    }
    rows.is_of_targets = true; /* first, since dx may take x's place */
    TRY(find_gradient(stream, problem, &groups, job, problem->dtargets, options->beta_dtargets));
    rows.is_of_targets = false;
    return find_gradient(stream, problem, &groups, job, problem->dx, options->beta_dx);
}

/* The problem comes with its tensors. */
static dnnb_status check(dnnb_stream *stream, const dnnb_soft_cross_entropy_options *given, bool is_backward,
                         soft_problem *problem)
{
    const dnnb_input x = problem->x, targets = problem->targets, weights = problem->weights, dloss = problem->dloss;
    const dnnb_output loss = problem->loss, dx = problem->dx, dtargets = problem->dtargets;
    READ_OPTIONS(dnnb_soft_cross_entropy_options, options, given, DNNB_SOFT_CROSS_ENTROPY_OPTIONS_INIT);
    CHECK_RANGE(options.reduction, DNNB_REDUCTION_NONE, DNNB_REDUCTION_MEAN);
    if (!(options.label_smoothing >= 0 && options.label_smoothing <= 1))
        return FAIL(DNNB_BAD_ARGUMENT, "options.label_smoothing is %g, outside 0 to 1", options.label_smoothing);
    problem->options = options;
    CHECK_ARGUMENTS(stream, ARGUMENT(x, FLOATING_ONLY | IN_PLACE), ARGUMENT(targets, 0),
                    ARGUMENT(weights, FLOATING_ONLY | OPTIONAL), ARGUMENT(dloss, FLOATING_ONLY | OPTIONAL),
                    ARGUMENT(loss, WRITTEN | FLOATING_ONLY | (is_backward ? OPTIONAL : 0)),
                    ARGUMENT(dx, GRADIENT | OPTIONAL | IN_PLACE), ARGUMENT(dtargets, GRADIENT | OPTIONAL));
    if (x.desc->rank == 0)
        return FAIL(DNNB_BAD_SHAPE, "x is %s, which has no class axis", SHAPE(x.desc));
    TRY(dnnb_check_axis("options.axis", options.axis, "x", x.desc, &problem->axis));
    int64_t dims[DNNB_MAX_RANK];
    for (int axis = 0; axis < x.desc->rank - 1; axis++)
        dims[axis] = x.desc->dims[axis + (axis >= problem->axis)];
    const int loss_rank = options.reduction == DNNB_REDUCTION_NONE ? x.desc->rank - 1 : 0;
    CHECK_SAME_SHAPE(targets, x);
    FIT_SHAPE(stream, problem, weights, 1, &x.desc->dims[problem->axis]);
    FIT_SHAPE(stream, problem, loss, loss_rank, dims);
    FIT_SHAPE(stream, problem, dloss, loss_rank, dims);
    CHECK_SAME_SHAPE(dx, x);
    CHECK_SAME_SHAPE(dtargets, targets);
    return DNNB_OK;
}

dnnb_status dnnb_soft_cross_entropy_forward(dnnb_stream *stream, const dnnb_soft_cross_entropy_options *options,
                                            dnnb_input x, dnnb_input targets, dnnb_input weights, dnnb_output loss)
{
    soft_problem problem = {.x = x, .targets = targets, .weights = weights, .loss = loss};
    CHECK_THEN_RUN(stream, check(stream, options, false, &problem), run(stream, &problem));
}

dnnb_status dnnb_soft_cross_entropy_backward(dnnb_stream *stream, const dnnb_soft_cross_entropy_options *options,
                                             dnnb_input x, dnnb_input targets, dnnb_input weights, dnnb_input dloss,
                                             dnnb_output dx, dnnb_output dtargets)
{
    soft_problem problem = {
        .x = x, .targets = targets, .weights = weights, .dloss = dloss, .dx = dx, .dtargets = dtargets};
    CHECK_THEN_RUN(stream, check(stream, options, true, &problem), run(stream, &problem));
}
