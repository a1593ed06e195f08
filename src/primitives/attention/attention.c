/* The attention calls and their checks. */
#include <math.h>
#include <string.h>

#include "frame/random.h"
#include "primitives/attention/call.h"

ASSERT_NO_PADDING(dnnb_attention_options, 21, 2);

/* Tiles hold whole rows of q, k and v. This keeps their sizes far from overflow. */
enum { MAX_DEPTH = 1 << 24 };

static dnnb_status check_options(const dnnb_attention_options *given, dnnb_attention_options *out)
{
    READ_OPTIONS(dnnb_attention_options, options, given, DNNB_ATTENTION_OPTIONS_INIT);
    CHECK_FINITE(options.scale, -INFINITY);
    CHECK_FINITE(options.soft_cap, 0);
    CHECK_FLAG(options.causal);
    CHECK_RESERVED(options.reserved);
    CHECK_RANGE(options.window, 0, INT64_MAX);
    *out = options;
    return dnnb_check_probability("options.dropout", options.dropout);
}

static bool starts_alike(const dnnb_desc *a, const dnnb_desc *b, int dimensions)
{
    return memcmp(a->dims, b->dims, (size_t)max(dimensions, 0) * sizeof a->dims[0]) == 0;
}

static dnnb_status check_factors(const dnnb_desc *q, const dnnb_desc *k, const dnnb_desc *v)
{
    const int last = q->rank - 1;
    if (q->rank < 2)
        return FAIL(DNNB_BAD_SHAPE, "q is %s, but must be [..., queries, depth]", SHAPE(q));
    const char *complaint = k->rank != q->rank                 ? "their ranks differ"
                            : !starts_alike(q, k, q->rank - 3) ? "the dimensions before their heads differ"
                            : q->dims[last] != k->dims[last]   ? "their depths differ"
                            : (heads_of(k) > 0 ? heads_of(q) % heads_of(k) : heads_of(q)) != 0
                                ? "the heads of k do not divide those of q"
                                : NULL;
    if (complaint)
        return FAIL(DNNB_BAD_SHAPE, "q is %s and k is %s: %s", SHAPE(q), SHAPE(k), complaint);
    if (v->rank != k->rank || !starts_alike(k, v, last))
        return FAIL(DNNB_BAD_SHAPE, "k is %s and v is %s: only their last dimensions may differ", SHAPE(k), SHAPE(v));
    if (max(q->dims[last], v->dims[last]) > MAX_DEPTH)
        return FAIL(DNNB_TOO_LARGE, "q is %s and v is %s, but a depth is at most %d", SHAPE(q), SHAPE(v), MAX_DEPTH);
    return DNNB_OK;
}

static dnnb_status check_broadcast(const char *name, const dnnb_desc *desc, int rank, const int64_t *dims)
{
    if (desc && !dnnb_broadcasts_to(desc, rank, dims))
        return FAIL(DNNB_BAD_SHAPE, "%s is %s, but must broadcast to %s", name, SHAPE(desc), LIST(rank, dims));
    return DNNB_OK;
}

static dnnb_status check_shapes_and_types(dnnb_stream *stream, attention_problem *problem)
{
    const dnnb_desc *q = problem->q.desc, *mask = problem->mask.desc;
    const dnnb_desc *dropout_mask = problem->options.dropout_mask.desc;
    const dnnb_input out = problem->out, lse = problem->lse;
    TRY(check_factors(q, problem->k.desc, problem->v.desc));
    const int rank = q->rank, batch_rank = (int)max(rank - 3, 0);
    int64_t dims[DNNB_MAX_RANK];
    memcpy(dims, q->dims, (size_t)rank * sizeof dims[0]);
    CHECK_SHAPE(lse, rank - 1, dims);
    dims[rank - 1] = problem->v.desc->dims[rank - 1];
    CHECK_SHAPE(out, rank, dims);
    dims[rank - 1] = problem->k.desc->dims[rank - 2];
    TRY(check_broadcast("mask", mask, rank, dims));
    TRY(check_broadcast("dropout_mask", dropout_mask, rank, dims));
    TRY(check_broadcast("query_lengths", problem->query_lengths.desc, batch_rank, dims));
    TRY(check_broadcast("key_lengths", problem->key_lengths.desc, batch_rank, dims));
    TRY(check_broadcast("causal_offsets", problem->options.causal_offsets.desc, batch_rank, dims));
    TRY(dnnb_fit_broadcast(stream, &problem->options.sinks.desc, rank - 2, dims));
    TRY(check_broadcast("sinks", problem->options.sinks.desc, rank - 2, dims));
    if (mask && !dtype_is_floating(mask->type) && mask->type != DNNB_U8)
        return FAIL(DNNB_BAD_TYPE, "mask is %s, but must be floating point, or u8 for a boolean one",
                    dnnb_dtype_name(mask->type));
    if (dropout_mask && dropout_mask->type != DNNB_U8)
        return FAIL(DNNB_BAD_TYPE, "dropout_mask is %s, but must be u8", dnnb_dtype_name(dropout_mask->type));
    if (lse.desc && lse.desc->type != DNNB_F32 && lse.desc->type != DNNB_F64)
        return FAIL(DNNB_BAD_TYPE, "lse is %s, but must be f32 or f64", dnnb_dtype_name(lse.desc->type));
    return DNNB_OK;
}

/* The problem comes with its tensors. */
static dnnb_status check_forward(dnnb_stream *stream, const dnnb_attention_options *options, attention_problem *problem)
{
    const dnnb_input q = problem->q, k = problem->k, v = problem->v, mask = problem->mask;
    const dnnb_input query_lengths = problem->query_lengths, key_lengths = problem->key_lengths;
    const dnnb_input out = problem->out, lse = problem->lse;
    TRY(check_options(options, &problem->options));
    const dnnb_input dropout_mask = problem->options.dropout_mask, causal_offsets = problem->options.causal_offsets,
                     sinks = problem->options.sinks;
    problem->options.dsinks = DNNB_NO_OUTPUT;
    CHECK_ARGUMENTS(stream, ARGUMENT(q, FLOATING_ONLY), ARGUMENT(k, FLOATING_ONLY), ARGUMENT(v, FLOATING_ONLY),
                    ARGUMENT(mask, OPTIONAL), ARGUMENT(dropout_mask, OPTIONAL),
                    ARGUMENT(query_lengths, LABELS | OPTIONAL), ARGUMENT(key_lengths, LABELS | OPTIONAL),
                    ARGUMENT(causal_offsets, LABELS | OPTIONAL), ARGUMENT(sinks, FLOATING_ONLY | OPTIONAL),
                    ARGUMENT(out, WRITTEN | FLOATING_ONLY), ARGUMENT(lse, WRITTEN | OPTIONAL));
    return check_shapes_and_types(stream, problem);
}

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_attention_options *options,
                                  attention_problem *problem)
{
    const dnnb_input q = problem->q, k = problem->k, v = problem->v, mask = problem->mask;
    const dnnb_input query_lengths = problem->query_lengths, key_lengths = problem->key_lengths;
    const dnnb_input out = problem->out, lse = problem->lse, dout = problem->dout;
    const dnnb_input dq = problem->dq, dk = problem->dk, dv = problem->dv, dmask = problem->dmask;
    TRY(check_options(options, &problem->options));
    const dnnb_input dropout_mask = problem->options.dropout_mask, causal_offsets = problem->options.causal_offsets,
                     sinks = problem->options.sinks;
    const dnnb_output dsinks = problem->options.dsinks;
    const unsigned for_ds = dsinks.desc || dq.desc || dk.desc || dmask.desc ? 0 : UNREAD,
                   for_any = dv.desc ? 0 : for_ds;
    CHECK_ARGUMENTS(
        stream, ARGUMENT(q, FLOATING_ONLY | for_any), ARGUMENT(k, FLOATING_ONLY | for_any),
        ARGUMENT(v, FLOATING_ONLY | for_ds), ARGUMENT(mask, dmask.desc ? FLOATING_ONLY : OPTIONAL | for_any),
        ARGUMENT(dropout_mask, OPTIONAL | for_any), ARGUMENT(query_lengths, LABELS | OPTIONAL),
        ARGUMENT(key_lengths, LABELS | OPTIONAL), ARGUMENT(out, FLOATING_ONLY | for_ds), ARGUMENT(lse, for_any),
        ARGUMENT(dout, for_any), ARGUMENT(dq, GRADIENT | OPTIONAL), ARGUMENT(dk, GRADIENT | OPTIONAL),
        ARGUMENT(dv, GRADIENT | OPTIONAL), ARGUMENT(dmask, GRADIENT | OPTIONAL),
        ARGUMENT(causal_offsets, LABELS | OPTIONAL),
        ARGUMENT(sinks, FLOATING_ONLY | (dsinks.desc ? 0 : OPTIONAL | for_any)), ARGUMENT(dsinks, GRADIENT | OPTIONAL));
    TRY(check_shapes_and_types(stream, problem));
    CHECK_SAME_SHAPE(dout, out);
    CHECK_SAME_SHAPE(dq, q);
    CHECK_SAME_SHAPE(dk, k);
    CHECK_SAME_SHAPE(dv, v);
    CHECK_SAME_SHAPE(dmask, mask);
    const dnnb_desc *fitted_sinks = problem->options.sinks.desc;
    if (fitted_sinks)
        FIT_SHAPE(stream, &problem->options, dsinks, fitted_sinks->rank, fitted_sinks->dims);
    return DNNB_OK;
}

dnnb_status dnnb_attention_forward(dnnb_stream *stream, const dnnb_attention_options *options, dnnb_input q,
                                   dnnb_input k, dnnb_input v, dnnb_input mask, dnnb_output out, dnnb_output lse)
{
    attention_problem problem = {.q = q, .k = k, .v = v, .mask = mask, .out = as_input(out), .lse = as_input(lse)};
    CHECK_THEN_RUN(stream, check_forward(stream, options, &problem), dnnb_run_attention(stream, &problem));
}

dnnb_status dnnb_attention_backward(dnnb_stream *stream, const dnnb_attention_options *options, dnnb_input q,
                                    dnnb_input k, dnnb_input v, dnnb_input mask, dnnb_input out, dnnb_input lse,
                                    dnnb_input dout, dnnb_output dq, dnnb_output dk, dnnb_output dv)
{
    attention_problem problem = {.q = q,
                                 .k = k,
                                 .v = v,
                                 .mask = mask,
                                 .out = out,
                                 .lse = lse,
                                 .dout = dout,
                                 .dq = as_input(dq),
                                 .dk = as_input(dk),
                                 .dv = as_input(dv)};
    CHECK_THEN_RUN(stream, check_backward(stream, options, &problem), dnnb_run_attention(stream, &problem));
}

dnnb_status dnnb_attention_forward_ex(dnnb_stream *stream, const dnnb_attention_options *options, dnnb_input q,
                                      dnnb_input k, dnnb_input v, dnnb_input mask, dnnb_input query_lengths,
                                      dnnb_input key_lengths, dnnb_output out, dnnb_output lse)
{
    attention_problem problem = {.q = q,
                                 .k = k,
                                 .v = v,
                                 .mask = mask,
                                 .query_lengths = query_lengths,
                                 .key_lengths = key_lengths,
                                 .out = as_input(out),
                                 .lse = as_input(lse)};
    CHECK_THEN_RUN(stream, check_forward(stream, options, &problem), dnnb_run_attention(stream, &problem));
}

dnnb_status dnnb_attention_backward_ex(dnnb_stream *stream, const dnnb_attention_options *options, dnnb_input q,
                                       dnnb_input k, dnnb_input v, dnnb_input mask, dnnb_input query_lengths,
                                       dnnb_input key_lengths, dnnb_input out, dnnb_input lse, dnnb_input dout,
                                       dnnb_output dq, dnnb_output dk, dnnb_output dv, dnnb_output dmask)
{
    attention_problem problem = {.q = q,
                                 .k = k,
                                 .v = v,
                                 .mask = mask,
                                 .query_lengths = query_lengths,
                                 .key_lengths = key_lengths,
                                 .out = out,
                                 .lse = lse,
                                 .dout = dout,
                                 .dq = as_input(dq),
                                 .dk = as_input(dk),
                                 .dv = as_input(dv),
                                 .dmask = as_input(dmask)};
    CHECK_THEN_RUN(stream, check_backward(stream, options, &problem), dnnb_run_attention(stream, &problem));
}
