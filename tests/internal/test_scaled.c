/* Each scaled microkernel that this CPU can run, on products of any size from the least that it takes. */
#include "kernels/microkernel.h"

#include "internal/pretence.h"
#include "operations/convolution.h"
#include "operations/linear.h"
#include "operations/matmul.h"
#include "suite.h"

static int64_t side_up_to(int64_t most)
{
    return random_log_int(32, most);
}

/* A factor that is expanded from one element makes no matrix product. */
static tensor *uneven(const char *name, tensor_shape shape)
{
    const dnnb_dtype type = ONE_OF(dnnb_dtype, DNNB_F32, DNNB_F32, DNNB_F32, DNNB_F16, DNNB_BF16);
    const int layout = one_in(2) ? random_layout(INPUT_LAYOUTS & ~EXPANDED) : ONE_OF(int, PACKED, TRANSPOSED);
    return tensor_fill_unevenly(tensor_new(name, type, shape, layout));
}

/* Either leaves its block to the f32 kernel. */
static tensor *with_intruder(tensor *t)
{
    const double value = one_in(2) || t->type == DNNB_F16 ? ONE_OF(double, INFINITY, -INFINITY, NAN) : 1e20;
    if (one_in(3))
        tensor_set(t, one_in(3) ? t->count - 1 : random_int(0, t->count - 1), value);
    return t;
}

static test_call draw_product(int64_t batch, int64_t m, int64_t n, int64_t k)
{
    const double beta = ONE_OF(double, 0, 0, 1, -0.7);
    tensor *a = uneven("a", SHAPE(batch, m, k));
    tensor *c = random_output("c", one_in(4) ? DNNB_BF16 : DNNB_F32, SHAPE(batch, m, n), beta);
    if (one_in(4)) {
        dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
        options.activation = ONE_OF(int32_t, DNNB_ACTIVATION_NONE, DNNB_ACTIVATION_RELU);
        options.beta = beta;
        tensor *w = uneven("w", SHAPE(n, k));
        return linear_forward_call(options, with_intruder(a), w, uneven("bias", SHAPE(n)), c, NULL);
    }
    dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
    options.alpha = ONE_OF(double, 1, -1.7);
    options.beta = beta;
    tensor *b = uneven("b", SHAPE(one_in(2) ? batch : 1, k, n));
    with_intruder(one_in(2) ? a : b);
    return matmul_forward_call(options, a, b, c);
}

static void check_on_team(const test_call *call, int threads)
{
    const test_call again = call_clone(call);
    dnnb_stream *stream = stream_with(DNNB_MATH_FAST, threads);
    note("a team of %d", threads);
    check_call(&again, stream);
    CHECK(ran_kernel(stream, "gemm_scaled"));
    const test_call once_more = call_clone(call);
    CHECK_OK(call_run(&once_more, stream));
    check_same_outputs(&again, &once_more);
}

Test(scaled, each_kernel_keeps_the_bound_on_ragged_products)
{
    const microkernel *kernels[MAX_SCALED_KERNELS];
    const int count = list_scaled_kernels(kernels);
    for (trial t = trials_with_math(count ? 60 : 0, DNNB_MATH_FAST); trial_next(&t);) {
        pretend_caches(one_in(2) ? 8 << 10 : 48 << 10, one_in(2) ? 16 << 10 : 1 << 20);
        const int64_t m = side_up_to(130), n = side_up_to(200), k = side_up_to(600);
        const test_call call = draw_product(one_in(5) ? 2 : 1, m, n, k);
        for (int i = 0; i < count; i++) {
            note("kernel %d", i);
            pretend_that_only_multiplying_counts(kernels[i]);
            check_on_team(&call, t.threads);
        }
    }
}

/* The bound on so long a sum would hide a lost block. The typical error does not. */
Test(scaled, long_sums_keep_the_typical_error_however_a_team_splits_them)
{
    static const int teams[] = {1, 3, 7, 16, 64};
    const microkernel *kernels[MAX_SCALED_KERNELS];
    const int count = list_scaled_kernels(kernels);
    for (trial t = trials_with_math(count ? 2 : 0, DNNB_MATH_FAST); trial_next(&t);) {
        const int64_t m = random_int(32, 35), n = random_int(32, 35), k = random_int(20000, 40000);
        tensor *a =
            tensor_fill_uniform(tensor_new("a", DNNB_F32, SHAPE(m, k), t.seed % 2 ? TRANSPOSED : PACKED), -1, 1);
        tensor *b =
            tensor_fill_uniform(tensor_new("b", DNNB_F32, SHAPE(k, n), t.seed % 2 ? PACKED : TRANSPOSED), -1, 1);
        tensor *c = tensor_new("c", DNNB_F32, SHAPE(m, n), PACKED);
        const test_call call = matmul_forward_call((dnnb_matmul_options)DNNB_MATMUL_OPTIONS_INIT, a, b, c);
        for (int i = 0; i < COUNT(teams); i++) {
            pretend_that_only_multiplying_counts(kernels[(t.seed + i) % count]);
            tensor_restore(c);
            check_on_team(&call, teams[i]);
            CHECK_OK(call_run(&call, stream_with(DNNB_MATH_FAST, teams[i])));
            CHECK_THAT(relative_error(c, call.expected[0]) < 1.1e-4, "c is off by %g",
                       relative_error(c, call.expected[0]));
        }
    }
}

/* The product reads these through views of overlapping patches, or folds its results. */
Test(scaled, convolutions_keep_the_bound_with_any_window)
{
    const microkernel *scaled = dnnb_microkernel(OPERANDS_SCALED);
    pretend_that_only_multiplying_counts(scaled);
    int were_scaled[PASSES] = {0};
    for (trial t = counted_trials(scaled ? 12 * PASSES : 0, DNNB_MATH_FAST); trial_next(&t);) {
        const int pass = (int)(t.seed % PASSES);
        dnnb_convolution_options o = DNNB_CONVOLUTION_OPTIONS_INIT;
        o.algorithm = DNNB_CONVOLUTION_DIRECT;
        o.transposed = one_in(3);
        o.groups = one_in(4) ? 2 : 1;
        tensor_shape w = SHAPE(o.groups * side_up_to(50), side_up_to(50));
        tensor_shape x = SHAPE(2, o.transposed ? w.dims[0] : o.groups * w.dims[1]);
        for (int i = 0; i < 2; i++) {
            w = shape_append(w, random_int(1, 3));
            x = shape_append(x, random_int(8, 11));
            o.stride[i] = ONE_OF(int64_t, 1, 1, 2);
            o.dilation[i] = ONE_OF(int64_t, 1, 1, 2);
            o.padding_before[i] = random_int(0, 2);
            o.padding_after[i] = random_int(0, 1);
        }
        backward_tensors of = {.x = uneven("x", x)};
        of.w = uneven("w", w);
        of.dy = uneven("dy", convolved_shape(&o, x, w));
        const bool is_finite = t.seed / PASSES % 2;
        if (!is_finite)
            tensor_set((tensor *[]){of.x, of.w, of.dy}[random_int(0, 2)], 0, INFINITY);
        tensor *result = random_output("result", DNNB_F32, pass == FORWARD ? of.dy->shape : pass == DATA ? x : w, 0);
        of.dx = pass == DATA ? result : NULL;
        of.dw = pass == WEIGHTS ? result : NULL;
        const test_call call = pass == FORWARD ? convolution_forward_call(o, of.x, of.w, NULL, result, NULL)
                                               : convolution_backward_call(o, of);
        check_call(&call, stream_with(DNNB_MATH_FAST, t.threads));
        were_scaled[pass] += is_finite && relative_error(result, call.expected[pass == WEIGHTS]) > 1e-5;
    }
    CHECK_THAT(!scaled || (were_scaled[FORWARD] && were_scaled[DATA] && were_scaled[WEIGHTS]), "scaled: %d, %d and %d",
               were_scaled[FORWARD], were_scaled[DATA], were_scaled[WEIGHTS]);
}

Test(scaled, the_choice_follows_the_cpu)
{
    const microkernel *kernels[MAX_SCALED_KERNELS], *chosen = dnnb_microkernel(OPERANDS_SCALED);
    const int count = list_scaled_kernels(kernels);
    CHECK_EQ(chosen != NULL, strncmp(dnnb_isa(), "avx", 3) == 0);
    for (int i = 0; chosen && i < count; i++)
        CHECK(kernels[i]->sums != chosen->sums || kernels[i]->peak_rate <= chosen->peak_rate);
    CHECK_EQ(dnnb_gains_from_scaling(), gains_from_scaling());
    scratch_release();
}
