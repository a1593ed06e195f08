#include "support/support.h"

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_embedding_forward(stream, options, in[0], in[1], out[0]);
}

static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_embedding_backward(stream, options, in[0], in[1], out[0]);
}

typedef struct {
    dnnb_embedding_options options;
    int64_t rows, width;
    tensor *indices;
} embedding_case;

/* The indices often name only the first few rows, so that those repeat. */
static embedding_case random_case(call_size size)
{
    const bool is_wide = one_in(size == SMALL_CALL ? 20 : 3);
    embedding_case c = {.rows = is_wide ? random_int(1, 9) : random_log_int(1, size == SMALL_CALL ? 300 : 3000),
                        .width = is_wide ? random_int(500, 1200) : random_int(size == LARGE_CALL, 20)};
    c.options = (dnnb_embedding_options){sizeof c.options, random_beta(), random_beta(),
                                         one_in(2) ? -1 : random_log_int(1, c.rows) - 1};
    const tensor_shape shape =
        size == SMALL_CALL ? random_shape((int)random_int(0, 3), is_wide ? 5 : 60) : SHAPE(3, is_wide ? 20 : 600);
    c.indices =
        tensor_fill_whole(tensor_new("indices", one_in(2) ? DNNB_S32 : DNNB_S64, shape, random_layout(INPUT_LAYOUTS)),
                          0, (int)(one_in(2) ? c.rows : random_log_int(1, c.rows)) - 1);
    note("padding_index %" PRId64 ", betas %g %g", c.options.padding_index, c.options.beta, c.options.beta_dtable);
    return c;
}

static int64_t in_table(const embedding_case *c, int64_t element)
{
    return (int64_t)tensor_get(c->indices, element / c->width) * c->width + element % c->width;
}

static test_call draw_forward(call_size size)
{
    const embedding_case c = random_case(size);
    tensor *table = random_input("table", random_float_type(), SHAPE(c.rows, c.width));
    tensor *y = random_output("y", random_float_type(), shape_append(c.indices->shape, c.width), c.options.beta);
    estimate *expected = SCRATCH(estimate, y->count);
    for (int64_t i = 0; i < y->count; i++)
        expected[i].value = tensor_get(table, in_table(&c, i));
    blend_all(WORK_TYPE_OF(table, y), expected, c.options.beta, y);
    return (test_call){run_forward, scratch_copy(&c.options, sizeof c.options), {table, c.indices}, {y}, {expected}};
}

/* The same sums in the same order, so there is no error to allow for. */
static test_call draw_backward(call_size size)
{
    const embedding_case c = random_case(size);
    tensor *dy = random_input("dy", random_float_type(), shape_append(c.indices->shape, c.width));
    tensor *dtable = random_output("dtable", random_float_type(), SHAPE(c.rows, c.width), c.options.beta_dtable);
    estimate *expected = SCRATCH(estimate, dtable->count);
    for (int64_t i = 0; i < dy->count; i++)
        if (in_table(&c, i) / c.width != c.options.padding_index)
            expected[in_table(&c, i)].value += tensor_get(dy, i);
    blend_all(DNNB_F64, expected, c.options.beta_dtable, dtable);
    return (test_call){run_backward, scratch_copy(&c.options, sizeof c.options), {c.indices, dy}, {dtable}, {expected}};
}

__attribute__((constructor)) static void enlist(void)
{
    static operation list[] = {{.name = "dnnb_embedding_forward", .draw = draw_forward},
                               {.name = "dnnb_embedding_backward", .draw = draw_backward}};
    for (int i = 0; i < COUNT(list); i++)
        operation_enlist(&list[i]);
}
