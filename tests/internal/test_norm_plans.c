/* Batch and group norm, with caches so small that modest tensors take many slabs and count as far. */
#include "primitives/channel_norm/plan.h"

#include "internal/harness.h"
#include "internal/pretence.h"
#include "operations/channel_norm.h"
#include "support/pool.h"

static _Thread_local norm_plan latest;

void __real_dnnb_plan_channel_norm(const dnnb_stream *stream, const channel_norm_problem *problem, norm_plan *plan);

void __wrap_dnnb_plan_channel_norm(const dnnb_stream *stream, const channel_norm_problem *problem, norm_plan *plan)
{
    __real_dnnb_plan_channel_norm(stream, problem, plan);
    latest = *plan;
}

typedef struct {
    int sample_sets, group_sets, sets_in_parts, slabs_in_parts, far_across, staged_in_parts, joined_pixels;
} tally;

static void count_latest(tally *seen)
{
    const bool in_parts = latest.parts > 1;
    seen->sample_sets += latest.sample_sets > 1;
    seen->group_sets += latest.group_sets > 1;
    seen->sets_in_parts += in_parts && latest.sets > 1;
    seen->slabs_in_parts += in_parts && latest.slab_channels * latest.group_sets < latest.channels;
    seen->far_across += latest.is_far && latest.across && latest.applying.type == DNNB_F32;
    seen->joined_pixels += latest.pixels_per_line > 1;
    seen->staged_in_parts += in_parts && !latest.applying.type;
}

static tensor *uniform(const char *name, dnnb_dtype type, tensor_shape shape, int layout)
{
    return tensor_fill_uniform(tensor_new(name, type, shape, layout), 1, 2);
}

/* The pool runs its threads backwards, so no task may count on another having gone first. */
Test(norm_plans, every_way_of_cutting_is_reached_and_right)
{
    static const struct {
        int64_t batch, channels, size, groups;
        int threads;
    } cases[] = {
        {1, 70, 1501, 7, 3}, {2, 11, 7001, 11, 6}, {3, 42, 1300, 2, 64}, {1, 7, 30011, 7, 4}, {3, 3, 20011, 1, 5}};
    tally seen = {0};
    for (trial t = counted_trials(6 * COUNT(cases), DNNB_MATH_DEFAULT); trial_next(&t);) {
        pretend_caches(4 << 10, 4 << 10);
        const int i = (int)(t.seed / 6 % COUNT(cases)), layout = t.seed % 2 ? CHANNELS_INNERMOST : PACKED;
        const tensor_shape shape = SHAPE(cases[i].batch, cases[i].channels, cases[i].size);
        const tensor_shape channels = SHAPE(cases[i].channels);
        norm_case c = {
            .kind = (norm_kind)(t.seed / 2 % 3), .options = DNNB_BATCH_NORM_OPTIONS_INIT, .groups = cases[i].groups};
        c.x = uniform("x", DNNB_F32, shape, layout);
        c.weight = uniform("weight", DNNB_F32, channels, PACKED);
        if (c.kind != GROUP_NORM) {
            c.running_mean = uniform("running_mean", DNNB_F32, channels, PACKED);
            c.running_variance = uniform("running_variance", DNNB_F32, channels, PACKED);
        }
        c.y = tensor_clone(c.x);
        dnnb_stream *stream = stream_on(run_backwards, NULL, cases[i].threads);
        const test_call forward = norm_forward_call(c);
        check_call(&forward, stream);
        count_latest(&seen);

        c.dy = uniform("dy", i == 2 ? DNNB_BF16 : DNNB_F32, shape, layout);
        c.dx = tensor_clone(c.x);
        c.dweight = tensor_clone(c.weight);
        const test_call backward = norm_backward_call(c);
        check_call(&backward, stream);
        count_latest(&seen);
    }
    CHECK(seen.sample_sets > 0 && seen.group_sets > 0);
    CHECK(seen.sets_in_parts > 0 && seen.slabs_in_parts > 0 && seen.staged_in_parts > 0);
    CHECK(seen.far_across > 0 && seen.joined_pixels > 0);
}

/* Most tensors with the first two numbers of channels have pixels that start on cache lines. A non-temporal store to
   any of the rest would fault. */
Test(norm_plans, results_that_bypass_the_caches_are_right)
{
    static const int64_t channel_counts[] = {32, 96, 45};
    for (trial t = counted_trials(8 * COUNT(channel_counts), DNNB_MATH_DEFAULT); trial_next(&t);) {
        pretend_caches(4 << 10, 1 << 10);
        const dnnb_dtype type = t.seed % 2 ? DNNB_BF16 : DNNB_F32;
        const bool in_place = t.seed / 2 % 2;
        const int64_t channels = channel_counts[t.seed / 4 % COUNT(channel_counts)];
        const tensor_shape shape = SHAPE(2, channels, 601);
        norm_case c = {.kind = BATCH_NORM, .options = DNNB_BATCH_NORM_OPTIONS_INIT};
        c.x = uniform("x", type, shape, CHANNELS_INNERMOST);
        c.weight = uniform("weight", DNNB_F32, SHAPE(channels), PACKED);
        c.y = in_place ? c.x : uniform("y", type, shape, CHANNELS_INNERMOST);
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 3);
        const test_call forward = norm_forward_call(c);
        check_call(&forward, stream);
        CHECK_EQ(latest.bypasses_caches, !in_place);

        c.dy = uniform("dy", type, shape, CHANNELS_INNERMOST);
        c.dx = in_place ? c.dy : uniform("dx", type, shape, CHANNELS_INNERMOST);
        const test_call backward = norm_backward_call(c);
        check_call(&backward, stream);
        CHECK_EQ(latest.bypasses_caches, !in_place);
    }
}
