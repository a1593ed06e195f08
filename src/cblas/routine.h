/* What the BLAS routines share. A program declares them through its own cblas.h, and their integers have 32 bits. */
#ifndef DNNB_CBLAS_ROUTINE_H
#define DNNB_CBLAS_ROUTINE_H

#include <stdbool.h>

#include <dnnb/dnnb.h>

enum { CONJUGATE_TRANS = 113 };

/* Fortran's letter as CBLAS's enumerator, or else 0. */
static inline int transpose_of(const char *letter)
{
    switch (*letter) {
    case 'N':
    case 'n': return DNNB_NO_TRANS;
    case 'T':
    case 't':
    case 'C':
    case 'c': return DNNB_TRANS;
    default: return 0;
    }
}

static inline bool is_order(int order)
{
    return order == DNNB_ROW_MAJOR || order == DNNB_COL_MAJOR;
}

static inline bool is_transpose(int trans)
{
    return trans >= DNNB_NO_TRANS && trans <= CONJUGATE_TRANS;
}

/* op(matrix), for each product of a batch. */
typedef struct {
    int rows, columns;
    bool has_contiguous_rows;
    int ld, stride;
} blas_matrices;

static inline blas_matrices matrices_of(int order, int trans, int rows, int columns, int ld, int stride)
{
    return (blas_matrices){rows, columns, (order == DNNB_ROW_MAJOR) == (trans == DNNB_NO_TRANS), ld, stride};
}

static inline bool has_room_for_lines(blas_matrices of)
{
    return of.ld >= 1 && of.ld >= (of.has_contiguous_rows ? of.columns : of.rows);
}

static inline dnnb_desc *describe_matrices(dnnb_desc_storage *storage, dnnb_dtype type, int count, blas_matrices of)
{
    const int64_t strides[] = {of.stride, of.has_contiguous_rows ? of.ld : 1, of.has_contiguous_rows ? 1 : of.ld};
    dnnb_desc *desc = dnnb_desc_init(storage, type, 3, (int64_t[]){count, of.rows, of.columns}, strides);
    dnnb_desc_allow_unaligned(desc); /* old Fortran keeps doubles in arrays of REAL */
    return desc;
}

/* An argument, and whether BLAS accepts it. Positions count from 1, in the C routine's list. */
typedef struct {
    const char *name;
    int position;
    bool is_legal;
    int position_by_rows; /* if not 0: the position that Netlib's CBLAS gives it after it swaps a row-major call */
} blas_argument;

/* Reports the first illegal argument as BLAS does, if there is one. routine is the C function's name. */
bool dnnb_blas_refuses(const char *routine, int order, size_t count, const blas_argument *arguments);

/* For a failure that BLAS has no way to report. Returning would leave the program with a wrong result. */
_Noreturn void dnnb_blas_abort(const char *routine);

static inline void multiply_batch(const char *routine, double alpha, dnnb_input a, dnnb_input b, double beta,
                                  dnnb_output c)
{
    dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
    options.alpha = alpha;
    options.beta = beta;
    if (dnnb_matmul_forward(NULL, &options, a, b, c) != DNNB_OK)
        dnnb_blas_abort(routine);
}

#endif
