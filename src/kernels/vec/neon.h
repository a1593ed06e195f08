/* AArch64 with NEON. */
#include <arm_neon.h>

#define VEC_BYTES 16
#define VEC_REGISTERS 32

#include "kernels/vec/types.h"

#if defined(ARITHMETIC_F32)
#define vfma(a, b, c) ((vec)vfmaq_f32((float32x4_t)(c), (float32x4_t)(a), (float32x4_t)(b)))
#define vsqrt(value) ((vec)vsqrtq_f32((float32x4_t)(value)))
#define vload_f16(from) ((vec)vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from))))
#define vstore_f16(to, value) vst1_u16(to, vreinterpret_u16_f16(vcvt_f16_f32((float32x4_t)(value))))
#elif defined(ARITHMETIC_F64)
#define vfma(a, b, c) ((vec)vfmaq_f64((float64x2_t)(c), (float64x2_t)(a), (float64x2_t)(b)))
#elif defined(ARITHMETIC_S64)
#define vmultiply_low_halves(a, b) ((vec)vmull_u32(vmovn_u64((uint64x2_t)(a)), vmovn_u64((uint64x2_t)(b))))
#elif defined(ARITHMETIC_S32)
#define vdot_s16 vdot_s16
INLINE vec vdot_s16(vec a, vec b, vec c)
{
    const int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return c + (vec)vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
}
#endif
