/* Convolutions under DNNB_MATH_FAST. tests/internal/test_winograd.c has the larger windows. */
#include "operations/convolution.h"
#include "suite.h"

typedef struct {
    tensor_shape x, w;
    int64_t stride;
    bool is_winograd;
} layer;

static const layer WINOGRAD = {{4, {2, 64, 16, 23}}, {4, {80, 64, 3, 3}}, 1, true};
static const layer POINTWISE = {{4, {2, 210, 11, 10}}, {4, {220, 210, 1, 1}}, 1, false};
static const layer STRIDED = {{4, {2, 48, 22, 21}}, {4, {230, 48, 3, 3}}, 2, false};

static dnnb_convolution_options options_for(const layer *of)
{
    dnnb_convolution_options options = DNNB_CONVOLUTION_OPTIONS_INIT;
    for (int i = 0; i < of->w.rank - 2; i++) {
        options.padding_before[i] = options.padding_after[i] = of->w.dims[2 + i] / 2;
        options.stride[i] = of->stride;
    }
    return options;
}

static backward_tensors noise_for(const layer *of, dnnb_dtype type, int layout)
{
    const dnnb_convolution_options options = options_for(of);
    backward_tensors t = {.x = tensor_fill_uniform(tensor_new("x", type, of->x, layout), -1, 1)};
    t.w = tensor_fill_uniform(tensor_new("w", type, of->w, layout), -1, 1);
    t.dy = tensor_fill_uniform(tensor_new("dy", DNNB_F32, convolved_shape(&options, of->x, of->w), layout), -1, 1);
    return t;
}

static void check_winograd_ran(dnnb_stream *stream)
{
    CHECK(ran_kernel(stream, gains_from_scaling() ? "convolution_winograd_scaled" : "convolution_winograd"));
}

/* The other methods' names do not tell their microkernel, but their errors do. The direct one never scales. */
static void check_typical_error(const layer *of, double most)
{
    const double least_if_scaled = 1e-5;
    for (trial t = counted_trials(PASSES, DNNB_MATH_FAST); trial_next(&t);) {
        const dnnb_dtype type = ONE_OF(dnnb_dtype, DNNB_F32, DNNB_F32, DNNB_F16);
        const int pass = (int)(t.seed % PASSES);
        backward_tensors tensors = noise_for(of, type, one_in(2) ? CHANNELS_INNERMOST : PACKED);
        const dnnb_convolution_options options = options_for(of);
        tensors.dx = pass == DATA ? tensor_new("dx", DNNB_F32, of->x, PACKED) : NULL;
        tensors.dw = pass == WEIGHTS ? tensor_new("dw", DNNB_F32, of->w, PACKED) : NULL;
        const test_call call =
            pass == FORWARD ? pass_call(pass, options, tensors) : convolution_backward_call(options, tensors);
        const test_call again = call_clone(&call);
        dnnb_stream *stream = stream_with(DNNB_MATH_FAST, t.threads);
        check_call(&call, stream);
        if (of->is_winograd)
            check_winograd_ran(stream);
        const double error = relative_error(call.outputs[pass == WEIGHTS], call.expected[pass == WEIGHTS]);
        const bool scales = !strstr(dnnb_stream_last_kernel(stream), "direct") && gains_from_scaling();
        CHECK_THAT(error < most && (error > least_if_scaled) == scales, "the error is %g", error);
        CHECK_OK(call_run(&again, stream));
        check_same_outputs(&call, &again);
    }
}

Test(fast_math, winograds_method_has_its_typical_error)
{
    check_typical_error(&WINOGRAD, 4e-4);
}

Test(fast_math, a_pointwise_convolution_has_the_typical_error)
{
    check_typical_error(&POINTWISE, 1.1e-4);
}

Test(fast_math, a_strided_convolution_has_the_typical_error)
{
    check_typical_error(&STRIDED, 1.1e-4);
}

/* Gradients can be this small. The points of one factor are then left to f32. */
Test(fast_math, winograds_method_takes_values_that_are_too_small_to_scale)
{
    for (trial t = counted_trials(PASSES, DNNB_MATH_FAST); trial_next(&t);) {
        const int pass = (int)(t.seed % PASSES);
        const backward_tensors tensors = noise_for(&WINOGRAD, DNNB_F32, PACKED);
        tensor_fill_uniform(pass == FORWARD ? tensors.w : tensors.dy, -1e-33, 1e-33);
        const test_call call = pass_call(pass, options_for(&WINOGRAD), tensors);
        dnnb_stream *stream = stream_with(DNNB_MATH_FAST, t.threads);
        check_call(&call, stream);
        check_winograd_ran(stream);
    }
}

static tensor *convolve(dnnb_stream *stream, const dnnb_convolution_options *options, backward_tensors t)
{
    tensor *y = tensor_clone(t.dy);
    CHECK_OK(dnnb_convolution_forward(stream, options, input_of(t.x), input_of(t.w), DNNB_NO_INPUT, output_of(y),
                                      DNNB_NO_OUTPUT));
    return y;
}

Test(fast_math, only_this_mode_permits_winograds_method_and_the_caller_may_forbid_it)
{
    const backward_tensors tensors = noise_for(&WINOGRAD, DNNB_F32, PACKED);
    dnnb_convolution_options options = options_for(&WINOGRAD);
    for (dnnb_math math = DNNB_MATH_DEFAULT; math <= DNNB_MATH_FAST; math++)
        for (options.algorithm = 0; options.algorithm <= DNNB_CONVOLUTION_WINOGRAD; options.algorithm++) {
            dnnb_stream *stream = stream_with(math, 3);
            CHECK_OK(dnnb_stream_set_route(stream, DNNB_ROUTE_AUTO));
            convolve(stream, &options, tensors);
            const char *kernel = dnnb_stream_last_kernel(stream);
            note("math %d, algorithm %d: %s", math, options.algorithm, kernel);
            if (math == DNNB_MATH_FAST && options.algorithm != DNNB_CONVOLUTION_DIRECT)
                check_winograd_ran(stream);
            else
                CHECK(!strstr(kernel, options.algorithm == DNNB_CONVOLUTION_WINOGRAD ? "scaled" : "winograd"));
        }
    scratch_release();
}

Test(fast_math, deep_and_large_windows_get_winograds_method)
{
    const layer layers[] = {{SHAPE(1, 64, 28, 28), SHAPE(64, 64, 5, 5), 1, true},
                            {SHAPE(1, 64, 6, 12, 12), SHAPE(64, 64, 3, 3, 3), 1, true}};
    for (trial t = trials(COUNT(layers)); trial_next(&t);) {
        const layer *of = &layers[t.seed % COUNT(layers)];
        const dnnb_convolution_options options = options_for(of);
        dnnb_stream *stream = stream_with(DNNB_MATH_FAST, t.threads);
        convolve(stream, &options, noise_for(of, DNNB_F32, PACKED));
        check_winograd_ran(stream);
    }
}

/* Values that could overflow Winograd's transforms take the whole call to another method, so these are smaller. */
Test(fast_math, a_sample_cannot_tell_what_the_others_hold)
{
    const layer *const layers[] = {&WINOGRAD, &POINTWISE, &STRIDED};
    for (trial t = trials(2 * COUNT(layers)); trial_next(&t);) {
        const layer *of = layers[t.seed % COUNT(layers)];
        const dnnb_convolution_options options = options_for(of);
        const backward_tensors tensors = noise_for(of, DNNB_F32, t.seed % 2 ? CHANNELS_INNERMOST : PACKED);
        dnnb_stream *stream = stream_with(DNNB_MATH_FAST, t.threads);
        tensor *before = convolve(stream, &options, tensors);
        for (int64_t i = 0; i < tensors.x->count / 2; i++)
            tensor_set(tensors.x, i, random_real(-1e9, 1e9));
        const tensor *after = convolve(stream, &options, tensors);
        for (int64_t i = 0; i < before->count / 2; i++)
            tensor_set(before, i, tensor_get(after, i));
        check_same_bits(before, after);
    }
}
