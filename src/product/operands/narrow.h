/* What the kinds with several terms in a word share. */
#ifndef DNNB_PRODUCT_OPERANDS_NARROW_H
#define DNNB_PRODUCT_OPERANDS_NARROW_H

#include "product/operand.h"

/* Whether the rows of an a are the microkernel's words as they lie. */
bool dnnb_rows_hold_words(const operand *a, const operand_use *use);

/* Through the microkernel's pack, which must take the operand's type. toggle is that of microkernel.pack. */
void dnnb_pack_words(const operand *of, window part, bool toggle, panels to);

/* The same for any type, by way of the type of the sums. */
void dnnb_stage_and_pack_words(const operand *of, window part, bool toggle, panels to);

#endif
