/* Products of halves, and f32 products that DNNB_MATH_BF16 lets dnnb round. A name ends in MxNxK. */
#include "peers/onednn.h"

enum { BF16 = 1, F16 = 2, ROUNDED = 4, FEW_ROWS = 8 };

/* Each gives three cases: y = x * w', dx = dy * w and dw = dy' * x. */
static const struct {
    const char *label;
    int64_t rows, inputs, outputs;
} layers[] = {{"bert-qkv", 512, 768, 2304},
              {"bert-down", 512, 3072, 768},
              {"gpt2-up", 256, 768, 3072},
              {"vit-proj", 788, 768, 768},
              {"llama-up", 128, 2048, 5632}};

typedef struct {
    const char *label;
    product_shape shape;
} named_shape;

static const named_shape large[] = {{"square", {512, 512, 512, 1, "nn"}},
                                    {"square", {1024, 1024, 1024, 1, "nn"}},
                                    {"square", {2048, 2048, 2048, 1, "nn"}},
                                    {"odd", {1001, 1003, 999, 1, "nn"}}};
static const named_shape small[] = {{"square", {128, 128, 128, 1, "nn"}},
                                    {"square", {256, 256, 256, 1, "nn"}},
                                    {"heads", {197, 197, 64, 48, "nt"}},
                                    {"small-batch", {16, 3072, 768, 1, "nt"}},
                                    {"small-batch", {32, 1024, 1024, 1, "nn"}}};
static const named_shape few_rows[] = {{"vector", {1, 4096, 4096, 1, "nt"}},
                                       {"vector", {1, 1536, 576, 1, "nt"}},
                                       {"vector", {1, 3072, 768, 1, "nn"}},
                                       {"small-batch", {4, 5632, 2048, 1, "nt"}}};

static void compete_halves(dnnb_dtype type, const char *label, product_shape s)
{
    if (!product_case_begin(type == DNNB_BF16 ? "half/bf16" : "half/f16", label, s))
        return;
    const product p = product_of_types(s, type, type);
    product_declare(p);
    case_tag((type == DNNB_BF16 ? BF16 : F16) | (s.m <= 4 ? FEW_ROWS : 0));
    add_dnnb_matmul("dnnb", DNNB_ROUTE_AUTO, p);
    if (type == DNNB_BF16 && cpu_computes(DNNB_BF16))
        add_onednn_matmul(p);
    if (WITH_PYTORCH && (cpu_computes(DNNB_BF16) || s.m <= 4)) /* its other code takes minutes */
        add_pytorch_matmul(p);
    case_run();
}

static void compete_bf16(const char *label, product_shape s)
{
    compete_halves(DNNB_BF16, label, s);
}

static void compete_rounded(const char *label, product_shape s)
{
    if (!product_case_begin("half/math-bf16", label, s))
        return;
    const product p = product_new(s);
    product_declare(p);
    case_tag(ROUNDED);
    with_math(DNNB_MATH_BF16, add_dnnb_matmul("dnnb", DNNB_ROUTE_AUTO, p));
    add_dnnb_matmul("dnnb-f32", DNNB_ROUTE_AUTO, p);
    case_run();
}

static void run_large(void (*compete)(const char *label, product_shape s))
{
    for (size_t i = 0; i < COUNT(layers); i++) {
        const int64_t rows = layers[i].rows, inputs = layers[i].inputs, outputs = layers[i].outputs;
        compete(layers[i].label, (product_shape){rows, outputs, inputs, 1, "nt"});
        compete(layers[i].label, (product_shape){rows, inputs, outputs, 1, "nn"});
        compete(layers[i].label, (product_shape){outputs, inputs, rows, 1, "tn"});
    }
    for (size_t i = 0; i < COUNT(large); i++)
        compete(large[i].label, large[i].shape);
}

static void run_bf16_cases(void)
{
    run_large(compete_bf16);
    for (size_t i = 0; i < COUNT(small); i++)
        compete_bf16(small[i].label, small[i].shape);
    for (size_t i = 0; i < COUNT(few_rows); i++)
        compete_bf16(few_rows[i].label, few_rows[i].shape);
    run_large(compete_rounded);
}

static void run_cases(void)
{
    if (cpu_computes(DNNB_BF16))
        run_bf16_cases();
    for (size_t i = 0; i < COUNT(few_rows); i++)
        compete_halves(DNNB_F16, few_rows[i].label, few_rows[i].shape);
}

static bool run_shape(const char *text)
{
    product_shape shape;
    if (!product_parse(text, &shape))
        return false;
    compete_bf16("custom", shape);
    compete_rounded("custom", shape);
    return true;
}

static const summary summaries[] = {
    {"bf16 products against raw oneDNN", BF16, {"onednn"}},
    {"bf16 products against PyTorch", BF16, {"pytorch"}},
    {"bf16 products against the faster peer", BF16, {"onednn", "pytorch"}},
    {"f16 products of up to 4 rows against PyTorch", F16 | FEW_ROWS, {"pytorch"}},
    {"f32 products under `DNNB_MATH_BF16` against dnnb's f32", ROUNDED, {"dnnb-f32"}},
};

REGISTER_GROUP(.name = "half", .position = 12, .run_cases = run_cases, .summaries = summaries,
               .summary_count = COUNT(summaries), .shape_syntax = "M,N,K[,BATCH][,nn|nt|tn|tt]", .run_shape = run_shape)
