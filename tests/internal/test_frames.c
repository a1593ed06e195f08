/* What the frames offer beyond the needs of the public operations. */
#include "frame/elementwise.h"
#include "frame/moments.h"

#include "internal/harness.h"
#include "kernels/rows.h"

enum { MAX_INPUTS = 11, MAX_OUTPUTS = 6 };

/* Output i is i + 1 times the sum of the inputs, plus the element's index. */
static void add_inputs_and_index(const elementwise_job *job, const elementwise_tile *tile)
{
    for (int64_t row = 0; row < tile->place.rows; row++)
        for (int64_t column = 0; column < tile->place.columns; column++) {
            double sum = 0;
            for (int i = 0; i < job->inputs; i++)
                sum += work_value(job->kernels, tile->in[i].data, row * tile->in[i].stride + column);
            for (int i = 0; i < job->outputs; i++)
                set_work_value(job->kernels, tile->out[i].data, row * tile->out[i].stride + column,
                               (i + 1) * sum + (double)(logical_index(tile, row) + column));
        }
}

/* The element of a tensor that is broadcast to the given element of a shape. */
static double broadcast_value(const tensor *t, tensor_shape shape, int64_t index)
{
    int64_t own = 0;
    for (int from_end = 0; from_end < shape.rank; from_end++) {
        const int64_t size = shape.dims[shape.rank - 1 - from_end];
        own += index % size * shape_step(t->shape, from_end);
        index /= size;
    }
    return tensor_get(t, own);
}

static tensor *small_integers(tensor *t)
{
    for (int64_t i = 0; i < t->count; i++)
        tensor_set(t, i, (double)random_int(0, 5));
    return t;
}

Test(frames, elementwise_takes_any_number_of_tensors_and_gives_logical_indices)
{
    for (trial t = trials(150); trial_next(&t);) {
        const tensor_shape shape = t.seed % 10 ? random_shape((int)random_int(0, 5), 3000) : SHAPE(7, 90, 130);
        dnnb_input in[MAX_INPUTS];
        elementwise_output out[MAX_OUTPUTS];
        const elementwise_job job = {.name = "test",
                                     .kernels = dnnb_kernels(one_in(2) ? IN_F32 : IN_F64),
                                     .cycles_per_element = 10,
                                     .inputs = (int)random_int(0, MAX_INPUTS),
                                     .outputs = (int)random_int(1, MAX_OUTPUTS),
                                     .in = in,
                                     .out = out,
                                     .needs_indices = true,
                                     .apply = add_inputs_and_index};
        double *sums = SCRATCH(double, shape_count(shape));
        for (int i = 0; i < job.inputs; i++) {
            const tensor *x = small_integers(random_input("x", random_type(), random_broadcast(shape)));
            in[i] = input_of(x);
            for (int64_t e = 0; e < shape_count(shape); e++)
                sums[e] += broadcast_value(x, shape, e);
        }
        const tensor *y[MAX_OUTPUTS] = {0};
        estimate *expected[MAX_OUTPUTS] = {0};
        for (int i = 0; i < job.outputs; i++) {
            y[i] = small_integers(random_output("y", random_float_type(), shape, 1));
            out[i] = (elementwise_output){output_of(y[i]), ONE_OF(double, 1, 1, -2), ONE_OF(double, 0, 0, 1)};
            expected[i] = SCRATCH(estimate, y[i]->count);
            for (int64_t e = 0; e < y[i]->count; e++)
                expected[i][e].value =
                    out[i].alpha * ((i + 1) * sums[e] + (double)e) + out[i].beta * tensor_get(y[i], e);
        }
        CHECK_OK(dnnb_run_elementwise(t.stream, &job));
        for (int i = 0; i < job.outputs; i++)
            check_tensor(y[i], expected[i]);
    }
}

enum { MEAN = MOMENT_MEASURES, VARIANCE };

static void measure_moments(const row_job *job, const placed_tile *at, measures *out)
{
    dnnb_measure_moments(job->kernels, &at->tile, MOMENTS_PLAIN, false, NULL, out);
}

static void conclude_moments(const row_job *job, int64_t rows, measures *whole)
{
    for (int64_t r = 0; r < rows; r++) {
        whole->per_row[MEAN][r].real = mean_of(whole, r);
        whole->per_row[VARIANCE][r].real =
            whole->per_row[SQUARED_DEVIATIONS][r].real / (double)job->in[0].columns->size;
    }
}

/* The sum of each row's distances from its given mean. */
static void measure_distances(const row_job *job, const placed_tile *at, measures *out)
{
    job->kernels->rows->moments(&at->tile, MOMENTS_PLAIN, 1, out->per_row[MEAN],
                                (row_total *[MOMENT_SUMS]){out->per_row[0], out->per_row[1]});
}

static matrix as_matrix(const tensor *t, view *out)
{
    const int rank = t->shape.rank;
    dnnb_view_init(out, input_of(t), rank, t->shape.dims,
                   &(grouping){.rows = axes_between(0, rank - 1), .columns = axes_between(rank - 1, rank)});
    return view_matrix(out, 0);
}

/* Row r alternates between 1e7 + r and 2 more, so its mean is far larger than its spread. */
Test(frames, rows_return_their_statistics_and_accept_them_again)
{
    const tensor_shape shapes[] = {SHAPE(1, 2), SHAPE(700, 6), SHAPE(37, 300), SHAPE(3, 70000)};
    for (trial t = trials(40); trial_next(&t);) {
        const tensor_shape shape = shapes[random_int(0, COUNT(shapes) - 1)];
        const int64_t rows = shape.dims[0], terms = shape.dims[1];
        tensor *x = tensor_new("x", DNNB_F32, shape, random_layout(OUTPUT_LAYOUTS));
        for (int64_t i = 0; i < x->count; i++) {
            const int64_t row = i / terms;
            tensor_set(x, i, 1e7 + (double)(row + i % 2 * 2));
        }
        tensor *mean = random_output("mean", one_in(2) ? DNNB_F32 : DNNB_F64, SHAPE(rows), 0);
        tensor *result = random_output("result", random_float_type(), SHAPE(rows), 0);
        view views[3];
        row_statistic statistics[] = {{.measure = MEAN, .tensor = as_matrix(mean, &views[1])},
                                      {.measure = VARIANCE, .tensor = as_matrix(result, &views[2])}};
        row_job job = {.kernels = dnnb_kernels(IN_F32),
                       .cycles_per_term = 10,
                       .inputs = 1,
                       .in = {as_matrix(x, &views[0])},
                       .statistic_count = COUNT(statistics),
                       .statistics = statistics,
                       .measure = measure_moments,
                       .merge = dnnb_merge_moments,
                       .conclude = conclude_moments};
        CHECK_OK(dnnb_run_rows(t.stream, &job, (range){0, rows}));
        const double error = sum_roundoff(DNNB_F32, 4);
        check_filled(result, error, 1);
        for (int64_t r = 0; r < rows; r++)
            CHECK(fabs(tensor_get(mean, r) - (1e7 + 1 + (double)r)) <= error);

        tensor_fill_counting(mean, 1e7);
        statistics[0].is_given = true;
        statistics[1].measure = 0;
        job.measure = measure_distances;
        job.merge = dnnb_merge_sums;
        job.conclude = NULL;
        CHECK_OK(dnnb_run_rows(t.stream, &job, (range){0, rows}));
        check_filled(result, 0, (double)terms);
    }
}
