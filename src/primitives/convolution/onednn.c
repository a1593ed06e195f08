/* A dense pass on oneDNN's convolution, in the layouts that it chooses. Its reorders and its scratchpad grow with the
   batch, so it gets a slab of samples at a time. */
#include "onednn/primitive.h"
#include "onednn/route.h"
#include "primitives/convolution/pass.h"

/* The key's tensors, in order. */
enum { SOURCE, WEIGHTS, DESTINATION, BIAS };

/* A backward primitive wants a forward one as a hint only if it is to use that one's layouts. The algorithm is
   never dnnl_convolution_auto, under which oneDNN may choose its own Winograd. */
static dnnl_status_t describe(dnnl_primitive_desc_t *out, dnnl_engine_t engine, const primitive_key *key,
                              const dnnl_memory_desc_t *tensors, const_dnnl_primitive_attr_t attributes)
{
    const key_window *of = &key->settings.window;
    dnnl_dims_t stride = {0}, dilation = {0}, before = {0}, after = {0};
    for (int i = 0; i < MAX_WINDOW_RANK; i++) {
        stride[i] = of->stride[i];
        dilation[i] = of->dilation[i];
        before[i] = of->padding_before[i];
        after[i] = of->padding_after[i];
    }
    const_dnnl_memory_desc_t x = tensors[SOURCE], w = tensors[WEIGHTS], y = tensors[DESTINATION];
    switch (key->settings.algorithm) {
    case PASS_FORWARD:
        return dnnl_convolution_forward_primitive_desc_create(out, engine, dnnl_forward_training,
                                                              dnnl_convolution_direct, x, w, tensors[BIAS], y, stride,
                                                              dilation, before, after, attributes);
    case PASS_DATA:
        return dnnl_convolution_backward_data_primitive_desc_create(out, engine, dnnl_convolution_direct, x, w, y,
                                                                    stride, dilation, before, after, NULL, attributes);
    default:
        return dnnl_convolution_backward_weights_primitive_desc_create(
            out, engine, dnnl_convolution_direct, x, w, NULL, y, stride, dilation, before, after, NULL, attributes);
    }
}

static const struct {
    int arguments[BIAS], result;
} kinds[] = {[PASS_FORWARD] = {{DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}, DESTINATION},
             [PASS_DATA] = {{DNNL_ARG_DIFF_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_DST}, SOURCE},
             [PASS_WEIGHTS] = {{DNNL_ARG_SRC, DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_DST}, WEIGHTS}};

/* oneDNN's fastest code is for two dimensions, so a third is kept only if it is used. */
static int first_dimension(const plain_convolution *of)
{
    return of->x.space[0] == 1 && of->y.space[0] == 1 && of->w.space[0] == 1 && of->padding_before[0] == 0;
}

static key_tensor describe_image(const plain_image *of, int first)
{
    key_tensor tensor = {.type = (int32_t)of->type, .rank = 2 + SPACE_AXES - first, .dims = {of->count, of->channels}};
    int64_t stride = of->is_channels_last ? of->channels : 1;
    for (int i = tensor.rank - 1; i >= 2; i--) {
        tensor.dims[i] = of->space[first + i - 2];
        tensor.strides[i] = stride;
        stride *= tensor.dims[i];
    }
    tensor.strides[1] = of->is_channels_last ? 1 : stride;
    tensor.strides[0] = of->is_channels_last ? stride : stride * of->channels;
    return tensor;
}

static void make_key(const dnnb_stream *stream, const plain_convolution *of, double cycles, bool has_bias,
                     primitive_key *key)
{
    const int first = first_dimension(of);
    key_settings settings = {.describe = describe,
                             .algorithm = (int32_t)of->kind,
                             .threads = dnnb_primitive_threads(stream, dnnb_stream_team(stream, cycles))};
    for (int i = first; i < SPACE_AXES; i++) {
        settings.window.stride[i - first] = of->stride[i];
        settings.window.dilation[i - first] = of->dilation[i] - 1;
        settings.window.padding_before[i - first] = of->padding_before[i];
        settings.window.padding_after[i - first] = max(of->padding_after[i], 0);
    }
    key_init(key, &settings);
    const plain_image *const images[] = {[SOURCE] = &of->x, [WEIGHTS] = &of->w, [DESTINATION] = &of->y};
    for (int i = 0; i < COUNT_OF(images); i++) {
        key_tensor tensor = describe_image(images[i], first);
        tensor.argument = kinds[of->kind].arguments[i];
        tensor.layout = i == kinds[of->kind].result ? LAYOUT_CHOSEN_FOR_OUTPUT : LAYOUT_CHOSEN_FOR_INPUT;
        /* Its code for channels-last data is slower than for its own choice only in the weights pass. */
        if (i != WEIGHTS && of->kind != PASS_WEIGHTS && of->x.is_channels_last && of->y.is_channels_last)
            tensor.layout = LAYOUT_CALLERS;
        key_add(key, &tensor);
    }
    if (has_bias)
        key_add(key,
                &(key_tensor){
                    .argument = DNNL_ARG_BIAS, .type = DNNB_F32, .rank = 1, .dims = {of->y.channels}, .strides = {1}});
}

/* oneDNN writes the result itself only if it can finish it. Otherwise it writes f32 sums, for dnnb to finish. */
typedef struct {
    plain_convolution plain;
    int64_t samples; /* in a slab */
    bool writes_sums;
    void *sums;
    image bias;   /* in f32, if oneDNN adds it */
    image totals; /* of the weights pass, over the slabs so far */
} onednn_run;

static dnnb_status run_slab(dnnb_stream *stream, const onednn_run *run, const convolution_pass *slab, bool *ran)
{
    plain_convolution plain = run->plain;
    plain.x.count = plain.y.count = slab->x.dims[SAMPLE];
    void *data[] = {
        [SOURCE] = slab->x.data, [WEIGHTS] = slab->w.data, [DESTINATION] = slab->y.data, [BIAS] = run->bias.data};
    plain_image *const images[] = {[SOURCE] = &plain.x, [WEIGHTS] = &plain.w, [DESTINATION] = &plain.y};
    if (run->writes_sums) {
        const int result = kinds[plain.kind].result;
        data[result] = run->sums;
        images[result]->type = DNNB_F32;
        images[result]->is_channels_last = true;
    }
    primitive_key key;
    make_key(stream, &plain, multiply_adds(slab) / dnnb_microkernel(OPERANDS_F32)->peak_rate, run->bias.data, &key);
    primitive *convolution = NULL;
    TRY(dnnb_primitive_get(stream, &key, &convolution));
    *ran = convolution && dnnb_route_convolution_implementation(dnnb_router(stream), &convolution->offered);
    return *ran ? dnnb_primitive_run(stream, convolution, data, 1, ran) : DNNB_OK;
}

static dnnb_status finish_slab(dnnb_stream *stream, const onednn_run *run, const convolution_pass *slab, bool is_first)
{
    const image sums = dnnb_packed_image(run->sums, DNNB_F32, result_of(slab)->dims, PIXEL_MAJOR, 0);
    if (slab->kind == PASS_WEIGHTS)
        return dnnb_copy_image(stream, sums, run->totals, !is_first);
    return dnnb_finish_image(stream, slab, sums);
}

static int64_t samples_in_a_slab(const dnnb_stream *stream, const convolution_pass *pass)
{
    /* Each slab reorders the weights again, or adds to their gradient. */
    enum { SLABS = 4, WEIGHTS_IN_A_SLAB = 8 };
    const int64_t samples = pass->x.dims[SAMPLE], w_bytes = image_elements(pass->w.dims) * (int64_t)sizeof(float);
    const int64_t sample_elements = image_elements(pass->x.dims) / samples + image_elements(pass->y.dims) / samples;
    const int64_t bytes = min(max(SLABS * dnnb_slab_bytes(stream), WEIGHTS_IN_A_SLAB * w_bytes), MAX_CONVOLUTION_BYTES);
    return even_piece(samples, max(bytes / (int64_t)sizeof(float) / sample_elements, 1), 1);
}

static dnnb_status prepare(dnnb_stream *stream, const convolution_pass *pass, onednn_run *run)
{
    const bool is_weights = pass->kind == PASS_WEIGHTS;
    const bool is_only_biased =
        pass->kind == PASS_FORWARD && !pass->z.data && pass->activation.kind == DNNB_ACTIVATION_NONE;
    run->samples = samples_in_a_slab(stream, pass);
    run->writes_sums = pass->beta != 0 || (pass_edits_sums(pass) && !is_only_biased) ||
                       (is_weights && run->samples < pass->x.dims[SAMPLE]);

    const convolution_pass slab = dnnb_slice_pass(*pass, SAMPLE, (range){0, run->samples});
    const int64_t elements = run->writes_sums ? image_elements(result_of(&slab)->dims) : pass->bias.dims[CHANNEL];
    const int64_t bytes = buffer_bytes(pass->kernels, elements);
    TRY(dnnb_workspace(stream, WORKSPACE_METHOD, is_weights ? 2 * bytes : bytes, &run->sums));
    if (is_weights && run->writes_sums)
        run->totals = dnnb_packed_image((char *)run->sums + bytes, DNNB_F32, pass->w.dims, PIXEL_MAJOR, 0);
    if (run->writes_sums || !pass->bias.data)
        return DNNB_OK;
    run->bias = dnnb_packed_image(run->sums, DNNB_F32, pass->bias.dims, PIXEL_MAJOR, 0);
    dnnb_load_image(pass->kernels, pass->bias, run->bias);
    return DNNB_OK;
}

dnnb_status dnnb_convolution_on_onednn(dnnb_stream *stream, const convolution_pass *pass,
                                       const plain_convolution *plain, int64_t *done)
{
    const int64_t samples = pass->x.dims[SAMPLE];
    onednn_run run = {.plain = *plain};
    TRY(prepare(stream, pass, &run));
    for (int64_t first = 0; first < samples; first += run.samples) {
        const convolution_pass slab = dnnb_slice_pass(*pass, SAMPLE, (range){first, min(first + run.samples, samples)});
        bool ran = false;
        TRY(run_slab(stream, &run, &slab, &ran));
        if (!ran) {
            *done = pass->kind == PASS_WEIGHTS ? 0 : first;
            return DNNB_OK;
        }
        if (run.writes_sums)
            TRY(finish_slab(stream, &run, &slab, first == 0));
    }
    if (run.writes_sums && pass->kind == PASS_WEIGHTS)
        TRY(dnnb_copy_image(stream, run.totals, pass->w, pass->beta));
    *done = samples;
    stream->own_kernel = NULL; /* the call is known by its primitive */
    return DNNB_OK;
}
