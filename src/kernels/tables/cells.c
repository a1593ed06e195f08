/* The kernels of kernels/cells.h. */
#include "kernels/loops/cells.h"

const struct cell_kernels CELLS_TABLE = {
    .forward = cells_forward,
    .backward = cells_backward,
};
