/* Adam with decoupled weight decay, as PyTorch defines it. */
#ifndef GPT_ADAMW_H
#define GPT_ADAMW_H

#include "gpt.h"

DNNB_BEGIN_DECLS

typedef struct {
    double beta1, beta2, epsilon, weight_decay;
    int64_t steps;
    real *mean, *mean_square; /* of each parameter's gradient */
} adamw;

adamw adamw_create(const gpt_parameters *parameters);
void adamw_destroy(adamw *optimiser);
void adamw_step(adamw *optimiser, const gpt_parameters *parameters, double learning_rate);

DNNB_END_DECLS
#endif
