/* The attention calls: their checks, and their tensors as a matrix for each key head. */
#include <math.h>
#include <string.h>

#include <dnnb/attention.h>

#include "primitives/attention/attention.h"
#include "primitives/frame/check.h"

ASSERT_NO_PADDING(dnnb_attention_options, 6, 2);

/* Tiles hold whole rows of q, k and v. This keeps their sizes far from overflow. */
enum { MAX_DEPTH = 1 << 24 };

/* A call of either pass. The tensors that it does not have are absent. */
typedef struct {
    dnnb_attention_options options;
    dnnb_input q, k, v, mask, out, lse, dout, dq, dk, dv;
} attention_problem;

static dnnb_status check_options(const dnnb_attention_options options)
{
    if (!isfinite(options.scale))
        return FAIL(DNNB_BAD_ARGUMENT, "options.scale is %g, but must be finite", options.scale);
    CHECK_FLAG(options.causal);
    CHECK_RESERVED(options.reserved);
    return DNNB_OK;
}

static int64_t heads_of(const dnnb_desc *desc)
{
    return desc->rank > 2 ? desc->dims[desc->rank - 3] : 1;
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

static dnnb_status check_shapes(dnnb_input q, dnnb_input k, dnnb_input v, dnnb_input mask, dnnb_input out,
                                dnnb_input lse)
{
    TRY(check_factors(q.desc, k.desc, v.desc));
    const int rank = q.desc->rank;
    int64_t dims[DNNB_MAX_RANK];
    memcpy(dims, q.desc->dims, (size_t)rank * sizeof dims[0]);
    CHECK_SHAPE(lse, rank - 1, dims);
    dims[rank - 1] = v.desc->dims[rank - 1];
    CHECK_SHAPE(out, rank, dims);
    dims[rank - 1] = k.desc->dims[rank - 2];
    if (mask.desc && !dnnb_broadcasts_to(mask.desc, rank, dims))
        return FAIL(DNNB_BAD_SHAPE, "mask is %s, but must broadcast to %s", SHAPE(mask.desc), LIST(rank, dims));
    if (lse.desc && lse.desc->type != DNNB_F32 && lse.desc->type != DNNB_F64)
        return FAIL(DNNB_BAD_TYPE, "lse is %s, but must be f32 or f64", dnnb_dtype_name(lse.desc->type));
    return DNNB_OK;
}

static bool has_elements(dnnb_input tensor)
{
    return tensor.desc && tensor.desc->elements > 0;
}

/* The rows of a key head. */
typedef struct {
    const dnnb_desc *k;
    int64_t group, length; /* so many heads of this length */
} row_shape;

/* Views a tensor that broadcasts to [..., kv_heads * group, length, columns]; with a rank one lower than k's, to the
   same without the columns. */
static void view_heads(view *out, dnnb_input tensor, int rank, row_shape rows, int64_t columns)
{
    if (!tensor.desc) {
        out->data = NULL;
        return;
    }
    const int batch = rows.k->rank - 2;
    int64_t dims[DNNB_MAX_RANK + 1], strides[DNNB_MAX_RANK + 1] = {0};
    memcpy(dims, rows.k->dims, (size_t)batch * sizeof dims[0]);
    dnnb_broadcast_strides(tensor.desc, rank, strides);
    /* The group goes last in these arrays, and takes its place through the grouping. */
    dims[batch] = rows.length;
    dims[batch + 1] = columns;
    dims[batch + 2] = rows.group;
    if (batch > 0) {
        strides[batch + 2] = strides[batch - 1];
        strides[batch - 1] *= dims[batch - 1] > 1 ? rows.group : 0;
    }
    const grouping groups = {.batch = axes_between(0, batch),
                             .rows = {2, {(uint8_t)(batch + 2), (uint8_t)batch}},
                             .columns = axes_between(batch + 1, batch + 2)};
    dnnb_view_init_strided(out, dnnb_in(tensor.desc, has_elements(tensor) ? tensor.data : NULL), dims, strides,
                           &groups);
}

/* Where factors are rounded, backward must round the scores as forward did, or lse would not fit them. So there dout
   has no say, whatever its type. */
static bool all_may_pack_as_bf16(const attention_problem *problem, dnnb_math math)
{
    const dnnb_desc *dout = problem->dout.desc;
    return may_pack_as_bf16(math, problem->q.desc->type) && may_pack_as_bf16(math, problem->k.desc->type) &&
           may_pack_as_bf16(math, problem->v.desc->type) &&
           (!dout || dout->type == DNNB_BF16 || math == DNNB_MATH_BF16);
}

/* out has its sizes and its scale. */
static void choose_microkernels(const attention_problem *problem, dnnb_math math, attention *out)
{
    const dnnb_input all[] = {problem->q,   problem->k,    problem->v,  problem->mask, problem->out,
                              problem->lse, problem->dout, problem->dq, problem->dk,   problem->dv};
    bool needs_f64 = !scale_fits_f32(out->scale);
    for (int i = 0; i < COUNT_OF(all); i++)
        needs_f64 |= all[i].desc && all[i].desc->type == DNNB_F64;
    out->plain = out->for_inputs = out->for_weights = dnnb_microkernel(needs_f64 ? OPERANDS_F64 : OPERANDS_F32);
    out->kernels = out->plain->sums;

    const microkernel *for_bf16 = dnnb_microkernel(OPERANDS_BF16);
    if (!for_bf16 || needs_f64 || out->rows <= FEW_ROWS || !all_may_pack_as_bf16(problem, math))
        return;
    out->for_inputs = for_bf16;
    if (math == DNNB_MATH_BF16)
        out->for_weights = for_bf16;
}

/* Some output has elements, so there is at least one key head. */
static void view_as_heads(const attention_problem *problem, dnnb_math math, attention *out)
{
    const dnnb_attention_options *options = &problem->options;
    const dnnb_desc *q = problem->q.desc, *k = problem->k.desc;
    const int rank = q->rank;
    const row_shape queries = {k, heads_of(q) / heads_of(k), q->dims[rank - 2]}, keys = {k, 1, k->dims[rank - 2]};
    const int64_t depth = q->dims[rank - 1], value_depth = problem->v.desc->dims[rank - 1];
    view_heads(&out->q, problem->q, rank, queries, depth);
    view_heads(&out->dq, problem->dq, rank, queries, depth);
    view_heads(&out->k, problem->k, rank, keys, depth);
    view_heads(&out->dk, problem->dk, rank, keys, depth);
    view_heads(&out->v, problem->v, rank, keys, value_depth);
    view_heads(&out->dv, problem->dv, rank, keys, value_depth);
    view_heads(&out->out, problem->out, rank, queries, value_depth);
    view_heads(&out->dout, problem->dout, rank, queries, value_depth);
    view_heads(&out->mask, problem->mask, rank, queries, keys.length);
    view_heads(&out->lse, problem->lse, rank - 1, queries, 1);

    out->heads = out->q.batch.size;
    out->rows = out->q.rows.size;
    out->keys = keys.length;
    out->depth = depth;
    out->value_depth = value_depth;
    /* A rule that hides nothing, as in decoding, is dropped, so that strips can run on from head to head. */
    const bool hides_keys = options->causal && options->causal_offset < keys.length - 1;
    out->queries = hides_keys ? queries.length : out->rows;
    out->diagonal = hides_keys ? max(options->causal_offset, -queries.length) + 1 : keys.length;
    out->scale = options->scale != 0 ? options->scale : 1 / sqrt((double)max(depth, 1));
    out->beta_dq = options->beta_dq;
    out->beta_dk = options->beta_dk;
    out->beta_dv = options->beta_dv;
    choose_microkernels(problem, math, out);
}

/* The problem comes with its tensors. */
static dnnb_status check_forward(dnnb_stream *stream, const dnnb_attention_options *given, attention_problem *problem)
{
    const dnnb_input q = problem->q, k = problem->k, v = problem->v, mask = problem->mask;
    const dnnb_input out = problem->out, lse = problem->lse;
    READ_OPTIONS(dnnb_attention_options, options, given, DNNB_ATTENTION_OPTIONS_INIT);
    TRY(check_options(options));
    CHECK_ARGUMENTS(stream, ARGUMENT(q, FLOATING_ONLY), ARGUMENT(k, FLOATING_ONLY), ARGUMENT(v, FLOATING_ONLY),
                    ARGUMENT(mask, FLOATING_ONLY | OPTIONAL), ARGUMENT(out, WRITTEN | FLOATING_ONLY),
                    ARGUMENT(lse, WRITTEN | OPTIONAL));
    problem->options = options;
    return check_shapes(q, k, v, mask, out, lse);
}

static dnnb_status run_forward(dnnb_stream *stream, const attention_problem *problem)
{
    if (!has_elements(problem->out) && !has_elements(problem->lse))
        return DNNB_OK;
    attention heads;
    view_as_heads(problem, stream->math, &heads);
    return dnnb_attention_run_forward(stream, &heads);
}

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_attention_options *given, attention_problem *problem)
{
    const dnnb_input q = problem->q, k = problem->k, v = problem->v, mask = problem->mask;
    const dnnb_input out = problem->out, lse = problem->lse, dout = problem->dout;
    const dnnb_input dq = problem->dq, dk = problem->dk, dv = problem->dv;
    READ_OPTIONS(dnnb_attention_options, options, given, DNNB_ATTENTION_OPTIONS_INIT);
    TRY(check_options(options));
    const unsigned for_any = dq.desc || dk.desc || dv.desc ? 0 : UNREAD, for_ds = dq.desc || dk.desc ? 0 : UNREAD;
    CHECK_ARGUMENTS(stream, ARGUMENT(q, FLOATING_ONLY | for_any), ARGUMENT(k, FLOATING_ONLY | for_any),
                    ARGUMENT(v, FLOATING_ONLY | for_ds), ARGUMENT(mask, FLOATING_ONLY | OPTIONAL | for_any),
                    ARGUMENT(out, FLOATING_ONLY | for_ds), ARGUMENT(lse, for_any), ARGUMENT(dout, for_any),
                    ARGUMENT(dq, GRADIENT | OPTIONAL), ARGUMENT(dk, GRADIENT | OPTIONAL),
                    ARGUMENT(dv, GRADIENT | OPTIONAL));
    TRY(check_shapes(q, k, v, mask, out, lse));
    CHECK_SAME_SHAPE(dout, out);
    CHECK_SAME_SHAPE(dq, q);
    CHECK_SAME_SHAPE(dk, k);
    CHECK_SAME_SHAPE(dv, v);
    problem->options = options;
    return DNNB_OK;
}

static dnnb_status run_backward(dnnb_stream *stream, const attention_problem *problem)
{
    if (!has_elements(problem->dq) && !has_elements(problem->dk) && !has_elements(problem->dv))
        return DNNB_OK;
    attention heads;
    view_as_heads(problem, stream->math, &heads);
    return dnnb_attention_run_backward(stream, &heads);
}

dnnb_status dnnb_attention_forward(dnnb_stream *stream, const dnnb_attention_options *options, dnnb_input q,
                                   dnnb_input k, dnnb_input v, dnnb_input mask, dnnb_output out, dnnb_output lse)
{
    attention_problem problem = {.q = q, .k = k, .v = v, .mask = mask, .out = as_input(out), .lse = as_input(lse)};
    CHECK_THEN_RUN(stream, check_forward(stream, options, &problem), run_forward(stream, &problem));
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
    CHECK_THEN_RUN(stream, check_backward(stream, options, &problem), run_backward(stream, &problem));
}
