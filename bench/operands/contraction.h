/* The operands of a contraction, and the peers' ways to run one. */
#ifndef BENCH_CONTRACTION_H
#define BENCH_CONTRACTION_H

#include "harness/harness.h"

DNNB_BEGIN_DECLS

/* All packed. The equation has an explicit output, and each of its letters is in at least two of the tensors. */
typedef struct {
    const char *equation;
    tensor a, b, c;
} contraction;

/* These exist only if WITH_PYTORCH, or WITH_EIGEN, is 1. Eigen sits out if batch indices are not the outermost. */
void add_pytorch_contraction(contraction problem);
void add_eigen_contraction(contraction problem);

DNNB_END_DECLS
#endif
