/* Resampling, PReLU and local response norm in f32, each forward plus backward, with channels first and last. */
#include "operands/resampling.h"

#include <inttypes.h>

enum { RESAMPLING = 1, PRELU = 2, NORM = 4 };
enum { BATCH = 4 };

typedef struct {
    dnnb_resample_mode mode;
    int dimensions;
    int64_t channels, size, output_size;
} resampling_shape;

static const resampling_shape resamplings[] = {
    {DNNB_RESAMPLE_NEAREST, 1, 128, 512, 2048}, {DNNB_RESAMPLE_LINEAR, 1, 128, 2048, 1024},
    {DNNB_RESAMPLE_NEAREST, 2, 128, 32, 64},    {DNNB_RESAMPLE_NEAREST_EXACT, 2, 64, 96, 48},
    {DNNB_RESAMPLE_LINEAR, 2, 128, 32, 64},     {DNNB_RESAMPLE_LINEAR, 2, 21, 17, 129},
    {DNNB_RESAMPLE_LINEAR, 2, 32, 96, 64},      {DNNB_RESAMPLE_NEAREST, 3, 32, 12, 24},
    {DNNB_RESAMPLE_LINEAR, 3, 16, 12, 24}};

static const int64_t prelus[][2] = {{64, 112}, {256, 14}}; /* channels and size */

static const char *layout_name(bool is_channels_last)
{
    return is_channels_last ? "last" : "first";
}

static tensor new_images(bool is_channels_last, int dimensions, int64_t channels, int64_t size)
{
    const int64_t dims[] = {BATCH, channels, size, size, size};
    int64_t strides[COUNT(dims)] = {channels, 1};
    for (int axis = dimensions + 1; axis >= 2; axis--) {
        strides[axis] = strides[0];
        strides[0] *= size;
    }
    return tensor_strided(DNNB_F32, dimensions + 2, dims, is_channels_last ? strides : NULL);
}

static void run_resampling(const contender *self)
{
    const resampling *t = self->state;
    dnnb_resample_options options = DNNB_RESAMPLE_OPTIONS_INIT;
    options.mode = (int32_t)t->mode;
    must(dnnb_resample_forward(self->stream, &options, as_input(t->x), as_output(t->y)));
    must(dnnb_resample_backward(self->stream, &options, as_input(t->dy), as_output(t->dx)));
}

static void compete_resampling(bool is_channels_last, resampling_shape s)
{
    if (!case_begin("resampling/%s/%s-%dd-%" PRId64 "-%" PRId64 "to%" PRId64, layout_name(is_channels_last),
                    s.mode == DNNB_RESAMPLE_LINEAR ? "linear" : "nearest", s.dimensions, s.channels, s.size,
                    s.output_size))
        return;
    resampling t = {.x = new_images(is_channels_last, s.dimensions, s.channels, s.size),
                    .y = new_images(is_channels_last, s.dimensions, s.channels, s.output_size),
                    .mode = s.mode};
    t.dx = tensor_like(t.x);
    t.dy = tensor_like(t.y);
    const double bytes = 2 * (tensor_bytes(t.x) + tensor_bytes(t.y));
    case_bytes(bytes);
    case_tag(RESAMPLING);
    /* The peers' coordinates are f32, so their weights are off by about size epsilons, as a sum of size^2 terms is. */
    const int64_t terms = s.mode == DNNB_RESAMPLE_LINEAR ? s.size * s.size : s.size;
    case_result(t.y, terms);
    case_result(t.dx, terms);
    case_add_dnnb("dnnb", DNNB_ROUTE_AUTO, run_resampling, &t);
    add_onednn_resampling(&t, false);
    add_onednn_resampling(&t, true);
    if (WITH_PYTORCH)
        add_pytorch_resampling(&t);
    case_add_copy(bytes);
    case_run();
}

static void run_prelu(const contender *self)
{
    const prelu_layer *t = self->state;
    must(dnnb_prelu_forward(self->stream, NULL, as_input(t->x), as_input(t->slope), as_output(t->y)));
    must(dnnb_prelu_backward(self->stream, NULL, as_input(t->x), as_input(t->slope), as_input(t->dy), as_output(t->dx),
                             as_output(t->dslope)));
}

static void compete_prelu(bool is_channels_last, int64_t channels, int64_t size)
{
    if (!case_begin("resampling/%s/prelu-%" PRId64 "-%" PRId64 "px", layout_name(is_channels_last), channels, size))
        return;
    const tensor x = new_images(is_channels_last, 2, channels, size), slope = tensor_f32(SHAPE(1, channels, 1, 1));
    prelu_layer t = {x, slope, tensor_like(x), tensor_like(x), tensor_like(x), tensor_like(slope)};
    const double bytes = 5 * tensor_bytes(x);
    case_bytes(bytes);
    case_tag(PRELU);
    case_result(t.y, 1);
    case_result(t.dx, 1);
    case_result(t.dslope, BATCH * size * size);
    case_add_dnnb("dnnb", DNNB_ROUTE_AUTO, run_prelu, &t);
    add_onednn_prelu(&t, false);
    add_onednn_prelu(&t, true);
    if (WITH_PYTORCH)
        add_pytorch_prelu(&t);
    case_add_copy(bytes);
    case_run();
}

static void run_norm(const contender *self)
{
    const response_norm *t = self->state;
    must(dnnb_local_response_norm_forward(self->stream, &t->options, as_input(t->x), as_output(t->y)));
    must(dnnb_local_response_norm_backward(self->stream, &t->options, as_input(t->x), as_input(t->dy),
                                           as_output(t->dx)));
}

static void compete_norm(bool is_channels_last, int64_t channels, int64_t size)
{
    if (!case_begin("resampling/%s/response-norm-%" PRId64 "-%" PRId64 "px", layout_name(is_channels_last), channels,
                    size))
        return;
    const tensor x = new_images(is_channels_last, 2, channels, size);
    response_norm t = {x, tensor_like(x), tensor_like(x), tensor_like(x), DNNB_LOCAL_RESPONSE_NORM_OPTIONS_INIT};
    t.options.scale = 1; /* under the default, y is so near x that a wrong window would pass */
    const double bytes = 5 * tensor_bytes(x);
    case_bytes(bytes);
    case_tag(NORM);
    case_result(t.y, t.options.window);
    case_result(t.dx, t.options.window * t.options.window);
    case_add_dnnb("dnnb", DNNB_ROUTE_AUTO, run_norm, &t);
    add_onednn_response_norm(&t, false);
    add_onednn_response_norm(&t, true);
    if (WITH_PYTORCH)
        add_pytorch_response_norm(&t);
    case_add_copy(bytes);
    case_run();
}

static void run_layout(bool is_channels_last)
{
    for (size_t i = 0; i < COUNT(resamplings); i++)
        compete_resampling(is_channels_last, resamplings[i]);
    for (size_t i = 0; i < COUNT(prelus); i++)
        compete_prelu(is_channels_last, prelus[i][0], prelus[i][1]);
    compete_norm(is_channels_last, 96, 27); /* AlexNet's */
}

static void run_cases(void)
{
    run_layout(false);
    run_layout(true);
}

static const summary summaries[] = {
    {"resampling, PReLU and response norm, against the faster peer", 0, {"onednn", "as it lies", "pytorch"}},
    {"resampling, PReLU and response norm, against raw oneDNN", 0, {"onednn", "as it lies"}},
    {"resampling alone, against the faster peer", RESAMPLING, {"onednn", "as it lies", "pytorch"}},
    {"PReLU alone, against the faster peer", PRELU, {"onednn", "as it lies", "pytorch"}},
    {"local response norm alone, against the faster peer", NORM, {"onednn", "as it lies", "pytorch"}},
};

REGISTER_GROUP(.name = "resampling", .position = 87, .run_cases = run_cases, .summaries = summaries,
               .summary_count = COUNT(summaries))
