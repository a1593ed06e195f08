#include "suite.h"
#include "suite/any_team.h"

Test(embedding_bag, calls_match_the_reference)
{
    check_operation("dnnb_embedding_bag_forward", SMALL_CALL, 300);
    check_operation("dnnb_embedding_bag_forward", LARGE_CALL, 16);
    check_operation("dnnb_embedding_bag_backward", SMALL_CALL, 300);
    check_operation("dnnb_embedding_bag_backward", LARGE_CALL, 16);
}

Test(embedding_bag, sums_are_the_same_on_any_team)
{
    check_same_on_any_team("dnnb_embedding_bag_forward", 6);
    check_same_on_any_team("dnnb_embedding_bag_backward", 6);
}

typedef struct {
    dnnb_embedding_bag_options options;
    tensor *table, *indices, *offsets, *weights, *y, *max_indices, *dy, *dtable, *dweights;
} bags;

/* Any offsets have the last. The outputs start as values that no test expects, and dy as ones. */
static bags bags_of(int32_t mode, tensor *table, tensor *indices, tensor *offsets)
{
    bags b = {.options = DNNB_EMBEDDING_BAG_OPTIONS_INIT, .table = table, .indices = indices, .offsets = offsets};
    b.options.mode = mode;
    b.options.has_last_offset = offsets != NULL;
    const tensor_shape shape = SHAPE(offsets ? offsets->count - 1 : indices->shape.dims[0], table->shape.dims[1]);
    b.y = tensor_fill(tensor_new("y", table->type, shape, PACKED), -77);
    b.dy = tensor_fill(tensor_new("dy", table->type, shape, PACKED), 1);
    b.dtable = tensor_fill(tensor_new("dtable", table->type, table->shape, PACKED), -77);
    if (mode == DNNB_EMBEDDING_BAG_MAX)
        b.max_indices = tensor_fill(tensor_new("max_indices", DNNB_S64, shape, PACKED), -77);
    return b;
}

static dnnb_status forward(dnnb_stream *stream, const bags *b)
{
    return dnnb_embedding_bag_forward(stream, &b->options, input_of(b->table), input_of(b->indices),
                                      input_of(b->offsets), input_of(b->weights), output_of(b->y),
                                      output_of(b->max_indices));
}

static dnnb_status backward(dnnb_stream *stream, const bags *b)
{
    return dnnb_embedding_bag_backward(stream, &b->options, input_of(b->table), input_of(b->indices),
                                       input_of(b->offsets), input_of(b->weights), input_of(b->max_indices),
                                       input_of(b->dy), output_of(b->dtable), output_of(b->dweights));
}

/* The first bag is empty, and the last index is in none. */
static bags two_bags(int32_t mode)
{
    return bags_of(mode, tensor_of("table", DNNB_F32, SHAPE(3, 1), VALUES(2, 4, 30)),
                   tensor_of("indices", DNNB_S64, SHAPE(3), VALUES(0, 1, 2)),
                   tensor_of("offsets", DNNB_S64, SHAPE(3), VALUES(0, 0, 2)));
}

Test(embedding_bag, an_empty_bag_gives_zeros_and_takes_no_gradient)
{
    const double results[] = {6, 3, 4}, gradients[][3] = {{1, 1, 0}, {0.5, 0.5, 0}, {0, 1, 0}};
    for (trial t = each_route(); trial_next(&t);)
        for (int32_t mode = DNNB_EMBEDDING_BAG_SUM; mode <= DNNB_EMBEDDING_BAG_MAX; mode++) {
            const bags b = two_bags(mode);
            CHECK_OK(forward(t.stream, &b));
            CHECK(ran_kernel(t.stream, "embedding_bag"));
            check_values(b.y, 0, VALUES(0, results[mode]));
            if (b.max_indices)
                check_values(b.max_indices, 0, VALUES(0, 1));
            tensor_set(b.dy, 0, NAN);
            CHECK_OK(backward(t.stream, &b));
            CHECK(ran_kernel(t.stream, "embedding_bag_backward"));
            check_values(b.dtable, 0, 3, gradients[mode]);
        }
}

Test(embedding_bag, the_padding_row_is_in_no_bag_even_if_it_is_nan)
{
    const double results[] = {-6, -3, -2};
    for (trial t = each_route(); trial_next(&t);)
        for (int32_t mode = DNNB_EMBEDDING_BAG_SUM; mode <= DNNB_EMBEDDING_BAG_MAX; mode++) {
            bags b = bags_of(mode, tensor_of("table", DNNB_F32, SHAPE(3, 1), VALUES(-2, NAN, -4)),
                             tensor_of("indices", DNNB_S32, SHAPE(2, 3), VALUES(1, 2, 0, 1, 1, 1)), NULL);
            b.options.padding_index = 1;
            CHECK_OK(forward(t.stream, &b));
            check_values(b.y, 0, VALUES(results[mode], 0));
        }
}

/* The five columns repeat, so that each case meets whole vectors and a tail. */
Test(embedding_bag, a_maximum_is_the_first_nan_or_the_first_of_equals)
{
    enum { KINDS = 5, WIDTH = 37 };
    const double columns[KINDS][3] = {
        {5, 5, 1}, {NAN, NAN, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, {9, 1, NAN}, {NAN, 2, 3}};
    const int winners[KINDS] = {1, 1, 2, 2, 0};
    for (trial t = trials(12); trial_next(&t);) {
        tensor *table = tensor_new("table", all_types[t.seed % FLOAT_TYPE_COUNT], SHAPE(3, WIDTH), PACKED);
        estimate *maxima = SCRATCH(estimate, WIDTH), *rows = SCRATCH(estimate, WIDTH);
        for (int64_t i = 0; i < table->count; i++)
            tensor_set(table, i, columns[i % WIDTH % KINDS][i / WIDTH]);
        for (int j = 0; j < WIDTH; j++) {
            rows[j].value = winners[j % KINDS];
            maxima[j].value = columns[j % KINDS][winners[j % KINDS]];
        }
        bags b =
            bags_of(DNNB_EMBEDDING_BAG_MAX, table, tensor_of("indices", DNNB_S32, SHAPE(1, 3), VALUES(2, 1, 0)), NULL);
        CHECK_OK(forward(t.stream, &b));
        check_tensor(b.y, maxima);
        check_tensor(b.max_indices, rows);
        b.max_indices = NULL;
        tensor_fill(b.y, 0);
        CHECK_OK(forward(t.stream, &b));
        check_tensor(b.y, maxima);
    }
}

/* The sum overflows f16, and so does the count. */
Test(embedding_bag, a_long_mean_of_halves_is_exact)
{
    const bags b = bags_of(DNNB_EMBEDDING_BAG_MEAN, tensor_of("table", DNNB_F16, SHAPE(1, 1), VALUES(3)),
                           tensor_new("indices", DNNB_S32, SHAPE(1, 70000), PACKED), NULL);
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 3);
    CHECK_OK(forward(stream, &b));
    check_filled(b.y, 0, 3);
    CHECK_OK(backward(stream, &b));
    check_filled(b.dtable, 0, 1);
    scratch_release();
}

/* Adding 0 to a negative zero would make it positive. Row 0 is what an empty bag's max_indices names. */
Test(embedding_bag, a_step_on_the_table_touches_only_the_rows_in_bags)
{
    const double steps[] = {-2, -1, -1};
    for (trial t = trials(24); trial_next(&t);) {
        const int64_t width = random_log_int(1, 70);
        tensor *table = tensor_fill(random_output("table", random_float_type(), SHAPE(5, width), 0), -0.0);
        bags b = bags_of((int32_t)(t.seed % 3), table, tensor_of("indices", DNNB_S32, SHAPE(4), VALUES(3, 1, 3, 4)),
                         tensor_of("offsets", DNNB_S32, SHAPE(3), VALUES(0, 0, 3)));
        b.options.padding_index = 1;
        CHECK_OK(forward(t.stream, &b));
        tensor *expected = tensor_clone(table);
        for (int64_t j = 0; j < width; j++)
            tensor_set(expected, 3 * width + j, steps[b.options.mode]);
        b.options.alpha = -0.5;
        b.options.beta_dtable = 1;
        b.dtable = table;
        tensor_fill(b.dy, 2);
        CHECK_OK(backward(t.stream, &b));
        check_same_bits(table, expected);
    }
}

static void forward_again(const void *context)
{
    CHECK_OK(forward(NULL, context));
}

Test(embedding_bag, gradients_match_finite_differences)
{
    for (int32_t mode = DNNB_EMBEDDING_BAG_SUM; mode <= DNNB_EMBEDDING_BAG_MAX; mode++) {
        tensor *table = tensor_new("table", DNNB_F64, SHAPE(5, 3), PACKED);
        for (int64_t i = 0; i < table->count; i++)
            tensor_set(table, i, (double)(i * 7 % 15) / 8 - 1); /* no two are near enough to change a maximum */
        bags b = bags_of(mode, table, tensor_of("indices", DNNB_S32, SHAPE(8), VALUES(0, 3, 3, 2, 1, 0, 4, 1)),
                         tensor_of("offsets", DNNB_S32, SHAPE(4), VALUES(0, 4, 4, 7)));
        b.options.alpha = -1.5;
        b.options.padding_index = 2;
        tensor_fill_uniform(b.dy, -1, 1);
        if (mode == DNNB_EMBEDDING_BAG_SUM) {
            b.weights = tensor_fill_uniform(tensor_new("weights", DNNB_F64, b.indices->shape, PACKED), -1, 1);
            b.dweights = tensor_clone(b.weights);
        }
        forward_again(&b);
        CHECK_OK(backward(NULL, &b));
        check_gradient(forward_again, &b, b.table, b.y, b.dy, b.dtable);
        if (b.weights)
            check_gradient(forward_again, &b, b.weights, b.y, b.dy, b.dweights);
        scratch_release();
    }
}

static void check_both_refuse(const bags *b, dnnb_status status, const char *word)
{
    CHECK_REFUSED(forward(NULL, b), status, "dnnb_embedding_bag_forward", word);
    CHECK_REFUSED(backward(NULL, b), status, "dnnb_embedding_bag_backward", word);
}

Test(embedding_bag, a_bad_index_or_offset_writes_nothing)
{
    const double indices[] = {-1, 3, INT32_MIN, 0x1p32};
    const double offsets[][3] = {{-1, 0, 2}, {0, 2, 1}, {1, 0, 2}, {0, 2, 4}, {0, 0x1p32, 2}};
    for (int32_t mode = DNNB_EMBEDDING_BAG_SUM; mode <= DNNB_EMBEDDING_BAG_MAX; mode++) {
        const bags b = two_bags(mode);
        CHECK_OK(forward(NULL, &b));
        tensor_fill(b.y, -77);
        for (int i = 0; i < COUNT(indices); i++) {
            tensor_set(b.indices, 1, indices[i]);
            check_both_refuse(&b, DNNB_BAD_ARGUMENT, "indices");
        }
        tensor_set(b.indices, 1, 1);
        for (int i = 0; i < COUNT(offsets); i++) {
            tensor_assign(b.offsets, 3, offsets[i]);
            check_both_refuse(&b, DNNB_BAD_ARGUMENT, "offsets");
        }
        scratch_release();
    }
}

Test(embedding_bag, backward_needs_max_indices_that_are_in_the_table)
{
    bags b = two_bags(DNNB_EMBEDDING_BAG_MAX);
    tensor_assign(b.max_indices, VALUES(0, 3));
    CHECK_REFUSED(backward(NULL, &b), DNNB_BAD_ARGUMENT, "max_indices");
    b.max_indices = NULL;
    CHECK_REFUSED(backward(NULL, &b), DNNB_BAD_ARGUMENT, "max_indices");
    scratch_release();
}

Test(embedding_bag, bad_options_shapes_and_types_are_refused)
{
    const bags good = two_bags(DNNB_EMBEDDING_BAG_MEAN);
    bags b = good;
    b.options.mode = 3;
    check_both_refuse(&b, DNNB_BAD_ARGUMENT, "mode");
    b = good, b.options.padding_index = 3;
    check_both_refuse(&b, DNNB_BAD_ARGUMENT, "padding_index");
    b = good, b.weights = tensor_new("weights", DNNB_F32, SHAPE(3), PACKED);
    check_both_refuse(&b, DNNB_BAD_ARGUMENT, "weights");
    b.options.mode = DNNB_EMBEDDING_BAG_SUM, b.weights = tensor_new("weights", DNNB_F32, SHAPE(2), PACKED);
    check_both_refuse(&b, DNNB_BAD_SHAPE, "weights");
    b = good, b.max_indices = tensor_new("max_indices", DNNB_S64, good.y->shape, PACKED);
    CHECK_REFUSED(forward(NULL, &b), DNNB_BAD_ARGUMENT, "max_indices");
    b = good, b.options.has_last_offset = 0;
    check_both_refuse(&b, DNNB_BAD_SHAPE, "y is");
    b = good, b.offsets = tensor_new("offsets", DNNB_F32, SHAPE(3), PACKED);
    check_both_refuse(&b, DNNB_BAD_TYPE, "offsets");
    scratch_release();
}
