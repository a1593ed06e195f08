/* Sums the rows of a slab about their groups' centres. */
#include "kernels/channels.h"
#include "kernels/statistics.h"
#include "primitives/channel_norm/slab.h"

/* In a large image that lies across, one far centre would have every channel read again. So the centres are first
   guessed from so many pixels, evenly spaced. With a power of two, the sums of small integers stay exact. */
enum { SAMPLED_PIXELS = 32, MIN_PIXELS_TO_SAMPLE = 16 * SAMPLED_PIXELS };

/* Forward needs no sums of single rows, so a group that is contiguous is summed as one. */
static bool sums_whole_groups(const norm_plan *plan)
{
    const view *x = &plan->tensors[0];
    return plan->group_rows > 1 && plan->measuring.type && !plan->problem->is_backward && plan->parts == 1 &&
           nest_is_contiguous(&x->columns) && nest_stride(&x->rows) == plan->pixels;
}

static int64_t summed_rows_per_group(const norm_plan *plan)
{
    return sums_whole_groups(plan) ? 1 : plan->group_rows;
}

typedef struct {
    const norm_slab *slab;
    double scale;
    const part_sums *into;
} summing;

static void start_sums(const summing *job)
{
    const norm_plan *plan = job->slab->plan;
    const int64_t rows =
        job->slab->solution.groups.count * summed_rows_per_group(plan) * plan->pixels_per_line + MAX_LANES;
    clear_doubles(job->into->rows.d, rows);
    clear_doubles(job->into->rows.d_squared, rows);
    if (plan->problem->is_backward) {
        clear_doubles(job->into->rows.g, rows);
        clear_doubles(job->into->rows.g_times_d, rows);
    }
}

static void sum_block(const void *context, const channel_block *given)
{
    const summing *job = context;
    const norm_plan *plan = job->slab->plan;
    channel_block block = *given;
    if (sums_whole_groups(plan)) {
        block.across = false;
        block.channels = block.rows_per_sample = given->channels / plan->group_rows;
        block.pixels = block.in[0].line_stride = given->pixels * plan->group_rows;
    }
    plan->kernels->channels->sum_channels(&block, job->slab->solution.maps.centre, job->scale, &job->into->rows);
}

static void add(double *restrict into, const double *restrict more, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        into[i] += more[i];
}

/* Adds the sums of a line's later pixels to those of its first. */
static void add_up_pixels(const norm_slab *slab, double *sums)
{
    for (int64_t pixel = 1; pixel < slab->plan->pixels_per_line; pixel++)
        add(sums, sums + pixel * slab_rows(slab), slab_rows(slab));
}

static void finish_sums(const summing *job, double terms)
{
    const struct statistic_kernels *in_f64 = dnnb_kernels(IN_F64)->statistics;
    const int64_t groups = job->slab->solution.groups.count, rows = summed_rows_per_group(job->slab->plan);
    const double scale = job->scale;
    add_up_pixels(job->slab, job->into->rows.d);
    add_up_pixels(job->slab, job->into->rows.d_squared);
    if (job->slab->plan->problem->is_backward) {
        add_up_pixels(job->slab, job->into->rows.g);
        add_up_pixels(job->slab, job->into->rows.g_times_d);
    }
    in_f64->average_groups(job->into->rows.d, groups, rows, terms * scale, job->into->offset);
    in_f64->average_groups(job->into->rows.d_squared, groups, rows, terms * scale * scale, job->into->mean_square);
}

void dnnb_start_norm_measuring(norm_slab *slab)
{
    const norm_solution *solution = &slab->solution;
    dnnb_kernels(IN_F64)->statistics->spread_groups(solution->groups.centre, solution->groups.count,
                                                    summed_rows_per_group(slab->plan), solution->groups.work_type,
                                                    solution->maps.centre);
    repeat_for_pixels(slab, solution->maps.centre);
    slab->step = TO_MEASURE;
}

/* The given block only tells where the slab starts. */
static void sum_sampled_pixels(const void *context, const channel_block *given)
{
    const summing *job = context;
    const norm_plan *plan = job->slab->plan;
    const int64_t spacing = plan->pixels / (SAMPLED_PIXELS + 1) | 1; /* odd, unlike most images' widths */
    channel_block block = *given;
    block.samples = job->slab->solution.samples;
    block.channels = job->slab->solution.channels;
    block.pixels = SAMPLED_PIXELS;
    block.inputs = 1;
    block.in[0].line_stride = nest_stride(&plan->tensors[0].columns) * spacing;
    sum_block(job, &block);
}

bool dnnb_sample_norm_slab(norm_slab *slab)
{
    const norm_plan *plan = slab->plan;
    if (!plan->across || !plan->measuring.type || plan->pixels < MIN_PIXELS_TO_SAMPLE)
        return false;
    part_sums sums = dnnb_norm_slab_part(slab, 0).sums;
    sums.offset = slab->solution.groups.offset;
    const summing job = {slab, 1, &sums};
    dnnb_start_norm_measuring(slab);
    start_sums(&job);
    norm_box first_line = slab->place;
    first_line.pixels.end = plan->pixels_per_line;
    dnnb_walk_norm_blocks(&(block_walk){plan, plan->measuring, &slab->place, NULL, sum_sampled_pixels, &job},
                          &first_line);
    finish_sums(&job, (double)(SAMPLED_PIXELS * plan->group_rows));
    return true;
}

static void sum_box(const summing *job, const norm_box *box, char *buffers)
{
    const norm_plan *plan = job->slab->plan;
    start_sums(job);
    dnnb_walk_norm_blocks(&(block_walk){plan, plan->measuring, &job->slab->place, buffers, sum_block, job}, box);
    finish_sums(job, plan->group_terms);
}

void dnnb_measure_norm_part(const norm_slab *slab, int64_t number)
{
    const struct row_kernels *in_f64 = dnnb_kernels(IN_F64)->rows;
    const slab_part part = dnnb_norm_slab_part(slab, number);
    const norm_box box = dnnb_norm_part(slab->plan, &slab->place, number);
    const int64_t groups = slab->solution.groups.count;
    const int64_t rows_with_g = slab->plan->problem->is_backward ? slab_rows(slab) : 0;
    sum_box(&(summing){slab, 1, &part.sums}, &box, part.buffers);
    if (in_f64->is_finite((plane){part.sums.mean_square, 0}, 1, groups) &&
        in_f64->is_finite((plane){part.sums.rows.g_times_d, 0}, 1, rows_with_g))
        return;

    /* The sums are taken again at a smaller scale, and replace those that overflowed. */
    sum_box(&(summing){slab, MOMENTS_SHRINK, &part.shrunk}, &box, part.buffers);
    for (int64_t group = 0; group < groups; group++)
        if (isinf(part.sums.mean_square[group])) {
            part.sums.offset[group] = part.shrunk.offset[group];
            part.sums.mean_square[group] = part.shrunk.mean_square[group];
        }
    for (int64_t row = 0; row < rows_with_g; row++)
        if (!isfinite(part.sums.rows.g_times_d[row]))
            part.sums.rows.g_times_d[row] = part.shrunk.rows.g_times_d[row] / MOMENTS_SHRINK;
}

part_sums dnnb_add_up_norm_parts(const norm_slab *slab)
{
    const part_sums total = dnnb_norm_slab_part(slab, 0).sums;
    for (int number = 1; number < slab->plan->parts; number++) {
        const part_sums more = dnnb_norm_slab_part(slab, number).sums;
        add(total.offset, more.offset, slab->solution.groups.count);
        add(total.mean_square, more.mean_square, slab->solution.groups.count);
        if (slab->plan->problem->is_backward) {
            add(total.rows.g, more.rows.g, slab_rows(slab));
            add(total.rows.g_times_d, more.rows.g_times_d, slab_rows(slab));
        }
    }
    return total;
}
