/* What the library needs to know about element types. */
#ifndef DNNB_SUPPORT_DTYPE_H
#define DNNB_SUPPORT_DTYPE_H

#include <stdbool.h>

#include <dnnb/tensor.h>

/* Elements as they lie in a tensor, which may be at any address. */
#define UNALIGNED __attribute__((aligned(1)))
typedef uint16_t stored_half UNALIGNED;
typedef float stored_f32 UNALIGNED;
typedef double stored_f64 UNALIGNED;
typedef int32_t stored_s32 UNALIGNED;
typedef int64_t stored_s64 UNALIGNED;

/* The size of a type that is known to be valid. Packed weights count as their values, which are f32. */
static inline int64_t dtype_bytes(dnnb_dtype type)
{
    static const int8_t bytes[] = {[DNNB_F32] = 4, [DNNB_F16] = 2, [DNNB_BF16] = 2, [DNNB_F64] = 8,   [DNNB_S32] = 4,
                                   [DNNB_S8] = 1,  [DNNB_U8] = 1,  [DNNB_S64] = 8,  [DNNB_PACKED] = 4};
    return bytes[type];
}

static inline bool dtype_is_valid(dnnb_dtype type)
{
    return type >= DNNB_F32 && type <= DNNB_S64;
}

static inline bool dtype_is_floating(dnnb_dtype type)
{
    return type == DNNB_F32 || type == DNNB_F16 || type == DNNB_BF16 || type == DNNB_F64 || type == DNNB_PACKED;
}

static inline bool dtype_is_half(dnnb_dtype type)
{
    return type == DNNB_F16 || type == DNNB_BF16;
}

static inline bool dtype_is_byte(dnnb_dtype type)
{
    return type == DNNB_S8 || type == DNNB_U8;
}

#endif
