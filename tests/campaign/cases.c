/* Draws cases from their seeds, runs them and checks the results. */
#include <dlfcn.h>
#include <oneapi/dnnl/dnnl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "campaign.h"
#include "operations/campaign.h"

enum { MAX_TEAM = 64, SUITE_CASES_PER_ROUND = 8, SUITE_CASES_PER_LARGE_CALL = 4 };

/* One reference serves all the calls of a case, and each has a team of its own. Only dnnb's kernels scale their
   factors, so under DNNB_MATH_FAST and DNNB_MATH_INT8 they get the spare calls. */
static dnnb_route route_at(int turn, dnnb_math math)
{
    static const dnnb_route each[] = {DNNB_ROUTE_OWN, DNNB_ROUTE_AUTO, DNNB_ROUTE_ONEDNN};
    if (turn < COUNT(each))
        return each[turn];
    return math == DNNB_MATH_FAST || math == DNNB_MATH_INT8 ? DNNB_ROUTE_OWN : DNNB_ROUTE_ONEDNN;
}

static progress *shared;

typedef struct {
    int index; /* in operations() */
    bool is_from_suite;
} case_source;

/* Seeds come in rounds. First each campaign draw takes as many in a row as its weight. The last few go to the suite's
   draws, of all the operations in turn. */
static case_source source_of(int64_t seed)
{
    int64_t weights = 0, count = 0;
    for (const operation *op = operations(); op; op = op->next, count++)
        weights += op->campaign.weight;
    CHECK(count > 0 && count <= MAX_OPERATIONS);
    const int64_t round = seed / (weights + SUITE_CASES_PER_ROUND);
    int64_t turn = seed % (weights + SUITE_CASES_PER_ROUND);
    int index = 0;
    for (const operation *op = operations(); op; op = op->next, index++) {
        if (turn < op->campaign.weight)
            return (case_source){.index = index};
        turn -= op->campaign.weight;
    }
    return (case_source){.index = (int)((round * SUITE_CASES_PER_ROUND + turn) % count), .is_from_suite = true};
}

int operation_index(int64_t seed)
{
    return source_of(seed).index;
}

static const operation *operation_at(int index)
{
    const operation *op = operations();
    while (index-- > 0)
        op = op->next;
    return op;
}

/* Large teams are rarer, as starting their threads costs more than most calls. */
static int random_team(void)
{
    return (int)(one_in(8) ? random_log_int(9, MAX_TEAM) : random_int(1, 8));
}

static void set_report(const char *text)
{
    snprintf(shared->report, sizeof shared->report, "%s", text);
}

static void run_call(const test_call *call, dnnb_stream *stream, dnnb_route route, tally *counts)
{
    const int threads = random_team();
    CHECK_OK(dnnb_stream_set_route(stream, route));
    CHECK_OK(dnnb_stream_set_threads(stream, threads));
    note("route %s, team of %d", route_name(route), threads);
    set_report(notes_text());
    counts->calls++;
    check_call(call, stream);

    const bool on_onednn = ran_on_onednn(stream);
    CHECK_THAT(!on_onednn || route != DNNB_ROUTE_OWN, "DNNB_ROUTE_OWN ran %s", dnnb_stream_last_kernel(stream));
    counts->on_onednn += on_onednn;
    counts->automatic_on_onednn += on_onednn && route == DNNB_ROUTE_AUTO;
    counts->on_own += !on_onednn;
    counts->scaled += strstr(dnnb_stream_last_kernel(stream), "_scaled") != NULL;
    counts->int8 += ran_kernel(stream, "gemm_int8");
}

static test_call draw_as_suite(const operation *op, int64_t seed)
{
    style_draw(seed);
    const test_call call = op->draw(one_in(SUITE_CASES_PER_LARGE_CALL) ? LARGE_CALL : SMALL_CALL);
    style_reset();
    return call;
}

static void run_case(int64_t seed, dnnb_stream *stream)
{
    const case_source source = source_of(seed);
    const operation *op = operation_at(source.index);
    notes_clear();
    note("%s", op->name);
    set_report(notes_text());
    const dnnb_math math = campaign_begin_case(seed, op->has_packed_weights);
    note("math %s", (const char *[]){"default", "bf16", "fast", "int8"}[math]);
    CHECK_OK(dnnb_stream_set_math(stream, math));
    references_allow(math);
    const test_call call = call_ready(source.is_from_suite ? draw_as_suite(op, seed) : op->campaign.draw());
    for (int turn = 0; turn < CALLS_PER_CASE; turn++)
        run_call(&call, stream, route_at(turn, math), &shared->tallies[source.index]);
    scratch_release();
}

static identity identify(void)
{
    const dnnl_version_t *version = dnnl_version();
    identity found = {.onednn_isa = (unsigned)dnnl_get_effective_cpu_isa()};
    snprintf(found.onednn_version, NAME_BYTES, "%d.%d.%d", version->major, version->minor, version->patch);
    snprintf(found.dnnb_isa, NAME_BYTES, "%s", dnnb_isa());
    return found;
}

/* The loader only warns of a preload that it cannot use, which would leave the linked oneDNN in another's name. */
static void check_preload(const char *library)
{
    void *loaded = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    void *version = loaded ? dlsym(loaded, ONEDNN_STEM "_version") : NULL;
    CHECK_THAT(version && version == dlsym(dlopen(NULL, RTLD_LAZY), ONEDNN_STEM "_version"),
               "%s is not a oneDNN library that can be preloaded", library);
}

/* A wrong call may have spoilt the process, so the next case gets a new one. */
static void end_with_report(const char *report)
{
    set_report(report);
    shared->check_failed = true;
    _exit(EXIT_FAILURE);
}

void run_batch(int file)
{
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    CHECK(shared != MAP_FAILED);
    check_set_handler(end_with_report);
    alarm((unsigned)shared->timeout);
    if (shared->preloaded)
        check_preload(getenv("LD_PRELOAD"));
    shared->found = identify();

    dnnb_stream *stream = NULL;
    CHECK_OK(dnnb_stream_create(&stream, DNNB_CPU, 0));
    for (; shared->seed < shared->end_seed; shared->seed++) {
        alarm((unsigned)shared->timeout);
        run_case(shared->seed, stream);
    }
    dnnb_stream_destroy(stream);
}

void repeat_case(int64_t seed)
{
    static progress unshared;
    shared = &unshared;
    notes_print_on_crash();
    const identity found = identify();
    dnnb_stream *stream = NULL;
    CHECK_OK(dnnb_stream_create(&stream, DNNB_CPU, 0));
    run_case(seed, stream);
    dnnb_stream_destroy(stream);
    printf("%sSeed %" PRId64 " passed on oneDNN %s.\n", notes_text(), seed, found.onednn_version);
}
