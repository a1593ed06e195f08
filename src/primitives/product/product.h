/* The one product. Every front end, forward or backward, describes its work as a batch of

       c = alpha * a * b + beta * c

   on views, whose indices may each stand for several dimensions. */
#ifndef DNNB_PRODUCT_H
#define DNNB_PRODUCT_H

#include <dnnb/output_kernel.h>

#include "onednn/stream.h"
#include "primitives/frame/staging.h"

typedef struct {
    view a, b, c; /* [batch, m, k], [batch, k, n] and [batch, m, n] */
    double alpha, beta;
    range terms; /* the part of k to sum */
    dnnb_output_kernel output_kernel;
    void *output_kernel_context;
    bool in_f64; /* whatever the types of a, b and c, for an output kernel that needs it */
} product;

/* Completes a product whose views are set: all terms, and no output kernel. */
static inline void product_blend(product *of, double alpha, double beta)
{
    of->alpha = alpha;
    of->beta = beta;
    of->terms = (range){0, of->a.columns.size};
    of->output_kernel = NULL;
    of->output_kernel_context = NULL;
    of->in_f64 = false;
}

/* Chooses the route and runs it. It may change *problem. Takes the stream's WORKSPACE_KERNEL. */
dnnb_status dnnb_run_product(dnnb_stream *stream, product *problem);

/* What oneDNN can apply to the result itself, before beta * c is added. */
typedef struct {
    const float *bias;       /* n contiguous values, or NULL */
    dnnl_alg_kind_t eltwise; /* or 0 */
} fusion;

/* Runs the product on oneDNN if the route calls for that and oneDNN gives the specified result. Otherwise *done is
   false and nothing is written. fused may be NULL. */
dnnb_status dnnb_product_on_onednn(dnnb_stream *stream, const product *problem, const fusion *fused, bool *done);

/* The rest is for this folder. */

/* Whether the result is an s32 that wraps. Other integer sums are exact, and then scaled and saturated in f64. */
bool dnnb_product_wraps(const product *problem);
arithmetic dnnb_product_arithmetic(const product *problem);

/* Roughly what one core needs, to size a team. */
double dnnb_product_cycles(const kernel_table *kernels, int64_t batch, int64_t m, int64_t n, int64_t k);

dnnb_status dnnb_product_blocked(dnnb_stream *stream, const product *problem);

/* For m = n = 1 and all terms, with no output kernel: a dot product for each batch, or with !with_b the sum of a. */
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
