/* A step reads and writes each tensor once, on the element-wise frame. */
#include "primitives/frame/elementwise.h"
#include "primitives/optimizer/optimizer.h"
#include "primitives/product/indices.h"

/* As in PyTorch's clip_grad_norm_. */
static const double NORM_EPSILON = 1e-6;

/* The inputs are the updated tensors and then the gradient, and the outputs those tensors and then any copy. */
static void apply(const elementwise_job *job, const elementwise_tile *tile)
{
    const step_problem *problem = job->context;
    const kernel_table *kernels = job->kernels;
    const int updated = job->inputs - 1;
    for (int64_t r = 0; r < tile->place.rows; r++) {
        update_row row = {.count = tile->place.columns, .gradient = plane_at(kernels, tile->in[updated], r, 0).data};
        for (int i = 0; i < updated; i++) {
            row.before[i] = plane_at(kernels, tile->in[i], r, 0).data;
            row.after[i] = plane_at(kernels, tile->out[i], r, 0).data;
        }
        if (job->outputs > updated)
            row.copy = plane_at(kernels, tile->out[updated], r, 0).data;
        if (problem->is_adamw)
            kernels->adamw(&row, problem->adamw);
        else
            kernels->sgd(&row, problem->sgd);
    }
}

static dnnb_status update(dnnb_stream *stream, const step_problem *problem, int place)
{
    dnnb_input in[UPDATED_TENSORS + 1];
    elementwise_output out[UPDATED_TENSORS + 1];
    elementwise_job job = {.name = problem->is_adamw ? "adamw" : "sgd",
                           .cycles_per_element = 2,
                           .streams = true,
                           .in = in,
                           .out = out,
                           .apply = apply,
                           .context = problem};
    for (int i = 0; i < UPDATED_TENSORS && problem->updated[i]; i++) {
        in[job.inputs++] = as_input(problem->updated[i][place]);
        out[job.outputs++] = (elementwise_output){problem->updated[i][place], .alpha = 1};
    }
    in[job.inputs++] = problem->gradients[place];
    if (problem->copies && problem->copies[place].desc)
        out[job.outputs++] = (elementwise_output){problem->copies[place], .alpha = 1};

    bool needs_f64 = problem->needs_f64;
    for (int i = 0; i < job.inputs; i++)
        needs_f64 |= in[i].desc->type == DNNB_F64;
    job.kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32);
    return dnnb_run_elementwise(stream, &job);
}

dnnb_status dnnb_measure_norm(dnnb_stream *stream, int count, const dnnb_input *tensors, double *norm)
{
    static const dnnb_desc scalar = {.type = DNNB_F64, .elements = 1};
    double squares = 0;
    for (const dnnb_input *each = tensors; each < tensors + count; each++) {
        index_map map = {0};
        for (int axis = 0; axis < each->desc->rank; axis++)
            index_append(&map, each->desc->dims[axis], axis_bit(axis), axis_bit(axis), 0);
        TRY(dnnb_contract(stream, &map, *each, *each, dnnb_out(&scalar, &squares), 1, 1));
    }
    *norm = sqrt(squares);
    return DNNB_OK;
}

dnnb_status dnnb_run_step(dnnb_stream *stream, const step_problem *problem)
{
    double scale = problem->gradient_scale;
    if (problem->max_norm > 0 && problem->count > 0) {
        double norm = 0;
        TRY(dnnb_measure_norm(stream, problem->count, problem->gradients, &norm));
        const double share = problem->max_norm / (fabs(scale) * norm + NORM_EPSILON);
        scale *= share >= 1 ? 1 : share; /* which keeps NaN */
    }
    step_problem scaled = *problem;
    scaled.adamw.gradient_scale = scaled.sgd.gradient_scale = scale;
    scaled.needs_f64 |= !fits_f32(scale);
    for (int place = 0; place < problem->count; place++)
        TRY(update(stream, &scaled, place));
    return DNNB_OK;
}
