/* The linker sends the library's questions about the CPU through here, so that a test can change the answers. */
#ifndef TESTS_INTERNAL_PRETENCE_H
#define TESTS_INTERNAL_PRETENCE_H

#include "kernels/microkernel.h"

/* Each holds for every thread, and adds to what is pretended already. */
void pretend_caches(int64_t l1_bytes, int64_t l2_bytes);
void pretend_to_lack(unsigned features);
void pretend_microkernel(operand_kind kind, const microkernel *kernel, double peak_rate);
/* Multiplying seems so slow that packing and transforms cost nothing beside it, and half as slow with the scaled
   kernel, which may be NULL. bf16 tensors get no kernel of their own. */
void pretend_that_only_multiplying_counts(const microkernel *scaled);

/* Those whose instructions the CPU has, whatever DNNB_MAX_ISA says. Returns how many. */
enum { MAX_SCALED_KERNELS = 4 };
int list_scaled_kernels(const microkernel *kernels[MAX_SCALED_KERNELS]);
/* The same for int8, but only those that read weights as the chosen instruction set packs them. */
enum { MAX_INT8_KERNELS = 2 };
int list_int8_kernels(const microkernel *kernels[MAX_INT8_KERNELS]);

#endif
