#include "onednn/route.h"

#include <string.h>

#include "kernels/microkernel.h"
#include "support/arithmetic.h"
#include "support/dtype.h"
#include "support/memory.h"

/* The products on which a cached primitive is within 5% of dnnb's kernel, or ahead of it. */
typedef struct {
    dnnb_dtype type; /* of b */
    unsigned features;
    int64_t min_work;       /* multiply-adds in the call */
    int64_t min_side;       /* of m, n and k */
    int64_t max_unpacked_b; /* elements of a b that oneDNN reads where it lies */
} product_rule;

/* Building a primitive takes about 0.6 ms and 0.3 MiB. Two AVX-512 cores need about that long for the f32 threshold.
   Where oneDNN has instructions that at least double dnnb's rate, half as much work repays it. */
enum { MIN_F32_WORK = 1 << 27, MIN_NARROW_WORK = 1 << 26 };

/* The team meets after each matrix of a batch, which adds 20 to 45% at 2^21 multiply-adds each, and under 1% at this
 * size. */
enum { MIN_MATMUL_WORK = 1 << 24 };

/* Unless own_kernel_leads, the first row that fits decides. By the matmul benchmark on Ice Lake, dnnb leads by 10
   to 80% on products with a short side, and by up to 150% once an unpacked b has outgrown the caches, which on AVX2 it
   does at any such size. */
static const product_rule product_rules[] = {
    {DNNB_F32, HAS_AVX512, MIN_F32_WORK, 128, 1 << 20}, {DNNB_F32, HAS_AVX2, MIN_F32_WORK, 128, 0},
    {DNNB_F32, 0, MIN_F32_WORK, 128, INT64_MAX}, /* not timed */
    {DNNB_BF16, 0, MIN_NARROW_WORK, 32, INT64_MAX},     {DNNB_F16, 0, MIN_NARROW_WORK, 32, INT64_MAX},
    {DNNB_S8, 0, MIN_NARROW_WORK, 32, INT64_MAX},
};

static const product_rule *rule_for(platform on, dnnb_dtype type)
{
    for (int i = 0; i < COUNT_OF(product_rules); i++)
        if (product_rules[i].type == type && platform_has(on, product_rules[i].features))
            return &product_rules[i];
    return NULL;
}

/* oneDNN copies an f32 b into panels only if it is transposed, or if its rows are long and a power of two. */
static bool onednn_packs(plain_matrix b)
{
    const int64_t longest_unpacked_row = 256;
    return b.column_major || (b.columns > longest_unpacked_row && (b.columns & (b.columns - 1)) == 0);
}

static bool onednn_reads_well(const product_rule *rule, plain_matrix b)
{
    if (rule->max_unpacked_b == INT64_MAX || onednn_packs(b))
        return true;
    const bool rows_are_aligned = b.leading_dimension * dtype_bytes(b.type) % CACHE_LINE == 0;
    return rows_are_aligned && b.rows * b.leading_dimension <= rule->max_unpacked_b;
}

static bool onednn_keeps_up(platform on, const plain_matmul *each, double multiply_adds)
{
    const product_rule *rule = rule_for(on, each->b.type);
    const int64_t m = each->c.rows, n = each->c.columns, k = each->a.columns;
    return rule && multiply_adds >= (double)rule->min_work && (double)m * (double)n * (double)k >= MIN_MATMUL_WORK &&
           min(min(m, n), k) >= rule->min_side && onednn_reads_well(rule, each->b);
}

/* With the same instructions as oneDNN, dnnb's narrow kernels lead it, and on AMD's cores so does its AVX2 kernel for
   f32, by 4 to 30% on Zen 3. Only oneDNN has AMX. */
static bool own_kernel_leads(router by, dnnb_dtype type)
{
    const bool has_bf16 = by.own_features & CPU_FAST_AVX512_BF16;
    const bool is_amd_avx2 = (by.own_features & CPU_AMD_AVX2) && !platform_has(by.platform, HAS_AVX512);
    if (type == DNNB_F32)
        return is_amd_avx2 || by.scales_factors || (has_bf16 && by.math == DNNB_MATH_BF16);
    if (platform_has(by.platform, HAS_AMX))
        return false;
    if (type == DNNB_S8)
        return by.own_features & CPU_AVX512_VNNI;
    return by.scales_factors || (type == DNNB_BF16 && has_bf16);
}

/* No rule asks for less than MIN_NARROW_WORK. */
bool dnnb_route_considers(dnnb_route route, double multiply_adds)
{
    return route == DNNB_ROUTE_AUTO ? multiply_adds >= MIN_NARROW_WORK : route == DNNB_ROUTE_ONEDNN;
}

bool dnnb_route_matmul(router by, const plain_matmul *each, double multiply_adds)
{
    if (!dnnb_route_considers(by.route, multiply_adds) || dnnb_matmul_fault(by.platform, each))
        return false;
    if (by.route == DNNB_ROUTE_ONEDNN)
        return true;
    return !own_kernel_leads(by, each->b.type) && onednn_keeps_up(by.platform, each, multiply_adds);
}

/* dnnb's kernels are about twice as fast as oneDNN's on every CPU that has been timed. */
bool dnnb_route_softmax(dnnb_route route, const plain_softmax *problem)
{
    return route == DNNB_ROUTE_ONEDNN && !dnnb_softmax_fault(problem);
}

/* dnnb widens channels-first bf16 to f32 on the way to pairing it, which costs such layers 5 to 15%. */
static bool is_large_planar_bf16(const plain_convolution *problem)
{
    enum { BLOCK = 64, MIN_SIDE = 16 };
    const plain_image *x = &problem->x, *y = &problem->y;
    return x->type == DNNB_BF16 && !x->is_channels_last && x->channels % BLOCK == 0 && y->channels % BLOCK == 0 &&
           x->space[0] == 1 && min(x->space[1], x->space[2]) >= MIN_SIDE;
}

/* dnnb's direct method is level with oneDNN or ahead of it on other passes. Measured on Zen 5, with AVX-512 and with
   AVX2, and assumed for other x86 CPUs. docs/onednn.md has these rules as a table. */
static bool convolution_keeps_up(platform on, const plain_convolution *problem)
{
    enum { MAX_FIRST_LAYER_CHANNELS = 7, MAX_SMALL_WINDOW = 16, ONE_VECTOR = 16 };
    const plain_image *result = problem->kind == PASS_FORWARD ? &problem->y : &problem->x;
    bool windows_overlap = false;
    int64_t taps = 1;
    for (int i = 0; i < DNNB_MAX_SPATIAL_RANK; i++) {
        windows_overlap |= problem->w.space[i] > problem->stride[i];
        taps *= problem->w.space[i];
    }
    if (problem->kind == PASS_WEIGHTS || taps == 1 || result->channels < ONE_VECTOR)
        return false;
    if (!platform_has(on, HAS_AVX2)) /* not timed */
        return windows_overlap;
    if (is_large_planar_bf16(problem))
        return true;
    /* Its generated code spends less between two short sums, and on a tile that is one vector wide. */
    if (problem->kind == PASS_FORWARD && problem->x.channels <= MAX_FIRST_LAYER_CHANNELS)
        return taps <= MAX_SMALL_WINDOW;
    return platform_has(on, HAS_AVX512) && result->is_channels_last && result->channels == ONE_VECTOR &&
           windows_overlap;
}

bool dnnb_route_convolution(router by, const plain_convolution *problem, bool own_is_winograd)
{
    if (by.route == DNNB_ROUTE_OWN || dnnb_convolution_fault(by.platform, problem))
        return false;
    if (by.route == DNNB_ROUTE_ONEDNN)
        return true;
    const bool has_matrix_unit =
        problem->x.type == DNNB_BF16 && problem->y.type == DNNB_BF16 && platform_has(by.platform, HAS_AMX);
    return has_matrix_unit || (!own_is_winograd && convolution_keeps_up(by.platform, problem));
}

/* Away from x86, what calls itself gemm:jit is the reference code too. */
static bool is_scalar(platform on, const char *name)
{
    return strstr(name, "ref") || (!platform_has(on, HAS_SSE41) && strstr(name, "gemm:jit"));
}

bool dnnb_route_implementation(router by, const implementation *offered)
{
    if (dnnb_implementation_fault(by.platform, offered))
        return false;
    return by.route == DNNB_ROUTE_ONEDNN || !is_scalar(by.platform, offered->name);
}

bool dnnb_route_convolution_implementation(router by, const implementation *offered)
{
    return !dnnb_implementation_fault(by.platform, offered) && !is_scalar(by.platform, offered->name);
}

dnnb_route dnnb_route_of(const dnnb_stream *stream)
{
    return dnnb_onednn_is_callable(stream) ? stream->route : DNNB_ROUTE_OWN;
}

router dnnb_router(const dnnb_stream *stream)
{
    return (router){.route = dnnb_route_of(stream),
                    .platform = dnnb_platform(),
                    .own_features = dnnb_cpu()->features,
                    .math = stream->math,
                    .scales_factors = permits_fast_math(stream->math) && dnnb_gains_from_scaling()};
}
