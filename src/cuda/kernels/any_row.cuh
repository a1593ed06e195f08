/* A row of a view: any type, layout and alignment. */
#ifndef DNNB_CUDA_KERNELS_ANY_ROW_CUH
#define DNNB_CUDA_KERNELS_ANY_ROW_CUH

#include "cuda/kernels/team.cuh"

/* Where position `at` of one of a view's indices lies, in elements. */
INLINE int64_t offset_along(const gpu_view &view, int index, int64_t at)
{
    const int outermost = view.first_loop[index + 1] - 1;
    int64_t offset = 0;
    NO_UNROLL
    for (int i = view.first_loop[index]; i < outermost; i++) {
        offset += at % view.loops[i].size * view.loops[i].stride;
        at /= view.loops[i].size;
    }
    return offset + at * view.loops[outermost].stride;
}

INLINE int64_t offset_of_row(const gpu_view &view, int64_t batch, int64_t row)
{
    return offset_along(view, INDEX_BATCH, batch) + offset_along(view, INDEX_ROW, row);
}

/* One term of a row of any layout and alignment. Inlined for each term of a share, these would be most of a kernel. */
static __device__ __noinline__ double load_term(const gpu_view &view, const char *row, int64_t term)
{
    const char *address = row + offset_along(view, INDEX_COLUMN, term) * element_bytes(view.type);
    double value = 0;
    with_element_type(view.type, [&](auto element) { value = load_bytes<decltype(element)>(address); });
    return value;
}

static __device__ __noinline__ void store_term(const gpu_view &view, char *row, int64_t term, double value)
{
    char *address = row + offset_along(view, INDEX_COLUMN, term) * element_bytes(view.type);
    with_element_type(view.type, [&](auto element) { store_bytes<decltype(element)>(address, value); });
}

/* A lane's share is N terms. Those outside the row are never touched, and load gives `outside` in their place. */
template <class Real> class any_row
{
  public:
    INLINE any_row(const gpu_view &of, int64_t batch, int64_t row)
        : view(of), data(static_cast<char *>(of.data) + offset_of_row(of, batch, row) * element_bytes(of.type))
    {
    }

    template <int N> INLINE void load(Real (&values)[N], share terms, Real outside) const
    {
        if (!is_evenly_spaced()) {
            UNROLL
            for (int i = 0; i < N; i++)
                values[i] = terms.has(i) ? load_term(view, data, terms.first + int64_t{i} * terms.step) : outside;
            return;
        }
        /* All loads are issued before the first is used: it is the number in flight that sets a kernel's speed. */
        with_element_type(view.type, [&](auto element) {
            using Element = decltype(element);
            const Element *next = reinterpret_cast<const Element *>(data) + terms.first * stride();
            const int64_t step = terms.step * stride();
            Element loaded[N];
            UNROLL
            for (int i = 0; i < N; i++, advance(next, step))
                loaded[i] = terms.has(i) ? *next : rounded<Element>(outside);
            UNROLL
            for (int i = 0; i < N; i++)
                values[i] = widened<Real>(loaded[i]);
        });
    }

    /* row = alpha * values + beta * row, where a beta of 0 never reads the row. It changes the values. */
    template <int N> INLINE void blend(Real (&values)[N], share terms, double alpha, double beta) const
    {
        UNROLL
        for (int i = 0; i < N; i++)
            values[i] *= static_cast<Real>(alpha);
        if (beta != 0) {
            Real old[N] = {};
            load(old, terms, 0);
            UNROLL
            for (int i = 0; i < N; i++)
                values[i] += static_cast<Real>(beta) * old[i];
        }
        store(values, terms);
    }

  private:
    const gpu_view &view;
    char *data;

    /* And aligned to its type. */
    INLINE bool is_evenly_spaced() const
    {
        return view.first_loop[INDEX_COLUMN] + 1 == view.first_loop[INDICES] &&
               (reinterpret_cast<uintptr_t>(view.data) & (element_bytes(view.type) - 1)) == 0;
    }

    INLINE int64_t stride() const
    {
        return view.loops[view.first_loop[INDEX_COLUMN]].stride;
    }

    template <int N> INLINE void store(const Real (&values)[N], share terms) const
    {
        if (!is_evenly_spaced()) {
            UNROLL
            for (int i = 0; i < N; i++)
                if (terms.has(i))
                    store_term(view, data, terms.first + int64_t{i} * terms.step, values[i]);
            return;
        }
        with_element_type(view.type, [&](auto element) {
            using Element = decltype(element);
            Element *next = reinterpret_cast<Element *>(data) + terms.first * stride();
            const int64_t step = terms.step * stride();
            UNROLL
            for (int i = 0; i < N; i++, advance(next, step))
                if (terms.has(i))
                    *next = rounded<Element>(values[i]);
        });
    }
};

#endif
