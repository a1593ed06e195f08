/* GEMM and GEMV by CBLAS's rules and with its enum values, but with a type per operand. CBLAS's conjugate transpose,
   113, counts as a transpose. No output may overlap an input.

   A leading dimension is at least 1, and at least the length of a stored line. An increment is not 0, and with a
   negative one the pointer is still the vector's lowest address. A pointer that a call does not need may be NULL. */
#ifndef DNNB_BLAS_H
#define DNNB_BLAS_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

typedef enum { DNNB_ROW_MAJOR = 101, DNNB_COL_MAJOR = 102 } dnnb_order;
typedef enum { DNNB_NO_TRANS = 111, DNNB_TRANS = 112 } dnnb_transpose;

/* c = alpha * op(a) * op(b) + beta * c, where op(a) is m by k and op(b) is k by n. */
DNNB_API dnnb_status dnnb_gemm(dnnb_stream *stream, dnnb_order order, dnnb_transpose trans_a, dnnb_transpose trans_b,
                               int64_t m, int64_t n, int64_t k, double alpha, const void *a, dnnb_dtype a_type,
                               int64_t lda, const void *b, dnnb_dtype b_type, int64_t ldb, double beta, void *c,
                               dnnb_dtype c_type, int64_t ldc);

/* y = alpha * op(a) * x + beta * y, where a is m by n. A negative increment walks its vector from the far end. As in
   CBLAS, m = 0 or n = 0 leaves y as it is, whatever beta says. */
DNNB_API dnnb_status dnnb_gemv(dnnb_stream *stream, dnnb_order order, dnnb_transpose trans, int64_t m, int64_t n,
                               double alpha, const void *a, dnnb_dtype a_type, int64_t lda, const void *x,
                               dnnb_dtype x_type, int64_t incx, double beta, void *y, dnnb_dtype y_type, int64_t incy);

DNNB_END_DECLS
#endif
