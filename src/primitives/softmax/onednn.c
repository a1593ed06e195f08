/* Softmax on oneDNN's primitives.

   oneDNN is given packed f32 rows only, a cache-sized block at a time: it drops to scalar code on most other layouts,
   and its backward pass ignores the layout of dx. Other tensors are staged. It also mistreats NaN, +inf and masked
   rows, so each block is scanned for those first, and dnnb computes such blocks itself. */
#include "kernels/rows.h"
#include "onednn/primitive.h"
#include "onednn/route.h"
#include "primitives/softmax/softmax.h"

typedef struct {
    const row_job *job;
    const softmax_rule *rule;
    bool backward;
    int64_t terms;
    /* For each operand: the block's rows, in the workspace, or NULL if oneDNN uses the tensor. */
    float *staged[MAX_TILE_INPUTS];
    range rows;
    int team;
    atomic_bool *has_special_rows;
} row_block;

static bool is_packed_f32(matrix of)
{
    return of.type == DNNB_F32 && of.rows->depth == 1 && of.columns->depth == 1 && nest_is_contiguous(of.columns) &&
           (of.rows->size == 1 || nest_stride(of.rows) == of.columns->size);
}

/* The scale goes into x on its way in, or into dx on its way out. oneDNN never works in place: it can overwrite y too
   soon, and if it failed there would be nothing to start again from. */
static bool needs_staging(const row_block *block, int tensor)
{
    const row_job *job = block->job;
    const bool scaled = block->rule->scale != 1;
    if (!is_packed_f32(operand_of(job, tensor)))
        return true;
    if (tensor < job->inputs)
        return scaled && !block->backward;
    for (int i = 0; i < job->inputs; i++)
        if (job->out.data == job->in[i].data)
            return true;
    return (scaled && block->backward) || job->alpha != 1 || job->beta != 0;
}

/* oneDNN's logarithm is off by up to 4e-6, and so is every result in the row. */
static bool needs_refining(const row_block *block)
{
    return block->rule->log && !block->backward;
}

static plane rows_from(const row_block *block, int tensor, int64_t row)
{
    if (!block->staged[tensor])
        return (plane){matrix_at(operand_of(block->job, tensor), row, 0), block->terms};
    return (plane){block->staged[tensor] + (row - block->rows.begin) * block->terms, block->terms};
}

static window share_of(const row_block *block, int64_t task)
{
    const range rows = share(length(block->rows), block->team, task);
    return (window){block->rows.begin + rows.begin, 0, length(rows), block->terms};
}

/* Some rows of one operand, to be changed in place. */
static row_tile tile_of(const row_block *block, int tensor, int64_t row, int64_t rows)
{
    const plane values = rows_from(block, tensor, row);
    return (row_tile){.rows = rows, .terms = block->terms, .diagonal = block->terms, .in = {values}, .out = values};
}

/* Scans x or y for special rows. A scale becomes scale * (x - peak), which is a logsoftmax whose sums are 1. */
static void scan(const row_block *block, int64_t row, int64_t rows)
{
    const kernel_table *kernels = block->job->kernels;
    const softmax_rule *rule = block->rule;
    const row_tile tile = tile_of(block, block->backward ? INPUT_Y : INPUT_X, row, rows);
    row_total peaks[MAX_TILE_ROWS], ones[MAX_TILE_ROWS];
    kernels->rows->strict_peak(&tile, peaks);
    for (int64_t r = 0; r < rows; r++) {
        ones[r].real = 1;
        if (!isfinite(peaks[r].real) || (block->backward && peaks[r].real == 0 && rule->zero_masked_rows))
            atomic_store_explicit(block->has_special_rows, true, memory_order_relaxed);
    }
    if (rule->scale != 1 && !block->backward)
        kernels->rows->softmax_normalise(&tile, &(softmax_rule){.scale = rule->scale, .log = true}, false, peaks, ones);
}

static void prepare(const void *context, int64_t task, int thread)
{
    (void)thread;
    const row_block *block = context;
    const row_job *job = block->job;
    const window place = share_of(block, task);
    for (int i = 0; i < job->inputs; i++)
        if (block->staged[i])
            stage_in(job->kernels, job->in[i], place, rows_from(block, i, place.row));
    for (int64_t done = 0; done < place.rows; done += MAX_TILE_ROWS)
        scan(block, place.row + done, min(MAX_TILE_ROWS, place.rows - done));
}

/* Normalising a row of logarithms again takes out the error that they share. */
static void refine(const row_block *block, int64_t row, int64_t rows)
{
    const kernel_table *kernels = block->job->kernels;
    const softmax_rule unscaled = {.scale = 1, .log = true};
    const row_tile tile = tile_of(block, block->job->inputs, row, rows);
    row_total peaks[MAX_TILE_ROWS], sums[MAX_TILE_ROWS];
    kernels->rows->softmax_measure(&tile, &unscaled, false, peaks, sums);
    kernels->rows->softmax_normalise(&tile, &unscaled, false, peaks, sums);
}

static void write_back(const void *context, int64_t task, int thread)
{
    (void)thread;
    const row_block *block = context;
    const row_job *job = block->job;
    const window place = share_of(block, task);
    for (int64_t done = 0; done < place.rows && needs_refining(block); done += MAX_TILE_ROWS)
        refine(block, place.row + done, min(MAX_TILE_ROWS, place.rows - done));
    if (block->staged[job->inputs])
        dnnb_stage_out(job->kernels, job->out, place, rows_from(block, job->inputs, place.row),
                       job->alpha * (block->backward ? block->rule->scale : 1), job->beta);
}

static dnnl_status_t describe_forward(dnnl_primitive_desc_t *out, dnnl_engine_t engine, const primitive_key *key,
                                      const dnnl_memory_desc_t *tensors, const_dnnl_primitive_attr_t attributes)
{
    const dnnl_alg_kind_t algorithm = (dnnl_alg_kind_t)key->settings.algorithm;
    return dnnl_softmax_forward_primitive_desc_create(out, engine, dnnl_forward_training, algorithm, tensors[0],
                                                      tensors[0], 1, attributes);
}

static dnnl_status_t describe_backward(dnnl_primitive_desc_t *out, dnnl_engine_t engine, const primitive_key *key,
                                       const dnnl_memory_desc_t *tensors, const_dnnl_primitive_attr_t attributes)
{
    const dnnl_alg_kind_t algorithm = (dnnl_alg_kind_t)key->settings.algorithm;
    dnnl_primitive_desc_t hint = NULL;
    dnnl_status_t status = describe_forward(&hint, engine, key, tensors, attributes);
    if (status == dnnl_success)
        status = dnnl_softmax_backward_primitive_desc_create(out, engine, algorithm, tensors[0], tensors[0], tensors[0],
                                                             1, hint, attributes);
    dnnl_primitive_desc_destroy(hint);
    return status;
}

static void add_rows(primitive_key *key, int name, const row_block *block)
{
    key_add(key, &(key_tensor){.argument = name,
                               .type = DNNB_F32,
                               .rank = 2,
                               .dims = {length(block->rows), block->terms},
                               .strides = {block->terms, 1}});
}

/* *out is NULL if oneDNN has no fit primitive. */
static dnnb_status find_primitive(dnnb_stream *stream, const row_block *block, primitive **out)
{
    primitive_key key;
    key_init(&key, &(key_settings){.describe = block->backward ? describe_backward : describe_forward,
                                   .threads = dnnb_primitive_threads(stream, block->team),
                                   .algorithm = block->rule->log ? dnnl_softmax_log : dnnl_softmax_accurate});
    add_rows(&key, block->backward ? DNNL_ARG_DIFF_DST : DNNL_ARG_SRC, block);
    add_rows(&key, DNNL_ARG_DST, block);
    if (block->backward)
        add_rows(&key, DNNL_ARG_DIFF_SRC, block);
    TRY(dnnb_primitive_get(stream, &key, out));
    if (*out && !dnnb_route_implementation(dnnb_router(stream), &(*out)->offered))
        *out = NULL;
    return DNNB_OK;
}

static dnnb_status run_block(dnnb_stream *stream, const row_block *block, primitive *softmax)
{
    const row_job *job = block->job;
    *block->has_special_rows = false;
    if (softmax)
        dnnb_parallel_for(stream, block->team, block->team, prepare, block);
    if (!softmax || *block->has_special_rows)
        return dnnb_run_rows(stream, job, block->rows);
    void *data[MAX_TILE_INPUTS] = {0};
    for (int i = 0; i < operand_count(job); i++)
        data[i] = rows_from(block, i, block->rows.begin).data;
    bool ran = false;
    TRY(dnnb_primitive_run(stream, softmax, data, 1, &ran));
    if (!ran)
        return dnnb_run_rows(stream, job, block->rows);
    if (block->staged[job->inputs] || needs_refining(block))
        dnnb_parallel_for(stream, block->team, block->team, write_back, block);
    return DNNB_OK;
}

static dnnb_status allocate_staging(dnnb_stream *stream, row_block *block, int64_t rows)
{
    const int operands = operand_count(block->job);
    const int64_t elements = rows * block->terms;
    int64_t buffers = 0;
    for (int i = 0; i < operands; i++)
        buffers += needs_staging(block, i);
    void *workspace = NULL;
    TRY(dnnb_workspace_array(stream, WORKSPACE_ROUTE, buffers * elements, sizeof(float), &workspace));
    float *next = workspace;
    for (int i = 0; i < operands; i++)
        if (needs_staging(block, i)) {
            block->staged[i] = next;
            next += elements;
        }
    return DNNB_OK;
}

dnnb_status dnnb_softmax_on_onednn(dnnb_stream *stream, const row_job *job, bool backward, bool *done)
{
    *done = false;
    atomic_bool has_special_rows = false;
    const int64_t rows = job->in[0].rows->size, terms = job->in[0].columns->size;
    const int team = dnnb_stream_team(stream, (double)rows * (double)terms * job->cycles_per_term);
    row_block block = {.job = job,
                       .rule = job->context,
                       .backward = backward,
                       .terms = terms,
                       .team = (int)min(team, rows),
                       .has_special_rows = &has_special_rows};
    const int64_t rows_per_thread = dnnb_cpu()->l2_bytes / 2 / (terms * (int64_t)sizeof(float));
    const int64_t block_rows = min(rows, block.team * rows_per_thread);
    TRY(allocate_staging(stream, &block, block_rows));

    for (int64_t row = 0; row < rows; row += block_rows) {
        block.rows = (range){row, min(row + block_rows, rows)};
        primitive *softmax = NULL;
        TRY(find_primitive(stream, &block, &softmax));
        if (!softmax && row == 0)
            return DNNB_OK;
        TRY(run_block(stream, &block, softmax));
    }
    *done = true;
    return DNNB_OK;
}
