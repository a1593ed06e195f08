/* The memory of the results that ATen's kernels fill. Nothing here knows of Python. */
#ifndef EXTENSION_PAGES_H
#define EXTENSION_PAGES_H

#include <dnnb/dnnb.h>

/* For a result that has just been allocated. Fresh memory costs more than most kernels do, so if the result is large
   and dense, this makes its page faults fewer, and lets the next result have the same memory. It changes no value. */
void prepare_result(dnnb_output result);

#endif
