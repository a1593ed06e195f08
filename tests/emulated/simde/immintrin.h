/* Takes the place of the compiler's header, and gives a CPU with AVX2 the AVX-512 intrinsics from SIMDe. */
#ifndef DNNB_TESTS_EMULATED_IMMINTRIN_H
#define DNNB_TESTS_EMULATED_IMMINTRIN_H
#pragma GCC system_header

#include_next <immintrin.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#define __m512 simde__m512
#define __m512i simde__m512i

/* The three that SIMDe lacks, by halves. */
#define BY_HALVES(convert, bytes) \
    simde_mm512_inserti64x4(simde_mm512_castsi256_si512(convert(bytes)), convert(_mm_srli_si128(bytes, 8)), 1)
#define _mm512_cvtepi8_epi32(bytes) BY_HALVES(_mm256_cvtepi8_epi32, bytes)
#define _mm512_cvtepu8_epi32(bytes) BY_HALVES(_mm256_cvtepu8_epi32, bytes)
#undef _mm512_cvtps_ph
#define _mm512_cvtps_ph(value, rounding)                                               \
    _mm256_set_m128i(_mm256_cvtps_ph(simde_mm512_extractf32x8_ps(value, 1), rounding), \
                     _mm256_cvtps_ph(simde_mm512_castps512_ps256(value), rounding))

#endif
