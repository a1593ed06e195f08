/* GEMV and its strided batch, for C and for Fortran. */
#include "routine.h"

/* For each product of a batch. */
typedef struct {
    int size, increment, stride;
} blas_vectors;

typedef struct {
    const char *routine;
    int order, trans;
    blas_matrices stored; /* a, whatever trans says */
    blas_vectors x, y;
    bool is_batch;
    int count;
} gemv_shapes;

static bool is_refused(const gemv_shapes *call)
{
    const int added = call->is_batch; /* a stride follows the leading dimension, and each increment */
    const blas_argument arguments[] = {
        {"order", 1, is_order(call->order), 0},
        {"trans", 2, is_transpose(call->trans), 0},
        {"m", 3, call->stored.rows >= 0, 4},
        {"n", 4, call->stored.columns >= 0, 3},
        {"lda", 7, has_room_for_lines(call->stored), 0},
        {"stride_a", 8, call->stored.stride >= 0, 0},
        {"incx", 9 + added, call->x.increment != 0, 0},
        {"stride_x", 11, call->x.stride >= 0, 0},
        {"incy", 12 + 2 * added, call->y.increment != 0, 0},
        {"stride_y", 15, call->y.stride >= (call->count > 1 && call->y.size > 0), 0},
        {"batch_size", 16, call->count >= 0, 0},
    };
    return dnnb_blas_refuses(call->routine, call->order, sizeof arguments / sizeof *arguments, arguments);
}

/* Describes each vector as a column. BLAS points at the lowest address, which is the last element's if the increment
   is negative. */
static dnnb_output as_columns(dnnb_desc_storage *storage, dnnb_dtype type, int count, blas_vectors of,
                              const void *lowest)
{
    dnnb_desc *desc =
        dnnb_desc_init(storage, type, 3, (int64_t[]){count, of.size, 1}, (int64_t[]){of.stride, of.increment, 1});
    dnnb_desc_allow_unaligned(desc);
    return dnnb_out(desc, lowest ? (char *)lowest + dnnb_desc_span_offset(desc) : NULL);
}

static void check_and_multiply(const gemv_shapes *call, dnnb_dtype type, double alpha, const void *a, const void *x,
                               double beta, void *y)
{
    /* Unlike GEMM, GEMV does not scale its output when the sum is empty. */
    if (is_refused(call) || call->x.size == 0)
        return;
    dnnb_desc_storage of_a, of_x, of_y;
    const blas_matrices factor =
        matrices_of(call->order, call->trans, call->y.size, call->x.size, call->stored.ld, call->stored.stride);
    const dnnb_output vectors = as_columns(&of_x, type, call->count, call->x, x);
    multiply_batch(call->routine, alpha, dnnb_in(describe_matrices(&of_a, type, call->count, factor), a),
                   dnnb_in(vectors.desc, vectors.data), beta, as_columns(&of_y, type, call->count, call->y, y));
}

/* dnnb_gemv has BLAS's rules, and is the quickest way. What it refuses is illegal, or else not aligned. */
static inline void gemv(const char *routine, dnnb_dtype type, int order, int trans, int m, int n, double alpha,
                        const void *a, int lda, const void *x, int incx, double beta, void *y, int incy)
{
    if (dnnb_gemv(NULL, (dnnb_order)order, (dnnb_transpose)trans, m, n, alpha, a, type, lda, x, type, incx, beta, y,
                  type, incy) == DNNB_OK)
        return;
    const gemv_shapes call = {.routine = routine,
                              .order = order,
                              .trans = trans,
                              .stored = matrices_of(order, DNNB_NO_TRANS, m, n, lda, 0),
                              .x = {trans == DNNB_NO_TRANS ? n : m, incx, 0},
                              .y = {trans == DNNB_NO_TRANS ? m : n, incy, 0},
                              .count = 1};
    check_and_multiply(&call, type, alpha, a, x, beta, y);
}

static void gemv_batch(const char *routine, dnnb_dtype type, int order, int trans, int m, int n, double alpha,
                       const void *a, int lda, int stride_a, const void *x, int incx, int stride_x, double beta,
                       void *y, int incy, int stride_y, int count)
{
    const gemv_shapes call = {.routine = routine,
                              .order = order,
                              .trans = trans,
                              .stored = matrices_of(order, DNNB_NO_TRANS, m, n, lda, stride_a),
                              .x = {trans == DNNB_NO_TRANS ? n : m, incx, stride_x},
                              .y = {trans == DNNB_NO_TRANS ? m : n, incy, stride_y},
                              .is_batch = true,
                              .count = count};
    check_and_multiply(&call, type, alpha, a, x, beta, y);
}

DNNB_API void cblas_sgemv(int order, int trans, int m, int n, float alpha, const float *a, int lda, const float *x,
                          int incx, float beta, float *y, int incy)
{
    gemv(__func__, DNNB_F32, order, trans, m, n, alpha, a, lda, x, incx, beta, y, incy);
}

DNNB_API void cblas_dgemv(int order, int trans, int m, int n, double alpha, const double *a, int lda, const double *x,
                          int incx, double beta, double *y, int incy)
{
    gemv(__func__, DNNB_F64, order, trans, m, n, alpha, a, lda, x, incx, beta, y, incy);
}

DNNB_API void cblas_sgemv_batch_strided(int order, int trans, int m, int n, float alpha, const float *a, int lda,
                                        int stride_a, const float *x, int incx, int stride_x, float beta, float *y,
                                        int incy, int stride_y, int batch_size)
{
    gemv_batch(__func__, DNNB_F32, order, trans, m, n, alpha, a, lda, stride_a, x, incx, stride_x, beta, y, incy,
               stride_y, batch_size);
}

DNNB_API void cblas_dgemv_batch_strided(int order, int trans, int m, int n, double alpha, const double *a, int lda,
                                        int stride_a, const double *x, int incx, int stride_x, double beta, double *y,
                                        int incy, int stride_y, int batch_size)
{
    gemv_batch(__func__, DNNB_F64, order, trans, m, n, alpha, a, lda, stride_a, x, incx, stride_x, beta, y, incy,
               stride_y, batch_size);
}

DNNB_API void sgemv_(const char *trans, const int *m, const int *n, const float *alpha, const float *a, const int *lda,
                     const float *x, const int *incx, const float *beta, float *y, const int *incy)
{
    gemv(__func__, DNNB_F32, DNNB_COL_MAJOR, transpose_of(trans), *m, *n, *alpha, a, *lda, x, *incx, *beta, y, *incy);
}

DNNB_API void dgemv_(const char *trans, const int *m, const int *n, const double *alpha, const double *a,
                     const int *lda, const double *x, const int *incx, const double *beta, double *y, const int *incy)
{
    gemv(__func__, DNNB_F64, DNNB_COL_MAJOR, transpose_of(trans), *m, *n, *alpha, a, *lda, x, *incx, *beta, y, *incy);
}

DNNB_API void sgemv_batch_strided_(const char *trans, const int *m, const int *n, const float *alpha, const float *a,
                                   const int *lda, const int *stride_a, const float *x, const int *incx,
                                   const int *stride_x, const float *beta, float *y, const int *incy,
                                   const int *stride_y, const int *batch_size)
{
    gemv_batch(__func__, DNNB_F32, DNNB_COL_MAJOR, transpose_of(trans), *m, *n, *alpha, a, *lda, *stride_a, x, *incx,
               *stride_x, *beta, y, *incy, *stride_y, *batch_size);
}

DNNB_API void dgemv_batch_strided_(const char *trans, const int *m, const int *n, const double *alpha, const double *a,
                                   const int *lda, const int *stride_a, const double *x, const int *incx,
                                   const int *stride_x, const double *beta, double *y, const int *incy,
                                   const int *stride_y, const int *batch_size)
{
    gemv_batch(__func__, DNNB_F64, DNNB_COL_MAJOR, transpose_of(trans), *m, *n, *alpha, a, *lda, *stride_a, x, *incx,
               *stride_x, *beta, y, *incy, *stride_y, *batch_size);
}
