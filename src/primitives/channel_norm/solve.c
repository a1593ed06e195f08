/* From the moments of a group's rows to its statistics, its rows' maps and the parameters' gradients, all in f64. */
#include "primitives/channel_norm/channel_norm.h"

enum { CYCLES_PER_ROW = 30 };

/* The mean is centre + rest, as in frame/moments.h. */
typedef struct {
    double centre, rest, rstd;
} group_norm;

/* From the group's mean to a row's. */
static double offset_of(const row_moments *row, group_norm norm)
{
    return (row->centre - norm.centre) + (row->rest - norm.rest);
}

static group_norm with_mean(const norm_slab *slab, double centre, double rest)
{
    const double nearest = to_work_type(slab->kernels, centre + rest);
    return (group_norm){.centre = nearest, .rest = isinf(centre) ? 0 : centre - nearest + rest};
}

static group_norm find_statistics(const norm_slab *slab, int64_t group)
{
    const channel_norm_problem *problem = slab->problem;
    double *mean = &slab->statistics[GROUP_MEAN][group], *rstd = &slab->statistics[GROUP_RSTD][group];
    double *variance = &slab->statistics[GROUP_VARIANCE][group];
    group_norm norm;
    if (problem->is_frozen) {
        norm = with_mean(slab, *mean, 0);
    } else {
        const row_moments *rows = slab->moments + group * slab->group_rows;
        const double count = (double)slab->group_rows;
        double offsets = 0, squares = 0;
        for (int64_t r = 0; r < slab->group_rows; r++)
            offsets += offset_of(&rows[r], (group_norm){.centre = rows[0].centre});
        norm = with_mean(slab, rows[0].centre, offsets / count);
        for (int64_t r = 0; r < slab->group_rows; r++) {
            const double offset = offset_of(&rows[r], norm);
            squares += rows[r].squared_deviations / (double)slab->count + offset * offset;
        }
        *mean = norm.centre + norm.rest;
        *variance = squares / count;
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
            (row_map){.centre = norm.centre,
                      .scale = scale,
                      .shift = slab->parameters[OF_BIAS][first_channel + r] - norm.rest * scale};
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
        const double g_times_n = (row->g_times_deviations + offset_of(row, norm) * row->g) * norm.rstd;
        slab->gradients[OF_WEIGHT][first_channel + r] += g_times_n;
        slab->gradients[OF_BIAS][first_channel + r] += row->g;
        level += weights[r] * row->g;
        slope += weights[r] * g_times_n;
    }
    level /= terms;
    slope /= terms;
    row_map map = {0};
    if (!slab->problem->is_frozen)
        map = (row_map){
            .centre = norm.centre, .scale = slope * norm.rstd, .shift = level - norm.rest * slope * norm.rstd};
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
