/* Stochastic rounding. Its results stay in the work type, and a store to the narrow type then changes none of them. */
#ifndef DNNB_KERNELS_LOOPS_ROUNDING_H
#define DNNB_KERNELS_LOOPS_ROUNDING_H

#include "kernels/updates.h"
#include "kernels/vmath.h"

typedef struct {
    int mantissa_bits;
    real least_normal, largest;
} half_format;

enum { WORD_BITS = 8 * REAL_BYTES };

INLINE vbits folded(vbits bits)
{
    return bits ^ bits >> WORD_BITS / 2;
}

/* One round of a hash. After two, each bit of a word has reached all of the upper ones. That is enough for rounding,
   and cheaper than Philox. The multipliers are from MurmurHash3. */
INLINE vbits stirred(vbits bits)
{
    return folded(bits) * (word)(REAL_BYTES == 4 ? 0x85EBCA6B : 0xFF51AFD7ED558CCD);
}

/* Adds random bits to those that the format lacks, and cuts them off. NaN and whatever is beyond the largest number are
   left for the store to round to nearest, so that chance never makes an infinity. */
INLINE vec rounded_stochastically(vec value, vbits random, half_format format)
{
    const int dropped = MANTISSA_BITS - format.mantissa_bits;
    const vbits sign = (vbits)value & (vbits)vsplat(-(real)0);
    const vec size = (vec)((vbits)value ^ sign);

    if (format.least_normal == REAL_MIN) { /* the two types have the same subnormals, and the sign takes no carry */
        const vbits cut = ((vbits)value + (random >> (WORD_BITS - dropped))) >> dropped << dropped;
        return vselect((vmask)(size < format.largest), (vec)cut, value);
    }

    /* The format's subnormals are as far apart as its least normal numbers, so they are rounded among those. */
    const vec lift = vselect((vmask)(size < format.least_normal), vsplat(format.least_normal), vsplat(0));
    const vbits raised = (vbits)(size + lift) + (random >> (WORD_BITS - dropped));
    const vec rounded = (vec)(raised >> dropped << dropped) - lift;
    return vselect((vmask)(size < format.largest), (vec)((vbits)rounded | sign), value);
}

INLINE void round_to_format(uint64_t seed, int64_t count, half_format format, real *values)
{
    /* Steps of the golden ratio spread the counters over the word, which the hash alone would do less well. */
    const word step = (word)(0x9E3779B97F4A7C15 >> (64 - WORD_BITS));
    vbits counters = {0};
    EACH_LANE (i)
        counters[i] = (word)seed + (word)i * step;
    int64_t at = 0;
    for (; at + LANES <= count; at += LANES, counters += LANES * step)
        vstore(values + at, rounded_stochastically(vload(values + at), stirred(stirred(counters)), format));
    if (at < count) {
        const vec rest = vload_n(values + at, count - at);
        vstore_n(values + at, rounded_stochastically(rest, stirred(stirred(counters)), format), count - at);
    }
}

static void round_stochastically(uint64_t seed, int64_t count, dnnb_dtype type, void *values)
{
    if (type == DNNB_F16)
        round_to_format(seed, count, (half_format){10, 0x1p-14F, 0x1.ffcp15F}, values);
    else
        round_to_format(seed, count, (half_format){7, 0x1p-126F, 0x1.fep127F}, values);
}

#endif
