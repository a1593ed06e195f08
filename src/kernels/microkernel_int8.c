/* The microkernel of DNNB_MATH_INT8, whose b is always the codes of packed weights. The build names it, and chooses its
   instruction set. */
#include "kernels/loops/int8_multiply.h"
#include "kernels/loops/int8_pack.h"

/* A block takes 8 steps with VNNI and 2 more to be scaled. Without VNNI a step is two instructions, of which the
   addition has a third port or two more. */
#define MULTIPLY_ADDS_PER_LANE (HAS_VNNI ? 6.4 : VEC_BYTES < 64 ? 4.4 : 3.4)

const microkernel MICROKERNEL = {.name = "gemm_int8",
                                 .words = INT8_WORDS,
                                 .a_type = DNNB_S8,
                                 .b_type = DNNB_PACKED,
                                 .sums = &KERNEL_TABLE,
                                 .terms_per_word = 4,
                                 .mr = MR,
                                 .nr = NR,
                                 .peak_rate = MULTIPLY_ADDS_PER_LANE * VEC_BYTES / REAL_BYTES,
                                 .multiply_weights = multiply_weights,
                                 .pack = pack};
