/* dnnb_sum: a contraction with one operand. */
#include <dnnb/copy.h>

#include "frame/check.h"
#include "product/indices.h"

dnnb_status dnnb_run_sum(dnnb_stream *stream, dnnb_input x, dnnb_output y, double alpha, double beta)
{
    index_map map = {0};
    for (int axis = 0; axis < x.desc->rank; axis++) {
        const int64_t size = x.desc->dims[axis];
        index_append(&map, size, axis_bit(axis), 0, broadcast_bit(y.desc, axis - x.desc->rank + y.desc->rank, size));
    }
    return dnnb_contract(stream, &map, x, DNNB_NO_INPUT, y, alpha, beta);
}

typedef struct {
    dnnb_sum_options options;
    dnnb_input x;
    dnnb_output y;
} sum_problem;

static dnnb_status check(dnnb_stream *stream, const dnnb_sum_options *given, dnnb_input x, dnnb_output y,
                         sum_problem *problem)
{
    READ_OPTIONS(dnnb_sum_options, options, given, DNNB_SUM_OPTIONS_INIT);
    CHECK_ARGUMENTS(stream, ARGUMENT(x, IN_PLACE | (options.alpha == 0 ? UNREAD : 0)), ARGUMENT(y, WRITTEN | IN_PLACE));
    CHECK_RESERVED(options.truncates);
    CHECK_BROADCAST(y, x);
    *problem = (sum_problem){.options = options, .x = x, .y = y};
    return DNNB_OK;
}

static dnnb_status run(dnnb_stream *stream, const sum_problem *problem)
{
    return dnnb_run_sum(stream, problem->x, problem->y, problem->options.alpha, problem->options.beta);
}

dnnb_status dnnb_sum(dnnb_stream *stream, const dnnb_sum_options *options, dnnb_input x, dnnb_output y)
{
    sum_problem problem;
    CHECK_THEN_RUN(stream, check(stream, options, x, y, &problem), run(stream, &problem));
}
