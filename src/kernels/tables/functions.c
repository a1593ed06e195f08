/* The kernels of kernels/functions.h. */
#include "kernels/loops/losses.h"
#include "kernels/loops/response.h"
#include "kernels/loops/unary.h"

const struct function_kernels FUNCTIONS_TABLE = {
    .unary = unary,
    .truncate = truncate_values,
    .losses = losses,
    .loss_gradients = loss_gradients,
    .response = response,
    .response_gradient = response_gradient,
};
