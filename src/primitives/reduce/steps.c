/* What each reduction does with a tile. */
#include "kernels/reductions.h"
#include "primitives/reduce/reduce.h"

static const reduce_rows *rows_of(const row_job *job)
{
    return job->context;
}

/* The mean. */

static void measure_sum(const row_job *job, const placed_tile *at, measures *out)
{
    job->kernels->sum(&at->tile, out->per_row[RESULT]);
}

static void conclude_mean(const row_job *job, int64_t rows, measures *whole)
{
    for (int64_t r = 0; r < rows; r++)
        whole->per_row[RESULT][r].real /= (double)job->in[0].columns->size;
}

/* A minimum, a maximum or a norm of order inf. Until conclude, the result is the kernels' peak. */

enum { TIES = OWN_MEASURES };

static peak_kind peak_kind_of(const row_job *job)
{
    switch (rows_of(job)->options.operation) {
    case DNNB_REDUCE_OPERATION_MINIMUM: return PEAK_OF_NEGATIVES;
    case DNNB_REDUCE_OPERATION_MAXIMUM: return PEAK_OF_VALUES;
    default: return PEAK_OF_MAGNITUDES;
    }
}

static void measure_peak(const row_job *job, const placed_tile *at, measures *out)
{
    const reduce_rows *of = rows_of(job);
    const struct reduction_kernels *kernels = job->kernels->reductions;
    kernels->peak(&at->tile, peak_kind_of(job), out->per_row[RESULT]);
    if (of->is_backward)
        kernels->count_peaks(&at->tile, peak_kind_of(job), out->per_row[RESULT], out->per_row[TIES]);
    if (!of->has_indices)
        return;
    kernels->find_peak(&at->tile, peak_kind_of(job), of->options.last_index, out->per_row[RESULT], out->per_row[PLACE]);
    for (int64_t r = 0; r < at->place.rows; r++)
        out->per_row[PLACE][r].real += (double)at->place.column;
}

static void merge_peaks(const row_job *job, int64_t rows, measures *into, const measures *later)
{
    const reduce_rows *of = rows_of(job);
    for (int64_t r = 0; r < rows; r++) {
        const double first = into->per_row[RESULT][r].real, second = later->per_row[RESULT][r].real;
        const bool ties = first == second || (isnan(first) && isnan(second));
        const bool later_wins = !ties && (second > first || isnan(second));
        if (later_wins)
            into->per_row[RESULT][r].real = second;
        if (of->has_indices && (later_wins || (ties && of->options.last_index)))
            into->per_row[PLACE][r] = later->per_row[PLACE][r];
        if (of->is_backward && (later_wins || ties))
            into->per_row[TIES][r].real = later->per_row[TIES][r].real + (ties ? into->per_row[TIES][r].real : 0);
    }
}

static void conclude_minimum(const row_job *job, int64_t rows, measures *whole)
{
    for (int64_t r = 0; r < rows && !rows_of(job)->is_backward; r++)
        whole->per_row[RESULT][r].real = -whole->per_row[RESULT][r].real;
}

static void share_among_peaks(const row_job *job, const placed_tile *at, const measures *whole)
{
    row_total shares[MAX_TILE_ROWS];
    for (int64_t r = 0; r < at->place.rows; r++)
        shares[r].real = whole->per_row[DY][r].real / whole->per_row[TIES][r].real;
    job->kernels->reductions->peak_gradient(&at->tile, peak_kind_of(job), whole->per_row[RESULT], shares);
}

static void give_to_place(const row_job *job, const placed_tile *at, const measures *whole)
{
    row_total places[MAX_TILE_ROWS];
    for (int64_t r = 0; r < at->place.rows; r++)
        places[r].real = whole->per_row[PLACE][r].real - (double)at->place.column;
    job->kernels->reductions->place_gradient(&at->tile, places, whole->per_row[DY]);
}

/* Any other norm. Until conclude, the result is the sum of (|x| / unit)^order. */

enum { UNIT = OWN_MEASURES };

/* Whether a plain sum of squares has lost nothing to the work type's range. */
static bool is_safe(const row_job *job, double squares)
{
    return isnan(squares) || (isfinite(squares) && squares >= (job->kernels->type == DNNB_F32 ? 0x1p-80 : 0x1p-900));
}

static void measure_norm(const row_job *job, const placed_tile *at, measures *out)
{
    const double order = rows_of(job)->options.order;
    row_total *sums = out->per_row[RESULT], *units = out->per_row[UNIT];
    row_tile tile = at->tile;
    tile.in[1] = tile.in[0];
    bool needs_units = order > 1 && order != 2;
    if (order == 1)
        job->kernels->reductions->sum_magnitudes(&tile, sums);
    else if (order == 2)
        job->kernels->dot(&tile, sums);
    for (int64_t r = 0; r < tile.rows; r++) {
        units[r].real = 1;
        needs_units = needs_units || (order == 2 && !is_safe(job, sums[r].real));
    }
    if (order < 1) /* no such power leaves the range, though a quotient could */
        job->kernels->reductions->sum_powers(&tile, order, units, sums);
    if (!needs_units)
        return;

    /* A row that was safe keeps its sum, so that it does not depend on its neighbours. */
    row_total peaks[MAX_TILE_ROWS], scaled[MAX_TILE_ROWS];
    job->kernels->reductions->peak(&tile, PEAK_OF_MAGNITUDES, peaks);
    for (int64_t r = 0; r < tile.rows; r++)
        if (peaks[r].real > 0 && isfinite(peaks[r].real) && (order != 2 || !is_safe(job, sums[r].real)))
            units[r] = peaks[r];
    job->kernels->reductions->sum_powers(&tile, order, units, scaled);
    for (int64_t r = 0; r < tile.rows; r++)
        if (order != 2 || !is_safe(job, sums[r].real))
            sums[r] = scaled[r];
}

/* A piece of zeros has a unit of 1, which must not displace a smaller one. */
static void merge_norms(const row_job *job, int64_t rows, measures *into, const measures *later)
{
    const double order = rows_of(job)->options.order;
    for (int64_t r = 0; r < rows; r++) {
        double *sum = &into->per_row[RESULT][r].real, *unit = &into->per_row[UNIT][r].real;
        const double later_sum = later->per_row[RESULT][r].real, later_unit = later->per_row[UNIT][r].real;
        if (later_unit == *unit || later_sum == 0 || !isfinite(*sum + later_sum)) {
            *sum += later_sum;
        } else if (*sum == 0 || later_unit > *unit) {
            *sum = *sum == 0 ? later_sum : *sum * pow(*unit / later_unit, order) + later_sum;
            *unit = later_unit;
        } else {
            *sum += later_sum * pow(later_unit / *unit, order);
        }
    }
}

static void conclude_norm(const row_job *job, int64_t rows, measures *whole)
{
    const double order = rows_of(job)->options.order;
    for (int64_t r = 0; r < rows && order != 1 && !rows_of(job)->is_backward; r++) {
        const double sum = whole->per_row[RESULT][r].real;
        whole->per_row[RESULT][r].real = whole->per_row[UNIT][r].real * (order == 2 ? sqrt(sum) : pow(sum, 1 / order));
    }
}

/* A slope is (|x| / unit)^(order - 1) * sum^(1 / order - 1). That needs no norm, which may be out of range, and whose
   rounding a large order would magnify. */
static void finish_norm(const row_job *job, const placed_tile *at, const measures *whole)
{
    const double order = rows_of(job)->options.order;
    row_total units[MAX_TILE_ROWS], factors[MAX_TILE_ROWS];
    for (int64_t r = 0; r < at->place.rows; r++) {
        const double sum = whole->per_row[RESULT][r].real;
        units[r] = whole->per_row[UNIT][r];
        factors[r] = whole->per_row[DY][r];
        if (order == 2 && units[r].real == 1)
            units[r].real = sqrt(sum);
        else if (order != 1 && sum != 0)
            factors[r].real *= pow(sum, 1 / order - 1);
    }
    job->kernels->reductions->norm_gradient(&at->tile, order, units, factors);
}

/* The product. */

enum { MANTISSA = OWN_MEASURES, EXPONENT, ZEROS };

static row_products products_in(const measures *of)
{
    return (row_products){(row_total *)of->per_row[MANTISSA], (row_total *)of->per_row[EXPONENT],
                          (row_total *)of->per_row[ZEROS]};
}

static void measure_product(const row_job *job, const placed_tile *at, measures *out)
{
    const row_products products = products_in(out);
    job->kernels->reductions->multiply(&at->tile, &products);
}

static void merge_products(const row_job *job, int64_t rows, measures *into, const measures *later)
{
    (void)job;
    const row_products products = products_in(into);
    for (int64_t r = 0; r < rows; r++)
        multiply_row(&products, r, later->per_row[MANTISSA][r].real, later->per_row[EXPONENT][r].real,
                     later->per_row[ZEROS][r].real);
}

static double power_of_two(int64_t exponent)
{
    const uint64_t bits = (uint64_t)(exponent + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1);
    double power = 0;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* Each half of the exponent is that of a normal number, and together they reach past both ends of the range. */
static void conclude_product(const row_job *job, int64_t rows, measures *whole)
{
    enum { BEYOND_F64 = 2000 };
    if (rows_of(job)->is_backward)
        return;
    for (int64_t r = 0; r < rows; r++) {
        const double mantissa = whole->per_row[MANTISSA][r].real * (whole->per_row[ZEROS][r].real > 0 ? 0 : 1);
        const int64_t exponent = clamp((int64_t)whole->per_row[EXPONENT][r].real, -BEYOND_F64, BEYOND_F64);
        whole->per_row[RESULT][r].real = mantissa * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
    }
}

static void finish_product(const row_job *job, const placed_tile *at, const measures *whole)
{
    const row_products products = products_in(whole);
    job->kernels->reductions->product_gradient(&at->tile, &products, whole->per_row[DY]);
}

static const row_job mean_steps = {
    .cycles_per_term = 0.2, .measure = measure_sum, .merge = dnnb_merge_sums, .conclude = conclude_mean};
static const row_job peak_steps = {
    .cycles_per_term = 0.25, .measure = measure_peak, .merge = merge_peaks, .finish = share_among_peaks};
static const row_job place_steps = {.cycles_per_term = 0.25, .finish = give_to_place};
static const row_job norm_steps = {.cycles_per_term = 0.25,
                                   .measure = measure_norm,
                                   .merge = merge_norms,
                                   .conclude = conclude_norm,
                                   .finish = finish_norm};
static const row_job product_steps = {.cycles_per_term = 0.75,
                                      .measure = measure_product,
                                      .merge = merge_products,
                                      .conclude = conclude_product,
                                      .finish = finish_product};

static const row_job *steps_for(const reduce_rows *of)
{
    switch (of->options.operation) {
    case DNNB_REDUCE_OPERATION_MEAN: return &mean_steps;
    case DNNB_REDUCE_OPERATION_PRODUCT: return &product_steps;
    case DNNB_REDUCE_OPERATION_NORM: return isinf(of->options.order) ? &peak_steps : &norm_steps;
    default: return of->is_backward && of->has_indices ? &place_steps : &peak_steps;
    }
}

void dnnb_reduce_steps(row_job *job)
{
    const reduce_rows *of = rows_of(job);
    const row_job *steps = steps_for(of);
    const bool has_powers = steps == &norm_steps && of->options.order != 1 && of->options.order != 2;
    job->cycles_per_term = (has_powers ? 2 : steps->cycles_per_term) * (of->is_backward || of->has_indices ? 2 : 1);
    job->measure = steps->measure;
    job->merge = steps->merge;
    job->conclude = of->options.operation == DNNB_REDUCE_OPERATION_MINIMUM ? conclude_minimum : steps->conclude;
    if (of->is_backward)
        job->finish = steps->finish;
}
