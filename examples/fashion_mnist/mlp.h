/* A classifier with one hidden layer:

       hidden = relu(images * w1' + b1)
       log_p  = logsoftmax(hidden * w2' + b2)
       loss   = the mean of -log_p[label] */
#ifndef FASHION_MNIST_MLP_H
#define FASHION_MNIST_MLP_H

#include "training.h"

classifier *mlp_create(uint64_t *random);

#endif
