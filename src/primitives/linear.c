/* The fully connected layer: a product whose output kernel adds the bias, saves z and activates. */
#include <dnnb/linear.h>

#include <string.h>

#include "primitives/activation.h"
#include "primitives/frame/call.h"
#include "primitives/product/indices.h"

ASSERT_NO_PADDING(dnnb_linear_options, 5, 2);

enum {
    PIECE_ELEMENTS = 2048, /* of a block that is finished in pieces, which stay in L1 */
    PIECE_COLUMNS = 64,
    NARROW_VECTORS = 2 /* shorter rows would leave many lanes idle, so they are finished end to end */
};

typedef struct {
    const kernel_table *kernels;
    dnnb_activation activation;
    int64_t narrow_width; /* that of y if it is narrow, or else 0 */
    plane bias;           /* in the work type, with a stride of 0, or NULL. A narrow one is repeated to fill a piece. */
    view z;               /* NULL data if there is none */
} epilogue;

/* One pass over the sums, or with z two, of which the second finds them in L1. Whole narrow rows come packed. */
static void finish_rows(const epilogue *steps, window place, plane sums)
{
    const kernel_table *kernels = steps->kernels;
    const bool end_to_end = place.columns == steps->narrow_width;
    const int64_t terms = end_to_end ? place.rows * place.columns : place.columns;
    row_tile tile = {.rows = end_to_end ? 1 : place.rows, .terms = terms, .diagonal = terms, .in = {sums}, .out = sums};
    activation_form form = steps->bias.data ? ACTIVATION_OF_SUM : ACTIVATION_PLAIN;
    if (steps->bias.data)
        tile.in[1] = plane_at(kernels, steps->bias, 0, place.column);
    if (steps->z.data) {
        const matrix z = view_matrix(&steps->z, 0);
        plane saved;
        const bool borrowed =
            dnnb_stage_borrow(kernels, z, place, &saved) && (!end_to_end || saved.stride == sums.stride);
        tile.out = borrowed ? saved : sums;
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

/* A piece that is not packed as it lies is gathered, and put back afterwards. */
static void finish_piece(const epilogue *steps, const dnnb_block *block, window part)
{
    const window place = {block->row + part.row, block->column + part.column, part.rows, part.columns};
    void *first = advance(block->data, part.row * block->row_stride + part.column * block->column_stride, block->type);
    if (block->row_stride == part.columns && (block->column_stride == 1 || part.columns == 1)) {
        finish_rows(steps, place, (plane){first, part.columns});
        return;
    }
    _Alignas(CACHE_LINE) union {
        float f32[PIECE_ELEMENTS];
        double f64[PIECE_ELEMENTS];
    } buffer;
    const patch piece = {first, block->type, part.rows, part.columns, block->row_stride, block->column_stride};
    const plane gathered = {&buffer, part.columns};
    steps->kernels->load(&piece, (panels){gathered.data, gathered.stride, steps->kernels->panel_width});
    finish_rows(steps, place, gathered);
    steps->kernels->store(&piece, gathered, 1, 0);
}

static void finish_block(void *context, const dnnb_block *block)
{
    const epilogue *steps = context;
    if (block->column_stride == 1 && block->columns != steps->narrow_width) {
        finish_rows(steps, (window){block->row, block->column, block->rows, block->columns},
                    (plane){block->data, block->row_stride});
        return;
    }
    const int64_t columns = min(block->columns, PIECE_COLUMNS), rows = PIECE_ELEMENTS / columns;
    for (int64_t column = 0; column < block->columns; column += columns)
        for (int64_t row = 0; row < block->rows; row += rows)
            finish_piece(steps, block,
                         (window){row, column, min(rows, block->rows - row), min(columns, block->columns - column)});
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

static dnnb_status stage_bias(dnnb_stream *stream, dnnb_input bias, int64_t rows, epilogue *steps)
{
    const kernel_table *kernels = steps->kernels;
    const int64_t count = bias.desc->elements, repeats = steps->narrow_width ? min(rows, PIECE_ELEMENTS / count) : 1;
    view row;
    void *buffer = NULL;
    dnnb_view_init(&row, bias, 1, &count, &(grouping){.columns = axes_between(0, 1)});
    TRY(dnnb_workspace_array(stream, WORKSPACE_OPERATION, repeats * count, kernels->bytes, &buffer));
    const window first = {0, 0, 1, count};
    steps->bias = (plane){buffer, 0};
    if (repeats == 1)
        steps->bias = stage_read(kernels, view_matrix(&row, 0), first, steps->bias);
    else
        stage_in(kernels, view_matrix(&row, 0), first, steps->bias);
    for (int64_t done = 1; done < repeats; done *= 2)
        memcpy(advance(buffer, done * count, kernels->type), buffer,
               (size_t)(min(done, repeats - done) * count * kernels->bytes));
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
    /* Setting the output kernel later must not change the arithmetic for which the epilogue is prepared. */
    problem.in_f64 = ANY_IS_F64(bias.desc, z.desc) || !fits_f32(options.beta);

    epilogue steps;
    steps.kernels = dnnb_kernels(dnnb_product_arithmetic(&problem) == IN_F32 ? IN_F32 : IN_F64);
    steps.activation = options.activation;
    steps.narrow_width = w.desc->dims[0] < NARROW_VECTORS * steps.kernels->lanes ? w.desc->dims[0] : 0;
    steps.bias.data = steps.z.data = NULL;
    const int rank = y.desc->rank;
    if (bias.desc)
        TRY(stage_bias(stream, bias, problem.c.rows.size, &steps));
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
