/* The operands here are flat arrays, indexed as CBLAS's definition says. */
#include <fenv.h>

#include "suite.h"

static const dnnb_transpose CONJUGATE_TRANS = (dnnb_transpose)113;

/* Element (i, j) is at first + i * down + j * across. */
typedef struct {
    tensor *array;
    int64_t rows, columns, first, down, across;
    int64_t step; /* the leading dimension or the increment */
} operand;

static int64_t random_size(bool large)
{
    return large ? random_int(60, 160) : one_in(12) ? 0 : one_in(6) ? 1 : random_int(2, one_in(8) ? 70 : 20);
}

/* The array ends with the last element, against a guard page. */
static operand with_array(operand of, const char *name, dnnb_dtype type)
{
    const int64_t last = (of.rows - 1) * imaxabs(of.down) + (of.columns - 1) * of.across;
    of.array = tensor_fill_random(tensor_new(name, type, SHAPE(of.rows * of.columns == 0 ? 0 : last + 1), PACKED));
    return of;
}

/* Half the trials have BLAS's one type for all three operands, which has a path of its own. */
static dnnb_dtype shared_type;

static void choose_types(void)
{
    shared_type = one_in(2) ? ONE_OF(dnnb_dtype, DNNB_F32, DNNB_F64) : (dnnb_dtype)0;
}

static dnnb_dtype next_type(void)
{
    return shared_type ? shared_type : random_type();
}

/* op(matrix) is rows by columns. */
static operand random_matrix(const char *name, dnnb_order order, dnnb_transpose trans, int64_t rows, int64_t columns)
{
    const bool plain = trans == DNNB_NO_TRANS;
    const int64_t stored_rows = plain ? rows : columns, stored_columns = plain ? columns : rows;
    const int64_t least = order == DNNB_ROW_MAJOR ? stored_columns : stored_rows;
    const int64_t ld = (least > 1 ? least : 1) + (one_in(2) ? 0 : random_int(1, 5));
    const int64_t down = order == DNNB_ROW_MAJOR ? ld : 1, across = order == DNNB_ROW_MAJOR ? 1 : ld;
    return with_array((operand){NULL, rows, columns, 0, plain ? down : across, plain ? across : down, ld}, name,
                      next_type());
}

static operand random_vector(const char *name, int64_t length)
{
    const int64_t inc = ONE_OF(int64_t, 1, 1, -1, 2, -3);
    return with_array((operand){NULL, length, 1, inc < 0 ? (1 - length) * inc : 0, inc, 0, inc}, name, next_type());
}

static int64_t place_of(operand of, int64_t element)
{
    return of.first + element / of.columns * of.down + element % of.columns * of.across;
}

static const tensor *gathered(operand of)
{
    tensor *dense = tensor_new("dense", of.array->type, SHAPE(of.rows, of.columns), PACKED);
    for (int64_t i = 0; i < dense->count; i++)
        tensor_set(dense, i, tensor_get(of.array, place_of(of, i)));
    return dense;
}

/* All of c's array: what lies between its elements stays. A beta of 0 meets NaNs. */
static const estimate *expect(operand a, operand b, operand c, double alpha, double beta)
{
    loop_nest nest = {0};
    nest_add(&nest, a.rows, a.columns, 0, c.columns);
    nest_add(&nest, a.columns, 1, b.columns, 0);
    nest_add(&nest, b.columns, 0, 1, 1);
    const estimate *dense =
        reference_product(&nest, (const tensor *[]){gathered(a), gathered(b), gathered(c)}, 2, alpha, beta);
    estimate *expected = SCRATCH(estimate, c.array->count);
    for (int64_t i = 0; i < c.array->count; i++)
        expected[i].value = tensor_get(c.array, i);
    for (int64_t i = 0; i < c.rows * c.columns; i++) {
        expected[place_of(c, i)] = dense[i];
        if (beta == 0)
            tensor_set(c.array, place_of(c, i), NAN);
    }
    return expected;
}

static dnnb_transpose random_transpose(void)
{
    return ONE_OF(dnnb_transpose, DNNB_NO_TRANS, DNNB_NO_TRANS, DNNB_TRANS, CONJUGATE_TRANS);
}

Test(blas, gemm_follows_its_definition)
{
    for (trial t = trials(1200); trial_next(&t);) {
        choose_types();
        const bool large = t.seed % 75 == 0;
        const dnnb_order order = ONE_OF(dnnb_order, DNNB_ROW_MAJOR, DNNB_COL_MAJOR);
        const dnnb_transpose trans_a = random_transpose(), trans_b = random_transpose();
        const int64_t m = random_size(large), n = random_size(large), k = random_size(large);
        const double alpha = one_in(20) ? 0 : random_alpha(), beta = random_beta();
        const operand a = random_matrix("a", order, trans_a, m, k), b = random_matrix("b", order, trans_b, k, n);
        const operand c = random_matrix("c", order, DNNB_NO_TRANS, m, n);
        const estimate *expected = expect(a, b, c, alpha, beta);
        CHECK_OK(dnnb_gemm(t.stream, order, trans_a, trans_b, m, n, k, alpha, a.array->data, a.array->type, a.step,
                           b.array->data, b.array->type, b.step, beta, c.array->data, c.array->type, c.step));
        check_tensor(c.array, expected);
    }
}

Test(blas, gemv_follows_its_definition)
{
    for (trial t = trials(1200); trial_next(&t);) {
        choose_types();
        const bool large = t.seed % 75 == 0;
        const dnnb_order order = ONE_OF(dnnb_order, DNNB_ROW_MAJOR, DNNB_COL_MAJOR);
        const dnnb_transpose trans = random_transpose();
        const int64_t m = random_size(large), n = random_size(large);
        const int64_t length_y = trans == DNNB_NO_TRANS ? m : n, length_x = trans == DNNB_NO_TRANS ? n : m;
        const double alpha = one_in(20) ? 0 : random_alpha(), beta = random_beta();
        const operand a = random_matrix("a", order, trans, length_y, length_x);
        const operand x = random_vector("x", length_x), y = random_vector("y", length_y);
        const estimate *expected = expect(a, x, y, alpha, m == 0 || n == 0 ? 1 : beta);
        CHECK_OK(dnnb_gemv(t.stream, order, trans, m, n, alpha, a.array->data, a.array->type, a.step, x.array->data,
                           x.array->type, x.step, beta, y.array->data, y.array->type, y.step));
        check_tensor(y.array, expected);
    }
}

Test(blas, an_infinity_leaves_the_invalid_flag_as_it_was)
{
    float a[9] = {INFINITY, 1, 1, 1, 1, 1, 1, 1, 1}, c[9];
    for (int was_raised = 0; was_raised <= 1; was_raised++) {
        CHECK_EQ(was_raised ? feraiseexcept(FE_INVALID) : feclearexcept(FE_INVALID), 0);
        CHECK_OK(dnnb_gemm(NULL, DNNB_ROW_MAJOR, DNNB_NO_TRANS, DNNB_NO_TRANS, 3, 3, 3, 1, a, DNNB_F32, 3, a, DNNB_F32,
                           3, 0, c, DNNB_F32, 3));
        CHECK_EQ(fetestexcept(FE_INVALID) != 0, was_raised);
        CHECK(c[0] == INFINITY && c[8] == 3);
    }
}

/* c = alpha * a * a + beta * c in f32, unless a field says otherwise. */
typedef struct {
    dnnb_order order;
    dnnb_transpose trans_a, trans_b;
    int64_t m, n, k, lda, ldb, ldc;
    double alpha, beta;
    const void *a;
    void *c;
    dnnb_dtype b_type;
} gemm_call;

static dnnb_status gemm(gemm_call g)
{
    return dnnb_gemm(NULL, g.order, g.trans_a, g.trans_b, g.m, g.n, g.k, g.alpha, g.a, DNNB_F32, g.lda, g.a, g.b_type,
                     g.ldb, g.beta, g.c, DNNB_F32, g.ldc);
}

static tensor *array(void)
{
    return tensor_fill(tensor_new("array", DNNB_F32, SHAPE(12), PACKED), 1);
}

static gemm_call valid_gemm(void)
{
    return (gemm_call){DNNB_ROW_MAJOR, DNNB_NO_TRANS, DNNB_NO_TRANS, 2, 3, 4, 4, 3, 3, 1, 0,
                       array()->data,  array()->data, DNNB_F32};
}

#define CHECK_GEMM_REFUSES(field, value, status, complaint)          \
    do {                                                             \
        gemm_call call = valid;                                      \
        call.field = value;                                          \
        CHECK_REFUSED(gemm(call), status, "dnnb_gemm: ", complaint); \
    } while (0)

Test(blas, gemm_checks_its_arguments)
{
    gemm_call valid = valid_gemm();
    CHECK_OK(gemm(valid));
    CHECK_GEMM_REFUSES(order, (dnnb_order)103, DNNB_BAD_ARGUMENT, "order is 103");
    CHECK_GEMM_REFUSES(trans_a, (dnnb_transpose)110, DNNB_BAD_ARGUMENT, "trans_a is 110");
    CHECK_GEMM_REFUSES(trans_b, (dnnb_transpose)114, DNNB_BAD_ARGUMENT, "trans_b is 114");
    CHECK_GEMM_REFUSES(m, -1, DNNB_BAD_SHAPE, "m is -1");
    CHECK_GEMM_REFUSES(n, -1, DNNB_BAD_SHAPE, "n is -1");
    CHECK_GEMM_REFUSES(k, -1, DNNB_BAD_SHAPE, "k is -1");
    CHECK_GEMM_REFUSES(lda, 3, DNNB_BAD_ARGUMENT, "lda is 3, but must be at least 4");
    CHECK_GEMM_REFUSES(ldb, 2, DNNB_BAD_ARGUMENT, "ldb is 2");
    CHECK_GEMM_REFUSES(ldc, 2, DNNB_BAD_ARGUMENT, "ldc is 2");
    CHECK_GEMM_REFUSES(trans_b, DNNB_TRANS, DNNB_BAD_ARGUMENT, "ldb is 3, but must be at least 4");
    CHECK_GEMM_REFUSES(order, DNNB_COL_MAJOR, DNNB_BAD_ARGUMENT, "ldb is 3, but must be at least 4");
    CHECK_GEMM_REFUSES(lda, INT64_MAX, DNNB_TOO_LARGE, "span");
    CHECK_GEMM_REFUSES(b_type, (dnnb_dtype)0, DNNB_BAD_TYPE, "b_type");
    CHECK_GEMM_REFUSES(b_type, DNNB_S64, DNNB_BAD_TYPE, "b is s64");
    CHECK_GEMM_REFUSES(a, NULL, DNNB_BAD_ARGUMENT, "NULL");
    CHECK_GEMM_REFUSES(c, NULL, DNNB_BAD_ARGUMENT, "NULL");
    CHECK_GEMM_REFUSES(c, (char *)valid.c + 1, DNNB_BAD_ARGUMENT, "not aligned");
    CHECK_GEMM_REFUSES(a, (float *)valid.c + 1, DNNB_BAD_LAYOUT, "overlaps");
    valid.m = valid.k = 0;
    CHECK_GEMM_REFUSES(lda, 0, DNNB_BAD_ARGUMENT, "lda is 0, but must be at least 1");
}

Test(blas, what_cblas_does_not_touch_may_be_any_pointer)
{
    const tensor *c = array();
    gemm_call call = valid_gemm();
    call.alpha = 0;
    call.beta = 1;
    call.a = call.c = NULL;
    CHECK_OK(gemm(call));
    call.beta = 2;
    call.a = call.c = c->data;
    CHECK_OK(gemm(call));
    check_values(c, 0, VALUES(2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1));
    CHECK_OK(dnnb_gemv(NULL, DNNB_ROW_MAJOR, DNNB_NO_TRANS, 3, 0, 1, NULL, DNNB_F32, 1, NULL, DNNB_F32, 1, 0, NULL,
                       DNNB_F32, -1));
}

static dnnb_status gemv(int64_t m, int64_t lda, const void *a, int64_t incx, void *y, int64_t incy)
{
    return dnnb_gemv(NULL, DNNB_COL_MAJOR, DNNB_TRANS, m, 2, 1, a, DNNB_F32, lda, a, DNNB_F32, incx, 0, y, DNNB_F32,
                     incy);
}

Test(blas, gemv_checks_its_arguments)
{
    float *a = array()->data, *y = array()->data;
    CHECK_OK(gemv(3, 3, a, 1, y, 1));
    CHECK_REFUSED(gemv(-1, 3, a, 1, y, 1), DNNB_BAD_SHAPE, "dnnb_gemv: ", "m is -1");
    CHECK_REFUSED(gemv(3, 2, a, 1, y, 1), DNNB_BAD_ARGUMENT, "lda is 2, but must be at least 3");
    CHECK_REFUSED(gemv(3, 3, a, 0, y, 1), DNNB_BAD_ARGUMENT, "incx is 0");
    CHECK_REFUSED(gemv(0, 3, a, 1, y, 0), DNNB_BAD_ARGUMENT, "incy is 0");
    CHECK_REFUSED(gemv(3, 3, a, INT64_MIN, y, 1), DNNB_TOO_LARGE, "span");
    CHECK_REFUSED(gemv(3, 3, a, 1, a + 4, -1), DNNB_BAD_LAYOUT, "y at", "overlaps");
}
