/* Softmax on oneDNN's primitives.

   oneDNN is given packed f32 rows only, a cache-sized block at a time: it drops to scalar code on most other layouts,
   and its backward pass ignores the layout of dx. Other tensors are staged. It also mistreats NaN, +inf and masked
   rows, so each block is scanned for those first, and dnnb computes such blocks itself. */
#include "onednn/primitive.h"
#include "primitives/route.h"
#include "primitives/softmax/softmax.h"
#include "support/parallel.h"

typedef struct {
    const row_job *job;
    int64_t terms;
    /* For each input and then the output: the block's rows, in the workspace, or NULL if oneDNN uses the tensor. */
    float *staged[MAX_TILE_INPUTS];
    range rows;
    int team;
    atomic_bool *special;
} block;

static bool is_backward(const row_job *job)
{
    return job->inputs == 2;
}

static const softmax_rule *rule_of(const row_job *job)
{
    return job->context;
}

static bool is_packed_f32(matrix of)
{
    return of.type == DNNB_F32 && of.rows->depth == 1 && of.columns->depth == 1 && nest_is_contiguous(of.columns) &&
           (of.rows->size == 1 || nest_stride(of.rows) == of.columns->size);
}

static bool needs_staging(const row_job *job, int operand)
{
    const bool scaled = rule_of(job)->scale != 1;
    if (operand < job->inputs)
        return !is_packed_f32(job->in[operand]) || (scaled && !is_backward(job));
    const bool blended = job->alpha != 1 || job->beta != 0 || (scaled && is_backward(job));
    return !is_packed_f32(job->out) || blended || (is_backward(job) && job->out.data == job->in[INPUT_Y].data);
}

/* oneDNN's logarithm is off by up to 4e-6, and so is every result in the row. */
static bool needs_refining(const row_job *job)
{
    return rule_of(job)->log && !is_backward(job);
}

static plane rows_from(const block *of, int operand, int64_t row)
{
    const matrix tensor = operand < of->job->inputs ? of->job->in[operand] : of->job->out;
    void *first =
        of->staged[operand] ? of->staged[operand] + (row - of->rows.begin) * of->terms : matrix_at(tensor, row, 0);
    return (plane){first, of->terms};
}

static window share_of(const block *of, int64_t task)
{
    const range rows = share(of->rows.end - of->rows.begin, of->team, task);
    return (window){of->rows.begin + rows.begin, 0, rows.end - rows.begin, of->terms};
}

/* Some rows of one operand, to be changed in place. */
static row_tile tile_of(const block *of, int operand, int64_t row, int64_t rows)
{
    const plane values = rows_from(of, operand, row);
    return (row_tile){.rows = rows, .terms = of->terms, .diagonal = of->terms, .in = {values}, .out = values};
}

/* Scans x or y for special rows. A scale becomes scale * (x - peak), which is a logsoftmax whose sums are 1. */
static void inspect(const block *of, int64_t row, int64_t rows)
{
    const row_job *job = of->job;
    const softmax_rule *rule = rule_of(job);
    const row_tile tile = tile_of(of, job->inputs - 1, row, rows);
    row_total peaks[MAX_TILE_ROWS], ones[MAX_TILE_ROWS];
    job->kernels->strict_peak(&tile, peaks);
    for (int64_t r = 0; r < rows; r++) {
        ones[r].real = 1;
        if (!isfinite(peaks[r].real) || (is_backward(job) && peaks[r].real == 0 && rule->zero_masked_rows))
            atomic_store_explicit(of->special, true, memory_order_relaxed);
    }
    if (rule->scale != 1 && !is_backward(job))
        job->kernels->softmax_normalise(&tile, &(softmax_rule){.scale = rule->scale, .log = true}, false, peaks, ones);
}

static void prepare(const void *context, int64_t task, int thread)
{
    (void)thread;
    const block *of = context;
    const window place = share_of(of, task);
    for (int i = 0; i < of->job->inputs; i++)
        if (of->staged[i])
            stage_in(of->job->kernels, of->job->in[i], place, rows_from(of, i, place.row));
    for (int64_t done = 0; done < place.rows; done += MAX_TILE_ROWS)
        inspect(of, place.row + done, min(MAX_TILE_ROWS, place.rows - done));
}

/* Normalising a row of logarithms again takes out the error that they share. */
static void refine(const block *of, int64_t row, int64_t rows)
{
    const kernel_table *kernels = of->job->kernels;
    const softmax_rule unscaled = {.scale = 1, .log = true};
    const row_tile tile = tile_of(of, of->job->inputs, row, rows);
    row_total peaks[MAX_TILE_ROWS], sums[MAX_TILE_ROWS];
    kernels->softmax_measure(&tile, &unscaled, false, peaks, sums);
    kernels->softmax_normalise(&tile, &unscaled, false, peaks, sums);
}

static void deliver(const void *context, int64_t task, int thread)
{
    (void)thread;
    const block *of = context;
    const row_job *job = of->job;
    const window place = share_of(of, task);
    for (int64_t done = 0; done < place.rows && needs_refining(job); done += MAX_TILE_ROWS)
        refine(of, place.row + done, min(MAX_TILE_ROWS, place.rows - done));
    if (of->staged[job->inputs])
        dnnb_stage_out(job->kernels, job->out, place, rows_from(of, job->inputs, place.row),
                       job->alpha * (is_backward(job) ? rule_of(job)->scale : 1), job->beta);
}

static dnnl_status_t describe_forward(dnnl_primitive_desc_t *out, dnnl_engine_t engine, const primitive_key *key,
                                      const dnnl_memory_desc_t *tensors, const_dnnl_primitive_attr_t attributes)
{
    return dnnl_softmax_forward_primitive_desc_create(
        out, engine, dnnl_forward_training, (dnnl_alg_kind_t)key->algorithm, tensors[0], tensors[0], 1, attributes);
}

static dnnl_status_t describe_backward(dnnl_primitive_desc_t *out, dnnl_engine_t engine, const primitive_key *key,
                                       const dnnl_memory_desc_t *tensors, const_dnnl_primitive_attr_t attributes)
{
    dnnl_primitive_desc_t hint = NULL;
    dnnl_status_t status = describe_forward(&hint, engine, key, tensors, attributes);
    if (status == dnnl_success)
        status = dnnl_softmax_backward_primitive_desc_create(out, engine, (dnnl_alg_kind_t)key->algorithm, tensors[0],
                                                             tensors[0], tensors[0], 1, hint, attributes);
    dnnl_primitive_desc_destroy(hint);
    return status;
}

static primitive_key key_of(const dnnb_stream *stream, const block *of)
{
    static const int forward[] = {DNNL_ARG_SRC, DNNL_ARG_DST};
    static const int backward[] = {DNNL_ARG_DIFF_DST, DNNL_ARG_DST, DNNL_ARG_DIFF_SRC};
    const row_job *job = of->job;
    primitive_key key = {.describe = is_backward(job) ? describe_backward : describe_forward,
                         .threads = dnnb_primitive_threads(stream, of->team),
                         .algorithm = rule_of(job)->log ? dnnl_softmax_log : dnnl_softmax_accurate};
    for (int i = 0; i <= job->inputs; i++)
        key.tensors[i] = (key_tensor){is_backward(job) ? backward[i] : forward[i],
                                      DNNB_F32,
                                      2,
                                      {of->rows.end - of->rows.begin, of->terms},
                                      {of->terms, 1}};
    return key;
}

static dnnb_status run_block(dnnb_stream *stream, const block *of, primitive *softmax)
{
    const row_job *job = of->job;
    *of->special = !softmax;
    if (softmax)
        dnnb_parallel_for(of->team, of->team, prepare, of);
    if (*of->special)
        return dnnb_run_rows(stream, job, of->rows);
    void *data[KEY_TENSORS] = {0};
    for (int i = 0; i <= job->inputs; i++)
        data[i] = rows_from(of, i, of->rows.begin).data;
    TRY(dnnb_primitive_run(stream, softmax, data, 1));
    if (of->staged[job->inputs] || needs_refining(job))
        dnnb_parallel_for(of->team, of->team, deliver, of);
    return DNNB_OK;
}

dnnb_status dnnb_softmax_on_onednn(dnnb_stream *stream, const row_job *job, bool *done)
{
    *done = false;
    atomic_bool special = false;
    const int64_t rows = job->in[0].rows->size;
    block next = {.job = job, .terms = job->in[0].columns->size, .special = &special};
    next.team = (int)min(dnnb_stream_team(stream, (double)rows * (double)next.terms * job->cycles_per_term), rows);
    const int64_t rows_per_thread = dnnb_cpu()->l2_bytes / 2 / (next.terms * (int64_t)sizeof(float));
    const int64_t block_rows = min(rows, next.team * rows_per_thread);

    int64_t buffers = 0;
    for (int i = 0; i <= job->inputs; i++)
        buffers += needs_staging(job, i);
    void *workspace = NULL;
    TRY(dnnb_workspace(stream, WORKSPACE_ROUTE, buffers * block_rows * next.terms * (int64_t)sizeof(float),
                       &workspace));
    for (int i = 0; i <= job->inputs; i++)
        next.staged[i] = needs_staging(job, i) ? (float *)workspace + --buffers * block_rows * next.terms : NULL;

    for (int64_t row = 0; row < rows; row += block_rows) {
        next.rows = (range){row, min(row + block_rows, rows)};
        const primitive_key key = key_of(stream, &next);
        primitive *softmax = NULL;
        TRY(dnnb_primitive_get(stream, &key, &softmax));
        if (softmax && !dnnb_route_implementation(dnnb_router(stream), &softmax->offered))
            softmax = NULL;
        if (!softmax && row == 0)
            return DNNB_OK;
        TRY(run_block(stream, &next, softmax));
    }
    *done = true;
    return DNNB_OK;
}
