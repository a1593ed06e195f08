#include "random.h"

static _Thread_local uint64_t state;

/* SplitMix64, whose streams for neighbouring seeds are unrelated. */
static uint64_t next(void)
{
    state += 0x9e3779b97f4a7c15U;
    uint64_t z = state;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

void random_seed(uint64_t seed)
{
    state = seed;
}

int64_t random_int(int64_t low, int64_t high)
{
    return low + (int64_t)(next() % (uint64_t)(high - low + 1));
}

int64_t random_log_int(int64_t low, int64_t high)
{
    int octaves = 0;
    while (low << octaves <= high)
        octaves++;
    for (;;) {
        const int64_t start = low << random_int(0, octaves - 1), value = random_int(start, 2 * start - 1);
        if (value <= high)
            return value;
    }
}

double random_real(double low, double high)
{
    return low + (high - low) * (double)(next() >> 11) * 0x1p-53;
}

bool one_in(int n)
{
    return random_int(1, n) == 1;
}

void random_order(int count, int *order)
{
    for (int i = 0; i < count; i++) {
        const int64_t j = random_int(0, i);
        order[i] = i;
        order[i] = order[j];
        order[j] = i;
    }
}
