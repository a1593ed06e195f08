/* The fully connected layer: a product whose output kernel adds the bias, saves z and activates. */
#include <dnnb/linear.h>

#include "primitives/activation.h"
#include "primitives/frame/call.h"
#include "primitives/product/indices.h"

ASSERT_NO_PADDING(dnnb_linear_options, 5, 2);

typedef struct {
    const kernel_table *kernels;
    dnnb_activation activation;
    plane bias; /* in the work type, with a stride of 0; NULL data if there is none */
    view z;     /* likewise NULL */
} epilogue;

/* One pass over the sums, or with z two, of which the second finds them in L1. */
static void finish_rows(const epilogue *steps, window place, plane sums)
{
    const kernel_table *kernels = steps->kernels;
    row_tile tile = {.rows = place.rows, .terms = place.columns, .diagonal = place.columns, .in = {sums}, .out = sums};
    activation_form form = steps->bias.data ? ACTIVATION_OF_SUM : ACTIVATION_PLAIN;
    if (steps->bias.data)
        tile.in[1] = plane_at(kernels, steps->bias, 0, place.column);
    if (steps->z.data) {
        const matrix z = view_matrix(&steps->z, 0);
        const bool borrowed = dnnb_stage_borrow(kernels, z, place, &tile.out);
        if (borrowed || form == ACTIVATION_OF_SUM)
            kernels->activate(&tile, DNNB_ACTIVATION_NONE, form);
        if (!borrowed)
            dnnb_stage_out(kernels, z, place, sums, 1, 0);
        tile.in[0] = tile.out;
        tile.out = sums;
        form = ACTIVATION_PLAIN;
    }
    kernels->activate(&tile, steps->activation, form);
}

/* A block that is transposed or spread out is finished in pieces, each gathered into rows. */
static void finish_block(void *context, const dnnb_block *block)
{
    enum { ROWS = 32, COLUMNS = 64 };
    const epilogue *steps = context;
    const kernel_table *kernels = steps->kernels;
    if (block->column_stride == 1) {
        finish_rows(steps, (window){block->row, block->column, block->rows, block->columns},
                    (plane){block->data, block->row_stride});
        return;
    }
    _Alignas(CACHE_LINE) union {
        float f32[ROWS * COLUMNS];
        double f64[ROWS * COLUMNS];
    } buffer;
    const plane gathered = {&buffer, COLUMNS};
    for (int64_t column = 0; column < block->columns; column += COLUMNS)
        for (int64_t row = 0; row < block->rows; row += ROWS) {
            const patch piece = {
                advance(block->data, row * block->row_stride + column * block->column_stride, block->type),
                block->type,
                min(ROWS, block->rows - row),
                min(COLUMNS, block->columns - column),
                block->row_stride,
                block->column_stride};
            kernels->load(&piece, (panels){gathered.data, gathered.stride, kernels->panel_width});
            finish_rows(steps, (window){block->row + row, block->column + column, piece.rows, piece.columns}, gathered);
            kernels->store(&piece, gathered, 1, 0);
        }
}

/* Maps the indices of x * w', and checks the shape of the result, which is y or dy. */
static dnnb_status map_indices(const dnnb_desc *x, const dnnb_desc *w, const char *name, const dnnb_desc *result,
                               index_map *map)
{
    const int last = x->rank - 1;
    if (last < 0 || w->rank != 2 || w->dims[1] != x->dims[last])
        return FAIL(DNNB_BAD_SHAPE, "x is %s and w is %s, but they must be [..., in] and [out, in]", SHAPE(x),
                    SHAPE(w));
    map->count = 0;
    for (int axis = 0; axis < last; axis++)
        index_append(map, x->dims[axis], axis_bit(axis), 0, axis_bit(axis));
    index_append(map, w->dims[0], 0, axis_bit(0), axis_bit(last));
    index_append(map, w->dims[1], axis_bit(last), axis_bit(1), 0);
    return dnnb_check_shape(name, result, x->rank, map->sizes);
}

static dnnb_status stage_bias(dnnb_stream *stream, dnnb_input bias, epilogue *steps)
{
    const int64_t count = bias.desc->elements;
    view row;
    void *buffer = NULL;
    dnnb_view_init(&row, bias, 1, &count, &(grouping){.columns = axes_between(0, 1)});
    TRY(dnnb_workspace_array(stream, WORKSPACE_OPERATION, count, steps->kernels->bytes, &buffer));
    dnnb_stage_parameter(steps->kernels, &row, 1, 0, buffer);
    steps->bias = (plane){row.data, 0};
    return DNNB_OK;
}

/* oneDNN's ReLU turns NaN into 0. Its GELUs and SiLU turn -inf into NaN, and its GELUs lose their negative tails. */
static dnnl_alg_kind_t faithful_post_op(dnnb_activation activation)
{
    return activation == DNNB_ACTIVATION_TANH      ? dnnl_eltwise_tanh
           : activation == DNNB_ACTIVATION_SIGMOID ? dnnl_eltwise_logistic
                                                   : dnnl_alg_kind_undef;
}

/* oneDNN does all of it if it can. Otherwise it does the product and the bias, into a tensor that holds them unrounded,
   and the activation follows from there. */
static dnnb_status forward_on_onednn(dnnb_stream *stream, product *problem, const epilogue *steps, dnnb_output y,
                                     dnnb_output z, bool *done)
{
    if (steps->kernels->type != DNNB_F32 || !dtype_is_floating(problem->a.type))
        return DNNB_OK;
    fusion fused = {steps->bias.data, z.desc ? dnnl_alg_kind_undef : faithful_post_op(steps->activation)};
    if (!z.desc && (fused.eltwise || steps->activation == DNNB_ACTIVATION_NONE))
        return dnnb_product_on_onednn(stream, problem, &fused, done);

    const dnnb_output between = z.desc ? z : y;
    if (between.desc->type != DNNB_F32 || (!z.desc && problem->beta != 0))
        return DNNB_OK;
    product first = *problem;
    first.beta = 0;
    if (z.desc)
        first.c = steps->z;
    TRY(dnnb_product_on_onednn(stream, &first, &fused, done));
    if (!*done)
        return DNNB_OK;
    TRY(dnnb_run_activation(stream, steps->activation, as_input(between), DNNB_NO_INPUT, y, 1, problem->beta));
    stream->own_kernel = NULL; /* the call is known by its product */
    return DNNB_OK;
}

static dnnb_status forward(dnnb_stream *stream, const dnnb_linear_options *given, dnnb_input x, dnnb_input w,
                           dnnb_input bias, dnnb_output y, dnnb_output z)
{
    READ_OPTIONS(dnnb_linear_options, options, given, DNNB_LINEAR_OPTIONS_INIT);
    CHECK_ACTIVATION(options.activation);
    CHECK_RESERVED(options.reserved);
    CHECK_ARGUMENTS(stream, ARGUMENT(x, 0), ARGUMENT(w, 0), ARGUMENT(bias, OPTIONAL), ARGUMENT(y, WRITTEN),
                    ARGUMENT(z, WRITTEN | OPTIONAL));
    index_map map;
    TRY(map_indices(x.desc, w.desc, "y", y.desc, &map));
    CHECK_SHAPE(bias, 1, w.desc->dims);
    CHECK_SAME_SHAPE(z, y);
    if (y.desc->elements == 0 || (!bias.desc && !z.desc && options.activation == DNNB_ACTIVATION_NONE))
        return dnnb_contract(stream, &map, x, w, y, 1, options.beta);

    product problem;
    dnnb_product_views(&problem, &map, x, w, y, KEEP_RESULT_ORDER);
    product_blend(&problem, 1, options.beta);
    problem.in_f64 = ANY_IS_F64(bias.desc, z.desc);

    epilogue steps;
    steps.kernels = dnnb_kernels(dnnb_product_arithmetic(&problem) == IN_F32 ? IN_F32 : IN_F64);
    steps.activation = options.activation;
    steps.bias.data = steps.z.data = NULL;
    const int rank = y.desc->rank;
    if (bias.desc)
        TRY(stage_bias(stream, bias, &steps));
    if (z.desc)
        dnnb_view_init(&steps.z, as_input(z), rank, z.desc->dims,
                       &(grouping){.rows = axes_between(0, rank - 1), .columns = axes_between(rank - 1, rank)});

    bool done = false;
    TRY(forward_on_onednn(stream, &problem, &steps, y, z, &done));
    problem.output_kernel = finish_block;
    problem.output_kernel_context = &steps;
    return done ? DNNB_OK : dnnb_run_product(stream, &problem);
}

static dnnb_status backward(dnnb_stream *stream, const dnnb_linear_options *given, dnnb_input x, dnnb_input w,
                            dnnb_input z, dnnb_input dy, dnnb_output dx, dnnb_output dw, dnnb_output dbias)
{
    READ_OPTIONS(dnnb_linear_options, options, given, DNNB_LINEAR_OPTIONS_INIT);
    CHECK_ACTIVATION(options.activation);
    CHECK_RESERVED(options.reserved);
    const bool reads_dy = dx.desc || dw.desc || dbias.desc;
    const bool reads_z = reads_dy && options.activation != DNNB_ACTIVATION_NONE;
    CHECK_ARGUMENTS(stream, ARGUMENT(x, dw.desc ? 0 : UNREAD), ARGUMENT(w, dx.desc ? 0 : UNREAD),
                    ARGUMENT(z, reads_z ? 0 : OPTIONAL | UNREAD), ARGUMENT(dy, reads_dy ? 0 : UNREAD),
                    ARGUMENT(dx, GRADIENT | OPTIONAL), ARGUMENT(dw, GRADIENT | OPTIONAL),
                    ARGUMENT(dbias, GRADIENT | OPTIONAL));
    index_map map;
    TRY(map_indices(x.desc, w.desc, "dy", dy.desc, &map));
    CHECK_SAME_SHAPE(z, dy);
    CHECK_SAME_SHAPE(dx, x);
    CHECK_SAME_SHAPE(dw, w);
    CHECK_SHAPE(dbias, 1, w.desc->dims);

    dnnb_input dz = dy;
    dnnb_desc packed;
    if (reads_z) {
        const bool needs_f64 = ANY_IS_F64(x.desc, w.desc, z.desc, dy.desc, dx.desc, dw.desc, dbias.desc);
        void *buffer = NULL;
        TRY(dnnb_desc_init(&packed, needs_f64 ? DNNB_F64 : DNNB_F32, dy.desc->rank, dy.desc->dims, NULL));
        TRY(dnnb_workspace(stream, WORKSPACE_OPERATION, packed.span, &buffer));
        TRY(dnnb_run_activation(stream, options.activation, z, dy, dnnb_out(&packed, buffer), 1, 0));
        dz = dnnb_in(&packed, buffer);
    }
    if (dbias.desc)
        TRY(dnnb_run_sum(stream, dz, dbias, 1, options.beta_dbias));
    return dnnb_contract_gradients(stream, &map, x, w, dz, dx, dw, 1, options.beta_dx, options.beta_dw);
}

dnnb_status dnnb_linear_forward(dnnb_stream *stream, const dnnb_linear_options *options, dnnb_input x, dnnb_input w,
                                dnnb_input bias, dnnb_output y, dnnb_output z)
{
    TRY(dnnb_call_begin(__func__, &stream));
    return dnnb_call_end(stream, forward(stream, options, x, w, bias, y, z));
}

dnnb_status dnnb_linear_backward(dnnb_stream *stream, const dnnb_linear_options *options, dnnb_input x, dnnb_input w,
                                 dnnb_input z, dnnb_input dy, dnnb_output dx, dnnb_output dw, dnnb_output dbias)
{
    TRY(dnnb_call_begin(__func__, &stream));
    return dnnb_call_end(stream, backward(stream, options, x, w, z, dy, dx, dw, dbias));
}
