#include "suite.h"

Test(embedding, calls_match_the_reference)
{
    check_operation("dnnb_embedding_forward", SMALL_CALL, 300);
    check_operation("dnnb_embedding_forward", LARGE_CALL, 16);
    check_operation("dnnb_embedding_backward", SMALL_CALL, 300);
    check_operation("dnnb_embedding_backward", LARGE_CALL, 16);
}

/* In bf16 a running sum would stop at 256. */
Test(embedding, repeated_indices_are_summed_before_they_are_rounded)
{
    enum { REPEATS = 1024, PADDING = 800 };
    dnnb_embedding_options options = DNNB_EMBEDDING_OPTIONS_INIT;
    options.padding_index = 0;
    for (trial t = each_route(); trial_next(&t);) {
        tensor *indices = tensor_new("indices", DNNB_S64, SHAPE(REPEATS + PADDING), PACKED);
        for (int64_t i = 0; i < REPEATS; i++)
            tensor_set(indices, PADDING / 2 + i, 1);
        const tensor *dy = tensor_fill(tensor_new("dy", DNNB_BF16, SHAPE(indices->count, 2), PACKED), 1);
        const tensor *dtable = tensor_fill(tensor_new("dtable", DNNB_BF16, SHAPE(2, 2), PACKED), NAN);
        CHECK_OK(dnnb_embedding_backward(t.stream, &options, input_of(indices), input_of(dy), output_of(dtable)));
        check_values(dtable, 0, VALUES(0, 0, REPEATS, REPEATS));
    }
}

Test(embedding, rows_beyond_two_digits_of_the_sort_get_their_own_tokens)
{
    enum { ROWS = 70000 };
    const tensor *indices = tensor_of("indices", DNNB_S32, SHAPE(4), VALUES(65537, 1, 257, 65537));
    const tensor *dy = tensor_of("dy", DNNB_F32, SHAPE(4, 1), VALUES(1, 2, 4, 8));
    tensor *dtable = tensor_fill(tensor_new("dtable", DNNB_F32, SHAPE(ROWS, 1), PACKED), NAN);
    estimate *expected = SCRATCH(estimate, ROWS);
    expected[1].value = 2, expected[257].value = 4, expected[65537].value = 9;
    CHECK_OK(dnnb_embedding_backward(stream_new(DNNB_ROUTE_AUTO, 7), NULL, input_of(indices), input_of(dy),
                                     output_of(dtable)));
    check_tensor(dtable, expected);
}

/* Both passes on packed tensors of one type. Whole numbers keep the sums exact. */
static void check_plain_passes(int threads, dnnb_dtype type, int64_t rows, int64_t width, const tensor *indices)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, threads);
    const tensor *table = tensor_fill_whole(tensor_new("table", type, SHAPE(rows, width), PACKED), -99, 99);
    tensor *y = tensor_fill(tensor_new("y", type, SHAPE(indices->count, width), PACKED), NAN);
    const tensor *dtable = tensor_fill(tensor_clone(table), NAN);
    estimate *looked_up = SCRATCH(estimate, y->count), *sums = SCRATCH(estimate, table->count);
    for (int64_t i = 0; i < y->count; i++) {
        const int64_t in_table = (int64_t)tensor_get(indices, i / width) * width + i % width;
        looked_up[i].value = tensor_get(table, in_table);
        sums[in_table].value += looked_up[i].value;
    }
    CHECK_OK(dnnb_embedding_forward(stream, NULL, input_of(table), input_of(indices), output_of(y)));
    CHECK(ran_kernel(stream, "embedding"));
    check_tensor(y, looked_up);
    CHECK_OK(dnnb_embedding_backward(stream, NULL, input_of(indices), input_of(y), output_of(dtable)));
    CHECK(ran_kernel(stream, "embedding_backward"));
    check_tensor(dtable, sums);
    scratch_release();
}

static tensor *indices_from(int low, int high, int64_t count)
{
    return tensor_fill_whole(tensor_new("indices", one_in(2) ? DNNB_S32 : DNNB_S64, SHAPE(count), PACKED), low, high);
}

/* Each size of row up to two cache lines has its own way to be copied, as have those past 2 KiB and those of a large
 * table. */
Test(embedding, rows_of_every_length_are_copied_whole)
{
    for (int64_t width = 1; width <= 70; width++)
        check_plain_passes(1, DNNB_BF16, 40, width, indices_from(0, 39, 30));
    for (int64_t width = 1020; width <= 1030; width += 2)
        check_plain_passes(1, DNNB_BF16, 9, width, indices_from(0, 8, 6));
    check_plain_passes(1, DNNB_F64, 9000, 121, indices_from(0, 8999, 9));
}

Test(embedding, teams_share_many_tokens_few_rows_and_long_gaps)
{
    const int teams[] = {3, 7, 64};
    for (int i = 0; i < COUNT(teams); i++) {
        check_plain_passes(teams[i], DNNB_F32, 5000, 3, indices_from(0, 4999, 40000));
        check_plain_passes(teams[i], DNNB_BF16, 700, 300, indices_from(0, 699, 500));
        check_plain_passes(teams[i], DNNB_F32, 3, 70001, indices_from(1, 1, 2));
        check_plain_passes(teams[i], DNNB_F32, 3000, 70, indices_from(1400, 1403, 900));
    }
}

Test(embedding, a_bad_index_is_found_at_any_place_in_a_vector)
{
    enum { TOKENS = 19 };
    const double bad[] = {-1, 4, INT32_MIN, INT32_MAX};
    for (int place = 0; place < TOKENS; place++) {
        const tensor *table = tensor_new("table", DNNB_F32, SHAPE(4, 1), PACKED);
        const tensor *y = tensor_fill(tensor_new("y", DNNB_F32, SHAPE(TOKENS, 1), PACKED), 1);
        tensor *indices = indices_from(0, 3, TOKENS);
        tensor_set(indices, place, bad[place % COUNT(bad)]);
        CHECK_REFUSED(dnnb_embedding_forward(NULL, NULL, input_of(table), input_of(indices), output_of(y)),
                      DNNB_BAD_ARGUMENT, "4 rows");
        scratch_release();
    }
}

Test(embedding, a_bad_index_is_refused_by_its_place_and_value)
{
    const tensor *table = tensor_new("table", DNNB_F32, SHAPE(4, 3), PACKED),
                 *y = tensor_new("y", DNNB_F32, SHAPE(2, 2, 3), PACKED);
    tensor *indices = tensor_assign(tensor_new("indices", DNNB_S64, SHAPE(2, 2), TRANSPOSED), VALUES(0, 3, 4, 1));
    CHECK_REFUSED(dnnb_embedding_forward(NULL, NULL, input_of(table), input_of(indices), output_of(y)),
                  DNNB_BAD_ARGUMENT, "indices[1, 0] is 4", "4 rows");
    tensor_set(indices, 1, -1);
    CHECK_REFUSED(dnnb_embedding_backward(NULL, NULL, input_of(indices), input_of(y), output_of(table)),
                  DNNB_BAD_ARGUMENT, "indices[0, 1] is -1");
    dnnb_embedding_options options = DNNB_EMBEDDING_OPTIONS_INIT;
    options.padding_index = 4;
    CHECK_REFUSED(dnnb_embedding_forward(NULL, &options, input_of(table), input_of(indices), output_of(y)),
                  DNNB_BAD_ARGUMENT, "padding_index is 4");
}
