#include "layer_norm.h"

#include "campaign.h"
#include "norm.h"

static tensor_shape row_shape(const dnnb_layer_norm_options *options, tensor_shape shape)
{
    tensor_shape row = SCALAR;
    for (int d = options->axis < 0 ? options->axis + shape.rank : options->axis; d >= 0 && d < shape.rank; d++)
        row = shape_append(row, shape.dims[d]);
    return row;
}

static int64_t row_count(const dnnb_layer_norm_options *options, tensor_shape shape)
{
    return shape_product(shape, 0, shape.rank - row_shape(options, shape).rank);
}

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_layer_norm_forward(stream, options, in[0], in[1], in[2], out[0]);
}

static dnnb_status run_forward_with_stats(dnnb_stream *stream, const void *options, const dnnb_input *in,
                                          const dnnb_output *out)
{
    return dnnb_layer_norm_forward_with_stats(stream, options, in[0], in[1], in[2], out[0], out[1], out[2]);
}

/* An input that no wanted gradient needs has no data. */
static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_layer_norm_backward(stream, options, data_if(out[0].desc || out[1].desc, in[0]),
                                    data_if(out[0].desc, in[1]), in[2], out[0], out[1], out[2]);
}

static dnnb_status run_backward_with_stats(dnnb_stream *stream, const void *options, const dnnb_input *in,
                                           const dnnb_output *out)
{
    const bool needs_x = out[0].desc || out[1].desc;
    return dnnb_layer_norm_backward_with_stats(stream, options, data_if(needs_x, in[0]), data_if(out[0].desc, in[1]),
                                               data_if(needs_x, in[3]), data_if(needs_x, in[4]), in[2], out[0], out[1],
                                               out[2]);
}

static const void *keep(const dnnb_layer_norm_options *o)
{
    note("epsilon %g, beta %g, beta_dx %g, beta_dweight %g, beta_dbias %g, axis %d, rms %d", o->epsilon, o->beta,
         o->beta_dx, o->beta_dweight, o->beta_dbias, o->axis, o->rms);
    return scratch_copy(o, sizeof *o);
}

test_call layer_norm_forward_with_stats_call(dnnb_layer_norm_options options, tensor *x, tensor *weight, tensor *bias,
                                             tensor *y, row_statistics saved)
{
    const dnnb_dtype work = work_type(y, saved.mean, saved.rstd) == DNNB_F64 ? DNNB_F64 : work_type(x, weight, bias);
    const int64_t terms = shape_count(row_shape(&options, x->shape)), rows = row_count(&options, x->shape);
    const double relative = row_roundoff(work, terms);
    double *n = tensor_values(x);
    estimate *of_y = SCRATCH(estimate, x->count), *means = SCRATCH(estimate, rows), *rstds = SCRATCH(estimate, rows);
    for (int64_t row = 0; row < rows; row++) {
        const row_norm norm = normalise(options.rms, options.epsilon, terms, n + row * terms, NULL);
        /* The mean is as good as n, in units of the spread, and is put together in f64. */
        const double mean_error = relative / norm.rstd + 2 * roundoff(DNNB_F64) * fabs(norm.mean);
        means[row] = (estimate){norm.mean, options.rms ? 0 : mean_error};
        rstds[row] = (estimate){norm.rstd, relative * norm.rstd};
    }
    for (int64_t i = 0; i < x->count; i++) {
        const double w = weight ? tensor_get(weight, i % terms) : 1, b = bias ? tensor_get(bias, i % terms) : 0;
        of_y[i] = (estimate){n[i] * w + b, relative * (1 + fabs(n[i])) * fabs(w) + roundoff(work) * fabs(b)};
    }
    return call_ready((test_call){run_forward_with_stats,
                                  keep(&options),
                                  {x, weight, bias},
                                  {y, saved.mean, saved.rstd},
                                  {blended(work, of_y, options.beta, y), means, rstds}});
}

test_call layer_norm_forward_call(dnnb_layer_norm_options options, tensor *x, tensor *weight, tensor *bias, tensor *y)
{
    test_call call = layer_norm_forward_with_stats_call(options, x, weight, bias, y, (row_statistics){0});
    call.run = run_forward;
    return call;
}

static void fill_statistics(const dnnb_layer_norm_options *options, const tensor *x, row_statistics saved)
{
    if (!saved.mean && !saved.rstd)
        return;
    const int64_t terms = shape_count(row_shape(options, x->shape)), rows = row_count(options, x->shape);
    double *values = tensor_values(x);
    for (int64_t row = 0; row < rows; row++) {
        const row_norm norm = normalise(options->rms, options->epsilon, terms, values + row * terms, NULL);
        if (saved.mean)
            tensor_set(saved.mean, row, norm.mean);
        if (saved.rstd)
            tensor_set(saved.rstd, row, norm.rstd);
    }
}

test_call layer_norm_backward_with_stats_call(dnnb_layer_norm_options options, tensor *x, tensor *weight,
                                              row_statistics saved, tensor *dy, tensor *dx, tensor *dweight,
                                              tensor *dbias)
{
    fill_statistics(&options, x, saved);
    const double *rstds = saved.rstd ? tensor_values(saved.rstd) : NULL;
    const bool is_wide =
        work_type(dx, dweight, dbias) == DNNB_F64 || work_type(saved.mean, saved.rstd, NULL) == DNNB_F64;
    const dnnb_dtype work = is_wide ? DNNB_F64 : work_type(x, weight, dy);
    const dnnb_dtype bias_work = work_type(dy, dbias, NULL);
    const int64_t terms = shape_count(row_shape(&options, x->shape)), rows = terms ? x->count / terms : 0;
    const double relative = row_roundoff(work, terms);
    double *n = tensor_values(x), *g = tensor_values(dy);
    estimate *of_x = SCRATCH(estimate, x->count), *of_weight = SCRATCH(estimate, terms),
             *of_bias = SCRATCH(estimate, terms);
    for (int64_t row = 0; row < rows; row++, n += terms, g += terms) {
        const double scale = normalise(options.rms, options.epsilon, terms, n, rstds ? rstds + row : NULL).rstd;
        for (int64_t i = 0; i < terms; i++) {
            of_weight[i].value += g[i] * n[i];
            of_weight[i].error += fabs(g[i]) * (1 + fabs(n[i])) * (relative + sum_roundoff(work, rows));
            of_bias[i].value += g[i];
            of_bias[i].error += fabs(g[i]) * sum_roundoff(bias_work, rows);
            g[i] *= weight ? tensor_get(weight, i) : 1;
        }
        row_gradient(options.rms, relative, terms, scale, n, g, of_x + row * terms);
    }
    return call_ready(
        (test_call){run_backward_with_stats,
                    keep(&options),
                    {x, weight, dy, saved.mean, saved.rstd},
                    {dx, dweight, dbias},
                    {blended(work, of_x, options.beta_dx, dx), blended(work, of_weight, options.beta_dweight, dweight),
                     blended(bias_work, of_bias, options.beta_dbias, dbias)}});
}

test_call layer_norm_backward_call(dnnb_layer_norm_options options, tensor *x, tensor *weight, tensor *dy, tensor *dx,
                                   tensor *dweight, tensor *dbias)
{
    test_call call =
        layer_norm_backward_with_stats_call(options, x, weight, (row_statistics){0}, dy, dx, dweight, dbias);
    call.run = run_backward;
    return call;
}

static tensor_shape large_shape(void)
{
    switch (random_int(0, 3)) {
    case 0: return SHAPE(random_int(100, 200), random_int(300, 800));
    case 1: return SHAPE(random_int(1, 3), random_int(30000, 60000));
    case 2: return SHAPE(random_int(6000, 12000), random_int(2, 20));
    default: return SHAPE(random_int(2, 9), random_int(30, 60), random_int(100, 300));
    }
}

static tensor_shape shape_of_size(call_size size)
{
    return size == SMALL_CALL ? random_shape((int)random_int(0, one_in(5) ? DNNB_MAX_RANK : 3), 2000) : large_shape();
}

static dnnb_layer_norm_options random_options(int rank)
{
    dnnb_layer_norm_options options = DNNB_LAYER_NORM_OPTIONS_INIT;
    options.epsilon = ONE_OF(double, 1e-5, 1e-5, 1e-12, 0.5);
    options.beta = random_beta();
    options.beta_dx = random_beta();
    options.beta_dweight = random_beta();
    options.beta_dbias = random_beta();
    options.axis = rank == 0 || one_in(2) ? -1 : (int32_t)random_int(-rank, rank - 1);
    options.rms = one_in(3);
    return options;
}

static tensor *random_parameter(const char *name, tensor_shape row)
{
    return one_in(3) ? NULL : random_input(name, random_type(), row);
}

/* Of either shape that a statistic may have, or absent. */
static tensor *random_statistic(const char *name, dnnb_dtype type, tensor_shape shape, tensor_shape row)
{
    if (one_in(5))
        return NULL;
    for (int d = shape.rank - row.rank; d < shape.rank; d++)
        shape.dims[d] = 1;
    shape.rank -= one_in(2) ? row.rank : 0;
    return random_output(name, type, shape, 0);
}

static test_call forward_of(tensor_shape shape, bool with_stats)
{
    const bool in_place = one_in(5);
    tensor *x = random_norm_input(shape, random_type(), in_place);
    const dnnb_layer_norm_options options = random_options(x->shape.rank);
    const tensor_shape row = row_shape(&options, x->shape);
    tensor *weight = random_parameter("weight", row), *bias = random_parameter("bias", row);
    tensor *y = in_place ? x : random_output("y", random_type(), x->shape, options.beta);
    if (!with_stats)
        return layer_norm_forward_call(options, x, weight, bias, y);
    tensor *mean = random_statistic("mean", random_float_type(), shape, row);
    tensor *rstd = random_statistic("rstd", random_float_type(), shape, row);
    return layer_norm_forward_with_stats_call(options, x, weight, bias, y, (row_statistics){mean, rstd});
}

static test_call backward_of(tensor_shape shape, bool with_stats)
{
    const bool over_x = one_in(6), over_dy = !over_x && one_in(5);
    tensor *x = random_norm_input(shape, over_x ? random_float_type() : random_type(), over_x);
    const dnnb_layer_norm_options options = random_options(x->shape.rank);
    const tensor_shape row = row_shape(&options, x->shape);
    tensor *weight = random_parameter("weight", row);
    tensor *dy =
        over_dy ? random_output("dy", random_float_type(), x->shape, 1) : random_input("dy", random_type(), x->shape);
    tensor *dx = over_x ? x : over_dy ? dy : random_gradient("dx", x->shape, options.beta_dx);
    tensor *dweight = random_gradient("dweight", row, options.beta_dweight);
    tensor *dbias = random_gradient("dbias", row, options.beta_dbias);
    if (!with_stats)
        return layer_norm_backward_call(options, x, weight, dy, dx, dweight, dbias);
    tensor *mean = random_statistic("mean", random_float_type(), shape, row);
    const dnnb_dtype any = random_float_type(), with_range = any == DNNB_F16 ? DNNB_F32 : any; /* rstd reaches 1e6 */
    tensor *rstd = random_statistic("rstd", with_range, shape, row);
    return layer_norm_backward_with_stats_call(options, x, weight, (row_statistics){mean, rstd}, dy, dx, dweight,
                                               dbias);
}

static test_call draw_forward(call_size size)
{
    return forward_of(shape_of_size(size), false);
}

static test_call draw_backward(call_size size)
{
    return backward_of(shape_of_size(size), false);
}

static test_call draw_forward_with_stats(call_size size)
{
    return forward_of(shape_of_size(size), true);
}

static test_call draw_backward_with_stats(call_size size)
{
    return backward_of(shape_of_size(size), true);
}

static test_call campaign_forward(void)
{
    return forward_of(campaign_shape((int)random_int(1, 3)), true);
}

static test_call campaign_backward(void)
{
    return backward_of(campaign_shape((int)random_int(1, 3)), true);
}

__attribute__((constructor)) static void enlist(void)
{
    static operation list[] = {{.name = "dnnb_layer_norm_forward", .draw = draw_forward},
                               {.name = "dnnb_layer_norm_backward", .draw = draw_backward},
                               {.name = "dnnb_layer_norm_forward_with_stats",
                                .draw = draw_forward_with_stats,
                                .campaign = {.draw = campaign_forward, .weight = 1}},
                               {.name = "dnnb_layer_norm_backward_with_stats",
                                .draw = draw_backward_with_stats,
                                .campaign = {.draw = campaign_backward, .weight = 1}}};
    for (int i = 0; i < COUNT(list); i++)
        operation_enlist(&list[i]);
}
