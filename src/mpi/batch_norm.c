/* Batch norm with the statistics of all the processes: each measures its part, and finishes it from the whole's
 * moments. */
#include <dnnb/copy.h>
#include <dnnb/parts.h>
#include <math.h>

#include "arguments.h"
#include "reduction.h"
#include "support/merge.h"

typedef struct {
    dnnb_batch_norm_options options;
    dnnb_dtype work;
    axis_set axes; /* the long axes that split a channel */
    int64_t channels, own_count, count;
    dnnb_output moments; /* in which each kind lies together */
    double *means;
} norm_plan;

static dnnb_status read_options(collective *call, const dnnb_batch_norm_options *given, dnnb_batch_norm_options *out)
{
    READ_OPTIONS(dnnb_batch_norm_options, options, given, DNNB_BATCH_NORM_OPTIONS_INIT);
    dnnb_output empty;
    TRY(dnnb_mpi_empty_tensor(call->grid, 2, &empty));
    TRY(dnnb_batch_norm_forward(call->stream, given, LOCAL_IN(empty), DNNB_NO_INPUT, DNNB_NO_INPUT, DNNB_NO_INPUT,
                                empty, DNNB_NO_OUTPUT, DNNB_NO_OUTPUT, DNNB_NO_OUTPUT, DNNB_NO_OUTPUT));
    SAME_REAL_EVERYWHERE(call, options.epsilon);
    SAME_REAL_EVERYWHERE(call, options.momentum);
    SAME_REAL_EVERYWHERE(call, options.beta);
    SAME_REAL_EVERYWHERE(call, options.beta_dx);
    SAME_REAL_EVERYWHERE(call, options.beta_dresidual);
    SAME_REAL_EVERYWHERE(call, options.beta_dweight);
    SAME_REAL_EVERYWHERE(call, options.beta_dbias);
    SAME_REAL_EVERYWHERE(call, options.negative_slope);
    SAME_EVERYWHERE(call, options.activation);
    SAME_EVERYWHERE(call, options.biased);
    *out = options;
    return DNNB_OK;
}

static int64_t values_in_a_channel(const dnnb_desc *desc)
{
    return dnnb_desc_elements(desc) / max(dnnb_desc_dims(desc)[1], 1);
}

static dnnb_status plan_moments(dnnb_mpi_grid *grid, dnnb_mpi_input x, norm_plan *plan)
{
    const int rank = rank_of(x.sharding);
    if (rank < 2)
        return FAIL(DNNB_BAD_SHAPE, "x is %s, but must be [batch, channels, ...]",
                    LIST(rank, dnnb_desc_dims(x.sharding->whole)));
    const int64_t channels = plan->channels = dnnb_desc_dims(x.desc)[1];
    plan->axes = axes_of(x.sharding) & ~axes_of_extent(extent_of(x.sharding, 1)) & grid->long_axes;
    plan->own_count = values_in_a_channel(x.desc);
    plan->count = values_in_a_channel(x.sharding->whole);
    TRY(dnnb_desc_set(spare_desc(grid, 0), DNNB_F64, 2, (int64_t[]){channels, DNNB_MOMENTS}, (int64_t[]){1, channels}));
    TRY(dnnb_mpi_reserve(grid, 0, channels, sizeof(double[1 + DNNB_MOMENTS]), (void **)&plan->means));
    plan->moments = dnnb_out(spare_desc(grid, 0), plan->means + channels);
    return DNNB_OK;
}

static double *moments_of(const norm_plan *plan, dnnb_moment kind)
{
    return (double *)plan->moments.data + kind * plan->channels;
}

/* From the shared centre to the mean of this process's values. */
static double own_offset(const norm_plan *plan, int64_t c)
{
    const double centre = moments_of(plan, DNNB_MOMENT_CENTRE)[c], rest = moments_of(plan, DNNB_MOMENT_REST)[c];
    return plan->own_count ? offset_from((split_mean){.centre = plan->means[c]}, (split_mean){centre, rest}) : 0;
}

/* Beyond this, the square of a mean's rounding error, times a count, might overflow. */
static const double HUGE_MEAN = 1e150;

/* Finds a centre so near the mean that taking the sums on to the mean itself cancels nothing. A huge one is corrected
   in a round of its own. */
static void share_centres(collective *call, const norm_plan *plan)
{
    const double *centre = moments_of(plan, DNNB_MOMENT_CENTRE), share = (double)plan->own_count / (double)plan->count;
    for (int64_t c = 0; c < plan->channels; c++)
        plan->means[c] = centre[c] * share;
    dnnb_mpi_all_reduce(call, plan->axes, MPI_SUM, DNNB_F64, plan->channels, plan->means);

    for (int64_t c = 0; c < plan->channels; c++)
        if (isfinite(plan->means[c]) && fabs(plan->means[c]) > HUGE_MEAN) {
            double correction = own_offset(plan, c) * share;
            dnnb_mpi_all_reduce(call, plan->axes, MPI_SUM, DNNB_F64, 1, &correction);
            plan->means[c] += correction;
        }
}

static moment_sums sums_of(const norm_plan *plan, int64_t c, double count)
{
    return (moment_sums){.count = count,
                         .squares = moments_of(plan, DNNB_MOMENT_SQUARES)[c],
                         .g = moments_of(plan, DNNB_MOMENT_G)[c],
                         .g_times_deviations = moments_of(plan, DNNB_MOMENT_G_TIMES_DEVIATIONS)[c]};
}

static void set_moved_sums(const norm_plan *plan, int64_t c, moment_sums sums)
{
    moments_of(plan, DNNB_MOMENT_SQUARES)[c] = sums.squares;
    moments_of(plan, DNNB_MOMENT_G_TIMES_DEVIATIONS)[c] = sums.g_times_deviations;
}

/* Sums about one centre add up. */
static void merge_moments(collective *call, const norm_plan *plan, dnnb_moment end)
{
    double *centre = moments_of(plan, DNNB_MOMENT_CENTRE), *rest = moments_of(plan, DNNB_MOMENT_REST);
    if (!plan->axes || plan->count == 0 || call->is_dry_run)
        return;
    const double own_count = (double)plan->own_count, count = (double)plan->count;
    share_centres(call, plan);

    for (int64_t c = 0; c < plan->channels; c++) {
        const double offset = own_offset(plan, c);
        centre[c] = plan->means[c];
        rest[c] = own_count * offset;
        set_moved_sums(plan, c, sums_about_point(sums_of(plan, c, own_count), offset));
    }
    dnnb_mpi_all_reduce(call, plan->axes, MPI_SUM, DNNB_F64, (end - DNNB_MOMENT_REST) * plan->channels, rest);

    for (int64_t c = 0; c < plan->channels; c++) {
        rest[c] /= count;
        set_moved_sums(plan, c, sums_about_mean(sums_of(plan, c, count), rest[c]));
        rest[c] = isinf(centre[c]) ? 0 : rest[c];
    }
}

typedef struct {
    dnnb_mpi_input x, weight, bias, residual;
    dnnb_mpi_output y, running_mean, running_variance, mean, rstd;
} forward_tensors;

static dnnb_status prepare_forward(collective *call, const dnnb_batch_norm_options *options, forward_tensors t,
                                   norm_plan *plan)
{
    const dnnb_mpi_input x = t.x, weight = t.weight, bias = t.bias, residual = t.residual;
    const dnnb_mpi_output y = t.y, running_mean = t.running_mean, running_variance = t.running_variance, mean = t.mean,
                          rstd = t.rstd;
    TRY(read_options(call, options, &plan->options));
    CHECK_ARGUMENTS(call, ARGUMENT(x, 0), ARGUMENT(weight, OPTIONAL), ARGUMENT(bias, OPTIONAL),
                    ARGUMENT(residual, OPTIONAL), ARGUMENT(y, WRITTEN | IN_PLACE),
                    ARGUMENT(running_mean, WRITTEN | OPTIONAL), ARGUMENT(running_variance, WRITTEN | OPTIONAL),
                    ARGUMENT(mean, WRITTEN | OPTIONAL), ARGUMENT(rstd, WRITTEN | OPTIONAL));
    TRY(plan_moments(call->grid, x, plan));
    const extent channels = extent_of(x.sharding, 1);
    CHECK_ALIKE(residual, x);
    CHECK_ALIKE(y, x);
    CHECK_EXTENTS(weight, 1, &channels);
    CHECK_EXTENTS(bias, 1, &channels);
    CHECK_EXTENTS(running_mean, 1, &channels);
    CHECK_EXTENTS(running_variance, 1, &channels);
    CHECK_EXTENTS(mean, 1, &channels);
    CHECK_EXTENTS(rstd, 1, &channels);
    plan->work = WORK_TYPE(x.desc, weight.desc, bias.desc, residual.desc, y.desc, running_mean.desc,
                           running_variance.desc, mean.desc, rstd.desc);
    return DNNB_OK;
}

dnnb_status dnnb_mpi_batch_norm_forward(dnnb_mpi_grid *grid, dnnb_stream *stream,
                                        const dnnb_batch_norm_options *options, dnnb_mpi_input x, dnnb_mpi_input weight,
                                        dnnb_mpi_input bias, dnnb_mpi_input residual, dnnb_mpi_output y,
                                        dnnb_mpi_output running_mean, dnnb_mpi_output running_variance,
                                        dnnb_mpi_output mean, dnnb_mpi_output rstd)
{
    collective call;
    norm_plan plan = {0};
    TRY(dnnb_mpi_begin(&call, __func__, grid, stream));
    STEP(&call,
         prepare_forward(&call, options,
                         (forward_tensors){x, weight, bias, residual, y, running_mean, running_variance, mean, rstd},
                         &plan));
    TRY(dnnb_mpi_agree(&call));
    STEP(&call, dnnb_batch_norm_measure(stream, options, plan.work, LOCAL_IN(x), DNNB_NO_INPUT, DNNB_NO_INPUT,
                                        DNNB_NO_INPUT, plan.moments));
    merge_moments(&call, &plan, DNNB_MOMENT_G);
    STEP(&call, dnnb_batch_norm_forward_part(stream, options, plan.count, LOCAL_IN(plan.moments), LOCAL_IN(x),
                                             LOCAL_IN(weight), LOCAL_IN(bias), LOCAL_IN(residual), LOCAL_OUT(y),
                                             LOCAL_OUT(running_mean), LOCAL_OUT(running_variance), LOCAL_OUT(mean),
                                             LOCAL_OUT(rstd)));
    return dnnb_mpi_agree(&call);
}

typedef struct {
    dnnb_mpi_input x, weight, mean, rstd, y, dy;
    dnnb_mpi_output dx, dweight, dbias, dresidual;
} backward_tensors;

static dnnb_status prepare_backward(collective *call, const dnnb_batch_norm_options *options, backward_tensors t,
                                    norm_plan *plan)
{
    const dnnb_mpi_input x = t.x, weight = t.weight, mean = t.mean, rstd = t.rstd, y = t.y, dy = t.dy;
    const dnnb_mpi_output dx = t.dx, dweight = t.dweight, dbias = t.dbias, dresidual = t.dresidual;
    TRY(read_options(call, options, &plan->options));
    const bool reads_y = plan->options.activation != DNNB_ACTIVATION_NONE;
    CHECK_ARGUMENTS(call, ARGUMENT(x, 0), ARGUMENT(weight, OPTIONAL), ARGUMENT(mean, OPTIONAL),
                    ARGUMENT(rstd, OPTIONAL), ARGUMENT(y, reads_y ? 0 : OPTIONAL | UNREAD), ARGUMENT(dy, 0),
                    ARGUMENT(dx, WRITTEN | OPTIONAL | IN_PLACE), ARGUMENT(dweight, WRITTEN | OPTIONAL),
                    ARGUMENT(dbias, WRITTEN | OPTIONAL), ARGUMENT(dresidual, WRITTEN | OPTIONAL | IN_PLACE));
    TRY(plan_moments(call->grid, x, plan));
    const extent channels = extent_of(x.sharding, 1);
    CHECK_ALIKE(y, x);
    CHECK_ALIKE(dy, x);
    CHECK_ALIKE(dx, x);
    CHECK_ALIKE(dresidual, x);
    CHECK_EXTENTS(weight, 1, &channels);
    CHECK_EXTENTS(mean, 1, &channels);
    CHECK_EXTENTS(rstd, 1, &channels);
    CHECK_EXTENTS(dweight, 1, &channels);
    CHECK_EXTENTS(dbias, 1, &channels);
    plan->work = WORK_TYPE(x.desc, weight.desc, mean.desc, rstd.desc, reads_y ? y.desc : NULL, dy.desc, dx.desc,
                           dweight.desc, dbias.desc);
    return DNNB_OK;
}

/* The call that finishes is not given the mean, which may be the only f64 tensor. A weight in f64 stands in for it. */
static dnnb_status widen_weight(collective *call, const norm_plan *plan, dnnb_input *weight)
{
    dnnb_desc *desc = spare_desc(call->grid, 1);
    const int rank = weight->desc ? dnnb_desc_rank(weight->desc) : 1;
    TRY(dnnb_desc_set(desc, DNNB_F64, rank, weight->desc ? dnnb_desc_dims(weight->desc) : &plan->channels, NULL));
    for (int64_t c = 0; c < plan->channels; c++)
        plan->means[c] = 1;
    if (weight->desc)
        TRY(dnnb_copy(call->stream, NULL, *weight, dnnb_out(desc, plan->means)));
    *weight = dnnb_in(desc, plan->means);
    return DNNB_OK;
}

dnnb_status dnnb_mpi_batch_norm_backward(dnnb_mpi_grid *grid, dnnb_stream *stream,
                                         const dnnb_batch_norm_options *options, dnnb_mpi_input x,
                                         dnnb_mpi_input weight, dnnb_mpi_input mean, dnnb_mpi_input rstd,
                                         dnnb_mpi_input y, dnnb_mpi_input dy, dnnb_mpi_output dx,
                                         dnnb_mpi_output dweight, dnnb_mpi_output dbias, dnnb_mpi_output dresidual)
{
    collective call;
    norm_plan plan = {0};
    TRY(dnnb_mpi_begin(&call, __func__, grid, stream));
    STEP(&call,
         prepare_backward(&call, options,
                          (backward_tensors){x, weight, mean, rstd, y, dy, dx, dweight, dbias, dresidual}, &plan));
    TRY(dnnb_mpi_agree(&call));
    STEP(&call, dnnb_batch_norm_measure(stream, options, plan.work, LOCAL_IN(x), LOCAL_IN(mean), LOCAL_IN(y),
                                        LOCAL_IN(dy), plan.moments));
    merge_moments(&call, &plan, DNNB_MOMENTS);
    dnnb_input own_weight = LOCAL_IN(weight);
    if (mean.desc && dnnb_desc_type(mean.desc) == DNNB_F64)
        STEP(&call, widen_weight(&call, &plan, &own_weight));
    STEP(&call, dnnb_batch_norm_backward_part(stream, options, plan.count, LOCAL_IN(plan.moments), LOCAL_IN(x),
                                              own_weight, LOCAL_IN(rstd), LOCAL_IN(y), LOCAL_IN(dy), LOCAL_OUT(dx),
                                              LOCAL_OUT(dweight), LOCAL_OUT(dbias), LOCAL_OUT(dresidual)));
    return dnnb_mpi_agree(&call);
}
