/* The limits of a product that needs no blocks. */
#ifndef DNNB_PRODUCT_SMALL_H
#define DNNB_PRODUCT_SMALL_H

#include "support/arithmetic.h"

enum {
    /* Of one product's three matrices, which then stay in L1. At that size, a plan takes a tenth of the time. */
    MAX_SMALL_ELEMENTS = 3 * 64 * 64,
    /* The microkernel adds the terms one after another, and more than a planned block's would lose digits. */
    MAX_SMALL_TERMS = 384,
    /* With more multiply-adds, the bf16 and int8 microkernels gain more than their plan and their packing cost. */
    MAX_NARROW_WORK = 24 * 24 * 24
};

static inline bool is_small_product(int64_t m, int64_t n, int64_t k)
{
    return max(m, n) <= MAX_SMALL_ELEMENTS && k <= MAX_SMALL_TERMS && m * k + k * n + m * n <= MAX_SMALL_ELEMENTS;
}

#endif
