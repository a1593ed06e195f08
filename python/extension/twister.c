/* The twister's words are one recurrence, x[i + 624] = f(x[i], x[i + 1], x[i + 397]), which PyTorch takes a block of
   624 at a time, in place. Written out along a longer array it is a single loop, which the compiler vectorises. */
#include "twister.h"

#include <math.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

/* A chunk's words take 21 KiB, and stay in L1. */
enum { MIDDLE_WORD = 397, CHUNK = 2048, CHUNK_WORDS = 2 * CHUNK + 2 * TWISTER_WORDS };
enum { FRACTION_BITS = 53, HIGH_WORD_MASK = (1 << (FRACTION_BITS - 32)) - 1 };

/* Appends so many words to the first block. */
INLINE void extend(uint32_t *words, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const uint32_t mixed = (words[i] & 0x80000000) | (words[i + 1] & 0x7fffffff);
        words[i + TWISTER_WORDS] = words[i + MIDDLE_WORD] ^ mixed >> 1 ^ (-(mixed & 1) & 0x9908b0df);
    }
}

INLINE uint32_t temper(uint32_t word)
{
    word ^= word >> 11;
    word ^= word << 7 & 0x9d2c5680;
    word ^= word << 15 & 0xefc60000;
    return word ^ word >> 18;
}

/* The high word decides for all but one element in two million. Only a chunk that has such a tie reads the low ones. */
INLINE void decide(const uint32_t *restrict words, int64_t count, uint64_t threshold, uint8_t *restrict outcomes)
{
    const int32_t high_threshold = (int32_t)(threshold >> 32);
    int32_t ties = 0;
    for (int64_t i = 0; i < count; i++) {
        const int32_t high = (int32_t)(temper(words[2 * i]) & HIGH_WORD_MASK);
        outcomes[i] = high < high_threshold;
        ties += high == high_threshold;
    }
    for (int64_t i = 0; ties > 0 && i < count; i++)
        if ((int32_t)(temper(words[2 * i]) & HIGH_WORD_MASK) == high_threshold)
            outcomes[i] = temper(words[2 * i + 1]) < (uint32_t)threshold;
}

INLINE void store(const uint8_t *restrict outcomes, int64_t count, dnnb_dtype type, char *restrict out)
{
    const uint16_t one_in_half = type == DNNB_F16 ? 0x3c00 : 0x3f80;
    if (type == DNNB_U8)
        memcpy(out, outcomes, (size_t)count);
    else if (type == DNNB_F32)
        for (int64_t i = 0; i < count; i++)
            memcpy(out + i * 4, &(float){outcomes[i]}, 4);
    else if (type == DNNB_F64)
        for (int64_t i = 0; i < count; i++)
            memcpy(out + i * 8, &(double){outcomes[i]}, 8);
    else
        for (int64_t i = 0; i < count; i++)
            memcpy(out + i * 2, &(uint16_t){(uint16_t)(outcomes[i] * one_in_half)}, 2);
}

INLINE void draw(twister *engine, uint64_t threshold, dnnb_dtype type, int64_t count, char *out)
{
    _Alignas(64) uint32_t words[CHUNK_WORDS];
    _Alignas(64) uint8_t outcomes[CHUNK];
    memcpy(words, engine->words, sizeof engine->words);
    int64_t used = TWISTER_WORDS + 1 - engine->left;
    for (int64_t done = 0; done < count; done += CHUNK) {
        const int64_t some = count - done < CHUNK ? count - done : CHUNK, end = used + 2 * some;
        const int64_t last_block = (end - 1) / TWISTER_WORDS * TWISTER_WORDS;
        extend(words, last_block);
        decide(words + used, some, threshold, outcomes);
        store(outcomes, some, type, out + done * (int64_t)dnnb_dtype_size(type));
        memmove(words, words + last_block, sizeof engine->words);
        used = end - last_block;
    }
    memcpy(engine->words, words, sizeof engine->words);
    engine->next = (uint32_t)used;
    engine->left = (int32_t)(TWISTER_WORDS + 1 - used);
}

typedef void draw_function(twister *engine, uint64_t threshold, dnnb_dtype type, int64_t count, char *out);

static void draw_portably(twister *engine, uint64_t threshold, dnnb_dtype type, int64_t count, char *out)
{
    draw(engine, threshold, type, count, out);
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void draw_avx2(twister *engine, uint64_t threshold, dnnb_dtype type,
                                                      int64_t count, char *out)
{
    draw(engine, threshold, type, count, out);
}

__attribute__((target("avx512f,avx512bw,avx512dq,avx512vl"))) static void
draw_avx512(twister *engine, uint64_t threshold, dnnb_dtype type, int64_t count, char *out)
{
    draw(engine, threshold, type, count, out);
}
#endif

/* For the instruction set of the library's kernels, so that DNNB_MAX_ISA holds here too. */
static draw_function *best_draw(void)
{
#ifdef __x86_64__
    if (strcmp(dnnb_isa(), "avx512") == 0)
        return draw_avx512;
    if (strcmp(dnnb_isa(), "avx2") == 0)
        return draw_avx2;
#endif
    return draw_portably;
}

bool draw_bernoulli(twister *engine, double probability, dnnb_dtype type, int64_t count, void *out)
{
    if (engine->left != 1 && engine->left + (int64_t)engine->next != TWISTER_WORDS + 1)
        return false;
    if (count > 0)
        best_draw()(engine, (uint64_t)ceil(ldexp(probability, FRACTION_BITS)), type, count, out);
    return true;
}
