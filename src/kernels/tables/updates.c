/* The kernels of kernels/updates.h. */
#include "kernels/loops/rounding.h"
#include "kernels/loops/update.h"

const struct update_kernels UPDATES_TABLE = {
    .adamw = adamw,
    .sgd = sgd,
    .round_stochastically = round_stochastically,
};
