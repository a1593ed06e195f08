/* Each microkernel of DNNB_MATH_INT8 that this CPU can run. Weights are packed for the chosen instruction set, so a run
   takes only that set's kernels, and the build runs these tests again under DNNB_MAX_ISA=avx2. */
#include "kernels/microkernel.h"

#include "internal/pretence.h"
#include "operations/linear.h"
#include "operations/weights.h"
#include "suite.h"

/* Each kernel seems so fast that every plan takes it, unless there is a single output or few terms. */
static void check_on_each_kernel(const test_call *call, int threads)
{
    const microkernel *kernels[MAX_INT8_KERNELS];
    const int count = list_int8_kernels(kernels);
    CHECK_EQ(count > 0, has_int8_kernel());
    pretend_that_only_multiplying_counts(NULL);
    for (int i = 0; i < count; i++) {
        note("kernel %d, a team of %d", i, threads);
        pretend_microkernel(OPERANDS_INT8, kernels[i], 1);
        dnnb_stream *stream = stream_with(DNNB_MATH_INT8, threads);
        check_call(call, stream);
        CHECK(ran_kernel(stream, "gemm_int8"));
    }
}

static test_call random_layer(tensor *x, tensor *w)
{
    dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
    options.activation = ONE_OF(int32_t, DNNB_ACTIVATION_NONE, DNNB_ACTIVATION_RELU);
    options.beta = ONE_OF(double, 0, 0, 1, -0.7);
    const int64_t rows = x->shape.dims[0], out = w->shape.dims[0];
    tensor *bias = one_in(2) ? NULL : random_input("bias", DNNB_F32, SHAPE(out));
    tensor *y = random_output("y", one_in(4) ? DNNB_BF16 : DNNB_F32, SHAPE(rows, out), options.beta);
    return call_ready(linear_forward_call(options, x, w, bias, y, NULL));
}

static tensor *any_x(dnnb_dtype type, int64_t rows, int64_t in)
{
    return tensor_new("x", type, SHAPE(rows, in), one_in(2) ? PACKED : random_layout(OUTPUT_LAYOUTS));
}

/* The references allow for the default math alone. Every count of rows up to 20 comes up, and so every tile. */
Test(int8_kernels, blocks_that_int8_holds_are_summed_as_in_f32)
{
    for (trial t = trials(has_int8_kernel() ? 80 : 0); trial_next(&t);) {
        pretend_caches(one_in(2) ? 8 << 10 : 48 << 10, one_in(2) ? 16 << 10 : 1 << 20);
        const int64_t rows = t.seed % 10 == 9 && one_in(2) ? random_int(100, 300) : t.seed % 20 + 1;
        const int64_t out = random_log_int(2, 200), in = random_log_int(8, rows > 20 ? 300 : 1500);
        tensor *w = random_weights(random_int8_format(), SHAPE(out, in), fill_with_noise);
        tensor *x = fill_for_exact_int8(any_x(ONE_OF(dnnb_dtype, DNNB_F32, DNNB_F16, DNNB_BF16), rows, in));
        const test_call call = random_layer(x, w);
        check_on_each_kernel(&call, t.threads);
    }
}

/* Without VNNI, products are added in 16 bits, where two of 255 * 127 would saturate. */
Test(int8_kernels, the_largest_codes_and_terms_do_not_saturate)
{
    for (trial t = trials(has_int8_kernel() ? 24 : 0); trial_next(&t);) {
        const weights_format format = random_int8_format();
        const plain_codes codes = random_codes(format, SHAPE(20, 200), fill_with_noise);
        const int least = format.is_signed ? INT8_MIN : 0, most = least + (1 << format.bits) - 1;
        for (int64_t i = 0; i < codes.codes->count; i++)
            tensor_set(codes.codes, i, i / 200 % 2 ? least : most);
        tensor *x = any_x(DNNB_F32, 7, 200);
        for (int64_t i = 0; i < x->count; i++)
            tensor_set(x, i, i / 200 % 2 ? -INT8_MAX : INT8_MAX);
        const test_call call = random_layer(x, pack_codes(NULL, codes));
        check_on_each_kernel(&call, t.threads);
    }
}

/* The blocks that these values leave to the f32 kernel hold any bytes, -128 too. */
Test(int8_kernels, uneven_and_unscalable_terms_keep_the_bound)
{
    for (trial t = trials_with_math(has_int8_kernel() ? 40 : 0, DNNB_MATH_INT8); trial_next(&t);) {
        pretend_caches(one_in(2) ? 8 << 10 : 48 << 10, one_in(2) ? 16 << 10 : 1 << 20);
        const int64_t rows = random_log_int(1, 60), out = random_log_int(2, 150), in = random_log_int(20, 1000);
        tensor *w = random_weights(random_int8_format(), SHAPE(out, in), fill_with_noise);
        tensor *x = tensor_fill_unevenly(any_x(DNNB_F32, rows, in));
        for (int64_t left = random_int(0, 3); left > 0; left--)
            tensor_set(x, one_in(3) ? x->count - 1 : random_int(0, x->count - 1),
                       ONE_OF(double, INFINITY, -INFINITY, NAN, 1e20, -1e30));
        const test_call call = random_layer(x, w);
        check_on_each_kernel(&call, one_in(2) ? t.threads : (int)random_log_int(3, 64));
    }
}
