/* References for the activations. The error of x is carried through. */
#ifndef TESTS_OPERATIONS_ACTIVATION_H
#define TESTS_OPERATIONS_ACTIVATION_H

#include "support/support.h"

enum { ACTIVATION_COUNT = DNNB_ACTIVATION_MISH + 1 };

typedef struct {
    dnnb_activation kind;
    double negative_slope;
    double elu_alpha, softplus_beta;
} test_activation;

#define ACTIVATION_IN(options) \
    ((test_activation){(dnnb_activation)(options).activation, (options).negative_slope, 1, 1})

dnnb_activation random_activation(void);
double random_negative_slope(void);
/* Whether backward takes from_y. */
bool output_determines_slope(dnnb_activation kind);
estimate reference_activation(test_activation act, dnnb_dtype work, estimate x);
/* act'(x) * dy */
estimate reference_activation_gradient(test_activation act, dnnb_dtype work, double x, double dy);

test_call activation_forward_call(dnnb_activation_options options, tensor *x, tensor *y);
test_call activation_backward_call(dnnb_activation_options options, tensor *x, tensor *dy, tensor *dx);

#endif
