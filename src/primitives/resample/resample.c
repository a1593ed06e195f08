/* The resampling calls, and their checks. */
#include "primitives/resample/resample.h"

#include "frame/check.h"
#include "frame/elementwise.h"

ASSERT_NO_PADDING(dnnb_resample_options, 3 + DNNB_MAX_SPATIAL_RANK, 2);

/* Positions are counted in halves of an element, in 64 bits. */
static const int64_t MAX_SIZE = INT64_MAX / 8;

/* x and y may be their gradients. */
static dnnb_status check(dnnb_stream *stream, const dnnb_resample_options *given, argument x, argument y,
                         resample_problem *problem)
{
    READ_OPTIONS(dnnb_resample_options, options, given, DNNB_RESAMPLE_OPTIONS_INIT);
    CHECK_RANGE(options.mode, DNNB_RESAMPLE_NEAREST, DNNB_RESAMPLE_LINEAR);
    CHECK_FLAG(options.align_corners);
    CHECK_ARGUMENTS(stream, x, y);
    const dnnb_desc *of_x = x.tensor.desc, *of_y = y.tensor.desc;
    if (of_x->rank < 3 || of_x->rank > 2 + DNNB_MAX_SPATIAL_RANK)
        return FAIL(DNNB_BAD_SHAPE,
                    "%s is %s, but must be [batch, channels, space...], with 1 to 3 dimensions of space", x.name,
                    SHAPE(of_x));
    if (of_y->rank != of_x->rank || of_y->dims[0] != of_x->dims[0] || of_y->dims[1] != of_x->dims[1])
        return FAIL(DNNB_BAD_SHAPE, "%s is %s and %s is %s: only their sizes in space may differ", x.name, SHAPE(of_x),
                    y.name, SHAPE(of_y));
    if (of_x->elements == 0 && of_y->elements > 0)
        return FAIL(DNNB_BAD_SHAPE, "%s is %s, which has no values for %s, %s", x.name, SHAPE(of_x), y.name,
                    SHAPE(of_y));
    for (int i = 0; i < of_x->rank - 2; i++) {
        if (!(options.scale[i] >= 0 && isfinite(options.scale[i])))
            return FAIL(DNNB_BAD_ARGUMENT, "options.scale[%d] is %g, but must be finite and not negative", i,
                        options.scale[i]);
        if (max(of_x->dims[2 + i], of_y->dims[2 + i]) > MAX_SIZE)
            return FAIL(DNNB_TOO_LARGE, "%s is %s and %s is %s, but a size is at most %" PRId64, x.name, SHAPE(of_x),
                        y.name, SHAPE(of_y), MAX_SIZE);
    }
    problem->options = options;
    problem->beta = problem->is_backward ? options.beta_dx : options.beta;
    return DNNB_OK;
}

static dnnb_status run(dnnb_stream *stream, const resample_problem *problem)
{
    if (problem->source.desc->elements == 0 || problem->result.desc->elements == 0)
        return dnnb_run_fill(stream, problem->result, 0, problem->beta);
    return dnnb_run_resample(stream, problem);
}

dnnb_status dnnb_resample_forward(dnnb_stream *stream, const dnnb_resample_options *options, dnnb_input x,
                                  dnnb_output y)
{
    resample_problem problem = {.source = x, .result = y};
    CHECK_THEN_RUN(stream,
                   check(stream, options, ARGUMENT(x, FLOATING_ONLY), ARGUMENT(y, WRITTEN | FLOATING_ONLY), &problem),
                   run(stream, &problem));
}

dnnb_status dnnb_resample_backward(dnnb_stream *stream, const dnnb_resample_options *options, dnnb_input dy,
                                   dnnb_output dx)
{
    resample_problem problem = {.is_backward = true, .source = dy, .result = dx};
    CHECK_THEN_RUN(stream, check(stream, options, ARGUMENT(dx, GRADIENT), ARGUMENT(dy, FLOATING_ONLY), &problem),
                   run(stream, &problem));
}
