#include "settings.h"

#include <getopt.h>
#include <inttypes.h>

#include "flags.h"

enum { HIDDEN_STEP = 32 }; /* a Llama's hidden size is rounded up to this */

static const settings defaults = {
    .model = {.layers = 3, .heads = 4, .width = 128, .vocabulary = BYTE_VALUES, .batch = 8, .context = 64},
    .steps = 1200,
    .sample = 400,
    .seed = 1,
    .learning_rate = 1.5e-3,
    .path = "/usr/share/games/fortunes/computers"};

/* A flag that takes a whole number. The limits keep every size that follows from them within 64 bits. */
typedef struct {
    const char *name, *meaning;
    size_t offset;
    int64_t least, most;
} count_flag;

static const count_flag counts[] = {
    {"layers", "transformer blocks", offsetof(settings, model.layers), 1, 1 << 8},
    {"heads", "attention heads, which must divide the width", offsetof(settings, model.heads), 1, 1 << 14},
    {"kv-heads", "heads of keys and values; 0 for as many, or in a Llama for half (for odd heads, 1)",
     offsetof(settings, model.kv_heads), 0, 1 << 14},
    {"width", "the size of an embedding", offsetof(settings, model.width), 1, 1 << 14},
    {"hidden", "the size of a block's hidden layer; 0 for 4 widths, or in a Llama for 8/3",
     offsetof(settings, model.hidden), 0, 1 << 16},
    {"vocabulary", "tokens, of which the text uses the first 256", offsetof(settings, model.vocabulary), BYTE_VALUES,
     1 << 20},
    {"context", "bytes in a sequence", offsetof(settings, model.context), 1, 1 << 17},
    {"batch", "sequences in a step", offsetof(settings, model.batch), 1, 1 << 14},
    {"steps", "steps of training", offsetof(settings, steps), 1, INT32_MAX},
    {"sample", "bytes to write afterwards", offsetof(settings, sample), 0, 1 << 20},
    {"seed", "for the weights, the batches and the sample", offsetof(settings, seed), 0, INT64_MAX},
};

enum { COUNTS = sizeof counts / sizeof *counts, LEARNING_RATE = COUNTS, MATH, LLAMA, BF16, HELP, FLAGS };

static int64_t *field(settings *of, const count_flag *flag)
{
    return (int64_t *)((char *)of + flag->offset);
}

static _Noreturn void print_help(const char *program)
{
    settings shown = defaults;
    printf("usage: %s [options] [text file, by default %s]\nTrains a GPT-2 or a Llama on the bytes of a text.\n\n",
           program, shown.path);
    for (const count_flag *flag = counts; flag < counts + COUNTS; flag++)
        printf("  --%-14s %s (%" PRId64 ")\n", flag->name, flag->meaning, *field(&shown, flag));
    printf("  --%-14s at its peak (%g)\n", "learning-rate", shown.learning_rate);
    printf("  --%-14s the precision of products: default, bf16 or fast\n", "math");
    printf("  --%-14s RMS norm, rotary positions, SwiGLU and shared heads of keys\n", "llama");
    printf("  --%-14s mixed precision, which pays on a CPU with bf16 instructions\n\n", "bf16");
    puts("GPT-2 124M: --layers 12 --heads 12 --width 768 --vocabulary 50257 --context 1024 --batch 1 "
         "--learning-rate 3e-4");
    puts("SmolLM2-135M: --llama --layers 30 --heads 9 --kv-heads 3 --width 576 --vocabulary 49152 --context 1024 "
         "--batch 1 --learning-rate 3e-4");
    exit(EXIT_SUCCESS);
}

static double parse_learning_rate(const char *text)
{
    char *rest = NULL;
    const double value = strtod(text, &rest);
    if (*rest || !(value > 0 && value <= 1))
        die("--learning-rate is '%s', not a number above 0 and up to 1", text);
    return value;
}

/* Chooses the sizes that were left at 0, and checks the rest. */
static void complete(gpt_config *c)
{
    if (!c->hidden)
        c->hidden = c->is_llama ? (8 * c->width / 3 + HIDDEN_STEP - 1) / HIDDEN_STEP * HIDDEN_STEP : 4 * c->width;
    if (!c->kv_heads && c->is_llama)
        c->kv_heads = c->heads % 2 == 0 ? c->heads / 2 : 1;
    if (!c->kv_heads)
        c->kv_heads = c->heads;
    if (c->width % c->heads != 0)
        die("--heads is %" PRId64 ", which does not divide --width, %" PRId64, c->heads, c->width);
    if (c->heads % c->kv_heads != 0)
        die("--kv-heads is %" PRId64 ", which does not divide --heads, %" PRId64, c->kv_heads, c->heads);
}

settings settings_parse(int argc, char **argv)
{
    struct option flags[FLAGS + 1] = {[LEARNING_RATE] = {"learning-rate", required_argument, NULL, LEARNING_RATE},
                                      [MATH] = {"math", required_argument, NULL, MATH},
                                      [LLAMA] = {"llama", no_argument, NULL, LLAMA},
                                      [BF16] = {"bf16", no_argument, NULL, BF16},
                                      [HELP] = {"help", no_argument, NULL, HELP}};
    for (int i = 0; i < COUNTS; i++)
        flags[i] = (struct option){counts[i].name, required_argument, NULL, i};

    settings chosen = defaults;
    for (int flag; (flag = getopt_long(argc, argv, "", flags, NULL)) != -1;) {
        if (flag < COUNTS)
            *field(&chosen, &counts[flag]) =
                parse_count(counts[flag].name, optarg, counts[flag].least, counts[flag].most);
        else if (flag == LEARNING_RATE)
            chosen.learning_rate = parse_learning_rate(optarg);
        else if (flag == MATH)
            chosen.model.math = parse_math(optarg);
        else if (flag == LLAMA)
            chosen.model.is_llama = true;
        else if (flag == BF16)
            chosen.model.is_mixed = true;
        else if (flag == HELP)
            print_help(argv[0]);
        else
            die("see --help");
    }
    if (argc - optind > 1)
        die("one text at a time, but there is '%s' after '%s'", argv[optind + 1], argv[optind]);
    if (optind < argc)
        chosen.path = argv[optind];
    complete(&chosen.model);
    return chosen;
}
