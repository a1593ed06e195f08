/* Staging for a microkernel: lines of terms, of any type and layout, become its words. A line is a row of a or a column
   of b. */
#ifndef DNNB_FRAME_PACKING_H
#define DNNB_FRAME_PACKING_H

#include <dnnb/stream.h>

#include "kernels/microkernel.h"
#include "primitives/frame/staging.h"

/* Whether a factor of this type may go into the bf16 microkernel. f16 would lose more digits than it has to spare. */
static inline bool may_pack_as_bf16(dnnb_math math, dnnb_dtype type)
{
    return type == DNNB_BF16 || (type == DNNB_F32 && math == DNNB_MATH_BF16);
}

/* Packs a window that has a row for each line and a column for each term. toggle is that of microkernel.pack. */
void dnnb_pack(const microkernel *kernel, matrix from, window place, packing_order order, bool toggle, panels to);

/* The rest of a packed operand, from one of its lines and words on. Down panels, that line must start a panel. */
static inline panels packed_from(const microkernel *kernel, panels whole, packing_order order, int64_t line,
                                 int64_t word)
{
    const int64_t offset =
        order == TERMS_DOWN ? line / kernel->nr * whole.panel_stride + word * whole.stride : line * whole.stride + word;
    whole.data = advance(whole.data, offset, kernel->sums->type);
    return whole;
}

#endif
