/* The layer normalisation calls: their checks, their tensors as rows, and the parameters' gradients.

   There is no oneDNN route. Its primitive rounds the mean to f32, and so turns a row of 1e7 and 1e7 + 1 into 0 and 1.41
   instead of -1 and 1. */
#include <dnnb/layer_norm.h>

#include <math.h>
#include <string.h>

#include "primitives/frame/check.h"
#include "primitives/layer_norm/layer_norm.h"
#include "primitives/product/indices.h"

ASSERT_NO_PADDING(dnnb_layer_norm_options, 6, 2);

/* A smaller epsilon would not cover the squares that underflow in f32. */
static const double MIN_F32_EPSILON = 1e-30;

enum {
    /* The totals of the parameters' gradients take at most one part in this many of x's size. */
    X_BYTES_PER_TOTAL_BYTE = 2,
    /* So few groups are always allowed: they hardly multiply the totals, and save reading x and dy twice. */
    FEW_GROUPS = 2,
    /* Groups that do not divide the team may leave one thread in this many idle. */
    THREADS_PER_IDLE_THREAD = 8
};

/* A call of either pass. The tensors that it does not have are absent. */
typedef struct {
    dnnb_layer_norm_options options;
    int axis; /* counted from the start */
    dnnb_input x, weight, bias, dy;
    dnnb_output y, dx, dweight, dbias;
} norm_problem;

/* The problem has its options and x. */
static dnnb_status check_options(norm_problem *problem)
{
    const dnnb_layer_norm_options options = problem->options;
    if (!(options.epsilon >= 0 && isfinite(options.epsilon)))
        return FAIL(DNNB_BAD_ARGUMENT, "options.epsilon is %g, but must be finite and not negative", options.epsilon);
    CHECK_FLAG(options.rms);
    return dnnb_check_axis("options.axis", options.axis, "x", problem->x.desc, &problem->axis);
}

#define CHECK_ROW_SHAPE(tensor, problem) \
    CHECK_SHAPE(tensor, (problem)->x.desc->rank - (problem)->axis, (problem)->x.desc->dims + (problem)->axis)

static dnnb_status check_forward(dnnb_stream *stream, const dnnb_layer_norm_options *given, dnnb_input x,
                                 dnnb_input weight, dnnb_input bias, dnnb_output y, norm_problem *problem)
{
    READ_OPTIONS(dnnb_layer_norm_options, options, given, DNNB_LAYER_NORM_OPTIONS_INIT);
    CHECK_ARGUMENTS(stream, ARGUMENT(x, IN_PLACE), ARGUMENT(weight, OPTIONAL), ARGUMENT(bias, OPTIONAL),
                    ARGUMENT(y, WRITTEN | IN_PLACE));
    *problem = (norm_problem){.options = options, .x = x, .weight = weight, .bias = bias, .y = y};
    TRY(check_options(problem));
    CHECK_ROW_SHAPE(weight, problem);
    CHECK_ROW_SHAPE(bias, problem);
    CHECK_SAME_SHAPE(y, x);
    return DNNB_OK;
}

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_layer_norm_options *given, dnnb_input x,
                                  dnnb_input weight, dnnb_input dy, dnnb_output dx, dnnb_output dweight,
                                  dnnb_output dbias, norm_problem *problem)
{
    READ_OPTIONS(dnnb_layer_norm_options, options, given, DNNB_LAYER_NORM_OPTIONS_INIT);
    const bool reads_x = dx.desc || dweight.desc;
    CHECK_ARGUMENTS(
        stream, ARGUMENT(x, IN_PLACE | (reads_x ? 0 : UNREAD)), ARGUMENT(weight, OPTIONAL | (dx.desc ? 0 : UNREAD)),
        ARGUMENT(dy, IN_PLACE | (reads_x || dbias.desc ? 0 : UNREAD)), ARGUMENT(dx, GRADIENT | OPTIONAL | IN_PLACE),
        ARGUMENT(dweight, GRADIENT | OPTIONAL), ARGUMENT(dbias, GRADIENT | OPTIONAL));
    *problem = (norm_problem){
        .options = options, .x = x, .weight = weight, .dy = dy, .dx = dx, .dweight = dweight, .dbias = dbias};
    TRY(check_options(problem));
    CHECK_ROW_SHAPE(weight, problem);
    CHECK_ROW_SHAPE(dweight, problem);
    CHECK_ROW_SHAPE(dbias, problem);
    CHECK_SAME_SHAPE(dy, x);
    CHECK_SAME_SHAPE(dx, x);
    return DNNB_OK;
}

/* The job, and what it points at. */
typedef struct {
    const dnnb_desc *x;
    grouping groups;
    view in[MAX_TILE_INPUTS], out;
    norm_rule rule;
    row_job job;
} norm_run;

static matrix as_rows(const norm_run *run, dnnb_input tensor, view *out)
{
    dnnb_view_init(out, tensor, run->x->rank, run->x->dims, &run->groups);
    return view_matrix(out, 0);
}

/* A tensor with the shape of a row. An absent one has NULL data. */
static matrix as_one_row(const norm_run *run, dnnb_input tensor, view *out)
{
    dnnb_view_init(out, tensor.desc ? tensor : dnnb_in(run->x, NULL), run->x->rank, run->x->dims,
                   &(grouping){.columns = run->groups.columns});
    return view_matrix(out, 0);
}

static void add_input(norm_run *run, dnnb_input tensor)
{
    const int i = run->job.inputs++;
    run->job.in[i] = as_rows(run, tensor, &run->in[i]);
}

static void add_parameter(norm_run *run, dnnb_input tensor, double if_absent, void *buffer)
{
    const int i = run->job.inputs++;
    as_one_row(run, tensor, &run->in[i]);
    dnnb_stage_parameter(run->job.kernels, &run->in[i], run->in[0].rows.size, if_absent, buffer);
    run->job.in[i] = view_matrix(&run->in[i], 0);
    run->rule.is_affine = true;
}

/* Starts a job that reads x. */
static void prepare(const norm_problem *problem, norm_run *run)
{
    const dnnb_desc *x = problem->x.desc;
    const bool needs_f64 = ANY_IS_F64(x, problem->weight.desc, problem->bias.desc, problem->dy.desc, problem->y.desc,
                                      problem->dx.desc, problem->dweight.desc, problem->dbias.desc) ||
                           problem->options.epsilon < MIN_F32_EPSILON;
    run->x = x;
    run->groups = (grouping){.rows = axes_between(0, problem->axis), .columns = axes_between(problem->axis, x->rank)};
    dnnb_axes_sort(&run->groups.rows, x->strides);
    dnnb_axes_sort(&run->groups.columns, x->strides);
    run->rule = (norm_rule){.epsilon = problem->options.epsilon, .rms = problem->options.rms};
    run->job = (row_job){.kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32), .alpha = 1, .context = &run->rule};
    add_input(run, problem->x);
}

static dnnb_status run_forward(dnnb_stream *stream, const norm_problem *problem)
{
    if (problem->x.desc->elements == 0)
        return DNNB_OK;
    norm_run run;
    row_job *job = &run.job;
    prepare(problem, &run);
    if (problem->weight.desc || problem->bias.desc) {
        const int64_t terms = run.in[0].columns.size;
        void *buffers = NULL;
        TRY(dnnb_workspace_array(stream, WORKSPACE_OPERATION, terms, 2 * job->kernels->bytes, &buffers));
        add_parameter(&run, problem->weight, 1, buffers);
        add_parameter(&run, problem->bias, 0, advance(buffers, terms, job->kernels->type));
    }
    job->out = as_rows(&run, as_input(problem->y), &run.out);
    job->beta = problem->options.beta;
    dnnb_layer_norm_forward_steps(job);
    return dnnb_run_rows(stream, job, all_rows(job));
}

/* Each thread has a group of rows, with totals of its own, unless those would be too large. Then the threads share the
   columns of the fewest groups that leave each a long enough slice. */
static void choose_groups(const dnnb_stream *stream, norm_run *run)
{
    row_job *job = &run->job;
    const int64_t rows = run->in[0].rows.size, terms = run->in[0].columns.size;
    const int team = dnnb_stream_team(stream, (double)run->x->elements * job->cycles_per_term);
    const int64_t rows_per_group = X_BYTES_PER_TOTAL_BYTE * (int64_t)sizeof(double[TOTALS]) / dtype_bytes(run->x->type);
    const int64_t most_groups = rows / rows_per_group;
    job->groups = clamp(rows, 1, team);
    if (job->groups <= max(most_groups, FEW_GROUPS))
        return;

    job->name = job->name_across = "layer_norm_backward_split";
    job->groups = 1;
    for (int64_t groups = 2; groups <= most_groups && terms / (team / job->groups) < MIN_SLICE_TERMS; groups++)
        if (team % groups <= team / THREADS_PER_IDLE_THREAD)
            job->groups = groups;
}

/* Gives a backward job its weight, and zeroed totals for the parameters' gradients if those are wanted. */
static dnnb_status add_weight_and_totals(dnnb_stream *stream, const norm_problem *problem, norm_run *run)
{
    row_job *job = &run->job;
    const int64_t terms = run->in[0].columns.size;
    const bool reads_weight = problem->dx.desc && problem->weight.desc;
    if (problem->dweight.desc || problem->dbias.desc)
        choose_groups(stream, run);

    const int64_t total_bytes = job->groups * TOTALS * (int64_t)sizeof(double);
    void *workspace = NULL;
    TRY(dnnb_workspace_array(stream, WORKSPACE_OPERATION, terms, total_bytes + (reads_weight ? job->kernels->bytes : 0),
                             &workspace));
    if (job->groups)
        run->rule.totals = memset(workspace, 0, (size_t)(terms * total_bytes));
    if (reads_weight)
        add_parameter(run, problem->weight, 1, (char *)workspace + terms * total_bytes);
    return DNNB_OK;
}

/* Adds up the groups' totals, in the order of the groups. */
static void write_totals(const norm_run *run, int which, dnnb_output gradient, double beta)
{
    if (!gradient.desc)
        return;
    const int64_t terms = run->in[0].columns.size;
    double *sums = run->rule.totals + which * terms;
    for (int64_t group = 1; group < run->job.groups; group++)
        for (int64_t term = 0; term < terms; term++)
            sums[term] += sums[group * TOTALS * terms + term];
    view row;
    dnnb_stage_out(dnnb_kernels(IN_F64), as_one_row(run, as_input(gradient), &row), (window){0, 0, 1, terms},
                   (plane){sums, 0}, 1, beta);
}

static dnnb_status run_backward(dnnb_stream *stream, const norm_problem *problem)
{
    const dnnb_layer_norm_options *options = &problem->options;
    if (!problem->dx.desc && !problem->dweight.desc)
        return problem->dbias.desc ? dnnb_run_sum(stream, problem->dy, problem->dbias, 1, options->beta_dbias)
                                   : DNNB_OK;

    norm_run run;
    row_job *job = &run.job;
    prepare(problem, &run);
    if (run.in[0].columns.size == 0)
        return DNNB_OK;
    add_input(&run, problem->dy);
    if (problem->dx.desc)
        job->out = as_rows(&run, as_input(problem->dx), &run.out);
    job->beta = options->beta_dx;
    dnnb_layer_norm_backward_steps(job);
    TRY(add_weight_and_totals(stream, problem, &run));
    TRY(dnnb_run_rows(stream, job, all_rows(job)));
    write_totals(&run, TOTAL_DWEIGHT, problem->dweight, options->beta_dweight);
    write_totals(&run, TOTAL_DBIAS, problem->dbias, options->beta_dbias);
    return DNNB_OK;
}

dnnb_status dnnb_layer_norm_forward(dnnb_stream *stream, const dnnb_layer_norm_options *options, dnnb_input x,
                                    dnnb_input weight, dnnb_input bias, dnnb_output y)
{
    norm_problem problem;
    CHECK_THEN_RUN(stream, check_forward(stream, options, x, weight, bias, y, &problem), run_forward(stream, &problem));
}

dnnb_status dnnb_layer_norm_backward(dnnb_stream *stream, const dnnb_layer_norm_options *options, dnnb_input x,
                                     dnnb_input weight, dnnb_input dy, dnnb_output dx, dnnb_output dweight,
                                     dnnb_output dbias)
{
    norm_problem problem;
    CHECK_THEN_RUN(stream, check_backward(stream, options, x, weight, dy, dx, dweight, dbias, &problem),
                   run_backward(stream, &problem));
}
