/* A product of any types and layouts in one launch, which is what a small one needs. It uses no tensor cores, so large
   ones belong to cuBLAS. A block computes a square tile of c, and takes a and b through shared memory in tiles of the
   same size. */
#include "cuda/kernels/any_row.cuh"

namespace
{

/* A team of 8 lanes has one row of a tile, so each lane holds 4 terms. */
constexpr int LANES_LOG2 = 3, HELD_TERMS = GEMM_TILE >> LANES_LOG2;

__host__ __device__ gpu_teams teams_of(bool across)
{
    return {LANES_LOG2, GEMM_TILE_LOG2, across};
}

/* The extra column spreads a column of the tile over all banks of shared memory. */
template <class Real> using tile = Real[GEMM_TILE][GEMM_TILE + 1];

/* A thread's part in loading the tiles of one factor. What lies beyond the matrix becomes 0. */
template <class Real> class factor
{
  public:
    INLINE factor(const gpu_view &view, bool across, int64_t batch, int64_t first_row, int64_t rows, int64_t k)
        : me(teams_of(across)), terms(first_row + me.row < rows ? k : 0),
          row(view, batch, terms > 0 ? first_row + me.row : 0)
    {
    }

    INLINE void load(int64_t first_term)
    {
        row.load(values, me.share_of(first_term, terms), 0);
    }

    INLINE void copy_into(tile<Real> &shared) const
    {
        UNROLL
        for (int i = 0; i < HELD_TERMS; i++)
            shared[me.row][me.lane + i * me.lanes] = values[i];
    }

  private:
    team me;
    int64_t terms;
    any_row<Real> row;
    Real values[HELD_TERMS];
};

template <class Real> INLINE void multiply_tile(const gpu_gemm &job, int64_t batch, int64_t top, int64_t left)
{
    __shared__ tile<Real> a_tile, b_tile;
    const team me(teams_of(false));
    factor<Real> a(job.a, job.a_across, batch, top, job.m, job.k), b(job.b, job.b_across, batch, left, job.n, job.k);
    Real sums[HELD_TERMS] = {};
    a.load(0);
    b.load(0);
    for (int64_t first = 0; first < job.k; first += GEMM_TILE) {
        __syncthreads(); /* the last tiles have been used */
        a.copy_into(a_tile);
        b.copy_into(b_tile);
        __syncthreads();
        a.load(first + GEMM_TILE);
        b.load(first + GEMM_TILE);

        Real of_tile[HELD_TERMS] = {};
        UNROLL
        for (int term = 0; term < GEMM_TILE; term++) {
            UNROLL
            for (int i = 0; i < HELD_TERMS; i++)
                of_tile[i] += a_tile[me.row][term] * b_tile[me.lane + i * me.lanes][term];
        }
        UNROLL
        for (int i = 0; i < HELD_TERMS; i++)
            sums[i] += of_tile[i];
    }
    if (top + me.row < job.m)
        any_row<Real>(job.c, batch, top + me.row).blend(sums, me.share_of(left, job.n), job.alpha, job.beta);
}

template <class Real> __global__ void gemm(const __grid_constant__ gpu_gemm job)
{
    const int64_t down = pieces_of(job.m, GEMM_TILE_LOG2), across = pieces_of(job.n, GEMM_TILE_LOG2);
    for (int64_t at = blockIdx.x; at < job.batch * down * across; at += gridDim.x)
        multiply_tile<Real>(job, at / across / down, at / across % down * GEMM_TILE, at % across * GEMM_TILE);
}

} // namespace

cudaError_t dnnb_gpu_gemm(const gpu_gemm *job, cudaStream_t stream)
{
    const int64_t tiles = job->batch * pieces_of(job->m, GEMM_TILE_LOG2) * pieces_of(job->n, GEMM_TILE_LOG2);
    return launch(job->in_f64 ? gemm<double> : gemm<float>, job, tiles < INT32_MAX ? tiles : INT32_MAX, 1,
                  teams_of(false), stream);
}
