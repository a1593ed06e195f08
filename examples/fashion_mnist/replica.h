/* One of several processes' copies of a model. They start from one seed and apply the same gradient, so they stay
 * equal. */
#ifndef FASHION_MNIST_REPLICA_H
#define FASHION_MNIST_REPLICA_H

#include <dnnb/mpi.h>

#include "training.h"

typedef struct {
    classifier *model;
    dnnb_mpi_averager *averager;
    int added; /* of this step's gradients, from the last parameter down */
} replica;

/* A step's gradient is scale times the mean of the processes'. */
void replica_start(replica *self, classifier *model, dnnb_mpi_grid *grid, double scale);
void replica_end(replica *self);

/* The model's backward pass, during which the gradients that it has made are already travelling. */
void replica_backward(replica *self);

#endif
