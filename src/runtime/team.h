/* Teams of threads, from OpenMP or from the caller's pool. */
#ifndef DNNB_RUNTIME_TEAM_H
#define DNNB_RUNTIME_TEAM_H

#include "runtime/stream.h"

/* Whether this process was forked from one with other threads, which are gone now with whatever locks they held. */
bool dnnb_forked_from_threads(void);

/* The most threads that a call on the stream would really get here. */
int dnnb_whole_team(const dnnb_stream *stream);

/* The team for a job of about this many processor cycles on one core. */
int dnnb_stream_team(const dnnb_stream *stream, double cycles);

/* thread, below the team's size, tells a task which buffers are its own. Results must not depend on it. */
typedef void parallel_task(const void *context, int64_t task, int thread);

/* Runs tasks 0 to count - 1 on that many of the team, in the caller's floating-point mode. Thread t starts on task t,
   so consecutive calls find their data in the same core's cache; the rest go to whichever thread is free. A pool may
   run the threads one after another, so no task may wait for another. */
void dnnb_parallel_for(const dnnb_stream *stream, int threads, int64_t count, parallel_task *run, const void *context);

/* For a library that opens its own OpenMP regions: gives that many threads the calling thread's floating-point mode
   until the call ends. It costs a call one empty region, and a second if any worker had another mode. */
void dnnb_lend_float_mode(dnnb_stream *stream, int threads);
void dnnb_end_float_mode_loan(dnnb_stream *stream);

#endif
