/* Elements of any type as doubles. The rounding is written as arithmetic, and shares nothing with the library's. */
#ifndef TESTS_NUMBER_H
#define TESTS_NUMBER_H

#include <dnnb/dnnb.h>
#include <stdbool.h>

/* The types that operations compute in; the floating-point ones come first. */
enum { FLOAT_TYPE_COUNT = 4, TYPE_COUNT = 7 };
extern const dnnb_dtype all_types[TYPE_COUNT];

bool is_integer(dnnb_dtype type);

/* The nearest value of the type, ties to even. Integers saturate and take NaN as 0. */
double number_round(dnnb_dtype type, double value);
double number_load(dnnb_dtype type, const void *address);
void number_store(dnnb_dtype type, void *address, double value);

#endif
