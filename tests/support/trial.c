#include "trial.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "number.h"
#include "random.h"
#include "reference.h"
#include "scratch.h"

typedef struct {
    dnnb_dtype type; /* of every tensor, or 0 for a mixture */
    int layouts;
    bool whole, blended, has_channels_last;
} trial_style;

#define STYLE_OUTSIDE_TRIALS                      \
    {                                             \
        .layouts = INPUT_LAYOUTS, .blended = true \
    }
static _Thread_local trial_style style = STYLE_OUTSIDE_TRIALS;

/* LLVM's OpenMP runtime loses some blocks of its own when teams change size. LeakSanitizer looks this function up. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libomp.so";
}

/* This function loads whole vectors, and discards what lies between the elements that it wants. Another thread may be
   writing there. */
const char *__tsan_default_suppressions(void)
{
    return "race:vload_strided";
}

static trial start_trials(int64_t count)
{
    const char *seed = getenv("DNNB_TEST_SEED");
    const int64_t first = seed ? strtoll(seed, NULL, 10) : 0;
    trial t = {.seed = first - 1, .end = first + count};
    CHECK_OK(dnnb_stream_create(&t.stream, DNNB_CPU, 0));
    return t;
}

static double trial_factor(void)
{
    const char *factor = getenv("DNNB_TEST_FACTOR");
    return factor ? strtod(factor, NULL) : 1;
}

bool is_short_run(void)
{
    return trial_factor() < 1;
}

/* However small the factor, a test keeps enough seeds to meet every route. */
static int64_t scaled_count(int count)
{
    return (int64_t)fmax(ceil(count * trial_factor()), fmin(count, ROUTE_COUNT));
}

static trial with_math(trial t, dnnb_math math)
{
    t.math = math;
    CHECK_OK(dnnb_stream_set_math(t.stream, math));
    return t;
}

trial trials(int count)
{
    return start_trials(scaled_count(count));
}

trial trials_with_math(int count, dnnb_math math)
{
    return with_math(trials(count), math);
}

trial counted_trials(int count, dnnb_math math)
{
    const int64_t scaled = scaled_count(count);
    return with_math(start_trials(scaled > count ? scaled : count), math);
}

trial each_route(void)
{
    trial t = start_trials(2 * (int64_t)ROUTE_COUNT);
    t.is_directed = true;
    return t;
}

trial each_route_once(void)
{
    trial t = start_trials(ROUTE_COUNT);
    t.is_directed = true;
    return t;
}

const char *route_name(dnnb_route route)
{
    return route == DNNB_ROUTE_AUTO ? "auto" : route == DNNB_ROUTE_ONEDNN ? "onednn" : "own";
}

/* Random trials give oneDNN every other seed, since the automatic route leaves most of their calls to dnnb. */
static void choose_route_and_team(trial *t)
{
    static const int teams[] = {1, 3, 2, 1, 2, 5, 2, 4, 1, 16, 2, 7, 1, 64, 2, 3};
    if (t->is_directed) {
        t->route = (dnnb_route)(t->seed % ROUTE_COUNT);
        t->threads = t->seed / ROUTE_COUNT % 2 ? 3 : 1;
    } else {
        t->route = t->seed % 2 ? DNNB_ROUTE_ONEDNN : t->seed % 6 == 2 ? DNNB_ROUTE_AUTO : DNNB_ROUTE_OWN;
        t->threads = teams[t->seed / 2 % COUNT(teams)];
    }
}

void style_draw(int64_t seed)
{
    style.type = one_in(3) ? DNNB_F32 : one_in(2) ? all_types[random_int(0, TYPE_COUNT - 1)] : 0;
    style.layouts = ONE_OF(int, PACKED, ORDINARY_LAYOUTS, INPUT_LAYOUTS, INPUT_LAYOUTS);
    style.whole = one_in(3);
    style.blended = one_in(2);
    style.has_channels_last = seed % 5 == 3;
}

void style_reset(void)
{
    style = (trial_style)STYLE_OUTSIDE_TRIALS;
}

void style_set_type(dnnb_dtype type)
{
    style.type = type;
}

bool trial_next(trial *t)
{
    scratch_release();
    notes_clear();
    if (++t->seed >= t->end) {
        dnnb_stream_destroy(t->stream);
        references_allow(DNNB_MATH_DEFAULT);
        style_reset();
        return false;
    }
    references_allow(t->math);
    choose_route_and_team(t);
    CHECK_OK(dnnb_stream_set_route(t->stream, t->route));
    CHECK_OK(dnnb_stream_set_threads(t->stream, t->threads));
    note("DNNB_TEST_SEED=%" PRId64 ": %s, route %s, %d threads", t->seed, dnnb_isa(), route_name(t->route), t->threads);

    random_seed((uint64_t)t->seed);
    style_draw(t->seed);
    return true;
}

static void finish_stream(void *slot)
{
    dnnb_stream_destroy(*(dnnb_stream **)slot);
}

dnnb_stream *stream_new(dnnb_route route, int threads)
{
    dnnb_stream **slot = scratch_new(sizeof(dnnb_stream *), finish_stream);
    CHECK_OK(dnnb_stream_create(slot, DNNB_CPU, 0));
    CHECK_OK(dnnb_stream_set_route(*slot, route));
    CHECK_OK(dnnb_stream_set_threads(*slot, threads));
    return *slot;
}

dnnb_stream *stream_with(dnnb_math math, int threads)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_OWN, threads);
    CHECK_OK(dnnb_stream_set_math(stream, math));
    return stream;
}

dnnb_stream *dry_run_stream(void)
{
    dnnb_stream **slot = scratch_new(sizeof(dnnb_stream *), finish_stream);
    CHECK_OK(dnnb_stream_create_dry_run(slot, DNNB_CPU, 0));
    return *slot;
}

dnnb_route route_of(dnnb_stream *stream)
{
    dnnb_route route = DNNB_ROUTE_AUTO;
    CHECK_OK(dnnb_stream_get_route(stream, &route));
    return route;
}

dnnb_stream_stats stats_of(dnnb_stream *stream)
{
    dnnb_stream_stats stats = DNNB_STREAM_STATS_INIT;
    CHECK_OK(dnnb_stream_get_stats(stream, &stats));
    return stats;
}

bool ran_on_onednn(dnnb_stream *stream)
{
    return strncmp(dnnb_stream_last_kernel(stream), "onednn:", strlen("onednn:")) == 0;
}

bool ran_kernel(dnnb_stream *stream, const char *name)
{
    char whole[128];
    snprintf(whole, sizeof whole, "dnnb:%s:%s", name, dnnb_isa());
    return strcmp(dnnb_stream_last_kernel(stream), whole) == 0;
}

static bool product_runs_on(const char *kernel, dnnb_dtype factors, dnnb_dtype sums)
{
    dnnb_stream *stream = stream_with(DNNB_MATH_DEFAULT, 1);
    const tensor *a = tensor_new("probe", factors, SHAPE(128, 128), PACKED);
    const tensor *c = tensor_new("probe", sums, a->shape, PACKED);
    CHECK_OK(dnnb_matmul_forward(stream, NULL, input_of(a), input_of(a), output_of(c)));
    return ran_kernel(stream, kernel);
}

/* The kernel for bytes shows whether there is VNNI, even in an emulator. */
bool gains_from_scaling(void)
{
    return strcmp(dnnb_isa(), "avx2") == 0 || product_runs_on("gemm_vnni", DNNB_S8, DNNB_S32);
}

bool has_int8_kernel(void)
{
    return strncmp(dnnb_isa(), "avx", strlen("avx")) == 0;
}

bool has_bf16_kernel(void)
{
    const bool has_it = product_runs_on("gemm_bf16", DNNB_BF16, DNNB_BF16);
    CHECK(!has_it || strcmp(dnnb_isa(), "avx512") == 0);
    return has_it;
}

dnnb_dtype random_type(void)
{
    if (is_integer(style.type))
        return one_in(2) ? style.type : ONE_OF(dnnb_dtype, DNNB_S32, DNNB_S8, DNNB_U8);
    return style.type ? style.type : all_types[random_int(0, TYPE_COUNT - 1)];
}

dnnb_dtype random_float_type(void)
{
    return style.type && !is_integer(style.type) ? style.type : all_types[random_int(0, FLOAT_TYPE_COUNT - 1)];
}

int random_layout(int allowed)
{
    int layout = PACKED;
    for (int kind = 1; kind <= OVERLAPPING; kind *= 2)
        layout |= one_in(kind & ORDINARY_LAYOUTS ? 3 : 5) ? kind : 0;
    return (layout & allowed & style.layouts) | (style.has_channels_last ? CHANNELS_INNERMOST : 0);
}

double random_alpha(void)
{
    return style.blended ? ONE_OF(double, 1, 1, -1, 0.5, 2, 0.3, -1.7) : 1;
}

double random_beta(void)
{
    return style.blended ? ONE_OF(double, 0, 0, 1, 1, -0.5, 0.7) : 0;
}

tensor *tensor_fill_random(tensor *t)
{
    if (style.whole) {
        for (int64_t i = 0; i < t->count; i++)
            tensor_set(t, i, (double)random_int(t->type == DNNB_U8 ? 0 : -3, 3));
        return t;
    }
    switch (t->type) {
    case DNNB_S32: return tensor_fill_uniform(t, -70000, 70000); /* products overflow 32 bits */
    case DNNB_S8: return tensor_fill_uniform(t, INT8_MIN - 1, INT8_MAX + 1);
    case DNNB_U8: return tensor_fill_uniform(t, -1, UINT8_MAX + 1);
    default: return tensor_fill_uniform(t, -1, 1);
    }
}

tensor *tensor_fill_unevenly(tensor *t)
{
    const double largest = 0x1p14;
    const bool has_tails = one_in(3);
    const int terms_per_outlier = has_tails || one_in(3) ? 0 : (int)random_log_int(64, 10000);
    note("%s: heavy tails %d, an outlier in %d", t->name, has_tails, terms_per_outlier);
    for (int64_t i = 0; i < t->count; i++) {
        const double value = random_real(-1, 1);
        if (has_tails)
            tensor_set(t, i, value / random_real(1 / largest, 1));
        else
            tensor_set(t, i, terms_per_outlier && one_in(terms_per_outlier) ? value * largest : value);
    }
    return t;
}

tensor *random_input(const char *name, dnnb_dtype type, tensor_shape shape)
{
    return tensor_fill_random(tensor_new(name, type, shape, random_layout(INPUT_LAYOUTS)));
}

tensor *random_output(const char *name, dnnb_dtype type, tensor_shape shape, double beta)
{
    tensor *t = tensor_new(name, type, shape, random_layout(OUTPUT_LAYOUTS));
    return beta == 0 ? tensor_fill(t, NAN) : tensor_fill_random(t);
}

tensor *random_gradient(const char *name, tensor_shape shape, double beta)
{
    return one_in(4) ? NULL : random_output(name, random_float_type(), shape, beta);
}
