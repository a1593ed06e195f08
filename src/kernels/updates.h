/* The kernels of the optimizers. */
#ifndef DNNB_KERNELS_UPDATES_H
#define DNNB_KERNELS_UPDATES_H

#include "kernels/kernels.h"

/* SGD's velocity is a mean. */
enum { UPDATE_VALUE, UPDATE_MEAN, UPDATE_SQUARE, UPDATE_MAX_SQUARE, UPDATED_TENSORS };

/* Contiguous elements of the work type. Those that an optimizer does not have are NULL. */
typedef struct {
    int64_t count;
    const void *gradient, *before[UPDATED_TENSORS];
    void *after[UPDATED_TENSORS], *copy;
    dnnb_dtype gradient_type, value_type; /* of those two inputs, which may be halves if the table converts them */
    bool wants_checksum;
} update_row;

/* value = kept * value - step_size * mean / (sqrt(square) * root_scale + epsilon) */
typedef struct {
    double gradient_scale, beta1, beta2;
    double kept, step_size, root_scale, epsilon;
    double least_mean, least_square; /* the least normal numbers of the types that they are stored in */
    /* 0 if epsilon hides the flushing of squares. Otherwise, the most that one step's underflows take from a square. */
    double square_slack;
} adamw_rule;

typedef struct {
    double gradient_scale, learning_rate, momentum, dampening, weight_decay;
    double least_velocity; /* the least normal number of the type that it is stored in */
    bool nesterov;
} sgd_rule;

struct update_kernels {
    /* If the row asks, these two return the sum of a hash of each gradient and new value. */
    uint32_t (*adamw)(const update_row *row, adamw_rule rule);
    uint32_t (*sgd)(const update_row *row, sgd_rule rule);
    /* Moves each value to one of its neighbours in f16 or bf16, chosen by a hash of the seed and its index. */
    void (*round_stochastically)(uint64_t seed, int64_t count, dnnb_dtype type, void *values);
};

#endif
