/* Other types and awkward layouts, each against dnnb itself on the same values in packed f32. */
#include <inttypes.h>

#include "peers/onednn.h"

enum { HALF = 1, DOUBLE = 2, INT8 = 4, TRANSPOSED = 8, SPREAD = 16, PADDED_SOFTMAX = 32, HALF_SOFTMAX = 64 };

typedef struct {
    const char *label;
    unsigned tag;
    dnnb_dtype input, output;
} variant;

static const variant product_variants[] = {
    {"f16", HALF, DNNB_F16, DNNB_F16},
    {"bf16", HALF, DNNB_BF16, DNNB_BF16},
    {"f64", DOUBLE, DNNB_F64, DNNB_F64},
    {"s8", INT8, DNNB_S8, DNNB_S32},
    {"transposed-output", TRANSPOSED, DNNB_F32, DNNB_F32},
    {"no-unit-stride", SPREAD, DNNB_F32, DNNB_F32},
};
static const product_shape product_shapes[] = {{384, 384, 384, 1, "nn"}, {512, 2304, 768, 1, "nt"}};

static const variant softmax_variants[] = {
    {"padded", PADDED_SOFTMAX, DNNB_F32, DNNB_F32},
    {"f16", HALF_SOFTMAX, DNNB_F16, DNNB_F16},
    {"bf16", HALF_SOFTMAX, DNNB_BF16, DNNB_BF16},
};
static const int64_t softmax_shapes[][2] = {{2048, 100}, {512, 1000}};

static tensor matrix(dnnb_dtype type, unsigned tag, int64_t rows, int64_t columns, bool transposed)
{
    const int64_t step = tag == SPREAD ? 2 : 1, padding = tag == PADDED_SOFTMAX ? 7 : 0;
    const int64_t line = (transposed ? rows : columns) * step + padding;
    return tensor_strided(type, SHAPE(rows, columns), transposed ? LIST(step, line) : LIST(line, step));
}

/* Packed f32, stored transposed if t is. */
static tensor plain_twin(tensor t, bool transposed)
{
    return transposed ? tensor_transposed(tensor_to_f32(tensor_transposed(t))) : tensor_to_f32(t);
}

static tensor plain_result, case_output;

static void collect_plain(const contender *self)
{
    (void)self;
    must(dnnb_copy(NULL, NULL, as_input(plain_result), as_output(case_output)));
}

static void compare_with_plain(contender *plain, tensor its_result, tensor output)
{
    plain->collect = collect_plain;
    plain_result = its_result;
    case_output = output;
}

static void compete_product(variant v, product_shape s)
{
    if (!cpu_computes(v.input) || !product_case_begin("types/matmul", v.label, s))
        return;
    const bool transposed_b = s.layout[1] == 't';
    const product p = {matrix(v.input, v.tag, s.m, s.k, false), matrix(v.input, v.tag, s.k, s.n, transposed_b),
                       matrix(v.output, v.tag, s.m, s.n, v.tag == TRANSPOSED)};
    const product plain = {plain_twin(p.a, false), plain_twin(p.b, transposed_b), plain_twin(p.c, false)};
    product_declare(p);
    case_tag(v.tag);
    add_dnnb_matmul("dnnb", DNNB_ROUTE_AUTO, p);
    compare_with_plain(add_dnnb_matmul("packed-f32", DNNB_ROUTE_AUTO, plain), plain.c, p.c);
    case_run();
}

static void compete_softmax(variant v, int64_t rows, int64_t n, bool backward)
{
    if (!cpu_computes(v.input) ||
        !case_begin("types/softmax-%s/%s/%" PRId64 "x%" PRId64, backward ? "bwd" : "fwd", v.label, rows, n))
        return;
    softmax s = {.input = matrix(v.input, v.tag, rows, n, false), .output = matrix(v.output, v.tag, rows, n, false)};
    softmax plain = {.output = tensor_to_f32(s.output)};
    if (backward) {
        must(dnnb_softmax_forward(NULL, NULL, as_input(s.input), as_output(s.input)));
        s.dy = matrix(v.input, v.tag, rows, n, false);
        plain.dy = tensor_to_f32(s.dy);
    }
    plain.input = tensor_to_f32(s.input);
    case_bytes((backward ? 3 : 2) * tensor_bytes(s.input));
    case_result(s.output, n);
    case_tag(v.tag);
    add_dnnb_softmax("dnnb", s);
    compare_with_plain(add_dnnb_softmax("packed-f32", plain), plain.output, s.output);
    case_run();
}

static void run_cases(void)
{
    for (size_t v = 0; v < COUNT(product_variants); v++)
        for (size_t s = 0; s < COUNT(product_shapes); s++)
            compete_product(product_variants[v], product_shapes[s]);
    for (int backward = 0; backward <= 1; backward++)
        for (size_t v = 0; v < COUNT(softmax_variants); v++)
            for (size_t s = 0; s < COUNT(softmax_shapes); s++)
                compete_softmax(softmax_variants[v], softmax_shapes[s][0], softmax_shapes[s][1], backward);
}

static const summary summaries[] = {
    {"f16 and bf16 products against dnnb's packed f32", HALF, {"packed-f32"}},
    {"f64 products against dnnb's packed f32", DOUBLE, {"packed-f32"}},
    {"int8 products against dnnb's packed f32", INT8, {"packed-f32"}},
    {"products with a transposed output against dnnb's packed f32", TRANSPOSED, {"packed-f32"}},
    {"products with no unit stride against dnnb's packed f32", SPREAD, {"packed-f32"}},
    {"softmax on padded rows against dnnb's packed f32", PADDED_SOFTMAX, {"packed-f32"}},
    {"f16 and bf16 softmax against dnnb's packed f32", HALF_SOFTMAX, {"packed-f32"}},
};

REGISTER_GROUP(.name = "types", .position = 50, .run_cases = run_cases, .summaries = summaries,
               .summary_count = COUNT(summaries))
