#include <stdatomic.h>
#include <stdlib.h>

#include "operations/contraction.h"
#include "suite.h"

enum { BATCH, ROW, COLUMN, COORDINATES };

/* A kernel that notes what it sees of each element, and puts in its place a number that tells which element it was. */
typedef struct {
    int64_t *places[COORDINATES], sizes[COORDINATES]; /* each position's share of c's row-major index */
    tensor *seen;
    atomic_int *visits;
} witness;

static double mark_of(int64_t index)
{
    return (double)(index % 113) + 0.25;
}

static void observe(void *context, const dnnb_block *block)
{
    const witness *w = context;
    CHECK(block->type == w->seen->type && block->rows > 0 && block->columns > 0);
    CHECK(block->batch >= 0 && block->row >= 0 && block->column >= 0 && block->batch < w->sizes[BATCH]);
    CHECK(block->row + block->rows <= w->sizes[ROW] && block->column + block->columns <= w->sizes[COLUMN]);
    for (int64_t i = 0; i < block->rows; i++)
        for (int64_t j = 0; j < block->columns; j++) {
            const int64_t index =
                w->places[BATCH][block->batch] + w->places[ROW][block->row + i] + w->places[COLUMN][block->column + j];
            const int64_t at = i * block->row_stride + j * block->column_stride;
            void *value = (char *)block->data + at * (int64_t)dnnb_dtype_size(block->type);
            w->visits[index]++;
            tensor_set(w->seen, index, number_load(block->type, value));
            number_store(block->type, value, mark_of(index));
        }
}

static witness witness_for(const contraction_case *of, dnnb_dtype type)
{
    witness w = {.seen = tensor_new("seen", type, of->shapes[C], PACKED)};
    w.visits = SCRATCH(atomic_int, w.seen->count);
    for (int coordinate = 0; coordinate < COORDINATES; coordinate++) {
        w.places[coordinate] = SCRATCH(int64_t, w.seen->count + 1);
        w.sizes[coordinate] = 1;
    }
    for (int level = of->nest.count - 1; level >= of->summed && w.seen->count > 0; level--) {
        const int64_t *steps = of->nest.loops[level].steps;
        const int coordinate = steps[A] && steps[B] ? BATCH : steps[A] ? ROW : COLUMN;
        const int64_t inner = w.sizes[coordinate];
        w.sizes[coordinate] *= of->nest.loops[level].size;
        for (int64_t at = inner; at < w.sizes[coordinate]; at++)
            w.places[coordinate][at] = w.places[coordinate][at - inner] + steps[C];
    }
    return w;
}

static void check_kernel(dnnb_stream *stream, contraction_case of)
{
    const tensor *a = random_input("a", random_type(), of.shapes[A]);
    const tensor *b = of.has_b ? random_input("b", random_type(), of.shapes[B]) : NULL;
    const tensor *c = random_output("c", random_type(), of.shapes[C], of.options.beta);
    const dnnb_dtype work = is_integer(a->type) && (!b || is_integer(b->type)) ? DNNB_F64 : work_type(a, b, c);
    witness w = witness_for(&of, work);
    const estimate *sums = reference_contraction(&of, (const tensor *[]){a, b, w.seen}, C, 0);
    estimate *results = SCRATCH(estimate, c->count);
    for (int64_t i = 0; i < c->count; i++)
        results[i] = blend(work, 1, (estimate){mark_of(i), 0}, of.options.beta, tensor_get(c, i));

    of.options.output_kernel = observe;
    of.options.output_kernel_context = &w;
    CHECK_OK(contraction_forward(stream, &of, a, b, c));
    for (int64_t i = 0; i < c->count; i++)
        CHECK_THAT(w.visits[i] == 1, "the kernel saw c[%" PRId64 "] %d times", i, w.visits[i]);
    check_tensor(w.seen, sums);
    check_tensor(c, results);
}

Test(output_kernel, sees_each_whole_sum_once_at_the_callers_coordinates)
{
    for (trial t = trials(1200); trial_next(&t);) {
        const call_size size = t.seed % 61 ? SMALL_CALL : LARGE_CALL;
        check_kernel(t.stream, t.seed % 3 ? random_einsum(size) : random_pairs(size));
    }
}

Test(output_kernel, sees_the_sums_of_scaled_factors)
{
    for (trial t = trials_with_math(2, DNNB_MATH_FAST); trial_next(&t);) {
        contraction_case of = einsum_case(t.seed % 2 ? "ab,bc->ca" : "ab,bc->ac", INTS(250, 131, 270));
        of.options.alpha = random_alpha();
        of.options.beta = random_beta();
        style_set_type(DNNB_F32);
        dnnb_stream *stream = stream_with(DNNB_MATH_FAST, t.threads);
        check_kernel(stream, of);
        CHECK_EQ(ran_kernel(stream, "gemm_scaled"), gains_from_scaling());
    }
}

Test(output_kernel, holds_in_each_form_of_the_product)
{
    static const struct {
        const char *equation;
        int64_t sizes[4];
    } forms[] = {
        {"ab,bc->ca", {90, 70, 110}},      /* a transposed result swaps the operands */
        {"ab,bc->ac", {5, 30000, 7}},      /* threads split the sum */
        {"dab,dbc->dca", {6, 9000, 9, 2}}, /* both, in batches */
        {"ab,bc->ac", {40, 1500, 50}},     /* several blocks of terms */
        {"ab,bc->ac", {1700, 3, 20}},      /* several tiles down */
        {"ab,bc->ac", {13, 3, 2300}},      /* and across */
        {"ab,cb->ac", {300, 200, 2}},      /* dot products */
        {"a,a->", {70000}},                /* one element, and too many bytes to sum in 32 bits */
        {"ab,bc->ca", {20, 0, 30}},        /* no terms */
        {"ab,cd->ca", {20, 9, 30, 11}},    /* both factors are summed first */
        {"abc->ca", {30, 20, 40}},         /* one operand */
    };
    for (trial t = trials(8 * COUNT(forms)); trial_next(&t);) {
        const int64_t form = t.seed % COUNT(forms);
        contraction_case of = einsum_case(forms[form].equation, forms[form].sizes);
        of.options.alpha = random_alpha();
        of.options.beta = random_beta();
        of.options.use_range = one_in(3);
        of.options.range_begin = contraction_terms(&of) / 7;
        of.options.range_end = contraction_terms(&of) - of.options.range_begin;
        check_kernel(t.stream, of);
    }
}

static void add_one(void *context, const dnnb_block *block)
{
    (void)context;
    CHECK(block->type == DNNB_F32);
    for (int64_t i = 0; i < block->rows; i++)
        for (int64_t j = 0; j < block->columns; j++)
            ((float *)block->data)[i * block->row_stride + j * block->column_stride] += 1;
}

/* In f32, this alpha would be infinite and this beta 0. The second equation sums each factor first. */
Test(output_kernel, alpha_and_beta_may_lie_outside_the_range_of_f32)
{
    for (trial t = trials(8); trial_next(&t);) {
        const int64_t side = t.seed % 2 ? 3 : 300, terms = 64;
        const bool sums_first = t.seed / 2 % 2;
        const tensor *a = tensor_fill(tensor_new("a", DNNB_F32, SHAPE(side, terms), PACKED), 0x1p-80);
        const tensor *c = tensor_new("c", DNNB_F32, SHAPE(side, side), PACKED);
        dnnb_contract_options options = DNNB_CONTRACT_OPTIONS_INIT;
        options.alpha = 0x1p160;
        options.output_kernel = add_one;
        const char *equation = sums_first ? "ab,cd->ac" : "ab,cb->ac";
        CHECK_OK(dnnb_einsum_forward(t.stream, &options, equation, input_of(a), input_of(a), output_of(c)));
        for (int64_t i = 0; i < c->count; i++)
            CHECK(tensor_get(c, i) == (double)(sums_first ? terms * terms : terms) + 1);

        tensor *huge = tensor_fill(tensor_clone(c), 0x1p127);
        options.alpha = 1;
        options.beta = 0x1p-150;
        CHECK_OK(dnnb_einsum_forward(t.stream, &options, equation, input_of(a), input_of(a), output_of(huge)));
        CHECK(tensor_get(huge, 0) == 1 + 0x1p-23);
    }
}

typedef struct {
    dnnb_stream *running;
    atomic_int blocks;
} caller;

/* Doubles its block, by an einsum that takes the workspace of the stream that it runs on. */
static void call_dnnb(void *context, const dnnb_block *block)
{
    caller *from = context;
    const float twice[2][2] = {{1, 1}, {1, 1}};
    const int64_t dims[] = {block->rows, block->columns}, strides[] = {block->row_stride, block->column_stride};
    dnnb_desc *strided = NULL, *packed = NULL, *square = NULL;
    CHECK_OK(dnnb_desc_create(&strided, block->type, 2, dims, strides));
    CHECK_OK(dnnb_desc_create(&packed, DNNB_F64, 2, dims, NULL));
    CHECK_OK(dnnb_desc_create(&square, DNNB_F32, 2, INTS(2, 2), NULL));
    const dnnb_input values = dnnb_in(strided, block->data), factor = dnnb_in(square, twice);
    double *doubled = malloc(dnnb_desc_span(packed));
    CHECK(doubled);

    CHECK_OK(dnnb_einsum_forward(NULL, NULL, "ij,kk->ij", values, factor, dnnb_out(packed, doubled)));
    CHECK_OK(dnnb_copy(NULL, NULL, dnnb_in(packed, doubled), dnnb_out(strided, block->data)));
    if (from->running)
        CHECK_STATUS(dnnb_copy(from->running, NULL, values, dnnb_out(packed, doubled)), DNNB_BAD_ARGUMENT);
    from->blocks++;

    free(doubled);
    dnnb_desc_destroy(strided);
    dnnb_desc_destroy(packed);
    dnnb_desc_destroy(square);
}

Test(output_kernel, may_call_dnnb_but_not_on_the_stream_that_runs_it)
{
    for (trial t = trials(8); trial_next(&t);) {
        contraction_case of = einsum_case("abd,bc->ac", INTS(200, 100, 150, 3));
        caller from = {.running = t.seed & 4 ? NULL : t.stream};
        of.options.output_kernel = call_dnnb;
        of.options.output_kernel_context = &from;
        const tensor *a = tensor_fill(tensor_new("a", DNNB_F32, of.shapes[A], PACKED), 1);
        const tensor *b = tensor_fill(tensor_new("b", DNNB_F16, of.shapes[B], PACKED), 1);
        const tensor *c = tensor_new("c", t.seed % 2 ? DNNB_F32 : DNNB_F16, of.shapes[C], PACKED);
        CHECK_OK(contraction_forward(from.running, &of, a, b, c));
        check_filled(c, 0, 2 * 100 * 3);
        CHECK(from.blocks > 1);
    }
}
