/* The softmax calls: their checks, and their tensors as rows. */
#include <dnnb/softmax.h>

#include "primitives/frame/call.h"
#include "primitives/route.h"
#include "primitives/softmax/softmax.h"

ASSERT_NO_PADDING(dnnb_softmax_options, 6, 6);

static dnnb_status check_options(const dnnb_softmax_options options)
{
    if (!(options.scale > 0 && isfinite(options.scale)))
        return FAIL(DNNB_BAD_ARGUMENT, "options.scale is %g, but must be finite and above 0", options.scale);
    CHECK_RANGE(options.mode, DNNB_SOFTMAX_AXIS, DNNB_SOFTMAX_CHANNEL);
    CHECK_RANGE(options.algorithm, DNNB_SOFTMAX_ACCURATE, DNNB_SOFTMAX_LOG);
    CHECK_FLAG(options.zero_masked_rows);
    CHECK_FLAG(options.causal);
    CHECK_RESERVED(options.reserved);
    return DNNB_OK;
}

/* The dimensions within a row become the columns. Either group may go in any order, so it goes in that of memory. */
static dnnb_status group_dimensions(const dnnb_softmax_options *options, const char *name, const dnnb_desc *desc,
                                    grouping *groups)
{
    const int rank = desc->rank;
    int first = 1;
    if (options->mode == DNNB_SOFTMAX_AXIS)
        TRY(dnnb_check_axis("options.axis", options->axis, name, desc, &first));
    else if (options->mode == DNNB_SOFTMAX_CHANNEL && rank < 2)
        return FAIL(DNNB_BAD_SHAPE, "%s is %s, but DNNB_SOFTMAX_CHANNEL needs a dimension 1", name, SHAPE(desc));
    first = (int)min(first, rank);
    const int end = options->mode == DNNB_SOFTMAX_INSTANCE ? rank : (int)min(first + 1, rank);
    if (options->causal && (rank < 2 || first != rank - 1))
        return FAIL(DNNB_BAD_ARGUMENT,
                    "options.causal needs the last of at least two axes, but %s is %s and its rows "
                    "start at axis %d",
                    name, SHAPE(desc), first);
    *groups = (grouping){.rows = axes_outside(first, end, rank), .columns = axes_between(first, end)};
    if (!options->causal)
        dnnb_axes_sort(&groups->rows, desc->strides);
    dnnb_axes_sort(&groups->columns, desc->strides);
    return DNNB_OK;
}

/* tensors are the job's inputs and then its output. */
static dnnb_status run(dnnb_stream *stream, const dnnb_softmax_options *options, bool log, int inputs,
                       const dnnb_input *tensors)
{
    const bool is_backward = inputs == 2;
    const dnnb_desc *lead = tensors[inputs - 1].desc; /* x or y */
    grouping groups;
    TRY(check_options(*options));
    TRY(group_dimensions(options, is_backward ? "y" : "x", lead, &groups));
    if (lead->elements == 0)
        return DNNB_OK;

    const softmax_rule rule = {options->scale, log || options->algorithm == DNNB_SOFTMAX_LOG,
                               options->zero_masked_rows};
    row_job job = {.inputs = inputs,
                   .alpha = options->alpha,
                   .beta = is_backward ? options->beta_dx : options->beta,
                   .context = &rule};
    bool needs_f64 = !scale_fits_f32(rule.scale);
    view views[MAX_TILE_INPUTS];
    for (int i = 0; i <= inputs; i++) {
        dnnb_view_init(&views[i], tensors[i], lead->rank, lead->dims, &groups);
        *(i < inputs ? &job.in[i] : &job.out) = view_matrix(&views[i], 0);
        needs_f64 |= views[i].type == DNNB_F64;
    }
    job.kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32);
    if (options->causal) {
        job.queries = lead->dims[lead->rank - 2];
        job.causal_offset = clamp(options->causal_offset, -job.queries, lead->dims[lead->rank - 1]);
    }
    (is_backward ? dnnb_softmax_backward_steps : dnnb_softmax_forward_steps)(&job);

    bool done = false;
    if (dnnb_route_softmax(dnnb_router(stream), &job))
        TRY(dnnb_softmax_on_onednn(stream, &job, &done));
    return done ? DNNB_OK : dnnb_run_rows(stream, &job, all_rows(&job));
}

static dnnb_status forward(dnnb_stream *stream, const dnnb_softmax_options *given, bool log, dnnb_input x,
                           dnnb_output y)
{
    READ_OPTIONS(dnnb_softmax_options, options, given, DNNB_SOFTMAX_OPTIONS_INIT);
    CHECK_ARGUMENTS(stream, ARGUMENT(x, IN_PLACE), ARGUMENT(y, WRITTEN | IN_PLACE));
    CHECK_SAME_SHAPE(y, x);
    return run(stream, &options, log, 1, (dnnb_input[]){x, as_input(y)});
}

static dnnb_status backward(dnnb_stream *stream, const dnnb_softmax_options *given, bool log, dnnb_input y,
                            dnnb_input dy, dnnb_output dx)
{
    READ_OPTIONS(dnnb_softmax_options, options, given, DNNB_SOFTMAX_OPTIONS_INIT);
    CHECK_ARGUMENTS(stream, ARGUMENT(y, IN_PLACE), ARGUMENT(dy, IN_PLACE), ARGUMENT(dx, GRADIENT | IN_PLACE));
    CHECK_SAME_SHAPE(dy, y);
    CHECK_SAME_SHAPE(dx, y);
    return run(stream, &options, log, 2, (dnnb_input[]){dy, y, as_input(dx)});
}

dnnb_status dnnb_softmax_forward(dnnb_stream *stream, const dnnb_softmax_options *options, dnnb_input x, dnnb_output y)
{
    TRY(dnnb_call_begin(__func__, &stream));
    return dnnb_call_end(stream, forward(stream, options, false, x, y));
}

dnnb_status dnnb_softmax_backward(dnnb_stream *stream, const dnnb_softmax_options *options, dnnb_input y, dnnb_input dy,
                                  dnnb_output dx)
{
    TRY(dnnb_call_begin(__func__, &stream));
    return dnnb_call_end(stream, backward(stream, options, false, y, dy, dx));
}

dnnb_status dnnb_logsoftmax_forward(dnnb_stream *stream, const dnnb_softmax_options *options, dnnb_input x,
                                    dnnb_output y)
{
    TRY(dnnb_call_begin(__func__, &stream));
    return dnnb_call_end(stream, forward(stream, options, true, x, y));
}

dnnb_status dnnb_logsoftmax_backward(dnnb_stream *stream, const dnnb_softmax_options *options, dnnb_input y,
                                     dnnb_input dy, dnnb_output dx)
{
    TRY(dnnb_call_begin(__func__, &stream));
    return dnnb_call_end(stream, backward(stream, options, true, y, dy, dx));
}
