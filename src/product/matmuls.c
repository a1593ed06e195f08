#include "product/matmuls.h"

/* The longest run that two indices have in common. */
static int64_t common_run(const nest *one, const nest *another)
{
    int64_t divisor = nest_run(one);
    for (int64_t other = nest_run(another); other != 0;) {
        const int64_t rest = divisor % other;
        divisor = other;
        other = rest;
    }
    return divisor;
}

/* Describes so many rows and columns of a matrix, if they have a unit stride and do not overlap. */
static bool as_plain(matrix of, int64_t rows, int64_t columns, plain_matrix *out)
{
    const int64_t row_stride = nest_stride(of.rows), column_stride = nest_stride(of.columns);
    const bool column_major = column_stride != 1;
    *out = (plain_matrix){.type = of.type,
                          .rows = rows,
                          .columns = columns,
                          .column_major = column_major,
                          .leading_dimension = column_major ? column_stride : row_stride};
    return column_major ? row_stride == 1 && column_stride >= rows : row_stride >= columns;
}

static bool is_single(const view *of)
{
    return of->batch.size == 1 && of->rows.depth == 1 && of->columns.depth == 1;
}

/* oneDNN applies the bias, and the activation too if it can. Otherwise its result must be kept unrounded for dnnb. */
static bool place_epilogue(const product *problem, product_matmuls *out)
{
    const epilogue *steps = problem->epilogue;
    plain_matmul *each = &out->each;
    each->has_bias = steps->bias.data != NULL;
    if (!steps->z.data && dnnb_post_op_is_faithful(steps->activation.kind)) {
        each->activation = steps->activation.kind;
        return true;
    }
    const view *unrounded = steps->z.data ? &steps->z : &problem->c;
    const bool overwrites_c = !steps->z.data && problem->beta != 0;
    if (overwrites_c || unrounded->type != DNNB_F32 || !is_single(unrounded) || !is_single(&problem->c))
        return false;
    out->activates_after = true;
    each->beta = 0;
    return true;
}

/* oneDNN sums in f32, or in s32 for bytes, and has neither output kernels nor ranges of terms. */
static bool has_plain_arithmetic(const product *problem)
{
    return product_has_all_terms(problem) && !problem->output_kernel &&
           (dnnb_product_wraps(problem) || dnnb_product_arithmetic(problem) == IN_F32);
}

bool dnnb_product_as_matmuls(const product *problem, product_matmuls *out)
{
    if (!has_plain_arithmetic(problem))
        return false;
    *out = (product_matmuls){.swapped = !nest_is_contiguous(&problem->c.columns) && !problem->epilogue};
    factors of = factors_of(problem, 0, out->swapped);
    plain_matmul *each = &out->each;
    const int64_t m = common_run(of.a.rows, of.c.rows), n = common_run(of.b.columns, of.c.columns);
    const int64_t k = common_run(of.a.columns, of.b.rows);
    if (k < of.a.columns->size || !as_plain(of.a, m, k, &each->a) || !as_plain(of.b, k, n, &each->b))
        return false;

    each->alpha = problem->alpha;
    each->beta = problem->beta;
    if (problem->epilogue && !place_epilogue(problem, out))
        return false;
    if (out->activates_after && problem->epilogue->z.data)
        of.c = view_matrix(&problem->epilogue->z, 0);
    return as_plain(of.c, m, n, &each->c) && !each->c.column_major;
}

bool dnnb_route_product(router by, const product *problem, product_matmuls *matmuls)
{
    return dnnb_product_as_matmuls(problem, matmuls) &&
           dnnb_route_matmul(by, &matmuls->each, product_multiply_adds(problem));
}
