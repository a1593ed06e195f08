/* Operations that go wrong on purpose, so that finds-faults can show that the campaign notices. Each should copy two
   elements that lie far apart. */
#include <unistd.h>

#include "support/support.h"

/* Not a multiple of a page, so that the gap before the second element is on a page that can be written. */
enum { STRIDE = (1 << 26) + 100 };

typedef enum { NO_FAULT, WRONG_VALUE, WRITE_TO_GAP, WRITE_TO_INPUT, HANG } fault;

static dnnb_status run(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    (void)stream;
    const float *x = in[0].data;
    float *y = out[0].data;
    y[0] = x[0];
    y[STRIDE] = x[STRIDE];
    switch (*(const fault *)options) {
    case NO_FAULT: break;
    case WRONG_VALUE: y[STRIDE] += 1; break;
    case WRITE_TO_GAP: y[STRIDE - 1] = 0; break;
    case WRITE_TO_INPUT: *(float *)in[0].data = 0; break;
    case HANG: pause();
    }
    return DNNB_OK;
}

static test_call call_with(fault kind)
{
    static const estimate expected[] = {{1, 0}, {2, 0}};
    tensor *x = tensor_fill_counting(tensor_strided("x", DNNB_F32, SHAPE(2), INTS(STRIDE)), 1);
    tensor *y = tensor_strided("y", DNNB_F32, SHAPE(2), INTS(STRIDE));
    return (test_call){run, scratch_copy(&kind, sizeof kind), {x}, {y}, {expected}};
}

static test_call draw_sound(void)
{
    return call_with(NO_FAULT);
}

static test_call draw_hang(void)
{
    return call_with(HANG);
}

static test_call draw_crash(void)
{
    return call_with(WRITE_TO_INPUT);
}

static test_call draw_stray(void)
{
    return call_with(WRITE_TO_GAP);
}

static test_call draw_wrong(void)
{
    return call_with(WRONG_VALUE);
}

/* The last to enlist gets seed 0. */
__attribute__((constructor)) static void enlist(void)
{
    static operation list[] = {
        {.name = "sound", .campaign = {.draw = draw_sound, .weight = 196, .reaches_onednn = true}},
        {.name = "hang", .campaign = {.draw = draw_hang, .weight = 1}},
        {.name = "crash", .campaign = {.draw = draw_crash, .weight = 1}},
        {.name = "stray", .campaign = {.draw = draw_stray, .weight = 1}},
        {.name = "wrong", .campaign = {.draw = draw_wrong, .weight = 1}},
    };
    for (int i = 0; i < COUNT(list); i++)
        operation_enlist(&list[i]);
}
