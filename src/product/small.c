/* Products of small matrices, which need no blocks and would not repay a plan. Each call of the microkernel takes many
   matrices of a batch. An operand that it cannot use where it lies is staged for all of them at once, as a single tall
   matrix. */
#include "product/product.h"

enum {
    /* At 32 cubed, planning a product takes about half as long as computing it. */
    MAX_SIDE = 32,
    /* With more multiply-adds, the bf16 and int8 microkernels gain more than their plan and their packing cost. */
    MAX_NARROW_WORK = 24 * 24 * 24,
    /* Of the three operands together, so that they stay in L1. */
    CHUNK_ELEMENTS = 4096,
    TASKS_PER_THREAD = 4
};

/* To start and end a tile of the microkernel. */
static const double TILE_CYCLES = 12;

/* So few products of bytes are exact in f64, where they can be scaled as they are stored. */
static arithmetic small_arithmetic(const product *problem)
{
    const arithmetic usual = dnnb_product_arithmetic(problem);
    return usual == IN_S64 && product_is_of_bytes(problem) ? IN_F64 : usual;
}

static bool has_narrow_microkernel(const product *problem)
{
    const factor_types types = types_of(problem, DNNB_MATH_DEFAULT, false, false);
    const microkernel *candidates[WORD_KINDS];
    const int count = dnnb_candidate_microkernels(&types, candidates);
    return count > 1 || candidates[0]->terms_per_word > 1;
}

bool dnnb_product_is_small(const product *problem)
{
    const int64_t m = problem->c.rows.size, n = problem->c.columns.size, k = problem->a.columns.size;
    if (max(max(m, n), k) > MAX_SIDE || !product_has_all_terms(problem) || product_edits_sums(problem))
        return false;
    return small_arithmetic(problem) != IN_S64 && !(m * n * k > MAX_NARROW_WORK && has_narrow_microkernel(problem));
}

/* One of the three, after any swap. */
typedef struct {
    matrix first;
    const nest *batch;
    bool is_staged;
    nest stacked_rows; /* if so, the rows of all its matrices */
    int64_t buffer;    /* and where they go in a thread's scratch */
} stack;

typedef struct {
    const product *problem;
    const microkernel *kernel;
    stack a, b, c;
    int64_t chunk, tasks; /* a chunk is so many matrices */
    char *scratch;
    int64_t thread_bytes;
} small_run;

/* Where the microkernel finds some matrices. */
typedef struct {
    void *data;
    int64_t row_stride, column_stride, batch_stride;
} strided_batch;

static window stacked_window(const stack *of, range batches)
{
    const int64_t rows = of->first.rows->size;
    return (window){batches.begin * rows, 0, length(batches) * rows, of->first.columns->size};
}

static matrix stacked_matrix(const stack *of)
{
    return (matrix){of->first.data, of->first.type, &of->stacked_rows, of->first.columns};
}

static inline strided_batch locate(const stack *of, range batches, char *scratch)
{
    const matrix first = of->first;
    if (of->is_staged)
        return (strided_batch){.data = scratch + of->buffer,
                               .row_stride = first.columns->size,
                               .column_stride = 1,
                               .batch_stride = first.rows->size * first.columns->size};
    return (strided_batch){.data = advance(first.data, nest_offset(of->batch, batches.begin), first.type),
                           .row_stride = nest_stride(first.rows),
                           .column_stride = nest_stride(first.columns),
                           .batch_stride = nest_stride(of->batch)};
}

static void multiply_chunk(const small_run *run, range batches, char *scratch)
{
    const kernel_table *kernels = run->kernel->sums;
    const strided_batch a = locate(&run->a, batches, scratch), b = locate(&run->b, batches, scratch);
    const strided_batch c = locate(&run->c, batches, scratch);
    if (run->a.is_staged)
        stage_in(kernels, stacked_matrix(&run->a), stacked_window(&run->a, batches), (plane){a.data, a.row_stride});
    if (run->b.is_staged)
        stage_in(kernels, stacked_matrix(&run->b), stacked_window(&run->b, batches), (plane){b.data, b.row_stride});
    const block_product first = {.m = run->c.first.rows->size,
                                 .n = run->c.first.columns->size,
                                 .k = run->a.first.columns->size,
                                 .a = {a.data, a.row_stride, a.column_stride},
                                 .b = as_panels(kernels, (plane){b.data, b.row_stride}),
                                 .c = {c.data, c.row_stride},
                                 .alpha = run->problem->alpha,
                                 .beta = run->c.is_staged ? 0 : run->problem->beta};
    run->kernel->multiply_batch(&first,
                                &(block_batch){length(batches), a.batch_stride, b.batch_stride, c.batch_stride});
    if (run->c.is_staged)
        dnnb_stage_out(kernels, stacked_matrix(&run->c), stacked_window(&run->c, batches),
                       (plane){c.data, c.row_stride}, 1, run->problem->beta);
}

/* Matrices that are used in place must be evenly spaced. */
static int64_t within_run(const stack *of, int64_t first, int64_t count)
{
    return of->is_staged ? count : min(count, nest_rest_of_run(of->batch, first));
}

static void run_task(const void *context, int64_t task, int thread)
{
    const small_run *run = context;
    const range batches = share(run->c.batch->size, run->tasks, task);
    int64_t first = batches.begin;
    while (first < batches.end) {
        int64_t count = min(run->chunk, batches.end - first);
        count = within_run(&run->a, first, within_run(&run->b, first, within_run(&run->c, first, count)));
        multiply_chunk(run, (range){first, first + count}, run->scratch + thread * run->thread_bytes);
        first += count;
    }
}

/* Only a may have any strides. The others' vectors run along their rows. */
static bool must_stage(const kernel_table *kernels, matrix of, bool has_any_strides)
{
    return of.type != kernels->type || of.rows->depth > 1 || of.columns->depth > 1 ||
           !(has_any_strides || nest_is_contiguous(of.columns));
}

static int staged_count(const kernel_table *kernels, factors of)
{
    return must_stage(kernels, of.a, true) + must_stage(kernels, of.b, false) + must_stage(kernels, of.c, false);
}

static inline void set_stack(small_run *run, stack *of, matrix first, const nest *batch)
{
    const kernel_table *kernels = run->kernel->sums;
    of->first = first;
    of->batch = batch;
    of->is_staged = must_stage(kernels, first, of == &run->a);
    if (!of->is_staged)
        return;
    dnnb_nest_join(&of->stacked_rows, batch, first.rows);
    of->buffer = run->thread_bytes;
    run->thread_bytes += buffer_bytes(kernels, run->chunk * first.rows->size * first.columns->size);
}

dnnb_status dnnb_product_small(dnnb_stream *stream, const product *problem)
{
    const int64_t m = problem->c.rows.size, n = problem->c.columns.size, k = problem->a.columns.size;
    const int64_t batch = problem->c.batch.size;
    small_run run;
    run.problem = problem;
    run.kernel = dnnb_microkernel((operand_kind)small_arithmetic(problem));
    run.chunk = batch == 1 ? 1 : min(batch, CHUNK_ELEMENTS / (m * k + k * n + m * n));
    run.thread_bytes = 0;

    const kernel_table *kernels = run.kernel->sums;
    const int staged = staged_count(kernels, factors_of(problem, 0, false));
    const bool swapped = staged > 0 && staged_count(kernels, factors_of(problem, 0, true)) < staged;
    const factors first = factors_of(problem, 0, swapped);
    set_stack(&run, &run.a, first.a, swapped ? &problem->b.batch : &problem->a.batch);
    set_stack(&run, &run.b, first.b, swapped ? &problem->a.batch : &problem->b.batch);
    set_stack(&run, &run.c, first.c, &problem->c.batch);
    run.thread_bytes = thread_spacing(run.thread_bytes);

    int team = 1;
    if (batch > 1) {
        const double vector_steps = (double)(m * k * ceil_div(n, kernels->lanes));
        team = (int)min(dnnb_stream_team(stream, (double)batch * (vector_steps + TILE_CYCLES)), batch);
    }
    run.tasks = team == 1 ? 1 : min(batch, (int64_t)TASKS_PER_THREAD * team);
    void *scratch = NULL;
    TRY(dnnb_workspace(stream, WORKSPACE_KERNEL, max(team * run.thread_bytes, 1), &scratch));
    run.scratch = scratch;
    stream->own_kernel = "gemm_small";
    dnnb_parallel_for(stream, team, run.tasks, run_task, &run);
    return DNNB_OK;
}
