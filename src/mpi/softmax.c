/* Softmax over rows that are split between processes.

   The core library takes the softmax of each part of a row, so all the exponentials are its own. The part's largest
   input (its peak) and largest result (its top) then tell its share of the whole row, since the top is 1 over the sum
   of exp(scale * (x - peak)). Only differences of peaks are ever scaled, so large logits lose nothing. */
#include <math.h>
#include <string.h>

#include "reduction.h"
#include "split_rows.h"

/* A tensor as rows: the caller's own memory if it has that form already, else one of the grid's buffers. */
static dnnb_status reserve_rows(dnnb_mpi_grid *grid, int which, const split_rows *plan, void **data)
{
    return dnnb_mpi_reserve(grid, which, dnnb_desc_elements(plan->desc), dnnb_dtype_size(dnnb_desc_type(plan->desc)),
                            data);
}

static bool is_rows(const split_rows *plan, const dnnb_desc *desc)
{
    return plan->length > 0 && dnnb_desc_equal(desc, plan->desc);
}

static bool writes_in_place(const split_rows *plan, const dnnb_desc *output, double beta)
{
    return is_rows(plan, output) && plan->options.alpha == 1 && beta == 0;
}

static const void *read_rows(collective *call, const split_rows *plan, dnnb_mpi_input tensor, void *staging)
{
    if (is_rows(plan, tensor.desc))
        return tensor.data;
    STEP(call, from_core(dnnb_copy(call->stream, NULL, LOCAL_IN(tensor), dnnb_out(plan->desc, staging))));
    return staging;
}

static dnnb_status deliver(const collective *call, const split_rows *plan, const void *rows, dnnb_mpi_output output,
                           double beta)
{
    const dnnb_copy_options options = {sizeof options, plan->options.alpha, beta};
    if (rows == output.data)
        return DNNB_OK;
    return from_core(dnnb_copy(call->stream, &options, dnnb_in(plan->desc, rows), LOCAL_OUT(output)));
}

static size_t row_start(const split_rows *plan, int64_t row)
{
    return (size_t)(row * plan->length) * dnnb_dtype_size(dnnb_desc_type(plan->desc));
}

static void find_peaks(const collective *call, const split_rows *plan, const void *rows, double *peaks)
{
    for (int64_t row = 0; row < plan->rows; row++)
        peaks[row] = call->status != DNNB_OK
                         ? 0
                         : plan->loops->peak(visible_length(plan, row), (const char *)rows + row_start(plan, row));
}

/* The softmax of each part alone, with its peak and its top. A part that is wholly masked gives 0 (log: -inf). */
static void normalise_parts(collective *call, const split_rows *plan, double scale, bool log, const void *x, void *y)
{
    dnnb_softmax_options options = plan->options;
    options.alpha = 1;
    options.beta = 0;
    options.scale = scale;
    options.algorithm = log ? DNNB_SOFTMAX_LOG : DNNB_SOFTMAX_ACCURATE;
    options.zero_masked_rows = 1;
    find_peaks(call, plan, x, plan->numbers[LOCAL_PEAK]);
    STEP(call,
         from_core(dnnb_softmax_forward(call->stream, &options, dnnb_in(plan->desc, x), dnnb_out(plan->desc, y))));
    find_peaks(call, plan, y, plan->numbers[LOCAL_TOP]);
}

static void exchange_peaks(collective *call, const split_rows *plan)
{
    memcpy(plan->numbers[PEAK], plan->numbers[LOCAL_PEAK], (size_t)plan->rows * sizeof(double));
    dnnb_mpi_all_reduce(call, plan->axes, MPI_MAX, DNNB_F64, plan->rows, plan->numbers[PEAK]);
}

/* This part's sum of exp(scale * (x - the row's peak)), or its logarithm. */
static double part_sum(const split_rows *plan, int64_t row, bool as_log)
{
    const double peak = plan->numbers[LOCAL_PEAK][row], top = plan->numbers[LOCAL_TOP][row];
    if (peak == -INFINITY)
        return as_log ? -INFINITY : 0;
    const double drop = plan->options.scale * (peak - plan->numbers[PEAK][row]);
    return as_log ? drop - top : plan->log ? exp(drop - top) : exp(drop) / top;
}

static void forward_rows(collective *call, const split_rows *plan, const void *x, void *y)
{
    double *sums = plan->numbers[SUM];
    normalise_parts(call, plan, plan->options.scale, plan->log, x, y);
    exchange_peaks(call, plan);
    for (int64_t row = 0; row < plan->rows; row++)
        sums[row] = part_sum(plan, row, false);
    dnnb_mpi_all_reduce(call, plan->axes, MPI_SUM, DNNB_F64, plan->rows, sums);

    /* A NaN or +inf anywhere has made the sum NaN, by way of inf - inf. A row of -inf gives 0 / 0. */
    for (int64_t row = 0; row < plan->rows && call->status == DNNB_OK; row++) {
        const double sum = sums[row] == 0 && plan->options.zero_masked_rows ? 1 : sums[row];
        const double part = part_sum(plan, row, plan->log);
        plan->loops->adjust(plan->length, plan->log ? 1 : part / sum, plan->log ? part - log(sum) : 0,
                            (char *)y + row_start(plan, row));
    }
}

/* exp(y) is the softmax of y's part, times this. */
static double part_probability(const split_rows *plan, int64_t row)
{
    const double peak = plan->numbers[LOCAL_PEAK][row];
    return peak == -INFINITY ? 0 : exp(peak) / plan->numbers[LOCAL_TOP][row];
}

/* spare takes exp(y), and may be y. */
static void backward_rows(collective *call, const split_rows *plan, const char *y, const char *dy, char *spare,
                          char *dx)
{
    const dnnb_softmax_options *options = &plan->options;
    const size_t element = dnnb_dtype_size(dnnb_desc_type(plan->desc));
    double *sums = plan->numbers[SUM];
    for (int64_t row = 0; row < plan->rows && call->status == DNNB_OK; row++) {
        const size_t at = row_start(plan, row);
        sums[row] = plan->loops->dot(visible_length(plan, row), dy + at, plan->log ? NULL : y + at);
    }
    if (plan->log)
        normalise_parts(call, plan, 1, false, y, spare);
    else if (options->zero_masked_rows)
        find_peaks(call, plan, y, plan->numbers[LOCAL_PEAK]);
    dnnb_mpi_all_reduce(call, plan->axes, MPI_SUM, DNNB_F64, plan->rows, sums);
    if (options->zero_masked_rows)
        exchange_peaks(call, plan);

    for (int64_t row = 0; row < plan->rows && call->status == DNNB_OK; row++) {
        const size_t at = row_start(plan, row);
        const bool masked = options->zero_masked_rows && plan->numbers[PEAK][row] == (plan->log ? -INFINITY : 0);
        const int64_t n = masked ? 0 : visible_length(plan, row);
        if (plan->log)
            plan->loops->log_gradient(n, options->scale, sums[row] * part_probability(plan, row), spare + at, dy + at,
                                      dx + at);
        else
            plan->loops->gradient(n, options->scale, sums[row], y + at, dy + at, dx + at);
        memset(dx + at + (size_t)n * element, 0, (size_t)(plan->length - n) * element);
    }
}

static dnnb_status prepare_forward(collective *call, const dnnb_softmax_options *options, bool log, dnnb_mpi_input x,
                                   dnnb_mpi_output y, split_rows *plan, void **rows)
{
    CHECK_ARGUMENTS(call, ARGUMENT(x, 0), ARGUMENT(y, WRITTEN | IN_PLACE));
    TRY(dnnb_mpi_check_alike("y", y.sharding, x.sharding));
    TRY(dnnb_mpi_plan_rows(call, options, log, x, work_type(x.desc, y.desc, NULL), plan));
    *rows = y.data;
    if (plan->axes && !writes_in_place(plan, y.desc, plan->options.beta))
        TRY(reserve_rows(call->grid, 0, plan, rows));
    return DNNB_OK;
}

static dnnb_status forward(const char *function, dnnb_mpi_grid *grid, dnnb_stream *stream,
                           const dnnb_softmax_options *options, bool log, dnnb_mpi_input x, dnnb_mpi_output y)
{
    collective call;
    split_rows plan = {0};
    void *rows = NULL;
    TRY(dnnb_mpi_begin(&call, function, grid, stream));
    STEP(&call, prepare_forward(&call, options, log, x, y, &plan, &rows));
    TRY(dnnb_mpi_agree(&call));
    if (!plan.axes) {
        STEP(&call, from_core(dnnb_softmax_forward(stream, &plan.options, LOCAL_IN(x), LOCAL_OUT(y))));
    } else if (plan.rows > 0) {
        forward_rows(&call, &plan, read_rows(&call, &plan, x, rows), rows);
        STEP(&call, deliver(&call, &plan, rows, y, plan.options.beta));
    }
    return dnnb_mpi_agree(&call);
}

/* dy is staged where dx is computed. That is never dx itself if y lies there. */
static dnnb_status prepare_backward(collective *call, const dnnb_softmax_options *options, bool log, dnnb_mpi_input y,
                                    dnnb_mpi_input dy, dnnb_mpi_output dx, split_rows *plan, void **spare, void **rows)
{
    CHECK_ARGUMENTS(call, ARGUMENT(y, 0), ARGUMENT(dy, 0), ARGUMENT(dx, WRITTEN | IN_PLACE));
    TRY(dnnb_mpi_check_alike("dy", dy.sharding, y.sharding));
    TRY(dnnb_mpi_check_alike("dx", dx.sharding, y.sharding));
    TRY(dnnb_mpi_plan_rows(call, options, log, y, work_type(y.desc, dy.desc, dx.desc), plan));
    if (!plan->axes)
        return DNNB_OK;
    if (plan->log || !is_rows(plan, y.desc))
        TRY(reserve_rows(call->grid, 1, plan, spare));
    *rows = dx.data;
    if (!writes_in_place(plan, dx.desc, plan->options.beta_dx) || (dx.data == y.data && !is_rows(plan, dy.desc)))
        TRY(reserve_rows(call->grid, 0, plan, rows));
    return DNNB_OK;
}

static dnnb_status backward(const char *function, dnnb_mpi_grid *grid, dnnb_stream *stream,
                            const dnnb_softmax_options *options, bool log, dnnb_mpi_input y, dnnb_mpi_input dy,
                            dnnb_mpi_output dx)
{
    collective call;
    split_rows plan = {0};
    void *spare = NULL, *rows = NULL;
    TRY(dnnb_mpi_begin(&call, function, grid, stream));
    STEP(&call, prepare_backward(&call, options, log, y, dy, dx, &plan, &spare, &rows));
    TRY(dnnb_mpi_agree(&call));
    if (!plan.axes) {
        STEP(&call, from_core(dnnb_softmax_backward(stream, &plan.options, LOCAL_IN(y), LOCAL_IN(dy), LOCAL_OUT(dx))));
    } else if (plan.rows > 0) {
        const void *y_rows = read_rows(&call, &plan, y, spare);
        backward_rows(&call, &plan, y_rows, read_rows(&call, &plan, dy, rows), spare, rows);
        STEP(&call, deliver(&call, &plan, rows, dx, plan.options.beta_dx));
    }
    return dnnb_mpi_agree(&call);
}

dnnb_status dnnb_mpi_softmax_forward(dnnb_mpi_grid *grid, dnnb_stream *stream, const dnnb_softmax_options *options,
                                     dnnb_mpi_input x, dnnb_mpi_output y)
{
    return forward(__func__, grid, stream, options, false, x, y);
}

dnnb_status dnnb_mpi_softmax_backward(dnnb_mpi_grid *grid, dnnb_stream *stream, const dnnb_softmax_options *options,
                                      dnnb_mpi_input y, dnnb_mpi_input dy, dnnb_mpi_output dx)
{
    return backward(__func__, grid, stream, options, false, y, dy, dx);
}

dnnb_status dnnb_mpi_logsoftmax_forward(dnnb_mpi_grid *grid, dnnb_stream *stream, const dnnb_softmax_options *options,
                                        dnnb_mpi_input x, dnnb_mpi_output y)
{
    return forward(__func__, grid, stream, options, true, x, y);
}

dnnb_status dnnb_mpi_logsoftmax_backward(dnnb_mpi_grid *grid, dnnb_stream *stream, const dnnb_softmax_options *options,
                                         dnnb_mpi_input y, dnnb_mpi_input dy, dnnb_mpi_output dx)
{
    return backward(__func__, grid, stream, options, true, y, dy, dx);
}
