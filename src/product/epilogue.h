/* What a layer does with a block of its sums while they are in cache. Linear layers and every method of convolution end
   here:

       z    = sums + bias
       sums = activation(z) */
#ifndef DNNB_PRODUCT_EPILOGUE_H
#define DNNB_PRODUCT_EPILOGUE_H

#include "kernels/elements.h"
#include "kernels/kernels.h"

typedef struct {
    const kernel_table *kernels;
    activation_rule activation;
    const void *bias; /* NULL, or a row of the work type */

    /* Where z is kept, if at all. It goes straight into a plane of the work type. Otherwise store_z is called while the
       sums hold it. */
    plane z;
    void (*store_z)(const void *context);
    const void *context;
} block_epilogue;

/* One pass over the sums, or with z two, of which the second finds them in L1. */
void dnnb_run_epilogue(const block_epilogue *steps, plane sums, int64_t rows, int64_t columns);

#endif
