#include "row_measures.h"

#include <string.h>

#include "reduction.h"
#include "support/merge.h"

enum { SLOT = 1 };

dnnb_status dnnb_mpi_prepare_measures(dnnb_mpi_grid *grid, dnnb_mpi_input tensor, int first, int end, row_measures *out)
{
    *out = (row_measures){.axes = dnnb_mpi_axes_between(tensor.sharding, first, end) & grid->long_axes};
    if (!out->axes)
        return DNNB_OK;
    const int rank = rank_of(tensor.sharding);
    int64_t dims[DNNB_MAX_RANK];
    for (int dim = 0; dim < rank; dim++)
        dims[dim] = dim >= first && dim < end ? 1 : dnnb_desc_dims(tensor.desc)[dim];
    dnnb_desc *desc = spare_desc(grid, SLOT);
    TRY(dnnb_desc_set(desc, DNNB_F64, rank, dims, NULL));
    out->rows = dnnb_desc_elements(desc);
    TRY(dnnb_mpi_reserve(grid, SLOT, out->rows, sizeof(double[3]), (void **)&out->own_peaks));
    out->peak = dnnb_out(desc, out->own_peaks + out->rows);
    out->sum = dnnb_out(desc, out->own_peaks + 2 * out->rows);
    return DNNB_OK;
}

void dnnb_mpi_merge_exponentials(collective *call, const row_measures *of, double scale)
{
    if (call->is_dry_run)
        return;
    double *peaks = of->peak.data, *sums = of->sum.data;
    memcpy(of->own_peaks, peaks, (size_t)of->rows * sizeof *peaks);
    dnnb_mpi_all_reduce(call, of->axes, MPI_MAX, DNNB_F64, of->rows, peaks);
    for (int64_t row = 0; row < of->rows; row++)
        sums[row] *= weight_of_part(of->own_peaks[row], peaks[row], scale);
    dnnb_mpi_all_reduce(call, of->axes, MPI_SUM, DNNB_F64, of->rows, sums);
}
