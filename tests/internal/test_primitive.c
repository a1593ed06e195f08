/* Keys with windows, high ranks and layouts of oneDNN's choosing, which the products and softmax do not need. */
#include "onednn/primitive.h"
#include "runtime/call.h"

#include "internal/harness.h"

static void add_tensor(primitive_key *key, int argument, const tensor *t, key_layout layout)
{
    key_tensor entry = {
        .argument = argument, .type = (int32_t)t->type, .rank = t->shape.rank, .layout = (int32_t)layout};
    memcpy(entry.dims, t->shape.dims, (size_t)t->shape.rank * sizeof entry.dims[0]);
    memcpy(entry.strides, t->strides, (size_t)t->shape.rank * sizeof entry.strides[0]);
    key_add(key, &entry);
}

static const primitive *get_and_run(dnnb_stream *stream, const primitive_key *key, void *const *data)
{
    primitive *found = NULL;
    CHECK_OK(dnnb_call_begin("a test", &stream));
    CHECK_OK(dnnb_primitive_get(stream, key, &found));
    CHECK(found);
    bool ran = false;
    CHECK_OK(dnnb_call_end(stream, dnnb_primitive_run(stream, found, data, 1, &ran)));
    CHECK(ran);
    return found;
}

static dnnl_status_t describe_convolution(dnnl_primitive_desc_t *out, dnnl_engine_t engine, const primitive_key *key,
                                          const dnnl_memory_desc_t *tensors, const_dnnl_primitive_attr_t attributes)
{
    const key_window *sliding = &key->settings.window;
    dnnl_dims_t stride = {sliding->stride[0]}, dilation = {sliding->dilation[0]};
    dnnl_dims_t before = {sliding->padding_before[0]}, after = {sliding->padding_after[0]};
    return dnnl_convolution_forward_primitive_desc_create(out, engine, dnnl_forward_training, dnnl_convolution_direct,
                                                          tensors[0], tensors[1], NULL, tensors[2], stride, dilation,
                                                          before, after, attributes);
}

static tensor *small_integers(const char *name, tensor_shape shape)
{
    tensor *t = tensor_new(name, DNNB_F32, shape, PACKED);
    for (int64_t i = 0; i < t->count; i++)
        tensor_set(t, i, (double)random_int(-3, 3));
    return t;
}

enum { CHANNELS = 32, WIDTH = 20, TAPS = 3 };

/* A padding of 2 in all keeps the width, however it is shared between the sides. */
static estimate *convolve(const tensor *x, const tensor *w, const tensor *y, int64_t padding_before, double beta)
{
    estimate *expected = SCRATCH(estimate, y->count);
    for (int64_t i = 0; i < y->count; i++) {
        const int64_t out = i / WIDTH, place = i % WIDTH;
        expected[i].value = beta * tensor_get(y, i);
        for (int64_t j = 0; j < (int64_t)CHANNELS * TAPS; j++) {
            const int64_t in = j / TAPS, from = place + j % TAPS - padding_before;
            if (from >= 0 && from < WIDTH)
                expected[i].value += tensor_get(w, out * CHANNELS * TAPS + j) * tensor_get(x, in * WIDTH + from);
        }
    }
    return expected;
}

Test(primitive, windows_tell_keys_apart_and_chosen_layouts_are_reordered)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_ONEDNN, 3);
    const tensor *x = small_integers("x", SHAPE(1, CHANNELS, WIDTH)), *y = small_integers("y", x->shape);
    const tensor *w = small_integers("w", SHAPE(CHANNELS, CHANNELS, TAPS));
    for (int i = 0; i < 12; i++) {
        const int64_t before = i % 3;
        const float beta = (float)(i / 3 % 2);
        primitive_key key;
        key_init(&key,
                 &(key_settings){.describe = describe_convolution,
                                 .threads = dnnb_primitive_threads(stream, 3),
                                 .sum = beta,
                                 .window = {.stride = {1}, .padding_before = {before}, .padding_after = {2 - before}}});
        add_tensor(&key, DNNL_ARG_SRC, x, LAYOUT_CHOSEN_FOR_INPUT);
        add_tensor(&key, DNNL_ARG_WEIGHTS, w, LAYOUT_CHOSEN_FOR_INPUT);
        add_tensor(&key, DNNL_ARG_DST, y, LAYOUT_CHOSEN_FOR_OUTPUT);
        const estimate *expected = convolve(x, w, y, before, beta);
        const primitive *ran = get_and_run(stream, &key, (void *[]){x->data, w->data, y->data});
        note("ran %s", ran->offered.name);
        check_tensor(y, expected);
#if defined(__x86_64__)
        CHECK(!strstr(ran->offered.name, "ref") && ran->bindings[1].reorder_in.handle &&
              ran->bindings[2].reorder_out.handle);
#endif
    }
    CHECK(stats_of(stream).misses == 6 && stats_of(stream).hits == 6);
}

static dnnl_status_t describe_reorder(dnnl_primitive_desc_t *out, dnnl_engine_t engine, const primitive_key *key,
                                      const dnnl_memory_desc_t *tensors, const_dnnl_primitive_attr_t attributes)
{
    (void)key;
    return dnnl_reorder_primitive_desc_create(out, tensors[0], engine, tensors[1], engine, attributes);
}

Test(primitive, keys_of_every_rank_differ_in_their_last_stride)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_ONEDNN, 1);
    tensor_shape shape = SCALAR;
    for (int rank = 1; rank <= DNNB_MAX_RANK; rank++) {
        shape = shape_append(shape, 2);
        const tensor *x = small_integers("x", shape);
        int64_t strides[DNNB_MAX_RANK];
        for (int axis = 0; axis < rank; axis++)
            strides[axis] = 2 * x->strides[axis];
        for (strides[rank - 1] = 1; strides[rank - 1] <= 2; strides[rank - 1]++) {
            const tensor *y = tensor_strided("y", DNNB_F32, shape, strides);
            primitive_key key;
            key_init(&key, &(key_settings){.describe = describe_reorder, .threads = 1});
            add_tensor(&key, DNNL_ARG_FROM, x, LAYOUT_CALLERS);
            add_tensor(&key, DNNL_ARG_TO, y, LAYOUT_CALLERS);
            get_and_run(stream, &key, (void *[]){x->data, y->data});
            check_same_bits(x, y);
        }
    }
    CHECK_EQ(stats_of(stream).misses, 2 * DNNB_MAX_RANK);
}
