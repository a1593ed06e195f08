/* Refusals: the status, a message with the values, and outputs that stay as they were. */
#include "suite.h"

static tensor *f32(const char *name, tensor_shape shape)
{
    return tensor_fill(tensor_new(name, DNNB_F32, shape, PACKED), 7);
}

static dnnb_status multiply(const dnnb_matmul_options *options, tensor_shape a, tensor_shape b, const tensor *c)
{
    return dnnb_matmul_forward(NULL, options, input_of(f32("a", a)), input_of(f32("b", b)), output_of(c));
}

Test(bad_input, matmul_shapes)
{
    const tensor *c = f32("c", SHAPE(2, 5));
    CHECK_REFUSED(multiply(NULL, SHAPE(2, 3), SHAPE(4, 5), c), DNNB_BAD_SHAPE,
                  "dnnb_matmul_forward: a is [2, 3] and b is [4, 5]: inner sizes 3 and 4 differ");
    CHECK_REFUSED(multiply(NULL, SHAPE(2, 1), SHAPE(4, 5), c), DNNB_BAD_SHAPE, "[2, 1]", "[4, 5]");
    CHECK_REFUSED(multiply(NULL, SHAPE(2, 3), SHAPE(3, 4), c), DNNB_BAD_SHAPE, "[2, 5]", "[2, 4]");
    CHECK_REFUSED(multiply(NULL, SHAPE(1, 2, 3), SHAPE(3, 5), c), DNNB_BAD_SHAPE, "[2, 5]", "[1, 2, 5]");
    CHECK_REFUSED(multiply(NULL, SHAPE(2, 2, 3), SHAPE(3, 3, 5), c), DNNB_BAD_SHAPE, "[2, 2, 3]", "[3, 3, 5]");
    CHECK_REFUSED(multiply(NULL, SHAPE(0, 3), SHAPE(4, 5), f32("c", SHAPE(0, 5))), DNNB_BAD_SHAPE, "[0, 3]");
    CHECK_REFUSED(multiply(NULL, SCALAR, SHAPE(2, 5), c), DNNB_BAD_SHAPE, "[]");
    CHECK_OK(multiply(NULL, SHAPE(2, 3), SHAPE(3, 5), c));
    check_filled(c, 0, 147);
}

Test(bad_input, matmul_options)
{
    const tensor_shape s = SHAPE(2, 2);
    const tensor *c = f32("c", s);
    const dnnb_matmul_options defaults = DNNB_MATMUL_OPTIONS_INIT;
    dnnb_matmul_options o = defaults;
    o.transpose_b = 2;
    CHECK_REFUSED(multiply(&o, s, s, c), DNNB_BAD_ARGUMENT, "transpose_b", "2");
    o = defaults;
    o.flatten = -1;
    CHECK_REFUSED(multiply(&o, s, s, c), DNNB_BAD_ARGUMENT, "flatten", "-1");
    o.flatten = 1;
    o.axis_a = 3;
    CHECK_REFUSED(multiply(&o, s, s, c), DNNB_BAD_ARGUMENT, "axis_a", "3");
    o.axis_a = 1;
    o.axis_b = -3;
    CHECK_REFUSED(multiply(&o, s, s, c), DNNB_BAD_ARGUMENT, "axis_b", "-3");
}

Test(bad_input, matmul_backward_checks_db_before_it_writes_da)
{
    const dnnb_input a = input_of(f32("a", SHAPE(2, 3))), b = input_of(f32("b", SHAPE(3, 4)));
    const dnnb_input dc = input_of(f32("dc", SHAPE(2, 4)));
    const dnnb_output da = output_of(f32("da", SHAPE(2, 3))), db = output_of(f32("db", SHAPE(3, 4)));
    const dnnb_output wrong = output_of(f32("wrong", SHAPE(4, 3)));
    const dnnb_output integer = output_of(tensor_new("integer", DNNB_S32, SHAPE(3, 4), PACKED));
    CHECK_REFUSED(dnnb_matmul_backward(NULL, NULL, a, b, dc, da, wrong), DNNB_BAD_SHAPE, "dnnb_matmul_backward: ", "db",
                  "[4, 3]");
    CHECK_REFUSED(dnnb_matmul_backward(NULL, NULL, a, b, dc, da, integer), DNNB_BAD_TYPE, "db", "s32");
    CHECK_REFUSED(dnnb_matmul_backward(NULL, NULL, a, b, a, da, db), DNNB_BAD_SHAPE, "dc", "[2, 3]", "[2, 4]");
    CHECK_REFUSED(dnnb_matmul_backward(NULL, NULL, dnnb_in(a.desc, NULL), b, dc, da, db), DNNB_BAD_ARGUMENT, "NULL");
    CHECK_REFUSED(dnnb_matmul_backward(NULL, NULL, a, b, dc, da, dnnb_out(db.desc, NULL)), DNNB_BAD_ARGUMENT, "db");
    CHECK_REFUSED(dnnb_matmul_backward(NULL, NULL, DNNB_NO_INPUT, b, dc, da, DNNB_NO_OUTPUT), DNNB_BAD_ARGUMENT, " a");
}

Test(bad_input, the_output_shape_query)
{
    int rank = -1;
    int64_t dims[DNNB_MAX_RANK];
    const dnnb_desc *a = desc_new(DNNB_F32, SHAPE(2, 3), NULL), *square = desc_new(DNNB_F32, SHAPE(3, 3), NULL);
    CHECK_REFUSED(dnnb_matmul_output_shape(NULL, a, a, &rank, dims), DNNB_BAD_SHAPE, "dnnb_matmul_output_shape: ");
    CHECK_REFUSED(dnnb_matmul_output_shape(NULL, a, NULL, &rank, dims), DNNB_BAD_ARGUMENT, " b");
    CHECK_REFUSED(dnnb_matmul_output_shape(NULL, a, square, NULL, dims), DNNB_BAD_ARGUMENT, "rank");
    CHECK_REFUSED(dnnb_matmul_output_shape(NULL, a, square, &rank, NULL), DNNB_BAD_ARGUMENT, "dims");
    CHECK_EQ(rank, -1);
}

Test(bad_input, softmax_options)
{
    const dnnb_input x = input_of(f32("x", SHAPE(2, 3)));
    const dnnb_output y = output_of(f32("y", SHAPE(2, 3)));
    const size_t size = sizeof(dnnb_softmax_options);
    const struct {
        dnnb_softmax_options options;
        const char *field, *value;
    } cases[] = {
        {{.size = size, .scale = 1, .axis = 2}, "axis", "2"},
        {{.size = size, .scale = 1, .axis = -3}, "axis", "-3"},
        {{.size = size, .scale = 1, .axis = INT32_MIN}, "axis", "-2147483648"},
        {{.size = size, .scale = 1, .mode = 3}, "mode", "3"},
        {{.size = size, .scale = 1, .algorithm = -1}, "algorithm", "-1"},
        {{.size = size, .scale = 1, .zero_masked_rows = 2}, "zero_masked_rows", "2"},
        {{.size = size, .scale = 0}, "scale", "0"},
        {{.size = size, .scale = -2}, "scale", "-2"},
        {{.size = size, .scale = INFINITY}, "scale", "inf"},
        {{.size = size, .scale = NAN}, "scale", "nan"},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        CHECK_REFUSED(dnnb_softmax_forward(NULL, &cases[i].options, x, y), DNNB_BAD_ARGUMENT,
                      "dnnb_softmax_forward: ", cases[i].field, cases[i].value);
        CHECK_REFUSED(dnnb_softmax_backward(NULL, &cases[i].options, x, x, y), DNNB_BAD_ARGUMENT,
                      "dnnb_softmax_backward: ", cases[i].field, cases[i].value);
    }
}

Test(bad_input, softmax_tensors)
{
    const tensor *x = f32("x", SHAPE(2, 3)), *other = f32("other", SHAPE(3, 2)), *vector = f32("vector", SHAPE(6));
    const tensor *y = f32("y", SHAPE(2, 3)), *integer = tensor_new("integer", DNNB_S8, SHAPE(2, 3), PACKED);
    CHECK_REFUSED(dnnb_logsoftmax_forward(NULL, NULL, input_of(x), output_of(other)), DNNB_BAD_SHAPE,
                  "dnnb_logsoftmax_forward: ", "[2, 3]", "[3, 2]");
    CHECK_REFUSED(dnnb_logsoftmax_backward(NULL, NULL, input_of(x), input_of(vector), output_of(y)), DNNB_BAD_SHAPE,
                  "dnnb_logsoftmax_backward: ", "dy", "[6]");
    CHECK_REFUSED(dnnb_softmax_backward(NULL, NULL, input_of(x), input_of(x), output_of(integer)), DNNB_BAD_TYPE, "dx",
                  "s8");
    dnnb_softmax_options options = DNNB_SOFTMAX_OPTIONS_INIT;
    options.mode = DNNB_SOFTMAX_CHANNEL;
    CHECK_REFUSED(dnnb_softmax_forward(NULL, &options, input_of(vector), output_of(vector)), DNNB_BAD_SHAPE, "[6]");
}

Test(bad_input, copy_and_sum_broadcast_one_way_only)
{
    const tensor *full = f32("full", SHAPE(2, 3)), *row = f32("row", SHAPE(3)), *pair = f32("pair", SHAPE(2));
    CHECK_REFUSED(dnnb_copy(NULL, NULL, input_of(full), output_of(row)), DNNB_BAD_SHAPE, "dnnb_copy: ", "[2, 3]",
                  "[3]");
    CHECK_REFUSED(dnnb_copy(NULL, NULL, input_of(pair), output_of(full)), DNNB_BAD_SHAPE, "[2, 3]", "[2]");
    CHECK_REFUSED(dnnb_sum(NULL, NULL, input_of(row), output_of(full)), DNNB_BAD_SHAPE, "dnnb_sum: ", "[2, 3]", "[3]");
    CHECK_REFUSED(dnnb_sum(NULL, NULL, input_of(full), output_of(pair)), DNNB_BAD_SHAPE, "[2, 3]", "[2]");
}

/* The calls that take square tensors throughout, with their arguments in one list. */
enum { MATMUL, MATMUL_BACK, SOFTMAX, SOFTMAX_BACK, LOG, LOG_BACK, COPY, SUM, CALL_COUNT, MAX_ARGUMENTS = 5 };
static const char *const argument_names[CALL_COUNT][MAX_ARGUMENTS] = {{"a", "b", "c"}, {"a", "b", "dc", "da", "db"},
                                                                      {"x", "y"},      {"y", "dy", "dx"},
                                                                      {"x", "y"},      {"y", "dy", "dx"},
                                                                      {"x", "y"},      {"x", "y"}};

static dnnb_status call_with(int call, const dnnb_output *t)
{
    const dnnb_input in[] = {{t[0].desc, t[0].data}, {t[1].desc, t[1].data}, {t[2].desc, t[2].data}};
    switch (call) {
    case MATMUL: return dnnb_matmul_forward(NULL, NULL, in[0], in[1], t[2]);
    case MATMUL_BACK: return dnnb_matmul_backward(NULL, NULL, in[0], in[1], in[2], t[3], t[4]);
    case SOFTMAX: return dnnb_softmax_forward(NULL, NULL, in[0], t[1]);
    case SOFTMAX_BACK: return dnnb_softmax_backward(NULL, NULL, in[0], in[1], t[2]);
    case LOG: return dnnb_logsoftmax_forward(NULL, NULL, in[0], t[1]);
    case LOG_BACK: return dnnb_logsoftmax_backward(NULL, NULL, in[0], in[1], t[2]);
    case COPY: return dnnb_copy(NULL, NULL, in[0], t[1]);
    default: return dnnb_sum(NULL, NULL, in[0], t[1]);
    }
}

Test(bad_input, each_argument_of_each_call)
{
    dnnb_output t[MAX_ARGUMENTS];
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        t[i] = output_of(f32("argument", SHAPE(2, 2)));
    const dnnb_output labels = output_of(tensor_new("labels", DNNB_S64, SHAPE(2, 2), PACKED));
    for (int call = 0; call < CALL_COUNT; call++)
        for (int i = 0; i < MAX_ARGUMENTS && argument_names[call][i]; i++) {
            const char *name = argument_names[call][i];
            const dnnb_output good = t[i];
            notes_clear();
            note("argument %s of call %d", name, call);
            t[i] = dnnb_out(good.desc, NULL);
            CHECK_REFUSED(call_with(call, t), DNNB_BAD_ARGUMENT, name, "NULL");
            t[i] = dnnb_out(good.desc, (char *)good.data + 2);
            CHECK_REFUSED(call_with(call, t), DNNB_BAD_ARGUMENT, name, "align");
            t[i] = labels;
            if (call != COPY)
                CHECK_REFUSED(call_with(call, t), DNNB_BAD_TYPE, name, "s64");
            t[i] = DNNB_NO_OUTPUT;
            if (i < 3)
                CHECK_REFUSED(call_with(call, t), DNNB_BAD_ARGUMENT, name);
            t[i] = good;
            CHECK_OK(call_with(call, t));
        }
}
