/* Element-wise functions and reductions in f32, forward plus backward. A case whose name ends in "/y" is the forward
   pass alone, which is all that oneDNN has of its operation. */
#include "operands/maths.h"

#include <inttypes.h>
#include <math.h>

enum { ELEMENTWISE = 1, REDUCTION = 2 };
enum { IN_CACHE = 1 << 16, BEYOND_CACHE = 1 << 22 }; /* elements of each tensor */

typedef struct {
    const char *name;
    int32_t code; /* a dnnb_activation or a dnnb_unary_function */
    bool is_activation, from_y, needs_positive;
} function_traits;

static const function_traits functions[] = {
    [FUNCTION_EXP] = {"exp", DNNB_UNARY_EXP, .from_y = true},
    [FUNCTION_LOG] = {"log", DNNB_UNARY_LOG, .needs_positive = true},
    [FUNCTION_SQRT] = {"sqrt", DNNB_UNARY_SQRT, .from_y = true, .needs_positive = true},
    [FUNCTION_CUBE] = {.name = "cube", .code = DNNB_UNARY_POW},
    [FUNCTION_SIN] = {.name = "sin", .code = DNNB_UNARY_SIN},
    [FUNCTION_ERF] = {.name = "erf", .code = DNNB_UNARY_ERF},
    [FUNCTION_ELU] = {"elu", DNNB_ACTIVATION_ELU, .is_activation = true},
    [FUNCTION_SOFTPLUS] = {"softplus", DNNB_ACTIVATION_SOFTPLUS, .is_activation = true},
    [FUNCTION_MISH] = {"mish", DNNB_ACTIVATION_MISH, .is_activation = true}};

typedef enum { INNER, OUTER, ALL } reduced_axes;

typedef struct {
    reduction_kind kind;
    reduced_axes axes;
    int64_t rows, columns;
    bool trains;
} reduction_shape;

static const reduction_shape reductions[] = {
    {REDUCE_MEAN, INNER, 4096, 1024, false},   {REDUCE_MEAN, OUTER, 1024, 1024, false},
    {REDUCE_MAXIMUM, INNER, 1024, 64, false},  {REDUCE_MAXIMUM, ALL, 1024, 1024, false},
    {REDUCE_NORM, ALL, 512, 512, false},       {REDUCE_ARGMAX, INNER, 256, 4096, false},
    {REDUCE_ARGMAX, OUTER, 64, 4096, false},   {REDUCE_MEAN, INNER, 4096, 49, true},
    {REDUCE_MAXIMUM, OUTER, 1024, 1024, true}, {REDUCE_NORM, INNER, 1024, 768, true}};

/* Moves random values to between 1/2 and 3/2. */
static void make_positive(tensor t)
{
    float *values = t.data;
    const int64_t count = dnnb_desc_elements(t.desc);
    for (int64_t i = 0; i < count; i++)
        values[i] = fabsf(values[i]) + 0.5F;
}

static void run_unary(const contender *self)
{
    const function_call *t = self->state;
    dnnb_unary_options options = DNNB_UNARY_OPTIONS_INIT;
    options.function = functions[t->kind].code;
    if (t->kind == FUNCTION_CUBE)
        options.exponent = 3;
    must(dnnb_unary_forward(self->stream, &options, as_input(t->x), as_output(t->y)));
    options.from_y = functions[t->kind].from_y;
    must(dnnb_unary_backward(self->stream, &options, as_input(options.from_y ? t->y : t->x), as_input(t->dy),
                             as_output(t->dx)));
}

static void run_activation(const contender *self)
{
    const function_call *t = self->state;
    dnnb_activation_options options = DNNB_ACTIVATION_OPTIONS_INIT;
    options.activation = functions[t->kind].code;
    must(dnnb_activation_forward(self->stream, &options, as_input(t->x), as_output(t->y)));
    must(dnnb_activation_backward(self->stream, &options, as_input(t->x), as_input(t->dy), as_output(t->dx)));
}

static void compete_function(function_kind kind, int64_t count)
{
    const function_traits *traits = &functions[kind];
    if (!case_begin("maths/%s-%" PRId64, traits->name, count))
        return;
    const tensor x = tensor_f32(SHAPE(count));
    if (traits->needs_positive)
        make_positive(x);
    function_call t = {kind, x, tensor_like(x), tensor_like(x), tensor_like(x)};
    const double bytes = 5 * tensor_bytes(x);
    case_bytes(bytes);
    case_tag(ELEMENTWISE);
    case_result(t.y, 1);
    case_result(t.dx, 1);
    case_add_dnnb("dnnb", DNNB_ROUTE_AUTO, traits->is_activation ? run_activation : run_unary, &t);
    add_onednn_function(&t);
    if (WITH_PYTORCH)
        add_pytorch_function(&t);
    case_add_copy(bytes);
    case_run();
}

static void run_minimum(const contender *self)
{
    const pair_call *t = self->state;
    dnnb_binary_options options = DNNB_BINARY_OPTIONS_INIT;
    options.operation = DNNB_BINARY_MINIMUM;
    must(dnnb_binary_forward(self->stream, &options, as_input(t->a), as_input(t->b), as_output(t->c)));
    if (t->dc.desc)
        must(dnnb_binary_backward(self->stream, &options, as_input(t->a), as_input(t->b), as_input(t->dc),
                                  as_output(t->da), as_output(t->db)));
}

static void run_less(const contender *self)
{
    const pair_call *t = self->state;
    dnnb_compare_options options = DNNB_COMPARE_OPTIONS_INIT;
    options.comparison = DNNB_COMPARISON_LESS;
    must(dnnb_compare(self->stream, &options, as_input(t->a), as_input(t->b), as_output(t->c)));
}

static void run_select(const contender *self)
{
    const pair_call *t = self->state;
    const dnnb_input condition = as_input(t->condition);
    must(dnnb_select_forward(self->stream, NULL, condition, as_input(t->a), as_input(t->b), as_output(t->c)));
    if (t->dc.desc)
        must(dnnb_select_backward(self->stream, NULL, condition, as_input(t->dc), as_output(t->da), as_output(t->db)));
}

static tensor new_condition(int64_t count)
{
    const tensor condition = tensor_strided(DNNB_S8, SHAPE(count), NULL);
    int8_t *values = condition.data;
    for (int64_t i = 0; i < count; i++)
        values[i] = (int8_t)(values[i] > 0);
    return condition;
}

static void compete_pair(pair_kind kind, int64_t count, bool trains)
{
    static const char *const names[] = {[PAIR_MINIMUM] = "minimum", [PAIR_LESS] = "less", [PAIR_SELECT] = "select"};
    static contender_call *const calls[] = {
        [PAIR_MINIMUM] = run_minimum, [PAIR_LESS] = run_less, [PAIR_SELECT] = run_select};
    if (!case_begin("maths/%s-%" PRId64 "%s", names[kind], count, trains ? "" : "/y"))
        return;
    pair_call t = {.kind = kind, .a = tensor_f32(SHAPE(count)), .b = tensor_f32(SHAPE(count))};
    t.c = tensor_zeros(kind == PAIR_LESS ? DNNB_U8 : DNNB_F32, SHAPE(count), NULL);
    if (kind == PAIR_SELECT)
        t.condition = new_condition(count);
    case_result(t.c, 1);
    double bytes = 2 * tensor_bytes(t.a) + tensor_bytes(t.c);
    if (trains) {
        t.dc = tensor_like(t.c);
        t.da = tensor_like(t.a);
        t.db = tensor_like(t.b);
        case_result(t.da, 1);
        case_result(t.db, 1);
        bytes += (kind == PAIR_MINIMUM ? 5 : 3) * tensor_bytes(t.a);
    }
    case_bytes(bytes);
    case_tag(ELEMENTWISE);
    case_add_dnnb("dnnb", DNNB_ROUTE_AUTO, calls[kind], &t);
    add_onednn_pair(&t);
    if (WITH_PYTORCH)
        add_pytorch_pair(&t);
    case_add_copy(bytes);
    case_run();
}

static void run_reduction(const contender *self)
{
    static const int32_t operations[] = {[REDUCE_MEAN] = DNNB_REDUCE_OPERATION_MEAN,
                                         [REDUCE_MAXIMUM] = DNNB_REDUCE_OPERATION_MAXIMUM,
                                         [REDUCE_NORM] = DNNB_REDUCE_OPERATION_NORM,
                                         [REDUCE_ARGMAX] = DNNB_REDUCE_OPERATION_MAXIMUM};
    const reduction_call *t = self->state;
    dnnb_reduce_options options = DNNB_REDUCE_OPTIONS_INIT;
    options.operation = operations[t->kind];
    if (t->kind == REDUCE_ARGMAX)
        must(dnnb_reduce_forward(self->stream, &options, as_input(t->x), DNNB_NO_OUTPUT, as_output(t->y)));
    else
        must(dnnb_reduce_forward(self->stream, &options, as_input(t->x), as_output(t->y), DNNB_NO_OUTPUT));
    if (t->dy.desc)
        must(dnnb_reduce_backward(self->stream, &options, as_input(t->x), DNNB_NO_INPUT, as_input(t->dy),
                                  as_output(t->dx)));
}

static void compete_reduction(reduction_shape s)
{
    static const char *const names[] = {
        [REDUCE_MEAN] = "mean", [REDUCE_MAXIMUM] = "max", [REDUCE_NORM] = "norm", [REDUCE_ARGMAX] = "argmax"};
    static const char *const axes[] = {[INNER] = "inner", [OUTER] = "outer", [ALL] = "all"};
    if (!case_begin("maths/%s-%s-%" PRId64 "x%" PRId64 "%s", names[s.kind], axes[s.axes], s.rows, s.columns,
                    s.trains ? "" : "/y"))
        return;
    reduction_call t = {.kind = s.kind, .x = tensor_f32(SHAPE(s.rows, s.columns))};
    t.y = tensor_zeros(s.kind == REDUCE_ARGMAX ? DNNB_S64 : DNNB_F32,
                       SHAPE(s.axes == INNER ? s.rows : 1, s.axes == OUTER ? s.columns : 1), NULL);
    const bool sums = s.kind == REDUCE_MEAN || s.kind == REDUCE_NORM;
    const int64_t terms = sums ? s.rows * s.columns / dnnb_desc_elements(t.y.desc) : 1;
    case_result(t.y, terms);
    double bytes = tensor_bytes(t.x);
    if (s.trains) {
        t.dy = tensor_like(t.y);
        t.dx = tensor_like(t.x);
        case_result(t.dx, terms);
        bytes *= s.kind == REDUCE_MEAN ? 2 : 3;
    }
    case_bytes(bytes);
    case_tag(REDUCTION);
    case_add_dnnb("dnnb", DNNB_ROUTE_AUTO, run_reduction, &t);
    add_onednn_reduction(&t);
    if (WITH_PYTORCH)
        add_pytorch_reduction(&t);
    case_add_copy(bytes);
    case_run();
}

static void run_cases(void)
{
    for (size_t i = 0; i < COUNT(functions); i++)
        compete_function((function_kind)i, IN_CACHE);
    compete_function(FUNCTION_EXP, BEYOND_CACHE);
    compete_function(FUNCTION_ELU, BEYOND_CACHE);
    compete_pair(PAIR_MINIMUM, BEYOND_CACHE, false);
    compete_pair(PAIR_LESS, IN_CACHE, false);
    compete_pair(PAIR_SELECT, BEYOND_CACHE, false);
    compete_pair(PAIR_MINIMUM, IN_CACHE, true);
    compete_pair(PAIR_SELECT, IN_CACHE, true);
    for (size_t i = 0; i < COUNT(reductions); i++)
        compete_reduction(reductions[i]);
}

static const summary summaries[] = {
    {"element-wise maths, against the faster peer", ELEMENTWISE, {"onednn", "pytorch"}},
    {"element-wise maths, against raw oneDNN", ELEMENTWISE, {"onednn"}},
    {"reductions, against the faster peer", REDUCTION, {"onednn", "pytorch"}},
    {"reductions, against raw oneDNN", REDUCTION, {"onednn"}},
};

REGISTER_GROUP(.name = "maths", .position = 88, .run_cases = run_cases, .summaries = summaries,
               .summary_count = COUNT(summaries))
