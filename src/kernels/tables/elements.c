/* The kernels of kernels/elements.h. */
#include "kernels/loops/activation.h"
#include "kernels/loops/combine.h"
#include "kernels/loops/dropout.h"

const struct element_kernels ELEMENTS_TABLE = {
    .activate = activate,
    .combine = combine,
    .rotate = rotate,
    .dropout_factors = dropout_factors,
    .dropout = dropout,
};
