/* What Netlib's testers leave out of libdnnb_cblas: the strided batches, and calls that BLAS has no error for. The
   values are small integers, so every sum is exact. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "suite.h"

void cblas_sgemm(int order, int trans_a, int trans_b, int m, int n, int k, float alpha, const float *a, int lda,
                 const float *b, int ldb, float beta, float *c, int ldc);
void cblas_sgemv(int order, int trans, int m, int n, float alpha, const float *a, int lda, const float *x, int incx,
                 float beta, float *y, int incy);

/* NOLINTBEGIN(bugprone-macro-parentheses): real is a type */
#define DECLARE_BATCHES(real, gemm, gemv, fortran_gemm, fortran_gemv)                                                 \
    void gemm(int, int, int, int, int, int, real, const real *, int, int, const real *, int, int, real, real *, int,  \
              int, int);                                                                                              \
    void gemv(int, int, int, int, real, const real *, int, int, const real *, int, int, real, real *, int, int, int); \
    void fortran_gemm(const char *, const char *, const int *, const int *, const int *, const real *, const real *,  \
                      const int *, const int *, const real *, const int *, const int *, const real *, real *,         \
                      const int *, const int *, const int *);                                                         \
    void fortran_gemv(const char *, const int *, const int *, const real *, const real *, const int *, const int *,   \
                      const real *, const int *, const int *, const real *, real *, const int *, const int *,         \
                      const int *);
DECLARE_BATCHES(float, cblas_sgemm_batch_strided, cblas_sgemv_batch_strided, sgemm_batch_strided_, sgemv_batch_strided_)
DECLARE_BATCHES(double, cblas_dgemm_batch_strided, cblas_dgemv_batch_strided, dgemm_batch_strided_,
                dgemv_batch_strided_)
/* NOLINTEND(bugprone-macro-parentheses) */

static char complaint[64];

void cblas_xerbla(int position, const char *routine, const char *format, ...)
{
    (void)format;
    snprintf(complaint, sizeof complaint, "%s %d", routine, position);
}

void xerbla_(const char *routine, const int *position, size_t length)
{
    snprintf(complaint, sizeof complaint, "%.*s %d", (int)length, routine, *position);
}

/* A batch of matrices, or of vectors with an increment for their step. */
typedef struct {
    tensor *array;
    int step, stride;
} batch;

static batch random_batch(dnnb_dtype type, int count, int lines, int line, int step, bool may_be_shared)
{
    const int span = lines > 0 && line > 0 ? (lines - 1) * abs(step) + line : 0;
    const int stride = may_be_shared && one_in(4) ? 0 : span + (int)random_int(0, 3);
    tensor *array = tensor_new("batch", type, SHAPE(count > 0 ? (count - 1) * stride + span + 1 : 0), PACKED);
    return (batch){tensor_fill_whole(array, -4, 4), step, stride};
}

static batch random_matrices(dnnb_dtype type, int count, bool by_rows, int rows, int columns, bool may_be_shared)
{
    const int line = by_rows ? columns : rows;
    return random_batch(type, count, by_rows ? rows : columns, line, line + (int)random_int(line == 0, 2),
                        may_be_shared);
}

static void *member(const tensor *array, int stride, int number)
{
    return (char *)array->data + (size_t)number * (size_t)stride * dnnb_dtype_size(array->type);
}

static const char *letter_of(int trans)
{
    return trans == DNNB_NO_TRANS ? &"Nn"[random_int(0, 1)] : &"TtCc"[random_int(0, 3)];
}

Test(cblas, a_batch_of_gemms_is_each_gemm)
{
    for (trial t = trials(300); trial_next(&t);) {
        const dnnb_dtype type = ONE_OF(dnnb_dtype, DNNB_F32, DNNB_F64);
        const int order = ONE_OF(int, DNNB_ROW_MAJOR, DNNB_COL_MAJOR), count = (int)random_int(0, 4);
        const int ta = ONE_OF(int, DNNB_NO_TRANS, DNNB_TRANS), tb = ONE_OF(int, DNNB_NO_TRANS, DNNB_TRANS);
        const int m = (int)random_int(0, 20), n = (int)random_int(0, 20), k = (int)random_int(0, 20);
        const double alpha = (double)random_int(-1, 2), beta = (double)random_int(-1, 2);
        const float narrow_alpha = (float)alpha, narrow_beta = (float)beta;
        const bool by_rows = order == DNNB_ROW_MAJOR, is_fortran = !by_rows && one_in(2);
        const batch a = random_matrices(type, count, by_rows == (ta == DNNB_NO_TRANS), m, k, true);
        const batch b = random_matrices(type, count, by_rows == (tb == DNNB_NO_TRANS), k, n, true);
        const batch c = random_matrices(type, count, by_rows, m, n, false);
        const tensor *expected = tensor_clone(c.array);
        for (int i = 0; i < count; i++)
            CHECK_OK(dnnb_gemm(NULL, order, ta, tb, m, n, k, alpha, member(a.array, a.stride, i), type, a.step,
                               member(b.array, b.stride, i), type, b.step, beta, member(expected, c.stride, i), type,
                               c.step));
        void *of_a = a.array->data, *of_b = b.array->data, *of_c = c.array->data;
        if (is_fortran && type == DNNB_F32)
            sgemm_batch_strided_(letter_of(ta), letter_of(tb), &m, &n, &k, &narrow_alpha, of_a, &a.step, &a.stride,
                                 of_b, &b.step, &b.stride, &narrow_beta, of_c, &c.step, &c.stride, &count);
        else if (is_fortran)
            dgemm_batch_strided_(letter_of(ta), letter_of(tb), &m, &n, &k, &alpha, of_a, &a.step, &a.stride, of_b,
                                 &b.step, &b.stride, &beta, of_c, &c.step, &c.stride, &count);
        else if (type == DNNB_F32)
            cblas_sgemm_batch_strided(order, ta, tb, m, n, k, narrow_alpha, of_a, a.step, a.stride, of_b, b.step,
                                      b.stride, narrow_beta, of_c, c.step, c.stride, count);
        else
            cblas_dgemm_batch_strided(order, ta, tb, m, n, k, alpha, of_a, a.step, a.stride, of_b, b.step, b.stride,
                                      beta, of_c, c.step, c.stride, count);
        CHECK_THAT(!*complaint, "%s", complaint);
        for (int64_t i = 0; i < expected->count; i++)
            CHECK(tensor_get(c.array, i) == tensor_get(expected, i));
    }
}

Test(cblas, a_batch_of_gemvs_is_each_gemv)
{
    for (trial t = trials(300); trial_next(&t);) {
        const dnnb_dtype type = ONE_OF(dnnb_dtype, DNNB_F32, DNNB_F64);
        const int order = ONE_OF(int, DNNB_ROW_MAJOR, DNNB_COL_MAJOR), count = (int)random_int(0, 4);
        const int trans = ONE_OF(int, DNNB_NO_TRANS, DNNB_TRANS), m = (int)random_int(0, 20),
                  n = (int)random_int(0, 20);
        const double alpha = (double)random_int(-1, 2), beta = (double)random_int(-1, 2);
        const float narrow_alpha = (float)alpha, narrow_beta = (float)beta;
        const bool is_fortran = order == DNNB_COL_MAJOR && one_in(2), is_plain = trans == DNNB_NO_TRANS;
        const batch a = random_matrices(type, count, order == DNNB_ROW_MAJOR, m, n, true);
        const batch x = random_batch(type, count, is_plain ? n : m, 1, ONE_OF(int, 1, -1, 2, -3), true);
        const batch y = random_batch(type, count, is_plain ? m : n, 1, ONE_OF(int, 1, -1, 2, -3), false);
        const tensor *expected = tensor_clone(y.array);
        for (int i = 0; i < count; i++)
            CHECK_OK(dnnb_gemv(NULL, order, trans, m, n, alpha, member(a.array, a.stride, i), type, a.step,
                               member(x.array, x.stride, i), type, x.step, beta, member(expected, y.stride, i), type,
                               y.step));
        void *of_a = a.array->data, *of_x = x.array->data, *of_y = y.array->data;
        if (is_fortran && type == DNNB_F32)
            sgemv_batch_strided_(letter_of(trans), &m, &n, &narrow_alpha, of_a, &a.step, &a.stride, of_x, &x.step,
                                 &x.stride, &narrow_beta, of_y, &y.step, &y.stride, &count);
        else if (is_fortran)
            dgemv_batch_strided_(letter_of(trans), &m, &n, &alpha, of_a, &a.step, &a.stride, of_x, &x.step, &x.stride,
                                 &beta, of_y, &y.step, &y.stride, &count);
        else if (type == DNNB_F32)
            cblas_sgemv_batch_strided(order, trans, m, n, narrow_alpha, of_a, a.step, a.stride, of_x, x.step, x.stride,
                                      narrow_beta, of_y, y.step, y.stride, count);
        else
            cblas_dgemv_batch_strided(order, trans, m, n, alpha, of_a, a.step, a.stride, of_x, x.step, x.stride, beta,
                                      of_y, y.step, y.stride, count);
        CHECK_THAT(!*complaint, "%s", complaint);
        for (int64_t i = 0; i < expected->count; i++)
            CHECK(tensor_get(y.array, i) == tensor_get(expected, i));
    }
}

static void check_complaint(const char *routine, int position)
{
    char expected[sizeof complaint];
    snprintf(expected, sizeof expected, "%s %d", routine, position);
    CHECK_THAT(strcmp(complaint, expected) == 0, "the complaint is '%s', not '%s'", complaint, expected);
    *complaint = '\0';
}

/* The integers of a legal call, at their positions. Each is spoilt in turn. */
Test(cblas, a_batch_names_its_illegal_argument_and_writes_nothing)
{
    const float ones[8] = {1, 1, 1, 1, 1, 1, 1, 1};
    float c[8] = {0};
    const int of_gemm[] = {0, DNNB_COL_MAJOR, DNNB_TRANS, DNNB_TRANS, 2, 2, 2, 0, 0, 2, 4, 0, 2, 4, 0, 0, 2, 4, 2};
    const int of_gemv[] = {0, DNNB_COL_MAJOR, DNNB_TRANS, 2, 2, 0, 0, 2, 4, 0, 1, 2, 0, 0, 1, 2, 2};
    for (int position = 1; position < COUNT(of_gemm); position++) {
        int at[COUNT(of_gemm)];
        memcpy(at, of_gemm, sizeof of_gemm);
        at[position] = position == 17 ? 0 : -1; /* products that share one c */
        if (of_gemm[position] != 0) {
            cblas_sgemm_batch_strided(at[1], at[2], at[3], at[4], at[5], at[6], 1, ones, at[9], at[10], ones, at[12],
                                      at[13], 0, c, at[16], at[17], at[18]);
            check_complaint("cblas_sgemm_batch_strided", position);
        }
        if (of_gemm[position] != 0 && position > 1) {
            sgemm_batch_strided_(at[2] < 0 ? "x" : "T", at[3] < 0 ? "" : "T", at + 4, at + 5, at + 6, ones, ones,
                                 at + 9, at + 10, ones, at + 12, at + 13, ones, c, at + 16, at + 17, at + 18);
            check_complaint("SGEMM_BATCH_STRIDED", position - 1);
        }
        if (position < COUNT(of_gemv) && of_gemv[position] != 0) {
            memcpy(at, of_gemv, sizeof of_gemv);
            at[position] = of_gemv[position] == 1 ? 0 : -1; /* an increment may be negative */
            cblas_sgemv_batch_strided(at[1], at[2], at[3], at[4], 1, ones, at[7], at[8], ones, at[10], at[11], 0, c,
                                      at[14], at[15], at[16]);
            check_complaint("cblas_sgemv_batch_strided", position);
        }
    }
    for (int i = 0; i < COUNT(c); i++)
        CHECK(c[i] == 0);
}

Test(cblas, a_row_major_call_is_told_its_own_positions)
{
    float x[6] = {0};
    cblas_sgemm(DNNB_ROW_MAJOR, DNNB_NO_TRANS, DNNB_NO_TRANS, -1, 1, 1, 1, x, 1, x, 1, 0, x, 1);
    check_complaint("cblas_sgemm", 4);
    cblas_sgemm(DNNB_ROW_MAJOR, DNNB_NO_TRANS, DNNB_NO_TRANS, 1, 1, 2, 1, x, 1, x, 1, 0, x, 1);
    check_complaint("cblas_sgemm", 9);
}

Test(cblas, data_may_lie_at_any_address)
{
    const float given[] = {1, 2, 3, 4, 0, 0, 0, 0, 0, 0}, expected[] = {1, 2, 3, 4, 7, 10, 15, 22, 7, 10};
    _Alignas(float) char bytes[sizeof given + 1];
    float *a = memcpy(bytes + 1, given, sizeof given);
    cblas_sgemm(DNNB_ROW_MAJOR, DNNB_NO_TRANS, DNNB_NO_TRANS, 2, 2, 2, 1, a, 2, a, 2, 0, a + 4, 2);
    cblas_sgemv(DNNB_ROW_MAJOR, DNNB_TRANS, 2, 2, 1, a, 2, a, 1, 0, a + 8, 1);
    CHECK(memcmp(bytes + 1, (const char *)expected, sizeof expected) == 0);
}

Test(cblas, a_failure_that_blas_cannot_report_ends_the_program)
{
    int ends[2], status = 0;
    char message[256] = "";
    CHECK_EQ(pipe(ends), 0);
    const pid_t child = fork();
    if (child == 0) {
        float x[4] = {0};
        signal(SIGABRT, SIG_DFL);
        dup2(ends[1], STDERR_FILENO);
        cblas_sgemm(DNNB_ROW_MAJOR, DNNB_NO_TRANS, DNNB_NO_TRANS, 2, 2, 2, 1, x, 2, x, 2, 0, x, 2);
        _exit(0);
    }
    close(ends[1]);
    CHECK(waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    CHECK(read(ends[0], message, sizeof message - 1) > 0);
    CHECK_HAS(message, "cblas_sgemm: ", "overlaps a");
}
