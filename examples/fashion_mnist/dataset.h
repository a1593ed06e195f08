/* Fashion-MNIST, or any set in its format: grey 28 x 28 images, each labelled with one of ten classes. */
#ifndef FASHION_MNIST_DATASET_H
#define FASHION_MNIST_DATASET_H

#include <stdint.h>

#define DEFAULT_DATA_FOLDER "/usr/share/datasets/fashion-mnist"

enum { SIDE = 28, PIXELS = SIDE * SIDE, CLASSES = 10 };

typedef struct {
    int count;
    uint8_t *images; /* [count, PIXELS] */
    uint8_t *labels; /* [count] */
    int *order;      /* the order in which examples are served */
} dataset;

/* Reads <part>-images-idx3-ubyte and <part>-labels-idx1-ubyte, with or without .gz. A bad file ends the program. */
dataset dataset_load(const char *folder, const char *part);
void dataset_free(dataset *set);

void dataset_shuffle(dataset *set, uint64_t *random);

/* Serves count examples from the first on: images [count, PIXELS] with mean 0 and variance 1, and labels [count]. */
void dataset_batch(const dataset *set, int first, int count, float *images, uint8_t *labels);

#endif
