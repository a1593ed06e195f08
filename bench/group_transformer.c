/* Attention, cross-entropy and layer norm at GPT-2's sizes, each forward plus backward. */
#include <inttypes.h>
#include <stdio.h>

#include "transformer.h"

enum { ATTENTION = 1, CROSS_ENTROPY = 2, LAYER_NORM = 4 };
enum {
    BATCH = 2,
    HEADS = 12,
    TOKENS = 1024,
    DEPTH = 64,
    LOSS_ROWS = 256,
    CLASSES = 50257,
    NORM_ROWS = 4096,
    WIDTH = 768
};

static void step_attention(dnnb_stream *stream, const causal_attention *t)
{
    dnnb_attention_options options = DNNB_ATTENTION_OPTIONS_INIT;
    options.causal = 1;
    const dnnb_input q = as_input(t->q), k = as_input(t->k), v = as_input(t->v);
    must(dnnb_attention_forward(stream, &options, q, k, v, DNNB_NO_INPUT, as_output(t->out), as_output(t->lse)));
    must(dnnb_attention_backward(stream, &options, q, k, v, DNNB_NO_INPUT, as_input(t->out), as_input(t->lse),
                                 as_input(t->dout), as_output(t->dq), as_output(t->dk), as_output(t->dv)));
}

static void run_attention(const contender *self)
{
    step_attention(self->stream, self->state);
}

static causal_attention new_attention(int64_t batch, int64_t heads, int64_t tokens)
{
    causal_attention t = {.lse = tensor_f32(SHAPE(batch, heads, tokens))};
    tensor *const others[] = {&t.q, &t.k, &t.v, &t.out, &t.dout, &t.dq, &t.dk, &t.dv};
    for (size_t i = 0; i < COUNT(others); i++)
        *others[i] = tensor_f32(SHAPE(batch, heads, tokens, DEPTH));
    return t;
}

static void compete_attention(void)
{
    causal_attention t = new_attention(BATCH, HEADS, TOKENS);
    /* Two products forward and five backward, each on the half of the scores that is not masked. */
    const double flops = 7.0 * BATCH * HEADS * TOKENS * TOKENS * DEPTH;
    case_flops(flops);
    case_tag(ATTENTION);
    case_result(t.out, TOKENS);
    case_result(t.dq, TOKENS);
    case_result(t.dk, TOKENS);
    case_result(t.dv, TOKENS);
    case_add_dnnb("dnnb", DNNB_ROUTE_AUTO, run_attention, &t);
    if (WITH_PYTORCH)
        add_pytorch_attention(&t);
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
    must(dnnb_layer_norm_forward(self->stream, NULL, x, weight, as_input(t->bias), as_output(t->y)));
    must(dnnb_layer_norm_backward(self->stream, NULL, x, weight, as_input(t->dy), as_output(t->dx),
                                  as_output(t->dweight), as_output(t->dbias)));
}

static void compete_layer_norm(void)
{
    layer_norm t;
    tensor *const matrices[] = {&t.x, &t.y, &t.dy, &t.dx}, *const vectors[] = {&t.weight, &t.bias, &t.dweight,
                                                                               &t.dbias};
    for (size_t i = 0; i < COUNT(matrices); i++) {
        *matrices[i] = tensor_f32(SHAPE(NORM_ROWS, WIDTH));
        *vectors[i] = tensor_f32(SHAPE(WIDTH));
    }
    const double bytes = 5 * tensor_bytes(t.x);
    case_bytes(bytes);
    case_tag(LAYER_NORM);
    case_result(t.y, WIDTH);
    case_result(t.dx, WIDTH);
    case_result(t.dweight, NORM_ROWS);
    case_result(t.dbias, NORM_ROWS);
    case_add_dnnb("dnnb", DNNB_ROUTE_AUTO, run_layer_norm, &t);
    if (WITH_PYTORCH)
        add_pytorch_layer_norm(&t);
    case_add_copy(bytes);
    case_run();
}

static int64_t attention_workspace(int64_t tokens)
{
    const causal_attention t = new_attention(1, 2, tokens);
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

static void run_cases(void)
{
    if (case_begin("transformer/causal-attention/%dx%dx%dx%d", BATCH, HEADS, TOKENS, DEPTH))
        compete_attention();
    if (case_begin("transformer/cross-entropy/%dx%d", LOSS_ROWS, CLASSES))
        compete_cross_entropy();
    if (case_begin("transformer/layer-norm/%dx%d", NORM_ROWS, WIDTH))
        compete_layer_norm();
    if (case_begin("transformer/attention-workspace"))
        report_workspace();
}

static const summary summaries[] = {
    {"causal attention against PyTorch", ATTENTION, {"pytorch"}},
    {"cross-entropy against PyTorch", CROSS_ENTROPY, {"pytorch"}},
    {"layer norm against PyTorch", LAYER_NORM, {"pytorch"}},
};

REGISTER_GROUP(.name = "transformer", .position = 80, .run_cases = run_cases, .summaries = summaries,
               .summary_count = COUNT(summaries))
