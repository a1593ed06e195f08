/* Kernels that convert f16 and bf16 as they go. They take a call whose large tensors all have one such type, so each
   case here has that, and sizes that end inside a vector. A beta or a gap sends it back to staging. */
#include "operations/activation.h"
#include "operations/cross_entropy.h"
#include "operations/layer_norm.h"
#include "operations/matmul.h"
#include "operations/softmax.h"
#include "suite.h"

typedef struct {
    dnnb_dtype type;
    tensor_shape shape;
    int layout;
    bool in_place;
    double beta;
    const char *form; /* the end of the kernel's name */
} sweep_case;

static const int layouts[] = {PACKED, TRANSPOSED, PADDED, TRANSPOSED | PADDED, NEGATIVE, SPREAD};

/* Each type with each layout, out of place, in place, and blended. */
enum { SWEEP_CASES = 2 * COUNT(layouts) * 3 };

static sweep_case case_of(const trial *t)
{
    const int layout = layouts[t->seed / 2 % COUNT(layouts)];
    const int64_t use = t->seed / 2 / COUNT(layouts) % 3;
    const bool across = layout & TRANSPOSED, is_long = !across && one_in(4);
    CHECK_OK(dnnb_stream_set_route(t->stream, DNNB_ROUTE_AUTO));
    return (sweep_case){.type = t->seed % 2 ? DNNB_F16 : DNNB_BF16,
                        .shape = is_long ? SHAPE(2, random_int(9000, 40000))
                                         : SHAPE(random_int(17, 70), random_int(across ? 1 : 130, 300)),
                        .layout = layout,
                        .in_place = use == 1,
                        .beta = use == 2 ? ONE_OF(double, 1, -0.5) : 0,
                        .form = across ? "_columns:" : "_rows:"};
}

static tensor *uniform(const char *name, const sweep_case *c, double low, double high)
{
    return tensor_fill_uniform(tensor_new(name, c->type, c->shape, c->layout), low, high);
}

static tensor *result(const char *name, const sweep_case *c, tensor *input)
{
    if (c->in_place)
        return input;
    return c->beta == 0 ? tensor_fill(tensor_new(name, c->type, c->shape, c->layout), NAN) : uniform(name, c, -1, 1);
}

/* Small tensors need not have the type of the large ones. */
static tensor *parameter(const char *name, const sweep_case *c, int axis)
{
    const dnnb_dtype type = one_in(2) ? c->type : DNNB_F32;
    return tensor_fill_uniform(tensor_new(name, type, SHAPE(c->shape.dims[axis]), PACKED), 0.5, 2);
}

static void check_sweep(test_call call, dnnb_stream *stream, const char *name, const char *form)
{
    check_call(&call, stream);
    CHECK_HAS(dnnb_stream_last_kernel(stream), name, form);
}

Test(halves, softmax)
{
    for (trial t = trials(2 * SWEEP_CASES); trial_next(&t);) {
        const sweep_case c = case_of(&t);
        dnnb_softmax_options options = DNNB_SOFTMAX_OPTIONS_INIT;
        options.algorithm = t.seed / SWEEP_CASES % 2 ? DNNB_SOFTMAX_LOG : DNNB_SOFTMAX_ACCURATE;
        options.beta = options.beta_dx = c.beta;
        tensor *x = uniform("x", &c, -4, 4);
        tensor_set(x, random_int(0, x->count - 1), ONE_OF(double, -INFINITY, NAN));
        check_sweep(softmax_forward_call(options, x, result("y", &c, x)), t.stream, "softmax", c.form);

        tensor *y = options.algorithm == DNNB_SOFTMAX_LOG ? uniform("y", &c, -9, -4) : uniform("y", &c, 0, 0.01);
        tensor *dy = uniform("dy", &c, -1, 1);
        check_sweep(softmax_backward_call(options, y, dy, result("dx", &c, one_in(2) ? y : dy)), t.stream,
                    "softmax_backward", c.form);
    }
}

Test(halves, layer_norm)
{
    for (trial t = trials(SWEEP_CASES); trial_next(&t);) {
        const sweep_case c = case_of(&t);
        dnnb_layer_norm_options options = DNNB_LAYER_NORM_OPTIONS_INIT;
        options.rms = one_in(4);
        options.beta = options.beta_dx = c.beta;
        const double centre = ONE_OF(double, 0, 50);
        tensor *x = uniform("x", &c, centre - 2, centre + 2), *again = tensor_clone(x), *dy = uniform("dy", &c, -1, 1);
        tensor *weight = one_in(4) ? NULL : parameter("weight", &c, 1);
        tensor *bias = one_in(3) ? NULL : parameter("bias", &c, 1);
        check_sweep(layer_norm_forward_call(options, x, weight, bias, result("y", &c, x)), t.stream, "layer_norm",
                    c.form);

        tensor *dx = result("dx", &c, one_in(2) ? again : dy), *dweight = parameter("dweight", &c, 1);
        const test_call call = layer_norm_backward_call(options, again, weight, dy, dx, dweight, tensor_clone(dweight));
        check_call(&call, t.stream);
        CHECK(ran_kernel(t.stream, "layer_norm_backward_split") || strstr(dnnb_stream_last_kernel(t.stream), c.form));
    }
}

Test(halves, cross_entropy)
{
    for (trial t = trials(SWEEP_CASES); trial_next(&t);) {
        const sweep_case c = case_of(&t);
        dnnb_cross_entropy_options options = DNNB_CROSS_ENTROPY_OPTIONS_INIT;
        options.reduction = DNNB_REDUCTION_NONE;
        options.label_smoothing = ONE_OF(double, 0, 0.1);
        options.beta_dlogits = c.beta;
        tensor *logits = uniform("logits", &c, -4, 4), *again = tensor_clone(logits);
        tensor *labels = tensor_new("labels", DNNB_S64, SHAPE(c.shape.dims[0]), PACKED);
        tensor_fill_uniform(labels, 0, (double)(c.shape.dims[1] - 1));
        tensor_set(labels, 0, (double)(c.shape.dims[1] - 1));
        tensor_set(labels, 1, one_in(2) ? 0 : (double)options.ignore_index);
        tensor *weights = one_in(2) ? NULL : parameter("weights", &c, 1);
        check_sweep(cross_entropy_forward_call(options, logits, labels, weights, parameter("loss", &c, 0)), t.stream,
                    "cross_entropy", c.form);
        tensor *dloss = parameter("dloss", &c, 0);
        check_sweep(cross_entropy_backward_call(options, again, labels, weights, dloss, result("dlogits", &c, again)),
                    t.stream, "cross_entropy_backward", c.form);
    }
}

Test(halves, activations)
{
    for (trial t = trials(SWEEP_CASES); trial_next(&t);) {
        const sweep_case c = case_of(&t);
        dnnb_activation_options options = DNNB_ACTIVATION_OPTIONS_INIT;
        options.activation = (int32_t)random_int(DNNB_ACTIVATION_NONE + 1, ACTIVATION_COUNT - 1);
        options.beta = options.beta_dx = c.beta;
        tensor *x = uniform("x", &c, -5, 5);
        tensor_set(x, x->count - 1, ONE_OF(double, NAN, INFINITY, -INFINITY));
        tensor *again = tensor_clone(x), *dy = uniform("dy", &c, -1, 1);
        check_sweep(activation_forward_call(options, x, result("y", &c, x)), t.stream, "activation", ":");
        check_sweep(activation_backward_call(options, again, dy, result("dx", &c, one_in(2) ? again : dy)), t.stream,
                    "activation_backward", ":");
    }
}

/* Quantized weights. Dots convert them in registers, and other products as they pack them. */
Test(halves, products_with_bytes)
{
    const dnnb_dtype types[] = {DNNB_F32, DNNB_BF16, DNNB_F16};
    for (trial t = trials(96); trial_next(&t);) {
        const int64_t m = t.seed % 4 ? random_int(1, 8) : random_int(9, 80), k = random_int(200, 500),
                      n = random_int(65, 200);
        const bool has_rows_of_terms = !one_in(3);
        dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
        options.alpha = 1.0 / 128;
        options.beta = random_beta();
        tensor *x = random_input("x", types[t.seed % 3], SHAPE(m, k));
        tensor_set(x, random_int(0, x->count - 1), ONE_OF(double, 0, NAN, INFINITY));
        const int layout = (has_rows_of_terms ? TRANSPOSED : PACKED) | ONE_OF(int, PACKED, PADDED);
        tensor *w = tensor_fill_random(tensor_new("w", one_in(5) ? DNNB_U8 : DNNB_S8, SHAPE(k, n), layout));
        const test_call call =
            matmul_forward_call(options, x, w, random_output("y", DNNB_F32, SHAPE(m, n), options.beta));
        CHECK_OK(dnnb_stream_set_route(t.stream, DNNB_ROUTE_OWN));
        check_call(&call, t.stream);
        if (has_rows_of_terms && m <= 4)
            CHECK_HAS(dnnb_stream_last_kernel(t.stream), "dnnb:gemm_dots");
    }
}

/* As in decoding: too few rows to repay packing the weights, which lie either way round. */
Test(halves, products_of_one_to_three_rows)
{
    for (trial t = trials(72); trial_next(&t);) {
        const dnnb_dtype type = t.seed % 2 ? DNNB_F16 : DNNB_BF16;
        const bool has_dots = t.seed / 2 % 2;
        const int64_t m = 1 + t.seed % 3, k = random_int(200, 500), n = one_in(12) ? 1501 : random_int(65, 200);
        dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
        options.alpha = random_alpha();
        options.beta = random_beta();
        tensor *x = random_input("x", one_in(2) ? type : DNNB_F32, SHAPE(m, k));
        const int layout = (has_dots ? TRANSPOSED : PACKED) | ONE_OF(int, PACKED, PADDED);
        tensor *w = tensor_fill_random(tensor_new("w", type, SHAPE(k, n), layout));
        tensor_set(w, random_int(0, w->count - 1), ONE_OF(double, NAN, INFINITY));
        tensor *y = random_output("y", one_in(2) ? type : DNNB_F32, SHAPE(m, n), options.beta);
        const test_call call = matmul_forward_call(options, x, w, y);
        CHECK_OK(dnnb_stream_set_route(t.stream, DNNB_ROUTE_AUTO));
        check_call(&call, t.stream);
        CHECK_HAS(dnnb_stream_last_kernel(t.stream), has_dots ? "dnnb:gemm_dots" : "dnnb:gemm:");
    }
}
