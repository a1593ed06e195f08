/* dnnb_copy: staging with nothing done in between, and plain bytes where no conversion is needed. */
#include <dnnb/copy.h>

#include <string.h>

#include "frame/check.h"
#include "frame/elementwise.h"
#include "kernels/functions.h"
#include "primitives/weights/weights.h"

ASSERT_NO_PADDING(dnnb_copy_options, 4, 0);

static bool is_beyond_f32(dnnb_dtype type)
{
    return type == DNNB_F64 || type == DNNB_S32 || type == DNNB_S64;
}

/* The narrowest work type that holds every value of both tensors. */
static arithmetic copy_arithmetic(dnnb_dtype x, dnnb_dtype y, double alpha, double beta)
{
    if (!fits_f32(alpha) || !fits_f32(beta))
        return IN_F64;
    if (alpha == 1 && beta == 0 && !dtype_is_floating(x)) {
        if (y == DNNB_S64)
            return IN_S64;
        if (y == DNNB_S32 && x != DNNB_S64)
            return IN_S32;
    }
    return is_beyond_f32(x) || is_beyond_f32(y) ? IN_F64 : IN_F32;
}

enum {
    /* A pattern that repeats is staged once, with about this many elements. */
    CYCLE = 256,
    /* Shorter rows leave much of a vector empty. */
    NARROW = 32
};

static const double CYCLES_PER_BYTE = 1.0 / 32; /* read or written, from L2 or L3 */
static const double CYCLES_TO_TRANSPOSE = 0.5;  /* or to gather, for each element, on Zen 5 */

/* A window on its way from x to y. */
typedef struct {
    const kernel_table *kernels;
    matrix x, y;
    double alpha, beta;
    void *buffer;
} transfer;

static bool blends(const transfer *job)
{
    return job->alpha != 1 || job->beta != 0;
}

/* Straight from or into a tensor that is a plane, or else through the buffer. */
static void convert(const transfer *job, window place)
{
    plane direct;
    if (!blends(job) && stage_borrow(job->kernels, job->y, place, &direct)) {
        stage_in(job->kernels, job->x, place, direct);
        return;
    }
    if (stage_borrow(job->kernels, job->x, place, &direct)) {
        dnnb_stage_out(job->kernels, job->y, place, direct, job->alpha, job->beta);
        return;
    }
    const int64_t columns = min(place.columns, ELEMENTWISE_BUFFER), rows = ELEMENTWISE_BUFFER / columns;
    for (int64_t row = 0; row < place.rows; row += rows)
        for (int64_t column = 0; column < place.columns; column += columns) {
            const window part = {place.row + row, place.column + column, min(rows, place.rows - row),
                                 min(columns, place.columns - column)};
            const plane staged = {job->buffer, part.columns};
            stage_in(job->kernels, job->x, part, staged);
            dnnb_stage_out(job->kernels, job->y, part, staged, job->alpha, job->beta);
        }
}

/* Gives count contiguous elements of y the values of a window of x, over and over. */
static void store_cyclically(const transfer *job, window pattern, void *to, int64_t count)
{
    const int64_t period = pattern.rows * pattern.columns, cycles = count / period;
    const plane repeated = {job->buffer, 0};
    stage_in(job->kernels, job->x, pattern, (plane){job->buffer, pattern.columns});
    strided_block target = {
        .data = to, .type = job->y.type, .rows = cycles, .columns = period, .row_stride = period, .column_stride = 1};
    job->kernels->store(&target, repeated, job->alpha, job->beta);
    if (cycles * period == count)
        return;
    target.data = advance(to, cycles * period, target.type);
    target.rows = 1;
    target.columns = count - cycles * period;
    job->kernels->store(&target, repeated, job->alpha, job->beta);
}

/* For rows of x that are each one value. */
static void fill_rows(const transfer *job, window place, plane to)
{
    for (int64_t row = 0; row < place.rows; row += ELEMENTWISE_BUFFER) {
        const strided_block rows = {.data = advance(to.data, row * to.stride, job->y.type),
                                    .type = job->y.type,
                                    .rows = min(ELEMENTWISE_BUFFER, place.rows - row),
                                    .columns = place.columns,
                                    .row_stride = to.stride,
                                    .column_stride = 1};
        stage_in(job->kernels, job->x, (window){place.row + row, place.column, rows.rows, 1}, (plane){job->buffer, 1});
        job->kernels->fill(&rows, job->buffer, job->alpha, job->beta);
    }
}

/* For a window that is evenly spaced in x. */
static void move_run(const transfer *job, window place)
{
    const dnnb_dtype type = job->y.type;
    plane from, to;
    if (!dnnb_find_rows(job->y, place, &to)) {
        convert(job, place);
        return;
    }
    if (nest_stride(job->x.columns) == 0 && place.columns >= NARROW) { /* a fill, or a channel's bias */
        fill_rows(job, place, to);
    } else if (nest_stride(job->x.rows) == 0 && to.stride == place.columns && place.columns < NARROW &&
               place.rows * place.columns >= 4L * CYCLE) { /* the bias of narrow rows */
        const int64_t lanes = job->kernels->lanes;
        const window pattern = {place.row, place.column, round_up(CYCLE / place.columns, lanes), place.columns};
        store_cyclically(job, pattern, to.data, place.rows * place.columns);
    } else if (job->x.type == type && !blends(job) && place.columns >= NARROW && dnnb_find_rows(job->x, place, &from)) {
        for (int64_t row = 0; row < place.rows; row++) /* in place, they are the same */
            memmove(advance(to.data, row * to.stride, type), advance(from.data, row * from.stride, type),
                    (size_t)(place.columns * dtype_bytes(type)));
    } else {
        convert(job, place);
    }
}

static void move(const elementwise_job *given, matrix x, matrix y, window place, void *buffer)
{
    const transfer job = {.kernels = given->kernels,
                          .x = x,
                          .y = y,
                          .alpha = given->out->alpha,
                          .beta = given->out->beta,
                          .buffer = buffer};
    if (is_evenly_spaced(x, place))
        move_run(&job, place);
    else
        convert(&job, place);
}

/* Whether x has its elements apart along the dimension in which y is contiguous. */
static bool transposes(const dnnb_desc *x, const dnnb_desc *y)
{
    for (int back = 1; back <= min(x->rank, y->rank); back++)
        if (x->dims[x->rank - back] > 1 && y->strides[y->rank - back] == 1)
            return magnitude(x->strides[x->rank - back]) > 1;
    return false;
}

dnnb_status dnnb_run_copy(dnnb_stream *stream, dnnb_input x, dnnb_output y, double alpha, double beta)
{
    static const float zero = 0;
    static const dnnb_desc scalar = {.type = DNNB_F32, .elements = 1};
    const arithmetic kind = copy_arithmetic(x.desc ? x.desc->type : DNNB_F32, y.desc->type, alpha, beta);
    if (alpha == 0) {
        x = dnnb_in(&scalar, &zero);
        alpha = 1;
    }
    if (x.desc->type == DNNB_PACKED)
        return dnnb_copy_weights(stream, dnnb_kernels(kind), x, y, alpha, beta);
    const int64_t bytes = dtype_bytes(x.desc->type) + dtype_bytes(y.desc->type);
    const double cycles = CYCLES_PER_BYTE * (double)bytes + (transposes(x.desc, y.desc) ? CYCLES_TO_TRANSPOSE : 0);
    const elementwise_output out = {.tensor = y, .alpha = alpha, .beta = beta};
    return dnnb_run_elementwise(stream, &(elementwise_job){.name = "copy",
                                                           .kernels = dnnb_kernels(kind),
                                                           .cycles_per_element = cycles,
                                                           .inputs = 1,
                                                           .outputs = 1,
                                                           .in = &x,
                                                           .out = &out,
                                                           .move = move});
}

dnnb_status dnnb_run_fill(dnnb_stream *stream, dnnb_output y, double value, double beta)
{
    static const dnnb_desc scalar = {.type = DNNB_F64, .elements = 1};
    return y.desc ? dnnb_run_copy(stream, dnnb_in(&scalar, &value), y, 1, beta) : DNNB_OK;
}

typedef struct {
    dnnb_copy_options options;
    dnnb_input x;
    dnnb_output y;
} copy_problem;

static dnnb_status check(dnnb_stream *stream, const dnnb_copy_options *given, dnnb_input x, dnnb_output y,
                         copy_problem *problem)
{
    READ_OPTIONS(dnnb_copy_options, options, given, DNNB_COPY_OPTIONS_INIT);
    CHECK_ARGUMENTS(stream, ARGUMENT(x, IN_PLACE | MAY_BE_PACKED | MAY_BE_S64 | (options.alpha == 0 ? UNREAD : 0)),
                    ARGUMENT(y, WRITTEN | IN_PLACE | MAY_BE_S64));
    if (x.desc->type == DNNB_PACKED)
        CHECK_SAME_SHAPE(y, x);
    CHECK_BROADCAST(x, y);
    CHECK_FLAG(options.truncates);
    if (options.truncates && (dtype_is_floating(y.desc->type) || options.beta != 0))
        return FAIL(DNNB_BAD_ARGUMENT,
                    "options.truncates needs an integer y and a beta of 0, but y is %s and options.beta is %g",
                    dnnb_dtype_name(y.desc->type), options.beta);
    if (options.truncates && x.desc->type == DNNB_PACKED)
        return FAIL(DNNB_UNSUPPORTED, "options.truncates is 1, but x is packed weights");
    *problem = (copy_problem){.options = options, .x = x, .y = y};
    return DNNB_OK;
}

static void scale_and_truncate(const elementwise_job *job, const elementwise_tile *tile)
{
    const kernel_table *kernels = job->kernels;
    const double alpha = ((const copy_problem *)job->context)->options.alpha;
    const strided_block scaled = as_strided_block(kernels, tile->out[0], tile->place.rows, tile->place.columns);
    if (alpha != 1)
        kernels->store(&scaled, tile->in[0], alpha, 0);
    for (int64_t row = 0; row < tile->place.rows; row++)
        kernels->functions->truncate(plane_at(kernels, alpha != 1 ? tile->out[0] : tile->in[0], row, 0).data,
                                     plane_at(kernels, tile->out[0], row, 0).data, tile->place.columns);
}

static dnnb_status run(dnnb_stream *stream, const copy_problem *problem)
{
    const dnnb_copy_options *options = &problem->options;
    const dnnb_dtype from = problem->x.desc->type, to = problem->y.desc->type;
    const bool has_fractions = options->alpha != 0 && (dtype_is_floating(from) || options->alpha != 1);
    if (!options->truncates || !has_fractions)
        return dnnb_run_copy(stream, problem->x, problem->y, options->alpha, options->beta);
    const bool needs_f64 = is_beyond_f32(from) || to == DNNB_S64 || options->alpha != 1;
    return dnnb_run_elementwise(stream, &(elementwise_job){.name = "copy_truncating",
                                                           .kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32),
                                                           .cycles_per_element = 0.5,
                                                           .inputs = 1,
                                                           .outputs = 1,
                                                           .in = &problem->x,
                                                           .out = &(elementwise_output){problem->y, .alpha = 1},
                                                           .apply = scale_and_truncate,
                                                           .context = problem});
}

dnnb_status dnnb_copy(dnnb_stream *stream, const dnnb_copy_options *options, dnnb_input x, dnnb_output y)
{
    copy_problem problem;
    CHECK_THEN_RUN(stream, check(stream, options, x, y, &problem), run(stream, &problem));
}
