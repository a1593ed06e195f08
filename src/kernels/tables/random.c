/* The kernels of kernels/random.h. */
#if defined(ARITHMETIC_S64)
#include "kernels/loops/philox.h"

const struct random_kernels RANDOM_TABLE = {
    .philox = philox,
    .has_16_bits = has_16_bits,
};
#else
#include "kernels/loops/random.h"

const struct random_kernels RANDOM_TABLE = {
    .random_values = random_values,
};
#endif
