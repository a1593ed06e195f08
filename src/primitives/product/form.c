/* The form of a product: its microkernel, whether to swap its operands, which way vectors run, and what to pack. A
   small cost model ranks the ways. Its cycles were measured on Zen 3, and need only be right enough to rank them. */
#include "primitives/product/plan.h"

/* To pack an element that must be transposed or gathered, against COPY_CYCLES. */
static const double TRANSPOSE_CYCLES = 0.5, GATHER_CYCLES = 1.25;
/* To add up a vector's lanes and update one element of c. */
static const double DOT_END_CYCLES = 4;
/* Dot products take four rows at a time, and on average waste as much as this many. */
static const double DOT_SPARE_ROWS = 3;
/* A single vector of columns does not fill the multipliers' pipelines, and costs as much as this many. */
static const double LONE_VECTOR_COST = 1.25;

enum {
    /* An index is used as it lies only if its runs are at least this long; shorter ones are joined by packing. */
    MIN_ROW_RUN = 24,
    MIN_COLUMN_RUN = 64,
    MIN_TERM_RUN = 128,
    /* With no more rows than this, packing b costs more than it saves. */
    MAX_STREAMING_ROWS = 12,
    /* Each few rows of a streamed b are added to c, so a longer sum would lose digits. */
    MAX_STREAMING_K = 1 << 16,
    /* With AVX-512, measured on Zen 5: for a b in any layout, and for one that is aligned and stays in L2. */
    MAX_ROWS_FOR_ANY_UNPACKED_B = 32,
    MAX_ROWS_FOR_UNPACKED_B = 256,
    TYPICAL_KC = 512,
    CACHE_WAY_BYTES = 4096, /* of L1; in L2, the pages are scattered */
    /* Narrower rows of b need no help to stream. */
    MIN_STREAMING_N = 128
};

static bool has_long_runs(const nest *index, int64_t min_run)
{
    return index->depth == 1 || nest_run(index) >= min_run;
}

/* Whether the matrix has few enough runs for the kernel to use it in place, type and strides permitting. */
static bool has_few_runs(matrix operand, int64_t min_row_run, int64_t min_column_run)
{
    return has_long_runs(operand.rows, min_row_run) && has_long_runs(operand.columns, min_column_run);
}

static bool has_whole_word_strides(const nest *index, int64_t terms_per_word)
{
    for (int i = 0; i < index->depth; i++)
        if (index->loops[i].stride % terms_per_word != 0)
            return false;
    return true;
}

static bool reads_type_of_a(const product_plan *plan, dnnb_dtype type)
{
    return type == plan->microkernel->a_type || (plan->dots && dots_convert(plan->microkernel, type));
}

/* Whether the microkernel can make its words of b in registers. It does so again for each row of a, which for bytes
   takes as long as packing them from the second row on. */
static bool converts_b(const product_plan *plan, dnnb_dtype type)
{
    if (plan->dots || plan->m > MAX_ROWS_FOR_NARROW_B)
        return false;
    return dtype_is_byte(type) ? plan->m == 1 && product_is_of_bytes(plan->problem)
                               : dtype_is_half(type) && plan->microkernel->b_type == DNNB_F32;
}

/* Whether the microkernel can read the rows of a narrow a as they lie. Outer products need them to be whole words. */
static bool holds_words(const product_plan *plan, matrix a)
{
    if (!reads_type_of_a(plan, a.type) || a.columns->depth > 1 || nest_stride(a.columns) != 1 ||
        !has_long_runs(a.rows, MIN_ROW_RUN))
        return false;
    const int64_t terms_per_word = plan->microkernel->terms_per_word;
    const view *whole = plan->swapped ? &plan->problem->b : &plan->problem->a;
    return plan->dots ||
           (plan->k % terms_per_word == 0 && plan->problem->terms.begin % terms_per_word == 0 &&
            has_whole_word_strides(a.rows, terms_per_word) && has_whole_word_strides(&whole->batch, terms_per_word) &&
            (uintptr_t)a.data % (uintptr_t)plan->kernels->bytes == 0);
}

static bool fits_in_l1(const product_plan *plan, matrix operand, int64_t l1_bytes)
{
    const int64_t extent = max(nest_run(operand.rows) * magnitude(nest_stride(operand.rows)),
                               nest_run(operand.columns) * magnitude(nest_stride(operand.columns)));
    return extent <= l1_bytes / plan->kernels->bytes;
}

static bool second_loop_is_contiguous(const nest *index)
{
    return index->depth > 1 && index->loops[1].stride == 1;
}

/* Copying and transposing move whole words, which hold several terms unless the operand is wider than they are. */
static double packing_cycles(const product_plan *plan, matrix operand)
{
    const int64_t word_bytes = plan->kernels->bytes;
    const int64_t term_bytes =
        clamp(dtype_bytes(operand.type), word_bytes / plan->microkernel->terms_per_word, word_bytes);
    const double words_per_term = (double)term_bytes / (double)word_bytes;
    double each = GATHER_CYCLES;
    if (nest_stride(operand.columns) == 1)
        each = COPY_CYCLES * words_per_term;
    else if (nest_stride(operand.rows) == 1 || second_loop_is_contiguous(operand.rows) ||
             second_loop_is_contiguous(operand.columns))
        each = TRANSPOSE_CYCLES * words_per_term;
    return each * (double)operand.rows->size * (double)operand.columns->size;
}

/* The kernel cannot sum in c if beta * c must wait for an epilogue, or if integer sums are still to be scaled. */
static bool can_sum_in_c(const product_plan *plan)
{
    const product *problem = plan->problem;
    if (!dtype_is_floating(plan->kernels->type))
        return dnnb_product_wraps(problem);
    return !product_edits_sums(problem) || problem->beta == 0;
}

/* These two add the packing that their kernel's strides demand, and estimate the cycles of the kernel and of b. */
static double try_dots(product_plan *plan, factors operands)
{
    plan->pack_a |= !nest_is_contiguous(operands.a.columns);
    plan->pack_b |= !nest_is_contiguous(operands.b.rows);
    const double n = (double)plan->n,
                 padded_k = (double)(plan->k + plan->kernels->lanes * plan->microkernel->terms_per_word);
    const double loads_of_a = 1 / n; /* which only several columns can share */
    const double each_dot = padded_k / plan->microkernel->peak_rate * (1 + loads_of_a) + DOT_END_CYCLES;
    const double cycles = ((double)plan->m + DOT_SPARE_ROWS) * n * each_dot;
    return cycles + (plan->pack_b ? packing_cycles(plan, transposed(operands.b)) : 0);
}

/* Lines that are a large power of two apart fall into few of a cache's sets, and so take as much room as if they were
   that long. */
static int64_t room_for_line(const product_plan *plan, const nest *index)
{
    const int64_t stride = magnitude(nest_stride(index)) * plan->kernels->bytes;
    return min(stride & -stride, CACHE_WAY_BYTES);
}

static bool vector_is_a_line(const kernel_table *kernels)
{
    return kernels->lanes * kernels->bytes == CACHE_LINE;
}

/* Packing a b with contiguous rows pays through alignment and fewer conflicts in L2, but only over many rows of a. */
static bool is_worth_packing_b(const product_plan *plan, matrix b, int64_t l1_bytes)
{
    if (plan->m <= MAX_STREAMING_ROWS || fits_in_l1(plan, b, l1_bytes))
        return false;
    if (vector_is_a_line(plan->kernels) && plan->m <= MAX_ROWS_FOR_ANY_UNPACKED_B)
        return false;
    const int64_t room = room_for_line(plan, b.rows);
    const bool loads_whole_lines =
        vector_is_a_line(plan->kernels) && room >= CACHE_LINE && (uintptr_t)b.data % CACHE_LINE == 0;
    const bool stays_in_l2 = min(plan->k, TYPICAL_KC) * room < dnnb_cpu()->l2_bytes / 2;
    return plan->m > MAX_ROWS_FOR_UNPACKED_B || !loads_whole_lines || !stays_in_l2;
}

/* An a with contiguous columns is read a line for each step. Packing it pays if it meets several panels of b. */
static bool is_worth_packing_a(const product_plan *plan, matrix a, int64_t l1_bytes)
{
    if (nest_is_contiguous(a.columns) || fits_in_l1(plan, a, l1_bytes))
        return false;
    return plan->n > plan->kernels->nr || !nest_is_contiguous(a.rows) ||
           room_for_line(plan, a.columns) >= CACHE_WAY_BYTES / 4;
}

static double try_outer_products(product_plan *plan, factors operands, int64_t l1_bytes)
{
    plan->pack_a = plan->pack_a || is_worth_packing_a(plan, operands.a, l1_bytes);
    plan->pack_b =
        plan->pack_b || !nest_is_contiguous(operands.b.columns) || is_worth_packing_b(plan, operands.b, l1_bytes);
    plan->buffer_c |= !nest_is_contiguous(operands.c.columns);
    const int64_t lanes = plan->kernels->lanes;
    const double padded_n = plan->n <= lanes ? LONE_VECTOR_COST * (double)lanes : (double)align_up(plan->n, lanes);
    const double cycles = (double)plan->m * padded_n * (double)plan->k / plan->microkernel->peak_rate;
    return cycles + (plan->pack_b ? packing_cycles(plan, operands.b) : 0);
}

/* Completes the form of a plan that has swapped and dots, and estimates the cycles of one batch. */
static double try_form(product_plan *plan, int64_t l1_bytes)
{
    const factors operands = factors_of(plan->problem, 0, plan->swapped);
    const dnnb_dtype work_type = plan->kernels->type;
    plan->m = operands.c.rows->size;
    plan->n = operands.c.columns->size;
    if (plan->microkernel->terms_per_word == 1) {
        plan->pack_a = !reads_type_of_a(plan, operands.a.type) || !has_few_runs(operands.a, MIN_ROW_RUN, MIN_TERM_RUN);
        plan->pack_b = (operands.b.type != plan->microkernel->b_type && !converts_b(plan, operands.b.type)) ||
                       !has_few_runs(operands.b, MIN_TERM_RUN, MIN_COLUMN_RUN);
    } else {
        plan->pack_a = !holds_words(plan, operands.a);
        plan->pack_b = !converts_b(plan, operands.b.type) || operands.b.rows->depth > 1 ||
                       !has_long_runs(operands.b.columns, MIN_COLUMN_RUN);
    }
    plan->buffer_c =
        !can_sum_in_c(plan) || operands.c.type != work_type || !has_few_runs(operands.c, MIN_ROW_RUN, MIN_COLUMN_RUN);

    double cycles = plan->dots ? try_dots(plan, operands) : try_outer_products(plan, operands, l1_bytes);
    if (plan->swapped && product_edits_sums(plan->problem)) /* which must then transpose them there and back */
        cycles += 2 * TRANSPOSE_CYCLES * (double)plan->m * (double)plan->n;
    cycles += plan->pack_a ? packing_cycles(plan, operands.a) : 0;
    return cycles + (plan->buffer_c ? packing_cycles(plan, operands.c) : 0);
}

static bool dots_are_worth_trying(const product_plan *plan, const kernel_table *kernels, bool swapped)
{
    const view *c = &plan->problem->c;
    const int64_t n = swapped ? c->rows.size : c->columns.size;
    const int64_t lanes = kernels->lanes;
    /* With vectors of a whole cache line, the tall tile of outer products is the faster from half a vector on. */
    const int64_t most_columns = vector_is_a_line(kernels) ? lanes / 2 : MAX_DOT_COLUMNS;
    return n <= most_columns && plan->k >= 2 * lanes;
}

bool dnnb_toggles_b(const product_plan *plan)
{
    const dnnb_dtype given = plan->swapped ? plan->problem->a.type : plan->problem->b.type;
    return dtype_is_byte(plan->microkernel->b_type) && given != plan->microkernel->b_type;
}

const microkernel *dnnb_bf16_microkernel_for(const product *problem, dnnb_math math)
{
    const bool may = may_pack_as_bf16(math, problem->a.type) && may_pack_as_bf16(math, problem->b.type) &&
                     dnnb_product_arithmetic(problem) == IN_F32;
    return may ? dnnb_microkernel(OPERANDS_BF16) : NULL;
}

/* The microkernel that can always be used. That for bytes suits the operand that keeps its sign: for dots b, and
   otherwise a. */
static const microkernel *usual_microkernel(const product *problem, bool swapped, bool dots)
{
    if (!product_is_of_bytes(problem))
        return dnnb_microkernel((operand_kind)dnnb_product_arithmetic(problem));
    const dnnb_dtype a = swapped ? problem->b.type : problem->a.type, b = swapped ? problem->a.type : problem->b.type;
    const bool by_s8 = dots ? b == DNNB_S8 : a == DNNB_U8;
    return dnnb_microkernel(by_s8 ? OPERANDS_BYTES_BY_S8 : OPERANDS_BYTES_BY_U8);
}

/* The best plan so far, and its cycles. */
typedef struct {
    product_plan *plan;
    double cycles;
} ranking;

static void try_microkernel(ranking *best, const microkernel *kernel, bool swapped, bool dots)
{
    if (dots && !dots_are_worth_trying(best->plan, kernel->sums, swapped))
        return;
    product_plan trial = *best->plan;
    trial.microkernel = kernel;
    trial.kernels = kernel->sums;
    trial.swapped = swapped;
    trial.dots = dots;
    const double cycles = try_form(&trial, dnnb_cpu()->l1_bytes);
    if (cycles < best->cycles) {
        best->cycles = cycles;
        *best->plan = trial;
    }
}

void dnnb_choose_form(product_plan *plan, dnnb_math math)
{
    const microkernel *for_bf16 = dnnb_bf16_microkernel_for(plan->problem, math);
    ranking best = {plan, INFINITY};
    for (int swapped = 0; swapped <= 1; swapped++) {
        for (int dots = 0; dots <= 1; dots++)
            try_microkernel(&best, usual_microkernel(plan->problem, swapped, dots), swapped, dots);
        for (int dots = 0; dots <= 1 && for_bf16; dots++)
            try_microkernel(&best, for_bf16, swapped, dots);
    }
}

bool dnnb_streams_b(const product_plan *plan)
{
    if (plan->dots || plan->m > MAX_STREAMING_ROWS || plan->n < MIN_STREAMING_N || plan->k > MAX_STREAMING_K)
        return false;
    const matrix b = factors_of(plan->problem, 0, plan->swapped).b;
    return nest_stride(b.columns) == 1 && plan->k * plan->n * dtype_bytes(b.type) > dnnb_cpu()->l2_bytes / 2;
}
