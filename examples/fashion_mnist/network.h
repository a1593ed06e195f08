/* What the models share: their idea of a tensor, the memory that those lie in, and gradient descent. */
#ifndef FASHION_MNIST_NETWORK_H
#define FASHION_MNIST_NETWORK_H

#include "common.h"

/* dnnb borrows memory and never owns it, so a program brings its own idea of a tensor. This is ours: values, the loss's
   gradient by them, and one descriptor for both. A tensor with no descriptor is an absent argument. */
typedef struct {
    dnnb_desc *desc;
    float *value, *gradient;
} tensor;

static inline dnnb_input value_in(tensor t)
{
    return dnnb_in(t.desc, t.value);
}

static inline dnnb_output value_out(tensor t)
{
    return dnnb_out(t.desc, t.value);
}

static inline dnnb_input gradient_in(tensor t)
{
    return dnnb_in(t.desc, t.gradient);
}

static inline dnnb_output gradient_out(tensor t)
{
    return t.gradient ? dnnb_out(t.desc, t.gradient) : DNNB_NO_OUTPUT;
}

enum { MAX_TENSORS = 64 };

/* Tensors lie in an arena one after another, so all of a model's parameters can be updated as one. They point
   into the arena itself, so it must not move once it has any. */
typedef struct {
    float *values, *gradients, *velocity;
    int64_t used, capacity;
    tensor tensors[MAX_TENSORS];
    dnnb_desc_storage descs[MAX_TENSORS];
    int count;
} arena;

arena arena_create(int64_t capacity);
void arena_destroy(arena *memory);

/* Zeros. Four dimensions are laid out with their channels last. */
tensor arena_add(arena *memory, int rank, const int64_t *dims);
/* The same with random values, scaled for the sums that its later dimensions take part in. */
tensor arena_add_weights(arena *memory, int rank, const int64_t *dims, uint64_t *random);

/* Sets every tensor's first dimension. That allocates nothing, so each batch may have its own size. */
void arena_set_batch(const arena *memory, int64_t batch);

/* A step of gradient descent with Nesterov's momentum. */
void arena_descend(const arena *parameters, float learning_rate, float weight_decay);

#endif
