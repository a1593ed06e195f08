/* A convolution and a product, which must be right and run on oneDNN. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include <dnnb/dnnb.h>

enum { SAMPLES = 2, INPUTS = 512, OUTPUTS = 1024, SIDE = 3, PIXELS = SIDE * SIDE };

static float ones[OUTPUTS * INPUTS * PIXELS], result[OUTPUTS * OUTPUTS];

static bool ran_on_onednn(dnnb_status status)
{
    fprintf(stderr, "dnnb: %s\n", status == DNNB_OK ? dnnb_stream_last_kernel(NULL) : dnnb_last_error());
    return status == DNNB_OK && strncmp(dnnb_stream_last_kernel(NULL), "onednn:", strlen("onednn:")) == 0;
}

static dnnb_desc *describe(int rank, const int64_t *dims)
{
    dnnb_desc *desc = NULL;
    dnnb_desc_create(&desc, DNNB_F32, rank, dims, NULL);
    return desc;
}

static bool convolves(void)
{
    dnnb_convolution_options options = DNNB_CONVOLUTION_OPTIONS_INIT;
    for (int i = 0; i < 2; i++)
        options.padding_before[i] = options.padding_after[i] = 1;
    const dnnb_desc *x = describe(4, (int64_t[]){SAMPLES, INPUTS, SIDE, SIDE});
    const dnnb_desc *w = describe(4, (int64_t[]){OUTPUTS, INPUTS, SIDE, SIDE});
    const dnnb_desc *y = describe(4, (int64_t[]){SAMPLES, OUTPUTS, SIDE, SIDE});
    bool is_right = ran_on_onednn(dnnb_convolution_forward(NULL, &options, dnnb_in(x, ones), dnnb_in(w, ones),
                                                           DNNB_NO_INPUT, dnnb_out(y, result), DNNB_NO_OUTPUT));
    const int taps_inside[PIXELS] = {4, 6, 4, 6, 9, 6, 4, 6, 4};
    for (int i = 0; i < SAMPLES * OUTPUTS * PIXELS; i++)
        is_right &= result[i] == (float)(INPUTS * taps_inside[i % PIXELS]);
    return is_right;
}

static bool multiplies(void)
{
    enum { SIZE = 200 };
    const dnnb_desc *square = describe(2, (int64_t[]){SIZE, SIZE});
    bool is_right = ran_on_onednn(
        dnnb_matmul_forward(NULL, NULL, dnnb_in(square, ones), dnnb_in(square, ones), dnnb_out(square, result)));
    for (int i = 0; i < SIZE * SIZE; i++)
        is_right &= result[i] == SIZE;
    return is_right;
}

bool check_dnnb(void)
{
    for (int i = 0; i < OUTPUTS * INPUTS * PIXELS; i++)
        ones[i] = 1;
    return dnnb_stream_set_route(NULL, DNNB_ROUTE_ONEDNN) == DNNB_OK && convolves() && multiplies();
}
