#include "copy.h"

#include "weights.h"

static dnnb_status run_copy(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_copy(stream, options, in[0], out[0]);
}

static dnnb_status run_sum(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_sum(stream, options, in[0], out[0]);
}

static const dnnb_copy_options *keep(const dnnb_copy_options *options)
{
    note("alpha %g, beta %g, truncates %" PRId64, options->alpha, options->beta, options->truncates);
    return scratch_copy(options, sizeof *options);
}

static dnnb_copy_options random_options(void)
{
    dnnb_copy_options options = DNNB_COPY_OPTIONS_INIT;
    options.alpha = one_in(40) ? 0 : random_alpha();
    options.beta = random_beta();
    return options;
}

static tensor_shape full_shape(call_size size)
{
    if (size == SMALL_CALL)
        return random_shape((int)(one_in(3) ? random_int(0, DNNB_MAX_RANK) : random_int(1, 4)), 3000);
    switch (random_int(0, 4)) {
    case 0: return SHAPE(random_int(100000, 300000));
    case 1: return SHAPE(random_int(200, 600), random_int(200, 600));
    case 2: return SHAPE(random_int(20000, 50000), random_int(2, 7));
    case 3: return SHAPE(random_int(2, 7), random_int(20000, 50000));
    default: return SHAPE(random_int(4, 9), random_int(20, 70), random_int(10, 25), random_int(10, 25));
    }
}

/* Where an element of the full shape comes from in a shape that broadcasts to it. */
static int64_t source_index(const tensor_shape *full, const int64_t *steps, int64_t index)
{
    int64_t source = 0;
    for (int d = full->rank - 1; d >= 0; d--) {
        source += index % full->dims[d] * steps[d];
        index /= full->dims[d];
    }
    return source;
}

static bool is_wide_integer(const tensor *t)
{
    return t->type == DNNB_S32 || t->type == DNNB_S64;
}

/* Covers the whole numbers that the ends of the bound truncate to. */
static estimate truncated(estimate e)
{
    if (!isfinite(e.value))
        return e;
    const double low = trunc(e.value - e.error), high = trunc(e.value + e.error);
    return (estimate){(low + high) / 2, (high - low) / 2};
}

test_call copy_call(dnnb_copy_options options, tensor *x, tensor *y)
{
    const dnnb_dtype work = is_wide_integer(x) || is_wide_integer(y) ? DNNB_F64 : work_type(x, y, NULL);
    int64_t steps[DNNB_MAX_RANK] = {0};
    for (int d = 0; d < y->shape.rank; d++)
        steps[d] = shape_step(x->shape, y->shape.rank - 1 - d);
    estimate *expected = SCRATCH(estimate, y->count);
    for (int64_t i = 0; i < y->count; i++) {
        const estimate source = {tensor_get(x, source_index(&y->shape, steps, i)), 0};
        expected[i] = blend(work, options.alpha, source, options.beta, tensor_get(y, i));
        if (options.truncates)
            expected[i] = truncated(expected[i]);
    }
    return call_ready((test_call){run_copy, keep(&options), {x}, {y}, {expected}});
}

static dnnb_dtype random_copy_type(void)
{
    return one_in(8) ? DNNB_S64 : random_type();
}

static test_call draw_copy(call_size size)
{
    dnnb_copy_options options = random_options();
    const tensor_shape full = full_shape(size);
    const bool in_place = one_in(10);
    tensor *y = random_output("y", random_copy_type(), full, in_place ? 1 : options.beta);
    tensor *x = in_place ? y : random_input("x", random_copy_type(), one_in(2) ? full : random_broadcast(full));
    options.truncates = is_integer(y->type) && options.beta == 0 && one_in(3);
    if (x->type == DNNB_S64 || options.truncates) {
        const double spread = x->type == DNNB_S64 && one_in(2) ? 0x1p40 : 300;
        tensor_fill_uniform(x, -spread, spread);
    }
    return copy_call(options, x, y);
}

static test_call draw_packed_copy(call_size size)
{
    const dnnb_copy_options options = random_options();
    const weights_format format = random_format();
    const tensor_shape any =
        size == SMALL_CALL ? random_shape(2, 3000) : SHAPE(random_int(130, 300), random_int(100, 200));
    tensor *w = random_weights(format, shape_for(format, any.dims[0], any.dims[1]), tensor_fill_random);
    return copy_call(options, w, random_output("y", random_type(), w->shape, options.beta));
}

static test_call draw_sum(call_size size)
{
    const dnnb_sum_options options = random_options();
    const tensor_shape full = full_shape(size);
    const bool in_place = one_in(20);
    tensor *x = in_place ? random_output("x", random_type(), full, 1) : random_input("x", random_type(), full);
    tensor *y =
        in_place ? x : random_output("y", random_type(), random_broadcast(random_broadcast(full)), options.beta);
    const tensor *one = tensor_of("one", x->type, SCALAR, VALUES(1));

    loop_nest nest = {0};
    for (int d = 0; d < full.rank; d++)
        nest_add(&nest, full.dims[d], shape_step(full, full.rank - 1 - d), 0, shape_step(y->shape, full.rank - 1 - d));
    const estimate *expected = reference_product(&nest, (const tensor *[]){x, one, y}, 2, options.alpha, options.beta);
    return (test_call){run_sum, keep(&options), {x}, {y}, {expected}};
}

__attribute__((constructor)) static void enlist(void)
{
    static operation copy = {.name = "dnnb_copy", .draw = draw_copy}, sum = {.name = "dnnb_sum", .draw = draw_sum};
    static operation packed_copy = {.name = "dnnb_copy", .draw = draw_packed_copy, .has_packed_weights = true};
    operation_enlist(&copy);
    operation_enlist(&packed_copy);
    operation_enlist(&sum);
}
