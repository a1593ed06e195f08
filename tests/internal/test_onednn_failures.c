/* A oneDNN that fails, or offers poor code, on request. The linker sends the library's calls through here. */
#include <dnnb/onednn.h>

#include "operations/matmul.h"
#include "operations/softmax.h"
#include "suite.h"

static struct {
    const char *name; /* in place of the implementation's own */
    dnnl_status_t create, execute;
} mischief;

static int creations, executions;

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
    return mischief.execute ? mischief.execute : __real_dnnl_primitive_execute(primitive, stream, count, arguments);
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
        dnnb_log log = DNNB_LOG_INIT;
        log.write = count_warning;
        log.context = &warnings;
        CHECK_OK(dnnb_stream_set_log(stream, &log));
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

    /* The old c may be partly gone, so this call cannot be made good. */
    CHECK_STATUS(call_run(&adding, stream), DNNB_BACKEND_FAILED);
    CHECK_HAS(dnnb_last_error(), "dnnb_matmul_forward", "runtime_error");
    check_call(&adding, stream);
    check_call(&overwriting, stream);
    CHECK_EQ(executions, 2);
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
    for (int i = 0; i < COUNT(cases); i++) {
        dnnb_stream *stream = stream_new(cases[i].route, 3);
        mischief.name = cases[i].name;
        CHECK_OK(dnnb_matmul_forward(stream, NULL, input_of(ones), input_of(ones), output_of(c)));
        CHECK_EQ(ran_on_onednn(stream), cases[i].on_onednn);
        check_filled(c, 0, 512);
    }
}
