/* BLAS's error handling. The handlers are the program's or its BLAS's. This library defines none, because once it is
   preloaded they would take the place of those for all of BLAS and LAPACK. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "routine.h"

#define IF_DEFINED __attribute__((weak, visibility("default")))

extern void xerbla_(const char *routine, const int *position, size_t routine_length) IF_DEFINED;
extern void cblas_xerbla(int position, const char *routine, const char *format, ...) IF_DEFINED;
/* While this is set, Netlib's cblas_xerbla undoes the swap of a row-major call's arguments. */
extern int RowMajorStrg IF_DEFINED;

static void report_to_fortran(const char *routine, int position)
{
    enum { LEAST_LENGTH = 6 }; /* old handlers ignore the length that they are given */
    char name[sizeof "SGEMM_BATCH_STRIDED"] = "      ";
    const size_t length = strlen(routine) - 1; /* without the underscore */
    for (size_t i = 0; i < length; i++)
        name[i] = (char)toupper((unsigned char)routine[i]);
    xerbla_(name, &position, length < LEAST_LENGTH ? LEAST_LENGTH : length);
}

static void report(const char *routine, int order, const blas_argument *illegal)
{
    const bool is_fortran = routine[strlen(routine) - 1] == '_';
    const int position = illegal->position - is_fortran; /* Fortran's routines have no order */
    if (is_fortran && xerbla_) {
        report_to_fortran(routine, position);
    } else if (!is_fortran && cblas_xerbla) {
        const bool swaps = order == DNNB_ROW_MAJOR && illegal->position_by_rows && &RowMajorStrg && RowMajorStrg;
        cblas_xerbla(swaps ? illegal->position_by_rows : position, routine, "Illegal %s\n", illegal->name);
    } else {
        (void)fprintf(stderr, "On entry to %s, parameter number %d (%s) had an illegal value\n", routine, position,
                      illegal->name);
    }
}

bool dnnb_blas_refuses(const char *routine, int order, size_t count, const blas_argument *arguments)
{
    for (size_t i = 0; i < count; i++)
        if (!arguments[i].is_legal) {
            report(routine, order, &arguments[i]);
            return true;
        }
    return false;
}

void dnnb_blas_abort(const char *routine)
{
    (void)fprintf(stderr, "%s: %s\n", routine, dnnb_last_error());
    abort();
}
