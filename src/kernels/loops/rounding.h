/* Stochastic rounding. Its results stay in the work type, and a store to the narrow type then changes none of them. */
#ifndef DNNB_KERNELS_LOOPS_ROUNDING_H
#define DNNB_KERNELS_LOOPS_ROUNDING_H

#include "kernels/vmath.h"

typedef struct {
    int mantissa_bits;
    real least_normal, largest;
} half_format;

/* Adds random bits to those that the format lacks, and cuts them off. NaN and whatever is beyond the largest number are
   left for the store to round to nearest, so that chance never makes an infinity. */
INLINE vec rounded_stochastically(vec value, vbits random, half_format format)
{
    enum { WORD_BITS = 8 * REAL_BYTES, RANDOM_BITS = 16 };
    const int dropped = MANTISSA_BITS - format.mantissa_bits;
    const vbits sign = (vbits)value & (vbits)vsplat(-(real)0);
    const vec size = (vec)((vbits)value ^ sign);

    /* The format's subnormals are as far apart as its least normal numbers, so they are rounded among those. */
    const vec lift = vselect((vmask)(size < format.least_normal), vsplat(format.least_normal), vsplat(0));
    /* At the middle of its interval, in case more bits are dropped than were drawn. */
    const vbits fraction = (2 * random + 1) << (WORD_BITS - RANDOM_BITS - 1);
    const vbits raised = (vbits)(size + lift) + (fraction >> (WORD_BITS - dropped));
    const vec rounded = (vec)(raised >> dropped << dropped) - lift;
    return vselect((vmask)(size < format.largest), (vec)((vbits)rounded | sign), value);
}

INLINE void round_to_format(const stored_half *bits, int64_t count, half_format format, real *values)
{
    int64_t at = 0;
    for (; at + LANES <= count; at += LANES)
        vstore(values + at, rounded_stochastically(vload(values + at), vload_u16(bits + at), format));
    if (at < count) {
        const vec rest = vload_n(values + at, count - at);
        vstore_n(values + at, rounded_stochastically(rest, vload_u16(bits + at), format), count - at);
    }
}

static void round_stochastically(const void *bits, int64_t count, dnnb_dtype type, void *values)
{
    if (type == DNNB_F16)
        round_to_format(bits, count, (half_format){10, 0x1p-14F, 0x1.ffcp15F}, values);
    else
        round_to_format(bits, count, (half_format){7, 0x1p-126F, 0x1.fep127F}, values);
}

#endif
