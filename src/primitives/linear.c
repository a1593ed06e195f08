/* The fully connected layer: a product with an epilogue. */
#include <dnnb/linear.h>

#include "frame/activation.h"
#include "frame/check.h"
#include "product/indices.h"

ASSERT_NO_PADDING(dnnb_linear_options, 6, 2);

/* A call of either pass, which sets only its own tensors. Clearing all of it would show in a tiny call. */
typedef struct {
    dnnb_linear_options options;
    index_map map; /* of x * w' */
    dnnb_input x, w, bias, saved_z, dy;
    dnnb_output y, z, dx, dw, dbias;
} linear_problem;

static dnnb_status check_options(const dnnb_linear_options *given, dnnb_linear_options *out)
{
    READ_OPTIONS(dnnb_linear_options, options, given, DNNB_LINEAR_OPTIONS_INIT);
    CHECK_ACTIVATION(options);
    CHECK_RESERVED(options.reserved);
    *out = options;
    return DNNB_OK;
}

/* Maps the indices of x * w', and checks the shape of the result, which is y or dy. */
static dnnb_status map_indices(const dnnb_desc *x, const dnnb_desc *w, const char *name, const dnnb_desc *result,
                               index_map *map)
{
    const int last = x->rank - 1;
    map->count = 0;
    for (int axis = 0; axis < last; axis++)
        index_append(map, x->dims[axis], axis_bit(axis), 0, axis_bit(axis));
    index_append(map, w->dims[0], 0, axis_bit(0), axis_bit(last));
    index_append(map, w->dims[1], axis_bit(last), axis_bit(1), 0);
    return dnnb_check_shape(name, result, x->rank, map->sizes);
}

static dnnb_status check_forward(dnnb_stream *stream, const dnnb_linear_options *options, dnnb_input x, dnnb_input w,
                                 dnnb_input bias, dnnb_output y, dnnb_output z, linear_problem *problem)
{
    TRY(check_options(options, &problem->options));
    CHECK_ARGUMENTS(stream, ARGUMENT(x, 0), ARGUMENT(w, MAY_BE_PACKED), ARGUMENT(bias, OPTIONAL), ARGUMENT(y, WRITTEN),
                    ARGUMENT(z, WRITTEN | OPTIONAL));
    TRY(dnnb_fit_weights(stream, x.desc, "out", &w.desc));
    TRY(map_indices(x.desc, w.desc, "y", y.desc, &problem->map));
    TRY(dnnb_fit_shape(stream, "bias", &bias.desc, 1, w.desc->dims));
    CHECK_SAME_SHAPE(z, y);
    problem->x = x;
    problem->w = w;
    problem->bias = bias;
    problem->y = y;
    problem->z = z;
    return DNNB_OK;
}

static dnnb_status run_forward(dnnb_stream *stream, const linear_problem *layer)
{
    const dnnb_linear_options *options = &layer->options;
    if (!layer->bias.desc && !layer->z.desc && options->activation == DNNB_ACTIVATION_NONE)
        return dnnb_contract(stream, &layer->map, layer->x, layer->w, layer->y, 1, options->beta);

    epilogue steps;
    steps.activation = ACTIVATION_OF(*options);
    view_rows(&steps.bias, layer->bias);
    view_rows(&steps.z, as_input(layer->z));

    product problem;
    dnnb_product_views(&problem, &layer->map, layer->x, layer->w, layer->y, KEEP_RESULT_ORDER);
    product_blend(&problem, 1, options->beta);
    problem.epilogue = &steps;
    return dnnb_run_product(stream, &problem);
}

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_linear_options *options, dnnb_input x, dnnb_input w,
                                  dnnb_input z, dnnb_input dy, dnnb_output dx, dnnb_output dw, dnnb_output dbias,
                                  linear_problem *problem)
{
    TRY(check_options(options, &problem->options));
    const bool reads_dy = dx.desc || dw.desc || dbias.desc;
    const bool reads_z = reads_dy && problem->options.activation != DNNB_ACTIVATION_NONE;
    CHECK_ARGUMENTS(stream, ARGUMENT(x, dw.desc ? 0 : UNREAD), ARGUMENT(w, MAY_BE_PACKED | (dx.desc ? 0 : UNREAD)),
                    ARGUMENT(z, reads_z ? 0 : OPTIONAL | UNREAD), ARGUMENT(dy, reads_dy ? 0 : UNREAD),
                    ARGUMENT(dx, GRADIENT | OPTIONAL), ARGUMENT(dw, GRADIENT | OPTIONAL),
                    ARGUMENT(dbias, GRADIENT | OPTIONAL));
    TRY(dnnb_fit_weights(stream, x.desc, "out", &w.desc));
    TRY(map_indices(x.desc, w.desc, "dy", dy.desc, &problem->map));
    CHECK_SAME_SHAPE(z, dy);
    CHECK_SAME_SHAPE(dx, x);
    TRY(dnnb_fit_weight_gradient(stream, w.desc, &dw.desc));
    TRY(dnnb_fit_shape(stream, "dbias", &dbias.desc, 1, w.desc->dims));
    problem->x = x;
    problem->w = w;
    problem->saved_z = reads_z ? z : DNNB_NO_INPUT;
    problem->dy = dy;
    problem->dx = dx;
    problem->dw = dw;
    problem->dbias = dbias;
    return DNNB_OK;
}

/* Only a dy of bf16 makes it worth keeping dz so. An f32 dz is rounded as it is packed, and dbias sums it whole. */
static dnnb_dtype type_of_dz(const dnnb_stream *stream, const linear_problem *layer)
{
    if (ANY_IS_F64(layer->x.desc, layer->w.desc, layer->saved_z.desc, layer->dy.desc, layer->dx.desc, layer->dw.desc,
                   layer->dbias.desc))
        return DNNB_F64;
    const bool rounds = layer->dy.desc->type == DNNB_BF16 && (layer->dx.desc || layer->dw.desc) &&
                        dnnb_product_gains_from_bf16(stream, layer->x) &&
                        dnnb_product_gains_from_bf16(stream, layer->w);
    return rounds ? DNNB_BF16 : DNNB_F32;
}

static dnnb_status run_backward(dnnb_stream *stream, const linear_problem *layer)
{
    const dnnb_linear_options *options = &layer->options;
    const dnnb_desc *dy = layer->dy.desc;
    dnnb_input dz = layer->dy;
    dnnb_desc packed;
    if (layer->saved_z.desc) {
        void *buffer = NULL;
        TRY(dnnb_describe(&packed, type_of_dz(stream, layer), dy->rank, dy->dims, NULL));
        TRY(dnnb_workspace(stream, WORKSPACE_OPERATION, packed.span, &buffer));
        TRY(dnnb_run_activation(stream, &(activation_problem){.activation = ACTIVATION_OF(*options),
                                                              .backward = true,
                                                              .x = layer->saved_z,
                                                              .dy = layer->dy,
                                                              .out = dnnb_out(&packed, buffer),
                                                              .alpha = 1}));
        dz = dnnb_in(&packed, buffer);
    }
    if (layer->dbias.desc)
        TRY(dnnb_run_sum(stream, dz, layer->dbias, 1, options->beta_dbias));
    return dnnb_contract_gradients(stream, &layer->map, layer->x, layer->w, dz, layer->dx, layer->dw, 1,
                                   options->beta_dx, options->beta_dw);
}

dnnb_status dnnb_linear_forward(dnnb_stream *stream, const dnnb_linear_options *options, dnnb_input x, dnnb_input w,
                                dnnb_input bias, dnnb_output y, dnnb_output z)
{
    linear_problem problem;
    CHECK_THEN_RUN(stream, check_forward(stream, options, x, w, bias, y, z, &problem), run_forward(stream, &problem));
}

dnnb_status dnnb_linear_backward(dnnb_stream *stream, const dnnb_linear_options *options, dnnb_input x, dnnb_input w,
                                 dnnb_input z, dnnb_input dy, dnnb_output dx, dnnb_output dw, dnnb_output dbias)
{
    linear_problem problem;
    CHECK_THEN_RUN(stream, check_backward(stream, options, x, w, z, dy, dx, dw, dbias, &problem),
                   run_backward(stream, &problem));
}
