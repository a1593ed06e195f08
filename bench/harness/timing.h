/* The timing loop of every benchmark in C. Contenders take turns, in many short rounds and in changing order, so noise
   falls on all alike. A turn is a warm-up call and a batch of timed calls. A contender's time is the median of its
   turns. Long calls get fewer turns, spread evenly over the rounds, and need no warm-up. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include <dnnb/dnnb.h>
#include <stdbool.h>

DNNB_BEGIN_DECLS

enum { MAX_CONTENDERS = 10 };

typedef struct contender contender;
typedef void contender_call(const contender *self);

struct contender {
    const char *name;
    contender_call *run;
    void *state;
    contender_call *collect; /* moves results that run left elsewhere into the case's; not timed */
    contender_call *chill;   /* precedes each timed call, in place of a warm-up; not timed */
    dnnb_stream *stream;     /* dnnb's contenders have one each */
    const char *kernel;
    bool own_threads;
    double yardstick; /* if not 0, it computes no result, and the case's work is this many of its calls */
};

/* Keeps several processes in step. Each gets the same times, and so plans the same turns. */
typedef struct {
    void (*start_together)(void);
    double (*slowest)(double own_seconds);
} lockstep;

/* Spends about budget seconds on each contender, and writes each one's seconds for a call. A process that runs alone
   passes NULL for processes. */
void time_in_turns(const contender *contenders, int count, double budget, const lockstep *processes, double *seconds);

DNNB_END_DECLS
#endif
