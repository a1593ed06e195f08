#include <float.h>

#include "suite.h"

Test(linear_cross_entropy, calls_match_the_reference)
{
    check_operation("dnnb_linear_cross_entropy_forward", SMALL_CALL, 300);
    check_operation("dnnb_linear_cross_entropy_forward", LARGE_CALL, 12);
    check_operation("dnnb_linear_cross_entropy_backward", SMALL_CALL, 300);
    check_operation("dnnb_linear_cross_entropy_backward", LARGE_CALL, 12);
}

/* With so many classes a chunk has the fewest tokens, 192. */
enum { CLASSES = 22000, WIDTH = 3 };
enum { DX, DW, DBIAS, LOSS, RESULTS };

typedef struct {
    tensor *x, *w, *bias, *labels, *results[RESULTS];
} layer;

static tensor *noise(const char *name, dnnb_dtype type, tensor_shape shape, int layout)
{
    return tensor_fill_uniform(tensor_new(name, type, shape, layout), -1, 1);
}

static layer layer_of(int64_t length, dnnb_dtype of_dw)
{
    layer l = {.x = noise("x", DNNB_F32, SHAPE(2, length, WIDTH), PERMUTED),
               .w = noise("w", DNNB_F32, SHAPE(CLASSES, WIDTH), PACKED),
               .bias = noise("bias", DNNB_F32, SHAPE(CLASSES), PACKED),
               .labels = tensor_fill_whole(tensor_new("labels", DNNB_S32, SHAPE(2, length), PERMUTED), 0, 20)};
    l.results[DX] = noise("dx", DNNB_F32, l.x->shape, PERMUTED);
    l.results[DW] = noise("dw", of_dw, l.w->shape, PACKED);
    l.results[DBIAS] = noise("dbias", of_dw, l.bias->shape, PACKED);
    l.results[LOSS] = noise("loss", DNNB_F32, SCALAR, PACKED);
    return l;
}

static void run_fused(dnnb_stream *stream, const layer *l)
{
    dnnb_linear_cross_entropy_options options = DNNB_LINEAR_CROSS_ENTROPY_OPTIONS_INIT;
    options.ignore_index = 7;
    options.reduction = DNNB_REDUCTION_SUM;
    options.beta_dw = -1;
    CHECK_OK(dnnb_linear_cross_entropy_backward(stream, &options, input_of(l->x), input_of(l->w), input_of(l->bias),
                                                input_of(l->labels), DNNB_NO_INPUT, DNNB_NO_INPUT,
                                                output_of(l->results[DX]), output_of(l->results[DW]),
                                                output_of(l->results[DBIAS]), output_of(l->results[LOSS])));
}

static void run_separately(const layer *l, tensor *const *results)
{
    const tensor_shape shape = shape_append(l->labels->shape, CLASSES);
    const dnnb_output logits = dnnb_out(desc_new(DNNB_F32, shape, NULL), SCRATCH(float, shape_count(shape)));
    const dnnb_input x = input_of(l->x), w = input_of(l->w), labels = input_of(l->labels),
                     in = dnnb_in(logits.desc, logits.data);
    dnnb_cross_entropy_options of_loss = DNNB_CROSS_ENTROPY_OPTIONS_INIT;
    dnnb_linear_options of_layer = DNNB_LINEAR_OPTIONS_INIT;
    of_loss.ignore_index = 7;
    of_loss.reduction = DNNB_REDUCTION_SUM;
    of_layer.beta_dw = -1;
    CHECK_OK(dnnb_linear_forward(NULL, NULL, x, w, input_of(l->bias), logits, DNNB_NO_OUTPUT));
    CHECK_OK(dnnb_cross_entropy_forward(NULL, &of_loss, in, labels, DNNB_NO_INPUT, output_of(results[LOSS])));
    CHECK_OK(dnnb_cross_entropy_backward(NULL, &of_loss, in, labels, DNNB_NO_INPUT, DNNB_NO_INPUT, logits));
    CHECK_OK(dnnb_linear_backward(NULL, &of_layer, x, w, DNNB_NO_INPUT, in, output_of(results[DX]),
                                  output_of(results[DW]), output_of(results[DBIAS])));
}

/* The terms of any of a token's sums add up to at most 2 in magnitude, and those of a class's to its share of that. */
Test(linear_cross_entropy, several_chunks_give_what_the_separate_calls_do)
{
    enum { LENGTH = 200 };
    for (trial t = trials(2); trial_next(&t);) {
        const layer l = layer_of(LENGTH, t.seed % 2 ? DNNB_BF16 : DNNB_F32);
        tensor *separate[RESULTS];
        for (int i = 0; i < RESULTS; i++)
            separate[i] = tensor_assign(tensor_new("separate", DNNB_F32, l.results[i]->shape, PACKED),
                                        (int)l.results[i]->count, tensor_values(l.results[i]));
        run_separately(&l, separate);
        run_fused(stream_new(t.route, 3), &l);
        const double errors[] = {4 * sum_roundoff(DNNB_F32, CLASSES),
                                 2.0 * LENGTH / 5 * sum_roundoff(DNNB_F32, 2L * LENGTH)};
        for (int i = 0; i < LOSS; i++)
            check_values(l.results[i], errors[i != DX], (int)separate[i]->count, tensor_values(separate[i]));
        check_filled(l.results[LOSS], 8 * FLT_EPSILON * tensor_get(separate[LOSS], 0), tensor_get(separate[LOSS], 0));
    }
}

Test(linear_cross_entropy, more_tokens_take_no_more_logits)
{
    SKIP_IN_A_SHORT_RUN();
    int64_t bytes[2];
    for (int i = 0; i < 2; i++) {
        dnnb_stream *stream = stream_new(DNNB_ROUTE_OWN, 2);
        const layer l = layer_of(96 + 192L * i, DNNB_F32);
        run_fused(stream, &l);
        bytes[i] = stats_of(stream).workspace_bytes;
    }
    CHECK(bytes[1] - bytes[0] < CLASSES * (int64_t)sizeof(float));
}

Test(linear_cross_entropy, a_bad_label_in_a_late_chunk_is_refused_before_anything_is_written)
{
    const layer l = layer_of(200, DNNB_F32);
    tensor_set(l.labels, 399, CLASSES);
    CHECK_REFUSED(dnnb_linear_cross_entropy_backward(
                      NULL, NULL, input_of(l.x), input_of(l.w), DNNB_NO_INPUT, input_of(l.labels), DNNB_NO_INPUT,
                      DNNB_NO_INPUT, output_of(l.results[DX]), DNNB_NO_OUTPUT, DNNB_NO_OUTPUT, DNNB_NO_OUTPUT),
                  DNNB_BAD_ARGUMENT, "labels[1, 199] is 22000");
}
