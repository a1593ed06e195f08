/* The kernels of kernels/updates.h. */
#include "kernels/loops/rounding.h"
#include "kernels/loops/update.h"

const struct update_kernels UPDATES_TABLE = {
    .step = take_step,
    .round_stochastically = round_stochastically,
};
