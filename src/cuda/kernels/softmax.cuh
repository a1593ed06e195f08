/* Softmax, logsoftmax and their gradients. A team measures its row round by round, and then finishes it from the last
   round to the first. The last is still in registers, so a row of one round is read once, and the rounds before it are
   the likeliest to be in cache.

   The two kernels at the end take a Row, which is a team's row in all of a job's tensors:

       Job, Real               the job's type, and that of the arithmetic
       COUNT                   how many terms a lane holds
       Loaded                  those terms as they were loaded, with [] for each as a Real
       load(tensor, round, outside)    gives `outside` for a term that is masked or beyond the row, without reading it
       is_masked(round, i)     whether the causal mask hides a lane's term
       store(round, values)

   Special values need no branches. The peak starts from the lowest finite number, so -inf minus it is -inf, whose
   exponential is 0, and a row of -inf sums to 0. NaN and +inf make an exponential NaN, and with it the row's sum. */
#ifndef DNNB_CUDA_KERNELS_SOFTMAX_CUH
#define DNNB_CUDA_KERNELS_SOFTMAX_CUH

#include <cfloat>

#include "cuda/kernels/team.cuh"

/* A team beyond the last row gets a row without terms, since its block's reductions wait for it. */
struct row_of_team {
    team me;
    int64_t index, terms, unmasked_terms;

    INLINE explicit row_of_team(const gpu_softmax &job)
        : me(job.teams), index((static_cast<int64_t>(blockIdx.x) << job.teams.rows_log2) + me.row),
          terms(index < job.rows ? job.terms : 0), unmasked_terms(terms)
    {
        index = index < job.rows ? index : 0;
        if (job.queries) {
            const int64_t visible = index % job.queries + job.causal_offset + 1;
            unmasked_terms = visible < terms ? visible : terms;
        }
    }
};

/* One instruction, since it gives 0 for results below f32's normal range. exp2f takes four to keep them. */
INLINE float flushing_exp2(float x)
{
#ifdef __CUDA_ARCH__
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
#else
    return exp2f(x);
#endif
}

/* exp(scale * x). In f32, the change of base goes into the scale. */
template <class Real> class scaled_exp
{
  public:
    INLINE explicit scaled_exp(double scale) : factor(IS_F32 ? scale * M_LOG2E : scale)
    {
    }

    INLINE Real operator()(Real x) const
    {
        if constexpr (IS_F32)
            return flushing_exp2(factor * x);
        else
            return exp(factor * x);
    }

  private:
    static constexpr bool IS_F32 = std::is_same_v<Real, float>;
    Real factor;
};

/* What a lane does in the forward pass. Its peak and sum are those of its own terms until it concludes. */
template <class Row> class forward_pass
{
    using Real = typename Row::Real;

  public:
    INLINE forward_pass(const gpu_softmax &of, const Row &on) : job(of), row(on), exp_of(of.scale)
    {
    }

    INLINE void measure(int64_t round, bool /* is_last */)
    {
        load(round);
        Real highest = peak;
        UNROLL
        for (int i = 0; i < Row::COUNT; i++)
            highest = fmax(highest, values[i]);
        raise_peak(highest);
        Real total = 0;
        if (job.log) {
            UNROLL
            for (int i = 0; i < Row::COUNT; i++)
                total += exp_of(values[i] - peak);
        } else {
            exponentiate();
            UNROLL
            for (int i = 0; i < Row::COUNT; i++)
                total += values[i];
        }
        sum += total;
    }

    INLINE void merge(gpu_measure slice)
    {
        raise_peak(fmax(peak, static_cast<Real>(slice.peak)));
        sum += slice.sum * exp(job.scale * (slice.peak - peak));
    }

    INLINE gpu_measure conclude()
    {
        const Real row_peak = row.me.max(peak);
        weight = exp_of(peak - row_peak);
        peak = row_peak;
        const Real row_sum = row.me.sum(static_cast<Real>(sum) * weight);
        const Real divisor = job.zero_masked_rows && row_sum == 0 ? 1 : row_sum;
        norm = job.log ? log(divisor) : 1 / divisor;
        return {row_peak, row_sum};
    }

    INLINE void reload(int64_t round)
    {
        load(round);
        weight = 1;
        if (!job.log)
            exponentiate();
    }

    /* The peak goes first and alone: added to the logarithm, a large one would swallow it. */
    INLINE void finish(int64_t round)
    {
        const Real scale = job.scale, factor = weight * norm;
        if (job.log) {
            UNROLL
            for (int i = 0; i < Row::COUNT; i++)
                values[i] = (values[i] - peak) * scale - norm;
        } else {
            UNROLL
            for (int i = 0; i < Row::COUNT; i++)
                values[i] *= factor;
        }
        row.store(round, values);
    }

  private:
    const gpu_softmax &job;
    const Row &row;
    scaled_exp<Real> exp_of;
    Real values[Row::COUNT] = {}; /* x; then, unless the result is a logarithm, its exponential; then y */
    Real peak = std::is_same_v<Real, float> ? -FLT_MAX : -DBL_MAX;
    double sum = 0;  /* in f64, so that error does not grow with the number of rounds */
    Real weight = 1; /* takes the held exponentials from the lane's peak to the row's */
    Real norm = 0;   /* the reciprocal of the row's sum, or its logarithm */

    INLINE void load(int64_t round)
    {
        const typename Row::Loaded x = row.load(SOFTMAX_IN, round, -INFINITY);
        UNROLL
        for (int i = 0; i < Row::COUNT; i++)
            values[i] = x[i];
    }

    INLINE void raise_peak(Real higher)
    {
        if (sum != 0 && higher != peak)
            sum *= exp(job.scale * (static_cast<double>(peak) - higher));
        peak = higher;
    }

    INLINE void exponentiate()
    {
        UNROLL
        for (int i = 0; i < Row::COUNT; i++)
            values[i] = exp_of(values[i] - peak);
    }
};

/* The same for the backward pass. Its measure's peak is 0 if every y is that of a masked term, and otherwise 1. */
template <class Row> class backward_pass
{
    using Real = typename Row::Real;

  public:
    INLINE backward_pass(const gpu_softmax &of, const Row &on) : job(of), row(on)
    {
    }

    INLINE void measure(int64_t round, bool is_last)
    {
        dy = row.load(SOFTMAX_IN, round, 0);
        if (is_last || !job.log || job.zero_masked_rows)
            y = row.load(SOFTMAX_Y, round, masked_y());
        Real total = 0;
        if (job.log) {
            UNROLL
            for (int i = 0; i < Row::COUNT; i++)
                total += dy[i];
        } else {
            UNROLL
            for (int i = 0; i < Row::COUNT; i++)
                total += y[i] * dy[i];
        }
        sum += total;
        if (job.zero_masked_rows) {
            UNROLL
            for (int i = 0; i < Row::COUNT; i++)
                is_masked &= y[i] == masked_y();
        }
    }

    INLINE void merge(gpu_measure slice)
    {
        sum += slice.sum;
        is_masked &= slice.peak == 0;
    }

    INLINE gpu_measure conclude()
    {
        row_sum = row.me.sum(static_cast<Real>(sum));
        is_masked = job.zero_masked_rows && row.me.max(is_masked ? 0.0F : 1.0F) == 0;
        return {is_masked ? 0.0 : 1.0, row_sum};
    }

    INLINE void reload(int64_t round)
    {
        dy = row.load(SOFTMAX_IN, round, 0);
        y = row.load(SOFTMAX_Y, round, masked_y());
    }

    /* Masked terms get exactly 0, even in a row whose sum is NaN. */
    INLINE void finish(int64_t round)
    {
        const Real scale = job.scale;
        const scaled_exp<Real> exp_of(1);
        Real dx[Row::COUNT];
        if (job.log) {
            UNROLL
            for (int i = 0; i < Row::COUNT; i++)
                dx[i] = (dy[i] - exp_of(y[i]) * row_sum) * scale;
        } else {
            UNROLL
            for (int i = 0; i < Row::COUNT; i++)
                dx[i] = y[i] * (dy[i] - row_sum) * scale;
        }
        if (is_masked || job.queries) {
            UNROLL
            for (int i = 0; i < Row::COUNT; i++)
                dx[i] = is_masked || row.is_masked(round, i) ? 0 : dx[i];
        }
        row.store(round, dx);
    }

  private:
    const gpu_softmax &job;
    const Row &row;
    typename Row::Loaded dy = {}, y = {};
    double sum = 0;
    Real row_sum = 0;
    bool is_masked = true;

    INLINE Real masked_y() const
    {
        return job.log ? -INFINITY : 0;
    }
};

/* Without the loops of the kernel below, this needs far fewer registers, so more rows are in flight. */
template <template <class> class Pass, class Row, int BLOCK_LOG2>
__global__ __launch_bounds__(1 << BLOCK_LOG2) void in_one_round(const __grid_constant__ typename Row::Job job)
{
    const Row row(job);
    Pass<Row> pass(job.softmax, row);
    pass.measure(0, true);
    pass.conclude();
    pass.finish(0);
}

template <template <class> class Pass, class Row, int BLOCK_LOG2>
__global__ __launch_bounds__(1 << BLOCK_LOG2) void in_rounds(const __grid_constant__ typename Row::Job whole_job)
{
    const gpu_softmax &job = whole_job.softmax;
    const Row row(whole_job);
    Pass<Row> pass(job, row);
    const int64_t first_round = blockIdx.y * job.rounds_per_slice, past_slice = first_round + job.rounds_per_slice;
    const int64_t last_round = (past_slice < job.rounds ? past_slice : job.rounds) - 1;
    if (job.step == FINISH_SLICES) {
        NO_UNROLL
        for (int slice = row.me.lane; slice < job.slices; slice += row.me.lanes)
            pass.merge(job.measures[row.index * job.slices + slice]);
    } else {
        NO_UNROLL
        for (int64_t round = first_round; round <= last_round; round++)
            pass.measure(round, round == last_round);
    }

    const gpu_measure measured = pass.conclude();
    if (job.step == MEASURE_SLICES) {
        if (row.terms > 0 && row.me.lane == 0)
            job.measures[row.index * job.slices + blockIdx.y] = measured;
        return;
    }
    if (job.step == WHOLE_ROWS)
        pass.finish(last_round);
    NO_UNROLL
    for (int64_t round = job.step == WHOLE_ROWS ? last_round - 1 : last_round; round >= first_round; round--) {
        pass.reload(round);
        pass.finish(round);
    }
}

template <class Job> static cudaError_t launch_softmax(void (*kernel)(Job), const Job *job, cudaStream_t stream)
{
    const gpu_softmax &of = job->softmax;
    return launch(kernel, job, pieces_of(of.rows, of.teams.rows_log2), of.slices, of.teams, stream);
}

#endif
