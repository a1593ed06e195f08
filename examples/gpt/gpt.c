/* The model's passes. */
#include "common.h"
#include "model.h"

/* A row of qkv has the queries' heads, the keys' and the values', side by side. */
static attention attention_of(const gpt *model, const block *b)
{
    const gpt_config c = model->config;
    return (attention){.q = part_of(b->qkv, model->shapes.queries, 0),
                       .k = part_of(b->qkv, model->shapes.keys, c.width),
                       .v = part_of(b->qkv, model->shapes.keys, c.width + c.width / c.heads * c.kv_heads),
                       .y = part_of(b->attended, model->shapes.heads, 0),
                       .lse = b->lse};
}

static void attend_forward(const gpt *model, const block *b)
{
    dnnb_stream *stream = model->stream;
    norm_forward(stream, b->norm1, b->input, model->normed);
    linear_forward(stream, b->mix, model->normed, b->qkv);
    if (model->config.is_llama)
        rotary_forward(stream, part_of(b->qkv, model->shapes.queries_and_keys, 0), model->cos, model->sin);
    attention_forward(stream, attention_of(model, b));
    residual_forward(stream, b->project, b->attended, b->input, b->middle);
}

static void attend_backward(const gpt *model, const block *b)
{
    dnnb_stream *stream = model->stream;
    linear_backward(stream, b->project, b->attended, b->middle);
    attention_backward(stream, attention_of(model, b));
    if (model->config.is_llama)
        rotary_backward(stream, part_of(b->qkv, model->shapes.queries_and_keys, 0), model->cos, model->sin);
    norm_forward(stream, b->norm1, b->input, model->normed);
    linear_backward(stream, b->mix, model->normed, b->qkv);
    norm_backward(stream, b->norm1, b->input, model->normed, 1);
}

/* A Llama's expand makes both of SwiGLU's arguments. */
static tensor half_of(const gpt *model, const block *b, int which)
{
    return part_of(b->expanded, model->shapes.half_of_expanded, which * model->config.hidden);
}

static void feed_forward(const gpt *model, const block *b, tensor output)
{
    dnnb_stream *stream = model->stream;
    norm_forward(stream, b->norm2, b->middle, model->normed);
    if (model->config.is_llama) {
        linear_forward(stream, b->expand, model->normed, b->expanded);
        swiglu_forward(stream, half_of(model, b, 0), half_of(model, b, 1), model->hidden);
    } else {
        gelu_linear_forward(stream, b->expand, model->normed, b->expanded, model->hidden);
    }
    residual_forward(stream, b->shrink, model->hidden, b->middle, output);
}

static void feed_backward(const gpt *model, const block *b, tensor output)
{
    dnnb_stream *stream = model->stream;
    norm_forward(stream, b->norm2, b->middle, model->normed);
    if (model->config.is_llama) {
        swiglu_forward(stream, half_of(model, b, 0), half_of(model, b, 1), model->hidden);
        linear_backward(stream, b->shrink, model->hidden, output);
        swiglu_backward(stream, half_of(model, b, 0), half_of(model, b, 1), model->hidden);
        linear_backward(stream, b->expand, model->normed, b->expanded);
    } else {
        gelu_forward(stream, b->expanded, model->hidden);
        linear_backward(stream, b->shrink, model->hidden, output);
        gelu_linear_backward(stream, b->expand, model->normed, b->expanded, model->hidden);
    }
    norm_backward(stream, b->norm2, b->middle, model->normed, 1);
}

static tensor output_of_block(const gpt *model, int i)
{
    return i + 1 < model->config.layers ? model->blocks[i + 1].input : model->output;
}

static dnnb_input tokens_in(const gpt *model, const int32_t *tokens)
{
    return dnnb_in(model->shapes.tokens, tokens);
}

void gpt_forward(gpt *model, const int32_t *tokens, int64_t batch, int64_t length)
{
    dnnb_stream *stream = model->stream;
    gpt_set_shapes(model, batch, length);
    model->tokens = tokens;
    embed_forward(stream, model->token_embeddings, tokens_in(model, tokens), model->blocks[0].input, 0);
    if (!model->config.is_llama)
        embed_forward(stream, model->position_embeddings, value_in(model->positions), model->blocks[0].input, 1);
    for (int i = 0; i < model->config.layers; i++) {
        attend_forward(model, &model->blocks[i]);
        feed_forward(model, &model->blocks[i], output_of_block(model, i));
    }
    norm_forward(stream, model->final_norm, model->output, model->normed);
}

const real *gpt_next_logits(gpt *model)
{
    const int64_t last = dnnb_desc_elements(model->normed.desc) - model->config.width;
    linear_forward(model->stream, (layer){.weight = model->token_embeddings},
                   part_of(model->normed, model->shapes.last_row, last), model->logits);
    return model->logits.value;
}

real gpt_loss(gpt *model, const int32_t *targets)
{
    real loss = 0;
    check(dnnb_linear_cross_entropy_forward(model->stream, NULL, value_in(model->normed),
                                            value_in(model->token_embeddings), DNNB_NO_INPUT, tokens_in(model, targets),
                                            DNNB_NO_INPUT, dnnb_out(model->shapes.scalar, &loss)));
    return loss;
}

real gpt_backward(gpt *model, const int32_t *targets, gpt_learner *learn, void *context)
{
    dnnb_stream *stream = model->stream;
    real loss = 0;
    check(dnnb_linear_cross_entropy_backward(stream, NULL, value_in(model->normed), value_in(model->token_embeddings),
                                             DNNB_NO_INPUT, tokens_in(model, targets), DNNB_NO_INPUT, DNNB_NO_INPUT,
                                             gradient_out(model->normed), gradient_out(model->token_embeddings),
                                             DNNB_NO_OUTPUT, dnnb_out(model->shapes.scalar, &loss)));
    norm_backward(stream, model->final_norm, model->output, model->normed, 0);
    int first = model->embedding_parameters + (int)model->config.layers * model->block_parameters;
    learn(context, first, model->parameters.count - first);

    for (int i = (int)model->config.layers - 1; i >= 0; i--) {
        feed_backward(model, &model->blocks[i], output_of_block(model, i));
        attend_backward(model, &model->blocks[i]);
        first -= model->block_parameters;
        learn(context, first, model->block_parameters);
    }

    /* The token embeddings already have the gradient of their other use, for the logits. */
    embed_backward(stream, model->token_embeddings, tokens_in(model, model->tokens), model->blocks[0].input, 1);
    if (!model->config.is_llama)
        embed_backward(stream, model->position_embeddings, value_in(model->positions), model->blocks[0].input, 0);
    learn(context, 0, model->embedding_parameters);
    return loss;
}
