/* Products with packed weights. test_weights.c makes them and reads them back, and internal/test_int8.c has the int8
   kernels that this CPU would not choose. */
#include <float.h>

#include "operations/linear.h"
#include "operations/linear_cross_entropy.h"
#include "operations/weights.h"
#include "suite.h"

enum { MATHS = DNNB_MATH_INT8 + 1, BLOCK = 32 };

static const dnnb_linear_options plain = DNNB_LINEAR_OPTIONS_INIT;

static weights_format format_of(const trial *t)
{
    return all_formats[t->seed % FORMAT_COUNT];
}

/* Row-major, as the cost of transposing could make a plan choose another kernel than the one that a test is about. */
static tensor *noise(const char *name, int64_t rows, int64_t columns)
{
    return fill_with_noise(tensor_new(name, DNNB_F32, SHAPE(rows, columns), PACKED));
}

static tensor *noisy_weights(weights_format format, int64_t out, int64_t in)
{
    return random_weights(format, shape_for(format, out, in), fill_with_noise);
}

static test_call forward(tensor *x, tensor *w)
{
    return linear_forward_call(plain, x, w, NULL, noise("y", x->shape.dims[0], w->shape.dims[0]), NULL);
}

static test_call backward(tensor *dy, tensor *w)
{
    tensor *dx = noise("dx", dy->shape.dims[0], w->shape.dims[1]);
    return linear_backward_call(plain, (backward_tensors){.x = tensor_clone(dx), .w = w, .dy = dy, .dx = dx});
}

static bool can_use_int8(weights_format format)
{
    return has_int8_kernel() && format.bits && !format.borrowed_width && format.group % BLOCK == 0;
}

/* Returns whether the call ran an int8 kernel. */
static bool check_on(const test_call *call, dnnb_math math, int threads)
{
    dnnb_stream *stream = stream_with(math, threads);
    note("math %d, a team of %d", math, threads);
    check_call(call, stream);
    return ran_kernel(stream, "gemm_int8");
}

Test(packed_weights, random_calls_keep_the_bound_of_each_math)
{
    for (const operation *op = operations(); op; op = op->next)
        for (dnnb_math math = 0; op->has_packed_weights && (int)math < MATHS; math++) {
            const int count = math == DNNB_MATH_DEFAULT || math == DNNB_MATH_INT8 ? 100 : 20;
            for (trial t = trials_with_math(count, math); trial_next(&t);) {
                const test_call call = call_draw(op, t.seed % 13 == 12 ? LARGE_CALL : SMALL_CALL);
                check_call(&call, t.stream);
                CHECK(math == DNNB_MATH_INT8 || !ran_kernel(t.stream, "gemm_int8"));
            }
        }
}

Test(packed_weights, only_a_forward_pass_under_int8_math_rounds_to_int8)
{
    for (trial t = counted_trials(FORMAT_COUNT, DNNB_MATH_DEFAULT); trial_next(&t);) {
        const int64_t rows = t.seed % 5 == 3 ? random_int(130, 300) : ONE_OF(int64_t, 1, 3, 8, 13, 40);
        tensor *w = noisy_weights(format_of(&t), random_int(65, 100), random_int(150, 200));
        tensor *x = tensor_fill_unevenly(noise("x", rows, w->shape.dims[1]));
        tensor *dy = tensor_fill_unevenly(noise("dy", rows, w->shape.dims[0]));
        for (dnnb_math math = 0; (int)math < MATHS; math++) {
            references_allow(math);
            const test_call there = forward(x, w), back = backward(dy, w);
            CHECK_EQ(check_on(&there, math, t.threads), math == DNNB_MATH_INT8 && can_use_int8(format_of(&t)));
            CHECK(!check_on(&back, math, t.threads));
        }
    }
}

/* Whole numbers have one right sum. Up to 8 rows meet the weights in registers, and more meet expanded blocks. */
Test(packed_weights, every_count_of_rows_sums_exactly_by_default)
{
    for (trial t = counted_trials(FORMAT_COUNT, DNNB_MATH_DEFAULT); trial_next(&t);) {
        tensor *w = random_weights(format_of(&t), shape_for(format_of(&t), 70, 141), fill_with_whole_numbers);
        for (int64_t count = 1; count <= 11; count++) {
            const int64_t rows = count <= 10 ? count : random_log_int(11, 200);
            const test_call there = forward(fill_with_whole_numbers(noise("x", rows, w->shape.dims[1])), w);
            const test_call back = backward(fill_with_whole_numbers(noise("dy", rows, w->shape.dims[0])), w);
            CHECK(there.expected[0][0].error == 0 && back.expected[0][0].error == 0);
            check_call(&there, t.stream);
            CHECK_HAS(dnnb_stream_last_kernel(t.stream), "dnnb:gemm");
            check_call(&back, t.stream);
            CHECK_HAS(dnnb_stream_last_kernel(t.stream), "dnnb:gemm");
        }
    }
}

/* Both x and its error are uniform, up to 1 and 1/254. */
Test(packed_weights, int8_math_has_the_typical_error)
{
    for (trial t = trials_with_math(6, DNNB_MATH_INT8); trial_next(&t);) {
        const test_call call = forward(noise("x", 20, 300), noisy_weights(random_int8_format(), 70, 300));
        CHECK_EQ(check_on(&call, t.math, t.threads), has_int8_kernel());
        const double error = relative_error(call.outputs[0], call.expected[0]);
        CHECK_THAT(error < 1.1 / 254 && (error > 0.8 / 254) == has_int8_kernel(), "y is off by %g", error);
    }
}

Test(packed_weights, large_products_are_scaled_in_both_passes_under_fast_math)
{
    static const int formats[] = {0, 1, 3, 11, 12};
    for (trial t = trials_with_math(COUNT(formats), DNNB_MATH_FAST); trial_next(&t);) {
        tensor *w = noisy_weights(all_formats[formats[t.seed % COUNT(formats)]], 222, 213);
        const test_call call = t.seed % 2 ? forward(tensor_fill_unevenly(noise("x", 230, w->shape.dims[1])), w)
                                          : backward(tensor_fill_unevenly(noise("dy", 230, w->shape.dims[0])), w);
        dnnb_stream *stream = stream_with(t.seed % 2 ? DNNB_MATH_FAST : DNNB_MATH_INT8, t.threads);
        check_call(&call, stream);
        CHECK(ran_kernel(stream, gains_from_scaling() ? "gemm_scaled" : "gemm"));
    }
}

/* The worst-case bound on so long a sum would hide a lost block. The error in the 2-norm does not. */
Test(packed_weights, long_sums_lose_nothing_however_a_team_splits_them)
{
    static const int teams[] = {1, 3, 7, 64};
    for (trial t = trials(FORMAT_COUNT); trial_next(&t);) {
        const weights_format format = format_of(&t);
        const int64_t terms = random_int(4000, 9000), rows = random_int(1, 10);
        const bool is_forward = can_use_int8(format) ? t.seed % 3 != 1 : t.seed % 2;
        tensor *w = is_forward ? noisy_weights(format, 50, terms) : noisy_weights(format, terms, 5);
        const test_call call = is_forward ? forward(fill_for_exact_int8(noise("x", rows, w->shape.dims[1])), w)
                                          : backward(noise("dy", rows, w->shape.dims[0]), w);
        for (int i = 0; i < 2 * COUNT(teams); i++) {
            const dnnb_math math = i % 2 ? DNNB_MATH_INT8 : DNNB_MATH_DEFAULT;
            CHECK_EQ(check_on(&call, math, teams[i / 2]), i % 2 && is_forward && can_use_int8(format));
            CHECK(relative_error(call.outputs[0], call.expected[0]) < sum_roundoff(DNNB_F32, terms));
        }
    }
}

Test(packed_weights, sides_of_0_and_1_work_in_both_passes)
{
    for (trial t = counted_trials(FORMAT_COUNT - 2, DNNB_MATH_INT8); trial_next(&t);)
        for (int i = 0; i < 27; i++) {
            const int64_t sizes[] = {0, 1, 37}, rows = sizes[i % 3], out = sizes[i / 3 % 3], in = sizes[i / 9];
            notes_clear();
            note("format %" PRId64, t.seed);
            tensor *w = noisy_weights(format_of(&t), out, in);
            tensor *bias = fill_with_noise(tensor_new("bias", DNNB_F32, SHAPE(w->shape.dims[0]), PACKED));
            const test_call there = linear_forward_call(plain, noise("x", rows, w->shape.dims[1]), w, bias,
                                                        noise("y", rows, w->shape.dims[0]), NULL);
            const test_call back = backward(noise("dy", rows, w->shape.dims[0]), w);
            check_call(&there, t.stream);
            check_call(&back, t.stream);
        }
}

/* Every row of x has this value, and every row of y is to have the expected ones. */
static void check_in_each_math(const tensor *w, dnnb_dtype type, double value, int count, const double *expected)
{
    for (int i = 0; i < 2 * MATHS; i++) {
        const int64_t rows = i % 2 ? 1 : 13;
        const tensor *x = tensor_fill(tensor_new("x", type, SHAPE(rows, w->shape.dims[1]), PACKED), value);
        const tensor *y = tensor_new("y", type, SHAPE(rows, count), PACKED);
        CHECK_OK(dnnb_linear_forward(stream_with((dnnb_math)(i / 2), 3), NULL, input_of(x), input_of(w), DNNB_NO_INPUT,
                                     output_of(y), DNNB_NO_OUTPUT));
        estimate *all = SCRATCH(estimate, y->count);
        for (int64_t j = 0; j < y->count; j++) /* int8 rounds its factor, its scale and two products */
            all[j] = (estimate){expected[j % count], i < 2 ? 0 : 6 * roundoff(DNNB_F32) * fabs(expected[j % count])};
        check_tensor(y, all);
    }
}

Test(packed_weights, a_short_last_group_has_its_own_scale)
{
    for (trial t = trials(3); trial_next(&t);) {
        const weights_format format = {.bits = 4, .group = 32, .type = DNNB_F32, .zero_point_type = DNNB_U8};
        plain_codes codes = random_codes(format, SHAPE(3, 40), fill_with_noise);
        static const double of_rows[] = {9, 6, 15};
        for (int i = 0; i < codes.codes->count; i++) {
            const int row = i / 40;
            tensor_set(codes.codes, i, of_rows[row]);
        }
        codes.scales = tensor_of("scales", DNNB_F32, SHAPE(3, 2), VALUES(0.5, 2, 0.5, 2, 0.5, 2));
        tensor_fill(codes.zero_points, 8);
        check_in_each_math(pack_codes(NULL, codes), DNNB_F32, 1, VALUES(32, -64, 224));
    }
}

Test(packed_weights, nothing_overflows_before_the_scale)
{
    for (trial t = trials(2); trial_next(&t);) {
        const weights_format format = {.bits = 8, .type = t.seed % 2 ? DNNB_F16 : DNNB_F32, .is_signed = true};
        const plain_codes codes = random_codes(format, SHAPE(1, 64), fill_with_noise);
        tensor_fill(codes.codes, 127);
        tensor_fill(codes.scales, 0x1p-10);
        check_in_each_math(pack_codes(NULL, codes), DNNB_F16, 20, VALUES(158.75));
        tensor_fill(codes.scales, 0x1p-14);
        const tensor *w = pack_codes(NULL, codes);
        check_in_each_math(w, DNNB_F32, 0x1.cp127, VALUES(0x1.cp127 * 127 / 256));
        check_in_each_math(w, DNNB_F32, -0x1p48, VALUES(-0x1p48 * 127 / 256));
    }
}

static int64_t end_or_any(int64_t size)
{
    return one_in(2) ? random_int(0, size - 1) : one_in(2) ? 0 : size - 1;
}

static tensor *fill_with_tiny_noise(tensor *t)
{
    return tensor_fill_uniform(t, -0x1p-10, 0x1p-10);
}

/* int8 takes blocks whose largest term is from 2^-100 to 2^48. The other blocks of a row are zeros, so that they excuse
   no error. The weights keep the sums finite, and only subnormal products have an error of their own. */
Test(packed_weights, blocks_of_any_magnitude_keep_the_bound)
{
    static const double sizes[] = {0, 1e-41, 1e-38, 0x1p-101, 0x1p-100, 1, 0x1p48, 0x1p49, 1e38, FLT_MAX};
    for (trial t = trials_with_math(FORMAT_COUNT, DNNB_MATH_INT8); trial_next(&t);) {
        const weights_format format = format_of(&t);
        tensor *w = random_weights(format, shape_for(format, 70, 100), fill_with_tiny_noise);
        const int64_t in = w->shape.dims[1];
        tensor *x = tensor_new("x", DNNB_F32, SHAPE(COUNT(sizes), in), PACKED);
        for (int64_t i = 0; i < x->count; i++)
            if ((i % in / BLOCK + i / in) % 3 != 0)
                tensor_set(x, i, sizes[i / in] * (i % in % BLOCK == 1 ? -1 : random_real(-1, 1)));
        const test_call call = forward(x, w);
        for (int64_t i = w->shape.dims[0]; i < call.outputs[0]->count; i++)
            ((estimate *)call.expected[0])[i].error += (double)in * FLT_TRUE_MIN;
        CHECK_EQ(check_on(&call, t.math, t.threads), can_use_int8(format));
    }
}

/* Some weights are 0, which makes NaN of an infinity. */
Test(packed_weights, nan_and_infinity_land_where_the_plain_sum_has_them)
{
    for (trial t = trials(FORMAT_COUNT); trial_next(&t);) {
        tensor *w = noisy_weights(format_of(&t), 70, 100);
        const int64_t rows = ONE_OF(int64_t, 3, 7, 30);
        tensor *factors[] = {noise("x", rows, w->shape.dims[1]), noise("dy", rows, w->shape.dims[0])};
        for (int i = 0; i < 8; i++) {
            const int64_t terms = factors[i % 2]->shape.dims[1];
            tensor_set(factors[i % 2], end_or_any(rows) * terms + end_or_any(terms),
                       ONE_OF(double, INFINITY, -INFINITY, NAN));
        }
        for (dnnb_math math = 0; (int)math < MATHS; math++) {
            references_allow(math);
            const test_call there = forward(factors[0], w), back = backward(factors[1], w);
            check_on(&there, math, t.threads);
            check_on(&back, math, t.threads);
        }
    }
}

Test(packed_weights, kept_weights_may_be_nan_or_infinite)
{
    for (trial t = trials(6); trial_next(&t);) {
        tensor *w = fill_with_noise(tensor_new("w", all_formats[t.seed % 3].type, SHAPE(67, 45), PACKED));
        for (int i = 0; i < 4; i++)
            tensor_set(w, end_or_any(67) * 45 + end_or_any(45), ONE_OF(double, INFINITY, -INFINITY, NAN));
        pack_as_they_are(NULL, w);
        const int64_t rows = t.seed < 3 ? 2 : 20;
        const test_call there = forward(noise("x", rows, 45), w), back = backward(noise("dy", rows, 67), w);
        check_call(&there, t.stream);
        check_call(&back, t.stream);
    }
}

static tensor *result_of(dnnb_stream *stream, const tensor *x, const tensor *w)
{
    tensor *y = tensor_new("y", DNNB_F32, SHAPE(x->shape.dims[0], w->shape.dims[0]), PACKED);
    CHECK_OK(dnnb_linear_forward(stream, NULL, input_of(x), input_of(w), DNNB_NO_INPUT, output_of(y), DNNB_NO_OUTPUT));
    return y;
}

Test(packed_weights, no_row_can_tell_what_its_neighbours_hold)
{
    static const double intruders[] = {0, 1e9, 1e30, 1e-40, NAN, INFINITY};
    for (trial t = trials(FORMAT_COUNT); trial_next(&t);)
        for (dnnb_math math = 0; (int)math < MATHS; math++) {
            const tensor *w = noisy_weights(format_of(&t), 70, 100);
            const int64_t rows = ONE_OF(int64_t, 2, 7, 30), row = end_or_any(rows);
            const int64_t out = w->shape.dims[0], in = w->shape.dims[1];
            tensor *x = noise("x", rows, in);
            dnnb_stream *stream = stream_with(math, t.threads);
            tensor *before = result_of(stream, x, w);
            for (int64_t i = 0; i < in; i++)
                tensor_set(x, row * in + i, intruders[(t.seed + math) % COUNT(intruders)]);
            tensor *after = result_of(stream, x, w);
            for (int64_t i = 0; i < out; i++) {
                tensor_set(before, row * out + i, 0);
                tensor_set(after, row * out + i, 0);
            }
            check_same_bits(before, after);
        }
}

Test(packed_weights, the_fused_loss_rounds_its_logits_under_int8_math)
{
    int rounded = 0;
    for (trial t = counted_trials(6, DNNB_MATH_INT8); trial_next(&t);) {
        style_set_type(DNNB_F32);
        const weights_format format = random_int8_format();
        const test_call call = call_ready(random_loss_backward((loss_sizes){SHAPE(20), 150, 130, &format}));
        check_call(&call, t.stream);
        const double error = call.outputs[0] ? relative_error(call.outputs[0], call.expected[0]) : 0;
        CHECK_THAT(error < 0.02, "dx is off by %g", error);
        rounded += error > 1e-4;
    }
    CHECK_EQ(rounded > 0, has_int8_kernel());
}
