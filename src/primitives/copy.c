/* dnnb_copy: staging, with nothing done in between. */
#include <dnnb/copy.h>

#include "primitives/frame/check.h"
#include "primitives/frame/elementwise.h"

ASSERT_NO_PADDING(dnnb_copy_options, 3, 0);

/* The narrowest work type that holds every value of both tensors. */
static arithmetic copy_arithmetic(dnnb_dtype x, dnnb_dtype y, double alpha, double beta)
{
    if (!fits_f32(alpha) || !fits_f32(beta))
        return IN_F64;
    if (alpha == 1 && beta == 0 && y == DNNB_S32 && !dtype_is_floating(x))
        return IN_S32;
    return x == DNNB_F64 || x == DNNB_S32 || y == DNNB_F64 || y == DNNB_S32 ? IN_F64 : IN_F32;
}

dnnb_status dnnb_run_copy(dnnb_stream *stream, dnnb_input x, dnnb_output y, double alpha, double beta)
{
    static const float zero = 0;
    dnnb_desc scalar;
    if (alpha == 0) {
        TRY(dnnb_desc_init(&scalar, DNNB_F32, 0, NULL, NULL));
        x = dnnb_in(&scalar, &zero);
        alpha = 1;
    }
    const arithmetic kind = copy_arithmetic(x.desc->type, y.desc->type, alpha, beta);
    const elementwise_output out = {.tensor = y, .alpha = alpha, .beta = beta};
    return dnnb_run_elementwise(stream, &(elementwise_job){.name = "copy",
                                                           .kernels = dnnb_kernels(kind),
                                                           .cycles_per_element = 0.25,
                                                           .inputs = 1,
                                                           .outputs = 1,
                                                           .in = &x,
                                                           .out = &out});
}

typedef struct {
    dnnb_copy_options options;
    dnnb_input x;
    dnnb_output y;
} copy_problem;

static dnnb_status check(dnnb_stream *stream, const dnnb_copy_options *given, dnnb_input x, dnnb_output y,
                         copy_problem *problem)
{
    READ_OPTIONS(dnnb_copy_options, options, given, DNNB_COPY_OPTIONS_INIT);
    CHECK_ARGUMENTS(stream, ARGUMENT(x, IN_PLACE | (options.alpha == 0 ? UNREAD : 0)), ARGUMENT(y, WRITTEN | IN_PLACE));
    if (!dnnb_broadcasts_to(x.desc, y.desc->rank, y.desc->dims))
        return FAIL(DNNB_BAD_SHAPE, "x is %s, which does not broadcast to y, %s", SHAPE(x.desc), SHAPE(y.desc));
    *problem = (copy_problem){.options = options, .x = x, .y = y};
    return DNNB_OK;
}

static dnnb_status run(dnnb_stream *stream, const copy_problem *problem)
{
    return dnnb_run_copy(stream, problem->x, problem->y, problem->options.alpha, problem->options.beta);
}

dnnb_status dnnb_copy(dnnb_stream *stream, const dnnb_copy_options *options, dnnb_input x, dnnb_output y)
{
    copy_problem problem;
    CHECK_THEN_RUN(stream, check(stream, options, x, y, &problem), run(stream, &problem));
}
