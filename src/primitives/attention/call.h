/* An attention call, as the caller made it. */
#ifndef DNNB_ATTENTION_CALL_H
#define DNNB_ATTENTION_CALL_H

#include <dnnb/attention.h>

#include "frame/check.h"

/* Either pass. The tensors that it does not have are absent. */
typedef struct {
    dnnb_attention_options options;
    dnnb_input q, k, v, mask, query_lengths, key_lengths, out, lse, dout, dq, dk, dv, dmask;
} attention_problem;

static inline int64_t heads_of(const dnnb_desc *desc)
{
    return desc->rank > 2 ? desc->dims[desc->rank - 3] : 1;
}

/* heads.c: views a call that has been checked as a matrix for each key head, and runs it. */
dnnb_status dnnb_run_attention(dnnb_stream *stream, const attention_problem *problem);

#endif
