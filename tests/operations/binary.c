#include "support/support.h"

typedef struct {
    dnnb_binary_options options;
    tensor_shape shape;
    tensor *a, *b;
} binary_case;

/* Each dimension is a's, b's or both's. */
static binary_case random_case(call_size size)
{
    binary_case c = {{sizeof c.options, random_alpha(), random_beta(), random_beta(), random_beta(),
                      (int32_t)random_int(DNNB_BINARY_ADD, DNNB_BINARY_MAXIMUM), 0},
                     .shape = random_call_shape(size)};
    tensor_shape shapes[] = {c.shape, one_in(2) ? c.shape : random_broadcast(c.shape)};
    for (int back = 1; back <= shapes[1].rank; back++)
        if (shapes[1].dims[shapes[1].rank - back] != 1 && one_in(6))
            shapes[0].dims[c.shape.rank - back] = 1;
    const bool swaps = one_in(2);
    c.a = random_input("a", random_float_type(), shapes[swaps]);
    c.b = random_input("b", random_float_type(), shapes[!swaps]);
    if (c.options.operation == DNNB_BINARY_DIVIDE)
        tensor_fill_uniform(c.b, 0.25, 3);
    if (c.options.operation >= DNNB_BINARY_MINIMUM && c.b->count > 0 && one_in(3))
        tensor_set(c.b, random_int(0, c.b->count - 1), ONE_OF(double, NAN, INFINITY, -INFINITY));
    note("operation %d, alpha %g, betas %g %g %g", c.options.operation, c.options.alpha, c.options.beta,
         c.options.beta_da, c.options.beta_db);
    return c;
}

enum { VALUE, SLOPE_IN_A, SLOPE_IN_B };

static double extremum(int which, double a, double b, bool takes_a)
{
    if (isnan(a) || isnan(b))
        return which == VALUE ? NAN : 1;
    if (which == VALUE)
        return takes_a ? a : b;
    return a == b ? 0.5 : takes_a == (which == SLOPE_IN_A);
}

static double formula(const binary_case *c, int which, int64_t index)
{
    const double a = tensor_get(c->a, shape_source(c->a->shape, c->shape, index));
    const double b = tensor_get(c->b, shape_source(c->b->shape, c->shape, index));
    if (c->options.operation >= DNNB_BINARY_MINIMUM)
        return extremum(which, a, b, c->options.operation == DNNB_BINARY_MINIMUM ? a < b : a > b);
    const double table[][3] = {{a + b, 1, 1}, {a - b, 1, -1}, {a * b, b, a}, {a / b, 1 / b, -a / (b * b)}};
    return table[c->options.operation][which];
}

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_binary_forward(stream, options, in[0], in[1], out[0]);
}

static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_binary_backward(stream, options, in[0], in[1], in[2], out[0], out[1]);
}

static test_call draw_forward(call_size size)
{
    binary_case c = random_case(size);
    const bool in_place =
        one_in(4) && c.a->shape.rank == c.shape.rank && c.a->count == shape_count(c.shape) && c.a->count > 0;
    tensor *result = random_output("c", random_float_type(), c.shape, in_place ? 1 : c.options.beta);
    c.a = in_place ? result : c.a;
    const dnnb_dtype work = WORK_TYPE_OF(c.a, c.b, result);
    estimate *expected = SCRATCH(estimate, result->count);
    for (int64_t i = 0; i < result->count; i++) {
        const double value = formula(&c, VALUE, i);
        expected[i] = blend(work, c.options.alpha, (estimate){value, roundoff(work) * fabs(value)}, c.options.beta,
                            tensor_get(result, i));
    }
    return (test_call){run_forward, scratch_copy(&c.options, sizeof c.options), {c.a, c.b}, {result}, {expected}};
}

static estimate *reference_gradient(const binary_case *c, int which, const tensor *dc, const tensor *gradient,
                                    double beta)
{
    if (!gradient)
        return NULL;
    const dnnb_dtype work = WORK_TYPE_OF(dc, gradient);
    const double relative = 3 * roundoff(work) + sum_roundoff(work, gradient->count ? dc->count / gradient->count : 0);
    estimate *sums = SCRATCH(estimate, gradient->count);
    for (int64_t i = 0; i < dc->count; i++) {
        const double term = formula(c, which, i) * tensor_get(dc, i);
        estimate *sum = &sums[shape_source(gradient->shape, c->shape, i)];
        *sum = (estimate){sum->value + term, sum->error + relative * fabs(term)};
    }
    for (int64_t i = 0; i < gradient->count; i++)
        sums[i] = blend(work, c->options.alpha, sums[i], beta, tensor_get(gradient, i));
    return sums;
}

static test_call draw_backward(call_size size)
{
    const binary_case c = random_case(size);
    const bool in_place =
        one_in(3) && c.a->shape.rank == c.shape.rank && c.a->count == shape_count(c.shape) && c.a->count > 0;
    tensor *dc = in_place ? random_output("dc", random_float_type(), c.shape, 1)
                          : random_input("dc", random_float_type(), c.shape);
    tensor *da = in_place ? dc : random_gradient("da", c.a->shape, c.options.beta_da);
    tensor *db = random_gradient("db", c.b->shape, c.options.beta_db);
    return (test_call){run_backward,
                       scratch_copy(&c.options, sizeof c.options),
                       {c.a, c.b, dc},
                       {da, db},
                       {reference_gradient(&c, SLOPE_IN_A, dc, da, c.options.beta_da),
                        reference_gradient(&c, SLOPE_IN_B, dc, db, c.options.beta_db)}};
}

__attribute__((constructor)) static void enlist(void)
{
    static operation list[] = {{.name = "dnnb_binary_forward", .draw = draw_forward},
                               {.name = "dnnb_binary_backward", .draw = draw_backward}};
    for (int i = 0; i < COUNT(list); i++)
        operation_enlist(&list[i]);
}
