/* Softmax on a GPU: which kernel takes it. softmax_teams.c deals its rows to threads. */
#include "cuda/backend.h"
#include "cuda/softmax_teams.h"
#include "cuda/views.h"

/* NULL for the y of a forward pass. */
static const view *tensor_of(const cuda_softmax *problem, int which)
{
    if (which == SOFTMAX_OUT)
        return problem->out;
    return which == SOFTMAX_IN || problem->backward ? problem->in[which] : NULL;
}

/* Whether the view's rows come in runs of this length, evenly spaced within and between the runs. If so, sets *out. */
static bool as_runs(const view *of, int64_t run, gpu_rows *out)
{
    const nest *rows = &of->rows;
    if (of->columns.depth > 1 || rows->depth > 2 || (rows->depth == 2 && nest_run(rows) != run))
        return false;
    *out = (gpu_rows){.data = of->data,
                      .run_stride = rows->depth == 2 ? rows->loops[1].stride : run * nest_stride(rows),
                      .row_stride = nest_stride(rows),
                      .term_stride = nest_stride(&of->columns)};
    return true;
}

/* Whether the plain kernels can take the problem. If so, sets the job's type and tensors. */
static bool as_plain(const cuda_softmax *problem, gpu_plain_softmax *job)
{
    job->type = problem->out->type;
    if (problem->alpha != 1 || problem->beta != 0 || problem->in_f64 != (job->type == DNNB_F64))
        return false;
    job->run = problem->out->rows.size;
    for (int i = 0; i < SOFTMAX_TENSORS; i++)
        if (tensor_of(problem, i))
            job->run = min(job->run, nest_run(&tensor_of(problem, i)->rows));
    for (int i = 0; i < SOFTMAX_TENSORS; i++) {
        const view *each = tensor_of(problem, i);
        if (each && (each->type != job->type || !is_aligned_for(each->data, each->type) ||
                     !as_runs(each, job->run, &job->tensors[i])))
            return false;
    }
    return true;
}

/* Whether each row of a starts at the same place within a vector as that row of b. */
static bool start_alike(const gpu_rows *a, const gpu_rows *b, dnnb_dtype type)
{
    const uint64_t strides = (uint64_t)(a->run_stride - b->run_stride) | (uint64_t)(a->row_stride - b->row_stride);
    return (((uintptr_t)a->data - (uintptr_t)b->data) | strides * (uint64_t)dtype_bytes(type)) % VECTOR_BYTES == 0;
}

/* The most terms that a row has outside whole vectors, or -1 if the rows cannot be taken in vectors. */
static int loose_terms(const cuda_softmax *problem, const gpu_plain_softmax *job)
{
    const gpu_rows *out = &job->tensors[SOFTMAX_OUT];
    const int width = vector_terms(job->type);
    if (problem->queries || job->softmax.terms < width)
        return -1;
    for (int i = 0; i < SOFTMAX_TENSORS; i++)
        if (tensor_of(problem, i) &&
            (job->tensors[i].term_stride != 1 || !start_alike(&job->tensors[i], out, job->type)))
            return -1;
    const bool rows_are_aligned = start_alike(out, &(gpu_rows){0}, job->type);
    return (int)(job->softmax.terms & (width - 1)) + (rows_are_aligned ? 0 : width);
}

static cudaError_t launch_plain(const void *job, cudaStream_t stream)
{
    return dnnb_gpu_plain_softmax(job, stream);
}

static cudaError_t launch_any(const void *job, cudaStream_t stream)
{
    return dnnb_gpu_any_softmax(job, stream);
}

/* softmax is the first member of a job that launch takes. */
static dnnb_status run_steps(dnnb_stream *stream, gpu_softmax *softmax,
                             cudaError_t (*launch)(const void *, cudaStream_t))
{
    softmax->step = WHOLE_ROWS;
    if (softmax->slices > 1) {
        void *measures = NULL;
        TRY(dnnb_workspace_array(stream, WORKSPACE_KERNEL, softmax->rows * softmax->slices, sizeof(gpu_measure),
                                 &measures));
        softmax->measures = measures;
        softmax->step = MEASURE_SLICES;
        TRY_CUDA(launch(softmax, cuda_of(stream)->stream), "launch softmax");
        softmax->step = FINISH_SLICES;
    }
    return dnnb_cuda_status(launch(softmax, cuda_of(stream)->stream), "launch softmax");
}

static dnnb_status run_plain(dnnb_stream *stream, const cuda_softmax *problem, gpu_plain_softmax *job)
{
    job->in_vectors =
        dnnb_plain_softmax_teams(cuda_of(stream)->engine, problem->in[0], loose_terms(problem, job), &job->softmax);
    if (job->in_vectors)
        stream->own_kernel = problem->backward ? "softmax_backward_vectors" : "softmax_vectors";
    else if (job->softmax.teams.across)
        stream->own_kernel = problem->backward ? "softmax_backward_columns" : "softmax_columns";
    else
        stream->own_kernel = problem->backward ? "softmax_backward_rows" : "softmax_rows";
    return run_steps(stream, &job->softmax, launch_plain);
}

static dnnb_status run_any(dnnb_stream *stream, const cuda_softmax *problem, const gpu_softmax *softmax)
{
    gpu_any_softmax job = {
        .softmax = *softmax, .alpha = problem->alpha, .beta = problem->beta, .in_f64 = problem->in_f64};
    for (int i = 0; i < SOFTMAX_TENSORS; i++)
        if (tensor_of(problem, i))
            dnnb_gpu_view(&job.tensors[i], tensor_of(problem, i), false);
    dnnb_any_softmax_teams(cuda_of(stream)->engine, problem->in[0], &job.softmax);
    stream->own_kernel = problem->backward ? "softmax_backward_any" : "softmax_any";
    return run_steps(stream, &job.softmax, launch_any);
}

static dnnb_status run(dnnb_stream *stream, const cuda_softmax *problem)
{
    gpu_plain_softmax job = {.softmax = {.rows = problem->out->rows.size,
                                         .terms = problem->out->columns.size,
                                         .queries = problem->queries,
                                         .causal_offset = problem->causal_offset,
                                         .scale = problem->rule.scale,
                                         .backward = problem->backward,
                                         .log = problem->rule.log,
                                         .zero_masked_rows = problem->rule.zero_masked_rows}};
    return as_plain(problem, &job) ? run_plain(stream, problem, &job) : run_any(stream, problem, &job.softmax);
}

dnnb_status dnnb_cuda_softmax(dnnb_stream *stream, const cuda_softmax *problem)
{
    RETURN_ON_GPU_OF(stream, run(stream, problem));
}
