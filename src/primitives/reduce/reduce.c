/* The reductions' calls, their checks and their jobs. */
#include "primitives/reduce/reduce.h"

#include "frame/check.h"
#include "frame/elementwise.h"
#include "frame/indices.h"

ASSERT_NO_PADDING(dnnb_reduce_options, 5, 2);

/* Forward mostly reads a tile once, so it need not fit in L1. */
enum { FORWARD_TILE_BYTES = 1 << 17 };

/* A call of either pass. The tensors that it does not have are absent. */
typedef struct {
    dnnb_reduce_options options;
    dnnb_input x, indices, dy; /* forward writes the indices */
    dnnb_output y, dx;
} reduce_problem;

static const dnnb_desc *reduced_desc(const reduce_problem *problem)
{
    return problem->dy.desc ? problem->dy.desc : problem->y.desc ? problem->y.desc : problem->indices.desc;
}

/* f32 would round s32 values. A norm of order below 1 magnifies the error of its sum. */
static const kernel_table *kernels_for(const reduce_problem *problem)
{
    const dnnb_reduce_options *options = &problem->options;
    const bool has_s32 = problem->x.desc->type == DNNB_S32 || (problem->y.desc && problem->y.desc->type == DNNB_S32);
    const bool has_small_order = options->operation == DNNB_REDUCE_OPERATION_NORM && options->order < 1;
    const bool needs_f64 = ANY_IS_F64(problem->x.desc, problem->y.desc, problem->dy.desc, problem->dx.desc) ||
                           has_s32 || has_small_order || !fits_f32(options->alpha) || !fits_f32(options->beta_dx) ||
                           !fits_f32(options->order);
    return dnnb_kernels(needs_f64 ? IN_F64 : IN_F32);
}

static void write_results(const row_job *job, const placed_tile *at, const measures *whole)
{
    const reduce_rows *of = job->context;
    if (of->y.data)
        write_by_row(of->y, at->place, whole->per_row[RESULT], of->options.alpha, of->options.beta);
    if (of->indices.data)
        write_by_row(of->indices, at->place, whole->per_row[PLACE], 1, 0);
}

static dnnb_status reduce_nothing(dnnb_stream *stream, const reduce_problem *problem)
{
    static const double results[] = {[DNNB_REDUCE_OPERATION_MEAN] = NAN,
                                     [DNNB_REDUCE_OPERATION_MINIMUM] = INFINITY,
                                     [DNNB_REDUCE_OPERATION_MAXIMUM] = -INFINITY,
                                     [DNNB_REDUCE_OPERATION_PRODUCT] = 1,
                                     [DNNB_REDUCE_OPERATION_NORM] = 0};
    const dnnb_reduce_options *options = &problem->options;
    TRY(dnnb_run_fill(stream, problem->y, options->alpha * results[options->operation], options->beta));
    return dnnb_run_fill(stream, dnnb_out(problem->indices.desc, (void *)problem->indices.data), -1, 0);
}

static dnnb_status run_forward(dnnb_stream *stream, const reduce_problem *problem)
{
    const dnnb_desc *shape = problem->x.desc;
    if (!reduced_desc(problem))
        return DNNB_OK;
    if (shape->elements == 0)
        return reduce_nothing(stream, problem);
    const grouping groups = dnnb_group_for_reduction(shape, reduced_desc(problem), problem->indices.desc);
    view x, y, indices;
    dnnb_view_init(&x, problem->x, shape->rank, shape->dims, &groups);
    const reduce_rows rows = {.options = problem->options,
                              .has_indices = problem->indices.desc,
                              .y = dnnb_view_by_row(&y, as_input(problem->y), shape, &groups),
                              .indices = dnnb_view_by_row(&indices, problem->indices, shape, &groups)};
    row_job job = {.name = "reduce_rows",
                   .name_across = "reduce_columns",
                   .kernels = kernels_for(problem),
                   .inputs = 1,
                   .in = {view_matrix(&x, 0)},
                   .half_planes = TILE_IN_0,
                   .tile_bytes = FORWARD_TILE_BYTES,
                   .finish = write_results,
                   .context = &rows};
    dnnb_reduce_steps(&job);
    return dnnb_run_rows(stream, &job, all_rows(&job));
}

static dnnb_status run_backward(dnnb_stream *stream, const reduce_problem *problem)
{
    const dnnb_reduce_options *options = &problem->options;
    const dnnb_desc *shape = problem->dx.desc;
    if (shape->elements == 0)
        return DNNB_OK;
    const int64_t terms = shape->elements / problem->dy.desc->elements;
    if (options->operation == DNNB_REDUCE_OPERATION_MEAN)
        return dnnb_run_copy(stream, problem->dy, problem->dx, options->alpha / (double)terms, options->beta_dx);
    const bool has_indices = problem->indices.desc;
    index_list checked;
    if (has_indices)
        TRY(dnnb_read_indices(stream, problem->indices, (index_range){terms, false, "a result has", "terms"},
                              &checked));

    const grouping groups =
        dnnb_group_for_reduction(has_indices ? shape : problem->x.desc, problem->dy.desc, has_indices);
    view x, dx, dy, indices;
    dnnb_view_init(&dx, as_input(problem->dx), shape->rank, shape->dims, &groups);
    if (has_indices)
        dnnb_view_of_zeros(&x, shape->type, 1, dx.rows.size, terms);
    else
        dnnb_view_init(&x, problem->x, shape->rank, shape->dims, &groups);
    const row_statistic given[] = {{DY, dnnb_view_by_row(&dy, problem->dy, shape, &groups), true},
                                   {PLACE, dnnb_view_by_row(&indices, problem->indices, shape, &groups), true}};
    const reduce_rows rows = {.options = *options, .is_backward = true, .has_indices = has_indices};
    row_job job = {.name = "reduce_backward_rows",
                   .name_across = "reduce_backward_columns",
                   .kernels = kernels_for(problem),
                   .inputs = 1,
                   .in = {view_matrix(&x, 0)},
                   .out = view_matrix(&dx, 0),
                   .alpha = options->alpha,
                   .beta = options->beta_dx,
                   .half_planes = has_indices ? TILE_OUT : TILE_IN_0 | TILE_OUT,
                   .statistic_count = has_indices ? 2 : 1,
                   .statistics = given,
                   .context = &rows};
    dnnb_reduce_steps(&job);
    return dnnb_run_rows(stream, &job, all_rows(&job));
}

static dnnb_status check_options(const dnnb_reduce_options *given, reduce_problem *problem)
{
    READ_OPTIONS(dnnb_reduce_options, options, given, DNNB_REDUCE_OPTIONS_INIT);
    CHECK_RANGE(options.operation, DNNB_REDUCE_OPERATION_MEAN, DNNB_REDUCE_OPERATION_NORM);
    CHECK_FLAG(options.last_index);
    if (!(options.order > 0))
        return FAIL(DNNB_BAD_ARGUMENT, "options.order is %g, but must be above 0", options.order);
    if (problem->indices.desc && options.operation != DNNB_REDUCE_OPERATION_MINIMUM &&
        options.operation != DNNB_REDUCE_OPERATION_MAXIMUM)
        return FAIL(DNNB_BAD_ARGUMENT,
                    "indices is present, but options.operation is %d, and only a minimum or a maximum has them",
                    options.operation);
    problem->options = options;
    return DNNB_OK;
}

/* These two take a problem that has its tensors. */
static dnnb_status check_forward(dnnb_stream *stream, const dnnb_reduce_options *options, reduce_problem *problem)
{
    const dnnb_input x = problem->x, indices = problem->indices;
    const dnnb_output y = problem->y;
    TRY(check_options(options, problem));
    CHECK_ARGUMENTS(stream, ARGUMENT(x, 0), ARGUMENT(y, WRITTEN | OPTIONAL),
                    ARGUMENT(indices, WRITTEN | OPTIONAL | LABELS));
    CHECK_BROADCAST(y, x);
    CHECK_BROADCAST(indices, x);
    if (y.desc)
        CHECK_SAME_SHAPE(indices, y);
    if (indices.desc && indices.desc->type == DNNB_S32 && indices.desc->elements > 0 &&
        x.desc->elements / indices.desc->elements - 1 > INT32_MAX)
        return FAIL(DNNB_BAD_TYPE, "x is %s and indices is %s, so they must be s64", SHAPE(x.desc),
                    SHAPE(indices.desc));
    return DNNB_OK;
}

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_reduce_options *options, reduce_problem *problem)
{
    const dnnb_input x = problem->x, indices = problem->indices, dy = problem->dy;
    const dnnb_output dx = problem->dx;
    TRY(check_options(options, problem));
    const bool reads_x = !indices.desc && problem->options.operation != DNNB_REDUCE_OPERATION_MEAN;
    CHECK_ARGUMENTS(stream, ARGUMENT(indices, OPTIONAL | LABELS), ARGUMENT(x, reads_x ? 0 : UNREAD), ARGUMENT(dy, 0),
                    ARGUMENT(dx, GRADIENT));
    CHECK_BROADCAST(dy, x);
    CHECK_SAME_SHAPE(indices, dy);
    CHECK_SAME_SHAPE(dx, x);
    return DNNB_OK;
}

dnnb_status dnnb_reduce_forward(dnnb_stream *stream, const dnnb_reduce_options *options, dnnb_input x, dnnb_output y,
                                dnnb_output indices)
{
    reduce_problem problem = {.x = x, .y = y, .indices = as_input(indices)};
    CHECK_THEN_RUN(stream, check_forward(stream, options, &problem), run_forward(stream, &problem));
}

dnnb_status dnnb_reduce_backward(dnnb_stream *stream, const dnnb_reduce_options *options, dnnb_input x,
                                 dnnb_input indices, dnnb_input dy, dnnb_output dx)
{
    reduce_problem problem = {.x = x, .indices = indices, .dy = dy, .dx = dx};
    CHECK_THEN_RUN(stream, check_backward(stream, options, &problem), run_backward(stream, &problem));
}
