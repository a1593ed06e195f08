#include "matmul.h"

#include "campaign.h"

/* An input as a batch of matrices, after flattening and transposing, with the steps of its row-major index. */
typedef struct {
    int64_t rows, columns, row_step, column_step;
} matrix;

static matrix matrix_of(tensor_shape shape, bool left, const dnnb_matmul_options *options)
{
    int64_t rows = 1, columns = 1;
    if (options->flatten) {
        const int axis = left ? options->axis_a : options->axis_b, split = axis < 0 ? axis + shape.rank : axis;
        rows = shape_product(shape, 0, split);
        columns = shape_product(shape, split, shape.rank);
    } else if (shape.rank == 1) {
        return left ? (matrix){1, shape.dims[0], 0, 1} : (matrix){shape.dims[0], 1, 1, 0};
    } else {
        rows = shape.dims[shape.rank - 2];
        columns = shape.dims[shape.rank - 1];
    }
    const bool transposed = left ? options->transpose_a : options->transpose_b;
    return transposed ? (matrix){columns, rows, 1, columns} : (matrix){rows, columns, columns, 1};
}

/* c[batch, m, n] += a[batch, m, k] * b[batch, k, n] */
static loop_nest loops_of(const dnnb_matmul_options *options, tensor_shape a, tensor_shape b, tensor_shape c)
{
    const matrix left = matrix_of(a, true, options), right = matrix_of(b, false, options);
    const int batch_rank = options->flatten ? 0 : c.rank - (a.rank > 1) - (b.rank > 1);
    loop_nest nest = {0};
    for (int d = 0; d < batch_rank; d++) {
        const int from_end = batch_rank - d + 1;
        nest_add(&nest, c.dims[d], shape_step(a, from_end), shape_step(b, from_end), shape_step(c, c.rank - 1 - d));
    }
    nest_add(&nest, left.rows, left.row_step, 0, right.columns);
    nest_add(&nest, left.columns, left.column_step, right.row_step, 0);
    nest_add(&nest, right.columns, 0, right.column_step, 1);
    return nest;
}

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_matmul_forward(stream, options, in[0], in[1], out[0]);
}

static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    /* An input that no gradient needs goes without its data. */
    const dnnb_input a = dnnb_in(in[0].desc, out[1].desc ? in[0].data : NULL);
    const dnnb_input b = dnnb_in(in[1].desc, out[0].desc ? in[1].data : NULL);
    return dnnb_matmul_backward(stream, options, a, b, in[2], out[0], out[1]);
}

static const void *keep(const dnnb_matmul_options *o)
{
    note("alpha %g, beta %g, beta_da %g, beta_db %g, transposes %d %d, flatten %d at %d %d", o->alpha, o->beta,
         o->beta_da, o->beta_db, o->transpose_a, o->transpose_b, o->flatten, o->axis_a, o->axis_b);
    return scratch_copy(o, sizeof *o);
}

test_call matmul_forward_call(dnnb_matmul_options options, tensor *a, tensor *b, tensor *c)
{
    const loop_nest nest = loops_of(&options, a->shape, b->shape, c->shape);
    test_call call = {.run = run_forward, .options = keep(&options), .inputs = {a, b}, .outputs = {c}};
    call.expected[0] = reference_product(&nest, (const tensor *[]){a, b, c}, 2, options.alpha, options.beta);
    return call_ready(call);
}

test_call matmul_backward_call(dnnb_matmul_options options, tensor *a, tensor *b, tensor *dc, tensor *da, tensor *db)
{
    const loop_nest nest = loops_of(&options, a->shape, b->shape, dc->shape);
    test_call call = {.run = run_backward, .options = keep(&options), .inputs = {a, b, dc}, .outputs = {da, db}};
    if (da)
        call.expected[0] = reference_product(&nest, (const tensor *[]){da, b, dc}, 0, options.alpha, options.beta_da);
    if (db)
        call.expected[1] = reference_product(&nest, (const tensor *[]){a, db, dc}, 1, options.alpha, options.beta_db);
    return call_ready(call);
}

typedef struct {
    tensor_shape batch;
    int64_t m, n, k;
} matmul_sizes;

static int64_t small_size(void)
{
    return one_in(50) ? 0 : one_in(7) ? 1 : random_int(2, ONE_OF(int64_t, 5, 18, 40));
}

static matmul_sizes small_sizes(void)
{
    const int batch_rank = one_in(3) ? 0 : (int)random_int(1, one_in(3) ? DNNB_MAX_RANK - 2 : 3);
    if (batch_rank > 3)
        return (matmul_sizes){random_shape(batch_rank, 200), random_int(1, 4), random_int(1, 4), random_int(1, 4)};
    return (matmul_sizes){random_shape(batch_rank, 12), small_size(), small_size(), small_size()};
}

/* Each kind is drawn as three sizes, which then go to M, N and K in any order. */
static matmul_sizes large_sizes(void)
{
    static const struct {
        int64_t batch, low[3], high[3];
    } kinds[] = {
        {1, {100, 100, 100}, {260, 260, 260}}, /* near a cube */
        {1, {260, 260, 10}, {600, 600, 40}},   /* flat */
        {1, {1000, 20, 20}, {5000, 70, 70}},   /* long */
        {1, {20000, 1, 1}, {90000, 4, 4}},     /* skinny, or a long sum with a tiny result */
        {1, {300, 300, 1}, {800, 800, 1}},     /* matrix and vector */
        {6, {30, 30, 30}, {100, 100, 100}},    /* a few batches */
        {1500, {2, 2, 2}, {9, 9, 9}},          /* many tiny batches */
    };
    const int64_t kind = random_int(0, COUNT(kinds) - 1), batch = kinds[kind].batch;
    int order[3];
    int64_t sizes[3];
    random_order(3, order);
    for (int i = 0; i < 3; i++)
        sizes[order[i]] = random_int(kinds[kind].low[i], kinds[kind].high[i]);
    const tensor_shape batches = batch == 1 ? SCALAR : one_in(2) ? SHAPE(batch + 1) : SHAPE(3, batch / 3);
    return (matmul_sizes){batches, sizes[0], sizes[1], sizes[2]};
}

static tensor_shape with_matrix(tensor_shape batch, int64_t rows, int64_t columns, bool transposed)
{
    return shape_append(shape_append(batch, transposed ? columns : rows), transposed ? rows : columns);
}

/* Appends up to three dims whose product is size. */
static tensor_shape with_factors(tensor_shape shape, int64_t size)
{
    for (int i = 0; i < 2; i++) {
        const int64_t factor = random_int(1, 5);
        if (size % factor == 0) {
            shape = shape_append(shape, factor);
            size /= factor;
        }
    }
    return size == 1 && one_in(2) ? shape : shape_append(shape, size);
}

static tensor_shape unflattened(int64_t rows, int64_t columns, bool transposed, int32_t *axis)
{
    const tensor_shape head = with_factors(SCALAR, transposed ? columns : rows);
    const tensor_shape shape = with_factors(head, transposed ? rows : columns);
    *axis = head.rank < shape.rank && one_in(3) ? head.rank - shape.rank : head.rank;
    return shape;
}

static tensor_shape broadcast_together(tensor_shape a, tensor_shape b)
{
    tensor_shape both = a.rank > b.rank ? a : b;
    const tensor_shape other = a.rank > b.rank ? b : a;
    for (int d = 0; d < other.rank; d++)
        if (other.dims[d] != 1)
            both.dims[both.rank - other.rank + d] = other.dims[d];
    return both;
}

matmul_case random_matmul(call_size size)
{
    const matmul_sizes s = size == SMALL_CALL ? small_sizes() : large_sizes();
    matmul_case made = {.options = DNNB_MATMUL_OPTIONS_INIT};
    dnnb_matmul_options *o = &made.options;
    o->alpha = one_in(40) ? 0 : random_alpha();
    o->beta = random_beta();
    o->beta_da = random_beta();
    o->beta_db = random_beta();
    o->transpose_a = one_in(2);
    o->transpose_b = one_in(2);
    o->flatten = s.batch.rank == 0 && one_in(3);
    if (o->flatten) {
        made.a = unflattened(s.m, s.k, o->transpose_a, &o->axis_a);
        made.b = unflattened(s.k, s.n, o->transpose_b, &o->axis_b);
        made.c = SHAPE(s.m, s.n);
        return made;
    }
    const bool a_is_vector = s.m == 1 && one_in(2), b_is_vector = s.n == 1 && one_in(2);
    const tensor_shape a_batch = a_is_vector ? SCALAR : one_in(2) ? s.batch : random_broadcast(s.batch);
    const tensor_shape b_batch = b_is_vector ? SCALAR : one_in(2) ? s.batch : random_broadcast(s.batch);
    made.a = a_is_vector ? SHAPE(s.k) : with_matrix(a_batch, s.m, s.k, o->transpose_a);
    made.b = b_is_vector ? SHAPE(s.k) : with_matrix(b_batch, s.k, s.n, o->transpose_b);
    made.c = broadcast_together(a_batch, b_batch);
    if (!a_is_vector)
        made.c = shape_append(made.c, s.m);
    if (!b_is_vector)
        made.c = shape_append(made.c, s.n);
    return made;
}

static test_call draw_forward(call_size size)
{
    const matmul_case m = random_matmul(size);
    tensor *a = random_input("a", random_type(), m.a), *b = random_input("b", random_type(), m.b);
    const dnnb_dtype c_type = is_integer(a->type) && is_integer(b->type) && one_in(2) ? DNNB_S32 : random_type();
    return matmul_forward_call(m.options, a, b, random_output("c", c_type, m.c, m.options.beta));
}

static test_call draw_backward(call_size size)
{
    const matmul_case m = random_matmul(size);
    tensor *a = random_input("a", random_type(), m.a), *b = random_input("b", random_type(), m.b);
    tensor *dc = random_input("dc", random_type(), m.c);
    tensor *da = one_in(4) ? NULL : random_output("da", random_float_type(), m.a, m.options.beta_da);
    tensor *db = da && one_in(3) ? NULL : random_output("db", random_float_type(), m.b, m.options.beta_db);
    return matmul_backward_call(m.options, a, b, dc, da, db);
}

static matmul_case campaign_matmul(product_types types)
{
    const product_sizes s = campaign_product_sizes();
    matmul_case made = {.options = DNNB_MATMUL_OPTIONS_INIT};
    dnnb_matmul_options *o = &made.options;
    o->alpha = campaign_alpha(types);
    o->beta = campaign_beta();
    o->beta_da = campaign_beta();
    o->beta_db = campaign_beta();
    o->transpose_a = one_in(4);
    o->transpose_b = one_in(4);
    const tensor_shape a_batch = one_in(6) ? random_broadcast(s.batch) : s.batch;
    const tensor_shape b_batch = one_in(6) ? random_broadcast(s.batch) : s.batch;
    made.a = with_matrix(a_batch, s.m, s.k, o->transpose_a);
    made.b = with_matrix(b_batch, s.k, s.n, o->transpose_b);
    made.c = with_matrix(broadcast_together(a_batch, b_batch), s.m, s.n, false);
    return made;
}

static test_call campaign_forward(void)
{
    const product_types types = campaign_product_types();
    const matmul_case m = campaign_matmul(types);
    tensor *a = campaign_vary(campaign_input("a", types.left, m.a));
    tensor *b = campaign_vary(campaign_input("b", types.right, m.b));
    campaign_add_non_finite(one_in(2) ? a : b);
    return matmul_forward_call(m.options, a, b, campaign_output("c", types.result, m.c, m.options.beta));
}

static test_call campaign_backward(void)
{
    const product_types types = campaign_gradient_types();
    const matmul_case m = campaign_matmul(types);
    tensor *a = campaign_vary(campaign_input("a", types.right, m.a));
    tensor *b = campaign_vary(campaign_input("b", types.right, m.b));
    tensor *dc = campaign_vary(campaign_input("dc", types.left, m.c));
    campaign_add_non_finite(one_in(2) ? dc : one_in(2) ? a : b);
    tensor *da = one_in(3) ? NULL : campaign_output("da", types.result, m.a, m.options.beta_da);
    tensor *db = da && one_in(2) ? NULL : campaign_output("db", types.result, m.b, m.options.beta_db);
    return matmul_backward_call(m.options, a, b, dc, da, db);
}

__attribute__((constructor)) static void enlist(void)
{
    static operation forward = {.name = "dnnb_matmul_forward",
                                .draw = draw_forward,
                                .campaign = {.draw = campaign_forward, .weight = 10, .reaches_onednn = true}};
    static operation backward = {.name = "dnnb_matmul_backward",
                                 .draw = draw_backward,
                                 .campaign = {.draw = campaign_backward, .weight = 4, .reaches_onednn = true}};
    operation_enlist(&forward);
    operation_enlist(&backward);
}
