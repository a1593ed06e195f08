/* The routing of products and softmaxes, and of the code that oneDNN offers. Nothing is computed. */
#include "product/matmuls.h"

#include "kernels/cpu.h"

#include "internal/harness.h"
#include "internal/routers.h"

static const int versions[] = {V3_1, V3_2, V3_7, V3_11, V3_13_0, NEWEST};

/* Fields that are left out mean one packed, row-major f32 matrix. */
typedef struct {
    int64_t m, n, k, batch;
    dnnb_dtype type, b_type, c_type;
    bool a_transposed, b_transposed, c_transposed;
    int64_t a_padding, b_padding, c_padding;
    double beta;
} product_case;

static void lay_out(view *out, dnnb_dtype type, int64_t batch, int64_t rows, int64_t columns, bool transposed,
                    int64_t padding)
{
    const int64_t leading = (transposed ? rows : columns) + padding;
    *out = (view){.type = type};
    nest_init_single(&out->batch, batch, leading * (transposed ? columns : rows));
    nest_init_single(&out->rows, rows, transposed ? 1 : leading);
    nest_init_single(&out->columns, columns, transposed ? leading : 1);
}

static product product_of(product_case of)
{
    const dnnb_dtype type = of.type ? of.type : DNNB_F32, sum_type = dtype_is_byte(type) ? DNNB_S32 : type;
    const int64_t batch = max(of.batch, 1);
    product problem;
    lay_out(&problem.a, type, batch, of.m, of.k, of.a_transposed, of.a_padding);
    lay_out(&problem.b, of.b_type ? of.b_type : type, batch, of.k, of.n, of.b_transposed, of.b_padding);
    lay_out(&problem.c, of.c_type ? of.c_type : sum_type, batch, of.m, of.n, of.c_transposed, of.c_padding);
    product_blend(&problem, 1, of.beta);
    return problem;
}

static void check_product(const cpu *on, int version, const product *problem, verdict expected)
{
    product_matmuls matmuls;
    notes_clear();
    note("%s, oneDNN %d: %" PRId64 " of %s %" PRId64 " x %" PRId64 " x %" PRId64, on->name, version,
         problem->c.batch.size, dnnb_dtype_name(problem->a.type), problem->c.rows.size, problem->c.columns.size,
         problem->a.columns.size);
    CHECK(!dnnb_route_product(router_for(DNNB_ROUTE_OWN, on, version), problem, &matmuls));
    CHECK_EQ(dnnb_route_product(router_for(DNNB_ROUTE_ONEDNN, on, version), problem, &matmuls), expected != NEVER);
    CHECK_EQ(dnnb_route_product(router_for(DNNB_ROUTE_AUTO, on, version), problem, &matmuls), expected == BY_DEFAULT);
}

static void check_case(const cpu *on, int version, product_case of, verdict expected)
{
    const product problem = product_of(of);
    check_product(on, version, &problem, expected);
}

static void check_everywhere(product_case of, verdict expected)
{
    for (int c = 0; c < COUNT(cpus); c++)
        for (int v = 0; v < COUNT(versions); v++)
            check_case(cpus[c], versions[v], of, expected);
}

/* The product of a transformer's layer, which nothing but its type and the platform keeps from oneDNN. */
static product_case layer(dnnb_dtype type)
{
    return (product_case){.m = 512, .n = 1024, .k = 512, .type = type, .b_transposed = true};
}

/* The numbers are those of oneDNN's dnnl_types.h. */
Test(route, the_levels_after_amx_keep_its_guards)
{
    const cpu avx10_2 = {"AVX10.2", 0x201ff}, amx_2 = {"AVX10.2 with AMX", 0x22fff}, ace = {"ACE", 0xa03ff};
    product_case ragged = layer(DNNB_BF16);
    ragged.k = 510;
    product_matmuls matmuls;
    const product problem = product_of(ragged);
    CHECK(dnnb_route_product(router_for(DNNB_ROUTE_ONEDNN, &avx10_2, NEWEST), &problem, &matmuls));
    check_case(&amx_2, NEWEST, ragged, NEVER);
    check_case(&ace, NEWEST, ragged, NEVER);
    check_case(&amx_2, NEWEST, layer(DNNB_F16), BY_DEFAULT);
    check_case(&ace, NEWEST, layer(DNNB_F16), NEVER);
}

Test(route, an_unknown_level_gets_the_amx_guards_and_only_f32)
{
    const cpu unknown[] = {{"one more bit", 0x1201ff}, {"every bit", ~0U}, {"few bits", 0x100000}};
    for (const cpu *each = unknown; each < unknown + COUNT(unknown); each++) {
        CHECK(dnnb_features_of_isa(each->isa) & HAS_AMX);
        check_case(each, NEWEST, layer(DNNB_F32), BY_DEFAULT);
        check_case(each, NEWEST, layer(DNNB_BF16), NEVER);
        check_case(each, NEWEST, layer(DNNB_F16), NEVER);
        check_case(each, NEWEST, layer(DNNB_S8), NEVER);
    }
}

Test(route, large_f32_products_go_to_onednn_everywhere)
{
    check_everywhere(layer(DNNB_F32), BY_DEFAULT);
    check_everywhere((product_case){.m = 2048, .n = 2048, .k = 2048}, BY_DEFAULT);
    check_everywhere((product_case){.m = 512, .n = 512, .k = 512, .beta = 1, .a_transposed = true}, BY_DEFAULT);
    check_everywhere((product_case){.m = 512, .n = 512, .k = 512, .c_transposed = true}, BY_DEFAULT);
    check_everywhere((product_case){.m = 256, .n = 256, .k = 256, .batch = 8, .b_transposed = true}, BY_DEFAULT);
}

Test(route, small_and_thin_products_stay_everywhere)
{
    const product_case cases[] = {{.m = 8, .n = 8, .k = 8},
                                  {.m = 73, .n = 73, .k = 73},
                                  {.m = 2000, .n = 64, .k = 64},
                                  {.m = 256, .n = 256, .k = 256},
                                  {.m = 8, .n = 8192, .k = 8192},
                                  {.m = 64, .n = 50257, .k = 768, .b_transposed = true},
                                  {.m = 2, .n = 2, .k = 20000, .batch = 2},
                                  {.m = 197, .n = 197, .k = 64, .batch = 480},
                                  {.m = 128, .n = 128, .k = 128, .batch = 1000, .b_transposed = true}};
    for (int i = 0; i < COUNT(cases); i++)
        check_everywhere(cases[i], ON_REQUEST);
    check_case(&AMX, NEWEST, (product_case){.m = 2000, .n = 64, .k = 64, .type = DNNB_BF16}, ON_REQUEST);
    check_case(&AMX, NEWEST, (product_case){.m = 2000, .n = 64, .k = 64, .type = DNNB_S8}, ON_REQUEST);
}

Test(route, a_b_that_onednn_would_not_pack_stays_unless_it_is_small)
{
    const product_case fits = {.m = 788, .n = 768, .k = 768}, too_large = {.m = 512, .n = 3072, .k = 768},
                       misaligned = {.m = 1001, .n = 1003, .k = 999};
    check_case(&AVX512, NEWEST, fits, BY_DEFAULT);
    check_case(&AVX512, NEWEST, too_large, ON_REQUEST);
    check_case(&AVX512, NEWEST, misaligned, ON_REQUEST);
    check_case(&AVX2, NEWEST, fits, ON_REQUEST);
    check_case(&ARM, NEWEST, too_large, BY_DEFAULT);
}

Test(route, a_narrow_type_goes_only_where_the_cpu_has_instructions_for_it)
{
    const struct {
        const cpu *on;
        verdict int8, bf16, f16;
    } table[] = {{&ARM, NEVER, NEVER, NEVER},
                 {&AVX2, NEVER, NEVER, NEVER},
                 {&AVX2_VNNI, BY_DEFAULT, NEVER, NEVER},
                 {&AVX512, NEVER, NEVER, NEVER},
                 {&AVX512_VNNI, BY_DEFAULT, NEVER, NEVER},
                 {&AVX512_BF16, BY_DEFAULT, BY_DEFAULT, NEVER},
                 {&AMX, BY_DEFAULT, BY_DEFAULT, NEVER},
                 {&AMX_FP16, BY_DEFAULT, BY_DEFAULT, BY_DEFAULT}};
    for (int i = 0; i < COUNT(table); i++) {
        check_case(table[i].on, NEWEST, layer(DNNB_S8), table[i].int8);
        check_case(table[i].on, NEWEST, layer(DNNB_BF16), table[i].bf16);
        check_case(table[i].on, NEWEST, layer(DNNB_F16), table[i].f16);
    }
    check_case(&ARM, V3_7, layer(DNNB_F16), NEVER);
}

enum {
    OWN_VNNI = CPU_AVX512 | CPU_AVX512_VNNI,
    OWN_BF16 = OWN_VNNI | CPU_FAST_AVX512_BF16,
    OWN_AVX2_VNNI = CPU_AVX2 | CPU_AVX2_VNNI
};

/* Only the automatic route asks who is faster. */
Test(route, a_product_stays_where_dnnb_has_the_same_instructions)
{
    const struct {
        const cpu *on;
        unsigned own_features;
        dnnb_math math;
        dnnb_dtype type;
        bool goes;
    } cases[] = {
        {&AVX512_BF16, OWN_BF16, DNNB_MATH_DEFAULT, DNNB_BF16, false},
        {&AVX512_BF16, OWN_BF16, DNNB_MATH_DEFAULT, DNNB_S8, false},
        {&AVX512_VNNI, OWN_VNNI, DNNB_MATH_DEFAULT, DNNB_S8, false},
        /* f32 stays on AMD's AVX2, unless a DNNB_MAX_ISA leaves oneDNN the wider vectors. */
        {&AVX2, CPU_AVX2 | CPU_AMD_AVX2, DNNB_MATH_DEFAULT, DNNB_F32, false},
        {&AVX512_BF16, CPU_AVX2 | CPU_AMD_AVX2, DNNB_MATH_DEFAULT, DNNB_F32, true},
        /* Elsewhere it stays only where it may be rounded, and gains from that. */
        {&AVX512_BF16, OWN_BF16, DNNB_MATH_DEFAULT, DNNB_F32, true},
        {&AVX512_BF16, OWN_BF16, DNNB_MATH_BF16, DNNB_F32, false},
        {&AVX512_BF16, OWN_VNNI, DNNB_MATH_BF16, DNNB_F32, true},
        {&AVX2, CPU_AVX2, DNNB_MATH_BF16, DNNB_F32, true},
        {&ARM, 0, DNNB_MATH_BF16, DNNB_F32, true},
        /* Slow bf16 instructions, or a DNNB_MAX_ISA that hides them. */
        {&AVX512_BF16, OWN_VNNI, DNNB_MATH_BF16, DNNB_BF16, true},
        {&AVX512_BF16, CPU_AVX2, DNNB_MATH_DEFAULT, DNNB_BF16, true},
        {&AVX512_BF16, CPU_AVX2, DNNB_MATH_DEFAULT, DNNB_S8, true},
        {&AVX2_VNNI, OWN_AVX2_VNNI, DNNB_MATH_DEFAULT, DNNB_S8, true},
        /* Only oneDNN has AMX. */
        {&AMX, OWN_BF16, DNNB_MATH_BF16, DNNB_BF16, true},
        {&AMX, OWN_VNNI, DNNB_MATH_DEFAULT, DNNB_S8, true},
        {&AMX, OWN_VNNI, DNNB_MATH_BF16, DNNB_F32, true},
        {&AMX_FP16, OWN_VNNI, DNNB_MATH_BF16, DNNB_F16, true},
    };
    for (int i = 0; i < COUNT(cases); i++)
        for (dnnb_route route = DNNB_ROUTE_AUTO; route <= DNNB_ROUTE_OWN; route++) {
            notes_clear();
            note("case %d, route %s", i, route_name(route));
            router by = router_for(route, cases[i].on, NEWEST);
            by.own_features = cases[i].own_features;
            by.math = cases[i].math;
            const product problem = product_of(layer(cases[i].type));
            product_matmuls matmuls;
            CHECK_EQ(dnnb_route_product(by, &problem, &matmuls),
                     route == DNNB_ROUTE_AUTO ? cases[i].goes : route == DNNB_ROUTE_ONEDNN);
        }
}

static bool gains_from_bf16(const dnnb_stream *stream, dnnb_dtype other)
{
    return dnnb_product_gains_from_bf16(stream, dnnb_in(desc_new(other, SCALAR, NULL), NULL));
}

Test(route, a_router_takes_the_math_of_its_stream_and_the_features_in_use)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 1);
    CHECK_EQ(dnnb_router(stream).math, DNNB_MATH_DEFAULT);
    CHECK(!gains_from_bf16(stream, DNNB_BF16) && !gains_from_bf16(stream, DNNB_F32));
    CHECK_OK(dnnb_stream_set_math(stream, DNNB_MATH_BF16));
    const router by = dnnb_router(stream);
    CHECK_EQ(by.math, DNNB_MATH_BF16);
    CHECK_EQ(by.own_features, dnnb_cpu()->features);
    CHECK_EQ(gains_from_bf16(stream, DNNB_F32), (by.own_features & CPU_FAST_AVX512_BF16) != 0);
    CHECK(!gains_from_bf16(stream, DNNB_F16) && !gains_from_bf16(stream, DNNB_F64));
    scratch_release();
}

Test(route, types_that_onednn_lacks_never_go)
{
    check_everywhere(layer(DNNB_F64), NEVER);
    check_everywhere(layer(DNNB_S32), NEVER);
    check_everywhere(layer(DNNB_U8), NEVER);
    check_everywhere((product_case){.m = 512, .n = 512, .k = 512, .b_type = DNNB_BF16}, NEVER);
    check_everywhere((product_case){.m = 512, .n = 512, .k = 512, .c_type = DNNB_BF16}, NEVER);
    check_everywhere((product_case){.m = 512, .n = 512, .k = 512, .type = DNNB_S8, .c_type = DNNB_F32}, NEVER);
}

Test(route, integer_sums_that_f32_cannot_hold_never_go)
{
    product_case of = {.m = 512, .n = 512, .k = 514, .type = DNNB_U8, .b_type = DNNB_S8};
    check_case(&AVX512_VNNI, NEWEST, of, BY_DEFAULT);
    of.beta = 1;
    check_everywhere(of, NEVER);
    of.beta = 0;
    of.k++;
    check_everywhere(of, NEVER);
}

Test(route, vectors_never_go)
{
    check_everywhere((product_case){.m = 1, .n = 6, .k = 11600, .batch = 5, .b_transposed = true, .beta = 1}, NEVER);
    check_everywhere((product_case){.m = 2, .n = 2, .k = 1, .batch = 2, .b_padding = 1}, NEVER);
    check_everywhere((product_case){.m = 2, .n = 1, .k = 2, .type = DNNB_S8, .a_transposed = true, .c_padding = 1},
                     NEVER);
}

Test(route, strides_and_matrices_past_32_bit_offsets_never_go)
{
    const int64_t far = INT64_C(1) << 25, longest = (INT64_C(1) << 22) - 4;
    for (int transposed = 0; transposed < 2; transposed++) {
        check_everywhere((product_case){.m = 4, .n = 4, .k = 4, .a_transposed = transposed, .a_padding = far}, NEVER);
        check_everywhere((product_case){.m = 4, .n = 4, .k = 4, .b_transposed = transposed, .b_padding = far}, NEVER);
        check_everywhere((product_case){.m = 4, .n = 4, .k = 4, .c_transposed = transposed, .c_padding = far}, NEVER);
    }
    check_everywhere((product_case){.m = 4, .n = far, .k = 4}, NEVER);
    check_everywhere((product_case){.m = 4, .n = 4, .k = 4, .a_padding = longest}, ON_REQUEST);
    check_everywhere((product_case){.m = 128, .n = 4, .k = 4, .a_padding = longest}, NEVER);
}

Test(route, old_versions_get_no_long_sum_over_a_transposed_a)
{
    const product_case weight_gradient = {.m = 8, .n = 8, .k = 2048, .batch = 2, .a_transposed = true};
    check_case(&AVX512, V3_1, weight_gradient, NEVER);
    check_case(&AVX512, V3_2, weight_gradient, NEVER);
    check_case(&AVX512, V3_7, weight_gradient, ON_REQUEST);
}

Test(route, old_versions_get_no_odd_sum_of_halves)
{
    product_case of = {.m = 29, .n = 6, .k = 5, .type = DNNB_BF16, .b_transposed = true};
    check_case(&AVX512_BF16, V3_1, of, NEVER);
    check_case(&AVX512_BF16, NEWEST, of, ON_REQUEST);
    of.k++;
    check_case(&AVX512_BF16, V3_1, of, ON_REQUEST);
}

Test(route, amx_gets_no_padded_a_and_no_ragged_sum_where_they_go_wrong)
{
    const dnnb_dtype types[] = {DNNB_BF16, DNNB_F16, DNNB_S8};
    for (int i = 0; i < COUNT(types); i++) {
        product_case whole = layer(types[i]), padded = whole, ragged = whole;
        padded.a_padding = 8;
        ragged.k -= 16;
        check_case(&AMX_FP16, V3_7, whole, NEVER);
        check_case(&AMX_FP16, V3_11, whole, BY_DEFAULT);
        check_case(&AMX_FP16, V3_11, padded, NEVER);
        check_case(&AMX_FP16, V3_13_0, padded, NEVER);
        check_case(&AMX_FP16, NEWEST, padded, BY_DEFAULT);
        check_case(&AMX_FP16, NEWEST, ragged, types[i] == DNNB_S8 ? BY_DEFAULT : NEVER);
        check_case(&AVX512_BF16, V3_11, padded, types[i] == DNNB_F16 ? NEVER : BY_DEFAULT);
    }
}

static void ignore_block(void *context, const dnnb_block *block)
{
    (void)context, (void)block;
}

Test(route, what_onednn_cannot_express_never_goes)
{
    const product plain = product_of(layer(DNNB_F32));
    product changed[] = {plain, plain, plain, plain, plain};
    changed[0].output_kernel = ignore_block;
    changed[1].terms.end--;
    changed[2].alpha = 1e300;
    nest_init_single(&changed[3].a.rows, plain.a.rows.size, 0);
    nest_init_single(&changed[4].a.columns, plain.a.columns.size, -1);
    for (int i = 0; i < COUNT(changed); i++)
        check_product(&AVX512, NEWEST, &changed[i], NEVER);
}

Test(route, an_epilogue_goes_whole_or_leaves_its_activation_to_dnnb)
{
    static float anywhere;
    const struct {
        dnnb_dtype type;
        dnnb_activation activation;
        double beta;
        verdict expected;
        bool saves_z, activates_after;
    } cases[] = {{DNNB_F32, DNNB_ACTIVATION_TANH, 1, BY_DEFAULT, false, false},
                 {DNNB_F32, DNNB_ACTIVATION_RELU, 0, BY_DEFAULT, false, true},
                 {DNNB_F32, DNNB_ACTIVATION_TANH, 1, BY_DEFAULT, true, true},
                 {DNNB_F32, DNNB_ACTIVATION_RELU, 1, NEVER, false, false},
                 {DNNB_F32, DNNB_ACTIVATION_SIGMOID, 0, BY_DEFAULT, false, true},
                 {DNNB_BF16, DNNB_ACTIVATION_TANH, 0, BY_DEFAULT, false, false},
                 {DNNB_BF16, DNNB_ACTIVATION_GELU_ERF, 0, NEVER, false, false},
                 {DNNB_BF16, DNNB_ACTIVATION_NONE, 0, NEVER, true, false}};
    for (int i = 0; i < COUNT(cases); i++) {
        product problem = product_of(layer(cases[i].type));
        epilogue steps = {.activation.kind = cases[i].activation, .z = problem.c};
        steps.z.data = cases[i].saves_z ? &anywhere : NULL;
        problem.epilogue = &steps;
        problem.beta = cases[i].beta;
        check_product(&AVX512_BF16, NEWEST, &problem, cases[i].expected);
        product_matmuls matmuls;
        if (dnnb_route_product(router_for(DNNB_ROUTE_AUTO, &AVX512_BF16, NEWEST), &problem, &matmuls))
            CHECK_EQ(matmuls.activates_after, cases[i].activates_after);
    }
}

Test(route, softmax_goes_only_on_request)
{
    const struct {
        arithmetic kind;
        int terms, queries;
        verdict expected;
    } cases[] = {{IN_F32, 4096, 0, ON_REQUEST}, {IN_F32, 4097, 0, NEVER}, {IN_F64, 8, 0, NEVER}, {IN_F32, 8, 8, NEVER}};
    for (int i = 0; i < COUNT(cases); i++) {
        const plain_softmax job = {dnnb_kernels(cases[i].kind)->type, cases[i].terms, cases[i].queries};
        for (dnnb_route route = DNNB_ROUTE_AUTO; route <= DNNB_ROUTE_OWN; route++)
            CHECK_EQ(dnnb_route_softmax(route, &job), route == DNNB_ROUTE_ONEDNN && cases[i].expected == ON_REQUEST);
    }
}

Test(route, the_code_that_onednn_offers_is_judged_too)
{
    const struct {
        const cpu *on;
        implementation offered;
        verdict expected;
    } cases[] = {{&AVX512, {"brg_matmul:avx512_core", DNNB_F32, 4, 1 << 20}, BY_DEFAULT},
                 {&AVX512, {"brg_matmul:avx512_core", DNNB_F32, 4, 1 << 30}, NEVER},
                 {&AVX512, {"ref:any", DNNB_F32, 1, 0}, ON_REQUEST},
                 {&AVX2, {"gemm:jit:f32", DNNB_F32, 1, 0}, BY_DEFAULT},
                 {&ARM, {"gemm:jit:f32", DNNB_F32, 1, 0}, ON_REQUEST},
                 {&ARM, {"gemm:acl", DNNB_F32, 1, 0}, BY_DEFAULT},
                 {&ARM, {"brg:sve_256", DNNB_F32, 1, 0}, BY_DEFAULT},
                 {&AVX512_BF16, {"gemm:jit", DNNB_BF16, 1, 0}, NEVER},
                 {&AVX512_BF16, {"gemm:jit:bf16", DNNB_BF16, 1, 0}, NEVER},
                 {&AVX512_BF16, {"brgemm:avx512_core_bf16", DNNB_BF16, 1, 0}, BY_DEFAULT}};
    for (int i = 0; i < COUNT(cases); i++) {
        note("%s on %s", cases[i].offered.name, cases[i].on->name);
        CHECK_EQ(dnnb_route_implementation(router_for(DNNB_ROUTE_ONEDNN, cases[i].on, NEWEST), &cases[i].offered),
                 cases[i].expected != NEVER);
        CHECK_EQ(dnnb_route_implementation(router_for(DNNB_ROUTE_AUTO, cases[i].on, NEWEST), &cases[i].offered),
                 cases[i].expected == BY_DEFAULT);
    }
}
