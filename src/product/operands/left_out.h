/* A block of terms that cannot be scaled adds nothing in the microkernel. Its terms are added afterwards, in f32. */
#ifndef DNNB_PRODUCT_OPERANDS_LEFT_OUT_H
#define DNNB_PRODUCT_OPERANDS_LEFT_OUT_H

#include "product/operand.h"

void dnnb_add_left_out(const packed_block *block, c_block c);

#endif
