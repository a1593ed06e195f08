/* References for the activations. The error of x is carried through. */
#ifndef TESTS_OPERATIONS_ACTIVATION_H
#define TESTS_OPERATIONS_ACTIVATION_H

#include "support/support.h"

dnnb_activation random_activation(void);
estimate reference_activation(dnnb_activation kind, dnnb_dtype work, estimate x);
/* act'(x) * dy */
estimate reference_activation_gradient(dnnb_activation kind, dnnb_dtype work, double x, double dy);

test_call activation_forward_call(dnnb_activation_options options, tensor *x, tensor *y);
test_call activation_backward_call(dnnb_activation_options options, tensor *x, tensor *dy, tensor *dx);

#endif
