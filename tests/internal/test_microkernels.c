/* The microkernels for narrow operands, on every CPU. The build compiles them once more with plain C in the place of
   their one special instruction, and the linker lets a test put those in the library's hands. */
#include "kernels/microkernel.h"

#include "operations/matmul.h"
#include "suite.h"

extern const microkernel plain_microkernel_s16, plain_microkernel_u8_s8, plain_microkernel_s8_u8,
    plain_microkernel_bf16;

static const microkernel *replacements[OPERAND_KINDS];

const microkernel *__real_dnnb_microkernel(operand_kind kind);

const microkernel *__wrap_dnnb_microkernel(operand_kind kind)
{
    return replacements[kind] ? replacements[kind] : __real_dnnb_microkernel(kind);
}

static dnnb_dtype random_byte(void)
{
    return one_in(2) ? DNNB_S8 : DNNB_U8;
}

static dnnb_dtype always_bf16(void)
{
    return DNNB_BF16;
}

/* How many calls ran each form of a microkernel. */
typedef struct {
    const char *suffix;
    int outer_products, dots;
} tally;

static void check_and_count(const test_call *call, dnnb_stream *stream, tally *seen)
{
    CHECK_OK(dnnb_stream_set_route(stream, DNNB_ROUTE_OWN));
    check_call(call, stream);
    const char *kernel = dnnb_stream_last_kernel(stream);
    if (strstr(kernel, seen->suffix) && strstr(kernel, "dots"))
        seen->dots++;
    else if (strstr(kernel, seen->suffix))
        seen->outer_products++;
}

static dnnb_dtype result_type(const tensor *a)
{
    return is_integer(a->type) && one_in(2) ? DNNB_S32 : random_type();
}

/* Packed rows of whole words, which are read where they lie, and sums too long for s32. */
static test_call draw_layer(dnnb_dtype (*operand_type)(void))
{
    const bool is_long = one_in(6);
    const int64_t k = is_long ? random_int(33000, 140000) : 4 * random_int(1, 300) + one_in(4);
    const int64_t m = random_int(1, is_long || one_in(2) ? 3 : 100), n = random_int(2, is_long ? 6 : 150);
    tensor *x = tensor_fill_random(tensor_new("x", operand_type(), SHAPE(m, k), PACKED));
    tensor *w = tensor_fill_random(tensor_new("w", operand_type(), SHAPE(n, k), PACKED));
    if (is_long && is_integer(x->type)) {
        tensor_fill(x, x->type == DNNB_S8 ? INT8_MIN : UINT8_MAX);
        tensor_fill(w, w->type == DNNB_S8 ? INT8_MIN : UINT8_MAX);
    }
    dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
    options.transpose_b = 1;
    options.beta = random_beta();
    return matmul_forward_call(options, x, w, random_output("y", result_type(x), SHAPE(m, n), options.beta));
}

static void check_products(dnnb_dtype (*operand_type)(void), const char *suffix)
{
    enum { RANDOM_CALLS = 240, LARGE_EVERY = 15, LAYERS = 80 };
    tally seen = {.suffix = suffix};
    for (trial t = trials(RANDOM_CALLS); trial_next(&t);) {
        const matmul_case m = random_matmul(t.seed % LARGE_EVERY ? SMALL_CALL : LARGE_CALL);
        tensor *a = random_input("a", operand_type(), m.a), *b = random_input("b", operand_type(), m.b);
        tensor *c = random_output("c", result_type(a), m.c, m.options.beta);
        const test_call call = matmul_forward_call(m.options, a, b, c);
        check_and_count(&call, t.stream, &seen);
    }
    for (trial t = trials(LAYERS); trial_next(&t);) {
        const test_call call = draw_layer(operand_type);
        check_and_count(&call, t.stream, &seen);
    }
    CHECK(seen.outer_products > RANDOM_CALLS / 3 && seen.dots > 0);
}

Test(microkernels, bytes_on_this_cpu)
{
    check_products(random_byte, dnnb_microkernel(OPERANDS_BYTES_BY_S8)->name + strlen("gemm"));
}

Test(microkernels, bytes_widened_to_s16)
{
    replacements[OPERANDS_BYTES_BY_S8] = replacements[OPERANDS_BYTES_BY_U8] = &plain_microkernel_s16;
    check_products(random_byte, "_s16");
}

Test(microkernels, bytes_as_vnni_takes_them)
{
    replacements[OPERANDS_BYTES_BY_S8] = &plain_microkernel_u8_s8;
    replacements[OPERANDS_BYTES_BY_U8] = &plain_microkernel_s8_u8;
    check_products(random_byte, "_vnni");
}

Test(microkernels, bf16_in_pairs)
{
    replacements[OPERANDS_BF16] = &plain_microkernel_bf16;
    check_products(always_bf16, "_bf16");
    check_operation("dnnb_linear_forward", SMALL_CALL, 300);
    check_operation("dnnb_einsum_forward", SMALL_CALL, 300);
}
