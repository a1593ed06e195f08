/* Plans of the product that a kernel's name does not show: packing that the team shares, and operands that are read in
   place. The linker lets these tests see each plan, and shrink the caches so that small products take several slabs. */
#include "product/plan.h"

#include "internal/harness.h"
#include "internal/pretence.h"
#include "operations/linear.h"
#include "operations/matmul.h"
#include "operations/weights.h"
#include "support/pool.h"

static _Thread_local product_plan latest;

void __real_dnnb_plan_product(const dnnb_stream *stream, const product *problem, product_plan *plan);

void __wrap_dnnb_plan_product(const dnnb_stream *stream, const product *problem, product_plan *plan)
{
    __real_dnnb_plan_product(stream, problem, plan);
    latest = *plan;
}

typedef enum { TALL, WIDE, SQUARE, DEEP, BATCHED, FORMS } product_form;

typedef struct {
    int64_t batch, m, n, k;
    int threads;
} team_case;

static team_case draw_case(product_form form)
{
    const int64_t length = random_int(330, 450), narrow = random_int(40, 64), k = random_int(150, 330);
    const int team = (int)random_log_int(3, 16);
    switch (form) {
    case TALL: return (team_case){1, length, narrow, k, team};
    case WIDE: return (team_case){1, narrow / 2, 2 * length, k, team};
    case SQUARE: return (team_case){1, random_int(200, 260), random_int(260, 300), k, ONE_OF(int, 16, 25, 64)};
    case DEEP: return (team_case){1, random_int(130, 150), 2 * narrow, random_int(700, 1000), ONE_OF(int, 16, 32, 64)};
    default: return (team_case){2, length / 2, narrow, k, ONE_OF(int, 8, 12, 16)};
    }
}

static tensor *random_factor(const char *name, dnnb_dtype type, tensor_shape shape)
{
    const int layout = one_in(4) ? random_layout(INPUT_LAYOUTS) : ONE_OF(int, PACKED, TRANSPOSED, TRANSPOSED | PADDED);
    tensor *t = tensor_new(name, type, shape, layout);
    /* Whole numbers add up exactly, so one lost or repeated term shows. */
    return is_integer(type) ? tensor_fill_random(t) : tensor_fill_whole(t, -3, 3);
}

static test_call draw_call(team_case s, dnnb_dtype a_type, dnnb_dtype b_type)
{
    const dnnb_dtype sum_type = is_integer(a_type) ? DNNB_S32 : DNNB_F32, c_type = one_in(3) ? DNNB_BF16 : sum_type;
    const double beta = ONE_OF(double, 0, 0, 1, -0.5);
    tensor *a = random_factor("a", a_type, SHAPE(s.batch, s.m, s.k));
    tensor *c = tensor_new("c", c_type, SHAPE(s.batch, s.m, s.n), ONE_OF(int, PACKED, PACKED, PADDED, TRANSPOSED));
    tensor_fill_whole(c, -3, 3);
    if (s.batch == 1 && one_in(4)) {
        dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
        options.activation = DNNB_ACTIVATION_RELU;
        options.beta = beta;
        tensor *w = random_factor("w", b_type, SHAPE(s.n, s.k));
        return linear_forward_call(options, a, w, random_factor("bias", DNNB_F32, SHAPE(s.n)), c, NULL);
    }
    dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
    options.beta = beta;
    return matmul_forward_call(options, a, random_factor("b", b_type, SHAPE(s.batch, s.k, s.n)), c);
}

/* How many plans shared something, and how. */
typedef struct {
    int a, b, slabs, slabs_with_buffered_c, parts, batches;
} tally;

/* Where the math has a kernel of its own, only that one's plans count. */
static void count_latest(team_case s, dnnb_math math, tally *seen)
{
    const operand_kind kind = math == DNNB_MATH_BF16 ? OPERANDS_BF16 : OPERANDS_SCALED;
    const microkernel *narrow = math == DNNB_MATH_DEFAULT ? NULL : dnnb_microkernel(kind);
    if ((!latest.shares_a && !latest.shares_b) || (narrow && latest.microkernel != narrow))
        return;
    seen->a += latest.shares_a;
    seen->b += latest.shares_b;
    seen->slabs += latest.slabs > 1;
    seen->slabs_with_buffered_c += latest.slabs > 1 && latest.buffer_c;
    seen->parts += latest.parts > 1;
    seen->batches += s.batch > 1;
}

static void check_sharing(dnnb_dtype a_type, dnnb_dtype b_type, dnnb_math math)
{
    tally seen = {0};
    for (trial t = counted_trials(5 * FORMS, math); trial_next(&t);) {
        pretend_caches(8 << 10, one_in(4) ? 256 << 10 : 16 << 10);
        team_case s = draw_case((product_form)(t.seed % FORMS));
        if (t.seed % FORMS <= WIDE) /* a word of bytes holds four terms, and a slab as many more */
            s.k *= is_integer(a_type) ? 4 : 1;
        const test_call call = draw_call(s, a_type, b_type);
        note("a team of %d", s.threads);
        CHECK_OK(dnnb_stream_set_route(t.stream, DNNB_ROUTE_OWN));
        CHECK_OK(dnnb_stream_set_threads(t.stream, s.threads));
        check_call(&call, t.stream);
        count_latest(s, math, &seen);

        /* No tile may count on another task having gone first. */
        dnnb_stream *backwards = stream_on(run_backwards, NULL, s.threads);
        CHECK_OK(dnnb_stream_set_math(backwards, math));
        check_call(&call, backwards);
        count_latest(s, math, &seen);
    }
    CHECK_THAT(seen.a && seen.b && seen.slabs && seen.slabs_with_buffered_c && seen.parts && seen.batches,
               "shared: a %d, b %d, in slabs %d, with a buffered c %d, with split k %d, in batches %d", seen.a, seen.b,
               seen.slabs, seen.slabs_with_buffered_c, seen.parts, seen.batches);
}

Test(plans, a_team_shares_f32)
{
    check_sharing(DNNB_F32, DNNB_F32, DNNB_MATH_DEFAULT);
}

Test(plans, a_team_shares_bf16_and_what_is_rounded_to_it)
{
    check_sharing(DNNB_BF16, DNNB_F32, DNNB_MATH_BF16);
}

Test(plans, a_team_shares_scaled_words)
{
    pretend_that_only_multiplying_counts(dnnb_microkernel(OPERANDS_SCALED));
    check_sharing(DNNB_F32, DNNB_F16, DNNB_MATH_FAST);
}

/* The slabs start inside groups. Where int8 holds x exactly, the default bound applies under its math too. */
Test(plans, a_team_shares_expanded_weights_and_rounded_rows)
{
    int expanded[2] = {0}, rounded = 0;
    for (trial t = counted_trials(FORMAT_COUNT + 4, DNNB_MATH_DEFAULT); trial_next(&t);) {
        pretend_caches(8 << 10, 16 << 10);
        const int which = (int)(t.seed % (FORMAT_COUNT + 4));
        const bool is_int8 = which >= FORMAT_COUNT && has_int8_kernel(), is_backward = !is_int8 && which % 2;
        const weights_format format = which < FORMAT_COUNT ? all_formats[which] : random_int8_format();
        const team_case s = draw_case(is_int8 ? WIDE : TALL);
        const tensor_shape shape = is_backward ? shape_for(format, s.k, s.n) : shape_for(format, s.n, s.k);
        tensor *w = random_weights(format, shape, fill_with_whole_numbers);
        tensor *x = fill_with_whole_numbers(tensor_new("x", DNNB_F32, SHAPE(s.m, shape.dims[1]), PACKED));
        tensor *y = fill_with_whole_numbers(tensor_new("y", DNNB_F32, SHAPE(s.m, shape.dims[0]), PACKED));
        const dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
        test_call call;
        if (is_backward)
            call = linear_backward_call(options, (backward_tensors){.x = x, .w = w, .dy = y, .dx = tensor_clone(x)});
        else
            call = linear_forward_call(options, is_int8 ? fill_for_exact_int8(x) : x, w, NULL, y, NULL);
        check_call(&call, stream_with(is_int8 ? DNNB_MATH_INT8 : DNNB_MATH_DEFAULT, s.threads));
        expanded[is_backward] += latest.shares_b && latest.slabs > 1;
        rounded += latest.shares_a && latest.microkernel->words == INT8_WORDS;
    }
    CHECK_THAT(expanded[0] && expanded[1] && (rounded > 0) == has_int8_kernel(),
               "shared: %d forward, %d backward, %d of int8", expanded[0], expanded[1], rounded);
}

Test(plans, a_team_shares_bytes_of_two_signs)
{
    check_sharing(DNNB_U8, DNNB_S8, DNNB_MATH_DEFAULT);
}

Test(plans, a_team_shares_bytes_of_one_sign)
{
    check_sharing(DNNB_S8, DNNB_S8, DNNB_MATH_DEFAULT);
}

/* Each tile is a whole band of rows, so four threads are the fewest that all want b. */
Test(plans, a_pool_shares_from_four_tiles_on_and_gives_the_bits_of_openmp)
{
    enum { M = 601, N = 47, K = 523 };
    const int teams[] = {3, 4, 7, 16};
    pretend_caches(8 << 10, 16 << 10);
    tensor *a = tensor_fill_uniform(tensor_new("a", DNNB_F32, SHAPE(M, K), PACKED), -1, 1);
    tensor *b = tensor_fill_uniform(tensor_new("b", DNNB_F32, SHAPE(K, N), TRANSPOSED), -1, 1);
    tensor *c = tensor_new("c", DNNB_F32, SHAPE(M, N), PACKED);
    const test_call call = matmul_forward_call((dnnb_matmul_options)DNNB_MATMUL_OPTIONS_INIT, a, b, c);
    const test_call again = call_clone(&call);
    for (int i = 0; i < COUNT(teams); i++) {
        pool workers;
        pool_open(&workers, teams[i]);
        note("a team of %d", teams[i]);
        check_call(&call, stream_on(run_on_workers, &workers, teams[i]));
        pool_close(&workers);
        CHECK_EQ(latest.shares_b, teams[i] >= 4);
        CHECK(teams[i] != 4 || latest.slabs > 1);
        CHECK_EQ(workers.jobs, latest.shares_b ? 2 * latest.slabs : 1);
        CHECK_OK(call_run(&again, stream_new(DNNB_ROUTE_OWN, teams[i])));
        check_same_outputs(&call, &again);
    }
    scratch_release();
}

/* A product of row-major matrices, with b and c in f32. */
static void check_on_one_thread(dnnb_dtype a_type, int64_t m, int64_t n, int64_t k)
{
    tensor *a = tensor_fill_whole(tensor_new("a", a_type, SHAPE(m, k), PACKED), -3, 3);
    tensor *b = tensor_fill_whole(tensor_new("b", DNNB_F32, SHAPE(k, n), PACKED), -3, 3);
    tensor *c = tensor_new("c", DNNB_F32, SHAPE(m, n), PACKED);
    const test_call call = matmul_forward_call((dnnb_matmul_options)DNNB_MATMUL_OPTIONS_INIT, a, b, c);
    check_call(&call, stream_new(DNNB_ROUTE_OWN, 1));
}

Test(plans, a_wide_b_gets_long_blocks_unless_a_is_packed)
{
    enum { M = 41, K = 1536 };
    const int64_t nr = dnnb_kernels(IN_F32)->nr, n = 12 * nr;
    pretend_caches(32 << 10, nr * (32 << 10)); /* Zen 3's, at every vector width */
    for (trial t = trials(2); trial_next(&t);) {
        const bool packs_a = t.seed % 2;
        check_on_one_thread(packs_a ? DNNB_F16 : DNNB_F32, M, n, K);
        CHECK_EQ(latest.pack_a, packs_a);
        CHECK_EQ(latest.kc, packs_a ? K / 4 : K / 2);
    }
}

Test(plans, a_short_tile_takes_a_wide_b_in_narrow_blocks)
{
    enum { K = 60 };
    const int64_t nr = dnnb_kernels(IN_F32)->nr, n = 16 * nr;
    pretend_caches(8 << 10, nr * 16 * K * (int64_t)sizeof(float) * 4 / 3); /* whose share holds half of b */
    for (trial t = trials(2); trial_next(&t);) {
        const int64_t m = t.seed % 2 ? 401 : 301;
        check_on_one_thread(DNNB_F32, m, n, K);
        CHECK_EQ(latest.nc, m == 301 ? 4 * nr : n / 2);
    }
}

/* The buffers must have room for them, whichever are in use. */
Test(plans, leftover_columns_join_the_last_block)
{
    const int64_t nr = dnnb_kernels(IN_F32)->nr;
    int joined = 0;
    for (trial t = counted_trials(40, DNNB_MATH_DEFAULT); trial_next(&t);) {
        pretend_caches(8 << 10, nr << 10);
        const int64_t n = 2 * nr * random_int(1, 4) + random_int(1, 15);
        const team_case s = {.batch = 1, .m = random_int(33, 110), .n = n, .k = random_int(40, 250)};
        const test_call call = draw_call(s, ONE_OF(dnnb_dtype, DNNB_F32, DNNB_F16), DNNB_F32);
        check_call(&call, stream_new(DNNB_ROUTE_OWN, t.threads));
        const int64_t leftover = latest.tile_n % latest.nc;
        joined += latest.tile_n > latest.nc && leftover > 0 && latest.nc + leftover <= widest_nc(&latest);
    }
    CHECK_THAT(joined >= 5, "%d plans had such columns", joined);
}

/* Weights that lie as [k, n] are the b of outer products. As [n, k], they are the a of dots. */
Test(plans, up_to_three_rows_read_halves_in_place)
{
    enum { N = 301, K = 333 };
    for (trial t = trials(2 * 2 * 4); trial_next(&t);) {
        const dnnb_dtype type = t.seed % 2 ? DNNB_F16 : DNNB_BF16;
        const bool has_dots = t.seed / 2 % 2;
        const int64_t m = 1 + t.seed / 4 % 4;
        tensor *x = tensor_fill_random(tensor_new("x", DNNB_F32, SHAPE(m, K), PACKED));
        tensor *w = tensor_fill_random(tensor_new("w", type, SHAPE(K, N), has_dots ? TRANSPOSED : PACKED));
        tensor *y = tensor_new("y", DNNB_F32, SHAPE(m, N), PACKED);
        const test_call call = matmul_forward_call((dnnb_matmul_options)DNNB_MATMUL_OPTIONS_INIT, x, w, y);
        check_call(&call, stream_new(DNNB_ROUTE_OWN, t.threads));
        const bool packs_w = latest.swapped ? latest.pack_a : latest.pack_b;
        CHECK_EQ(packs_w, m > MAX_ROWS_FOR_UNPACKED_HALVES && !has_dots);
        CHECK(packs_w || latest.dots == has_dots);
    }
}

/* The sums end in every part of a word, a pass and a block, and the rows in every part of a strip. */
Test(plans, a_wide_b_against_few_rows_is_read_in_passes)
{
    const dnnb_dtype types[] = {DNNB_F32, DNNB_BF16, DNNB_F16, DNNB_S8};
    for (trial t = trials(8 * COUNT(types)); trial_next(&t);) {
        pretend_caches(8 << 10, 16 << 10);
        const dnnb_dtype type = types[t.seed % COUNT(types)];
        /* Rows that fill whole vectors may be computed as the columns of the transpose. */
        const int64_t m = type == DNNB_F32 ? ONE_OF(int64_t, 1, 2, 3, 5, 6, 7, 9)
                                           : random_int(1, is_integer(type) ? 1 : MAX_ROWS_FOR_UNPACKED_HALVES);
        const int64_t n = random_int(300, 700), k = random_int(40, 1200);
        tensor *x = random_factor("x", type, SHAPE(m, k));
        tensor *w = tensor_fill_whole(tensor_new("w", type, SHAPE(k, n), ONE_OF(int, PACKED, PADDED)), -3, 3);
        tensor *y =
            tensor_fill_whole(tensor_new("y", is_integer(type) ? DNNB_S32 : DNNB_F32, SHAPE(m, n), PACKED), -3, 3);
        dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
        options.beta = ONE_OF(double, 0, 1, -0.5);
        const test_call call = matmul_forward_call(options, x, w, y);
        check_call(&call, stream_new(DNNB_ROUTE_OWN, t.threads));
        CHECK(latest.pass_terms > 0);
    }
}

/* VNNI wants one factor of each sign, and a is not copied to make it so. */
Test(plans, bytes_are_read_in_place_whatever_their_signs)
{
    enum { N = 301, K = 332 };
    for (trial t = trials(2 * 2 * 3); trial_next(&t);) {
        const int64_t m = t.seed / 4 % 3 == 0 ? 50 : 1;
        const bool has_dots = t.seed / 4 % 3 == 1;
        tensor *x = tensor_fill_random(tensor_new("x", t.seed % 2 ? DNNB_S8 : DNNB_U8, SHAPE(m, K), PACKED));
        tensor *w = tensor_new("w", t.seed / 2 % 2 ? DNNB_S8 : DNNB_U8, SHAPE(K, N), has_dots ? TRANSPOSED : PACKED);
        tensor *y = tensor_new("y", DNNB_S32, SHAPE(m, N), PACKED);
        const test_call call =
            matmul_forward_call((dnnb_matmul_options)DNNB_MATMUL_OPTIONS_INIT, x, tensor_fill_random(w), y);
        check_call(&call, stream_new(DNNB_ROUTE_OWN, t.threads));
        CHECK_EQ(latest.dots, has_dots);
        const bool starts_on_a_word = (uintptr_t)x->data % sizeof(int32_t) == 0;
        if (m == 1)
            CHECK(has_dots ? !latest.pack_a : !latest.pack_b);
        else
            CHECK_EQ(latest.pack_a, latest.microkernel->a_type == TERM_S16 || !starts_on_a_word);
    }
}

static void *note_and_refuse(void *asked, size_t bytes, size_t alignment)
{
    (void)alignment;
    *(int64_t *)asked = (int64_t)bytes;
    return NULL;
}

static void never_called(void *context, void *memory, size_t bytes)
{
    (void)context, (void)memory, (void)bytes;
}

/* What a product of halves asks for. It is refused, so nothing is computed. */
static int64_t workspace_of(team_case s, const uint16_t *inputs, uint16_t *c)
{
    int64_t asked = 0;
    dnnb_allocator allocator = DNNB_ALLOCATOR_INIT;
    allocator.allocate = note_and_refuse;
    allocator.deallocate = never_called;
    allocator.context = &asked;
    dnnb_stream *stream = stream_new(DNNB_ROUTE_OWN, s.threads);
    CHECK_OK(dnnb_stream_set_allocator(stream, &allocator));
    CHECK_EQ(dnnb_matmul_forward(stream, NULL, dnnb_in(desc_new(DNNB_F16, SHAPE(s.m, s.k), NULL), inputs),
                                 dnnb_in(desc_new(DNNB_F16, SHAPE(s.k, s.n), NULL), inputs),
                                 dnnb_out(desc_new(DNNB_F16, SHAPE(s.m, s.n), NULL), c)),
             DNNB_NO_MEMORY);
    return asked;
}

/* The most is for two rounds of the largest tiles, whose sums all wait between the slabs of a shared b. */
Test(plans, the_workspace_stays_within_the_manuals_limit)
{
    enum { TILE_M = 1536, TILE_N = 512, K = 1536, MOST_TILES = 4, MEBIBYTE = 1 << 20 };
    pretend_caches(32 << 10, 512 << 10);
    const uint16_t *inputs = SCRATCH(uint16_t, (int64_t)MOST_TILES * TILE_M * K);
    uint16_t *c = SCRATCH(uint16_t, (int64_t)MOST_TILES * TILE_M * MOST_TILES * TILE_N);
    int64_t most = 0;
    for (int64_t down = 1; down <= MOST_TILES; down++)
        for (int64_t across = 1; across <= MOST_TILES; across++)
            for (int threads = 1; threads <= 8; threads++) {
                const team_case s = {.m = down * TILE_M, .n = across * TILE_N, .k = K, .threads = threads};
                most = max(most, workspace_of(s, inputs, c) / threads);
            }
    CHECK_THAT(most > 4L * MEBIBYTE && most <= 9L * MEBIBYTE, "a thread takes %.2f MiB", (double)most / MEBIBYTE);
}
