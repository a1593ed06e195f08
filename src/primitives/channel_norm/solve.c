/* From the moments of a group's rows to its statistics, its rows' maps and the parameters' gradients, all in f64. */
#include "primitives/channel_norm/channel_norm.h"

enum { CYCLES_PER_ROW = 30 };

typedef struct {
    split_mean mean;
    double rstd;
} group_norm;

static double offset_of(const row_moments *row, split_mean point)
{
    return offset_from(point, (split_mean){row->centre, row->rest});
}

/* All rows have the same count, so each counts as 1 and brings its variance. Their squares might overflow together. */
static split_mean merge_rows(const norm_slab *slab, const row_moments *rows, double *variance)
{
    const double count = (double)slab->group_rows;
    double offsets = 0, variances = 0;
    for (int64_t r = 0; r < slab->group_rows; r++)
        offsets += offset_of(&rows[r], (split_mean){.centre = rows[0].centre});
    const split_mean mean = nearest_mean(slab->kernels, rows[0].centre, offsets / count);
    for (int64_t r = 0; r < slab->group_rows; r++) {
        const moment_sums own = {.count = 1, .squares = rows[r].squared_deviations / (double)slab->count};
        variances += sums_about_point(own, offset_of(&rows[r], mean)).squares;
    }
    *variance = variances / count;
    return mean;
}

static group_norm find_statistics(const norm_slab *slab, int64_t group)
{
    const channel_norm_problem *problem = slab->problem;
    double *mean = &slab->statistics[GROUP_MEAN][group], *rstd = &slab->statistics[GROUP_RSTD][group];
    double *variance = &slab->statistics[GROUP_VARIANCE][group];
    group_norm norm;
    if (problem->is_frozen) {
        norm.mean = nearest_mean(slab->kernels, *mean, 0);
    } else {
        norm.mean = merge_rows(slab, slab->moments + group * slab->group_rows, variance);
        *mean = norm.mean.centre + norm.mean.rest;
    }
    if (!problem->is_backward || !problem->rstd.desc)
        *rstd = 1 / sqrt(*variance + problem->epsilon);
    norm.rstd = *rstd;
    return norm;
}

static void solve_forward(const norm_slab *slab, int64_t group, int64_t first_channel)
{
    const group_norm norm = find_statistics(slab, group);
    for (int64_t r = 0; r < slab->group_rows; r++) {
        const double scale = norm.rstd * slab->parameters[OF_WEIGHT][first_channel + r];
        slab->maps[group * slab->group_rows + r] =
            (row_map){.centre = norm.mean.centre,
                      .scale = scale,
                      .shift = slab->parameters[OF_BIAS][first_channel + r] - norm.mean.rest * scale};
    }
}

/* With n the normalised x and h = g * weight, dx = rstd * (h - mean(h) - n * mean(h * n)). Frozen statistics leave only
   the first term. */
static void solve_backward(const norm_slab *slab, int64_t group, int64_t first_channel)
{
    const group_norm norm = find_statistics(slab, group);
    const double *weights = slab->parameters[OF_WEIGHT] + first_channel;
    const double terms = (double)slab->group_rows * (double)slab->count;
    double level = 0, slope = 0;
    for (int64_t r = 0; r < slab->group_rows; r++) {
        const row_moments *row = &slab->moments[group * slab->group_rows + r];
        const moment_sums own = {.g = row->g, .g_times_deviations = row->g_times_deviations};
        const double g_times_n = sums_about_point(own, offset_of(row, norm.mean)).g_times_deviations * norm.rstd;
        slab->gradients[OF_WEIGHT][first_channel + r] += g_times_n;
        slab->gradients[OF_BIAS][first_channel + r] += row->g;
        level += weights[r] * row->g;
        slope += weights[r] * g_times_n;
    }
    level /= terms;
    slope /= terms;
    row_map map = {0};
    if (!slab->problem->is_frozen)
        map = (row_map){.centre = norm.mean.centre,
                        .scale = slope * norm.rstd,
                        .shift = level - norm.mean.rest * slope * norm.rstd};
    map.rstd = norm.rstd;
    for (int64_t r = 0; r < slab->group_rows; r++) {
        map.weight = weights[r];
        slab->maps[group * slab->group_rows + r] = map;
    }
}

typedef struct {
    const norm_slab *slab;
    int64_t tasks;
} solving;

/* A task has some groups of every sample, so it adds to its channels' gradients in the order of the samples. */
static void solve_share(const void *context, int64_t task, int thread)
{
    (void)thread;
    const solving *job = context;
    const norm_slab *slab = job->slab;
    const range part = share(length(slab->groups), job->tasks, task);
    for (int64_t sample = 0; sample < length(slab->samples); sample++)
        for (int64_t i = part.begin; i < part.end; i++) {
            const int64_t group = sample * length(slab->groups) + i;
            const int64_t first_channel = (slab->groups.begin + i) * slab->group_rows;
            if (slab->problem->is_backward)
                solve_backward(slab, group, first_channel);
            else
                solve_forward(slab, group, first_channel);
        }
}

void dnnb_solve_norm_slab(dnnb_stream *stream, const norm_slab *slab)
{
    const int64_t rows = length(slab->samples) * length(slab->groups) * slab->group_rows;
    const int team = (int)min(dnnb_stream_team(stream, (double)rows * CYCLES_PER_ROW), length(slab->groups));
    dnnb_parallel_for(stream, team, team, solve_share, &(solving){slab, team});
}
