/* A data-parallel training step of the example's ResNet, with a whole batch on each process. */
#include "fashion_mnist/resnet.h"

#include <stdio.h>

#include "division.h"
#include "fashion_mnist/replica.h"

static const float learning_rate = 1e-3F;

static classifier *model_new(void)
{
    uint64_t random = 1;
    classifier *model = resnet_create(&random);
    random += (uint64_t)process;
    for (int64_t i = 0; i < dnnb_desc_elements(model->images.desc); i++)
        model->images.value[i] = (float)random_uniform(&random);
    for (int i = 0; i < BATCH; i++)
        model->labels[i] = (uint8_t)(random_uniform(&random) * CLASSES);
    return model;
}

static void step_alone(void *state)
{
    classifier *model = state;
    model->forward(model, true);
    model->backward(model);
    arena_descend(&model->parameters, learning_rate, 0);
}

static void step_together(void *state)
{
    replica *copy = state;
    copy->model->forward(copy->model, true);
    replica_backward(copy);
    arena_descend(&copy->model->parameters, learning_rate, 0);
}

void time_resnet_step(void)
{
    classifier *alone = model_new(), *shared = model_new();
    char work[64];
    snprintf(work, sizeof work, "the example's ResNet, %d images a process", BATCH);
    replica copy;
    replica_start(&copy, shared, grid, 1);
    compete(work, 3,
            (division[]){{"one process", step_alone, alone, 1},
                         {"data-parallel", step_together, &copy, 1},
                         {"the same work, with no messages", step_alone, alone, 1}});
    replica_end(&copy);
    classifier_destroy(shared);
    classifier_destroy(alone);
}
