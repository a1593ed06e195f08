/* f16 and bf16, one value at a time and in integer arithmetic, so that the flushing of subnormals cannot touch f16. */
#ifndef DNNB_KERNELS_HALF_H
#define DNNB_KERNELS_HALF_H

#include <math.h>
#include <stdint.h>

typedef union {
    float value;
    uint32_t bits;
} float_bits;

enum { F32_INFINITY = 0x7f800000, F16_INFINITY = 0x7c00, F16_EXPONENT_SHIFT = (127 - 15) << 23 };

static inline float bf16_to_float(uint16_t half)
{
    return (float_bits){.bits = (uint32_t)half << 16}.value;
}

static inline float f16_to_float(uint16_t half)
{
    const uint32_t size = half & 0x7fffU, sign = (half & 0x8000U) << 16;
    const uint32_t bits = size >= F16_INFINITY ? size << 13 | F32_INFINITY
                          : size >= 0x400      ? (size << 13) + F16_EXPONENT_SHIFT
                                               : (float_bits){(float)size * 0x1p-24F}.bits;
    return (float_bits){.bits = sign | bits}.value;
}

static inline uint16_t float_to_f16(float value)
{
    const uint32_t bits = (float_bits){value}.bits, size = bits & 0x7fffffff, sign = bits >> 16 & 0x8000;
    if (size > F32_INFINITY)
        return (uint16_t)(sign | F16_INFINITY | 0x200);
    if (fabsf(value) >= 65520)
        return (uint16_t)(sign | F16_INFINITY);
    if (fabsf(value) < 0x1p-14F) /* next to 0.5, floats are as far apart as subnormal halves are */
        return (uint16_t)(sign | ((float_bits){fabsf(value) + 0.5F}.bits - (float_bits){0.5F}.bits));
    return (uint16_t)(sign | (size - F16_EXPONENT_SHIFT + 0xfff + (size >> 13 & 1)) >> 13);
}

#endif
