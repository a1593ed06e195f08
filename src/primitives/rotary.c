/* Rotary embedding, on the element-wise frame. The first and the second elements of the pairs are each a tensor. */
#include <dnnb/rotary.h>

#include <string.h>

#include "frame/check.h"
#include "frame/elementwise.h"
#include "kernels/elements.h"

ASSERT_NO_PADDING(dnnb_rotary_options, 3, 2);

typedef struct {
    bool is_backward, is_interleaved;
    dnnb_input in, cos, sin;
    dnnb_output out;
    double beta;
} rotary_problem;

static void apply(const elementwise_job *job, const elementwise_tile *tile)
{
    const rotary_problem *problem = job->context;
    job->kernels->elements->rotate(tile->in, tile->out, tile->place.rows, tile->place.columns, problem->is_backward);
}

/* So many elements of each row, step apart. */
static dnnb_status describe_part(const dnnb_desc *whole, int64_t count, int64_t step, dnnb_desc *part)
{
    const int last = whole->rank - 1;
    int64_t dims[DNNB_MAX_RANK], strides[DNNB_MAX_RANK];
    memcpy(dims, whole->dims, sizeof dims);
    memcpy(strides, whole->strides, sizeof strides);
    dims[last] = count;
    strides[last] = desc_step(whole, last) * step;
    return dnnb_describe(part, whole->type, whole->rank, dims, strides);
}

static void *column_of(dnnb_input tensor, int64_t column)
{
    return advance(tensor.data, column * desc_step(tensor.desc, tensor.desc->rank - 1), tensor.desc->type);
}

static dnnb_status turn_pairs(dnnb_stream *stream, const rotary_problem *problem, int64_t pairs)
{
    const int64_t step = problem->is_interleaved ? 2 : 1, second = problem->is_interleaved ? 1 : pairs;
    const dnnb_input x = problem->in, y = as_input(problem->out);
    dnnb_desc of_x, of_y;
    TRY(describe_part(x.desc, pairs, step, &of_x));
    TRY(describe_part(y.desc, pairs, step, &of_y));
    const dnnb_input in[] = {[ROTATION_FIRST] = {&of_x, x.data},
                             [ROTATION_SECOND] = {&of_x, column_of(x, second)},
                             [ROTATION_COS] = problem->cos,
                             [ROTATION_SIN] = problem->sin};
    const elementwise_output out[] = {{{&of_y, column_of(y, 0)}, 1, problem->beta},
                                      {{&of_y, column_of(y, second)}, 1, problem->beta}};
    const bool needs_f64 = ANY_IS_F64(x.desc, y.desc, problem->cos.desc, problem->sin.desc) || !fits_f32(problem->beta);
    return dnnb_run_elementwise(stream, &(elementwise_job){.name = "rotary",
                                                           .kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32),
                                                           .cycles_per_element = 1.5,
                                                           .inputs = COUNT_OF(in),
                                                           .outputs = COUNT_OF(out),
                                                           .in = in,
                                                           .out = out,
                                                           .apply = apply,
                                                           .context = problem});
}

static dnnb_status run(dnnb_stream *stream, const rotary_problem *problem)
{
    const dnnb_input x = problem->in, y = as_input(problem->out);
    const int64_t pairs = problem->cos.desc->dims[problem->cos.desc->rank - 1];
    const int64_t rest = x.desc->dims[x.desc->rank - 1] - 2 * pairs;
    if (x.desc->elements == 0)
        return DNNB_OK;
    if (rest > 0) {
        dnnb_desc of_x, of_y;
        TRY(describe_part(x.desc, rest, 1, &of_x));
        TRY(describe_part(y.desc, rest, 1, &of_y));
        TRY(dnnb_run_copy(stream, dnnb_in(&of_x, column_of(x, 2 * pairs)), dnnb_out(&of_y, column_of(y, 2 * pairs)), 1,
                          problem->beta));
    }
    return turn_pairs(stream, problem, pairs);
}

static dnnb_status check_tables(const char *name, const dnnb_desc *x, const dnnb_desc *cos)
{
    int64_t dims[DNNB_MAX_RANK];
    memcpy(dims, x->dims, sizeof dims);
    if (x->rank > 0 && cos->rank > 0) {
        dims[x->rank - 1] = cos->dims[cos->rank - 1];
        if (dims[x->rank - 1] <= x->dims[x->rank - 1] / 2 && dnnb_broadcasts_to(cos, x->rank, dims))
            return DNNB_OK;
    }
    return FAIL(DNNB_BAD_SHAPE,
                "%s is %s and cos is %s, but they must be [..., depth] and what broadcasts to [..., at most depth / 2]",
                name, SHAPE(x), SHAPE(cos));
}

/* The problem comes with its tensors. */
static dnnb_status check(dnnb_stream *stream, const dnnb_rotary_options *given, rotary_problem *problem)
{
    const dnnb_input in = problem->in, cos = problem->cos, sin = problem->sin;
    const char *in_name = problem->is_backward ? "dy" : "x", *out_name = problem->is_backward ? "dx" : "y";
    READ_OPTIONS(dnnb_rotary_options, options, given, DNNB_ROTARY_OPTIONS_INIT);
    CHECK_RANGE(options.pairing, DNNB_ROTARY_HALVES, DNNB_ROTARY_INTERLEAVED);
    CHECK_RESERVED(options.reserved);
    CHECK_ARGUMENTS(stream, {in_name, in, FLOATING_ONLY | IN_PLACE}, ARGUMENT(cos, FLOATING_ONLY),
                    ARGUMENT(sin, FLOATING_ONLY),
                    {out_name, as_input(problem->out), WRITTEN | FLOATING_ONLY | IN_PLACE});
    TRY(dnnb_check_same_shape(out_name, problem->out.desc, in_name, in.desc));
    CHECK_SAME_SHAPE(sin, cos);
    problem->is_interleaved = options.pairing == DNNB_ROTARY_INTERLEAVED;
    problem->beta = problem->is_backward ? options.beta_dx : options.beta;
    return check_tables(in_name, in.desc, cos.desc);
}

dnnb_status dnnb_rotary_forward(dnnb_stream *stream, const dnnb_rotary_options *options, dnnb_input x, dnnb_input cos,
                                dnnb_input sin, dnnb_output y)
{
    rotary_problem problem = {.in = x, .cos = cos, .sin = sin, .out = y};
    CHECK_THEN_RUN(stream, check(stream, options, &problem), run(stream, &problem));
}

dnnb_status dnnb_rotary_backward(dnnb_stream *stream, const dnnb_rotary_options *options, dnnb_input dy, dnnb_input cos,
                                 dnnb_input sin, dnnb_output dx)
{
    rotary_problem problem = {.is_backward = true, .in = dy, .cos = cos, .sin = sin, .out = dx};
    CHECK_THEN_RUN(stream, check(stream, options, &problem), run(stream, &problem));
}
