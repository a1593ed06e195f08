/* Chooses a pooling's method: a sum, walking the windows (walk.c), or scattering the gradients (scatter.c). */
#include "frame/elementwise.h"
#include "primitives/pooling/windows.h"
#include "product/indices.h"

/* An average of all of x is a sum, which has a frame of its own. Returns its divisor, or 0 for any other pooling. */
static double global_divisor(const pooling_problem *problem)
{
    double divisor = 1;
    for (int i = 0; i < SPACE_AXES; i++) {
        const pooling_axis *axis = &problem->shape.axes[i];
        if (problem->options.mode != DNNB_POOLING_AVERAGE || axis->outputs != 1 || length(axis->y_part) != 1 ||
            axis->size == 0)
            return 0;
        const pooling_span span = span_within(axis, 0, (range){0, axis->size});
        if (span.taps != axis->size)
            return 0;
        divisor *= (double)span.counted;
    }
    return problem->options.divisor ? (double)problem->options.divisor : divisor;
}

/* Room for one value for each of y's elements. */
static dnnb_status reserve_like(dnnb_stream *stream, const dnnb_desc *y, dnnb_dtype type, dnnb_desc *packed,
                                void **data)
{
    TRY(dnnb_describe(packed, type, y->rank, y->dims, NULL));
    return dnnb_workspace(stream, WORKSPACE_OPERATION, packed->span, data);
}

/* A sum is scaled in f64, so the rounding of the divisor's reciprocal shows only in an f64 result. */
static dnnb_status average_all(dnnb_stream *stream, const pooling_problem *problem, double divisor)
{
    if (problem->y.desc->type != DNNB_F64)
        return dnnb_run_sum(stream, problem->x, problem->y, 1 / divisor, problem->options.beta);
    dnnb_desc packed;
    void *sums = NULL;
    TRY(reserve_like(stream, problem->y.desc, DNNB_F64, &packed, &sums));
    TRY(dnnb_run_sum(stream, problem->x, dnnb_out(&packed, sums), 1, 0));
    return dnnb_run_divide(stream, dnnb_in(&packed, sums), divisor, problem->y, problem->options.beta);
}

static dnnb_status spread_average(dnnb_stream *stream, const pooling_problem *problem, double divisor)
{
    const double beta = problem->options.beta_dx;
    const bool needs_f64 = ANY_IS_F64(problem->dy.desc, problem->dx.desc) || !fits_f32(beta);
    dnnb_desc packed;
    void *shares = NULL;
    TRY(reserve_like(stream, problem->dy.desc, needs_f64 ? DNNB_F64 : DNNB_F32, &packed, &shares));
    TRY(dnnb_run_divide(stream, problem->dy, divisor, dnnb_out(&packed, shares), 0));
    return dnnb_run_copy(stream, dnnb_in(&packed, shares), problem->dx, 1, beta);
}

/* The most roundings that a term of an average, or of its gradient, goes through. A long sum takes two steps. */
static double longest_sum(const pooling_problem *problem)
{
    double terms[SPACE_AXES];
    for (int i = 0; i < SPACE_AXES; i++) {
        const pooling_axis *axis = &problem->shape.axes[i];
        terms[i] = (double)min(most_taps(axis), problem->dx.desc ? most_pooling_outputs(axis, 1) : INT64_MAX);
    }
    return terms[0] * terms[1] + terms[2] - 1;
}

static const kernel_table *kernels_for(const pooling_problem *problem)
{
    const double beta = problem->dx.desc ? problem->options.beta_dx : problem->options.beta;
    const bool is_large = problem->options.mode == DNNB_POOLING_MAX
                              ? position_count(&problem->shape) > MAX_F32_POSITIONS
                              : longest_sum(problem) > MAX_F32_AVERAGED;
    const bool has_f64 = ANY_IS_F64(problem->x.desc, problem->y.desc, problem->dy.desc, problem->dx.desc);
    return dnnb_kernels(has_f64 || is_large || !fits_f32(beta) ? IN_F64 : IN_F32);
}

static bool scatters(const pooling_problem *problem, const kernel_table *kernels)
{
    const image dx = dnnb_image_of(as_input(problem->dx), problem->shape.dims[1]);
    if (problem->options.mode == DNNB_POOLING_AVERAGE)
        return dnnb_has_wide_windows(kernels, &problem->shape, &dx) ||
               (dx.strides[WIDTH] == 1 && has_few_planes(kernels, &problem->shape));
    return problem->indices.desc &&
           (!is_pixel_major(&dx) || dnnb_scattering_pays(kernels, &problem->shape, dx.dims[GROUP]));
}

dnnb_status dnnb_run_pooling(dnnb_stream *stream, const pooling_problem *problem)
{
    const dnnb_desc *dx = problem->dx.desc;
    if ((dx ? dx : problem->y.desc)->elements == 0)
        return DNNB_OK;
    const double divisor = global_divisor(problem);
    if (divisor != 0)
        return dx ? spread_average(stream, problem, divisor) : average_all(stream, problem, divisor);
    const kernel_table *kernels = kernels_for(problem);
    if (dx && problem->indices.desc)
        TRY(dnnb_check_pooling_indices(stream, problem->indices, position_count(&problem->shape)));
    return dx && scatters(problem, kernels) ? dnnb_scatter_gradient(stream, problem, kernels)
                                            : dnnb_walk_windows(stream, problem, kernels);
}
