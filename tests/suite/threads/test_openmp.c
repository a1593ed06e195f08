/* Teams that are not what the library asked for. CTest runs these again under OMP_THREAD_LIMIT and OMP_DYNAMIC. */
#define _GNU_SOURCE /* for feenableexcept */
#include <fenv.h>
#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../src/support/float_mode.h"
#include "operations/matmul.h"
#include "suite.h"

enum { CHILD_SECONDS = 120 }; /* only a hang takes this long */

/* Large, packed f32: what oneDNN spreads over a team that it fixes in advance. */
static test_call threaded_product(void)
{
    tensor *a = tensor_fill_uniform(tensor_new("a", DNNB_F32, SHAPE(200, 200), PACKED), -1, 1);
    return matmul_forward_call((dnnb_matmul_options)DNNB_MATMUL_OPTIONS_INIT, a, a, tensor_clone(a));
}

Test(openmp, the_callers_settings_are_obeyed_and_left_alone)
{
    const test_call product = threaded_product();
    dnnb_stream *streams[] = {stream_new(DNNB_ROUTE_ONEDNN, 0), stream_new(DNNB_ROUTE_ONEDNN, 5),
                              stream_new(DNNB_ROUTE_AUTO, 0), stream_new(DNNB_ROUTE_AUTO, 5)};
    for (int threads = 4; threads >= 1; threads--)
        for (int i = 0; i < 2 * COUNT(streams); i++) {
            omp_set_num_threads(threads);
            omp_set_dynamic(i % 2);
            const int levels = omp_get_max_active_levels();
            check_call(&product, streams[i / 2]);
            CHECK_EQ(omp_get_max_threads(), threads);
            CHECK_EQ(omp_get_dynamic(), i % 2);
            CHECK_EQ(omp_get_max_active_levels(), levels);
        }
}

Test(openmp, every_operation_is_right_with_the_team_that_it_gets)
{
    for (const operation *op = operations(); op; op = op->next)
        for (trial t = each_route_once(); trial_next(&t);) {
            const test_call call = call_draw(op, LARGE_CALL);
            check_call(&call, stream_new(t.route, 6));
        }
}

/* Some CPUs have no traps, and then only the rounding changes. */
static void set_mode_of_team(int threads, int rounding, int traps)
{
#pragma omp parallel num_threads(threads)
    {
        (void)feclearexcept(FE_ALL_EXCEPT);
        (void)fesetround(rounding);
        (void)fedisableexcept(FE_ALL_EXCEPT);
        (void)feenableexcept(traps);
    }
}

/* Each sum has two terms that are not 0. The first case rounds up if it can, and the second overflows. */
Test(openmp, a_team_with_another_rounding_mode_or_with_traps_gives_the_usual_results)
{
    enum { SIZE = 200 };
    const struct {
        int rounding, traps;
        double first, last, expected;
    } cases[] = {{FE_UPWARD, 0, 1, 0x1p-30, 1}, {FE_TONEAREST, FE_OVERFLOW | FE_INVALID, 0x1p127, 0x1p127, INFINITY}};
    for (trial t = each_route(); trial_next(&t);)
        for (int i = 0; i < COUNT(cases); i++) {
            tensor *a = tensor_new("a", DNNB_F32, SHAPE(SIZE, SIZE), PACKED);
            const tensor *ones = tensor_fill(tensor_clone(a), 1), *c = tensor_clone(a);
            for (int64_t row = 0; row < SIZE; row++) {
                tensor_set(a, row * SIZE, cases[i].first);
                tensor_set(a, row * SIZE + SIZE - 1, cases[i].last);
            }
            set_mode_of_team(t.threads, cases[i].rounding, cases[i].traps);
            const dnnb_status status = dnnb_matmul_forward(t.stream, NULL, input_of(a), input_of(ones), output_of(c));
            set_mode_of_team(t.threads, FE_TONEAREST, 0);
            CHECK_OK(status);
            check_filled(c, 0, cases[i].expected);
        }
}

#if defined(__x86_64__)
static const float_mode FLUSHING = 0x8040; /* MXCSR's FTZ and DAZ */
#else
static const float_mode FLUSHING = 1 << 24; /* FPCR's FZ */
#endif

/* Returns how many of the workers had the given mode before. */
static int exchange_workers_mode(int threads, float_mode before, float_mode after)
{
    int matches = 0;
#pragma omp parallel num_threads(threads) reduction(+ : matches)
    if (omp_get_thread_num() > 0) {
        matches += !float_modes_differ(float_mode_read(), before);
        float_mode_write(after);
    }
    return matches;
}

/* Each result is one subnormal term, or 0 if that is flushed. */
Test(openmp, workers_compute_in_the_callers_mode_and_keep_their_own)
{
    enum { SIZE = 256, TEAM = 4 };
    const float_mode usual = float_mode_read();
    const struct {
        float_mode caller, workers;
        double expected;
    } cases[] = {{usual, usual | FLUSHING, 0x1p-140}, {usual | FLUSHING, usual, 0}};
    omp_set_dynamic(0);
    for (trial t = each_route_once(); trial_next(&t);)
        for (int i = 0; i < COUNT(cases); i++) {
            tensor *a = tensor_new("a", DNNB_F32, SHAPE(SIZE, SIZE), PACKED);
            const tensor *b = tensor_fill(tensor_clone(a), 0x1p-70), *c = tensor_new("c", DNNB_F32, a->shape, PACKED);
            for (int64_t row = 0; row < SIZE; row++)
                tensor_set(a, row * SIZE, 0x1p-70);
            dnnb_stream *stream = stream_new(t.route, TEAM);
            exchange_workers_mode(TEAM, usual, cases[i].workers);
            const int workers = exchange_workers_mode(TEAM, cases[i].workers, cases[i].workers);
            float_mode_write(cases[i].caller);
            const dnnb_status status = dnnb_matmul_forward(stream, NULL, input_of(a), input_of(b), output_of(c));
            float_mode_write(usual);
            CHECK_EQ(exchange_workers_mode(TEAM, cases[i].workers, usual), workers);
            CHECK_OK(status);
            CHECK_EQ(ran_on_onednn(stream), t.route == DNNB_ROUTE_ONEDNN);
            check_filled(c, 0, cases[i].expected);
        }
}

static void check_inside_a_region(const test_call *shared, dnnb_route route, int team)
{
    const test_call calls[] = {call_clone(shared), call_clone(shared), call_clone(shared)};
    dnnb_stream *streams[] = {stream_new(route, 4), stream_new(route, 0), NULL};
    CHECK_OK(call_run(&calls[0], streams[0])); /* caches a primitive that was planned for a full team */
#pragma omp parallel for num_threads(team)
    for (int i = 0; i < COUNT(calls); i++)
        CHECK_OK(call_run(&calls[i], streams[i]));
    for (int i = 0; i < COUNT(calls); i++)
        check_outputs(&calls[i]);
}

Test(openmp, calls_inside_a_parallel_region)
{
    for (trial t = each_route(); trial_next(&t);) {
        const test_call call = threaded_product();
        for (int levels = 2; levels >= 1; levels--) {
            omp_set_max_active_levels(levels);
            check_inside_a_region(&call, t.route, t.threads);
        }
    }
    for (const operation *op = operations(); op; op = op->next)
        for (trial t = trials(1); trial_next(&t);) {
            const test_call call = call_draw(op, LARGE_CALL);
            check_inside_a_region(&call, t.route, 3);
        }
}

static void check_in_a_child(const test_call *call, dnnb_stream *stream, dnnb_route route)
{
    CHECK_OK(call_run(call, stream));
    const pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        check_set_handler(NULL);
        alarm(CHILD_SECONDS);
        check_call(call, stream);
        check_call(call, stream_new(route, 2));
        _exit(0);
    }
    int status = -1;
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(status, 0);
    check_call(call, stream);
}

Test(openmp, a_forked_child_and_its_parent_both_go_on)
{
    for (trial t = each_route_once(); trial_next(&t);) {
        const test_call call = threaded_product();
        check_in_a_child(&call, stream_new(t.route, 3), t.route);
    }
    for (const operation *op = operations(); op; op = op->next)
        for (trial t = trials(1); trial_next(&t);) {
            const test_call call = call_draw(op, LARGE_CALL);
            check_in_a_child(&call, stream_new(t.route, 3), t.route);
        }
}
