/* Attention: PyTorch's fused operator for the CPU, and the composite one for the calls that it would break into steps.
   The library checks how the shapes fit together. */
#include "aten/kernel.h"

#include <math.h>

enum { BY_STEPS = 0 }; /* SDPBackend.MATH */

typedef struct {
    const tensor *q, *k, *v, *mask;
    dnnb_attention_options options;
} attention;

static dnnb_dtype work_type(const tensor *x)
{
    return x->type == DNNB_F64 ? DNNB_F64 : DNNB_F32;
}

static attention next_attention(aten_call *call)
{
    attention job = {.options = DNNB_ATTENTION_OPTIONS_INIT};
    job.q = next_tensor(call);
    job.k = next_tensor(call);
    job.v = next_tensor(call);
    call->precision = pytorch.precision_of_products;
    return job;
}

/* Reads the arguments from the probability of dropout on. */
static void read_options(aten_call *call, attention *job)
{
    job->options.dropout = next_real(call, 0);
    job->options.causal = (int32_t)next_integer(call, false);
    job->options.scale = keyword_real(call, "scale", 0);
    if (keyword_object(call, "scale") && (job->options.scale == 0 || !isfinite(job->options.scale)))
        decline(call, "a scale of 0, or none that is finite");
}

/* The dimensions before the last two. Key heads may be fewer than query heads. */
static bool has_same_batch(const attention *job)
{
    const shape *q = &job->q->shape, *k = &job->k->shape, *v = &job->v->shape;
    if (q->rank < 2 || k->rank != q->rank || v->rank != q->rank)
        return false;
    const int heads = q->rank - 3;
    for (int i = 0; i <= heads; i++)
        if (k->dims[i] != v->dims[i] || (i == heads ? q->dims[i] % k->dims[i] != 0 : q->dims[i] != k->dims[i]))
            return false;
    return true;
}

static void check_attention(aten_call *call, const attention *job)
{
    const tensor *q = job->q, *mask = job->mask;
    check_floating(call, q);
    check_type(call, job->k, q->type);
    check_type(call, job->v, q->type);
    if (q->elements == 0 || job->k->elements == 0 || job->v->elements == 0)
        decline(call, NO_ELEMENTS);
    else if (!has_same_batch(job))
        decline(call, "batch dimensions that broadcast");
    if (mask->object && !mask->is_boolean && mask->type != DNNB_F32)
        check_type(call, mask, q->type);
    if (mask->object && mask->shape.rank < 2)
        decline(call, WRONG_SHAPES);
}

static void read_fused_options(aten_call *call, attention *job)
{
    read_options(call, job);
    const tensor *mask = job->mask = import_tensor(call, keyword_object(call, "attn_mask"));
    check_attention(call, job);
    if (job->options.dropout != 0 || job->q->shape.rank != 4 || job->q->shape.dims[3] != job->v->shape.dims[3] ||
        (mask->object && (mask->is_boolean || mask->shape.rank == 3)))
        decline(call, WRONG_SHAPES);
}

/* [batch, heads, tokens, ...], with a token's heads together in memory. */
static const tensor *make_by_tokens(aten_call *call, dnnb_dtype type, const shape *of)
{
    const int64_t heads = of->dims[1], tokens = of->dims[2], depth = of->rank == 4 ? of->dims[3] : 1;
    return make_strided(call, type, of, (int64_t[]){tokens * heads * depth, depth, heads * depth, 1});
}

/* PyTorch's backward, which may be the one to run, needs 0 for a query that sees no key. lse has no gaps. */
static void zero_hidden_queries(const tensor *lse)
{
    float *singles = lse->type == DNNB_F32 ? lse->data : NULL;
    double *doubles = lse->type == DNNB_F64 ? lse->data : NULL;
    for (int64_t i = 0; singles && i < lse->elements; i++)
        singles[i] = singles[i] == -INFINITY ? 0 : singles[i];
    for (int64_t i = 0; doubles && i < lse->elements; i++)
        doubles[i] = doubles[i] == -INFINITY ? 0 : doubles[i];
}

static PyObject *fused_forward(aten_call *call)
{
    attention job = next_attention(call);
    read_fused_options(call, &job);
    if (call->has_stopped)
        return NULL;
    const shape queries = part_of(&job.q->shape, 0, 3);
    const tensor *result = make_like(call, job.q, job.q), *lse = make_by_tokens(call, work_type(job.q), &queries);
    RUN(call, dnnb_attention_forward, &job.options, input(job.q), input(job.k), input(job.v), input(job.mask),
        output(result), output(lse));
    if (job.mask->object && !call->has_stopped)
        zero_hidden_queries(lse);
    return answer_two(call, result, lse);
}

static PyObject *fused_backward(aten_call *call)
{
    const tensor *dresult = next_tensor(call);
    attention job = next_attention(call);
    const tensor *q = job.q, *result = next_tensor(call), *lse = next_tensor(call);
    read_fused_options(call, &job);
    REQUIRE(call, result->type == q->type && dresult->type == q->type && lse->type == work_type(q), MIXED_TYPES);
    const tensor *dq = make_by_tokens(call, q->type, &q->shape);
    const tensor *dk = make_by_tokens(call, q->type, &job.k->shape);
    const tensor *dv = make_by_tokens(call, q->type, &job.v->shape);
    RUN(call, dnnb_attention_backward, &job.options, input(q), input(job.k), input(job.v), input(job.mask),
        input(result), input(lse), input(dresult), output(dq), output(dk), output(dv));
    return answer_three(call, dq, dk, dv);
}

/* Whether PyTorch would, rather than call its fused operator. */
static bool would_take_steps(aten_call *call)
{
    PyObject *arguments = PyTuple_GetSlice(call->arguments, call->next_argument, PY_SSIZE_T_MAX);
    PyObject *choice = arguments ? PyObject_Call(pytorch.choose_attention_backend, arguments, call->keywords) : NULL;
    const bool takes_steps = choice && PyLong_AsLong(choice) == BY_STEPS;
    if (!choice)
        fail(call);
    Py_XDECREF(choice);
    Py_XDECREF(arguments);
    return takes_steps;
}

/* The steps also copy each head's queries and keys. On Zen 5, four of those elements cost as much as a score. With
   up to a vector of keys the steps win at any size, since the fused call has a cost for each query. */
static int64_t size_in_scores(const tensor *q, const tensor *k)
{
    enum { ELEMENTS_PER_SCORE = 4, MAX_FEW_KEYS = 16 };
    const int rank = q->shape.rank;
    const double queries = (double)q->shape.dims[rank - 2], keys = (double)k->shape.dims[rank - 2];
    const double depth = (double)q->shape.dims[rank - 1], heads = (double)q->elements / queries / depth;
    if (keys <= MAX_FEW_KEYS)
        return 0;
    return (int64_t)Py_MIN(heads * (queries * keys + (queries + keys) * depth / ELEMENTS_PER_SCORE), INT32_MAX);
}

static PyObject *composite(aten_call *call)
{
    REQUIRE(call, would_take_steps(call), NULL);
    attention job = next_attention(call);
    const tensor *q = job.q, *k = job.k, *v = job.v, *mask = job.mask = next_optional_tensor(call);
    read_options(call, &job);
    check_attention(call, &job);
    const int rank = q->shape.rank;
    REQUIRE(call, job.options.dropout >= 0 && job.options.dropout < 1, "dropout of everything, or outside 0 to 1");
    REQUIRE(call, !mask->object || !job.options.causal, "both a mask and is_causal");
    const bool may_group_heads = keyword_object(call, "enable_gqa") == Py_True;
    const int64_t heads = rank > 2 ? q->shape.dims[rank - 3] : 1, key_heads = rank > 2 ? k->shape.dims[rank - 3] : 1;
    REQUIRE(call, may_group_heads ? rank > 2 : key_heads == heads || key_heads == 1, WRONG_SHAPES);

    shape of_scores = q->shape, of_result = q->shape;
    of_scores.dims[rank - 1] = k->shape.dims[rank - 2];
    of_result.dims[rank - 1] = v->shape.dims[rank - 1];
    /* The Python part draws random numbers, after which it is too late to decline. */
    REQUIRE(call, q->shape.dims[rank - 1] == k->shape.dims[rank - 1], WRONG_SHAPES);
    REQUIRE(call, k->shape.dims[rank - 2] == v->shape.dims[rank - 2], WRONG_SHAPES);
    REQUIRE(call, broadcasts_to(&mask->shape, &of_scores), WRONG_SHAPES);
    const bool is_recorded = needs_gradient(call, q, k) || needs_gradient(call, v, mask);
    if (is_recorded)
        check_repays_python(call, size_in_scores(q, k));
    if (is_recorded || job.options.dropout > 0) {
        const int32_t mode = math_in_force(call->given, q->type, call->precision);
        const char *math = includes_fast_math(mode) ? "fast" : mode == DNNB_MATH_BF16 ? "bf16" : "default";
        return call_python(call, "(OOOOdids)", q->object, k->object, v->object, object_or_none(mask),
                           job.options.dropout, job.options.causal, job.options.scale, math);
    }
    const tensor *result = make_tensor(call, q->type, &of_result, FORMAT_CONTIGUOUS);
    RUN(call, dnnb_attention_forward, &job.options, input(q), input(k), input(v), input(mask), output(result),
        DNNB_NO_OUTPUT);
    return answer(call, result);
}

const aten_operator attention_operators[] = {
    {"_scaled_dot_product_flash_attention_for_cpu", fused_forward, 0},
    {"_scaled_dot_product_flash_attention_for_cpu_backward", fused_backward, 0},
    {"scaled_dot_product_attention", composite, 0},
    {0},
};
