/* Random contractions, by equation and by pairs of axes, with their expected results. */
#ifndef TESTS_OPERATIONS_CONTRACTION_H
#define TESTS_OPERATIONS_CONTRACTION_H

#include "support/support.h"

enum { A, B, C, TENSORS };

typedef struct {
    dnnb_contract_options options;
    bool has_b;
    tensor_shape shapes[TENSORS];
    loop_nest nest; /* the summed indices, in a range's order, and then c's */
    int summed;

    bool by_pairs;
    dnnb_axis_pair pairs[DNNB_MAX_RANK];
    char equation[128];
} contraction_case;

contraction_case random_einsum(call_size size);
contraction_case random_pairs(call_size size);
/* From an equation of lower-case letters with an explicit output. Index 'a' has sizes[0], and so on. */
contraction_case einsum_case(const char *equation, const int64_t *sizes);

int64_t contraction_terms(const contraction_case *of);

/* b and db are NULL if the case has no b. */
test_call contraction_forward_call(const contraction_case *of, tensor *a, tensor *b, tensor *c);
test_call contraction_backward_call(const contraction_case *of, tensor *a, tensor *b, tensor *dc, tensor *da,
                                    tensor *db);
/* The forward call, with nothing frozen and nothing expected. */
dnnb_status contraction_forward(dnnb_stream *stream, const contraction_case *of, const tensor *a, const tensor *b,
                                const tensor *c);

/* What becomes of tensors[out], which is c or a gradient, under the case's alpha and range. */
estimate *reference_contraction(const contraction_case *of, const tensor *const tensors[TENSORS], int out, double beta);

#endif
