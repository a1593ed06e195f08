#include "primitives/frame/random.h"

enum { COUNTER_BYTES = 16, COUNTERS_AT_A_TIME = 128, DROPOUT_STEPS = 1 << 16 };

/* One more counter for a run that starts within one, and what the kernels may write and read past the last. */
typedef struct {
    _Alignas(CACHE_LINE) uint64_t words[2 * (COUNTERS_AT_A_TIME + 1 + MAX_LANES)];
} random_bits;

/* Returns the first element's bits. */
static const void *draw(random_key key, uint64_t first, int64_t count, int64_t bytes, random_bits *bits)
{
    const uint64_t per_counter = COUNTER_BYTES / (uint64_t)bytes;
    const int64_t skipped = (int64_t)(first % per_counter);
    const int64_t counters = ceil_div(skipped + count, (int64_t)per_counter);
    dnnb_kernels(IN_S64)->philox(key, first / per_counter, counters, bits->words);
    return (const char *)bits->words + skipped * bytes;
}

dnnb_status dnnb_check_probability(const char *name, double probability)
{
    if (!(probability >= 0 && probability <= 1))
        return FAIL(DNNB_BAD_ARGUMENT, "%s is %g, outside 0 to 1", name, probability);
    return DNNB_OK;
}

void dnnb_dropout_factors(const kernel_table *kernels, dropout_rule rule, uint64_t first, int64_t count, void *out)
{
    enum { BYTES = sizeof(uint16_t), AT_A_TIME = COUNTERS_AT_A_TIME * COUNTER_BYTES / BYTES };
    const int32_t threshold = (int32_t)(rule.probability * DROPOUT_STEPS + 0.5);
    const double scale = rule.probability < 1 ? 1 / (1 - rule.probability) : 0;
    random_bits bits;
    for (int64_t done = 0; done < count; done += AT_A_TIME) {
        const int64_t some = min(AT_A_TIME, count - done);
        kernels->dropout_factors(draw(rule.key, first + (uint64_t)done, some, BYTES, &bits), some, threshold, scale,
                                 advance(out, done, kernels->type));
    }
}

void dnnb_random_values(random_key key, const random_rule *rule, uint64_t first, int64_t count, double *out)
{
    enum { BYTES = sizeof(uint64_t), AT_A_TIME = COUNTERS_AT_A_TIME * COUNTER_BYTES / BYTES };
    random_bits bits;
    for (int64_t done = 0; done < count; done += AT_A_TIME) {
        const int64_t some = min(AT_A_TIME, count - done);
        dnnb_kernels(IN_F64)->random_values(draw(key, first + (uint64_t)done, some, BYTES, &bits), some, rule,
                                            out + done);
    }
}
