#include "adamw.h"

#include <stdlib.h>
#include <tgmath.h>

adamw adamw_create(const gpt_parameters *parameters)
{
    return (adamw){.beta1 = 0.9,
                   .beta2 = 0.99,
                   .epsilon = 1e-8,
                   .weight_decay = 0.1,
                   .mean = gpt_allocate(parameters->count),
                   .mean_square = gpt_allocate(parameters->count)};
}

void adamw_destroy(adamw *optimiser)
{
    free(optimiser->mean);
    free(optimiser->mean_square);
}

/* A large model's step is bound by memory, so everything happens in one pass. */
void adamw_step(adamw *optimiser, const gpt_parameters *parameters, double learning_rate)
{
    const double steps = (double)++optimiser->steps;
    /* Both averages start from 0. The step size and epsilon take the corrections for that. */
    const double correction = sqrt(1 - pow(optimiser->beta2, steps));
    const real step_size = (real)(learning_rate * correction / (1 - pow(optimiser->beta1, steps)));
    const real epsilon = (real)(optimiser->epsilon * correction);
    const real kept = (real)(1 - learning_rate * optimiser->weight_decay);
    const real rate1 = (real)(1 - optimiser->beta1), rate2 = (real)(1 - optimiser->beta2);

    const int64_t count = parameters->count;
    const real *gradient = parameters->gradients;
    real *value = parameters->values, *mean = optimiser->mean, *mean_square = optimiser->mean_square;
    /* Clang vectorises the loop only if each thread has copies of these, which no store can change. */
#pragma omp parallel for firstprivate(step_size, epsilon, kept, rate1, rate2, gradient, value, mean, mean_square)
    for (int64_t i = 0; i < count; i++) {
        const real g = gradient[i];
        const real m = mean[i] + rate1 * (g - mean[i]), v = mean_square[i] + rate2 * (g * g - mean_square[i]);
        mean[i] = m;
        mean_square[i] = v;
        value[i] = kept * value[i] - step_size * m / (sqrt(v) + epsilon);
    }
}
