/* Sharded work against one process's, in f32. */
#include <stdio.h>
#include <stdlib.h>

#include "division.h"

enum { DEFAULT_TOKENS = 1024 };

int process, processes;
dnnb_mpi_grid *grid;

int main(int argc, char **argv)
{
    int64_t tokens = DEFAULT_TOKENS;
    const char *text = argc == 2 ? argv[1] : "";
    if (argc > 2 || (argc == 2 && (parse_sizes(&text, 1, &tokens) != 1 || *text)))
        fail("usage: mpiexec -n 2 %s [the MLP block's tokens, by default %d]", argv[0], DEFAULT_TOKENS);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &process);
    MPI_Comm_size(MPI_COMM_WORLD, &processes);
    must(dnnb_mpi_grid_create(&grid, MPI_COMM_WORLD, 1, NULL));
    must(dnnb_stream_set_threads(NULL, 1));
    if (process == 0) {
        printf("dnnb %s (%s), %d processes of 1 thread\n\n", dnnb_version_string(), dnnb_isa(), processes);
        printf("| %-44s | %-34s | %8s | %10s |\n", "forward and backward, in f32", "way", "ms", "efficiency");
        puts("| --- | --- | ---: | ---: |");
    }

    time_mlp_block(tokens);
    time_resnet_step();
    time_split_convolution();

    dnnb_mpi_grid_destroy(grid);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
