/* Each way that a GPU deals rows to its threads. */
#include "gpu.h"

/* Both passes run in place, so that all their tensors lie alike. A beta sends them to the kernel that takes anything.
 */
static void check_both_passes(dnnb_stream *stream, tensor *x, const char *plain_form)
{
    dnnb_softmax_options options = DNNB_SOFTMAX_OPTIONS_INIT;
    options.algorithm = one_in(2) ? DNNB_SOFTMAX_LOG : DNNB_SOFTMAX_ACCURATE;
    options.zero_masked_rows = one_in(2);
    options.beta = options.beta_dx = one_in(4) ? 0.5 : 0;
    const char *form = options.beta == 0 ? plain_form : "any:cuda";
    tensor_fill_uniform(x, -6, 6);
    if (one_in(3))
        for (int64_t i = 0; i < x->shape.dims[1]; i++)
            tensor_set(x, i, -INFINITY);
    if (one_in(3))
        tensor_set(x, random_int(0, x->count - 1), ONE_OF(double, NAN, INFINITY, 50));
    const test_call forward = softmax_forward_call(options, x, x);
    check_call(&forward, stream);
    CHECK_HAS(dnnb_stream_last_kernel(stream), "dnnb:softmax_", form);
    const test_call backward = softmax_backward_call(options, x, x, x);
    check_call(&backward, stream);
    CHECK_HAS(dnnb_stream_last_kernel(stream), "dnnb:softmax_backward_", form);
}

/* A team's size and its number of rounds change at powers of two. */
static int64_t any_length(void)
{
    const int64_t terms = (INT64_C(1) << random_int(1, 16)) + ONE_OF(int64_t, 0, 0, 1, -1, random_int(-9, 9));
    return terms < 2 ? 3 : terms;
}

DeviceTest(softmax_teams, contiguous_rows_of_any_length_and_alignment)
{
    for (trial t = trials(800); trial_next(&t);) {
        const int64_t terms = any_length(), rows = random_int(1, 200000 / terms + 1);
        check_both_passes(t.stream, tensor_new("x", random_type(), SHAPE(rows, terms), ONE_OF(int, PACKED, PADDED)),
                          terms > 512 ? "vectors:cuda" : "s:cuda"); /* short ragged rows go term by term */
    }
}

DeviceTest(softmax_teams, spread_rows_and_columns_of_any_length)
{
    for (trial t = trials(500); trial_next(&t);) {
        const int64_t terms = any_length(), rows = random_int(2, 200000 / terms + 2);
        const bool across = t.seed % 2;
        check_both_passes(t.stream, tensor_new("x", random_type(), SHAPE(rows, terms), across ? TRANSPOSED : SPREAD),
                          across ? "columns:cuda" : "rows:cuda");
    }
}

/* The workspace holds the slices' measures, so its size tells whether there were any. */
DeviceTest(softmax_teams, only_a_few_long_rows_are_cut_into_slices)
{
    for (trial t = trials(8); trial_next(&t);) {
        const bool are_few = t.seed % 4 != 0;
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 1);
        const tensor_shape shape = are_few ? SHAPE(3, 300001) : SHAPE(3001, 300);
        check_both_passes(stream, tensor_new("x", random_type(), shape, t.seed % 2 ? TRANSPOSED : PACKED), ":cuda");
        CHECK_EQ(stats_of(stream).workspace_bytes > 0, are_few);
    }
}
