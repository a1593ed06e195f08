/* A whole framework in one file: tensors, a tape, reverse-mode differentiation and AdamW, with dnnb doing the
   arithmetic. It trains a residual MLP to tell three spirals apart. Against an installed dnnb:

       cc autograd.c $(pkg-config --cflags --libs dnnb) -lm */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <dnnb/dnnb.h>

static void require(int holds, const char *complaint)
{
    if (!holds) {
        fprintf(stderr, "error: %s\n", complaint);
        exit(EXIT_FAILURE);
    }
}

static void check(dnnb_status status)
{
    if (status != DNNB_OK)
        require(0, dnnb_last_error());
}

/* Tensors. They lie on a tape in the order in which they were made: the parameters, and then one step's results. */

typedef struct tensor tensor;
struct tensor {
    dnnb_desc_storage storage;
    const dnnb_desc *desc;
    float *value, *gradient; /* the gradient is the loss's, by this tensor */
    int terms;               /* how many uses of the tensor have added to its gradient */

    /* For a result: what it was made from, and the function that passes its gradient on to those. */
    void (*backward)(tensor *result);
    tensor *x, *w, *b;
    const int32_t *labels;
};

enum { MAX_TENSORS = 64 };
static tensor tape[MAX_TENSORS];
static int tape_length;

static float *zeros(int64_t count)
{
    float *memory = calloc((size_t)count, sizeof *memory);
    require(memory != NULL, "out of memory");
    return memory;
}

static tensor *record(int rank, const int64_t *dims, tensor origin)
{
    require(tape_length < MAX_TENSORS, "the tape is full");
    tensor *t = &tape[tape_length++];
    *t = origin;
    t->desc = dnnb_desc_init(&t->storage, DNNB_F32, rank, dims, NULL);
    check(dnnb_desc_status(t->desc));
    t->value = zeros(dnnb_desc_elements(t->desc));
    t->gradient = zeros(dnnb_desc_elements(t->desc));
    return t;
}

static void rewind_tape(int length)
{
    for (; tape_length > length; tape_length--) {
        free(tape[tape_length - 1].value);
        free(tape[tape_length - 1].gradient);
    }
}

#define DIM(t, i) dnnb_desc_dims((t)->desc)[i]
#define IN(t) dnnb_in((t)->desc, (t)->value)
#define OUT(t) dnnb_out((t)->desc, (t)->value)
#define GRADIENT_IN(t) dnnb_in((t)->desc, (t)->gradient)
#define GRADIENT_OUT(t) dnnb_out((t)->desc, (t)->gradient)

/* A backward call computes gradient = term + beta * gradient. So a tensor's first use overwrites the last step's
   gradient, and each further use adds to it, with no temporary and no pass to clear it. */
static double next_beta(tensor *t)
{
    return t->terms++ > 0 ? 1 : 0;
}

/* The chain rule. Every use of a tensor is later on the tape, so its gradient is complete when its turn comes. */
static void backward(tensor *loss)
{
    for (int i = 0; i < tape_length; i++)
        tape[i].terms = 0;
    loss->gradient[0] = 1;
    loss->terms = 1;
    for (int i = tape_length - 1; i >= 0; i--)
        if (tape[i].backward && tape[i].terms > 0)
            tape[i].backward(&tape[i]);
}

/* Operations. A NULL stream is this thread's own, and NULL options are the defaults. */

static void linear_backward(tensor *y)
{
    dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
    options.beta_dx = next_beta(y->x);
    options.beta_dw = next_beta(y->w);
    options.beta_dbias = next_beta(y->b);
    check(dnnb_linear_backward(NULL, &options, IN(y->x), IN(y->w), DNNB_NO_INPUT, GRADIENT_IN(y), GRADIENT_OUT(y->x),
                               GRADIENT_OUT(y->w), GRADIENT_OUT(y->b)));
}

/* y = x * w' + b */
static tensor *linear(tensor *x, tensor *w, tensor *b)
{
    tensor *y =
        record(2, (int64_t[]){DIM(x, 0), DIM(w, 0)}, (tensor){.backward = linear_backward, .x = x, .w = w, .b = b});
    check(dnnb_linear_forward(NULL, NULL, IN(x), IN(w), IN(b), OUT(y), DNNB_NO_OUTPUT));
    return y;
}

static void relu_backward(tensor *y)
{
    dnnb_activation_options options = DNNB_ACTIVATION_OPTIONS_INIT;
    options.beta_dx = next_beta(y->x);
    check(dnnb_activation_backward(NULL, &options, IN(y->x), GRADIENT_IN(y), GRADIENT_OUT(y->x)));
}

/* y = max(x, 0) */
static tensor *relu(tensor *x)
{
    tensor *y = record(2, dnnb_desc_dims(x->desc), (tensor){.backward = relu_backward, .x = x});
    check(dnnb_activation_forward(NULL, NULL, IN(x), OUT(y)));
    return y;
}

/* Two calls, since x and b may be one tensor. */
static void add_backward(tensor *y)
{
    dnnb_copy_options options = DNNB_COPY_OPTIONS_INIT;
    options.beta = next_beta(y->x);
    check(dnnb_copy(NULL, &options, GRADIENT_IN(y), GRADIENT_OUT(y->x)));
    options.beta = next_beta(y->b);
    check(dnnb_copy(NULL, &options, GRADIENT_IN(y), GRADIENT_OUT(y->b)));
}

/* y = x + b, which have one shape */
static tensor *add(tensor *x, tensor *b)
{
    tensor *y = record(2, dnnb_desc_dims(x->desc), (tensor){.backward = add_backward, .x = x, .b = b});
    check(dnnb_binary_forward(NULL, NULL, IN(x), IN(b), OUT(y)));
    return y;
}

static void cross_entropy_backward(tensor *loss)
{
    dnnb_cross_entropy_options options = DNNB_CROSS_ENTROPY_OPTIONS_INIT;
    options.beta_dlogits = next_beta(loss->x);
    check(dnnb_cross_entropy_backward(NULL, &options, IN(loss->x), DNNB_IN(loss->labels, DIM(loss->x, 0)),
                                      DNNB_NO_INPUT, GRADIENT_IN(loss), GRADIENT_OUT(loss->x)));
}

/* loss = mean(-log(softmax(x)[label])) */
static tensor *cross_entropy(tensor *x, const int32_t *labels)
{
    tensor *loss = record(0, NULL, (tensor){.backward = cross_entropy_backward, .x = x, .labels = labels});
    check(dnnb_cross_entropy_forward(NULL, NULL, IN(x), DNNB_IN(labels, DIM(x, 0)), DNNB_NO_INPUT, OUT(loss)));
    return loss;
}

/* Each call draws a new sequence. */
static tensor *normal(int rank, const int64_t *dims, double deviation)
{
    static uint64_t draws;
    tensor *t = record(rank, dims, (tensor){0});
    dnnb_normal_options options = DNNB_NORMAL_OPTIONS_INIT;
    options.offset = draws++;
    options.deviation = deviation;
    check(dnnb_normal(NULL, &options, OUT(t)));
    return t;
}

/* The optimizer. It takes lists, so one call updates every parameter. */

typedef struct {
    int count;
    dnnb_input gradients[MAX_TENSORS];
    dnnb_output values[MAX_TENSORS], means[MAX_TENSORS], squares[MAX_TENSORS];
} adamw;

static tensor *parameter(adamw *optimizer, int rank, const int64_t *dims, double deviation)
{
    tensor *t = normal(rank, dims, deviation), *mean = record(rank, dims, (tensor){0}),
           *square = record(rank, dims, (tensor){0});
    const int i = optimizer->count++;
    optimizer->gradients[i] = GRADIENT_IN(t);
    optimizer->values[i] = OUT(t);
    optimizer->means[i] = OUT(mean);
    optimizer->squares[i] = OUT(square);
    return t;
}

static void descend(const adamw *optimizer, int step, double learning_rate)
{
    dnnb_adamw_options options = DNNB_ADAMW_OPTIONS_INIT;
    options.step = step;
    options.learning_rate = learning_rate;
    check(dnnb_adamw_step(NULL, &options, optimizer->count, optimizer->gradients, optimizer->values, optimizer->means,
                          optimizer->squares, NULL, NULL));
}

/* The model and its data. */

enum { CLASSES = 3, WIDTH = 64, BLOCKS = 3, LAYERS = BLOCKS + 2, BATCH = 256, STEPS = 1000, TEST_POINTS = 3000 };

/* h has two uses in each block, so its gradient is a sum of two terms. */
static tensor *model(tensor *const *w, tensor *const *b, tensor *x)
{
    tensor *h = linear(x, w[0], b[0]);
    for (int i = 1; i <= BLOCKS; i++)
        h = add(h, linear(relu(h), w[i], b[i]));
    return linear(relu(h), w[LAYERS - 1], b[LAYERS - 1]);
}

/* New noisy points on arms that each wind twice about the origin. A point's label is its arm. */
static tensor *spirals(int count, int32_t *labels)
{
    const double turn = 2 * acos(-1);
    tensor *points = normal(2, (int64_t[]){count, 2}, 0.05);
    float(*xy)[2] = (float(*)[2])points->value;
    for (int i = 0; i < count; i++) {
        labels[i] = i % CLASSES;
        const double radius = 0.2 + 2.0 * i / count, angle = turn * (radius + (double)labels[i] / CLASSES);
        xy[i][0] += (float)(radius * cos(angle));
        xy[i][1] += (float)(radius * sin(angle));
    }
    return points;
}

static double accuracy(const tensor *scores, const int32_t *labels)
{
    int right = 0;
    for (int64_t i = 0; i < DIM(scores, 0); i++) {
        const float *row = scores->value + i * CLASSES;
        int best = 0;
        for (int j = 1; j < CLASSES; j++)
            best = row[j] > row[best] ? j : best;
        right += best == labels[i];
    }
    return right / (double)DIM(scores, 0);
}

int main(void)
{
    adamw optimizer = {0};
    tensor *w[LAYERS], *b[LAYERS];
    for (int i = 0; i < LAYERS; i++) {
        const int64_t inputs = i == 0 ? 2 : WIDTH, outputs = i == LAYERS - 1 ? CLASSES : WIDTH;
        w[i] = parameter(&optimizer, 2, (int64_t[]){outputs, inputs}, 1 / sqrt((double)inputs));
        b[i] = parameter(&optimizer, 1, &outputs, 1 / sqrt((double)inputs));
    }
    const int kept = tape_length;

    int32_t labels[TEST_POINTS];
    for (int step = 1; step <= STEPS; step++) {
        tensor *loss = cross_entropy(model(w, b, spirals(BATCH, labels)), labels);
        backward(loss);
        descend(&optimizer, step, 0.01 * (1 - (double)step / STEPS));
        if (step == 1 || step % 200 == 0)
            printf("step %4d: loss %.3f\n", step, loss->value[0]);
        rewind_tape(kept);
    }
    printf("test accuracy %.1f%%\n", 100 * accuracy(model(w, b, spirals(TEST_POINTS, labels)), labels));
    rewind_tape(0);
}
