#include "network.h"

#include <math.h>
#include <string.h>

static const double momentum = 0.9;

arena arena_create(int64_t capacity)
{
    return (arena){.values = allocate(capacity, sizeof(float)),
                   .gradients = allocate(capacity, sizeof(float)),
                   .velocity = allocate(capacity, sizeof(float)),
                   .capacity = capacity};
}

void arena_destroy(arena *memory)
{
    free(memory->values);
    free(memory->gradients);
    free(memory->velocity);
}

static void set_shape(tensor t, int rank, const int64_t *dims)
{
    if (rank == 4)
        check(dnnb_desc_set(t.desc, DNNB_F32, 4, dims,
                            (int64_t[]){dims[1] * dims[2] * dims[3], 1, dims[1] * dims[3], dims[1]}));
    else
        check(dnnb_desc_set(t.desc, DNNB_F32, rank, dims, NULL));
}

tensor arena_add(arena *memory, int rank, const int64_t *dims)
{
    if (memory->count == MAX_TENSORS)
        die("the model has more than %d tensors", MAX_TENSORS);
    const tensor t = {(dnnb_desc *)&memory->descs[memory->count], memory->values + memory->used,
                      memory->gradients + memory->used};
    set_shape(t, rank, dims);
    memory->used += dnnb_desc_elements(t.desc);
    if (memory->used > memory->capacity)
        die("the model has outgrown its arena");
    memory->tensors[memory->count++] = t;
    return t;
}

tensor arena_add_weights(arena *memory, int rank, const int64_t *dims, uint64_t *random)
{
    const tensor t = arena_add(memory, rank, dims);
    const int64_t count = dnnb_desc_elements(t.desc), terms = count / dims[0];
    for (int64_t i = 0; i < count; i++)
        t.value[i] = (float)((2 * random_uniform(random) - 1) / sqrt((double)terms));
    return t;
}

void arena_set_batch(const arena *memory, int64_t batch)
{
    for (const tensor *t = memory->tensors; t < memory->tensors + memory->count; t++) {
        const int rank = dnnb_desc_rank(t->desc);
        int64_t dims[DNNB_MAX_RANK];
        memcpy(dims, dnnb_desc_dims(t->desc), (size_t)rank * sizeof *dims);
        dims[0] = batch;
        set_shape(*t, rank, dims);
    }
}

void arena_descend(const arena *parameters, float learning_rate, float weight_decay)
{
    const dnnb_desc *all = DNNB_DESC(DNNB_F32, parameters->used);
    const dnnb_input gradients = dnnb_in(all, parameters->gradients);
    const dnnb_output values = dnnb_out(all, parameters->values), velocities = dnnb_out(all, parameters->velocity);
    dnnb_sgd_options options = DNNB_SGD_OPTIONS_INIT;
    options.learning_rate = learning_rate;
    options.weight_decay = weight_decay;
    options.momentum = momentum;
    options.nesterov = 1;
    check(dnnb_sgd_step(NULL, &options, 1, &gradients, &values, &velocities, NULL));
}
