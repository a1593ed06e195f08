/* Matrix products, with and without an addend. */
#include "aten/kernel.h"

#include <float.h>
#include <math.h>

#include "aten/steps.h"

/* A product with fewer multiply-adds takes about a microsecond and would gain nothing from bf16, so it does not ask
   for PyTorch's precision setting. */
enum { MIN_ROUNDED_WORK = 1 << 15 };

typedef enum { DOT, MATRIX_BY_VECTOR, MATRICES, BATCHES } product_kind;

static const struct {
    int of_a, of_b;
} ranks[] = {[DOT] = {1, 1}, [MATRIX_BY_VECTOR] = {2, 1}, [MATRICES] = {2, 2}, [BATCHES] = {3, 3}};

/* No scale may span attention's keys. Any batch may be attention that is compiled or written by hand. */
static void keep_scales_from_keys(aten_call *call)
{
    const int may_be_attention = call->variant == BATCHES ? true : is_in_attention_step();
    if (may_be_attention < 0)
        fail(call);
    else if (may_be_attention)
        call->given.math = DNNB_MATH_DEFAULT;
}

/* ATen's products have factors of fixed ranks, and do not broadcast them. */
static shape check_product(aten_call *call, const tensor *a, const tensor *b)
{
    const int of_a = ranks[call->variant].of_a, of_b = ranks[call->variant].of_b;
    const int64_t *a_dims = a->shape.dims, *b_dims = b->shape.dims;
    if (a->shape.rank != of_a || b->shape.rank != of_b || a_dims[of_a - 1] != b_dims[Py_MAX(of_b - 2, 0)] ||
        (of_a == 3 && a_dims[0] != b_dims[0]))
        decline(call, WRONG_SHAPES);
    if (call->has_stopped)
        return (shape){0};

    shape of_c = part_of(&a->shape, 0, of_a - 1);
    const int64_t columns = of_b > 1 ? b_dims[of_b - 1] : 1;
    if (of_b > 1)
        of_c.dims[of_c.rank++] = columns;
    if ((double)a->elements * (double)columns >= MIN_ROUNDED_WORK)
        call->precision = pytorch.precision_of_products;
    if (call->precision && includes_fast_math(call->given.math))
        keep_scales_from_keys(call);
    return of_c;
}

static PyObject *multiply(aten_call *call)
{
    const tensor *a = next_tensor(call), *b = next_tensor(call);
    check_floating(call, a);
    check_type(call, b, a->type);
    const shape of_c = check_product(call, a, b);
    const tensor *c = make_output(call, a->type, &of_c, FORMAT_CONTIGUOUS);
    RUN(call, dnnb_matmul_forward, NULL, input(a), input(b), output(c));
    return answer(call, c);
}

static PyObject *multiply_bytes(aten_call *call)
{
    const tensor *a = next_tensor(call), *b = next_tensor(call);
    const bool is_uint8 = a->type == DNNB_U8 && !a->is_boolean && pytorch.int_mm_takes_uint8;
    REQUIRE(call, (a->type == DNNB_S8 || is_uint8) && b->type == DNNB_S8, "factors that are not int8");
    const shape of_c = check_product(call, a, b);
    const tensor *c = make_output(call, DNNB_S32, &of_c, FORMAT_CONTIGUOUS);
    REQUIRE(call, is_contiguous(c, FORMAT_CONTIGUOUS), WRONG_SHAPES);
    RUN(call, dnnb_matmul_forward, NULL, input(a), input(b), output(c));
    return answer(call, c);
}

/* c = activation(alpha * a * b + beta * addend) */
static PyObject *add_product_then(aten_call *call, dnnb_activation activation)
{
    const tensor *addend = next_tensor(call), *a = next_tensor(call), *b = next_tensor(call);
    const double alpha = keyword_real(call, "alpha", 1), beta = keyword_real(call, "beta", 1);
    check_floating(call, a);
    check_type(call, addend, a->type);
    check_type(call, b, a->type);
    const shape of_c = check_product(call, a, b);
    REQUIRE(call, broadcasts_to(&addend->shape, &of_c), WRONG_SHAPES);
    REQUIRE(call, fabs(alpha) <= FLT_MAX && fabs(beta) <= FLT_MAX, "an alpha or a beta beyond float32");

    const bool is_bias = call->variant == MATRICES && addend->shape.rank == 1 &&
                         addend->shape.dims[0] == of_c.dims[1] && alpha == 1 && beta == 1;
    REQUIRE(call, is_bias || activation == DNNB_ACTIVATION_NONE, "an addend that is no bias");
    const tensor *c = make_output(call, a->type, &of_c, FORMAT_CONTIGUOUS);
    if (is_bias) {
        dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
        options.activation = activation;
        const tensor *w = transposed(call, b);
        RUN(call, dnnb_linear_forward, &options, input(a), input(w), input(addend), output(c), DNNB_NO_OUTPUT);
        return answer(call, c);
    }

    dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
    options.alpha = alpha;
    options.beta = beta;
    if (beta != 0 && c->object != addend->object)
        RUN(call, dnnb_copy, NULL, input(addend), output(c));
    RUN(call, dnnb_matmul_forward, &options, input(a), input(b), output(c));
    return answer(call, c);
}

static PyObject *add_product(aten_call *call)
{
    return add_product_then(call, DNNB_ACTIVATION_NONE);
}

static PyObject *add_product_and_activate(aten_call *call)
{
    const bool uses_gelu = keyword_object(call, "use_gelu") == Py_True;
    return add_product_then(call, uses_gelu ? DNNB_ACTIVATION_GELU_ERF : DNNB_ACTIVATION_RELU);
}

const aten_operator product_operators[] = {
    {"dot", multiply, DOT},
    {"mv", multiply, MATRIX_BY_VECTOR},
    {"mm", multiply, MATRICES},
    {"mm.out", multiply, MATRICES},
    {"bmm", multiply, BATCHES},
    {"bmm.out", multiply, BATCHES},
    {"_int_mm", multiply_bytes, MATRICES},
    {"_int_mm.out", multiply_bytes, MATRICES},
    {"addmv", add_product, MATRIX_BY_VECTOR},
    {"addmv.out", add_product, MATRIX_BY_VECTOR},
    {"addmv_", add_product, MATRIX_BY_VECTOR},
    {"addmm", add_product, MATRICES},
    {"addmm.out", add_product, MATRICES},
    {"addmm_", add_product, MATRICES},
    {"baddbmm", add_product, BATCHES},
    {"baddbmm.out", add_product, BATCHES},
    {"baddbmm_", add_product, BATCHES},
    {"_addmm_activation", add_product_and_activate, MATRICES},
    {"_addmm_activation.out", add_product_and_activate, MATRICES},
    {0},
};
