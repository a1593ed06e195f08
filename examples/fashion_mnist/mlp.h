/* A classifier with one hidden layer:

       hidden = relu(images * w1' + b1)
       log_p  = logsoftmax(hidden * w2' + b2)
       loss   = the mean of -log_p[label] */
#ifndef FASHION_MNIST_MLP_H
#define FASHION_MNIST_MLP_H

#include "dataset.h"

enum {
    HIDDEN = 256,
    PARAMETERS = (PIXELS + 1) * HIDDEN + (HIDDEN + 1) * CLASSES,
    MAX_BATCH = 128,
};

typedef struct mlp mlp;

/* Summed over examples. */
typedef struct {
    double loss;
    int correct;
} score;

mlp *mlp_create(uint64_t *random);
void mlp_destroy(mlp *model);

/* Classifies count examples from the first on, at most MAX_BATCH. */
score mlp_forward(mlp *model, const dataset *set, int first, int count);

/* The gradient of the latest forward pass's summed loss, divided by batch: PARAMETERS values, owned by the model. */
float *mlp_backward(mlp *model, int batch);

/* A step of gradient descent with momentum. */
void mlp_update(mlp *model, const float *gradient, float learning_rate);

/* The percentage of the set that the model gets right. */
double mlp_accuracy(mlp *model, const dataset *set);

#endif
