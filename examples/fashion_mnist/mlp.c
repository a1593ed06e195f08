#include "mlp.h"

#include <math.h>

#include "common.h"

static const float momentum = 0.9f;
static const float negligible = 1e-30f;

/* dnnb borrows memory and never owns it, so a program brings its own idea of a tensor. This is ours: a matrix of
   values, the loss's gradient by them, and one descriptor for both. */
typedef struct {
    dnnb_desc *desc;
    float *value, *gradient;
} tensor;

typedef struct {
    tensor weight; /* [outputs, inputs] */
    tensor bias;   /* [outputs] */
    dnnb_activation activation;
} layer;

struct mlp {
    layer first, second;
    tensor images, hidden, logits, log_p; /* a row for each example of the batch */
    uint8_t labels[MAX_BATCH];
    int rows;

    /* The tensors lie in these one after another, parameters first, so one loop updates them all. */
    float *values, *gradients;
    int64_t used;
    float *velocity;
};

static dnnb_input value_in(tensor t)
{
    return dnnb_in(t.desc, t.value);
}

static dnnb_output value_out(tensor t)
{
    return dnnb_out(t.desc, t.value);
}

static dnnb_input gradient_in(tensor t)
{
    return dnnb_in(t.desc, t.gradient);
}

static dnnb_output gradient_out(tensor t)
{
    return t.gradient ? dnnb_out(t.desc, t.gradient) : DNNB_NO_OUTPUT;
}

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
static score loss_forward(tensor log_p, const uint8_t *labels, int rows)
{
    score total = {0, 0};
    for (int64_t row = 0; row < rows; row++) {
        const float *guesses = log_p.value + row * CLASSES;
        int best = 0;
        for (int c = 1; c < CLASSES; c++)
            best = guesses[c] > guesses[best] ? c : best;
        total.loss -= guesses[labels[row]];
        total.correct += best == labels[row];
    }
    return total;
}

static void loss_backward(tensor log_p, const uint8_t *labels, int rows, int batch)
{
    for (int row = 0; row < rows; row++)
        for (int c = 0; c < CLASSES; c++)
            log_p.gradient[row * CLASSES + c] = c == labels[row] ? -1 / (float)batch : 0;
}

/* The model. */

/* Setting a descriptor allocates nothing, so every batch may have its own size. */
static void set_rows(tensor t, int64_t rows)
{
    const int64_t dims[] = {rows, dnnb_desc_dims(t.desc)[1]};
    check(dnnb_desc_set(t.desc, DNNB_F32, 2, dims, NULL));
}

score mlp_forward(mlp *model, const dataset *set, int first, int count)
{
    model->rows = count;
    set_rows(model->images, count);
    set_rows(model->hidden, count);
    set_rows(model->logits, count);
    set_rows(model->log_p, count);
    dataset_batch(set, first, count, model->images.value, model->labels);

    linear_forward(model->first, model->images, model->hidden);
    linear_forward(model->second, model->hidden, model->logits);
    check(dnnb_logsoftmax_forward(NULL, NULL, value_in(model->logits), value_out(model->log_p)));
    return loss_forward(model->log_p, model->labels, count);
}

float *mlp_backward(mlp *model, int batch)
{
    loss_backward(model->log_p, model->labels, model->rows, batch);
    check(dnnb_logsoftmax_backward(NULL, NULL, value_in(model->log_p), gradient_in(model->log_p),
                                   gradient_out(model->logits)));
    linear_backward(model->second, model->hidden, model->logits);
    linear_backward(model->first, model->images, model->hidden);
    return model->gradients;
}

void mlp_update(mlp *model, const float *gradient, float learning_rate)
{
    for (int i = 0; i < PARAMETERS; i++) {
        /* The velocity of a unit that has gone silent would decay into subnormals, which CPUs handle very slowly. */
        const float velocity = momentum * model->velocity[i] + gradient[i];
        model->velocity[i] = fabsf(velocity) < negligible ? 0 : velocity;
        model->values[i] -= learning_rate * velocity;
    }
}

double mlp_accuracy(mlp *model, const dataset *set)
{
    int correct = 0;
    for (int first = 0; first < set->count; first += MAX_BATCH)
        correct += mlp_forward(model, set, first, smaller(MAX_BATCH, set->count - first)).correct;
    return 100.0 * correct / set->count;
}

/* Its memory. */

static tensor add_tensor(mlp *model, int64_t rows, int64_t columns)
{
    tensor t = {NULL, model->values + model->used, model->gradients + model->used};
    check(dnnb_desc_create(&t.desc, DNNB_F32, 2, (int64_t[]){rows, columns}, NULL));
    model->used += rows * columns;
    return t;
}

static layer add_layer(mlp *model, int inputs, int outputs, dnnb_activation activation, uint64_t *random)
{
    layer l = {.activation = activation};
    l.weight = add_tensor(model, outputs, inputs);
    l.bias = add_tensor(model, 1, outputs);
    check(dnnb_desc_set(l.bias.desc, DNNB_F32, 1, (int64_t[]){outputs}, NULL)); /* a vector, not a matrix */
    for (int i = 0; i < outputs * inputs; i++)
        l.weight.value[i] = (float)((2 * random_uniform(random) - 1) / sqrt(inputs));
    return l;
}

mlp *mlp_create(uint64_t *random)
{
    const int floats = PARAMETERS + MAX_BATCH * (PIXELS + HIDDEN + 2 * CLASSES);
    mlp *model = allocate(1, sizeof *model);
    model->values = allocate(floats, sizeof(float));
    model->gradients = allocate(floats, sizeof(float));
    model->velocity = allocate(PARAMETERS, sizeof(float));

    model->first = add_layer(model, PIXELS, HIDDEN, DNNB_ACTIVATION_RELU, random);
    model->second = add_layer(model, HIDDEN, CLASSES, DNNB_ACTIVATION_NONE, random);
    model->images = add_tensor(model, MAX_BATCH, PIXELS);
    model->images.gradient = NULL; /* nobody needs it, so dnnb skips that product */
    model->hidden = add_tensor(model, MAX_BATCH, HIDDEN);
    model->logits = add_tensor(model, MAX_BATCH, CLASSES);
    model->log_p = add_tensor(model, MAX_BATCH, CLASSES);
    return model;
}

void mlp_destroy(mlp *model)
{
    const tensor all[] = {model->first.weight, model->first.bias, model->second.weight, model->second.bias,
                          model->images,       model->hidden,     model->logits,        model->log_p};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        dnnb_desc_destroy(all[i].desc);
    free(model->values);
    free(model->gradients);
    free(model->velocity);
    free(model);
}
