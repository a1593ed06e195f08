#include "frame/boxes.h"

#include <stdatomic.h>
#include <string.h>

enum {
    /* A box leaves the rest of L2 to the lines that it is staged from and to. */
    BOXES_IN_L2 = 3,
    /* Setting up a box takes about as long as staging this much. */
    MIN_BOX_BYTES = 1 << 14,
    MIN_BOXES_PER_THREAD = 4,
    PIECES_PER_THREAD = 16,
    /* Each visit moves a counter between cores, even if nothing is left. */
    MAX_SHARES_VISITED = 8
};

static bool fits(const box_limits *limits, const int64_t *dims)
{
    return limits->footprint(limits->context, dims) <= limits->bytes;
}

/* Finds the longest piece that fits, and then evens the pieces out. */
static void cut_axis(box_tiling *tiling, int axis, const box_limits *limits)
{
    const int64_t total = tiling->total[axis], least = max(limits->least[axis], 1);
    const int64_t unit = axis == GROUP || axis == CHANNEL ? least : 1;
    if (total <= least || fits(limits, tiling->each))
        return;
    int64_t low = least / unit, high = ceil_div(total, unit);
    while (high - low > 1) {
        const int64_t middle = low + (high - low) / 2;
        tiling->each[axis] = middle * unit;
        if (fits(limits, tiling->each))
            low = middle;
        else
            high = middle;
    }
    tiling->each[axis] = even_piece(total, low * unit, unit);
}

box_tiling dnnb_cut_boxes(const int64_t *dims, box_limits limits)
{
    const axis_order order = limits.cuts_channels_first ? (axis_order){{SAMPLE, CHANNEL, GROUP, DEPTH, HEIGHT, WIDTH}}
                                                        : (axis_order){{SAMPLE, DEPTH, HEIGHT, CHANNEL, GROUP, WIDTH}};
    box_tiling tiling;
    memcpy(tiling.total, dims, sizeof tiling.total);
    memcpy(tiling.each, dims, sizeof tiling.each);
    for (int i = 0; i < IMAGE_AXES; i++)
        cut_axis(&tiling, order.at[i], &limits);
    return tiling;
}

box_tiling dnnb_cut_team_boxes(const int64_t *dims, box_limits limits, int team)
{
    const int64_t even_share = limits.footprint(limits.context, dims) / (team == 1 ? 1 : team * MIN_BOXES_PER_THREAD);
    limits.bytes = clamp(even_share, MIN_BOX_BYTES, dnnb_cpu()->l2_bytes / BOXES_IN_L2);
    return dnnb_cut_boxes(dims, limits);
}

int64_t dnnb_box_count(const box_tiling *tiling)
{
    int64_t count = 1;
    for (int axis = 0; axis < IMAGE_AXES; axis++)
        count *= boxes_along(tiling, axis);
    return count;
}

box dnnb_box_at(const box_tiling *tiling, int64_t number)
{
    box place;
    for (int axis = IMAGE_AXES - 1; axis >= 0; axis--) {
        const int64_t count = boxes_along(tiling, axis);
        place.along[axis] = piece(tiling->total[axis], tiling->each[axis], number % count);
        number /= count;
    }
    return place;
}

/* The pieces of one thread's share that have been taken. */
typedef struct {
    _Alignas(CACHE_LINE) _Atomic int64_t taken;
} share_counter;

typedef struct {
    const box_tiling *tiling;
    int64_t boxes, pieces;
    int team;
    share_counter *shares;
    char *scratch;
    int64_t thread_bytes;
    box_task *run;
    const void *context;
} box_run;

static void run_share(const box_run *job, int64_t owner, char *scratch)
{
    const range pieces = share(job->pieces, job->team, owner);
    for (;;) {
        const int64_t next =
            pieces.begin + atomic_fetch_add_explicit(&job->shares[owner].taken, 1, memory_order_relaxed);
        if (next >= pieces.end)
            return;
        const range numbers = share(job->boxes, job->pieces, next);
        for (int64_t number = numbers.begin; number < numbers.end; number++) {
            const box place = dnnb_box_at(job->tiling, number);
            job->run(job->context, &place, scratch);
        }
    }
}

/* A thread starts on a stretch of its own, which the layer before will have left in its caches, and then helps the next
   few. On Zen 5, giving each piece to whichever thread is free takes up to half as long again. */
static void run_shares(const void *context, int64_t task, int thread)
{
    const box_run *job = context;
    for (int64_t i = 0; i < min(job->team, MAX_SHARES_VISITED); i++)
        run_share(job, (task + i) % job->team, job->scratch + thread * job->thread_bytes);
}

dnnb_status dnnb_run_boxes(dnnb_stream *stream, int team, const box_tiling *tiling, int64_t scratch_bytes,
                           box_task *run, const void *context)
{
    box_run job = {.tiling = tiling,
                   .boxes = dnnb_box_count(tiling),
                   .thread_bytes = thread_spacing(max(scratch_bytes, 1)),
                   .run = run,
                   .context = context};
    job.team = (int)min(team, job.boxes);
    job.pieces = min(job.boxes, (int64_t)job.team * PIECES_PER_THREAD);
    void *scratch = NULL;
    TRY(dnnb_workspace_array(stream, WORKSPACE_KERNEL, job.team, job.thread_bytes + (int64_t)sizeof(share_counter),
                             &scratch));
    job.scratch = scratch;
    job.shares = (share_counter *)(void *)(job.scratch + job.team * job.thread_bytes);
    for (int i = 0; i < job.team; i++)
        atomic_init(&job.shares[i].taken, 0);
    dnnb_parallel_for(stream, job.team, job.team, run_shares, &job);
    return DNNB_OK;
}

int64_t dnnb_slab_bytes(const dnnb_stream *stream)
{
    return dnnb_whole_team(stream) * dnnb_cpu()->l2_bytes;
}
