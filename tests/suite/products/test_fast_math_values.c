/* DNNB_MATH_FAST on values that strain its scales. */
#include <float.h>

#include "suite.h"

enum { BLOCK = 128, BLOCKS = 3 };

typedef struct {
    int64_t m, n, k;
    tensor *a, *b; /* b is transposed, so that both have a row for each line */
    dnnb_matmul_options options;
} factors;

/* The last block is short. */
static factors noise_up_to(double largest)
{
    factors f = {.options = DNNB_MATMUL_OPTIONS_INIT};
    f.options.transpose_b = 1;
    f.m = random_int(210, 250);
    f.n = random_int(210, 250);
    f.k = (BLOCKS - 1L) * BLOCK + random_int(2, 40);
    f.a = tensor_new("a", DNNB_F32, SHAPE(f.m, f.k), ONE_OF(int, PACKED, TRANSPOSED, PADDED, SPREAD));
    f.b = tensor_new("b", DNNB_F32, SHAPE(f.n, f.k), ONE_OF(int, PACKED, TRANSPOSED, PADDED, NEGATIVE));
    tensor_fill_uniform(f.a, -largest, largest);
    tensor_fill_uniform(f.b, -largest, largest);
    return f;
}

static tensor *multiply(const factors *f, int layout, int threads)
{
    tensor *c = tensor_new("c", DNNB_F32, SHAPE(f->m, f->n), layout);
    dnnb_stream *stream = stream_with(DNNB_MATH_FAST, threads);
    CHECK_OK(dnnb_matmul_forward(stream, &f->options, input_of(f->a), input_of(f->b), output_of(c)));
    CHECK(ran_kernel(stream, gains_from_scaling() ? "gemm_scaled" : "gemm"));
    return c;
}

static double *block_norms(const double *values, int64_t lines, int64_t k)
{
    double *norms = SCRATCH(double, lines *BLOCKS);
    for (int64_t i = 0; i < lines * k; i++)
        norms[i / k * BLOCKS + i % k / BLOCK] += values[i] * values[i];
    for (int64_t i = 0; i < lines * BLOCKS; i++)
        norms[i] = sqrt(norms[i]);
    return norms;
}

/* The header's bound, for each block by itself. Otherwise one huge block would excuse any error in the others. */
static void check_by_blocks(const factors *f, int threads)
{
    const double *a = tensor_values(f->a), *b = tensor_values(f->b), alpha = f->options.alpha;
    const double *of_a = block_norms(a, f->m, f->k), *of_b = block_norms(b, f->n, f->k);
    estimate *expected = SCRATCH(estimate, f->m * f->n);
    for (int64_t i = 0; i < f->m; i++)
        for (int64_t j = 0; j < f->n; j++) {
            double sum = 0, norms = 0;
            for (int64_t term = 0; term < f->k; term++)
                sum += a[i * f->k + term] * b[j * f->k + term];
            for (int block = 0; block < BLOCKS; block++)
                norms += of_a[i * BLOCKS + block] * of_b[j * BLOCKS + block];
            const double underflow = (double)f->k * FLT_TRUE_MIN;
            expected[i * f->n + j] = (estimate){alpha * sum, fabs(alpha) * norms * 0x1p-11 + (norms > 0) * underflow};
        }
    check_tensor(multiply(f, ONE_OF(int, PACKED, TRANSPOSED), threads), expected);
}

static void fill_block(tensor *t, int64_t line, int64_t block, double largest)
{
    const int64_t k = t->shape.dims[1], first = block * BLOCK, last = (block == BLOCKS - 1 ? k : first + BLOCK) - 1;
    for (int64_t term = first; term <= last; term++)
        tensor_set(t, line * k + term, random_real(-largest, largest));
    tensor_set(t, line * k + random_int(first, last), one_in(2) ? largest : -largest);
}

/* In the first and last lines and some between, each block gets this magnitude, or zeros, or stays as it is. */
static void scatter_blocks(tensor *t, double largest)
{
    const int64_t lines = t->shape.dims[0];
    for (int64_t line = 0; line < lines; line++) {
        const bool is_chosen = line == 0 || line == lines - 1 || one_in(5);
        for (int64_t block = 0; is_chosen && block < BLOCKS; block++)
            if (!one_in(4))
                fill_block(t, line, block, one_in(3) ? 0 : largest);
    }
}

/* Blocks are scaled if their largest term is from 2^-100 to 2^48. No sum here overflows. */
Test(fast_math, blocks_of_any_magnitude_keep_the_bound)
{
    const double below = 1 - 0x1p-24, above = 1 + 0x1p-23;
    const double pairs[][2] = {{0, 1},
                               {1e-38, 1e38},
                               {FLT_MAX, FLT_TRUE_MIN},
                               {1e-41, 1e20},
                               {1e-38, 1e-38},
                               {0x1p-100, 0x1p48},
                               {0x1p-100 * below, 0x1p48 * above},
                               {0x1p-100, 0x1p-20},
                               {0x1p-115, 0x1p40},
                               {0x1p48, 0x1p48},
                               {0x1p60, 0x1p58}};
    for (trial t = counted_trials(COUNT(pairs), DNNB_MATH_FAST); trial_next(&t);) {
        const double *pair = pairs[t.seed % COUNT(pairs)];
        const bool swaps = one_in(2);
        factors f = noise_up_to(0x1p-10);
        f.options.alpha = ONE_OF(double, 1, -0.5);
        note("blocks of %a and %a", pair[swaps], pair[!swaps]);
        scatter_blocks(f.a, pair[swaps]);
        scatter_blocks(f.b, pair[!swaps]);
        check_by_blocks(&f, t.threads);
    }
}

static int64_t end_or_any(int64_t size)
{
    return one_in(2) ? random_int(0, size - 1) : one_in(2) ? 0 : size - 1;
}

Test(fast_math, nan_and_infinity_land_where_the_plain_sum_has_them)
{
    for (trial t = trials(5); trial_next(&t);) {
        const factors f = noise_up_to(1);
        for (int i = 0; i < 12; i++) {
            tensor *special = i % 2 ? f.a : f.b, *other = i % 2 ? f.b : f.a;
            const int64_t term = end_or_any(f.k);
            tensor_set(special, end_or_any(special->shape.dims[0]) * f.k + term,
                       ONE_OF(double, INFINITY, -INFINITY, NAN));
            /* An infinity times 0 is NaN, but not times a term that only rounds to 0. */
            tensor_set(other, random_int(0, other->shape.dims[0] - 1) * f.k + term, 0);
            tensor_set(other, random_int(0, other->shape.dims[0] - 1) * f.k + term, -1e-20);
        }
        check_by_blocks(&f, t.threads);
    }
}

Test(fast_math, a_sum_overflows_only_where_f32_does)
{
    for (trial t = trials(2); trial_next(&t);) {
        const factors f = noise_up_to(1);
        const int64_t term = end_or_any(f.k);
        tensor_set(f.a, end_or_any(f.m) * f.k + term, 1e30);
        tensor_set(f.b, term, -1e9);
        tensor_set(f.b, f.k + term, 1e8);
        check_by_blocks(&f, t.threads);
    }
}

/* A block meets itself or its negative, with each number of equal terms. One count or another rounds them all up. */
Test(fast_math, aligned_blocks_do_not_overflow_32_bits)
{
    for (trial t = trials(2); trial_next(&t);) {
        const factors f = noise_up_to(0);
        for (int64_t i = 0; i < f.a->count || i < f.b->count; i++) {
            const int64_t line = i / f.k, term = i % f.k;
            const double value = term % BLOCK > line % BLOCK ? 0 : term % 3 ? 0.7 : -0.7;
            if (i < f.a->count)
                tensor_set(f.a, i, value);
            if (i < f.b->count)
                tensor_set(f.b, i, t.seed % 2 ? value : -value);
        }
        check_by_blocks(&f, t.threads);
    }
}

Test(fast_math, no_row_or_column_can_tell_what_its_neighbours_hold)
{
    static const double intruders[] = {1e9, 1e30, 1e-40, NAN, INFINITY};
    for (trial t = counted_trials(COUNT(intruders), DNNB_MATH_FAST); trial_next(&t);) {
        const factors f = noise_up_to(1);
        const int layout = ONE_OF(int, PACKED, TRANSPOSED);
        const int64_t row = end_or_any(f.m), column = end_or_any(f.n);
        tensor *before = multiply(&f, layout, t.threads);
        for (int64_t term = 0; term < f.k; term++) {
            tensor_set(f.a, row * f.k + term, intruders[t.seed % COUNT(intruders)]);
            tensor_set(f.b, column * f.k + term, intruders[t.seed % COUNT(intruders)]);
        }
        const tensor *after = multiply(&f, layout, t.threads);
        for (int64_t i = 0; i < before->count; i++)
            if (i / f.n == row || i % f.n == column)
                memcpy((char *)before->data + before->offsets[i], (char *)after->data + after->offsets[i],
                       sizeof(float));
        check_same_bits(before, after);
    }
}

/* As in the gradient of a softmax. Rounded to nearest, each of these tails would be lost whole. */
Test(fast_math, a_tail_of_small_terms_keeps_its_sum)
{
    const double unit = 1.0 / 32767;
    for (trial t = trials(4); trial_next(&t);) {
        const factors f = noise_up_to(1);
        tensor *tails = t.seed % 2 ? f.a : f.b;
        tensor_fill(t.seed % 2 ? f.b : f.a, 1);
        tensor_fill_uniform(tails, 0.1 * unit, 0.4 * unit);
        double expected = 0;
        for (int64_t i = 0; i < tails->count; i++) {
            const int64_t term = i % f.k;
            if (term % BLOCK == 0)
                tensor_set(tails, i, term == 0 ? 1 : term == BLOCK ? -1 : 0);
            expected += tensor_get(tails, i) / (double)tails->shape.dims[0];
        }
        const tensor *c = multiply(&f, PACKED, t.threads);
        double mean = 0;
        for (int64_t i = 0; i < c->count; i++)
            mean += tensor_get(c, i) / (double)c->count;
        CHECK_THAT(fabs(mean - expected) < 0.03 * expected, "the tails sum to %g, not %g", mean, expected);
    }
}
