#include "primitives/arithmetic/formula.h"

#include "product/indices.h"

static void apply(const elementwise_job *job, const elementwise_tile *tile)
{
    const formula *terms = job->context;
    row_tile values = as_row_tile(tile, tile->in[0], tile->in[1], tile->out[0]);
    if (job->inputs > 2)
        values.in[2] = tile->in[2];
    job->kernels->elements->combine(&values, terms->kind, tile->repeated);
}

static bool is_s32(const dnnb_desc *desc)
{
    return desc && desc->type == DNNB_S32;
}

static const kernel_table *kernels_for(const formula *terms, elementwise_output out)
{
    const bool has_s32 = is_s32(terms->in[0].desc) || is_s32(terms->in[1].desc); /* which f32 would round */
    const bool needs_f64 = has_s32 ||
                           ANY_IS_F64(terms->in[0].desc, terms->in[1].desc, terms->in[2].desc, out.tensor.desc) ||
                           !fits_f32(out.alpha) || !fits_f32(out.beta);
    return dnnb_kernels(needs_f64 ? IN_F64 : IN_F32);
}

dnnb_status dnnb_evaluate_formula(dnnb_stream *stream, const formula *terms, elementwise_output out)
{
    return dnnb_run_elementwise(stream, &(elementwise_job){.name = "binary",
                                                           .kernels = kernels_for(terms, out),
                                                           .cycles_per_element = 0.4,
                                                           .inputs = terms->in[2].desc ? 3 : 2,
                                                           .outputs = 1,
                                                           .in = terms->in,
                                                           .out = &out,
                                                           .takes_halves = true,
                                                           .takes_repeated = true,
                                                           .has_one_pass = true,
                                                           .apply = apply,
                                                           .context = terms});
}

dnnb_status dnnb_run_divide(dnnb_stream *stream, dnnb_input x, double divisor, dnnb_output y, double beta)
{
    static const dnnb_desc f32 = {.type = DNNB_F32, .elements = 1}, f64 = {.type = DNNB_F64, .elements = 1};
    const float narrow = (float)divisor;
    const dnnb_input by = (double)narrow == divisor ? dnnb_in(&f32, &narrow) : dnnb_in(&f64, &divisor);
    return dnnb_evaluate_formula(stream, &(formula){COMBINE_DIVIDE, {x, by}}, (elementwise_output){y, 1, beta});
}

dnnb_status dnnb_run_multiply(dnnb_stream *stream, dnnb_input a, dnnb_input b, elementwise_output c)
{
    return dnnb_evaluate_formula(stream, &(formula){COMBINE_MULTIPLY, {a, b}}, c);
}

/* A sum of products is a contraction. */
static dnnb_status sum_products(dnnb_stream *stream, dnnb_input dc, dnnb_input factor, elementwise_output out)
{
    const dnnb_desc *sum = out.tensor.desc;
    index_map map = {0};
    for (int axis = 0; axis < dc.desc->rank; axis++) {
        const int64_t size = dc.desc->dims[axis];
        const int from_end = axis - dc.desc->rank;
        index_append(&map, size, axis_bit(axis), broadcast_bit(factor.desc, from_end + factor.desc->rank, size),
                     broadcast_bit(sum, from_end + sum->rank, size));
    }
    product problem;
    dnnb_product_views(&problem, &map, dc, factor, out.tensor, 0);
    product_blend(&problem, out.alpha, out.beta);
    return dnnb_run_own_product(stream, &problem, DNNB_MATH_DEFAULT);
}

/* Dense, with its dimensions in the same order of memory. */
static dnnb_status pack_like(const dnnb_desc *model, dnnb_dtype type, dnnb_desc *packed)
{
    axis_list order = axes_between(0, model->rank);
    dnnb_axes_sort(&order, model->strides);
    int64_t strides[DNNB_MAX_RANK], step = 1;
    for (int i = order.count - 1; i >= 0; i--) {
        strides[order.at[i]] = step;
        step *= model->elements > 0 ? model->dims[order.at[i]] : 1;
    }
    return dnnb_describe(packed, type, model->rank, model->dims, strides);
}

/* Terms other than products go through the workspace to be summed. */
dnnb_status dnnb_sum_formula(dnnb_stream *stream, const formula *terms, elementwise_output out)
{
    const dnnb_desc *dc = terms->in[0].desc;
    if (dnnb_has_shape(out.tensor.desc, dc->rank, dc->dims))
        return dnnb_evaluate_formula(stream, terms, out);
    if (terms->kind == COMBINE_MULTIPLY)
        return sum_products(stream, terms->in[0], terms->in[1], out);
    dnnb_desc packed;
    void *buffer = NULL;
    TRY(pack_like(dc, kernels_for(terms, out)->type, &packed));
    TRY(dnnb_workspace(stream, WORKSPACE_OPERATION, packed.span, &buffer));
    TRY(dnnb_evaluate_formula(stream, terms, (elementwise_output){dnnb_out(&packed, buffer), .alpha = 1}));
    return dnnb_run_sum(stream, dnnb_in(&packed, buffer), out.tensor, out.alpha, out.beta);
}
