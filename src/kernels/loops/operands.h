/* What a microkernel multiplies, and the step that adds the products of two vectors of words to a sum. */
#ifndef DNNB_KERNELS_LOOPS_OPERANDS_H
#define DNNB_KERNELS_LOOPS_OPERANDS_H

#include "kernels/microkernel.h"
#include "kernels/vec.h"

#if defined(WORDS_OF_BF16)
#define OPERANDS_SUFFIX "_bf16"
#define WORD_KIND BF16_WORDS
#define A_TYPE DNNB_BF16
#define B_TYPE DNNB_BF16
#define TERMS_PER_WORD 2
#define TERMS_PER_INSTRUCTION 2
#define vaccumulate(a, b, sum) vdot_bf16(a, b, sum)

#elif defined(WORDS_OF_S16) /* bytes of either sign, widened, for CPUs without VNNI */
#define OPERANDS_SUFFIX "_s16"
#define WORD_KIND BYTE_WORDS
#define A_TYPE TERM_S16
#define B_TYPE TERM_S16
#define TERMS_PER_WORD 2
#define TERMS_PER_INSTRUCTION 1 /* as the addition is a second one */
#define vaccumulate(a, b, sum) vdot_s16(a, b, sum)

#elif defined(WORDS_OF_SCALED) || defined(WORDS_OF_SCALED_VNNI) /* a block's sums are integers in the lanes of a vec \
                                                                 */
#define OPERANDS_SUFFIX "_scaled"
#define WORD_KIND SCALED_WORDS
#define A_TYPE TERM_S16
#define B_TYPE TERM_S16
#define TERMS_PER_WORD 2
#define HAS_SCALES 1
#if defined(WORDS_OF_SCALED_VNNI)
#define TERMS_PER_INSTRUCTION 2
#elif VEC_BYTES < 64
#define TERMS_PER_INSTRUCTION 1.45 /* the addition is a second one, which has a third port or two more */
#else
#define TERMS_PER_INSTRUCTION 1
#endif
#define vaccumulate(a, b, sum) vdot_s16(a, b, sum)

#elif defined(WORDS_OF_U8_S8)
#define OPERANDS_SUFFIX "_vnni"
#define WORD_KIND BYTE_WORDS
#define A_TYPE DNNB_U8
#define B_TYPE DNNB_S8
#define TERMS_PER_WORD 4
#define TERMS_PER_INSTRUCTION 4
#define vaccumulate(a, b, sum) vdot_u8_s8(a, b, sum)

#elif defined(WORDS_OF_S8_U8)
#define OPERANDS_SUFFIX "_vnni"
#define WORD_KIND BYTE_WORDS
#define A_TYPE DNNB_S8
#define B_TYPE DNNB_U8
#define TERMS_PER_WORD 4
#define TERMS_PER_INSTRUCTION 4
#define vaccumulate(a, b, sum) vdot_u8_s8(b, a, sum)

#else
#define OPERANDS_SUFFIX ""
#define WORD_KIND PLAIN_WORDS
#define A_TYPE WORK_TYPE
#define B_TYPE WORK_TYPE
#define TERMS_PER_WORD 1
#define TERMS_PER_INSTRUCTION 1
#define vaccumulate(a, b, sum) vfma_in_place(a, b, sum)
#endif

#ifndef HAS_SCALES
#define HAS_SCALES 0
#endif

/* Stops the compiler from deriving more addresses from these than it has registers for. */
#define KEEP_IN_REGISTERS(x, y) __asm__("" : "+r"(x), "+r"(y))

/* Integer sums are not scaled, and are added to c or replace it. */
INLINE real alpha_of(double alpha)
{
    return FLOATING ? (real)alpha : 1;
}

INLINE real beta_of(double beta)
{
    return FLOATING ? (real)beta : (real)(beta != 0);
}

/* The top bit of each byte of a word. It is also what a word of zeros becomes when it is toggled. */
#define SIGN_BITS 0x80808080U

/* A word of a, which may be the caller's narrow elements, in every lane. */
INLINE vec vsplat_word(const real *from)
{
    signed_word bits;
    memcpy(&bits, from, sizeof bits);
    return (vec)(bits + (vmask){0});
}

#endif
