#include "operations/losses.h"
#include "suite.h"

static void check_both_sizes(const char *name)
{
    check_operation(name, SMALL_CALL, 250);
    check_operation(name, LARGE_CALL, 10);
}

Test(losses, squared_errors_match_the_reference)
{
    check_both_sizes("dnnb_mean_squared_error_forward");
    check_both_sizes("dnnb_mean_squared_error_backward");
}

Test(losses, binary_cross_entropies_match_the_reference)
{
    check_both_sizes("dnnb_binary_cross_entropy_with_logits_forward");
    check_both_sizes("dnnb_binary_cross_entropy_with_logits_backward");
}

Test(losses, soft_cross_entropies_match_the_reference)
{
    check_both_sizes("dnnb_soft_cross_entropy_forward");
    check_both_sizes("dnnb_soft_cross_entropy_backward");
}

static tensor *noise(const char *name, dnnb_dtype type, tensor_shape shape, double low, double high)
{
    return tensor_fill_uniform(tensor_new(name, type, shape, PACKED), low, high);
}

static loss_case case_of(loss_kind kind, dnnb_dtype type, int64_t rows, int64_t columns, int32_t reduction)
{
    const tensor_shape shape = SHAPE(rows, columns), losses = kind == SOFT_CROSS_ENTROPY ? SHAPE(rows) : shape;
    loss_case c = {.kind = kind, .options = DNNB_SOFT_CROSS_ENTROPY_OPTIONS_INIT};
    c.options.reduction = reduction;
    c.x = noise("x", type, shape, -2, 2);
    c.targets = noise("targets", type, shape, 0, 1);
    c.loss = noise("loss", type, reduction == DNNB_REDUCTION_NONE ? losses : SCALAR, 7, 8);
    c.dx = noise("dx", type, shape, 7, 8);
    return c;
}

static void run_both_passes(const loss_case *c)
{
    CHECK_OK(loss_forward(c, NULL));
    CHECK_OK(loss_backward(c, NULL));
}

static void evaluate(const void *context)
{
    CHECK_OK(loss_forward(context, NULL));
}

Test(losses, gradients_match_finite_differences)
{
    for (trial t = trials(18); trial_next(&t);) {
        loss_case c = case_of((loss_kind)(t.seed % LOSS_KINDS), DNNB_F64, 3, 5, (int32_t)(t.seed / LOSS_KINDS % 3));
        c.options.alpha = 0.7;
        if (t.seed / 9 % 2) {
            c.options.label_smoothing = 0.3;
            c.weights = noise("weights", DNNB_F64, SHAPE(5), 0, 2);
            c.positive_weights = noise("positive_weights", DNNB_F64, SHAPE(3, 1), 0, 2);
        }
        c.dloss = noise("dloss", DNNB_F64, c.loss->shape, -1, 1);
        c.dtargets = tensor_clone(c.dx);
        CHECK_OK(loss_backward(&c, t.stream));
        check_gradient(evaluate, &c, c.x, c.loss, c.dloss, c.dx);
        check_gradient(evaluate, &c, c.targets, c.loss, c.dloss, c.dtargets);
    }
}

Test(losses, a_mean_counts_losses_and_not_their_weights)
{
    loss_case c = case_of(BINARY_CROSS_ENTROPY, DNNB_F64, 1, 2, DNNB_REDUCTION_MEAN);
    tensor_fill(c.x, 0);
    tensor_assign(c.targets, VALUES(1, 0));
    c.weights = tensor_of("weights", DNNB_F64, SHAPE(2), VALUES(2, 4));
    c.positive_weights = tensor_of("positive_weights", DNNB_F64, SCALAR, VALUES(3));
    const double error = 32 * roundoff(DNNB_F64);
    run_both_passes(&c);
    check_filled(c.loss, error, 5 * M_LN2);
    check_values(c.dx, error, VALUES(-1.5, 1));
    c.kind = SOFT_CROSS_ENTROPY;
    c.options.label_smoothing = 0.5;
    run_both_passes(&c);
    check_filled(c.loss, error, 2.5 * M_LN2);
    check_values(c.dx, error, VALUES(-0.25, 0.25));
    scratch_release();
}

Test(losses, the_mean_of_none_is_nan_and_their_sum_is_zero)
{
    for (loss_kind kind = 0; kind < LOSS_KINDS; kind++) {
        loss_case c = case_of(kind, DNNB_F32, 0, 3, DNNB_REDUCTION_MEAN);
        run_both_passes(&c);
        check_filled(c.loss, 0, NAN);
        c.options.reduction = DNNB_REDUCTION_SUM;
        run_both_passes(&c);
        check_filled(c.loss, 0, 0);
    }
    scratch_release();
}

/* Each square is beyond f16, and so is their sum. */
Test(losses, halves_are_squared_and_summed_in_f32)
{
    loss_case c = case_of(SQUARED_ERROR, DNNB_F16, 70, 1000, DNNB_REDUCTION_MEAN);
    c.options.alpha = 0x1p-10;
    tensor_fill(c.x, 384);
    tensor_fill(c.targets, -128);
    CHECK_OK(loss_forward(&c, NULL));
    check_filled(c.loss, 0, 256);
    scratch_release();
}

Test(losses, binary_cross_entropy_takes_any_logit)
{
    const loss_case c = case_of(BINARY_CROSS_ENTROPY, DNNB_F32, 1, 9, DNNB_REDUCTION_NONE);
    tensor_assign(c.x, VALUES(INFINITY, -INFINITY, INFINITY, -INFINITY, 1e30, -1e30, 200, NAN, 0));
    tensor_assign(c.targets, VALUES(1, 0, 0, 1, 1, 1, 0.5, 1, NAN));
    run_both_passes(&c);
    check_values(c.loss, 0, VALUES(0, 0, INFINITY, INFINITY, 0, 1e30, 100, NAN, NAN));
    check_values(c.dx, 0, VALUES(0, 0, 1, -1, 0, -1, 0.5, NAN, NAN));
    scratch_release();
}

/* 1 + exp(-30) is 1 in f32. */
Test(losses, a_confident_and_right_logit_keeps_its_small_loss)
{
    const loss_case c = case_of(BINARY_CROSS_ENTROPY, DNNB_F32, 1, 2, DNNB_REDUCTION_NONE);
    tensor_assign(c.x, VALUES(30, -30));
    tensor_assign(c.targets, VALUES(1, 0));
    const double tail = exp(-30), error = 24 * roundoff(DNNB_F32) * tail;
    run_both_passes(&c);
    check_filled(c.loss, error, tail);
    check_values(c.dx, error, VALUES(-tail, tail));
    scratch_release();
}

Test(losses, special_logits_stay_in_their_rows_of_probabilities)
{
    const loss_case c = case_of(SOFT_CROSS_ENTROPY, DNNB_F32, 5, 2, DNNB_REDUCTION_NONE);
    tensor_assign(c.x, VALUES(0, -INFINITY, 0, -INFINITY, 1e8, 1e8, 0, NAN, 1000, -1000));
    tensor_assign(c.targets, VALUES(1, 0, 0.5, 0.5, 1, 1, 1, 0, 0, 1));
    run_both_passes(&c);
    check_values(c.loss, 8 * roundoff(DNNB_F32), VALUES(0, INFINITY, 2 * M_LN2, NAN, 2000));
    check_values(c.dx, 8 * roundoff(DNNB_F32), VALUES(0, 0, 0.5, -0.5, 0, 0, NAN, NAN, 1, -1));
    scratch_release();
}

Test(losses, a_class_without_weight_may_be_impossible)
{
    loss_case c = case_of(SOFT_CROSS_ENTROPY, DNNB_F32, 1, 3, DNNB_REDUCTION_SUM);
    c.options.label_smoothing = 0.75;
    c.weights = tensor_of("weights", DNNB_F32, SHAPE(3), VALUES(1, 1, 0));
    tensor_assign(c.x, VALUES(5, 5, -INFINITY));
    tensor_assign(c.targets, VALUES(1, 0, 1));
    run_both_passes(&c);
    check_filled(c.loss, 8 * roundoff(DNNB_F32), 0.75 * M_LN2);
    check_values(c.dx, 8 * roundoff(DNNB_F32), VALUES(-0.125, 0.125, 0));
    scratch_release();
}

Test(losses, one_long_row_serves_any_team_in_place)
{
    for (trial t = trials(2L * LOSS_KINDS); trial_next(&t);) {
        loss_case c = case_of((loss_kind)(t.seed % LOSS_KINDS), DNNB_F32, 1, 100003, DNNB_REDUCTION_MEAN);
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, t.seed % 2 ? 64 : 3);
        tensor *x = tensor_clone(c.x);
        const test_call first = loss_forward_call(&c);
        check_call(&first, stream);
        c.x = c.dx = x;
        const test_call second = loss_backward_call(&c);
        check_call(&second, stream);
    }
}

Test(losses, each_loss_refuses_bad_input)
{
    for (loss_kind kind = 0; kind < LOSS_KINDS; kind++) {
        const loss_case good = case_of(kind, DNNB_F32, 2, 3, DNNB_REDUCTION_SUM);
        tensor *wrong = noise("wrong", DNNB_F32, SHAPE(4), 0, 1), *whole = noise("whole", DNNB_S32, SHAPE(2, 3), 0, 1);
        loss_case c = good;
        c.targets = wrong;
        CHECK_REFUSED(loss_forward(&c, NULL), DNNB_BAD_SHAPE, "targets is [4]");
        c = good;
        c.loss = wrong;
        CHECK_REFUSED(loss_forward(&c, NULL), DNNB_BAD_SHAPE, "loss is [4]");
        c.dloss = wrong;
        CHECK_REFUSED(loss_backward(&c, NULL), DNNB_BAD_SHAPE, "dloss is [4]");
        c = good;
        c.dtargets = wrong;
        CHECK_REFUSED(loss_backward(&c, NULL), DNNB_BAD_SHAPE, "dtargets is [4]");
        c = good;
        c.x = whole;
        CHECK_REFUSED(loss_forward(&c, NULL), DNNB_BAD_TYPE, "x is s32");
        c = good;
        c.options.reduction = 3;
        CHECK_REFUSED(loss_backward(&c, NULL), DNNB_BAD_ARGUMENT, "reduction is 3");
        c = good;
        c.weights = wrong;
        if (kind != SQUARED_ERROR)
            CHECK_REFUSED(loss_forward(&c, NULL), DNNB_BAD_SHAPE, "weights is [4]");
    }
    scratch_release();
}

Test(losses, what_only_one_loss_takes_is_checked_too)
{
    loss_case c = case_of(SOFT_CROSS_ENTROPY, DNNB_F32, 2, 3, DNNB_REDUCTION_SUM);
    c.options.axis = 2;
    CHECK_REFUSED(loss_forward(&c, NULL), DNNB_BAD_ARGUMENT, "axis is 2");
    c.options.axis = 1;
    c.options.label_smoothing = 1.5;
    CHECK_REFUSED(loss_backward(&c, NULL), DNNB_BAD_ARGUMENT, "label_smoothing is 1.5");
    c.kind = BINARY_CROSS_ENTROPY;
    c.positive_weights = noise("positive_weights", DNNB_F32, SHAPE(2), 0, 1);
    CHECK_REFUSED(loss_backward(&c, NULL), DNNB_BAD_SHAPE, "positive_weights is [2]");
    scratch_release();
}
