/* The example's two models, built in double: every parameter's gradient against central differences, and the updates
   that run within backward against AdamW's definition. */
#include "gpt/adamw.h"
#include "support/support.h"

enum { BATCH = 2, LENGTH = 5, VOCABULARY = 7, MOST_PARAMETERS = 32 };

/* Truncation costs about STEP^2 and rounding about 1e-16 / STEP, each times a modest factor. */
static const double STEP = 1e-5, TOLERANCE = 1e-7;

static int32_t tokens[BATCH * LENGTH], targets[BATCH * LENGTH];

typedef struct {
    const gpt_parameters *all;
    double *of[MOST_PARAMETERS];
} gradients;

static void keep(void *context, int first, int count)
{
    gradients *kept = context;
    for (int i = first; i < first + count; i++) {
        CHECK(!kept->of[i]);
        kept->of[i] = scratch_copy(kept->all->tensors[i].gradient, dnnb_desc_span(kept->all->tensors[i].desc));
    }
}

static double loss_at(gpt *model, int64_t batch, int64_t length)
{
    gpt_forward(model, tokens, batch, length);
    return gpt_loss(model, targets);
}

static gradients gradients_at(gpt *model, int64_t batch, int64_t length)
{
    gradients kept = {.all = gpt_parameters_of(model)};
    const double loss = loss_at(model, batch, length);
    CHECK(gpt_backward(model, targets, keep, &kept) == loss);
    return kept;
}

static void check_gradients(gpt *model, int64_t batch, int64_t length)
{
    const gradients found = gradients_at(model, batch, length);
    for (int t = 0; t < found.all->count; t++) {
        double *values = found.all->tensors[t].value;
        for (int64_t i = 0; i < dnnb_desc_elements(found.all->tensors[t].desc); i++) {
            const double value = values[i];
            values[i] = value + STEP;
            const double above = loss_at(model, batch, length);
            values[i] = value - STEP;
            const double slope = (above - loss_at(model, batch, length)) / (2 * STEP);
            values[i] = value;
            CHECK_THAT(fabs(found.of[t][i] - slope) <= TOLERANCE,
                       "element %" PRId64 " of parameter %d has gradient %g and slope %g", i, t, found.of[t][i], slope);
        }
    }
}

/* In the first step the corrected averages are g and g^2. A block that was updated too early would change the rest. */
static void check_step(gpt *model, dnnb_stream *stream)
{
    const double rate = 0.01;
    adamw optimiser = adamw_create(model, stream);
    const gradients expected = gradients_at(model, BATCH, LENGTH);
    const gpt_parameters *all = expected.all;
    for (int t = 0; t < all->count; t++)
        for (int64_t i = 0; i < dnnb_desc_elements(all->tensors[t].desc); i++) {
            const double g = expected.of[t][i], value = ((double *)all->tensors[t].value)[i];
            const double slope = g / (fabs(g) + optimiser.options.epsilon);
            expected.of[t][i] = value - rate * (optimiser.options.weight_decay * value + slope);
        }
    gpt_forward(model, tokens, BATCH, LENGTH);
    adamw_step(&optimiser, targets, rate);
    for (int t = 0; t < all->count; t++)
        for (int64_t i = 0; i < dnnb_desc_elements(all->tensors[t].desc); i++)
            CHECK(fabs(((double *)all->tensors[t].value)[i] - expected.of[t][i]) <= 32 * roundoff(DNNB_F64));
    adamw_destroy(&optimiser);
}

static void check_model(gpt_config config)
{
    dnnb_stream *stream = NULL;
    CHECK(dnnb_stream_create(&stream, DNNB_CPU, 0) == DNNB_OK);
    gpt *model = gpt_create(config, stream, 1);
    const gpt_parameters *all = gpt_parameters_of(model);
    CHECK(all->count <= MOST_PARAMETERS);
    /* A fresh model is nearly linear, which would hide mistakes. */
    for (const gpt_tensor *t = all->tensors; t < all->tensors + all->count; t++)
        for (int64_t i = 0; i < dnnb_desc_elements(t->desc); i++)
            ((double *)t->value)[i] += random_real(-0.5, 0.5);
    check_gradients(model, BATCH, LENGTH);
    check_gradients(model, 1, LENGTH - 2); /* nothing of the larger pass may linger */
    check_step(model, stream);
    gpt_destroy(model);
    dnnb_stream_destroy(stream);
    scratch_release();
}

int main(void)
{
    random_seed(1);
    for (int i = 0; i < BATCH * LENGTH; i++) {
        tokens[i] = (int32_t)random_int(0, VOCABULARY - 1);
        targets[i] = (int32_t)random_int(0, VOCABULARY - 1);
    }
    gpt_config config = {.layers = 2,
                         .width = 6,
                         .hidden = 9,
                         .vocabulary = VOCABULARY,
                         .heads = 2,
                         .kv_heads = 2,
                         .batch = BATCH,
                         .context = LENGTH};
    check_model(config);
    config.is_llama = true;
    config.width = 8;
    config.kv_heads = 1;
    check_model(config);
    return 0;
}
