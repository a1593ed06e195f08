/* The one product. Every front end, forward or backward, describes its work as a batch of

       c = alpha * a * b + beta * c

   on views, whose indices may each stand for several dimensions. */
#ifndef DNNB_PRODUCT_H
#define DNNB_PRODUCT_H

#include <dnnb/output_kernel.h>

#include "kernels/elements.h"
#include "product/operand.h"
#include "runtime/team.h"

/* What a layer does with the sums, which either route can read:

       z = alpha * a * b + bias
       c = activation(z) + beta * c */
typedef struct {
    view bias; /* one row of n; NULL data if there is none */
    activation_rule activation;
    view z; /* [batch, m, n]; NULL data if it is not saved */
} epilogue;

typedef struct {
    view a, b, c; /* [batch, m, k], [batch, k, n] and [batch, m, n] */
    double alpha, beta;
    range terms; /* the part of k to sum */

    /* At most one of these two. */
    epilogue *epilogue;
    dnnb_output_kernel output_kernel;
    void *output_kernel_context;
} product;

/* Completes a product whose views are set: all terms, with no epilogue or output kernel. */
static inline void product_blend(product *of, double alpha, double beta)
{
    of->alpha = alpha;
    of->beta = beta;
    of->terms = (range){0, of->a.columns.size};
    of->output_kernel = NULL;
    of->output_kernel_context = NULL;
    of->epilogue = NULL;
}

/* Chooses the route and runs it. It may change *problem and its epilogue. Takes the stream's WORKSPACE_KERNEL and
   WORKSPACE_ROUTE. */
dnnb_status dnnb_run_product(dnnb_stream *stream, product *problem);

/* The same on dnnb's kernels and under this math, whatever the stream's, for a step of an operation that has chosen
   its own route. */
dnnb_status dnnb_run_own_product(dnnb_stream *stream, product *problem, dnnb_math math);

/* Whether two such steps, with the same terms and a beta of 0, are sure to add them in the same order. */
bool dnnb_own_products_sum_alike(dnnb_stream *stream, const product *one, const product *other, dnnb_math math);

/* Whether a factor that dnnb makes itself may be bf16, and its products with one of the other type then run faster. */
bool dnnb_product_gains_from_bf16(const dnnb_stream *stream, dnnb_input other);

/* What one core gains, in cycles, if DNNB_MATH_FAST scales the f32 factors of such a product. Otherwise 0. */
double dnnb_gain_from_scaling(double m, double n, double k);

/* The rest is for this folder. */

static inline double product_multiply_adds(const product *problem)
{
    const view *c = &problem->c;
    return (double)c->batch.size * (double)c->rows.size * (double)c->columns.size * (double)problem->a.columns.size;
}

static inline bool product_has_all_terms(const product *problem)
{
    return problem->terms.end - problem->terms.begin == problem->a.columns.size;
}

/* Whether something is done to the sums before they are blended into c. */
static inline bool product_edits_sums(const product *problem)
{
    return problem->epilogue || problem->output_kernel;
}

/* Whether the tensors' types ask for f32 arithmetic. An alpha or a beta outside its range overrules them. */
bool dnnb_product_is_of_f32(const product *problem);

/* Makes the epilogue's bias contiguous and of the type that it is added in. */
dnnb_status dnnb_stage_epilogue(dnnb_stream *stream, const product *problem);
void dnnb_apply_epilogue(const product *problem, const dnnb_block *block);

/* Whether the result is an s32 that wraps. Other integer sums are exact, and then scaled and saturated in f64. */
bool dnnb_product_wraps(const product *problem);
arithmetic dnnb_product_arithmetic(const product *problem);

static inline bool product_is_of_bytes(const product *problem)
{
    return dtype_is_byte(problem->a.type) && dtype_is_byte(problem->b.type);
}

/* Only b can be. */
static inline bool product_has_packed_weights(const product *problem)
{
    return problem->b.type == DNNB_PACKED;
}

/* After any swap. */
static inline factor_types types_of(const product *problem, dnnb_math math, bool swapped, bool dots)
{
    const dnnb_dtype a = problem->a.type, b = value_type(problem->b.type, problem->b.data);
    const bool is_forward =
        product_has_packed_weights(problem) && !swapped && has_inputs_down(view_matrix(&problem->b, 0));
    return (factor_types){.a = swapped ? b : a,
                          .b = swapped ? a : b,
                          .forward_weights = is_forward ? packed_weights_of(problem->b.data) : NULL,
                          .sums = dnnb_product_arithmetic(problem),
                          .math = math,
                          .dots = dots,
                          .shortest_side =
                              min(min(problem->c.rows.size, problem->c.columns.size), length(problem->terms))};
}

/* Roughly what one core needs, to size a team. */
double dnnb_product_cycles(const microkernel *kernel, int64_t batch, int64_t m, int64_t n, int64_t k);

/* Into how many tasks to deal so many units of work, which take that long in all. */
int64_t dnnb_product_tasks(int team, int64_t units, double cycles);

dnnb_status dnnb_product_blocked(dnnb_stream *stream, const product *problem);

/* The microkernel for matrices that are too small to repay a plan, or else NULL. */
const microkernel *dnnb_small_microkernel(const product *problem, dnnb_math math);
dnnb_status dnnb_product_small(dnnb_stream *stream, const product *problem, const microkernel *kernel);

/* For m = n = 1 and all terms, with no epilogue or output kernel: a dot product for each batch, or with !with_b the sum
 * of a. */
dnnb_status dnnb_product_by_rows(dnnb_stream *stream, const product *problem, bool with_b);

/* The three matrices of one batch. Swapped, they are those of c' = b' * a'. */
typedef struct {
    matrix a, b, c;
} factors;

static inline factors factors_of(const product *problem, int64_t batch, bool swapped)
{
    const matrix a = view_matrix(&problem->a, batch), b = view_matrix(&problem->b, batch);
    const matrix c = view_matrix(&problem->c, batch);
    return swapped ? (factors){transposed(b), transposed(a), transposed(c)} : (factors){a, b, c};
}

#endif
