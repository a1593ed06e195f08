/* The fast methods, and oneDNN, may multiply one factor with the zeros around the other: w, or in the weights pass dy.
   That is harmless unless the factor holds an infinity or a NaN. Then the pass is run so that it skips the padding.
   Some of oneDNN's bf16 kernels multiply either factor with a zero.

   Such a term would leave a NaN in the result. So whichever of the two is smaller is searched: the factor before the
   pass, or the result after it. */
#include <math.h>

#include "primitives/convolution/pass.h"
#include "product/indices.h"

/* A result that is blended must also be saved beforehand, which reads and writes it once more. */
enum { TOUCHES_OF_A_BLENDED_RESULT = 3 };

/* A sum that overflows gives a false alarm, which costs only time. */
static dnnb_status has_finite_sum(dnnb_stream *stream, const image *of, bool *is_finite)
{
    const char *kernel = stream->own_kernel;
    const bool is_f64 = of->type == DNNB_F64;
    union {
        float narrow;
        double wide;
    } sum;
    dnnb_desc terms, scalar;
    TRY(dnnb_describe_image(of, &terms));
    TRY(dnnb_describe(&scalar, is_f64 ? DNNB_F64 : DNNB_F32, 0, NULL, NULL));
    TRY(dnnb_run_sum(stream, dnnb_in(&terms, of->data), dnnb_out(&scalar, &sum), 1, 0));
    *is_finite = is_f64 ? isfinite(sum.wide) : isfinite(sum.narrow);
    stream->own_kernel = kernel;
    return DNNB_OK;
}

typedef struct {
    const image *first, *second; /* the second may be NULL */
} suspects;

static dnnb_status are_finite(dnnb_stream *stream, suspects suspected, bool *is_finite)
{
    TRY(has_finite_sum(stream, suspected.first, is_finite));
    return *is_finite && suspected.second ? has_finite_sum(stream, suspected.second, is_finite) : DNNB_OK;
}

static dnnb_status run_skipping_padding(dnnb_stream *stream, convolution_pass pass)
{
    pass.skips_padding = true;
    return dnnb_run_method(stream, &pass);
}

static dnnb_status run_then_search(dnnb_stream *stream, convolution_pass pass, suspects suspected, pass_runner *run,
                                   const void *context)
{
    const image *result = result_of(&pass);
    const axis_order order = dnnb_is_channels_last(result) ? CHANNELS_LAST : CHANNELS_FIRST;
    image saved = dnnb_packed_image(NULL, result->type, result->dims, order, 0);
    if (pass.beta != 0) {
        TRY(dnnb_workspace_array(stream, WORKSPACE_UNDO, image_elements(saved.dims), dtype_bytes(saved.type),
                                 &saved.data));
        TRY(dnnb_copy_image(stream, *result, saved, 0));
    }
    TRY(run(stream, context));

    bool is_finite = false;
    TRY(has_finite_sum(stream, result, &is_finite));
    if (!is_finite)
        TRY(are_finite(stream, suspected, &is_finite));
    if (is_finite)
        return DNNB_OK;
    if (saved.data)
        TRY(dnnb_copy_image(stream, saved, *result, 0));
    return run_skipping_padding(stream, pass);
}

dnnb_status dnnb_run_minding_non_finite(dnnb_stream *stream, convolution_pass pass, bool suspects_both,
                                        pass_runner *run, const void *context)
{
    const suspects suspected = {.first = pass.kind == PASS_WEIGHTS ? &pass.y : &pass.w,
                                .second = !suspects_both           ? NULL
                                          : pass.kind == PASS_DATA ? &pass.y
                                                                   : &pass.x};
    const int64_t elements =
        image_elements(suspected.first->dims) + (suspected.second ? image_elements(suspected.second->dims) : 0);
    const int64_t touches = pass.beta != 0 ? TOUCHES_OF_A_BLENDED_RESULT : 1;
    if (image_elements(result_of(&pass)->dims) < elements / touches)
        return run_then_search(stream, pass, suspected, run, context);
    bool is_finite = false;
    TRY(are_finite(stream, suspected, &is_finite));
    return is_finite ? run(stream, context) : run_skipping_padding(stream, pass);
}
