/* The rules of a product: its arithmetic, its empty cases, and who computes it. */
#include "product/product.h"

#include "product/matmuls.h"

static bool is_integer(const product *problem)
{
    return !dtype_is_floating(problem->a.type) && !dtype_is_floating(problem->b.type);
}

bool dnnb_product_wraps(const product *problem)
{
    return is_integer(problem) && problem->c.type == DNNB_S32 && problem->alpha == 1 &&
           (problem->beta == 0 || problem->beta == 1) && !product_edits_sums(problem);
}

static bool is_f64(const view *of)
{
    return of->data && of->type == DNNB_F64;
}

bool dnnb_product_is_of_f32(const product *problem)
{
    if (is_integer(problem) || problem->a.type == DNNB_F64 || problem->b.type == DNNB_F64 ||
        problem->c.type == DNNB_F64)
        return false;
    return !problem->epilogue || !(is_f64(&problem->epilogue->bias) || is_f64(&problem->epilogue->z));
}

arithmetic dnnb_product_arithmetic(const product *problem)
{
    if (!is_integer(problem))
        return dnnb_product_is_of_f32(problem) && fits_f32(problem->alpha) && fits_f32(problem->beta) ? IN_F32 : IN_F64;
    return dnnb_product_wraps(problem) ? IN_S32 : IN_S64;
}

/* With nothing to sum, one term of zeros stands in for the factors. So no route meets k = 0, where oneDNN does nothing.
 */
static void multiply_zeros(product *problem)
{
    const view *c = &problem->c;
    dnnb_view_of_zeros(&problem->a, problem->a.type, c->batch.size, c->rows.size, 1);
    dnnb_view_of_zeros(&problem->b, value_type(problem->b.type, problem->b.data), c->batch.size, 1, c->columns.size);
    problem->terms = (range){0, 1};
    problem->alpha = 1;
}

/* Long sums of bytes are left to their microkernel, which is several times as fast as the row frame. */
static bool is_batch_of_dots(const product *problem)
{
    enum { MAX_BYTE_TERMS = 1 << 12 };
    return problem->c.rows.size == 1 && problem->c.columns.size == 1 && product_has_all_terms(problem) &&
           !product_edits_sums(problem) && !(product_is_of_bytes(problem) && length(problem->terms) > MAX_BYTE_TERMS);
}

static dnnb_status run(dnnb_stream *stream, product *problem, bool may_use_onednn)
{
    const view *c = &problem->c;
    if (c->batch.size == 0 || c->rows.size == 0 || c->columns.size == 0)
        return DNNB_OK;
    if (problem->alpha == 0 || problem->terms.begin == problem->terms.end) {
        if (problem->beta == 1 && !product_edits_sums(problem))
            return DNNB_OK;
        multiply_zeros(problem);
    }
    if (problem->epilogue)
        TRY(dnnb_stage_epilogue(stream, problem));
    if (product_has_packed_weights(problem))
        return dnnb_product_blocked(stream, problem);

    product_matmuls matmuls;
    bool done = false;
    if (may_use_onednn && dnnb_route_considers(dnnb_route_of(stream), product_multiply_adds(problem)) &&
        dnnb_route_product(dnnb_router(stream), problem, &matmuls))
        TRY(dnnb_product_on_onednn(stream, problem, &matmuls, &done));
    if (done)
        return DNNB_OK;
    if (is_batch_of_dots(problem))
        return dnnb_product_by_rows(stream, problem, true);
    const microkernel *small = dnnb_small_microkernel(problem, stream->math);
    return small ? dnnb_product_small(stream, problem, small) : dnnb_product_blocked(stream, problem);
}

dnnb_status dnnb_run_product(dnnb_stream *stream, product *problem)
{
    return run(stream, problem, true);
}

dnnb_status dnnb_run_own_product(dnnb_stream *stream, product *problem, dnnb_math math)
{
    const dnnb_math streams_own = stream->math;
    stream->math = math;
    const dnnb_status status = run(stream, problem, false);
    stream->math = streams_own;
    return status;
}

bool dnnb_product_gains_from_bf16(const dnnb_stream *stream, dnnb_input other)
{
    const dnnb_dtype type = other.desc->type;
    if (stream->math == DNNB_MATH_DEFAULT || !may_pack_as_bf16(stream->math, value_type(type, other.data)))
        return false;
    if (dnnb_microkernel(OPERANDS_BF16))
        return true;
    return type == DNNB_BF16 && dnnb_route_of(stream) != DNNB_ROUTE_OWN && platform_has(dnnb_platform(), HAS_AMX);
}
