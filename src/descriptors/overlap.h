/* Overlap within a tensor and between two. The exact question is a knapsack problem, so these report only what they
   can prove cheaply, and never accuse tensors that share no element. */
#ifndef DNNB_DESCRIPTORS_OVERLAP_H
#define DNNB_DESCRIPTORS_OVERLAP_H

#include "descriptors/desc.h"

packing dnnb_classify_packing(const dnnb_desc *desc);

bool dnnb_surely_overlap(dnnb_input a, dnnb_input b);

static inline uintptr_t lowest_byte(dnnb_input tensor)
{
    return (uintptr_t)tensor.data - (uintptr_t)tensor.desc->span_offset;
}

/* The quick answer for nearly every pair of tensors: one ends before the other begins. */
static inline bool spans_are_apart(dnnb_input a, dnnb_input b)
{
    return lowest_byte(b) - lowest_byte(a) >= (uintptr_t)a.desc->span &&
           lowest_byte(a) - lowest_byte(b) >= (uintptr_t)b.desc->span;
}

#endif
