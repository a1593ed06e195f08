#include "cuda/blocks.h"

#include "cuda/backend.h"
#include "cuda/cublas.h"
#include "cuda/views.h"

/* A block this large has sides of thousands, so staging it takes a small part of the time that multiplying it does. */
enum { MAX_STAGED_BYTES = 128 << 20 };
/* A side is cut at multiples of this, so that all its blocks are aligned as its first is. */
enum { BLOCK_GRAIN = 256 };

/* The indices of a product. */
enum { BATCH, M, N, K, SIDES };
enum { A, B, C, OPERANDS };

typedef struct {
    const view *callers;
    int sides[INDICES]; /* that its batch, rows and columns run along */
    bool is_staged;
    dnnb_dtype staged_type;
    void *staged;
    int64_t staged_origin[INDICES]; /* of the block that is there; -1 before the first */
} operand;

typedef struct {
    const cuda_product *problem;
    block_multiplier *multiply;
    operand operands[OPERANDS];
    int64_t sizes[SIDES], block[SIDES];
} blocking;

/* A staged block keeps the direction in which the caller's elements lie closest, so staging never transposes. */
static int line_side(const operand *of)
{
    return of->sides[is_column_major(of->callers) ? INDEX_ROW : INDEX_COLUMN];
}

static int lines_side(const operand *of)
{
    return of->sides[is_column_major(of->callers) ? INDEX_COLUMN : INDEX_ROW];
}

static int64_t padded_line(const operand *of, int64_t length)
{
    return align_up(length, vector_terms(of->staged_type));
}

/* In f64, since an expanded tensor may have more bytes than 63 bits can count. */
static double staged_bytes(const operand *of, const int64_t *block)
{
    if (!of->is_staged)
        return 0;
    return (double)block[BATCH] * (double)block[lines_side(of)] * (double)padded_line(of, block[line_side(of)]) *
           (double)dtype_bytes(of->staged_type);
}

static void halve_block(const operand *of, int64_t *block)
{
    const int rows = of->sides[INDEX_ROW], columns = of->sides[INDEX_COLUMN];
    const int longer = block[rows] > block[columns] ? rows : columns;
    if (block[BATCH] > 1)
        block[BATCH] = ceil_div(block[BATCH], 2);
    else
        block[longer] = round_up(ceil_div(block[longer], 2), BLOCK_GRAIN);
}

/* c comes last, since it must be staged if the sum is cut. Its own blocks never cut the sum. */
static void choose_block(blocking *plan)
{
    for (int side = 0; side < SIDES; side++)
        plan->block[side] = min(plan->sizes[side], side == BATCH ? MAX_CUBLAS_BATCH : MAX_CUBLAS_SIDE);
    for (int i = 0; i < OPERANDS; i++) {
        operand *each = &plan->operands[i];
        each->is_staged |= i == C && plan->block[K] < plan->sizes[K];
        while (staged_bytes(each, plan->block) > MAX_STAGED_BYTES)
            halve_block(each, plan->block);
    }
}

static dnnb_status reserve(dnnb_stream *stream, blocking *plan)
{
    int64_t offsets[OPERANDS], bytes = 0;
    for (int i = 0; i < OPERANDS; i++) {
        offsets[i] = bytes;
        bytes += align_up((int64_t)staged_bytes(&plan->operands[i], plan->block), CUDA_ALIGNMENT);
    }
    void *workspace = NULL;
    TRY(dnnb_workspace(stream, WORKSPACE_ROUTE, bytes, &workspace));
    for (int i = 0; i < OPERANDS; i++)
        plan->operands[i].staged = advance(workspace, offsets[i], DNNB_U8);
    return DNNB_OK;
}

/* The part of a product that a step works on. */
typedef struct {
    int64_t origin[SIDES], sizes[SIDES];
} box;

/* The operand's part of the box, where cuBLAS finds it. */
static void view_block(const operand *of, const box *at, view *out)
{
    const view *callers = of->callers;
    int64_t strides[SIDES] = {0};
    if (of->is_staged) {
        strides[line_side(of)] = 1;
        strides[lines_side(of)] = padded_line(of, at->sizes[line_side(of)]);
        strides[BATCH] = strides[lines_side(of)] * at->sizes[lines_side(of)];
        out->type = of->staged_type;
        out->data = of->staged;
    } else {
        strides[BATCH] = nest_stride(&callers->batch);
        strides[of->sides[INDEX_ROW]] = nest_stride(&callers->rows);
        strides[of->sides[INDEX_COLUMN]] = nest_stride(&callers->columns);
        out->type = callers->type;
        out->data = matrix_at(view_matrix(callers, at->origin[BATCH]), at->origin[of->sides[INDEX_ROW]],
                              at->origin[of->sides[INDEX_COLUMN]]);
    }
    nest *indices[INDICES] = {[INDEX_BATCH] = &out->batch, [INDEX_ROW] = &out->rows, [INDEX_COLUMN] = &out->columns};
    for (int index = 0; index < INDICES; index++)
        nest_init_single(indices[index], at->sizes[of->sides[index]], strides[of->sides[index]]);
}

/* Copies a factor's block in, or blends the staged sums out. The kernel's rows are the block's lines. */
static dnnb_status stage(const dnnb_stream *stream, const blocking *plan, int which, const box *at, const view *block)
{
    const operand *of = &plan->operands[which];
    const bool is_result = which == C, transpose = is_column_major(of->callers);
    gpu_stage job = {.alpha = is_result ? plan->problem->alpha : 1,
                     .beta = is_result ? plan->problem->beta : 0,
                     .in_f64 = plan->problem->in_f64};
    dnnb_gpu_view(&job.from, is_result ? block : of->callers, transpose);
    dnnb_gpu_view(&job.to, is_result ? of->callers : block, transpose);
    const int sides[INDICES] = {[INDEX_BATCH] = BATCH, [INDEX_ROW] = lines_side(of), [INDEX_COLUMN] = line_side(of)};
    for (int index = 0; index < INDICES; index++) {
        job.sizes[index] = at->sizes[sides[index]];
        (is_result ? job.to_origin : job.from_origin)[index] = at->origin[sides[index]];
    }
    job.teams.lanes_log2 = (int)min(ceil_log2(ceil_div(job.sizes[INDEX_COLUMN], STAGE_TERMS)), SMALL_BLOCK_LOG2);
    job.teams.rows_log2 = SMALL_BLOCK_LOG2 - job.teams.lanes_log2;
    return dnnb_cuda_status(dnnb_gpu_stage(&job, cuda_of(stream)->stream), "launch a copy");
}

static dnnb_status fetch_factor(const dnnb_stream *stream, blocking *plan, int which, const box *at, view *block)
{
    operand *of = &plan->operands[which];
    view_block(of, at, block);
    bool is_there = true;
    for (int index = 0; index < INDICES; index++) {
        is_there &= of->staged_origin[index] == at->origin[of->sides[index]];
        of->staged_origin[index] = at->origin[of->sides[index]];
    }
    return of->is_staged && !is_there ? stage(stream, plan, which, at, block) : DNNB_OK;
}

/* Moves the box to the first block along a side, and to the next. It is past the last once its size there is 0. */
static void first_block(const blocking *plan, int side, box *at)
{
    at->origin[side] = 0;
    at->sizes[side] = plan->block[side];
}

static void next_block(const blocking *plan, int side, box *at)
{
    at->origin[side] += at->sizes[side];
    at->sizes[side] = min(plan->block[side], plan->sizes[side] - at->origin[side]);
}

#define EACH_BLOCK(plan, side, at) for (first_block(plan, side, at); (at)->sizes[side] > 0; next_block(plan, side, at))

static dnnb_status compute_block_of_c(dnnb_stream *stream, blocking *plan, box *at)
{
    const cuda_product *problem = plan->problem;
    const bool is_staged = plan->operands[C].is_staged;
    view a, b, c;
    view_block(&plan->operands[C], at, &c);
    cuda_product step = {.a = &a,
                         .b = &b,
                         .c = &c,
                         .alpha = is_staged ? 1 : problem->alpha,
                         .beta = is_staged ? 0 : problem->beta,
                         .in_f64 = problem->in_f64};
    EACH_BLOCK (plan, K, at) {
        TRY(fetch_factor(stream, plan, A, at, &a));
        TRY(fetch_factor(stream, plan, B, at, &b));
        TRY(plan->multiply(stream, &step));
        step.beta = 1;
    }
    return is_staged ? stage(stream, plan, C, at, &c) : DNNB_OK;
}

static operand operand_of(const view *callers, int rows, int columns, dnnb_dtype staged_type, bool has_fit_type,
                          bool realigns)
{
    const bool is_fit =
        has_fit_type && dnnb_cublas_can_address(callers) && (!realigns || dnnb_cublas_is_aligned(callers));
    return (operand){.callers = callers,
                     .sides = {[INDEX_BATCH] = BATCH, [INDEX_ROW] = rows, [INDEX_COLUMN] = columns},
                     .is_staged = !is_fit,
                     .staged_type = staged_type,
                     .staged_origin = {-1}};
}

dnnb_status dnnb_cuda_product_in_blocks(dnnb_stream *stream, const cuda_product *problem, block_method method,
                                        bool *staged)
{
    const view *a = problem->a, *b = problem->b, *c = problem->c;
    const dnnb_dtype factors = method.factors, sums = problem->in_f64 ? DNNB_F64 : DNNB_F32;
    blocking plan = {.problem = problem,
                     .multiply = method.multiply,
                     .operands = {[A] = operand_of(a, M, K, factors, a->type == factors, method.realigns),
                                  [B] = operand_of(b, K, N, factors, b->type == factors, method.realigns),
                                  [C] = operand_of(c, M, N, sums, cublas_can_write(c->type, factors), method.realigns)},
                     .sizes = {[BATCH] = c->batch.size, [M] = c->rows.size, [N] = c->columns.size, [K] = b->rows.size}};
    choose_block(&plan);
    *staged = plan.operands[A].is_staged || plan.operands[B].is_staged || plan.operands[C].is_staged;
    TRY(reserve(stream, &plan));
    box at = {{0}, {0}};
    EACH_BLOCK (&plan, BATCH, &at)
        EACH_BLOCK (&plan, M, &at)
            EACH_BLOCK (&plan, N, &at)
                TRY(compute_block_of_c(stream, &plan, &at));
    return DNNB_OK;
}
