#include "reference.h"

#include <inttypes.h>
#include <math.h>

#include "number.h"
#include "scratch.h"

dnnb_dtype work_type_of(int count, const tensor *const *tensors)
{
    for (int i = 0; i < count; i++)
        if (tensors[i] && tensors[i]->type == DNNB_F64)
            return DNNB_F64;
    return DNNB_F32;
}

dnnb_dtype work_type(const tensor *a, const tensor *b, const tensor *c)
{
    return WORK_TYPE_OF(a, b, c);
}

double roundoff(dnnb_dtype work)
{
    return work == DNNB_F64 ? 0x1p-52 : 0x1p-24;
}

/* The worst case is one rounding for each term. Independent roundings grow as the square root, and exceed eight times
   that with a probability below 1e-13 (Hoeffding's inequality). */
double sum_roundoff(dnnb_dtype work, int64_t terms)
{
    return fmin((double)terms, 8 * sqrt((double)terms)) * roundoff(work);
}

static _Thread_local dnnb_math allowed_math;

void references_allow(dnnb_math math)
{
    allowed_math = math;
}

static bool allows_fast(void)
{
    return allowed_math == DNNB_MATH_FAST || allowed_math == DNNB_MATH_INT8;
}

double factor_roundoff(dnnb_dtype work, bool are_bf16)
{
    const bool rounds = allowed_math == DNNB_MATH_BF16 || (allows_fast() && are_bf16);
    return rounds && work == DNNB_F32 ? 0x1p-7 : 0;
}

double scaling_roundoff(dnnb_dtype work)
{
    return allows_fast() && work == DNNB_F32 ? 0x1p-11 : 0;
}

double int8_roundoff(dnnb_dtype work)
{
    return allowed_math == DNNB_MATH_INT8 && work == DNNB_F32 ? 1.0 / 254 : 0;
}

bool all_whole(int64_t count, const double *values)
{
    for (int64_t i = 0; i < count; i++)
        if (fabs(values[i]) < 0x1p52 && values[i] != (double)(int64_t)values[i])
            return false;
    return true;
}

bool are_exact_factors(dnnb_dtype work, int64_t count, const double *values)
{
    if (scaling_roundoff(work) > 0)
        return false;
    if (factor_roundoff(work, false) > 0)
        for (int64_t i = 0; i < count; i++)
            if (isfinite(values[i]) && number_round(DNNB_BF16, values[i]) != values[i])
                return false;
    return all_whole(count, values);
}

bool quarters_sum_exactly(dnnb_dtype work, double magnitude)
{
    return 4 * magnitude * roundoff(work) < 1;
}

/* Each side is rounded as a factor, as a product and in the sum; old may also be converted. */
estimate blend(dnnb_dtype work, double alpha, estimate result, double beta, double old)
{
    if (alpha == 1 && beta == 0)
        return result;
    const double scaled = alpha * result.value, kept = beta == 0 ? 0 : beta * old;
    return (estimate){scaled + kept, fabs(alpha) * result.error + roundoff(work) * (3 * fabs(scaled) + 4 * fabs(kept))};
}

estimate *blend_all(dnnb_dtype work, estimate *results, double beta, const tensor *output)
{
    for (int64_t i = 0; output && i < output->count; i++)
        results[i] = blend(work, 1, results[i], beta, tensor_get(output, i));
    return results;
}

static void check_element(const tensor *t, int64_t index, estimate expected)
{
    const double actual = tensor_get(t, index), error = isfinite(expected.value) ? expected.error : 0;
    if (actual == expected.value)
        return;
    const double low = number_round(t->type, expected.value - error);
    const double high = error == 0 ? low : number_round(t->type, expected.value + error);
    CHECK_THAT(isnan(low) ? isnan(actual) : low <= actual && actual <= high,
               "%s[%" PRId64 "] is %.17g, not %.17g within %.3g", t->name, index, actual, expected.value, error);
}

void check_tensor(const tensor *t, const estimate *expected)
{
    for (int64_t i = 0; i < t->count; i++)
        check_element(t, i, expected[i]);
    check_gaps(t);
}

void check_values(const tensor *t, double error, int count, const double *values)
{
    CHECK_EQ(count, t->count);
    for (int i = 0; i < count; i++)
        check_element(t, i, (estimate){values[i], error});
    check_gaps(t);
}

void check_filled(const tensor *t, double error, double value)
{
    for (int64_t i = 0; i < t->count; i++)
        check_element(t, i, (estimate){value, error});
    check_gaps(t);
}

double relative_error(const tensor *t, const estimate *expected)
{
    double of_errors = 0, of_values = 0;
    for (int64_t i = 0; i < t->count; i++) {
        const double error = tensor_get(t, i) - expected[i].value;
        of_errors += error * error;
        of_values += expected[i].value * expected[i].value;
    }
    return of_errors == 0 ? 0 : sqrt(of_errors / of_values);
}

void nest_add(loop_nest *nest, int64_t size, int64_t step0, int64_t step1, int64_t step2)
{
    CHECK(nest->count < MAX_LOOPS);
    nest->loops[nest->count].size = size;
    nest->loops[nest->count].steps[0] = step0;
    nest->loops[nest->count].steps[1] = step1;
    nest->loops[nest->count++].steps[2] = step2;
}

typedef struct {
    double sum, magnitude;
} total;

/* Of each factor's terms in a sum. */
typedef struct {
    double of_p, of_q;
} squares;

/* Only a math that scales needs the squares. Otherwise they are NULL. */
static void run_loops(const loop_nest *nest, int level, int out, const double *p, const double *q, total *totals,
                      squares *norms)
{
    const int64_t size = nest->loops[level].size, *steps = nest->loops[level].steps;
    const int64_t p_step = steps[(out + 1) % 3], q_step = steps[(out + 2) % 3], step = steps[out];
    if (level + 1 < nest->count) {
        for (int64_t i = 0; i < size; i++)
            run_loops(nest, level + 1, out, p + i * p_step, q + i * q_step, totals + i * step,
                      norms ? norms + i * step : NULL);
        return;
    }
    for (int64_t i = 0; i < size; i++) {
        const double term = p[i * p_step] * q[i * q_step];
        totals[i * step].sum += term;
        totals[i * step].magnitude += fabs(term);
    }
    for (int64_t i = 0; norms && i < size; i++) {
        norms[i * step].of_p += p[i * p_step] * p[i * p_step];
        norms[i * step].of_q += q[i * q_step] * q[i * q_step];
    }
}

static double wrap_to_s32(double value)
{
    return value - 0x1p32 * floor(value * 0x1p-32 + 0.5);
}

estimate *reference_product(const loop_nest *nest, const tensor *const tensors[3], int out, double alpha, double beta)
{
    const tensor *p = tensors[(out + 1) % 3], *q = tensors[(out + 2) % 3], *result = tensors[out];
    const double *p_values = tensor_values(p), *q_values = tensor_values(q);
    int64_t terms = 1;
    for (int level = 0; level < nest->count; level++)
        terms *= nest->loops[level].steps[out] == 0 ? nest->loops[level].size : 1;

    const bool integers = is_integer(p->type) && is_integer(q->type);
    const dnnb_dtype work = integers ? DNNB_F64 : work_type(p, q, result);
    total *totals = SCRATCH(total, result->count);
    squares *norms = scaling_roundoff(work) > 0 ? SCRATCH(squares, result->count) : NULL;
    loop_nest loops = *nest;
    if (loops.count == 0)
        nest_add(&loops, 1, 0, 0, 0);
    if (alpha != 0 && p->count > 0 && q->count > 0 && result->count > 0)
        run_loops(&loops, 0, out, p_values, q_values, totals, norms);

    const bool wraps = integers && result->type == DNNB_S32 && alpha == 1 && (beta == 0 || beta == 1);
    const bool whole = are_exact_factors(work, p->count, p_values) && are_exact_factors(work, q->count, q_values) &&
                       4 * alpha == rint(4 * alpha);
    /* Besides the sum: converting two factors, alpha as a factor and in a product, and the blend. */
    const double relative = (integers ? 0 : sum_roundoff(work, terms)) + 5 * roundoff(work);

    estimate *expected = SCRATCH(estimate, result->count);
    for (int64_t i = 0; i < result->count; i++) {
        const double kept = beta == 0 ? 0 : beta * tensor_get(result, i), value = alpha * totals[i].sum + kept;
        const double magnitude = fabs(alpha) * totals[i].magnitude + fabs(kept);
        const bool exact =
            whole && 4 * beta == rint(4 * beta) && 4 * kept == rint(4 * kept) && quarters_sum_exactly(work, magnitude);
        CHECK_THAT(!integers || totals[i].magnitude < 0x1p53, "these integers are too large for the reference");
        const double by_math = norms ? scaling_roundoff(work) * sqrt(norms[i].of_p * norms[i].of_q)
                                     : factor_roundoff(work, false) * totals[i].magnitude;
        const double error = relative * magnitude + fabs(alpha) * by_math;
        expected[i] = wraps ? (estimate){wrap_to_s32(value), 0} : (estimate){value, exact ? 0 : error};
    }
    return expected;
}

static total weighted_sum(const tensor *y, const tensor *dy)
{
    total loss = {0, 0};
    for (int64_t i = 0; i < y->count; i++) {
        loss.sum += tensor_get(y, i) * tensor_get(dy, i);
        loss.magnitude += (1 + fabs(tensor_get(y, i))) * fabs(tensor_get(dy, i));
    }
    return loss;
}

void check_gradient(void (*forward)(const void *), const void *context, tensor *x, const tensor *y, const tensor *dy,
                    const tensor *dx)
{
    /* Near the cube root of the roundoff, where the formula's error meets that of the arithmetic. */
    const double h = 0x1p-16;
    CHECK(x->type == DNNB_F64 && y->type == DNNB_F64 && dx->type == DNNB_F64 && x->count == dx->count);
    for (int64_t i = 0; i < x->count; i++) {
        const double centre = tensor_get(x, i);
        tensor_set(x, i, centre + h);
        forward(context);
        const total above = weighted_sum(y, dy);
        tensor_set(x, i, centre - h);
        forward(context);
        const total below = weighted_sum(y, dy);
        tensor_set(x, i, centre);
        const double error = above.magnitude * (h * h + sum_roundoff(DNNB_F64, x->count + y->count) / h);
        check_element(dx, i, (estimate){(above.sum - below.sum) / (2 * h), error});
    }
}
