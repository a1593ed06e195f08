/* Deals out the seeds, and carries on after a worker fails, crashes or hangs. */
#include <signal.h>
#include <sys/wait.h>

#include "campaign.h"

enum {
    /* Enough to repay starting a process, and to fill a stream's caches with what other cases left. */
    MAX_BATCH_CASES = 200,
    PROGRESS_LINES = 10,
    MIN_CASES_PER_PROGRESS_LINE = 5000
};

typedef struct {
    const campaign_options *options;
    results all;
    int64_t cases, batches, next_batch, cases_done;
} campaign;

/* Batches go round the configurations a whole number of times, so that each gets the same share. */
static int64_t batch_count(int64_t cases, int configurations)
{
    const int64_t cases_per_round = (int64_t)configurations * MAX_BATCH_CASES;
    const int64_t batches = (cases + cases_per_round - 1) / cases_per_round * configurations;
    return batches < cases ? batches : cases;
}

static int64_t batch_start(const campaign *c, int64_t batch)
{
    const int64_t longer = c->cases % c->batches;
    return c->options->first_seed + batch * (c->cases / c->batches) + (batch < longer ? batch : longer);
}

static void start_next_batch(campaign *c, worker *w)
{
    const int64_t batch = c->next_batch++;
    worker_start(w, c->options, &c->all.configurations[batch % c->all.count], batch_start(c, batch),
                 batch_start(c, batch + 1));
}

static void print_failure(const campaign *c, const worker *w, int64_t seed, int status)
{
    printf("\nFAILED: seed %" PRId64 " on oneDNN %s, in a process that began at seed %" PRId64 "\n", seed,
           w->where->found.onednn_version, w->first_seed);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        printf("The case hung for %d s.\n", c->options->timeout);
    else if (WIFSIGNALED(status))
        printf("The process crashed: %s.\n", strsignal(WTERMSIG(status)));
    else if (!w->shared->check_failed)
        printf("The process exited with status %d.\n", WEXITSTATUS(status));
    printf("%sRepeat: ", w->shared->report);
    print_environment(w->where);
    printf("%s --case %" PRId64 "\n", c->options->program, seed);
}

static void count_cases(campaign *c, int64_t cases)
{
    const int64_t step = c->cases / PROGRESS_LINES, before = c->cases_done;
    c->cases_done += cases;
    if (step >= MIN_CASES_PER_PROGRESS_LINE && c->cases_done / step > before / step)
        printf("%" PRId64 "%% done\n", 100 * c->cases_done / c->cases);
}

/* Takes the results of a worker that has ended. If it failed, a new process gets the rest of its batch. */
static void collect(campaign *c, worker *w, int status)
{
    tally *tallies = c->all.tallies[w->where - c->all.configurations];
    for (int i = 0; i < MAX_OPERATIONS; i++)
        tally_add(&tallies[i], w->shared->tallies[i]);
    w->process = 0;

    const int64_t end = w->shared->end_seed;
    const bool finished = w->shared->seed == end;
    const int64_t last = finished ? end - 1 : w->shared->seed; /* a failure on the way out counts against the last */
    if (status != 0 || !finished) {
        print_failure(c, w, last, status);
        tallies[operation_index(last)].failures++;
    }
    count_cases(c, last + 1 - w->first_seed);
    if (last + 1 < end)
        worker_start(w, c->options, w->where, last + 1, end);
}

/* Gives each idle worker a batch, and returns whether any is at work. */
static bool keep_busy(campaign *c, worker *workers)
{
    bool busy = false;
    for (worker *w = workers; w < workers + c->options->jobs; w++) {
        if (!w->process && c->next_batch < c->batches)
            start_next_batch(c, w);
        busy = busy || w->process;
    }
    return busy;
}

bool supervise(const campaign_options *options)
{
    campaign c = {.options = options, .cases = (options->calls + CALLS_PER_CASE - 1) / CALLS_PER_CASE};
    c.all.configurations = list_configurations(options, &c.all.count);
    c.all.tallies = scratch_new((size_t)c.all.count * sizeof *c.all.tallies, NULL);
    c.batches = batch_count(c.cases, c.all.count);
    printf("Seeds %" PRId64 " to %" PRId64 "\n", options->first_seed, options->first_seed + c.cases - 1);
    if (c.cases < c.all.count)
        printf("It takes %d calls to reach every version and level.\n", c.all.count * CALLS_PER_CASE);

    worker *workers = SCRATCH(worker, options->jobs);
    for (int i = 0; i < options->jobs; i++)
        workers[i] = worker_new();
    while (keep_busy(&c, workers)) {
        int status = 0;
        fflush(stdout);
        const pid_t ended = wait(&status);
        CHECK(ended > 0);
        for (int i = 0; i < options->jobs; i++)
            if (workers[i].process == ended)
                collect(&c, &workers[i], status);
    }
    for (int i = 0; i < options->jobs; i++)
        worker_destroy(&workers[i]);

    const bool passed = print_summary(&c.all);
    scratch_release();
    return passed;
}
