/* Convolutions in which most taps of most windows meet padding or holes. Their time must follow the other terms. */
#include "operations/convolution.h"
#include "suite.h"

static const struct {
    cube_layer layer;
    const char *methods[PASSES];
} SPARSE[] = {
    {{2, 2, 1, 16, 16, 12, 12, 1, 1, 0}, {"patches", "fold", "patches"}}, /* a window as large as x */
    {{3, 2, 1, 16, 16, 6, 5, 1, 1, 0}, {"patches", "fold", "patches"}},
    {{2, 2, 1, 16, 16, 23, 3, 1, 10, 0}, {"patches", "fold", "patches"}},
    {{1, 2, 1, 16, 16, 3, 300, 1, 1, 299}, {"pieces", "patches", "pieces"}}, /* a window far larger than x */
    {{2, 2, 2, 16, 16, 2, 13, 2, 1, 12}, {"pieces", "pieces", "pieces"}},
    {{3, 2, 1, 32, 32, 2, 5, 1, 1, 2}, {"pieces", "pieces", "pieces"}},
    {{3, 2, 1, 16, 16, 2, 3, 1, 1, 5}, {"pieces", "patches", "pieces"}},       /* outputs that see only padding */
    {{1, 2, 1, 16, 16, 5, 9, 1, 200, 1600}, {"pieces", "patches", "pieces"}},  /* x fits between two taps */
    {{1, 2, 1, 16, 16, 4, 900, 7, 1, 899}, {"pieces", "pieces", "pieces"}},    /* and between two windows */
    {{1, 2, 1, 16, 16, 3, 5000, 1, 1, 4999}, {"pieces", "patches", "pieces"}}, /* too many taps for the direct method */
};

Test(convolution, passes_that_are_mostly_padding_take_a_method_that_skips_it)
{
    for (trial t = trials(COUNT(SPARSE)); trial_next(&t);) {
        const int i = (int)(t.seed % COUNT(SPARSE));
        const backward_tensors tensors =
            cube_tensors(SPARSE[i].layer, DNNB_F32, one_in(2) ? CHANNELS_INNERMOST : PACKED);
        dnnb_convolution_options options = cube_options(SPARSE[i].layer);
        options.beta = options.beta_dx = options.beta_dw = ONE_OF(double, 0, 1, 2);
        for (int pass = 0; pass < PASSES; pass++) {
            const test_call call = pass_call(pass, options, tensors);
            dnnb_stream *alone = stream_new(DNNB_ROUTE_OWN, 1);
            check_call(&call, alone);
            /* The direct method skips the padding across channels, and may multiply it where the patches would. */
            const char *method = SPARSE[i].methods[pass];
            if (!strstr(dnnb_stream_last_kernel(alone), strcmp(method, "patches") == 0 ? "direct" : "direct_channels"))
                check_method(alone, method);
            check_call(&call, t.stream);
            check_call(&call, stream_new(DNNB_ROUTE_OWN, 64));
        }
    }
}

static double total_of(const tensor *t)
{
    double total = 0;
    for (int64_t i = 0; i < t->count; i++)
        total += tensor_get(t, i);
    return total;
}

/* Work that grew as the square of these taps would take minutes, and so would the reference. With ones for factors,
   each pass's results add up to the number of terms. */
Test(convolution, very_long_filters_cost_only_their_terms)
{
    SKIP_IN_A_SHORT_RUN();
    enum { TAPS = 200000 };
    static const struct {
        cube_layer layer;
        int64_t terms; /* for each sample and channel */
    } cases[] = {{{1, 2, 2, 1, 1, TAPS + 2, TAPS, 1, 1, 0}, 3L * TAPS},
                 {{1, 2, 1, 1, 1, TAPS + 2, TAPS, 1, 1, 0}, 3L * TAPS},
                 {{1, 2, 2, 1, 1, 3, TAPS, 1, 1, TAPS - 1}, 3L * TAPS},
                 {{1, 2, 1, 1, 1, 3, TAPS, 1, 1, TAPS - 1}, 3L * TAPS},
                 {{1, 2, 2, 1, 1, 2 * TAPS + 3, TAPS, 3, 2, 0}, 2L * TAPS}};
    for (trial t = trials(COUNT(cases)); trial_next(&t);) {
        const cube_layer l = cases[t.seed % COUNT(cases)].layer;
        const dnnb_convolution_options options = cube_options(l);
        const backward_tensors of = cube_tensors(l, DNNB_F32, PACKED);
        tensor_fill(of.x, 1);
        tensor_fill(of.w, 1);
        tensor_fill(of.dy, 1);
        const tensor *results[] = {tensor_clone(of.dy), tensor_clone(of.x), tensor_clone(of.w)};
        CHECK_OK(dnnb_convolution_forward(t.stream, &options, input_of(of.x), input_of(of.w), DNNB_NO_INPUT,
                                          output_of(results[FORWARD]), DNNB_NO_OUTPUT));
        if (l.groups > 1 && l.padding > 0) /* the depthwise kernels would try every tap on every pixel */
            check_method(t.stream, "pieces");
        CHECK_OK(dnnb_convolution_backward(t.stream, &options, input_of(of.x), input_of(of.w), DNNB_NO_INPUT,
                                           input_of(of.dy), output_of(results[DATA]), output_of(results[WEIGHTS]),
                                           DNNB_NO_OUTPUT));
        for (int pass = 0; pass < PASSES; pass++)
            CHECK_EQ(total_of(results[pass]), l.batch * l.groups * cases[t.seed % COUNT(cases)].terms);
    }
}
