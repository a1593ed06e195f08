/* The microkernels for narrow operands, on every CPU. The build compiles them once more with plain C in the place of
   their one special instruction, and the linker lets a test put those in the library's hands. */
#include "kernels/cpu.h"
#include "kernels/microkernel.h"

#include "internal/pretence.h"
#include "operations/matmul.h"
#include "suite.h"

extern const microkernel plain_microkernel_s16, plain_microkernel_u8_s8, plain_microkernel_s8_u8,
    plain_microkernel_bf16;

/* The plan ranks kernels and forms by their rates. At its true one, a kernel of four lanes would never get dots. So it
   claims that of an instruction which takes a whole word at this CPU's width. */
static void replace(operand_kind kind, const microkernel *with)
{
    pretend_microkernel(kind, with, dnnb_microkernel(OPERANDS_F32)->peak_rate * (double)with->terms_per_word);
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

/* One row against weights that lie as [k, n], and are converted in registers. The larger ones are read in passes. */
static test_call draw_one_row(dnnb_dtype (*operand_type)(void))
{
    const int64_t n = random_log_int(33, 900), k = one_in(8) ? random_int(1000, 2000) : random_log_int(1, 300);
    tensor *x = random_input("x", operand_type(), SHAPE(1, k));
    tensor *w = tensor_fill_random(tensor_new("w", operand_type(), SHAPE(k, n), ONE_OF(int, PACKED, PADDED)));
    dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
    options.beta = random_beta();
    return matmul_forward_call(options, x, w, random_output("y", result_type(x), SHAPE(1, n), options.beta));
}

static int64_t matrix_elements(tensor_shape of)
{
    return (of.rank > 0 ? of.dims[of.rank - 1] : 1) * (of.rank > 1 ? of.dims[of.rank - 2] : 1);
}

/* Any shape, options and layouts, but mostly too large for gemm_small, which has no use for narrow operands. */
static matmul_case draw_planned_matmul(call_size size)
{
    const double max_small_work = 24 * 24 * 24;
    for (;;) {
        const matmul_case m = random_matmul(size);
        const double work_squared =
            (double)matrix_elements(m.a) * (double)matrix_elements(m.b) * (double)matrix_elements(m.c);
        if (work_squared > max_small_work * max_small_work)
            return m;
    }
}

static void check_products(dnnb_dtype (*operand_type)(void), const char *suffix)
{
    enum { RANDOM_CALLS = 240, LARGE_EVERY = 15, LAYERS = 80, SINGLE_ROWS = 60 };
    tally seen = {.suffix = suffix};
    for (trial t = counted_trials(RANDOM_CALLS, DNNB_MATH_DEFAULT); trial_next(&t);) {
        const matmul_case m = draw_planned_matmul(t.seed % LARGE_EVERY ? SMALL_CALL : LARGE_CALL);
        tensor *a = random_input("a", operand_type(), m.a), *b = random_input("b", operand_type(), m.b);
        tensor *c = random_output("c", result_type(a), m.c, m.options.beta);
        const test_call call = matmul_forward_call(m.options, a, b, c);
        check_and_count(&call, t.stream, &seen);
    }
    for (trial t = trials(LAYERS); trial_next(&t);) {
        const test_call call = draw_layer(operand_type);
        check_and_count(&call, t.stream, &seen);
    }
    CHECK_THAT(seen.outer_products > RANDOM_CALLS / 3 && seen.dots > 0, "%d calls ran outer products, and %d dots",
               seen.outer_products, seen.dots);

    /* These come after the count, which is of the calls above. */
    for (trial t = trials(SINGLE_ROWS); trial_next(&t);) {
        const test_call call = draw_one_row(operand_type);
        check_and_count(&call, t.stream, &seen);
    }
}

Test(microkernels, bytes_on_this_cpu)
{
    if (dnnb_kernels(IN_S32)->lanes == 4) {
        replace(OPERANDS_BYTES_BY_S8, dnnb_microkernel(OPERANDS_BYTES_BY_S8));
        replace(OPERANDS_BYTES_BY_U8, dnnb_microkernel(OPERANDS_BYTES_BY_U8));
    }
    check_products(random_byte, dnnb_microkernel(OPERANDS_BYTES_BY_S8)->name + strlen("gemm"));
}

Test(microkernels, bytes_widened_to_s16)
{
    replace(OPERANDS_BYTES_BY_S8, &plain_microkernel_s16);
    replace(OPERANDS_BYTES_BY_U8, &plain_microkernel_s16);
    check_products(random_byte, "_s16");
}

#if defined(__x86_64__)
/* A CPU with VNNI never chooses the kernels that the others depend on. */
Test(microkernels, bytes_on_this_cpu_without_vnni)
{
    extern const microkernel dnnb_microkernel_avx2_s16;
    extern __attribute__((weak)) const microkernel dnnb_microkernel_avx512_s16;
    const microkernel *shipped = strcmp(dnnb_isa(), "avx512") == 0 ? &dnnb_microkernel_avx512_s16
                                 : strcmp(dnnb_isa(), "avx2") == 0 ? &dnnb_microkernel_avx2_s16
                                                                   : &plain_microkernel_s16;
    replace(OPERANDS_BYTES_BY_S8, shipped);
    replace(OPERANDS_BYTES_BY_U8, shipped);
    check_products(random_byte, "_s16");
}
#endif

Test(microkernels, bytes_as_vnni_takes_them)
{
#if defined(__x86_64__)
    if (!(dnnb_cpu()->features & CPU_AVX2)) /* for which these two are compiled */
        return;
#endif
    replace(OPERANDS_BYTES_BY_S8, &plain_microkernel_u8_s8);
    replace(OPERANDS_BYTES_BY_U8, &plain_microkernel_s8_u8);
    check_products(random_byte, "_vnni");
}

Test(microkernels, bf16_in_pairs)
{
    replace(OPERANDS_BF16, &plain_microkernel_bf16);
    check_products(always_bf16, "_bf16");
    check_operation("dnnb_linear_forward", SMALL_CALL, 300);
    check_operation("dnnb_einsum_forward", SMALL_CALL, 300);
}

Test(microkernels, f32_rounded_to_pairs_of_bf16)
{
    replace(OPERANDS_BF16, &plain_microkernel_bf16);
    const char *const names[] = {"dnnb_matmul_forward",  "dnnb_matmul_backward",   "dnnb_linear_forward",
                                 "dnnb_linear_backward", "dnnb_attention_forward", "dnnb_attention_backward"};
    /* Attention takes the width of its panels from the CPU's own table, so it can use only a kernel that shares that.
     */
    const int count = plain_microkernel_bf16.sums == dnnb_kernels(IN_F32) ? COUNT(names) : COUNT(names) - 2;
    int on_bf16 = 0;
    for (trial t = counted_trials(40 * count, DNNB_MATH_BF16); trial_next(&t);) {
        const operation *op = operation_named(names[t.seed % count]);
        const test_call call = call_draw(op, one_in(3) ? LARGE_CALL : SMALL_CALL);
        CHECK_OK(dnnb_stream_set_route(t.stream, DNNB_ROUTE_OWN));
        check_call(&call, t.stream);
        on_bf16 += ran_kernel(t.stream, "gemm_bf16");
    }
    CHECK(on_bf16 >= 10);
}

/* The other tests ask the library what it has, and would all pass if it overlooked an instruction. */
Test(microkernels, the_choice_follows_the_cpu)
{
#if defined(__x86_64__)
    const bool uses_avx512 = strcmp(dnnb_isa(), "avx512") == 0;
    const bool gains_from_bf16 = uses_avx512 && __builtin_cpu_supports("avx512bf16") && !__builtin_cpu_is("intel");
    CHECK_EQ((dnnb_cpu()->features & CPU_AMD_AVX2) != 0, strcmp(dnnb_isa(), "avx2") == 0 && __builtin_cpu_is("amd"));
    if (uses_avx512 && __builtin_cpu_supports("avx512vnni")) {
        CHECK_HAS(dnnb_microkernel(OPERANDS_BYTES_BY_S8)->name, "gemm_vnni");
        CHECK_HAS(dnnb_microkernel(OPERANDS_BYTES_BY_U8)->name, "gemm_vnni");
    }
#else
    const bool gains_from_bf16 = false;
#endif
    CHECK_EQ(dnnb_microkernel(OPERANDS_BF16) != NULL, gains_from_bf16);
    CHECK_EQ((dnnb_cpu()->features & CPU_FAST_AVX512_BF16) != 0, gains_from_bf16);
}
