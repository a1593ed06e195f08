/* The random numbers of a run of elements, which dropout, attention and the fills share. Element i of a sequence takes
   the i-th 16 or 64 bits of the counters' results. */
#ifndef DNNB_FRAME_RANDOM_H
#define DNNB_FRAME_RANDOM_H

#include "frame/staging.h"
#include "kernels/random.h"

typedef struct {
    random_key key;
    double probability;
} dropout_rule;

/* The factor of an element that is kept. */
static inline double dropout_scale(dropout_rule rule)
{
    return rule.probability < 1 ? 1 / (1 - rule.probability) : 0;
}

dnnb_status dnnb_check_probability(const char *name, double probability);

enum {
    COUNTER_BYTES = 16,
    COUNTERS_AT_A_TIME = 128,
    MAX_MASK = COUNTERS_AT_A_TIME * (COUNTER_BYTES / sizeof(uint16_t))
};

/* One more counter for a run that starts within one, and what the kernels may write and read past the last. */
typedef struct {
    _Alignas(CACHE_LINE) uint64_t words[2 * (COUNTERS_AT_A_TIME + 1 + MAX_LANES)];
} random_bits;

/* An element is dropped if its 16 bits are below the threshold. */
typedef struct {
    void *bits;
    int32_t threshold;
} drawn_mask;

/* For up to MAX_MASK elements, from the one with index first on. */
drawn_mask dnnb_draw_mask(dropout_rule rule, uint64_t first, int64_t count, random_bits *room);

/* The factors of so many elements, from the one with index first on. out has room for MAX_LANES more. */
void dnnb_dropout_factors(const kernel_table *kernels, dropout_rule rule, uint64_t first, int64_t count, void *out);

void dnnb_random_values(random_key key, const random_rule *rule, uint64_t first, int64_t count, double *out);

/* The key of a sequence of its own for each number, such as that of a step. */
random_key dnnb_derived_key(random_key key, uint64_t number);

#endif
