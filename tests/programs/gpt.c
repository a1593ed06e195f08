/* The example's GPT-2, built in double: every parameter's gradient against central differences, and AdamW against its
   definition. */
#include "gpt/adamw.h"
#include "support/support.h"

enum { BATCH = 2, LENGTH = 5, VOCABULARY = 7 };

/* Truncation costs about STEP^2 and rounding about 1e-16 / STEP, each times a modest factor. */
static const double STEP = 1e-5, TOLERANCE = 1e-7;

static int32_t tokens[BATCH * LENGTH], targets[BATCH * LENGTH];

static double loss_at(gpt *model, int64_t batch, int64_t length)
{
    gpt_forward(model, tokens, batch, length);
    return gpt_loss(model, targets);
}

static void check_gradients(gpt *model, int64_t batch, int64_t length)
{
    const gpt_parameters *all = gpt_parameters_of(model);
    loss_at(model, batch, length);
    gpt_backward(model, targets);
    for (int64_t i = 0; i < all->count; i++) {
        const double value = all->values[i];
        all->values[i] = value + STEP;
        const double above = loss_at(model, batch, length);
        all->values[i] = value - STEP;
        const double slope = (above - loss_at(model, batch, length)) / (2 * STEP);
        all->values[i] = value;
        CHECK_THAT(fabs(all->gradients[i] - slope) <= TOLERANCE, "parameter %" PRId64 " has gradient %g and slope %g",
                   i, all->gradients[i], slope);
    }
}

/* While a gradient g stays the same, the corrected averages are g and g^2. */
static void check_adamw(const gpt_parameters *all)
{
    const double rate = 0.01;
    double *expected = scratch_copy(all->values, all->count * sizeof(double));
    adamw optimiser = adamw_create(all);
    for (int step = 0; step < 3; step++) {
        adamw_step(&optimiser, all, rate);
        for (int64_t i = 0; i < all->count; i++) {
            const double g = all->gradients[i];
            expected[i] -= rate * (optimiser.weight_decay * expected[i] + g / (fabs(g) + optimiser.epsilon));
            CHECK(fabs(all->values[i] - expected[i]) <= 32 * roundoff(DNNB_F64));
        }
    }
    adamw_destroy(&optimiser);
}

int main(void)
{
    uint64_t random = 1;
    const gpt_config config = {
        .layers = 2, .heads = 2, .width = 6, .vocabulary = VOCABULARY, .batch = BATCH, .context = LENGTH};
    gpt *model = gpt_create(config, NULL, &random);
    const gpt_parameters *all = gpt_parameters_of(model);
    random_seed(1);
    /* A fresh model is nearly linear, which would hide mistakes. */
    for (int64_t i = 0; i < all->count; i++)
        all->values[i] += random_real(-0.5, 0.5);
    for (int i = 0; i < BATCH * LENGTH; i++) {
        tokens[i] = (int32_t)random_int(0, VOCABULARY - 1);
        targets[i] = (int32_t)random_int(0, VOCABULARY - 1);
    }
    check_gradients(model, BATCH, LENGTH);
    check_gradients(model, 1, LENGTH - 2); /* nothing of the larger pass may linger */
    check_adamw(all);
    gpt_destroy(model);
    scratch_release();
    return 0;
}
