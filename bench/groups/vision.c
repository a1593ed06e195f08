/* The layers of ResNet, MobileNetV2 and ConvNeXt on 224-pixel images, each forward plus backward. The group "passes"
   takes the convolutions apart, and times both of dnnb's routes. A layer that Winograd's method can take is timed under
   the default, and again with that permitted, as a case with "-winograd" in its name. */
#include <inttypes.h>

#include "operands/vision.h"
#include "peers/onednn.h"

enum { CONVOLUTION = 1, THREE_BY_THREE = 2, DEPTHWISE = 4, NORM_OR_POOLING = 8, F32 = 16, BF16 = 32, WINOGRAD = 64 };
enum { BATCH = 16 };

typedef struct {
    const char *network;
    int64_t in, out, size, taps, stride, groups;
} convolution_shape;

static const convolution_shape convolutions[] = {
    {"resnet", 3, 64, 224, 7, 2, 1},        {"resnet", 64, 64, 56, 3, 1, 1},
    {"resnet", 128, 128, 28, 3, 1, 1},      {"resnet", 256, 256, 14, 3, 1, 1},
    {"resnet", 512, 512, 7, 3, 1, 1},       {"resnet", 64, 128, 56, 3, 2, 1},
    {"resnet", 256, 512, 14, 3, 2, 1},      {"resnet", 128, 256, 28, 1, 2, 1},
    {"resnet", 256, 64, 56, 1, 1, 1},       {"resnet", 256, 1024, 14, 1, 1, 1},
    {"resnext", 256, 256, 28, 3, 1, 32},    {"mobilenet", 3, 32, 224, 3, 2, 1},
    {"mobilenet", 24, 144, 56, 1, 1, 1},    {"mobilenet", 960, 160, 7, 1, 1, 1},
    {"mobilenet", 144, 144, 56, 3, 1, 144}, {"mobilenet", 96, 96, 112, 3, 2, 96},
    {"mobilenet", 576, 576, 14, 3, 1, 576}, {"convnext", 3, 96, 224, 4, 4, 1},
    {"convnext", 192, 384, 28, 2, 2, 1},    {"convnext", 192, 192, 28, 7, 1, 192},
    {"convnext", 768, 768, 7, 7, 1, 768}};

static const int64_t norms[][2] = {{64, 112}, {64, 56}, {144, 56}, {256, 14}, {960, 7}}; /* channels and size */

typedef struct {
    dnnb_pooling_mode mode;
    int64_t channels, size, window, stride;
} pooling_shape;

static const pooling_shape poolings[] = {{DNNB_POOLING_MAX, 64, 112, 3, 2},
                                         {DNNB_POOLING_MAX, 128, 56, 2, 2},
                                         {DNNB_POOLING_AVERAGE, 256, 28, 2, 2},
                                         {DNNB_POOLING_AVERAGE, 192, 35, 3, 1},
                                         {DNNB_POOLING_AVERAGE, 1280, 7, 0, 0}};

typedef struct {
    dnnb_dtype type;
    bool is_channels_last;
} format;

static const char *layout_name(format of)
{
    return of.is_channels_last ? "nhwc" : "nchw";
}

static tensor new_image(format of, int64_t count, int64_t channels, int64_t size)
{
    const int64_t *strides = of.is_channels_last ? LIST(channels * size * size, 1, channels * size, channels) : NULL;
    return tensor_strided(of.type, SHAPE(count, channels, size, size), strides);
}

static void tag(format of, unsigned tags)
{
    case_tag(tags | (of.type == DNNB_BF16 ? BF16 : F32));
}

static void run_convolution(const contender *self)
{
    const convolution *t = self->state;
    dnnb_convolution_options options = DNNB_CONVOLUTION_OPTIONS_INIT;
    options.groups = t->groups;
    options.algorithm = (int32_t)t->algorithm;
    for (int i = 0; i < 2; i++) {
        options.stride[i] = t->stride;
        options.padding_before[i] = options.padding_after[i] = t->padding;
    }
    const dnnb_input x = as_input(t->x), w = as_input(t->w);
    if (t->passes & FORWARD)
        must(dnnb_convolution_forward(self->stream, &options, x, w, DNNB_NO_INPUT, as_output(t->y), DNNB_NO_OUTPUT));
    if (t->passes != FORWARD)
        must(dnnb_convolution_backward(self->stream, &options, x, w, DNNB_NO_INPUT, as_input(t->dy),
                                       t->passes & DATA ? as_output(t->dx) : DNNB_NO_OUTPUT,
                                       t->passes & WEIGHTS ? as_output(t->dw) : DNNB_NO_OUTPUT, DNNB_NO_OUTPUT));
}

static convolution new_convolution(format of, convolution_shape s, unsigned passes)
{
    convolution t = {.stride = s.stride, .padding = s.taps % 2 ? s.taps / 2 : 0, .groups = s.groups, .passes = passes};
    const int64_t outputs = (s.size + 2 * t.padding - s.taps) / s.stride + 1, window = s.taps * s.taps;
    t.x = new_image(of, BATCH, s.in, s.size);
    t.dx = new_image(of, BATCH, s.in, s.size);
    t.w = new_image(of, s.out, s.in / s.groups, s.taps);
    t.dw = new_image(of, s.out, s.in / s.groups, s.taps);
    t.y = new_image(of, BATCH, s.out, outputs);
    t.dy = new_image(of, BATCH, s.out, outputs);
    if (passes & FORWARD)
        case_result(t.y, s.in / s.groups * window);
    if (passes & DATA)
        case_result(t.dx, s.out / s.groups * window);
    if (passes & WEIGHTS)
        case_result(t.dw, BATCH * outputs * outputs);
    return t;
}

static bool suits_winograd(format of, convolution_shape s)
{
    return of.type == DNNB_F32 && s.taps == 3 && s.stride == 1 && s.groups == 1;
}

static void compete_algorithm(format of, convolution_shape s, unsigned passes, dnnb_convolution_algorithm algorithm)
{
    const bool is_winograd = algorithm == DNNB_CONVOLUTION_WINOGRAD;
    static const char *const pass_names[] = {[FORWARD] = "/y", [DATA] = "/dx", [WEIGHTS] = "/dw", [ALL_PASSES] = ""};
    if (!case_begin("%s/%s/%s/%s-%" PRId64 "-%" PRId64 "-%" PRId64 "px-k%" PRId64 "s%" PRId64 "g%" PRId64 "%s%s",
                    passes == ALL_PASSES ? "vision" : "passes", dnnb_dtype_name(of.type), layout_name(of), s.network,
                    s.in, s.out, s.size, s.taps, s.stride, s.groups, is_winograd ? "-winograd" : "",
                    pass_names[passes]))
        return;
    convolution t = new_convolution(of, s, passes);
    t.algorithm = algorithm;
    const int64_t pixels = dnnb_desc_elements(t.y.desc) / s.out;
    const double flops = 2 * (double)(pixels * dnnb_desc_elements(t.w.desc)) * __builtin_popcount(passes);
    case_flops(flops);
    const unsigned kind = suits_winograd(of, s) ? THREE_BY_THREE : s.groups == s.in ? DEPTHWISE : 0;
    tag(of, is_winograd ? WINOGRAD : CONVOLUTION | kind);
    case_add_dnnb("dnnb", DNNB_ROUTE_AUTO, run_convolution, &t);
    if (passes != ALL_PASSES) {
        case_add_dnnb("own route", DNNB_ROUTE_OWN, run_convolution, &t);
        case_add_dnnb("its route", DNNB_ROUTE_ONEDNN, run_convolution, &t);
    }
    add_onednn_convolution(&t, false);
    if (of.is_channels_last)
        add_onednn_convolution(&t, true);
    if (WITH_PYTORCH)
        add_pytorch_convolution(&t);
    case_add_peak(flops);
    case_run();
}

static void compete_convolution(format of, convolution_shape s, unsigned passes)
{
    compete_algorithm(of, s, passes, DNNB_CONVOLUTION_AUTO);
    if (suits_winograd(of, s))
        compete_algorithm(of, s, passes, DNNB_CONVOLUTION_WINOGRAD);
}

static void run_batch_norm(const contender *self)
{
    const batch_norm *t = self->state;
    const dnnb_input x = as_input(t->x), weight = as_input(t->weight);
    must(dnnb_batch_norm_forward(self->stream, NULL, x, weight, as_input(t->bias), DNNB_NO_INPUT, as_output(t->y),
                                 DNNB_NO_OUTPUT, DNNB_NO_OUTPUT, as_output(t->mean), as_output(t->rstd)));
    must(dnnb_batch_norm_backward(self->stream, NULL, x, weight, as_input(t->mean), as_input(t->rstd), DNNB_NO_INPUT,
                                  as_input(t->dy), as_output(t->dx), as_output(t->dweight), as_output(t->dbias),
                                  DNNB_NO_OUTPUT));
}

static void compete_batch_norm(format of, int64_t channels, int64_t size)
{
    if (!case_begin("vision/%s/%s/batch-norm-%" PRId64 "-%" PRId64 "px", dnnb_dtype_name(of.type), layout_name(of),
                    channels, size))
        return;
    batch_norm t;
    tensor *const images[] = {&t.x, &t.y, &t.dy, &t.dx};
    tensor *const vectors[] = {&t.weight, &t.bias, &t.mean, &t.rstd, &t.dweight, &t.dbias};
    for (size_t i = 0; i < COUNT(images); i++)
        *images[i] = new_image(of, BATCH, channels, size);
    for (size_t i = 0; i < COUNT(vectors); i++)
        *vectors[i] = tensor_f32(SHAPE(channels));
    const double bytes = 5 * tensor_bytes(t.x);
    case_bytes(bytes);
    tag(of, NORM_OR_POOLING);
    const tensor results[] = {t.y, t.dx, t.dweight, t.dbias};
    for (size_t i = 0; i < COUNT(results); i++)
        case_result(results[i], BATCH * size * size);
    case_add_dnnb("dnnb", DNNB_ROUTE_AUTO, run_batch_norm, &t);
    add_onednn_batch_norm(&t, false);
    add_onednn_batch_norm(&t, true);
    if (WITH_PYTORCH)
        add_pytorch_batch_norm(&t);
    case_add_copy(bytes);
    case_run();
}

static void run_pooling(const contender *self)
{
    const pooling *t = self->state;
    dnnb_pooling_options options = DNNB_POOLING_OPTIONS_INIT;
    options.mode = t->indices.desc ? DNNB_POOLING_MAX : DNNB_POOLING_AVERAGE;
    for (int i = 0; i < 2; i++) {
        options.window[i] = t->window;
        options.stride[i] = t->stride;
        options.padding_before[i] = options.padding_after[i] = t->padding;
    }
    must(dnnb_pooling_forward(self->stream, &options, as_input(t->x), as_output(t->y), as_output(t->indices)));
    must(dnnb_pooling_backward(self->stream, &options, as_input(t->x), as_input(t->indices), as_input(t->dy),
                               as_output(t->dx)));
}

static void compete_pooling(format of, pooling_shape s)
{
    if (!case_begin("vision/%s/%s/%s-pool-%" PRId64 "-%" PRId64 "px-k%" PRId64 "s%" PRId64, dnnb_dtype_name(of.type),
                    layout_name(of), s.mode == DNNB_POOLING_MAX ? "max" : "average", s.channels, s.size, s.window,
                    s.stride))
        return;
    pooling t = {.window = s.window, .stride = s.stride, .padding = s.window % 2 ? s.window / 2 : 0};
    const int64_t outputs = s.window ? (s.size + 2 * t.padding - s.window) / s.stride + 1 : 1;
    t.x = new_image(of, BATCH, s.channels, s.size);
    t.dx = new_image(of, BATCH, s.channels, s.size);
    t.y = new_image(of, BATCH, s.channels, outputs);
    t.dy = new_image(of, BATCH, s.channels, outputs);
    if (s.mode == DNNB_POOLING_MAX)
        t.indices = tensor_zeros(DNNB_S32, 4, dnnb_desc_dims(t.y.desc), dnnb_desc_strides(t.y.desc));
    const double bytes = 2 * (tensor_bytes(t.x) + tensor_bytes(t.y));
    case_bytes(bytes);
    tag(of, NORM_OR_POOLING);
    case_result(t.y, s.size);
    case_result(t.dx, s.size);
    if (of.type == DNNB_BF16) /* PyTorch adds up dx in bf16 */
        case_rounds_to_bf16();
    case_add_dnnb("dnnb", DNNB_ROUTE_AUTO, run_pooling, &t);
    add_onednn_pooling(&t, false);
    add_onednn_pooling(&t, true);
    if (WITH_PYTORCH)
        add_pytorch_pooling(&t);
    case_add_copy(bytes);
    case_run();
}

/* bf16 comes last, so a CPU without it stops early. */
static const format formats[] = {{DNNB_F32, false}, {DNNB_F32, true}, {DNNB_BF16, false}, {DNNB_BF16, true}};

static void run_layers(void)
{
    for (size_t f = 0; f < COUNT(formats) && cpu_computes(formats[f].type); f++) {
        for (size_t i = 0; i < COUNT(convolutions); i++)
            compete_convolution(formats[f], convolutions[i], ALL_PASSES);
        for (size_t i = 0; i < COUNT(norms); i++)
            compete_batch_norm(formats[f], norms[i][0], norms[i][1]);
        for (size_t i = 0; i < COUNT(poolings); i++)
            compete_pooling(formats[f], poolings[i]);
    }
}

static void run_passes(void)
{
    for (size_t f = 0; f < COUNT(formats) && cpu_computes(formats[f].type); f++)
        for (size_t i = 0; i < COUNT(convolutions); i++)
            for (unsigned pass = FORWARD; pass <= WEIGHTS; pass *= 2)
                compete_convolution(formats[f], convolutions[i], pass);
}

/* clang-format off */
#define PEERS {"onednn", "as it lies", "pytorch"}
/* clang-format on */

static const summary summaries[] = {
    {"f32 convolutions, default algorithm", CONVOLUTION | F32, PEERS},
    {"f32 3 x 3 convolutions at stride 1, default algorithm", THREE_BY_THREE, PEERS},
    {"f32 3 x 3 convolutions at stride 1, `DNNB_CONVOLUTION_WINOGRAD`", WINOGRAD, PEERS},
    {"f32 depthwise convolutions, default algorithm", DEPTHWISE | F32, PEERS},
    {"bf16 convolutions, default algorithm", CONVOLUTION | BF16, PEERS},
    {"bf16 depthwise convolutions, default algorithm", DEPTHWISE | BF16, PEERS},
    {"f32 batch norm and pooling", NORM_OR_POOLING | F32, PEERS},
    {"bf16 batch norm and pooling", NORM_OR_POOLING | BF16, PEERS},
};

__attribute__((constructor)) static void register_groups(void)
{
    static const group layers = {.name = "vision",
                                 .position = 84,
                                 .run_cases = run_layers,
                                 .summaries = summaries,
                                 .summary_count = COUNT(summaries)};
    static const group passes = {.name = "passes", .position = 85, .on_request = true, .run_cases = run_passes};
    group_register(&layers);
    group_register(&passes);
}
