/* Every operation that an instruction set may replace, in plain C. This is also their specification. */
#ifndef DNNB_KERNELS_VEC_GENERIC_H
#define DNNB_KERNELS_VEC_GENERIC_H

#include "kernels/half.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares i */
#define EACH_LANE(i) \
    UNROLL           \
    for (int i = 0; i < LANES; i++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* a * b + c, rounded once or twice. */
#ifndef vfma
INLINE vec vfma(vec a, vec b, vec c)
{
    return a * b + c;
}
#endif

/* The steps of a matrix product. Each gives c plus the products of the terms in the words of a and b. */
#ifndef vfma_in_place
#define vfma_in_place(a, b, c) vfma(a, b, c)
#endif

/* The lanes of c are 32-bit integers, whatever the work type. */
#if !defined(vdot_s16) && REAL_BYTES == 4
INLINE vec vdot_s16(vec a, vec b, vec c)
{
    const vmask a_low = (vmask)((vbits)a << 16) >> 16, b_low = (vmask)((vbits)b << 16) >> 16;
    return (vec)((vbits)c + (vbits)(a_low * b_low) + (vbits)(((vmask)a >> 16) * ((vmask)b >> 16)));
}
#endif

#if !defined(vdot_u8_s8) && REAL_BYTES == 4
static inline vec vdot_u8_s8(vec a, vec b, vec c)
{
    vbits sum = (vbits)c;
    for (int shift = 0; shift < 32; shift += 8)
        sum += ((vbits)a >> shift & 0xff) * (vbits)((vmask)((vbits)b << (24 - shift)) >> 24);
    return (vec)sum;
}
#endif

/* Only x86 has vdot_pairs_u8_s8. It adds the products of two bytes to each 16 bits of c, and they must fit. */

/* An instruction may flush subnormals. */
#if !defined(vdot_bf16) && defined(ARITHMETIC_F32)
static inline vec vdot_bf16(vec a, vec b, vec c)
{
    c = vfma((vec)((vbits)a & 0xffff0000), (vec)((vbits)b & 0xffff0000), c);
    return vfma((vec)((vbits)a << 16), (vec)((vbits)b << 16), c);
}
#endif

/* The whole products of the lanes' low 32 bits. */
#if !defined(vmultiply_low_halves) && defined(ARITHMETIC_S64)
INLINE vec vmultiply_low_halves(vec a, vec b)
{
    return (a & UINT32_MAX) * (b & UINT32_MAX);
}
#endif

#if !defined(vsqrt) && FLOATING
INLINE vec vsqrt(vec value)
{
    EACH_LANE (i)
        value[i] = (real)sqrt(value[i]);
    return value;
}
#endif

/* Both give b if either is NaN. */
#ifndef vmax
INLINE vec vmax(vec a, vec b)
{
    return vselect((vmask)(a > b), a, b);
}

INLINE vec vmin(vec a, vec b)
{
    return vselect((vmask)(a < b), a, b);
}
#endif

/* Whether a comparison holds in any lane. */
#ifndef vany
INLINE bool vany(vmask where)
{
    signed_word any = 0;
    EACH_LANE (i)
        any |= where[i];
    return any != 0;
}
#endif

/* Replaces a running maximum and its index where the value is larger, or NaN. */
#ifndef vkeep_maximum
INLINE void vkeep_maximum(vec *maximum, vec *its_index, vec value, vec index)
{
    const vmask wins = (vmask)(value > *maximum) | visnan(value);
    *maximum = vselect(wins, value, *maximum);
    *its_index = vselect(wins, index, *its_index);
}
#endif

/* These touch only the first count elements, from 1 to LANES. The other lanes load as 0. To need no branches, those
   lanes use the last element again, and are stored first. */
#ifndef vload_n
INLINE vec vload_n(const real *from, int64_t count)
{
    vec value = {0};
    EACH_LANE (i)
        value[i] = from[min(i, count - 1)];
    return vselect(vfirst(count), value, (vec){0});
}

INLINE void vstore_n(real *to, vec value, int64_t count)
{
    EACH_LANE (i)
        to[min(LANES - 1 - i, count - 1)] = value[LANES - 1 - i];
}
#endif

/* The same for the first bytes of a vector. */
#ifndef vload_bytes
INLINE vec vload_bytes(const void *from, int64_t bytes)
{
    vec value = {0};
    memcpy(&value, from, (size_t)bytes);
    return value;
}

INLINE void vstore_bytes(void *to, vec value, int64_t bytes)
{
    memcpy(to, &value, (size_t)bytes);
}
#endif

/* The first bytes of half a vector that was just stored. Loading it as a whole one would wait for that store to end. */
#ifndef vstore_half_bytes
#define vstore_half_bytes(to, half, bytes) memcpy(to, half, (size_t)(bytes))
#endif

/* Writes an aligned vector to memory, past the caches, where a vector is a whole cache line. Other threads are sure to
   see it only after the end. */
#ifndef vstore_non_temporal
INLINE void vstore_non_temporal(real *to, vec value)
{
    vstore(to, value);
}

#define end_non_temporal_stores() (void)0
#endif

/* LANES narrow elements to and from the lanes of a vector. */
#ifndef vload_s8
INLINE vmask vload_s8(const int8_t *from)
{
    vmask value = {0};
    EACH_LANE (i)
        value[i] = (signed_word)from[i];
    return value;
}

INLINE vmask vload_u8(const uint8_t *from)
{
    vmask value = {0};
    EACH_LANE (i)
        value[i] = from[i];
    return value;
}

INLINE vbits vload_u16(const stored_half *from)
{
    vbits value = {0};
    EACH_LANE (i)
        value[i] = from[i];
    return value;
}
#endif

#if !defined(vload_f32) && defined(ARITHMETIC_F64)
INLINE vec vload_f32(const stored_f32 *from)
{
    VECTOR_OF(float) singles;
    memcpy(&singles, from, sizeof singles);
    return __builtin_convertvector(singles, vec);
}

INLINE vec vload_bf16(const stored_half *from)
{
    VECTOR_OF(uint16_t) halves;
    memcpy(&halves, from, sizeof halves);
    return __builtin_convertvector((VECTOR_OF(float))(__builtin_convertvector(halves, VECTOR_OF(uint32_t)) << 16), vec);
}
#endif

#if !defined(vload_s32) && defined(ARITHMETIC_S64)
INLINE vec vload_s32(const stored_s32 *from)
{
    VECTOR_OF(int32_t) words;
    memcpy(&words, from, sizeof words);
    return (vec) __builtin_convertvector(words, vmask);
}
#endif

#ifndef vstore_u16
INLINE void vstore_u16(stored_half *to, vbits value)
{
    const VECTOR_OF(uint16_t) narrow = __builtin_convertvector(value, VECTOR_OF(uint16_t));
    memcpy(to, &narrow, sizeof narrow);
}
#endif

#ifndef widen_f16
#define widen_f16(half) f16_to_float(half)
#define narrow_f16(value) float_to_f16(value)
#endif

/* Loops for each type of halves triple a table, so only an f32 table that has instructions for them gets those. */
#if defined(ARITHMETIC_F32) && defined(vload_f16)
#define CONVERTS_HALVES true
#else
#define CONVERTS_HALVES false
#endif

/* Whether a loop over this type gets a copy for several vectors at a time. Such copies are most of the time to compile,
   so f16, f64 and the portable tables do with one vector. */
INLINE bool is_unrolled(dnnb_dtype type)
{
    return CONVERTS_HALVES && type != DNNB_F16;
}

/* In software these two are too long to inline. */
#ifndef vload_f16
OUT_OF_LINE vec vload_f16(const stored_half *from)
{
    vec value = {0};
    for (int i = 0; i < LANES; i++)
        value[i] = (real)widen_f16(from[i]);
    return value;
}
#endif

#if defined(ARITHMETIC_F64)
/* Keeps 13 digits, and sets the last if any was lost. Rounding that to f32 and then to f16 equals rounding once. */
INLINE vec vround_to_odd(vec value)
{
    const word lost = ((word)1 << (DBL_MANT_DIG - 13)) - 1;
    const vbits bits = (vbits)value;
    return (vec)((bits | ((bits & lost) + lost)) & ~lost);
}
#else
#define vround_to_odd(value) (value)
#endif

#ifndef vstore_f16
OUT_OF_LINE void vstore_f16(stored_half *to, vec value)
{
    value = vround_to_odd(value);
    for (int i = 0; i < LANES; i++)
        to[i] = narrow_f16((float)value[i]);
}
#endif

/* Rounding f64 to f32 and then to bf16 equals rounding once, unless the f32 is a tie. An instruction set that gains
   from this stores two vectors so, if they have no tie and no NaN, and tells whether it did. */
#ifndef vstore_bf16_through_f32
#define vstore_bf16_through_f32(to, first, second) false
#endif

/* Picks lanes by constant numbers, which count through a and then b. */
#ifdef __clang__
#define VSHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define VSHUFFLE(a, b, ...) __builtin_shuffle(a, b, (vmask){__VA_ARGS__})
#endif

/* Picks lanes by numbers that need not be constants. */
INLINE vec vpermute(vec value, vmask from)
{
#ifdef __clang__
    vec picked = {0};
    EACH_LANE (i)
        picked[i] = value[from[i] & (LANES - 1)];
    return picked;
#else
    return __builtin_shuffle(value, from);
#endif
}

/* The list f(0, x), f(1, x), ..., one for each lane. */
#define FOUR_LANES(f, x, i) f(i, x), f((i) + 1, x), f((i) + 2, x), f((i) + 3, x)
#if LANES == 2
#define ALL_LANES(f, x) f(0, x), f(1, x)
#elif LANES == 4
#define ALL_LANES(f, x) FOUR_LANES(f, x, 0)
#elif LANES == 8
#define ALL_LANES(f, x) FOUR_LANES(f, x, 0), FOUR_LANES(f, x, 4)
#else
#define ALL_LANES(f, x) FOUR_LANES(f, x, 0), FOUR_LANES(f, x, 4), FOUR_LANES(f, x, 8), FOUR_LANES(f, x, 12)
#endif

#define INTERLEAVED(lane, first) ((first) + (lane) / 2 + (lane) % 2 * LANES)
#define EXCHANGED(lane, distance) (((lane) ^ (distance)) % LANES)

#define ALTERNATE_LANE(lane, first) (2 * (lane) + (first))

/* The even or the odd lanes of a and then of b. */
INLINE vec valternate(vec a, vec b, bool is_odd)
{
    return is_odd ? VSHUFFLE(a, b, ALL_LANES(ALTERNATE_LANE, 1)) : VSHUFFLE(a, b, ALL_LANES(ALTERNATE_LANE, 0));
}

/* Transposes a square in place. Interleaving the top half of the rows with the bottom half rotates the bits of each
   element's position by one, so log2(LANES) rounds exchange row and column. */
#ifndef vtranspose
INLINE void vtranspose(vec rows[LANES])
{
    UNROLL
    for (int round = 0; round < __builtin_ctz(LANES); round++) {
        vec mixed[LANES];
        UNROLL
        for (int64_t i = 0; i < LANES / 2; i++) {
            mixed[2 * i] = VSHUFFLE(rows[i], rows[i + LANES / 2], ALL_LANES(INTERLEAVED, 0));
            mixed[2 * i + 1] = VSHUFFLE(rows[i], rows[i + LANES / 2], ALL_LANES(INTERLEAVED, LANES / 2));
        }
        EACH_LANE (i)
            rows[i] = mixed[i];
    }
}
#endif

/* LANES elements that are 2, 3 or 4 apart are picked from as many vectors, of which the last ends with the last
   element. Step j takes those of vector j into their lanes. */
enum { MAX_SHUFFLED_STRIDE = 4 };
#define STRIDED_START(stride, j) ((j)*LANES < ((stride)-1) * (LANES - 1) ? (j)*LANES : ((stride)-1) * (LANES - 1))
#define STRIDED_PICK(lane, stride, j)                                                             \
    ((lane) * (stride) / LANES == (j)        ? LANES + (lane) * (stride)-STRIDED_START(stride, j) \
     : (j) == 1 && (lane) * (stride) < LANES ? (lane) * (stride)                                  \
                                             : (lane))
#define STRIDED_LANE(lane, step) STRIDED_PICK(lane, (step) / MAX_SHUFFLED_STRIDE, (step) % MAX_SHUFFLED_STRIDE)
#define STRIDED_STEP(so_far, from, stride, j)                  \
    VSHUFFLE(so_far, vload((from) + STRIDED_START(stride, j)), \
             ALL_LANES(STRIDED_LANE, (stride)*MAX_SHUFFLED_STRIDE + (j)))

INLINE vec vload_strided(const real *from, int64_t stride)
{
    const vec first = vload(from);
    if (stride == 2)
        return STRIDED_STEP(first, from, 2, 1);
    if (stride == 3) {
        const vec second = STRIDED_STEP(first, from, 3, 1);
        return STRIDED_STEP(second, from, 3, 2);
    }
    const vec second = STRIDED_STEP(first, from, 4, 1), third = STRIDED_STEP(second, from, 4, 2);
    return STRIDED_STEP(third, from, 4, 3);
}

typedef vec vec_combiner(vec a, vec b);

static inline vec vadd(vec a, vec b)
{
    return a + b;
}

static inline vec vlarger(vec a, vec b)
{
    return vmax(a, b);
}

/* Combines all lanes into one, as a tree. */
INLINE real vreduce(vec value, vec_combiner *combine)
{
    if (LANES > 8)
        value = combine(value, VSHUFFLE(value, value, ALL_LANES(EXCHANGED, 8)));
    if (LANES > 4)
        value = combine(value, VSHUFFLE(value, value, ALL_LANES(EXCHANGED, 4)));
    if (LANES > 2)
        value = combine(value, VSHUFFLE(value, value, ALL_LANES(EXCHANGED, 2)));
    return combine(value, VSHUFFLE(value, value, ALL_LANES(EXCHANGED, 1)))[0];
}

/* Adds each lane to the one a distance away: a's sums in the lanes that have that bit clear, and b's in the others. */
#define KEPT_LANE(lane, distance) ((lane) & (distance) ? LANES + (lane) : (lane))
#define MOVED_LANE(lane, distance) ((lane) & (distance) ? LANES + (lane) - (distance) : (lane) + (distance))
#define VFOLD(a, b, distance) \
    (VSHUFFLE(a, b, ALL_LANES(KEPT_LANE, distance)) + VSHUFFLE(a, b, ALL_LANES(MOVED_LANE, distance)))

#define FOLD_ROWS(rows, distance, combine)                                                           \
    UNROLL                                                                                           \
    for (int i = 0; i < (distance); i++)                                                             \
    (rows)[i] = combine(VSHUFFLE((rows)[i], (rows)[i + (distance)], ALL_LANES(KEPT_LANE, distance)), \
                        VSHUFFLE((rows)[i], (rows)[i + (distance)], ALL_LANES(MOVED_LANE, distance)))

/* vreduce for LANES vectors at once, which are overwritten. Lane i of the result is that of vector i. */
INLINE vec vreduce_each(vec rows[LANES], vec_combiner *combine)
{
#if LANES > 8
    FOLD_ROWS(rows, 8, combine);
#endif
#if LANES > 4
    FOLD_ROWS(rows, 4, combine);
#endif
#if LANES > 2
    FOLD_ROWS(rows, 2, combine);
#endif
    FOLD_ROWS(rows, 1, combine);
    return rows[0];
}

/* vreduce with vadd for four vectors at once, to the same bits in less than half the steps. */
INLINE void vsum_four(const vec values[4], real sums[4])
{
    const vec even = VFOLD(values[0], values[2], LANES / 2), odd = VFOLD(values[1], values[3], LANES / 2);
#if LANES == 2
    sums[0] = even[0], sums[1] = odd[0], sums[2] = even[1], sums[3] = odd[1];
#else
    vec all = VFOLD(even, odd, LANES / 4);
    if (LANES > 8)
        all += VSHUFFLE(all, all, ALL_LANES(EXCHANGED, 2));
    if (LANES > 4)
        all += VSHUFFLE(all, all, ALL_LANES(EXCHANGED, 1));
    UNROLL
    for (int i = 0; i < 4; i++)
        sums[i] = all[i * LANES / 4];
#endif
}

/* For loop bodies that serve both whole vectors, with a constant count, and the tail. */
INLINE vec vload_some(const real *from, int64_t count)
{
    return __builtin_constant_p(count) && count == LANES ? vload(from) : vload_n(from, count);
}

INLINE void vstore_some(real *to, vec value, int64_t count)
{
    if (__builtin_constant_p(count) && count == LANES)
        vstore(to, value);
    else
        vstore_n(to, value, count);
}

#if FLOATING
/* Each f32 rounded to nearest even, as a bf16 in the low bits of its lane. */
INLINE vbits vround_to_bf16(vec value)
{
    const vbits bits = (vbits)value, rounded = bits + 0x7fff + (bits >> 16 & 1);
    return (rounded | (vbits)visnan(value)) >> 16; /* all ones is a NaN */
}
#endif

#if !defined(vstore_bf16) && defined(ARITHMETIC_F32)
INLINE void vstore_bf16(stored_half *to, vec value)
{
    vstore_u16(to, vround_to_bf16(value));
}
#endif

/* The low halves of the lanes of two vectors, in one: a's and b's lane i in word i, or all of a's and then all of b's.
 */
#if defined(ARITHMETIC_F32)
INLINE vec vlow_halves_in_pairs(vbits a, vbits b)
{
    return (vec)((a & 0xffff) | b << 16);
}
#endif

#if !defined(vlow_halves_in_order) && defined(ARITHMETIC_F32)
#define EVERY_OTHER(lane, first) (2 * (lane) + (first))

INLINE vec vlow_halves_in_order(vbits a, vbits b)
{
    return vlow_halves_in_pairs(VSHUFFLE(a, b, ALL_LANES(EVERY_OTHER, 0)), VSHUFFLE(a, b, ALL_LANES(EVERY_OTHER, 1)));
}
#endif

/* The same for two vectors that are rounded to bf16. An instruction may flush subnormals. */
#if !defined(vbf16_in_pairs) && defined(ARITHMETIC_F32)
#define vbf16_in_pairs(a, b) vlow_halves_in_pairs(vround_to_bf16(a), vround_to_bf16(b))
#define vbf16_in_order(a, b) vlow_halves_in_order(vround_to_bf16(a), vround_to_bf16(b))
#endif

/* Bytes widened to s16, two in each word: consecutive ones, or byte i of each of two rows in word i. */
#if !defined(vload_widening) && defined(ARITHMETIC_S32)
#define PAIRS_OF(type) __attribute__((vector_size(2 * LANES * sizeof(type)))) type

INLINE vec vload_widening(const uint8_t *from, bool is_signed)
{
    PAIRS_OF(int8_t) bytes;
    memcpy(&bytes, from, sizeof bytes);
    return is_signed ? (vec) __builtin_convertvector(bytes, PAIRS_OF(uint16_t))
                     : (vec) __builtin_convertvector((PAIRS_OF(uint8_t))bytes, PAIRS_OF(uint16_t));
}

INLINE vec vinterleave_widening(const uint8_t *from, int64_t row_stride, bool is_signed)
{
    if (!is_signed)
        return (vec)vload_u8(from) | (vec)vload_u8(from + row_stride) << 16;
    return ((vec)vload_s8((const int8_t *)from) & 0xffff) | (vec)vload_s8((const int8_t *)from + row_stride) << 16;
}
#endif

/* Word i has byte i of each of four rows. */
#if !defined(vinterleave_bytes) && defined(ARITHMETIC_S32)
INLINE vec vinterleave_bytes(const uint8_t *from, int64_t row_stride)
{
    vec words = {0};
    UNROLL
    for (int row = 0; row < 4; row++)
        words |= (vec)vload_u8(from + row * row_stride) << 8 * row;
    return words;
}
#endif

#endif
