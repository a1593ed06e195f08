/* Trains a model with AdamW. */
#ifndef GPT_ADAMW_H
#define GPT_ADAMW_H

#include "gpt.h"

DNNB_BEGIN_DECLS

typedef struct {
    gpt *model;
    dnnb_stream *stream;
    dnnb_adamw_options options;
    dnnb_input *gradients; /* these lists have an entry for each of the model's parameters */
    dnnb_output *values, *means, *squares;
} adamw;

adamw adamw_create(gpt *model, dnnb_stream *stream);
void adamw_destroy(adamw *optimiser);

/* After a forward pass, runs the backward one and updates each block as its gradients arrive. Returns the loss. */
real adamw_step(adamw *optimiser, const int32_t *targets, double learning_rate);

DNNB_END_DECLS
#endif
