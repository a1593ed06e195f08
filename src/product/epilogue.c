/* The epilogue, and how a product's blocks of any shape reach it. */
#include "product/epilogue.h"

#include <string.h>

#include "kernels/elements.h"
#include "product/product.h"

enum {
    PIECE_ELEMENTS = 2048, /* of a block that is finished in pieces, which stay in L1 */
    PIECE_COLUMNS = 64,
    NARROW_VECTORS = 2 /* shorter rows would leave many lanes idle, so they are finished end to end */
};

void dnnb_run_epilogue(const block_epilogue *steps, plane sums, int64_t rows, int64_t columns)
{
    const kernel_table *kernels = steps->kernels;
    const plane bias = {(void *)steps->bias, 0};
    row_tile tile = {.rows = rows, .terms = columns, .diagonal = columns, .in = {sums, bias}, .out = sums};
    activation_form form = steps->bias ? ACTIVATION_OF_SUM : ACTIVATION_PLAIN;
    if (steps->z.data) {
        tile.out = steps->z;
        kernels->elements->activate(&tile, NO_ACTIVATION, form);
        tile.in[0] = steps->z;
        tile.out = sums;
        kernels->elements->activate(&tile, steps->activation, ACTIVATION_PLAIN);
        return;
    }
    if (steps->store_z) {
        if (steps->bias)
            kernels->elements->activate(&tile, NO_ACTIVATION, form);
        steps->store_z(steps->context);
        form = ACTIVATION_PLAIN;
    }
    if (form == ACTIVATION_OF_SUM || steps->activation.kind != DNNB_ACTIVATION_NONE)
        kernels->elements->activate(&tile, steps->activation, form);
}

static bool is_narrow(const kernel_table *kernels, const product *problem)
{
    return problem->c.columns.size < NARROW_VECTORS * kernels->lanes;
}

/* Integer sums reach the epilogue in f64. */
dnnb_status dnnb_stage_epilogue(dnnb_stream *stream, const product *problem)
{
    view *bias = &problem->epilogue->bias;
    if (!bias->data)
        return DNNB_OK;
    const kernel_table *kernels = dnnb_kernels(dnnb_product_arithmetic(problem) == IN_F32 ? IN_F32 : IN_F64);
    const int64_t count = bias->columns.size;
    const int64_t repeats = is_narrow(kernels, problem) ? min(problem->c.rows.size, PIECE_ELEMENTS / count) : 1;
    void *buffer = NULL;
    TRY(dnnb_workspace_array(stream, WORKSPACE_ROUTE, repeats * count, kernels->bytes, &buffer));
    dnnb_stage_parameter(kernels, bias, 1, 0, buffer);
    if (repeats == 1)
        return DNNB_OK;

    /* A narrow bias is repeated to fill a piece. */
    memmove(buffer, bias->data, (size_t)(count * kernels->bytes));
    bias->data = buffer;
    for (int64_t done = 1; done < repeats; done *= 2)
        memcpy(advance(buffer, done * count, kernels->type), buffer,
               (size_t)(min(done, repeats - done) * count * kernels->bytes));
    return DNNB_OK;
}

/* A product's epilogue, for one of its batches. */
typedef struct {
    const kernel_table *kernels;
    activation_rule activation;
    int64_t narrow_width; /* that of c if it is narrow, or else 0 */
    void *bias;
    matrix z;
} matrix_epilogue;

typedef struct {
    const matrix_epilogue *of;
    window place;
    plane sums;
} rows_of_z;

static void store_z(const void *context)
{
    const rows_of_z *rows = context;
    dnnb_stage_out(rows->of->kernels, rows->of->z, rows->place, rows->sums, 1, 0);
}

/* Whole narrow rows come packed. */
static void finish_rows(const matrix_epilogue *of, window place, plane sums)
{
    const kernel_table *kernels = of->kernels;
    const bool end_to_end = place.columns == of->narrow_width;
    block_epilogue steps = {.kernels = kernels,
                            .activation = of->activation,
                            .bias = of->bias ? advance(of->bias, place.column, kernels->type) : NULL,
                            .context = &(rows_of_z){of, place, sums}};
    plane z;
    if (of->z.data && stage_borrow(kernels, of->z, place, &z) && (!end_to_end || z.stride == sums.stride))
        steps.z = z;
    else if (of->z.data)
        steps.store_z = store_z;
    if (end_to_end)
        dnnb_run_epilogue(&steps, sums, 1, place.rows * place.columns);
    else
        dnnb_run_epilogue(&steps, sums, place.rows, place.columns);
}

/* A piece that is not packed as it lies is gathered, and put back afterwards. */
static void finish_piece(const matrix_epilogue *steps, const dnnb_block *block, window part)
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
    const strided_block piece = {.data = first,
                                 .type = block->type,
                                 .rows = part.rows,
                                 .columns = part.columns,
                                 .row_stride = block->row_stride,
                                 .column_stride = block->column_stride};
    const plane gathered = {&buffer, part.columns};
    steps->kernels->load(&piece, as_panels(steps->kernels, gathered));
    finish_rows(steps, place, gathered);
    steps->kernels->store(&piece, gathered, 1, 0);
}

void dnnb_apply_epilogue(const product *problem, const dnnb_block *block)
{
    const epilogue *given = problem->epilogue;
    const kernel_table *kernels = dnnb_kernels(block->type == DNNB_F32 ? IN_F32 : IN_F64);
    const matrix_epilogue steps = {.kernels = kernels,
                                   .activation = given->activation,
                                   .narrow_width = is_narrow(kernels, problem) ? problem->c.columns.size : 0,
                                   .bias = given->bias.data,
                                   .z = given->z.data ? view_matrix(&given->z, block->batch) : (matrix){0}};
    if (block->column_stride == 1 && block->columns != steps.narrow_width) {
        finish_rows(&steps, (window){block->row, block->column, block->rows, block->columns},
                    (plane){block->data, block->row_stride});
        return;
    }
    const int64_t columns = min(block->columns, PIECE_COLUMNS), rows = PIECE_ELEMENTS / columns;
    for (int64_t column = 0; column < block->columns; column += columns)
        for (int64_t row = 0; row < block->rows; row += rows)
            finish_piece(&steps, block,
                         (window){row, column, min(rows, block->rows - row), min(columns, block->columns - column)});
}
