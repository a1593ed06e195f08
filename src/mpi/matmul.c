/* The sharded product and its gradients: each a local product, then a sum over the axes that its output lacks. */
#include <string.h>

#include "arguments.h"
#include "product.h"
#include "reduction.h"

/* A gradient that overlaps a sum is computed in slices, and MPI gets its turns between them. A slice of a matrix packs
   the other factor again, so it must be wide enough to repay that, and it ends on a multiple of every register tile.
   The slices follow from the shapes alone, and not from when the sum ends, so results repeat bit for bit. */
enum { MAX_SLICES = 8, MIN_SLICE_WIDTH = 192 };

static dnnb_status plan_call(collective *call, const dnnb_matmul_options *given, dnnb_mpi_input a, dnnb_mpi_input b,
                             product *plan)
{
    TRY(dnnb_mpi_plan_product(given, a.sharding, b.sharding, plan));
    const dnnb_matmul_options options = plan->options;
    SAME_REAL_EVERYWHERE(call, options.alpha);
    SAME_REAL_EVERYWHERE(call, options.beta);
    SAME_REAL_EVERYWHERE(call, options.beta_da);
    SAME_REAL_EVERYWHERE(call, options.beta_db);
    SAME_EVERYWHERE(call, options.transpose_a);
    SAME_EVERYWHERE(call, options.transpose_b);
    SAME_EVERYWHERE(call, options.flatten);
    SAME_EVERYWHERE(call, options.axis_a);
    SAME_EVERYWHERE(call, options.axis_b);
    return DNNB_OK;
}

static dnnb_status prepare_forward(collective *call, const dnnb_matmul_options *options, dnnb_mpi_input a,
                                   dnnb_mpi_input b, dnnb_mpi_output c, product *plan, reduction *sum)
{
    TRY(plan_call(call, options, a, b, plan));
    const unsigned factor = plan->options.alpha == 0 ? UNREAD : 0;
    CHECK_ARGUMENTS(call, ARGUMENT(a, factor), ARGUMENT(b, factor), ARGUMENT(c, WRITTEN));
    TRY(dnnb_mpi_check_extents("c", c.sharding, plan->rank, plan->extents));
    return dnnb_mpi_prepare_reduction(call->grid, 0, plan->contracted, WORK_TYPE(a.desc, b.desc, c.desc), LOCAL_OUT(c),
                                      plan->options.beta, sum);
}

dnnb_status dnnb_mpi_matmul_forward(dnnb_mpi_grid *grid, dnnb_stream *stream, const dnnb_matmul_options *options,
                                    dnnb_mpi_input a, dnnb_mpi_input b, dnnb_mpi_output c)
{
    collective call;
    product plan;
    reduction sum = {0};
    TRY(dnnb_mpi_begin(&call, __func__, grid, stream));
    STEP(&call, prepare_forward(&call, options, a, b, c, &plan, &sum));
    TRY(dnnb_mpi_agree(&call));
    plan.options.beta = sum.term_beta;
    STEP(&call, dnnb_matmul_forward(stream, &plan.options, LOCAL_IN(a), LOCAL_IN(b), sum.term));
    dnnb_mpi_reduce(&call, &sum);
    return dnnb_mpi_agree(&call);
}

/* The local tensors that one gradient is computed from and into. They follow A and B. */
enum { DC = FACTORS, GRADIENT, OPERANDS };
_Static_assert((int)FACTORS <= (int)SPARE_DESCS, "a descriptor for each reduction");

typedef struct {
    product plan;
    dnnb_input inputs[GRADIENT];
    reduction sums[FACTORS];
} gradients;

static dnnb_status prepare_backward(collective *call, const dnnb_matmul_options *options, dnnb_mpi_input a,
                                    dnnb_mpi_input b, dnnb_mpi_input dc, dnnb_mpi_output da, dnnb_mpi_output db,
                                    gradients *job)
{
    dnnb_matmul_options *local = &job->plan.options;
    TRY(plan_call(call, options, a, b, &job->plan));
    const bool reads_a = db.desc && local->alpha != 0, reads_b = da.desc && local->alpha != 0;
    CHECK_ARGUMENTS(call, ARGUMENT(a, reads_a ? 0 : UNREAD), ARGUMENT(b, reads_b ? 0 : UNREAD),
                    ARGUMENT(dc, reads_a || reads_b ? 0 : UNREAD), ARGUMENT(da, WRITTEN | OPTIONAL | IN_TURN),
                    ARGUMENT(db, WRITTEN | OPTIONAL | IN_TURN));
    TRY(dnnb_mpi_check_extents("dc", dc.sharding, job->plan.rank, job->plan.extents));
    CHECK_ALIKE(da, a);
    CHECK_ALIKE(db, b);

    const axis_set of_a = axes_of(a.sharding), of_b = axes_of(b.sharding);
    TRY(dnnb_mpi_prepare_reduction(call->grid, A, of_b & ~of_a, WORK_TYPE(dc.desc, b.desc, da.desc), LOCAL_OUT(da),
                                   local->beta_da, &job->sums[A]));
    TRY(dnnb_mpi_prepare_reduction(call->grid, B, of_a & ~of_b, WORK_TYPE(dc.desc, a.desc, db.desc), LOCAL_OUT(db),
                                   local->beta_db, &job->sums[B]));
    local->beta_da = job->sums[A].term_beta;
    local->beta_db = job->sums[B].term_beta;
    job->inputs[A] = LOCAL_IN(a);
    job->inputs[B] = LOCAL_IN(b);
    job->inputs[DC] = LOCAL_IN(dc);
    return DNNB_OK;
}

static dnnb_status multiply(const collective *call, const gradients *job, int factor, const dnnb_input *inputs,
                            dnnb_output term)
{
    return dnnb_matmul_backward(call->stream, &job->plan.options, inputs[A], inputs[B], inputs[DC],
                                factor == A ? term : DNNB_NO_OUTPUT, factor == B ? term : DNNB_NO_OUTPUT);
}

static void compute_whole(collective *call, const gradients *job, int factor)
{
    if (job->sums[factor].term.desc)
        STEP(call, multiply(call, job, factor, job->inputs, job->sums[factor].term));
}

/* A gradient's slices, along a dimension that it shares with dc, so that each element is still rounded once. */
typedef struct {
    int dim;             /* of dc */
    int64_t size, width; /* in the gradient */
    int64_t run;         /* elements of dc for each of those: above 1 only if flattened */
} slicing;

static slicing choose_slicing(const gradients *job, int factor)
{
    slicing best = {NO_DIM, 1, 1, 1};
    if (dnnb_desc_elements(job->inputs[DC].desc) == 0 || dnnb_desc_elements(job->sums[factor].term.desc) == 0)
        return best;
    for (int dim = 0; dim < job->plan.rank; dim++) {
        const int source = job->plan.source[factor][dim];
        if (source == NO_DIM)
            continue;
        const int64_t size = dnnb_desc_dims(job->inputs[factor].desc)[source];
        const int64_t run = dnnb_desc_dims(job->inputs[DC].desc)[dim] / size;
        const int64_t unit = dim < job->plan.batch_rank ? 1 : ceil_div(MIN_SLICE_WIDTH, run);
        const int64_t width = unit * ceil_div(ceil_div(size, unit), MAX_SLICES);
        if (ceil_div(size, width) > ceil_div(best.size, best.width))
            best = (slicing){dim, size, width, run};
    }
    return best;
}

/* Describes count places of a dimension, from the first on, and gives their distance from the start. */
static const dnnb_desc *narrow(const dnnb_desc *desc, int dim, int64_t first, int64_t count, dnnb_desc_storage *part,
                               int64_t *bytes)
{
    const int rank = dnnb_desc_rank(desc);
    const dnnb_dtype type = dnnb_desc_type(desc);
    int64_t dims[DNNB_MAX_RANK];
    memcpy(dims, dnnb_desc_dims(desc), (size_t)rank * sizeof *dims);
    dims[dim] = count;
    *bytes = first * dnnb_desc_strides(desc)[dim] * (int64_t)dnnb_dtype_size(type);
    return dnnb_desc_init(part, type, rank, dims, dnnb_desc_strides(desc));
}

static dnnb_status multiply_slice(const collective *call, const gradients *job, int factor, slicing cut, int64_t first)
{
    dnnb_desc_storage parts[OPERANDS];
    const int64_t count = min(cut.size - first, cut.width);
    int64_t bytes = 0;
    dnnb_input inputs[GRADIENT];
    for (int i = 0; i < GRADIENT; i++) {
        const dnnb_input whole = inputs[i] = job->inputs[i];
        const int dim = i == DC ? cut.dim : job->plan.source[i][cut.dim];
        const int64_t run = i == DC ? cut.run : 1;
        if (dim == NO_DIM)
            continue;
        const dnnb_desc *part = narrow(whole.desc, dim, first * run, count * run, &parts[i], &bytes);
        inputs[i] = dnnb_in(part, whole.data ? (const char *)whole.data + bytes : NULL);
    }
    const dnnb_output term = job->sums[factor].term;
    const dnnb_desc *part =
        narrow(term.desc, job->plan.source[factor][cut.dim], first, count, &parts[GRADIENT], &bytes);
    return multiply(call, job, factor, inputs, dnnb_out(part, term.data ? (char *)term.data + bytes : NULL));
}

static void compute_during(collective *call, const gradients *job, int factor, reduction *under_way)
{
    const slicing cut = choose_slicing(job, factor);
    for (int64_t first = 0; first < cut.size; first += cut.width) {
        dnnb_mpi_advance_reduction(call, under_way);
        if (cut.dim == NO_DIM)
            compute_whole(call, job, factor);
        else
            STEP(call, multiply_slice(call, job, factor, cut, first));
    }
}

/* MPI does not match a blocking collective with one that is not, so the choice rests on an agreed fact alone: with both
   gradients wanted, no sum blocks. One buffer that takes both must get da first, which leaves nothing to overlap. */
static void compute_gradients(collective *call, gradients *job)
{
    reduction *sums = job->sums;
    const bool both = sums[A].output.desc && sums[B].output.desc;
    if (both && (sums[A].axes || sums[B].axes) && sums[A].output.data != sums[B].output.data) {
        const int first = sums[A].axes ? A : B, second = first == A ? B : A;
        compute_whole(call, job, first);
        compute_during(call, job, second, &sums[first]);
        dnnb_mpi_finish_reduction(call, &sums[first]);
        dnnb_mpi_finish_reduction(call, &sums[second]);
        return;
    }
    for (int factor = A; factor < FACTORS; factor++) {
        compute_whole(call, job, factor);
        (both ? dnnb_mpi_finish_reduction : dnnb_mpi_reduce)(call, &sums[factor]);
    }
}

dnnb_status dnnb_mpi_matmul_backward(dnnb_mpi_grid *grid, dnnb_stream *stream, const dnnb_matmul_options *options,
                                     dnnb_mpi_input a, dnnb_mpi_input b, dnnb_mpi_input dc, dnnb_mpi_output da,
                                     dnnb_mpi_output db)
{
    collective call;
    gradients job = {0};
    TRY(dnnb_mpi_begin(&call, __func__, grid, stream));
    STEP(&call, prepare_backward(&call, options, a, b, dc, da, db, &job));
    TRY(dnnb_mpi_agree(&call));
    compute_gradients(&call, &job);
    return dnnb_mpi_agree(&call);
}
