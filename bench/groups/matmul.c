/* f32 products from real models, and the shapes that libraries tend to stumble on. A name ends in MxNxK. */
#include <inttypes.h>
#include <stdio.h>

#include "operands/operations.h"

enum { FROM_64_CUBED = 1, FROM_2_GFLOP = 2 };

/* Each gives three cases: y = x * w', dx = dy * w and dw = dy' * x. */
static const struct {
    const char *label;
    int64_t rows, inputs, outputs;
} layers[] = {
    {"mlp", 128, 784, 256},        {"mlp-head", 128, 256, 10},    {"bert-qkv", 512, 768, 2304},
    {"bert-down", 512, 3072, 768}, {"gpt2-up", 256, 768, 3072},   {"gpt2-logits", 64, 768, 50257},
    {"vit-proj", 788, 768, 768},   {"llama-up", 128, 2048, 5632}, {"dlrm-bottom", 2048, 13, 512},
    {"dlrm-top", 2048, 479, 256},
};

static const struct {
    const char *label;
    product_shape shape;
} products[] = {
    {"vector", {1, 4096, 4096, 1, "nt"}},
    {"vector", {1, 3072, 768, 1, "nn"}},
    {"vector", {2048, 1, 256, 1, "nn"}},
    {"small-batch", {4, 5632, 2048, 1, "nt"}},
    {"small-batch", {16, 3072, 768, 1, "nt"}},
    {"small-batch", {32, 1024, 1024, 1, "nn"}},
    {"square", {64, 64, 64, 1, "nn"}},
    {"square", {128, 128, 128, 1, "nn"}},
    {"square", {256, 256, 256, 1, "nn"}},
    {"square", {512, 512, 512, 1, "nn"}},
    {"square", {1024, 1024, 1024, 1, "nn"}},
    {"square", {2048, 2048, 2048, 1, "nn"}},
    {"odd", {67, 71, 73, 1, "nn"}},
    {"odd", {257, 511, 129, 1, "tt"}},
    {"odd", {1001, 1003, 999, 1, "nn"}},
    {"deep", {64, 64, 16384, 1, "tn"}},
    {"tiny", {3, 1, 3, 10000, "nn"}},
    {"tiny", {4, 4, 4, 8192, "nn"}},
    {"tiny", {16, 16, 16, 2048, "nn"}},
    {"dlrm-interact", {27, 27, 128, 512, "nt"}},
};

/* Heads are views of a [batch, tokens, 3, heads, depth] buffer. */
typedef struct {
    const char *label;
    int64_t batch, heads, tokens, depth;
} attention_shape;

static const attention_shape attentions[] = {{"vit-heads", 4, 12, 197, 64}, {"gpt2-heads", 2, 12, 512, 64}};

static void compete(product p)
{
    const int64_t side = 64;
    const double flops = product_flops(p);
    product_declare(p);
    if (tensor_dim(p.c, -2) * tensor_dim(p.c, -1) * tensor_dim(p.a, -1) >= side * side * side)
        case_tag(FROM_64_CUBED);
    if (flops >= 2e9)
        case_tag(FROM_2_GFLOP);
    add_dnnb_matmul("dnnb", DNNB_ROUTE_AUTO, p);
    add_dnnb_matmul("dnnb-onednn", DNNB_ROUTE_ONEDNN, p);
    add_dnnb_matmul("dnnb-own", DNNB_ROUTE_OWN, p);
    add_onednn_matmul(p);
    if (WITH_PYTORCH)
        add_pytorch_matmul(p);
    case_add_peak(flops);
    case_run();
}

static void run_product(const char *label, const char *suffix, product_shape shape)
{
    char full_label[64];
    snprintf(full_label, sizeof full_label, "%s%s", label, suffix);
    if (product_case_begin("matmul", full_label, shape))
        compete(product_new(shape));
}

/* One of the parts that share a [batch, tokens, parts, heads, depth] buffer, as [batch, heads, tokens, depth]. */
static tensor heads_view(attention_shape s, int64_t parts)
{
    const int64_t row = parts * s.heads * s.depth;
    return tensor_strided(DNNB_F32, SHAPE(s.batch, s.heads, s.tokens, s.depth), LIST(s.tokens * row, s.depth, row, 1));
}

static void run_heads(attention_shape s)
{
    if (case_begin("matmul/%s-qk/%" PRId64 "x%" PRId64, s.label, s.tokens, s.depth))
        compete((product){heads_view(s, 3), tensor_transposed(heads_view(s, 3)),
                          tensor_f32(SHAPE(s.batch, s.heads, s.tokens, s.tokens))});
    if (case_begin("matmul/%s-pv/%" PRId64 "x%" PRId64, s.label, s.tokens, s.depth))
        compete((product){tensor_f32(SHAPE(s.batch, s.heads, s.tokens, s.tokens)), heads_view(s, 3),
                          tensor_f32(SHAPE(s.batch, s.heads, s.tokens, s.depth))});
}

static void run_cases(void)
{
    for (size_t i = 0; i < COUNT(layers); i++) {
        const int64_t rows = layers[i].rows, inputs = layers[i].inputs, outputs = layers[i].outputs;
        run_product(layers[i].label, "-y", (product_shape){rows, outputs, inputs, 1, "nt"});
        run_product(layers[i].label, "-dx", (product_shape){rows, inputs, outputs, 1, "nn"});
        run_product(layers[i].label, "-dw", (product_shape){outputs, inputs, rows, 1, "tn"});
    }
    for (size_t i = 0; i < COUNT(attentions); i++)
        run_heads(attentions[i]);
    for (size_t i = 0; i < COUNT(products); i++)
        run_product(products[i].label, "", products[i].shape);
}

static bool run_shape(const char *text)
{
    product_shape shape;
    if (!product_parse(text, &shape))
        return false;
    run_product("custom", "", shape);
    return true;
}

static const summary summaries[] = {
    {"f32 products against raw oneDNN", 0, {"onednn"}},
    {"f32 products against PyTorch", 0, {"pytorch"}},
    {"f32 products against the faster peer", 0, {"onednn", "pytorch"}},
    {"f32 products from 64x64x64 up against raw oneDNN", FROM_64_CUBED, {"onednn"}},
    {"f32 products from 2 GFLOP up against the FMA peak", FROM_2_GFLOP, {"peak"}},
    {"f32 products against dnnb's oneDNN route", 0, {"dnnb-onednn"}},
    {"f32 products against dnnb's own route", 0, {"dnnb-own"}},
};

REGISTER_GROUP(.name = "matmul", .position = 10, .run_cases = run_cases, .summaries = summaries,
               .summary_count = COUNT(summaries), .shape_syntax = "M,N,K[,BATCH][,nn|nt|tn|tt]", .run_shape = run_shape)
