#include "layer.h"

const factor ONE = {.values = &(const double){1}, .whole = true, .is_bf16 = true};

factor factor_of(const tensor *t)
{
    const double *values = tensor_values(t);
    return (factor){values, SCRATCH(double, t->count), are_exact_factors(DNNB_F32, t->count, values),
                    t->type == DNNB_BF16};
}

factor gradient_at(test_activation activation, dnnb_dtype work, const tensor *z, const tensor *dy)
{
    if (!z)
        return factor_of(dy);
    double *values = SCRATCH(double, dy->count), *errors = SCRATCH(double, dy->count);
    bool exact = true;
    for (int64_t i = 0; i < dy->count; i++) {
        const estimate dz = reference_activation_gradient(activation, work, tensor_get(z, i), tensor_get(dy, i));
        values[i] = dz.value;
        errors[i] = dz.error;
        exact = exact && dz.error == 0;
    }
    return (factor){values, errors, exact && are_exact_factors(DNNB_F32, dy->count, values), dy->type == DNNB_BF16};
}

/* Besides the sum's roundings, there are those of each product, and of scaling and adding the start. */
estimate estimate_of_sum(dnnb_dtype work, int64_t terms, product_sum of, double start, const factor *left,
                         const factor *right)
{
    const double sum = start + of.sum, magnitude = fabs(start) + of.magnitude;
    const bool exact =
        left->whole && right->whole && 4 * start == rint(4 * start) && quarters_sum_exactly(work, magnitude);
    if (exact || !isfinite(sum))
        return (estimate){sum, 0};
    const double inherited = of.inherited + factor_roundoff(work, left->is_bf16 && right->is_bf16) * of.magnitude +
                             scaling_roundoff(work) * of.norms;
    return (estimate){sum, inherited + (sum_roundoff(work, terms) + 4 * roundoff(work)) * magnitude};
}

gradient_work gradient_work_of(backward_tensors t)
{
    const bool dz_is_wide = work_type(t.z, t.dy, NULL) == DNNB_F64;
    gradient_work work = {.of_dx = dz_is_wide ? DNNB_F64 : work_type(t.w, t.dx, NULL),
                          .of_dw = dz_is_wide ? DNNB_F64 : work_type(t.x, t.dw, NULL),
                          .of_dbias = work_type(t.z, t.dy, t.dbias)};
    work.of_dz = work.of_dx == DNNB_F64 || work.of_dw == DNNB_F64 || work.of_dbias == DNNB_F64 ? DNNB_F64 : DNNB_F32;
    return work;
}
