/* Softmax on tensors of any types and layouts, with a blend. */
#include "cuda/kernels/any_row.cuh"
#include "cuda/kernels/softmax.cuh"

namespace
{

template <class Arithmetic> struct row_of_views : row_of_team {
    using Job = gpu_any_softmax;
    using Real = Arithmetic;
    static constexpr int COUNT = ANY_SOFTMAX_TERMS;

    struct Loaded {
        Real terms[COUNT];

        INLINE Real operator[](int i) const
        {
            return terms[i];
        }
    };

    const Job &job;

    INLINE explicit row_of_views(const Job &of) : row_of_team(of.softmax), job(of)
    {
    }

    INLINE share share_of(int64_t round, int64_t row_terms) const
    {
        return me.share_of(round * me.lanes * COUNT, row_terms);
    }

    INLINE Loaded load(int tensor, int64_t round, Real outside) const
    {
        Loaded loaded = {};
        any_row<Real>(job.tensors[tensor], 0, index).load(loaded.terms, share_of(round, unmasked_terms), outside);
        return loaded;
    }

    INLINE bool is_masked(int64_t round, int i) const
    {
        return !share_of(round, unmasked_terms).has(i);
    }

    INLINE void store(int64_t round, Real (&values)[COUNT]) const
    {
        any_row<Real>(job.tensors[SOFTMAX_OUT], 0, index).blend(values, share_of(round, terms), job.alpha, job.beta);
    }
};

template <class Real> cudaError_t launch_in(const gpu_any_softmax *job, cudaStream_t stream)
{
    using Row = row_of_views<Real>;
    return launch_softmax(job->softmax.backward ? in_rounds<backward_pass, Row, SMALL_BLOCK_LOG2>
                                                : in_rounds<forward_pass, Row, SMALL_BLOCK_LOG2>,
                          job, stream);
}

} // namespace

cudaError_t dnnb_gpu_any_softmax(const gpu_any_softmax *job, cudaStream_t stream)
{
    return job->in_f64 ? launch_in<double>(job, stream) : launch_in<float>(job, stream);
}
