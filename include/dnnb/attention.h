/* Scaled dot-product attention, in tiles: memory grows linearly with the sequence length.

       q    [..., heads, queries, depth]        out  [..., heads, queries, value_depth]
       k    [..., kv_heads, keys, depth]        lse  [..., heads, queries]
       v    [..., kv_heads, keys, value_depth]  mask broadcasts to [..., heads, queries, keys]

   kv_heads divides heads, and query head h uses key head h / (heads / kv_heads). Rank 2 is one head. Each tensor has
   its own type and strides, so q, k and v, or their gradients, can be views of one buffer. No output may overlap an
   input or another output. All are floating point, except the boolean masks, the lengths and, if you like, dout. The
   leading dimensions of q, k and v are equal. A query that can see no key gives zeros, an lse of -inf and no gradient.
 */
#ifndef DNNB_ATTENTION_H
#define DNNB_ATTENTION_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

typedef struct {
    size_t size;
    double scale;                     /* finite; 0, which stands for 1 / sqrt(depth) */
    double beta_dq, beta_dk, beta_dv; /* 0 */
    int64_t causal_offset;            /* 0; keys - queries aligns the last query with the last key */
    int32_t causal;                   /* query i sees key j only if j <= i + causal_offset */
    int32_t reserved;
    int64_t window;        /* unless it is 0, query i sees key j only if j > i + causal_offset - window; 0 */
    double dropout;        /* the probability of dropping a weight; 0 */
    uint64_t seed, offset; /* of the dropout; 0 */
    double beta_dmask;     /* 0 */
    /* Optional, u8, and broadcasts as mask does. Where it is 0 a weight is dropped, and the others are multiplied by
       1 / (1 - dropout), or by 0 if dropout is 1. seed and offset are then unused. */
    dnnb_input dropout_mask;
    double soft_cap; /* unless it is 0, scale * q * k' becomes soft_cap * tanh(that / soft_cap), before the mask; 0 */
    /* Optional, s32 or s64, and broadcasts to the dimensions before the heads. Each sequence's is added to
     * causal_offset. */
    dnnb_input causal_offsets;
    /* Optional, floating point, and broadcasts to [..., heads]. A sink is one more score for each of its head's
       queries, whose value is 0. It is in their lse, even if they see no key, but not if they lie past query_lengths.
       If q has at most four dimensions, sinks may end in two more of size 1, as [1, heads, 1, 1] does. */
    dnnb_input sinks;
    dnnb_output dsinks; /* optional, and takes extra 1s; only backward writes it */
    double beta_dsinks; /* 0 */
} dnnb_attention_options;

/* clang-format off */
#define DNNB_ATTENTION_OPTIONS_INIT \
    {sizeof(dnnb_attention_options), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, {NULL, NULL}, 0, {NULL, NULL}, {NULL, NULL}, \
     {NULL, NULL}, 0}
/* clang-format on */

/* s   = scale * q * k' + mask
   out = dropout(softmax(s)) * v
   lse = log(sum(exp(s)))
   mask is optional, and hides a key where it is -inf. One of u8 is boolean, and hides a key where it is 0. lse is
   optional too, is f32 or f64, and is all that backward needs of s. Without a dropout_mask, the weights that are
   dropped are those that dnnb_dropout_forward would drop. */
DNNB_API dnnb_status dnnb_attention_forward(dnnb_stream *stream, const dnnb_attention_options *options, dnnb_input q,
                                            dnnb_input k, dnnb_input v, dnnb_input mask, dnnb_output out,
                                            dnnb_output lse);

/* Each gradient is optional and is blended with its own beta. The stream must have forward's math mode. The same call
   on the same team repeats bit for bit. */
DNNB_API dnnb_status dnnb_attention_backward(dnnb_stream *stream, const dnnb_attention_options *options, dnnb_input q,
                                             dnnb_input k, dnnb_input v, dnnb_input mask, dnnb_input out,
                                             dnnb_input lse, dnnb_input dout, dnnb_output dq, dnnb_output dk,
                                             dnnb_output dv);

/* The same pair for a padded batch. Both lengths are optional, are s32 or s64, and broadcast to the dimensions before
   the heads. A sequence has only its first so many queries and keys, and what lies past those is never used. */
DNNB_API dnnb_status dnnb_attention_forward_ex(dnnb_stream *stream, const dnnb_attention_options *options, dnnb_input q,
                                               dnnb_input k, dnnb_input v, dnnb_input mask, dnnb_input query_lengths,
                                               dnnb_input key_lengths, dnnb_output out, dnnb_output lse);

/* dmask is the gradient of a floating-point mask, summed over whatever the mask is broadcast along. */
DNNB_API dnnb_status dnnb_attention_backward_ex(dnnb_stream *stream, const dnnb_attention_options *options,
                                                dnnb_input q, dnnb_input k, dnnb_input v, dnnb_input mask,
                                                dnnb_input query_lengths, dnnb_input key_lengths, dnnb_input out,
                                                dnnb_input lse, dnnb_input dout, dnnb_output dq, dnnb_output dk,
                                                dnnb_output dv, dnnb_output dmask);

DNNB_END_DECLS
#endif
