/* Where the arrays of a slab and of its parts lie in the workspace. */
#include "primitives/channel_norm/slab.h"

enum {
    SLAB_ROW_ARRAYS = 7,   /* weight, bias and the maps */
    SLAB_GROUP_ARRAYS = 5, /* the statistics */
    PART_ROW_ARRAYS = 8,   /* two part_sums */
    PART_GROUP_ARRAYS = 4
};

/* No machine could allocate an array this long, and a slab's bytes still fit 63 bits. */
static const int64_t TOO_MANY_VALUES = (int64_t)1 << 44;

/* An odd number of cache lines, so that the arrays fall into different sets. */
static int64_t array_bytes(int64_t count)
{
    return align_up((min(count, TOO_MANY_VALUES) + MAX_LANES) * (int64_t)sizeof(double), CACHE_LINE) | CACHE_LINE;
}

static int64_t row_array_bytes(const norm_plan *plan)
{
    return array_bytes(plan->slab_samples * plan->slab_channels * plan->pixels_per_line);
}

static int64_t group_array_bytes(const norm_plan *plan)
{
    return array_bytes(plan->slab_samples * plan->slab_channels / plan->group_rows);
}

static int64_t part_bytes(const norm_plan *plan)
{
    const bool stages = !plan->measuring.type || !plan->applying.type;
    return thread_spacing(PART_ROW_ARRAYS * row_array_bytes(plan) + PART_GROUP_ARRAYS * group_array_bytes(plan) +
                          (stages ? NORM_TENSORS * buffer_bytes(plan->kernels, STAGED_ELEMENTS) : 0));
}

int64_t dnnb_norm_slab_bytes(const norm_plan *plan)
{
    return align_up(sizeof(norm_slab), CACHE_LINE) + SLAB_ROW_ARRAYS * row_array_bytes(plan) +
           SLAB_GROUP_ARRAYS * group_array_bytes(plan) + plan->parts * part_bytes(plan);
}

static double *take(char **next, int64_t bytes)
{
    *next += bytes;
    return (double *)(*next - bytes);
}

static part_sums take_sums(char **next, int64_t of_rows, int64_t of_groups)
{
    part_sums sums;
    sums.rows.d = take(next, of_rows);
    sums.rows.d_squared = take(next, of_rows);
    sums.rows.g = take(next, of_rows);
    sums.rows.g_times_d = take(next, of_rows);
    sums.offset = take(next, of_groups);
    sums.mean_square = take(next, of_groups);
    return sums;
}

slab_part dnnb_norm_slab_part(const norm_slab *slab, int64_t number)
{
    const int64_t of_rows = row_array_bytes(slab->plan), of_groups = group_array_bytes(slab->plan);
    char *next = slab->parts + (number > 0 ? number * part_bytes(slab->plan) : 0);
    slab_part part;
    part.sums = take_sums(&next, of_rows, of_groups);
    part.shrunk = take_sums(&next, of_rows, of_groups);
    part.buffers = next;
    return part;
}

void dnnb_lay_out_norm_slab(const norm_plan *plan, norm_slab *slab)
{
    const channel_norm_problem *problem = plan->problem;
    const int64_t of_rows = row_array_bytes(plan), of_groups = group_array_bytes(plan);
    char *next = (char *)slab + align_up(sizeof *slab, CACHE_LINE);
    norm_solution *solution = &slab->solution;
    slab->plan = plan;
    solution->group_rows = plan->group_rows;
    solution->group_terms = plan->group_terms;
    solution->epsilon = problem->epsilon;
    solution->has_rstd = problem->is_backward && problem->rstd.desc;
    solution->groups.work_type = plan->kernels->type;
    solution->maps.is_backward = problem->is_backward;
    solution->maps.is_frozen = problem->is_frozen;

    solution->weight = slab->weight = take(&next, of_rows);
    solution->bias = slab->bias = take(&next, of_rows);
    solution->maps.centre = take(&next, of_rows);
    solution->maps.scale = take(&next, of_rows);
    solution->maps.shift = take(&next, of_rows);
    solution->maps.weight = take(&next, of_rows);
    solution->maps.rstd = take(&next, of_rows);
    solution->groups.centre = take(&next, of_groups);
    solution->groups.offset = take(&next, of_groups);
    solution->groups.mean = take(&next, of_groups);
    solution->groups.variance = take(&next, of_groups);
    solution->groups.rstd = take(&next, of_groups);
    slab->parts = next;
    solution->sums = dnnb_norm_slab_part(slab, 0).sums.rows;
}
