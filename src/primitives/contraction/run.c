/* One contraction, as the product and what must come before and after it.

   An index that only one tensor has would make the product repeat itself, so that tensor gets a smaller stand-in
   without it. A factor is summed into its stand-in first, and the result is broadcast from its stand-in afterwards. */
#include "frame/elementwise.h"
#include "primitives/contraction/contraction.h"

/* A stand-in costs a pass over its tensor, so it is made only if the product would make at least this many. */
enum { MIN_PASSES_SAVED = 4 };

typedef struct {
    bool used;
    dnnb_desc desc;
    contraction link; /* from the factor to its stand-in, or from the result's stand-in to the result */
} stand_in;

static dnnb_output result_of(const contraction *job)
{
    return dnnb_out(job->tensors[OPERAND_C].desc, (void *)job->tensors[OPERAND_C].data);
}

static bool has_all_terms(const contraction *job)
{
    return job->terms.end - job->terms.begin == size_without(&job->map, OPERAND_C, 0);
}

dnnb_status dnnb_describe_along_result(const contraction *job, product_tensor which, dnnb_desc *out)
{
    const dnnb_desc *desc = job->tensors[which].desc;
    int64_t dims[DNNB_MAX_RANK], strides[DNNB_MAX_RANK];
    int rank = 0;
    for (int index = 0; index < job->map.count; index++)
        if (job->map.axes[OPERAND_C][index]) {
            dims[rank] = job->map.sizes[index];
            strides[rank++] = index_stride(&job->map, index, which, desc);
        }
    return dnnb_describe(out, desc->type, rank, dims, strides);
}

static dnnb_status multiply(dnnb_stream *stream, const contraction *job)
{
    /* A byte leaves the choice of arithmetic to a. */
    static const uint8_t one = 1;
    static const dnnb_desc scalar = {.type = DNNB_U8, .elements = 1};
    const dnnb_input b = job->tensors[OPERAND_B].desc ? job->tensors[OPERAND_B] : dnnb_in(&scalar, &one);
    const bool all_terms = has_all_terms(job);
    product problem;
    dnnb_product_views(&problem, &job->map, job->tensors[OPERAND_A], b, result_of(job),
                       (job->output_kernel ? KEEP_RESULT_ORDER : 0) | (all_terms ? 0 : KEEP_TERM_ORDER));
    product_blend(&problem, job->alpha, job->beta);
    problem.terms = job->terms;
    problem.output_kernel = job->output_kernel;
    problem.output_kernel_context = job->output_kernel_context;
    return dnnb_run_product(stream, &problem);
}

/* With one factor and all its terms, a contraction is a sum or only a copy. */
static dnnb_status sum_or_copy(dnnb_stream *stream, const contraction *job)
{
    const dnnb_input a = job->tensors[OPERAND_A];
    /* A copy blends integers by other rules than a product's. */
    const bool same_rules = dtype_is_floating(a.desc->type) || (job->alpha == 1 && job->beta == 0);
    if (size_without(&job->map, OPERAND_C, 0) > 1 || !same_rules)
        return dnnb_contract(stream, &job->map, a, DNNB_NO_INPUT, result_of(job), job->alpha, job->beta);
    dnnb_desc from, to;
    TRY(dnnb_describe_along_result(job, OPERAND_A, &from));
    TRY(dnnb_describe_along_result(job, OPERAND_C, &to));
    return dnnb_run_copy(stream, dnnb_in(&from, a.data), dnnb_out(&to, result_of(job).data), job->alpha, job->beta);
}

/* A type that loses nothing of the product's arithmetic, and does not change it. */
static dnnb_dtype stand_in_type(const contraction *job, product_tensor which)
{
    product rules = {.alpha = job->alpha, .beta = job->beta, .output_kernel = job->output_kernel};
    rules.a.type = job->tensors[OPERAND_A].desc->type;
    rules.b.type = job->tensors[OPERAND_B].desc->type;
    rules.c.type = job->tensors[OPERAND_C].desc->type;
    const arithmetic kind = dnnb_product_arithmetic(&rules);
    if (kind == IN_F32 || (job->output_kernel && dnnb_product_is_of_f32(&rules))) /* whose type must not change */
        return DNNB_F32;
    if (kind == IN_F64 || which == OPERAND_C)
        return DNNB_F64;
    return dnnb_product_wraps(&rules) ? DNNB_S32 : DNNB_S64;
}

static bool is_private(const index_map *map, int index, product_tensor which)
{
    return map->sizes[index] > 1 && !map->axes[(which + 1) % OPERANDS][index] &&
           !map->axes[(which + 2) % OPERANDS][index];
}

static bool wants_stand_in(const contraction *job, product_tensor which)
{
    bool has_private = false;
    for (int index = 0; index < job->map.count; index++)
        has_private |= is_private(&job->map, index, which);
    /* A range cuts across the summed indices, so that a factor's cannot be summed apart. */
    return has_private && size_without(&job->map, which, 0) >= MIN_PASSES_SAVED &&
           (which == OPERAND_C || has_all_terms(job));
}

/* Puts a stand-in, as yet without data, in the place of one of the job's tensors. It is packed in that one's order. */
static dnnb_status substitute(contraction *job, product_tensor which, stand_in *out)
{
    index_map *map = &job->map;
    const bool is_result = which == OPERAND_C;
    const dnnb_dtype type = stand_in_type(job, which);
    int64_t strides[MAX_AXES], dims[DNNB_MAX_RANK];
    axis_list order = {0};
    for (int index = 0; index < map->count; index++) {
        strides[index] = index_stride(map, index, which, job->tensors[which].desc);
        if (map->axes[which][index])
            axes_append(&order, index);
    }
    dnnb_axes_sort(&order, strides);

    out->link = (contraction){.alpha = 1, .beta = is_result ? job->beta : 0};
    out->link.tensors[is_result ? OPERAND_C : OPERAND_A] = job->tensors[which];
    int rank = 0;
    for (int i = 0; i < order.count; i++) {
        const int index = (uint8_t)order.at[i];
        const int64_t size = map->sizes[index];
        const axis_set whole = map->axes[which][index], reduced = is_private(map, index, which) ? 0 : axis_bit(rank);
        index_append(&out->link.map, size, is_result ? reduced : whole, 0, is_result ? whole : reduced);
        map->axes[which][index] = reduced;
        if (reduced)
            dims[rank++] = size;
        else
            map->sizes[index] = 1;
    }
    job->tensors[which].desc = &out->desc;
    if (is_result)
        job->beta = 0;
    else
        job->terms = (range){0, size_without(map, OPERAND_C, 0)};
    return dnnb_describe(&out->desc, type, rank, dims, NULL);
}

static dnnb_status multiply_with_stand_ins(dnnb_stream *stream, contraction job)
{
    stand_in stand_ins[OPERANDS];
    int64_t offsets[OPERANDS + 1] = {0};
    for (product_tensor which = OPERAND_A; which < OPERANDS; which++) {
        stand_in *next = &stand_ins[which];
        next->used = wants_stand_in(&job, which);
        if (next->used)
            TRY(substitute(&job, which, next));
        if (!checked_add(offsets[which], next->used ? round_up(next->desc.span, CACHE_LINE) : 0, &offsets[which + 1]))
            return FAIL(DNNB_TOO_LARGE, "the workspace would overflow");
    }
    void *workspace = NULL;
    TRY(dnnb_workspace(stream, WORKSPACE_OPERATION, offsets[OPERANDS], &workspace));
    for (product_tensor which = OPERAND_A; which < OPERANDS; which++)
        if (stand_ins[which].used) {
            job.tensors[which].data = (char *)workspace + offsets[which];
            stand_ins[which].link.tensors[which == OPERAND_C ? OPERAND_A : OPERAND_C] = job.tensors[which];
        }

    for (product_tensor factor = OPERAND_A; factor <= OPERAND_B; factor++)
        if (stand_ins[factor].used)
            TRY(sum_or_copy(stream, &stand_ins[factor].link));
    TRY(multiply(stream, &job));
    return stand_ins[OPERAND_C].used ? sum_or_copy(stream, &stand_ins[OPERAND_C].link) : DNNB_OK;
}

dnnb_status dnnb_run_contraction(dnnb_stream *stream, const contraction *job)
{
    if (job->tensors[OPERAND_C].desc->elements == 0)
        return DNNB_OK;
    if (job->alpha == 0 || job->terms.begin == job->terms.end)
        return multiply(stream, job);
    if (job->tensors[OPERAND_B].desc)
        return multiply_with_stand_ins(stream, *job);
    return has_all_terms(job) && !job->output_kernel ? sum_or_copy(stream, job) : multiply(stream, job);
}
