/* The kernels of kernels/lists.h. */
#include "kernels/loops/copy_rows.h"

const struct list_kernels LISTS_TABLE = {
    .count_indices = count_indices,
    .copy_rows = copy_rows,
};
