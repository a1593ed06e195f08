/* One microkernel. The build names it, and chooses its instruction set, its sums and its operands. */
#include "kernels/loops/multiply.h"

#if !HAS_SCALES
#include "kernels/loops/dots.h"
#endif
#if FLOATING && !HAS_SCALES
#include "kernels/loops/indirect.h"
#endif
#if HAS_SCALES
#include "kernels/loops/scaled_pack.h"
#elif TERMS_PER_WORD > 1
#include "kernels/loops/pack.h"
#endif
#if TERMS_PER_WORD == 4
#include "kernels/loops/other_sign.h"
#elif defined(WORDS_OF_F32) || defined(WORDS_OF_S16)
#include "kernels/loops/few_rows.h"
#endif
#if defined(WORDS_OF_F32) || defined(WORDS_OF_BF16)
#include "kernels/loops/weight_chunks.h"
#endif
#if defined(WORDS_OF_BF16) && defined(vlookup_halves)
#include "kernels/loops/borrowed_bf16.h"
#endif

_Static_assert(MAX_NR % NR == 0, "buffers are sized for whole panels");

/* A core has two vector multipliers. */
enum { MULTIPLIER_LANES = 2 * LANES };

const microkernel MICROKERNEL = {
    .name = "gemm" OPERANDS_SUFFIX,
    .name_of_dots = "gemm_dots" OPERANDS_SUFFIX,
    .words = WORD_KIND,
    .a_type = A_TYPE,
    .b_type = B_TYPE,
    .sums = &KERNEL_TABLE,
    .terms_per_word = TERMS_PER_WORD,
    .mr = MR,
    .nr = NR,
    .peak_rate = MULTIPLIER_LANES * TERMS_PER_INSTRUCTION,
    .multiply = multiply,
#if !HAS_SCALES
    .multiply_batch = multiply_batch,
#endif
#if TERMS_PER_WORD == 4
    .multiply_dots = multiply_dots_any_sign,
    .multiply_unpacked = multiply_unpacked_any_sign,
    .multiply_toggled = multiply_toggled,
#elif defined(WORDS_OF_F32) || defined(WORDS_OF_S16)
    .multiply_dots = multiply_dots,
    .multiply_unpacked = multiply_unpacked,
#elif !HAS_SCALES
    .multiply_dots = multiply_dots,
#endif
#if FLOATING && !HAS_SCALES
    .multiply_indirect = multiply_indirect,
    .multiply_indirect_dots = multiply_indirect_dots,
#endif
#if defined(WORDS_OF_F32)
    .multiply_weights = multiply_weights,
    .expand_weights = expand_weights,
#elif defined(WORDS_OF_BF16)
    .multiply_weights = multiply_weights,
    .pair_up = pair_up,
    .multiply_to_bf16 = multiply_to_bf16,
#endif
#if defined(WORDS_OF_BF16) && defined(vlookup_halves)
    .multiply_borrowed = multiply_borrowed,
#endif
#if TERMS_PER_WORD > 1
    .pack = pack,
#endif
};
