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
