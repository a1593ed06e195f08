/* Softmax with split rows, against the one-process calls in f64. */
#include <float.h>

#include "harness.h"

typedef struct {
    dnnb_mpi_grid *grid;
    dnnb_stream *stream;
    dnnb_softmax_options options, unblended;
    const dnnb_mpi_sharding *sharding;
    tensor_shape shape;
    int64_t length; /* of a row */
    bool log;
} problem;

static problem draw_problem(dnnb_stream *stream)
{
    problem p = {.grid = random_plane(), .stream = stream, .options = DNNB_SOFTMAX_OPTIONS_INIT, .log = one_in(2)};
    const int rank = (int)random_int(1, 4);
    p.shape = random_shape(rank, 60);
    dnnb_softmax_options *options = &p.options;
    options->scale = ONE_OF(double, 1, 1, 0.125, 3);
    options->algorithm = p.log ? DNNB_SOFTMAX_LOG : DNNB_SOFTMAX_ACCURATE;
    options->zero_masked_rows = one_in(2);
    options->causal = rank > 1 && one_in(4);
    options->causal_offset = random_int(-2, 4);
    options->axis = options->causal || one_in(2) ? -1 : (int)random_int(0, rank - 1);
    if (!options->causal && rank > 1 && one_in(3))
        options->mode = ONE_OF(int, DNNB_SOFTMAX_INSTANCE, DNNB_SOFTMAX_CHANNEL);

    const int first = options->mode == DNNB_SOFTMAX_AXIS ? (options->axis + rank) % rank : 1;
    if (one_in(2))
        p.shape.dims[first] = random_int(2, 150);
    p.length = shape_product(p.shape, first, options->mode == DNNB_SOFTMAX_INSTANCE ? rank : first + 1);
    int splits[DNNB_MAX_RANK];
    do
        random_splits(rank, splits);
    while (splits[first] == WHOLE && !one_in(8));
    p.sharding = sharding_new(p.shape, splits, NULL);

    p.unblended = *options;
    options->alpha = random_alpha();
    options->beta = options->beta_dx = random_beta();
    return p;
}

/* Now and then far from 0, and with a masked run that can cover whole shards and rows, or with NaN and +inf. */
static tensor *draw_logits(tensor_shape shape)
{
    tensor *x = tensor_new("x", random_float_type(), shape, PACKED);
    const double centre = ONE_OF(double, 0, 0, 1e4, -3e4);
    tensor_fill_uniform(x, centre - 8, centre + 8);
    if (x->count > 0 && one_in(2))
        for (int64_t i = random_int(0, x->count - 1), end = random_int(i, x->count); i < end; i++)
            tensor_set(x, i, -INFINITY);
    if (x->count > 0 && one_in(4))
        tensor_set(x, random_int(0, x->count - 1), one_in(2) ? NAN : INFINITY);
    return x;
}

/* The relative error of a probability, and so the absolute one of its logarithm. Two sums enter, a part's and the
   row's. The exponent is rounded three times, and two exponentials, two divisions and a product add the constant. */
static double probability_error(const problem *p, dnnb_dtype work, double log_probability)
{
    const double exponent = isfinite(log_probability) ? fabs(log_probability) : 0;
    return 2 * sum_roundoff(work, p->length) + (12 + 3 * exponent) * roundoff(work);
}

static void check_forward(const problem *p, const tensor *x, const tensor *exact)
{
    const bool in_place = p->options.beta == 0 && one_in(4);
    const tensor *old = in_place ? x : random_output("y", random_float_type(), p->shape, p->options.beta);
    const dnnb_dtype work = work_type(x, old, NULL);
    estimate *expected = SCRATCH(estimate, x->count);
    for (int64_t i = 0; i < x->count; i++) {
        const double y = tensor_get(exact, i), flushed = y == 0 ? 0 : work == DNNB_F64 ? 2 * DBL_MIN : 2 * FLT_MIN;
        const double error = p->log ? probability_error(p, work, y) : y * probability_error(p, work, log(y)) + flushed;
        expected[i] = blend(work, p->options.alpha, (estimate){y, error}, p->options.beta, tensor_get(old, i));
    }
    const sharded xs = shard_of(p->grid, x, p->sharding, OUTPUT_LAYOUTS);
    const sharded ys = in_place ? xs : shard_of(p->grid, old, p->sharding, OUTPUT_LAYOUTS);
    CHECK_OK(dnnb_mpi_softmax_forward(p->grid, p->stream, &p->options, in(xs), out(ys)));
    check_shard(ys, expected);
}

/* No |dy| is above 1, so the magnitudes that a row sums add up to at most its length, or for y * dy to about 1. */
static double gradient_error(const problem *p, dnnb_dtype work, double y)
{
    const double flushed = (work == DNNB_F64 ? DBL_MIN : FLT_MIN) * 2 * (double)p->length;
    const double sum = sum_roundoff(work, p->length) + 4 * roundoff(work);
    if (!p->log)
        return p->options.scale * 2 * y * sum + (y == 0 ? 0 : flushed);
    const double term = exp(y) * (double)p->length;
    return p->options.scale * (3 * roundoff(work) + term * (sum + probability_error(p, work, y)) + flushed);
}

static void check_backward(const problem *p, const tensor *probabilities)
{
    const tensor *y =
        tensor_of("y", random_float_type(), p->shape, (int)probabilities->count, tensor_values(probabilities));
    const tensor *dy = tensor_fill_uniform(tensor_new("dy", random_float_type(), p->shape, PACKED), -1, 1);
    const tensor *fresh = random_output("dx", random_float_type(), p->shape, p->options.beta_dx);
    const tensor *old = one_in(2) ? fresh : one_in(2) ? y : dy, *exact = widened(y);
    CHECK_OK(dnnb_softmax_backward(NULL, &p->unblended, input_of(y), input_of(dy), output_of(exact)));
    const dnnb_dtype work = work_type(y, dy, old);
    estimate *expected = SCRATCH(estimate, y->count);
    for (int64_t i = 0; i < y->count; i++) {
        const double value = tensor_get(y, i), error = isnan(value) ? 0 : gradient_error(p, work, value);
        expected[i] = blend(work, p->options.alpha, (estimate){tensor_get(exact, i), error}, p->options.beta_dx,
                            tensor_get(old, i));
    }
    const sharded ys = shard_of(p->grid, y, p->sharding, OUTPUT_LAYOUTS);
    const sharded dys = shard_of(p->grid, dy, p->sharding, OUTPUT_LAYOUTS);
    const sharded dxs = old == y ? ys : old == dy ? dys : shard_of(p->grid, old, p->sharding, OUTPUT_LAYOUTS);
    CHECK_OK(dnnb_mpi_softmax_backward(p->grid, p->stream, &p->options, in(ys), in(dys), out(dxs)));
    check_shard(dxs, expected);
}

static void random_rows(void)
{
    for (trial t = trials(80); trial_next(&t);) {
        CHECK_OK(dnnb_stream_set_threads(t.stream, 1));
        const problem p = draw_problem(t.stream);
        const tensor *x = draw_logits(p.shape), *y = widened(x);
        CHECK_OK(dnnb_softmax_forward(NULL, &p.unblended, input_of(x), output_of(y)));
        check_forward(&p, x, y);
        check_backward(&p, y);
    }
}

static sharded row_of(const char *name, int count, const double *values)
{
    const tensor *whole = tensor_of(name, DNNB_F32, SHAPE(count), count, values);
    return shard_of(line, whole, sharding_new(whole->shape, SPLITS(0), NULL), PACKED);
}

static void check_row(sharded t, double error, int count, const double *values)
{
    estimate *expected = SCRATCH(estimate, count);
    for (int i = 0; i < count; i++)
        expected[i] = (estimate){values[i], error};
    check_shard(t, expected);
}

/* With two elements, every process has one or none. */
static void special_values_cross_shards(void)
{
    const sharded y = row_of("y", VALUES(7, 7)), dx = row_of("dx", VALUES(7, 7)), dy = row_of("dy", VALUES(1, 0));
    const double error = 4 * roundoff(DNNB_F32);
    CHECK_OK(dnnb_mpi_logsoftmax_forward(line, NULL, NULL, in(row_of("x", VALUES(1e8, 1e8))), out(y)));
    check_row(y, error, VALUES(-M_LN2, -M_LN2));
    CHECK_OK(dnnb_mpi_logsoftmax_backward(line, NULL, NULL, in(y), in(dy), out(dx)));
    check_row(dx, error, VALUES(0.5, -0.5));
    CHECK_OK(dnnb_mpi_logsoftmax_forward(line, NULL, NULL, in(row_of("x", VALUES(-1e30F, 0))), out(y)));
    check_row(y, 0, VALUES(-1e30F, 0));
    CHECK_OK(dnnb_mpi_softmax_forward(line, NULL, NULL, in(row_of("x", VALUES(-3e38, -INFINITY))), out(y)));
    check_row(y, 0, VALUES(1, 0));
    const double spoilers[] = {NAN, INFINITY, -INFINITY};
    for (int i = 0; i < COUNT(spoilers); i++) {
        CHECK_OK(dnnb_mpi_softmax_forward(line, NULL, NULL, in(row_of("x", VALUES(-INFINITY, spoilers[i]))), out(y)));
        check_row(y, 0, VALUES(NAN, NAN));
    }

    dnnb_softmax_options options = DNNB_SOFTMAX_OPTIONS_INIT;
    options.zero_masked_rows = 1;
    CHECK_OK(dnnb_mpi_logsoftmax_forward(line, NULL, &options, in(row_of("x", VALUES(-INFINITY, -INFINITY))), out(y)));
    check_row(y, 0, VALUES(-INFINITY, -INFINITY));
    CHECK_OK(dnnb_mpi_logsoftmax_backward(line, NULL, &options, in(y), in(dy), out(dx)));
    check_row(dx, 0, VALUES(0, 0));
}

static void long_rows_exchange_a_few_numbers(void)
{
    enum { ROWS = 3, LENGTH = 1 << 14 };
    const sharded x = filled("x", SHAPE(ROWS, LENGTH), SPLITS(WHOLE, 0), 5);
    const sharded dy = filled("dy", SHAPE(ROWS, LENGTH), SPLITS(WHOLE, 0), 1);
    seen.summed_elements = 0;
    CHECK_OK(dnnb_mpi_softmax_forward(line, NULL, NULL, in(x), out(x)));
    check_filled(x.local, 4 * roundoff(DNNB_F32) / LENGTH, 1.0 / LENGTH);
    CHECK_OK(dnnb_mpi_softmax_backward(line, NULL, NULL, in(x), in(dy), out(dy)));
    check_filled(dy.local, sum_roundoff(DNNB_F32, LENGTH) / LENGTH, 0);
    CHECK_EQ(seen.summed_elements, processes > 1 ? 3 * ROWS : 0);
}

void test_softmax(void)
{
    special_values_cross_shards();
    long_rows_exchange_a_few_numbers();
    random_rows();
}
