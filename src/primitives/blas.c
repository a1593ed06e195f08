/* GEMM and GEMV: CBLAS's arguments, checked by its rules and turned into strides. */
#include <dnnb/blas.h>

#include "frame/check.h"
#include "product/plain.h"

/* Without complex types, this is a plain transpose. */
enum { CONJUGATE_TRANS = 113 };

static inline dnnb_status check_at_least(const char *name, int64_t value, int64_t least, dnnb_status otherwise)
{
    if (value >= least)
        return DNNB_OK;
    return FAIL(otherwise, "%s is %" PRId64 ", but must be at least %" PRId64, name, value, least);
}

#define CHECK_SIZE(size) TRY(check_at_least(#size, size, 0, DNNB_BAD_SHAPE))
#define CHECK_TRANSPOSE(trans) CHECK_RANGE(trans, DNNB_NO_TRANS, CONJUGATE_TRANS)
#define CHECK_DTYPE(type) TRY(dtype_is_valid(type) ? DNNB_OK : dnnb_check_dtype(#type, type))

static bool rows_are_contiguous(dnnb_order order, dnnb_transpose trans)
{
    return (order == DNNB_ROW_MAJOR) == (trans == DNNB_NO_TRANS);
}

/* op(matrix), which is rows by columns. */
static inline dnnb_status read_matrix(strided_block *out, const void *data, dnnb_dtype type, int64_t rows,
                                      int64_t columns, bool by_rows, const char *ld_name, int64_t ld)
{
    *out = (strided_block){(void *)data, type, rows, columns, by_rows ? ld : 1, by_rows ? 1 : ld};
    return check_at_least(ld_name, ld, max(by_rows ? columns : rows, 1), DNNB_BAD_ARGUMENT);
}

/* A vector as one column. */
static inline dnnb_status read_vector(strided_block *out, const void *data, dnnb_dtype type, int64_t size,
                                      const char *inc_name, int64_t inc)
{
    *out = (strided_block){(void *)data, type, size, 1, inc, 1};
    return inc != 0 ? DNNB_OK : FAIL(DNNB_BAD_ARGUMENT, "%s is 0, but must be positive or negative", inc_name);
}

/* The checks that every call makes of its tensors. They also move each pointer to element [0, 0]: CBLAS's is to the
   lowest address, which under a negative increment is the last element's. What CBLAS does not touch may be any pointer,
   so that one is dropped unseen. */
static dnnb_status check_tensors(dnnb_stream *stream, const char *const names[3], plain_product *problem)
{
    const bool is_empty = problem->c.rows == 0 || problem->c.columns == 0 || problem->a.columns == 0;
    const bool adds_nothing = is_empty || problem->alpha == 0;
    const unsigned factor = adds_nothing ? UNREAD : 0;
    const unsigned uses[] = {factor, factor, adds_nothing && problem->beta == 1 ? UNREAD : WRITTEN};
    strided_block *blocks[] = {&problem->a, &problem->b, &problem->c};
    dnnb_desc descs[COUNT_OF(blocks)];
    argument given[COUNT_OF(blocks)];
    for (int i = 0; i < COUNT_OF(blocks); i++) {
        strided_block *of = blocks[i];
        TRY(dnnb_describe(&descs[i], of->type, 2, (int64_t[]){of->rows, of->columns},
                          (int64_t[]){of->row_stride, of->column_stride}));
        of->data = uses[i] & UNREAD || !of->data ? NULL : (char *)of->data + descs[i].span_offset;
        given[i] = (argument){names[i], {&descs[i], of->data}, uses[i]};
    }
    return dnnb_check_arguments(stream, COUNT_OF(given), given);
}

typedef struct {
    uintptr_t begin, end;
} addresses;

/* Whether a matrix has elements, is aligned, and has positive strides that cannot overflow. If so, *span covers it. */
static inline bool is_ordinary(const strided_block *of, addresses *span)
{
    const uint64_t last_row = (uint64_t)of->rows - 1, last_column = (uint64_t)of->columns - 1;
    const uint64_t down = (uint64_t)of->row_stride, across = (uint64_t)of->column_stride;
    const uint64_t bytes = (uint64_t)dtype_bytes(of->type), most = 1 << 24;
    span->begin = (uintptr_t)of->data;
    span->end = span->begin + (last_row * down + last_column * across + 1) * bytes;
    return (last_row | last_column | down | across) < most && of->type != DNNB_S64 && of->data &&
           (span->begin & (bytes - 1)) == 0;
}

static inline bool are_apart(addresses one, addresses other)
{
    return one.end <= other.begin || other.end <= one.begin;
}

/* Making descriptors takes several times as long as a product of 4 by 4, so a call that plainly passes is spared. */
static inline dnnb_status check_data(dnnb_stream *stream, const char *const names[3], plain_product *problem)
{
    addresses a, b, c;
    stream->has_unaligned_data = false;
    const bool passes = !stream->trace.is_on && is_ordinary(&problem->a, &a) && is_ordinary(&problem->b, &b) &&
                        is_ordinary(&problem->c, &c) && are_apart(a, c) && are_apart(b, c);
    return passes ? DNNB_OK : check_tensors(stream, names, problem);
}

static inline dnnb_status check_gemm(dnnb_stream *stream, dnnb_order order, dnnb_transpose trans_a,
                                     dnnb_transpose trans_b, int64_t m, int64_t n, int64_t k, double alpha,
                                     const void *a, dnnb_dtype a_type, int64_t lda, const void *b, dnnb_dtype b_type,
                                     int64_t ldb, double beta, void *c, dnnb_dtype c_type, int64_t ldc,
                                     plain_product *problem)
{
    static const char *const names[] = {"a", "b", "c"};
    CHECK_RANGE(order, DNNB_ROW_MAJOR, DNNB_COL_MAJOR);
    CHECK_TRANSPOSE(trans_a);
    CHECK_TRANSPOSE(trans_b);
    CHECK_SIZE(m);
    CHECK_SIZE(n);
    CHECK_SIZE(k);
    CHECK_DTYPE(a_type);
    CHECK_DTYPE(b_type);
    CHECK_DTYPE(c_type);
    TRY(read_matrix(&problem->a, a, a_type, m, k, rows_are_contiguous(order, trans_a), "lda", lda));
    TRY(read_matrix(&problem->b, b, b_type, k, n, rows_are_contiguous(order, trans_b), "ldb", ldb));
    TRY(read_matrix(&problem->c, c, c_type, m, n, order == DNNB_ROW_MAJOR, "ldc", ldc));
    problem->alpha = alpha;
    problem->beta = beta;
    return check_data(stream, names, problem);
}

static inline dnnb_status check_gemv(dnnb_stream *stream, dnnb_order order, dnnb_transpose trans, int64_t m, int64_t n,
                                     double alpha, const void *a, dnnb_dtype a_type, int64_t lda, const void *x,
                                     dnnb_dtype x_type, int64_t incx, double beta, void *y, dnnb_dtype y_type,
                                     int64_t incy, plain_product *problem)
{
    static const char *const names[] = {"a", "x", "y"};
    CHECK_RANGE(order, DNNB_ROW_MAJOR, DNNB_COL_MAJOR);
    CHECK_TRANSPOSE(trans);
    CHECK_SIZE(m);
    CHECK_SIZE(n);
    CHECK_DTYPE(a_type);
    CHECK_DTYPE(x_type);
    CHECK_DTYPE(y_type);
    const int64_t rows = trans == DNNB_NO_TRANS ? m : n, columns = trans == DNNB_NO_TRANS ? n : m;
    TRY(read_matrix(&problem->a, a, a_type, rows, columns, rows_are_contiguous(order, trans), "lda", lda));
    TRY(read_vector(&problem->b, x, x_type, columns, "incx", incx));
    TRY(read_vector(&problem->c, y, y_type, rows, "incy", incy));
    problem->alpha = alpha;
    problem->beta = columns == 0 ? 1 : beta; /* unlike GEMM, GEMV does not scale its output when the sum is empty */
    return check_data(stream, names, problem);
}

dnnb_status dnnb_gemm(dnnb_stream *stream, dnnb_order order, dnnb_transpose trans_a, dnnb_transpose trans_b, int64_t m,
                      int64_t n, int64_t k, double alpha, const void *a, dnnb_dtype a_type, int64_t lda, const void *b,
                      dnnb_dtype b_type, int64_t ldb, double beta, void *c, dnnb_dtype c_type, int64_t ldc)
{
    plain_product problem;
    CHECK_THEN_RUN(stream,
                   check_gemm(stream, order, trans_a, trans_b, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c,
                              c_type, ldc, &problem),
                   dnnb_run_plain_product(stream, &problem));
}

dnnb_status dnnb_gemv(dnnb_stream *stream, dnnb_order order, dnnb_transpose trans, int64_t m, int64_t n, double alpha,
                      const void *a, dnnb_dtype a_type, int64_t lda, const void *x, dnnb_dtype x_type, int64_t incx,
                      double beta, void *y, dnnb_dtype y_type, int64_t incy)
{
    plain_product problem;
    CHECK_THEN_RUN(
        stream,
        check_gemv(stream, order, trans, m, n, alpha, a, a_type, lda, x, x_type, incx, beta, y, y_type, incy, &problem),
        dnnb_run_plain_product(stream, &problem));
}
