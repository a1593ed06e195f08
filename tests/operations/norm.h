/* What the references of all the norms share. */
#ifndef TESTS_OPERATIONS_NORM_H
#define TESTS_OPERATIONS_NORM_H

#include "support/support.h"

typedef struct {
    double mean, rstd;
} row_norm;

double row_roundoff(dnnb_dtype work, int64_t terms);
/* Normalises a row where it lies, by given_rstd unless that is NULL. Each value n is then good to
   row_roundoff * (1 + |n|): no bound here grows with the mean. */
row_norm normalise(bool rms, double epsilon, int64_t terms, double *x, const double *given_rstd);
void row_gradient(bool rms, double relative, int64_t terms, double scale, const double *n, const double *g,
                  estimate *dx);
/* Blends the results with what the output holds, if there is one, and returns them. */
estimate *blended(dnnb_dtype work, estimate *results, double beta, const tensor *output);

/* Its mean may be far larger than its spread, and it may hold a NaN. */
tensor *random_norm_input(tensor_shape shape, dnnb_dtype type, bool in_place);

#endif
