/* The routing of convolutions. Nothing is computed. */
#include "internal/routers.h"

#include "internal/harness.h"

/* A channels-last square layer on 20 pixels, padded by half its window. */
static plain_convolution convolution_of(convolution_pass_kind kind, dnnb_dtype type, int64_t in, int64_t taps,
                                        int64_t stride)
{
    enum { SIZE = 20, OUT = 64 };
    const int64_t padding = taps / 2, outputs = (SIZE + 2 * padding - taps) / stride + 1;
    const int64_t after = (outputs - 1) * stride + taps - padding - SIZE;
    return (plain_convolution){.kind = kind,
                               .x = {type, 8, in, {1, SIZE, SIZE}, true},
                               .w = {type, OUT, in, {1, taps, taps}, true},
                               .y = {type, 8, OUT, {1, outputs, outputs}, true},
                               .stride = {1, stride, stride},
                               .dilation = {1, 1, 1},
                               .padding_before = {0, padding, padding},
                               .padding_after = {0, after, after}};
}

static void check_convolution(const cpu *on, plain_convolution problem, bool own_is_winograd, verdict expected)
{
    notes_clear();
    note("%s: pass %d in %s, %" PRId64 " channels, %" PRId64 " taps", on->name, problem.kind,
         dnnb_dtype_name(problem.x.type), problem.x.channels, problem.w.space[1]);
    CHECK(!dnnb_route_convolution(router_for(DNNB_ROUTE_OWN, on, NEWEST), &problem, own_is_winograd));
    CHECK_EQ(dnnb_route_convolution(router_for(DNNB_ROUTE_ONEDNN, on, NEWEST), &problem, own_is_winograd),
             expected != NEVER);
    CHECK_EQ(dnnb_route_convolution(router_for(DNNB_ROUTE_AUTO, on, NEWEST), &problem, own_is_winograd),
             expected == BY_DEFAULT);
}

Test(route, dense_convolutions_go_where_they_are_faster)
{
    for (int c = 0; c < COUNT(cpus); c++) {
        const cpu *on = cpus[c];
        const verdict if_not_timed = on == &ARM ? BY_DEFAULT : ON_REQUEST;
        check_convolution(on, convolution_of(PASS_FORWARD, DNNB_F32, 64, 3, 2), false, if_not_timed);
        check_convolution(on, convolution_of(PASS_DATA, DNNB_F32, 64, 3, 2), false, if_not_timed);
        check_convolution(on, convolution_of(PASS_WEIGHTS, DNNB_F32, 64, 3, 2), false, ON_REQUEST);
        check_convolution(on, convolution_of(PASS_FORWARD, DNNB_F32, 64, 3, 1), true, ON_REQUEST);
        check_convolution(on, convolution_of(PASS_FORWARD, DNNB_F32, 64, 1, 1), false, ON_REQUEST);
        check_convolution(on, convolution_of(PASS_FORWARD, DNNB_F32, 3, 3, 2), false, BY_DEFAULT);
        check_convolution(on, convolution_of(PASS_FORWARD, DNNB_F32, 3, 7, 2), false, if_not_timed);
        check_convolution(on, convolution_of(PASS_DATA, DNNB_F32, 3, 3, 2), false, ON_REQUEST);
        check_convolution(on, convolution_of(PASS_FORWARD, DNNB_F16, 64, 3, 2), false, NEVER);
    }
    check_convolution(&AVX512, convolution_of(PASS_FORWARD, DNNB_BF16, 64, 3, 1), false, NEVER);
    check_convolution(&AVX512_BF16, convolution_of(PASS_FORWARD, DNNB_BF16, 4, 3, 1), false, BY_DEFAULT);
    check_convolution(&AMX, convolution_of(PASS_FORWARD, DNNB_BF16, 64, 1, 1), true, BY_DEFAULT);
    CHECK(!dnnb_route_considers(DNNB_ROUTE_AUTO, 0x1p25) && dnnb_route_considers(DNNB_ROUTE_AUTO, 0x1p26));
}

Test(route, onednn_gets_channels_last_results_of_one_wide_vector)
{
    plain_convolution narrow = convolution_of(PASS_DATA, DNNB_F32, 16, 3, 1);
    check_convolution(&AVX512, narrow, false, BY_DEFAULT);
    check_convolution(&AVX2, narrow, false, ON_REQUEST);
    check_convolution(&AVX512, convolution_of(PASS_DATA, DNNB_F32, 32, 3, 1), false, ON_REQUEST);
    narrow.x.is_channels_last = narrow.y.is_channels_last = false;
    check_convolution(&AVX512, narrow, false, ON_REQUEST);
}

Test(route, onednn_gets_large_channels_first_layers_of_bf16)
{
    for (int kind = PASS_FORWARD; kind <= PASS_WEIGHTS; kind++) {
        plain_convolution layer = convolution_of((convolution_pass_kind)kind, DNNB_BF16, 64, 3, 1);
        check_convolution(&AVX512_BF16, layer, false, ON_REQUEST);
        layer.x.is_channels_last = layer.y.is_channels_last = false;
        check_convolution(&AVX512_BF16, layer, false, kind == PASS_WEIGHTS ? ON_REQUEST : BY_DEFAULT);
    }
}

Test(route, unusual_convolutions_go_only_where_the_campaign_has_run_and_reference_code_nowhere)
{
    plain_convolution dilated = convolution_of(PASS_FORWARD, DNNB_F32, 64, 3, 2), overpadded = dilated;
    dilated.dilation[2] = 2;
    overpadded.padding_before[1] = 3;
    for (int c = 0; c < COUNT(cpus); c++) {
        const bool is_untried = cpus[c] == &ARM || cpus[c] == &AMX || cpus[c] == &AMX_FP16;
        const verdict if_covered = is_untried ? NEVER : ON_REQUEST;
        check_convolution(cpus[c], dilated, false, if_covered);
        check_convolution(cpus[c], convolution_of(PASS_FORWARD, DNNB_F32, 17, 3, 2), false, if_covered);
        check_convolution(cpus[c], convolution_of(PASS_WEIGHTS, DNNB_BF16, 64, 3, 2), false,
                          cpus[c] == &AVX512_BF16 ? ON_REQUEST : NEVER);
        check_convolution(cpus[c], overpadded, false, NEVER);
        CHECK(!dnnb_route_convolution_implementation(router_for(DNNB_ROUTE_ONEDNN, cpus[c], NEWEST),
                                                     &(implementation){"ref:any", DNNB_F32, 1, 0}));
    }
}

Test(route, the_first_brgemm_convolution_for_avx2_is_declined)
{
    const implementation brgemm = {"brgconv:avx2", DNNB_F32, 1, 0}, direct = {"jit:avx2", DNNB_F32, 1, 0};
    CHECK(!dnnb_route_convolution_implementation(router_for(DNNB_ROUTE_ONEDNN, &AVX2, V3_1), &brgemm));
    CHECK(dnnb_route_convolution_implementation(router_for(DNNB_ROUTE_ONEDNN, &AVX2, V3_1), &direct));
    CHECK(dnnb_route_convolution_implementation(router_for(DNNB_ROUTE_ONEDNN, &AVX2, V3_2), &brgemm));
}
