#include "frame/random.h"
#include "kernels/elements.h"
#include "kernels/random.h"

#include <string.h>

enum { DROPOUT_STEPS = 1 << 16 };

/* Returns the first element's bits. */
static void *draw(random_key key, uint64_t first, int64_t count, int64_t bytes, random_bits *bits)
{
    const uint64_t per_counter = COUNTER_BYTES / (uint64_t)bytes;
    const int64_t skipped = (int64_t)(first % per_counter);
    const int64_t counters = ceil_div(skipped + count, (int64_t)per_counter);
    dnnb_kernels(IN_S64)->random->philox(key, first / per_counter, counters, bits->words);
    return (char *)bits->words + skipped * bytes;
}

dnnb_status dnnb_check_probability(const char *name, double probability)
{
    if (!(probability >= 0 && probability <= 1))
        return FAIL(DNNB_BAD_ARGUMENT, "%s is %g, outside 0 to 1", name, probability);
    return DNNB_OK;
}

/* A number from 0 up to 1 for one element, from the upper half of the counters, which no tensor's elements reach. */
static double draw_tie_breaker(random_key key, uint64_t element)
{
    uint64_t words[2 * MAX_LANES];
    dnnb_kernels(IN_S64)->random->philox(key, UINT64_C(1) << 63 | element, 1, words);
    return (double)(words[0] >> 11) * 0x1p-53;
}

/* An element is dropped if a uniform number is below the probability. The number's first 16 bits settle that for all
   but one element in 65,536, and only that one draws the rest. Its bits are then replaced by all zeros or all ones. */
drawn_mask dnnb_draw_mask(dropout_rule rule, uint64_t first, int64_t count, random_bits *room)
{
    const int32_t tie = (int32_t)(rule.probability * DROPOUT_STEPS);
    const double share_of_ties = rule.probability * DROPOUT_STEPS - tie;
    stored_half *bits = draw(rule.key, first, count, sizeof *bits, room);
    if (tie < DROPOUT_STEPS && dnnb_kernels(IN_S64)->random->has_16_bits(bits, count, (uint16_t)tie))
        for (int64_t i = 0; i < count; i++) {
            uint16_t leading = 0;
            memcpy(&leading, bits + i, sizeof leading);
            if (leading == tie)
                memset(bits + i, draw_tie_breaker(rule.key, first + (uint64_t)i) < share_of_ties ? 0 : 0xff,
                       sizeof leading);
        }
    return (drawn_mask){bits, (int32_t)max(tie, 1)};
}

void dnnb_dropout_factors(const kernel_table *kernels, dropout_rule rule, uint64_t first, int64_t count, void *out)
{
    random_bits room;
    for (int64_t done = 0; done < count; done += MAX_MASK) {
        const int64_t some = min(MAX_MASK, count - done);
        const drawn_mask mask = dnnb_draw_mask(rule, first + (uint64_t)done, some, &room);
        kernels->elements->dropout_factors(mask.bits, some, mask.threshold, dropout_scale(rule),
                                           advance(out, done, kernels->type));
    }
}

void dnnb_random_values(random_key key, const random_rule *rule, uint64_t first, int64_t count, double *out)
{
    enum { BYTES = sizeof(uint64_t), AT_A_TIME = COUNTERS_AT_A_TIME * COUNTER_BYTES / BYTES };
    random_bits bits;
    for (int64_t done = 0; done < count; done += AT_A_TIME) {
        const int64_t some = min(AT_A_TIME, count - done);
        dnnb_kernels(IN_F64)->random->random_values(draw(key, first + (uint64_t)done, some, BYTES, &bits), some, rule,
                                                    out + done);
    }
}

random_key dnnb_derived_key(random_key key, uint64_t number)
{
    random_bits bits;
    const uint64_t *words = draw(key, number, 1, COUNTER_BYTES, &bits);
    return (random_key){.seed = words[0], .offset = words[1]};
}
