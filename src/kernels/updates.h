/* The kernels of the optimizers. */
#ifndef DNNB_KERNELS_UPDATES_H
#define DNNB_KERNELS_UPDATES_H

#include "kernels/kernels.h"

enum { UPDATE_VALUE, UPDATE_MEAN, UPDATE_SQUARE, UPDATE_MAX_SQUARE, UPDATE_VELOCITY, UPDATED_TENSORS };

/* Contiguous elements of the work type. Those that an optimizer does not have are NULL. */
typedef struct {
    int64_t count;
    const void *gradient, *before[UPDATED_TENSORS];
    void *after[UPDATED_TENSORS], *copy;
    dnnb_dtype gradient_type, value_type; /* of those two inputs, which may be halves if the table converts them */
    bool wants_checksum;
} update_row;

typedef enum { STEP_ADAMW, STEP_SGD, STEP_RMSPROP /* and Adagrad */ } step_method;

/* Each method reads what it needs. All start from g = gradient_scale * gradient + weight_decay * value. */
typedef struct {
    step_method method;
    double gradient_scale, weight_decay, step_size;
    double least[UPDATED_TENSORS]; /* the least normal number of the type that each is stored in */

    double mean_kept;                 /* mean = mean_kept * mean + (1 - mean_kept) * g */
    double square_kept, square_added; /* square = square_kept * square + square_added * g^2 */
    /* 0 if epsilon hides the flushing of squares. Otherwise, the most that one step's underflows take from a square. */
    double square_slack;
    double epsilon;

    /* AdamW's value = value_kept * value - step_size * mean / (sqrt(square) * root_scale + epsilon) */
    double value_kept, root_scale;

    double momentum, dampening;
    bool nesterov;
} step_rule;

struct update_kernels {
    /* If the row asks, it returns the sum of a hash of each gradient and new value. */
    uint32_t (*step)(const update_row *row, const step_rule *rule);
    /* Moves each value to one of its neighbours in f16 or bf16, chosen by a hash of the seed and its index. */
    void (*round_stochastically)(uint64_t seed, int64_t count, dnnb_dtype type, void *values);
};

#endif
