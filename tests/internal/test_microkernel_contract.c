/* The microkernels' contract: every entry point, with any sizes and strides, on whole numbers whose sums are exact. */
#include "kernels/microkernel.h"

#include "internal/pretence.h"
#include "suite.h"

extern const microkernel plain_microkernel_u8_s8, plain_microkernel_s8_u8, plain_microkernel_bf16;

typedef enum { PLAINLY, IN_A_BATCH, UNPACKED, TOGGLED, TO_BF16, ENTRIES } entry;

static bool has_entry(const microkernel *kernel, entry which)
{
    switch (which) {
    case UNPACKED: return kernel->multiply_unpacked;
    case TOGGLED: return kernel->multiply_toggled;
    case TO_BF16: return kernel->multiply_to_bf16;
    default: return true;
    }
}

static dnnb_dtype other_sign(dnnb_dtype type)
{
    return type == DNNB_S8 ? DNNB_U8 : DNNB_S8;
}

/* That of the tensor which is packed into terms of this type. */
static dnnb_dtype source_type(dnnb_dtype term)
{
    return term == TERM_S16 ? DNNB_S8 : term;
}

static dnnb_dtype type_of_b(const microkernel *kernel, entry which)
{
    if (which == TOGGLED)
        return other_sign(kernel->b_type);
    if (which != UNPACKED)
        return source_type(kernel->b_type);
    return kernel->words == BYTE_WORDS ? ONE_OF(dnnb_dtype, DNNB_S8, DNNB_U8) : ONE_OF(dnnb_dtype, DNNB_F16, DNNB_BF16);
}

static tensor *whole_numbers(const char *name, dnnb_dtype type, int64_t rows, int64_t columns)
{
    return tensor_fill_whole(tensor_new(name, type, SHAPE(rows, columns), PACKED), type == DNNB_U8 ? 0 : -3, 3);
}

/* A row-major matrix as a plane of words, with a row for each line or for each word. */
static plane as_words(const microkernel *kernel, const tensor *of, bool lines_are_rows, packing_order order,
                      bool toggle)
{
    const int64_t rows = of->shape.dims[0], columns = of->shape.dims[1];
    const strided_block lines = lines_are_rows ? (strided_block){of->data, of->type, rows, columns, columns, 1}
                                               : (strided_block){of->data, of->type, columns, rows, 1, columns};
    const int64_t words = words_for(kernel, lines.columns);
    const int64_t stride = (order == TERMS_ALONG ? words : lines.rows) + kernel->nr + random_int(0, 3);
    const panels to = {SCRATCH(double, (lines.rows + words + 1) * stride), stride, kernel->nr};
    const strided_block by_word = {of->data,        of->type, lines.columns, lines.rows, lines.column_stride,
                                   lines.row_stride};
    if (of->count > 0 && kernel->pack)
        kernel->pack(&lines, order, toggle, to);
    else if (of->count > 0)
        kernel->sums->load(order == TERMS_ALONG ? &lines : &by_word, to);
    return (plane){to.data, stride};
}

static int64_t any_size(int64_t most)
{
    return one_in(10) ? 0 : random_log_int(1, most);
}

static void check_entry(const microkernel *kernel, entry which)
{
    const int64_t m = any_size(130), n = any_size(5 * kernel->nr), k = any_size(70);
    const dnnb_dtype sums = kernel->sums->type;
    const tensor *a = whole_numbers("a", source_type(kernel->a_type), m, k);
    const tensor *b = whole_numbers("b", type_of_b(kernel, which), k, n);
    const tensor *c = whole_numbers("c", sums, m, n), *old_c = tensor_clone(c);
    const tensor *result = which == TO_BF16 ? whole_numbers("rounded", DNNB_BF16, m, n) : c;

    const tensor *old_result = tensor_clone(result);
    const bool takes_bias = !is_integer(sums) && which != UNPACKED && n > 0;
    const tensor *bias = takes_bias && one_in(3) ? whole_numbers("bias", sums, 1, n) : NULL;
    const double beta_of_to = which == TO_BF16 ? ONE_OF(double, 0, 1, -2) : 0;

    const bool a_is_transposed = one_in(3);
    const plane of_a = as_words(kernel, a, true, a_is_transposed ? TERMS_DOWN : TERMS_ALONG, false);
    const plane of_b =
        which == UNPACKED ? (plane){b->data, n} : as_words(kernel, b, false, TERMS_DOWN, which == TOGGLED);
    const block_product block = {.m = m,
                                 .n = n,
                                 .k = words_for(kernel, k),
                                 .a = {of_a.data, a_is_transposed ? 1 : of_a.stride, a_is_transposed ? of_a.stride : 1},
                                 .b = {of_b.data, of_b.stride, kernel->nr},
                                 .c = {c->data ? c->data : of_a.data, n},
                                 .alpha = ONE_OF(double, 1, -2),
                                 .beta = ONE_OF(double, 0, 1, -2),
                                 .bias = bias ? bias->data : NULL,
                                 .prefetch = {.next_b = {0, random_int(0, 3), 1000, 64}, .own_a = one_in(2)}};
    note("%s, entry %d, %" PRId64 " x %" PRId64 " x %" PRId64, kernel->name, which, m, n, k);
    const int64_t times = which == IN_A_BATCH ? random_int(0, 3) : 1;
    switch (which) {
    case IN_A_BATCH: kernel->multiply_batch(&block, &(block_batch){.count = times}); break;
    case UNPACKED: kernel->multiply_unpacked(&block, b->type, k); break;
    case TOGGLED: kernel->multiply_toggled(&block); break;
    case TO_BF16: kernel->multiply_to_bf16(&block, (plane){result->data, n}, beta_of_to); break;
    default: kernel->multiply(&block);
    }

    const double alpha = is_integer(sums) ? 1 : block.alpha, beta = is_integer(sums) ? block.beta != 0 : block.beta;
    for (int64_t at = 0; at < m * n; at++) {
        double sum = 0, expected = tensor_get(old_c, at);
        for (int64_t term = 0; term < k; term++)
            sum += tensor_get(a, at / n * k + term) * tensor_get(b, term * n + at % n);
        for (int64_t i = 0; i < times; i++)
            expected = alpha * sum + (bias ? tensor_get(bias, at % n) : beta * expected);
        expected += beta_of_to * tensor_get(old_result, at);
        CHECK_THAT(tensor_get(result, at) == number_round(result->type, expected), "element %" PRId64 " is %g, not %g",
                   at, tensor_get(result, at), expected);
    }
}

Test(microkernels, every_combination_of_arguments_is_legal)
{
#if defined(__x86_64__)
    const bool has_plain_vnni = dnnb_cpu()->features & CPU_AVX2; /* for which those two are compiled */
#else
    const bool has_plain_vnni = true;
#endif
    const microkernel *const kernels[] = {dnnb_microkernel(OPERANDS_F32),
                                          dnnb_microkernel(OPERANDS_F64),
                                          dnnb_microkernel(OPERANDS_S32),
                                          dnnb_microkernel(OPERANDS_BF16),
                                          dnnb_microkernel(OPERANDS_BYTES_BY_S8),
                                          dnnb_microkernel(OPERANDS_BYTES_BY_U8),
                                          &plain_microkernel_bf16,
                                          has_plain_vnni ? &plain_microkernel_u8_s8 : NULL,
                                          has_plain_vnni ? &plain_microkernel_s8_u8 : NULL};
    for (trial t = trials(40); trial_next(&t);)
        for (int i = 0; i < COUNT(kernels); i++)
            for (entry which = 0; which < ENTRIES && kernels[i]; which++)
                if (has_entry(kernels[i], which))
                    check_entry(kernels[i], which);
}

/* A block whose largest term is 32767 times a power of two, and whose other terms are small multiples of that power,
   is scaled exactly. The largest terms of a and of b meet only zeros. */
static tensor *exactly_scaled_lines(const char *name, int64_t lines, int64_t k, int64_t place_of_largest)
{
    tensor *t = tensor_new(name, DNNB_F32, SHAPE(lines, k), one_in(2) ? PACKED : TRANSPOSED);
    double unit = 1;
    for (int64_t i = 0; i < t->count; i++) {
        const int64_t place = i % k % TERMS_PER_SCALE;
        if (place == 0)
            unit = (double)(1 << random_int(0, 3));
        tensor_set(t, i, unit * (double)(place == place_of_largest ? 32767 : place < 2 ? 0 : random_int(-3, 3)));
    }
    return t;
}

static void pack_scaled(const microkernel *kernel, const tensor *of, packing_order order, panels to)
{
    const strided_block lines = {of->data,          of->type,       of->shape.dims[0],
                                 of->shape.dims[1], of->strides[0], of->strides[1]};
    if (of->count > 0)
        kernel->pack(&lines, order, false, to);
}

/* These kernels have one entry, and take only operands that are packed in their own format. */
static void check_scaled(const microkernel *kernel)
{
    const int64_t m = any_size(40), n = any_size(3 * kernel->nr), drawn = any_size(400);
    const int64_t k = drawn + (drawn % TERMS_PER_SCALE == 1), words = packed_words(kernel, k);
    const tensor *a = exactly_scaled_lines("a", m, k, 0), *b = exactly_scaled_lines("b", n, k, 1);
    const tensor *c = whole_numbers("c", DNNB_F32, m, n), *old_c = tensor_clone(c);
    const tensor *bias = n > 0 && one_in(3) ? whole_numbers("bias", DNNB_F32, 1, n) : NULL;

    const int64_t a_stride = words + random_int(0, 3), panel = (words + random_int(0, 3)) * kernel->nr;
    const panels of_a = {tensor_new("packed a", DNNB_F32, SHAPE(m * a_stride + 1), PACKED)->data, a_stride, kernel->nr};
    const panels of_b = {tensor_new("packed b", DNNB_F32, SHAPE(ceil_div(n, kernel->nr) * panel + 1), PACKED)->data,
                         kernel->nr, panel};
    pack_scaled(kernel, a, TERMS_ALONG, of_a);
    pack_scaled(kernel, b, TERMS_DOWN, of_b);
    const block_product block = {.m = m,
                                 .n = n,
                                 .k = words_for(kernel, k),
                                 .a = {of_a.data, a_stride, 1},
                                 .b = of_b,
                                 .c = {c->data ? c->data : of_a.data, n},
                                 .alpha = ONE_OF(double, 1, -2),
                                 .beta = ONE_OF(double, 0, 1, -2),
                                 .bias = bias ? bias->data : NULL,
                                 .prefetch = {.next_b = {0, random_int(0, 3), 1000, 64}, .own_a = one_in(2)}};
    kernel->multiply(&block);

    estimate *expected = SCRATCH(estimate, m * n);
    const double *left = tensor_values(a), *right = tensor_values(b);
    for (int64_t at = 0; at < m * n; at++) {
        expected[at].value = bias ? tensor_get(bias, at % n) : block.beta * tensor_get(old_c, at);
        for (int64_t term = 0; term < k; term++)
            expected[at].value += block.alpha * left[at / n * k + term] * right[at % n * k + term];
    }
    check_tensor(c, expected);
}

Test(microkernels, scaled_blocks_are_summed_exactly)
{
    const microkernel *kernels[MAX_SCALED_KERNELS];
    const int count = list_scaled_kernels(kernels);
    for (trial t = trials(100); trial_next(&t);)
        for (int i = 0; i < count; i++)
            check_scaled(kernels[i]);
}
