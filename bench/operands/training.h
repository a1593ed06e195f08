/* One side of the GPT-2 training step: forward, loss, backward and AdamW. */
#ifndef BENCH_TRAINING_H
#define BENCH_TRAINING_H

#include "gpt/adamw.h"
#include "harness/harness.h"

DNNB_BEGIN_DECLS

typedef struct {
    gpt_config config;
    double learning_rate;
    tensor tokens, targets; /* s32 [batch, context] */
    tensor loss;            /* each step leaves here the loss before its update */
    gpt *model;
    adamw optimiser;
} training;

/* These exist only if WITH_PYTORCH is 1. The trainer starts from a copy of the parameters, takes the optimiser's
   settings, and lasts until release_all. */
typedef struct pytorch_trainer pytorch_trainer;
pytorch_trainer *pytorch_trainer_new(const training *like);
void pytorch_trainer_step(pytorch_trainer *trainer);

DNNB_END_DECLS
#endif
