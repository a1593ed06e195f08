/* Takes the place of the compiler's header, and gives a CPU with AVX2 the AVX-512 intrinsics from SIMDe. */
#ifndef DNNB_TESTS_EMULATED_IMMINTRIN_H
#define DNNB_TESTS_EMULATED_IMMINTRIN_H
#pragma GCC system_header

#include_next <immintrin.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#undef _mm512_madd_epi16 /* SIMDe 0.7 gives its alias the wrong parameters */
#define _mm512_madd_epi16(a, b) simde_mm512_madd_epi16(a, b)
#define __m512 simde__m512
#define __m512i simde__m512i

/* What SIMDe lacks, and its masked moves, which touch the lanes that are masked off: each as two halves. */
#define JOIN(low, high) simde_mm512_inserti64x4(simde_mm512_castsi256_si512((__m256i)(low)), (__m256i)(high), 1)
#define HALF(value, which) ((__m256)simde_mm512_extracti64x4_epi64((simde__m512i)(value), which))
#define LANE_MASK(bits) _mm256_sllv_epi32(_mm256_set1_epi32(bits), _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24))
#define WIDEN(convert, halves) \
    JOIN(convert(_mm256_castsi256_si128(halves)), convert(_mm256_extracti128_si256(halves, 1)))

#undef _mm512_cvtepi8_epi32
#undef _mm512_cvtepu8_epi32
#undef _mm512_cvtepu16_epi32
#undef _mm512_cvtph_ps
#undef _mm512_cvtps_ph
#undef _mm512_maskz_loadu_ps
#undef _mm512_mask_storeu_ps
#define _mm512_cvtepi8_epi32(bytes) JOIN(_mm256_cvtepi8_epi32(bytes), _mm256_cvtepi8_epi32(_mm_srli_si128(bytes, 8)))
#define _mm512_cvtepu8_epi32(bytes) JOIN(_mm256_cvtepu8_epi32(bytes), _mm256_cvtepu8_epi32(_mm_srli_si128(bytes, 8)))
#define _mm512_cvtepu16_epi32(halves) WIDEN(_mm256_cvtepu16_epi32, halves)
#define _mm512_cvtph_ps(halves) ((__m512)WIDEN(_mm256_cvtph_ps, halves))
#define _mm512_cvtps_ph(value, rounding) \
    _mm256_set_m128i(_mm256_cvtps_ph(HALF(value, 1), rounding), _mm256_cvtps_ph(HALF(value, 0), rounding))
#define _mm512_maskz_loadu_ps(mask, from)                                     \
    ((__m512)JOIN(_mm256_maskload_ps((const float *)(from), LANE_MASK(mask)), \
                  _mm256_maskload_ps((const float *)(from) + 8, LANE_MASK((mask) >> 8))))
#define _mm512_mask_storeu_ps(to, mask, value)                            \
    (_mm256_maskstore_ps((float *)(to), LANE_MASK(mask), HALF(value, 0)), \
     _mm256_maskstore_ps((float *)(to) + 8, LANE_MASK((mask) >> 8), HALF(value, 1)))

#endif
