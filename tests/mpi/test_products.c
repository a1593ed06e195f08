/* Sharded matmul and sum, against the one-process calls in f64. */
#include "harness.h"
#include "operations/matmul.h"

enum { A, B, C, TENSORS };

typedef struct {
    tensor_shape shape;
    int splits[DNNB_MAX_RANK];
    int64_t grains[DNNB_MAX_RANK];
} outline;

typedef struct {
    dnnb_mpi_grid *grid;
    dnnb_stream *stream;
    dnnb_matmul_options options;
    tensor *whole[TENSORS];
    const dnnb_mpi_sharding *shardings[TENSORS];
} problem;

static void append(outline *to, const outline *indices, int index)
{
    to->splits[to->shape.rank] = index < 0 ? WHOLE : indices->splits[index];
    to->grains[to->shape.rank] = index < 0 ? 1 : indices->grains[index];
    to->shape = shape_append(to->shape, index < 0 ? 1 : indices->shape.dims[index]);
}

/* The product's indices. When flattened, each side is two: the batch ones go inside M and N, and one more inside K. */
enum { M, N, K, OUTER, INNER, INNER_K, INDICES };

static outline draw_factor(const dnnb_matmul_options *options, const outline *indices, int factor, int *axis)
{
    const int kept = factor == A ? M : N, kept_inner = factor == A ? OUTER : INNER;
    const bool kept_first = factor == A ? !options->transpose_a : options->transpose_b;
    outline drawn = {0};
    if (!options->flatten && one_in(8)) {
        append(&drawn, indices, K);
        return drawn;
    }
    for (int batch = OUTER + (int)random_int(0, 2); batch <= INNER && !options->flatten; batch++)
        append(&drawn, indices, one_in(4) ? -1 : batch);
    for (int side = 0; side < 2; side++) {
        const bool is_kept = kept_first == (side == 0);
        append(&drawn, indices, is_kept ? kept : K);
        if (options->flatten)
            append(&drawn, indices, is_kept ? kept_inner : INNER_K);
    }
    *axis = one_in(2) ? 2 : -2;
    return drawn;
}

static problem draw_problem(dnnb_stream *stream)
{
    problem p = {random_plane(), stream, DNNB_MATMUL_OPTIONS_INIT, {0}, {0}};
    dnnb_matmul_options *options = &p.options;
    options->alpha = random_alpha();
    options->beta = random_beta();
    options->beta_da = random_beta();
    options->beta_db = random_beta();
    options->transpose_a = one_in(2);
    options->transpose_b = one_in(2);
    options->flatten = one_in(5);

    outline indices = {.shape.rank = INDICES, .splits = {WHOLE, WHOLE, WHOLE, WHOLE, WHOLE, WHOLE}};
    random_splits(options->flatten || one_in(2) ? K + 1 : INNER + 1, indices.splits);
    for (int i = 0; i < INDICES; i++) {
        indices.shape.dims[i] = one_in(40) ? 0 : random_int(1, i <= K ? 7 : 3);
        indices.grains[i] = one_in(4) ? 2 : 1;
    }
    if (one_in(6)) /* long enough to be computed in slices */
        indices.shape.dims[one_in(2) ? M : N] = random_int(200, 450);

    const outline a = draw_factor(options, &indices, A, &options->axis_a);
    const outline b = draw_factor(options, &indices, B, &options->axis_b);
    dnnb_mpi_sharding *c = sharding_new(SCALAR, NULL, NULL);
    p.shardings[A] = sharding_new(a.shape, a.splits, a.grains);
    p.shardings[B] = sharding_new(b.shape, b.splits, b.grains);
    p.shardings[C] = c;
    CHECK_OK(dnnb_mpi_matmul_output_sharding(options, p.shardings[A], p.shardings[B], c));
    tensor_shape shape = {.rank = dnnb_mpi_sharding_rank(c)};
    memcpy(shape.dims, dnnb_mpi_sharding_dims(c), (size_t)shape.rank * sizeof *shape.dims);
    p.whole[A] = random_input("a", random_float_type(), a.shape);
    p.whole[B] = random_input("b", random_float_type(), b.shape);
    p.whole[C] = random_input("dc", random_float_type(), shape);
    return p;
}

/* The one-process result for one of the three tensors, from the other two, with alpha 1 and beta 0. */
static const tensor *one_process(const problem *p, tensor *const from[TENSORS], int result)
{
    dnnb_matmul_options options = p->options;
    options.alpha = 1;
    options.beta = options.beta_da = options.beta_db = 0;
    const tensor *to = widened(p->whole[result]);
    if (result == C)
        CHECK_OK(dnnb_matmul_forward(NULL, &options, input_of(from[A]), input_of(from[B]), output_of(to)));
    else
        CHECK_OK(dnnb_matmul_backward(NULL, &options, input_of(from[A]), input_of(from[B]), input_of(from[C]),
                                      output_of(result == A ? to : NULL), output_of(result == B ? to : NULL)));
    return to;
}

static tensor *magnitudes_of(const tensor *t)
{
    tensor *sizes = widened(t);
    for (int64_t i = 0; i < t->count; i++)
        tensor_set(sizes, i, fabs(tensor_get(t, i)));
    return sizes;
}

/* Besides the sum: converting two factors, and alpha on each process's term. */
static estimate summed(dnnb_dtype work, double terms, double value, double magnitude)
{
    return (estimate){value, (sum_roundoff(work, (int64_t)terms) + 5 * roundoff(work)) * magnitude};
}

static estimate *expect(const problem *p, int result, const tensor *old, double beta)
{
    tensor *values[TENSORS], *magnitudes[TENSORS], *ones[TENSORS];
    for (int i = 0; i < TENSORS; i++) {
        values[i] = widened(p->whole[i]);
        magnitudes[i] = magnitudes_of(p->whole[i]);
        ones[i] = tensor_fill(widened(p->whole[i]), 1);
    }
    const tensor *value = one_process(p, values, result), *magnitude = one_process(p, magnitudes, result);
    const tensor *terms = one_process(p, ones, result);
    const dnnb_dtype work = work_type(p->whole[(result + 1) % TENSORS], p->whole[(result + 2) % TENSORS], old);
    estimate *expected = SCRATCH(estimate, old->count);
    for (int64_t i = 0; i < old->count; i++) {
        const estimate sum = summed(work, tensor_get(terms, i), tensor_get(value, i), tensor_get(magnitude, i));
        expected[i] = blend(work, p->options.alpha, sum, beta, tensor_get(old, i));
    }
    return expected;
}

static void random_products(void)
{
    for (trial t = trials(80); trial_next(&t);) {
        CHECK_OK(dnnb_stream_set_threads(t.stream, 1));
        const problem p = draw_problem(t.stream);
        const double betas[TENSORS] = {p.options.beta_da, p.options.beta_db, p.options.beta};
        sharded inputs[TENSORS], outputs[TENSORS] = {{0}};
        const estimate *expected[TENSORS] = {0};
        for (int i = 0; i < TENSORS; i++) {
            inputs[i] = shard_of(p.grid, p.whole[i], p.shardings[i], OUTPUT_LAYOUTS);
            tensor_freeze(inputs[i].local);
            if (i != C && one_in(6))
                continue;
            const char *names[TENSORS] = {"da", "db", "c"};
            const tensor *old = random_output(names[i], random_float_type(), p.whole[i]->shape, betas[i]);
            outputs[i] = shard_of(p.grid, old, p.shardings[i], OUTPUT_LAYOUTS);
            expected[i] = expect(&p, i, old, betas[i]);
        }
        CHECK_OK(dnnb_mpi_matmul_forward(p.grid, p.stream, &p.options, in(inputs[A]), in(inputs[B]), out(outputs[C])));
        dnnb_mpi_input a = in(inputs[A]), b = in(inputs[B]);
        a.data = outputs[B].local ? a.data : NULL;
        b.data = outputs[A].local ? b.data : NULL;
        CHECK_OK(dnnb_mpi_matmul_backward(p.grid, p.stream, &p.options, a, b, in(inputs[C]), out(outputs[A]),
                                          out(outputs[B])));
        for (int i = 0; i < TENSORS; i++)
            if (outputs[i].local)
                check_shard(outputs[i], expected[i]);
    }
}

static void random_sums(void)
{
    for (trial t = trials(20); trial_next(&t);) {
        dnnb_mpi_grid *grid = random_plane();
        const dnnb_sum_options options = {sizeof options, random_alpha(), random_beta(), 0};
        const tensor *x = random_input("x", random_float_type(), random_shape(3, 300));
        const tensor *y = random_output("y", random_float_type(), random_broadcast(x->shape), options.beta);
        int splits[3], kept[3];
        random_splits(3, splits);
        for (int d = 0; d < y->shape.rank; d++)
            kept[d] = y->shape.dims[d] == 1 ? WHOLE : splits[3 - y->shape.rank + d];

        const tensor *value = widened(y), *magnitude = widened(y);
        CHECK_OK(dnnb_sum(NULL, NULL, input_of(x), output_of(value)));
        CHECK_OK(dnnb_sum(NULL, NULL, input_of(magnitudes_of(x)), output_of(magnitude)));
        const dnnb_dtype work = work_type(x, y, NULL);
        estimate *expected = SCRATCH(estimate, y->count);
        for (int64_t i = 0; i < y->count; i++) {
            const double terms = (double)x->count / (double)y->count;
            expected[i] =
                blend(work, options.alpha, summed(work, terms, tensor_get(value, i), tensor_get(magnitude, i)),
                      options.beta, tensor_get(y, i));
        }
        const sharded xs = shard_of(grid, x, sharding_new(x->shape, splits, NULL), OUTPUT_LAYOUTS);
        const sharded ys = shard_of(grid, y, sharding_new(y->shape, kept, NULL), OUTPUT_LAYOUTS);
        CHECK_OK(dnnb_mpi_sum(grid, t.stream, &options, in(xs), out(ys)));
        check_shard(ys, expected);
    }
}

/* bf16 steps by 2 here, so a term that was rounded on its own would lose the 1 beside the 256. */
static void halves_are_rounded_once(void)
{
    const dnnb_mpi_sharding *split = sharding_new(SHAPE(8), SPLITS(0), NULL);
    const tensor *values = tensor_of("a", DNNB_BF16, SHAPE(8), VALUES(256, 1, 0, 0, 0, 0, -256, 2));
    const sharded a = shard_of(line, values, split, PACKED), b = filled("b", SHAPE(8), SPLITS(0), 1);
    const sharded c = shard_of(line, tensor_new("c", DNNB_BF16, SCALAR, PACKED), sharding_new(SCALAR, NULL, NULL), 0);
    CHECK_OK(dnnb_mpi_matmul_forward(line, NULL, NULL, in(a), in(b), out(c)));
    check_filled(c.local, 0, 3);
}

/* Runs [8, 6] x [6, 10] forward and backward, and checks how many elements this process sent. */
static void check_traffic(const int *a_splits, const int *b_splits, const int *c_splits, int forward, int backward)
{
    const sharded a = filled("a", SHAPE(8, 6), a_splits, 1), da = filled("da", SHAPE(8, 6), a_splits, NAN);
    const sharded b = filled("b", SHAPE(6, 10), b_splits, 2), db = filled("db", SHAPE(6, 10), b_splits, NAN);
    const sharded c = filled("c", SHAPE(8, 10), c_splits, NAN);
    seen.summed_elements = seen.longest_sum = 0;
    CHECK_OK(dnnb_mpi_matmul_forward(line, NULL, NULL, in(a), in(b), out(c)));
    CHECK_EQ(seen.summed_elements, processes > 1 ? forward : 0);
    CHECK_OK(dnnb_mpi_matmul_backward(line, NULL, NULL, in(a), in(b), in(c), out(da), out(db)));
    CHECK_EQ(seen.summed_elements, processes > 1 ? forward + backward : 0);
    CHECK_EQ(seen.longest_sum, processes > 1 ? 7 : 0);
    check_filled(c.local, 0, 12);
    check_filled(da.local, 0, 240);
    check_filled(db.local, 0, 96);
}

static void each_split_sends_one_tensor_in_pieces(void)
{
    CHECK_OK(dnnb_mpi_grid_set_message_limit(line, 7));
    check_traffic(SPLITS(0, WHOLE), NULL, SPLITS(0, WHOLE), 0, 60);
    check_traffic(NULL, SPLITS(WHOLE, 0), SPLITS(WHOLE, 0), 0, 48);
    check_traffic(SPLITS(WHOLE, 0), SPLITS(0, WHOLE), NULL, 80, 0);
    CHECK_OK(dnnb_mpi_grid_set_message_limit(line, 1000));
}

/* On the oneDNN route each local product shows in the stream's statistics, which tells what was done between polls. */
static void a_sum_is_polled_while_the_other_gradient_is_computed(void)
{
    const tensor_shape rows = SHAPE(800L * processes, 16), square = SHAPE(16, 16);
    const sharded a = filled("a", rows, SPLITS(0, WHOLE), 1), da = filled("da", rows, SPLITS(0, WHOLE), NAN);
    const sharded b = filled("b", square, NULL, 1), db = filled("db", square, NULL, NAN);
    seen.watched = stream_new(DNNB_ROUTE_ONEDNN, 1);
    CHECK_OK(dnnb_mpi_matmul_backward(line, seen.watched, NULL, in(a), in(b), in(a), out(da), out(db)));
    seen.watched = NULL;
    CHECK(processes == 1 || seen.calls_when_polled > 4);
    check_filled(da.local, 0, 16);
    check_filled(db.local, 0, 800 * processes);
}

static void one_buffer_takes_both_gradients(void)
{
    const tensor_shape shape = SHAPE(processes, 2, 2);
    const sharded a = filled("a", SHAPE(1, 2, 2), NULL, 1), both = filled("da", SHAPE(1, 2, 2), NULL, NAN);
    const sharded b = filled("b", shape, SPLITS(0, WHOLE, WHOLE), 3);
    dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
    options.beta_db = 1;
    const dnnb_mpi_output db = dnnb_mpi_out(b.sharding, both.local->desc, both.local->data);
    CHECK_OK(dnnb_mpi_matmul_backward(line, NULL, &options, in(a), in(b), in(b), out(both), db));
    check_filled(both.local, 0, 18 * processes + 6);
}

/* Each process scales its own part of the sum. The parts' bounds add up to no more than that of the whole. */
static void fast_math_scales_the_local_products(void)
{
    const int64_t m = 230, n = 220, k = 70L * processes;
    random_seed(1);
    tensor *a = tensor_fill_unevenly(tensor_new("a", DNNB_F32, SHAPE(m, k), PACKED));
    tensor *b = tensor_fill_unevenly(tensor_new("b", DNNB_F32, SHAPE(k, n), PACKED));
    tensor *c = tensor_new("c", DNNB_F32, SHAPE(m, n), PACKED);
    references_allow(DNNB_MATH_FAST);
    const test_call whole = matmul_forward_call((dnnb_matmul_options)DNNB_MATMUL_OPTIONS_INIT, a, b, c);
    references_allow(DNNB_MATH_DEFAULT);
    const sharded of_a = shard_of(line, a, sharding_new(a->shape, SPLITS(WHOLE, 0), NULL), PACKED);
    const sharded of_b = shard_of(line, b, sharding_new(b->shape, SPLITS(0, WHOLE), NULL), PACKED);
    const sharded of_c = shard_of(line, c, sharding_new(c->shape, NULL, NULL), PACKED);
    CHECK_OK(dnnb_mpi_matmul_forward(line, stream_with(DNNB_MATH_FAST, 1), NULL, in(of_a), in(of_b), out(of_c)));
    check_shard(of_c, whole.expected[0]);
    CHECK_EQ(relative_error(of_c.local, whole.expected[0]) > 1e-5, gains_from_scaling());
}

void test_products(void)
{
    halves_are_rounded_once();
    each_split_sends_one_tensor_in_pieces();
    a_sum_is_polled_while_the_other_gradient_is_computed();
    one_buffer_takes_both_gradients();
    fast_math_scales_the_local_products();
    random_products();
    random_sums();
}
