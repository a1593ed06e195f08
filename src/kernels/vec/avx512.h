/* x86-64 with AVX-512 F, BW, DQ and VL. */
#include <immintrin.h>

#define VEC_BYTES 64
#define VEC_REGISTERS 32

#include "kernels/vec/types.h"

#define widen_f16(half) _cvtsh_ss(half)
#define narrow_f16(value) ((uint16_t)_mm_cvtsi128_si32(_mm_cvtps_ph(_mm_set_ss(value), _MM_FROUND_TO_NEAREST_INT)))

#if defined(ARITHMETIC_F32)
#define vfma(a, b, c) ((vec)_mm512_fmadd_ps(a, b, c))
#define vsqrt(value) ((vec)_mm512_sqrt_ps(value))
#define vmax(a, b) ((vec)_mm512_max_ps(a, b))
#define vmin(a, b) ((vec)_mm512_min_ps(a, b))
/* The lane of a table that the low four bits of each index name. It has no generic form. */
#define vlookup(table, index) ((vec)_mm512_permutexvar_ps((__m512i)(index), table))
#define vload_f16(from) ((vec)_mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)(from))))
#define vstore_f16(to, value) _mm256_storeu_si256((__m256i *)(to), _mm512_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT))
#elif defined(ARITHMETIC_F64)
#define vfma(a, b, c) ((vec)_mm512_fmadd_pd(a, b, c))
#define vsqrt(value) ((vec)_mm512_sqrt_pd(value))
#define vmax(a, b) ((vec)_mm512_max_pd(a, b))
#define vmin(a, b) ((vec)_mm512_min_pd(a, b))
#define vload_f16(from) __builtin_convertvector(_mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(from))), vec)
#define vstore_f16(to, value)                                                                                \
    _mm_storeu_si128((__m128i *)(to), _mm256_cvtps_ph(__builtin_convertvector(vround_to_odd(value), __m256), \
                                                      _MM_FROUND_TO_NEAREST_INT))
#elif defined(ARITHMETIC_S64)
#define vmultiply_low_halves(a, b) ((vec)_mm512_mul_epu32((__m512i)(a), (__m512i)(b)))
#endif

/* Given these as intrinsics, GCC copies sums to other registers and back, and spills some. */
#if FLOATING && defined(__AVX512F__)
#define vfma_in_place vfma_in_place
INLINE vec vfma_in_place(vec a, vec b, vec sum)
{
#if REAL_BYTES == 4
    __asm__("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
#else
    __asm__("vfmadd231pd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
#endif
    return sum;
}
#endif

#if REAL_BYTES == 4 && defined(__AVX512VNNI__)
#define vdot_s16 vdot_s16
INLINE vec vdot_s16(vec a, vec b, vec sum)
{
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}
#elif REAL_BYTES == 4
#define vdot_s16(a, b, sum) ((vec)((vbits)(sum) + (vbits)_mm512_madd_epi16((__m512i)(a), (__m512i)(b))))
#endif

#if defined(ARITHMETIC_F32)
#define vdot_pairs_u8_s8(a, b, sum) \
    ((vec)_mm512_add_epi16((__m512i)(sum), _mm512_maddubs_epi16((__m512i)(a), (__m512i)(b))))
#endif

#if REAL_BYTES == 4 && defined(__AVX512VNNI__)
#define vdot_u8_s8 vdot_u8_s8
INLINE vec vdot_u8_s8(vec a, vec b, vec sum)
{
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}
#endif

#if defined(ARITHMETIC_S32) && defined(__AVX512VNNI__)
/* A 4 x 4 transposition of words, and then one of the bytes within each quarter. */
#define vinterleave_bytes vinterleave_bytes
INLINE vec vinterleave_bytes(const uint8_t *from, int64_t row_stride)
{
    __m512i rows = _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)from));
    UNROLL
    for (int row = 1; row < 4; row++)
        rows = _mm512_mask_broadcast_i32x4(rows, (__mmask16)(0xf << 4 * row),
                                           _mm_loadu_si128((const __m128i *)(from + row * row_stride)));
    const __m128i order = _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    return (vec)_mm512_shuffle_epi8(_mm512_permutexvar_epi32(_mm512_cvtepu8_epi32(order), rows),
                                    _mm512_broadcast_i32x4(order));
}
#elif defined(ARITHMETIC_F32) && defined(__AVX512BF16__)
#define vdot_bf16 vdot_bf16
INLINE vec vdot_bf16(vec a, vec b, vec sum)
{
    __asm__("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

/* For each 16 bits of the index, those of the table that its low five bits name. It has no generic form. */
#define vlookup_halves(table, index) ((vec)_mm512_permutexvar_epi16((__m512i)(index), (__m512i)(table)))

#define vbf16_in_order(a, b) ((vec)_mm512_cvtne2ps_pbh(b, a))
#define vbf16_in_pairs vbf16_in_pairs
INLINE vec vbf16_in_pairs(vec a, vec b)
{
    const vbits lane = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (vec)_mm512_permutexvar_epi16((__m512i)(lane | (lane + LANES) << 16), (__m512i)vbf16_in_order(a, b));
}
#endif

INLINE __mmask16 first_words(int64_t lanes)
{
    return (__mmask16)((1U << (lanes * (REAL_BYTES / 4))) - 1);
}

#define vload_n(from, count) ((vec)_mm512_maskz_loadu_ps(first_words(count), from))
#define vstore_n(to, value, count) _mm512_mask_storeu_ps(to, first_words(count), (__m512)(value))

#ifdef __AVX512BW__ /* which SIMDe cannot stand in for here */
/* GCC converts a vector in two halves, with three more instructions. */
#if defined(ARITHMETIC_F64)
#define vload_f32(from) ((vec)_mm512_cvtps_pd(_mm256_loadu_ps((const float *)(from))))
#define vload_bf16(from)   \
    ((vec)_mm512_cvtps_pd( \
        (__m256)_mm256_slli_epi32(_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)(from))), 16)))
#elif defined(ARITHMETIC_S64)
#define vload_s32(from) ((vec)_mm512_cvtepi32_epi64(_mm256_loadu_si256((const __m256i *)(from))))
#endif

#define vstore_non_temporal(to, value) _mm512_stream_si512((void *)(to), (__m512i)(value))
#define end_non_temporal_stores() _mm_sfence()

#define vany(where) (_mm512_movepi32_mask((__m512i)(where)) != 0)

/* For 1 to 64 of them. */
INLINE __mmask64 first_bytes(int64_t count)
{
    return UINT64_MAX >> (VEC_BYTES - count);
}

#define vload_bytes(from, bytes) ((vec)_mm512_maskz_loadu_epi8(first_bytes(bytes), from))
#define vstore_bytes(to, value, bytes) _mm512_mask_storeu_epi8(to, first_bytes(bytes), (__m512i)(value))
#define vstore_half_bytes(to, half, bytes) \
    _mm256_mask_storeu_epi8(to, (__mmask32)first_bytes(bytes), _mm256_loadu_si256((const __m256i *)(half)))

#if defined(ARITHMETIC_F32)
#define vkeep_maximum vkeep_maximum
INLINE void vkeep_maximum(vec *maximum, vec *its_index, vec value, vec index)
{
    const __mmask16 is_number = _mm512_cmp_ps_mask(value, value, _CMP_ORD_Q);
    const __mmask16 loses = _mm512_mask_cmp_ps_mask(is_number, value, *maximum, _CMP_NGT_UQ);
    *maximum = (vec)_mm512_mask_blend_ps(loses, value, *maximum);
    *its_index = (vec)_mm512_mask_blend_ps(loses, index, *its_index);
}

#define vlow_halves_in_order vlow_halves_in_order
INLINE vec vlow_halves_in_order(vbits a, vbits b)
{
    const vbits lane = (vbits)vlanes();
    return (vec)_mm512_permutex2var_epi16((__m512i)a, (__m512i)(4 * lane | (4 * lane + 2) << 16), (__m512i)b);
}

#define vstore_bf16 vstore_bf16
INLINE void vstore_bf16(stored_half *to, vec value)
{
    const vbits lane = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const __m512i bits = (__m512i)value, upper_words = (__m512i)((4 * lane + 1) | (4 * lane + 3) << 16);
    const __mmask16 is_number = _mm512_cmp_ps_mask(value, value, _CMP_ORD_Q);
    const __mmask16 is_odd = _mm512_test_epi32_mask(bits, _mm512_set1_epi32(0x10000));
    const __m512i half = _mm512_mask_blend_epi32(is_odd, _mm512_set1_epi32(0x7fff), _mm512_set1_epi32(0x8000));
    const __m512i rounded = _mm512_mask_add_epi32(_mm512_set1_epi32(-1), is_number, bits, half);
    _mm256_storeu_si256((__m256i *)to, _mm512_castsi512_si256(_mm512_permutexvar_epi16(upper_words, rounded)));
}
#endif
#endif

#if REAL_BYTES == 4
#define vload_s8(from) ((vmask)_mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)(from))))
#define vload_u8(from) ((vmask)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)(from))))
#define vload_u16(from) ((vbits)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)(from))))
#endif
