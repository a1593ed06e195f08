/* The layer normalisation calls: their checks, their tensors as rows, and the parameters' gradients.

   There is no oneDNN route. Its primitive rounds the mean to f32, and so turns a row of 1e7 and 1e7 + 1 into 0 and 1.41
   instead of -1 and 1. */
#include <dnnb/layer_norm.h>

#include <math.h>
#include <string.h>

#include "primitives/frame/call.h"
#include "primitives/layer_norm/layer_norm.h"
#include "primitives/product/indices.h"

ASSERT_NO_PADDING(dnnb_layer_norm_options, 6, 2);

/* A smaller epsilon would not cover the squares that underflow in f32. */
static const double MIN_F32_EPSILON = 1e-30;

typedef struct {
    const dnnb_desc *x;
    int axis;
    grouping groups;
    view in[MAX_TILE_INPUTS], out;
    norm_rule rule;
    row_job job;
} norm_problem;

static dnnb_status begin(const dnnb_layer_norm_options options, const dnnb_desc *x, bool has_f64, norm_problem *problem)
{
    if (!(options.epsilon >= 0 && isfinite(options.epsilon)))
        return FAIL(DNNB_BAD_ARGUMENT, "options.epsilon is %g, but must be finite and not negative", options.epsilon);
    CHECK_FLAG(options.rms);
    TRY(dnnb_check_axis("options.axis", options.axis, "x", x, &problem->axis));
    problem->x = x;
    problem->groups =
        (grouping){.rows = axes_between(0, problem->axis), .columns = axes_between(problem->axis, x->rank)};
    dnnb_axes_sort(&problem->groups.rows, x->strides);
    dnnb_axes_sort(&problem->groups.columns, x->strides);
    problem->rule = (norm_rule){options.epsilon, options.rms, NULL};
    problem->job = (row_job){.kernels = dnnb_kernels(has_f64 || options.epsilon < MIN_F32_EPSILON ? IN_F64 : IN_F32),
                             .alpha = 1,
                             .context = &problem->rule};
    return DNNB_OK;
}

#define CHECK_ROW_SHAPE(tensor, problem) \
    CHECK_SHAPE(tensor, (problem).x->rank - (problem).axis, (problem).x->dims + (problem).axis)

static matrix as_rows(const norm_problem *problem, dnnb_input tensor, view *out)
{
    dnnb_view_init(out, tensor, problem->x->rank, problem->x->dims, &problem->groups);
    return view_matrix(out, 0);
}

/* A tensor with the shape of a row. An absent one has NULL data. */
static matrix as_one_row(const norm_problem *problem, dnnb_input tensor, view *out)
{
    dnnb_view_init(out, tensor.desc ? tensor : dnnb_in(problem->x, NULL), problem->x->rank, problem->x->dims,
                   &(grouping){.columns = problem->groups.columns});
    return view_matrix(out, 0);
}

static void add_input(norm_problem *problem, dnnb_input tensor)
{
    const int i = problem->job.inputs++;
    problem->job.in[i] = as_rows(problem, tensor, &problem->in[i]);
}

static void add_parameter(norm_problem *problem, dnnb_input tensor, double if_absent, void *buffer)
{
    const int i = problem->job.inputs++;
    as_one_row(problem, tensor, &problem->in[i]);
    dnnb_stage_parameter(problem->job.kernels, &problem->in[i], problem->in[0].rows.size, if_absent, buffer);
    problem->job.in[i] = view_matrix(&problem->in[i], 0);
}

static dnnb_status forward(dnnb_stream *stream, const dnnb_layer_norm_options *given, dnnb_input x, dnnb_input weight,
                           dnnb_input bias, dnnb_output y)
{
    READ_OPTIONS(dnnb_layer_norm_options, options, given, DNNB_LAYER_NORM_OPTIONS_INIT);
    CHECK_ARGUMENTS(stream, ARGUMENT(x, IN_PLACE), ARGUMENT(weight, OPTIONAL), ARGUMENT(bias, OPTIONAL),
                    ARGUMENT(y, WRITTEN | IN_PLACE));
    norm_problem problem;
    TRY(begin(options, x.desc, ANY_IS_F64(x.desc, weight.desc, bias.desc, y.desc), &problem));
    CHECK_ROW_SHAPE(weight, problem);
    CHECK_ROW_SHAPE(bias, problem);
    CHECK_SAME_SHAPE(y, x);
    if (x.desc->elements == 0)
        return DNNB_OK;

    row_job *job = &problem.job;
    add_input(&problem, x);
    if (weight.desc || bias.desc) {
        const int64_t terms = problem.in[0].columns.size;
        void *buffers = NULL;
        TRY(dnnb_workspace_array(stream, WORKSPACE_OPERATION, terms, 2 * job->kernels->bytes, &buffers));
        add_parameter(&problem, weight, 1, buffers);
        add_parameter(&problem, bias, 0, advance(buffers, terms, job->kernels->type));
    }
    job->out = as_rows(&problem, as_input(y), &problem.out);
    job->beta = options.beta;
    dnnb_layer_norm_forward_steps(job);
    return dnnb_run_rows(stream, job, all_rows(job));
}

/* Adds up the groups' totals, in the order of the groups. */
static void deliver_totals(const norm_problem *problem, int which, dnnb_output gradient, double beta)
{
    if (!gradient.desc)
        return;
    const int64_t terms = problem->in[0].columns.size;
    double *sums = problem->rule.totals + which * terms;
    for (int64_t group = 1; group < problem->job.groups; group++)
        for (int64_t term = 0; term < terms; term++)
            sums[term] += sums[group * TOTALS * terms + term];
    view row;
    dnnb_stage_out(dnnb_kernels(IN_F64), as_one_row(problem, as_input(gradient), &row), (window){0, 0, 1, terms},
                   (plane){sums, 0}, 1, beta);
}

/* Runs a job that has x and dy, and leaves the totals if they are wanted. */
static dnnb_status run_backward(dnnb_stream *stream, norm_problem *problem, dnnb_input weight, bool wants_totals)
{
    row_job *job = &problem->job;
    const int64_t rows = problem->in[0].rows.size, terms = problem->in[0].columns.size;
    dnnb_layer_norm_backward_steps(job);
    if (wants_totals)
        job->groups = clamp(rows, 1, dnnb_stream_team(stream, (double)problem->x->elements * job->cycles_per_term));

    const int64_t total_bytes = job->groups * TOTALS * (int64_t)sizeof(double);
    void *workspace = NULL;
    TRY(dnnb_workspace_array(stream, WORKSPACE_OPERATION, terms, total_bytes + (weight.desc ? job->kernels->bytes : 0),
                             &workspace));
    if (wants_totals)
        problem->rule.totals = memset(workspace, 0, (size_t)(terms * total_bytes));
    if (weight.desc)
        add_parameter(problem, weight, 1, (char *)workspace + terms * total_bytes);
    return dnnb_run_rows(stream, job, all_rows(job));
}

static dnnb_status backward(dnnb_stream *stream, const dnnb_layer_norm_options *given, dnnb_input x, dnnb_input weight,
                            dnnb_input dy, dnnb_output dx, dnnb_output dweight, dnnb_output dbias)
{
    READ_OPTIONS(dnnb_layer_norm_options, options, given, DNNB_LAYER_NORM_OPTIONS_INIT);
    const bool reads_x = dx.desc || dweight.desc;
    CHECK_ARGUMENTS(
        stream, ARGUMENT(x, IN_PLACE | (reads_x ? 0 : UNREAD)), ARGUMENT(weight, OPTIONAL | (dx.desc ? 0 : UNREAD)),
        ARGUMENT(dy, IN_PLACE | (reads_x || dbias.desc ? 0 : UNREAD)), ARGUMENT(dx, GRADIENT | OPTIONAL | IN_PLACE),
        ARGUMENT(dweight, GRADIENT | OPTIONAL), ARGUMENT(dbias, GRADIENT | OPTIONAL));
    norm_problem problem;
    TRY(begin(options, x.desc, ANY_IS_F64(x.desc, weight.desc, dy.desc, dx.desc, dweight.desc, dbias.desc), &problem));
    CHECK_ROW_SHAPE(weight, problem);
    CHECK_ROW_SHAPE(dweight, problem);
    CHECK_ROW_SHAPE(dbias, problem);
    CHECK_SAME_SHAPE(dy, x);
    CHECK_SAME_SHAPE(dx, x);
    if (!reads_x)
        return dbias.desc ? dnnb_run_sum(stream, dy, dbias, 1, options.beta_dbias) : DNNB_OK;

    add_input(&problem, x);
    add_input(&problem, dy);
    if (problem.in[0].columns.size == 0)
        return DNNB_OK;
    if (dx.desc)
        problem.job.out = as_rows(&problem, as_input(dx), &problem.out);
    problem.job.beta = options.beta_dx;
    TRY(run_backward(stream, &problem, dx.desc ? weight : DNNB_NO_INPUT, dweight.desc || dbias.desc));
    deliver_totals(&problem, TOTAL_DWEIGHT, dweight, options.beta_dweight);
    deliver_totals(&problem, TOTAL_DBIAS, dbias, options.beta_dbias);
    return DNNB_OK;
}

dnnb_status dnnb_layer_norm_forward(dnnb_stream *stream, const dnnb_layer_norm_options *options, dnnb_input x,
                                    dnnb_input weight, dnnb_input bias, dnnb_output y)
{
    TRY(dnnb_call_begin(__func__, &stream));
    return dnnb_call_end(stream, forward(stream, options, x, weight, bias, y));
}

dnnb_status dnnb_layer_norm_backward(dnnb_stream *stream, const dnnb_layer_norm_options *options, dnnb_input x,
                                     dnnb_input weight, dnnb_input dy, dnnb_output dx, dnnb_output dweight,
                                     dnnb_output dbias)
{
    TRY(dnnb_call_begin(__func__, &stream));
    return dnnb_call_end(stream, backward(stream, options, x, weight, dy, dx, dweight, dbias));
}
