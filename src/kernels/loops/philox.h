/* Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011). Each of a
   counter's four words has a 64-bit lane to itself, which is what a widening multiplication takes, so the rounds need
   no shuffles. Only the low half of such a lane means anything. */
#ifndef DNNB_KERNELS_LOOPS_PHILOX_H
#define DNNB_KERNELS_LOOPS_PHILOX_H

#include "kernels/loops/element.h"
#include "kernels/random.h"

enum { PHILOX_ROUNDS = 10, PHILOX_GROUP = VEC_REGISTERS / 8 /* vectors at a time, to hide each other's latency */ };
static const real PHILOX_MULTIPLIERS[] = {0xD2511F53, 0xCD9E8D57}, PHILOX_KEY_STEPS[] = {0x9E3779B9, 0xBB67AE85};

#define LANE_NUMBER(lane, unused) (lane)

INLINE void philox_vectors(random_key key, uint64_t first, int vectors, uint64_t *out)
{
    vec words[PHILOX_GROUP][4];
    UNROLL
    for (int v = 0; v < vectors; v++) {
        words[v][0] = (vec){ALL_LANES(LANE_NUMBER, 0)} + (first + (uint64_t)v * LANES);
        words[v][1] = words[v][0] >> 32;
        words[v][2] = vsplat(key.offset);
        words[v][3] = vsplat(key.offset >> 32);
    }
    vec low_key = vsplat(key.seed), high_key = vsplat(key.seed >> 32);
    UNROLL
    for (int round = 0; round < PHILOX_ROUNDS; round++) {
        UNROLL
        for (int v = 0; v < vectors; v++) {
            const vec low = vmultiply_low_halves(words[v][0], vsplat(PHILOX_MULTIPLIERS[0]));
            const vec high = vmultiply_low_halves(words[v][2], vsplat(PHILOX_MULTIPLIERS[1]));
            words[v][0] = high >> 32 ^ words[v][1] ^ low_key;
            words[v][1] = high;
            words[v][2] = low >> 32 ^ words[v][3] ^ high_key;
            words[v][3] = low;
        }
        low_key += PHILOX_KEY_STEPS[0];
        high_key += PHILOX_KEY_STEPS[1];
    }
    UNROLL
    for (int64_t v = 0; v < vectors; v++) {
        const vec low = (words[v][0] & UINT32_MAX) | words[v][1] << 32;
        const vec high = (words[v][2] & UINT32_MAX) | words[v][3] << 32;
        vstore(out + 2 * v * LANES, VSHUFFLE(low, high, ALL_LANES(INTERLEAVED, 0)));
        vstore(out + (2 * v + 1) * LANES, VSHUFFLE(low, high, ALL_LANES(INTERLEAVED, LANES / 2)));
    }
}

static void philox(random_key key, uint64_t first, int64_t counters, uint64_t *out)
{
    const int64_t group = (int64_t)PHILOX_GROUP * LANES;
    int64_t done = 0;
    for (; done + group <= counters; done += group)
        philox_vectors(key, first + (uint64_t)done, PHILOX_GROUP, out + 2 * done);
    for (; done < counters; done += LANES)
        philox_vectors(key, first + (uint64_t)done, 1, out + 2 * done);
}

static bool has_16_bits(const void *bits, int64_t count, uint16_t value)
{
    shorts found = {0};
    for (int64_t at = 0; at < count; at += VEC_BYTES / sizeof value)
        found |= (shorts)((shorts)vload(element_at(DNNB_BF16, bits, at)) == value);
    return vreduce((vec)found & 0x0001000100010001, vadd) != 0;
}

#endif
