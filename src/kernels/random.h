/* The kernels that draw random numbers. */
#ifndef DNNB_KERNELS_RANDOM_H
#define DNNB_KERNELS_RANDOM_H

#include "kernels/kernels.h"

typedef struct {
    uint64_t seed, offset;
} random_key;

/* shift + scale * a standard value, kept from least to most */
typedef struct {
    bool is_normal; /* or else uniform */
    double shift, scale, least, most;
} random_rule;

struct random_kernels {
    /* For the s64 table only. The 128 bits of each of so many counters, with room for MAX_LANES more. The key is the
       seed, and a counter's upper half is the offset. */
    void (*philox)(random_key key, uint64_t first, int64_t counters, uint64_t *out);
    /* For the s64 table only. Whether any 16 bits have this value, among those or in the rest of their last vector. */
    bool (*has_16_bits)(const void *bits, int64_t count, uint16_t value);
    /* For the f64 table only. A value from each 64 bits. */
    void (*random_values)(const uint64_t *bits, int64_t count, const random_rule *rule, double *out);
};

#endif
