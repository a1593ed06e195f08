#include "timing.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 25, MIN_TURNS = 5, MIN_TURNS_OVER_BUDGET = 3 };

/* Waking threads and refilling caches take well under 1% of a call this long, so it needs no warm-up. */
static const double LONG_CALL_SECONDS = 0.03;
/* The batch that estimates a call's time is this long, to be far above the clock's step. */
static const double PROBE_SECONDS = 2e-4;

typedef struct {
    bool warm_up;
    int64_t calls; /* in a turn */
    int turns, taken;
    double seconds[ROUNDS]; /* per call, in each turn */
} schedule;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static double take_turn(const contender *who, const lockstep *processes, bool warm_up, int64_t calls)
{
    /* Idle OpenMP threads spin for a while, and would take cores from another pool. */
    if (who->own_threads)
        omp_pause_resource_all(omp_pause_soft);
    if (who->chill)
        who->chill(who);
    else if (warm_up)
        who->run(who);

    if (processes)
        processes->start_together();
    const double start = now();
    for (int64_t i = 0; i < calls; i++)
        who->run(who);
    const double seconds = (now() - start) / (double)calls;
    return processes ? processes->slowest(seconds) : seconds;
}

static schedule plan(const contender *who, const lockstep *processes, double budget)
{
    double call = take_turn(who, processes, who->yardstick != 0, 1);
    /* The least of a few estimates, since one interruption would otherwise cut every turn short. */
    for (int probe = 0; probe < 2 && call < LONG_CALL_SECONDS && !who->chill; probe++)
        call = fmin(call, take_turn(who, processes, false, (int64_t)ceil(PROBE_SECONDS / fmax(call, 1e-8))));

    schedule s = {.warm_up = call < LONG_CALL_SECONDS, .calls = 1};
    if (!who->chill)
        s.calls = (int64_t)fmax(1, budget / ROUNDS / fmax(call, 1e-8) - 1);
    const double affordable = round(budget / (call * (double)(s.calls + s.warm_up)));
    s.turns = (int)fmin(ROUNDS, fmax(affordable, call > budget ? MIN_TURNS_OVER_BUDGET : MIN_TURNS));
    return s;
}

void time_in_turns(const contender *contenders, int count, double budget, const lockstep *processes, double *seconds)
{
    schedule schedules[MAX_CONTENDERS];
    for (int i = 0; i < count; i++)
        schedules[i] = plan(&contenders[i], processes, budget);

    for (int round = 0; round < ROUNDS; round++)
        for (int place = 0; place < count; place++) {
            /* Odd rounds go backwards, so that nobody always follows the same contender. */
            const int i = (round / 2 + (round % 2 ? count - place : place)) % count;
            schedule *s = &schedules[i];
            if (s->taken < (round + 1) * s->turns / ROUNDS)
                s->seconds[s->taken++] = take_turn(&contenders[i], processes, s->warm_up, s->calls);
        }

    for (int i = 0; i < count; i++) {
        const double yardstick = contenders[i].yardstick;
        seconds[i] = median(schedules[i].seconds, schedules[i].taken) * (yardstick != 0 ? yardstick : 1);
    }
}
