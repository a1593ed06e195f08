/* All of dnnb's dealings with OpenMP. */
#ifndef DNNB_SUPPORT_PARALLEL_H
#define DNNB_SUPPORT_PARALLEL_H

#include <stdbool.h>
#include <stdint.h>

/* Whether this process was forked from one with other threads, which are gone now with whatever locks they held. */
bool dnnb_forked_from_threads(void);

/* The team that a parallel region would really get here, out of the threads requested (0: OpenMP's setting). */
int dnnb_team_size(int requested);

/* thread, below the team's size, tells a task which buffers are its own. Results must not depend on it. */
typedef void parallel_task(const void *context, int64_t task, int thread);

/* Runs tasks 0 to count - 1 on that many of the team, in the caller's floating-point mode. Thread t starts on task t,
   so consecutive calls find their data in the same core's cache; the rest go to whichever thread is free. */
void dnnb_parallel_for(int threads, int64_t count, parallel_task *run, const void *context);

/* oneDNN plans for OpenMP's setting and assumes that it gets that many threads. Between these two calls it does. */
typedef struct {
    int threads, dynamic;
} team_setting;

team_setting dnnb_team_impose(int threads);
void dnnb_team_restore(team_setting callers);

#endif
