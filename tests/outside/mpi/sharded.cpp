// A softmax of zeros, one on each process.
#include <dnnb/mpi.h>

int main()
{
    MPI_Init(nullptr, nullptr);
    int processes = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &processes);
    const int64_t length = processes, one = 1;
    const int axis = 0;
    float x = 0;

    dnnb_mpi_grid *grid = nullptr;
    dnnb_mpi_sharding *row = nullptr;
    dnnb_desc *desc = nullptr;
    const bool failed =
        dnnb_mpi_grid_create(&grid, MPI_COMM_WORLD, 1, nullptr) ||
        dnnb_mpi_sharding_create(&row, 1, &length, &axis, nullptr) ||
        dnnb_desc_create(&desc, DNNB_F32, 1, &one, nullptr) ||
        dnnb_mpi_softmax_forward(grid, nullptr, nullptr, dnnb_mpi_in(row, desc, &x), dnnb_mpi_out(row, desc, &x));
    dnnb_desc_destroy(desc);
    dnnb_mpi_sharding_destroy(row);
    dnnb_mpi_grid_destroy(grid);
    MPI_Finalize();
    return failed || x != 1 / static_cast<float>(processes);
}
