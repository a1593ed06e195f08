/* A product's epilogue on dnnb's own kernels: each block of sums gets its bias, is saved as z and is activated while it
   is in cache. */
#include <string.h>

#include "primitives/product/product.h"

enum {
    PIECE_ELEMENTS = 2048, /* of a block that is finished in pieces, which stay in L1 */
    PIECE_COLUMNS = 64,
    NARROW_VECTORS = 2 /* shorter rows would leave many lanes idle, so they are finished end to end */
};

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

/* The epilogue of one block. */
typedef struct {
    const kernel_table *kernels;
    activation_rule activation;
    int64_t narrow_width; /* that of c if it is narrow, or else 0 */
    plane bias;           /* with a stride of 0 */
    matrix z;
} block_epilogue;

/* One pass over the sums, or with z two, of which the second finds them in L1. Whole narrow rows come packed. */
static void finish_rows(const block_epilogue *steps, window place, plane sums)
{
    const kernel_table *kernels = steps->kernels;
    const bool end_to_end = place.columns == steps->narrow_width;
    const int64_t terms = end_to_end ? place.rows * place.columns : place.columns;
    row_tile tile = {.rows = end_to_end ? 1 : place.rows, .terms = terms, .diagonal = terms, .in = {sums}, .out = sums};
    activation_form form = steps->bias.data ? ACTIVATION_OF_SUM : ACTIVATION_PLAIN;
    if (steps->bias.data)
        tile.in[1] = plane_at(kernels, steps->bias, 0, place.column);
    if (steps->z.data) {
        plane saved;
        const bool borrowed =
            stage_borrow(kernels, steps->z, place, &saved) && (!end_to_end || saved.stride == sums.stride);
        tile.out = borrowed ? saved : sums;
        if (borrowed || form == ACTIVATION_OF_SUM)
            kernels->activate(&tile, NO_ACTIVATION, form);
        if (!borrowed)
            dnnb_stage_out(kernels, steps->z, place, sums, 1, 0);
        tile.in[0] = tile.out;
        tile.out = sums;
        form = ACTIVATION_PLAIN;
    }
    kernels->activate(&tile, steps->activation, form);
}

/* A piece that is not packed as it lies is gathered, and put back afterwards. */
static void finish_piece(const block_epilogue *steps, const dnnb_block *block, window part)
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
    const block_epilogue steps = {.kernels = kernels,
                                  .activation = given->activation,
                                  .narrow_width = is_narrow(kernels, problem) ? problem->c.columns.size : 0,
                                  .bias = {given->bias.data, 0},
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
