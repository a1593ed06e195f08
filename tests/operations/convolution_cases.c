/* Random convolutions, for the suite and for the campaign. */
#include "campaign.h"
#include "convolution.h"

typedef struct {
    dnnb_convolution_options options;
    tensor_shape x, w, y;
} layer;

/* What a layer is drawn within. */
typedef struct {
    int space;
    int64_t batch, groups, in, out; /* in and out count a group's channels */
    int64_t max_size, taps;         /* along each dimension; 0 taps stands for any window, and others for a usual one */
    bool is_transposed;
    bool has_long_window; /* along one dimension, whatever max_size and taps say */
} outline;

static void draw_dimension(const outline *of, int i, layer *l)
{
    dnnb_convolution_options *o = &l->options;
    const bool is_usual = of->taps != 0;
    const int64_t taps = is_usual ? of->taps : random_log_int(1, of->space == 3 ? 4 : 8);
    if (is_usual) {
        o->stride[i] = i > 0 ? o->stride[0] : one_in(4) ? 2 : 1;
        o->padding_before[i] = one_in(4) ? 0 : taps / 2;
        o->padding_after[i] = one_in(6) ? (taps - 1) / 2 : o->padding_before[i];
    } else {
        o->stride[i] = ONE_OF(int64_t, 1, 1, 1, 2, 2, 3, 9);
        o->dilation[i] = ONE_OF(int64_t, 1, 1, 1, 1, 2, 3, 7);
        o->padding_before[i] = ONE_OF(int64_t, 0, 0, 1, 1, 2, 3, 8);
        o->padding_after[i] = one_in(2) ? o->padding_before[i] : ONE_OF(int64_t, 0, 0, 1, 2, 5);
    }
    if (o->transposed)
        o->output_padding[i] = random_int(0, (o->stride[i] > o->dilation[i] ? o->stride[i] : o->dilation[i]) - 1);

    const int64_t span = (taps - 1) * o->dilation[i] + 1, padding = o->padding_before[i] + o->padding_after[i];
    int64_t size = is_usual ? random_int(of->max_size / 2 + 1, of->max_size) : random_int(1, of->max_size);
    while (o->transposed ? (size - 1) * o->stride[i] + span <= padding : size + padding < span)
        size += random_int(1, 3);
    l->x = shape_append(l->x, size);
    l->w = shape_append(l->w, taps);
}

/* A window that is long beside x, so that most or all of its places reach into the padding. */
static void draw_long_dimension(int i, layer *l)
{
    dnnb_convolution_options *o = &l->options;
    const int64_t taps = one_in(2) ? random_int(2, 7) : random_int(2, 40);
    o->stride[i] = random_log_int(1, 16);
    o->dilation[i] = one_in(2) ? 1 : random_log_int(1, 40 / taps + 1);
    const int64_t span = (taps - 1) * o->dilation[i] + 1;
    o->padding_before[i] = one_in(3) ? span / 2 : random_int(0, span - 1);
    o->padding_after[i] = one_in(2) ? o->padding_before[i] : random_int(0, span - 1);
    if (o->transposed)
        o->output_padding[i] = random_int(0, o->stride[i] - 1);

    const int64_t wide = span + random_log_int(1, 100) - 1, padding = o->padding_before[i] + o->padding_after[i];
    l->x = shape_append(l->x, o->transposed ? (wide + padding - span) / o->stride[i] + 2 : wide);
    l->w = shape_append(l->w, taps);
}

static double work_of(const layer *l)
{
    const tensor_shape narrow = l->options.transposed ? l->x : l->y;
    const double products =
        (double)(narrow.dims[0] * shape_product(narrow, 2, narrow.rank)) * (double)shape_count(l->w);
    return products + 20 * (double)(shape_count(l->x) + shape_count(l->y));
}

static layer draw_layer(outline of)
{
    layer l = {.options = DNNB_CONVOLUTION_OPTIONS_INIT, .x = SHAPE(of.batch, of.groups * of.in)};
    l.w = of.is_transposed ? SHAPE(of.groups * of.in, of.out) : SHAPE(of.groups * of.out, of.in);
    l.options.groups = of.groups;
    l.options.transposed = of.is_transposed;
    l.options.algorithm = ONE_OF(int32_t, DNNB_CONVOLUTION_AUTO, DNNB_CONVOLUTION_DIRECT, DNNB_CONVOLUTION_WINOGRAD);
    const int long_dimension = of.has_long_window ? (int)random_int(0, of.space - 1) : -1;
    for (int i = 0; i < of.space; i++) {
        if (i == long_dimension)
            draw_long_dimension(i, &l);
        else
            draw_dimension(&of, i, &l);
    }
    l.y = convolved_shape(&l.options, l.x, l.w);
    return l;
}

static layer affordable_layer(outline (*draw)(void), double max_work)
{
    layer l = draw_layer(draw());
    while (work_of(&l) > max_work)
        l = draw_layer(draw());
    return l;
}

static outline small_outline(void)
{
    outline of = {.space = (int)random_int(1, 3), .batch = random_int(1, 3), .groups = 1, .is_transposed = one_in(3)};
    of.groups = one_in(2) ? 1 : random_log_int(2, 20);
    of.in = random_log_int(1, of.groups > 1 ? 4 : 20);
    of.out = random_log_int(1, of.groups > 1 ? 4 : 20);
    of.max_size = of.space == 1 ? 30 : 7;
    if (one_in(20))
        *(one_in(2) ? &of.batch : one_in(2) ? &of.in : &of.out) = 0;
    return of;
}

/* One for each method. */
static outline large_outline(void)
{
    outline of = {.space = 2, .batch = random_int(1, 3), .groups = 1, .is_transposed = one_in(4)};
    switch (random_int(0, 3)) {
    case 0:
        of.in = random_int(16, 40);
        of.out = random_int(16, 40);
        of.max_size = 14;
        of.taps = 3;
        return of;
    case 1:
        of.groups = random_int(8, 70);
        of.in = of.out = one_in(3) ? 2 : 1;
        of.max_size = 24;
        of.taps = ONE_OF(int64_t, 0, 3, 5);
        return of;
    case 2:
        of.in = 3;
        of.out = random_int(8, 24);
        of.max_size = 36;
        of.taps = ONE_OF(int64_t, 3, 7);
        return of;
    default:
        of.space = (int)random_int(1, 3);
        of.groups = random_int(1, 2);
        of.in = random_int(8, 70);
        of.out = random_int(8, 70);
        of.max_size = of.space == 1 ? 300 : 12;
        of.taps = one_in(3);
        return of;
    }
}

static layer random_layer(call_size size)
{
    layer l = size == SMALL_CALL ? affordable_layer(small_outline, 1e5) : affordable_layer(large_outline, 3e6);
    l.options.beta = random_beta();
    l.options.beta_dx = random_beta();
    l.options.beta_dw = random_beta();
    l.options.beta_dbias = random_beta();
    l.options.activation = (int32_t)(one_in(2) ? DNNB_ACTIVATION_NONE : random_activation());
    l.options.negative_slope = random_negative_slope();
    l.options.alpha_dw = one_in(6) ? random_alpha() : 0;
    l.options.alpha_dbias = one_in(6) ? random_alpha() : 0;
    return l;
}

static test_call draw_forward(call_size size)
{
    const layer l = random_layer(size);
    tensor *x = random_input("x", random_float_type(), l.x), *w = random_input("w", random_float_type(), l.w);
    tensor *bias = one_in(3) ? NULL : random_input("bias", random_float_type(), SHAPE(l.y.dims[1]));
    tensor *y = random_output("y", random_float_type(), l.y, l.options.beta);
    tensor *z = one_in(3) ? random_output("z", random_float_type(), l.y, 0) : NULL;
    return convolution_forward_call(l.options, x, w, bias, y, z);
}

static test_call draw_backward(call_size size)
{
    const layer l = random_layer(size);
    backward_tensors t;
    t.x = random_input("x", random_float_type(), l.x);
    t.w = random_input("w", random_float_type(), l.w);
    t.z = l.options.activation == DNNB_ACTIVATION_NONE ? NULL : random_input("z", random_float_type(), l.y);
    t.dy = random_input("dy", random_float_type(), l.y);
    t.dx = random_gradient("dx", l.x, l.options.beta_dx);
    t.dw = random_gradient("dw", l.w, l.options.beta_dw);
    t.dbias = random_gradient("dbias", SHAPE(l.y.dims[1]), l.options.beta_dbias);
    return convolution_backward_call(l.options, t);
}

/* oneDNN gets only single groups. Its kernels go by whole vectors of channels, and treat a first layer's few apart. */
static int64_t campaign_channels(void)
{
    return one_in(3) ? 8 * random_log_int(1, 16) : random_log_int(1, one_in(8) ? 600 : 70);
}

static outline campaign_outline(void)
{
    outline of = {.space = ONE_OF(int, 1, 2, 2, 2, 3), .batch = random_log_int(1, one_in(8) ? 70 : 5)};
    of.groups = one_in(6) ? random_log_int(2, 40) : 1;
    of.in = of.groups > 1 ? random_log_int(1, 8) : campaign_channels();
    of.out = of.groups > 1 ? random_log_int(1, 8) : campaign_channels();
    of.max_size = random_log_int(2, of.space == 1 ? 20000 : of.space == 2 ? 120 : 16);
    of.taps = ONE_OF(int64_t, 0, 0, 0, 1, 1, 2, 3, 3, 5, 7);
    of.is_transposed = one_in(5);
    return of;
}

/* oneDNN generates special code for the outputs near the padding. */
static outline long_window_outline(void)
{
    return (outline){.space = (int)random_int(1, 3),
                     .batch = random_int(1, 2),
                     .groups = 1,
                     .in = one_in(2) ? 16 * random_int(1, 2) : random_log_int(1, 20),
                     .out = one_in(2) ? 16 * random_int(1, 2) : random_log_int(1, 20),
                     .max_size = random_int(3, 8),
                     .taps = ONE_OF(int64_t, 1, 1, 2, 3),
                     .is_transposed = one_in(8),
                     .has_long_window = true};
}

/* As oneDNN gets on every CPU. */
static outline everyday_outline(void)
{
    return (outline){.space = 2,
                     .batch = random_int(1, 4),
                     .groups = 1,
                     .in = one_in(6) ? 3 : 16 * random_int(1, 4),
                     .out = 16 * random_int(1, 4),
                     .max_size = random_int(4, 16),
                     .taps = ONE_OF(int64_t, 1, 3, 3, 5)};
}

/* As large as the automatic route gives to oneDNN. */
static outline heavy_outline(void)
{
    const int64_t taps = ONE_OF(int64_t, 1, 3, 3, 5);
    return (outline){.space = 2,
                     .batch = random_int(2, 4),
                     .groups = 1,
                     .in = 16 * (random_int(15, 25) / taps),
                     .out = 16 * (random_int(15, 25) / taps),
                     .max_size = 32,
                     .taps = taps};
}

/* With channels enough that scaling pays, in Winograd's products or in that of the patches. */
static outline scaled_outline(void)
{
    const int64_t taps = ONE_OF(int64_t, 1, 3, 3, 3, 5), least = taps == 1 ? 200 : 64;
    return (outline){.space = 2,
                     .batch = random_int(1, 2),
                     .groups = 1,
                     .in = least + (one_in(2) ? 0 : random_int(1, 32)),
                     .out = least + random_int(0, 32),
                     .max_size = 20,
                     .taps = taps,
                     .is_transposed = one_in(4)};
}

static layer sized_layer(void)
{
    if (campaign_aims_at_scaling())
        return affordable_layer(scaled_outline, 2e7);
    outline (*const draw)(void) = one_in(4) ? everyday_outline : one_in(3) ? long_window_outline : campaign_outline;
    return one_in(400) ? affordable_layer(heavy_outline, 2e8) : affordable_layer(draw, one_in(10) ? 1e7 : 2e6);
}

static layer campaign_layer(void)
{
    layer l = sized_layer();
    l.options.beta = campaign_beta();
    l.options.beta_dx = campaign_beta();
    l.options.beta_dw = campaign_beta();
    l.options.beta_dbias = campaign_beta();
    l.options.activation = one_in(4) ? DNNB_ACTIVATION_RELU : DNNB_ACTIVATION_NONE;
    return l;
}

static test_call campaign_forward(void)
{
    const layer l = campaign_layer();
    const dnnb_dtype type = campaign_float_type(), result = one_in(3) ? DNNB_F32 : type;
    tensor *x = campaign_vary(campaign_image("x", type, l.x, 1)), *w = campaign_vary(campaign_image("w", type, l.w, 1));
    campaign_add_non_finite(one_in(2) ? x : w);
    tensor *bias = one_in(2) ? NULL : campaign_input("bias", result, SHAPE(l.y.dims[1]));
    tensor *y = campaign_image("y", result, l.y, l.options.beta);
    return convolution_forward_call(l.options, x, w, bias, y, one_in(6) ? campaign_image("z", result, l.y, 0) : NULL);
}

static test_call campaign_backward(void)
{
    const layer l = campaign_layer();
    const dnnb_dtype type = campaign_float_type(), result = one_in(3) ? DNNB_F32 : type;
    backward_tensors t;
    t.x = campaign_vary(campaign_image("x", type, l.x, 1));
    t.w = campaign_vary(campaign_image("w", type, l.w, 1));
    t.z = l.options.activation == DNNB_ACTIVATION_NONE ? NULL : campaign_image("z", type, l.y, 1);
    t.dy = campaign_vary(campaign_image("dy", type, l.y, 1));
    t.dx = one_in(3) ? NULL : campaign_image("dx", result, l.x, l.options.beta_dx);
    t.dw = t.dx && one_in(2) ? NULL : campaign_image("dw", result, l.w, l.options.beta_dw);
    t.dbias = one_in(2) ? NULL : campaign_output("dbias", result, SHAPE(l.y.dims[1]), l.options.beta_dbias);
    campaign_add_non_finite(t.dy);
    campaign_add_non_finite(one_in(2) ? t.x : t.w);
    return convolution_backward_call(l.options, t);
}

__attribute__((constructor)) static void enlist(void)
{
    static operation forward = {.name = "dnnb_convolution_forward",
                                .draw = draw_forward,
                                .campaign = {.draw = campaign_forward, .weight = 3, .reaches_onednn = true}};
    static operation backward = {.name = "dnnb_convolution_backward",
                                 .draw = draw_backward,
                                 .campaign = {.draw = campaign_backward, .weight = 4, .reaches_onednn = true}};
    operation_enlist(&forward);
    operation_enlist(&backward);
}
