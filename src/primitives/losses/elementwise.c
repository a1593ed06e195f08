/* The losses that have a term for each element: mean squared error and binary cross-entropy. */
#include <dnnb/losses.h>

#include "frame/check.h"
#include "frame/elementwise.h"
#include "kernels/functions.h"

ASSERT_NO_PADDING(dnnb_mean_squared_error_options, 5, 2);

enum { X, TARGETS, WEIGHTS, POSITIVE_WEIGHTS, DLOSS, INPUTS };
enum { LOSS, DX, DTARGETS, OUTPUTS };

/* A call of either pass. The tensors that it does not have are absent. */
typedef struct {
    loss_kind kind;
    bool is_backward;
    dnnb_mean_squared_error_options options;
    dnnb_input in[INPUTS];
    dnnb_output out[OUTPUTS];
} loss_call;

/* The job's context. The frame has only the tensors that are present and have an element for each loss. */
typedef struct {
    const loss_call *call;
    int input_number[INPUTS], output_number[OUTPUTS]; /* in the job, or -1 */
    double scale;
} loss_job;

static void *row_in(const plane *planes, int number, int64_t row, dnnb_dtype type)
{
    return number < 0 ? NULL : advance(planes[number].data, row * planes[number].stride, type);
}

static void apply(const elementwise_job *job, const elementwise_tile *tile)
{
    const loss_job *of = job->context;
    const int *in = of->input_number, *out = of->output_number;
    const dnnb_dtype type = tile->halves ? tile->halves : job->kernels->type;
    for (int64_t row = 0; row < tile->place.rows; row++) {
        const loss_line line = {.count = tile->place.columns,
                                .type = type,
                                .x = row_in(tile->in, in[X], row, type),
                                .targets = row_in(tile->in, in[TARGETS], row, type),
                                .weights = row_in(tile->in, in[WEIGHTS], row, type),
                                .positive_weights = row_in(tile->in, in[POSITIVE_WEIGHTS], row, type),
                                .dloss = row_in(tile->in, in[DLOSS], row, type),
                                .losses = row_in(tile->out, out[LOSS], row, type),
                                .dx = row_in(tile->out, out[DX], row, type),
                                .dtargets = row_in(tile->out, out[DTARGETS], row, type),
                                .scale = of->scale};
        if (of->call->is_backward)
            job->kernels->functions->loss_gradients(&line, of->call->kind);
        else
            *tile->total += job->kernels->functions->losses(&line, of->call->kind);
    }
}

static double value_of_scalar(dnnb_input scalar)
{
    const kernel_table *kernels = dnnb_kernels(IN_F64);
    double value = 1;
    if (scalar.desc)
        kernels->load(&(strided_block){(void *)scalar.data, scalar.desc->type, 1, 1, 1, 1},
                      as_panels(kernels, (plane){&value, 1}));
    return value;
}

static bool needs_f64(const loss_call *call, double scale)
{
    const dnnb_mean_squared_error_options *options = &call->options;
    return ANY_IS_F64(call->in[X].desc, call->in[TARGETS].desc, call->in[WEIGHTS].desc, call->in[POSITIVE_WEIGHTS].desc,
                      call->in[DLOSS].desc, call->out[LOSS].desc, call->out[DX].desc, call->out[DTARGETS].desc) ||
           !fits_f32(scale) || !fits_f32(options->beta) || !fits_f32(options->beta_dx) ||
           !fits_f32(options->beta_dtargets);
}

static dnnb_status run(dnnb_stream *stream, const loss_call *call)
{
    const dnnb_mean_squared_error_options *options = &call->options;
    const bool reduces = options->reduction != DNNB_REDUCTION_NONE;
    const double divisor = options->reduction == DNNB_REDUCTION_MEAN ? (double)call->in[X].desc->elements : 1;
    loss_job of = {.call = call, .scale = options->alpha / divisor * (reduces ? value_of_scalar(call->in[DLOSS]) : 1)};
    dnnb_input in[INPUTS];
    elementwise_output out[OUTPUTS];
    double total = 0;
    elementwise_job job = {.name = call->kind == LOSS_SQUARED_ERROR ? "mean_squared_error"
                                                                    : "binary_cross_entropy_with_logits",
                           .kernels = dnnb_kernels(needs_f64(call, of.scale) ? IN_F64 : IN_F32),
                           .cycles_per_element = call->kind == LOSS_SQUARED_ERROR ? 0.4 : 2,
                           .in = in,
                           .out = out,
                           .takes_halves = true,
                           .has_one_pass = true,
                           .total = reduces && !call->is_backward ? &total : NULL,
                           .apply = apply,
                           .context = &of};
    for (int i = 0; i < INPUTS; i++) {
        of.input_number[i] = call->in[i].desc && !(i == DLOSS && reduces) ? job.inputs++ : -1;
        if (of.input_number[i] >= 0)
            in[of.input_number[i]] = call->in[i];
    }
    const double betas[OUTPUTS] = {options->beta, options->beta_dx, options->beta_dtargets};
    for (int i = 0; i < OUTPUTS; i++) {
        of.output_number[i] = call->out[i].desc && !(i == LOSS && reduces) ? job.outputs++ : -1;
        if (of.output_number[i] >= 0)
            out[of.output_number[i]] = (elementwise_output){call->out[i], i == LOSS ? options->alpha : 1, betas[i]};
    }
    if (job.outputs > 0 || job.total)
        TRY(dnnb_run_elementwise(stream, &job));
    if (job.total)
        TRY(dnnb_run_fill(stream, call->out[LOSS], options->alpha * (total / divisor), options->beta));
    stream->own_kernel = job.name;
    return DNNB_OK;
}

/* The call comes with its tensors. */
static dnnb_status check(dnnb_stream *stream, const dnnb_mean_squared_error_options *given, loss_call *call)
{
    const dnnb_input x = call->in[X], targets = call->in[TARGETS], weights = call->in[WEIGHTS],
                     positive_weights = call->in[POSITIVE_WEIGHTS], dloss = call->in[DLOSS];
    const dnnb_output loss = call->out[LOSS], dx = call->out[DX], dtargets = call->out[DTARGETS];
    dnnb_mean_squared_error_options options = DNNB_MEAN_SQUARED_ERROR_OPTIONS_INIT;
    TRY(dnnb_read_options("options", given, &options, sizeof options,
                          call->kind == LOSS_SQUARED_ERROR ? "DNNB_MEAN_SQUARED_ERROR_OPTIONS_INIT"
                                                           : "DNNB_BINARY_CROSS_ENTROPY_WITH_LOGITS_OPTIONS_INIT"));
    CHECK_RANGE(options.reduction, DNNB_REDUCTION_NONE, DNNB_REDUCTION_MEAN);
    CHECK_RESERVED(options.reserved);
    call->options = options;
    CHECK_ARGUMENTS(stream, ARGUMENT(x, FLOATING_ONLY | IN_PLACE), ARGUMENT(targets, 0),
                    ARGUMENT(weights, FLOATING_ONLY | OPTIONAL), ARGUMENT(positive_weights, FLOATING_ONLY | OPTIONAL),
                    ARGUMENT(dloss, FLOATING_ONLY | OPTIONAL),
                    ARGUMENT(loss, WRITTEN | FLOATING_ONLY | (call->is_backward ? OPTIONAL : 0)),
                    ARGUMENT(dx, GRADIENT | OPTIONAL | IN_PLACE), ARGUMENT(dtargets, GRADIENT | OPTIONAL));
    CHECK_SAME_SHAPE(targets, x);
    CHECK_BROADCAST(weights, x);
    CHECK_BROADCAST(positive_weights, x);
    const int loss_rank = options.reduction == DNNB_REDUCTION_NONE ? x.desc->rank : 0;
    TRY(dnnb_fit_shape(stream, "loss", &call->out[LOSS].desc, loss_rank, x.desc->dims));
    TRY(dnnb_fit_shape(stream, "dloss", &call->in[DLOSS].desc, loss_rank, x.desc->dims));
    CHECK_SAME_SHAPE(dx, x);
    CHECK_SAME_SHAPE(dtargets, targets);
    return DNNB_OK;
}

dnnb_status dnnb_mean_squared_error_forward(dnnb_stream *stream, const dnnb_mean_squared_error_options *options,
                                            dnnb_input x, dnnb_input targets, dnnb_output loss)
{
    loss_call call = {.kind = LOSS_SQUARED_ERROR, .in = {x, targets}, .out = {loss}};
    CHECK_THEN_RUN(stream, check(stream, options, &call), run(stream, &call));
}

dnnb_status dnnb_mean_squared_error_backward(dnnb_stream *stream, const dnnb_mean_squared_error_options *options,
                                             dnnb_input x, dnnb_input targets, dnnb_input dloss, dnnb_output dx,
                                             dnnb_output dtargets)
{
    loss_call call = {.kind = LOSS_SQUARED_ERROR,
                      .is_backward = true,
                      .in = {x, targets, [DLOSS] = dloss},
                      .out = {[DX] = dx, dtargets}};
    CHECK_THEN_RUN(stream, check(stream, options, &call), run(stream, &call));
}

dnnb_status dnnb_binary_cross_entropy_with_logits_forward(dnnb_stream *stream,
                                                          const dnnb_binary_cross_entropy_with_logits_options *options,
                                                          dnnb_input x, dnnb_input targets, dnnb_input weights,
                                                          dnnb_input positive_weights, dnnb_output loss)
{
    loss_call call = {.kind = LOSS_BINARY_CROSS_ENTROPY, .in = {x, targets, weights, positive_weights}, .out = {loss}};
    CHECK_THEN_RUN(stream, check(stream, options, &call), run(stream, &call));
}

dnnb_status dnnb_binary_cross_entropy_with_logits_backward(dnnb_stream *stream,
                                                           const dnnb_binary_cross_entropy_with_logits_options *options,
                                                           dnnb_input x, dnnb_input targets, dnnb_input weights,
                                                           dnnb_input positive_weights, dnnb_input dloss,
                                                           dnnb_output dx, dnnb_output dtargets)
{
    loss_call call = {.kind = LOSS_BINARY_CROSS_ENTROPY,
                      .is_backward = true,
                      .in = {x, targets, weights, positive_weights, dloss},
                      .out = {[DX] = dx, dtargets}};
    CHECK_THEN_RUN(stream, check(stream, options, &call), run(stream, &call));
}
