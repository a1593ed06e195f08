#include "norm.h"

enum {
    ROW_ROUNDINGS = 8,  /* in the formulas that use a row's sums */
    SUMMED_BLOCK = 4096 /* however long a row is, its sum is as good as that of this many terms */
};

double row_roundoff(dnnb_dtype work, int64_t terms)
{
    return sum_roundoff(work, terms < SUMMED_BLOCK ? terms : SUMMED_BLOCK) + ROW_ROUNDINGS * roundoff(work);
}

/* In long double, so that the reference keeps its own accuracy on long rows. */
static double mean_of(int64_t terms, const double *x)
{
    long double sum = 0;
    for (int64_t i = 0; i < terms; i++)
        sum += x[i];
    return (double)sum / (double)terms;
}

static double mean_product(int64_t terms, const double *a, const double *b)
{
    long double sum = 0;
    for (int64_t i = 0; i < terms; i++)
        sum += a[i] * b[i];
    return (double)sum / (double)terms;
}

/* The second pass removes what rounding the mean left over. */
row_norm normalise(bool rms, double epsilon, int64_t terms, double *x, const double *given_rstd)
{
    if (terms == 0) /* an empty sum is 0 */
        return (row_norm){0, 1 / sqrt(epsilon)};
    row_norm norm = {0};
    for (int pass = 0; pass < 2 && !rms; pass++) {
        const double mean = mean_of(terms, x);
        for (int64_t i = 0; i < terms; i++)
            x[i] -= mean;
        norm.mean += mean;
    }
    norm.rstd = given_rstd ? *given_rstd : 1 / sqrt(mean_product(terms, x, x) + epsilon);
    for (int64_t i = 0; i < terms; i++)
        x[i] *= norm.rstd;
    return norm;
}

estimate *blended(dnnb_dtype work, estimate *results, double beta, const tensor *output)
{
    for (int64_t i = 0; output && i < output->count; i++)
        results[i] = blend(work, 1, results[i], beta, tensor_get(output, i));
    return results;
}

/* dx = scale * (g - mean(g) - n * mean(g * n)). The last term has three factors that come from sums over the row. */
void row_gradient(bool rms, double relative, int64_t terms, double scale, const double *n, const double *g,
                  estimate *dx)
{
    const double level = rms ? 0 : mean_of(terms, g), slope = mean_product(terms, g, n);
    double magnitude = 0;
    for (int64_t i = 0; i < terms; i++)
        magnitude += fabs(g[i]) * (1 + fabs(n[i])) / (double)terms;
    for (int64_t i = 0; i < terms; i++)
        dx[i] = (estimate){scale * (g[i] - level - n[i] * slope),
                           scale * relative * (fabs(g[i]) + 3 * (1 + fabs(n[i])) * magnitude)};
}

tensor *random_norm_input(tensor_shape shape, dnnb_dtype type, bool in_place)
{
    const double spread = ONE_OF(double, 0.001, 1, 1, 50), centre = ONE_OF(double, 0, 0, 3, -100, 30000);
    tensor *x = tensor_new("x", type, shape, random_layout(in_place ? OUTPUT_LAYOUTS : INPUT_LAYOUTS));
    tensor_fill_uniform(x, centre - spread, centre + spread);
    if (x->count > 0 && one_in(10))
        tensor_set(x, random_int(0, x->count - 1), NAN);
    return x;
}
