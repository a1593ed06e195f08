/* Each value carries a bound on its error through the steps and the layers, so the tolerance follows the data. */
#include "recurrent.h"

static const estimate ZERO = {0, 0}, ONE = {1, 0};

static estimate add(double u, estimate a, estimate b)
{
    return (estimate){a.value + b.value, a.error + b.error + u * (fabs(a.value) + fabs(b.value))};
}

static estimate subtract(double u, estimate a, estimate b)
{
    return add(u, a, (estimate){-b.value, b.error});
}

static estimate multiply(double u, estimate a, estimate b)
{
    const double value = a.value * b.value;
    return (estimate){value, fabs(a.value) * b.error + (fabs(b.value) + b.error) * a.error + 2 * u * fabs(value)};
}

/* The slope of tanh is at most 1, and changes by less than its argument does. */
static estimate tanh_of(double u, estimate a)
{
    const double value = tanh(a.value);
    return (estimate){value, fmin(1, 1 - value * value + a.error) * a.error + 8 * u};
}

static estimate sigmoid_of(double u, estimate a)
{
    const estimate t = tanh_of(u, (estimate){a.value / 2, a.error / 2});
    return (estimate){(1 + t.value) / 2, t.error / 2};
}

/* These take the gradient of the function's result, and that result. */
static estimate through_tanh(double u, estimate gradient, estimate y)
{
    return multiply(u, gradient, subtract(u, ONE, multiply(u, y, y)));
}

static estimate through_sigmoid(double u, estimate gradient, estimate y)
{
    return multiply(u, gradient, multiply(u, y, subtract(u, ONE, y)));
}

/* This takes the argument. One that may lie on either side of 0 may pass the gradient or not. */
static estimate through_relu(estimate gradient, estimate a)
{
    if (fabs(a.value) < a.error)
        return (estimate){a.value > 0 ? gradient.value : 0, gradient.error + fabs(gradient.value)};
    return a.value > 0 ? gradient : ZERO;
}

typedef struct {
    double of_sum, of_factors, of_scaling;
    /* Random weights give the terms' errors random signs. Adding their magnitudes instead would loosen the bound by
       the square root of the units at every step. */
    bool has_random_signs;
} precision;

/* start + the sum of a[i * a_step] * b[i * b_step] */
static estimate dot(const precision *p, estimate start, int64_t count, const estimate *a, int64_t a_step,
                    const estimate *b, int64_t b_step)
{
    double sum = 0, magnitude = 0, errors = 0, error_squares = 0, a_squares = 0, b_squares = 0;
    for (int64_t i = 0; i < count; i++) {
        const estimate left = a[i * a_step], right = b[i * b_step];
        const double error = fabs(left.value) * right.error + (fabs(right.value) + right.error) * left.error;
        sum += left.value * right.value;
        magnitude += fabs(left.value * right.value);
        errors += error;
        error_squares += error * error;
        a_squares += left.value * left.value;
        b_squares += right.value * right.value;
    }
    const double inherited = p->has_random_signs ? fmin(errors, 2 * sqrt(error_squares)) : errors;
    const double by_math = p->of_factors * magnitude + p->of_scaling * sqrt(a_squares * b_squares);
    return (estimate){start.value + sum,
                      start.error + inherited + by_math + p->of_sum * (magnitude + fabs(start.value))};
}

/* One direction of one layer. The matrices have a row for each row of x, and zeros in the padding. */
typedef struct {
    const recurrent_problem *problem;
    bool is_reverse;
    int64_t rows, inputs, units, width; /* the width is that of all the gates */
    double u;
    precision forward, backward, over_rows;
    const estimate *parameters[LIST_COUNT], *x;
    estimate *h_before, *c_before;
    estimate *gates; /* after their functions, except for relu's */
    estimate *inner; /* tanh(c), or b_n, or r * h where the reset comes first */
    estimate *da, *db;
} layer_pass;

static estimate *estimates_of(const tensor *t, int64_t count)
{
    estimate *values = SCRATCH(estimate, count);
    for (int64_t i = 0; t && i < count; i++)
        values[i].value = tensor_get(t, i);
    return values;
}

/* The same for x or dy, with zeros for the padding. */
static estimate *sequences_of(const recurrent_problem *p, const tensor *t, int64_t width)
{
    estimate *values = estimates_of(t, recurrent_row(p, p->steps, 0) * width);
    for (int64_t s = 0; s < p->batch && !p->is_packed; s++)
        for (int64_t step = length_of(p, s); step < p->steps; step++)
            memset(values + recurrent_row(p, step, s) * width, 0, (size_t)width * sizeof *values);
    return values;
}

static layer_pass pass_new(const recurrent_case *c, dnnb_dtype work, int entry, const estimate *x)
{
    const recurrent_problem *p = &c->problem;
    const tensor *input_weights = c->parameters[INPUT_WEIGHTS][entry];
    const int64_t rows = recurrent_row(p, p->steps, 0), width = gates_of(p) * p->units;
    const int64_t inputs = input_weights->shape.dims[1];
    const bool has_bf16 = c->x->type == DNNB_BF16 || input_weights->type == DNNB_BF16 ||
                          c->parameters[HIDDEN_WEIGHTS][entry]->type == DNNB_BF16;
    const double of_factors = factor_roundoff(work, has_bf16), of_scaling = scaling_roundoff(work);
    return (layer_pass){.problem = p,
                        .is_reverse = entry % directions_of(p) == 1,
                        .rows = rows,
                        .inputs = inputs,
                        .units = p->units,
                        .width = width,
                        .u = roundoff(work),
                        .forward = {sum_roundoff(work, inputs + p->units + 4), of_factors, of_scaling, true},
                        .backward = {sum_roundoff(work, directions_of(p) * width + 4), of_factors, of_scaling, true},
                        .over_rows = {sum_roundoff(work, rows + 4), of_factors, of_scaling, false},
                        .parameters = {estimates_of(input_weights, width * inputs),
                                       estimates_of(c->parameters[HIDDEN_WEIGHTS][entry], width * p->units),
                                       estimates_of(c->parameters[INPUT_BIASES][entry], width),
                                       estimates_of(c->parameters[HIDDEN_BIASES][entry], width)},
                        .x = x,
                        .h_before = SCRATCH(estimate, rows * p->units),
                        .c_before = SCRATCH(estimate, rows * p->units),
                        .gates = SCRATCH(estimate, rows * width),
                        .inner = SCRATCH(estimate, rows * p->units),
                        .da = SCRATCH(estimate, rows * width),
                        .db = SCRATCH(estimate, rows * width)};
}

/* The row that the pass meets after this many others of the sequence. */
static int64_t row_in_turn(const layer_pass *l, int64_t sequence, int64_t turn)
{
    return recurrent_row(l->problem, l->is_reverse ? length_of(l->problem, sequence) - 1 - turn : turn, sequence);
}

/* Element g of the header's a, and of its b. */
static estimate input_part(const layer_pass *l, int64_t row, int64_t g)
{
    return dot(&l->forward, l->parameters[INPUT_BIASES][g], l->inputs, l->parameters[INPUT_WEIGHTS] + g * l->inputs, 1,
               l->x + row * l->inputs, 1);
}

static estimate hidden_part(const layer_pass *l, const estimate *h, int64_t g)
{
    return dot(&l->forward, l->parameters[HIDDEN_BIASES][g], l->units, l->parameters[HIDDEN_WEIGHTS] + g * l->units, 1,
               h, 1);
}

static estimate both_parts(const layer_pass *l, int64_t row, int64_t g)
{
    return add(l->u, input_part(l, row, g), hidden_part(l, l->h_before + row * l->units, g));
}

static void lstm_step(const layer_pass *l, int64_t row, estimate *h, estimate *c)
{
    const int64_t n = l->units;
    const double u = l->u;
    estimate *gates = l->gates + row * l->width, *tanh_c = l->inner + row * n;
    for (int64_t g = 0; g < l->width; g++)
        gates[g] = (g / n == 2 ? tanh_of : sigmoid_of)(u, both_parts(l, row, g));
    for (int64_t j = 0; j < n; j++) {
        c[j] = add(u, multiply(u, gates[n + j], c[j]), multiply(u, gates[j], gates[2 * n + j]));
        tanh_c[j] = tanh_of(u, c[j]);
        h[j] = multiply(u, gates[3 * n + j], tanh_c[j]);
    }
}

static void gru_step(const layer_pass *l, int64_t row, estimate *h)
{
    const bool resets_first = l->problem->options.cell == DNNB_RECURRENT_GRU_RESET_FIRST;
    const int64_t n = l->units;
    const double u = l->u;
    estimate *gates = l->gates + row * l->width, *inner = l->inner + row * n;
    for (int64_t g = 0; g < 2 * n; g++)
        gates[g] = sigmoid_of(u, both_parts(l, row, g));
    for (int64_t j = 0; j < n; j++)
        inner[j] = resets_first ? multiply(u, gates[j], h[j]) : hidden_part(l, h, 2 * n + j);
    for (int64_t j = 0; j < n; j++) {
        const estimate reset = resets_first ? hidden_part(l, inner, 2 * n + j) : multiply(u, gates[j], inner[j]);
        const estimate fresh = tanh_of(u, add(u, input_part(l, row, 2 * n + j), reset)), z = gates[n + j];
        gates[2 * n + j] = fresh;
        h[j] = add(u, multiply(u, z, h[j]), multiply(u, subtract(u, ONE, z), fresh));
    }
}

static void one_gate_step(const layer_pass *l, int64_t row, estimate *h)
{
    const bool is_relu = l->problem->options.cell == DNNB_RECURRENT_RELU;
    estimate *gates = l->gates + row * l->width;
    for (int64_t j = 0; j < l->units; j++) {
        const estimate sum = both_parts(l, row, j);
        gates[j] = is_relu ? sum : tanh_of(l->u, sum);
        h[j] = is_relu && sum.value < 0 ? (estimate){0, fmax(0, sum.value + sum.error)} : gates[j];
    }
}

/* h and c go from the first states to the last. y is the whole layer's. */
static void pass_forward(const layer_pass *l, estimate *h, estimate *c, estimate *y)
{
    const recurrent_problem *p = l->problem;
    const int64_t n = l->units;
    const size_t bytes = (size_t)n * sizeof *h;
    for (int64_t s = 0; s < p->batch; s++, h += n, c += n)
        for (int64_t turn = 0; turn < length_of(p, s); turn++) {
            const int64_t row = row_in_turn(l, s, turn);
            memcpy(l->h_before + row * n, h, bytes);
            memcpy(l->c_before + row * n, c, bytes);
            if (p->options.cell == DNNB_RECURRENT_LSTM)
                lstm_step(l, row, h, c);
            else if (gates_of(p) == 3)
                gru_step(l, row, h);
            else
                one_gate_step(l, row, h);
            memcpy(y + (row * directions_of(p) + l->is_reverse) * n, h, bytes);
        }
}

/* start + what the gates from first up to end send back to unit j. */
static estimate sent_back(const layer_pass *l, estimate start, int64_t row, int64_t first, int64_t end, int64_t j)
{
    return dot(&l->backward, start, end - first, l->parameters[HIDDEN_WEIGHTS] + first * l->units + j, l->units,
               l->db + row * l->width + first, 1);
}

/* Each of these fills a row of da and db, and takes the states' gradients back by one step. */
static void lstm_step_back(const layer_pass *l, int64_t row, estimate *dh, estimate *dc)
{
    const int64_t n = l->units;
    const double u = l->u;
    const estimate *gates = l->gates + row * l->width, *tanh_c = l->inner + row * n;
    estimate *da = l->da + row * l->width;
    for (int64_t j = 0; j < n; j++) {
        const estimate i = gates[j], f = gates[n + j], g = gates[2 * n + j], o = gates[3 * n + j];
        const estimate total = add(u, dc[j], through_tanh(u, multiply(u, dh[j], o), tanh_c[j]));
        da[j] = through_sigmoid(u, multiply(u, total, g), i);
        da[n + j] = through_sigmoid(u, multiply(u, total, l->c_before[row * n + j]), f);
        da[2 * n + j] = through_tanh(u, multiply(u, total, i), g);
        da[3 * n + j] = through_sigmoid(u, multiply(u, dh[j], tanh_c[j]), o);
        dc[j] = multiply(u, total, f);
    }
    memcpy(l->db + row * l->width, da, (size_t)l->width * sizeof *da);
    for (int64_t j = 0; j < n; j++)
        dh[j] = sent_back(l, ZERO, row, 0, l->width, j);
}

static void gru_step_back(const layer_pass *l, int64_t row, estimate *dh)
{
    const bool resets_first = l->problem->options.cell == DNNB_RECURRENT_GRU_RESET_FIRST;
    const int64_t n = l->units;
    const double u = l->u;
    const estimate *gates = l->gates + row * l->width, *h = l->h_before + row * n;
    estimate *da = l->da + row * l->width, *db = l->db + row * l->width;
    for (int64_t j = 0; j < n; j++) {
        const estimate z = gates[n + j], fresh = gates[2 * n + j];
        da[n + j] = db[n + j] = through_sigmoid(u, multiply(u, dh[j], subtract(u, h[j], fresh)), z);
        da[2 * n + j] = through_tanh(u, multiply(u, dh[j], subtract(u, ONE, z)), fresh);
        db[2 * n + j] = resets_first ? da[2 * n + j] : multiply(u, da[2 * n + j], gates[j]);
        dh[j] = multiply(u, dh[j], z);
    }
    for (int64_t j = 0; j < n; j++) {
        /* The gradient of r's product, which is with h or with b_n. */
        const estimate dproduct = resets_first ? sent_back(l, ZERO, row, 2 * n, 3 * n, j) : da[2 * n + j];
        const estimate partner = resets_first ? h[j] : l->inner[row * n + j];
        da[j] = db[j] = through_sigmoid(u, multiply(u, dproduct, partner), gates[j]);
        if (resets_first)
            dh[j] = add(u, dh[j], multiply(u, dproduct, gates[j]));
    }
    for (int64_t j = 0; j < n; j++)
        dh[j] = sent_back(l, dh[j], row, 0, resets_first ? 2 * n : 3 * n, j);
}

static void one_gate_step_back(const layer_pass *l, int64_t row, estimate *dh)
{
    const bool is_relu = l->problem->options.cell == DNNB_RECURRENT_RELU;
    for (int64_t j = 0, at = row * l->width; j < l->units; j++, at++)
        l->da[at] = l->db[at] = is_relu ? through_relu(dh[j], l->gates[at]) : through_tanh(l->u, dh[j], l->gates[at]);
    for (int64_t j = 0; j < l->units; j++)
        dh[j] = sent_back(l, ZERO, row, 0, l->width, j);
}

/* Adds to dx, which the two directions share. */
static void pass_backward(const layer_pass *l, const estimate *dy, estimate *dh, estimate *dc, estimate *dx)
{
    const recurrent_problem *p = l->problem;
    const int64_t n = l->units;
    for (int64_t s = 0; s < p->batch; s++, dh += n, dc += n)
        for (int64_t turn = length_of(p, s) - 1; turn >= 0; turn--) {
            const int64_t row = row_in_turn(l, s, turn);
            for (int64_t j = 0; j < n; j++)
                dh[j] = add(l->u, dh[j], dy[(row * directions_of(p) + l->is_reverse) * n + j]);
            if (p->options.cell == DNNB_RECURRENT_LSTM)
                lstm_step_back(l, row, dh, dc);
            else if (gates_of(p) == 3)
                gru_step_back(l, row, dh);
            else
                one_gate_step_back(l, row, dh);
            for (int64_t k = 0, at = row * l->inputs; k < l->inputs; k++, at++)
                dx[at] = dot(&l->backward, dx[at], l->width, l->parameters[INPUT_WEIGHTS] + k, l->inputs,
                             l->da + row * l->width, 1);
        }
}

static estimate *parameter_gradient(const layer_pass *l, int list)
{
    const bool resets_first = l->problem->options.cell == DNNB_RECURRENT_GRU_RESET_FIRST;
    const estimate *dgates = list == INPUT_WEIGHTS || list == INPUT_BIASES ? l->da : l->db;
    const int64_t columns = list == INPUT_WEIGHTS ? l->inputs : list == HIDDEN_WEIGHTS ? l->units : 1;
    estimate *sums = SCRATCH(estimate, l->width * columns);
    for (int64_t g = 0; g < l->width && l->rows > 0; g++) {
        const estimate *factors = &ONE;
        if (list == INPUT_WEIGHTS)
            factors = l->x;
        else if (list == HIDDEN_WEIGHTS)
            factors = resets_first && g >= 2 * l->units ? l->inner : l->h_before;
        for (int64_t k = 0; k < columns; k++)
            sums[g * columns + k] =
                dot(&l->over_rows, ZERO, l->rows, dgates + g, l->width, factors + k, factors == &ONE ? 0 : columns);
    }
    return sums;
}

recurrent_results recurrent_reference(const recurrent_case *c, dnnb_dtype work, bool with_gradients)
{
    const recurrent_problem *p = &c->problem;
    const int directions = directions_of(p), entries = entries_of(p);
    const int64_t rows = recurrent_row(p, p->steps, 0), state = p->batch * p->units;
    layer_pass *passes = SCRATCH(layer_pass, entries);
    recurrent_results r = {.y = sequences_of(p, c->x, p->inputs),
                           .h = estimates_of(c->h0, entries * state),
                           .c = estimates_of(c->c0, entries * state)};
    for (int first = 0; first < entries; first += directions) {
        const estimate *x = r.y;
        r.y = SCRATCH(estimate, rows * directions * p->units);
        for (int e = first; e < first + directions; e++) {
            passes[e] = pass_new(c, work, e, x);
            pass_forward(&passes[e], r.h + e * state, r.c + e * state, r.y);
        }
    }
    if (!with_gradients)
        return r;

    r.dx = sequences_of(p, c->dy, directions * p->units);
    r.dh0 = estimates_of(c->dh, entries * state);
    r.dc0 = estimates_of(c->dc, entries * state);
    for (int first = entries - directions; first >= 0; first -= directions) {
        const estimate *dy = r.dx;
        r.dx = SCRATCH(estimate, rows * passes[first].inputs);
        for (int e = first; e < first + directions; e++) {
            pass_backward(&passes[e], dy, r.dh0 + e * state, r.dc0 + e * state, r.dx);
            for (int list = 0; list < LIST_COUNT; list++)
                r.gradients[list][e] = c->gradients[list][e] ? parameter_gradient(&passes[e], list) : NULL;
        }
    }
    return r;
}
