/* The command line. */
#ifndef FASHION_MNIST_SETTINGS_H
#define FASHION_MNIST_SETTINGS_H

#include "common.h"

typedef struct {
    const char *folder;
    dnnb_math math;
    uint64_t seed; /* for the weights and the order of the examples */
} settings;

/* Exits on --help and on a mistake. */
settings settings_parse(int argc, char **argv);

#endif
