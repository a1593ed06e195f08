/* Counts what a team of any size would do with a call, on a machine of any size. The meter stands between the library
   and its team, its packing and its f32 microkernel, and runs the team's tasks one after another. */
#ifndef BENCH_COUNTS_METER_H
#define BENCH_COUNTS_METER_H

#include <stdint.h>

typedef struct {
    int threads;          /* the most that a parallel region woke */
    int64_t regions;      /* each of which ends with the team meeting */
    int64_t packed_bytes; /* of the factors, each time that they are packed */
    /* Of the factors, as if each task began with an empty cache of its own, and kept what it read or packed. */
    int64_t read_bytes;
    int64_t multiply_adds;
    int64_t longest_multiply_adds; /* those of each region's busiest thread, added up */
} counts;

/* What has been counted since the last call. */
counts meter_take(void);

#endif
