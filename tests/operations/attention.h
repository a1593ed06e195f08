/* Attention calls with their expected results, for tests that choose the tensors themselves. */
#ifndef TESTS_OPERATIONS_ATTENTION_H
#define TESTS_OPERATIONS_ATTENTION_H

#include "support/support.h"

typedef struct {
    dnnb_attention_options options;
    tensor *q, *k, *v, *mask, *out, *lse, *dout, *dq, *dk, *dv;
    bool is_ex; /* the call is one of the pair that takes the rest */
    tensor *query_lengths, *key_lengths, *dmask;
    tensor *dropout_mask, *causal_offsets, *sinks, *dsinks; /* go into the options, for either pair */
} attention_case;

/* Where the calls have these among their inputs. */
enum { ATTENTION_MASK = 3, ATTENTION_LSE = 5 };

/* 1 for a dimension that t lacks. */
static inline int64_t dim_from_end(const tensor *t, int back)
{
    return back < t->shape.rank ? t->shape.dims[t->shape.rank - 1 - back] : 1;
}

test_call attention_forward_call(const attention_case *c);
/* Fills out and lse from the reference first. */
test_call attention_backward_call(const attention_case *c);

#endif
