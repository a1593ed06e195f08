/* Convolution that is split by samples and by space. Each piece is a convolution of its own, with its own padding. */
#include "reduction.h"
#include "stencil.h"

enum { Y_VIEW = FIRST_OWN_VIEW, Z_VIEW };
enum { DW, DBIAS, SUMS };

typedef struct {
    dnnb_convolution_options options;
    dnnb_mpi_input w, bias;
    region y, z; /* y is dy in backward */
    reduction sums[SUMS];
} convolution;

static int64_t span_of(const convolution *layer, int i)
{
    return (dnnb_desc_dims(layer->w.desc)[SPACE + i] - 1) * layer->options.dilation[i] + 1;
}

/* The positions that some outputs' windows span, padding included. */
static range padded_reach(const convolution *layer, int i, range outputs)
{
    const int64_t stride = layer->options.stride[i], padding = layer->options.padding_before[i];
    return (range){outputs.begin * stride - padding, (outputs.end - 1) * stride - padding + span_of(layer, i)};
}

/* A transposed piece starts no later than its first output, even if no input adds to that. */
static range reach(const stencil *self, int i, range outputs)
{
    const convolution *layer = self->context;
    const int64_t size = extent_of(self->x.sharding, SPACE + i).size, stride = layer->options.stride[i];
    if (!layer->options.transposed) {
        const range padded = padded_reach(layer, i, outputs);
        return (range){clamp(padded.begin, 0, size), clamp(padded.end, 0, size)};
    }
    const int64_t first = outputs.begin + layer->options.padding_before[i], last = first + length(outputs) - 1;
    const int64_t earliest = min(ceil_div(max(first - span_of(layer, i) + 1, 0), stride), first / stride);
    return (range){min(earliest, max(size - 1, 0)), min(last / stride + 1, size)};
}

static void pad_piece(const convolution *layer, int i, range outputs, range inputs, dnnb_convolution_options *options)
{
    if (!options->transposed) {
        const range padded = padded_reach(layer, i, outputs);
        options->padding_before[i] = length(inputs) > 0 ? inputs.begin - padded.begin : length(padded);
        options->padding_after[i] = length(inputs) > 0 ? padded.end - inputs.end : 0;
        return;
    }
    const int64_t before = outputs.begin + options->padding_before[i] - inputs.begin * options->stride[i];
    const int64_t spare = (length(inputs) - 1) * options->stride[i] + span_of(layer, i) - before - length(outputs);
    options->padding_before[i] = before;
    options->padding_after[i] = max(spare, 0);
    options->output_padding[i] = max(-spare, 0);
}

static dnnb_convolution_options options_for(const stencil *self, const stencil_piece *piece)
{
    const convolution *layer = self->context;
    dnnb_convolution_options options = layer->options;
    for (int dim = SPACE; dim < piece->outputs.rank; dim++)
        if (axes_of_extent(extent_of(self->y, dim)) & self->axes)
            pad_piece(layer, dim - SPACE, piece->outputs.along[dim], piece->inputs.along[dim], &options);
    return options;
}

static void forward_piece(collective *call, const stencil *self, const stencil_piece *piece)
{
    const convolution *layer = self->context;
    const dnnb_convolution_options options = options_for(self, piece);
    const dnnb_output y = dnnb_mpi_view(call, Y_VIEW, &layer->y, &piece->outputs);
    const dnnb_output z = dnnb_mpi_view(call, Z_VIEW, &layer->z, &piece->outputs);
    STEP(call,
         dnnb_convolution_forward(call->stream, &options, piece->x, LOCAL_IN(layer->w), LOCAL_IN(layer->bias), y, z));
}

static void backward_piece(collective *call, const stencil *self, const stencil_piece *piece)
{
    const convolution *layer = self->context;
    dnnb_convolution_options options = options_for(self, piece);
    options.beta_dx = piece->beta_dx;
    options.beta_dw = self->axes ? 1 : layer->sums[DW].term_beta;
    options.beta_dbias = self->axes ? 1 : layer->sums[DBIAS].term_beta;
    const dnnb_output dy = dnnb_mpi_view(call, Y_VIEW, &layer->y, &piece->outputs);
    const dnnb_output z = dnnb_mpi_view(call, Z_VIEW, &layer->z, &piece->outputs);
    STEP(call, dnnb_convolution_backward(call->stream, &options, piece->x, LOCAL_IN(layer->w), LOCAL_IN(z),
                                         LOCAL_IN(dy), piece->dx, layer->sums[DW].term, layer->sums[DBIAS].term));
}

/* The core library checks the options and the whole shapes. */
static dnnb_status find_extents(const dnnb_convolution_options *options, const dnnb_mpi_sharding *x,
                                const dnnb_mpi_sharding *w, extent *of_y)
{
    int rank = 0;
    int64_t dims[DNNB_MAX_RANK];
    TRY(dnnb_convolution_output_shape(options, x->whole, w->whole, &rank, dims));
    if (extent_of(x, CHANNEL).axis != DNNB_MPI_WHOLE)
        return FAIL(DNNB_UNSUPPORTED, "x's channels are %s, but only samples and space can be split",
                    EXTENT_TEXT(extent_of(x, CHANNEL)));
    if (axes_of(w))
        return FAIL(DNNB_UNSUPPORTED, "w is split, but every process must have all of it");
    dnnb_mpi_stencil_extents(x, dims, of_y);
    return DNNB_OK;
}

static dnnb_status plan_layer(collective *call, const dnnb_convolution_options *given, const char *name_of_y,
                              stencil *job)
{
    convolution *layer = job->context;
    const int rank = rank_of(job->x.sharding), space = rank - SPACE;
    extent of_y[MAX_IMAGE_RANK];
    TRY(find_extents(given, job->x.sharding, layer->w.sharding, of_y));
    TRY(dnnb_mpi_check_stencil_output(name_of_y, job->y, rank, of_y));
    READ_OPTIONS(dnnb_convolution_options, options, given, DNNB_CONVOLUTION_OPTIONS_INIT);
    SAME_LIST_EVERYWHERE(call, space, options.stride);
    SAME_LIST_EVERYWHERE(call, space, options.dilation);
    SAME_LIST_EVERYWHERE(call, space, options.padding_before);
    SAME_LIST_EVERYWHERE(call, space, options.padding_after);
    SAME_LIST_EVERYWHERE(call, space, options.output_padding);
    SAME_EVERYWHERE(call, options.groups);
    SAME_REAL_EVERYWHERE(call, options.beta);
    SAME_REAL_EVERYWHERE(call, options.beta_dx);
    SAME_REAL_EVERYWHERE(call, options.beta_dw);
    SAME_REAL_EVERYWHERE(call, options.beta_dbias);
    SAME_REAL_EVERYWHERE(call, options.alpha_dw);
    SAME_REAL_EVERYWHERE(call, options.alpha_dbias);
    SAME_REAL_EVERYWHERE(call, options.negative_slope);
    SAME_EVERYWHERE(call, options.activation);
    SAME_EVERYWHERE(call, options.algorithm);
    SAME_EVERYWHERE(call, options.transposed);
    layer->options = options;
    return DNNB_OK;
}

static dnnb_status prepare_forward(collective *call, const dnnb_convolution_options *options, dnnb_mpi_output y,
                                   dnnb_mpi_output z, stencil *job)
{
    convolution *layer = job->context;
    const dnnb_mpi_input x = job->x, w = layer->w, bias = layer->bias;
    CHECK_ARGUMENTS(call, ARGUMENT(x, 0), ARGUMENT(w, 0), ARGUMENT(bias, OPTIONAL), ARGUMENT(y, WRITTEN),
                    ARGUMENT(z, WRITTEN | OPTIONAL));
    TRY(plan_layer(call, options, "y", job));
    CHECK_ALIKE(z, y);
    CHECK_EXTENTS(bias, 1, &WHOLE_EXTENT(extent_of(y.sharding, CHANNEL).size));
    layer->y = dnnb_mpi_region_of(call->grid, AS_INPUT(y));
    layer->z = dnnb_mpi_region_of(call->grid, AS_INPUT(z));
    return dnnb_mpi_prepare_stencil(call->grid, job);
}

dnnb_status dnnb_mpi_convolution_forward(dnnb_mpi_grid *grid, dnnb_stream *stream,
                                         const dnnb_convolution_options *options, dnnb_mpi_input x, dnnb_mpi_input w,
                                         dnnb_mpi_input bias, dnnb_mpi_output y, dnnb_mpi_output z)
{
    collective call;
    convolution layer = {.w = w, .bias = bias};
    stencil job = {
        .x = x, .y = y.sharding, .reads_x = true, .reach = reach, .compute = forward_piece, .context = &layer};
    TRY(dnnb_mpi_begin(&call, __func__, grid, stream));
    STEP(&call, prepare_forward(&call, options, y, z, &job));
    TRY(dnnb_mpi_agree(&call));
    dnnb_mpi_run_stencil(&call, &job);
    return dnnb_mpi_agree(&call);
}

static dnnb_status prepare_backward(collective *call, const dnnb_convolution_options *options, dnnb_mpi_input z,
                                    dnnb_mpi_input dy, dnnb_mpi_output dw, dnnb_mpi_output dbias, stencil *job)
{
    convolution *layer = job->context;
    const dnnb_mpi_input x = job->x, w = layer->w;
    const dnnb_mpi_output dx = job->dx;
    CHECK_ARGUMENTS(call, ARGUMENT(x, dw.desc ? 0 : UNREAD), ARGUMENT(w, dx.desc ? 0 : UNREAD),
                    ARGUMENT(z, OPTIONAL | UNREAD), ARGUMENT(dy, 0), ARGUMENT(dx, WRITTEN | OPTIONAL),
                    ARGUMENT(dw, WRITTEN | OPTIONAL), ARGUMENT(dbias, WRITTEN | OPTIONAL));
    TRY(plan_layer(call, options, "dy", job));
    if (layer->options.activation != DNNB_ACTIVATION_NONE)
        CHECK_ARGUMENTS(call, ARGUMENT(z, 0));
    CHECK_ALIKE(z, dy);
    CHECK_ALIKE(dx, x);
    CHECK_ALIKE(dw, w);
    CHECK_EXTENTS(dbias, 1, &WHOLE_EXTENT(extent_of(dy.sharding, CHANNEL).size));
    layer->y = dnnb_mpi_region_of(call->grid, dy);
    layer->z = dnnb_mpi_region_of(call->grid, z);
    const axis_set axes = axes_of(dy.sharding);
    TRY(dnnb_mpi_prepare_reduction(call->grid, DW, axes, WORK_TYPE(x.desc, z.desc, dy.desc, dw.desc), LOCAL_OUT(dw),
                                   layer->options.beta_dw, &layer->sums[DW]));
    TRY(dnnb_mpi_prepare_reduction(call->grid, DBIAS, axes, WORK_TYPE(z.desc, dy.desc, dbias.desc), LOCAL_OUT(dbias),
                                   layer->options.beta_dbias, &layer->sums[DBIAS]));
    job->beta_dx = layer->options.beta_dx;
    job->work = WORK_TYPE(w.desc, z.desc, dy.desc, dx.desc);
    return dnnb_mpi_prepare_stencil(call->grid, job);
}

dnnb_status dnnb_mpi_convolution_backward(dnnb_mpi_grid *grid, dnnb_stream *stream,
                                          const dnnb_convolution_options *options, dnnb_mpi_input x, dnnb_mpi_input w,
                                          dnnb_mpi_input z, dnnb_mpi_input dy, dnnb_mpi_output dx, dnnb_mpi_output dw,
                                          dnnb_mpi_output dbias)
{
    collective call;
    convolution layer = {.w = w};
    stencil job = {.x = x,
                   .y = dy.sharding,
                   .reads_x = dw.desc,
                   .dx = dx,
                   .reach = reach,
                   .compute = backward_piece,
                   .context = &layer};
    TRY(dnnb_mpi_begin(&call, __func__, grid, stream));
    STEP(&call, prepare_backward(&call, options, z, dy, dw, dbias, &job));
    TRY(dnnb_mpi_agree(&call));
    for (int i = 0; i < SUMS && job.axes; i++)
        dnnb_mpi_clear(&call, layer.sums[i].term);
    dnnb_mpi_run_stencil(&call, &job);
    for (int i = 0; i < SUMS; i++)
        dnnb_mpi_reduce(&call, &layer.sums[i]);
    return dnnb_mpi_agree(&call);
}

static dnnb_status output_sharding(const dnnb_convolution_options *options, const dnnb_mpi_sharding *x,
                                   const dnnb_mpi_sharding *w, dnnb_mpi_sharding *y)
{
    REQUIRE_POINTER(x);
    REQUIRE_POINTER(w);
    REQUIRE_POINTER(y);
    extent extents[MAX_IMAGE_RANK];
    TRY(find_extents(options, x, w, extents));
    return dnnb_mpi_assign(y, rank_of(x), extents);
}

dnnb_status dnnb_mpi_convolution_output_sharding(const dnnb_convolution_options *options, const dnnb_mpi_sharding *x,
                                                 const dnnb_mpi_sharding *w, dnnb_mpi_sharding *y)
{
    return dnnb_name_failure(__func__, output_sharding(options, x, w, y));
}
