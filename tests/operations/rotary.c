#include "support/support.h"

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_rotary_forward(stream, options, in[0], in[1], in[2], out[0]);
}

static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_rotary_backward(stream, options, in[0], in[1], in[2], out[0]);
}

static dnnb_status run_tables(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_rotary_tables(stream, options, in[0], out[0], out[1]);
}

static tensor_shape random_rows(call_size size)
{
    return size == SMALL_CALL ? random_shape((int)random_int(0, one_in(5) ? DNNB_MAX_RANK - 1 : 3), 40)
                              : SHAPE(2, random_int(3, 9), random_int(30, 60));
}

static estimate sum_of_products(dnnb_dtype work, double first, double second)
{
    return (estimate){first + second, 2 * roundoff(work) * (fabs(first) + fabs(second))};
}

static test_call draw_turn(call_size size, bool is_backward)
{
    const dnnb_rotary_options o = {sizeof o, random_beta(), random_beta(), one_in(2), 0};
    const double beta = is_backward ? o.beta_dx : o.beta;
    const int64_t pairs = one_in(20) ? 0 : ONE_OF(int64_t, 1, 3, 16, 21, 32),
                  depth = 2 * pairs + ONE_OF(int64_t, 0, 0, 1, 8);
    const tensor_shape rows = random_rows(size), of_tables = random_broadcast(rows);
    const bool in_place = one_in(4);
    tensor *y = random_output("y", random_float_type(), shape_append(rows, depth), in_place ? 1 : beta);
    tensor *x = in_place ? y : random_input("x", random_float_type(), y->shape);
    tensor *cosines = random_input("cos", random_float_type(), shape_append(of_tables, pairs));
    tensor *sines = random_input("sin", random_float_type(), cosines->shape);
    const dnnb_dtype work = WORK_TYPE_OF(x, y, cosines, sines);

    estimate *expected = SCRATCH(estimate, y->count);
    for (int64_t i = 0; i < y->count; i++)
        expected[i].value = tensor_get(x, i);
    for (int64_t row = 0; row < shape_count(rows); row++)
        for (int64_t pair = 0; pair < pairs; pair++) {
            const int64_t first = row * depth + (o.pairing ? 2 * pair : pair), second = first + (o.pairing ? 1 : pairs);
            const int64_t angle = shape_source(of_tables, rows, row) * pairs + pair;
            const double c = tensor_get(cosines, angle), s = (is_backward ? -1 : 1) * tensor_get(sines, angle);
            expected[first] = sum_of_products(work, tensor_get(x, first) * c, -tensor_get(x, second) * s);
            expected[second] = sum_of_products(work, tensor_get(x, second) * c, tensor_get(x, first) * s);
        }
    note("pairing %d, beta %g", o.pairing, beta);
    return (test_call){is_backward ? run_backward : run_forward,
                       scratch_copy(&o, sizeof o),
                       {x, cosines, sines},
                       {y},
                       {blend_all(WORK_TYPE_OF(x, y), expected, beta, y)}};
}

static test_call draw_forward(call_size size)
{
    return draw_turn(size, false);
}

static test_call draw_backward(call_size size)
{
    return draw_turn(size, true);
}

static test_call draw_tables(call_size size)
{
    const dnnb_rotary_tables_options o = {sizeof o, ONE_OF(double, 10000, 500000), ONE_OF(double, 1, 0.25),
                                          ONE_OF(int64_t, 0, 100000)};
    const tensor_shape rows = random_rows(size);
    const int64_t pairs = random_int(0, 9);
    tensor *positions = NULL;
    if (one_in(2))
        positions = tensor_fill_whole(
            tensor_new("positions", one_in(2) ? DNNB_S32 : DNNB_S64, rows, random_layout(INPUT_LAYOUTS)), -5, 5000);
    tensor *cosines = random_output("cos", random_float_type(), shape_append(rows, pairs), 0);
    tensor *sines = random_output("sin", random_float_type(), cosines->shape, 0);
    estimate *c = SCRATCH(estimate, cosines->count), *s = SCRATCH(estimate, cosines->count);
    for (int64_t i = 0; i < cosines->count; i++) {
        const int64_t row = i / pairs;
        const double position = (double)o.first_position + (positions ? tensor_get(positions, row) : (double)row);
        const double angle = o.scale * position / pow(o.base, (double)(i % pairs) / (double)pairs);
        c[i] = (estimate){cos(angle), 4 * roundoff(DNNB_F64) * (1 + fabs(angle))};
        s[i] = (estimate){sin(angle), c[i].error};
    }
    return (test_call){run_tables, scratch_copy(&o, sizeof o), {positions}, {cosines, sines}, {c, s}};
}

__attribute__((constructor)) static void enlist(void)
{
    static operation list[] = {{.name = "dnnb_rotary_forward", .draw = draw_forward},
                               {.name = "dnnb_rotary_backward", .draw = draw_backward},
                               {.name = "dnnb_rotary_tables", .draw = draw_tables}};
    for (int i = 0; i < COUNT(list); i++)
        operation_enlist(&list[i]);
}
