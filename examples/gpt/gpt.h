/* GPT-2: token and position embeddings, blocks of

       x += project(attention(layer_norm(x)))
       x += shrink(gelu(expand(layer_norm(x))))

   and logits = layer_norm(x) * token_embeddings'. */
#ifndef GPT_GPT_H
#define GPT_GPT_H

#include <dnnb/dnnb.h>

DNNB_BEGIN_DECLS

/* The test of the gradients builds the model in double. */
#ifndef GPT_REAL
#define GPT_REAL float
#endif
typedef GPT_REAL real;

typedef struct {
    int64_t layers, heads, width, vocabulary;
    int64_t batch, context; /* the most sequences in a pass, and the most tokens in each */
} gpt_config;

/* dnnb borrows memory and never owns it, so a program brings its own idea of a tensor. */
typedef struct {
    dnnb_desc *desc;
    real *value, *gradient;
} gpt_tensor;

/* The tensors lie one after another in values and in gradients: the token and the position embeddings, then a weight
   and a bias for each norm and linear layer, in the order of their use. */
typedef struct {
    int64_t count, tensor_count;
    real *values, *gradients;
    gpt_tensor *tensors;
} gpt_parameters;

typedef struct gpt gpt;

/* heads divides width. The stream, which may be NULL, must outlive the model. */
gpt *gpt_create(gpt_config config, dnnb_stream *stream, uint64_t *random);
void gpt_destroy(gpt *model);
const gpt_parameters *gpt_parameters_of(const gpt *model);

/* From tokens [batch, length], which must last until backward, to logits [batch, length, vocabulary]. */
const real *gpt_forward(gpt *model, const int32_t *tokens, int64_t batch, int64_t length);

/* The mean cross-entropy, in nats, of the latest logits against the tokens that came next. */
real gpt_loss(gpt *model, const int32_t *targets);

/* Replaces the parameters' gradients with those of that loss, and overwrites the logits. */
void gpt_backward(gpt *model, const int32_t *targets);

/* Zeroed, and aligned to a cache line. */
real *gpt_allocate(int64_t count);

DNNB_END_DECLS
#endif
