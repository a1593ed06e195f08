/* Random calls of compare and select. */
#include "support/support.h"

static dnnb_status run_compare(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_compare(stream, options, in[0], in[1], out[0]);
}

static dnnb_status run_select(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_select_forward(stream, options, in[0], in[1], in[2], out[0]);
}

static dnnb_status run_select_backward(dnnb_stream *stream, const void *options, const dnnb_input *in,
                                       const dnnb_output *out)
{
    return dnnb_select_backward(stream, options, in[0], in[1], out[0], out[1]);
}

static tensor_shape whole_or_part(tensor_shape shape)
{
    return one_in(2) ? shape : random_broadcast(shape);
}

static double broadcast_value(const tensor *t, const tensor *whole, int64_t index)
{
    return tensor_get(t, t->count == whole->count ? index : shape_source(t->shape, whole->shape, index));
}

/* Few different values make ties and zeros. */
static tensor *fill_operand(tensor *t, bool has_few_values)
{
    if (has_few_values)
        tensor_fill_whole(t, -1, 1);
    else
        tensor_fill_random(t);
    if (t->count > 0 && one_in(3))
        tensor_set(t, random_int(0, t->count - 1), ONE_OF(double, NAN, INFINITY, -INFINITY, -0.0));
    return t;
}

static tensor *new_operand(const char *name, dnnb_dtype type, tensor_shape shape)
{
    return tensor_new(name, type, whole_or_part(shape), random_layout(INPUT_LAYOUTS));
}

static tensor *random_condition(tensor_shape shape)
{
    return fill_operand(new_operand("condition", one_in(2) ? DNNB_U8 : random_type(), shape), true);
}

static test_call draw_compare(call_size size)
{
    const dnnb_compare_options o = {sizeof o, (int32_t)random_int(DNNB_COMPARISON_EQUAL, DNNB_COMPARISON_GREATER_EQUAL),
                                    0};
    note("comparison %d", o.comparison);
    const bool has_ties = one_in(2);
    const int64_t in_place = random_int(0, 9);
    tensor *c = random_output("c", one_in(2) ? DNNB_U8 : random_type(), random_call_shape(size), 1);
    tensor *a = fill_operand(in_place == 0 ? c : new_operand("a", random_type(), c->shape), has_ties);
    tensor *b = fill_operand(in_place == 1 ? c : new_operand("b", random_type(), c->shape), has_ties);
    estimate *expected = SCRATCH(estimate, c->count);
    for (int64_t i = 0; i < c->count; i++) {
        const double p = broadcast_value(a, c, i), q = broadcast_value(b, c, i);
        const bool holds[] = {(p == q), (p != q), (p < q), (p <= q), (p > q), (p >= q)};
        expected[i].value = holds[o.comparison];
    }
    return (test_call){run_compare, scratch_copy(&o, sizeof o), {a, b}, {c}, {expected}};
}

static dnnb_select_options random_select_options(void)
{
    const dnnb_select_options o = {sizeof o, random_beta(), random_beta(), random_beta()};
    note("betas %g %g %g", o.beta, o.beta_da, o.beta_db);
    return o;
}

static test_call draw_select(call_size size)
{
    const dnnb_select_options o = random_select_options();
    const int64_t in_place = random_int(0, 11);
    tensor *c = random_output("c", random_type(), random_call_shape(size), o.beta);
    tensor *condition = in_place == 0 ? fill_operand(c, true) : random_condition(c->shape);
    tensor *a = fill_operand(in_place == 1 ? c : new_operand("a", random_type(), c->shape), false);
    tensor *b = fill_operand(in_place == 2 ? c : new_operand("b", random_type(), c->shape), false);
    estimate *chosen = SCRATCH(estimate, c->count);
    for (int64_t i = 0; i < c->count; i++)
        chosen[i].value = broadcast_value(broadcast_value(condition, c, i) != 0 ? a : b, c, i);
    return (test_call){run_select,
                       scratch_copy(&o, sizeof o),
                       {condition, a, b},
                       {c},
                       {blend_all(work_type(a, b, c), chosen, o.beta, c)}};
}

static estimate *chosen_gradient(const tensor *condition, bool is_of_a, const tensor *dc, const tensor *gradient,
                                 double beta)
{
    if (!gradient)
        return NULL;
    const dnnb_dtype work = WORK_TYPE_OF(dc, gradient);
    const double relative = sum_roundoff(work, gradient->count ? dc->count / gradient->count : 0);
    estimate *sums = SCRATCH(estimate, gradient->count);
    for (int64_t i = 0; i < dc->count; i++) {
        if ((broadcast_value(condition, dc, i) != 0) != is_of_a)
            continue;
        const double term = tensor_get(dc, i);
        estimate *sum = &sums[shape_source(gradient->shape, dc->shape, i)];
        *sum = (estimate){sum->value + term, sum->error + relative * fabs(term)};
    }
    return blend_all(work, sums, beta, gradient);
}

static test_call draw_select_backward(call_size size)
{
    const dnnb_select_options o = random_select_options();
    const tensor_shape shape = random_call_shape(size);
    const int64_t in_place = random_int(0, 7);
    tensor *condition = random_condition(shape);
    tensor *dc = in_place < 2 ? random_output("dc", random_float_type(), shape, 1)
                              : random_input("dc", random_float_type(), shape);
    tensor *da = in_place == 0 ? dc : random_gradient("da", whole_or_part(shape), o.beta_da);
    tensor *db = in_place == 1 ? dc : random_gradient("db", whole_or_part(shape), o.beta_db);
    return (test_call){
        run_select_backward,
        scratch_copy(&o, sizeof o),
        {condition, dc},
        {da, db},
        {chosen_gradient(condition, true, dc, da, o.beta_da), chosen_gradient(condition, false, dc, db, o.beta_db)}};
}

__attribute__((constructor)) static void enlist(void)
{
    static operation list[] = {{.name = "dnnb_compare", .draw = draw_compare},
                               {.name = "dnnb_select_forward", .draw = draw_select},
                               {.name = "dnnb_select_backward", .draw = draw_select_backward}};
    for (int i = 0; i < COUNT(list); i++)
        operation_enlist(&list[i]);
}
