/* What the two row jobs of a slab do with each tile. */
#include "primitives/channel_norm/channel_norm.h"

static moments_kind kind_of(const channel_norm_problem *problem)
{
    if (!problem->is_backward)
        return MOMENTS_PLAIN;
    switch (problem->activation) {
    case DNNB_ACTIVATION_RELU: return MOMENTS_THROUGH_RELU;
    case DNNB_ACTIVATION_RELU6: return MOMENTS_THROUGH_RELU6;
    default: return MOMENTS_WITH_GRADIENT;
    }
}

/* The guess at a row's mean is that of its earlier tiles, or else the one that forward saved. */
static void measure(const row_job *job, const placed_tile *at, measures *out)
{
    const norm_slab *slab = job->context;
    const row_total *guesses = at->so_far ? at->so_far->per_row[MEAN_CENTRE] : NULL;
    row_total saved[MAX_TILE_ROWS];
    if (!guesses && slab->problem->is_backward && slab->problem->mean.desc) {
        for (int64_t r = 0; r < at->tile.rows; r++)
            saved[r].real = slab->statistics[GROUP_MEAN][(at->place.row + r) / slab->group_rows];
        guesses = saved;
    }
    dnnb_measure_moments(job->kernels, &at->tile, kind_of(slab->problem), false, guesses, out);
}

static void keep_moments(const row_job *job, const placed_tile *at, const measures *whole)
{
    const norm_slab *slab = job->context;
    for (int64_t r = 0; r < at->place.rows; r++)
        slab->moments[at->place.row + r] =
            (row_moments){.centre = whole->per_row[MEAN_CENTRE][r].real,
                          .rest = whole->per_row[MEAN_REST][r].real,
                          .squared_deviations = whole->per_row[SQUARED_DEVIATIONS][r].real,
                          .g = whole->per_row[G_TOTAL][r].real,
                          .g_times_deviations = whole->per_row[G_TIMES_DEVIATIONS][r].real};
}

static void apply(const row_job *job, const placed_tile *at, const measures *whole)
{
    (void)whole;
    const norm_slab *slab = job->context;
    const channel_norm_problem *problem = slab->problem;
    row_norms lines;
    row_total weights[MAX_TILE_ROWS], rstds[MAX_TILE_ROWS];
    for (int64_t r = 0; r < at->tile.rows; r++) {
        const row_map *map = &slab->maps[at->place.row + r];
        lines.centre[r].real = map->centre;
        lines.scale[r].real = map->scale;
        lines.shift[r].real = map->shift;
        weights[r].real = map->weight;
        rstds[r].real = map->rstd;
    }
    if (problem->is_backward)
        job->kernels->channel_norm_gradient(&at->tile, &lines, weights, rstds, problem->activation);
    else
        job->kernels->channel_norm(&at->tile, &lines, problem->activation, problem->residual.desc);
}

static void set_common_steps(row_job *job)
{
    const norm_slab *slab = job->context;
    job->name = slab->problem->is_backward ? "channel_norm_backward_rows" : "channel_norm_rows";
    job->name_across = slab->problem->is_backward ? "channel_norm_backward_columns" : "channel_norm_columns";
    job->cycles_per_term = 0.5;
    job->has_one_pass = true;
    job->half_planes = TILE_IN_0 | TILE_IN_1 | TILE_IN_2 | TILE_OUT;
}

void dnnb_channel_norm_measuring_steps(row_job *job)
{
    set_common_steps(job);
    job->measure = measure;
    job->merge = dnnb_merge_moments;
    job->finish = keep_moments;
}

void dnnb_channel_norm_applying_steps(row_job *job)
{
    set_common_steps(job);
    job->finish = apply;
}
