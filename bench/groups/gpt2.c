/* A whole training step of GPT-2 124M, with the example's model. Both sides start from the same parameters, and must
   agree on the loss after an update, which depends on backward and on the optimiser too. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "operands/training.h"

enum { STEP = 1, MAX_SIZE = 1 << 16, GLIBC_MMAP_MAX = 65536 };

/* In the order of --gpt2's. */
typedef struct {
    int64_t batch, context, layers, heads, width, vocabulary;
} model_size;

static const model_size sizes[] = {{4, 64, 12, 12, 768, 50257}, {1, 1024, 12, 12, 768, 50257}};

static gpt_config config_of(model_size size)
{
    return (gpt_config){.layers = size.layers,
                        .width = size.width,
                        .hidden = 4 * size.width,
                        .vocabulary = size.vocabulary,
                        .heads = size.heads,
                        .kv_heads = size.heads,
                        .batch = size.batch,
                        .context = size.context};
}

static void release_training(void *object)
{
    training *t = object;
    adamw_destroy(&t->optimiser);
    gpt_destroy(t->model);
}

static training *new_training(gpt_config config, dnnb_stream *stream)
{
    training *t = scoped_alloc(sizeof *t);
    *t = (training){.config = config,
                    .learning_rate = 1e-4,
                    .tokens = tensor_zeros(DNNB_S32, SHAPE(config.batch, config.context), NULL),
                    .targets = tensor_zeros(DNNB_S32, SHAPE(config.batch, config.context), NULL),
                    .loss = tensor_f32(0, NULL),
                    .model = gpt_create(config, stream, 1)};
    t->optimiser = adamw_create(t->model, stream);
    defer(release_training, t);
    for (int64_t i = 0; i < config.batch * config.context; i++) {
        ((int32_t *)t->tokens.data)[i] = (int32_t)(i * i % config.vocabulary);
        ((int32_t *)t->targets.data)[i] = (int32_t)((i + 1) * (i + 1) % config.vocabulary);
    }
    return t;
}

static void step(training *t)
{
    gpt_forward(t->model, t->tokens.data, t->config.batch, t->config.context);
    *(float *)t->loss.data = adamw_step(&t->optimiser, t->targets.data, t->learning_rate);
}

static void run_dnnb(const contender *self)
{
    step(self->state);
}

static void run_pytorch(const contender *self)
{
    if (WITH_PYTORCH)
        pytorch_trainer_step(self->state);
}

static void compete(gpt_config c)
{
    contender *own = case_add_dnnb("dnnb", DNNB_ROUTE_AUTO, run_dnnb, NULL);
    training *t = own->state = new_training(c, own->stream);
    if (WITH_PYTORCH)
        run_pytorch(case_add("pytorch", run_pytorch, pytorch_trainer_new(t)));
    run_dnnb(own);

    /* Six for each weight of a product, and attention as the transformer group counts it. */
    const double tokens = (double)(c.batch * c.context), width = (double)c.width, layers = (double)c.layers;
    const double flops =
        tokens * width * (6 * (12 * layers * width + (double)c.vocabulary) + 7 * layers * (double)c.context);
    case_flops(flops);
    case_tag(STEP);
    case_result(t->loss, c.vocabulary);
    case_add_peak(flops);
    case_run();
}

/* A line of /proc/self/status, which counts KiB. */
static double status_mebibytes(const char *name)
{
    FILE *status = fopen("/proc/self/status", "r");
    for (char line[256]; status && fgets(line, sizeof line, status);)
        if (strncmp(line, name, strlen(name)) == 0) {
            fclose(status);
            return strtod(line + strlen(name), NULL) / 1024;
        }
    fail("cannot read %s from /proc/self/status", name);
}

/* Makes Linux forget the peak so far, and returns what is resident now. */
static double start_watching(void)
{
    FILE *control = fopen("/proc/self/clear_refs", "w");
    if (!control || (fputs("5", control) < 0) | fclose(control))
        fail("cannot reset the peak of resident memory through /proc/self/clear_refs");
    return status_mebibytes("VmRSS:");
}

/* While times are taken malloc keeps what is freed, and the holes would count against a side that frees much. */
static void return_freed_memory(bool at_once)
{
#ifdef __GLIBC__
    mallopt(M_MMAP_MAX, at_once ? GLIBC_MMAP_MAX : 0);
    malloc_trim(0);
#endif
    (void)at_once;
}

/* How far resident memory rises as each side makes its model and optimiser and takes a step. */
static void report_memory(gpt_config c)
{
    return_freed_memory(true);
    double before = start_watching();
    training *t = new_training(c, scoped_stream());
    step(t);
    const double own = status_mebibytes("VmHWM:") - before;
    if (WITH_PYTORCH) {
        before = start_watching();
        pytorch_trainer_step(pytorch_trainer_new(t));
        const double peer = status_mebibytes("VmHWM:") - before;
        printf("\n  memory at %" PRId64 "x%" PRId64 " tokens: a peak of %.0f MiB against PyTorch's %.0f MiB\n", c.batch,
               c.context, own, peer);
    } else {
        printf("\n  memory at %" PRId64 "x%" PRId64 " tokens: a peak of %.0f MiB\n", c.batch, c.context, own);
    }
    release_all();
    return_freed_memory(false);
}

static bool begin(const char *what, gpt_config c)
{
    return case_begin("gpt2/%s/%" PRId64 "x%" PRId64 "/%" PRId64 "-layers-of-%" PRId64, what, c.batch, c.context,
                      c.layers, c.width);
}

static void run_sizes(const model_size *each, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (begin("memory", config_of(each[i])))
            report_memory(config_of(each[i]));
    for (size_t i = 0; i < count; i++)
        if (begin("step", config_of(each[i])))
            compete(config_of(each[i]));
}

static void run_cases(void)
{
    run_sizes(sizes, COUNT(sizes));
}

static bool run_shape(const char *text)
{
    int64_t n[] = {0, 0, sizes[0].layers, sizes[0].heads, sizes[0].width, sizes[0].vocabulary};
    const int given = parse_sizes(&text, COUNT(n), n);
    if (*text || (given != 2 && given != COUNT(n)) || n[4] % n[3] != 0)
        return false;
    for (size_t i = 0; i < COUNT(n); i++)
        if (n[i] > MAX_SIZE)
            fail("--gpt2 has a size of %" PRId64 ", above %d", n[i], MAX_SIZE);
    run_sizes(&(model_size){n[0], n[1], n[2], n[3], n[4], n[5]}, 1);
    return true;
}

static const summary summaries[] = {{"a training step against PyTorch", STEP, {"pytorch"}}};

REGISTER_GROUP(.name = "gpt2", .position = 90, .on_request = true, .run_cases = run_cases, .summaries = summaries,
               .summary_count = COUNT(summaries), .shape_syntax = "BATCH,TOKENS[,LAYERS,HEADS,WIDTH,VOCABULARY]",
               .run_shape = run_shape)
