/* x86-64 with AVX2, FMA and F16C. */
#include <immintrin.h>

#define VEC_BYTES 32
#define VEC_REGISTERS 16

#include "kernels/vec/types.h"

#define vany(where) (_mm256_movemask_ps((__m256)(where)) != 0)

#define widen_f16(half) _cvtsh_ss(half)
#define narrow_f16(value) ((uint16_t)_mm_cvtsi128_si32(_mm_cvtps_ph(_mm_set_ss(value), _MM_FROUND_TO_NEAREST_INT)))

#if defined(ARITHMETIC_F32)
#define vfma(a, b, c) ((vec)_mm256_fmadd_ps(a, b, c))
#define vsqrt(value) ((vec)_mm256_sqrt_ps(value))
#define vmax(a, b) ((vec)_mm256_max_ps(a, b))
#define vmin(a, b) ((vec)_mm256_min_ps(a, b))
#define vload_f16(from) ((vec)_mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(from))))
#define vstore_f16(to, value) _mm_storeu_si128((__m128i *)(to), _mm256_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT))
#elif defined(ARITHMETIC_F64)
#define vfma(a, b, c) ((vec)_mm256_fmadd_pd(a, b, c))
#define vsqrt(value) ((vec)_mm256_sqrt_pd(value))
#define vmax(a, b) ((vec)_mm256_max_pd(a, b))
#define vmin(a, b) ((vec)_mm256_min_pd(a, b))
#define vload_f16(from) ((vec)_mm256_cvtps_pd(_mm_cvtph_ps(_mm_loadl_epi64((const __m128i *)(from)))))
#define vstore_f16(to, value) \
    _mm_storel_epi64((__m128i *)(to), _mm_cvtps_ph(_mm256_cvtpd_ps(vround_to_odd(value)), _MM_FROUND_TO_NEAREST_INT))
#define vload_f32(from) ((vec)_mm256_cvtps_pd(_mm_loadu_ps((const float *)(from))))
#define vload_bf16(from) ((vec)_mm256_cvtps_pd((__m128)_mm_unpacklo_epi16(_mm_setzero_si128(), _mm_loadu_si64(from))))
#elif defined(ARITHMETIC_S64)
#define vload_s32(from) ((vec)_mm256_cvtepi32_epi64(_mm_loadu_si128((const __m128i *)(from))))
#define vmultiply_low_halves(a, b) ((vec)_mm256_mul_epu32((__m256i)(a), (__m256i)(b)))
#endif

/* With every register taken, a compiler that picks another form of the instruction has to copy the sums around. */
#if FLOATING
#define vfma_in_place vfma_in_place
INLINE vec vfma_in_place(vec a, vec b, vec sum)
{
#if REAL_BYTES == 4
    __asm__ volatile("vfmadd231ps %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
#else
    __asm__ volatile("vfmadd231pd %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
#endif
    return sum;
}
#endif

#if REAL_BYTES == 4
#define vdot_s16 vdot_s16
INLINE vec vdot_s16(vec a, vec b, vec sum)
{
#ifdef __AVXVNNI__
    __asm__ volatile("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
#else
    vec products;
    __asm__ volatile("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0" : "+x"(sum), "=&x"(products) : "x"(a), "x"(b));
#endif
    return sum;
}

#ifdef __AVXVNNI__
#define vdot_u8_s8 vdot_u8_s8
INLINE vec vdot_u8_s8(vec a, vec b, vec sum)
{
    __asm__ volatile("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
    return sum;
}
#endif
#endif

#if defined(ARITHMETIC_F32)
#define vdot_pairs_u8_s8 vdot_pairs_u8_s8
INLINE vec vdot_pairs_u8_s8(vec a, vec b, vec sum)
{
    vec products;
    __asm__ volatile("vpmaddubsw %3, %2, %1\n\tvpaddw %1, %0, %0" : "+x"(sum), "=&x"(products) : "x"(a), "x"(b));
    return sum;
}

#define vlow_halves_in_order vlow_halves_in_order
INLINE vec vlow_halves_in_order(vbits a, vbits b)
{
    return (vec)_mm256_permute4x64_epi64(_mm256_packus_epi32((__m256i)(a & 0xffff), (__m256i)(b & 0xffff)), 0xd8);
}
#elif defined(ARITHMETIC_S32)
INLINE __m128i pairs_of_bytes(const uint8_t *from, int64_t row_stride)
{
    return _mm_unpacklo_epi8(_mm_loadu_si64(from), _mm_loadu_si64(from + row_stride));
}

INLINE vec widened_to_s16(__m128i bytes, bool is_signed)
{
    return (vec)(is_signed ? _mm256_cvtepi8_epi16(bytes) : _mm256_cvtepu8_epi16(bytes));
}

#define vload_widening(from, is_signed) widened_to_s16(_mm_loadu_si128((const __m128i *)(from)), is_signed)
#define vinterleave_widening(from, row_stride, is_signed) widened_to_s16(pairs_of_bytes(from, row_stride), is_signed)

#define vinterleave_bytes vinterleave_bytes
INLINE vec vinterleave_bytes(const uint8_t *from, int64_t row_stride)
{
    const __m128i upper = pairs_of_bytes(from, row_stride), lower = pairs_of_bytes(from + 2 * row_stride, row_stride);
    return (vec)_mm256_set_m128i(_mm_unpackhi_epi16(upper, lower), _mm_unpacklo_epi16(upper, lower));
}
#endif

#define vload_n(from, count) ((vec)_mm256_maskload_ps((const float *)(from), (__m256i)vfirst(count)))

/* A mask covers whole groups of four, and the last few bytes are fetched alone. */
#define vload_bytes vload_bytes
INLINE vec vload_bytes(const void *from, int64_t bytes)
{
    const __m256i group = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), groups = _mm256_set1_epi32((int)(bytes >> 2));
    const __m256i whole = _mm256_maskload_epi32(from, _mm256_cmpgt_epi32(groups, group));
    if (!(bytes & 3))
        return (vec)whole;
    const uint8_t *end = (const uint8_t *)from + bytes;
    int rest = bytes & 1 ? end[-1] : 0;
    if (bytes & 2) {
        uint16_t pair = 0;
        memcpy(&pair, end - (bytes & 3), sizeof pair);
        rest = rest << 16 | pair;
    }
    return (vec)(whole | (_mm256_set1_epi32(rest) & _mm256_cmpeq_epi32(groups, group)));
}

/* In pieces of 16, 8, 4, 2 and 1, since a masked store takes dozens of cycles on AMD's cores. */
INLINE void vstore_bytes(void *to, vec value, int64_t bytes)
{
    char *at = to;
    __m128i piece = _mm256_castsi256_si128((__m256i)value);
    if (bytes == VEC_BYTES) {
        vstore(to, value);
        return;
    }
    if (bytes & 16) {
        _mm_storeu_si128((__m128i *)at, piece);
        piece = _mm256_extracti128_si256((__m256i)value, 1);
        at += 16;
    }
    if (bytes & 8) {
        _mm_storeu_si64(at, piece);
        piece = _mm_unpackhi_epi64(piece, piece);
        at += 8;
    }
    uint64_t rest = (uint64_t)_mm_cvtsi128_si64(piece);
    UNROLL
    for (int size = 4; size > 0; size /= 2)
        if (bytes & size) {
            memcpy(at, &rest, (size_t)size);
            rest >>= 8 * size;
            at += size;
        }
}

#define vstore_n(to, value, count) vstore_bytes(to, value, (count)*REAL_BYTES)
#define vstore_half_bytes(to, half, bytes) \
    vstore_bytes(to, (vec)_mm256_castsi128_si256(_mm_loadu_si128((const __m128i *)(half))), bytes)

#if defined(ARITHMETIC_F64)
#define vstore_bf16_through_f32 vstore_bf16_through_f32
INLINE bool vstore_bf16_through_f32(stored_half *to, vec first, vec second)
{
    const __m256 singles = _mm256_set_m128(_mm256_cvtpd_ps(second), _mm256_cvtpd_ps(first));
    const __m256i raised = _mm256_add_epi32((__m256i)singles, _mm256_set1_epi32(0x8000));
    const __m256i is_tie = _mm256_cmpeq_epi32(_mm256_slli_epi32(raised, 16), _mm256_setzero_si256());
    if (_mm256_movemask_ps(_mm256_or_ps((__m256)is_tie, _mm256_cmp_ps(singles, singles, _CMP_UNORD_Q))))
        return false;
    const __m256i halves = _mm256_srli_epi32(raised, 16);
    _mm_storeu_si128((__m128i *)to,
                     _mm_packus_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1)));
    return true;
}
#endif

#if REAL_BYTES == 4
#define vload_s8(from) ((vmask)_mm256_cvtepi8_epi32(_mm_loadu_si64(from)))
#define vload_u8(from) ((vmask)_mm256_cvtepu8_epi32(_mm_loadu_si64(from)))
#define vload_u16(from) ((vbits)_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)(from))))

#define vstore_u16 vstore_u16
INLINE void vstore_u16(stored_half *to, vbits value)
{
    const __m256i words = (__m256i)value;
    _mm_storeu_si128((__m128i *)to,
                     _mm_packus_epi32(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1)));
}
#endif

/* Interleaving works within 16-byte halves, so the halves are transposed first and exchanged after. */
#define vtranspose vtranspose
INLINE void vtranspose(vec rows[LANES])
{
    __m256i halves[LANES];
    UNROLL
    for (int i = 0; i < LANES; i += LANES / 2) {
#if REAL_BYTES == 4
        const __m256i low01 = _mm256_unpacklo_epi32((__m256i)rows[i], (__m256i)rows[i + 1]);
        const __m256i high01 = _mm256_unpackhi_epi32((__m256i)rows[i], (__m256i)rows[i + 1]);
        const __m256i low23 = _mm256_unpacklo_epi32((__m256i)rows[i + 2], (__m256i)rows[i + 3]);
        const __m256i high23 = _mm256_unpackhi_epi32((__m256i)rows[i + 2], (__m256i)rows[i + 3]);
        halves[i] = _mm256_unpacklo_epi64(low01, low23);
        halves[i + 1] = _mm256_unpackhi_epi64(low01, low23);
        halves[i + 2] = _mm256_unpacklo_epi64(high01, high23);
        halves[i + 3] = _mm256_unpackhi_epi64(high01, high23);
#else
        halves[i] = _mm256_unpacklo_epi64((__m256i)rows[i], (__m256i)rows[i + 1]);
        halves[i + 1] = _mm256_unpackhi_epi64((__m256i)rows[i], (__m256i)rows[i + 1]);
#endif
    }
    UNROLL
    for (int i = 0; i < LANES / 2; i++) {
        rows[i] = (vec)_mm256_inserti128_si256(halves[i], _mm256_castsi256_si128(halves[i + LANES / 2]), 1);
        rows[i + LANES / 2] = (vec)_mm256_permute2x128_si256(halves[i], halves[i + LANES / 2], 0x31);
    }
}
