/* Moves a box of a tensor into the workspace or out of it, and converts its type. Each block does one round. */
#include "cuda/kernels/any_row.cuh"

namespace
{

__host__ __device__ int64_t rounds_of(const gpu_stage &job)
{
    return (pieces_of(job.sizes[INDEX_COLUMN], job.teams.lanes_log2) - 1) / STAGE_TERMS + 1;
}

template <class Real> __global__ void stage(const __grid_constant__ gpu_stage job)
{
    const team me(job.teams);
    const int64_t rounds = rounds_of(job), round = blockIdx.x % rounds;
    const int64_t row_of_all = (blockIdx.x / rounds << job.teams.rows_log2) + me.row;
    const int64_t batch = row_of_all / job.sizes[INDEX_ROW], row = row_of_all % job.sizes[INDEX_ROW];
    if (batch >= job.sizes[INDEX_BATCH])
        return;

    const share terms = me.share_of(round * me.lanes * STAGE_TERMS, job.sizes[INDEX_COLUMN]);
    share from_terms = terms, to_terms = terms;
    from_terms.first += job.from_origin[INDEX_COLUMN];
    to_terms.first += job.to_origin[INDEX_COLUMN];
    const any_row<Real> from(job.from, job.from_origin[INDEX_BATCH] + batch, job.from_origin[INDEX_ROW] + row);
    const any_row<Real> to(job.to, job.to_origin[INDEX_BATCH] + batch, job.to_origin[INDEX_ROW] + row);
    Real values[STAGE_TERMS] = {};
    from.load(values, from_terms, 0);
    to.blend(values, to_terms, job.alpha, job.beta);
}

} // namespace

cudaError_t dnnb_gpu_stage(const gpu_stage *job, cudaStream_t stream)
{
    const int64_t rows = job->sizes[INDEX_BATCH] * job->sizes[INDEX_ROW];
    const int64_t blocks = pieces_of(rows, job->teams.rows_log2) * rounds_of(*job);
    return launch(job->in_f64 ? stage<double> : stage<float>, job, blocks, 1, job->teams, stream);
}
