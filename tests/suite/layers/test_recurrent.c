#include "operations/recurrent.h"
#include "suite.h"

Test(recurrent, forward_matches_the_reference)
{
    check_operation("dnnb_recurrent_forward", SMALL_CALL, 300);
    check_operation("dnnb_recurrent_forward", LARGE_CALL, 32);
}

Test(recurrent, backward_matches_the_reference)
{
    check_operation("dnnb_recurrent_backward", SMALL_CALL, 250);
    check_operation("dnnb_recurrent_backward", LARGE_CALL, 24);
}

static recurrent_problem problem_of(int64_t cell, int layers, bool bidirectional, int64_t steps, int64_t batch,
                                    int64_t inputs, int64_t units)
{
    recurrent_problem p = {DNNB_RECURRENT_OPTIONS_INIT, layers, steps, batch, inputs, units, NULL, false};
    p.options.cell = (int32_t)cell;
    p.options.bidirectional = bidirectional;
    return p;
}

/* Forward runs without saved and with it, and backward takes the saved that this stream made. */
static void check_passes(dnnb_stream *stream, const recurrent_case *c, const char *kernel)
{
    const test_call forward = call_ready(recurrent_forward_call(c)), backward = call_ready(recurrent_backward_call(c));
    check_call(&forward, stream);
    CHECK(!kernel || ran_kernel(stream, kernel));
    tensor *saved = recurrent_saved(c);
    tensor_fill(c->y, NAN);
    tensor_fill(c->h, NAN);
    CHECK_OK(recurrent_run_forward(stream, c, saved));
    check_outputs(&forward);
    CHECK_OK(recurrent_run_backward(stream, c, tensor_freeze(saved)));
    check_outputs(&backward);
}

/* The worst case is loose here, so the typical error is checked too: a bf16 product's for each of two steps. A rounding
   may flip a relu, and then its gradient has no such bound. */
Test(recurrent, each_math_mode_keeps_its_bound)
{
    const double typical = 2 * 0x1p-7;
    const dnnb_math modes[] = {DNNB_MATH_BF16, DNNB_MATH_FAST};
    for (int i = 0; i < COUNT(modes); i++)
        for (trial t = trials_with_math(2 * CELL_COUNT, modes[i]); trial_next(&t);) {
            const bool is_wide = t.seed % 2;
            const recurrent_problem p =
                problem_of(t.seed % CELL_COUNT, 1, !is_wide, 2, is_wide ? 7 : 3, 33, is_wide ? 66 : 19);
            const recurrent_case c = recurrent_plain_case(p, one_in(3) ? DNNB_BF16 : DNNB_F32);
            check_passes(t.stream, &c, NULL);
            const recurrent_results exact = recurrent_reference(&c, DNNB_F32, true);
            CHECK(relative_error(c.y, exact.y) < typical);
            CHECK(p.options.cell == DNNB_RECURRENT_RELU || relative_error(c.dx, exact.dx) < 2 * typical);
        }
}

Test(recurrent, threads_take_whole_sequences_of_uneven_lengths)
{
    const int64_t unsorted[] = {2, 0, 5, 1, 5, 3, 0, 4, 5, 2, 1, 5, 3},
                  sorted[] = {5, 5, 5, 5, 4, 3, 3, 2, 2, 1, 1, 0, 0};
    for (trial t = trials(2 * CELL_COUNT); trial_next(&t);) {
        recurrent_problem p = problem_of(t.seed % CELL_COUNT, 2, true, 5, COUNT(sorted), 7, 17);
        p.is_packed = t.seed % 2;
        p.lengths = p.is_packed ? sorted : unsorted;
        const recurrent_case c = recurrent_plain_case(p, DNNB_F32);
        check_passes(t.stream, &c, t.threads == 1 ? "recurrent" : NULL);
    }
}

/* The hidden weights are most of the cost, so their gradient is left to the other tests. */
Test(recurrent, threads_share_each_step_of_one_wide_sequence)
{
    const int cells[] = {DNNB_RECURRENT_LSTM, DNNB_RECURRENT_GRU_RESET_FIRST};
    for (int i = 0; i < COUNT(cells); i++) {
        recurrent_case c = recurrent_plain_case(problem_of(cells[i], 1, false, 3, 1, 5, 512), DNNB_F32);
        c.gradients[HIDDEN_WEIGHTS][0] = NULL;
        check_passes(stream_new(DNNB_ROUTE_OWN, 4), &c, "recurrent_split_units");
        scratch_release();
    }
}

Test(recurrent, the_reverse_direction_starts_at_the_last_step_and_not_in_the_padding)
{
    recurrent_problem p = problem_of(DNNB_RECURRENT_GRU, 1, true, 4, 1, 1, 1);
    p.lengths = INTS(2);
    for (trial t = each_route(); trial_next(&t);) {
        recurrent_case c = recurrent_plain_case(p, DNNB_F32);
        for (int e = 0; e < 2; e++) {
            tensor_fill(c.parameters[INPUT_WEIGHTS][e], 0.5);
            tensor_fill(c.parameters[HIDDEN_WEIGHTS][e], 0.5);
            c.parameters[INPUT_BIASES][e] = c.parameters[HIDDEN_BIASES][e] = NULL;
        }
        c.h0 = NULL;
        tensor_assign(c.x, VALUES(1, -2, 9, 9));
        CHECK_OK(recurrent_run_forward(t.stream, &c, NULL));
        check_values(c.y, 2e-6, VALUES(0.174468, -0.161278, -0.485842, -0.556770, 0, 0, 0, 0));
        check_values(c.h, 2e-6, VALUES(-0.485842, -0.161278));
    }
}

/* This cell counts its steps, which in bf16 would stop at 256. */
Test(recurrent, states_are_not_rounded_between_steps)
{
    for (trial t = each_route(); trial_next(&t);) {
        recurrent_case c = recurrent_plain_case(problem_of(DNNB_RECURRENT_RELU, 1, false, 320, 1, 1, 1), DNNB_BF16);
        tensor_fill(c.x, 1);
        tensor_fill(c.parameters[INPUT_WEIGHTS][0], 1);
        tensor_fill(c.parameters[HIDDEN_WEIGHTS][0], 1);
        c.h0 = c.parameters[INPUT_BIASES][0] = c.parameters[HIDDEN_BIASES][0] = NULL;
        CHECK_OK(recurrent_run_forward(t.stream, &c, NULL));
        check_filled(c.h, 0, 320);
    }
}

Test(recurrent, nan_spreads_through_its_own_sequence_only)
{
    for (trial t = trials(2 * CELL_COUNT); trial_next(&t);) {
        const recurrent_case c =
            recurrent_plain_case(problem_of(t.seed % CELL_COUNT, 1, t.seed % 2, 3, 3, 1, 19), DNNB_F32);
        tensor_set(c.x, recurrent_row(&c.problem, 1, 1), NAN);
        const test_call call = call_ready(recurrent_forward_call(&c));
        check_call(&call, t.stream);
        CHECK(isnan(tensor_get(c.h, c.problem.units)) && !isnan(tensor_get(c.h, 0)));
    }
}

/* exp overflows on such sums. */
Test(recurrent, saturated_gates_stay_finite)
{
    for (trial t = trials(CELL_COUNT); trial_next(&t);) {
        const recurrent_case c = recurrent_plain_case(problem_of(t.seed % CELL_COUNT, 1, false, 2, 2, 3, 19), DNNB_F32);
        tensor *bias = c.parameters[INPUT_BIASES][0];
        for (int64_t i = 0; i < bias->count; i++)
            tensor_set(bias, i, ONE_OF(double, -1000, -100, 100, 1000));
        check_passes(t.stream, &c, NULL);
    }
}

Test(recurrent, an_f64_saved_makes_both_passes_compute_in_f64)
{
    for (trial t = trials(CELL_COUNT); trial_next(&t);) {
        recurrent_case c = recurrent_plain_case(problem_of(t.seed % CELL_COUNT, 2, false, 3, 2, 3, 5), DNNB_F32);
        c.dx = tensor_new("dx", DNNB_F64, c.x->shape, PACKED);
        const test_call call = call_ready(recurrent_backward_call(&c));
        check_call(&call, t.stream);
        check_tensor(c.y, recurrent_reference(&c, DNNB_F64, false).y);
    }
}

/* Forward's outputs side by side, since a gradient is that of one sum over all of them. */
typedef struct {
    const recurrent_case *layers;
    tensor *outputs;
} joined_outputs;

static void join(tensor *whole, const tensor *y, const tensor *h, const tensor *c)
{
    const tensor *const parts[] = {y, h, c};
    int64_t next = 0;
    for (int part = 0; part < COUNT(parts) && parts[part]; part++)
        for (int64_t i = 0; i < parts[part]->count; i++)
            tensor_set(whole, next++, tensor_get(parts[part], i));
}

static void forward_again(const void *context)
{
    const joined_outputs *j = context;
    CHECK_OK(recurrent_run_forward(NULL, j->layers, NULL));
    join(j->outputs, j->layers->y, j->layers->h, j->layers->c);
}

Test(recurrent, gradients_match_finite_differences)
{
    const int64_t unsorted[] = {2, 0, 3}, sorted[] = {3, 2, 0};
    for (trial t = trials(2 * CELL_COUNT); trial_next(&t);) {
        recurrent_problem p = problem_of(t.seed % CELL_COUNT, 2, t.seed % 2, 3, 3, 3, 2);
        p.is_packed = t.seed % 3 == 2;
        p.lengths = t.seed % 3 == 0 ? NULL : p.is_packed ? sorted : unsorted;
        const recurrent_case c = recurrent_plain_case(p, DNNB_F64);
        tensor_fill_uniform(c.dy, -1, 1);
        tensor *saved = recurrent_saved(&c);
        CHECK_OK(recurrent_run_forward(t.stream, &c, saved));
        CHECK_OK(recurrent_run_backward(t.stream, &c, saved));

        const joined_outputs j = {&c, tensor_new("outputs", DNNB_F64, SHAPE(c.y->count + 2 * c.h->count), PACKED)};
        tensor *doutputs = tensor_clone(j.outputs);
        join(doutputs, c.dy, c.dh, c.dc);
        check_gradient(forward_again, &j, c.x, j.outputs, doutputs, c.dx);
        check_gradient(forward_again, &j, c.h0, j.outputs, doutputs, c.dh0);
        if (c.c0)
            check_gradient(forward_again, &j, c.c0, j.outputs, doutputs, c.dc0);
        for (int list = 0; list < LIST_COUNT; list++)
            for (int e = 0; e < entries_of(&p); e++)
                check_gradient(forward_again, &j, c.parameters[list][e], j.outputs, doutputs, c.gradients[list][e]);
    }
}

static void check_both_refuse(const recurrent_case *c, tensor *saved, dnnb_status status, const char *word)
{
    CHECK_REFUSED(recurrent_run_forward(NULL, c, saved), status, "dnnb_recurrent_forward", word);
    CHECK_REFUSED(recurrent_run_backward(NULL, c, saved), status, "dnnb_recurrent_backward", word);
}

Test(recurrent, bad_lengths_write_nothing)
{
    /* The first three are wrong in either form. The others rise, or do not add up to the rows. */
    const double bad[][3] = {{3, 3, -1}, {7, 2, 1}, {INT32_MAX, INT32_MAX, 8}, {2, 3, 1}, {3, 2, 0}, {3, 2, 2}};
    recurrent_problem p = problem_of(DNNB_RECURRENT_LSTM, 1, true, 3, 3, 2, 4);
    p.lengths = INTS(3, 2, 1);
    for (int is_packed = 0; is_packed <= 1; is_packed++) {
        p.is_packed = is_packed;
        const recurrent_case c = recurrent_plain_case(p, DNNB_F32);
        tensor *saved = recurrent_saved(&c);
        for (int i = 0; i < (is_packed ? COUNT(bad) : 3); i++) {
            tensor_assign(c.lengths, 3, bad[i]);
            check_both_refuse(&c, saved, DNNB_BAD_ARGUMENT, "lengths");
        }
        scratch_release();
    }
}

static tensor *zeros(tensor_shape shape)
{
    return tensor_new("zeros", DNNB_F32, shape, PACKED);
}

Test(recurrent, bad_options_and_lists_are_refused)
{
    const recurrent_case good = recurrent_plain_case(problem_of(DNNB_RECURRENT_GRU, 3, false, 3, 2, 5, 4), DNNB_F32);
    tensor *saved = recurrent_saved(&good);
    recurrent_case c = good;
    c.problem.options.cell = CELL_COUNT;
    check_both_refuse(&c, saved, DNNB_BAD_ARGUMENT, "cell");
    c = good, c.problem.options.bidirectional = 1;
    check_both_refuse(&c, saved, DNNB_BAD_ARGUMENT, "count");
    c = good, c.parameters[HIDDEN_WEIGHTS][1] = NULL;
    check_both_refuse(&c, saved, DNNB_BAD_ARGUMENT, "hidden_weights");
    c = good, c.c0 = zeros(good.h0->shape), c.dc0 = zeros(good.h0->shape);
    check_both_refuse(&c, saved, DNNB_BAD_ARGUMENT, "c0");
    CHECK_REFUSED(recurrent_run_backward(NULL, &good, NULL), DNNB_BAD_ARGUMENT, "saved");
    scratch_release();
}

Test(recurrent, bad_shapes_types_and_overlaps_are_refused)
{
    const recurrent_case good = recurrent_plain_case(problem_of(DNNB_RECURRENT_GRU, 2, true, 3, 2, 5, 4), DNNB_F32);
    tensor *saved = recurrent_saved(&good);
    recurrent_case c = good;
    c.parameters[INPUT_WEIGHTS][2] = zeros(SHAPE(12, 4));
    check_both_refuse(&c, saved, DNNB_BAD_SHAPE, "input_weights");
    c = good, c.parameters[HIDDEN_BIASES][3] = zeros(SHAPE(4)), c.gradients[HIDDEN_BIASES][3] = zeros(SHAPE(4));
    check_both_refuse(&c, saved, DNNB_BAD_SHAPE, "hidden_biases");
    c = good, c.y = zeros(SHAPE(3, 2, 4)), c.dy = zeros(SHAPE(3, 2, 4));
    check_both_refuse(&c, saved, DNNB_BAD_SHAPE, "y is");
    c = good, c.h0 = zeros(SHAPE(2, 2, 4)), c.dh0 = zeros(SHAPE(2, 2, 4));
    check_both_refuse(&c, saved, DNNB_BAD_SHAPE, "h0");
    c = good, c.lengths = tensor_new("lengths", DNNB_S32, SHAPE(3), PACKED);
    check_both_refuse(&c, saved, DNNB_BAD_SHAPE, "lengths");
    c = good, c.lengths = zeros(SHAPE(2));
    check_both_refuse(&c, saved, DNNB_BAD_TYPE, "lengths");
    c = good, c.h = good.h0, c.gradients[HIDDEN_WEIGHTS][3] = good.gradients[HIDDEN_WEIGHTS][0];
    check_both_refuse(&c, saved, DNNB_BAD_LAYOUT, "overlaps");
    c = good, c.x = tensor_new("x", DNNB_F64, good.x->shape, PACKED);
    check_both_refuse(&c, saved, DNNB_BAD_TYPE, "saved");
    check_both_refuse(&good, zeros(SHAPE(4, 6, 5, 4)), DNNB_BAD_SHAPE, "saved");
    check_both_refuse(&good, tensor_new("saved", DNNB_F32, saved->shape, TRANSPOSED), DNNB_BAD_LAYOUT, "saved");
    scratch_release();
}
