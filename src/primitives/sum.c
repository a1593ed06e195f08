/* dnnb_sum: a contraction with one operand. */
#include <dnnb/copy.h>

#include "primitives/frame/call.h"
#include "primitives/product/indices.h"

dnnb_status dnnb_run_sum(dnnb_stream *stream, dnnb_input x, dnnb_output y, double alpha, double beta)
{
    index_map map = {0};
    for (int axis = 0; axis < x.desc->rank; axis++) {
        const int64_t size = x.desc->dims[axis];
        index_append(&map, size, axis_bit(axis), 0, broadcast_bit(y.desc, axis - x.desc->rank + y.desc->rank, size));
    }
    return dnnb_contract(stream, &map, x, DNNB_NO_INPUT, y, alpha, beta);
}

static dnnb_status sum(dnnb_stream *stream, const dnnb_sum_options *given, dnnb_input x, dnnb_output y)
{
    READ_OPTIONS(dnnb_sum_options, options, given, DNNB_SUM_OPTIONS_INIT);
    CHECK_ARGUMENTS(stream, ARGUMENT(x, IN_PLACE | (options.alpha == 0 ? UNREAD : 0)), ARGUMENT(y, WRITTEN | IN_PLACE));
    if (!dnnb_broadcasts_to(y.desc, x.desc->rank, x.desc->dims))
        return FAIL(DNNB_BAD_SHAPE, "y is %s, which does not broadcast to x, %s", SHAPE(y.desc), SHAPE(x.desc));
    return dnnb_run_sum(stream, x, y, options.alpha, options.beta);
}

dnnb_status dnnb_sum(dnnb_stream *stream, const dnnb_sum_options *options, dnnb_input x, dnnb_output y)
{
    TRY(dnnb_call_begin(__func__, &stream));
    return dnnb_call_end(stream, sum(stream, options, x, y));
}
