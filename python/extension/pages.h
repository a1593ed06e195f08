/* The memory of the results that ATen's kernels fill. Nothing here knows of Python. */
#ifndef EXTENSION_PAGES_H
#define EXTENSION_PAGES_H

#include <dnnb/dnnb.h>

/* PyTorch's large tensors are fresh from the system, and the faults on their pages take longer than most kernels do.
   This asks for huge pages where they lie wholly within a dense result. It changes no value. */
void ask_for_huge_pages(dnnb_output result);

#endif
