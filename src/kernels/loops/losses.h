/* The losses that have a term for each element. */
#ifndef DNNB_KERNELS_LOOPS_LOSSES_H
#define DNNB_KERNELS_LOOPS_LOSSES_H

#include "kernels/functions.h"
#include "kernels/loops/activation_functions.h"
#include "kernels/loops/sweep_plan.h"

typedef struct {
    vec loss, dx, dtarget;
} loss_terms;

INLINE vec load_or_one(const loss_line *line, const void *values, int64_t at, int64_t lanes)
{
    return values ? load_terms(line->type, values, at, lanes) : vsplat(1);
}

/* The compiler drops the terms that a caller does not use. */
INLINE loss_terms terms_of_loss(const loss_line *line, loss_kind kind, int64_t at, int64_t lanes)
{
    const vec x = load_terms(line->type, line->x, at, lanes), target = load_terms(line->type, line->targets, at, lanes);
    if (kind == LOSS_SQUARED_ERROR)
        return (loss_terms){(x - target) * (x - target), 2 * (x - target), 2 * (target - x)};

    const vec weight = load_or_one(line, line->weights, at, lanes),
              positive_weight = load_or_one(line, line->positive_weights, at, lanes);
    const vec positive = positive_weight * target, negative = 1 - target;
    const vec if_positive = softplus(-x, 1), if_negative = softplus(x, 1);
    const vec loss = piecewise_gradient(positive, if_positive) + piecewise_gradient(negative, if_negative);
    return (loss_terms){weight * vselect(visnan(x), x, loss),
                        weight * (negative * logistic_gate(x).value - positive * logistic_gate(-x).value),
                        weight * (piecewise_gradient(positive_weight, if_positive) - if_negative)};
}

INLINE vec loss_vector(const loss_line *line, loss_kind kind, int64_t at, int64_t lanes)
{
    const vec loss = terms_of_loss(line, kind, at, lanes).loss;
    if (line->losses)
        store_terms(line->type, line->losses, at, lanes, loss);
    return loss;
}

INLINE double losses_as(const loss_line line, loss_kind kind)
{
    double total = 0;
    int64_t at = 0;
    while (at + LANES <= line.count) {
        vec sum = {0};
        for (const int64_t end = min(at + (int64_t)ACROSS_BLOCK * GROUP * LANES, line.count); at + LANES <= end;
             at += LANES)
            sum += loss_vector(&line, kind, at, LANES);
        total += vreduce(sum, vadd);
    }
    if (at < line.count)
        total +=
            vreduce(vselect(vfirst(line.count - at), loss_vector(&line, kind, at, line.count - at), vsplat(0)), vadd);
    return total;
}

static double losses(const loss_line *line, loss_kind kind)
{
    return kind == LOSS_SQUARED_ERROR ? losses_as(*line, LOSS_SQUARED_ERROR)
                                      : losses_as(*line, LOSS_BINARY_CROSS_ENTROPY);
}

/* dx may be x, so it is written last. */
INLINE void loss_gradient_vector(const loss_line *line, loss_kind kind, int64_t at, int64_t lanes)
{
    const vec factor = load_or_one(line, line->dloss, at, lanes) * (real)line->scale;
    if (line->dtargets)
        store_terms(line->type, line->dtargets, at, lanes, terms_of_loss(line, kind, at, lanes).dtarget * factor);
    if (line->dx)
        store_terms(line->type, line->dx, at, lanes, terms_of_loss(line, kind, at, lanes).dx * factor);
}

static void loss_gradients(const loss_line *given, loss_kind kind)
{
    const loss_line line = *given;
    int64_t at = 0;
    for (; at + LANES <= line.count; at += LANES)
        loss_gradient_vector(&line, kind, at, LANES);
    if (at < line.count)
        loss_gradient_vector(&line, kind, at, line.count - at);
}

#endif
