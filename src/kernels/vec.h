/* The vector that all kernels are written against.

   `real` is the work type and `vec` holds LANES of it. The compiler's vector extension gives it + - * / and
   comparisons. What that cannot say, or says slowly, comes from the instruction set's header in vec/, which may define
   any operation that vec/generic.h would otherwise supply. */
#ifndef DNNB_KERNELS_VEC_H
#define DNNB_KERNELS_VEC_H

#include <float.h>
#include <math.h>
#include <string.h>

#include "kernels/kernels.h"
#include "support/arithmetic.h"
#include "support/dtype.h"

/* Without optimisation nothing prunes what is inlined, and one table would take the compiler over 10 GiB. */
#ifdef __OPTIMIZE__
#define INLINE static inline __attribute__((always_inline))
#else
#define INLINE static inline
#endif
#define OUT_OF_LINE static __attribute__((noinline, unused))
#if defined(UNROLL)      /* sanitizer builds leave it empty */
#elif defined(__clang__) /* which takes a count literally, even before inlining has made the loop's own count known */
#define UNROLL _Pragma("clang loop unroll(full)")
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif

/* A real gets no padding before it in a struct. So put those first in a struct of up to 16 bytes: Clang 14 passes one
   wrongly if a double straddles its two halves. */
#if defined(ARITHMETIC_F32)
typedef float real UNALIGNED;
#define WORK_TYPE DNNB_F32
#define REAL_BYTES 4
#define REAL_MIN FLT_MIN
#define REAL_MAX FLT_MAX
#define ROUNDER 0x1.8p23F /* adding it rounds to an integer, which lands in the low bits */
#define FLOATING 1
#elif defined(ARITHMETIC_F64)
typedef double real UNALIGNED;
#define WORK_TYPE DNNB_F64
#define REAL_BYTES 8
#define REAL_MIN DBL_MIN
#define REAL_MAX DBL_MAX
#define ROUNDER 0x1.8p52
#define FLOATING 1
#elif defined(ARITHMETIC_S64)
typedef uint64_t real UNALIGNED; /* unsigned, so that overflow wraps */
#define WORK_TYPE DNNB_S64
#define REAL_BYTES 8
#define FLOATING 0
#else
typedef uint32_t real UNALIGNED;
#define WORK_TYPE DNNB_S32
#define REAL_BYTES 4
#define FLOATING 0
#endif

#if REAL_BYTES == 4
typedef int32_t signed_word;
typedef uint32_t word;
#else
typedef int64_t signed_word;
typedef uint64_t word;
#endif

/* The build names the table of the same instruction set and arithmetic. */
extern const kernel_table KERNEL_TABLE;

/* An instruction set's header defines VEC_BYTES and VEC_REGISTERS, and then includes vec/types.h. */
#include VEC_ISA

#include "kernels/vec/generic.h"

#endif
