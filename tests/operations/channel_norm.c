/* The bounds are layer norm's, and none of them grows with the mean. */
#include "channel_norm.h"

#include "activation.h"
#include "norm.h"

static int64_t channel_of(const norm_case *c, int64_t index)
{
    return index / shape_product(c->x->shape, 2, c->x->shape.rank) % c->x->shape.dims[1];
}

static int64_t group_count(const norm_case *c)
{
    return c->kind == GROUP_NORM ? c->x->shape.dims[0] * c->groups : c->x->shape.dims[1];
}

/* The elements that share their statistics, and those elements normalised. */
typedef struct {
    int64_t terms, *indices;
    double *n;
    row_norm norm;
} group;

static group group_at(const norm_case *c, int64_t number, const tensor *given_rstd)
{
    const int64_t plane = shape_product(c->x->shape, 2, c->x->shape.rank), channels = c->x->shape.dims[1];
    group g = {.terms = c->x->count / group_count(c)};
    g.indices = SCRATCH(int64_t, g.terms);
    g.n = SCRATCH(double, g.terms);
    for (int64_t i = 0; i < g.terms; i++) {
        g.indices[i] =
            c->kind == GROUP_NORM ? number * g.terms + i : (i / plane * channels + number) * plane + i % plane;
        g.n[i] = tensor_get(c->x, g.indices[i]);
    }
    if (c->kind == FROZEN_BATCH_NORM) {
        g.norm.mean = tensor_get(c->running_mean, number);
        g.norm.rstd = 1 / sqrt(tensor_get(c->running_variance, number) + c->options.epsilon);
        for (int64_t i = 0; i < g.terms; i++)
            g.n[i] = (g.n[i] - g.norm.mean) * g.norm.rstd;
        return g;
    }
    const double rstd = given_rstd ? tensor_get(given_rstd, number) : 0;
    g.norm = normalise(false, c->options.epsilon, g.terms, g.n, given_rstd ? &rstd : NULL);
    return g;
}

static dnnb_dtype work_of(const norm_case *c)
{
    const dnnb_dtype parts[] = {work_type(c->x, c->weight, c->bias), work_type(c->residual, c->y, c->mean),
                                work_type(c->rstd, c->running_mean, c->running_variance),
                                work_type(c->dy, c->dx, c->dweight), work_type(c->dbias, NULL, NULL)};
    for (int i = 0; i < COUNT(parts); i++)
        if (parts[i] == DNNB_F64)
            return DNNB_F64;
    return DNNB_F32;
}

static double value_or(const tensor *t, int64_t index, double otherwise)
{
    return t ? tensor_get(t, index) : otherwise;
}

static dnnb_status run_batch_forward(dnnb_stream *stream, const void *options, const dnnb_input *in,
                                     const dnnb_output *out)
{
    return dnnb_batch_norm_forward(stream, options, in[0], in[1], in[2], in[3], out[0], out[3], out[4], out[1], out[2]);
}

static dnnb_status run_frozen_forward(dnnb_stream *stream, const void *options, const dnnb_input *in,
                                      const dnnb_output *out)
{
    return dnnb_batch_norm_inference_forward(stream, options, in[0], in[1], in[2], in[3], in[4], in[5], out[0]);
}

static dnnb_status run_group_forward(dnnb_stream *stream, const void *options, const dnnb_input *in,
                                     const dnnb_output *out)
{
    return dnnb_group_norm_forward(stream, options, in[0], in[1], in[2], out[0], out[1], out[2]);
}

static dnnb_status run_batch_backward(dnnb_stream *stream, const void *options, const dnnb_input *in,
                                      const dnnb_output *out)
{
    return dnnb_batch_norm_backward(stream, options, data_if(out[0].desc || out[1].desc, in[0]), in[1], in[2], in[3],
                                    in[4], in[5], out[0], out[1], out[2], out[3]);
}

static dnnb_status run_frozen_backward(dnnb_stream *stream, const void *options, const dnnb_input *in,
                                       const dnnb_output *out)
{
    return dnnb_batch_norm_inference_backward(stream, options, data_if(out[1].desc, in[0]), in[1], in[2], in[3], in[4],
                                              in[5], out[0], out[1], out[2], out[3]);
}

static dnnb_status run_group_backward(dnnb_stream *stream, const void *options, const dnnb_input *in,
                                      const dnnb_output *out)
{
    return dnnb_group_norm_backward(stream, options, in[0], in[1], in[2], in[3], in[5], out[0], out[1], out[2]);
}

static const void *keep(const norm_case *c)
{
    const dnnb_batch_norm_options *o = &c->options;
    note("groups %" PRId64 ", epsilon %g, momentum %g, activation %d, biased %d, betas %g %g %g %g %g", c->groups,
         o->epsilon, o->momentum, o->activation, o->biased, o->beta, o->beta_dx, o->beta_dresidual, o->beta_dweight,
         o->beta_dbias);
    note("negative_slope %g", o->negative_slope);
    if (c->kind != GROUP_NORM)
        return scratch_copy(o, sizeof *o);
    const dnnb_group_norm_options options = {sizeof options, c->groups,       o->epsilon,   o->beta,
                                             o->beta_dx,     o->beta_dweight, o->beta_dbias};
    return scratch_copy(&options, sizeof options);
}

static test_activation activation_of(const norm_case *c)
{
    return ACTIVATION_IN(c->options);
}

static estimate running_average(const norm_case *c, const group *g, estimate batch, const tensor *running, int64_t i)
{
    const double old = value_or(running, i, 0), momentum = c->options.momentum;
    return g->terms == 0 ? (estimate){old, 0} : blend(DNNB_F64, momentum, batch, 1 - momentum, old);
}

test_call norm_forward_call(norm_case c)
{
    const dnnb_dtype work = work_of(&c);
    const int64_t groups = group_count(&c);
    estimate *of_y = SCRATCH(estimate, c.x->count), *means = SCRATCH(estimate, groups),
             *rstds = SCRATCH(estimate, groups);
    estimate *running_means = SCRATCH(estimate, groups), *running_variances = SCRATCH(estimate, groups);
    for (int64_t number = 0; number < groups; number++) {
        const group g = group_at(&c, number, NULL);
        const double relative = row_roundoff(work, c.kind == FROZEN_BATCH_NORM ? 0 : g.terms);
        double variance = 0;
        for (int64_t i = 0; i < g.terms; i++) {
            const int64_t at = g.indices[i], channel = channel_of(&c, at);
            const double w = value_or(c.weight, channel, 1), b = value_or(c.bias, channel, 0),
                         r = value_or(c.residual, at, 0);
            const estimate z = {g.n[i] * w + b + r,
                                relative * (1 + fabs(g.n[i])) * fabs(w) + 3 * roundoff(work) * (fabs(b) + fabs(r))};
            of_y[at] =
                blend(work, 1, reference_activation(activation_of(&c), work, z), c.options.beta, tensor_get(c.y, at));
            variance += pow(g.n[i] / g.norm.rstd, 2) / (double)(c.options.biased ? g.terms : g.terms - 1);
        }
        means[number] = (estimate){g.norm.mean, relative / g.norm.rstd + 2 * roundoff(DNNB_F64) * fabs(g.norm.mean)};
        rstds[number] = (estimate){g.norm.rstd, relative * g.norm.rstd};
        running_means[number] = running_average(&c, &g, means[number], c.running_mean, number);
        running_variances[number] =
            running_average(&c, &g, (estimate){variance, 2 * relative * variance}, c.running_variance, number);
    }
    if (c.kind == FROZEN_BATCH_NORM)
        return call_ready((test_call){run_frozen_forward,
                                      keep(&c),
                                      {c.x, c.weight, c.bias, c.residual, c.running_mean, c.running_variance},
                                      {c.y},
                                      {of_y}});
    return call_ready((test_call){c.kind == GROUP_NORM ? run_group_forward : run_batch_forward,
                                  keep(&c),
                                  {c.x, c.weight, c.bias, c.residual},
                                  {c.y, c.mean, c.rstd, c.running_mean, c.running_variance},
                                  {of_y, means, rstds, running_means, running_variances}});
}

typedef struct {
    estimate *x, *weight, *bias, *residual;
} gradients;

static void add_group_gradients(const norm_case *c, dnnb_dtype work, const group *g, gradients *of)
{
    const double relative = row_roundoff(work, g->terms);
    double *weighted = SCRATCH(double, g->terms), spread = 0;
    estimate *dx = SCRATCH(estimate, g->terms);
    for (int64_t i = 0; i < g->terms;
         i++) /* frozen statistics need not be the batch's, whose mean the sums are about */
        spread += c->kind == FROZEN_BATCH_NORM ? 2 * fabs(g->n[i]) / (double)g->terms : 0;
    for (int64_t i = 0; i < g->terms; i++) {
        const int64_t at = g->indices[i], channel = channel_of(c, at);
        const double y = value_or(c->y, at, 0), dy = tensor_get(c->dy, at), w = value_or(c->weight, channel, 1);
        const estimate sloped = reference_activation_gradient(activation_of(c), work, y, dy);
        const double dz = sloped.value;
        of->residual[at] = reference_activation_gradient(activation_of(c), work_type(c->y, c->dy, c->dresidual), y, dy);
        of->weight[channel].value += dz * g->n[i];
        of->weight[channel].error += (2 * relative * fabs(dz) + sloped.error) * (1 + fabs(g->n[i]) + spread);
        of->bias[channel].value += dz;
        of->bias[channel].error += relative * fabs(dz) + sloped.error;
        weighted[i] = dz * w;
        dx[i] = (estimate){weighted[i] * g->norm.rstd,
                           (4 * roundoff(work) * fabs(dz) + sloped.error) * fabs(w) * g->norm.rstd};
    }
    if (c->kind != FROZEN_BATCH_NORM)
        row_gradient(false, relative, g->terms, g->norm.rstd, g->n, weighted, dx);
    for (int64_t i = 0; i < g->terms; i++)
        of->x[g->indices[i]] = dx[i];
}

test_call norm_backward_call(norm_case c)
{
    const dnnb_dtype work = work_of(&c);
    const dnnb_batch_norm_options *o = &c.options;
    const int64_t channels = c.x->shape.dims[1];
    gradients of = {SCRATCH(estimate, c.x->count), SCRATCH(estimate, channels), SCRATCH(estimate, channels),
                    SCRATCH(estimate, c.x->count)};
    for (int64_t number = 0; number < group_count(&c); number++) {
        const row_norm norm = group_at(&c, number, NULL).norm;
        if (c.mean)
            tensor_set(c.mean, number, norm.mean);
        if (c.rstd)
            tensor_set(c.rstd, number, norm.rstd);
        const group g = group_at(&c, number, c.rstd);
        add_group_gradients(&c, work, &g, &of);
    }
    const bool is_frozen = c.kind == FROZEN_BATCH_NORM;
    return call_ready((test_call){
        is_frozen              ? run_frozen_backward
        : c.kind == GROUP_NORM ? run_group_backward
                               : run_batch_backward,
        keep(&c),
        {c.x, c.weight, is_frozen ? c.running_mean : c.mean, is_frozen ? c.running_variance : c.rstd, c.y, c.dy},
        {c.dx, c.dweight, c.dbias, c.dresidual},
        {blended(work, of.x, o->beta_dx, c.dx), blended(work, of.weight, o->beta_dweight, c.dweight),
         blended(work, of.bias, o->beta_dbias, c.dbias),
         blended(work_type(c.y, c.dy, c.dresidual), of.residual, o->beta_dresidual, c.dresidual)}});
}
