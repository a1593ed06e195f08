#include "product/plain.h"

#include "product/product.h"
#include "product/small.h"

static void view_block(view *out, const strided_block *of)
{
    out->data = of->data;
    out->type = of->type;
    nest_init_single(&out->batch, 1, 0);
    nest_init_single(&out->rows, of->rows, of->row_stride);
    nest_init_single(&out->columns, of->columns, of->column_stride);
}

/* This and stage_rows are out of line, which spares the smallest products their frames. */
__attribute__((noinline)) static dnnb_status run_as_views(dnnb_stream *stream, const plain_product *given)
{
    product problem;
    view_block(&problem.a, &given->a);
    view_block(&problem.b, &given->b);
    view_block(&problem.c, &given->c);
    product_blend(&problem, given->alpha, given->beta);
    return dnnb_run_product(stream, &problem);
}

static inline bool can_skip_views(const dnnb_stream *stream, const plain_product *problem)
{
    const int64_t m = problem->c.rows, n = problem->c.columns, k = problem->a.columns;
    const dnnb_dtype type = problem->c.type;
    if (problem->a.type != type || problem->b.type != type || stream->route == DNNB_ROUTE_ONEDNN)
        return false;
    if (min(min(m, n), k) == 0 || problem->alpha == 0 || !is_small_product(m, n, k))
        return false;
    const bool may_round = stream->math != DNNB_MATH_DEFAULT && m * n * k > MAX_NARROW_WORK;
    return type == DNNB_F64 || (type == DNNB_F32 && !may_round && fits_f32(problem->alpha) && fits_f32(problem->beta));
}

/* A matrix, or its transpose. It is read field by field, because a wide copy of what the caller has just written would
   wait for those stores to end. */
typedef struct {
    void *data;
    int64_t rows, columns, row_stride, column_stride;
} oriented;

static inline oriented orient(const volatile strided_block *of, bool is_transposed)
{
    if (is_transposed)
        return (oriented){of->data, of->columns, of->rows, of->column_stride, of->row_stride};
    return (oriented){of->data, of->rows, of->columns, of->row_stride, of->column_stride};
}

static inline bool has_contiguous_rows(oriented of)
{
    return of.column_stride == 1 || of.columns == 1;
}

/* Dots spare the transposition of b, and fill their vectors however few its columns are. But each ends in a sum across
   lanes. On Zen 5 they win where the sum is several times as long as the sides of c, or c has only a few elements. */
static inline bool prefers_dots(oriented a, oriented b)
{
    enum { TERMS_PER_LINE = 4, MAX_SUMS = 16 };
    return a.column_stride == 1 && b.row_stride == 1 &&
           (b.columns == 1 || a.columns >= TERMS_PER_LINE * max(a.rows, b.columns) || a.rows * b.columns <= MAX_SUMS);
}

/* Whether to compute c' = b' * a'. A matrix c is then in rows. A vector is a column for dots, and otherwise a row. */
static inline bool swaps(const plain_product *problem)
{
    if (problem->c.columns == 1)
        return !prefers_dots(orient(&problem->a, false), orient(&problem->b, false));
    if (problem->c.rows == 1)
        return prefers_dots(orient(&problem->b, true), orient(&problem->a, true));
    return problem->c.column_stride != 1;
}

__attribute__((noinline)) static dnnb_status stage_rows(dnnb_stream *stream, const kernel_table *kernels,
                                                        const strided_block *from, plane *to)
{
    to->stride = align_up(from->columns, kernels->lanes);
    TRY(dnnb_workspace(stream, WORKSPACE_KERNEL, from->rows * to->stride * kernels->bytes, &to->data));
    kernels->load(from, as_panels(kernels, *to));
    return DNNB_OK;
}

dnnb_status dnnb_run_plain_product(dnnb_stream *stream, const plain_product *problem)
{
    if (!can_skip_views(stream, problem))
        return run_as_views(stream, problem);
    const bool swapped = swaps(problem);
    const oriented a = orient(swapped ? &problem->b : &problem->a, swapped);
    const oriented b = orient(swapped ? &problem->a : &problem->b, swapped), c = orient(&problem->c, swapped);
    const bool dots = prefers_dots(a, b);
    if (!dots && !has_contiguous_rows(c))
        return run_as_views(stream, problem);

    const dnnb_dtype type = problem->c.type;
    const microkernel *kernel = dnnb_microkernel(type == DNNB_F64 ? OPERANDS_F64 : OPERANDS_F32);
    stream->own_kernel = "gemm_small";
    if (dots) {
        kernel->multiply_dots(&(block_dots){.m = c.rows,
                                            .n = c.columns,
                                            .k = a.columns,
                                            .a = {a.data, a.row_stride},
                                            .a_type = type,
                                            .b = {b.data, b.column_stride},
                                            .c = c.data,
                                            .c_row_stride = c.row_stride,
                                            .c_column_stride = c.column_stride,
                                            .alpha = problem->alpha,
                                            .beta = problem->beta});
        return DNNB_OK;
    }
    plane rows_of_b = {b.data, b.row_stride};
    if (!has_contiguous_rows(b))
        TRY(stage_rows(stream, kernel->sums,
                       &(strided_block){b.data, type, b.rows, b.columns, b.row_stride, b.column_stride}, &rows_of_b));
    kernel->multiply(&(block_product){.m = c.rows,
                                      .n = c.columns,
                                      .k = a.columns,
                                      .a = {a.data, a.row_stride, a.column_stride},
                                      .b = as_panels(kernel->sums, rows_of_b),
                                      .c = {c.data, c.row_stride},
                                      .alpha = problem->alpha,
                                      .beta = problem->beta});
    return DNNB_OK;
}
