/* The passes that a call comes down to. */
#include "frame/activation.h"
#include "primitives/convolution/convolution.h"
#include "primitives/convolution/pass.h"
#include "product/indices.h"

/* The pass that joins the caller's x and y, or their gradients, and gives the one named. */
typedef enum { GIVES_Y, GIVES_DX, GIVES_DW } result_kind;

static bool permits_winograd(const dnnb_stream *stream, dnnb_convolution_algorithm algorithm)
{
    return algorithm == DNNB_CONVOLUTION_AUTO ? permits_fast_math(stream->math)
                                              : algorithm == DNNB_CONVOLUTION_WINOGRAD;
}

static convolution_pass pass_for(const dnnb_stream *stream, const convolution_problem *problem, result_kind gives,
                                 image x, image w, image y)
{
    const bool is_transposed = problem->options.transposed;
    convolution_pass pass = {.kind = (gives == GIVES_Y) != is_transposed ? PASS_FORWARD : PASS_DATA,
                             .x = is_transposed ? y : x,
                             .w = w,
                             .y = is_transposed ? x : y,
                             .permits_winograd = permits_winograd(stream, problem->options.algorithm)};
    if (gives == GIVES_DW)
        pass.kind = PASS_WEIGHTS;
    for (int i = 0; i < SPACE_AXES; i++)
        pass.slide[i] = problem->shape.slide[i];
    return pass;
}

dnnb_status dnnb_convolution_run_forward(dnnb_stream *stream, const convolution_problem *problem)
{
    const int64_t groups = problem->options.groups;
    convolution_pass pass =
        pass_for(stream, problem, GIVES_Y, dnnb_image_of(problem->x, groups), dnnb_image_of_weights(problem->w, groups),
                 dnnb_image_of(as_input(problem->y), groups));
    pass.bias = dnnb_image_of(problem->bias, groups);
    pass.z = dnnb_image_of(as_input(problem->z), groups);
    pass.activation = ACTIVATION_OF(problem->options);
    pass.beta = problem->options.beta;
    return dnnb_run_pass(stream, pass);
}

/* Where the parameters' gradients go. One that is not wanted has NULL data. */
typedef struct {
    image dw, dbias;
    double beta_dw, beta_dbias;
} parameter_gradients;

static dnnb_status sum_pixels(dnnb_stream *stream, image dz, image dbias, double beta)
{
    dnnb_desc terms, sums;
    TRY(dnnb_describe_image(&dz, &terms));
    TRY(dnnb_describe_image(&dbias, &sums));
    return dnnb_run_sum(stream, dnnb_in(&terms, dz.data), dnnb_out(&sums, dbias.data), 1, beta);
}

/* The gradients that come from some samples. dz has only those. */
static dnnb_status run_gradients(dnnb_stream *stream, const convolution_problem *problem, range samples, image dz,
                                 const parameter_gradients *into)
{
    const int64_t groups = problem->options.groups;
    if (into->dbias.data)
        TRY(sum_pixels(stream, dz, into->dbias, into->beta_dbias));
    const image x = image_slice(dnnb_image_of(problem->x, groups), SAMPLE, samples);
    const image dx = image_slice(dnnb_image_of(as_input(problem->dx), groups), SAMPLE, samples);
    convolution_pass for_dx = pass_for(stream, problem, GIVES_DX, dx, dnnb_image_of_weights(problem->w, groups), dz);
    convolution_pass for_dw = pass_for(stream, problem, GIVES_DW, x, into->dw, dz);
    for_dx.beta = problem->options.beta_dx;
    for_dw.beta = into->beta_dw;
    TRY(dnnb_run_pass(stream, for_dx));
    return dnnb_run_pass(stream, for_dw);
}

static dnnb_status find_dz(dnnb_stream *stream, const convolution_problem *problem, range samples, image dz)
{
    const int64_t groups = problem->options.groups;
    const image z = image_slice(dnnb_image_of(problem->saved_z, groups), SAMPLE, samples);
    const image dy = image_slice(dnnb_image_of(problem->dy, groups), SAMPLE, samples);
    dnnb_desc of_z, of_dy, of_dz;
    TRY(dnnb_describe_image(&z, &of_z));
    TRY(dnnb_describe_image(&dy, &of_dy));
    TRY(dnnb_describe_image(&dz, &of_dz));
    return dnnb_run_activation(stream, &(activation_problem){.activation = ACTIVATION_OF(problem->options),
                                                             .backward = true,
                                                             .x = dnnb_in(&of_z, z.data),
                                                             .dy = dnnb_in(&of_dy, dy.data),
                                                             .out = dnnb_out(&of_dz, dz.data),
                                                             .alpha = 1});
}

static bool scales_gradients(const dnnb_convolution_options *options)
{
    return options->alpha_dw != 1 || options->alpha_dbias != 1;
}

/* With an activation, dz is made a slab of samples at a time. The parameters' gradients are summed over the slabs, and
   scaled, before they are rounded. */
static dnnb_status run_in_slabs(dnnb_stream *stream, const convolution_problem *problem, image dy,
                                const parameter_gradients *into)
{
    enum { SLABS = 8 };
    const bool needs_f64 = ANY_IS_F64(problem->x.desc, problem->w.desc, problem->saved_z.desc, problem->dy.desc,
                                      problem->dx.desc, problem->dw.desc, problem->dbias.desc);
    const kernel_table *kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32);
    const bool has_activation = problem->saved_z.desc;
    const int64_t count = dy.dims[SAMPLE], sample_elements = image_elements(dy.dims) / count;
    const int64_t most = has_activation ? SLABS * dnnb_slab_bytes(stream) / kernels->bytes / sample_elements : count;
    const int64_t each = even_piece(count, max(most, 1), 1);
    const bool sums_apart = each < count || scales_gradients(&problem->options);
    const int64_t dz_bytes = has_activation ? buffer_bytes(kernels, each * sample_elements) : 0;
    const int64_t dw_bytes = sums_apart ? buffer_bytes(kernels, image_elements(into->dw.dims)) : 0;
    char *buffer = NULL;
    TRY(dnnb_workspace(stream, WORKSPACE_OPERATION,
                       dz_bytes + dw_bytes + buffer_bytes(kernels, image_channels(dy.dims)), (void **)&buffer));

    const axis_order order = dnnb_is_channels_last(&dy) ? CHANNELS_LAST : CHANNELS_FIRST;
    parameter_gradients sums = {.dw = dnnb_packed_image(into->dw.data ? buffer + dz_bytes : NULL, kernels->type,
                                                        into->dw.dims, CHANNELS_LAST, 0),
                                .dbias = dnnb_packed_image(into->dbias.data ? buffer + dz_bytes + dw_bytes : NULL,
                                                           kernels->type, into->dbias.dims, order, 0)};
    for (int64_t number = 0; number * each < count; number++) {
        const range samples = piece(count, each, number);
        image dz = image_slice(dy, SAMPLE, samples);
        if (has_activation) {
            dz = dnnb_packed_image(buffer, kernels->type, dz.dims, order, 0);
            TRY(find_dz(stream, problem, samples, dz));
        }
        sums.beta_dw = sums.beta_dbias = number > 0;
        TRY(run_gradients(stream, problem, samples, dz, sums_apart ? &sums : into));
    }
    const char *kernel = stream->own_kernel;
    if (sums_apart && into->dw.data)
        TRY(dnnb_blend_image(stream, sums.dw, into->dw, problem->options.alpha_dw, into->beta_dw));
    if (sums_apart && into->dbias.data)
        TRY(dnnb_blend_image(stream, sums.dbias, into->dbias, problem->options.alpha_dbias, into->beta_dbias));
    stream->own_kernel = kernel; /* the call is known by its last pass */
    return DNNB_OK;
}

dnnb_status dnnb_convolution_run_backward(dnnb_stream *stream, const convolution_problem *problem)
{
    const dnnb_convolution_options *options = &problem->options;
    const image dy = dnnb_image_of(problem->dy, options->groups);
    const parameter_gradients into = {.dw = dnnb_image_of_weights(as_input(problem->dw), options->groups),
                                      .dbias = dnnb_image_of(as_input(problem->dbias), options->groups),
                                      .beta_dw = options->beta_dw,
                                      .beta_dbias = options->beta_dbias};
    if (dy.data && (problem->saved_z.desc || scales_gradients(options)))
        return run_in_slabs(stream, problem, dy, &into);
    return run_gradients(stream, problem, (range){0, dy.dims[SAMPLE]}, dy, &into);
}
