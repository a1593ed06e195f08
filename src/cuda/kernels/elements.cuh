/* Elements of the four floating-point types, and their conversion to and from a kernel's arithmetic, Real. */
#ifndef DNNB_CUDA_KERNELS_ELEMENTS_CUH
#define DNNB_CUDA_KERNELS_ELEMENTS_CUH

#include <cstring>
#include <type_traits>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "cuda/kernels/jobs.h"

/* An array stays in registers only if every loop over it is unrolled. */
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define INLINE __device__ __forceinline__

/* Calls the function with a value of the C++ type that stands for this one. */
template <class Function> INLINE void with_element_type(dnnb_dtype type, Function function)
{
    switch (type) {
    case DNNB_F32: function(float{}); break;
    case DNNB_F16: function(__half{}); break;
    case DNNB_BF16: function(__nv_bfloat16{}); break;
    default: function(double{});
    }
}

INLINE int element_bytes(dnnb_dtype type)
{
    return type == DNNB_F32 ? 4 : type == DNNB_F64 ? 8 : 2;
}

template <class Real, class Element> INLINE Real widened(Element element)
{
    if constexpr (sizeof(Element) == 2)
        return static_cast<float>(element);
    else
        return static_cast<Real>(element);
}

/* CUDA's halves are made from a double in one rounding, as from a float. */
template <class Element, class Real> INLINE Element rounded(Real value)
{
    return static_cast<Element>(value);
}

/* A loop that steps a pointer with this takes one addition for each access. Left to itself, the compiler works each
   address out afresh, behind a branch of its own. */
template <class Element> INLINE void advance(Element *&pointer, int64_t elements)
{
    pointer += elements;
#ifdef __CUDA_ARCH__
    asm("" : "+l"(pointer));
    __builtin_assume(__isGlobal(pointer));
#endif
}

/* These two take any address. The store's loop must stay a loop: given the first byte of a half that has just been
   rounded, CUDA 13.0's ptxas converts the half's value to a byte where it should take its low bits. */
template <class Element> INLINE double load_bytes(const char *address)
{
    Element element;
    memcpy(static_cast<void *>(&element), address, sizeof element);
    return widened<double>(element);
}

template <class Element> INLINE void store_bytes(char *address, double value)
{
    const auto element = rounded<Element>(value);
    uint64_t bits = 0;
    memcpy(&bits, &element, sizeof element);
    NO_UNROLL
    for (unsigned i = 0; i < sizeof element; i++)
        address[i] = static_cast<char>(bits >> 8 * i);
}

#endif
