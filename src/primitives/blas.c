/* GEMM and GEMV: CBLAS's arguments, checked by its rules and turned into descriptors. */
#include <dnnb/blas.h>

#include "frame/check.h"
#include "product/indices.h"

/* Without complex types, this is a plain transpose. */
enum { CONJUGATE_TRANS = 113 };

static dnnb_status check_at_least(const char *name, int64_t value, int64_t least, dnnb_status otherwise)
{
    if (value >= least)
        return DNNB_OK;
    return FAIL(otherwise, "%s is %" PRId64 ", but must be at least %" PRId64, name, value, least);
}

#define CHECK_SIZE(size) TRY(check_at_least(#size, size, 0, DNNB_BAD_SHAPE))
#define CHECK_TRANSPOSE(trans) CHECK_RANGE(trans, DNNB_NO_TRANS, CONJUGATE_TRANS)
#define CHECK_DTYPE(type) TRY(dnnb_check_dtype(#type, type))

static bool rows_are_contiguous(dnnb_order order, dnnb_transpose trans)
{
    return (order == DNNB_ROW_MAJOR) == (trans == DNNB_NO_TRANS);
}

/* Describes op(matrix), which is rows by columns. */
static dnnb_status describe_matrix(dnnb_desc *out, dnnb_dtype type, int64_t rows, int64_t columns, bool by_rows,
                                   const char *ld_name, int64_t ld)
{
    TRY(check_at_least(ld_name, ld, max(by_rows ? columns : rows, 1), DNNB_BAD_ARGUMENT));
    return dnnb_describe(out, type, 2, (int64_t[]){rows, columns}, (int64_t[]){by_rows ? ld : 1, by_rows ? 1 : ld});
}

/* Describes a vector as one column. */
static dnnb_status describe_vector(dnnb_desc *out, dnnb_dtype type, int64_t size, const char *inc_name, int64_t inc)
{
    if (inc == 0)
        return FAIL(DNNB_BAD_ARGUMENT, "%s is 0, but must be positive or negative", inc_name);
    return dnnb_describe(out, type, 2, (int64_t[]){size, 1}, (int64_t[]){inc, 1});
}

/* CBLAS's pointers are to the lowest address, which under a negative increment is the last element's. What CBLAS does
   not touch may be any pointer, so that one is dropped unseen. */
static argument blas_argument(const char *name, const dnnb_desc *desc, const void *lowest, unsigned use)
{
    const bool unused = use & UNREAD || !lowest;
    return (argument){name, {desc, unused ? NULL : (const char *)lowest + desc->span_offset}, use};
}

typedef struct {
    const char *name;
    dnnb_desc desc;
    const void *data;
} blas_matrix;

typedef struct {
    blas_matrix a, b, c; /* once they are checked, data points at element [0, 0] */
    double alpha, beta;
    bool is_quick_return;
} blas_problem;

/* The checks that are left once the matrices are described. */
static dnnb_status check_data(dnnb_stream *stream, blas_problem *problem)
{
    blas_matrix *a = &problem->a, *b = &problem->b, *c = &problem->c;
    const bool adds_nothing = a->desc.elements == 0 || c->desc.elements == 0 || problem->alpha == 0;
    problem->is_quick_return = adds_nothing && problem->beta == 1;
    const argument given[OPERANDS] = {
        blas_argument(a->name, &a->desc, a->data, adds_nothing ? UNREAD : 0),
        blas_argument(b->name, &b->desc, b->data, adds_nothing ? UNREAD : 0),
        blas_argument(c->name, &c->desc, c->data, problem->is_quick_return ? UNREAD : WRITTEN)};
    a->data = given[OPERAND_A].tensor.data;
    b->data = given[OPERAND_B].tensor.data;
    c->data = given[OPERAND_C].tensor.data;
    return dnnb_check_arguments(stream, OPERANDS, given);
}

static dnnb_status run(dnnb_stream *stream, const blas_problem *problem)
{
    if (problem->is_quick_return)
        return DNNB_OK;
    const blas_matrix *a = &problem->a, *b = &problem->b, *c = &problem->c;
    index_map map;
    map.count = 0;
    index_append(&map, c->desc.dims[0], axis_bit(0), 0, axis_bit(0));
    index_append(&map, c->desc.dims[1], 0, axis_bit(1), axis_bit(1));
    index_append(&map, a->desc.dims[1], axis_bit(1), axis_bit(0), 0);
    return dnnb_contract(stream, &map, dnnb_in(&a->desc, a->data), dnnb_in(&b->desc, b->data),
                         dnnb_out(&c->desc, (void *)c->data), problem->alpha, problem->beta);
}

static dnnb_status check_gemm(dnnb_stream *stream, dnnb_order order, dnnb_transpose trans_a, dnnb_transpose trans_b,
                              int64_t m, int64_t n, int64_t k, double alpha, const void *a, dnnb_dtype a_type,
                              int64_t lda, const void *b, dnnb_dtype b_type, int64_t ldb, double beta, void *c,
                              dnnb_dtype c_type, int64_t ldc, blas_problem *problem)
{
    CHECK_RANGE(order, DNNB_ROW_MAJOR, DNNB_COL_MAJOR);
    CHECK_TRANSPOSE(trans_a);
    CHECK_TRANSPOSE(trans_b);
    CHECK_SIZE(m);
    CHECK_SIZE(n);
    CHECK_SIZE(k);
    CHECK_DTYPE(a_type);
    CHECK_DTYPE(b_type);
    CHECK_DTYPE(c_type);
    *problem = (blas_problem){.a = {.name = "a", .data = a},
                              .b = {.name = "b", .data = b},
                              .c = {.name = "c", .data = c},
                              .alpha = alpha,
                              .beta = beta};
    TRY(describe_matrix(&problem->a.desc, a_type, m, k, rows_are_contiguous(order, trans_a), "lda", lda));
    TRY(describe_matrix(&problem->b.desc, b_type, k, n, rows_are_contiguous(order, trans_b), "ldb", ldb));
    TRY(describe_matrix(&problem->c.desc, c_type, m, n, order == DNNB_ROW_MAJOR, "ldc", ldc));
    return check_data(stream, problem);
}

static dnnb_status check_gemv(dnnb_stream *stream, dnnb_order order, dnnb_transpose trans, int64_t m, int64_t n,
                              double alpha, const void *a, dnnb_dtype a_type, int64_t lda, const void *x,
                              dnnb_dtype x_type, int64_t incx, double beta, void *y, dnnb_dtype y_type, int64_t incy,
                              blas_problem *problem)
{
    CHECK_RANGE(order, DNNB_ROW_MAJOR, DNNB_COL_MAJOR);
    CHECK_TRANSPOSE(trans);
    CHECK_SIZE(m);
    CHECK_SIZE(n);
    CHECK_DTYPE(a_type);
    CHECK_DTYPE(x_type);
    CHECK_DTYPE(y_type);
    const int64_t rows = trans == DNNB_NO_TRANS ? m : n, columns = trans == DNNB_NO_TRANS ? n : m;
    /* Unlike GEMM, GEMV does not scale its output when the sum is empty. */
    *problem = (blas_problem){.a = {.name = "a", .data = a},
                              .b = {.name = "x", .data = x},
                              .c = {.name = "y", .data = y},
                              .alpha = alpha,
                              .beta = columns == 0 ? 1 : beta};
    TRY(describe_matrix(&problem->a.desc, a_type, rows, columns, rows_are_contiguous(order, trans), "lda", lda));
    TRY(describe_vector(&problem->b.desc, x_type, columns, "incx", incx));
    TRY(describe_vector(&problem->c.desc, y_type, rows, "incy", incy));
    return check_data(stream, problem);
}

dnnb_status dnnb_gemm(dnnb_stream *stream, dnnb_order order, dnnb_transpose trans_a, dnnb_transpose trans_b, int64_t m,
                      int64_t n, int64_t k, double alpha, const void *a, dnnb_dtype a_type, int64_t lda, const void *b,
                      dnnb_dtype b_type, int64_t ldb, double beta, void *c, dnnb_dtype c_type, int64_t ldc)
{
    blas_problem problem;
    CHECK_THEN_RUN(stream,
                   check_gemm(stream, order, trans_a, trans_b, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c,
                              c_type, ldc, &problem),
                   run(stream, &problem));
}

dnnb_status dnnb_gemv(dnnb_stream *stream, dnnb_order order, dnnb_transpose trans, int64_t m, int64_t n, double alpha,
                      const void *a, dnnb_dtype a_type, int64_t lda, const void *x, dnnb_dtype x_type, int64_t incx,
                      double beta, void *y, dnnb_dtype y_type, int64_t incy)
{
    blas_problem problem;
    CHECK_THEN_RUN(
        stream,
        check_gemv(stream, order, trans, m, n, alpha, a, a_type, lda, x, x_type, incx, beta, y, y_type, incy, &problem),
        run(stream, &problem));
}
