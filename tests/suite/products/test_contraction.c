#include "operations/contraction.h"
#include "suite.h"

enum { MEBIBYTE = 1 << 20 };

static const dnnb_contract_options defaults = DNNB_CONTRACT_OPTIONS_INIT;

static tensor *counting(const char *name, tensor_shape shape)
{
    return tensor_fill_counting(tensor_new(name, DNNB_F32, shape, PACKED), 0);
}

static tensor *filled(const char *name, dnnb_dtype type, tensor_shape shape, double value)
{
    return tensor_fill(tensor_new(name, type, shape, PACKED), value);
}

/* The result has the shape that the library reports. */
static const tensor *einsum(const char *equation, const tensor *a, const tensor *b)
{
    tensor_shape shape = SCALAR;
    CHECK_OK(dnnb_einsum_output_shape(equation, a->desc, input_of(b).desc, &shape.rank, shape.dims));
    const tensor *c = filled("c", DNNB_F32, shape, NAN);
    CHECK_OK(dnnb_einsum_forward(NULL, NULL, equation, input_of(a), input_of(b), output_of(c)));
    return c;
}

Test(contraction, einsum_forward)
{
    check_operation("dnnb_einsum_forward", SMALL_CALL, 1500);
    check_operation("dnnb_einsum_forward", LARGE_CALL, 24);
}

Test(contraction, einsum_backward)
{
    check_operation("dnnb_einsum_backward", SMALL_CALL, 1500);
    check_operation("dnnb_einsum_backward", LARGE_CALL, 16);
}

Test(contraction, pairs_forward)
{
    check_operation("dnnb_contract_forward", SMALL_CALL, 400);
    check_operation("dnnb_contract_forward", LARGE_CALL, 12);
}

Test(contraction, pairs_backward)
{
    check_operation("dnnb_contract_backward", SMALL_CALL, 400);
    check_operation("dnnb_contract_backward", LARGE_CALL, 8);
}

Test(contraction, the_output_shape_is_reported)
{
    for (trial t = trials(600); trial_next(&t);) {
        const contraction_case of = t.seed % 3 ? random_einsum(SMALL_CALL) : random_pairs(SMALL_CALL);
        const dnnb_desc *a = desc_new(DNNB_F32, of.shapes[A], NULL);
        const dnnb_desc *b = of.has_b ? desc_new(DNNB_U8, of.shapes[B], NULL) : NULL;
        tensor_shape c = SCALAR;
        CHECK_OK(of.by_pairs ? dnnb_contract_output_shape(of.summed, of.pairs, a, b, &c.rank, c.dims)
                             : dnnb_einsum_output_shape(of.equation, a, b, &c.rank, c.dims));
        CHECK(c.rank == of.shapes[C].rank && memcmp(c.dims, of.shapes[C].dims, (size_t)c.rank * sizeof(int64_t)) == 0);
    }
}

typedef struct {
    contraction_case of;
    tensor *a, *b, *c;
} forward_pass;

static void run_pass(const void *context)
{
    const forward_pass *pass = context;
    CHECK_OK(contraction_forward(NULL, &pass->of, pass->a, pass->b, pass->c));
}

static tensor *random_f64(const char *name, tensor_shape shape)
{
    return tensor_fill_uniform(tensor_new(name, DNNB_F64, shape, random_layout(OUTPUT_LAYOUTS)), -1, 1);
}

Test(contraction, gradients_match_finite_differences)
{
    for (trial t = trials(90); trial_next(&t);) {
        contraction_case of = t.seed % 3 ? random_einsum(SMALL_CALL) : random_pairs(SMALL_CALL);
        of.options.beta = of.options.beta_da = of.options.beta_db = 0;
        const forward_pass pass = {of, random_f64("a", of.shapes[A]), of.has_b ? random_f64("b", of.shapes[B]) : NULL,
                                   random_f64("c", of.shapes[C])};
        tensor *dc = random_f64("dc", of.shapes[C]), *da = random_f64("da", of.shapes[A]);
        tensor *db = of.has_b ? random_f64("db", of.shapes[B]) : NULL;
        const test_call backward =
            contraction_backward_call(&of, tensor_clone(pass.a), db ? tensor_clone(pass.b) : NULL, dc, da, db);
        CHECK_OK(call_run(&backward, t.stream));
        check_gradient(run_pass, &pass, pass.a, pass.c, dc, da);
        if (db)
            check_gradient(run_pass, &pass, pass.b, pass.c, dc, db);
    }
}

/* Two tensors are contiguous along different indices of the rows, the columns, the terms or the batch. Most of these
   sizes let the product split an index, into pieces of 16, 12 or 9; 16 and 19 stay whole. */
Test(contraction, tensors_may_be_contiguous_along_different_indices_of_a_group)
{
    static const char *const equations[] = {"cab,cd->dba", "acb,cd->bda", "dc,cab->dba",
                                            "cab,dba->cd", "acb,bda->dc", "cab,cba->ab"};
    for (trial t = trials(60); trial_next(&t);) {
        const int64_t a_size = ONE_OF(int64_t, 16, 18, 19, 24, 48), b_size = ONE_OF(int64_t, 16, 18, 19, 24, 48);
        const contraction_case of = einsum_case(equations[t.seed % COUNT(equations)],
                                                INTS(a_size, b_size, random_int(2, 20), random_int(2, 20)));
        tensor *a = tensor_fill_random(tensor_new("a", random_type(), of.shapes[A], PACKED));
        tensor *b = tensor_fill_random(tensor_new("b", random_type(), of.shapes[B], PACKED));
        const test_call call =
            contraction_forward_call(&of, a, b, tensor_new("c", random_type(), of.shapes[C], PACKED));
        check_call(&call, t.stream);
    }
}

Test(contraction, pairs_join_axes_in_any_order)
{
    const tensor *a = counting("a", SHAPE(2, 3, 4)), *b = counting("b", SHAPE(4, 3, 5));
    const tensor *c = counting("c", SHAPE(2, 5));
    const dnnb_axis_pair pairs[] = {{1, 1}, {2, 0}};
    CHECK_OK(dnnb_contract_forward(NULL, NULL, 2, pairs, input_of(a), input_of(b), output_of(c)));
    check_values(c, 0, VALUES(2200, 2266, 2332, 2398, 2464, 6160, 6370, 6580, 6790, 7000));
}

Test(contraction, equations_mean_what_they_do_in_numpy)
{
    const tensor *p = counting("p", SHAPE(2, 2)), *cube = counting("cube", SHAPE(2, 2, 2));
    const tensor *three = filled("three", DNNB_F32, SCALAR, 3);
    check_values(einsum("iij->i", cube, NULL), 0, VALUES(1, 13));
    check_values(einsum("ii", p, NULL), 0, VALUES(3));
    check_values(einsum("ji", p, NULL), 0, VALUES(0, 2, 1, 3));
    check_values(einsum("aZ", p, NULL), 0, VALUES(0, 2, 1, 3));
    check_values(einsum("i...", p, NULL), 0, VALUES(0, 2, 1, 3));
    check_values(einsum("i...i", cube, NULL), 0, VALUES(5, 9));
    check_values(einsum(" i j , j k ", p, p), 0, VALUES(2, 3, 6, 11));
    check_values(einsum("ij,ij->i", p, filled("column", DNNB_F32, SHAPE(2, 1), 2)), 0, VALUES(2, 10));
    check_values(einsum("", three, NULL), 0, VALUES(3));
    check_values(einsum(",", three, three), 0, VALUES(9));
    check_values(einsum("...,->...", p, three), 0, VALUES(0, 3, 6, 9));
}

/* Products of one 1 and one power of two, so that the sum tells which terms it has. */
Test(contraction, a_range_counts_terms_in_the_order_of_the_pairs_or_of_the_equation)
{
    const tensor *a = tensor_of("a", DNNB_F32, SHAPE(2, 3), VALUES(1, 2, 4, 8, 16, 32));
    const tensor *ones = filled("ones", DNNB_F32, SHAPE(3, 2), 1), *c = counting("c", SCALAR);
    dnnb_contract_options options = defaults;
    options.use_range = 1;
    options.range_begin = 1;
    options.range_end = 4;
    const dnnb_axis_pair pairs[] = {{1, 0}, {0, 1}};
    CHECK_OK(dnnb_contract_forward(NULL, &options, 2, pairs, input_of(a), input_of(ones), output_of(c)));
    check_values(c, 0, VALUES(8 + 2 + 16));
    CHECK_OK(dnnb_einsum_forward(NULL, &options, "ji,ij", input_of(a), input_of(ones), output_of(c)));
    check_values(c, 0, VALUES(2 + 4 + 8));
}

Test(contraction, terms_outside_a_range_are_not_multiplied)
{
    const tensor *a = tensor_of("a", DNNB_F32, SHAPE(3), VALUES(NAN, 2, INFINITY)), *c = counting("c", SCALAR);
    const tensor *da = filled("da", DNNB_F32, SHAPE(3), NAN);
    dnnb_contract_options options = defaults;
    options.use_range = 1;
    options.range_begin = 1;
    options.range_end = 2;
    CHECK_OK(dnnb_einsum_forward(NULL, &options, "i,i", input_of(a), input_of(a), output_of(c)));
    check_values(c, 0, VALUES(4));
    CHECK_OK(dnnb_einsum_backward(NULL, &options, "i,i", input_of(a), input_of(a), input_of(c), output_of(da),
                                  DNNB_NO_OUTPUT));
    check_values(da, 0, VALUES(0, 8, 0));
}

/* Summed indices that both factors have, and that each has alone, in an order that interleaves them. */
Test(contraction, every_range_has_its_gradient)
{
    for (trial t = trials(2); trial_next(&t);) {
        contraction_case of = einsum_case(t.seed % 2 ? "aebc,cdfa->ef" : "ebae,dac->e", INTS(2, 3, 2, 2, 2, 4));
        of.options.use_range = 1;
        of.options.beta_da = of.options.beta_db = 0.7;
        tensor *a = random_f64("a", of.shapes[A]), *b = random_f64("b", of.shapes[B]);
        tensor *dc = random_f64("dc", of.shapes[C]), *da = random_f64("da", of.shapes[A]);
        tensor *db = random_f64("db", of.shapes[B]);
        const int64_t terms = contraction_terms(&of);
        for (of.options.range_end = 0; of.options.range_end <= terms; of.options.range_end++)
            for (of.options.range_begin = 0; of.options.range_begin <= of.options.range_end; of.options.range_begin++) {
                const test_call call = contraction_backward_call(&of, a, b, dc, da, db);
                check_call(&call, t.stream);
            }
    }
}

/* 60000 * 2 is beyond f16, so this holds only if the diagonal is rounded once. */
Test(contraction, a_diagonals_gradient_is_blended_once)
{
    const tensor *da = tensor_of("da", DNNB_F16, SHAPE(2, 2), VALUES(60000, 1, 2, 3));
    const tensor *dc = tensor_of("dc", DNNB_F32, SHAPE(2), VALUES(-119999, 10));
    dnnb_contract_options options = defaults;
    options.beta_da = 2;
    CHECK_OK(dnnb_einsum_backward(NULL, &options, "ii->i", dnnb_in(da->desc, NULL), DNNB_NO_INPUT, input_of(dc),
                                  output_of(da), DNNB_NO_OUTPUT));
    check_values(da, 0, VALUES(1, 2, 4, 16));
}

/* In f32, this beta would be 1 + 2^-23, and the result one step higher. */
Test(contraction, what_is_off_a_diagonal_is_scaled_in_the_products_arithmetic)
{
    const tensor *da = filled("da", DNNB_F32, SHAPE(2, 2), 1.5), *dc = filled("dc", DNNB_F64, SCALAR, 0);
    dnnb_contract_options options = defaults;
    options.beta_da = 1 + 0x3p-25;
    CHECK_OK(dnnb_einsum_backward(NULL, &options, "ii", dnnb_in(da->desc, NULL), DNNB_NO_INPUT, input_of(dc),
                                  output_of(da), DNNB_NO_OUTPUT));
    check_filled(da, 0, 1.5 + 0x1p-23);
}

/* Term by term, each of these would be 2^40 products. */
Test(contraction, an_index_of_one_operand_does_not_multiply_the_work)
{
    enum { SIZE = 1 << 10 };
    const tensor *a = filled("a", DNNB_S8, SHAPE(SIZE, SIZE), 1), *c = filled("c", DNNB_F32, SHAPE(SIZE, SIZE), NAN);
    CHECK_OK(dnnb_einsum_forward(NULL, NULL, "ab,cd->ac", input_of(a), input_of(a), output_of(c)));
    check_filled(c, 0, SIZE * SIZE);
    CHECK_OK(dnnb_einsum_backward(NULL, NULL, "ab,cd->ac", input_of(a), input_of(a), input_of(a), DNNB_NO_OUTPUT,
                                  output_of(c)));
    check_filled(c, 0, SIZE * SIZE);
}

/* The sums of a's rows are odd numbers above 2^53, which differ by 2. */
Test(contraction, integers_that_are_summed_first_stay_exact)
{
    enum { LENGTH = (1 << 22) + 1025 };
    const tensor *values = tensor_of("values", DNNB_S32, SHAPE(2), VALUES(INT32_MAX, INT32_MAX - 2));
    const dnnb_input a = dnnb_in(desc_new(DNNB_S32, SHAPE(2, LENGTH), INTS(1, 0)), values->data);
    const tensor *b = tensor_of("b", DNNB_S8, SHAPE(2, 4), VALUES(1, 2, 3, 4, -1, -2, -3, -4));
    const tensor *c = filled("c", DNNB_F64, SHAPE(4), NAN);
    CHECK_OK(dnnb_einsum_forward(NULL, NULL, "ij,ik->k", a, input_of(b), output_of(c)));
    check_values(c, 0, VALUES(2.0 * LENGTH, 4.0 * LENGTH, 6.0 * LENGTH, 8.0 * LENGTH));
}

Test(contraction, a_permutation_or_a_diagonal_is_a_copy)
{
    const tensor *cube = counting("cube", SHAPE(2, 2, 2));
    check_values(einsum("abc->cab", cube, NULL), 0, VALUES(0, 2, 4, 6, 1, 3, 5, 7));
    CHECK_HAS(dnnb_stream_last_kernel(NULL), "dnnb:copy");
    check_values(einsum("aba->ba", cube, NULL), 0, VALUES(0, 5, 2, 7));
    CHECK_HAS(dnnb_stream_last_kernel(NULL), "dnnb:copy");
}

/* No strides make a a matrix, and a transposed copy of it would take 16 MiB. */
Test(contraction, what_strides_cannot_express_is_packed_in_blocks)
{
    enum { SIZE = 64, OUTER = 16, COLUMNS = 2 };
    for (trial t = each_route(); trial_next(&t);) {
        float *ones = SCRATCH(float, OUTER *SIZE *SIZE *SIZE);
        for (int i = 0; i < OUTER * SIZE * SIZE * SIZE; i++)
            ones[i] = 1;
        const dnnb_input a = dnnb_in(desc_new(DNNB_F32, SHAPE(OUTER, SIZE, SIZE, SIZE), NULL), ones);
        const dnnb_input b = dnnb_in(desc_new(DNNB_F32, SHAPE(SIZE, COLUMNS, SIZE), NULL), ones);
        const tensor *c = filled("c", DNNB_F32, SHAPE(SIZE, COLUMNS, OUTER), NAN);
        CHECK_OK(dnnb_einsum_forward(t.stream, NULL, "aebf,fce->bca", a, b, output_of(c)));
        check_filled(c, 0, SIZE * SIZE);
        CHECK(stats_of(t.stream).workspace_bytes < 4 * (int64_t)MEBIBYTE);
    }
}
