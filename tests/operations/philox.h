/* The generator, one counter at a time. */
#ifndef TESTS_OPERATIONS_PHILOX_H
#define TESTS_OPERATIONS_PHILOX_H

#include "support/support.h"

typedef struct {
    uint32_t words[4];
} philox_block;

philox_block reference_philox(uint64_t seed, uint64_t offset, uint64_t counter);
/* 0 or 1 / (1 - probability). */
double reference_dropout_factor(double probability, uint64_t seed, uint64_t offset, int64_t index);
/* Often small, and sometimes with all 64 bits. */
uint64_t random_key_part(void);

#endif
