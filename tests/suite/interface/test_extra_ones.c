/* Parameters, statistics, labels and losses with more or fewer dimensions of size 1. */
#include <dnnb/extension.h>

#include "suite.h"

#define AT(place) (1U << (place))
#define FROM_TO(first, last) (AT((last) + 1) - AT(first))

/* The places, in the calls of tests/operations/, of the tensors that take extra 1s. */
typedef struct {
    const char *name;
    unsigned inputs, outputs;
} loose_places;

static const loose_places all_places[] = {
    {"dnnb_linear_forward", AT(1) | AT(2), 0},
    {"dnnb_linear_backward", AT(1), AT(1) | AT(2)},
    {"dnnb_convolution_forward", AT(2), 0},
    {"dnnb_convolution_backward", 0, AT(2)},
    {"dnnb_linear_cross_entropy_forward", FROM_TO(1, 4), AT(3)},
    {"dnnb_linear_cross_entropy_backward", FROM_TO(1, 5), FROM_TO(1, 3)},
    {"dnnb_recurrent_forward", FROM_TO(8, 15), 0},
    {"dnnb_recurrent_backward", 0, FROM_TO(8, 15)},
    {"dnnb_batch_norm_forward", AT(1) | AT(2), FROM_TO(1, 4)},
    {"dnnb_batch_norm_backward", FROM_TO(1, 3), AT(1) | AT(2)},
    {"dnnb_batch_norm_inference_forward", AT(1) | AT(2) | AT(4) | AT(5), 0},
    {"dnnb_batch_norm_inference_backward", FROM_TO(1, 3), AT(1) | AT(2)},
    {"dnnb_group_norm_forward", AT(1) | AT(2), AT(1) | AT(2)},
    {"dnnb_group_norm_backward", FROM_TO(1, 3), AT(1) | AT(2)},
    {"dnnb_layer_norm_forward", AT(1) | AT(2), 0},
    {"dnnb_layer_norm_backward", AT(1), AT(1) | AT(2)},
    {"dnnb_layer_norm_forward_with_stats", AT(1) | AT(2), AT(1) | AT(2)},
    {"dnnb_layer_norm_backward_with_stats", AT(1) | AT(3) | AT(4), AT(1) | AT(2)},
    {"dnnb_cross_entropy_forward", AT(1) | AT(2), AT(0)},
    {"dnnb_cross_entropy_backward", FROM_TO(1, 3), 0},
    {"dnnb_mean_squared_error_forward", 0, AT(0)},
    {"dnnb_mean_squared_error_backward", AT(4), 0},
    {"dnnb_binary_cross_entropy_with_logits_forward", 0, AT(0)},
    {"dnnb_binary_cross_entropy_with_logits_backward", AT(4), 0},
    {"dnnb_soft_cross_entropy_forward", AT(2), AT(0)},
    {"dnnb_soft_cross_entropy_backward", AT(2) | AT(4), 0},
    {"dnnb_prelu_backward", 0, AT(1)},
    {"dnnb_attention_backward_ex", 0, AT(4)},
};

static tensor *described_as(const tensor *t, tensor_shape shape, const int64_t *strides)
{
    tensor *other = scratch_copy(t, sizeof *t);
    other->desc = desc_new(t->type, shape, strides);
    return other;
}

/* The same memory, with its sizes of 1 taken out and others put in, which have odd strides. */
static tensor *with_other_ones(const tensor *t)
{
    tensor_shape shape = SCALAR;
    int64_t strides[DNNB_MAX_RANK];
    int spare = DNNB_MAX_RANK - t->shape.rank;
    for (int dim = 0; dim <= t->shape.rank; dim++) {
        for (; spare > 0 && one_in(2); spare--) {
            strides[shape.rank] = ONE_OF(int64_t, 0, 1, -3, 7, 1000003);
            shape = shape_append(shape, 1);
        }
        if (dim < t->shape.rank && t->shape.dims[dim] != 1) {
            strides[shape.rank] = t->strides[dim];
            shape = shape_append(shape, t->shape.dims[dim]);
        }
    }
    note("%s as %s", t->name, dnnb_list_text(shape.rank, shape.dims).text);
    return described_as(t, shape, strides);
}

static bool is_loose(unsigned places, int place, const tensor *t)
{
    return places & AT(place) && t && !t->packed;
}

/* Returns the places at which it met a tensor. */
static unsigned change_ones(unsigned places, int count, tensor **tensors)
{
    unsigned met = 0;
    for (int place = 0; place < count; place++)
        if (is_loose(places, place, tensors[place])) {
            tensors[place] = with_other_ones(tensors[place]);
            met |= AT(place);
        }
    return met;
}

static void check_same_results(const operation *op, const loose_places *places)
{
    unsigned inputs = 0, outputs = 0;
    for (trial t = counted_trials(100, DNNB_MATH_DEFAULT); trial_next(&t);) {
        const test_call plain = call_draw(op, t.seed % 25 == 1 ? LARGE_CALL : SMALL_CALL);
        test_call padded = call_clone(&plain);
        inputs |= change_ones(places->inputs, MAX_CALL_INPUTS, padded.inputs);
        outputs |= change_ones(places->outputs, MAX_CALL_OUTPUTS, padded.outputs);
        CHECK_OK(call_run(&plain, t.stream));
        CHECK_OK(call_run(&padded, t.stream));
        check_same_outputs(&plain, &padded);
    }
    CHECK_THAT(op->has_packed_weights || (inputs == places->inputs && outputs == places->outputs),
               "%s met only the inputs %#x and the outputs %#x", op->name, inputs, outputs);
}

Test(extra_ones, results_have_the_same_bits)
{
    for (int i = 0; i < COUNT(all_places); i++) {
        check_same_results(operation_named(all_places[i].name), &all_places[i]);
        for (const operation *op = operations(); op; op = op->next)
            if (op->has_packed_weights && strcmp(op->name, all_places[i].name) == 0)
                check_same_results(op, &all_places[i]);
    }
}

/* tensors are the call's inputs or its outputs. */
static void check_each_is_refused(test_call *call, dnnb_stream *stream, unsigned places, int count, tensor **tensors)
{
    for (int place = 0; place < count; place++) {
        tensor *right = tensors[place];
        if (!is_loose(places, place, right) || right->shape.rank + 3 > DNNB_MAX_RANK)
            continue;
        const tensor_shape wrong = shape_append(shape_append(shape_append(right->shape, 1), 2), 3);
        tensors[place] = tensor_new(right->name, right->type, wrong, PACKED);
        tensor_save(tensors[place]);
        CHECK_STATUS(call_run(call, stream), DNNB_BAD_SHAPE);
        CHECK_HAS(dnnb_last_error(), dnnb_list_text(wrong.rank, wrong.dims).text);
        tensors[place] = right;
    }
}

Test(extra_ones, other_sizes_are_refused_with_the_given_shape)
{
    for (int i = 0; i < COUNT(all_places); i++)
        for (trial t = trials(20); trial_next(&t);) {
            test_call call = call_draw(operation_named(all_places[i].name), SMALL_CALL);
            check_each_is_refused(&call, t.stream, all_places[i].inputs, MAX_CALL_INPUTS, call.inputs);
            check_each_is_refused(&call, t.stream, all_places[i].outputs, MAX_CALL_OUTPUTS, call.outputs);
        }
}

static tensor *f32(const char *name, tensor_shape shape)
{
    return tensor_fill_uniform(tensor_new(name, DNNB_F32, shape, PACKED), -1, 1);
}

static tensor *reshaped(const tensor *packed, tensor_shape shape)
{
    return described_as(packed, shape, NULL);
}

static dnnb_status normalise(const tensor *x, const tensor *weight, const tensor *y)
{
    dnnb_layer_norm_options options = DNNB_LAYER_NORM_OPTIONS_INIT;
    options.axis = 1;
    return dnnb_layer_norm_forward(NULL, &options, input_of(x), input_of(weight), DNNB_NO_INPUT, output_of(y));
}

Test(extra_ones, the_same_count_of_elements_is_not_enough)
{
    const tensor *rows = f32("rows", SHAPE(4, 6)), *planes = f32("planes", SHAPE(4, 2, 3));
    CHECK_REFUSED(normalise(rows, f32("weight", SHAPE(2, 3)), rows), DNNB_BAD_SHAPE,
                  "weight is [2, 3], but must be [6]");
    CHECK_REFUSED(normalise(rows, f32("weight", SHAPE(3, 1, 2)), rows), DNNB_BAD_SHAPE, "weight is [3, 1, 2]");
    CHECK_REFUSED(normalise(rows, f32("weight", SHAPE(1, 1)), rows), DNNB_BAD_SHAPE, "weight is [1, 1]");
    CHECK_REFUSED(normalise(planes, f32("weight", SHAPE(1, 6)), planes), DNNB_BAD_SHAPE, "weight is [1, 6]");
    CHECK_REFUSED(normalise(planes, f32("weight", SHAPE(3, 1, 2)), planes), DNNB_BAD_SHAPE, "weight is [3, 1, 2]");
    CHECK_REFUSED(dnnb_linear_forward(NULL, NULL, input_of(rows), input_of(f32("w", SHAPE(1, 6, 5))), DNNB_NO_INPUT,
                                      output_of(f32("y", SHAPE(4, 5))), DNNB_NO_OUTPUT),
                  DNNB_BAD_SHAPE, "w is [1, 6, 5]");
}

Test(extra_ones, the_global_norm)
{
    const dnnb_input values = input_of(tensor_of("values", DNNB_F32, SHAPE(2), VALUES(3, 4)));
    const tensor *norm = tensor_strided("norm", DNNB_F32, SHAPE(1, 1, 1, 1), INTS(7, 0, -3, 5));
    CHECK_OK(dnnb_global_norm(NULL, 1, &values, output_of(norm)));
    check_filled(norm, 0, 5);
    CHECK_REFUSED(dnnb_global_norm(NULL, 1, &values, output_of(f32("norm", SHAPE(1, 2)))), DNNB_BAD_SHAPE,
                  "norm is [1, 2]");
}

/* Square, so that slopes along the wrong dimension would be accepted too. */
Test(extra_ones, the_slopes_of_a_matrix)
{
    const tensor *x = f32("x", SHAPE(3, 3)), *slope = f32("slope", SHAPE(3)), *dy = f32("dy", x->shape);
    const tensor *y = f32("y", x->shape), *dx = f32("dx", x->shape), *dslope = f32("dslope", slope->shape);
    CHECK_OK(dnnb_prelu_forward(NULL, NULL, input_of(x), input_of(slope), output_of(y)));
    CHECK_OK(
        dnnb_prelu_backward(NULL, NULL, input_of(x), input_of(slope), input_of(dy), output_of(dx), output_of(dslope)));
    const dnnb_input padded = input_of(described_as(slope, SHAPE(1, 3, 1, 1), INTS(7, 1, 0, -3)));
    const tensor *y2 = f32("y2", x->shape), *dx2 = f32("dx2", x->shape), *dslope2 = f32("dslope2", slope->shape);
    CHECK_OK(dnnb_prelu_forward(NULL, NULL, input_of(x), padded, output_of(y2)));
    CHECK_OK(dnnb_prelu_backward(NULL, NULL, input_of(x), padded, input_of(dy), output_of(dx2),
                                 output_of(reshaped(dslope2, SHAPE(1, 3, 1, 1)))));
    check_same_bits(y, y2);
    check_same_bits(dx, dx2);
    check_same_bits(dslope, dslope2);
    CHECK_REFUSED(dnnb_prelu_forward(NULL, NULL, input_of(x), input_of(f32("slope", SHAPE(3, 1, 2))), output_of(y)),
                  DNNB_BAD_SHAPE, "slope is [3, 1, 2]");
}

Test(extra_ones, slopes_that_broadcast_keep_their_meaning)
{
    const tensor *x = tensor_fill(f32("x", SHAPE(2, 2, 1)), -1), *y = f32("y", x->shape);
    const tensor *slope = tensor_of("slope", DNNB_F32, SHAPE(1, 2, 1, 1), VALUES(3, 5));
    CHECK_OK(dnnb_prelu_forward(NULL, NULL, input_of(x), input_of(slope), output_of(y)));
    check_same_bits(y, tensor_of("by_sample", DNNB_F32, x->shape, VALUES(-3, -3, -5, -5)));
    const tensor *other = f32("other", SHAPE(3, 2, 1));
    CHECK_REFUSED(dnnb_prelu_forward(NULL, NULL, input_of(other), input_of(slope), output_of(other)), DNNB_BAD_SHAPE,
                  "slope is [1, 2, 1, 1]");
}

/* q serves as k, v and dout too. */
static dnnb_status attend(const tensor *q, const tensor *sinks, const tensor *out, const tensor *dsinks)
{
    dnnb_attention_options options = DNNB_ATTENTION_OPTIONS_INIT;
    options.sinks = input_of(sinks);
    options.dsinks = output_of(dsinks);
    const dnnb_input x = input_of(q);
    const tensor *lse = f32("lse", SHAPE(q->shape.dims[0], q->shape.dims[1], q->shape.dims[2]));
    const dnnb_status status =
        dnnb_attention_forward(NULL, &options, x, x, x, DNNB_NO_INPUT, output_of(out), output_of(lse));
    if (status != DNNB_OK)
        return status;
    return dnnb_attention_backward(NULL, &options, x, x, x, DNNB_NO_INPUT, input_of(out), input_of(lse), x,
                                   DNNB_NO_OUTPUT, DNNB_NO_OUTPUT, DNNB_NO_OUTPUT);
}

Test(extra_ones, sinks)
{
    const tensor *q = f32("q", SHAPE(3, 3, 4, 5));
    const tensor_shape shapes[] = {SHAPE(3), SHAPE(1, 3), SHAPE(3, 1), SHAPE(3, 3)};
    for (int i = 0; i < COUNT(shapes); i++) {
        const tensor_shape padded = shape_append(shape_append(shapes[i], 1), 1);
        const tensor *sinks = f32("sinks", shapes[i]), *out = f32("out", q->shape), *dsinks = f32("dsinks", shapes[i]);
        const tensor *out2 = f32("out2", q->shape), *dsinks2 = f32("dsinks2", shapes[i]);
        CHECK_OK(attend(q, sinks, out, dsinks));
        CHECK_OK(attend(q, reshaped(sinks, padded), out2, reshaped(dsinks2, padded)));
        check_same_bits(out, out2);
        check_same_bits(dsinks, dsinks2);
    }
    CHECK_REFUSED(attend(q, f32("sinks", SHAPE(1, 2, 1, 1)), f32("out", q->shape), NULL), DNNB_BAD_SHAPE,
                  "sinks is [1, 2, 1, 1]");
}
