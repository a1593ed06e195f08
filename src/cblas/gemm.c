/* GEMM and its strided batch, for C and for Fortran. */
#include "routine.h"

typedef struct {
    const char *routine;
    int order, trans_a, trans_b;
    blas_matrices a, b, c;
    bool is_batch;
    int count;
} gemm_shapes;

static bool is_refused(const gemm_shapes *call)
{
    const int added = call->is_batch; /* a stride follows each leading dimension */
    const blas_argument arguments[] = {
        {"order", 1, is_order(call->order), 0},
        {"trans_a", 2, is_transpose(call->trans_a), 0},
        {"trans_b", 3, is_transpose(call->trans_b), 0},
        {"m", 4, call->c.rows >= 0, 5},
        {"n", 5, call->c.columns >= 0, 4},
        {"k", 6, call->a.columns >= 0, 0},
        {"lda", 9, has_room_for_lines(call->a), call->is_batch ? 0 : 11},
        {"stride_a", 10, call->a.stride >= 0, 0},
        {"ldb", 11 + added, has_room_for_lines(call->b), call->is_batch ? 0 : 9},
        {"stride_b", 13, call->b.stride >= 0, 0},
        {"ldc", 14 + 2 * added, has_room_for_lines(call->c), 0},
        {"stride_c", 17, call->c.stride >= (call->count > 1 && call->c.rows > 0 && call->c.columns > 0), 0},
        {"batch_size", 18, call->count >= 0, 0},
    };
    return dnnb_blas_refuses(call->routine, call->order, sizeof arguments / sizeof *arguments, arguments);
}

static void check_and_multiply(const gemm_shapes *call, dnnb_dtype type, double alpha, const void *a, const void *b,
                               double beta, void *c)
{
    dnnb_desc_storage of_a, of_b, of_c;
    if (!is_refused(call))
        multiply_batch(call->routine, alpha, dnnb_in(describe_matrices(&of_a, type, call->count, call->a), a),
                       dnnb_in(describe_matrices(&of_b, type, call->count, call->b), b), beta,
                       dnnb_out(describe_matrices(&of_c, type, call->count, call->c), c));
}

/* dnnb_gemm has BLAS's rules, and is the quickest way. What it refuses is illegal, or else not aligned. */
static inline void gemm(const char *routine, dnnb_dtype type, int order, int trans_a, int trans_b, int m, int n, int k,
                        double alpha, const void *a, int lda, const void *b, int ldb, double beta, void *c, int ldc)
{
    if (dnnb_gemm(NULL, (dnnb_order)order, (dnnb_transpose)trans_a, (dnnb_transpose)trans_b, m, n, k, alpha, a, type,
                  lda, b, type, ldb, beta, c, type, ldc) == DNNB_OK)
        return;
    const gemm_shapes call = {.routine = routine,
                              .order = order,
                              .trans_a = trans_a,
                              .trans_b = trans_b,
                              .a = matrices_of(order, trans_a, m, k, lda, 0),
                              .b = matrices_of(order, trans_b, k, n, ldb, 0),
                              .c = matrices_of(order, DNNB_NO_TRANS, m, n, ldc, 0),
                              .count = 1};
    check_and_multiply(&call, type, alpha, a, b, beta, c);
}

static void gemm_batch(const char *routine, dnnb_dtype type, int order, int trans_a, int trans_b, int m, int n, int k,
                       double alpha, const void *a, int lda, int stride_a, const void *b, int ldb, int stride_b,
                       double beta, void *c, int ldc, int stride_c, int count)
{
    const gemm_shapes call = {.routine = routine,
                              .order = order,
                              .trans_a = trans_a,
                              .trans_b = trans_b,
                              .a = matrices_of(order, trans_a, m, k, lda, stride_a),
                              .b = matrices_of(order, trans_b, k, n, ldb, stride_b),
                              .c = matrices_of(order, DNNB_NO_TRANS, m, n, ldc, stride_c),
                              .is_batch = true,
                              .count = count};
    check_and_multiply(&call, type, alpha, a, b, beta, c);
}

DNNB_API void cblas_sgemm(int order, int trans_a, int trans_b, int m, int n, int k, float alpha, const float *a,
                          int lda, const float *b, int ldb, float beta, float *c, int ldc)
{
    gemm(__func__, DNNB_F32, order, trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

DNNB_API void cblas_dgemm(int order, int trans_a, int trans_b, int m, int n, int k, double alpha, const double *a,
                          int lda, const double *b, int ldb, double beta, double *c, int ldc)
{
    gemm(__func__, DNNB_F64, order, trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

DNNB_API void cblas_sgemm_batch_strided(int order, int trans_a, int trans_b, int m, int n, int k, float alpha,
                                        const float *a, int lda, int stride_a, const float *b, int ldb, int stride_b,
                                        float beta, float *c, int ldc, int stride_c, int batch_size)
{
    gemm_batch(__func__, DNNB_F32, order, trans_a, trans_b, m, n, k, alpha, a, lda, stride_a, b, ldb, stride_b, beta, c,
               ldc, stride_c, batch_size);
}

DNNB_API void cblas_dgemm_batch_strided(int order, int trans_a, int trans_b, int m, int n, int k, double alpha,
                                        const double *a, int lda, int stride_a, const double *b, int ldb, int stride_b,
                                        double beta, double *c, int ldc, int stride_c, int batch_size)
{
    gemm_batch(__func__, DNNB_F64, order, trans_a, trans_b, m, n, k, alpha, a, lda, stride_a, b, ldb, stride_b, beta, c,
               ldc, stride_c, batch_size);
}

DNNB_API void sgemm_(const char *trans_a, const char *trans_b, const int *m, const int *n, const int *k,
                     const float *alpha, const float *a, const int *lda, const float *b, const int *ldb,
                     const float *beta, float *c, const int *ldc)
{
    gemm(__func__, DNNB_F32, DNNB_COL_MAJOR, transpose_of(trans_a), transpose_of(trans_b), *m, *n, *k, *alpha, a, *lda,
         b, *ldb, *beta, c, *ldc);
}

DNNB_API void dgemm_(const char *trans_a, const char *trans_b, const int *m, const int *n, const int *k,
                     const double *alpha, const double *a, const int *lda, const double *b, const int *ldb,
                     const double *beta, double *c, const int *ldc)
{
    gemm(__func__, DNNB_F64, DNNB_COL_MAJOR, transpose_of(trans_a), transpose_of(trans_b), *m, *n, *k, *alpha, a, *lda,
         b, *ldb, *beta, c, *ldc);
}

DNNB_API void sgemm_batch_strided_(const char *trans_a, const char *trans_b, const int *m, const int *n, const int *k,
                                   const float *alpha, const float *a, const int *lda, const int *stride_a,
                                   const float *b, const int *ldb, const int *stride_b, const float *beta, float *c,
                                   const int *ldc, const int *stride_c, const int *batch_size)
{
    gemm_batch(__func__, DNNB_F32, DNNB_COL_MAJOR, transpose_of(trans_a), transpose_of(trans_b), *m, *n, *k, *alpha, a,
               *lda, *stride_a, b, *ldb, *stride_b, *beta, c, *ldc, *stride_c, *batch_size);
}

DNNB_API void dgemm_batch_strided_(const char *trans_a, const char *trans_b, const int *m, const int *n, const int *k,
                                   const double *alpha, const double *a, const int *lda, const int *stride_a,
                                   const double *b, const int *ldb, const int *stride_b, const double *beta, double *c,
                                   const int *ldc, const int *stride_c, const int *batch_size)
{
    gemm_batch(__func__, DNNB_F64, DNNB_COL_MAJOR, transpose_of(trans_a), transpose_of(trans_b), *m, *n, *k, *alpha, a,
               *lda, *stride_a, b, *ldb, *stride_b, *beta, c, *ldc, *stride_c, *batch_size);
}
