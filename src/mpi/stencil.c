#include "stencil.h"

enum {
    NEIGHBOURS_BUFFER = FIRST_REGION_BUFFER,
    VALUES_BUFFER,
    GRADIENTS_BUFFER,
    SLAB_X_BUFFER,
    SLAB_DX_BUFFER,
    SUMS_BUFFER
};
_Static_assert((int)SUMS_BUFFER < (int)BUFFERS, "the grid has a buffer for each");

/* The interior goes in slices, and MPI gets its turns between them. They follow from the shapes alone, so results
   repeat bit for bit. */
enum { SLICES = 4, MAX_SLABS = 2 * DNNB_MAX_SPATIAL_RANK };

void dnnb_mpi_stencil_extents(const dnnb_mpi_sharding *x, const int64_t *dims, extent *extents)
{
    for (int dim = 0; dim < rank_of(x); dim++) {
        extents[dim] = extent_of(x, dim);
        extents[dim].size = dims[dim];
        extents[dim].grain = dim < SPACE ? extents[dim].grain : 1;
    }
}

dnnb_status dnnb_mpi_check_stencil_output(const char *name, const dnnb_mpi_sharding *y, int rank, extent *extents)
{
    for (int dim = SPACE; dim < rank && rank_of(y) == rank; dim++)
        extents[dim].grain = extent_of(y, dim).axis == extents[dim].axis ? extent_of(y, dim).grain : 1;
    return dnnb_mpi_check_extents(name, y, rank, extents);
}

static bool is_split(const stencil *job, int dim)
{
    return dim >= SPACE && axes_of_extent(extent_of(job->y, dim)) & job->axes;
}

/* A dimension that is not split is taken whole, and so is never cut. */
static box inputs_of(const stencil *job, const box *outputs)
{
    box inputs = job->own_x.holds;
    inputs.along[SAMPLE] = outputs->along[SAMPLE];
    const bool is_empty = dnnb_mpi_box_elements(outputs) == 0;
    for (int dim = SPACE; dim < inputs.rank; dim++)
        if (is_split(job, dim))
            inputs.along[dim] = is_empty ? (range){0, 0} : job->reach(job, dim - SPACE, outputs->along[dim]);
    return inputs;
}

static bool shares_an_image(const dnnb_mpi_grid *grid, const stencil *job, int process)
{
    for (int axis = 0; axis < grid->axes; axis++)
        if (!(job->axes >> axis & 1) &&
            dnnb_mpi_coordinate(grid, process, axis) != dnnb_mpi_coordinate(grid, grid->process, axis))
            return false;
    return process != grid->process;
}

static dnnb_status find_neighbours(dnnb_mpi_grid *grid, const stencil *job, neighbours *found)
{
    *found = (neighbours){0};
    TRY(dnnb_mpi_reserve(grid, NEIGHBOURS_BUFFER, grid->processes, sizeof(neighbour), (void **)&found->all));
    const box needed = inputs_of(job, &job->outputs);
    for (int process = 0; process < grid->processes; process++) {
        if (!shares_an_image(grid, job, process))
            continue;
        const box has = dnnb_mpi_box_of(grid, job->x.sharding, process);
        const box outputs = dnnb_mpi_box_of(grid, job->y, process), needs = inputs_of(job, &outputs);
        const neighbour other = {process, dnnb_mpi_overlap(&has, &needed), dnnb_mpi_overlap(&job->own_x.holds, &needs)};
        if (dnnb_mpi_box_elements(&other.theirs) > 0 || dnnb_mpi_box_elements(&other.mine) > 0)
            found->all[found->count++] = other;
    }
    return DNNB_OK;
}

static box find_interior(const stencil *job)
{
    box interior = job->outputs;
    for (int dim = SPACE; dim < interior.rank; dim++) {
        const range own = job->own_x.holds.along[dim];
        range *inner = &interior.along[dim];
        while (is_split(job, dim) && length(*inner) > 0 && job->reach(job, dim - SPACE, *inner).begin < own.begin)
            inner->begin++;
        while (is_split(job, dim) && length(*inner) > 0 && job->reach(job, dim - SPACE, *inner).end > own.end)
            inner->end--;
    }
    return interior;
}

/* Peels the outputs down to the interior, a dimension at a time. Returns how many slabs have elements. */
static int find_slabs(const stencil *job, box *slabs)
{
    int count = 0;
    box rest = job->outputs;
    for (int dim = SPACE; dim < rest.rank; dim++) {
        const range all = rest.along[dim], inner = job->interior.along[dim];
        const range sides[] = {{all.begin, inner.begin}, {inner.end, all.end}};
        for (int side = 0; side < COUNT_OF(sides); side++) {
            slabs[count] = rest;
            slabs[count].along[dim] = sides[side];
            count += dnnb_mpi_box_elements(&slabs[count]) > 0;
        }
        rest.along[dim] = inner;
    }
    return count;
}

/* dx gets its terms one after another, so unless it can hold them exactly they are summed apart and rounded once. */
static dnnb_status prepare_gradients(dnnb_mpi_grid *grid, stencil *job, neighbours with, int64_t slab_elements)
{
    const size_t bytes = dnnb_dtype_size(job->work);
    job->sums = job->own_dx;
    if (job->own_dx.type != job->work || job->beta_dx != 0) {
        void *data = NULL;
        TRY(dnnb_mpi_reserve(grid, SUMS_BUFFER, dnnb_desc_elements(job->dx.desc), bytes, &data));
        job->sums = dnnb_mpi_packed_region(job->work, job->own_dx.holds, has_channels_last(&job->own_dx), data);
    }
    TRY(dnnb_mpi_reserve(grid, SLAB_DX_BUFFER, slab_elements, bytes, &job->slab_dx));
    return dnnb_mpi_prepare_exchange(grid, GRADIENTS_BUFFER, with, job->work, true, &job->gradients);
}

dnnb_status dnnb_mpi_prepare_stencil(dnnb_mpi_grid *grid, stencil *job)
{
    job->axes = dnnb_mpi_axes_between(job->y, SPACE, rank_of(job->y)) & grid->long_axes;
    job->outputs = dnnb_mpi_box_of(grid, job->y, grid->process);
    job->own_x = dnnb_mpi_region_of(grid, job->x);
    job->own_dx = dnnb_mpi_region_of(grid, AS_INPUT(job->dx));
    if (!job->reads_x)
        job->own_x.data = NULL;
    if (!job->axes)
        return DNNB_OK;

    neighbours with;
    TRY(find_neighbours(grid, job, &with));
    job->interior = find_interior(job);
    box slabs[MAX_SLABS];
    int64_t slab_elements = 0;
    for (int i = find_slabs(job, slabs) - 1; i >= 0; i--) {
        const box inputs = inputs_of(job, &slabs[i]);
        slab_elements = max(slab_elements, dnnb_mpi_box_elements(&inputs));
    }
    if (job->reads_x) {
        TRY(dnnb_mpi_reserve(grid, SLAB_X_BUFFER, slab_elements, dnnb_dtype_size(job->own_x.type), &job->slab_x));
        TRY(dnnb_mpi_prepare_exchange(grid, VALUES_BUFFER, with, job->own_x.type, false, &job->values));
    }
    return job->dx.desc ? prepare_gradients(grid, job, with, slab_elements) : DNNB_OK;
}

static void compute(collective *call, const stencil *job, box outputs, box inputs, const region *x, const region *dx,
                    double beta_dx)
{
    const dnnb_output of_x = dnnb_mpi_view(call, X_VIEW, x, &inputs);
    const stencil_piece piece = {outputs, inputs, LOCAL_IN(of_x), dnnb_mpi_view(call, DX_VIEW, dx, &inputs), beta_dx};
    if (call->status == DNNB_OK)
        job->compute(call, job, &piece);
}

/* Along the samples if they are enough, since then no slices share any of x, and else along the first split dimension.
 */
static void compute_interior(collective *call, const stencil *job, range slices, halo_exchange *under_way)
{
    int dim = SAMPLE;
    if (length(job->interior.along[SAMPLE]) < SLICES)
        while (!is_split(job, dim))
            dim++;
    const range all = job->interior.along[dim];
    for (int64_t number = slices.begin; number < slices.end; number++) {
        const range part = share(length(all), SLICES, number);
        box outputs = job->interior;
        outputs.along[dim] = (range){all.begin + part.begin, all.begin + part.end};
        dnnb_mpi_advance_exchange(call, under_way);
        if (dnnb_mpi_box_elements(&outputs) > 0)
            compute(call, job, outputs, inputs_of(job, &outputs), &job->own_x, &job->sums, 1);
    }
}

static void compute_slab(collective *call, const stencil *job, box outputs)
{
    const box inputs = inputs_of(job, &outputs);
    const region x = dnnb_mpi_packed_region(job->own_x.type, inputs, has_channels_last(&job->own_x), job->slab_x);
    const region dx = dnnb_mpi_packed_region(job->sums.type, inputs, has_channels_last(&job->sums), job->slab_dx);
    if (job->reads_x)
        dnnb_mpi_copy_overlap(call, &job->own_x, &x, 0);
    for (int i = 0; i < job->values.with.count; i++)
        dnnb_mpi_copy_overlap(call, &job->values.theirs[i], &x, 0);
    compute(call, job, outputs, inputs, &x, &dx, 0);
    if (job->dx.desc)
        dnnb_mpi_copy_overlap(call, &dx, &job->sums, 1);
    for (int i = 0; i < job->gradients.with.count; i++)
        dnnb_mpi_copy_overlap(call, &dx, &job->gradients.theirs[i], 1);
}

static void clear(collective *call, const region *of)
{
    dnnb_mpi_clear(call, dnnb_mpi_view(call, DX_VIEW, of, &of->holds));
}

void dnnb_mpi_run_stencil(collective *call, stencil *job)
{
    if (!job->axes) {
        compute(call, job, job->outputs, job->own_x.holds, &job->own_x, &job->own_dx, job->beta_dx);
        return;
    }
    halo_exchange *values = &job->values, *gradients = &job->gradients;
    for (int i = 0; i < values->with.count; i++)
        dnnb_mpi_copy_overlap(call, &job->own_x, &values->mine[i], 0);
    dnnb_mpi_start_exchange(call, values);
    clear(call, &job->sums);
    for (int i = 0; i < gradients->with.count; i++)
        clear(call, &gradients->theirs[i]);

    /* The interior's slices are shared between the exchanges that there are. */
    const int exchanges = job->reads_x + (job->dx.desc != NULL);
    const int64_t before_slabs = job->reads_x ? SLICES / exchanges : 0;
    compute_interior(call, job, (range){0, before_slabs}, values);
    dnnb_mpi_finish_exchange(call, values);
    box slabs[MAX_SLABS];
    const int count = find_slabs(job, slabs);
    for (int i = 0; i < count; i++)
        compute_slab(call, job, slabs[i]);

    dnnb_mpi_start_exchange(call, gradients);
    compute_interior(call, job, (range){before_slabs, SLICES}, gradients);
    dnnb_mpi_finish_exchange(call, gradients);
    for (int i = 0; i < gradients->with.count; i++)
        dnnb_mpi_copy_overlap(call, &gradients->mine[i], &job->sums, 1);
    if (job->sums.data != job->own_dx.data)
        dnnb_mpi_copy_overlap(call, &job->sums, &job->own_dx, job->beta_dx);
}
