/* A convolution that has been checked. */
#ifndef DNNB_CONVOLUTION_INTERNAL_H
#define DNNB_CONVOLUTION_INTERNAL_H

#include <dnnb/convolution.h>

#include "frame/sliding.h"

typedef struct {
    int rank;
    int64_t dims[2 + DNNB_MAX_SPATIAL_RANK]; /* of y */
    sliding slide[SPACE_AXES];
} convolution_shape;

/* A call of either pass. The tensors that it does not have are absent. */
typedef struct {
    dnnb_convolution_options options;
    convolution_shape shape;
    dnnb_input x, w, bias, saved_z, dy;
    dnnb_output y, z, dx, dw, dbias;
} convolution_problem;

dnnb_status dnnb_convolution_run_forward(dnnb_stream *stream, const convolution_problem *problem);
dnnb_status dnnb_convolution_run_backward(dnnb_stream *stream, const convolution_problem *problem);

#endif
