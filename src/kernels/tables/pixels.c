/* The kernels of kernels/pixels.h. */
#include "kernels/loops/depthwise.h"
#include "kernels/loops/max_gradient.h"
#include "kernels/loops/pooling.h"
#include "kernels/loops/pooling_rows.h"
#include "kernels/loops/winograd.h"

const struct pixel_kernels PIXELS_TABLE = {
    .depthwise = depthwise,
    .depthwise_weights = depthwise_weights,
    .winograd = winograd,
    .pool = pool,
    .pool_rows = pool_rows,
    .scatter = scatter,
};
