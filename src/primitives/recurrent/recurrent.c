/* The recurrent calls, and their checks. */
#include "primitives/recurrent/recurrent.h"

#include "frame/check.h"

ASSERT_NO_PADDING(dnnb_recurrent_options, 4, 2);

/* An entry of the lists has two weights, two biases and their gradients. */
enum { MAX_SINGLE_TENSORS = 9, LISTS = 8 };

/* Far below any size whose buffers could overflow, and far above any memory. */
static const double MAX_ELEMENTS = 0x1p52;

static dnnb_input input_at(const dnnb_input *list, int entry)
{
    return list ? list[entry] : DNNB_NO_INPUT;
}

static dnnb_input output_at(const dnnb_output *list, int entry)
{
    return list ? as_input(list[entry]) : DNNB_NO_INPUT;
}

/* Weights come first, and then biases, in both halves of the list. */
static void list_entry(const recurrent_problem *problem, int entry, argument out[LISTS])
{
    const unsigned gradient = GRADIENT | OPTIONAL;
    out[0] = (argument){"input_weights", problem->input_weights[entry], FLOATING_ONLY};
    out[1] = (argument){"hidden_weights", problem->hidden_weights[entry], FLOATING_ONLY};
    out[2] = (argument){"input_biases", input_at(problem->input_biases, entry), FLOATING_ONLY | OPTIONAL};
    out[3] = (argument){"hidden_biases", input_at(problem->hidden_biases, entry), FLOATING_ONLY | OPTIONAL};
    out[4] = (argument){"dinput_weights", output_at(problem->dinput_weights, entry), gradient};
    out[5] = (argument){"dhidden_weights", output_at(problem->dhidden_weights, entry), gradient};
    out[6] = (argument){"dinput_biases", output_at(problem->dinput_biases, entry), gradient};
    out[7] = (argument){"dhidden_biases", output_at(problem->dhidden_biases, entry), gradient};
}

static dnnb_status check_entry_shapes(const recurrent_problem *problem, int entry)
{
    const int64_t width = problem->gates * problem->units;
    const int64_t inputs = entry < problem->directions ? problem->inputs : problem->directions * problem->units;
    argument own[LISTS];
    list_entry(problem, entry, own);
    const struct {
        int rank;
        int64_t dims[2];
    } shapes[LISTS / 2] = {{2, {width, inputs}}, {2, {width, problem->units}}, {1, {width}}, {1, {width}}};
    for (int i = 0; i < LISTS; i++) {
        const int parameter = i % COUNT_OF(shapes); /* which has the same shape as its gradient */
        const dnnb_desc *desc = own[i].tensor.desc;
        const bool is_bias = shapes[parameter].rank == 1;
        if (desc && is_bias && dnnb_has_shape_but_for_ones(desc, 1, &width))
            continue; /* the lists are the caller's and of any length, so plain_bias fits each as it is used */
        TRY(dnnb_check_shape(own[i].name, desc, shapes[parameter].rank, shapes[parameter].dims));
    }
    return DNNB_OK;
}

/* Each entry is checked beside the single tensors, and against each other entry. */
static dnnb_status check_all_arguments(dnnb_stream *stream, recurrent_problem *problem, int count,
                                       const argument *singles)
{
    argument all[MAX_SINGLE_TENSORS + LISTS], pair[2 * LISTS];
    TRY(dnnb_check_arguments(stream, count, singles));
    for (int i = 0; i < count; i++)
        all[i] = singles[i];
    const bool was_traced = stream->trace.is_on;
    bool has_unaligned_data = false;
    dnnb_status status = DNNB_OK;
    stream->trace.is_on = false;
    for (int entry = 0; entry < problem->count && status == DNNB_OK; entry++) {
        list_entry(problem, entry, all + count);
        status = dnnb_name_place(dnnb_check_arguments(stream, count + LISTS, all), entry);
        has_unaligned_data |= stream->has_unaligned_data;
        for (int i = 0; i < count + LISTS; i++)
            problem->needs_f64 |= dnnb_desc_type(all[i].tensor.desc) == DNNB_F64;
        list_entry(problem, entry, pair);
        for (int earlier = 0; earlier < entry && status == DNNB_OK; earlier++) {
            list_entry(problem, earlier, pair + LISTS);
            status = dnnb_name_place(dnnb_check_arguments(stream, 2 * LISTS, pair), entry);
        }
    }
    stream->trace.is_on = was_traced;
    stream->has_unaligned_data = has_unaligned_data;
    return status;
}

static dnnb_status check_options(const dnnb_recurrent_options *given, recurrent_problem *problem)
{
    static const int gates[] = {[DNNB_RECURRENT_LSTM] = 4,
                                [DNNB_RECURRENT_GRU] = 3,
                                [DNNB_RECURRENT_TANH] = 1,
                                [DNNB_RECURRENT_RELU] = 1,
                                [DNNB_RECURRENT_GRU_RESET_FIRST] = 3};
    READ_OPTIONS(dnnb_recurrent_options, options, given, DNNB_RECURRENT_OPTIONS_INIT);
    CHECK_RANGE(options.cell, DNNB_RECURRENT_LSTM, DNNB_RECURRENT_GRU_RESET_FIRST);
    CHECK_FLAG(options.bidirectional);
    problem->options = options;
    problem->gates = gates[options.cell];
    problem->directions = 1 + options.bidirectional;
    if (problem->count < 1 || problem->count % problem->directions != 0)
        return FAIL(DNNB_BAD_ARGUMENT, "count is %d, but must be the number of layers times %d, for the directions",
                    problem->count, problem->directions);
    TRY(dnnb_check_list("input_weights", problem->count, problem->input_weights));
    return dnnb_check_list("hidden_weights", problem->count, problem->hidden_weights);
}

static dnnb_status find_sizes(recurrent_problem *problem)
{
    const dnnb_desc *x = problem->x.desc, *lengths = problem->lengths.desc, *hidden = problem->hidden_weights[0].desc;
    problem->is_packed = x->rank == 2;
    if (x->rank != 3 && !(problem->is_packed && lengths))
        return FAIL(DNNB_BAD_SHAPE, "x is %s, but must be [steps, batch, inputs], or with lengths [rows, inputs]",
                    SHAPE(x));
    if (lengths && lengths->rank != 1)
        return FAIL(DNNB_BAD_SHAPE, "lengths is %s, but must be [batch]", SHAPE(lengths));
    if (hidden->rank != 2)
        return FAIL(DNNB_BAD_SHAPE, "hidden_weights is %s, but must be [gates * units, units]", SHAPE(hidden));
    problem->batch = problem->is_packed ? lengths->dims[0] : x->dims[1];
    if (problem->is_packed && problem->batch == 0 && x->dims[0] > 0)
        return FAIL(DNNB_BAD_ARGUMENT, "lengths add up to 0, but x is %s", SHAPE(x));
    problem->inputs = x->dims[x->rank - 1];
    problem->units = hidden->dims[1];
    const double rows = ((double)x->dims[0] + 1) * (problem->is_packed ? 1 : (double)problem->batch) +
                        (double)problem->batch + (double)problem->units;
    if (rows * ((double)problem->units * problem->count + (double)problem->inputs + 1) > MAX_ELEMENTS)
        return FAIL(DNNB_TOO_LARGE, "x is %s and hidden_weights is %s, for which the workspace would overflow",
                    SHAPE(x), SHAPE(hidden));
    problem->most_rows = x->dims[0] * (problem->is_packed ? 1 : problem->batch);
    return dnnb_check_shape("lengths", lengths, 1, &problem->batch);
}

static dnnb_status check_saved(const recurrent_problem *problem)
{
    const dnnb_desc *saved = problem->saved.desc;
    const int64_t dims[] = {problem->count, problem->gates + 3, problem->most_rows, problem->units};
    if (!saved)
        return DNNB_OK;
    if (saved->type != (problem->needs_f64 ? DNNB_F64 : DNNB_F32))
        return FAIL(DNNB_BAD_TYPE, "saved is %s, but must be %s", dnnb_dtype_name(saved->type),
                    problem->needs_f64 ? "f64, as another tensor is" : "f32 or f64");
    TRY(dnnb_check_shape("saved", saved, COUNT_OF(dims), dims));
    dnnb_desc packed;
    TRY(dnnb_describe(&packed, saved->type, COUNT_OF(dims), dims, NULL));
    if (!dnnb_desc_equal(saved, &packed))
        return FAIL(DNNB_BAD_LAYOUT, "saved is %s with strides %s, but must be packed", SHAPE(saved), STRIDES(saved));
    return DNNB_OK;
}

/* The singles end with y or dy, two states of h and two of c. */
static dnnb_status check(dnnb_stream *stream, const dnnb_recurrent_options *options, recurrent_problem *problem,
                         int count, const argument *singles)
{
    TRY(check_options(options, problem));
    TRY(check_all_arguments(stream, problem, count, singles));
    TRY(find_sizes(problem));
    for (int entry = 0; entry < problem->count; entry++)
        TRY(dnnb_name_place(check_entry_shapes(problem, entry), entry));

    const dnnb_desc *x = problem->x.desc;
    const argument *y = &singles[count - 5], *of_h = y + 1, *of_c = y + 3;
    int64_t dims[] = {x->dims[0], problem->batch, 0};
    dims[x->rank - 1] = problem->directions * problem->units;
    TRY(dnnb_check_shape(y->name, y->tensor.desc, x->rank, dims));
    for (const argument *state = of_h; state < singles + count; state++) {
        if (state >= of_c && state->tensor.desc && problem->options.cell != DNNB_RECURRENT_LSTM)
            return FAIL(DNNB_BAD_ARGUMENT, "%s is present, but options.cell is %d, and only an LSTM has c", state->name,
                        problem->options.cell);
        TRY(dnnb_check_shape(state->name, state->tensor.desc, 3,
                             (int64_t[]){problem->count, problem->batch, problem->units}));
    }
    TRY(dnnb_check_same_shape("dx", problem->dx.desc, "x", x));
    return check_saved(problem);
}

enum { READ_IF_THERE = FLOATING_ONLY | OPTIONAL, WRITTEN_IF_THERE = READ_IF_THERE | WRITTEN };

dnnb_status dnnb_recurrent_forward(dnnb_stream *stream, const dnnb_recurrent_options *options, int count,
                                   const dnnb_input *input_weights, const dnnb_input *hidden_weights,
                                   const dnnb_input *input_biases, const dnnb_input *hidden_biases, dnnb_input x,
                                   dnnb_input lengths, dnnb_input h0, dnnb_input c0, dnnb_output y, dnnb_output h,
                                   dnnb_output c, dnnb_output saved)
{
    recurrent_problem problem = {.count = count,
                                 .input_weights = input_weights,
                                 .hidden_weights = hidden_weights,
                                 .input_biases = input_biases,
                                 .hidden_biases = hidden_biases,
                                 .x = x,
                                 .lengths = lengths,
                                 .h0 = h0,
                                 .c0 = c0,
                                 .y = y,
                                 .h = h,
                                 .c = c,
                                 .saved = as_input(saved)};
    const argument singles[] = {ARGUMENT(x, FLOATING_ONLY),        ARGUMENT(lengths, LABELS | OPTIONAL),
                                ARGUMENT(saved, WRITTEN_IF_THERE), ARGUMENT(y, WRITTEN_IF_THERE),
                                ARGUMENT(h0, READ_IF_THERE),       ARGUMENT(h, WRITTEN_IF_THERE),
                                ARGUMENT(c0, READ_IF_THERE),       ARGUMENT(c, WRITTEN_IF_THERE)};
    CHECK_THEN_RUN(stream, check(stream, options, &problem, COUNT_OF(singles), singles),
                   dnnb_run_recurrent_forward(stream, &problem));
}

dnnb_status dnnb_recurrent_backward(dnnb_stream *stream, const dnnb_recurrent_options *options, int count,
                                    const dnnb_input *input_weights, const dnnb_input *hidden_weights, dnnb_input x,
                                    dnnb_input lengths, dnnb_input saved, dnnb_input dy, dnnb_input dh, dnnb_input dc,
                                    dnnb_output dx, dnnb_output dh0, dnnb_output dc0, const dnnb_output *dinput_weights,
                                    const dnnb_output *dhidden_weights, const dnnb_output *dinput_biases,
                                    const dnnb_output *dhidden_biases)
{
    recurrent_problem problem = {.count = count,
                                 .input_weights = input_weights,
                                 .hidden_weights = hidden_weights,
                                 .dinput_weights = dinput_weights,
                                 .dhidden_weights = dhidden_weights,
                                 .dinput_biases = dinput_biases,
                                 .dhidden_biases = dhidden_biases,
                                 .x = x,
                                 .lengths = lengths,
                                 .saved = saved,
                                 .dy = dy,
                                 .dh = dh,
                                 .dc = dc,
                                 .dx = dx,
                                 .dh0 = dh0,
                                 .dc0 = dc0};
    const argument singles[MAX_SINGLE_TENSORS] = {
        ARGUMENT(x, FLOATING_ONLY),      ARGUMENT(lengths, LABELS | OPTIONAL), ARGUMENT(saved, FLOATING_ONLY),
        ARGUMENT(dx, WRITTEN_IF_THERE),  ARGUMENT(dy, READ_IF_THERE),          ARGUMENT(dh, READ_IF_THERE),
        ARGUMENT(dh0, WRITTEN_IF_THERE), ARGUMENT(dc, READ_IF_THERE),          ARGUMENT(dc0, WRITTEN_IF_THERE)};
    CHECK_THEN_RUN(stream, check(stream, options, &problem, COUNT_OF(singles), singles),
                   dnnb_run_recurrent_backward(stream, &problem));
}
