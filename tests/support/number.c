#include "number.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

const dnnb_dtype all_types[TYPE_COUNT] = {DNNB_F32, DNNB_F16, DNNB_BF16, DNNB_F64, DNNB_S32, DNNB_S8, DNNB_U8};

bool is_integer(dnnb_dtype type)
{
    return type == DNNB_S32 || type == DNNB_S8 || type == DNNB_U8 || type == DNNB_S64;
}

static double round_float(double value, int fraction_bits, int max_exponent)
{
    if (value == 0 || !isfinite(value))
        return value;
    const int exponent = ilogb(value), min_exponent = 1 - max_exponent;
    const double step = ldexp(1, (exponent > min_exponent ? exponent : min_exponent) - fraction_bits);
    const double rounded = rint(value / step) * step;
    return rounded != 0 && ilogb(rounded) > max_exponent ? copysign(INFINITY, value) : rounded;
}

static double round_integer(double value, double low, double high)
{
    return isnan(value) ? 0 : value < low ? low : value > high ? high : rint(value);
}

double number_round(dnnb_dtype type, double value)
{
    switch (type) {
    case DNNB_F32: return (float)value;
    case DNNB_F16: return round_float(value, 10, 15);
    case DNNB_BF16: return round_float(value, 7, 127);
    case DNNB_S32: return round_integer(value, INT32_MIN, INT32_MAX);
    case DNNB_S8: return round_integer(value, INT8_MIN, INT8_MAX);
    case DNNB_U8: return round_integer(value, 0, UINT8_MAX);
    case DNNB_S64: return round_integer(value, -0x1p62, 0x1p62);
    default: return value;
    }
}

static double f16_value(unsigned bits)
{
    const unsigned exponent = (bits >> 10) & 31, fraction = bits & 1023;
    const double magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                             : exponent == 0 ? fraction * 0x1p-24
                                             : (1024 + fraction) * 0x1p-25 * (1U << exponent);
    return bits & 0x8000 ? -magnitude : magnitude;
}

static uint16_t f16_bits(double value)
{
    const double magnitude = fabs(value);
    const int sign = signbit(value) ? 0x8000 : 0;
    if (!isfinite(value))
        return (uint16_t)(sign | (isnan(value) ? 0x7e00 : 0x7c00));
    const int exponent = magnitude < 0x1p-14 ? -14 : ilogb(magnitude);
    return (uint16_t)(sign | ((exponent + 14) * 1024 + (int)ldexp(magnitude, 10 - exponent)));
}

/* A bf16 is the upper half of an f32. */
typedef union {
    float value;
    uint32_t bits;
} f32_view;

static double load_aligned(dnnb_dtype type, const void *address)
{
    switch (type) {
    case DNNB_F32: return *(const float *)address;
    case DNNB_F16: return f16_value(*(const uint16_t *)address);
    case DNNB_BF16: return (f32_view){.bits = (uint32_t)(*(const uint16_t *)address) << 16}.value;
    case DNNB_S32: return *(const int32_t *)address;
    case DNNB_S8: return *(const int8_t *)address;
    case DNNB_U8: return *(const uint8_t *)address;
    case DNNB_S64: return (double)*(const int64_t *)address;
    default: return *(const double *)address;
    }
}

static void store_aligned(dnnb_dtype type, void *address, double value)
{
    value = number_round(type, value);
    switch (type) {
    case DNNB_F32: *(float *)address = (float)value; break;
    case DNNB_F16: *(uint16_t *)address = f16_bits(value); break;
    case DNNB_BF16: *(uint16_t *)address = (uint16_t)((f32_view){.value = (float)value}.bits >> 16); break;
    case DNNB_S32: *(int32_t *)address = (int32_t)value; break;
    case DNNB_S8: *(int8_t *)address = (int8_t)value; break;
    case DNNB_U8: *(uint8_t *)address = (uint8_t)value; break;
    case DNNB_S64: *(int64_t *)address = (int64_t)value; break;
    default: *(double *)address = value;
    }
}

static bool is_aligned(dnnb_dtype type, const void *address)
{
    static const uintptr_t masks[] = {
        [DNNB_F16] = 1, [DNNB_BF16] = 1, [DNNB_F32] = 3, [DNNB_S32] = 3, [DNNB_F64] = 7, [DNNB_S64] = 7};
    return ((uintptr_t)address & masks[type]) == 0;
}

typedef union {
    double f64;
    int64_t s64;
    float f32;
    int32_t s32;
    uint16_t half;
} any_element;

double number_load(dnnb_dtype type, const void *address)
{
    any_element aligned;
    return load_aligned(type, is_aligned(type, address) ? address : memcpy(&aligned, address, dnnb_dtype_size(type)));
}

void number_store(dnnb_dtype type, void *address, double value)
{
    any_element aligned;
    store_aligned(type, is_aligned(type, address) ? address : &aligned, value);
    if (!is_aligned(type, address))
        memcpy(address, &aligned, dnnb_dtype_size(type));
}
