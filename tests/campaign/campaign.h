/* The campaign: random calls on every oneDNN and instruction set at hand. docs/campaign.md says how to use it.

   A seed decides a case, and the routes and teams that it runs on. The supervisor deals batches of seeds to workers.
   Each worker is a new run of this program, because both libraries read their settings once, as they start. */
#ifndef TESTS_CAMPAIGN_CAMPAIGN_H
#define TESTS_CAMPAIGN_CAMPAIGN_H

#include <stdio.h>
#include <sys/types.h>

#include "support/support.h"

enum { CALLS_PER_CASE = 5, MAX_OPERATIONS = 256, NAME_BYTES = 32, REPORT_BYTES = 16384 };

typedef struct {
    const char *program; /* this one, as it was called */
    int64_t calls, first_seed;
    int jobs, timeout;
    const char *const *libraries; /* other builds of oneDNN */
    int library_count;
} campaign_options;

/* What the libraries say that they run on. */
typedef struct {
    char onednn_version[NAME_BYTES], dnnb_isa[NAME_BYTES];
    unsigned onednn_isa;
} identity;

/* Another oneDNN, as a copy with the names of dnnb's own. What the original needs may lie in its folder. */
typedef struct {
    const char *original, *copy, *folder;
} onednn_library;

/* A worker's environment. A NULL library is the one that dnnb was linked with. */
typedef struct {
    const onednn_library *library;
    const char *onednn_level, *dnnb_level;
    identity found;
} configuration;

typedef struct {
    int64_t calls, on_onednn, automatic_on_onednn, on_own, scaled, int8, failures;
} tally;

/* Memory that a worker shares with the supervisor, who can still read it after a crash. */
typedef struct {
    int64_t seed, end_seed; /* the case at hand, and the end of the batch */
    int timeout;
    bool preloaded;
    identity found;
    bool check_failed;
    char report[REPORT_BYTES];     /* the failed check, or else the notes up to the call at hand */
    tally tallies[MAX_OPERATIONS]; /* in the order of operations() */
} progress;

/* cases.c: the worker's side. */

/* The place in operations() of the operation that this seed calls. */
int operation_index(int64_t seed);
/* Runs the batch in the progress that this file holds. The process ends at the first failure. */
void run_batch(int file);
/* Runs one case with no supervisor, and prints it. */
void repeat_case(int64_t seed);

/* libraries.c: makes the copy, or exits. The result lasts until scratch_release. */
const onednn_library *library_copy(const char *original);

/* worker.c: the supervisor's handle on a worker. */

typedef struct {
    FILE *file;
    progress *shared;
    pid_t process; /* 0 if there is none */
    const configuration *where;
    int64_t first_seed;
} worker;

worker worker_new(void);
void worker_destroy(worker *w);
void worker_start(worker *w, const campaign_options *options, const configuration *where, int64_t first_seed,
                  int64_t end_seed);
/* Prints the variables that worker_start sets, as the start of a shell command. */
void print_environment(const configuration *where);

/* configurations.c */

/* Each distinct oneDNN version with each pair of levels that this CPU has, as scratch memory. One that deserves more
   cases is listed several times. */
const configuration *list_configurations(const campaign_options *options, int *count);

/* summary.c */

/* For each configuration, the tallies of all operations. */
typedef struct {
    const configuration *configurations;
    int count;
    tally (*tallies)[MAX_OPERATIONS];
} results;

void tally_add(tally *sum, tally part);
/* Returns whether the campaign passed. */
bool print_summary(const results *all);

/* supervisor.c */

/* Returns whether the campaign passed. */
bool supervise(const campaign_options *options);

#endif
