/* Calls of the convolution on given tensors, with their expected results. Optional tensors may be NULL. */
#ifndef TESTS_OPERATIONS_CONVOLUTION_H
#define TESTS_OPERATIONS_CONVOLUTION_H

#include "layer.h"

/* By the header's formula, and not by asking the library. */
tensor_shape convolved_shape(const dnnb_convolution_options *options, tensor_shape x, tensor_shape w);

test_call convolution_forward_call(dnnb_convolution_options options, tensor *x, tensor *w, tensor *bias, tensor *y,
                                   tensor *z);
test_call convolution_backward_call(dnnb_convolution_options options, backward_tensors t);

enum { FORWARD, DATA, WEIGHTS, PASSES };

/* One pass on t's x, w and dy. Its result starts as a clone of the tensor of that shape. */
test_call pass_call(int pass, dnnb_convolution_options options, backward_tensors t);

/* The same along each dimension of space. in and out count the channels of one group, and size is x's. */
typedef struct {
    int space;
    int64_t batch, groups, in, out, size, taps, stride, dilation, padding;
} cube_layer;

dnnb_convolution_options cube_options(cube_layer l);
/* x, w and dy hold whole numbers from -2 to 2, so that one lost term shows. */
backward_tensors cube_tensors(cube_layer l, dnnb_dtype type, int layout);

/* The latest call ended in this method of dnnb's, such as "fold". */
void check_method(dnnb_stream *stream, const char *method);

#endif
