/* A seeded generator for each thread, the same on every platform. */
#ifndef TESTS_RANDOM_H
#define TESTS_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

/* One of the arguments, as the given type. */
#define ONE_OF(type, ...) \
    ((const type[]){__VA_ARGS__}[random_int(0, sizeof((const type[]){__VA_ARGS__}) / sizeof(type) - 1)])

void random_seed(uint64_t seed);
/* Both ends are included. */
int64_t random_int(int64_t low, int64_t high);
/* As likely from 10 to 20 as from 1000 to 2000. low is at least 1. */
int64_t random_log_int(int64_t low, int64_t high);
double random_real(double low, double high);
bool one_in(int n);
/* Fills order with a permutation of 0 to count - 1. */
void random_order(int count, int *order);

#endif
