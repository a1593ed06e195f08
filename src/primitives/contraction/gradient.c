/* The gradient of a contraction is one too, with two complications: diagonals and ranges. */
#include "frame/elementwise.h"
#include "primitives/contraction/contraction.h"

static bool has_diagonal(const index_map *map)
{
    for (int index = 0; index < map->count; index++)
        if (map->sizes[index] > 1 && __builtin_popcount(map->axes[OPERAND_C][index]) > 1)
            return true;
    return false;
}

/* As a product with nothing to add, and not as a copy, because the factors' types decide the arithmetic. */
static dnnb_status scale_all(dnnb_stream *stream, contraction job)
{
    const dnnb_desc *gradient = job.tensors[OPERAND_C].desc;
    job.map.count = 0;
    for (int axis = 0; axis < gradient->rank; axis++)
        index_append(&job.map, gradient->dims[axis], 0, 0, axis_bit(axis));
    job.terms = (range){0, 0};
    return dnnb_run_contraction(stream, &job);
}

/* No strides describe what is off a diagonal, so all is scaled. If the diagonal is still to be blended, it is put back
   afterwards, and so is rounded only once. */
static dnnb_status scale_off_diagonal(dnnb_stream *stream, const contraction *job, dnnb_output gradient)
{
    if (job->beta == 0)
        return dnnb_run_copy(stream, DNNB_NO_INPUT, gradient, 0, 0);
    dnnb_desc diagonal, packed;
    TRY(dnnb_describe_along_result(job, OPERAND_C, &diagonal));
    TRY(dnnb_describe(&packed, diagonal.type, diagonal.rank, diagonal.dims, NULL));
    void *saved = NULL;
    TRY(dnnb_workspace(stream, WORKSPACE_OPERATION, packed.span, &saved));
    TRY(dnnb_run_copy(stream, dnnb_in(&diagonal, gradient.data), dnnb_out(&packed, saved), 1, 0));
    TRY(scale_all(stream, *job));
    return dnnb_run_copy(stream, dnnb_in(&packed, saved), dnnb_out(&diagonal, gradient.data), 1, 0);
}

/* A range counts the forward pass's summed indices. The gradient runs along some of these and sums the others, so each
   of its elements has a range of its own terms. But that range depends only on how the element's position compares
   with the two ends, digit by digit, so a few boxes, each with one range, cover the gradient. */
typedef struct {
    int64_t digits[MAX_AXES]; /* its position along each index */
    bool undecided;           /* the box has had the same digits so far */
    int64_t terms_before;     /* of the box's terms, those known to come before it */
} range_end;

enum { BEGIN, END, ENDS };

typedef struct {
    contraction job;
    range_end ends[ENDS];
} box;

static void locate(range_end *out, const index_map *forward, int64_t term)
{
    *out = (range_end){.undecided = true};
    /* The end of all terms has a first digit equal to its index's size. */
    for (int index = 0; index < summed_indices(forward); index++) {
        const int64_t weight = size_without(forward, OPERAND_C, index + 1);
        out->digits[index] = term / weight;
        term %= weight;
    }
}

/* The part of a box that starts at position `from` of an index and compares in one way with each end. */
static box cut(const box *whole, int index, int64_t from)
{
    box part = *whole;
    index_map *map = &part.job.map;
    int64_t to = map->sizes[index];
    for (range_end *end = part.ends; end < part.ends + ENDS; end++) {
        const int64_t digit = end->digits[index];
        if (end->undecided && from <= digit)
            to = min(to, max(digit, from + 1));
        if (end->undecided && from < digit)
            end->terms_before += size_without(map, OPERAND_C, index + 1);
        end->undecided &= from == digit;
    }
    map->sizes[index] = to - from;
    for (product_tensor which = OPERAND_A; which < OPERANDS; which++) {
        dnnb_input *tensor = &part.job.tensors[which];
        if (tensor->desc)
            tensor->data =
                advance(tensor->data, from * index_stride(map, index, which, tensor->desc), tensor->desc->type);
    }
    return part;
}

/* Splits a box along the forward pass's summed indices, from `index` up to `summed`, and runs the parts. */
static dnnb_status run_boxes(dnnb_stream *stream, box *whole, int index, int summed)
{
    const index_map *map = &whole->job.map;
    for (; index < summed && !map->axes[OPERAND_C][index]; index++)
        for (range_end *end = whole->ends; end < whole->ends + ENDS; end++)
            end->terms_before += end->undecided ? end->digits[index] * size_without(map, OPERAND_C, index + 1) : 0;
    if (index == summed || !(whole->ends[BEGIN].undecided || whole->ends[END].undecided)) {
        whole->job.terms = (range){whole->ends[BEGIN].terms_before, whole->ends[END].terms_before};
        return dnnb_run_contraction(stream, &whole->job);
    }
    for (int64_t from = 0; from < map->sizes[index];) {
        box part = cut(whole, index, from);
        from += part.job.map.sizes[index];
        TRY(run_boxes(stream, &part, index + 1, summed));
    }
    return DNNB_OK;
}

dnnb_status dnnb_run_contraction_gradient(dnnb_stream *stream, const contraction *forward, product_tensor of,
                                          dnnb_output gradient, double beta)
{
    if (!gradient.desc || gradient.desc->elements == 0)
        return DNNB_OK;
    box whole = {.job = *forward};
    contraction *job = &whole.job;
    job->beta = beta;
    job->map = dnnb_gradient_map(&forward->map, of);
    job->tensors[of] = forward->tensors[OPERAND_C];
    job->tensors[OPERAND_C] = as_input(gradient);
    job->terms = (range){0, size_without(&job->map, OPERAND_C, 0)};
    if (job->beta != 1 && has_diagonal(&job->map))
        TRY(scale_off_diagonal(stream, job, gradient));

    const range terms = forward->terms;
    if (terms.begin == terms.end)
        job->terms.end = 0;
    if (job->terms.end == 0 || terms.end - terms.begin == size_without(&forward->map, OPERAND_C, 0))
        return dnnb_run_contraction(stream, job);
    locate(&whole.ends[BEGIN], &forward->map, terms.begin);
    locate(&whole.ends[END], &forward->map, terms.end);
    return run_boxes(stream, &whole, 0, summed_indices(&forward->map));
}
