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

/* c plus the products of the two signed 16-bit halves of a and b. */
#ifndef vdot_s16
INLINE vec vdot_s16(vec a, vec b, vec c)
{
    const vmask a_low = (vmask)((vbits)a << 16) >> 16, b_low = (vmask)((vbits)b << 16) >> 16;
    return c + (vec)a_low * (vec)b_low + (vec)((vmask)a >> 16) * (vec)((vmask)b >> 16);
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

INLINE vbits vload_u16(const uint16_t *from)
{
    vbits value = {0};
    EACH_LANE (i)
        value[i] = from[i];
    return value;
}
#endif

#ifndef vstore_u16
INLINE void vstore_u16(uint16_t *to, vbits value)
{
    const VECTOR_OF(uint16_t) narrow = __builtin_convertvector(value, VECTOR_OF(uint16_t));
    memcpy(to, &narrow, sizeof narrow);
}
#endif

#ifndef widen_f16
#define widen_f16(half) f16_to_float(half)
#define narrow_f16(value) float_to_f16(value)
#endif

#ifndef vload_f16
static inline vec vload_f16(const uint16_t *from)
{
    vec value = {0};
    for (int i = 0; i < LANES; i++)
        value[i] = (real)widen_f16(from[i]);
    return value;
}
#endif

#ifndef vstore_f16
static inline void vstore_f16(uint16_t *to, vec value)
{
    for (int i = 0; i < LANES; i++)
        to[i] = narrow_f16(round_to_odd((double)value[i]));
}
#endif

/* Picks lanes by constant numbers, which count through a and then b. */
#ifdef __clang__
#define VSHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define VSHUFFLE(a, b, ...) __builtin_shuffle(a, b, (vmask){__VA_ARGS__})
#endif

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

/* One step of a matrix product. */
#ifndef vaccumulate
INLINE vec vaccumulate(vec a, vec b, vec sum)
{
#ifdef ARITHMETIC_INT8
    return vdot_s16(a, b, sum);
#else
    return vfma(a, b, sum);
#endif
}
#endif

#endif
