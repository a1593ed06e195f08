#include "gpt.h"

#include <math.h>
#include <string.h>

#include "common.h"

#define REAL DNNB_DTYPE_OF((real)0)

enum { EXPANSION = 4, LAYERS_IN_A_BLOCK = 6, CACHE_LINE = 64 };

static const double initial_deviation = 0.02;

typedef gpt_tensor tensor;

typedef struct {
    tensor weight, bias;
} layer;

/* A block keeps what is costly to compute again. The outputs of its norms and of GELU are not, so backward does. */
typedef struct {
    layer norm1, mix, project, norm2, expand, shrink;
    tensor input, qkv, attended, lse, middle, expanded;
} block;

/* The shapes of the activations, for the batch and length at hand. */
enum { NARROW, QKV, WIDE, LOGITS, QKV_HEADS, HEADS, LSE, TOKENS, POSITIONS, SCALAR, SHAPES };

struct gpt {
    gpt_config config;
    dnnb_stream *stream;
    gpt_parameters parameters;
    dnnb_desc *shapes[SHAPES];

    tensor token_embeddings, position_embeddings;
    block *blocks;
    layer final_norm;
    tensor output, logits;
    tensor normed, hidden; /* the latest output of any norm, and of any GELU */

    const int32_t *tokens;
    int64_t rows, length;
    real *activations;
};

static dnnb_input value_in(tensor t)
{
    return dnnb_in(t.desc, t.value);
}

static dnnb_output value_out(tensor t)
{
    return dnnb_out(t.desc, t.value);
}

static dnnb_input gradient_in(tensor t)
{
    return dnnb_in(t.desc, t.gradient);
}

static dnnb_output gradient_out(tensor t)
{
    return dnnb_out(t.desc, t.gradient);
}

/* The operations, each with its gradient. */

/* The first rows of the position embeddings. */
static tensor positions(const gpt *model)
{
    return (tensor){model->shapes[POSITIONS], model->position_embeddings.value, model->position_embeddings.gradient};
}

/* x = token_embeddings[tokens] + position_embeddings */
static void embed_forward(const gpt *model, tensor x)
{
    const int64_t width = model->config.width;
    for (int64_t row = 0; row < model->rows; row++)
        memcpy(x.value + row * width, model->token_embeddings.value + model->tokens[row] * width, width * sizeof(real));
    dnnb_copy_options add = DNNB_COPY_OPTIONS_INIT;
    add.beta = 1;
    check(dnnb_copy(model->stream, &add, value_in(positions(model)), value_out(x)));
}

/* The token embeddings already have the gradient of their other use, for the logits. */
static void embed_backward(const gpt *model, tensor x)
{
    const int64_t width = model->config.width, used = model->length * width;
    for (int64_t row = 0; row < model->rows; row++)
        for (int64_t i = 0; i < width; i++)
            model->token_embeddings.gradient[model->tokens[row] * width + i] += x.gradient[row * width + i];
    check(dnnb_sum(model->stream, NULL, gradient_in(x), gradient_out(positions(model))));
    memset(model->position_embeddings.gradient + used, 0, (model->config.context * width - used) * sizeof(real));
}

static void norm_forward(const gpt *model, layer l, tensor x, tensor y)
{
    check(
        dnnb_layer_norm_forward(model->stream, NULL, value_in(x), value_in(l.weight), value_in(l.bias), value_out(y)));
}

/* With beta = 1, x's gradient joins the one that came round the branch. */
static void norm_backward(const gpt *model, layer l, tensor x, tensor y, double beta)
{
    dnnb_layer_norm_options options = DNNB_LAYER_NORM_OPTIONS_INIT;
    options.beta_dx = beta;
    check(dnnb_layer_norm_backward(model->stream, &options, value_in(x), value_in(l.weight), gradient_in(y),
                                   gradient_out(x), gradient_out(l.weight), gradient_out(l.bias)));
}

/* y = x * weight' + bias + beta * y */
static void linear_forward(const gpt *model, layer l, tensor x, tensor y, double beta)
{
    dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
    options.beta = beta;
    check(dnnb_linear_forward(model->stream, &options, value_in(x), value_in(l.weight), value_in(l.bias), value_out(y),
                              DNNB_NO_OUTPUT));
}

static void linear_backward(const gpt *model, layer l, tensor x, tensor y)
{
    check(dnnb_linear_backward(model->stream, NULL, value_in(x), value_in(l.weight), DNNB_NO_INPUT, gradient_in(y),
                               gradient_out(x), gradient_out(l.weight), gradient_out(l.bias)));
}

/* y = residual + x * weight' + bias. The residual and y share a gradient, so backward is linear_backward. */
static void residual_forward(const gpt *model, layer l, tensor x, tensor residual, tensor y)
{
    check(dnnb_copy(model->stream, NULL, value_in(residual), value_out(y)));
    linear_forward(model, l, x, y, 1);
}

static void gelu_forward(const gpt *model, tensor z, tensor y)
{
    dnnb_activation_options options = DNNB_ACTIVATION_OPTIONS_INIT;
    options.activation = DNNB_ACTIVATION_GELU_TANH;
    check(dnnb_activation_forward(model->stream, &options, value_in(z), value_out(y)));
}

/* z = x * weight' + bias, y = gelu(z) */
static void gelu_linear_forward(const gpt *model, layer l, tensor x, tensor z, tensor y)
{
    dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
    options.activation = DNNB_ACTIVATION_GELU_TANH;
    check(dnnb_linear_forward(model->stream, &options, value_in(x), value_in(l.weight), value_in(l.bias), value_out(y),
                              value_out(z)));
}

static void gelu_linear_backward(const gpt *model, layer l, tensor x, tensor z, tensor y)
{
    dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
    options.activation = DNNB_ACTIVATION_GELU_TANH;
    check(dnnb_linear_backward(model->stream, &options, value_in(x), value_in(l.weight), value_in(z), gradient_in(y),
                               gradient_out(x), gradient_out(l.weight), gradient_out(l.bias)));
}

/* One of the parts that lie side by side in t's rows, as [batch, heads, length, depth]. Nothing moves. */
static tensor as_heads(const gpt *model, tensor t, int shape, int part)
{
    const int64_t start = part * model->config.width;
    return (tensor){model->shapes[shape], t.value + start, t.gradient + start};
}

static void attention_forward(const gpt *model, tensor qkv, tensor y, tensor lse)
{
    const tensor q = as_heads(model, qkv, QKV_HEADS, 0), k = as_heads(model, qkv, QKV_HEADS, 1),
                 v = as_heads(model, qkv, QKV_HEADS, 2), out = as_heads(model, y, HEADS, 0);
    dnnb_attention_options options = DNNB_ATTENTION_OPTIONS_INIT;
    options.causal = 1;
    check(dnnb_attention_forward(model->stream, &options, value_in(q), value_in(k), value_in(v), DNNB_NO_INPUT,
                                 value_out(out), value_out(lse)));
}

static void attention_backward(const gpt *model, tensor qkv, tensor y, tensor lse)
{
    const tensor q = as_heads(model, qkv, QKV_HEADS, 0), k = as_heads(model, qkv, QKV_HEADS, 1),
                 v = as_heads(model, qkv, QKV_HEADS, 2), out = as_heads(model, y, HEADS, 0);
    dnnb_attention_options options = DNNB_ATTENTION_OPTIONS_INIT;
    options.causal = 1;
    check(dnnb_attention_backward(model->stream, &options, value_in(q), value_in(k), value_in(v), DNNB_NO_INPUT,
                                  value_in(out), value_in(lse), gradient_in(out), gradient_out(q), gradient_out(k),
                                  gradient_out(v)));
}

/* The model. */

static void block_forward(const gpt *model, const block *b, tensor output)
{
    norm_forward(model, b->norm1, b->input, model->normed);
    linear_forward(model, b->mix, model->normed, b->qkv, 0);
    attention_forward(model, b->qkv, b->attended, b->lse);
    residual_forward(model, b->project, b->attended, b->input, b->middle);
    norm_forward(model, b->norm2, b->middle, model->normed);
    gelu_linear_forward(model, b->expand, model->normed, b->expanded, model->hidden);
    residual_forward(model, b->shrink, model->hidden, b->middle, output);
}

static void block_backward(const gpt *model, const block *b, tensor output)
{
    gelu_forward(model, b->expanded, model->hidden);
    linear_backward(model, b->shrink, model->hidden, output);
    norm_forward(model, b->norm2, b->middle, model->normed);
    gelu_linear_backward(model, b->expand, model->normed, b->expanded, model->hidden);
    norm_backward(model, b->norm2, b->middle, model->normed, 1);
    linear_backward(model, b->project, b->attended, b->middle);
    attention_backward(model, b->qkv, b->attended, b->lse);
    norm_forward(model, b->norm1, b->input, model->normed);
    linear_backward(model, b->mix, model->normed, b->qkv);
    norm_backward(model, b->norm1, b->input, model->normed, 1);
}

static tensor output_of_block(const gpt *model, int64_t i)
{
    return i + 1 < model->config.layers ? model->blocks[i + 1].input : model->output;
}

/* Setting a descriptor allocates nothing, so every pass may have its own size. */
static void set_shapes(gpt *model, int64_t batch, int64_t length)
{
    const int64_t width = model->config.width, heads = model->config.heads, depth = width / heads;
    const int64_t columns[] = {
        [NARROW] = width, [QKV] = 3 * width, [WIDE] = EXPANSION * width, [LOGITS] = model->config.vocabulary};
    dnnb_desc **shapes = model->shapes;
    for (int shape = NARROW; shape <= LOGITS; shape++)
        check(dnnb_desc_set(shapes[shape], REAL, 3, (int64_t[]){batch, length, columns[shape]}, NULL));
    const int64_t dims[] = {batch, heads, length, depth};
    check(dnnb_desc_set(shapes[QKV_HEADS], REAL, 4, dims, (int64_t[]){length * 3 * width, depth, 3 * width, 1}));
    check(dnnb_desc_set(shapes[HEADS], REAL, 4, dims, (int64_t[]){length * width, depth, width, 1}));
    check(dnnb_desc_set(shapes[LSE], REAL, 3, dims, NULL));
    check(dnnb_desc_set(shapes[TOKENS], DNNB_S32, 2, (int64_t[]){batch, length}, NULL));
    check(dnnb_desc_set(shapes[POSITIONS], REAL, 2, (int64_t[]){length, width}, NULL));
    model->rows = batch * length;
    model->length = length;
}

const real *gpt_forward(gpt *model, const int32_t *tokens, int64_t batch, int64_t length)
{
    set_shapes(model, batch, length);
    model->tokens = tokens;
    embed_forward(model, model->blocks[0].input);
    for (int64_t i = 0; i < model->config.layers; i++)
        block_forward(model, &model->blocks[i], output_of_block(model, i));
    norm_forward(model, model->final_norm, model->output, model->normed);
    linear_forward(model, (layer){.weight = model->token_embeddings}, model->normed, model->logits, 0);
    return model->logits.value;
}

real gpt_loss(gpt *model, const int32_t *targets)
{
    real loss = 0;
    check(dnnb_cross_entropy_forward(model->stream, NULL, value_in(model->logits),
                                     dnnb_in(model->shapes[TOKENS], targets), DNNB_NO_INPUT,
                                     dnnb_out(model->shapes[SCALAR], &loss)));
    return loss;
}

void gpt_backward(gpt *model, const int32_t *targets)
{
    check(dnnb_cross_entropy_backward(model->stream, NULL, value_in(model->logits),
                                      dnnb_in(model->shapes[TOKENS], targets), DNNB_NO_INPUT, DNNB_NO_INPUT,
                                      gradient_out(model->logits)));
    linear_backward(model, (layer){.weight = model->token_embeddings}, model->normed, model->logits);
    norm_backward(model, model->final_norm, model->output, model->normed, 0);
    for (int64_t i = model->config.layers - 1; i >= 0; i--)
        block_backward(model, &model->blocks[i], output_of_block(model, i));
    embed_backward(model, model->blocks[0].input);
}

/* Its memory. */

real *gpt_allocate(int64_t count)
{
    const size_t bytes = (count * sizeof(real) / CACHE_LINE + 1) * CACHE_LINE;
    real *memory = aligned_alloc(CACHE_LINE, bytes);
    if (!memory)
        die("no memory for %zu bytes", bytes);
    return memset(memory, 0, bytes);
}

/* Uniform values with this mean and standard deviation. */
static tensor add_parameter(gpt *model, int rank, const int64_t *dims, double mean, double deviation, uint64_t *random)
{
    gpt_parameters *all = &model->parameters;
    tensor t = {NULL, all->values + all->count, all->gradients + all->count};
    check(dnnb_desc_create(&t.desc, REAL, rank, dims, NULL));
    const int64_t count = dnnb_desc_elements(t.desc);
    for (int64_t i = 0; i < count; i++)
        t.value[i] = (real)(mean + deviation * sqrt(12) * (random_uniform(random) - 0.5));
    all->count += count;
    return all->tensors[all->tensor_count++] = t;
}

static layer add_linear(gpt *model, int64_t inputs, int64_t outputs, double deviation, uint64_t *random)
{
    const tensor weight = add_parameter(model, 2, (int64_t[]){outputs, inputs}, 0, deviation, random);
    return (layer){weight, add_parameter(model, 1, &outputs, 0, 0, random)};
}

static layer add_norm(gpt *model, uint64_t *random)
{
    const tensor weight = add_parameter(model, 1, &model->config.width, 1, 0, random);
    return (layer){weight, add_parameter(model, 1, &model->config.width, 0, 0, random)};
}

static void add_parameters(gpt *model, uint64_t *random)
{
    const gpt_config c = model->config;
    const int64_t width = c.width, wide = EXPANSION * width, norm = 2 * width;
    const int64_t in_a_block = 2 * norm + (width + 1) * (3 * width + width + wide) + (wide + 1) * width;
    const int64_t count = (c.vocabulary + c.context) * width + c.layers * in_a_block + norm;
    model->parameters = (gpt_parameters){.values = gpt_allocate(count),
                                         .gradients = gpt_allocate(count),
                                         .tensors = allocate(2 * (c.layers * LAYERS_IN_A_BLOCK + 2), sizeof(tensor))};

    /* Every branch adds to the residual, so together they should add as much as one. */
    const double deviation = initial_deviation, branch_deviation = deviation / sqrt(2 * (double)c.layers);
    model->token_embeddings = add_parameter(model, 2, (int64_t[]){c.vocabulary, width}, 0, deviation, random);
    model->position_embeddings = add_parameter(model, 2, (int64_t[]){c.context, width}, 0, deviation, random);
    for (block *b = model->blocks; b < model->blocks + c.layers; b++) {
        b->norm1 = add_norm(model, random);
        b->mix = add_linear(model, width, 3 * width, deviation, random);
        b->project = add_linear(model, width, width, branch_deviation, random);
        b->norm2 = add_norm(model, random);
        b->expand = add_linear(model, width, wide, deviation, random);
        b->shrink = add_linear(model, wide, width, branch_deviation, random);
    }
    model->final_norm = add_norm(model, random);
}

/* Hands out the activations' memory, or only counts it while there is none. */
static tensor add_activation(gpt *model, int64_t *used, int shape, tensor gradient)
{
    const tensor t = {model->shapes[shape], model->activations ? model->activations + *used : NULL, gradient.value};
    *used += dnnb_desc_elements(t.desc);
    return t;
}

/* A gradient is used as soon as it is made, so all the blocks share four buffers for them. */
static int64_t lay_out_activations(gpt *model)
{
    int64_t used = 0;
    const tensor none = {0};
    const tensor residual = add_activation(model, &used, NARROW, none);
    const tensor narrow = add_activation(model, &used, NARROW, none);
    const tensor qkv = add_activation(model, &used, QKV, none);
    const tensor wide = add_activation(model, &used, WIDE, none);
    for (block *b = model->blocks; b < model->blocks + model->config.layers; b++) {
        b->input = add_activation(model, &used, NARROW, residual);
        b->qkv = add_activation(model, &used, QKV, qkv);
        b->attended = add_activation(model, &used, NARROW, narrow);
        b->lse = add_activation(model, &used, LSE, none);
        b->middle = add_activation(model, &used, NARROW, residual);
        b->expanded = add_activation(model, &used, WIDE, none);
    }
    model->output = add_activation(model, &used, NARROW, residual);
    model->normed = add_activation(model, &used, NARROW, narrow);
    model->hidden = add_activation(model, &used, WIDE, wide);
    model->logits = add_activation(model, &used, LOGITS, none);
    model->logits.gradient = model->logits.value;
    return used;
}

gpt *gpt_create(gpt_config config, dnnb_stream *stream, uint64_t *random)
{
    gpt *model = allocate(1, sizeof *model);
    *model = (gpt){.config = config, .stream = stream, .blocks = allocate(config.layers, sizeof(block))};
    for (int shape = 0; shape < SHAPES; shape++)
        check(dnnb_desc_create(&model->shapes[shape], REAL, 0, NULL, NULL));
    set_shapes(model, config.batch, config.context);
    model->activations = gpt_allocate(lay_out_activations(model));
    lay_out_activations(model);
    add_parameters(model, random);
    return model;
}

void gpt_destroy(gpt *model)
{
    for (int shape = 0; shape < SHAPES; shape++)
        dnnb_desc_destroy(model->shapes[shape]);
    for (int64_t i = 0; i < model->parameters.tensor_count; i++)
        dnnb_desc_destroy(model->parameters.tensors[i].desc);
    free(model->parameters.tensors);
    free(model->parameters.values);
    free(model->parameters.gradients);
    free(model->activations);
    free(model->blocks);
    free(model);
}

const gpt_parameters *gpt_parameters_of(const gpt *model)
{
    return &model->parameters;
}
