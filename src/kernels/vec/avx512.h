/* x86-64 with AVX-512 F, BW, DQ and VL. */
#include <immintrin.h>

#define VEC_BYTES 64
#define VEC_REGISTERS 32

#include "kernels/vec/types.h"

#define widen_f16(half) _cvtsh_ss(half)
#define narrow_f16(value) ((uint16_t)_mm_cvtsi128_si32(_mm_cvtps_ph(_mm_set_ss(value), _MM_FROUND_TO_NEAREST_INT)))

#if defined(ARITHMETIC_F32)
#define vfma(a, b, c) ((vec)_mm512_fmadd_ps(a, b, c))
#define vmax(a, b) ((vec)_mm512_max_ps(a, b))
#define vmin(a, b) ((vec)_mm512_min_ps(a, b))
#define vload_f16(from) ((vec)_mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)(from))))
#define vstore_f16(to, value) _mm256_storeu_si256((__m256i *)(to), _mm512_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT))
#elif defined(ARITHMETIC_F64)
#define vfma(a, b, c) ((vec)_mm512_fmadd_pd(a, b, c))
#define vmax(a, b) ((vec)_mm512_max_pd(a, b))
#define vmin(a, b) ((vec)_mm512_min_pd(a, b))
#elif defined(ARITHMETIC_INT8)
#define vdot_s16(a, b, c) ((c) + (vec)_mm512_madd_epi16((__m512i)(a), (__m512i)(b)))
#endif

INLINE __mmask16 first_words(int64_t lanes)
{
    return (__mmask16)((1U << (lanes * (REAL_BYTES / 4))) - 1);
}

#define vload_n(from, count) ((vec)_mm512_maskz_loadu_ps(first_words(count), from))
#define vstore_n(to, value, count) _mm512_mask_storeu_ps(to, first_words(count), (__m512)(value))

#if REAL_BYTES == 4
#define vload_s8(from) ((vmask)_mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)(from))))
#define vload_u8(from) ((vmask)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)(from))))
#define vload_u16(from) ((vbits)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)(from))))
#endif
