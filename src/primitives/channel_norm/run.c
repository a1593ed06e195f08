/* Gives a batch or group norm its workspace and its threads. */
#include "frame/activation.h"
#include "frame/elementwise.h"
#include "primitives/channel_norm/slab.h"

typedef struct {
    norm_plan plan;
    char *slabs;       /* one for each set */
    double *gradients; /* [sample sets, dweight and dbias, gradient_stride] */
    int64_t slab_bytes, gradient_stride;
    int64_t round; /* with several parts, each set is at its slab of this number */
} norm_run;

static norm_slab *slab_of(const norm_run *run, int64_t set)
{
    return (norm_slab *)(run->slabs + set * run->slab_bytes);
}

static double *gradient_of(const norm_run *run, int64_t sample_set, bool is_of_bias)
{
    return run->gradients + (2 * sample_set + is_of_bias) * run->gradient_stride;
}

/* Also clears the set's own gradients. */
static norm_slab *start_set(const norm_run *run, int64_t set)
{
    const norm_plan *plan = &run->plan;
    norm_slab *slab = slab_of(run, set);
    dnnb_lay_out_norm_slab(plan, slab);
    slab->set = dnnb_norm_set(plan, set);
    slab->dweight = gradient_of(run, set / plan->group_sets, false);
    slab->dbias = gradient_of(run, set / plan->group_sets, true);
    if (plan->problem->is_backward) {
        const range channels = slab->set.channels;
        clear_doubles(slab->dweight + channels.begin, length(channels));
        clear_doubles(slab->dbias + channels.begin, length(channels));
    }
    return slab;
}

/* With one part, a thread takes its set from start to finish. */
static void run_set(const void *context, int64_t set, int thread)
{
    (void)thread;
    norm_slab *slab = start_set(context, set);
    for (int64_t number = 0; dnnb_open_norm_slab(slab, number); number++) {
        while (slab->step == TO_MEASURE) {
            dnnb_measure_norm_part(slab, 0);
            dnnb_settle_norm_slab(slab);
        }
        if (slab->step == TO_APPLY)
            dnnb_apply_norm_part(slab, 0);
    }
}

/* With several, the sets keep in step, and each of these four is a parallel region. */
static void open_task(const void *context, int64_t set, int thread)
{
    (void)thread;
    const norm_run *run = context;
    dnnb_open_norm_slab(run->round == 0 ? start_set(run, set) : slab_of(run, set), run->round);
}

static void measure_task(const void *context, int64_t task, int thread)
{
    (void)thread;
    const norm_run *run = context;
    const norm_slab *slab = slab_of(run, task / run->plan.parts);
    if (slab->step == TO_MEASURE)
        dnnb_measure_norm_part(slab, task % run->plan.parts);
}

static void settle_task(const void *context, int64_t set, int thread)
{
    (void)thread;
    norm_slab *slab = slab_of(context, set);
    if (slab->step == TO_MEASURE)
        dnnb_settle_norm_slab(slab);
}

static void apply_task(const void *context, int64_t task, int thread)
{
    (void)thread;
    const norm_run *run = context;
    const norm_slab *slab = slab_of(run, task / run->plan.parts);
    if (slab->step == TO_APPLY)
        dnnb_apply_norm_part(slab, task % run->plan.parts);
}

static bool any_slab_is(const norm_run *run, slab_step step)
{
    for (int set = 0; set < run->plan.sets; set++)
        if (slab_of(run, set)->step == step)
            return true;
    return false;
}

static void run_in_parts(const dnnb_stream *stream, norm_run *run)
{
    const int sets = run->plan.sets, tasks = sets * run->plan.parts;
    const int64_t rounds = dnnb_most_norm_slabs(&run->plan);
    for (run->round = 0; run->round < rounds; run->round++) {
        dnnb_parallel_for(stream, sets, sets, open_task, run);
        while (any_slab_is(run, TO_MEASURE)) {
            dnnb_parallel_for(stream, tasks, tasks, measure_task, run);
            dnnb_parallel_for(stream, sets, sets, settle_task, run);
        }
        if (any_slab_is(run, TO_APPLY))
            dnnb_parallel_for(stream, tasks, tasks, apply_task, run);
    }
}

static void store_gradient(const norm_run *run, dnnb_output tensor, bool is_of_bias, double beta)
{
    if (!tensor.desc)
        return;
    const int64_t channels = tensor.desc->elements;
    double *total = gradient_of(run, 0, is_of_bias);
    for (int64_t set = 1; set < run->plan.sample_sets; set++) {
        const double *more = gradient_of(run, set, is_of_bias);
        for (int64_t channel = 0; channel < channels; channel++)
            total[channel] += more[channel];
    }
    store_doubles(as_input(tensor), (window){0, 0, 1, channels}, total, 1, beta);
}

/* Gathering the rows of a slice takes longer than the norm itself, and both passes would have to. So x is gathered
   once, into the output, and the norm runs there in place. */
static bool gathers_x(const norm_plan *plan)
{
    const channel_norm_problem *problem = plan->problem;
    const view *x = &plan->tensors[0], *out = &plan->tensors[NORM_OUT];
    if (!plan->applying.writes || problem->beta != 0 || !channel_norm_measures(problem) ||
        !channel_norm_reads_x(problem))
        return false;
    return !plan->is_in_place && x->columns.depth > 1 && out->columns.depth == 1 && out->type == x->type;
}

static dnnb_status run_slabs(dnnb_stream *stream, const channel_norm_problem *problem)
{
    static const char *const names[2][2] = {{"channel_norm_rows", "channel_norm_columns"},
                                            {"channel_norm_backward_rows", "channel_norm_backward_columns"}};
    norm_run run;
    const norm_plan *plan = &run.plan;
    dnnb_plan_channel_norm(stream, problem, &run.plan);
    channel_norm_problem gathered;
    if (gathers_x(plan)) {
        TRY(dnnb_run_copy(stream, problem->x, problem->out, 1, 0));
        gathered = *problem;
        gathered.x = as_input(problem->out);
        dnnb_plan_channel_norm(stream, &gathered, &run.plan);
    }
    run.slab_bytes = dnnb_norm_slab_bytes(plan);
    run.gradient_stride = problem->is_backward ? staggered_stride(dnnb_kernels(IN_F64), plan->channels) : 0;
    void *slabs = NULL, *gradients = NULL;
    TRY(dnnb_workspace_array(stream, WORKSPACE_KERNEL, plan->sets, run.slab_bytes, &slabs));
    TRY(dnnb_workspace_array(stream, WORKSPACE_OPERATION, max(run.gradient_stride, 1),
                             plan->sample_sets * (int64_t)sizeof(double[2]), &gradients));
    run.slabs = slabs;
    run.gradients = gradients;
    stream->own_kernel = names[problem->is_backward][plan->across];

    if (plan->parts == 1)
        dnnb_parallel_for(stream, plan->sets, plan->sets, run_set, &run);
    else
        run_in_parts(stream, &run);
    store_gradient(&run, problem->dweight, false, problem->beta_dweight);
    store_gradient(&run, problem->dbias, true, problem->beta_dbias);
    return DNNB_OK;
}

static dnnb_status find_dresidual(dnnb_stream *stream, const channel_norm_problem *problem)
{
    if (!problem->saved_y.desc)
        return dnnb_run_copy(stream, problem->dy, problem->dresidual, 1, problem->beta_dresidual);
    return dnnb_run_activation(stream, &(activation_problem){.activation = problem->activation,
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
