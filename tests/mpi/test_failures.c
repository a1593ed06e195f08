/* Whatever goes wrong on one process, all return its error, and the grid stays usable. */
#include <stdio.h>

#include "harness.h"

/* The last process is the one at fault. */
static bool guilty;
static char culprit[32];

#define CHECK_BLAMED(call, status, ...) CHECK_REFUSED(call, status, culprit, __VA_ARGS__)

/* A product split by columns, with a shared a. */
typedef struct {
    dnnb_mpi_grid *grid;
    dnnb_stream *stream;
    sharded a, b, c, da, db;
    sharded image, filter, dimage, dfilter;
    dnnb_mpi_averager *averager;
} layer;

static layer layer_new(void)
{
    return (layer){line,
                   NULL,
                   filled("a", SHAPE(6, 5), NULL, 1),
                   filled("b", SHAPE(5, 12), SPLITS(WHOLE, 0), 2),
                   filled("c", SHAPE(6, 12), SPLITS(WHOLE, 0), 3),
                   filled("da", SHAPE(6, 5), NULL, 4),
                   filled("db", SHAPE(5, 12), SPLITS(WHOLE, 0), 5),
                   filled("image", SHAPE(1, 1, 12), SPLITS(WHOLE, WHOLE, 0), 1),
                   filled("filter", SHAPE(1, 1, 3), NULL, 1),
                   filled("dimage", SHAPE(1, 1, 12), SPLITS(WHOLE, WHOLE, 0), 1),
                   filled("dfilter", SHAPE(1, 1, 3), NULL, 1),
                   NULL};
}

static dnnb_status forward(const dnnb_matmul_options *options, dnnb_mpi_input a, const layer *l, dnnb_mpi_output c)
{
    return dnnb_mpi_matmul_forward(line, NULL, guilty ? options : NULL, guilty ? a : in(l->a), in(l->b),
                                   guilty ? c : out(l->c));
}

static void bad_arguments(void)
{
    const layer l = layer_new();
    const dnnb_mpi_input a = in(l.a);
    const dnnb_mpi_output c = out(l.c);
    CHECK_BLAMED(forward(NULL, dnnb_mpi_in(a.sharding, a.desc, NULL), &l, c), DNNB_BAD_ARGUMENT,
                 "dnnb_mpi_matmul_forward: ", "a.data is NULL");
    CHECK_BLAMED(forward(NULL, dnnb_mpi_in(NULL, a.desc, a.data), &l, c), DNNB_BAD_ARGUMENT, "sharding of a");
    CHECK_BLAMED(forward(NULL, dnnb_mpi_in(a.sharding, a.desc, (const char *)a.data + 1), &l, c), DNNB_BAD_ARGUMENT,
                 "not aligned");
    CHECK_BLAMED(forward(NULL, dnnb_mpi_in(a.sharding, desc_new(DNNB_F32, SHAPE(5, 5), NULL), a.data), &l, c),
                 DNNB_BAD_SHAPE, "a.desc is [5, 5]", "must be [6, 5]");
    CHECK_BLAMED(forward(NULL, dnnb_mpi_in(a.sharding, desc_new(DNNB_S8, SHAPE(6, 5), NULL), a.data), &l, c),
                 DNNB_BAD_TYPE, "a is s8");
    CHECK_BLAMED(forward(NULL, a, &l, DNNB_MPI_NO_OUTPUT), DNNB_BAD_ARGUMENT, "c.desc is NULL");
    const dnnb_mpi_output da = out(l.da);
    const dnnb_mpi_output incomplete[] = {
        {da.sharding, NULL, da.data}, {NULL, NULL, da.data}, {NULL, da.desc, da.data}};
    for (int i = 0; i < COUNT(incomplete); i++)
        CHECK_BLAMED(dnnb_mpi_matmul_backward(line, NULL, NULL, a, in(l.b), in(l.c),
                                              guilty ? incomplete[i] : DNNB_MPI_NO_OUTPUT, out(l.db)),
                     DNNB_BAD_ARGUMENT, incomplete[i].desc ? "da.sharding is NULL" : "da.desc is NULL, but da.data is");
    CHECK_BLAMED(forward(NULL, a, &l, out(l.db)), DNNB_BAD_SHAPE, "dimension 0 of c is 5");
    CHECK_BLAMED(forward(NULL, a, &l, dnnb_mpi_out(c.sharding, c.desc, l.a.local->data)), DNNB_BAD_LAYOUT,
                 "overlaps a");
    const dnnb_desc *expanded = desc_new(DNNB_F32, l.c.local->shape, INTS(0, 1));
    CHECK_BLAMED(forward(NULL, a, &l, dnnb_mpi_out(c.sharding, expanded, c.data)), DNNB_BAD_LAYOUT, "overlap");
    CHECK_BLAMED(forward(&(dnnb_matmul_options){0}, a, &l, c), DNNB_BAD_ARGUMENT, "DNNB_MATMUL_OPTIONS_INIT");

    dnnb_softmax_options options = DNNB_SOFTMAX_OPTIONS_INIT;
    options.axis = guilty ? 2 : -1;
    CHECK_BLAMED(dnnb_mpi_softmax_forward(line, NULL, &options, in(l.c), c), DNNB_BAD_ARGUMENT, "options.axis is 2",
                 "[6, 12]");
    CHECK_BLAMED(dnnb_mpi_sum(line, NULL, NULL, in(l.c), guilty ? out(l.db) : c), DNNB_BAD_SHAPE, "dimension 0 of y");
    CHECK_BLAMED(dnnb_mpi_grid_set_message_limit(line, guilty ? 1LL << 31 : 1), DNNB_BAD_ARGUMENT, "2147483648");
    CHECK_REFUSED(dnnb_mpi_softmax_forward(NULL, NULL, NULL, in(l.c), c), DNNB_BAD_ARGUMENT, "grid is NULL");

    dnnb_mpi_grid *grid = line;
    CHECK_BLAMED(dnnb_mpi_grid_create(&grid, MPI_COMM_WORLD, 1, SPLITS(processes + guilty)), DNNB_BAD_SHAPE,
                 "multiply");
    CHECK(!grid);
    CHECK_BLAMED(dnnb_mpi_grid_create(guilty ? NULL : &grid, MPI_COMM_WORLD, 1, NULL), DNNB_BAD_ARGUMENT,
                 "out is NULL");
    CHECK_REFUSED(dnnb_mpi_grid_create(&grid, MPI_COMM_NULL, 1, NULL), DNNB_BAD_ARGUMENT, "MPI_COMM_NULL");
    CHECK_OK(forward(NULL, a, &l, c));
    check_filled(l.c.local, 0, 10);
}

/* Each process's call would be right on its own. */
static void disagreements(void)
{
    const layer l = layer_new();
    const sharded longer_a = filled("a", SHAPE(7, 5), NULL, 1);
    const sharded longer_c = filled("c", SHAPE(7, 12), SPLITS(WHOLE, 0), 1);
    CHECK_BLAMED(forward(NULL, in(longer_a), &l, out(longer_c)), DNNB_BAD_SHAPE,
                 "dimension 0 of a is 7, but 6 on process 0");
    const dnnb_mpi_input half = dnnb_mpi_in(l.a.sharding, desc_new(DNNB_F16, SHAPE(6, 5), NULL), l.a.local->data);
    CHECK_BLAMED(forward(NULL, half, &l, out(l.c)), DNNB_BAD_TYPE, "a is f16, but f32");
    dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
    options.alpha = 0.5;
    CHECK_BLAMED(forward(&options, in(l.a), &l, out(l.c)), DNNB_BAD_ARGUMENT, "options.alpha is 0.5, but 1");
    CHECK_BLAMED(dnnb_mpi_matmul_backward(line, NULL, NULL, in(l.a), in(l.b), in(l.c),
                                          guilty ? DNNB_MPI_NO_OUTPUT : out(l.da), out(l.db)),
                 DNNB_BAD_TYPE, "da is absent, but f32");
    CHECK_BLAMED((guilty ? dnnb_mpi_logsoftmax_forward : dnnb_mpi_softmax_forward)(line, NULL, NULL, in(l.c), out(l.c)),
                 DNNB_BAD_ARGUMENT, "another function");
    dnnb_mpi_grid *grid = NULL;
    CHECK_BLAMED(dnnb_mpi_grid_create(&grid, MPI_COMM_WORLD, 2, guilty ? SPLITS(1, processes) : SPLITS(processes, 1)),
                 DNNB_BAD_SHAPE, "the size of axis 0 is 1");
}

/* An image of 12 rows that is split by them. */
static void layers_refuse_what_does_not_fit(void)
{
    const int *by_rows = SPLITS(WHOLE, WHOLE, 0);
    const sharded x = filled("x", SHAPE(2, 1, 12), by_rows, 1), y = filled("y", SHAPE(2, 1, 10), by_rows, 1);
    const sharded w = filled("w", SHAPE(1, 1, 3), NULL, 1), unsplit = filled("y", SHAPE(2, 1, 10), NULL, 1);
    const dnnb_mpi_input no_input = DNNB_MPI_NO_INPUT;
    const dnnb_mpi_output none = DNNB_MPI_NO_OUTPUT;
    CHECK_BLAMED(
        dnnb_mpi_convolution_forward(line, NULL, NULL, in(x), in(w), no_input, out(guilty ? unsplit : y), none),
        DNNB_BAD_SHAPE, "dimension 2 of y is 10 (whole), but must be 10 (split over axis 0)");
    const sharded by_channels = filled("x", SHAPE(2, 1, 12), SPLITS(WHOLE, 0, WHOLE), 1);
    CHECK_BLAMED(
        dnnb_mpi_convolution_forward(line, NULL, NULL, in(guilty ? by_channels : x), in(w), no_input, out(y), none),
        DNNB_UNSUPPORTED, "only samples and space");
    dnnb_convolution_options options = DNNB_CONVOLUTION_OPTIONS_INIT;
    options.activation = guilty ? DNNB_ACTIVATION_TANH : DNNB_ACTIVATION_NONE;
    CHECK_BLAMED(dnnb_mpi_convolution_backward(line, NULL, &options, in(x), in(w), no_input, in(y), none, none, none),
                 DNNB_BAD_ARGUMENT, "z.desc is NULL");

    const tensor *classes = tensor_of("labels", DNNB_S32, SHAPE(2, 1), VALUES(0, guilty ? 12 : 11));
    const sharded labels = shard_of(line, classes, sharding_new(classes->shape, NULL, NULL), PACKED);
    CHECK_BLAMED(dnnb_mpi_cross_entropy_backward(line, NULL, NULL, in(x), in(labels), no_input, no_input, out(x)),
                 DNNB_BAD_ARGUMENT, "labels[1, 0] is 12, but there are 12 classes");
    CHECK_BLAMED(dnnb_mpi_batch_norm_forward(line, NULL, NULL, in(x), guilty ? in(w) : no_input, no_input, no_input,
                                             out(x), none, none, none, none),
                 DNNB_BAD_SHAPE, "weight is [1, 1, 3], but must be [1]");
    const sharded statistic = filled("statistic", SHAPE(1), NULL, 7), other = filled("other", SHAPE(1), NULL, 7);
    CHECK_BLAMED(dnnb_mpi_batch_norm_forward(line, NULL, NULL, in(x), no_input, no_input, no_input, out(x),
                                             out(statistic), out(guilty ? statistic : other), none, none),
                 DNNB_BAD_LAYOUT, "overlaps running_variance");
    if (processes == 1)
        return;

    dnnb_pooling_options pooling = DNNB_POOLING_OPTIONS_INIT;
    pooling.window[0] = guilty ? 2 : 3;
    pooling.dilation[0] = guilty ? 2 : 1;
    pooling.stride[0] = 1;
    CHECK_BLAMED(dnnb_mpi_pooling_forward(line, NULL, &pooling, in(x), out(y), none), DNNB_BAD_SHAPE,
                 "options.window, entry 0 is 2, but 3 on process 0");
    dnnb_batch_norm_options norm = DNNB_BATCH_NORM_OPTIONS_INIT;
    norm.epsilon = guilty ? 1 : 2;
    CHECK_BLAMED(dnnb_mpi_batch_norm_forward(line, NULL, &norm, in(x), no_input, no_input, no_input, out(x), none, none,
                                             none, none),
                 DNNB_BAD_ARGUMENT, "options.epsilon is 1, but 2");
}

/* A failure to add shows in finish. */
static dnnb_status average_during_a_batch_norm(const layer *l)
{
    const dnnb_mpi_input absent = DNNB_MPI_NO_INPUT;
    const dnnb_mpi_output unwanted = DNNB_MPI_NO_OUTPUT;
    (void)dnnb_mpi_averager_add(l->averager, l->stream, 0, l->filter.local->data);
    const dnnb_status averaged = dnnb_mpi_averager_finish(l->averager, l->stream);
    if (averaged != DNNB_OK)
        return averaged;
    CHECK_OK(dnnb_mpi_averager_add(l->averager, l->stream, 0, l->filter.local->data));
    const dnnb_status status =
        dnnb_mpi_batch_norm_backward(l->grid, l->stream, NULL, in(l->image), absent, absent, absent, absent,
                                     in(l->image), out(l->dimage), unwanted, unwanted, unwanted);
    CHECK_OK(dnnb_mpi_averager_finish(l->averager, l->stream));
    check_filled(l->filter.local, 64 * roundoff(DNNB_F32), 1);
    return status;
}

/* A call of each kind, on a grid that it makes first. The betas force a workspace. */
static dnnb_status step(layer *l)
{
    dnnb_matmul_options product = DNNB_MATMUL_OPTIONS_INIT;
    dnnb_softmax_options softmax = DNNB_SOFTMAX_OPTIONS_INIT;
    product.beta_da = softmax.beta = softmax.beta_dx = 0.5;
    dnnb_status status = l->grid ? DNNB_OK : dnnb_mpi_grid_create(&l->grid, MPI_COMM_WORLD, 1, NULL);
    if (status == DNNB_OK && !l->averager)
        status = dnnb_mpi_averager_create(&l->averager, l->grid, NULL, 1, &l->filter.local->desc);
    if (status == DNNB_OK)
        status = average_during_a_batch_norm(l);
    if (status == DNNB_OK)
        status = dnnb_mpi_matmul_forward(l->grid, l->stream, &product, in(l->a), in(l->b), out(l->c));
    if (status == DNNB_OK)
        status = dnnb_mpi_matmul_backward(l->grid, l->stream, &product, in(l->a), in(l->b), in(l->c), out(l->da),
                                          out(l->db));
    if (status == DNNB_OK)
        status = dnnb_mpi_logsoftmax_forward(l->grid, l->stream, &softmax, in(l->c), out(l->c));
    if (status == DNNB_OK)
        status = dnnb_mpi_logsoftmax_backward(l->grid, l->stream, &softmax, in(l->c), in(l->c), out(l->c));
    dnnb_convolution_options convolution = DNNB_CONVOLUTION_OPTIONS_INIT;
    convolution.padding_before[0] = convolution.padding_after[0] = 1;
    convolution.beta_dx = 0.5;
    if (status == DNNB_OK)
        status = dnnb_mpi_convolution_backward(l->grid, l->stream, &convolution, in(l->image), in(l->filter),
                                               DNNB_MPI_NO_INPUT, in(l->image), out(l->dimage), out(l->dfilter),
                                               DNNB_MPI_NO_OUTPUT);
    return status;
}

/* Fails the guilty process's Nth event, for every N that a step reaches, and returns how many that is. */
static int fail_each(int64_t *failing, const int64_t *events, dnnb_status expected, const char *words)
{
    layer l = layer_new();
    for (int n = 0;; n++) {
        const int64_t blocks = seen.live_blocks;
        l.grid = NULL;
        l.averager = NULL;
        CHECK_OK(dnnb_stream_create(&l.stream, DNNB_CPU, 0));
        CHECK_OK(dnnb_stream_set_route(l.stream, DNNB_ROUTE_ONEDNN));
        *failing = guilty ? *events + n : -1;
        const dnnb_status status = step(&l);
        int failed = *events > *failing;
        *failing = -1;
        MPI_Bcast(&failed, 1, MPI_INT, processes - 1, MPI_COMM_WORLD);
        CHECK_STATUS(status, failed ? expected : DNNB_OK);
        if (failed) {
            CHECK_HAS(dnnb_last_error(), culprit, words);
            CHECK_OK(step(&l));
        }
        const int64_t warm = seen.allocations;
        CHECK_OK(step(&l));
        CHECK_THAT(seen.allocations == warm, "a repeated call allocated");
        dnnb_mpi_averager_destroy(l.averager);
        dnnb_mpi_grid_destroy(l.grid);
        dnnb_stream_destroy(l.stream);
        CHECK_EQ(seen.live_blocks, blocks);
        if (!failed)
            return n;
    }
}

/* Only the core library finds this overlap, after the processes have agreed to start. */
static void a_local_call_fails_during_a_sum(void)
{
    const layer l = layer_new();
    dnnb_mpi_output db = out(l.db);
    if (guilty)
        db.desc = desc_new(DNNB_F32, l.db.local->shape, INTS(1, 1));
    CHECK_STATUS(dnnb_mpi_matmul_backward(line, NULL, NULL, in(l.a), in(l.b), in(l.c), out(l.da), db), DNNB_BAD_LAYOUT);
    CHECK_HAS(dnnb_last_error(), culprit, "dnnb_matmul_backward", "overlap");
}

void test_failures(void)
{
    guilty = process == processes - 1;
    snprintf(culprit, sizeof culprit, "process %d: ", processes - 1);
    bad_arguments();
    layers_refuse_what_does_not_fit();
    a_local_call_fails_during_a_sum();
    CHECK(fail_each(&seen.failing_allocation, &seen.allocations, DNNB_NO_MEMORY, "cannot allocate") > 0);
    if (processes > 1) {
        disagreements();
        CHECK_EQ(fail_each(&seen.failing_sum, &seen.blocking_sums, DNNB_BACKEND_FAILED, "MPI_Allreduce failed"), 6);
    }
}
