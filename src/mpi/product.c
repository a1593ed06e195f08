#include "product.h"

#include "arguments.h"

/* The dimensions that make the rows or the columns of a factor. */
typedef struct {
    int first, end;
} side;

typedef struct {
    side kept, summed;
} sides;

static sides sides_of(const dnnb_matmul_options *options, int factor, int rank)
{
    if (!options->flatten && rank == 1)
        return (sides){.summed = {0, 1}};
    const int axis = factor == A ? options->axis_a : options->axis_b;
    const int middle = !options->flatten ? rank - 1 : axis < 0 ? axis + rank : axis;
    const side before = {options->flatten ? 0 : rank - 2, middle}, after = {middle, rank};
    const bool sums_last = factor == A ? !options->transpose_a : options->transpose_b;
    return sums_last ? (sides){before, after} : (sides){after, before};
}

/* A shard of several dimensions is one run of the flattened index only if just the first is split. */
static dnnb_status flatten(const char *name, const dnnb_mpi_sharding *sharding, side dims, extent *flat)
{
    *flat = dims.first < dims.end ? extent_of(sharding, dims.first) : UNIT_EXTENT;
    for (int dim = dims.first + 1; dim < dims.end; dim++) {
        const extent inner = extent_of(sharding, dim);
        if (inner.axis != DNNB_MPI_WHOLE)
            return FAIL(DNNB_UNSUPPORTED, "dimension %d of %s is split, but is flattened into dimension %d", dim, name,
                        dims.first);
        flat->size *= inner.size;
        if (flat->axis != DNNB_MPI_WHOLE && inner.size > 0 &&
            __builtin_mul_overflow(flat->grain, inner.size, &flat->grain))
            return FAIL(DNNB_TOO_LARGE, "the grain of dimension %d of %s overflows when flattened", dims.first, name);
    }
    return DNNB_OK;
}

static dnnb_status add_dimension(product *plan, extent e, int in_a, int in_b)
{
    axis_set taken = plan->contracted;
    for (int dim = 0; dim < plan->rank; dim++)
        taken |= axes_of_extent(plan->extents[dim]);
    if (taken & axes_of_extent(e))
        return FAIL(DNNB_BAD_SHAPE, "axis %d splits one dimension of the product in a and another in b", e.axis);
    plan->source[A][plan->rank] = in_a;
    plan->source[B][plan->rank] = in_b;
    plan->extents[plan->rank++] = e;
    return DNNB_OK;
}

static dnnb_status add_batch(product *plan, const dnnb_mpi_sharding *a, const dnnb_mpi_sharding *b)
{
    for (int back = rank_of(a) > rank_of(b) ? rank_of(a) : rank_of(b); back > 2; back--) {
        const int in_a = rank_of(a) - back, in_b = rank_of(b) - back;
        const extent of_a = extent_of(a, in_a), of_b = extent_of(b, in_b);
        if (!broadcasts(of_a) && !broadcasts(of_b) && !same_extent(of_a, of_b))
            return FAIL(DNNB_BAD_SHAPE, "batch dimension %d is %s in a, but %s in b", plan->rank, EXTENT_TEXT(of_a),
                        EXTENT_TEXT(of_b));
        TRY(add_dimension(plan, broadcasts(of_a) ? of_b : of_a, broadcasts(of_a) ? NO_DIM : in_a,
                          broadcasts(of_b) ? NO_DIM : in_b));
    }
    plan->batch_rank = plan->rank;
    return DNNB_OK;
}

static int first_of(side dims)
{
    return dims.first < dims.end ? dims.first : NO_DIM;
}

dnnb_status dnnb_mpi_plan_product(const dnnb_matmul_options *options, const dnnb_mpi_sharding *a,
                                  const dnnb_mpi_sharding *b, product *plan)
{
    if (!a || !b)
        return FAIL(DNNB_BAD_ARGUMENT, "the sharding of %s is NULL", a ? "b" : "a");
    int rank = 0;
    int64_t dims[DNNB_MAX_RANK];
    TRY(dnnb_matmul_output_shape(options, a->whole, b->whole, &rank, dims));
    *plan = (product){.options = DNNB_MATMUL_OPTIONS_INIT};
    TRY(dnnb_read_options("options", options, &plan->options, sizeof plan->options, "DNNB_MATMUL_OPTIONS_INIT"));

    const sides of_a = sides_of(&plan->options, A, rank_of(a)), of_b = sides_of(&plan->options, B, rank_of(b));
    extent rows, inner_a, inner_b, columns;
    TRY(flatten("a", a, of_a.kept, &rows));
    TRY(flatten("a", a, of_a.summed, &inner_a));
    TRY(flatten("b", b, of_b.summed, &inner_b));
    TRY(flatten("b", b, of_b.kept, &columns));
    if (inner_a.axis != inner_b.axis || (inner_a.grain != inner_b.grain && inner_a.size > 0))
        return FAIL(DNNB_BAD_SHAPE, "the contracted dimension is %s in a, but %s in b", EXTENT_TEXT(inner_a),
                    EXTENT_TEXT(inner_b));
    plan->contracted = axes_of_extent(inner_a);

    const bool flat = plan->options.flatten;
    if (!flat)
        TRY(add_batch(plan, a, b));
    if (flat || rank_of(a) > 1)
        TRY(add_dimension(plan, rows, first_of(of_a.kept), NO_DIM));
    if (flat || rank_of(b) > 1)
        TRY(add_dimension(plan, columns, NO_DIM, first_of(of_b.kept)));
    return DNNB_OK;
}

static dnnb_status output_sharding(const dnnb_matmul_options *options, const dnnb_mpi_sharding *a,
                                   const dnnb_mpi_sharding *b, dnnb_mpi_sharding *c)
{
    REQUIRE_POINTER(c);
    product plan;
    TRY(dnnb_mpi_plan_product(options, a, b, &plan));
    return dnnb_mpi_assign(c, plan.rank, plan.extents);
}

dnnb_status dnnb_mpi_matmul_output_sharding(const dnnb_matmul_options *options, const dnnb_mpi_sharding *a,
                                            const dnnb_mpi_sharding *b, dnnb_mpi_sharding *c)
{
    return dnnb_name_failure(__func__, output_sharding(options, a, b, c));
}
