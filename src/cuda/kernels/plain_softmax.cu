/* Softmax on tensors of one type with evenly spaced rows. A lane's loads are all issued before any is used, and none
   waits behind a branch, since it is the number of loads in flight that sets these kernels' speed. */
#include "cuda/kernels/softmax.cuh"

namespace
{

template <class Element> struct plain_row : row_of_team {
    using Job = gpu_plain_softmax;
    using Real = std::conditional_t<std::is_same_v<Element, double>, double, float>;

    const Job &job;
    int64_t run = 0, in_run;

    INLINE explicit plain_row(const Job &of) : row_of_team(of.softmax), job(of), in_run(index)
    {
        if (job.run < job.softmax.rows) {
            run = index / job.run;
            in_run = index - run * job.run;
        }
    }

    INLINE Element *data(int tensor) const
    {
        const gpu_rows &of = job.tensors[tensor];
        return static_cast<Element *>(of.data) + run * of.run_stride + in_run * of.row_stride;
    }
};

/* A lane takes N terms, one at a time. */
template <class Element, int N> struct row_in_terms : plain_row<Element> {
    using typename plain_row<Element>::Real;
    using plain_row<Element>::plain_row;
    static constexpr int COUNT = N;

    struct Loaded {
        Element terms[N];

        INLINE Real operator[](int i) const
        {
            return widened<Real>(terms[i]);
        }
    };

    INLINE share share_of(int64_t round, int64_t row_terms) const
    {
        return this->me.share_of(round * this->me.lanes * N, row_terms);
    }

    INLINE Loaded load(int tensor, int64_t round, Real outside) const
    {
        const share mine = share_of(round, this->unmasked_terms);
        const int64_t stride = this->job.tensors[tensor].term_stride;
        const Element *next = this->data(tensor) + mine.first * stride;
        Loaded loaded;
        UNROLL
        for (int i = 0; i < N; i++, advance(next, mine.step * stride))
            loaded.terms[i] = mine.has(i) ? *next : rounded<Element>(outside);
        return loaded;
    }

    INLINE bool is_masked(int64_t round, int i) const
    {
        return !share_of(round, this->unmasked_terms).has(i);
    }

    INLINE void store(int64_t round, const Real (&values)[N]) const
    {
        const share mine = share_of(round, this->terms);
        const int64_t stride = this->job.tensors[SOFTMAX_OUT].term_stride;
        Element *next = this->data(SOFTMAX_OUT) + mine.first * stride;
        UNROLL
        for (int i = 0; i < N; i++, advance(next, mine.step * stride))
            if (mine.has(i))
                *next = rounded<Element>(values[i]);
    }
};

/* A lane takes N terms in aligned vectors. The row's loose terms, before its first such vector and after its last, go
   to a lane each in round 0, as term N. */
template <class Element, int N> struct row_in_vectors : plain_row<Element> {
    using typename plain_row<Element>::Real;
    static constexpr int WIDTH = VECTOR_BYTES / sizeof(Element), VECTORS = N / WIDTH, COUNT = N + 1;

    struct Loaded {
        uint4 vectors[VECTORS];
        Element loose;

        INLINE Real operator[](int i) const
        {
            if (i == N)
                return widened<Real>(loose);
            Element terms[WIDTH];
            memcpy(static_cast<void *>(terms), &vectors[i / WIDTH], sizeof terms);
            return widened<Real>(terms[i % WIDTH]);
        }
    };

    int head; /* the terms before the first vector */
    int64_t vectors, loose_term;

    /* The row is at least a vector long, or has no terms. */
    INLINE explicit row_in_vectors(const gpu_plain_softmax &of) : plain_row<Element>(of)
    {
        const auto address = static_cast<unsigned>(reinterpret_cast<uintptr_t>(this->data(SOFTMAX_OUT)));
        head = this->terms > 0 ? -address % VECTOR_BYTES / sizeof(Element) : 0;
        vectors = static_cast<uint64_t>(this->terms - head) / WIDTH;
        loose_term = this->me.lane < head ? this->me.lane : this->me.lane + vectors * WIDTH;
    }

    INLINE share share_of(int64_t round) const
    {
        return this->me.share_of(round * this->me.lanes * VECTORS, vectors);
    }

    INLINE bool has_loose_term(int64_t round) const
    {
        return round == 0 && loose_term < this->terms;
    }

    INLINE Loaded load(int tensor, int64_t round, Real outside) const
    {
        const share mine = share_of(round);
        const Element *row = this->data(tensor);
        const uint4 *next = reinterpret_cast<const uint4 *>(row + head) + mine.first;
        Loaded loaded;
        UNROLL
        for (int v = 0; v < VECTORS; v++, advance(next, mine.step)) {
            loaded.vectors[v] = packed([&](int) { return outside; });
            if (mine.has(v))
                loaded.vectors[v] = *next;
        }
        loaded.loose = has_loose_term(round) ? row[loose_term] : rounded<Element>(outside);
        return loaded;
    }

    INLINE bool is_masked(int64_t /* round */, int /* i */) const
    {
        return false;
    }

    INLINE void store(int64_t round, const Real (&values)[COUNT]) const
    {
        const share mine = share_of(round);
        Element *row = this->data(SOFTMAX_OUT);
        uint4 *next = reinterpret_cast<uint4 *>(row + head) + mine.first;
        UNROLL
        for (int v = 0; v < VECTORS; v++, advance(next, mine.step))
            if (mine.has(v))
                *next = packed([&](int i) { return values[v * WIDTH + i]; });
        if (has_loose_term(round))
            row[loose_term] = rounded<Element>(values[N]);
    }

    template <class Function> static INLINE uint4 packed(Function term)
    {
        Element terms[WIDTH];
        UNROLL
        for (int i = 0; i < WIDTH; i++)
            terms[i] = rounded<Element>(term(i));
        uint4 vector;
        memcpy(&vector, terms, sizeof vector);
        return vector;
    }
};

using kernel = void (*)(gpu_plain_softmax);

/* Halves N until it is the job's. */
template <template <class> class Pass, template <class, int> class Row, class Element, int N, int LEAST>
kernel holding_fewer(const gpu_softmax &job)
{
    if constexpr (N > LEAST)
        if (job.held_terms < N)
            return holding_fewer<Pass, Row, Element, N / 2, LEAST>(job);
    return in_one_round<Pass, Row<Element, N>, SMALL_BLOCK_LOG2>;
}

template <template <class> class Pass, template <class, int> class Row, class Element, int MOST, int LEAST>
kernel holding(const gpu_softmax &job)
{
    if (job.held_terms < MOST)
        return holding_fewer<Pass, Row, Element, MOST / 2, LEAST>(job);
    return job.rounds == 1 ? in_one_round<Pass, Row<Element, MOST>, MAX_BLOCK_LOG2>
                           : in_rounds<Pass, Row<Element, MOST>, MAX_BLOCK_LOG2>;
}

template <template <class> class Pass, bool BACKWARD, class Element> kernel of_pass(const gpu_plain_softmax &job)
{
    constexpr int BYTES = sizeof(Element), TWO_VECTORS = 2 * VECTOR_BYTES / BYTES;
    if (job.in_vectors)
        return holding<Pass, row_in_vectors, Element, MOST_HELD_TERMS(BYTES, BACKWARD, true), TWO_VECTORS>(job.softmax);
    return holding<Pass, row_in_terms, Element, MOST_HELD_TERMS(BYTES, BACKWARD, false), LEAST_HELD_TERMS>(job.softmax);
}

template <class Element> kernel of_type(const gpu_plain_softmax &job)
{
    return job.softmax.backward ? of_pass<backward_pass, true, Element>(job)
                                : of_pass<forward_pass, false, Element>(job);
}

} // namespace

cudaError_t dnnb_gpu_plain_softmax(const gpu_plain_softmax *job, cudaStream_t stream)
{
    switch (job->type) {
    case DNNB_F32: return launch_softmax(of_type<float>(*job), job, stream);
    case DNNB_F16: return launch_softmax(of_type<__half>(*job), job, stream);
    case DNNB_BF16: return launch_softmax(of_type<__nv_bfloat16>(*job), job, stream);
    default: return launch_softmax(of_type<double>(*job), job, stream);
    }
}
