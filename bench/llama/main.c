/* dnnb's side of python/llama.py. It takes the example's flags and writes the model's parameters out, for the other
   sides to start from. Then for each line of input it takes a step and prints the loss. */
#include "common.h"
#include "gpt/adamw.h"
#include "gpt/settings.h"

static void write_parameters(const gpt_parameters *all)
{
    printf("%s %lld\n", dnnb_isa(), (long long)all->elements);
    for (const gpt_tensor *t = all->tensors; t < all->tensors + all->count; t++)
        if (fwrite(t->value, dnnb_desc_span(t->desc), 1, stdout) != 1)
            die("cannot write the parameters");
    fflush(stdout);
}

int main(int argc, char **argv)
{
    const settings chosen = settings_parse(argc, argv);
    const gpt_config config = chosen.model;
    dnnb_stream *stream = NULL;
    check(dnnb_stream_create(&stream, DNNB_CPU, 0));
    gpt *model = gpt_create(config, stream, (uint64_t)chosen.seed);
    adamw optimiser = adamw_create(model, stream);
    write_parameters(gpt_parameters_of(model));

    const int64_t count = config.batch * config.context;
    int32_t *tokens = allocate(count + 1, sizeof *tokens);
    for (int64_t i = 0; i <= count; i++)
        tokens[i] = (int32_t)(i * i % config.vocabulary);
    while (getchar() != EOF) {
        gpt_forward(model, tokens, config.batch, config.context);
        printf("%.9g\n", adamw_step(&optimiser, tokens + 1, chosen.learning_rate));
        fflush(stdout);
    }

    free(tokens);
    adamw_destroy(&optimiser);
    gpt_destroy(model);
    dnnb_stream_destroy(stream);
    return EXIT_SUCCESS;
}
