/* From a call's tensors to a matrix for each key head. */
#include <string.h>

#include "frame/elementwise.h"
#include "frame/indices.h"
#include "primitives/attention/attention.h"
#include "primitives/attention/call.h"
#include "product/indices.h"

static bool has_elements(dnnb_input tensor)
{
    return tensor.desc && tensor.desc->elements > 0;
}

/* The rows of a key head. */
typedef struct {
    const dnnb_desc *k;
    int64_t group, length; /* so many heads of this length */
} row_shape;

/* Views a tensor that broadcasts to [..., kv_heads * group, length, columns]; with a lower rank than k's, to the
   first dimensions of that. */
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

static void view_lengths(view *out, dnnb_input lengths, const dnnb_desc *k)
{
    out->data = NULL;
    if (!has_elements(lengths))
        return;
    int64_t strides[DNNB_MAX_RANK] = {0};
    dnnb_broadcast_strides(lengths.desc, (int)max(k->rank - 3, 0), strides);
    dnnb_view_init_strided(out, lengths, k->dims, strides, &(grouping){.batch = axes_between(0, k->rank - 2)});
}

/* out has its sizes and its views. A rule that hides nothing, as in decoding, is dropped, so that strips can run on
   from head to head. */
static void set_rules(const attention_problem *problem, int64_t queries, attention *out)
{
    const dnnb_attention_options *options = &problem->options;
    out->queries = queries;
    out->causal_offset = options->causal_offset;
    out->window = options->window;
    out->hides_ahead = options->causal;
    out->hides_behind = options->window > 0;
    out->band = (key_band){-queries, out->keys};
    if (!out->causal_offsets.data) {
        out->band = dnnb_attention_band(out, 0);
        out->hides_ahead = out->band.diagonal < out->keys;
        out->hides_behind = out->band.first_key > -queries;
    }
    if (!out->hides_ahead && !out->hides_behind && !problem->query_lengths.desc) {
        out->queries = out->rows;
        out->band.first_key = -out->rows;
    }
}

/* dmask has elements, and so have the scores. */
static void find_sharing(const attention_problem *problem, mask_sharing *out)
{
    const dnnb_desc *q = problem->q.desc;
    int64_t in_mask[DNNB_MAX_RANK], numbers[DNNB_MAX_RANK], number = 1;
    dnnb_broadcast_strides(problem->dmask.desc, q->rank, in_mask);
    axis_list own = {0}, shared = {0};
    for (int axis = 0; axis < q->rank - 2; axis++)
        axes_append(in_mask[axis] != 0 ? &own : &shared, axis);
    for (int axis = q->rank - 3; axis >= 0; axis--) {
        numbers[axis] = number;
        number *= q->dims[axis];
    }
    dnnb_nest_init(&out->own, &own, q->dims, numbers);
    dnnb_nest_init(&out->shared, &shared, q->dims, numbers);
    out->queries = q->dims[q->rank - 2];
    out->sums_queries = in_mask[q->rank - 2] == 0;
}

/* Where factors are rounded, backward must round the scores as forward did, or lse would not fit them. So there dout
   has no say, whatever its type. */
static bool all_may_pack_as_bf16(const attention_problem *problem, dnnb_math math)
{
    const dnnb_desc *dout = problem->dout.desc;
    return may_pack_as_bf16(math, problem->q.desc->type) && may_pack_as_bf16(math, problem->k.desc->type) &&
           may_pack_as_bf16(math, problem->v.desc->type) &&
           (!dout || dout->type == DNNB_BF16 || math != DNNB_MATH_DEFAULT);
}

/* On Zen 5, scaled products gain 2 to 18% from these sizes on, and nothing at a depth of 32. */
static bool repays_scaling(const attention *problem)
{
    enum { MIN_DEPTH = 40, MIN_TOKENS = 128 };
    return dnnb_gains_from_scaling() && min(problem->depth, problem->value_depth) >= MIN_DEPTH &&
           min(problem->rows, problem->keys) >= MIN_TOKENS;
}

/* out has its sizes and its scale. */
static void choose_microkernels(const attention_problem *problem, dnnb_math math, attention *out)
{
    const dnnb_input all[] = {problem->q,
                              problem->k,
                              problem->v,
                              problem->mask,
                              problem->out,
                              problem->lse,
                              problem->dout,
                              problem->dq,
                              problem->dk,
                              problem->dv,
                              problem->dmask,
                              problem->options.sinks,
                              as_input(problem->options.dsinks)};
    bool needs_f64 =
        !scale_fits_f32(out->scale) ||
        (out->soft_cap > 0 && !(scale_fits_f32(out->soft_cap) && scale_fits_f32(out->scale / out->soft_cap)));
    for (int i = 0; i < COUNT_OF(all); i++)
        needs_f64 |= all[i].desc && all[i].desc->type == DNNB_F64;
    out->plain = out->for_inputs = out->for_weights = dnnb_microkernel(needs_f64 ? OPERANDS_F64 : OPERANDS_F32);
    out->kernels = out->plain->sums;

    if (needs_f64 || out->rows <= FEW_ROWS)
        return;
    const microkernel *for_bf16 = dnnb_microkernel(OPERANDS_BF16);
    if (for_bf16 && all_may_pack_as_bf16(problem, math)) {
        out->for_inputs = for_bf16;
        if (math != DNNB_MATH_DEFAULT)
            out->for_weights = for_bf16;
    } else if (permits_fast_math(math) && repays_scaling(out)) {
        /* Only the sums along the depth. One along the keys would share a scale with keys that a row must not see. */
        out->for_inputs = dnnb_microkernel(OPERANDS_SCALED);
    }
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
    view_heads(&out->dropout_mask, options->dropout_mask, rank, queries, keys.length);
    view_heads(&out->dmask, problem->dmask, rank, queries, keys.length);
    view_lengths(&out->query_lengths, problem->query_lengths, k);
    view_lengths(&out->key_lengths, problem->key_lengths, k);
    view_lengths(&out->causal_offsets, options->causal_offsets, k);
    view_heads(&out->sinks, options->sinks, rank - 2, queries, 1);
    view_heads(&out->lse, problem->lse, rank - 1, queries, 1);

    out->heads = out->q.batch.size;
    out->rows = out->q.rows.size;
    out->keys = keys.length;
    out->depth = depth;
    out->value_depth = value_depth;
    set_rules(problem, queries.length, out);
    out->scale = options->scale != 0 ? options->scale : 1 / sqrt((double)max(depth, 1));
    out->soft_cap = options->soft_cap;
    out->group = queries.group;
    out->dsinks = NULL;
    out->beta_dq = options->beta_dq;
    out->beta_dk = options->beta_dk;
    out->beta_dv = options->beta_dv;
    out->beta_dmask = options->beta_dmask;
    out->dropout = (dropout_rule){{options->seed, options->offset}, options->dropout};
    choose_microkernels(problem, math, out);
}

/* Softmax ignores what is added to all of a query's scores, so a mask with one value for all the keys has no gradient.
 */
static bool mask_has_terms(const attention_problem *problem)
{
    const dnnb_desc *dmask = problem->dmask.desc;
    return dmask->rank > 0 && dmask->dims[dmask->rank - 1] > 1 && has_elements(problem->lse);
}

static dnnb_status run_backward(dnnb_stream *stream, attention_problem problem)
{
    if (problem.dmask.desc && !mask_has_terms(&problem)) {
        TRY(dnnb_run_fill(stream, dnnb_out(problem.dmask.desc, (void *)problem.dmask.data), 0,
                          problem.options.beta_dmask));
        problem.dmask = DNNB_NO_INPUT;
    }
    const dnnb_output dsinks = problem.options.dsinks;
    const bool sinks_have_terms = dsinks.desc && has_elements(problem.lse);
    if (!sinks_have_terms)
        TRY(dnnb_run_fill(stream, dsinks, 0, problem.options.beta_dsinks));
    if (!has_elements(problem.dq) && !has_elements(problem.dk) && !has_elements(problem.dv) && !problem.dmask.desc &&
        !sinks_have_terms)
        return DNNB_OK;
    attention heads;
    view_as_heads(&problem, stream->math, &heads);
    if (problem.dmask.desc)
        find_sharing(&problem, &heads.sharing);
    if (!sinks_have_terms)
        return dnnb_attention_run_backward(stream, &heads);

    dnnb_desc by_head;
    void *sums = NULL;
    TRY(dnnb_describe(&by_head, DNNB_F64, problem.q.desc->rank - 2, problem.q.desc->dims, NULL));
    TRY(dnnb_workspace(stream, WORKSPACE_METHOD, by_head.span, &sums));
    heads.dsinks = sums;
    TRY(dnnb_attention_run_backward(stream, &heads));
    const char *kernel = stream->own_kernel;
    TRY(dnnb_run_sum(stream, dnnb_in(&by_head, sums), dsinks, 1, problem.options.beta_dsinks));
    stream->own_kernel = kernel;
    return DNNB_OK;
}

dnnb_status dnnb_run_attention(dnnb_stream *stream, const attention_problem *problem)
{
    const int rank = problem->q.desc->rank;
    TRY(dnnb_check_lengths("query_lengths", problem->query_lengths, problem->q.desc->dims[rank - 2]));
    TRY(dnnb_check_lengths("key_lengths", problem->key_lengths, problem->k.desc->dims[rank - 2]));
    if (problem->dout.desc)
        return run_backward(stream, *problem);
    if (!has_elements(problem->out) && !has_elements(problem->lse))
        return DNNB_OK;
    attention heads;
    view_as_heads(problem, stream->math, &heads);
    return dnnb_attention_run_forward(stream, &heads);
}
