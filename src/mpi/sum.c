/* dnnb_mpi_sum: a local sum, then one over the axes that split what was summed. */
#include "arguments.h"
#include "reduction.h"

static dnnb_status check_kept_dimensions(const dnnb_mpi_sharding *x, const dnnb_mpi_sharding *y)
{
    const int dropped = rank_of(x) - rank_of(y);
    if (dropped < 0)
        return FAIL(DNNB_BAD_SHAPE, "y has %d dimensions, but x only %d", rank_of(y), rank_of(x));
    for (int dim = 0; dim < rank_of(y); dim++) {
        const extent kept = extent_of(y, dim), given = extent_of(x, dropped + dim);
        if (!broadcasts(kept) && !same_extent(kept, given))
            return FAIL(DNNB_BAD_SHAPE, "dimension %d of y is %s, but must be 1 (whole) or as in x, %s", dim,
                        EXTENT_TEXT(kept), EXTENT_TEXT(given));
    }
    return DNNB_OK;
}

static dnnb_status prepare(collective *call, const dnnb_sum_options *given, dnnb_mpi_input x, dnnb_mpi_output y,
                           dnnb_sum_options *local, reduction *sum)
{
    READ_OPTIONS(dnnb_sum_options, options, given, DNNB_SUM_OPTIONS_INIT);
    SAME_REAL_EVERYWHERE(call, options.alpha);
    SAME_REAL_EVERYWHERE(call, options.beta);
    CHECK_ARGUMENTS(call, ARGUMENT(x, options.alpha == 0 ? UNREAD : 0), ARGUMENT(y, WRITTEN | IN_PLACE));
    TRY(check_kept_dimensions(x.sharding, y.sharding));

    TRY(dnnb_mpi_prepare_reduction(call->grid, 0, axes_of(x.sharding) & ~axes_of(y.sharding), WORK_TYPE(x.desc, y.desc),
                                   LOCAL_OUT(y), options.beta, sum));
    *local = options;
    local->beta = sum->term_beta;
    return DNNB_OK;
}

dnnb_status dnnb_mpi_sum(dnnb_mpi_grid *grid, dnnb_stream *stream, const dnnb_sum_options *options, dnnb_mpi_input x,
                         dnnb_mpi_output y)
{
    collective call;
    dnnb_sum_options local;
    reduction sum = {0};
    TRY(dnnb_mpi_begin(&call, __func__, grid, stream));
    STEP(&call, prepare(&call, options, x, y, &local, &sum));
    TRY(dnnb_mpi_agree(&call));
    STEP(&call, dnnb_sum(stream, &local, LOCAL_IN(x), sum.term));
    dnnb_mpi_reduce(&call, &sum);
    return dnnb_mpi_agree(&call);
}
