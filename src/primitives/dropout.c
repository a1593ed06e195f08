/* Dropout, on the element-wise frame. Both passes multiply by the same factors. */
#include <dnnb/dropout.h>

#include "frame/check.h"
#include "frame/elementwise.h"
#include "frame/random.h"
#include "kernels/elements.h"

ASSERT_NO_PADDING(dnnb_dropout_options, 6, 0);

typedef struct {
    dropout_rule rule;
    dnnb_input in;
    elementwise_output out;
} dropout_problem;

/* Rows whose elements follow each other in the sequence are drawn together. */
static int64_t rows_in_a_mask(const elementwise_tile *tile)
{
    const nest *rows = &tile->indices->rows;
    const bool follow = rows->depth == 1 && nest_stride(rows) == tile->place.columns;
    return follow ? max(MAX_MASK / tile->place.columns, 1) : 1;
}

static void apply(const elementwise_job *job, const elementwise_tile *tile)
{
    const dropout_problem *problem = job->context;
    const dnnb_dtype type = tile->halves ? tile->halves : job->kernels->type;
    const plane in = tile->in[0], out = tile->out[0];
    const int64_t together = rows_in_a_mask(tile);
    random_bits room;
    row_tile part = as_row_tile(tile, in, (plane){0}, out);
    for (int64_t row = 0; row < tile->place.rows; row += together)
        for (int64_t column = 0; column < tile->place.columns; column += MAX_MASK) {
            part.rows = min(together, tile->place.rows - row);
            part.terms = min(MAX_MASK, tile->place.columns - column);
            const drawn_mask mask = dnnb_draw_mask(problem->rule, (uint64_t)(logical_index(tile, row) + column),
                                                   part.rows * part.terms, &room);
            part.in[0].data = advance(in.data, row * in.stride + column, type);
            part.in[1] = (plane){mask.bits, part.terms};
            part.out.data = advance(out.data, row * out.stride + column, type);
            job->kernels->elements->dropout(&part, mask.threshold, dropout_scale(problem->rule));
        }
}

static dnnb_status run(dnnb_stream *stream, const dropout_problem *problem)
{
    const bool needs_f64 = ANY_IS_F64(problem->in.desc, problem->out.tensor.desc) || !fits_f32(problem->out.beta);
    return dnnb_run_elementwise(stream, &(elementwise_job){.name = "dropout",
                                                           .kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32),
                                                           .cycles_per_element = 1,
                                                           .inputs = 1,
                                                           .outputs = 1,
                                                           .in = &problem->in,
                                                           .out = &problem->out,
                                                           .needs_indices = true,
                                                           .takes_halves = true,
                                                           .has_one_pass = true,
                                                           .apply = apply,
                                                           .context = problem});
}

static dnnb_status check_options(const dnnb_dropout_options *given, bool is_backward, dropout_problem *problem)
{
    READ_OPTIONS(dnnb_dropout_options, options, given, DNNB_DROPOUT_OPTIONS_INIT);
    problem->rule = (dropout_rule){{options.seed, options.offset}, options.probability};
    problem->out.beta = is_backward ? options.beta_dx : options.beta;
    return dnnb_check_probability("options.probability", options.probability);
}

static dnnb_status check_forward(dnnb_stream *stream, const dnnb_dropout_options *options, dnnb_input x, dnnb_output y,
                                 dropout_problem *problem)
{
    *problem = (dropout_problem){.in = x, .out = {.tensor = y, .alpha = 1}};
    TRY(check_options(options, false, problem));
    CHECK_ARGUMENTS(stream, ARGUMENT(x, FLOATING_ONLY | IN_PLACE), ARGUMENT(y, WRITTEN | FLOATING_ONLY | IN_PLACE));
    CHECK_SAME_SHAPE(y, x);
    return DNNB_OK;
}

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_dropout_options *options, dnnb_input dy,
                                  dnnb_output dx, dropout_problem *problem)
{
    *problem = (dropout_problem){.in = dy, .out = {.tensor = dx, .alpha = 1}};
    TRY(check_options(options, true, problem));
    CHECK_ARGUMENTS(stream, ARGUMENT(dy, FLOATING_ONLY | IN_PLACE), ARGUMENT(dx, GRADIENT | IN_PLACE));
    CHECK_SAME_SHAPE(dx, dy);
    return DNNB_OK;
}

dnnb_status dnnb_dropout_forward(dnnb_stream *stream, const dnnb_dropout_options *options, dnnb_input x, dnnb_output y)
{
    dropout_problem problem;
    CHECK_THEN_RUN(stream, check_forward(stream, options, x, y, &problem), run(stream, &problem));
}

dnnb_status dnnb_dropout_backward(dnnb_stream *stream, const dnnb_dropout_options *options, dnnb_input dy,
                                  dnnb_output dx)
{
    dropout_problem problem;
    CHECK_THEN_RUN(stream, check_backward(stream, options, dy, dx, &problem), run(stream, &problem));
}
