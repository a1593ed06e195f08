/* A thread's place in its block, and sums and maxima over its team. jobs.h has the picture. */
#ifndef DNNB_CUDA_KERNELS_TEAM_CUH
#define DNNB_CUDA_KERNELS_TEAM_CUH

#include <cmath>

#include "cuda/kernels/elements.cuh"

constexpr int WARP = 1 << WARP_LOG2;

/* A lane's part in a round. It holds the pieces first, first + step and so on, of which only count are in the row.
   A piece is a term or a vector of them. */
struct share {
    int64_t first;
    int step, count;

    INLINE bool has(int piece) const
    {
        return piece < count;
    }
};

class team
{
  public:
    int lanes_log2, lanes, lane;
    int row; /* within the block */

    INLINE explicit team(gpu_teams teams)
        : lanes_log2(teams.lanes_log2), lanes(1 << lanes_log2), lane_step(teams.across ? 1 << teams.rows_log2 : 1)
    {
        const int thread = static_cast<int>(threadIdx.x);
        lane = (teams.across ? thread >> teams.rows_log2 : thread) & (lanes - 1);
        row = teams.across ? thread & (lane_step - 1) : thread >> teams.lanes_log2;
    }

    /* Of a round that starts at this one of a row's pieces. */
    INLINE share share_of(int64_t start, int64_t pieces) const
    {
        constexpr int PLENTY = 1 << 30;
        const int64_t all_left = pieces - start;
        const int left = static_cast<int>(all_left < 0 ? 0 : all_left > PLENTY ? PLENTY : all_left);
        return {start + lane, lanes, (left - lane + lanes - 1) >> lanes_log2};
    }

    /* Every thread of the block must come to these, and all lanes of a team get the same bits. */
    template <class Real> INLINE Real sum(Real value) const
    {
        return reduce<Real>(value, 0, [](Real a, Real b) { return a + b; });
    }

    template <class Real> INLINE Real max(Real value) const
    {
        return reduce<Real>(value, -INFINITY, [](Real a, Real b) { return fmax(a, b); });
    }

  private:
    int lane_step; /* in threads */

    /* The bits of a thread's number that tell a team's lanes apart. */
    INLINE int lane_bits() const
    {
        return (lanes - 1) * lane_step;
    }

    template <class Real, class Combine> INLINE Real reduce_in_warp(Real value, Combine combine) const
    {
        UNROLL
        for (int bit = 1; bit < WARP; bit *= 2)
            if (lane_bits() & bit)
                value = combine(value, __shfl_xor_sync(~0U, value, bit));
        return value;
    }

    /* The warps' results meet in shared memory. In each warp the team's lanes share them out, and reduce again. */
    template <class Real, class Combine> INLINE Real reduce(Real value, Real neutral, Combine combine) const
    {
        value = reduce_in_warp(value, combine);
        if (lane_bits() < WARP)
            return value;

        __shared__ Real of_thread[1 << MAX_BLOCK_LOG2];
        __syncthreads(); /* the last reduction has been read */
        of_thread[threadIdx.x] = value;
        __syncthreads();
        const int lanes_in_warp = 1 << __popc(lane_bits() & (WARP - 1)), place = lane & (lanes_in_warp - 1);
        const unsigned first_lane = threadIdx.x & ~lane_bits();
        value = neutral;
        NO_UNROLL
        for (int warp = place; warp * lanes_in_warp < lanes; warp += lanes_in_warp)
            value = combine(value, of_thread[first_lane + (warp * lanes_in_warp + place) * lane_step]);
        return reduce_in_warp(value, combine);
    }
};

/* Queues a kernel whose one parameter is its job. */
template <class Job>
static cudaError_t launch(void (*kernel)(Job), const Job *job, int64_t blocks, int slices, gpu_teams teams,
                          cudaStream_t stream)
{
    if (blocks > INT32_MAX)
        return cudaErrorInvalidConfiguration;
    void *parameters[] = {const_cast<Job *>(job)};
    return cudaLaunchKernel(kernel, dim3(blocks, slices), dim3(1U << (teams.lanes_log2 + teams.rows_log2)), parameters,
                            0, stream);
}

/* How many pieces of 2^log2 cover the count. */
static __host__ __device__ inline int64_t pieces_of(int64_t count, int log2)
{
    return ((count - 1) >> log2) + 1;
}

#endif
