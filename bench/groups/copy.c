/* Copies, casts, fills and bias adds: what a training step does between its products. */
#include "peers/onednn.h"

enum { SIDE = 1024 };

typedef struct {
    tensor x, y;
    dnnb_copy_options options;
} copy;

static void run_copy(const contender *self)
{
    const copy *c = self->state;
    must(dnnb_copy(self->stream, &c->options, as_input(c->x), as_output(c->y)));
}

static void compete(tensor x, tensor y, bool adds)
{
    copy c = {x, y, DNNB_COPY_OPTIONS_INIT};
    c.options.beta = adds;
    const double bytes = tensor_bytes(x) + (adds ? 2 : 1) * tensor_bytes(y);
    case_bytes(bytes);
    if (adds)
        case_accumulator(y);
    else
        case_result(y, 1);
    case_add_dnnb("dnnb", DNNB_ROUTE_AUTO, run_copy, &c);
    if (WITH_PYTORCH)
        add_pytorch_copy(x, y, adds);
    case_add_copy(bytes);
    case_run();
}

static tensor square(dnnb_dtype type)
{
    return tensor_strided(type, SHAPE(SIDE, SIDE), NULL);
}

static void run_casts_and_fills(void)
{
    static const dnnb_dtype casts[][2] = {{DNNB_U8, DNNB_U8},    {DNNB_BF16, DNNB_BF16}, {DNNB_F32, DNNB_F32},
                                          {DNNB_F32, DNNB_BF16}, {DNNB_BF16, DNNB_F32},  {DNNB_F32, DNNB_F16},
                                          {DNNB_F64, DNNB_BF16}, {DNNB_F64, DNNB_F32},   {DNNB_U8, DNNB_F32}};
    static const dnnb_dtype fills[] = {DNNB_U8, DNNB_BF16, DNNB_F32};
    for (size_t i = 0; i < COUNT(casts); i++)
        if (cpu_computes(casts[i][0]) && cpu_computes(casts[i][1]) &&
            case_begin("copy/cast/%s-%s", dnnb_dtype_name(casts[i][0]), dnnb_dtype_name(casts[i][1])))
            compete(square(casts[i][0]), square(casts[i][1]), false);
    for (size_t i = 0; i < COUNT(fills); i++)
        if (cpu_computes(fills[i]) && case_begin("copy/fill/%s", dnnb_dtype_name(fills[i])))
            compete(tensor_strided(fills[i], 0, NULL, NULL), square(fills[i]), false);
}

static void run_cases(void)
{
    run_casts_and_fills();
    if (case_begin("copy/layout/transpose"))
        compete(tensor_transposed(square(DNNB_F32)), square(DNNB_F32), false);
    if (case_begin("copy/layout/stride-2"))
        compete(tensor_strided(DNNB_F32, SHAPE(SIDE, SIDE), LIST(2L * SIDE, 2)), square(DNNB_F32), false);
    if (case_begin("copy/layout/nhwc-to-nchw"))
        compete(tensor_strided(DNNB_F32, SHAPE(8, 3, 224, 224), LIST(3L * 224 * 224, 1, 3L * 224, 3)),
                tensor_f32(SHAPE(8, 3, 224, 224)), false);
    if (case_begin("copy/bias/2048x768"))
        compete(tensor_f32(SHAPE(768)), tensor_f32(SHAPE(2048, 768)), true);
    if (case_begin("copy/bias/8x64x56x56"))
        compete(tensor_f32(SHAPE(64, 1, 1)), tensor_f32(SHAPE(8, 64, 56, 56)), true);
    if (case_begin("copy/bias/524288x3"))
        compete(tensor_f32(SHAPE(3)), tensor_f32(SHAPE(524288, 3)), true);
}

static const summary summaries[] = {{"copies, casts, fills and bias adds against PyTorch", 0, {"pytorch"}},
                                    {"copies, casts, fills and bias adds against the copy bandwidth", 0, {"copy"}}};

REGISTER_GROUP(.name = "copy", .position = 55, .run_cases = run_cases, .summaries = summaries,
               .summary_count = COUNT(summaries))
