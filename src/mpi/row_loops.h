/* The loops of rows.h, for a file that has defined `real` and ROW_LOOPS. */
#include <math.h>
#include <string.h>

#include "rows.h"

typedef real vec __attribute__((vector_size(16)));
typedef uint64_t mask __attribute__((vector_size(16))); /* all ones in each lane where a comparison holds */

/* A block's sum is kept in the work type, and blocks add up in f64, so rows of millions stay accurate. */
enum { LANES = sizeof(vec) / sizeof(real), CHAINS = 4, STRIDE = CHAINS * LANES, BLOCK = 32 * STRIDE };

static inline vec load(const real *x)
{
    vec v;
    memcpy(&v, x, sizeof v);
    return v;
}

static inline void store(real *x, vec v)
{
    memcpy(x, &v, sizeof v);
}

static inline real raise_peak(real peak, real x)
{
    return isnan(x) ? INFINITY : x > peak ? x : peak;
}

static double peak(int64_t n, const void *row)
{
    const real *x = row;
    const vec infinities = (vec){0} + INFINITY;
    vec peaks[CHAINS];
    for (int chain = 0; chain < CHAINS; chain++)
        peaks[chain] = -infinities;
    mask ordinary = ~(mask){0};
    int64_t i = 0;
    while (i + STRIDE <= n)
        for (int chain = 0; chain < CHAINS; chain++, i += LANES) {
            const vec v = load(x + i);
            const mask higher = (mask)(v > peaks[chain]);
            peaks[chain] = (vec)((higher & (mask)v) | (~higher & (mask)peaks[chain]));
            ordinary &= (mask)(v < infinities);
        }
    if (~(ordinary[0] & ordinary[1]))
        return INFINITY;

    real most = -INFINITY;
    for (int chain = 0; chain < CHAINS && i > 0; chain++)
        for (int lane = 0; lane < LANES; lane++)
            most = raise_peak(most, peaks[chain][lane]);
    for (; i < n; i++)
        most = raise_peak(most, x[i]);
    return most;
}

static double dot(int64_t n, const void *first, const void *second)
{
    const real *x = first, *y = second;
    double total = 0;
    int64_t i = 0;
    while (i + STRIDE <= n) {
        vec sums[CHAINS] = {{0}};
        for (const int64_t end = i + BLOCK < n ? i + BLOCK : n; i + STRIDE <= end;)
            for (int chain = 0; chain < CHAINS; chain++, i += LANES)
                sums[chain] += y ? load(x + i) * load(y + i) : load(x + i);
        for (int chain = 0; chain < CHAINS; chain++)
            for (int lane = 0; lane < LANES; lane++)
                total += sums[chain][lane];
    }
    for (; i < n; i++)
        total += y ? x[i] * y[i] : x[i];
    return total;
}

static void adjust(int64_t n, double factor, double shift, void *row)
{
    real *x = row;
    const real a = (real)factor, b = (real)shift;
    int64_t i = 0;
    for (; i + LANES <= n; i += LANES)
        store(x + i, a * load(x + i) + b);
    for (; i < n; i++)
        x[i] = a * x[i] + b;
}

static void gradient(int64_t n, double scale, double sum, const void *y_row, const void *dy_row, void *dx_row)
{
    const real *y = y_row, *dy = dy_row, a = (real)scale, s = (real)sum;
    real *dx = dx_row;
    int64_t i = 0;
    for (; i + LANES <= n; i += LANES)
        store(dx + i, load(y + i) * (load(dy + i) - s) * a);
    for (; i < n; i++)
        dx[i] = y[i] * (dy[i] - s) * a;
}

static void log_gradient(int64_t n, double scale, double sum, const void *p_row, const void *dy_row, void *dx_row)
{
    const real *p = p_row, *dy = dy_row, a = (real)scale, s = (real)sum;
    real *dx = dx_row;
    int64_t i = 0;
    for (; i + LANES <= n; i += LANES)
        store(dx + i, (load(dy + i) - load(p + i) * s) * a);
    for (; i < n; i++)
        dx[i] = (dy[i] - p[i] * s) * a;
}

const row_loops ROW_LOOPS = {peak, dot, adjust, gradient, log_gradient};
