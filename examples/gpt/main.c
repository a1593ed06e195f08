/* Trains a model on the bytes of a text, writes a sample, and measures the loss on the part that it has not seen. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

#include "adamw.h"
#include "common.h"
#include "settings.h"

enum {
    HELD_OUT_SHARE = 10, /* the last tenth of the text is for validation */
    MAX_VALIDATION_BYTES = 1 << 15,
    WARM_UP_SHARE = 10,
    REPORTS = 10
};

static const double temperature = 0.7;
static const double max_gradient_norm = 0.5; /* of each block. Unclipped, an early spike can stall a run for good */

typedef struct {
    const uint8_t *bytes;
    int64_t size;
} text;

typedef struct {
    settings chosen;
    dnnb_stream *stream;
    gpt *model;
    int32_t *tokens, *targets; /* [batch, context] */
    uint64_t random;
} trainer;

static text map_text(const char *path, int64_t context)
{
    struct stat status;
    const int file = open(path, O_RDONLY | O_NONBLOCK);
    if (file < 0 || fstat(file, &status) != 0)
        die("cannot read %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        die("%s is not a regular file", path);
    if (status.st_size == 0)
        die("%s is empty", path);
    const int64_t size = status.st_size, least = HELD_OUT_SHARE * (context + 1);
    if (size < least)
        die("%s is too short: it has %" PRId64 " bytes, and --context %" PRId64 " needs %" PRId64, path, size, context,
            least);
    const void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED)
        die("cannot map %s: %s", path, strerror(errno));
    close(file);
    return (text){bytes, size};
}

/* Each byte's target is the one after it. */
static void set_sequence(trainer *s, int64_t row, const uint8_t *bytes)
{
    const int64_t context = s->chosen.model.context;
    for (int64_t i = 0; i < context; i++) {
        s->tokens[row * context + i] = bytes[i];
        s->targets[row * context + i] = bytes[i + 1];
    }
}

/* A straight line up to the peak, and another down towards 0. */
static double learning_rate(const settings *chosen, int64_t step)
{
    const int64_t warm_up = chosen->steps / WARM_UP_SHARE;
    return chosen->learning_rate * fmin((double)step / (double)(warm_up + 1),
                                        (double)(chosen->steps - step + 1) / (double)(chosen->steps - warm_up));
}

static void train(trainer *s, text from)
{
    const int64_t steps = s->chosen.steps, batch = s->chosen.model.batch, context = s->chosen.model.context;
    adamw optimiser = adamw_create(s->model, s->stream);
    optimiser.options.max_norm = max_gradient_norm;
    double total = 0, start = seconds();
    for (int64_t step = 1, reported = 0; step <= steps; step++) {
        for (int64_t row = 0; row < batch; row++)
            set_sequence(s, row, from.bytes + (int64_t)(random_uniform(&s->random) * (double)(from.size - context)));
        gpt_forward(s->model, s->tokens, batch, context);
        total += adamw_step(&optimiser, s->targets, learning_rate(&s->chosen, step));
        if (!isfinite(total))
            die("the loss is %g at step %" PRId64 "; try a lower --learning-rate", total, step);

        if (step * REPORTS / steps > reported * REPORTS / steps) {
            const double count = (double)(step - reported), now = seconds();
            printf("step %" PRId64 "/%" PRId64 "   loss %.3f   %.1f ms a step\n", step, steps, total / count,
                   1e3 * (now - start) / count);
            fflush(stdout);
            total = 0, start = now, reported = step;
        }
    }
    adamw_destroy(&optimiser);
}

static int32_t draw_byte(const real *logits, uint64_t *random)
{
    /* The largest logit after Gumbel noise is a draw from their softmax. */
    int32_t best = 0;
    double best_score = -INFINITY;
    for (int32_t byte = 0; byte < BYTE_VALUES; byte++) {
        const double score = logits[byte] / temperature - log(-log(random_uniform(random)));
        if (score > best_score)
            best = byte, best_score = score;
    }
    return best;
}

/* A model can write any byte, and a terminal would obey some of them, so only printable characters of UTF-8 go out. */
static void show_byte(char byte, mbstate_t *decoder)
{
    wchar_t character = L'?';
    const size_t used = mbrtowc(&character, &byte, 1, decoder);
    const bool unfinished = used == (size_t)-2, invalid = used == (size_t)-1;
    if (invalid)
        *decoder = (mbstate_t){0};
    if (unfinished || character == L'\r')
        return;
    printf("%lc", iswprint(character) || character == L'\n' || character == L'\t' ? (wint_t)character : L'?');
    fflush(stdout);
}

static void write_sample(trainer *s)
{
    const int64_t count = s->chosen.sample, context = s->chosen.model.context;
    int32_t *written = allocate(count + 1, sizeof *written);
    written[0] = '\n';
    mbstate_t decoder = {0};
    setlocale(LC_CTYPE, "C.UTF-8");
    puts("sample:");
    for (int64_t end = 1; end <= count; end++) {
        const int64_t length = end < context ? end : context;
        gpt_forward(s->model, written + end - length, 1, length);
        written[end] = draw_byte(gpt_next_logits(s->model), &s->random);
        show_byte((char)written[end], &decoder);
    }
    puts("\n");
    free(written);
}

/* In nats per byte, over sequences that are spread evenly through the text. */
static double validate(trainer *s, text on)
{
    const int64_t context = s->chosen.model.context, available = (on.size - 1) / context;
    const int64_t wanted = (MAX_VALIDATION_BYTES + context - 1) / context;
    const int64_t sequences = available < wanted ? available : wanted;
    double total = 0;
    for (int64_t done = 0; done < sequences;) {
        int64_t rows = 0;
        for (; rows < s->chosen.model.batch && done < sequences; rows++, done++)
            set_sequence(s, rows, on.bytes + done * available / sequences * context);
        gpt_forward(s->model, s->tokens, rows, context);
        total += (double)rows * gpt_loss(s->model, s->targets);
    }
    return total / (double)sequences;
}

int main(int argc, char **argv)
{
    trainer s = {.chosen = settings_parse(argc, argv)};
    const gpt_config config = s.chosen.model;
    const text all = map_text(s.chosen.path, config.context);
    const int64_t held_out = all.size / HELD_OUT_SHARE, seen = all.size - held_out;

    s.random = (uint64_t)s.chosen.seed;
    check(dnnb_stream_create(&s.stream, DNNB_CPU, 0));
    s.model = gpt_create(config, s.stream, (uint64_t)s.chosen.seed);
    s.tokens = allocate(config.batch * config.context, sizeof *s.tokens);
    s.targets = allocate(config.batch * config.context, sizeof *s.targets);
    printf("dnnb %s (%s): training a %s of %" PRId64 " parameters%s on %" PRId64 " bytes of %s\n",
           dnnb_version_string(), dnnb_isa(), config.is_llama ? "Llama" : "GPT-2", gpt_parameters_of(s.model)->elements,
           config.is_mixed ? " in mixed precision" : "", seen, s.chosen.path);
    fflush(stdout);

    train(&s, (text){all.bytes, seen});
    if (s.chosen.sample > 0)
        write_sample(&s);
    printf("validation loss %.2f\n", validate(&s, (text){all.bytes + seen, held_out}));

    gpt_destroy(s.model);
    dnnb_stream_destroy(s.stream);
    free(s.tokens);
    free(s.targets);
    munmap((void *)all.bytes, all.size);
    return EXIT_SUCCESS;
}
