/* Takes a slab from step to step, and reads and writes its parameters and statistics. */
#include "primitives/channel_norm/slab.h"
#include "kernels/channels.h"
#include "kernels/statistics.h"

static void load_doubles(dnnb_input tensor, window part, double *values, double if_absent)
{
    if (tensor.desc) {
        const kernel_table *in_f64 = dnnb_kernels(IN_F64);
        const strided_block from = window_of(tensor, part);
        in_f64->load(&from, as_panels(in_f64, (plane){values, part.columns}));
    } else {
        for (int64_t i = 0; i < part.rows * part.columns; i++)
            values[i] = if_absent;
    }
}

/* The slab's groups in a tensor of statistics. */
static window group_window(const norm_slab *slab)
{
    const int64_t group_rows = slab->plan->group_rows;
    return (window){slab->place.samples.begin, slab->place.channels.begin / group_rows, slab->solution.samples,
                    slab->solution.channels / group_rows};
}

/* Only batch norm has moments, so its groups are its rows. */
static void load_moments(const norm_slab *slab)
{
    const norm_solution *to = &slab->solution;
    for (int64_t row = 0; row < slab_rows(slab); row++) {
        double moments[DNNB_MOMENTS];
        load_doubles(slab->plan->problem->moments, (window){slab->place.channels.begin + row, 0, 1, DNNB_MOMENTS},
                     moments, 0);
        const split_mean mean =
            nearest_mean(slab->plan->kernels, moments[DNNB_MOMENT_CENTRE], moments[DNNB_MOMENT_REST]);
        const moment_sums sums = {.g = moments[DNNB_MOMENT_G],
                                  .g_times_deviations = moments[DNNB_MOMENT_G_TIMES_DEVIATIONS]};
        to->groups.centre[row] = mean.centre;
        to->groups.offset[row] = mean.rest;
        to->groups.variance[row] = moments[DNNB_MOMENT_SQUARES] / to->group_terms;
        to->sums.g[row] = sums.g;
        to->sums.g_times_d[row] = sums_about_point(sums, mean.rest).g_times_deviations;
    }
}

static void store_moments(const norm_slab *slab)
{
    const norm_solution *from = &slab->solution;
    for (int64_t row = 0; row < slab_rows(slab); row++) {
        const double offset = from->groups.offset[row];
        const split_mean mean = nearest_mean(slab->plan->kernels, from->groups.centre[row], offset);
        double moments[DNNB_MOMENTS] = {[DNNB_MOMENT_CENTRE] = mean.centre,
                                        [DNNB_MOMENT_REST] = mean.rest,
                                        [DNNB_MOMENT_SQUARES] = from->groups.variance[row] * from->group_terms};
        if (slab->plan->problem->is_backward) {
            const moment_sums sums = {.g = from->sums.g[row], .g_times_deviations = from->sums.g_times_d[row]};
            moments[DNNB_MOMENT_G] = sums.g;
            moments[DNNB_MOMENT_G_TIMES_DEVIATIONS] = sums_about_mean(sums, offset).g_times_deviations;
        }
        store_doubles(slab->plan->problem->moments, (window){slab->place.channels.begin + row, 0, 1, DNNB_MOMENTS},
                      moments, 1, 0);
    }
}

static void store_statistics(const norm_slab *slab)
{
    const channel_norm_problem *problem = slab->plan->problem;
    const group_statistics *groups = &slab->solution.groups;
    const window place = group_window(slab);
    const double count = slab->plan->group_terms, momentum = problem->momentum;
    store_doubles(problem->mean, place, groups->mean, 1, 0);
    store_doubles(problem->rstd, place, groups->rstd, 1, 0);
    store_doubles(problem->running_mean, place, groups->mean, momentum, 1 - momentum);
    store_doubles(problem->running_variance, place, groups->variance,
                  problem->is_biased ? momentum : momentum * count / (count - 1), 1 - momentum);
}

static void solve(norm_slab *slab)
{
    const channel_norm_problem *problem = slab->plan->problem;
    norm_solution *solution = &slab->solution;
    const window channels = {0, slab->place.channels.begin, 1, solution->channels};
    load_doubles(problem->weight, channels, slab->weight, 1);
    if (problem->is_backward) {
        solution->dweight = slab->dweight + channels.column;
        solution->dbias = slab->dbias + channels.column;
    } else {
        load_doubles(problem->bias, channels, slab->bias, 0);
    }
    if (solution->has_rstd)
        load_doubles(problem->rstd, group_window(slab), solution->groups.rstd, 0);
    dnnb_kernels(IN_F64)->statistics->solve_norm(solution);
    repeat_for_pixels(slab, solution->maps.centre);
    repeat_for_pixels(slab, solution->maps.scale);
    repeat_for_pixels(slab, solution->maps.shift);
    if (problem->is_backward) {
        repeat_for_pixels(slab, solution->maps.weight);
        repeat_for_pixels(slab, solution->maps.rstd);
    }
    if (!problem->is_frozen && !problem->is_backward)
        store_statistics(slab);
    slab->step = problem->out.desc ? TO_APPLY : FINISHED;
}

/* From the running or the saved means, if there are any. */
static void guess_centres(norm_slab *slab)
{
    const channel_norm_problem *problem = slab->plan->problem;
    const group_statistics *groups = &slab->solution.groups;
    clear_doubles(groups->centre, groups->count);
    if (problem->is_frozen || (problem->is_backward && problem->mean.desc))
        load_doubles(problem->is_frozen ? problem->running_mean : problem->mean, group_window(slab), groups->offset, 0);
    else if (!dnnb_sample_norm_slab(slab))
        return;
    dnnb_kernels(IN_F64)->statistics->move_centres(groups);
}

bool dnnb_open_norm_slab(norm_slab *slab, int64_t number)
{
    const channel_norm_problem *problem = slab->plan->problem;
    norm_solution *solution = &slab->solution;
    slab->step = FINISHED;
    if (!dnnb_find_norm_slab(slab->plan, &slab->set, number, &slab->place))
        return false;
    slab->passes = 0;
    solution->samples = problem->is_batch_norm ? 1 : length(slab->place.samples);
    solution->channels = length(slab->place.channels);
    solution->groups.count = slab_rows(slab) / solution->group_rows;

    if (problem->stage == FINISH_PART) {
        load_moments(slab);
        solve(slab);
        return true;
    }
    guess_centres(slab);
    if (problem->is_frozen)
        load_doubles(problem->running_variance, group_window(slab), solution->groups.variance, 0);
    if (channel_norm_measures(problem)) {
        dnnb_start_norm_measuring(slab);
        return true;
    }
    if (problem->is_backward) {
        clear_doubles(solution->sums.g, slab_rows(slab));
        clear_doubles(solution->sums.g_times_d, slab_rows(slab));
    }
    solve(slab);
    return true;
}

void dnnb_settle_norm_slab(norm_slab *slab)
{
    const channel_norm_problem *problem = slab->plan->problem;
    const group_statistics *groups = &slab->solution.groups;
    const part_sums total = dnnb_add_up_norm_parts(slab);
    if (!problem->is_frozen) {
        memcpy(groups->offset, total.offset, (size_t)groups->count * sizeof(double));
        memcpy(groups->variance, total.mean_square, (size_t)groups->count * sizeof(double));
        if (dnnb_kernels(IN_F64)->statistics->settle_centres(groups, ++slab->passes < MAX_MOMENTS_PASSES)) {
            dnnb_start_norm_measuring(slab);
            return;
        }
    }
    if (problem->stage == MEASURE_PART) {
        store_moments(slab);
        slab->step = FINISHED;
    } else {
        solve(slab);
    }
}

static void map_block(const void *context, const channel_block *block)
{
    const norm_slab *slab = context;
    slab->plan->kernels->channels->map_channels(block, &slab->solution.maps);
}

void dnnb_apply_norm_part(const norm_slab *slab, int64_t number)
{
    const norm_box box = dnnb_norm_part(slab->plan, &slab->place, number);
    char *buffers = dnnb_norm_slab_part(slab, number).buffers;
    dnnb_walk_norm_blocks(&(block_walk){slab->plan, slab->plan->applying, &slab->place, buffers, map_block, slab},
                          &box);
}
