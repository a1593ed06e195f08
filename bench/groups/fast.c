/* f32 products under DNNB_MATH_FAST, with their packing. A name ends in MxNxK. */
#include "peers/onednn.h"

enum { FROM_1_GFLOP = 1, UNDER_1_GFLOP = 2 };

/* Each gives three cases: y = x * w', dx = dy * w and dw = dy' * x. */
static const struct {
    const char *label;
    int64_t rows, inputs, outputs;
} layers[] = {{"bert-qkv", 512, 768, 2304}, {"bert-down", 1024, 3072, 768},  {"gpt2-up", 256, 768, 3072},
              {"vit-proj", 788, 768, 768},  {"llama-up", 128, 2048, 5632},   {"smollm-up", 1024, 576, 1536},
              {"logits", 256, 576, 49152},  {"swin-up", 12544, 192, 768},    {"dlrm-top", 2048, 479, 256},
              {"mlp", 128, 784, 256},       {"small-batch", 32, 1024, 1024}, {"narrow", 4096, 64, 64}};

static const product_shape others[] = {{128, 128, 128, 1, "nn"},   {256, 256, 256, 1, "nn"},
                                       {1001, 1003, 999, 1, "nn"}, {2048, 2048, 2048, 1, "nn"},
                                       {197, 197, 64, 48, "nt"},   {64, 64, 16384, 1, "tn"}};

static void compete(const char *label, product_shape shape)
{
    if (!product_case_begin("fast", label, shape))
        return;
    const product p = product_new(shape);
    product_declare(p);
    case_tag(product_flops(p) >= 1e9 ? FROM_1_GFLOP : UNDER_1_GFLOP);
    with_math(DNNB_MATH_FAST, add_dnnb_matmul("dnnb", DNNB_ROUTE_AUTO, p));
    add_dnnb_matmul("dnnb-f32", DNNB_ROUTE_AUTO, p);
    add_onednn_matmul(p);
    case_add_peak(product_flops(p));
    case_run();
}

static void run_cases(void)
{
    for (size_t i = 0; i < COUNT(layers); i++) {
        const int64_t rows = layers[i].rows, inputs = layers[i].inputs, outputs = layers[i].outputs;
        compete(layers[i].label, (product_shape){rows, outputs, inputs, 1, "nt"});
        compete(layers[i].label, (product_shape){rows, inputs, outputs, 1, "nn"});
        compete(layers[i].label, (product_shape){outputs, inputs, rows, 1, "tn"});
    }
    for (size_t i = 0; i < COUNT(others); i++)
        compete("other", others[i]);
}

static bool run_shape(const char *text)
{
    product_shape shape;
    if (!product_parse(text, &shape))
        return false;
    compete("custom", shape);
    return true;
}

static const summary summaries[] = {
    {"products from 1 GFLOP against dnnb's f32", FROM_1_GFLOP, {"dnnb-f32"}},
    {"products from 1 GFLOP against raw oneDNN's f32", FROM_1_GFLOP, {"onednn"}},
    {"products from 1 GFLOP against the f32 FMA peak", FROM_1_GFLOP, {"peak"}},
    {"smaller products against dnnb's f32", UNDER_1_GFLOP, {"dnnb-f32"}},
};

REGISTER_GROUP(.name = "fast", .position = 11, .run_cases = run_cases, .summaries = summaries,
               .summary_count = COUNT(summaries), .shape_syntax = "M,N,K[,BATCH][,nn|nt|tn|tt]", .run_shape = run_shape)
