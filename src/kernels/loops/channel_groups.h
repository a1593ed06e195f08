/* What batch and group norm compute between their passes, for each row and each group, in f64. In small images that
   is as much work as the passes are. */
#ifndef DNNB_KERNELS_LOOPS_CHANNEL_GROUPS_H
#define DNNB_KERNELS_LOOPS_CHANNEL_GROUPS_H

#include "kernels/loops/element.h"
#include "kernels/statistics.h"

/* The values from at, of an array of count. */
INLINE vec get_some(const double *values, int64_t at, int64_t count)
{
    return at + LANES <= count ? vload(values + at) : vload_n(values + at, count - at);
}

INLINE void put_some(double *values, int64_t at, int64_t count, vec value)
{
    if (at + LANES <= count)
        vstore(values + at, value);
    else
        vstore_n(values + at, value, count - at);
}

/* A whole vector, so an array must be filled from its start. */
INLINE void put_work_type(dnnb_dtype work_type, void *values, int64_t at, vec value)
{
    if (work_type == DNNB_F32)
        narrow(DNNB_F32, element_at(DNNB_F32, values, at), value);
    else
        vstore((double *)values + at, value);
}

INLINE bool any_lane(vmask where)
{
    return vreduce(vselect(where, vsplat(1), vsplat(0)), vlarger) > 0;
}

static void average_groups(const double *rows, int64_t groups, int64_t group_rows, double divisor, double *out)
{
    for (int64_t group = 0; group < groups && group_rows > 1; group++) {
        const double *own = rows + group * group_rows;
        vec sum = get_some(own, 0, group_rows);
        for (int64_t at = LANES; at < group_rows; at += LANES)
            sum += get_some(own, at, group_rows);
        out[group] = vreduce(sum, vadd);
    }
    for (int64_t at = 0; at < groups; at += LANES)
        vstore(out + at, get_some(group_rows > 1 ? out : rows, at, groups) / divisor);
}

INLINE void spread_as(dnnb_dtype type, const double *values, int64_t groups, int64_t group_rows, void *rows)
{
    for (int64_t at = 0; at < groups && group_rows == 1; at += LANES)
        put_work_type(type, rows, at, get_some(values, at, groups));
    for (int64_t group = 0; group < groups && group_rows > 1; group++) {
        const vec value = vsplat(values[group]);
        for (int64_t at = 0; at < group_rows; at += LANES)
            put_work_type(type, rows, group * group_rows + at, value);
    }
}

static void spread_groups(const double *values, int64_t groups, int64_t group_rows, dnnb_dtype type, void *rows)
{
    if (type == DNNB_F32)
        spread_as(DNNB_F32, values, groups, group_rows, rows);
    else
        spread_as(DNNB_F64, values, groups, group_rows, rows);
}

INLINE vec nearest_centre(dnnb_dtype work_type, vec mean)
{
    if (work_type != DNNB_F32)
        return mean;
    return __builtin_convertvector(__builtin_convertvector(mean, VECTOR_OF(float)), vec);
}

/* A centre must be finite. */
INLINE vmask is_new_centre(vec nearest, vec centre)
{
    return vequal(nearest * 0, vsplat(0)) & ~vequal(nearest, centre);
}

/* Moves the wanted centres of a vector of groups to the numbers nearest their means. Returns which have changed. */
INLINE vmask move_some_centres(const group_statistics *of, int64_t at, vmask wanted)
{
    const vec centre = get_some(of->centre, at, of->count), offset = get_some(of->offset, at, of->count);
    const vec nearest = nearest_centre(of->work_type, centre + offset);
    const vmask moves = wanted & is_new_centre(nearest, centre);
    vstore(of->centre + at, vselect(moves, nearest, centre));
    vstore(of->offset + at, vselect(moves, centre - nearest + offset, offset));
    return moves;
}

static void move_centres(const group_statistics *of)
{
    for (int64_t at = 0; at < of->count; at += LANES)
        move_some_centres(of, at, vfirst(LANES));
}

static bool settle_centres(const group_statistics *of, bool may_move)
{
    vmask moved = {0};
    for (int64_t at = 0; at < of->count; at += LANES) {
        const vec offset = get_some(of->offset, at, of->count), mean_square = get_some(of->variance, at, of->count);
        const vmask is_far = (vmask)(2 * offset * offset >= mean_square) | vequal(mean_square, vsplat(INFINITY));
        vstore(of->variance + at, vmax(vsplat(0), mean_square - offset * offset));
        if (may_move)
            moved |= move_some_centres(of, at, is_far);
    }
    return any_lane(moved);
}

/* A value of each group for each of its rows. */
static const double *for_each_row(const norm_solution *job, const double *values, double *buffer)
{
    if (job->group_rows == 1)
        return values;
    spread_groups(values, job->groups.count, job->group_rows, DNNB_F64, buffer);
    return buffer;
}

static void set_map(const norm_solution *job, const double *values, void *map)
{
    spread_groups(values, job->groups.count, job->group_rows, job->groups.work_type, map);
}

static void solve_forward(const norm_solution *job)
{
    move_centres(&job->groups);
    set_map(job, job->groups.centre, job->maps.centre);
    const double *offsets = for_each_row(job, job->groups.offset, job->sums.d);
    const double *rstds = for_each_row(job, job->groups.rstd, job->sums.d_squared);
    const int64_t channels = job->channels;
    for (int64_t first = 0; first < job->samples * channels; first += channels)
        for (int64_t at = 0; at < channels; at += LANES) {
            const vec scale = get_some(rstds + first, at, channels) * get_some(job->weight, at, channels);
            const vec shift = get_some(job->bias, at, channels) - get_some(offsets + first, at, channels) * scale;
            put_work_type(job->groups.work_type, job->maps.scale, first + at, scale);
            put_work_type(job->groups.work_type, job->maps.shift, first + at, shift);
        }
}

/* With n the normalised x, adds the rows' sums of g * n and of g to the gradients, and leaves them times the weight in
   the place of their sums of g * d and of g. */
static void weigh_rows(const norm_solution *job)
{
    const double *offsets = for_each_row(job, job->groups.offset, job->sums.d);
    const double *rstds = for_each_row(job, job->groups.rstd, job->sums.d_squared);
    const int64_t channels = job->channels;
    for (int64_t first = 0; first < job->samples * channels; first += channels)
        for (int64_t at = 0; at < channels; at += LANES) {
            const vec g = get_some(job->sums.g + first, at, channels), weight = get_some(job->weight, at, channels);
            const vec g_times_deviations =
                get_some(job->sums.g_times_d + first, at, channels) - g * get_some(offsets + first, at, channels);
            const vec g_times_n = g_times_deviations * get_some(rstds + first, at, channels);
            put_some(job->dweight, at, channels, get_some(job->dweight, at, channels) + g_times_n);
            put_some(job->dbias, at, channels, get_some(job->dbias, at, channels) + g);
            put_some(job->sums.g + first, at, channels, weight * g);
            put_some(job->sums.g_times_d + first, at, channels, weight * g_times_n);
            put_work_type(job->groups.work_type, job->maps.weight, first + at, weight);
        }
}

/* With h = g * weight, dx = rstd * (h - mean(h) - n * mean(h * n)). The last two terms are the map's line. */
static void solve_backward(const norm_solution *job)
{
    const group_statistics *groups = &job->groups;
    double *const shifts = job->sums.d, *const scales = job->sums.d_squared;
    weigh_rows(job);
    average_groups(job->sums.g, groups->count, job->group_rows, job->group_terms, shifts);
    average_groups(job->sums.g_times_d, groups->count, job->group_rows, job->group_terms, scales);
    for (int64_t at = 0; at < groups->count; at += LANES) {
        const vec scale = vload(scales + at) * get_some(groups->rstd, at, groups->count);
        vstore(scales + at, scale);
        vstore(shifts + at, vload(shifts + at) - get_some(groups->offset, at, groups->count) * scale);
    }
    set_map(job, groups->centre, job->maps.centre);
    set_map(job, scales, job->maps.scale);
    set_map(job, shifts, job->maps.shift);
    set_map(job, groups->rstd, job->maps.rstd);
}

static void solve_norm(const norm_solution *job)
{
    const group_statistics *of = &job->groups;
    for (int64_t at = 0; at < of->count; at += LANES) {
        vstore(of->mean + at, get_some(of->centre, at, of->count) + get_some(of->offset, at, of->count));
        if (!job->has_rstd)
            vstore(of->rstd + at, 1 / vsqrt(get_some(of->variance, at, of->count) + job->epsilon));
    }
    if (job->maps.is_backward)
        solve_backward(job);
    else
        solve_forward(job);
}

#endif
