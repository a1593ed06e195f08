/* Training on several MPI processes, each of which takes its shard of every batch. */
#ifndef FASHION_MNIST_TRAINING_MPI_H
#define FASHION_MNIST_TRAINING_MPI_H

#include "training.h"

/* The whole of such a program. */
int train_and_test_on_processes(int argc, char **argv, classifier *(*create)(uint64_t *random));

#endif
