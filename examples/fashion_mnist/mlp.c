#include "mlp.h"

enum { HIDDEN = 256 };

typedef struct {
    tensor weight; /* [outputs, inputs] */
    tensor bias;   /* [outputs] */
    dnnb_activation activation;
} layer;

/* Its scores are log_p. */
typedef struct {
    classifier base;
    layer first, second;
    tensor hidden, logits;
} mlp;

/* The operations, each with its gradient. A NULL stream is this thread's own, and NULL options are the defaults. */

/* y = activation(x * weight' + bias) */
static void linear_forward(layer l, tensor x, tensor y)
{
    dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
    options.activation = l.activation;
    check(dnnb_linear_forward(NULL, &options, value_in(x), value_in(l.weight), value_in(l.bias), value_out(y),
                              DNNB_NO_OUTPUT));
}

/* ReLU's slope can be told from y, so forward did not have to save the pre-activation. */
static void linear_backward(layer l, tensor x, tensor y)
{
    dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
    options.activation = l.activation;
    check(dnnb_linear_backward(NULL, &options, value_in(x), value_in(l.weight), value_in(y), gradient_in(y),
                               gradient_out(x), gradient_out(l.weight), gradient_out(l.bias)));
}

/* loss = the sum of -log_p[label] */
static double loss_forward(tensor log_p, const uint8_t *labels)
{
    double loss = 0;
    for (int64_t row = 0; row < dnnb_desc_dims(log_p.desc)[0]; row++)
        loss -= log_p.value[row * CLASSES + labels[row]];
    return loss;
}

static void loss_backward(tensor log_p, const uint8_t *labels)
{
    for (int64_t row = 0; row < dnnb_desc_dims(log_p.desc)[0]; row++)
        for (int c = 0; c < CLASSES; c++)
            log_p.gradient[row * CLASSES + c] = c == labels[row] ? -1.0f / BATCH : 0;
}

/* The model. */

static double forward(classifier *self, bool is_training)
{
    (void)is_training;
    const mlp *model = (const mlp *)self;
    linear_forward(model->first, self->images, model->hidden);
    linear_forward(model->second, model->hidden, model->logits);
    check(dnnb_logsoftmax_forward(NULL, NULL, value_in(model->logits), value_out(self->scores)));
    return loss_forward(self->scores, self->labels);
}

static void backward(classifier *self)
{
    const mlp *model = (const mlp *)self;
    loss_backward(self->scores, self->labels);
    check(dnnb_logsoftmax_backward(NULL, NULL, value_in(self->scores), gradient_in(self->scores),
                                   gradient_out(model->logits)));
    linear_backward(model->second, model->hidden, model->logits);
    announce_gradients(self, model->second.weight);
    linear_backward(model->first, self->images, model->hidden);
    announce_gradients(self, model->first.weight);
}

static layer add_layer(arena *parameters, int64_t inputs, int64_t outputs, dnnb_activation activation, uint64_t *random)
{
    layer l = {.activation = activation};
    l.weight = arena_add_weights(parameters, 2, (int64_t[]){outputs, inputs}, random);
    l.bias = arena_add(parameters, 1, &outputs);
    return l;
}

classifier *mlp_create(uint64_t *random)
{
    mlp *model = allocate(1, sizeof *model);
    classifier *base = &model->base;
    *base = (classifier){.description = "a 784-256-10 network",
                         .epochs = 6,
                         .reports_per_epoch = 1,
                         .learning_rate = 0.05f,
                         .parameters = arena_create((PIXELS + 1) * HIDDEN + (HIDDEN + 1) * CLASSES),
                         .activations = arena_create((int64_t)BATCH * (PIXELS + HIDDEN + 2 * CLASSES)),
                         .forward = forward,
                         .backward = backward};
    model->first = add_layer(&base->parameters, PIXELS, HIDDEN, DNNB_ACTIVATION_RELU, random);
    model->second = add_layer(&base->parameters, HIDDEN, CLASSES, DNNB_ACTIVATION_NONE, random);
    base->images = arena_add(&base->activations, 2, (int64_t[]){BATCH, PIXELS});
    base->images.gradient = NULL; /* nobody needs it, so dnnb skips that product */
    model->hidden = arena_add(&base->activations, 2, (int64_t[]){BATCH, HIDDEN});
    model->logits = arena_add(&base->activations, 2, (int64_t[]){BATCH, CLASSES});
    base->scores = arena_add(&base->activations, 2, (int64_t[]){BATCH, CLASSES});
    return base;
}
