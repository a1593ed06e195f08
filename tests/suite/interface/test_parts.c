/* The calls on parts of a tensor, as a program with no MPI would join them. tests/mpi has their property tests. */
#include <dnnb/parts.h>

#include "suite.h"

static tensor *measure_new(const char *name, tensor_shape shape)
{
    return tensor_new(name, DNNB_F64, shape, PACKED);
}

Test(parts, two_halves_of_a_row_give_its_softmax_and_its_loss)
{
    const tensor *halves[] = {tensor_of("x", DNNB_F32, SHAPE(1), VALUES(1e8)),
                              tensor_of("x", DNNB_F32, SHAPE(2), VALUES(1e8, -INFINITY))};
    tensor *peak = measure_new("peak", SHAPE(1)), *sum = measure_new("sum", SHAPE(1));
    for (int i = 0; i < 2; i++) {
        CHECK_OK(dnnb_softmax_measure(NULL, NULL, DNNB_F32, input_of(halves[i]), output_of(peak), output_of(sum)));
        CHECK(tensor_get(peak, 0) == 1e8 && tensor_get(sum, 0) == 1);
    }
    tensor_fill(sum, 2);
    const tensor *y = tensor_clone(halves[1]), *label = tensor_of("labels", DNNB_S32, SCALAR, VALUES(1));
    CHECK_OK(dnnb_softmax_forward_part(NULL, NULL, input_of(halves[1]), input_of(peak), input_of(sum), output_of(y)));
    check_values(y, 0, VALUES(0.5, 0));
    const tensor *loss = tensor_new("loss", DNNB_F32, SCALAR, PACKED);
    for (int i = 0; i < 2; i++) {
        CHECK_OK(dnnb_cross_entropy_forward_part(NULL, NULL, 3, i, input_of(halves[i]), input_of(label), DNNB_NO_INPUT,
                                                 input_of(peak), input_of(sum), output_of(loss)));
        check_filled(loss, i * roundoff(DNNB_F32), i * M_LN2);
    }
}

/* Rows long and many enough to be cut into pieces and shared between threads. */
Test(parts, a_part_that_is_everything_gives_the_whole_calls_result_on_any_team)
{
    for (trial t = trials(24); trial_next(&t);) {
        const tensor_shape shape = one_in(2) ? SHAPE(2, 40000) : SHAPE(700, 90);
        const tensor *x =
            tensor_fill_uniform(tensor_new("x", random_float_type(), shape, random_layout(OUTPUT_LAYOUTS)), -5, 5);
        const tensor *y = tensor_new("y", DNNB_F64, shape, random_layout(OUTPUT_LAYOUTS)),
                     *whole = measure_new("whole", shape);
        const tensor *peak = measure_new("peak", SHAPE(shape.dims[0], 1)), *sum = tensor_clone(peak);
        CHECK_OK(dnnb_softmax_measure(t.stream, NULL, DNNB_F64, input_of(x), output_of(peak), output_of(sum)));
        CHECK_OK(dnnb_softmax_forward_part(t.stream, NULL, input_of(x), input_of(peak), input_of(sum), output_of(y)));
        CHECK_OK(dnnb_softmax_forward(NULL, NULL, input_of(x), output_of(whole)));
        estimate *expected = SCRATCH(estimate, x->count);
        const double relative = 2 * sum_roundoff(DNNB_F64, shape.dims[1] + 40);
        for (int64_t i = 0; i < x->count; i++)
            expected[i] = (estimate){tensor_get(whole, i), relative * tensor_get(whole, i)};
        check_tensor(y, expected);
    }
}

Test(parts, a_box_of_an_image_has_the_whole_images_indices)
{
    dnnb_pooling_options options = DNNB_POOLING_OPTIONS_INIT;
    options.window[0] = 2;
    const tensor *x = tensor_of("x", DNNB_F32, SHAPE(1, 1, 3), VALUES(9, 1, 2));
    const tensor *y = tensor_new("y", DNNB_F32, SHAPE(1, 1, 1), PACKED),
                 *indices = tensor_new("indices", DNNB_S64, y->shape, PACKED);
    dnnb_image_part part = {.x_size = {10}, .x_origin = {5}, .y_origin = {3}};
    CHECK_OK(dnnb_pooling_forward_part(NULL, &options, &part, input_of(x), output_of(y), output_of(indices)));
    CHECK(tensor_get(y, 0) == 2 && tensor_get(indices, 0) == 7);
    part.y_origin[0] = 2;
    CHECK_REFUSED(dnnb_pooling_forward_part(NULL, &options, &part, input_of(x), output_of(y), output_of(indices)),
                  DNNB_BAD_SHAPE, "the windows span 4 up to 6, but x has 5 up to 8");
    part.y_origin[0] = 5;
    CHECK_REFUSED(dnnb_pooling_backward_part(NULL, &options, &part, dnnb_in(x->desc, NULL), input_of(indices),
                                             input_of(y), output_of(x)),
                  DNNB_BAD_ARGUMENT, "y_origin is 5");
}

Test(parts, bad_measures_are_refused)
{
    const tensor *x = tensor_new("x", DNNB_F32, SHAPE(2, 3), PACKED),
                 *labels = tensor_new("labels", DNNB_S32, SHAPE(2), PACKED);
    const tensor *peak = measure_new("peak", SHAPE(2, 1)), *sum = tensor_clone(peak),
                 *moments = measure_new("moments", SHAPE(3, DNNB_MOMENTS));
    const tensor *narrow = tensor_new("narrow", DNNB_F32, SHAPE(2, 1), PACKED);
    const dnnb_input none = DNNB_NO_INPUT;
    CHECK_REFUSED(dnnb_softmax_measure(NULL, NULL, DNNB_F16, input_of(x), output_of(peak), output_of(sum)),
                  DNNB_BAD_TYPE, "work_type");
    CHECK_REFUSED(dnnb_softmax_measure(NULL, NULL, DNNB_F32, input_of(x), output_of(narrow), output_of(sum)),
                  DNNB_BAD_TYPE, "peak is f32");
    CHECK_REFUSED(
        dnnb_softmax_backward_part(NULL, NULL, input_of(x), input_of(x), none, input_of(moments), output_of(x)),
        DNNB_BAD_SHAPE, "sum is [3, 5]");
    CHECK_REFUSED(dnnb_cross_entropy_backward_part(NULL, NULL, 4, 2, input_of(x), input_of(labels), none,
                                                   input_of(peak), input_of(sum), none, output_of(x)),
                  DNNB_BAD_ARGUMENT, "first_class is 2");
    CHECK_REFUSED(dnnb_batch_norm_measure(NULL, NULL, DNNB_F32, input_of(x), none, none, none, output_of(sum)),
                  DNNB_BAD_SHAPE, "moments is [2, 1]");
    CHECK_REFUSED(dnnb_batch_norm_backward_part(NULL, NULL, 1, input_of(moments), input_of(x), none, none, none,
                                                input_of(x), output_of(x), DNNB_NO_OUTPUT, DNNB_NO_OUTPUT,
                                                DNNB_NO_OUTPUT),
                  DNNB_BAD_ARGUMENT, "count is 1");
}

Test(parts, data_without_a_descriptor_is_refused)
{
    const tensor *x = tensor_new("x", DNNB_F32, SHAPE(2, 3, 1), PACKED), *y = tensor_clone(x);
    const tensor *peak = measure_new("peak", SHAPE(2, 3, 1)), *sum = tensor_clone(peak);
    const tensor *labels = tensor_new("labels", DNNB_S32, SHAPE(2, 3), PACKED);
    const tensor *loss = tensor_new("loss", DNNB_F32, SCALAR, PACKED);
    const tensor *moments = measure_new("moments", SHAPE(3, DNNB_MOMENTS));
    double spare = 0;
    const dnnb_input in = input_of(x), none = DNNB_NO_INPUT, bare_in = dnnb_in(NULL, &spare);
    const dnnb_output out = output_of(y), unwanted = DNNB_NO_OUTPUT, bare_out = dnnb_out(NULL, &spare);
    dnnb_pooling_options pooling = DNNB_POOLING_OPTIONS_INIT;
    pooling.window[0] = 1;
#define CHECK_BARE(call, name) CHECK_REFUSED(call, DNNB_BAD_ARGUMENT, name ".desc is NULL, but " name ".data is")
    CHECK_BARE(dnnb_softmax_measure(NULL, NULL, DNNB_F32, in, bare_out, output_of(sum)), "peak");
    CHECK_BARE(dnnb_softmax_forward_part(NULL, NULL, in, bare_in, input_of(sum), out), "peak");
    CHECK_BARE(dnnb_softmax_backward_measure(NULL, NULL, DNNB_F32, in, in, bare_out, output_of(sum)), "peak");
    CHECK_BARE(dnnb_softmax_backward_part(NULL, NULL, in, in, bare_in, input_of(sum), out), "peak");
    CHECK_BARE(dnnb_cross_entropy_forward_part(NULL, NULL, 1, 0, in, input_of(labels), bare_in, input_of(peak),
                                               input_of(sum), output_of(loss)),
               "weights");
    CHECK_BARE(dnnb_cross_entropy_backward_part(NULL, NULL, 1, 0, in, input_of(labels), none, input_of(peak),
                                                input_of(sum), bare_in, out),
               "dloss");
    CHECK_BARE(dnnb_cross_entropy_total_weight(NULL, NULL, 1, input_of(labels), bare_in, &spare), "weights");
    CHECK_BARE(dnnb_batch_norm_measure(NULL, NULL, DNNB_F32, in, bare_in, none, none, output_of(moments)), "mean");
    CHECK_BARE(dnnb_batch_norm_measure(NULL, NULL, DNNB_F32, in, none, bare_in, none, output_of(moments)), "y");
    CHECK_BARE(dnnb_batch_norm_measure(NULL, NULL, DNNB_F32, in, none, none, bare_in, output_of(moments)), "dy");
    CHECK_BARE(dnnb_batch_norm_forward_part(NULL, NULL, 2, input_of(moments), in, none, bare_in, none, out, unwanted,
                                            unwanted, unwanted, unwanted),
               "bias");
    CHECK_BARE(dnnb_batch_norm_backward_part(NULL, NULL, 2, input_of(moments), in, none, none, none, in, out, bare_out,
                                             unwanted, unwanted),
               "dweight");
    CHECK_BARE(dnnb_pooling_forward_part(NULL, &pooling, NULL, in, out, bare_out), "indices");
    CHECK_BARE(dnnb_pooling_backward_part(NULL, &pooling, NULL, in, bare_in, in, out), "indices");
}
