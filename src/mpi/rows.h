/* The little arithmetic on rows that the core library has no call for. Each loop is bound by memory, so the vectors
   that every CPU of the architecture has are enough. An output may be one of the inputs. */
#ifndef DNNB_MPI_ROWS_H
#define DNNB_MPI_ROWS_H

#include <stdint.h>

typedef struct {
    /* The largest element, with NaN as +inf; -inf if there is none. */
    double (*peak)(int64_t n, const void *x);
    /* sum(x * y), or sum(x) if y is NULL. */
    double (*dot)(int64_t n, const void *x, const void *y);
    /* x = factor * x + shift */
    void (*adjust)(int64_t n, double factor, double shift, void *x);
    /* dx = scale * y * (dy - sum) */
    void (*gradient)(int64_t n, double scale, double sum, const void *y, const void *dy, void *dx);
    /* dx = scale * (dy - p * sum) */
    void (*log_gradient)(int64_t n, double scale, double sum, const void *p, const void *dy, void *dx);
} row_loops;

extern const row_loops dnnb_mpi_rows_f32, dnnb_mpi_rows_f64;

#endif
