/* Gradient averaging, against sums that each process works out for itself from everybody's values. */
#include "harness.h"

enum { MAX_GRADIENTS = 6 };

static void finish_averager(void *slot)
{
    dnnb_mpi_averager_destroy(*(dnnb_mpi_averager **)slot);
}

static dnnb_mpi_averager *averager_new(dnnb_mpi_grid *grid, const dnnb_mpi_averager_options *options, int count,
                                       tensor *const *gradients)
{
    const dnnb_desc *descs[MAX_GRADIENTS];
    for (int i = 0; i < count; i++)
        descs[i] = gradients[i]->desc;
    dnnb_mpi_averager **slot = scratch_new(sizeof(dnnb_mpi_averager *), finish_averager);
    CHECK_OK(dnnb_mpi_averager_create(slot, grid, options, count, descs));
    return *slot;
}

/* A process's place along each axis of a plane. */
static void locate(const dnnb_mpi_grid *grid, int of, int64_t *place)
{
    CHECK_OK(dnnb_mpi_shard_shape(grid, sharding_new(SHAPE(12, 12), SPLITS(0, 1), NULL), of, NULL, place));
}

static bool is_in_group(const dnnb_mpi_grid *grid, int axes, int other)
{
    int64_t mine[2], theirs[2];
    locate(grid, process, mine);
    locate(grid, other, theirs);
    return (axes & 1 || mine[0] == theirs[0]) && (axes & 2 || mine[1] == theirs[1]);
}

/* Draws every process's values, and keeps this one's. */
static const estimate *fill(const dnnb_mpi_grid *grid, const dnnb_mpi_averager_options *options, dnnb_dtype work,
                            tensor *gradient)
{
    estimate *expected = SCRATCH(estimate, gradient->count);
    int members = 0;
    for (int other = 0; other < processes; other++)
        members += is_in_group(grid, options->axes, other);
    const double bf16_roundoff = 0x1p-8; /* of each term, and of their sum */
    const double relative =
        sum_roundoff(options->sent_as ? DNNB_F32 : work, members + 2) + (options->sent_as != 0) * 2 * bf16_roundoff;
    for (int other = 0; other < processes; other++) {
        const tensor *values =
            tensor_fill_uniform(tensor_new("values", gradient->type, gradient->shape, PACKED), -1, 1);
        if (other == process)
            tensor_assign(gradient, (int)values->count, tensor_values(values));
        if (!is_in_group(grid, options->axes, other))
            continue;
        for (int64_t i = 0; i < values->count; i++) {
            const double term = options->alpha * tensor_get(values, i) / members;
            expected[i].value += term;
            expected[i].error += relative * fabs(term);
        }
    }
    return expected;
}

static void random_models(void)
{
    for (trial t = trials(40); trial_next(&t);) {
        CHECK_OK(dnnb_stream_set_threads(t.stream, 1));
        dnnb_mpi_grid *grid = random_plane();
        const dnnb_mpi_averager_options options = {
            sizeof options, ONE_OF(double, 1, 0.3), ONE_OF(int64_t, 1, 100, 1 << 22),
            ONE_OF(int32_t, DNNB_MPI_ALL_AXES, 3, 1, 2, 0), one_in(2) ? DNNB_BF16 : 0};
        const int count = (int)random_int(0, MAX_GRADIENTS);
        tensor *gradients[MAX_GRADIENTS];
        dnnb_dtype work = DNNB_F32;
        for (int i = 0; i < count; i++) {
            const tensor *whole =
                tensor_new("gradient", random_float_type(), random_shape((int)random_int(0, 3), 40), PACKED);
            gradients[i] = shard_of(grid, whole, sharding_new(whole->shape, NULL, NULL), OUTPUT_LAYOUTS).local;
            work = whole->type == DNNB_F64 ? DNNB_F64 : work;
        }
        dnnb_mpi_averager *averager = averager_new(grid, &options, count, gradients);
        for (int step = 0; step < 2; step++) {
            const estimate *expected[MAX_GRADIENTS];
            for (int i = 0; i < count; i++)
                expected[i] = fill(grid, &options, work, gradients[i]);
            for (int turn = 0; turn < count; turn++) { /* each process in an order of its own */
                const int i = (turn + process * step) % count;
                CHECK_OK(dnnb_mpi_averager_add(averager, t.stream, i, gradients[i]->data));
            }
            CHECK_OK(dnnb_mpi_averager_finish(averager, t.stream));
            for (int i = 0; i < count; i++)
                check_tensor(gradients[i], expected[i]);
        }
    }
}

static tensor *constant(int64_t count, double value)
{
    return tensor_fill(tensor_new("gradient", DNNB_F32, SHAPE(count), PACKED), value);
}

static void a_bucket_sets_off_once_it_is_full(bool as_bf16)
{
    enum { BUCKET = 1200 };
    const dnnb_mpi_averager_options options = {sizeof options, 12, (int64_t)BUCKET * (as_bf16 ? 2 : 4),
                                               DNNB_MPI_ALL_AXES, as_bf16 ? DNNB_BF16 : 0};
    tensor *gradients[] = {constant(BUCKET - 1, process), constant(BUCKET + 1, process), constant(1, process)};
    dnnb_mpi_averager *averager = averager_new(line, &options, COUNT(gradients), gradients);
    const int64_t started[] = {0, 2, 3};
    seen.started_collectives = 0;
    for (int i = 0; i < COUNT(gradients); i++) {
        CHECK_OK(dnnb_mpi_averager_add(averager, NULL, i, gradients[i]->data));
        CHECK_EQ(seen.started_collectives, started[i]);
    }
    CHECK_OK(dnnb_mpi_averager_finish(averager, NULL));
    check_filled(gradients[1], 0, 6 * (processes - 1));
}

static void a_mistake_on_one_process_reaches_all_and_loses_nothing(void)
{
    const bool is_guilty = process == processes - 1;
    tensor *gradients[] = {constant(5, 1), constant(7, process)};
    dnnb_mpi_averager *averager = averager_new(line, NULL, 2, gradients);
    CHECK_OK(dnnb_mpi_averager_add(averager, NULL, 0, gradients[0]->data));
    if (!is_guilty)
        CHECK_OK(dnnb_mpi_averager_add(averager, NULL, 1, gradients[1]->data));
    CHECK_REFUSED(dnnb_mpi_averager_finish(averager, NULL), DNNB_BAD_ARGUMENT, "gradient 1 has not been added");

    for (int i = 0; i < 2; i++)
        CHECK_OK(dnnb_mpi_averager_add(averager, NULL, i, gradients[i]->data));
    if (is_guilty) {
        CHECK_REFUSED(dnnb_mpi_averager_add(averager, NULL, 1, gradients[1]->data), DNNB_BAD_ARGUMENT, "already");
        CHECK_REFUSED(dnnb_mpi_averager_add(averager, NULL, 2, gradients[1]->data), DNNB_BAD_ARGUMENT, "index is 2");
    }
    CHECK_REFUSED(dnnb_mpi_averager_finish(averager, NULL), DNNB_BAD_ARGUMENT, "gradient 1 has been added already");

    /* It is destroyed in the middle of a step that only one process has begun. */
    for (int i = 0; i < 2 && is_guilty; i++)
        CHECK_OK(dnnb_mpi_averager_add(averager, NULL, i, gradients[i]->data));

    dnnb_mpi_averager *other = NULL;
    const dnnb_desc *descs[] = {gradients[0]->desc, gradients[is_guilty]->desc, NULL};
    CHECK_REFUSED(dnnb_mpi_averager_create(&other, line, NULL, is_guilty ? 3 : 2, descs), DNNB_BAD_ARGUMENT,
                  "descs[2] is NULL");
    if (processes > 1) {
        CHECK_REFUSED(dnnb_mpi_averager_create(&other, line, NULL, 2, descs), DNNB_BAD_SHAPE,
                      "descs[1] is f32 [7], but f32 [5]");
        CHECK_REFUSED(dnnb_mpi_averager_create(&other, line, NULL, 1 + is_guilty, descs), DNNB_BAD_ARGUMENT,
                      "count is 2, but 1");
    }
    CHECK(!other);
}

/* The last process gives up and destroys its averager, while the others finish the step and then follow it. */
static void giving_up_hangs_nobody(void)
{
    const tensor *gradient = constant(5, 1);
    dnnb_mpi_averager *averager = NULL;
    dnnb_mpi_averager_options options = DNNB_MPI_AVERAGER_OPTIONS_INIT;
    options.axes = 2;
    CHECK_REFUSED(dnnb_mpi_averager_create(&averager, line, &options, 1, &gradient->desc), DNNB_BAD_ARGUMENT,
                  "axes is 2");
    CHECK_OK(dnnb_mpi_averager_create(&averager, line, NULL, 1, &gradient->desc));
    if (process == processes - 1) {
        CHECK_REFUSED(dnnb_mpi_averager_add(averager, NULL, 0, NULL), DNNB_BAD_ARGUMENT, "NULL");
    } else {
        CHECK_OK(dnnb_mpi_averager_add(averager, NULL, 0, gradient->data));
        CHECK_REFUSED(dnnb_mpi_averager_finish(averager, NULL), DNNB_BAD_ARGUMENT, "dnnb_mpi_averager_destroy");
    }
    dnnb_mpi_averager_destroy(averager);
}

static void a_descriptor_that_allows_unaligned_data_still_does(void)
{
    tensors_misalign(true);
    tensor *gradient = constant(5, 2 * process);
    tensors_misalign(false);
    dnnb_mpi_averager *averager = averager_new(line, NULL, 1, &gradient);
    CHECK_OK(dnnb_mpi_averager_add(averager, NULL, 0, gradient->data));
    CHECK_OK(dnnb_mpi_averager_finish(averager, NULL));
    check_filled(gradient, 1e-6, processes - 1);
}

void test_averager(void)
{
    a_descriptor_that_allows_unaligned_data_still_does();
    giving_up_hangs_nobody();
    a_bucket_sets_off_once_it_is_full(false);
    a_bucket_sets_off_once_it_is_full(true);
    a_mistake_on_one_process_reaches_all_and_loses_nothing();
    random_models();
}
