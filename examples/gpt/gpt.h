/* A language model in one of two forms. Both have token embeddings, blocks of

       x += project(attention(mix(norm(x))))
       x += shrink(activation(expand(norm(x))))

   and logits = norm(x) * token_embeddings'.

                    GPT-2                 Llama
       positions    learnt embeddings     rotary
       norm         layer norm            RMS norm
       activation   GELU                  SwiGLU
       biases       everywhere            none */
#ifndef GPT_GPT_H
#define GPT_GPT_H

#include <stdbool.h>

#include <dnnb/dnnb.h>

DNNB_BEGIN_DECLS

/* The test of the gradients builds the model in double. */
#ifndef GPT_REAL
#define GPT_REAL float
#endif
typedef GPT_REAL real;

typedef struct {
    int64_t layers, width, hidden, vocabulary;
    int64_t heads, kv_heads; /* kv_heads divides heads, which divides width */
    int64_t batch, context;  /* the most sequences in a pass, and the most tokens in each */
    bool is_llama;
    bool is_mixed;  /* products and activations are bf16, while the parameters and the residual stay real */
    dnnb_math math; /* in mixed precision, the default is DNNB_MATH_BF16 */
} gpt_config;

/* dnnb borrows memory and never owns it, so a program brings its own idea of a tensor. With no desc, it is absent. */
typedef struct {
    dnnb_desc *desc;
    void *value, *gradient;
} gpt_tensor;

/* The embeddings, and then each norm's and linear layer's weight and bias, in the order of their use. */
typedef struct {
    gpt_tensor *tensors;
    int count;
    int64_t elements;
} gpt_parameters;

typedef struct gpt gpt;

/* The stream must outlive the model, which sets its math mode. */
gpt *gpt_create(gpt_config config, dnnb_stream *stream, uint64_t seed);
void gpt_destroy(gpt *model);
const gpt_parameters *gpt_parameters_of(const gpt *model);

/* Reads tokens [batch, length], which must last until backward. The functions below are about the latest such pass. */
void gpt_forward(gpt *model, const int32_t *tokens, int64_t batch, int64_t length);

/* The logits of the token that would follow the last. */
const real *gpt_next_logits(gpt *model);

/* The mean cross-entropy, in nats, against the tokens that came next. */
real gpt_loss(gpt *model, const int32_t *targets);

/* Takes the gradients of count parameters from the first on. It may change their values, which backward is done with.
 */
typedef void gpt_learner(void *context, int first, int count);

/* Returns the same loss, and hands its gradients over a block at a time. All blocks share the memory for them. */
real gpt_backward(gpt *model, const int32_t *targets, gpt_learner *learn, void *context);

/* Zeroed, and aligned to a cache line. */
void *gpt_allocate(size_t bytes);

DNNB_END_DECLS
#endif
