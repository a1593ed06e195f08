/* The model's shapes, and the memory of its parameters and activations. */
#include <math.h>
#include <string.h>

#include "common.h"
#include "model.h"

enum { CACHE_LINE = 64, MOST_BELONGINGS = 32 /* of each kind, for a block and for the rest */ };

static const double initial_deviation = 0.02;

void *gpt_allocate(size_t bytes)
{
    void *memory = aligned_alloc(CACHE_LINE, (bytes / CACHE_LINE + 1) * CACHE_LINE);
    if (!memory)
        die("no memory for %zu bytes", bytes);
    return memset(memory, 0, bytes);
}

static void *new_buffer(gpt *model, const dnnb_desc *desc)
{
    return model->owned.buffers[model->owned.buffer_count++] = gpt_allocate(dnnb_desc_span(desc));
}

static dnnb_desc *new_desc(gpt *model, int rank, const int64_t *dims)
{
    return dnnb_desc_init(&model->owned.descs[model->owned.desc_count++], REAL, rank, dims, NULL);
}

static int64_t qkv_width(gpt_config c)
{
    return c.width / c.heads * (c.heads + 2 * c.kv_heads);
}

static int64_t expanded_width(gpt_config c)
{
    return c.is_llama ? 2 * c.hidden : c.hidden;
}

static void set_rows(dnnb_desc *desc, dnnb_dtype type, int64_t batch, int64_t length, int64_t width, int64_t row_stride)
{
    check(dnnb_desc_set(desc, type, 3, (int64_t[]){batch, length, width},
                        (int64_t[]){length * row_stride, row_stride, 1}));
}

/* [batch, heads, length, depth] over such rows, whose columns are taken a head at a time. */
static void set_heads(dnnb_desc *desc, const dnnb_desc *rows, int64_t heads, int64_t depth)
{
    const int64_t *dims = dnnb_desc_dims(rows), *strides = dnnb_desc_strides(rows);
    check(dnnb_desc_set(desc, dnnb_desc_type(rows), 4, (int64_t[]){dims[0], heads, dims[1], depth},
                        (int64_t[]){strides[0], depth, strides[1], 1}));
}

void gpt_set_shapes(const gpt *model, int64_t batch, int64_t length)
{
    const gpt_config c = model->config;
    const shapes s = model->shapes;
    const dnnb_dtype type = c.is_mixed ? DNNB_BF16 : REAL;
    const int64_t depth = c.width / c.heads;
    check(dnnb_desc_set(s.tokens, DNNB_S32, 2, (int64_t[]){batch, length}, NULL));
    check(dnnb_desc_set(s.positions, DNNB_S32, 2, (int64_t[]){batch, length}, (int64_t[]){0, 1}));
    set_rows(s.residual, REAL, batch, length, c.width, c.width);
    set_rows(s.narrow, type, batch, length, c.width, c.width);
    set_rows(s.qkv, type, batch, length, qkv_width(c), qkv_width(c));
    set_rows(s.expanded, type, batch, length, expanded_width(c), expanded_width(c));
    set_rows(s.wide, type, batch, length, c.hidden, c.hidden);
    set_rows(s.half_of_expanded, type, batch, length, c.hidden, expanded_width(c));
    set_heads(s.queries, s.qkv, c.heads, depth);
    set_heads(s.keys, s.qkv, c.kv_heads, depth);
    set_heads(s.queries_and_keys, s.qkv, c.heads + c.kv_heads, depth);
    set_heads(s.heads, s.narrow, c.heads, depth);
    check(dnnb_desc_set(s.lse, REAL, 3, (int64_t[]){batch, c.heads, length}, NULL));
    check(dnnb_desc_set(s.angles, REAL, 2, (int64_t[]){length, depth / 2}, NULL));
    check(dnnb_desc_set(s.last_row, type, 1, &c.width, NULL));
    check(dnnb_desc_set(s.logits, REAL, 1, &c.vocabulary, NULL));
}

static void add_shapes(gpt *model)
{
    shapes *s = &model->shapes;
    dnnb_desc **all[] = {
        &s->tokens,           &s->positions, &s->residual, &s->narrow,           &s->qkv,   &s->expanded, &s->wide,
        &s->half_of_expanded, &s->queries,   &s->keys,     &s->queries_and_keys, &s->heads, &s->lse,      &s->angles,
        &s->last_row,         &s->logits,    &s->scalar};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        *all[i] = new_desc(model, 0, NULL);
    gpt_set_shapes(model, model->config.batch, model->config.context);
}

static tensor add_activation(gpt *model, dnnb_desc *shape, void *gradient)
{
    return (tensor){shape, new_buffer(model, shape), gradient};
}

/* A gradient is used as soon as it is made, so all the blocks share a few buffers for them. */
static void add_activations(gpt *model)
{
    const shapes s = model->shapes;
    void *residual = new_buffer(model, s.residual), *narrow = new_buffer(model, s.narrow);
    void *qkv = new_buffer(model, s.qkv), *expanded = model->config.is_llama ? new_buffer(model, s.expanded) : NULL;
    for (block *b = model->blocks; b < model->blocks + model->config.layers; b++) {
        b->input = add_activation(model, s.residual, residual);
        b->qkv = add_activation(model, s.qkv, qkv);
        b->attended = add_activation(model, s.narrow, narrow);
        b->lse = add_activation(model, s.lse, NULL);
        b->middle = add_activation(model, s.residual, residual);
        b->expanded = add_activation(model, s.expanded, expanded);
    }
    model->output = add_activation(model, s.residual, residual);
    model->normed = add_activation(model, s.narrow, narrow);
    model->hidden = add_activation(model, s.wide, new_buffer(model, s.wide));
    model->logits = add_activation(model, s.logits, NULL);
}

static void add_positions(gpt *model)
{
    if (model->config.is_llama) {
        model->cos = add_activation(model, model->shapes.angles, NULL);
        model->sin = add_activation(model, model->shapes.angles, NULL);
        check(dnnb_rotary_tables(model->stream, NULL, DNNB_NO_INPUT, value_out(model->cos), value_out(model->sin)));
        return;
    }
    model->positions = add_activation(model, model->shapes.positions, NULL);
    for (int32_t i = 0; i < model->config.context; i++)
        ((int32_t *)model->positions.value)[i] = i;
}

/* Normal values. It shares the gradient of the one like it in the first block, if that is there yet. */
static tensor add_parameter(gpt *model, int rank, const int64_t *dims, double mean, double deviation, tensor like)
{
    gpt_parameters *all = &model->parameters;
    dnnb_desc *desc = new_desc(model, rank, dims);
    const tensor t = {desc, new_buffer(model, desc), like.desc ? like.gradient : new_buffer(model, desc)};
    dnnb_normal_options options = DNNB_NORMAL_OPTIONS_INIT;
    options.seed = model->seed;
    options.offset = (uint64_t)all->count;
    options.mean = mean;
    options.deviation = deviation;
    check(dnnb_normal(model->stream, &options, value_out(t)));
    all->elements += dnnb_desc_elements(desc);
    return all->tensors[all->count++] = t;
}

static tensor add_embeddings(gpt *model, int64_t rows)
{
    return add_parameter(model, 2, (int64_t[]){rows, model->config.width}, 0, initial_deviation, (tensor){0});
}

static layer with_bias(gpt *model, tensor weight, layer like)
{
    if (model->config.is_llama)
        return (layer){.weight = weight};
    return (layer){weight, add_parameter(model, 1, dnnb_desc_dims(weight.desc), 0, 0, like.bias)};
}

static layer add_linear(gpt *model, int64_t inputs, int64_t outputs, double deviation, layer like)
{
    return with_bias(model, add_parameter(model, 2, (int64_t[]){outputs, inputs}, 0, deviation, like.weight), like);
}

static layer add_norm(gpt *model, layer like)
{
    return with_bias(model, add_parameter(model, 1, &model->config.width, 1, 0, like.weight), like);
}

static void add_parameters(gpt *model)
{
    const gpt_config c = model->config;
    model->token_embeddings = add_embeddings(model, c.vocabulary);
    if (!c.is_llama)
        model->position_embeddings = add_embeddings(model, c.context);
    model->embedding_parameters = model->parameters.count;

    /* Every branch adds to the residual, so together they should add as much as one. */
    const double deviation = initial_deviation, branch_deviation = deviation / sqrt(2 * (double)c.layers);
    const block *first = model->blocks;
    for (block *b = model->blocks; b < model->blocks + c.layers; b++) {
        b->norm1 = add_norm(model, first->norm1);
        b->mix = add_linear(model, c.width, qkv_width(c), deviation, first->mix);
        b->project = add_linear(model, c.width, c.width, branch_deviation, first->project);
        b->norm2 = add_norm(model, first->norm2);
        b->expand = add_linear(model, c.width, expanded_width(c), deviation, first->expand);
        b->shrink = add_linear(model, c.hidden, c.width, branch_deviation, first->shrink);
    }
    model->block_parameters = (model->parameters.count - model->embedding_parameters) / (int)c.layers;
    model->final_norm = add_norm(model, (layer){0});
}

gpt *gpt_create(gpt_config config, dnnb_stream *stream, uint64_t seed)
{
    const size_t most = MOST_BELONGINGS * ((size_t)config.layers + 1);
    gpt *model = allocate(1, sizeof *model);
    *model = (gpt){.config = config,
                   .stream = stream,
                   .seed = seed,
                   .parameters.tensors = allocate(most, sizeof(tensor)),
                   .blocks = allocate(config.layers, sizeof(block)),
                   .owned = {.buffers = (void **)allocate(most, sizeof(void *)),
                             .descs = allocate(most, sizeof(dnnb_desc_storage))}};
    check(dnnb_stream_set_math(stream,
                               config.is_mixed && config.math == DNNB_MATH_DEFAULT ? DNNB_MATH_BF16 : config.math));
    add_shapes(model);
    add_activations(model);
    add_positions(model);
    add_parameters(model);
    return model;
}

void gpt_destroy(gpt *model)
{
    for (int i = 0; i < model->owned.buffer_count; i++)
        free(model->owned.buffers[i]);
    free((void *)model->owned.buffers);
    free(model->owned.descs);
    free(model->parameters.tensors);
    free(model->blocks);
    free(model);
}

const gpt_parameters *gpt_parameters_of(const gpt *model)
{
    return &model->parameters;
}
