#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

int process, processes;
dnnb_mpi_grid *line, *planes[PLANES];

static void stop_all(const char *report)
{
    fprintf(stderr, "process %d of %d: %s", process, processes, report);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static void run(void (*tests)(void))
{
    const int rows = processes % 2 ? 1 : 2;
    const int sizes[PLANES][2] = {{rows, processes / rows}, {1, processes}, {processes, 1}};
    CHECK_OK(dnnb_mpi_grid_create(&line, MPI_COMM_WORLD, 1, NULL));
    for (int i = 0; i < PLANES; i++)
        CHECK_OK(dnnb_mpi_grid_create(&planes[i], MPI_COMM_WORLD, 2, sizes[i]));
    tests();
    scratch_release();
    notes_clear();
    dnnb_mpi_grid_destroy(line);
    for (int i = 0; i < PLANES; i++)
        dnnb_mpi_grid_destroy(planes[i]);
}

/* For tests/mpi/killed. The others are waiting for the last process's halo, or to agree with it, when it dies. */
static void convolve_until_killed(void)
{
    const sharded x = filled("x", SHAPE(1, 1, 64), SPLITS(WHOLE, WHOLE, 0), 1),
                  w = filled("w", SHAPE(1, 1, 3), NULL, 1);
    const sharded y = filled("y", SHAPE(1, 1, 62), SPLITS(WHOLE, WHOLE, 0), 0);
    seen.dies_on_sending = process == processes - 1;
    (void)dnnb_mpi_convolution_forward(line, NULL, NULL, in(x), in(w), DNNB_MPI_NO_INPUT, out(y), DNNB_MPI_NO_OUTPUT);
    for (;;) /* not even a program that ignores errors may outlive it */
        (void)dnnb_mpi_sum(line, NULL, NULL, in(w), out(w));
}

int main(int argc, char **argv)
{
    dnnb_mpi_grid *outlives_mpi = NULL;
    CHECK_STATUS(dnnb_mpi_grid_create(&outlives_mpi, MPI_COMM_WORLD, 1, NULL), DNNB_BAD_ARGUMENT);
    CHECK_HAS(dnnb_last_error(), "MPI is not running");

    int threading = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &process);
    MPI_Comm_size(MPI_COMM_WORLD, &processes);
    check_set_handler(stop_all);
    notes_print_on_crash();

    if (argc == 2 && strcmp(argv[1], "--kill-one") == 0)
        run(convolve_until_killed);

    CHECK_OK(dnnb_stream_trim(NULL));
    const int64_t blocks = seen.live_blocks;
    CHECK_OK(dnnb_mpi_grid_create(&outlives_mpi, MPI_COMM_WORLD, 1, NULL));
    run(test_shardings);
    run(test_products);
    run(test_softmax);
    run(test_layers);
    run(test_averager);
    run(test_failures);
    run(test_dry_run);

    check_set_handler(NULL);
    MPI_Finalize();
    dnnb_mpi_grid_destroy(outlives_mpi);
    CHECK_OK(dnnb_stream_trim(NULL));
    CHECK_EQ(seen.live_blocks, blocks);
    return EXIT_SUCCESS;
}
