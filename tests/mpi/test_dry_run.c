/* Dry runs. test_layers.c has those of its own operations. */
#include <stdio.h>

#include "harness.h"

static dnnb_mpi_input shape_in(sharded t)
{
    return dnnb_mpi_in(t.sharding, t.local->desc, NULL);
}

static dnnb_mpi_output shape_out(sharded t)
{
    return dnnb_mpi_out(t.sharding, t.local->desc, NULL);
}

/* Split by columns, da is summed while db is computed in slices. Split along the sum, c is summed. */
static void products_sums_and_softmax(void)
{
    dnnb_stream *stream = dry_run_stream();
    const sharded a = filled("a", SHAPE(400, 5), NULL, 1), b = filled("b", SHAPE(5, 1600), SPLITS(WHOLE, 0), 2);
    const sharded c = filled("c", SHAPE(400, 1600), SPLITS(WHOLE, 0), 3), total = filled("total", SCALAR, NULL, 4);
    const sharded db = filled("db", SHAPE(5, 1600), SPLITS(WHOLE, 0), 5);
    dnnb_matmul_options by_transpose = DNNB_MATMUL_OPTIONS_INIT;
    by_transpose.transpose_b = 1;
    const int64_t before = traffic_so_far();
    tensors_save();
    CHECK_OK(dnnb_mpi_matmul_forward(line, stream, &by_transpose, shape_in(c), shape_in(b), shape_out(a)));
    CHECK_OK(dnnb_mpi_matmul_forward(line, stream, &by_transpose, in(c), in(b), out(a)));
    CHECK_OK(dnnb_mpi_matmul_backward(line, stream, NULL, shape_in(a), shape_in(b), shape_in(c), shape_out(a),
                                      shape_out(db)));
    CHECK_OK(dnnb_mpi_matmul_backward(line, stream, NULL, shape_in(a), in(b), in(c), out(a), shape_out(db)));
    CHECK_OK(dnnb_mpi_sum(line, stream, NULL, shape_in(c), shape_out(total)));
    CHECK_OK(dnnb_mpi_sum(line, stream, NULL, in(c), out(total)));
    CHECK_OK(dnnb_mpi_softmax_forward(line, stream, NULL, shape_in(b), shape_out(db)));
    CHECK_OK(dnnb_mpi_logsoftmax_forward(line, stream, NULL, in(b), out(db)));
    CHECK_OK(dnnb_mpi_softmax_backward(line, stream, NULL, shape_in(b), shape_in(b), shape_out(db)));
    CHECK_OK(dnnb_mpi_logsoftmax_backward(line, stream, NULL, in(b), in(b), out(db)));
    check_tensors_unchanged();
    CHECK_EQ(traffic_so_far(), before);
}

static dnnb_status normalise(dnnb_stream *stream, dnnb_mpi_input x, dnnb_mpi_output y, dnnb_mpi_output variance)
{
    const dnnb_mpi_input absent = DNNB_MPI_NO_INPUT;
    const dnnb_mpi_output unwanted = DNNB_MPI_NO_OUTPUT;
    return dnnb_mpi_batch_norm_forward(line, stream, NULL, x, absent, absent, absent, y, unwanted, variance, unwanted,
                                       unwanted);
}

/* Only the core library refuses the first variance, after the processes have agreed and merged their moments. */
static void refusals_are_the_real_calls(void)
{
    const sharded x = filled("x", SHAPE(1, 6), SPLITS(0, WHOLE), 1);
    const sharded variances[] = {filled("variance", SHAPE(6), NULL, 1), filled("variance", SHAPE(2, 3), NULL, 1)};
    const char *const complaints[] = {"no unbiased running_variance", "running_variance is [2, 3], but must be [6]"};
    for (int i = 0; i < COUNT(variances); i++) {
        char message[1024];
        CHECK_REFUSED(normalise(NULL, in(x), out(x), out(variances[i])), DNNB_BAD_SHAPE, complaints[i]);
        snprintf(message, sizeof message, "%s", dnnb_last_error());
        CHECK_REFUSED(normalise(dry_run_stream(), shape_in(x), shape_out(x), shape_out(variances[i])), DNNB_BAD_SHAPE,
                      message);
    }
}

static void all_processes_must_make_one(void)
{
    const sharded x = filled("x", SHAPE(12), SPLITS(0), 1), total = filled("total", SCALAR, NULL, 0);
    if (processes > 1)
        CHECK_REFUSED(dnnb_mpi_sum(line, process == 1 ? dry_run_stream() : NULL, NULL, in(x), out(total)),
                      DNNB_BAD_ARGUMENT, "process 1: dnnb_stream_is_dry_run(stream) is 1, but 0 on process 0");
}

static void an_averagers_step_is_left_as_it_was(void)
{
    dnnb_stream *stream = dry_run_stream();
    const tensor *gradient = tensor_fill(tensor_new("gradient", DNNB_F64, SHAPE(5), PACKED), 12 * process);
    dnnb_mpi_averager *averager = NULL;
    CHECK_OK(dnnb_mpi_averager_create(&averager, line, NULL, 1, &gradient->desc));
    const int64_t before = traffic_so_far();
    CHECK_OK(dnnb_mpi_averager_add(averager, stream, 0, NULL));
    CHECK_REFUSED(dnnb_mpi_averager_add(averager, stream, 1, NULL), DNNB_BAD_ARGUMENT,
                  "dnnb_mpi_averager_add: index is 1");
    CHECK_OK(dnnb_mpi_averager_finish(averager, stream));
    CHECK_EQ(traffic_so_far(), before);

    CHECK_OK(dnnb_mpi_averager_add(averager, NULL, 0, gradient->data));
    CHECK_OK(dnnb_mpi_averager_finish(averager, stream));
    check_filled(gradient, 0, 12 * process);
    CHECK_OK(dnnb_mpi_averager_finish(averager, NULL));
    const double mean = 6 * (processes - 1);
    check_filled(gradient, mean * sum_roundoff(DNNB_F64, processes + 2), mean);
    dnnb_mpi_averager_destroy(averager);
}

void test_dry_run(void)
{
    products_sums_and_softmax();
    refusals_are_the_real_calls();
    all_processes_must_make_one();
    an_averagers_step_is_left_as_it_was();
}
