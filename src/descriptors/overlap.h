/* Overlap within a tensor and between two. The exact question is a knapsack problem, so these report only what they
   can prove cheaply, and never accuse tensors that share no element. */
#ifndef DNNB_DESCRIPTORS_OVERLAP_H
#define DNNB_DESCRIPTORS_OVERLAP_H

#include "descriptors/desc.h"

packing dnnb_classify_packing(const dnnb_desc *desc);

bool dnnb_surely_overlap(dnnb_input a, dnnb_input b);

#endif
