#include "resnet.h"

enum { NARROW = 32, WIDE = 64, MAX_PARAMETERS = 100000, MAX_ACTIVATIONS = BATCH * 110000 };

/* y = activation(batch_norm(sums) + residual), where sums is the convolution of x. */
typedef struct {
    dnnb_convolution_options convolution;
    dnnb_batch_norm_options norm;
    tensor w, weight, bias, running_mean, running_variance, mean, rstd;
    tensor x, sums, residual, y;
} unit;

/* In the order in which they run. */
enum { STEM, FIRST_1, SECOND_1, FIRST_2, SHORTCUT_2, SECOND_2, UNITS };

typedef struct {
    classifier base;
    arena statistics;
    unit units[UNITS];
    dnnb_pooling_options halving, averaging;
    tensor pooled, features, head_weight, head_bias, loss;
    dnnb_cross_entropy_options summing;
    int32_t labels[BATCH];
} resnet;

/* A NULL stream is this thread's own, and NULL options are the defaults. */
static void unit_forward(const unit *u, bool is_training)
{
    const dnnb_input sums = value_in(u->sums), weight = value_in(u->weight), bias = value_in(u->bias);
    check(dnnb_convolution_forward(NULL, &u->convolution, value_in(u->x), value_in(u->w), DNNB_NO_INPUT,
                                   value_out(u->sums), DNNB_NO_OUTPUT));
    if (is_training)
        check(dnnb_batch_norm_forward(NULL, &u->norm, sums, weight, bias, value_in(u->residual), value_out(u->y),
                                      value_out(u->running_mean), value_out(u->running_variance), value_out(u->mean),
                                      value_out(u->rstd)));
    else
        check(dnnb_batch_norm_inference_forward(NULL, &u->norm, sums, weight, bias, value_in(u->residual),
                                                value_in(u->running_mean), value_in(u->running_variance),
                                                value_out(u->y)));
}

static void unit_backward(const resnet *net, const unit *u)
{
    check(dnnb_batch_norm_backward(NULL, &u->norm, value_in(u->sums), value_in(u->weight), value_in(u->mean),
                                   value_in(u->rstd), value_in(u->y), gradient_in(u->y), gradient_out(u->sums),
                                   gradient_out(u->weight), gradient_out(u->bias), gradient_out(u->residual)));
    check(dnnb_convolution_backward(NULL, &u->convolution, value_in(u->x), value_in(u->w), DNNB_NO_INPUT,
                                    gradient_in(u->sums), gradient_out(u->x), gradient_out(u->w), DNNB_NO_OUTPUT));
    announce_gradients(&net->base, u->w);
}

static double forward(classifier *self, bool is_training)
{
    resnet *net = (resnet *)self;
    const int64_t batch = dnnb_desc_dims(self->images.desc)[0];
    for (int64_t i = 0; i < batch; i++)
        net->labels[i] = self->labels[i];

    unit_forward(&net->units[STEM], is_training);
    check(dnnb_pooling_forward(NULL, &net->halving, value_in(net->units[STEM].y), value_out(net->pooled),
                               DNNB_NO_OUTPUT));
    for (int i = STEM + 1; i < UNITS; i++)
        unit_forward(&net->units[i], is_training);
    check(dnnb_pooling_forward(NULL, &net->averaging, value_in(net->units[SECOND_2].y), value_out(net->features),
                               DNNB_NO_OUTPUT));
    check(dnnb_linear_forward(NULL, NULL, DNNB_IN(net->features.value, batch, WIDE), value_in(net->head_weight),
                              value_in(net->head_bias), value_out(self->scores), DNNB_NO_OUTPUT));
    check(dnnb_cross_entropy_forward(NULL, &net->summing, value_in(self->scores), DNNB_IN(net->labels, batch),
                                     DNNB_NO_INPUT, value_out(net->loss)));
    return *net->loss.value;
}

/* Without saved indices, the max pool finds its maxima again. */
static void backward(classifier *self)
{
    const resnet *net = (const resnet *)self;
    const int64_t batch = dnnb_desc_dims(self->images.desc)[0];
    const tensor rows = {DNNB_DESC(DNNB_F32, batch, WIDE), net->features.value, net->features.gradient};
    const tensor last = net->units[SECOND_2].y, stem = net->units[STEM].y;
    *net->loss.gradient = 1.0f / BATCH;
    check(dnnb_cross_entropy_backward(NULL, &net->summing, value_in(self->scores), DNNB_IN(net->labels, batch),
                                      DNNB_NO_INPUT, gradient_in(net->loss), gradient_out(self->scores)));
    check(dnnb_linear_backward(NULL, NULL, value_in(rows), value_in(net->head_weight), DNNB_NO_INPUT,
                               gradient_in(self->scores), gradient_out(rows), gradient_out(net->head_weight),
                               gradient_out(net->head_bias)));
    check(dnnb_pooling_backward(NULL, &net->averaging, value_in(last), DNNB_NO_INPUT, gradient_in(net->features),
                                gradient_out(last)));
    for (int i = UNITS - 1; i > STEM; i--)
        unit_backward(net, &net->units[i]);
    check(dnnb_pooling_backward(NULL, &net->halving, value_in(stem), DNNB_NO_INPUT, gradient_in(net->pooled),
                                gradient_out(stem)));
    unit_backward(net, &net->units[STEM]);
}

static tensor add_filled(arena *memory, int64_t count, float value)
{
    const tensor t = arena_add(memory, 1, &count);
    for (int64_t i = 0; i < count; i++)
        t.value[i] = value;
    return t;
}

static unit add_unit(resnet *net, tensor x, int64_t channels, int64_t taps, int64_t stride, uint64_t *random)
{
    unit u = {.convolution = DNNB_CONVOLUTION_OPTIONS_INIT, .norm = DNNB_BATCH_NORM_OPTIONS_INIT, .x = x};
    for (int i = 0; i < 2; i++) {
        u.convolution.stride[i] = stride;
        u.convolution.padding_before[i] = u.convolution.padding_after[i] = taps / 2;
    }
    u.convolution.algorithm = DNNB_CONVOLUTION_WINOGRAD; /* nothing here relies on an exact zero */
    u.norm.activation = DNNB_ACTIVATION_RELU;
    u.w = arena_add_weights(&net->base.parameters, 4, (int64_t[]){channels, dnnb_desc_dims(x.desc)[1], taps, taps},
                            random);
    u.weight = add_filled(&net->base.parameters, channels, 1);
    u.bias = add_filled(&net->base.parameters, channels, 0);
    u.running_mean = add_filled(&net->statistics, channels, 0);
    u.running_variance = add_filled(&net->statistics, channels, 1);
    u.mean = add_filled(&net->statistics, channels, 0);
    u.rstd = add_filled(&net->statistics, channels, 0);

    int rank = 0;
    int64_t dims[4];
    check(dnnb_convolution_output_shape(&u.convolution, x.desc, u.w.desc, &rank, dims));
    u.sums = arena_add(&net->base.activations, rank, dims);
    u.y = arena_add(&net->base.activations, rank, dims);
    return u;
}

static tensor add_pooled(resnet *net, const dnnb_pooling_options *options, tensor x)
{
    int rank = 0;
    int64_t dims[4];
    check(dnnb_pooling_output_shape(options, x.desc, &rank, dims));
    return arena_add(&net->base.activations, rank, dims);
}

/* A block's input has two uses. In backward the residual's gradient comes first, and the first unit adds to that. */
static void add_blocks(resnet *net, uint64_t *random)
{
    unit *units = net->units;
    units[FIRST_1] = add_unit(net, net->pooled, NARROW, 3, 1, random);
    units[SECOND_1] = add_unit(net, units[FIRST_1].y, NARROW, 3, 1, random);
    units[SECOND_1].residual = net->pooled;

    units[FIRST_2] = add_unit(net, units[SECOND_1].y, WIDE, 3, 2, random);
    units[SHORTCUT_2] = add_unit(net, units[SECOND_1].y, WIDE, 1, 2, random);
    units[SHORTCUT_2].norm.activation = DNNB_ACTIVATION_NONE;
    units[SECOND_2] = add_unit(net, units[FIRST_2].y, WIDE, 3, 1, random);
    units[SECOND_2].residual = units[SHORTCUT_2].y;
    units[FIRST_1].convolution.beta_dx = units[FIRST_2].convolution.beta_dx = 1;
}

static void destroy(classifier *self)
{
    resnet *net = (resnet *)self;
    arena_destroy(&net->statistics);
}

classifier *resnet_create(uint64_t *random)
{
    resnet *net = allocate(1, sizeof *net);
    *net = (resnet){.base = {.description = "a ResNet of 6 convolutions",
                             .epochs = 2,
                             .reports_per_epoch = 5,
                             .learning_rate = 0.25f,
                             .warm_up = 0.25f,
                             .weight_decay = 5e-4f,
                             .parameters = arena_create(MAX_PARAMETERS),
                             .activations = arena_create(MAX_ACTIVATIONS),
                             .forward = forward,
                             .backward = backward,
                             .destroy = destroy},
                    .statistics = arena_create(MAX_PARAMETERS),
                    .halving = DNNB_POOLING_OPTIONS_INIT,
                    .averaging = DNNB_POOLING_OPTIONS_INIT,
                    .summing = DNNB_CROSS_ENTROPY_OPTIONS_INIT};
    net->halving.window[0] = net->halving.window[1] = 2;
    net->averaging.mode = DNNB_POOLING_AVERAGE;
    net->summing.reduction = DNNB_REDUCTION_SUM;

    classifier *base = &net->base;
    base->images = arena_add(&base->activations, 4, (int64_t[]){BATCH, 1, SIDE, SIDE});
    base->images.gradient = NULL; /* nobody needs it, so dnnb skips that pass */
    net->units[STEM] = add_unit(net, base->images, NARROW, 3, 1, random);
    net->pooled = add_pooled(net, &net->halving, net->units[STEM].y);
    add_blocks(net, random);
    net->features = add_pooled(net, &net->averaging, net->units[SECOND_2].y);
    net->head_weight = arena_add_weights(&base->parameters, 2, (int64_t[]){CLASSES, WIDE}, random);
    net->head_bias = add_filled(&base->parameters, CLASSES, 0);
    base->scores = arena_add(&base->activations, 2, (int64_t[]){BATCH, CLASSES});
    net->loss = arena_add(&net->statistics, 0, NULL);
    return base;
}
