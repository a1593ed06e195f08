#include "adamw.h"

#include "common.h"
#include "layers.h"

adamw adamw_create(gpt *model, dnnb_stream *stream)
{
    const gpt_parameters *all = gpt_parameters_of(model);
    adamw optimiser = {.model = model,
                       .stream = stream,
                       .options = DNNB_ADAMW_OPTIONS_INIT,
                       .gradients = allocate(all->count, sizeof(dnnb_input)),
                       .values = allocate(all->count, sizeof(dnnb_output)),
                       .means = allocate(all->count, sizeof(dnnb_output)),
                       .squares = allocate(all->count, sizeof(dnnb_output))};
    optimiser.options.beta2 = 0.99;
    optimiser.options.weight_decay = 0.1;
    for (int i = 0; i < all->count; i++) {
        const tensor t = all->tensors[i];
        optimiser.gradients[i] = gradient_in(t);
        optimiser.values[i] = value_out(t);
        optimiser.means[i] = dnnb_out(t.desc, gpt_allocate(dnnb_desc_span(t.desc)));
        optimiser.squares[i] = dnnb_out(t.desc, gpt_allocate(dnnb_desc_span(t.desc)));
    }
    return optimiser;
}

void adamw_destroy(adamw *optimiser)
{
    for (int i = 0; i < gpt_parameters_of(optimiser->model)->count; i++) {
        free(optimiser->means[i].data);
        free(optimiser->squares[i].data);
    }
    free(optimiser->gradients);
    free(optimiser->values);
    free(optimiser->means);
    free(optimiser->squares);
}

static void update(void *context, int first, int count)
{
    const adamw *o = context;
    check(dnnb_adamw_step(o->stream, &o->options, count, o->gradients + first, o->values + first, o->means + first,
                          o->squares + first, NULL, NULL));
}

real adamw_step(adamw *optimiser, const int32_t *targets, double learning_rate)
{
    optimiser->options.learning_rate = learning_rate;
    const real loss = gpt_backward(optimiser->model, targets, update, optimiser);
    optimiser->options.step++;
    return loss;
}
