/* Grids, shardings and the queries on them. */
#include "harness.h"

static void check_deal(int64_t size, int64_t grain, const int64_t *expected)
{
    const dnnb_mpi_sharding *sharding = sharding_new(SHAPE(5, size), SPLITS(WHOLE, 0), INTS(2, grain));
    int64_t dims[2], offsets[2], next = 0;
    for (int p = 0; p < processes; p++) {
        CHECK_OK(dnnb_mpi_shard_shape(line, sharding, p, dims, offsets));
        CHECK(dims[0] == 5 && offsets[0] == 0 && offsets[1] == next);
        CHECK(processes != 4 || dims[1] == expected[p]);
        next += dims[1];
    }
    CHECK_EQ(next, size);
}

static void shards_tile_the_whole(void)
{
    check_deal(10, 1, INTS(3, 3, 2, 2));
    check_deal(10, 4, INTS(4, 4, 2, 0));
    check_deal(1, 1, INTS(1, 0, 0, 0));
    check_deal(0, 1, INTS(0, 0, 0, 0));
    check_deal(7, INT64_MAX, INTS(7, 0, 0, 0));
    check_deal((1LL << 40) + 1, 1, INTS((1LL << 38) + 1, 1LL << 38, 1LL << 38, 1LL << 38));

    int64_t offsets[2];
    CHECK_OK(dnnb_mpi_shard_shape(planes[0], sharding_new(SHAPE(4, 6), SPLITS(0, 1), NULL), process, NULL, offsets));
    CHECK(processes != 4 || (offsets[0] == process / 2 * 2L && offsets[1] == process % 2 * 3L));
}

static void bad_shardings_are_refused(void)
{
    dnnb_mpi_sharding *s = sharding_new(SHAPE(4, 6), SPLITS(WHOLE, 1), INTS(1, 2)), *none = s;
    CHECK_REFUSED(dnnb_mpi_sharding_set(s, 2, INTS(1, 2), SPLITS(0, 0), NULL), DNNB_BAD_ARGUMENT, "splits[1] is 0");
    CHECK_REFUSED(dnnb_mpi_sharding_set(s, 1, INTS(1), SPLITS(4), NULL), DNNB_BAD_ARGUMENT, "splits[0] is 4");
    CHECK_REFUSED(dnnb_mpi_sharding_set(s, 1, INTS(1), NULL, INTS(0)), DNNB_BAD_ARGUMENT, "grains[0] is 0");
    CHECK_REFUSED(dnnb_mpi_sharding_set(s, 1, INTS(-1), NULL, NULL), DNNB_BAD_SHAPE, "dnnb_mpi_sharding_set");
    CHECK_REFUSED(dnnb_mpi_sharding_set(s, 1, NULL, NULL, NULL), DNNB_BAD_ARGUMENT, "dims is NULL");
    CHECK_REFUSED(dnnb_mpi_sharding_create(&none, 13, NULL, NULL, NULL), DNNB_BAD_SHAPE, "rank is 13");
    CHECK(!none && dnnb_mpi_sharding_rank(s) == 2 && dnnb_mpi_sharding_dims(s)[1] == 6);
    CHECK(dnnb_mpi_sharding_splits(s)[1] == 1 && dnnb_mpi_sharding_grains(s)[1] == 2);
    CHECK_REFUSED(dnnb_mpi_shard_shape(line, s, 0, NULL, NULL), DNNB_BAD_SHAPE, "axis 1");
    CHECK_REFUSED(dnnb_mpi_shard_shape(planes[0], s, processes, NULL, NULL), DNNB_BAD_ARGUMENT, "process is");
}

static void products_that_would_move_operands_are_refused(void)
{
    dnnb_mpi_sharding *c = sharding_new(SCALAR, NULL, NULL);
    const dnnb_mpi_sharding *rows = sharding_new(SHAPE(4, 4), SPLITS(0, WHOLE), NULL);
    const dnnb_mpi_sharding *columns = sharding_new(SHAPE(4, 4), SPLITS(WHOLE, 0), NULL);
    const dnnb_mpi_sharding *batch = sharding_new(SHAPE(2, 2, 2), SPLITS(0, WHOLE, WHOLE), NULL);
    const dnnb_mpi_sharding *middle = sharding_new(SHAPE(2, 2, 2), SPLITS(WHOLE, 0, WHOLE), NULL);
    CHECK_REFUSED(dnnb_mpi_matmul_output_sharding(NULL, rows, rows, c), DNNB_BAD_SHAPE, "contracted", "4 (whole)");
    CHECK_REFUSED(dnnb_mpi_matmul_output_sharding(NULL, rows, columns, c), DNNB_BAD_SHAPE, "axis 0 splits one");
    CHECK_REFUSED(dnnb_mpi_matmul_output_sharding(NULL, middle, batch, c), DNNB_BAD_SHAPE, "batch dimension 0");
    CHECK_REFUSED(dnnb_mpi_matmul_output_sharding(NULL, rows, batch, c), DNNB_BAD_SHAPE, "inner sizes 4 and 2");

    dnnb_matmul_options flat = DNNB_MATMUL_OPTIONS_INIT;
    flat.flatten = 1;
    flat.axis_a = 2;
    CHECK_REFUSED(dnnb_mpi_matmul_output_sharding(&flat, middle, middle, c), DNNB_UNSUPPORTED, "dimension 1 of a");
}

static void the_communicator_is_left_alone(void)
{
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, process % 2, process, &half);
    dnnb_mpi_grid *grid = NULL;
    CHECK_OK(dnnb_mpi_grid_create(&grid, half, 1, NULL));
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Comm_get_errhandler(half, &handler);
    CHECK(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);
    int members = 0;
    MPI_Comm_size(half, &members);
    MPI_Comm_free(&half);

    const tensor *one = tensor_of("x", DNNB_F32, SHAPE(1), VALUES(1)), *y = tensor_clone(one);
    CHECK_OK(dnnb_mpi_sum(grid, NULL, NULL,
                          dnnb_mpi_in(sharding_new(SHAPE(members), SPLITS(0), NULL), one->desc, one->data),
                          dnnb_mpi_out(sharding_new(SHAPE(1), NULL, NULL), y->desc, y->data)));
    check_filled(y, 0, members);
    dnnb_mpi_grid_destroy(grid);
}

void test_shardings(void)
{
    shards_tile_the_whole();
    bad_shardings_are_refused();
    products_that_would_move_operands_are_refused();
    the_communicator_is_left_alone();
}
