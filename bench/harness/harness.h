/* The benchmark's harness. A group is one file that registers itself and lists its cases. A case is a name, its flops
   or bytes, and contenders that all compute the same thing; the first is dnnb.

   Method
   - Everything runs in one process, on the same buffers and one OpenMP team. A contender with a thread pool of its own
     gets as many threads, and OpenMP's are put to sleep for its turns.
   - Peers are at their best: primitives are built once, outputs are allocated beforehand where the interface allows,
     and malloc keeps what is freed, so a peer that must allocate pays no page faults.
   - Each contender first runs into poisoned outputs and is compared with the first. A case with a disagreement is not
     timed, and the program fails.
   - Contenders then take turns, as timing.h describes.
   - The FMA peak and the copy bandwidth are contenders too, measured in the same rounds.
   - A ratio is the other contender's time over dnnb's: above 1, dnnb is faster. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <stdbool.h>

#include "tensor.h"
#include "timing.h"

DNNB_BEGIN_DECLS

/* Starts a case, or returns false if it is not to be run. */
__attribute__((format(printf, 1, 2))) bool case_begin(const char *name_format, ...);
void case_flops(double flops);
void case_bytes(double bytes);
/* Adds bits that summaries select cases by. */
void case_tag(unsigned tags);
/* Names a tensor that contenders must agree on. Each of its elements depends on a sum of this many terms. */
void case_result(tensor result, int64_t terms);
/* The same for a tensor that contenders add to. */
void case_accumulator(tensor result);
contender *case_add(const char *name, contender_call *run, void *state);
contender *case_add_dnnb(const char *name, dnnb_route route, contender_call *run, void *state);
/* Lets one of dnnb's contenders round factors, which widens what counts as agreement. */
contender *with_math(dnnb_math math, contender *who);
/* Widens it likewise for a peer that rounds what lies between its steps. */
void case_rounds_to_bf16(void);
/* "peak": the time of these flops at the FMA peak. "copy": that of a copy which reads plus writes these bytes. */
void case_add_peak(double flops);
void case_add_copy(double bytes);
/* Checks, times and reports the case, and frees all that it made. */
void case_run(void);

/* A row of the summary after a group's cases: the geometric mean of some cases' ratios, and the least of them. */
typedef struct {
    const char *what;       /* the work and the peer, in words that stand alone in docs/performance.md */
    unsigned tags;          /* the cases that have all of these */
    const char *against[6]; /* the fastest of these in each case */
} summary;

typedef struct {
    const char *name;
    int position;    /* in the output */
    bool on_request; /* runs only if a pattern spells its name */
    void (*run_cases)(void);
    const summary *summaries;
    size_t summary_count;
    const char *shape_syntax; /* of the flag --<name>, which runs one case from the command line */
    bool (*run_shape)(const char *text);
} group;

void group_register(const group *added);

#define REGISTER_GROUP(...)                                       \
    __attribute__((constructor)) static void register_group(void) \
    {                                                             \
        static const group self = {__VA_ARGS__};                  \
        group_register(&self);                                    \
    }

DNNB_END_DECLS
#endif
