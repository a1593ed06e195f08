#include "support/support.h"

static dnnb_status run_select(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_index_select(stream, options, in[0], in[1], out[0]);
}

static dnnb_status run_add(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_index_add(stream, options, in[0], in[1], out[0]);
}

typedef struct {
    tensor_shape whole, selected;
    int32_t axis, wraps;
    int64_t places, inner; /* the size of the axis, and the elements after it */
    tensor *indices;
} index_case;

/* A large call has long rows, short ones, or single elements after its axis. */
static void choose_shapes(call_size size, tensor_shape *whole, int *axis, tensor_shape *indices)
{
    if (size == SMALL_CALL) {
        *whole = random_shape((int)random_int(1, 4), 200);
        *axis = (int)random_int(0, whole->rank - 1);
        *indices = random_shape((int)random_int(0, 3), 20);
        if (whole->dims[*axis] == 0)
            *indices = SHAPE(0);
        return;
    }
    const int64_t inner = one_in(3) ? 1 : random_log_int(2, 1200), outer = random_log_int(1, inner > 100 ? 3 : 40);
    const int64_t most = 40000 / (outer * inner);
    *whole = SHAPE(outer, random_log_int(1, most), inner);
    *axis = 1;
    *indices = SHAPE(2, random_int(most / 4, most / 2));
}

/* The indices often name only the first few places, so that those repeat. */
static index_case random_case(call_size size)
{
    index_case c = {.wraps = one_in(2)};
    tensor_shape shape;
    int axis;
    choose_shapes(size, &c.whole, &axis, &shape);
    c.axis = one_in(3) ? axis - c.whole.rank : axis;
    c.places = c.whole.dims[axis];
    c.inner = shape_product(c.whole, axis + 1, c.whole.rank);
    for (int d = 0; d < c.whole.rank; d++)
        for (int i = 0; i < (d == axis ? shape.rank : 1); i++)
            c.selected = shape_append(c.selected, d == axis ? shape.dims[i] : c.whole.dims[d]);

    c.indices = tensor_new("indices", one_in(2) ? DNNB_S32 : DNNB_S64, shape, random_layout(INPUT_LAYOUTS));
    const int64_t named = c.places == 0 || one_in(2) ? c.places : random_log_int(1, c.places);
    for (int64_t i = 0; i < c.indices->count; i++)
        tensor_set(c.indices, i, (double)random_int(c.wraps ? -named : 0, named - 1));
    note("axis %d, wraps %d", c.axis, c.wraps);
    return c;
}

static int64_t in_whole(const index_case *c, int64_t element)
{
    const int64_t row = element / c->inner, index = (int64_t)tensor_get(c->indices, row % c->indices->count);
    const int64_t place = index < 0 ? index + c->places : index;
    return (row / c->indices->count * c->places + place) * c->inner + element % c->inner;
}

static test_call draw_select(call_size size)
{
    const index_case c = random_case(size);
    const dnnb_index_select_options options = {sizeof options, random_beta(), c.axis, c.wraps};
    note("beta %g", options.beta);
    tensor *whole = random_input("whole", options.beta == 0 ? random_type() : random_float_type(), c.whole);
    const dnnb_dtype type = is_integer(whole->type) ? whole->type : random_float_type();
    tensor *selected = random_output("selected", type, c.selected, options.beta);
    estimate *expected = SCRATCH(estimate, selected->count);
    for (int64_t i = 0; i < selected->count; i++)
        expected[i].value = tensor_get(whole, in_whole(&c, i));
    blend_all(WORK_TYPE_OF(whole, selected), expected, options.beta, selected);
    return (test_call){run_select, scratch_copy(&options, sizeof options), {whole, c.indices}, {selected}, {expected}};
}

/* The same sums in the same order, so only the blend has an error to allow for. */
static test_call draw_add(call_size size)
{
    const index_case c = random_case(size);
    const double alpha = random_alpha(), beta = one_in(3) ? 1 : random_beta();
    const dnnb_index_add_options options = {sizeof options, alpha, beta, c.axis, c.wraps};
    note("alpha %g, beta %g", alpha, beta);
    tensor *selected = random_input("selected", random_float_type(), c.selected);
    tensor *whole = random_output("whole", random_float_type(), c.whole, beta);
    estimate *expected = SCRATCH(estimate, whole->count);
    for (int64_t i = 0; i < selected->count; i++)
        expected[in_whole(&c, i)].value += tensor_get(selected, i);
    for (int64_t i = 0; i < whole->count; i++)
        expected[i] = blend(DNNB_F64, alpha, expected[i], beta, tensor_get(whole, i));
    return (test_call){run_add, scratch_copy(&options, sizeof options), {c.indices, selected}, {whole}, {expected}};
}

__attribute__((constructor)) static void enlist(void)
{
    static operation list[] = {{.name = "dnnb_index_select", .draw = draw_select},
                               {.name = "dnnb_index_add", .draw = draw_add}};
    for (int i = 0; i < COUNT(list); i++)
        operation_enlist(&list[i]);
}
