/* A oneDNN that fails, or offers poor code, on request. The linker sends the library's calls through here. */
#include <dnnb/onednn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels/cpu.h"

#include "internal/pretence.h"
#include "operations/matmul.h"
#include "operations/softmax.h"
#include "suite.h"

static struct {
    const char *name; /* in place of the implementation's own */
    dnnl_status_t create, execute;
} mischief;

static int creations, executions, destructions;

dnnl_status_t __real_dnnl_primitive_desc_query(const_dnnl_primitive_desc_t desc, dnnl_query_t what, int index,
                                               void *result);
dnnl_status_t __real_dnnl_primitive_create(dnnl_primitive_t *out, const_dnnl_primitive_desc_t desc);
dnnl_status_t __real_dnnl_primitive_execute(const_dnnl_primitive_t primitive, dnnl_stream_t stream, int count,
                                            const dnnl_exec_arg_t *arguments);

dnnl_status_t __wrap_dnnl_primitive_desc_query(const_dnnl_primitive_desc_t desc, dnnl_query_t what, int index,
                                               void *result)
{
    const dnnl_status_t status = __real_dnnl_primitive_desc_query(desc, what, index, result);
    if (what == dnnl_query_impl_info_str && mischief.name)
        *(const char **)result = mischief.name;
    return status;
}

dnnl_status_t __wrap_dnnl_primitive_create(dnnl_primitive_t *out, const_dnnl_primitive_desc_t desc)
{
    creations++;
    return mischief.create ? mischief.create : __real_dnnl_primitive_create(out, desc);
}

dnnl_status_t __wrap_dnnl_primitive_execute(const_dnnl_primitive_t primitive, dnnl_stream_t stream, int count,
                                            const dnnl_exec_arg_t *arguments)
{
    executions++;
    for (int i = 0; i < count && mischief.execute; i++) { /* a failure comes after some of the output is written */
        float *data = NULL;
        if (arguments[i].arg == DNNL_ARG_DST && dnnl_memory_get_data_handle(arguments[i].memory, (void **)&data) == 0)
            data[0] = NAN;
    }
    return mischief.execute ? mischief.execute : __real_dnnl_primitive_execute(primitive, stream, count, arguments);
}

dnnl_status_t __real_dnnl_primitive_destroy(dnnl_primitive_t primitive);

dnnl_status_t __wrap_dnnl_primitive_destroy(dnnl_primitive_t primitive)
{
    destructions += primitive != NULL;
    return __real_dnnl_primitive_destroy(primitive);
}

static tensor *plain(const char *name, tensor_shape shape)
{
    return tensor_fill_uniform(tensor_new(name, DNNB_F32, shape, PACKED), -1, 1);
}

static test_call product(int64_t rows, double beta)
{
    dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
    options.beta = beta;
    return matmul_forward_call(options, plain("a", SHAPE(3, rows, 24)), plain("b", SHAPE(3, 24, 16)),
                               plain("c", SHAPE(3, rows, 16)));
}

static void count_warning(void *context, dnnb_log_level level, const char *message)
{
    CHECK_EQ(level, DNNB_LOG_WARNING);
    CHECK_HAS(message, "_forward: oneDNN cannot build");
    ++*(int *)context;
}

Test(onednn_failures, a_primitive_that_cannot_be_built_is_tried_once_and_costs_no_call)
{
    const dnnl_status_t failures[] = {dnnl_runtime_error, dnnl_out_of_memory, dnnl_unimplemented};
    const test_call calls[] = {product(8, 0), product(9, 1),
                               softmax_forward_call((dnnb_softmax_options)DNNB_SOFTMAX_OPTIONS_INIT,
                                                    plain("x", SHAPE(4, 50)), plain("y", SHAPE(4, 50)))};
    for (int f = 0; f < COUNT(failures); f++) {
        dnnb_stream *stream = stream_new(DNNB_ROUTE_ONEDNN, 3);
        int warnings = 0;
        dnnb_logger logger = DNNB_LOGGER_INIT;
        logger.write = count_warning;
        logger.context = &warnings;
        CHECK_OK(dnnb_stream_set_logger(stream, &logger));
        mischief.create = failures[f];
        creations = 0;
        for (int i = 0; i < 2 * COUNT(calls); i++) {
            check_call(&calls[i / 2], stream);
            CHECK(!ran_on_onednn(stream));
        }
        CHECK_EQ(creations, COUNT(calls));
        CHECK_EQ(warnings, failures[f] == dnnl_unimplemented ? 0 : COUNT(calls));

        mischief.create = dnnl_success;
        const test_call later = product(10, 0);
        check_call(&later, stream);
        CHECK(ran_on_onednn(stream));
    }
}

Test(onednn_failures, a_primitive_that_fails_to_run_is_not_run_again)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_ONEDNN, 3);
    const test_call overwriting = product(8, 0), adding = product(8, 1);
    mischief.execute = dnnl_runtime_error;
    check_call(&overwriting, stream);
    CHECK(!ran_on_onednn(stream));
    tensor *x = plain("x", SHAPE(4, 50));
    const test_call in_place = softmax_forward_call((dnnb_softmax_options)DNNB_SOFTMAX_OPTIONS_INIT, x, x);
    check_call(&in_place, stream);
    CHECK(!ran_on_onednn(stream) && strcmp(dnnb_last_error(), "") == 0);

    /* The old c may be partly gone, so this call cannot be made good. */
    CHECK_STATUS(call_run(&adding, stream), DNNB_BACKEND_FAILED);
    CHECK_HAS(dnnb_last_error(), "dnnb_matmul_forward", "added to the output");
    check_call(&adding, stream);
    check_call(&overwriting, stream);
    CHECK_EQ(executions, 3);
}

Test(onednn_failures, the_automatic_route_avoids_reference_code)
{
    const tensor *ones = tensor_fill(tensor_new("ones", DNNB_F32, SHAPE(512, 512), PACKED), 1), *c = tensor_clone(ones);
    const struct {
        const char *name;
        dnnb_route route;
        bool on_onednn;
    } cases[] = {{"brg_matmul:any", DNNB_ROUTE_AUTO, true},
                 {"ref:any", DNNB_ROUTE_AUTO, false},
                 {"ref:any", DNNB_ROUTE_ONEDNN, true}};
    pretend_to_lack(CPU_AMD_AVX2); /* which keeps every f32 product */
    for (int i = 0; i < COUNT(cases); i++) {
        dnnb_stream *stream = stream_new(cases[i].route, 3);
        mischief.name = cases[i].name;
        CHECK_OK(dnnb_matmul_forward(stream, NULL, input_of(ones), input_of(ones), output_of(c)));
        CHECK_EQ(ran_on_onednn(stream), cases[i].on_onednn);
        check_filled(c, 0, 512);
    }
}

static void *do_nothing(void *unused)
{
    return unused;
}

Test(onednn_failures, a_forked_child_neither_runs_nor_destroys_its_parents_primitives)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_ONEDNN, 1);
    const test_call call = product(8, 0);
    check_call(&call, stream);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, do_nothing, NULL) == 0 && pthread_join(thread, NULL) == 0);

    creations = executions = 0;
    const pid_t child = fork();
    if (child == 0) {
        const bool worked = call_run(&call, stream) == DNNB_OK && dnnb_stream_trim(stream) == DNNB_OK;
        _exit(worked ? creations + executions + destructions : -1);
    }
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK_EQ(status, 0);
    CHECK_OK(dnnb_stream_trim(stream));
    CHECK_EQ(destructions, 1);
}
