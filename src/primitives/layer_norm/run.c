/* Layer normalisation's tensors as rows, and the parameters' gradients. */
#include <string.h>

#include "frame/check.h"
#include "primitives/layer_norm/layer_norm.h"
#include "product/indices.h"

enum {
    /* The totals of the parameters' gradients take at most one part in this many of x's size. */
    X_BYTES_PER_TOTAL_BYTE = 2,
    /* So few groups are always allowed: they hardly multiply the totals, and save reading x and dy twice. */
    FEW_GROUPS = 2,
    /* Groups that do not divide the team may leave one thread in this many idle. */
    THREADS_PER_IDLE_THREAD = 8,
    /* Down to so many rows, staying in L2 repays a tile's additions to the totals. Measured on Zen 3. */
    FEWEST_ROWS_IN_L2 = 4,
    /* A longer weight or bias would leave the cache before it is used, so the frame stages it with each tile. */
    MAX_STAGED_TERMS = 1 << 15
};

static const float ZERO = 0, ONE = 1;

/* The job, and what it points at. */
typedef struct {
    const dnnb_desc *x;
    grouping groups;
    view in[MAX_TILE_INPUTS], out, gradients[TOTALS], of_statistics[2];
    row_statistic statistics[2];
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

/* The terms that a parameter's buffer needs room for. */
static int64_t staged_terms(const norm_run *run)
{
    const int64_t terms = run->in[0].columns.size;
    return terms <= MAX_STAGED_TERMS ? terms : 0;
}

static void add_parameter(norm_run *run, dnnb_input tensor, const float *if_absent, void *buffer)
{
    const int i = run->job.inputs++;
    const int64_t rows = run->in[0].rows.size;
    view *row = &run->in[i];
    as_one_row(run, tensor, row);
    if (staged_terms(run) > 0) {
        dnnb_stage_parameter(run->job.kernels, row, rows, *if_absent, buffer);
    } else if (!tensor.desc) {
        row->data = (void *)if_absent;
        row->type = DNNB_F32;
        nest_init_single(&row->columns, row->columns.size, 0);
    }
    nest_init_single(&row->rows, rows, 0);
    run->job.in[i] = view_matrix(row, 0);
    run->rule.is_affine = true;
}

static void add_statistic(norm_run *run, dnnb_input tensor, int measure, bool is_given)
{
    if (!tensor.desc)
        return;
    const int i = run->job.statistic_count++;
    dnnb_view_init_strided(&run->of_statistics[i], tensor, run->x->dims, tensor.desc->strides,
                           &(grouping){.columns = run->groups.rows});
    run->statistics[i] =
        (row_statistic){.measure = measure, .tensor = view_matrix(&run->of_statistics[i], 0), .is_given = is_given};
    run->job.statistics = run->statistics;
}

/* Starts a job that reads x. */
static void prepare(const norm_problem *problem, norm_run *run)
{
    const dnnb_desc *x = problem->x.desc;
    const bool needs_f64 =
        ANY_IS_F64(x, problem->weight.desc, problem->bias.desc, problem->dy.desc, problem->y.desc, problem->dx.desc,
                   problem->dweight.desc, problem->dbias.desc, problem->mean.desc, problem->rstd.desc) ||
        problem->options.epsilon < MIN_F32_EPSILON;
    run->x = x;
    run->groups.batch.count = 0;
    axes_set_between(&run->groups.rows, 0, problem->axis);
    axes_set_between(&run->groups.columns, problem->axis, x->rank);
    dnnb_axes_sort(&run->groups.rows, x->strides);
    dnnb_axes_sort(&run->groups.columns, x->strides);
    run->rule = (norm_rule){.epsilon = problem->options.epsilon, .rms = problem->options.rms};
    run->job = (row_job){.kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32), .alpha = 1, .context = &run->rule};
    add_input(run, problem->x);
    const bool is_backward = problem->dy.desc;
    add_statistic(run, problem->mean, MEAN, is_backward);
    add_statistic(run, problem->rstd, RSTD, is_backward);
    run->rule.has_mean = is_backward && problem->mean.desc;
    run->rule.has_rstd = is_backward && problem->rstd.desc;
}

dnnb_status dnnb_layer_norm_run_forward(dnnb_stream *stream, const norm_problem *problem)
{
    if (problem->x.desc->elements == 0)
        return dnnb_fill_empty_statistics(stream, problem->mean, problem->rstd, problem->options.epsilon);
    norm_run run;
    row_job *job = &run.job;
    prepare(problem, &run);
    if (problem->weight.desc || problem->bias.desc) {
        void *buffers = NULL;
        TRY(dnnb_workspace_array(stream, WORKSPACE_OPERATION, staged_terms(&run), 2 * job->kernels->bytes, &buffers));
        add_parameter(&run, problem->weight, &ONE, buffers);
        add_parameter(&run, problem->bias, &ZERO, advance(buffers, staged_terms(&run), job->kernels->type));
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

/* A tile is read twice, so it has fewer rows where that keeps its x and dy within half of L2. Rows that are too
   long for that go back to the usual number. */
static int64_t rows_for_totals(const norm_run *run)
{
    const int64_t fitting = dnnb_cpu()->l2_bytes / 4 / dtype_bytes(run->x->type) / run->in[0].columns.size;
    return fitting >= FEWEST_ROWS_IN_L2 ? min(fitting, MIN_BACKWARD_ROWS) : MIN_BACKWARD_ROWS;
}

/* Gives a backward job the parameters' gradients, and returns whether they need totals. */
static bool add_gradients(const dnnb_stream *stream, const norm_problem *problem, norm_run *run)
{
    norm_rule *rule = &run->rule;
    if (!problem->dweight.desc && !problem->dbias.desc)
        return false;
    rule->gradients[TOTAL_DWEIGHT] = as_one_row(run, as_input(problem->dweight), &run->gradients[TOTAL_DWEIGHT]);
    rule->gradients[TOTAL_DBIAS] = as_one_row(run, as_input(problem->dbias), &run->gradients[TOTAL_DBIAS]);
    rule->betas[TOTAL_DWEIGHT] = problem->options.beta_dweight;
    rule->betas[TOTAL_DBIAS] = problem->options.beta_dbias;
    run->job.min_band_rows = MIN_BACKWARD_ROWS;
    run->job.groups = 1;
    const int64_t rows = run->in[0].rows.size;
    if (rows > 0 && rows <= MIN_BACKWARD_ROWS)
        return false;
    run->job.min_band_rows = rows_for_totals(run);
    choose_groups(stream, run);
    return true;
}

/* Gives it its weight too, and zeroed totals. */
static dnnb_status add_parameters(dnnb_stream *stream, const norm_problem *problem, norm_run *run)
{
    const bool has_totals = add_gradients(stream, problem, run);
    int64_t total_bytes = 0;
    if (has_totals &&
        !checked_multiply(run->in[0].columns.size, run->job.groups * (int64_t)sizeof(double[TOTALS]), &total_bytes))
        return FAIL(DNNB_TOO_LARGE, "the workspace would overflow");
    const int64_t weight_bytes = buffer_bytes(run->job.kernels, staged_terms(run));
    void *workspace = NULL;
    TRY(dnnb_workspace(stream, WORKSPACE_OPERATION, min(total_bytes, INT64_MAX - weight_bytes) + weight_bytes,
                       &workspace));
    if (has_totals)
        run->rule.totals = memset((char *)workspace + weight_bytes, 0, (size_t)total_bytes);
    if (problem->dx.desc && problem->weight.desc)
        add_parameter(run, problem->weight, &ONE, workspace);
    return DNNB_OK;
}

/* Adds up the groups' totals for one slice of the terms, in the order of the groups, and writes them. */
typedef struct {
    const norm_run *run;
    int64_t slices;
} total_writing;

static void write_totals(const void *context, int64_t slice, int thread)
{
    (void)thread;
    const total_writing *writing = context;
    const norm_rule *rule = &writing->run->rule;
    const kernel_table *f64 = dnnb_kernels(IN_F64);
    const int64_t terms = writing->run->in[0].columns.size;
    const range part = share(terms, writing->slices, slice);
    for (int which = 0; which < TOTALS; which++) {
        if (!rule->gradients[which].data)
            continue;
        double *sums = rule->totals + which * terms + part.begin;
        const strided_block first = as_strided_block(f64, (plane){sums, 0}, 1, length(part));
        for (int64_t group = 1; group < writing->run->job.groups; group++)
            f64->store(&first, (plane){sums + group * TOTALS * terms, 0}, 1, 1);
        dnnb_stage_out(f64, rule->gradients[which], (window){0, part.begin, 1, length(part)}, (plane){sums, 0}, 1,
                       rule->betas[which]);
    }
}

dnnb_status dnnb_layer_norm_run_backward(dnnb_stream *stream, const norm_problem *problem)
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
    TRY(add_parameters(stream, problem, &run));
    TRY(dnnb_run_rows(stream, job, all_rows(job)));
    if (run.rule.totals) {
        const int64_t terms = run.in[0].columns.size;
        const int team = (int)min(dnnb_stream_team(stream, (double)terms * (double)job->groups), terms);
        dnnb_parallel_for(stream, team, team, write_totals, &(total_writing){&run, team});
    }
    return DNNB_OK;
}
