/* The form of a product: whether to swap its operands, which way vectors run, and what to pack. A small cost model
   ranks the four ways. Its cycles were measured on Zen 3, and need only be right enough to rank them. */
#include "primitives/product/plan.h"

/* To pack an element that must be transposed or gathered, against COPY_CYCLES. */
static const double TRANSPOSE_CYCLES = 0.5, GATHER_CYCLES = 1.25;
/* To add up a vector's lanes and update one element of c. */
static const double DOT_END_CYCLES = 4;
/* Dot products take four rows at a time, and on average waste as much as this many. */
static const double DOT_SPARE_ROWS = 3;
/* A single vector of columns does not fill the multipliers' pipelines, and costs as much as this many. */
static const double LONE_VECTOR_COST = 1.5;

enum {
    /* An index is used as it lies only if its runs are at least this long; shorter ones are joined by packing. */
    MIN_ROW_RUN = 24,
    MIN_COLUMN_RUN = 64,
    MIN_TERM_RUN = 128,
    /* With no more rows than this, packing b costs more than it saves. */
    MAX_STREAMING_ROWS = 12,
    /* Each few rows of a streamed b are added to c, so a longer sum would lose digits. */
    MAX_STREAMING_K = 1 << 16,
    /* Narrower rows of b need no help to stream. */
    MIN_STREAMING_N = 128,
    MAX_DOT_COLUMNS = 32
};

static bool has_long_runs(const nest *index, int64_t min_run)
{
    return index->depth == 1 || nest_run(index) >= min_run;
}

/* Whether the matrix has the work type and few enough runs for the kernel to use it in place, strides permitting. */
static bool is_usable(const product_plan *plan, matrix operand, int64_t min_row_run, int64_t min_column_run)
{
    return operand.type == plan->kernels->type && has_long_runs(operand.rows, min_row_run) &&
           has_long_runs(operand.columns, min_column_run);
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

static double packing_cycles(matrix operand)
{
    double each = GATHER_CYCLES;
    if (nest_stride(operand.columns) == 1)
        each = COPY_CYCLES;
    else if (nest_stride(operand.rows) == 1 || second_loop_is_contiguous(operand.rows) ||
             second_loop_is_contiguous(operand.columns))
        each = TRANSPOSE_CYCLES;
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
    const double n = (double)plan->n, padded_k = (double)plan->k + (double)plan->kernels->lanes;
    const double loads_of_a = 1 / n; /* which only several columns can share */
    const double each_dot = padded_k / peak_rate(plan->kernels) * (1 + loads_of_a) + DOT_END_CYCLES;
    const double cycles = ((double)plan->m + DOT_SPARE_ROWS) * n * each_dot;
    return cycles + (plan->pack_b ? packing_cycles(transposed(operands.b)) : 0);
}

static double try_outer_products(product_plan *plan, factors operands, int64_t l1_bytes)
{
    plan->pack_a |= !nest_is_contiguous(operands.a.columns) && !fits_in_l1(plan, operands.a, l1_bytes);
    plan->pack_b |= !nest_is_contiguous(operands.b.columns) ||
                    (plan->m > MAX_STREAMING_ROWS && !fits_in_l1(plan, operands.b, l1_bytes));
    plan->buffer_c |= !nest_is_contiguous(operands.c.columns);
    const int64_t lanes = plan->kernels->lanes;
    const double padded_n = plan->n <= lanes ? LONE_VECTOR_COST * (double)lanes : (double)align_up(plan->n, lanes);
    const double cycles = (double)plan->m * padded_n * (double)plan->k / peak_rate(plan->kernels);
    return cycles + (plan->pack_b ? packing_cycles(operands.b) : 0);
}

/* Completes the form of a plan that has swapped and dots, and estimates the cycles of one batch. */
static double try_form(product_plan *plan, int64_t l1_bytes)
{
    const factors operands = factors_of(plan->problem, 0, plan->swapped);
    plan->m = operands.c.rows->size;
    plan->n = operands.c.columns->size;
    plan->pack_a = !is_usable(plan, operands.a, MIN_ROW_RUN, MIN_TERM_RUN);
    plan->pack_b = !is_usable(plan, operands.b, MIN_TERM_RUN, MIN_COLUMN_RUN);
    plan->buffer_c = !can_sum_in_c(plan) || !is_usable(plan, operands.c, MIN_ROW_RUN, MIN_COLUMN_RUN);

    double cycles = plan->dots ? try_dots(plan, operands) : try_outer_products(plan, operands, l1_bytes);
    if (plan->swapped && product_edits_sums(plan->problem)) /* which must then transpose them there and back */
        cycles += 2 * TRANSPOSE_CYCLES * (double)plan->m * (double)plan->n;
    cycles += plan->pack_a ? packing_cycles(operands.a) : 0;
    return cycles + (plan->buffer_c ? packing_cycles(operands.c) : 0);
}

static bool dots_are_worth_trying(const product_plan *plan)
{
    const view *c = &plan->problem->c;
    const int64_t n = plan->swapped ? c->rows.size : c->columns.size;
    return n <= MAX_DOT_COLUMNS && plan->k >= 2 * plan->kernels->lanes;
}

void dnnb_choose_form(product_plan *plan)
{
    static const struct {
        bool swapped, dots;
    } forms[] = {{false, false}, {true, false}, {false, true}, {true, true}};
    const int64_t l1_bytes = dnnb_cpu()->l1_bytes;
    product_plan trial = *plan;
    double best = INFINITY;
    for (int i = 0; i < COUNT_OF(forms); i++) {
        trial.swapped = forms[i].swapped;
        trial.dots = forms[i].dots;
        if (trial.dots && !dots_are_worth_trying(&trial))
            continue;
        const double cycles = try_form(&trial, l1_bytes);
        if (cycles < best) {
            best = cycles;
            *plan = trial;
        }
    }
}

bool dnnb_streams_b(const product_plan *plan)
{
    if (plan->dots || plan->pack_b || plan->m > MAX_STREAMING_ROWS)
        return false;
    return plan->n >= MIN_STREAMING_N && plan->k <= MAX_STREAMING_K &&
           !fits_in_l1(plan, factors_of(plan->problem, 0, plan->swapped).b, dnnb_cpu()->l1_bytes);
}
