/* Cuts a batch or group norm into slabs, and takes each through its three steps. */
#include <string.h>

#include "frame/activation.h"
#include "frame/boxes.h"
#include "frame/elementwise.h"
#include "primitives/channel_norm/channel_norm.h"

enum {
    /* A slab's x is this many times the team's L2, and so is still in L3 when it is applied. */
    L2_SIZES_IN_A_SLAB = 4,
    BYTES_PER_ROW = sizeof(row_moments) + sizeof(row_map) + sizeof(double[GROUP_STATISTICS])
};

/* A slab's part of a tensor with the shape of x. If that is absent, the part is zeros. */
static matrix as_rows(const norm_slab *slab, dnnb_input tensor, view *out)
{
    const dnnb_desc *x = slab->problem->x.desc, *dy = slab->problem->dy.desc;
    const bool is_batch_norm = slab->problem->is_batch_norm;
    int64_t dims[DNNB_MAX_RANK];
    memcpy(dims, x->dims, sizeof dims);
    dims[0] = is_batch_norm ? x->dims[0] : length(slab->samples);
    dims[1] = length(slab->groups) * slab->group_rows;
    if (!tensor.desc) {
        dnnb_view_of_zeros(out, dy->type, 1, length(slab->samples) * dims[1], slab->terms);
        return view_matrix(out, 0);
    }
    const int first_of_rows = is_batch_norm ? 1 : 0;
    grouping groups = {.rows = axes_between(first_of_rows, 2), .columns = axes_outside(first_of_rows, 2, x->rank)};
    dnnb_axes_sort(&groups.columns, (dy ? dy : x)->strides);
    const int64_t offset = slab->samples.begin * desc_step(tensor.desc, 0) +
                           slab->groups.begin * slab->group_rows * desc_step(tensor.desc, 1);
    tensor.data = advance(tensor.data, offset, tensor.desc->type);
    dnnb_view_init_strided(out, tensor, dims, tensor.desc->strides, &groups);
    return view_matrix(out, 0);
}

static dnnb_status run_job(dnnb_stream *stream, const norm_slab *slab, bool is_applying)
{
    const channel_norm_problem *problem = slab->problem;
    const bool reads_x = channel_norm_reads_x(problem) && !(is_applying && problem->is_backward && problem->is_frozen);
    const dnnb_input others[] = {problem->dy, problem->saved_y, is_applying ? problem->residual : DNNB_NO_INPUT};
    view in[MAX_TILE_INPUTS], out;
    row_job job = {.kernels = slab->kernels, .inputs = 1, .alpha = 1, .context = slab};
    job.in[0] = as_rows(slab, reads_x ? problem->x : DNNB_NO_INPUT, &in[0]);
    for (int i = 0; i < COUNT_OF(others); i++)
        if (others[i].desc) {
            job.in[job.inputs] = as_rows(slab, others[i], &in[job.inputs]);
            job.inputs++;
        }
    if (is_applying) {
        job.out = as_rows(slab, as_input(problem->out), &out);
        job.beta = problem->beta;
        dnnb_channel_norm_applying_steps(&job);
    } else {
        dnnb_channel_norm_measuring_steps(&job);
    }
    return dnnb_run_rows(stream, &job, all_rows(&job));
}

/* A tensor of rank 1 or 2. */
static matrix as_matrix(dnnb_input tensor, view *out)
{
    const int rank = tensor.desc->rank;
    dnnb_view_init_strided(out, tensor, tensor.desc->dims, tensor.desc->strides,
                           &(grouping){.rows = axes_between(0, rank - 1), .columns = axes_between(rank - 1, rank)});
    return view_matrix(out, 0);
}

/* These two move a window of such a tensor, if it is there, to or from a dense array. */
static void load(dnnb_input tensor, window part, double *values)
{
    view of;
    if (tensor.desc)
        stage_in(dnnb_kernels(IN_F64), as_matrix(tensor, &of), part, (plane){values, part.columns});
}

static void store(dnnb_input tensor, window part, double *values, double alpha, double beta)
{
    view of;
    if (tensor.desc)
        dnnb_stage_out(dnnb_kernels(IN_F64), as_matrix(tensor, &of), part, (plane){values, part.columns}, alpha, beta);
}

static void store_statistics(const norm_slab *slab, window groups)
{
    const channel_norm_problem *problem = slab->problem;
    double *const *statistics = slab->statistics;
    const double count = (double)slab->count, momentum = problem->momentum;
    store(problem->mean, groups, statistics[GROUP_MEAN], 1, 0);
    store(problem->rstd, groups, statistics[GROUP_RSTD], 1, 0);
    store(problem->running_mean, groups, statistics[GROUP_MEAN], momentum, 1 - momentum);
    if (problem->running_variance.desc)
        store(problem->running_variance, groups, statistics[GROUP_VARIANCE],
              problem->is_biased ? momentum : momentum * count / (count - 1), 1 - momentum);
}

static dnnb_status run_slab(dnnb_stream *stream, const norm_slab *slab)
{
    const channel_norm_problem *problem = slab->problem;
    const window groups = {slab->samples.begin, slab->groups.begin, length(slab->samples), length(slab->groups)};
    if (problem->is_frozen) {
        load(problem->running_mean, groups, slab->statistics[GROUP_MEAN]);
        load(problem->running_variance, groups, slab->statistics[GROUP_VARIANCE]);
    } else if (problem->is_backward) {
        load(problem->mean, groups, slab->statistics[GROUP_MEAN]);
        load(problem->rstd, groups, slab->statistics[GROUP_RSTD]);
    }
    const window of_moments = {slab->groups.begin, 0, length(slab->groups), DNNB_MOMENTS};
    if (problem->stage == FINISH_PART)
        load(problem->moments, of_moments, (double *)slab->moments);
    else if (!problem->is_frozen || problem->dweight.desc || problem->dbias.desc)
        TRY(run_job(stream, slab, false));
    else
        memset(slab->moments, 0, (size_t)(groups.rows * groups.columns) * sizeof *slab->moments);
    if (problem->stage == MEASURE_PART) {
        store(problem->moments, of_moments, (double *)slab->moments, 1, 0);
        return DNNB_OK;
    }
    dnnb_solve_norm_slab(stream, slab);
    if (!problem->is_frozen && !problem->is_backward)
        store_statistics(slab, groups);
    return problem->out.desc && slab->terms > 0 ? run_job(stream, slab, true) : DNNB_OK;
}

static int64_t slab_footprint(const void *context, const int64_t *dims)
{
    const norm_slab *slab = context;
    const double row_bytes = BYTES_PER_ROW + (double)slab->terms * (double)dtype_bytes(slab->problem->x.desc->type);
    return (int64_t)fmin((double)(image_elements(dims) * slab->group_rows) * row_bytes, 0x1p62);
}

/* Boxes of samples and groups. Channels that share their cache lines stay together. */
static box_tiling cut_slabs(const dnnb_stream *stream, const norm_slab *slab)
{
    const channel_norm_problem *problem = slab->problem;
    const dnnb_desc *x = problem->x.desc;
    const int64_t dims[IMAGE_AXES] = {problem->is_batch_norm ? 1 : x->dims[0], problem->groups, 1, 1, 1, 1};
    box_limits limits = {
        .footprint = slab_footprint, .context = slab, .bytes = L2_SIZES_IN_A_SLAB * dnnb_slab_bytes(stream)};
    const bool shares_lines = magnitude(desc_step(x, 1)) * dtype_bytes(x->type) < CACHE_LINE;
    limits.least[GROUP] = shares_lines ? ceil_div(MAX_TILE_ROWS, slab->group_rows) : dnnb_whole_team(stream);
    return dnnb_cut_boxes(dims, limits);
}

static dnnb_status take_workspace(dnnb_stream *stream, norm_slab *slab, int64_t groups)
{
    const int64_t channels = slab->problem->x.desc->dims[1], rows = groups * slab->group_rows;
    void *workspace = NULL;
    TRY(dnnb_workspace_array(stream, WORKSPACE_OPERATION, max(rows, channels),
                             BYTES_PER_ROW + 2 * sizeof(double[PARAMETERS]), &workspace));
    slab->moments = workspace;
    slab->maps = (row_map *)(slab->moments + rows);
    double *next = (double *)(slab->maps + rows);
    for (int i = 0; i < GROUP_STATISTICS; i++, next += groups)
        slab->statistics[i] = next;
    for (int i = 0; i < PARAMETERS; i++, next += 2 * channels) {
        slab->parameters[i] = next;
        slab->gradients[i] = next + channels;
        for (int64_t channel = 0; channel < channels; channel++) {
            slab->parameters[i][channel] = i == OF_WEIGHT ? 1 : 0;
            slab->gradients[i][channel] = 0;
        }
    }
    return DNNB_OK;
}

static bool needs_f64(const channel_norm_problem *problem)
{
    return ANY_IS_F64(problem->x.desc, problem->weight.desc, problem->bias.desc, problem->residual.desc,
                      problem->saved_y.desc, problem->dy.desc, problem->mean.desc, problem->rstd.desc,
                      problem->running_mean.desc, problem->running_variance.desc, problem->out.desc,
                      problem->dweight.desc, problem->dbias.desc) ||
           problem->work_type == DNNB_F64 || problem->epsilon < MIN_F32_EPSILON || !fits_f32(problem->beta);
}

static dnnb_status run_slabs(dnnb_stream *stream, const channel_norm_problem *problem)
{
    const dnnb_desc *x = problem->x.desc;
    const window channels = {0, 0, 1, x->dims[1]};
    norm_slab slab = {.problem = problem,
                      .kernels = dnnb_kernels(needs_f64(problem) ? IN_F64 : IN_F32),
                      .group_rows = x->dims[1] / problem->groups,
                      .terms = x->elements / x->dims[1] / (problem->is_batch_norm ? 1 : x->dims[0])};
    slab.count = problem->stage == FINISH_PART ? problem->count : slab.terms;
    const box_tiling slabs = cut_slabs(stream, &slab);
    TRY(take_workspace(stream, &slab, image_elements(slabs.each)));
    load(problem->weight, channels, slab.parameters[OF_WEIGHT]);
    load(problem->bias, channels, slab.parameters[OF_BIAS]);
    for (int64_t number = 0; number < dnnb_box_count(&slabs); number++) {
        const box place = dnnb_box_at(&slabs, number);
        slab.samples = place.along[SAMPLE];
        slab.groups = place.along[GROUP];
        TRY(run_slab(stream, &slab));
    }
    store(as_input(problem->dweight), channels, slab.gradients[OF_WEIGHT], 1, problem->beta_dweight);
    store(as_input(problem->dbias), channels, slab.gradients[OF_BIAS], 1, problem->beta_dbias);
    return DNNB_OK;
}

static dnnb_status find_dresidual(dnnb_stream *stream, const channel_norm_problem *problem)
{
    if (!problem->saved_y.desc)
        return dnnb_run_copy(stream, problem->dy, problem->dresidual, 1, problem->beta_dresidual);
    return dnnb_run_activation(stream, &(activation_problem){.activation.kind = problem->activation,
                                                             .backward = true,
                                                             .x = problem->saved_y,
                                                             .dy = problem->dy,
                                                             .out = problem->dresidual,
                                                             .alpha = 1,
                                                             .beta = problem->beta_dresidual});
}

/* An empty sum is 0. */
static dnnb_status run_empty(dnnb_stream *stream, const channel_norm_problem *problem)
{
    if (problem->stage == MEASURE_PART)
        return dnnb_run_fill(stream, dnnb_out(problem->moments.desc, (void *)problem->moments.data), 0, 0);
    if (!problem->is_backward)
        return dnnb_fill_empty_statistics(stream, problem->mean, problem->rstd, problem->epsilon);
    TRY(dnnb_run_fill(stream, problem->dweight, 0, problem->beta_dweight));
    return dnnb_run_fill(stream, problem->dbias, 0, problem->beta_dbias);
}

dnnb_status dnnb_run_channel_norm(dnnb_stream *stream, const channel_norm_problem *problem)
{
    const bool has_other_parts = problem->count > 0 && problem->groups > 0;
    if (problem->x.desc->elements == 0 && !has_other_parts)
        return run_empty(stream, problem);
    /* Whichever gradient takes the place of dy comes last. */
    const bool has_dresidual = problem->dresidual.desc, dresidual_is_last = problem->dresidual.data == problem->dy.data;
    if (has_dresidual && !dresidual_is_last)
        TRY(find_dresidual(stream, problem));
    if (problem->out.desc || problem->dweight.desc || problem->dbias.desc || problem->stage == MEASURE_PART)
        TRY(run_slabs(stream, problem));
    return has_dresidual && dresidual_is_last ? find_dresidual(stream, problem) : DNNB_OK;
}
