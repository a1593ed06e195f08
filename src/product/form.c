/* The form of a product: its microkernel, whether to swap its operands, which way vectors run, and what to pack. A
   small cost model ranks the ways. */
#include "product/plan.h"

/* Dot products take four rows at a time, and on average waste as much as this many. */
static const double DOT_SPARE_ROWS = 3;
/* A single vector of columns does not fill the multipliers' pipelines, and costs as much as this many. */
static const double LONE_VECTOR_COST = 1.25;

enum {
    /* Each pass over b adds to c, so a longer sum would lose digits. */
    MAX_TERMS_IN_PASSES = 1 << 16,
    CACHE_WAY_BYTES = 4096 /* of L1; in L2, the pages are scattered */
};

static bool fits_in_l1(const product_plan *plan, matrix of, int64_t l1_bytes)
{
    const int64_t extent = max(nest_run(of.rows) * magnitude(nest_stride(of.rows)),
                               nest_run(of.columns) * magnitude(nest_stride(of.columns)));
    return extent <= l1_bytes / plan->kernels->bytes;
}

static bool second_loop_is_contiguous(const nest *index)
{
    return index->depth > 1 && index->loops[1].stride == 1;
}

/* Copying and transposing move whole words, which hold several terms unless the operand is wider than they are. A row
   of the packed side takes at least a vector, unless it is joined to the next, and a transposition a square of them. */
static double packing_cycles(const product_plan *plan, matrix of, bool joins_rows)
{
    const int64_t word_bytes = plan->kernels->bytes, lanes = plan->kernels->lanes;
    const int64_t term_bytes = clamp(dtype_bytes(of.type), word_bytes / plan->microkernel->terms_per_word, word_bytes);
    const double words_per_term = (double)term_bytes / (double)word_bytes;
    const double rows = (double)of.rows->size, columns = (double)max(of.columns->size, joins_rows ? 1 : lanes);
    const cycle_costs *costs = &plan->tuning->cycles;
    if (nest_stride(of.columns) == 1)
        return costs->copy * words_per_term * rows * columns;
    if (nest_stride(of.rows) == 1 || second_loop_is_contiguous(of.rows) || second_loop_is_contiguous(of.columns))
        return costs->transpose * words_per_term * (double)max(of.rows->size, lanes) * columns;
    const double turning = nest_is_tighter(of.rows, of.columns) ? costs->transpose : 0;
    const double making_words = words_per_term < 1 ? costs->copy : 0; /* from a gathered copy */
    return (costs->gather + turning + making_words) * rows * columns;
}

/* Sums leave their buffer as whole words, whatever c's type. The bf16 microkernel rounds them straight into rows. */
static double write_back_cycles(const product_plan *plan, matrix c)
{
    if (plan->microkernel->multiply_to_bf16 && c.type == DNNB_BF16 && !plan->dots && nest_is_contiguous(c.columns) &&
        c.columns->depth == 1 && !product_edits_sums(plan->problem))
        return 0;
    c.type = plan->kernels->type;
    return packing_cycles(plan, c, plan->dots);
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
    const double each_dot = padded_k / plan->microkernel->peak_rate * (1 + loads_of_a) + plan->tuning->cycles.dot_end;
    const double cycles = ((double)plan->m + DOT_SPARE_ROWS) * n * each_dot;
    return cycles + (plan->pack_b ? packing_cycles(plan, transposed(operands.b), false) : 0);
}

/* Lines that are a large power of two apart fall into few of a cache's sets, and so take as much room as if they were
   that long. */
static int64_t room_for_line(const product_plan *plan, const nest *index)
{
    const int64_t stride = magnitude(nest_stride(index)) * plan->kernels->bytes;
    return min(stride & -stride, CACHE_WAY_BYTES);
}

/* Packing a b with contiguous rows pays through alignment and fewer conflicts in L2, but only over many rows of a. */
static bool is_worth_packing_b(const product_plan *plan, matrix b, int64_t l1_bytes)
{
    const product_tuning *tuning = plan->tuning;
    if (b.type == DNNB_PACKED || plan->m <= tuning->most_rows_for_any_b || fits_in_l1(plan, b, l1_bytes))
        return false;
    const int64_t room = room_for_line(plan, b.rows);
    const bool is_in_whole_lines = room >= CACHE_LINE && (uintptr_t)b.data % CACHE_LINE == 0;
    const bool stays_in_l2 = min(plan->k, tuning->kc_of_unpacked_b) * room < dnnb_cpu()->l2_bytes / 2;
    return plan->m > tuning->most_rows_for_aligned_b || !is_in_whole_lines || !stays_in_l2;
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
    const double padded_k = (double)align_up(plan->k, plan->microkernel->terms_per_word);
    const double each_sum = padded_k / plan->microkernel->peak_rate + plan->tuning->cycles.update / (double)lanes;
    const double cycles = (double)plan->m * padded_n * each_sum;
    return cycles + (plan->pack_b ? packing_cycles(plan, operands.b, false) : 0);
}

static bool must_pack(const product_plan *plan, const operand *of, const view *whole)
{
    const operand_use use = {.rows_of_a = plan->m, .terms = plan->problem->terms, .batch = &whole->batch};
    return !dnnb_can_be_read_in_place(of, &use);
}

static bool must_buffer(const product_plan *plan, matrix c)
{
    return !can_sum_in_c(plan) || c.type != plan->kernels->type || !has_long_runs(c.rows, MIN_ROW_RUN) ||
           !has_long_runs(c.columns, MIN_COLUMN_RUN);
}

/* Completes the form of a plan that has its microkernel, swapped and dots, and estimates the cycles of one batch. */
static double try_form(product_plan *plan, int64_t l1_bytes)
{
    const product *problem = plan->problem;
    const planned_factors first = operands_of(plan, 0);
    const factors operands = {first.a.lines, transposed(first.b.lines), first.c};
    plan->m = operands.c.rows->size;
    plan->n = operands.c.columns->size;
    plan->pack_a = must_pack(plan, &first.a, plan->swapped ? &problem->b : &problem->a);
    plan->pack_b = must_pack(plan, &first.b, plan->swapped ? &problem->a : &problem->b);
    plan->buffer_c = must_buffer(plan, operands.c);

    double cycles = plan->dots ? try_dots(plan, operands) : try_outer_products(plan, operands, l1_bytes);
    if (plan->swapped && product_edits_sums(plan->problem)) /* which must then transpose them there and back */
        cycles += 2 * plan->tuning->cycles.transpose * (double)plan->m * (double)plan->n;
    cycles += plan->pack_a ? packing_cycles(plan, operands.a, false) : 0;
    const int64_t packed_lines = (plan->pack_a ? plan->m : 0) + (plan->pack_b ? plan->n : 0);
    cycles += first.a.traits->cycles_to_convert * (double)packed_lines * (double)plan->k;
    return cycles + (plan->buffer_c ? write_back_cycles(plan, operands.c) : 0);
}

static bool dots_are_worth_trying(const product_plan *plan, const microkernel *kernel, bool swapped)
{
    const product_tuning *tuning = dnnb_product_tuning(kernel);
    const view *c = &plan->problem->c;
    const int64_t n = swapped ? c->rows.size : c->columns.size, lanes = kernel->sums->lanes;
    return n <= tuning->most_dot_columns && (double)n <= tuning->most_dot_vectors * (double)lanes &&
           plan->k >= 2 * lanes;
}

/* The best plan so far, and its cycles. */
typedef struct {
    product_plan *plan;
    double cycles;
} ranking;

static void try_microkernel(ranking *best, const microkernel *kernel, bool swapped, bool dots)
{
    if (dots && !dots_are_worth_trying(best->plan, kernel, swapped))
        return;
    product_plan trial = *best->plan;
    trial.microkernel = kernel;
    trial.kernels = kernel->sums;
    trial.tuning = dnnb_product_tuning(kernel);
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
    ranking best = {plan, INFINITY};
    for (int swapped = 0; swapped <= 1; swapped++)
        for (int dots = 0; dots <= 1; dots++) {
            const factor_types types = types_of(plan->problem, math, swapped, dots);
            const microkernel *candidates[WORD_KINDS];
            const int count = dnnb_candidate_microkernels(&types, candidates);
            for (int i = 0; i < count; i++)
                try_microkernel(&best, candidates[i], swapped, dots);
        }
}

bool dnnb_reads_b_in_passes(const product_plan *plan)
{
    const pass_sizes *passes = &plan->tuning->passes;
    if (plan->dots || plan->m > passes->most_rows || plan->n < passes->least_columns || plan->k > MAX_TERMS_IN_PASSES)
        return false;
    if (plan->k <= passes->terms_per_tile) /* one pass would take them all */
        return false;
    const matrix b = factors_of(plan->problem, 0, plan->swapped).b;
    return b.type != DNNB_PACKED && nest_stride(b.columns) == 1 &&
           plan->k * plan->n * dtype_bytes(b.type) > dnnb_cpu()->l2_bytes / 2;
}
