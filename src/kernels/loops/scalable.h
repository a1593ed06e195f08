/* Which blocks of terms can be scaled to integers. */
#ifndef DNNB_KERNELS_LOOPS_SCALABLE_H
#define DNNB_KERNELS_LOOPS_SCALABLE_H

#include "kernels/microkernel.h"
#include "kernels/vec.h"

/* Between these magnitudes a scale is a normal number, and no sum of under 2^31 terms can overflow. */
#define MIN_SCALABLE 0x1p-100F
#define MAX_SCALABLE 0x1p48F

INLINE vec vmagnitude(vec value)
{
    return (vec)((vbits)value & INT32_MAX);
}

/* Here and below, each lane has one block's largest magnitude. */
INLINE vec within_scalable(vec largest)
{
    return vmin(vmax(largest, vsplat(MIN_SCALABLE)), vsplat(MAX_SCALABLE));
}

/* The scales of blocks whose terms were multiplied by those factors. */
INLINE vec scales_for(vec factors, vec largest, vmask has_nan)
{
    const vmask is_too_small = (vmask)(largest < MIN_SCALABLE) & (vmask)(largest > 0);
    const vmask is_left_out = is_too_small | (vmask)(largest > MAX_SCALABLE) | has_nan;
    return vselect(is_left_out, vsplat(SCALE_OF_LEFT_OUT), 1 / factors);
}

#endif
