/* The cosines and sines of rotary embedding. A model makes them once, so they come from the C library. */
#include <dnnb/rotary.h>

#include <float.h>

#include "frame/check.h"
#include "frame/elementwise.h"
#include "frame/indices.h"

ASSERT_NO_PADDING(dnnb_rotary_tables_options, 4, 0);

typedef struct {
    dnnb_rotary_tables_options options;
    view positions; /* as one row; NULL data if there are none */
    int64_t pairs;
    elementwise_output tables[2];
} tables_problem;

static double angle_at(const tables_problem *problem, int64_t index)
{
    const view *positions = &problem->positions;
    const int64_t row = index / problem->pairs, pair = index % problem->pairs;
    const int64_t position =
        positions->data ? index_at(positions->type, positions->data, nest_offset(&positions->columns, row)) : row;
    return problem->options.scale * ((double)problem->options.first_position + (double)position) *
           pow(problem->options.base, -(double)pair / (double)problem->pairs);
}

static void apply(const elementwise_job *job, const elementwise_tile *tile)
{
    for (int64_t row = 0; row < tile->place.rows; row++)
        for (int64_t column = 0; column < tile->place.columns; column++) {
            const double angle = angle_at(job->context, logical_index(tile, row) + column);
            set_work_value(job->kernels, tile->out[0].data, row * tile->out[0].stride + column, cos(angle));
            set_work_value(job->kernels, tile->out[1].data, row * tile->out[1].stride + column, sin(angle));
        }
}

static dnnb_status run(dnnb_stream *stream, const tables_problem *problem)
{
    return dnnb_run_elementwise(stream, &(elementwise_job){.name = "rotary_tables",
                                                           .kernels = dnnb_kernels(IN_F64),
                                                           .cycles_per_element = 150,
                                                           .outputs = COUNT_OF(problem->tables),
                                                           .out = problem->tables,
                                                           .needs_indices = true,
                                                           .apply = apply,
                                                           .context = problem});
}

static dnnb_status check(dnnb_stream *stream, const dnnb_rotary_tables_options *given, dnnb_input positions,
                         dnnb_output cos, dnnb_output sin, tables_problem *problem)
{
    READ_OPTIONS(dnnb_rotary_tables_options, options, given, DNNB_ROTARY_TABLES_OPTIONS_INIT);
    CHECK_FINITE(options.base, DBL_MIN);
    CHECK_FINITE(options.scale, -INFINITY);
    CHECK_ARGUMENTS(stream, ARGUMENT(positions, LABELS | OPTIONAL), ARGUMENT(cos, WRITTEN | FLOATING_ONLY),
                    ARGUMENT(sin, WRITTEN | FLOATING_ONLY));
    const int last = cos.desc->rank - 1;
    if (last < 0)
        return FAIL(DNNB_BAD_SHAPE, "cos is %s, but must be [..., pairs]", SHAPE(cos.desc));
    CHECK_SAME_SHAPE(sin, cos);
    CHECK_SHAPE(positions, last, cos.desc->dims);
    *problem = (tables_problem){
        .options = options, .pairs = cos.desc->dims[last], .tables = {{cos, .alpha = 1}, {sin, .alpha = 1}}};
    if (positions.desc)
        dnnb_view_init(&problem->positions, positions, last, cos.desc->dims,
                       &(grouping){.columns = axes_between(0, last)});
    return DNNB_OK;
}

dnnb_status dnnb_rotary_tables(dnnb_stream *stream, const dnnb_rotary_tables_options *options, dnnb_input positions,
                               dnnb_output cos, dnnb_output sin)
{
    tables_problem problem;
    CHECK_THEN_RUN(stream, check(stream, options, positions, cos, sin, &problem), run(stream, &problem));
}
