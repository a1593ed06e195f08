/* The microkernels' contract: every entry point, with any sizes and strides, on whole numbers whose sums are exact. */
#include "kernels/microkernel.h"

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
