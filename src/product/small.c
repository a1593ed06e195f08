/* Products of small matrices, which need no blocks and would not repay a plan. Each call of the microkernel takes many
   matrices of a batch. An operand that it cannot use where it lies is staged for all of them at once, as a single tall
   matrix. */
#include "product/small.h"

#include "product/product.h"

enum {
    /* The bf16 microkernel rounds rows of so many columns in its registers. Staging them instead takes as long as so
       many more terms. */
    MIN_ROUNDED_COLUMNS = 32,
    TERMS_FOR_ROUNDING = 3,
    /* Of the matrices that are staged together. */
    CHUNK_ELEMENTS = 4096
};

/* Cycles on Zen 5, for data in L1. They need only rank the forms. */
enum {
    CALL_CYCLES = 100,   /* to start staging an operand */
    SQUARE_CYCLES = 60,  /* to transpose a square of vectors */
    TILE_CYCLES = 12,    /* to start and end a tile of the microkernel */
    LATENCY_CYCLES = 4,  /* from one term of a sum to the next */
    DOT_END_CYCLES = 3,  /* to add up a vector's lanes and update one element of c */
    DOT_CALL_CYCLES = 40 /* dots take one matrix at a time */
};

/* So few products of bytes are exact in f64, where they can be scaled as they are stored. */
static arithmetic small_arithmetic(const product *problem)
{
    const arithmetic usual = dnnb_product_arithmetic(problem);
    return usual == IN_S64 && product_is_of_bytes(problem) ? IN_F64 : usual;
}

static bool has_narrow_microkernel(const product *problem, dnnb_math math)
{
    const factor_types types = types_of(problem, math, false, false);
    const microkernel *candidates[WORD_KINDS];
    const int count = dnnb_candidate_microkernels(&types, candidates);
    return count > 1 || candidates[0]->terms_per_word > 1;
}

const microkernel *dnnb_small_microkernel(const product *problem, dnnb_math math)
{
    const int64_t m = problem->c.rows.size, n = problem->c.columns.size, k = problem->a.columns.size;
    if (!is_small_product(m, n, k))
        return NULL;
    const arithmetic kind = small_arithmetic(problem);
    const int64_t rounding = problem->c.type == DNNB_BF16 && n >= MIN_ROUNDED_COLUMNS ? TERMS_FOR_ROUNDING : 0;
    if (kind == IN_S64 || !product_has_all_terms(problem) || problem->output_kernel ||
        (m * n * (k + rounding) > MAX_NARROW_WORK && has_narrow_microkernel(problem, math)))
        return NULL;
    return dnnb_microkernel((operand_kind)kind);
}

/* How the microkernel goes through the matrices. */
typedef struct {
    bool swapped; /* it computes c' = b' * a' */
    bool dots;    /* its vectors run along the sum, and it takes b transposed */
    bool stages_a, stages_b, stages_c;
    bool flips_a;   /* a is staged as it lies, in columns, since outer products read it with any strides */
    int64_t cycles; /* for each product */
} small_form;

static bool is_strided(matrix of)
{
    return of.rows->depth == 1 && of.columns->depth == 1;
}

static bool is_plane(matrix of, dnnb_dtype type)
{
    return of.type == type && is_strided(of) && nest_is_contiguous(of.columns);
}

static int64_t vectors_for(const kernel_table *kernels, int64_t count)
{
    return (count + kernels->lanes - 1) >> __builtin_ctzll((unsigned long long)kernels->lanes);
}

static int64_t staging_cycles(const kernel_table *kernels, matrix of, bool is_alone)
{
    const int64_t rows = of.rows->size, columns = of.columns->size, call = is_alone ? CALL_CYCLES : 0;
    if (nest_is_contiguous(of.columns) && nest_stride(of.rows) == columns) /* staged as one long row */
        return call + 2 * vectors_for(kernels, rows * columns);
    if (nest_is_contiguous(of.columns))
        return call + 2 * rows * vectors_for(kernels, columns);
    if (nest_stride(of.rows) == 1 && is_alone)
        return call + SQUARE_CYCLES * vectors_for(kernels, rows) * vectors_for(kernels, columns);
    if (nest_stride(of.rows) == 1)
        return CALL_CYCLES / 2 + SQUARE_CYCLES * vectors_for(kernels, rows) * vectors_for(kernels, columns);
    return call + rows * (columns + TILE_CYCLES);
}

static inline factors factors_in_form(const product *problem, bool swapped, bool dots)
{
    const matrix a = {problem->a.data, problem->a.type, &problem->a.rows, &problem->a.columns};
    const matrix b = {problem->b.data, problem->b.type, &problem->b.rows, &problem->b.columns};
    const matrix c = {problem->c.data, problem->c.type, &problem->c.rows, &problem->c.columns};
    if (swapped)
        return (factors){transposed(b), dots ? a : transposed(a), transposed(c)};
    return (factors){a, dots ? transposed(b) : b, c};
}

/* Replaces *best with this form if that is faster. */
static inline void try_form(const product *problem, const microkernel *kernel, bool swapped, bool dots,
                            small_form *best)
{
    const kernel_table *kernels = kernel->sums;
    const factors of = factors_in_form(problem, swapped, dots);
    const int64_t m = of.c.rows->size, n = of.c.columns->size, k = of.a.columns->size;
    small_form form = {.swapped = swapped, .dots = dots, .stages_b = !is_plane(of.b, kernels->type)};
    if (dots) {
        form.stages_a = !is_plane(of.a, converts_terms(kernel, of.a.type) ? of.a.type : kernels->type);
        form.stages_c = of.c.type != kernels->type || !is_strided(of.c);
        form.cycles = DOT_CALL_CYCLES + align_up(m, n == 1 ? 8 : 4) * n * (vectors_for(kernels, k) + DOT_END_CYCLES);
    } else {
        form.stages_a = of.a.type != kernels->type || !is_strided(of.a);
        form.flips_a = form.stages_a && !nest_is_contiguous(of.a.columns) && nest_is_contiguous(of.a.rows);
        form.stages_c = !is_plane(of.c, kernels->type);
        const int64_t vectors = m * vectors_for(kernels, n);
        form.cycles = TILE_CYCLES + vectors + k * max(vectors / 2 + m / 4, LATENCY_CYCLES);
    }
    /* An epilogue comes between the sums and the old c, and wants rows of c. */
    form.stages_c |= problem->epilogue && problem->beta != 0;
    const bool is_alone = problem->c.batch.size == 1;
    if (problem->epilogue && swapped && n > 1)
        form.cycles += 2 * staging_cycles(kernels, of.c, is_alone);
    form.cycles += form.stages_a ? staging_cycles(kernels, form.flips_a ? transposed(of.a) : of.a, is_alone) : 0;
    form.cycles += form.stages_b ? staging_cycles(kernels, of.b, is_alone) : 0;
    form.cycles += form.stages_c ? staging_cycles(kernels, of.c, is_alone) : 0;
    if (form.cycles < best->cycles)
        *best = form;
}

static small_form choose_form(const product *problem, const microkernel *kernel)
{
    small_form best = {.cycles = INT64_MAX};
    try_form(problem, kernel, false, false, &best);
    if (problem->c.batch.size == 1 && best.cycles < CALL_CYCLES) /* looking further would take longer */
        return best;
    try_form(problem, kernel, true, false, &best);
    if (2 * problem->a.columns.size > kernel->sums->lanes) {
        try_form(problem, kernel, false, true, &best);
        try_form(problem, kernel, true, true, &best);
    }
    return best;
}

/* One of the three, in the chosen form. */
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
    bool swapped, dots, flips_a;
    stack a, b, c;
    int64_t chunk, tasks; /* a chunk is so many matrices */
    char *scratch;
    int64_t thread_bytes;
} small_run;

/* Where the microkernel finds some matrices. */
typedef struct {
    void *data;
    dnnb_dtype type;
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

static inline strided_batch locate(const small_run *run, const stack *of, range batches, char *scratch)
{
    const matrix first = of->first;
    if (of->is_staged)
        return (strided_batch){.data = scratch + of->buffer,
                               .type = run->kernel->sums->type,
                               .row_stride = first.columns->size,
                               .column_stride = 1,
                               .batch_stride = first.rows->size * first.columns->size};
    return (strided_batch){.data = advance(first.data, nest_offset(of->batch, batches.begin), first.type),
                           .type = first.type,
                           .row_stride = nest_stride(first.rows),
                           .column_stride = nest_stride(first.columns),
                           .batch_stride = nest_stride(of->batch)};
}

static void *matrix_of(strided_batch all, int64_t number)
{
    return advance(all.data, number * all.batch_stride, all.type);
}

static inline void multiply(const small_run *run, int64_t count, strided_batch a, strided_batch b, strided_batch c)
{
    const int64_t m = run->c.first.rows->size, n = run->c.first.columns->size, k = run->problem->a.columns.size;
    const double alpha = run->problem->alpha, beta = run->c.is_staged ? 0 : run->problem->beta;
    if (!run->dots) {
        const int64_t a_row_stride = run->flips_a ? a.column_stride : a.row_stride;
        const int64_t a_term_stride = run->flips_a ? a.row_stride : a.column_stride;
        const block_product first = {.m = m,
                                     .n = n,
                                     .k = k,
                                     .a = {a.data, a_row_stride, a_term_stride},
                                     .b = as_panels(run->kernel->sums, (plane){b.data, b.row_stride}),
                                     .c = {c.data, c.row_stride},
                                     .alpha = alpha,
                                     .beta = beta};
        run->kernel->multiply_batch(&first, &(block_batch){count, a.batch_stride, b.batch_stride, c.batch_stride});
        return;
    }
    for (int64_t i = 0; i < count; i++)
        run->kernel->multiply_dots(&(block_dots){.m = m,
                                                 .n = n,
                                                 .k = k,
                                                 .a = {matrix_of(a, i), a.row_stride},
                                                 .a_type = a.type,
                                                 .b = {matrix_of(b, i), b.row_stride},
                                                 .c = matrix_of(c, i),
                                                 .c_row_stride = c.row_stride,
                                                 .c_column_stride = c.column_stride,
                                                 .alpha = alpha,
                                                 .beta = beta});
}

static void apply_epilogue(const small_run *run, range batches, strided_batch sums)
{
    const int64_t columns = run->problem->c.columns.size;
    const int64_t column_stride = run->swapped ? sums.row_stride : sums.column_stride;
    for (int64_t i = 0; i < length(batches); i++)
        dnnb_apply_epilogue(run->problem,
                            &(dnnb_block){.data = matrix_of(sums, i),
                                          .type = sums.type,
                                          .batch = batches.begin + i,
                                          .rows = run->problem->c.rows.size,
                                          .columns = columns,
                                          .row_stride = run->swapped ? sums.column_stride : sums.row_stride,
                                          .column_stride = columns > 1 ? column_stride : 1});
}

static void multiply_chunk(const small_run *run, range batches, char *scratch)
{
    const kernel_table *kernels = run->kernel->sums;
    const strided_batch a = locate(run, &run->a, batches, scratch), b = locate(run, &run->b, batches, scratch);
    const strided_batch c = locate(run, &run->c, batches, scratch);
    if (run->a.is_staged)
        stage_in(kernels, stacked_matrix(&run->a), stacked_window(&run->a, batches), (plane){a.data, a.row_stride});
    if (run->b.is_staged)
        stage_in(kernels, stacked_matrix(&run->b), stacked_window(&run->b, batches), (plane){b.data, b.row_stride});
    multiply(run, length(batches), a, b, c);
    if (run->problem->epilogue)
        apply_epilogue(run, batches, c);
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

static inline void set_stack(small_run *run, stack *of, matrix first, const nest *batch, bool is_staged)
{
    of->first = first;
    of->batch = batch;
    of->is_staged = is_staged;
    if (!is_staged)
        return;
    dnnb_nest_join(&of->stacked_rows, batch, first.rows);
    of->buffer = run->thread_bytes;
    run->thread_bytes += buffer_bytes(run->kernel->sums, run->chunk * first.rows->size * first.columns->size);
}

dnnb_status dnnb_product_small(dnnb_stream *stream, const product *problem, const microkernel *kernel)
{
    const int64_t m = problem->c.rows.size, n = problem->c.columns.size, k = problem->a.columns.size;
    const int64_t batch = problem->c.batch.size;
    const small_form form = choose_form(problem, kernel);
    small_run run;
    run.problem = problem;
    run.kernel = kernel;
    run.swapped = form.swapped;
    run.dots = form.dots;
    run.flips_a = form.flips_a;
    run.chunk = batch == 1 ? 1 : clamp(CHUNK_ELEMENTS / (m * k + k * n + m * n), 1, batch);
    run.thread_bytes = 0;

    const factors first = factors_in_form(problem, form.swapped, form.dots);
    set_stack(&run, &run.a, form.flips_a ? transposed(first.a) : first.a,
              form.swapped ? &problem->b.batch : &problem->a.batch, form.stages_a);
    set_stack(&run, &run.b, first.b, form.swapped ? &problem->a.batch : &problem->b.batch, form.stages_b);
    set_stack(&run, &run.c, first.c, &problem->c.batch, form.stages_c);
    run.thread_bytes = thread_spacing(run.thread_bytes);

    const double cycles = (double)batch * (double)form.cycles;
    const int team = batch == 1 ? 1 : (int)min(dnnb_stream_team(stream, cycles), batch);
    void *scratch = NULL;
    TRY(dnnb_workspace(stream, WORKSPACE_KERNEL, max(team * run.thread_bytes, 1), &scratch));
    stream->own_kernel = "gemm_small";
    if (batch == 1) {
        multiply_chunk(&run, (range){0, 1}, scratch);
        return DNNB_OK;
    }
    run.scratch = scratch;
    run.tasks = dnnb_product_tasks(team, batch, cycles);
    dnnb_parallel_for(stream, team, run.tasks, run_task, &run);
    return DNNB_OK;
}
