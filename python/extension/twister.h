/* The numbers of PyTorch's bernoulli_ on the CPU, in vector code. Nothing here knows of Python.

   PyTorch's generator is the Mersenne Twister MT19937. An element takes two of its words, the high one first, and is 1
   if their low 53 bits are below probability * 2^53. */
#ifndef EXTENSION_TWISTER_H
#define EXTENSION_TWISTER_H

#include <stdbool.h>

#include <dnnb/dnnb.h>

enum { TWISTER_WORDS = 624 };

/* Laid out as PyTorch's at::mt19937 is. */
typedef struct {
    uint64_t seed;
    int32_t left; /* 1 more than the words that are still to be used */
    bool is_seeded;
    uint32_t next;
    uint32_t words[TWISTER_WORDS];
} twister;

/* Fills so many contiguous elements, of u8 or a floating-point type, and leaves the twister as PyTorch would. Returns
   false, having done nothing, if left and next contradict each other, as they may in a state that was made by hand. */
bool draw_bernoulli(twister *engine, double probability, dnnb_dtype type, int64_t count, void *out);

#endif
