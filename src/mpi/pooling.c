/* Pooling that is split by samples, channels and space. */
#include <dnnb/parts.h>

#include "stencil.h"

enum { Y_VIEW = FIRST_OWN_VIEW, INDICES_VIEW };

typedef struct {
    dnnb_pooling_options options;
    region y, indices; /* y is dy in backward */
} pooling;

static range reach(const stencil *self, int i, range outputs)
{
    const dnnb_pooling_options *options = &((const pooling *)self->context)->options;
    const int64_t size = extent_of(self->x.sharding, SPACE + i).size, taps = options->window[i];
    if (taps == 0)
        return (range){outputs.begin * size / options->output_size[i],
                       ceil_div(outputs.end * size, options->output_size[i])};
    const int64_t stride = options->stride[i] ? options->stride[i] : taps, padding = options->padding_before[i];
    const int64_t last = (outputs.end - 1) * stride + (taps - 1) * options->dilation[i] - padding;
    return (range){clamp(outputs.begin * stride - padding, 0, size), clamp(last + 1, 0, size)};
}

static dnnb_image_part part_for(const stencil *self, const stencil_piece *piece)
{
    dnnb_image_part part = {0};
    for (int dim = SPACE; dim < piece->outputs.rank; dim++) {
        part.x_size[dim - SPACE] = extent_of(self->x.sharding, dim).size;
        part.x_origin[dim - SPACE] = piece->inputs.along[dim].begin;
        part.y_origin[dim - SPACE] = piece->outputs.along[dim].begin;
    }
    return part;
}

static void forward_piece(collective *call, const stencil *self, const stencil_piece *piece)
{
    const pooling *layer = self->context;
    const dnnb_image_part part = part_for(self, piece);
    const dnnb_output y = dnnb_mpi_view(call, Y_VIEW, &layer->y, &piece->outputs);
    const dnnb_output indices = dnnb_mpi_view(call, INDICES_VIEW, &layer->indices, &piece->outputs);
    STEP(call, dnnb_pooling_forward_part(call->stream, &layer->options, &part, piece->x, y, indices));
}

static void backward_piece(collective *call, const stencil *self, const stencil_piece *piece)
{
    const pooling *layer = self->context;
    const dnnb_image_part part = part_for(self, piece);
    dnnb_pooling_options options = layer->options;
    options.beta_dx = piece->beta_dx;
    const dnnb_output dy = dnnb_mpi_view(call, Y_VIEW, &layer->y, &piece->outputs);
    const dnnb_output indices = dnnb_mpi_view(call, INDICES_VIEW, &layer->indices, &piece->outputs);
    STEP(call, dnnb_pooling_backward_part(call->stream, &options, &part, piece->x, LOCAL_IN(indices), LOCAL_IN(dy),
                                          piece->dx));
}

/* The core library checks the options and the whole shape. */
static dnnb_status find_extents(const dnnb_pooling_options *options, const dnnb_mpi_sharding *x, extent *of_y)
{
    int rank = 0;
    int64_t dims[DNNB_MAX_RANK];
    TRY(dnnb_pooling_output_shape(options, x->whole, &rank, dims));
    dnnb_mpi_stencil_extents(x, dims, of_y);
    return DNNB_OK;
}

static dnnb_status plan_layer(collective *call, const dnnb_pooling_options *given, const char *name_of_y,
                              dnnb_mpi_input y, dnnb_mpi_input indices, stencil *job)
{
    pooling *layer = job->context;
    const dnnb_mpi_input x = job->x;
    const int rank = rank_of(x.sharding), space = rank - SPACE;
    extent of_y[MAX_IMAGE_RANK];
    TRY(find_extents(given, x.sharding, of_y));
    TRY(dnnb_mpi_check_stencil_output(name_of_y, y.sharding, rank, of_y));
    CHECK_ALIKE(indices, y);
    READ_OPTIONS(dnnb_pooling_options, options, given, DNNB_POOLING_OPTIONS_INIT);
    SAME_LIST_EVERYWHERE(call, space, options.window);
    SAME_LIST_EVERYWHERE(call, space, options.stride);
    SAME_LIST_EVERYWHERE(call, space, options.dilation);
    SAME_LIST_EVERYWHERE(call, space, options.padding_before);
    SAME_LIST_EVERYWHERE(call, space, options.padding_after);
    SAME_LIST_EVERYWHERE(call, space, options.output_size);
    SAME_EVERYWHERE(call, options.divisor);
    SAME_REAL_EVERYWHERE(call, options.beta);
    SAME_REAL_EVERYWHERE(call, options.beta_dx);
    SAME_EVERYWHERE(call, options.mode);
    SAME_EVERYWHERE(call, options.count_padding);
    SAME_EVERYWHERE(call, options.ceil_mode);
    if (indices.desc && options.mode != DNNB_POOLING_MAX)
        return FAIL(DNNB_BAD_ARGUMENT, "indices is given, but only max pooling has indices");
    *layer = (pooling){options, dnnb_mpi_region_of(call->grid, y), dnnb_mpi_region_of(call->grid, indices)};
    job->beta_dx = options.beta_dx;
    job->work = WORK_TYPE(x.desc, y.desc, job->dx.desc);
    return dnnb_mpi_prepare_stencil(call->grid, job);
}

static dnnb_status prepare_forward(collective *call, const dnnb_pooling_options *options, dnnb_mpi_output y,
                                   dnnb_mpi_output indices, stencil *job)
{
    const dnnb_mpi_input x = job->x;
    CHECK_ARGUMENTS(call, ARGUMENT(x, 0), ARGUMENT(y, WRITTEN), ARGUMENT(indices, WRITTEN | INDICES | OPTIONAL));
    return plan_layer(call, options, "y", AS_INPUT(y), AS_INPUT(indices), job);
}

dnnb_status dnnb_mpi_pooling_forward(dnnb_mpi_grid *grid, dnnb_stream *stream, const dnnb_pooling_options *options,
                                     dnnb_mpi_input x, dnnb_mpi_output y, dnnb_mpi_output indices)
{
    collective call;
    pooling layer;
    stencil job = {
        .x = x, .y = y.sharding, .reads_x = true, .reach = reach, .compute = forward_piece, .context = &layer};
    TRY(dnnb_mpi_begin(&call, __func__, grid, stream));
    STEP(&call, prepare_forward(&call, options, y, indices, &job));
    TRY(dnnb_mpi_agree(&call));
    dnnb_mpi_run_stencil(&call, &job);
    return dnnb_mpi_agree(&call);
}

static dnnb_status prepare_backward(collective *call, const dnnb_pooling_options *given, dnnb_mpi_input indices,
                                    dnnb_mpi_input dy, stencil *job)
{
    const dnnb_mpi_input x = job->x;
    const dnnb_mpi_output dx = job->dx;
    READ_OPTIONS(dnnb_pooling_options, options, given, DNNB_POOLING_OPTIONS_INIT);
    job->reads_x = options.mode == DNNB_POOLING_MAX && !indices.desc;
    CHECK_ARGUMENTS(call, ARGUMENT(x, job->reads_x ? 0 : UNREAD), ARGUMENT(indices, INDICES | OPTIONAL),
                    ARGUMENT(dy, 0), ARGUMENT(dx, WRITTEN));
    CHECK_ALIKE(dx, x);
    return plan_layer(call, given, "dy", dy, indices, job);
}

dnnb_status dnnb_mpi_pooling_backward(dnnb_mpi_grid *grid, dnnb_stream *stream, const dnnb_pooling_options *options,
                                      dnnb_mpi_input x, dnnb_mpi_input indices, dnnb_mpi_input dy, dnnb_mpi_output dx)
{
    collective call;
    pooling layer;
    stencil job = {.x = x, .y = dy.sharding, .dx = dx, .reach = reach, .compute = backward_piece, .context = &layer};
    TRY(dnnb_mpi_begin(&call, __func__, grid, stream));
    STEP(&call, prepare_backward(&call, options, indices, dy, &job));
    TRY(dnnb_mpi_agree(&call));
    dnnb_mpi_run_stencil(&call, &job);
    return dnnb_mpi_agree(&call);
}

static dnnb_status output_sharding(const dnnb_pooling_options *options, const dnnb_mpi_sharding *x,
                                   dnnb_mpi_sharding *y)
{
    REQUIRE_POINTER(x);
    REQUIRE_POINTER(y);
    extent extents[MAX_IMAGE_RANK];
    TRY(find_extents(options, x, extents));
    return dnnb_mpi_assign(y, rank_of(x), extents);
}

dnnb_status dnnb_mpi_pooling_output_sharding(const dnnb_pooling_options *options, const dnnb_mpi_sharding *x,
                                             dnnb_mpi_sharding *y)
{
    return dnnb_name_failure(__func__, output_sharding(options, x, y));
}
