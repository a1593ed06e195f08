/* Dropout and the random fills. */
#include "philox.h"

philox_block reference_philox(uint64_t seed, uint64_t offset, uint64_t counter)
{
    philox_block x = {{(uint32_t)counter, (uint32_t)(counter >> 32), (uint32_t)offset, (uint32_t)(offset >> 32)}};
    for (uint32_t round = 0; round < 10; round++) {
        const uint64_t first = UINT64_C(0xD2511F53) * x.words[0], second = UINT64_C(0xCD9E8D57) * x.words[2];
        x = (philox_block){
            {(uint32_t)(second >> 32) ^ x.words[1] ^ ((uint32_t)seed + round * 0x9E3779B9), (uint32_t)second,
             (uint32_t)(first >> 32) ^ x.words[3] ^ ((uint32_t)(seed >> 32) + round * 0xBB67AE85), (uint32_t)first}};
    }
    return x;
}

double reference_dropout_factor(double probability, uint64_t seed, uint64_t offset, int64_t index)
{
    if (probability == 0)
        return 1;
    const uint32_t word = reference_philox(seed, offset, (uint64_t)index / 8).words[index / 2 % 4];
    const philox_block more = reference_philox(seed, offset, UINT64_C(1) << 63 | (uint64_t)index);
    const double fraction = (double)(more.words[0] >> 11 | (uint64_t)more.words[1] << 21) * 0x1p-53;
    const double leading = word >> (index % 2 * 16) & 0xffff;
    return fraction < probability * 65536 - leading ? 0 : 1 / (1 - probability);
}

uint64_t random_key_part(void)
{
    return (uint64_t)random_int(0, 1000) * (one_in(2) ? 1 : UINT64_C(0x9E3779B97F4A7C15));
}

static uint64_t bits_of(uint64_t seed, uint64_t offset, int64_t index)
{
    const philox_block block = reference_philox(seed, offset, (uint64_t)index / 2);
    return block.words[index % 2 * 2] | (uint64_t)block.words[index % 2 * 2 + 1] << 32;
}

static dnnb_status run_uniform(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    (void)in;
    return dnnb_uniform(stream, options, out[0]);
}

static dnnb_status run_normal(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    (void)in;
    return dnnb_normal(stream, options, out[0]);
}

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_dropout_forward(stream, options, in[0], out[0]);
}

static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_dropout_backward(stream, options, in[0], out[0]);
}

/* A value that would round to high stays at the number below it. Both limits are numbers of every type. */
static test_call draw_uniform(call_size size)
{
    const double low = ONE_OF(double, 0, -1, 3);
    const dnnb_uniform_options o = {sizeof o, random_key_part(), random_key_part(), low,
                                    low + ONE_OF(double, 1, 2, 0.5)};
    tensor *y = random_output("y", random_float_type(), random_call_shape(size), 0);
    estimate *expected = SCRATCH(estimate, y->count);
    double gap = 0x1p-60;
    while (number_round(y->type, o.high - gap) == o.high)
        gap *= 2;
    for (int64_t i = 0; i < y->count; i++) {
        const double value = low + (double)(bits_of(o.seed, o.offset, i) >> 12) * 0x1p-52 * (o.high - low);
        expected[i].value = number_round(y->type, value) == o.high ? o.high - gap : value;
    }
    return (test_call){run_uniform, scratch_copy(&o, sizeof o), {NULL}, {y}, {expected}};
}

static test_call draw_normal(call_size size)
{
    const dnnb_normal_options o = {sizeof o, random_key_part(), random_key_part(), ONE_OF(double, 0, -2),
                                   ONE_OF(double, 1, 0.02, 0)};
    tensor *y = random_output("y", random_float_type(), random_call_shape(size), 0);
    estimate *expected = SCRATCH(estimate, y->count);
    for (int64_t i = 0; i < y->count; i++) {
        const uint64_t bits = bits_of(o.seed, o.offset, i);
        const double radius = sqrt(-2 * log(((double)(bits >> 24) + 0.5) * 0x1p-40));
        const double angle = (((double)(bits & 0xffffff) + 0.5) * 0x1p-24 - 0.5) * M_PI;
        expected[i] = (estimate){o.mean + o.deviation * radius * sin(angle),
                                 8 * roundoff(DNNB_F64) * (fabs(o.mean) + o.deviation * radius)};
    }
    return (test_call){run_normal, scratch_copy(&o, sizeof o), {NULL}, {y}, {expected}};
}

static test_call draw_dropout(call_size size, bool is_backward)
{
    const dnnb_dropout_options o = {sizeof o,          ONE_OF(double, 0.1, 0.1, 0.5, 0.9, 0, 1),
                                    random_key_part(), random_key_part(),
                                    random_beta(),     random_beta()};
    const tensor_shape shape = random_call_shape(size);
    const double beta = is_backward ? o.beta_dx : o.beta;
    const bool in_place = one_in(5);
    tensor *y = random_output("y", random_float_type(), shape, in_place ? 1 : beta);
    tensor *x = in_place ? y : random_input("x", random_float_type(), shape);
    if (x->count > 0 && one_in(4))
        tensor_set(x, random_int(0, x->count - 1), ONE_OF(double, NAN, INFINITY));
    const dnnb_dtype work = WORK_TYPE_OF(x, y);
    estimate *expected = SCRATCH(estimate, y->count);
    for (int64_t i = 0; i < y->count; i++) {
        const double value = reference_dropout_factor(o.probability, o.seed, o.offset, i) * tensor_get(x, i);
        expected[i] = (estimate){value, 2 * roundoff(work) * fabs(value)};
    }
    note("probability %g, beta %g", o.probability, beta);
    return (test_call){is_backward ? run_backward : run_forward,
                       scratch_copy(&o, sizeof o),
                       {x},
                       {y},
                       {blend_all(work, expected, beta, y)}};
}

static test_call draw_forward(call_size size)
{
    return draw_dropout(size, false);
}

static test_call draw_backward(call_size size)
{
    return draw_dropout(size, true);
}

__attribute__((constructor)) static void enlist(void)
{
    static operation list[] = {{.name = "dnnb_uniform", .draw = draw_uniform},
                               {.name = "dnnb_normal", .draw = draw_normal},
                               {.name = "dnnb_dropout_forward", .draw = draw_forward},
                               {.name = "dnnb_dropout_backward", .draw = draw_backward}};
    for (int i = 0; i < COUNT(list); i++)
        operation_enlist(&list[i]);
}
