#include <stdlib.h>

#include "suite.h"

Test(streams, devices_are_counted_and_missing_ones_refused)
{
    CHECK_EQ(dnnb_device_count(DNNB_CPU), 1);
    CHECK_EQ(dnnb_device_count((dnnb_device_kind)7), 0);
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 0);
    CHECK_REFUSED(dnnb_stream_create(&stream, DNNB_CPU, 5), DNNB_NO_DEVICE, "dnnb_stream_create: ", "5");
    CHECK(!stream);
    CHECK_REFUSED(dnnb_stream_create(&stream, DNNB_CPU, -1), DNNB_NO_DEVICE, "-1");
    CHECK_REFUSED(dnnb_stream_create(&stream, DNNB_GPU, dnnb_device_count(DNNB_GPU)), DNNB_NO_DEVICE, "GPU");
    CHECK_REFUSED(dnnb_stream_create(&stream, (dnnb_device_kind)7, 0), DNNB_BAD_ARGUMENT, "kind", "7");
    CHECK_REFUSED(dnnb_stream_create(NULL, DNNB_CPU, 0), DNNB_BAD_ARGUMENT, "NULL");
    dnnb_stream_destroy(NULL);
}

Test(streams, settings_out_of_range_are_refused)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, DNNB_MAX_THREADS);
    CHECK_REFUSED(dnnb_stream_set_threads(stream, -1), DNNB_BAD_ARGUMENT, "dnnb_stream_set_threads: ", "-1");
    CHECK_REFUSED(dnnb_stream_set_threads(stream, DNNB_MAX_THREADS + 1), DNNB_BAD_ARGUMENT, "1025");
    CHECK_REFUSED(dnnb_stream_set_route(stream, (dnnb_route)9), DNNB_BAD_ARGUMENT, "dnnb_stream_set_route: ", "9");
    CHECK_REFUSED(dnnb_stream_set_cache_capacity(stream, 0), DNNB_BAD_ARGUMENT, "capacity", "0");
    CHECK_REFUSED(dnnb_stream_get_stats(stream, NULL), DNNB_BAD_ARGUMENT, "NULL");
    CHECK_REFUSED(dnnb_stream_get_stats(stream, &(dnnb_stream_stats){0}), DNNB_BAD_ARGUMENT, "DNNB_STREAM_STATS_INIT");
}

static dnnb_route route_of_a_new_stream(void)
{
    dnnb_stream *stream = NULL;
    CHECK_OK(dnnb_stream_create(&stream, DNNB_CPU, 0));
    const dnnb_route route = route_of(stream);
    dnnb_stream_destroy(stream);
    return route;
}

Test(streams, the_environment_routes_those_that_set_no_route)
{
    const struct {
        const char *value;
        dnnb_route route;
    } cases[] = {
        {"", DNNB_ROUTE_AUTO}, {"auto", DNNB_ROUTE_AUTO}, {"oneDNN", DNNB_ROUTE_ONEDNN}, {"own", DNNB_ROUTE_OWN}};
    CHECK_EQ(unsetenv("DNNB_ROUTE"), 0);
    CHECK_EQ(route_of_a_new_stream(), DNNB_ROUTE_AUTO);
    for (int i = 0; i < COUNT(cases); i++) {
        CHECK_EQ(setenv("DNNB_ROUTE", cases[i].value, 1), 0);
        CHECK_EQ(route_of_a_new_stream(), cases[i].route);
    }
    CHECK_EQ(route_of(NULL), DNNB_ROUTE_OWN);
    CHECK_EQ(route_of(stream_new(DNNB_ROUTE_AUTO, 1)), DNNB_ROUTE_AUTO);
    CHECK_REFUSED(dnnb_stream_get_route(NULL, NULL), DNNB_BAD_ARGUMENT, "dnnb_stream_get_route: ", "NULL");
}

Test(streams, an_unknown_route_in_the_environment_is_refused)
{
    const tensor *x = tensor_new("x", DNNB_F32, SHAPE(4), PACKED);
    dnnb_stream *stream = NULL;
    CHECK_EQ(setenv("DNNB_ROUTE", "100%s", 1), 0);
    CHECK_REFUSED(dnnb_stream_create(&stream, DNNB_CPU, 0), DNNB_BAD_ARGUMENT, "DNNB_ROUTE is '100%s'", "onednn");
    CHECK(!stream);
    CHECK_REFUSED(dnnb_softmax_forward(NULL, NULL, input_of(x), output_of(x)), DNNB_BAD_ARGUMENT, "DNNB_ROUTE");
}

Test(streams, the_environment_gives_the_math_of_those_that_set_none)
{
    const char *const names[] = {"", "bf16", "Fast", "int8", "default"};
    const dnnb_math modes[] = {DNNB_MATH_DEFAULT, DNNB_MATH_BF16, DNNB_MATH_FAST, DNNB_MATH_INT8, DNNB_MATH_DEFAULT};
    dnnb_stream *stream = NULL;
    dnnb_math math = DNNB_MATH_DEFAULT;
    for (int i = 0; i < COUNT(names); i++) {
        CHECK_EQ(setenv("DNNB_MATH", names[i], 1), 0);
        CHECK_OK(dnnb_stream_create(&stream, DNNB_CPU, 0));
        CHECK_OK(dnnb_stream_get_math(stream, &math));
        CHECK_EQ(math, modes[i]);
        dnnb_stream_destroy(stream);
    }
    CHECK_EQ(setenv("DNNB_MATH", "tf32", 1), 0);
    CHECK_REFUSED(dnnb_stream_create(&stream, DNNB_CPU, 0), DNNB_BAD_ARGUMENT, "DNNB_MATH is 'tf32'", "fast");
    CHECK_EQ(setenv("DNNB_MATH", "fast", 1), 0);
    CHECK_OK(dnnb_stream_get_math(NULL, &math));
    CHECK_EQ(math, DNNB_MATH_FAST);
}

Test(streams, a_new_stream_holds_nothing)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 0);
    const dnnb_stream_stats stats = stats_of(stream);
    CHECK(!stats.hits && !stats.misses && !stats.evictions && !stats.entries && !stats.workspace_bytes);
    CHECK_EQ(stats.capacity, 256);
    CHECK(dnnb_stream_last_kernel(stream));
    CHECK_OK(dnnb_stream_synchronize(stream));
}

Test(streams, statistics_stop_at_the_callers_size)
{
    dnnb_stream_stats stats = {offsetof(dnnb_stream_stats, capacity), -1, -1, -1, -1, -1, -1};
    CHECK_OK(dnnb_stream_get_stats(NULL, &stats));
    CHECK(stats.size == offsetof(dnnb_stream_stats, capacity) && stats.entries == 0 && stats.capacity == -1);
}

Test(streams, null_is_one_stream_that_keeps_its_settings)
{
    CHECK_OK(dnnb_stream_set_cache_capacity(NULL, 7));
    CHECK_EQ(stats_of(NULL).capacity, 7);
    CHECK_EQ(stats_of(stream_new(DNNB_ROUTE_AUTO, 0)).capacity, 256);
}

Test(streams, the_last_kernel_is_that_of_the_latest_call)
{
    const tensor *x = tensor_new("x", DNNB_F64, SHAPE(2, 9), PACKED), *empty = tensor_new("e", DNNB_F32, SHAPE(0), 0);
    CHECK_OK(dnnb_softmax_forward(NULL, NULL, input_of(x), output_of(x)));
    CHECK_HAS(dnnb_stream_last_kernel(NULL), "dnnb:softmax", dnnb_isa());
    CHECK_STATUS(dnnb_softmax_forward(NULL, NULL, input_of(x), output_of(empty)), DNNB_BAD_SHAPE);
    CHECK(strcmp(dnnb_stream_last_kernel(NULL), "none") == 0);
    CHECK_OK(dnnb_softmax_forward(NULL, NULL, input_of(x), output_of(x)));
    CHECK_OK(dnnb_softmax_forward(NULL, NULL, input_of(empty), output_of(empty)));
    CHECK(strcmp(dnnb_stream_last_kernel(NULL), "none") == 0);
}

Test(streams, a_stream_knows_its_device)
{
    dnnb_device_kind kind = DNNB_GPU;
    int index = -1;
    CHECK_OK(dnnb_stream_get_device(stream_new(DNNB_ROUTE_AUTO, 0), &kind, NULL));
    CHECK_OK(dnnb_stream_get_device(NULL, NULL, &index));
    CHECK(kind == DNNB_CPU && index == 0);
}
