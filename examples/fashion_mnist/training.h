/* A model, as the training code sees it, and that code. */
#ifndef FASHION_MNIST_TRAINING_H
#define FASHION_MNIST_TRAINING_H

#include <stdbool.h>

#include "dataset.h"
#include "network.h"

enum { BATCH = 128 };

/* Summed over examples. */
typedef struct {
    double loss;
    int correct;
} score;

/* The first member of each model's own struct. */
typedef struct classifier classifier;

struct classifier {
    const char *description;
    int epochs;
    int reports_per_epoch;
    /* The rate rises in a straight line over the warm-up, which is a share of all training, and then falls to 0. */
    float learning_rate, warm_up, weight_decay;

    arena parameters, activations;
    tensor images, scores; /* [batch, PIXELS] in some shape, and [batch, CLASSES], which is largest for the guess */
    uint8_t labels[BATCH];

    /* Fills the scores from the images, and returns the summed loss. */
    double (*forward)(classifier *self, bool is_training);
    /* The parameters' gradients of that loss, over BATCH. */
    void (*backward)(classifier *self);
    void (*destroy)(classifier *self); /* may be NULL; frees what is not in the arenas */

    /* If it is set, backward tells it that a parameter and all the later ones have their gradients. */
    void (*listener)(void *context, tensor first);
    void *listeners_context;
};

static inline void announce_gradients(const classifier *model, tensor first)
{
    if (model->listener)
        model->listener(model->listeners_context, first);
}

static inline void classifier_destroy(classifier *model)
{
    if (model->destroy)
        model->destroy(model);
    arena_destroy(&model->parameters);
    arena_destroy(&model->activations);
    free(model);
}

/* Classifies count examples from the first on, at most BATCH. */
score classify(classifier *model, const dataset *set, int first, int count, bool is_training);
/* Takes a step along the gradients, for the batch that starts at first. */
void learn(const classifier *model, const dataset *set, int epoch, int first);
/* The percentage of the set that the model gets right. */
double accuracy(classifier *model, const dataset *set);

int examples_per_report(const classifier *model, const dataset *set);
/* Prints a line about the examples from first up to end. */
void report(const classifier *model, const dataset *set, int epoch, int first, int end, score total, double time);

/* The whole of a program that trains a model on one process. */
int train_and_test(int argc, char **argv, classifier *(*create)(uint64_t *random));

#endif
