#include "operations/cross_entropy.h"
#include "suite.h"

Test(cross_entropy, forward_matches_the_reference)
{
    check_operation("dnnb_cross_entropy_forward", SMALL_CALL, 400);
    check_operation("dnnb_cross_entropy_forward", LARGE_CALL, 16);
}

Test(cross_entropy, backward_matches_the_reference)
{
    check_operation("dnnb_cross_entropy_backward", SMALL_CALL, 400);
    check_operation("dnnb_cross_entropy_backward", LARGE_CALL, 16);
}

/* The results are those of PyTorch's cross_entropy. */
Test(cross_entropy, weights_smoothing_and_an_ignored_row_together)
{
    dnnb_cross_entropy_options options = DNNB_CROSS_ENTROPY_OPTIONS_INIT;
    options.label_smoothing = 0.25;
    tensor *logits = tensor_of("logits", DNNB_F64, SHAPE(3, 3), VALUES(1, 2, 3, 0.5, -1, 0, 4, 4, 4));
    const dnnb_input labels = input_of(tensor_of("labels", DNNB_S64, SHAPE(3), VALUES(2, 0, -100)));
    const dnnb_input weights = input_of(tensor_of("weights", DNNB_F64, SHAPE(3), VALUES(1, 2, 4)));
    tensor *loss = tensor_new("loss", DNNB_F64, SCALAR, PACKED);
    CHECK_OK(dnnb_cross_entropy_forward(NULL, &options, input_of(logits), labels, weights, output_of(loss)));
    check_values(loss, 1e-12, VALUES(0.6032191026083));
    CHECK_OK(dnnb_cross_entropy_backward(NULL, &options, input_of(logits), labels, weights, DNNB_NO_INPUT,
                                         output_of(logits)));
    check_values(logits, 1e-12,
                 VALUES(0.04785524410544, 0.1420554042559, -0.1899106483614, -0.02092016339569, -0.0008128927174056,
                        0.02173305611309, 0, 0, 0));
    scratch_release();
}

Test(cross_entropy, special_logits_stay_in_their_rows)
{
    dnnb_cross_entropy_options options = DNNB_CROSS_ENTROPY_OPTIONS_INIT;
    options.reduction = DNNB_REDUCTION_NONE;
    tensor *logits = tensor_of(
        "logits", DNNB_F32, SHAPE(7, 2),
        VALUES(0, -INFINITY, -INFINITY, 0, 1e8, 1e8, NAN, INFINITY, 0, NAN, 0, INFINITY, -INFINITY, -INFINITY));
    const dnnb_input labels = input_of(tensor_of("labels", DNNB_S32, SHAPE(7), VALUES(0, 0, 0, -100, 0, 0, 0)));
    tensor *loss = tensor_new("loss", DNNB_F32, SHAPE(7), PACKED);
    CHECK_OK(dnnb_cross_entropy_forward(NULL, &options, input_of(logits), labels, DNNB_NO_INPUT, output_of(loss)));
    check_values(loss, 0, VALUES(0, INFINITY, M_LN2, 0, NAN, NAN, NAN));
    CHECK_OK(dnnb_cross_entropy_backward(NULL, &options, input_of(logits), labels, DNNB_NO_INPUT, DNNB_NO_INPUT,
                                         output_of(logits)));
    check_values(logits, 0, VALUES(0, 0, -1, 1, -0.5, 0.5, 0, 0, NAN, NAN, NAN, NAN, NAN, NAN));
    scratch_release();
}

Test(cross_entropy, the_mean_of_no_rows_is_nan_and_has_no_gradient)
{
    for (int64_t rows = 0; rows <= 2; rows += 2) {
        tensor *logits = tensor_fill(tensor_new("logits", DNNB_F32, SHAPE(rows, 3), PACKED), 1);
        const dnnb_input labels = input_of(tensor_fill(tensor_new("labels", DNNB_S32, SHAPE(rows), PACKED), -100));
        tensor *loss = tensor_new("loss", DNNB_F32, SCALAR, PACKED);
        CHECK_OK(dnnb_cross_entropy_forward(NULL, NULL, input_of(logits), labels, DNNB_NO_INPUT, output_of(loss)));
        check_values(loss, 0, VALUES(NAN));
        CHECK_OK(dnnb_cross_entropy_backward(NULL, NULL, input_of(logits), labels, DNNB_NO_INPUT, DNNB_NO_INPUT,
                                             output_of(logits)));
        check_filled(logits, 0, 0);
    }
    scratch_release();
}

Test(cross_entropy, accuracy_holds_on_a_row_of_millions)
{
    enum { CLASSES = 2000003 };
    dnnb_cross_entropy_options options = DNNB_CROSS_ENTROPY_OPTIONS_INIT;
    options.label_smoothing = 0.1;
    tensor *logits = tensor_fill_uniform(tensor_new("logits", DNNB_F32, SHAPE(CLASSES), PACKED), 100, 100.5);
    tensor *label = tensor_of("label", DNNB_S64, SCALAR, VALUES(CLASSES - 2)), *gradient = tensor_clone(logits);
    const test_call forward =
        cross_entropy_forward_call(options, logits, label, NULL, tensor_new("loss", DNNB_F32, SCALAR, PACKED));
    const test_call backward = cross_entropy_backward_call(options, gradient, label, NULL, NULL, gradient);
    check_call(&forward, stream_new(DNNB_ROUTE_AUTO, 1));
    check_call(&backward, stream_new(DNNB_ROUTE_AUTO, 3));
    scratch_release();
}

typedef struct {
    dnnb_cross_entropy_options options;
    tensor *logits, *labels, *weights, *loss;
} forward_pass;

static void run_forward(const void *context)
{
    const forward_pass *p = context;
    CHECK_OK(dnnb_cross_entropy_forward(NULL, &p->options, input_of(p->logits), input_of(p->labels),
                                        input_of(p->weights), output_of(p->loss)));
}

Test(cross_entropy, gradients_match_finite_differences)
{
    for (trial t = trials(18); trial_next(&t);) {
        forward_pass p = {.options = DNNB_CROSS_ENTROPY_OPTIONS_INIT};
        p.options.axis = 1;
        p.options.reduction = (int32_t)(t.seed % 3);
        p.options.label_smoothing = one_in(2) ? 0 : 0.3;
        p.logits = tensor_fill_uniform(tensor_new("logits", DNNB_F64, SHAPE(2, 5, 3), PERMUTED), -2, 2);
        p.labels = tensor_of("labels", DNNB_S32, SHAPE(2, 3), VALUES(4, 0, -100, 1, 1, 3));
        p.weights = one_in(2) ? NULL : tensor_of("weights", DNNB_F64, SHAPE(5), VALUES(1, 0.5, 2, 0, 1.5));
        p.loss =
            tensor_new("loss", DNNB_F64, p.options.reduction == DNNB_REDUCTION_NONE ? SHAPE(2, 3) : SCALAR, PACKED);
        const tensor *dloss = tensor_fill_uniform(tensor_clone(p.loss), -1, 1), *dlogits = tensor_clone(p.logits);
        CHECK_OK(dnnb_cross_entropy_backward(t.stream, &p.options, input_of(p.logits), input_of(p.labels),
                                             input_of(p.weights), input_of(dloss), output_of(dlogits)));
        check_gradient(run_forward, &p, p.logits, p.loss, dloss, dlogits);
    }
}

Test(cross_entropy, a_label_out_of_range_is_named_before_anything_is_written)
{
    const double bad[] = {4, -1, 0x1p32};
    const char *const names[] = {"labels[1, 2] is 4", "labels[1, 2] is -1", "labels[1, 2] is 4294967296"};
    for (trial t = trials(9); trial_next(&t);) {
        const int which = (int)(t.seed % COUNT(bad));
        const tensor *logits = tensor_fill_random(tensor_new("logits", DNNB_F32, SHAPE(3, 3, 4), PERMUTED));
        tensor *labels = tensor_new("labels", DNNB_S64, SHAPE(3, 3), PERMUTED),
               *loss = tensor_of("loss", DNNB_F32, SCALAR, VALUES(7));
        tensor_set(labels, 5, bad[which]);
        CHECK_REFUSED(dnnb_cross_entropy_forward(t.stream, NULL, input_of(logits), input_of(labels), DNNB_NO_INPUT,
                                                 output_of(loss)),
                      DNNB_BAD_ARGUMENT, names[which], "4 classes");
        CHECK_REFUSED(dnnb_cross_entropy_backward(t.stream, NULL, input_of(logits), input_of(labels), DNNB_NO_INPUT,
                                                  DNNB_NO_INPUT, output_of(logits)),
                      DNNB_BAD_ARGUMENT, names[which]);
    }
}

Test(cross_entropy, bad_input_is_refused)
{
    const tensor *pair = tensor_new("pair", DNNB_F32, SHAPE(2), PACKED),
                 *scalar = tensor_new("scalar", DNNB_F32, SCALAR, PACKED);
    const dnnb_input logits = input_of(tensor_new("logits", DNNB_F32, SHAPE(2, 3), PACKED)), none = DNNB_NO_INPUT;
    const dnnb_input labels = input_of(tensor_new("labels", DNNB_S32, SHAPE(2), PACKED));
    const dnnb_output loss = output_of(tensor_clone(scalar));
    CHECK_REFUSED(dnnb_cross_entropy_forward(NULL, NULL, logits, input_of(pair), none, loss), DNNB_BAD_TYPE,
                  "labels is f32");
    CHECK_REFUSED(dnnb_cross_entropy_forward(NULL, NULL, logits, labels, input_of(pair), loss), DNNB_BAD_SHAPE,
                  "weights is [2]", "[3]");
    CHECK_REFUSED(dnnb_cross_entropy_forward(NULL, NULL, logits, labels, none, output_of(pair)), DNNB_BAD_SHAPE,
                  "loss is [2]");
    CHECK_REFUSED(dnnb_cross_entropy_forward(NULL, NULL, input_of(scalar), labels, none, loss), DNNB_BAD_SHAPE,
                  "no class axis");
    CHECK_REFUSED(dnnb_cross_entropy_backward(NULL, NULL, logits, labels, none, none, loss), DNNB_BAD_SHAPE,
                  "dlogits is []");

    dnnb_cross_entropy_options o = DNNB_CROSS_ENTROPY_OPTIONS_INIT;
    o.axis = 0;
    CHECK_REFUSED(dnnb_cross_entropy_forward(NULL, &o, logits, labels, none, loss), DNNB_BAD_SHAPE, "labels is [2]",
                  "[3]");
    o.axis = 2;
    CHECK_REFUSED(dnnb_cross_entropy_forward(NULL, &o, logits, labels, none, loss), DNNB_BAD_ARGUMENT,
                  "options.axis is 2");
    o.axis = 1;
    o.reduction = 3;
    CHECK_REFUSED(dnnb_cross_entropy_forward(NULL, &o, logits, labels, none, loss), DNNB_BAD_ARGUMENT,
                  "options.reduction is 3");
    o.label_smoothing = NAN;
    CHECK_REFUSED(dnnb_cross_entropy_forward(NULL, &o, logits, labels, none, loss), DNNB_BAD_ARGUMENT,
                  "options.label_smoothing");

    const int64_t rows = INT64_C(1) << 59;
    const dnnb_input expanded = dnnb_in(desc_new(DNNB_F32, SHAPE(rows, 1), INTS(0, 0)), logits.data);
    CHECK_REFUSED(dnnb_cross_entropy_forward(
                      NULL, NULL, expanded, dnnb_in(desc_new(DNNB_S32, SHAPE(rows), INTS(0)), labels.data), none, loss),
                  DNNB_TOO_LARGE, "workspace");
    scratch_release();
}

/* Equal logits, so each counted row has the loss log(2) and the gradient 1/2 less its label. */
Test(cross_entropy, two_classes_of_many_pixels_with_a_class_ignored)
{
    enum { SAMPLES = 3, PIXELS = 9001 };
    const int teams[] = {1, 3, 64};
    dnnb_cross_entropy_options options = DNNB_CROSS_ENTROPY_OPTIONS_INIT;
    options.axis = 1;
    options.reduction = DNNB_REDUCTION_SUM;
    for (int i = 0; i < 2 * COUNT(teams); i++) {
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, teams[i % COUNT(teams)]);
        options.ignore_index = i % 2 ? 1 : -1;
        const tensor *logits = tensor_new("logits", i < 3 ? DNNB_F32 : DNNB_BF16, SHAPE(SAMPLES, 2, PIXELS), PACKED);
        tensor *labels = tensor_new("labels", i % 2 ? DNNB_S32 : DNNB_S64, SHAPE(SAMPLES, PIXELS), PACKED);
        tensor_fill_whole(labels, i % 2 ? 0 : -1, 1);
        const tensor *dlogits = tensor_fill(tensor_clone(logits), NAN);
        const tensor *loss = tensor_new("loss", DNNB_F32, (tensor_shape){0}, PACKED);
        estimate *expected = SCRATCH(estimate, logits->count);
        double total = 0;
        for (int64_t at = 0; at < logits->count; at++) {
            const double label = tensor_get(labels, at / (2L * PIXELS) * PIXELS + at % PIXELS);
            const bool is_counted = label != (double)options.ignore_index,
                       is_label = label == (double)(at / PIXELS % 2);
            expected[at].value = is_counted ? 0.5 - is_label : 0;
            total += is_counted && is_label ? M_LN2 : 0;
        }
        CHECK_OK(dnnb_cross_entropy_forward(stream, &options, input_of(logits), input_of(labels), DNNB_NO_INPUT,
                                            output_of(loss)));
        check_filled(loss, total * 0x1p-23, total);
        CHECK_OK(dnnb_cross_entropy_backward(stream, &options, input_of(logits), input_of(labels), DNNB_NO_INPUT,
                                             DNNB_NO_INPUT, output_of(dlogits)));
        CHECK(ran_kernel(stream, "cross_entropy_backward_columns"));
        check_tensor(dlogits, expected);
        tensor_set(labels, random_int(0, labels->count - 1), 2);
        CHECK_REFUSED(dnnb_cross_entropy_forward(stream, &options, input_of(logits), input_of(labels), DNNB_NO_INPUT,
                                                 output_of(loss)),
                      DNNB_BAD_ARGUMENT, "is 2", "2 classes");
        scratch_release();
    }
}
