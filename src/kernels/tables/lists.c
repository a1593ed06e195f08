/* The kernels of kernels/lists.h. */
#if defined(ARITHMETIC_S64)
#include "kernels/loops/copy_rows.h"

const struct list_kernels LISTS_TABLE = {
    .count_indices = count_indices,
    .copy_rows = copy_rows,
};
#else
#include "kernels/loops/segments.h"

const struct list_kernels LISTS_TABLE = {
    .sum_segments = sum_segments,
};
#endif
