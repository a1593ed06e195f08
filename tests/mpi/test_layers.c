/* Convolution, pooling, batch norm and cross-entropy. The calls, and the results that are expected of them, are the
   very ones that the suite draws for one process. */
#include "harness.h"

#include "operations/convolution.h"

/* How a tensor's sharding follows from that of the first input. */
typedef enum { UNSPLIT, LIKE_X, LIKE_Y, CHANNELS, ROWS } role;

typedef struct {
    const char *name;
    dnnb_status (*run)(dnnb_mpi_grid *grid, dnnb_stream *stream, const void *options, const dnnb_mpi_input *in,
                       const dnnb_mpi_output *out);
    bool keeps_channels_whole;
    role inputs[MAX_CALL_INPUTS], outputs[MAX_CALL_OUTPUTS];
} layer;

static dnnb_mpi_input data_only_if(bool is_needed, dnnb_mpi_input input)
{
    return dnnb_mpi_in(input.sharding, input.desc, is_needed ? input.data : NULL);
}

#define RUNNER(name)                                                                                                 \
    static dnnb_status name(dnnb_mpi_grid *grid, dnnb_stream *stream, const void *options, const dnnb_mpi_input *in, \
                            const dnnb_mpi_output *out)

RUNNER(convolve)
{
    return dnnb_mpi_convolution_forward(grid, stream, options, in[0], in[1], in[2], out[0], out[1]);
}

RUNNER(convolve_back)
{
    return dnnb_mpi_convolution_backward(grid, stream, options, data_only_if(out[1].desc, in[0]),
                                         data_only_if(out[0].desc, in[1]), in[2], in[3], out[0], out[1], out[2]);
}

RUNNER(pool)
{
    return dnnb_mpi_pooling_forward(grid, stream, options, in[0], out[0], out[1]);
}

RUNNER(pool_back)
{
    const bool needs_x = ((const dnnb_pooling_options *)options)->mode == DNNB_POOLING_MAX && !in[1].desc;
    return dnnb_mpi_pooling_backward(grid, stream, options, data_only_if(needs_x, in[0]), in[1], in[2], out[0]);
}

RUNNER(normalise)
{
    return dnnb_mpi_batch_norm_forward(grid, stream, options, in[0], in[1], in[2], in[3], out[0], out[3], out[4],
                                       out[1], out[2]);
}

RUNNER(normalise_back)
{
    return dnnb_mpi_batch_norm_backward(grid, stream, options, in[0], in[1], in[2], in[3], in[4], in[5], out[0], out[1],
                                        out[2], out[3]);
}

RUNNER(score)
{
    return dnnb_mpi_cross_entropy_forward(grid, stream, options, in[0], in[1], in[2], out[0]);
}

RUNNER(score_back)
{
    return dnnb_mpi_cross_entropy_backward(grid, stream, options, in[0], in[1], in[2], in[3], out[0]);
}

static const layer layers[] = {
    {"dnnb_convolution_forward", convolve, true, {LIKE_X}, {LIKE_Y, LIKE_Y}},
    {"dnnb_convolution_backward", convolve_back, true, {LIKE_X, UNSPLIT, LIKE_Y, LIKE_Y}, {LIKE_X}},
    {"dnnb_pooling_forward", pool, false, {LIKE_X}, {LIKE_Y, LIKE_Y}},
    {"dnnb_pooling_backward", pool_back, false, {LIKE_X, LIKE_Y, LIKE_Y}, {LIKE_X}},
    {"dnnb_batch_norm_forward",
     normalise,
     false,
     {LIKE_X, CHANNELS, CHANNELS, LIKE_X},
     {LIKE_X, CHANNELS, CHANNELS, CHANNELS, CHANNELS}},
    {"dnnb_batch_norm_backward",
     normalise_back,
     false,
     {LIKE_X, CHANNELS, CHANNELS, CHANNELS, LIKE_X, LIKE_X},
     {LIKE_X, CHANNELS, CHANNELS, LIKE_X}},
    {"dnnb_cross_entropy_forward", score, false, {LIKE_X, ROWS}, {ROWS}},
    {"dnnb_cross_entropy_backward", score_back, false, {LIKE_X, ROWS, UNSPLIT, ROWS}, {LIKE_X}}};

typedef struct {
    dnnb_mpi_grid *grid;
    const test_call *call;
    int splits[DNNB_MAX_RANK];
    int64_t grains[DNNB_MAX_RANK], grains_of_y[DNNB_MAX_RANK];
} split_call;

static split_call draw_splits(const layer *of, const test_call *call)
{
    split_call c = {.grid = random_plane(), .call = call};
    const int rank = call->inputs[0]->shape.rank;
    do
        random_splits(rank, c.splits);
    while (of->keeps_channels_whole && c.splits[1] != WHOLE);
    for (int dim = 0; dim < rank; dim++) {
        c.grains[dim] = ONE_OF(int64_t, 1, 1, 1, 2, 5);
        c.grains_of_y[dim] = dim < 2 ? c.grains[dim] : ONE_OF(int64_t, 1, 1, 1, 3);
        note("dimension %d: axis %d, in grains of %" PRId64 " and %" PRId64, dim, c.splits[dim], c.grains[dim],
             c.grains_of_y[dim]);
    }
    return c;
}

static const dnnb_mpi_sharding *sharding_of_rows(const split_call *c, tensor_shape shape)
{
    const int rank = c->call->inputs[0]->shape.rank;
    const int axis = (((const dnnb_cross_entropy_options *)c->call->options)->axis + rank) % rank;
    int splits[DNNB_MAX_RANK];
    int64_t grains[DNNB_MAX_RANK];
    for (int dim = 0; dim < shape.rank; dim++) {
        splits[dim] = c->splits[dim + (dim >= axis)];
        grains[dim] = c->grains[dim + (dim >= axis)];
    }
    return sharding_new(shape, splits, grains);
}

/* With a whole dimension of size 1 before the others, and another after them. */
static sharded shard_with_extra_ones(const dnnb_mpi_grid *grid, const tensor *whole, const dnnb_mpi_sharding *plain)
{
    tensor_shape shape = SHAPE(1);
    int splits[DNNB_MAX_RANK] = {WHOLE};
    int64_t grains[DNNB_MAX_RANK] = {1};
    for (int dim = 0; dim <= whole->shape.rank; dim++) {
        const bool is_extra = dim == whole->shape.rank;
        splits[shape.rank] = is_extra ? WHOLE : dnnb_mpi_sharding_splits(plain)[dim];
        grains[shape.rank] = is_extra ? 1 : dnnb_mpi_sharding_grains(plain)[dim];
        shape = shape_append(shape, is_extra ? 1 : whole->shape.dims[dim]);
    }
    const tensor *padded = tensor_of(whole->name, whole->type, shape, (int)whole->count, tensor_values(whole));
    return shard_of(grid, padded, sharding_new(shape, splits, grains), OUTPUT_LAYOUTS);
}

static sharded shard_as(const split_call *c, const tensor *whole, role as)
{
    if (!whole)
        return (sharded){0};
    const dnnb_mpi_sharding *sharding = as == LIKE_X     ? sharding_new(whole->shape, c->splits, c->grains)
                                        : as == LIKE_Y   ? sharding_new(whole->shape, c->splits, c->grains_of_y)
                                        : as == CHANNELS ? sharding_new(whole->shape, c->splits + 1, c->grains + 1)
                                        : as == ROWS     ? sharding_of_rows(c, whole->shape)
                                                         : sharding_new(whole->shape, NULL, NULL);
    const bool takes_extra_ones = as == CHANNELS || as == ROWS || (as == UNSPLIT && whole->shape.rank == 1);
    if (takes_extra_ones && whole->shape.rank + 2 <= DNNB_MAX_RANK && one_in(3))
        return shard_with_extra_ones(c->grid, whole, sharding);
    return shard_of(c->grid, whole, sharding, OUTPUT_LAYOUTS);
}

static void check_dry_run(const layer *of, const split_call *c, const dnnb_mpi_input *ins, const dnnb_mpi_output *outs)
{
    dnnb_mpi_input bare_ins[MAX_CALL_INPUTS];
    dnnb_mpi_output bare_outs[MAX_CALL_OUTPUTS];
    for (int i = 0; i < MAX_CALL_INPUTS; i++)
        bare_ins[i] = data_only_if(false, ins[i]);
    for (int o = 0; o < MAX_CALL_OUTPUTS; o++)
        bare_outs[o] = dnnb_mpi_out(outs[o].sharding, outs[o].desc, NULL);
    const int64_t before = traffic_so_far();
    tensors_save();
    CHECK_OK(of->run(c->grid, dry_run_stream(), c->call->options, bare_ins, bare_outs));
    CHECK_OK(of->run(c->grid, dry_run_stream(), c->call->options, ins, outs));
    check_tensors_unchanged();
    CHECK_EQ(traffic_so_far(), before);
}

static void check_split(const layer *of, const test_call *call, dnnb_stream *stream)
{
    const split_call c = draw_splits(of, call);
    sharded inputs[MAX_CALL_INPUTS], outputs[MAX_CALL_OUTPUTS];
    dnnb_mpi_input ins[MAX_CALL_INPUTS];
    dnnb_mpi_output outs[MAX_CALL_OUTPUTS];
    for (int i = 0; i < MAX_CALL_INPUTS; i++) {
        inputs[i] = shard_as(&c, call->inputs[i], of->inputs[i]);
        ins[i] = in(inputs[i]);
    }
    for (int o = 0; o < MAX_CALL_OUTPUTS; o++) {
        outputs[o] = shard_as(&c, call->outputs[o], of->outputs[o]);
        for (int i = 0; i < MAX_CALL_INPUTS; i++)
            if (call->outputs[o] == call->inputs[i])
                outputs[o] = inputs[i];
        outs[o] = out(outputs[o]);
    }
    check_dry_run(of, &c, ins, outs);
    CHECK_OK(of->run(c.grid, stream, call->options, ins, outs));
    for (int o = 0; o < MAX_CALL_OUTPUTS; o++)
        if (call->outputs[o])
            check_shard(outputs[o], call->expected[o]);
}

/* The core library takes integers for some tensors that the MPI library does not. */
static bool has_integer_values(const layer *of, const test_call *call)
{
    const tensor *values[] = {call->inputs[0], call->inputs[2], call->inputs[3], call->outputs[0]};
    for (int i = 0; i < COUNT(values) && of->inputs[1] == ROWS; i++)
        if (values[i] && is_integer(values[i]->type))
            return true;
    return false;
}

static void random_calls(const layer *of, call_size size, int count)
{
    for (trial t = trials(count); trial_next(&t);) {
        CHECK_OK(dnnb_stream_set_threads(t.stream, t.seed % 8 ? 1 : 3));
        const test_call call = call_draw(operation_named(of->name), size);
        if (!has_integer_values(of, &call))
            check_split(of, &call, t.stream);
    }
}

/* A row of ones, in which each process has one element, under a window that spans them all. */
static void a_halo_comes_from_every_other_process(void)
{
    dnnb_convolution_options options = DNNB_CONVOLUTION_OPTIONS_INIT;
    options.padding_before[0] = options.padding_after[0] = 3;
    const int *by_space = SPLITS(WHOLE, WHOLE, 0);
    const sharded x = filled("x", SHAPE(1, 1, processes), by_space, 1), w = filled("w", SHAPE(1, 1, 7), NULL, 1);
    const sharded y = filled("y", SHAPE(1, 1, processes), by_space, 0);
    dnnb_mpi_sharding *found = sharding_new(SHAPE(1), NULL, NULL);
    CHECK_OK(dnnb_mpi_convolution_output_sharding(&options, x.sharding, w.sharding, found));
    CHECK_OK(dnnb_mpi_convolution_forward(line, NULL, &options, in(x), in(w), DNNB_MPI_NO_INPUT,
                                          dnnb_mpi_out(found, y.local->desc, y.local->data), DNNB_MPI_NO_OUTPUT));
    check_filled(y.local, 0, processes);
    CHECK_OK(dnnb_mpi_pooling_output_sharding(NULL, x.sharding, found));
    CHECK(dnnb_mpi_sharding_dims(found)[2] == 1 && dnnb_mpi_sharding_splits(found)[2] == 0);
}

/* Each of two neighbours gets one row of x, and then gives back one row of dx. */
static void only_halos_travel_and_work_goes_on_meanwhile(void)
{
    enum { CHANNEL_COUNT = 3, WIDTH = 5 };
    dnnb_convolution_options options = DNNB_CONVOLUTION_OPTIONS_INIT;
    options.padding_before[0] = options.padding_after[0] = 1;
    const tensor_shape shape = SHAPE(1, CHANNEL_COUNT, 40L * processes, WIDTH);
    const int *by_rows = SPLITS(WHOLE, WHOLE, 0, WHOLE);
    const sharded x = filled("x", shape, by_rows, 1), y = filled("y", shape, by_rows, 0);
    const sharded w = filled("w", SHAPE(CHANNEL_COUNT, CHANNEL_COUNT, 3, 1), NULL, 1);
    const int64_t halo = (int64_t)((process > 0) + (process < processes - 1)) * CHANNEL_COUNT * WIDTH;
    seen.sent_elements = 0;
    seen.hides_progress = true;
    seen.watched_data = (const float *)y.local->data + WIDTH; /* a row of the interior */
    CHECK_OK(dnnb_mpi_convolution_forward(line, NULL, &options, in(x), in(w), DNNB_MPI_NO_INPUT, out(y),
                                          DNNB_MPI_NO_OUTPUT));
    seen.watched_data = NULL;
    seen.hides_progress = false;
    CHECK_EQ(seen.sent_elements, halo);
    CHECK(processes == 1 || (seen.watched_when_sent == 0 && seen.watched_when_waiting != 0));
    CHECK_OK(dnnb_mpi_convolution_backward(line, NULL, &options, data_only_if(false, in(x)), in(w), DNNB_MPI_NO_INPUT,
                                           in(y), out(x), DNNB_MPI_NO_OUTPUT, DNNB_MPI_NO_OUTPUT));
    CHECK_EQ(seen.sent_elements, 2 * halo);
}

static void the_logits_never_travel(void)
{
    enum { TOKENS = 3, CLASSES = 1 << 14 };
    const sharded logits = filled("logits", SHAPE(TOKENS, CLASSES), SPLITS(WHOLE, 0), 1e6);
    const tensor *classes = tensor_of("labels", DNNB_S64, SHAPE(TOKENS), VALUES(0, 9000, CLASSES - 1));
    const sharded labels = shard_of(line, classes, sharding_new(classes->shape, NULL, NULL), PACKED);
    const sharded loss = filled("loss", SCALAR, NULL, 0);
    seen.summed_elements = seen.sent_elements = 0;
    CHECK_OK(dnnb_mpi_cross_entropy_forward(line, NULL, NULL, in(logits), in(labels), DNNB_MPI_NO_INPUT, out(loss)));
    check_filled(loss.local, 4 * roundoff(DNNB_F32) * log(CLASSES), log(CLASSES));
    CHECK_EQ(seen.summed_elements + seen.sent_elements, processes > 1 ? 2 * TOKENS + 1 : 0);
}

static void a_smoothed_loss_over_no_weight_is_infinite(void)
{
    dnnb_cross_entropy_options options = DNNB_CROSS_ENTROPY_OPTIONS_INIT;
    options.label_smoothing = 0.1;
    const tensor *classes = tensor_of("labels", DNNB_S32, SHAPE(2), VALUES(0, -100)),
                 *weights = tensor_of("weights", DNNB_F32, SHAPE(2), VALUES(0, 1));
    const sharded logits = filled("logits", SHAPE(2, 2), SPLITS(0, WHOLE), 0), loss = filled("loss", SCALAR, NULL, 0);
    CHECK_OK(dnnb_mpi_cross_entropy_forward(
        line, NULL, &options, in(logits), in(shard_of(line, classes, sharding_new(SHAPE(2), SPLITS(0), NULL), PACKED)),
        in(shard_of(line, weights, sharding_new(SHAPE(2), NULL, NULL), PACKED)), out(loss)));
    check_filled(loss.local, 0, INFINITY);
}

static void a_large_mean_costs_batch_norm_nothing(void)
{
    const tensor *whole = tensor_of("x", DNNB_F32, SHAPE(3, 1), VALUES(1e7, 1e7 + 1, 1e7 + 3));
    const sharded x = shard_of(line, whole, sharding_new(whole->shape, SPLITS(0, WHOLE), NULL), PACKED);
    const dnnb_mpi_output none = DNNB_MPI_NO_OUTPUT;
    CHECK_OK(dnnb_mpi_batch_norm_forward(line, NULL, NULL, in(x), DNNB_MPI_NO_INPUT, DNNB_MPI_NO_INPUT,
                                         DNNB_MPI_NO_INPUT, out(x), none, none, none, none));
    const double rstd = 1 / sqrt(14.0 / 9 + 1e-5), error = 8 * roundoff(DNNB_F32);
    check_shard(x, (estimate[]){{-4 * rstd / 3, error}, {-rstd / 3, error}, {5 * rstd / 3, error}});
}

/* The processes' shares of such a mean do not add up to it exactly, and the square of the difference overflows. */
static void a_constant_channel_of_any_size_gives_zeros(void)
{
    enum { SAMPLES = 7, CHANNELS_TRIED = 40 };
    tensor *whole = tensor_new("x", DNNB_F64, SHAPE(SAMPLES, CHANNELS_TRIED), PACKED);
    for (int64_t i = 0; i < whole->count; i++)
        tensor_set(whole, i, pow(4.1e7, (double)(i % CHANNELS_TRIED)));
    const sharded x = shard_of(line, whole, sharding_new(whole->shape, SPLITS(0, WHOLE), NULL), PACKED);
    const dnnb_mpi_output none = DNNB_MPI_NO_OUTPUT;
    CHECK_OK(dnnb_mpi_batch_norm_forward(line, NULL, NULL, in(x), DNNB_MPI_NO_INPUT, DNNB_MPI_NO_INPUT,
                                         DNNB_MPI_NO_INPUT, out(x), none, none, none, none));
    check_shard(x, SCRATCH(estimate, whole->count));
}

/* Each piece of a shard is a convolution with its own padding, which must not be multiplied either. */
static void an_infinite_factor_gives_no_nan_at_a_seam(void)
{
    for (trial t = trials(12 * PASSES); trial_next(&t);) {
        const int pass = (int)(t.seed % PASSES);
        dnnb_convolution_options options = DNNB_CONVOLUTION_OPTIONS_INIT;
        options.transposed = one_in(2);
        options.padding_before[0] = options.padding_after[0] = random_int(0, 2);
        options.stride[0] = random_int(1, 2);
        backward_tensors of = {.x = tensor_fill(tensor_new("x", DNNB_F32, SHAPE(1, 2, 13), PACKED), 1),
                               .w = tensor_fill(tensor_new("w", DNNB_F32, SHAPE(2, 2, 3), PACKED), 1)};
        of.dy = tensor_fill(tensor_new("dy", DNNB_F32, convolved_shape(&options, of.x->shape, of.w->shape), PACKED), 1);
        tensor *spoilt = pass != WEIGHTS ? of.w : one_in(2) ? of.x : of.dy;
        tensor_set(spoilt, random_int(0, spoilt->count - 1), INFINITY);
        const test_call call = pass_call(pass, options, of);
        check_split(&layers[pass != FORWARD], &call, t.stream);
    }
}

static void extra_ones_do_not_excuse_another_split(void)
{
    const sharded x = filled("x", SHAPE(2, 12), SPLITS(WHOLE, 0), 1);
    const sharded whole = filled("weight", SHAPE(1, 12, 1), NULL, 1);
    const dnnb_mpi_output none = DNNB_MPI_NO_OUTPUT;
    CHECK_REFUSED(dnnb_mpi_batch_norm_forward(line, NULL, NULL, in(x), in(whole), DNNB_MPI_NO_INPUT, DNNB_MPI_NO_INPUT,
                                              out(x), none, none, none, none),
                  DNNB_BAD_SHAPE, "dimension 1 of weight is 12", "split over axis 0");
}

void test_layers(void)
{
    extra_ones_do_not_excuse_another_split();
    an_infinite_factor_gives_no_nan_at_a_seam();
    a_halo_comes_from_every_other_process();
    only_halos_travel_and_work_goes_on_meanwhile();
    the_logits_never_travel();
    a_smoothed_loss_over_no_weight_is_infinite();
    a_large_mean_costs_batch_norm_nothing();
    a_constant_channel_of_any_size_gives_zeros();
    for (int i = 0; i < COUNT(layers); i++) {
        random_calls(&layers[i], SMALL_CALL, 100);
        random_calls(&layers[i], LARGE_CALL, 4);
    }
}
