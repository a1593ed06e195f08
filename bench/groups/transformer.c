/* A transformer's layers, each forward plus backward. In bf16, dnnb has DNNB_MATH_BF16, as PyTorch rounds likewise. */
#include <inttypes.h>
#include <stdio.h>

#include "operands/transformer.h"
#include "peers/onednn.h"

enum { ATTENTION = 1, CROSS_ENTROPY = 2, LAYER_NORM = 4, LINEAR = 8, F32 = 16, BF16 = 32 };
enum { TOKENS = 1024, LOSS_ROWS = 256, CLASSES = 50257 };

typedef struct {
    int64_t batch, heads, tokens, depth;
    bool causal;
} attention_shape;

static const attention_shape attentions[] = {
    {2, 12, TOKENS, 64, true}, {8, 12, 128, 64, false}, {4, 12, 197, 64, false}, {1, 8, 2048, 128, true}};
static const int64_t norms[][2] = {{4096, 768}, {512, 768}, {1024, 4096}, {16384, 128}, {4, 1 << 20}};

typedef struct {
    const char *label;
    int64_t rows, outputs, inputs;
    dnnb_activation activation;
} linear_shape;

static const linear_shape linears[] = {{"gelu", 512, 3072, 768, DNNB_ACTIVATION_GELU_ERF},
                                       {"gelu-tanh", 256, 3072, 768, DNNB_ACTIVATION_GELU_TANH},
                                       {"silu", 512, 1536, 576, DNNB_ACTIVATION_SILU},
                                       {"relu", 128, 256, 784, DNNB_ACTIVATION_RELU}};

static void add_dnnb(dnnb_dtype type, unsigned tag, contender_call *run, void *state)
{
    case_tag(tag | (type == DNNB_BF16 ? BF16 : F32));
    contender *added = case_add_dnnb("dnnb", DNNB_ROUTE_AUTO, run, state);
    if (type == DNNB_BF16)
        with_math(DNNB_MATH_BF16, added);
}

static void step_attention(dnnb_stream *stream, const attention *t)
{
    dnnb_attention_options options = DNNB_ATTENTION_OPTIONS_INIT;
    options.causal = t->causal;
    const dnnb_input q = as_input(t->q), k = as_input(t->k), v = as_input(t->v);
    must(dnnb_attention_forward(stream, &options, q, k, v, DNNB_NO_INPUT, as_output(t->out), as_output(t->lse)));
    must(dnnb_attention_backward(stream, &options, q, k, v, DNNB_NO_INPUT, as_input(t->out), as_input(t->lse),
                                 as_input(t->dout), as_output(t->dq), as_output(t->dk), as_output(t->dv)));
}

static void run_attention(const contender *self)
{
    step_attention(self->stream, self->state);
}

static attention new_attention(dnnb_dtype type, attention_shape s)
{
    attention t = {.lse = tensor_f32(SHAPE(s.batch, s.heads, s.tokens)), .causal = s.causal};
    tensor *const others[] = {&t.q, &t.k, &t.v, &t.out, &t.dout, &t.dq, &t.dk, &t.dv};
    for (size_t i = 0; i < COUNT(others); i++)
        *others[i] = tensor_strided(type, SHAPE(s.batch, s.heads, s.tokens, s.depth), NULL);
    return t;
}

static void compete_attention(dnnb_dtype type, attention_shape s)
{
    if (!case_begin("transformer/attention/%s/%s%" PRId64 "x%" PRId64 "x%" PRId64 "x%" PRId64, dnnb_dtype_name(type),
                    s.causal ? "causal-" : "", s.batch, s.heads, s.tokens, s.depth))
        return;
    attention t = new_attention(type, s);
    /* Two products forward and five backward, on the scores that are not masked. */
    const double flops = (s.causal ? 7.0 : 14.0) * (double)(s.batch * s.heads * s.tokens * s.tokens * s.depth);
    case_flops(flops);
    case_result(t.out, s.tokens);
    case_result(t.dq, s.tokens);
    case_result(t.dk, s.tokens);
    case_result(t.dv, s.tokens);
    add_dnnb(type, ATTENTION, run_attention, &t);
    if (WITH_PYTORCH)
        add_pytorch_attention(&t);
    case_add_peak(flops);
    case_run();
}

static void run_linear(const contender *self)
{
    const linear *t = self->state;
    dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
    options.activation = (int32_t)t->activation;
    const dnnb_input x = as_input(t->x), w = as_input(t->w);
    must(dnnb_linear_forward(self->stream, &options, x, w, as_input(t->bias), as_output(t->y), as_output(t->z)));
    must(dnnb_linear_backward(self->stream, &options, x, w, as_input(t->z), as_input(t->dy), as_output(t->dx),
                              as_output(t->dw), as_output(t->dbias)));
}

static void compete_linear(dnnb_dtype type, linear_shape s)
{
    if (!case_begin("transformer/linear/%s/%s-%" PRId64 "x%" PRId64 "x%" PRId64, dnnb_dtype_name(type), s.label, s.rows,
                    s.outputs, s.inputs))
        return;
    linear t = {.activation = s.activation};
    tensor *const results[] = {&t.y, &t.z, &t.dy};
    for (size_t i = 0; i < COUNT(results); i++)
        *results[i] = tensor_strided(type, SHAPE(s.rows, s.outputs), NULL);
    t.x = tensor_strided(type, SHAPE(s.rows, s.inputs), NULL);
    t.dx = tensor_strided(type, SHAPE(s.rows, s.inputs), NULL);
    t.w = tensor_strided(type, SHAPE(s.outputs, s.inputs), NULL);
    t.dw = tensor_strided(type, SHAPE(s.outputs, s.inputs), NULL);
    t.bias = tensor_strided(type, SHAPE(s.outputs), NULL);
    t.dbias = tensor_strided(type, SHAPE(s.outputs), NULL);
    const double flops = 6 * (double)(s.rows * s.outputs * s.inputs);
    case_flops(flops);
    case_result(t.y, s.inputs);
    case_result(t.dx, s.outputs);
    case_result(t.dw, s.rows);
    case_result(t.dbias, s.rows);
    add_dnnb(type, LINEAR, run_linear, &t);
    if (WITH_PYTORCH)
        add_pytorch_linear(&t);
    case_add_peak(flops);
    case_run();
}

static void run_cross_entropy(const contender *self)
{
    const cross_entropy *t = self->state;
    const dnnb_input logits = as_input(t->logits), labels = as_input(t->labels);
    must(dnnb_cross_entropy_forward(self->stream, NULL, logits, labels, DNNB_NO_INPUT, as_output(t->loss)));
    must(dnnb_cross_entropy_backward(self->stream, NULL, logits, labels, DNNB_NO_INPUT, DNNB_NO_INPUT,
                                     as_output(t->dlogits)));
}

static void compete_cross_entropy(void)
{
    cross_entropy t = {tensor_f32(SHAPE(LOSS_ROWS, CLASSES)), tensor_zeros(DNNB_S64, SHAPE(LOSS_ROWS), NULL),
                       tensor_f32(0, NULL), tensor_f32(SHAPE(LOSS_ROWS, CLASSES))};
    for (int64_t row = 0; row < LOSS_ROWS; row++)
        ((int64_t *)t.labels.data)[row] = row * (CLASSES / LOSS_ROWS);
    const double bytes = 3 * tensor_bytes(t.logits);
    case_bytes(bytes);
    case_tag(CROSS_ENTROPY);
    case_result(t.loss, CLASSES);
    case_result(t.dlogits, LOSS_ROWS);
    case_add_dnnb("dnnb", DNNB_ROUTE_AUTO, run_cross_entropy, &t);
    if (WITH_PYTORCH)
        add_pytorch_cross_entropy(&t);
    case_add_copy(bytes);
    case_run();
}

static void run_layer_norm(const contender *self)
{
    const layer_norm *t = self->state;
    const dnnb_input x = as_input(t->x), weight = as_input(t->weight);
    must(dnnb_layer_norm_forward_with_stats(self->stream, NULL, x, weight, as_input(t->bias), as_output(t->y),
                                            as_output(t->mean), as_output(t->rstd)));
    must(dnnb_layer_norm_backward_with_stats(self->stream, NULL, x, weight, as_input(t->mean), as_input(t->rstd),
                                             as_input(t->dy), as_output(t->dx), as_output(t->dweight),
                                             as_output(t->dbias)));
}

static void compete_layer_norm(dnnb_dtype type, int64_t rows, int64_t width)
{
    if (!case_begin("transformer/layer-norm/%s/%" PRId64 "x%" PRId64, dnnb_dtype_name(type), rows, width))
        return;
    layer_norm t = {.mean = tensor_f32(SHAPE(rows)), .rstd = tensor_f32(SHAPE(rows))};
    tensor *const matrices[] = {&t.x, &t.y, &t.dy, &t.dx};
    tensor *const vectors[] = {&t.weight, &t.bias, &t.dweight, &t.dbias};
    for (size_t i = 0; i < COUNT(matrices); i++) {
        *matrices[i] = tensor_strided(type, SHAPE(rows, width), NULL);
        *vectors[i] = tensor_strided(type, SHAPE(width), NULL);
    }
    const double bytes = 5 * (tensor_bytes(t.x) + tensor_bytes(t.weight));
    case_bytes(bytes);
    case_result(t.y, width);
    case_result(t.dx, width);
    if (type == DNNB_F32) { /* PyTorch sums the others in bf16 */
        case_result(t.dweight, rows);
        case_result(t.dbias, rows);
    }
    add_dnnb(type, LAYER_NORM, run_layer_norm, &t);
    if (WITH_PYTORCH)
        add_pytorch_layer_norm(&t);
    case_add_copy(bytes);
    case_run();
}

static int64_t attention_workspace(int64_t tokens)
{
    const attention t = new_attention(DNNB_F32, (attention_shape){1, 2, tokens, 64, true});
    dnnb_stream *stream = scoped_stream();
    dnnb_stream_stats stats = DNNB_STREAM_STATS_INIT;
    step_attention(stream, &t);
    must(dnnb_stream_get_stats(stream, &stats));
    release_all();
    return stats.workspace_bytes;
}

static void report_workspace(void)
{
    const int64_t growth = 10, small = attention_workspace(TOKENS), large = attention_workspace(growth * TOKENS);
    printf("\n  attention's workspace: %" PRId64 " bytes at %d tokens, %" PRId64 " at %" PRId64 "\n", small, TOKENS,
           large, growth * TOKENS);
}

static void run_layers(dnnb_dtype type)
{
    for (size_t i = 0; i < COUNT(attentions); i++)
        compete_attention(type, attentions[i]);
    for (size_t i = 0; i < COUNT(linears); i++)
        compete_linear(type, linears[i]);
    for (size_t i = 0; i < COUNT(norms); i++)
        compete_layer_norm(type, norms[i][0], norms[i][1]);
}

static void run_cases(void)
{
    run_layers(DNNB_F32);
    if (cpu_computes(DNNB_BF16))
        run_layers(DNNB_BF16);
    if (case_begin("transformer/cross-entropy/%dx%d", LOSS_ROWS, CLASSES))
        compete_cross_entropy();
    if (case_begin("transformer/attention-workspace"))
        report_workspace();
}

static const summary summaries[] = {
    {"f32 attention against PyTorch", ATTENTION | F32, {"pytorch"}},
    {"bf16 attention against PyTorch", ATTENTION | BF16, {"pytorch"}},
    {"f32 linear with an activation against PyTorch", LINEAR | F32, {"pytorch"}},
    {"bf16 linear with an activation against PyTorch", LINEAR | BF16, {"pytorch"}},
    {"f32 layer norm against PyTorch", LAYER_NORM | F32, {"pytorch"}},
    {"bf16 layer norm against PyTorch", LAYER_NORM | BF16, {"pytorch"}},
    {"cross-entropy against PyTorch", CROSS_ENTROPY, {"pytorch"}},
};

REGISTER_GROUP(.name = "transformer", .position = 80, .run_cases = run_cases, .summaries = summaries,
               .summary_count = COUNT(summaries))
