#include "campaign.h"

enum {
    MAX_SIZE = 60000,
    MIN_LONG_SIZE = 256,
    MIN_SPLIT_SUM = 1024,
    /* The usual limits of a case, which hold the mean to a few milliseconds. */
    MAX_ELEMENTS = 1 << 18,
    MAX_WORK = 1 << 21,
    /* Some long sizes fit those limits with nothing, so the limits grow as draws are refused. */
    REFUSALS_PER_ALLOWANCE = 100,
    /* The automatic route gives oneDNN products of this many multiply-adds. A reference for one takes as long as a
       hundred other cases. */
    LARGE_WORK = 1 << 27,
    CASES_PER_LARGE_PRODUCT = 500,
    /* Scaling pays where two sides of the result are this long, and the sum has the second number of terms. */
    MIN_SCALED_SIDE = 160,
    MIN_SCALED_TERMS = 32,
    MAX_MAGNITUDE = 3 /* of an element: 60,000 products of two add up exactly in f32 */
};

enum { M, N, K, BATCH, INDICES };

/* Some of oneDNN's kernels take a call only if none of its tensors has gaps, and dnnb gives it no product with a side
   of 1. Separate draws would seldom give such cases. */
static _Thread_local bool all_dense, has_units;
static _Thread_local bool is_fast, aims_at_scaling;

dnnb_math campaign_begin_case(int64_t seed, bool has_packed_weights)
{
    random_seed((uint64_t)seed);
    all_dense = one_in(3);
    has_units = one_in(4);
    is_fast = one_in(10);
    aims_at_scaling = is_fast && !one_in(3);
    const bool is_int8 = (is_fast || has_packed_weights) && one_in(3); /* which includes all of DNNB_MATH_FAST */
    is_fast |= is_int8;
    if (is_int8)
        return DNNB_MATH_INT8;
    return is_fast ? DNNB_MATH_FAST : one_in(4) ? DNNB_MATH_BF16 : DNNB_MATH_DEFAULT;
}

bool campaign_aims_at_scaling(void)
{
    return aims_at_scaling;
}

/* Kernels treat whole vectors and blocks apart from their remainders, so many sizes are on or beside a multiple. */
static int64_t ragged_size(int64_t low, int64_t high)
{
    const int64_t size = random_log_int(low, high);
    if (size < 16 || !one_in(3))
        return size;
    const int64_t block = INT64_C(1) << random_int(4, ilogb((double)size));
    return size / block * block + random_int(-1, 1);
}

static int64_t short_size(int64_t high)
{
    return has_units && one_in(3) ? 1 : ragged_size(2, high);
}

static int64_t largest_matrix(const int64_t *sizes)
{
    const int64_t a = sizes[M] * sizes[K], b = sizes[K] * sizes[N], c = sizes[M] * sizes[N];
    return a > b && a > c ? a : b > c ? b : c;
}

static bool is_affordable(const int64_t *sizes, int64_t allowance)
{
    return sizes[BATCH] * largest_matrix(sizes) <= allowance * MAX_ELEMENTS &&
           sizes[BATCH] * sizes[M] * sizes[N] * sizes[K] <= allowance * MAX_WORK;
}

/* The long indices are drawn once and the others until the case is affordable, so that the limits do not thin out the
   longest sizes. */
static void draw_with_long_indices(int64_t *sizes, int long_count)
{
    const int first = ONE_OF(int, M, M, N, N, K, K, BATCH), second = (first + (int)random_int(1, 2)) % BATCH;
    const int64_t length = one_in(8) ? random_int(MIN_LONG_SIZE, MAX_SIZE) : ragged_size(MIN_LONG_SIZE, MAX_SIZE);
    const int64_t allowance = long_count == 2 || one_in(10) ? 4 : 1;
    int refusals = 0;
    do {
        for (int i = M; i <= K; i++)
            sizes[i] = short_size(ONE_OF(int64_t, 4, 8, 80));
        sizes[BATCH] = one_in(2) ? 1 : random_log_int(2, 8);
        if (long_count == 2)
            sizes[second] = ragged_size(16, 2000);
        sizes[first] = length;
    } while (!is_affordable(sizes, allowance + refusals++ / REFUSALS_PER_ALLOWANCE));
}

/* With too few results to share out, a library splits the sum between its threads instead. */
static void draw_long_sum(int64_t *sizes)
{
    sizes[K] = one_in(3) ? random_int(MIN_SPLIT_SUM, MAX_SIZE) : ragged_size(MIN_SPLIT_SUM, MAX_SIZE);
    do {
        sizes[M] = short_size(ONE_OF(int64_t, 3, 40));
        sizes[N] = short_size(ONE_OF(int64_t, 3, 40));
        sizes[BATCH] = random_int(1, 3);
    } while (!is_affordable(sizes, 1));
}

static void draw_short(int64_t *sizes, int64_t high)
{
    do {
        for (int i = M; i <= K; i++)
            sizes[i] = short_size(high);
        sizes[BATCH] = one_in(2) ? 1 : random_log_int(2, 12);
    } while (!is_affordable(sizes, 1));
}

static void draw_large(int64_t *sizes)
{
    int order[3];
    random_order(3, order);
    sizes[order[0]] = ragged_size(128, 1024);
    sizes[order[1]] = ragged_size(128, 1024);
    sizes[order[2]] = LARGE_WORK / (sizes[order[0]] * sizes[order[1]]) + random_int(1, 32);
    sizes[BATCH] = one_in(4) ? 2 : 1;
}

/* A gradient sums over m or n, so all three are mostly long. */
static void draw_scaled(int64_t *sizes)
{
    for (int i = M; i <= K; i++)
        sizes[i] = ragged_size(MIN_SCALED_SIDE, 2L * MIN_SCALED_SIDE);
    if (one_in(2))
        sizes[ONE_OF(int, M, N, K, K)] = ragged_size(MIN_SCALED_TERMS, 4L * MIN_SCALED_SIDE);
    sizes[BATCH] = one_in(8) ? 2 : 1;
}

product_sizes campaign_product_sizes(void)
{
    int64_t sizes[INDICES];
    if (aims_at_scaling)
        draw_scaled(sizes);
    else if (one_in(CASES_PER_LARGE_PRODUCT))
        draw_large(sizes);
    else if (one_in(6))
        draw_long_sum(sizes);
    else if (one_in(7))
        draw_with_long_indices(sizes, one_in(12) ? 2 : 1);
    else
        draw_short(sizes, ONE_OF(int64_t, 8, 40, 100, 400));

    const int64_t count = sizes[BATCH];
    tensor_shape batch = count == 1 && !one_in(8) ? SCALAR : SHAPE(count);
    if (count % 2 == 0 && one_in(3))
        batch = SHAPE(2, count / 2);
    return (product_sizes){.batch = batch, .m = sizes[M], .n = sizes[N], .k = sizes[K]};
}

tensor_shape campaign_shape(int rank)
{
    const int64_t long_axis = one_in(3) ? random_int(0, rank - 1) : -1, length = ragged_size(MIN_LONG_SIZE, MAX_SIZE);
    tensor_shape shape = {.rank = rank};
    int64_t refusals = 0;
    do {
        for (int d = 0; d < rank; d++)
            shape.dims[d] = d == long_axis ? length : short_size(ONE_OF(int64_t, 8, 40, 300));
    } while (shape_count(shape) > (1 + refusals++ / REFUSALS_PER_ALLOWANCE) * MAX_ELEMENTS / 2);
    return shape;
}

dnnb_dtype campaign_float_type(void)
{
    return one_in(3) ? ONE_OF(dnnb_dtype, DNNB_BF16, DNNB_BF16, DNNB_BF16, DNNB_BF16, DNNB_F16, DNNB_F64) : DNNB_F32;
}

static dnnb_dtype any_type(void)
{
    return all_types[random_int(0, TYPE_COUNT - 1)];
}

product_types campaign_gradient_types(void)
{
    product_types types;
    types.left = campaign_float_type();
    types.right = one_in(20) ? any_type() : types.left;
    types.result = one_in(3) ? DNNB_F32 : types.left;
    return types;
}

product_types campaign_product_types(void)
{
    if (one_in(8))
        return (product_types){one_in(2) ? DNNB_U8 : DNNB_S8, DNNB_S8, DNNB_S32};
    product_types types = campaign_gradient_types();
    if (one_in(20)) {
        types.left = any_type();
        types.result = any_type();
    }
    return types;
}

double campaign_alpha(product_types types)
{
    return one_in(is_integer(types.result) ? 10 : 3) ? ONE_OF(double, -1, 0.5, 2, -0.75) : 1;
}

double campaign_beta(void)
{
    return one_in(3) ? ONE_OF(double, 1, 1, -0.5, 2) : 0;
}

int campaign_layout(int allowed)
{
    static const struct {
        int layout, odds;
    } kinds[] = {{TRANSPOSED, 3}, {PADDED, 3}, {PADDED_BATCH, 5}, {ODD_UNITS, 8}, {PERMUTED, 20}, {FAR_APART, 7}};
    if (all_dense)
        return one_in(3) ? TRANSPOSED : PACKED;
    if (one_in(20))
        return (int)random_int(0, INPUT_LAYOUTS) & allowed;
    int layout = PACKED;
    for (int i = 0; i < COUNT(kinds); i++)
        layout |= one_in(kinds[i].odds) ? kinds[i].layout : 0;
    return layout;
}

/* Sums of bytes are exact at any size, and only large ones show a kernel that saturates. */
static tensor *fill_whole(tensor *t)
{
    switch (t->type) {
    case DNNB_S8: return tensor_fill_whole(t, INT8_MIN, INT8_MAX);
    case DNNB_U8: return tensor_fill_whole(t, 0, UINT8_MAX);
    default: return tensor_fill_whole(t, -MAX_MAGNITUDE, MAX_MAGNITUDE);
    }
}

tensor *campaign_input(const char *name, dnnb_dtype type, tensor_shape shape)
{
    return fill_whole(tensor_new(name, type, shape, campaign_layout(INPUT_LAYOUTS)));
}

tensor *campaign_output(const char *name, dnnb_dtype type, tensor_shape shape, double beta)
{
    tensor *t = tensor_new(name, type, shape, campaign_layout(OUTPUT_LAYOUTS));
    return beta == 0 ? tensor_fill(t, NAN) : fill_whole(t);
}

tensor *campaign_image(const char *name, dnnb_dtype type, tensor_shape shape, double beta)
{
    const int layout = one_in(30) ? random_layout(OUTPUT_LAYOUTS) : one_in(2) ? CHANNELS_INNERMOST : PACKED;
    tensor *t = tensor_new(name, type, shape, layout);
    return beta == 0 ? tensor_fill(t, NAN) : fill_whole(t);
}

tensor *campaign_vary(tensor *t)
{
    return is_fast && !is_integer(t->type) && !one_in(4) ? tensor_fill_unevenly(t) : t;
}

/* A kernel that pads a ragged edge goes wrong at the ends of rows and columns, so half of these go there. */
static int64_t random_element(tensor_shape shape)
{
    int64_t index = 0;
    for (int d = 0; d < shape.rank; d++) {
        const int64_t last = shape.dims[d] - 1;
        index = index * shape.dims[d] + (one_in(2) ? random_int(0, last) : one_in(2) ? 0 : last);
    }
    return index;
}

void campaign_add_non_finite(tensor *t)
{
    if (is_integer(t->type) || !one_in(4))
        return;
    for (int64_t left = random_int(1, 3); left > 0; left--) {
        const int64_t index = random_element(t->shape);
        tensor_set(t, index, ONE_OF(double, INFINITY, INFINITY, -INFINITY, NAN));
        note("%s[%" PRId64 "] = %g", t->name, index, tensor_get(t, index));
    }
}
