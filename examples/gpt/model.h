/* What a model is made of. memory.c builds it, and gpt.c runs it. */
#ifndef GPT_MODEL_H
#define GPT_MODEL_H

#include "layers.h"

/* A block keeps what is costly to compute again. Its norms and its activation are not, so backward repeats them. */
typedef struct {
    layer norm1, mix, project, norm2, expand, shrink;
    tensor input, qkv, attended, lse, middle, expanded;
} block;

/* The descriptors of the activations, for the batch and the length at hand. */
typedef struct {
    dnnb_desc *tokens, *positions;                        /* [batch, length] */
    dnnb_desc *residual, *narrow, *qkv, *expanded, *wide; /* [batch, length, ...] */
    dnnb_desc *half_of_expanded;                          /* SwiGLU's gate, or what it gates */
    dnnb_desc *queries, *keys, *queries_and_keys, *heads; /* [batch, heads, length, depth], in qkv or in a narrow row */
    dnnb_desc *lse, *angles, *last_row, *logits, *scalar;
} shapes;

/* What gpt_destroy has to free. */
typedef struct {
    void **buffers;
    dnnb_desc_storage *descs;
    int buffer_count, desc_count;
} belongings;

struct gpt {
    gpt_config config;
    dnnb_stream *stream;
    uint64_t seed;
    shapes shapes;

    gpt_parameters parameters;
    int embedding_parameters, block_parameters; /* how many of them the embeddings have, and each block */
    tensor token_embeddings, position_embeddings;
    block *blocks;
    layer final_norm;

    const int32_t *tokens;
    tensor positions, cos, sin;
    tensor output, logits;
    tensor normed, hidden; /* the latest output of any norm, and of any activation */

    belongings owned;
};

/* Setting a descriptor allocates nothing, so every pass may have its own size. */
void gpt_set_shapes(const gpt *model, int64_t batch, int64_t length);

#endif
