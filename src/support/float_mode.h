/* The floating-point mode of a thread. Kernels need rounding to nearest and no traps, whatever the caller has set. They
   keep its choice about subnormals. */
#ifndef DNNB_SUPPORT_FLOAT_MODE_H
#define DNNB_SUPPORT_FLOAT_MODE_H

#include <fenv.h>
#include <stdbool.h>
#include <stdint.h>

typedef uint64_t float_mode;

#if defined(__x86_64__)
#include <xmmintrin.h>

enum { MODE_FLAGS = 0x3f, MODE_TO_CLEAR = _MM_ROUND_MASK, MODE_TO_SET = _MM_MASK_MASK };

static inline float_mode float_mode_read(void)
{
    return _mm_getcsr();
}

static inline void float_mode_write(float_mode mode)
{
    _mm_setcsr((unsigned)mode);
}

#elif defined(__aarch64__)
enum { MODE_FLAGS = 0, MODE_TO_CLEAR = 0xc09f00 /* FPCR's rounding mode and trap enables */, MODE_TO_SET = 0 };

static inline float_mode float_mode_read(void)
{
    float_mode mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static inline void float_mode_write(float_mode mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

#else
enum { MODE_FLAGS = 0, MODE_TO_CLEAR = -1, MODE_TO_SET = FE_TONEAREST };

static inline float_mode float_mode_read(void)
{
    return (float_mode)fegetround();
}

static inline void float_mode_write(float_mode mode)
{
    (void)fesetround((int)mode);
}
#endif

/* Whether this thread's sticky flag for invalid operations is set. current is what float_mode_read has just given. */
static inline bool invalid_is_raised(float_mode current)
{
#if defined(__x86_64__)
    return current & _MM_EXCEPT_INVALID;
#else
    (void)current;
    return fetestexcept(FE_INVALID);
#endif
}

static inline float_mode float_mode_for_kernels(float_mode callers)
{
    return (callers & ~(float_mode)MODE_TO_CLEAR) | MODE_TO_SET;
}

/* In more than the sticky flags. */
static inline bool float_modes_differ(float_mode a, float_mode b)
{
    return (a ^ b) & ~(float_mode)MODE_FLAGS;
}

/* Writing the register is slow, so it is done only for a change. */
static inline void float_mode_switch(float_mode from, float_mode to)
{
    if (float_modes_differ(from, to))
        float_mode_write(to);
}

#endif
