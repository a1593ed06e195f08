#include "grid.h"

#include <limits.h>
#include <stdlib.h>

#include "collective.h"

/* 1 GiB of f64: some MPI libraries count a message's bytes, and not just its elements, in an int. */
enum { DEFAULT_MESSAGE_LIMIT = 1 << 27, CACHE_LINE = 64 };

dnnb_status dnnb_mpi_status_of(const char *function, int code)
{
    if (code == MPI_SUCCESS)
        return DNNB_OK;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(code, text, &length);
    return FAIL(DNNB_BACKEND_FAILED, "%s failed: %s", function, text);
}

int dnnb_mpi_coordinate(const dnnb_mpi_grid *grid, int process, int axis)
{
    for (int inner = grid->axes - 1; inner > axis; inner--)
        process /= grid->sizes[inner];
    return process % grid->sizes[axis];
}

int dnnb_mpi_group_along(const dnnb_mpi_grid *grid, axis_set axes)
{
    int group = 0;
    for (int axis = 0; axis < grid->axes; axis++)
        if (!(axes >> axis & 1))
            group = group * grid->sizes[axis] + dnnb_mpi_coordinate(grid, grid->process, axis);
    return group;
}

dnnb_status dnnb_mpi_allocate(size_t bytes, const char *purpose, void **memory)
{
    if (posix_memalign(memory, CACHE_LINE, bytes) == 0)
        return DNNB_OK;
    *memory = NULL;
    return FAIL(DNNB_NO_MEMORY, "cannot allocate %zu bytes for %s", bytes, purpose);
}

dnnb_status dnnb_mpi_reserve(dnnb_mpi_grid *grid, int which, int64_t count, size_t dtype_bytes, void **data)
{
    buffer *held = &grid->buffers[which];
    size_t bytes = 0;
    if (__builtin_mul_overflow((size_t)count, dtype_bytes, &bytes))
        return FAIL(DNNB_TOO_LARGE, "a workspace of %" PRId64 " times %zu bytes is too large", count, dtype_bytes);
    /* Even an empty shard gets an address, so that its rows can be stepped through. */
    if (bytes > held->bytes || !held->data) {
        free(held->data);
        held->bytes = 0;
        TRY(dnnb_mpi_allocate(bytes > 0 ? bytes : 1, "the grid's workspace", &held->data));
        held->bytes = bytes;
    }
    *data = held->data;
    return DNNB_OK;
}

bool dnnb_mpi_is_running(void)
{
    int started = 0, finished = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    return started && !finished;
}

static dnnb_status duplicate_within_one_group(MPI_Comm comm, MPI_Comm *copy)
{
    int is_inter = 0;
    TRY(dnnb_mpi_status_of("MPI_Comm_test_inter", MPI_Comm_test_inter(comm, &is_inter)));
    if (is_inter)
        return FAIL(DNNB_BAD_ARGUMENT, "comm is an intercommunicator");
    return dnnb_mpi_status_of("MPI_Comm_dup", MPI_Comm_dup(comm, copy));
}

/* The caller's handler stands aside meanwhile, so that it cannot abort. The copy inherits the stand-in. */
static dnnb_status duplicate(MPI_Comm comm, MPI_Comm *copy)
{
    if (!dnnb_mpi_is_running())
        return FAIL(DNNB_BAD_ARGUMENT, "MPI is not running; make a grid between MPI_Init and MPI_Finalize");
    if (comm == MPI_COMM_NULL)
        return FAIL(DNNB_BAD_ARGUMENT, "comm is MPI_COMM_NULL");
    MPI_Errhandler callers = MPI_ERRHANDLER_NULL;
    TRY(dnnb_mpi_status_of("MPI_Comm_get_errhandler", MPI_Comm_get_errhandler(comm, &callers)));
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    const dnnb_status status = duplicate_within_one_group(comm, copy);
    MPI_Comm_set_errhandler(comm, callers);
    MPI_Errhandler_free(&callers);
    return status;
}

static dnnb_status arrange(collective *call, int axes, const int *sizes)
{
    dnnb_mpi_grid *grid = call->grid;
    if (axes < 1 || axes > DNNB_MPI_MAX_AXES)
        return FAIL(DNNB_BAD_ARGUMENT, "axes is %d, outside 1 to %d", axes, DNNB_MPI_MAX_AXES);
    if (!sizes && axes == 1)
        sizes = &grid->processes;
    REQUIRE_POINTER(sizes);

    double places = 1;
    grid->axes = axes;
    SAME_EVERYWHERE(call, axes);
    for (int axis = 0; axis < axes; axis++) {
        if (sizes[axis] < 1)
            return FAIL(DNNB_BAD_SHAPE, "sizes[%d] is %d, but must be at least 1", axis, sizes[axis]);
        grid->sizes[axis] = sizes[axis];
        grid->long_axes |= (axis_set)(sizes[axis] > 1) << axis;
        places *= sizes[axis];
        dnnb_mpi_add_fact(call, (fact){.name = "the size of axis", .indexed = true, .index = axis}, sizes[axis]);
    }
    if (places != grid->processes)
        return FAIL(DNNB_BAD_SHAPE, "sizes multiply to %.0f, but comm has %d processes", places, grid->processes);
    return DNNB_OK;
}

static dnnb_status allocate_grid(dnnb_mpi_grid **out, void **memory)
{
    REQUIRE_POINTER(out);
    return dnnb_mpi_allocate(sizeof **out, "a grid", memory);
}

static void split_communicators(collective *call)
{
    dnnb_mpi_grid *grid = call->grid;
    for (axis_set set = 1; set < AXIS_SETS; set++) {
        if (set & ~grid->long_axes)
            continue;
        note_mpi_result(call, "MPI_Comm_split",
                        MPI_Comm_split(grid->all, dnnb_mpi_group_along(grid, set), grid->process, &grid->along[set]));
    }
}

static void release(dnnb_mpi_grid *grid)
{
    if (dnnb_mpi_is_running()) {
        for (axis_set set = 0; set < AXIS_SETS; set++)
            if (grid->along[set] != MPI_COMM_NULL)
                MPI_Comm_free(&grid->along[set]);
        MPI_Comm_free(&grid->all);
    }
    for (int i = 0; i < BUFFERS; i++)
        free(grid->buffers[i].data);
}

/* The grid is built on the stack, so that a process without memory can still tell the others. */
dnnb_status dnnb_mpi_grid_create(dnnb_mpi_grid **out, MPI_Comm comm, int axes, const int *sizes)
{
    if (out)
        *out = NULL;
    dnnb_mpi_grid grid = {.message_limit = DEFAULT_MESSAGE_LIMIT};
    for (axis_set set = 0; set < AXIS_SETS; set++)
        grid.along[set] = MPI_COMM_NULL;
    TRY(dnnb_name_failure(__func__, duplicate(comm, &grid.all)));
    MPI_Comm_size(grid.all, &grid.processes);
    MPI_Comm_rank(grid.all, &grid.process);

    collective call;
    void *memory = NULL;
    TRY(dnnb_mpi_begin(&call, __func__, &grid, NULL));
    STEP(&call, arrange(&call, axes, sizes));
    STEP(&call, allocate_grid(out, &memory));
    dnnb_status status = dnnb_mpi_agree(&call);
    if (status == DNNB_OK) {
        split_communicators(&call);
        status = dnnb_mpi_agree(&call);
    }
    if (status == DNNB_OK && memory) {
        *out = memory;
        **out = grid;
    } else {
        release(&grid);
        free(memory);
    }
    return status;
}

void dnnb_mpi_grid_destroy(dnnb_mpi_grid *grid)
{
    if (grid)
        release(grid);
    free(grid);
}

dnnb_status dnnb_mpi_grid_set_message_limit(dnnb_mpi_grid *grid, int64_t elements)
{
    collective call;
    TRY(dnnb_mpi_begin(&call, __func__, grid, NULL));
    if (elements < 1 || elements > INT_MAX)
        call.status = FAIL(DNNB_BAD_ARGUMENT, "elements is %" PRId64 ", outside 1 to %d", elements, INT_MAX);
    SAME_EVERYWHERE(&call, elements);
    TRY(dnnb_mpi_agree(&call));
    grid->message_limit = elements;
    return DNNB_OK;
}
