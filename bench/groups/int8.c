/* Exact products of s8 into s32, as quantised layers make them. A name ends in MxNxK. */
#include "peers/onednn.h"

enum { ONE_ROW = 1 };

static const struct {
    const char *label;
    product_shape shape;
} products[] = {
    {"square", {256, 256, 256, 1, "nn"}},      {"square", {512, 512, 512, 1, "nn"}},
    {"square", {1024, 1024, 1024, 1, "nn"}},   {"bert-qkv", {512, 2304, 768, 1, "nt"}},
    {"bert-down", {512, 768, 3072, 1, "nt"}},  {"llama-up", {128, 5632, 2048, 1, "nt"}},
    {"small-batch", {16, 3072, 768, 1, "nt"}}, {"small-batch", {32, 1024, 1024, 1, "nn"}},
    {"odd", {257, 511, 1029, 1, "nn"}},        {"deep", {64, 64, 200000, 1, "nt"}},
    {"vector", {1, 4096, 4096, 1, "nt"}},      {"vector", {1, 3072, 768, 1, "nt"}},
    {"vector", {1, 3072, 768, 1, "nn"}},
};

/* Without VNNI, oneDNN's sums saturate. */
static bool has_exact_onednn(void)
{
    const unsigned isa = dnnl_get_effective_cpu_isa();
    return (isa & dnnl_cpu_isa_avx512_core_vnni) == dnnl_cpu_isa_avx512_core_vnni ||
           (isa & dnnl_cpu_isa_avx2_vnni) == dnnl_cpu_isa_avx2_vnni;
}

static void compete(const char *label, product_shape s)
{
    if (!product_case_begin("int8", label, s))
        return;
    const product p = product_of_types(s, DNNB_S8, DNNB_S32);
    case_flops(product_flops(p));
    case_result(p.c, 1);
    if (s.m == 1)
        case_tag(ONE_ROW);
    add_dnnb_matmul("dnnb", DNNB_ROUTE_AUTO, p);
    if (has_exact_onednn())
        add_onednn_matmul(p);
    if (WITH_PYTORCH)
        add_pytorch_matmul(p);
    case_run();
}

static void run_cases(void)
{
    for (size_t i = 0; i < COUNT(products); i++)
        compete(products[i].label, products[i].shape);
}

static bool run_shape(const char *text)
{
    product_shape shape;
    if (!product_parse(text, &shape) || shape.batch > 1)
        return false;
    compete("custom", shape);
    return true;
}

static const summary summaries[] = {
    {"int8 products against raw oneDNN", 0, {"onednn"}},
    {"int8 products against `torch._int_mm`", 0, {"pytorch"}},
    {"int8 products against the faster peer", 0, {"onednn", "pytorch"}},
    {"int8 products of one row against the faster peer", ONE_ROW, {"onednn", "pytorch"}}};

REGISTER_GROUP(.name = "int8", .position = 15, .run_cases = run_cases, .summaries = summaries,
               .summary_count = COUNT(summaries), .shape_syntax = "M,N,K[,nn|nt|tn|tt]", .run_shape = run_shape)
