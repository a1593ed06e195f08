/* Packed weights as an operand of any kind. As the b of a forward pass, a microkernel may read them where they lie.
   Otherwise that kind's packer expands them a block at a time, by staging. */
#ifndef DNNB_PRODUCT_OPERANDS_WEIGHTS_H
#define DNNB_PRODUCT_OPERANDS_WEIGHTS_H

#include "product/operand.h"

bool dnnb_can_read_weights_in_place(const operand *of, const operand_use *use);

b_block dnnb_weights_in_place(const operand *b, int64_t rows_of_a, int64_t line, int64_t term);

/* The words that hold a window of a matrix of packed weights. */
prefetch_rows dnnb_rows_of_weights(matrix weights, window part);

#endif
