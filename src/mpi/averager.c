/* Gradient averaging: the gradients lie end to end in one array, whose buckets set off as they fill. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arguments.h"
#include "buckets.h"

ASSERT_NO_PADDING(dnnb_mpi_averager_options, 3, 2);

typedef struct {
    dnnb_desc *given, *packed;
    int64_t start; /* in the array */
    void *data;
    bool is_added;
} gradient;

struct dnnb_mpi_averager {
    dnnb_mpi_grid *grid;
    int64_t number; /* among those that the grid has had */
    double scale;
    gradient *gradients;
    int count, added_in_a_row; /* from the first */
    buckets sum;

    /* The step's first failure on this process, which waits for finish to tell the others. */
    dnnb_status status;
    char reason[REASON_BYTES];
};

static dnnb_status check_arguments(collective *call, dnnb_mpi_averager **out, const dnnb_mpi_averager_options *given,
                                   int count, const dnnb_desc *const *descs, dnnb_mpi_averager_options *read)
{
    REQUIRE_POINTER(out);
    READ_OPTIONS(dnnb_mpi_averager_options, options, given, DNNB_MPI_AVERAGER_OPTIONS_INIT);
    if (options.bucket_bytes < 1)
        return FAIL(DNNB_BAD_ARGUMENT, "options.bucket_bytes is %" PRId64 ", but must be at least 1",
                    options.bucket_bytes);
    if (options.axes != DNNB_MPI_ALL_AXES && (options.axes < 0 || options.axes >= 1 << call->grid->axes))
        return FAIL(DNNB_BAD_ARGUMENT, "options.axes is %d, but must have only a bit for each of the grid's %d axes",
                    options.axes, call->grid->axes);
    if (options.sent_as != 0 && options.sent_as != DNNB_BF16)
        return FAIL(DNNB_BAD_TYPE, "options.sent_as is %d, but must be 0 or DNNB_BF16", options.sent_as);
    if (count < 0 || (count > 0 && !descs))
        return FAIL(DNNB_BAD_ARGUMENT, "count is %d%s", count, count > 0 ? ", but descs is NULL" : "");
    for (int i = 0; i < count; i++)
        if (!is_floating(dnnb_desc_type(descs[i])))
            return FAIL(descs[i] ? DNNB_BAD_TYPE : DNNB_BAD_ARGUMENT, "descs[%d] is %s, but must be floating point", i,
                        descs[i] ? dnnb_dtype_name(dnnb_desc_type(descs[i])) : "NULL");
    SAME_REAL_EVERYWHERE(call, options.alpha);
    SAME_EVERYWHERE(call, options.bucket_bytes);
    SAME_EVERYWHERE(call, options.axes);
    SAME_EVERYWHERE(call, options.sent_as);
    SAME_EVERYWHERE(call, count);
    *read = options;
    return DNNB_OK;
}

/* Only the processes that average together need have one shape, since others may hold other shards of a weight. */
static void compare_with_group(collective *call, const buckets *sum, int index, const dnnb_desc *desc)
{
    struct {
        int64_t type, rank, dims[DNNB_MAX_RANK];
    } own = {dnnb_desc_type(desc), dnnb_desc_rank(desc), {0}}, first;
    memcpy(own.dims, dnnb_desc_dims(desc), (size_t)own.rank * sizeof *own.dims);
    first = own;
    note_mpi_result(call, "MPI_Bcast", MPI_Bcast(&first, sizeof first, MPI_BYTE, 0, sum->first_step));
    if (memcmp(&own, &first, sizeof own) != 0)
        STEP(call, FAIL(own.type == first.type ? DNNB_BAD_SHAPE : DNNB_BAD_TYPE,
                        "descs[%d] is %s %s, but %s %s on the first process of its group", index,
                        dnnb_dtype_name((dnnb_dtype)own.type), LIST((int)own.rank, own.dims),
                        dnnb_dtype_name((dnnb_dtype)first.type), LIST((int)first.rank, first.dims)));
}

static dnnb_status furnish(dnnb_mpi_averager *self, const dnnb_mpi_averager_options *options, int count,
                           const dnnb_desc *const *descs)
{
    const dnnb_dtype type = options->sent_as ? DNNB_BF16 : dnnb_mpi_work_type(count, descs);
    const size_t bytes = ((size_t)count + 1) * sizeof(gradient);
    TRY(dnnb_mpi_allocate(bytes, "the gradients' places", (void **)&self->gradients));
    memset(self->gradients, 0, bytes);
    self->count = count;
    self->scale = options->alpha / self->sum.processes;
    for (int i = 0; i < count; i++) {
        gradient *each = &self->gradients[i];
        TRY(dnnb_desc_clone(&each->given, descs[i]));
        TRY(dnnb_desc_create(&each->packed, type, dnnb_desc_rank(descs[i]), dnnb_desc_dims(descs[i]), NULL));
        if (!checked_add(each->start, dnnb_desc_elements(descs[i]), &each[1].start) || each[1].start > INT64_MAX / 16)
            return FAIL(DNNB_TOO_LARGE, "the sizes of descs[0] to descs[%d] overflow", i);
    }
    return dnnb_mpi_size_buckets(self->grid, type, self->gradients[count].start, options->bucket_bytes, &self->sum);
}

static void release(dnnb_mpi_averager *self)
{
    dnnb_mpi_close_buckets(&self->sum);
    for (int i = 0; i < self->count; i++) {
        dnnb_desc_destroy(self->gradients[i].given);
        dnnb_desc_destroy(self->gradients[i].packed);
    }
    free(self->gradients);
}

/* It is built on the stack, so that a process without memory can still tell the others. */
dnnb_status dnnb_mpi_averager_create(dnnb_mpi_averager **out, dnnb_mpi_grid *grid,
                                     const dnnb_mpi_averager_options *options, int count, const dnnb_desc *const *descs)
{
    if (out)
        *out = NULL;
    collective call;
    dnnb_mpi_averager_options read = DNNB_MPI_AVERAGER_OPTIONS_INIT;
    TRY(dnnb_mpi_begin(&call, __func__, grid, NULL));
    STEP(&call, check_arguments(&call, out, options, count, descs, &read));
    TRY(dnnb_mpi_agree(&call));

    dnnb_mpi_averager made = {.grid = grid, .number = grid->averagers++};
    void *memory = NULL;
    dnnb_mpi_open_buckets(&call, (axis_set)read.axes, &made.sum);
    dnnb_status status = dnnb_mpi_agree(&call);
    if (status == DNNB_OK) {
        for (int i = 0; i < count; i++)
            compare_with_group(&call, &made.sum, i, descs[i]);
        STEP(&call, furnish(&made, &read, count, descs));
        STEP(&call, dnnb_mpi_allocate(sizeof made, "an averager", &memory));
        status = dnnb_mpi_agree(&call);
    }
    if (status == DNNB_OK && out && memory) {
        *out = memory;
        **out = made;
    } else {
        release(&made);
        free(memory);
    }
    return status;
}

/* Refuses the others' calls until they come here too, as they will after a failure. Buckets that are under way cannot
   be called back, so a step that any process has begun is seen through. */
static void see_step_through(dnnb_mpi_averager *self)
{
    collective call;
    dnnb_status status = DNNB_BAD_ARGUMENT;
    while (status != DNNB_OK && status != DNNB_BACKEND_FAILED) {
        dnnb_mpi_begin(&call, "dnnb_mpi_averager_destroy", self->grid, NULL);
        status = dnnb_mpi_agree(&call);
    }
    int is_under_way = self->sum.started > 0;
    if (status == DNNB_OK &&
        MPI_Allreduce(MPI_IN_PLACE, &is_under_way, 1, MPI_INT, MPI_MAX, self->grid->all) == MPI_SUCCESS && is_under_way)
        dnnb_mpi_finish_buckets(&call, &self->sum);
}

void dnnb_mpi_averager_destroy(dnnb_mpi_averager *averager)
{
    if (!averager)
        return;
    if (dnnb_mpi_is_running())
        see_step_through(averager);
    release(averager);
    free(averager);
}

static void *place_of(const dnnb_mpi_averager *self, const gradient *of)
{
    return self->sum.values + of->start * (int64_t)dnnb_dtype_size(self->sum.type);
}

/* Each term is scaled before it is sent, so the sum is no larger than the gradients are. */
static dnnb_status pack(dnnb_mpi_averager *self, dnnb_stream *stream, int index, void *data)
{
    if (index < 0 || index >= self->count)
        return FAIL(DNNB_BAD_ARGUMENT, "index is %d, but there are %d gradients", index, self->count);
    gradient *added = &self->gradients[index];
    if (added->is_added)
        return FAIL(DNNB_BAD_ARGUMENT, "gradient %d has been added already", index);
    const dnnb_copy_options scaling = {.size = sizeof scaling, .alpha = self->scale};
    TRY(dnnb_copy(stream, &scaling, dnnb_in(added->given, data), dnnb_out(added->packed, place_of(self, added))));
    if (dnnb_stream_is_dry_run(stream))
        return DNNB_OK;
    added->data = data;
    added->is_added = true;
    return DNNB_OK;
}

dnnb_status dnnb_mpi_averager_add(dnnb_mpi_averager *averager, dnnb_stream *stream, int index, void *data)
{
    if (!averager)
        return dnnb_set_last_error(DNNB_BAD_ARGUMENT, __func__, "averager is NULL");
    collective call;
    TRY(dnnb_mpi_begin(&call, __func__, averager->grid, stream));
    STEP(&call, pack(averager, stream, index, data));
    if (call.is_dry_run)
        return dnnb_name_failure(__func__, call.status);
    while (averager->gradients[averager->added_in_a_row].is_added)
        averager->added_in_a_row++;
    const bool is_last = averager->added_in_a_row == averager->count;
    dnnb_mpi_advance_buckets(&call, &averager->sum,
                             is_last ? averager->sum.elements : averager->gradients[averager->added_in_a_row].start);
    if (dnnb_name_failure(__func__, call.status) != DNNB_OK && averager->status == DNNB_OK) {
        averager->status = call.status;
        (void)snprintf(averager->reason, sizeof averager->reason, "%s", dnnb_last_error());
    }
    return call.status;
}

dnnb_status dnnb_mpi_averager_finish(dnnb_mpi_averager *averager, dnnb_stream *stream)
{
    if (!averager)
        return dnnb_set_last_error(DNNB_BAD_ARGUMENT, __func__, "averager is NULL");
    collective call;
    TRY(dnnb_mpi_begin(&call, __func__, averager->grid, stream));
    /* Nobody waits for a bucket before all are known to be here. */
    dnnb_mpi_add_fact(&call, (fact){.name = "the averager's number"}, averager->number);
    TRY(dnnb_mpi_agree(&call));
    if (call.is_dry_run)
        return DNNB_OK;
    if (averager->status != DNNB_OK)
        call.status = FAIL(averager->status, "%s", averager->reason);
    else if (averager->added_in_a_row < averager->count)
        call.status = FAIL(DNNB_BAD_ARGUMENT, "gradient %d has not been added", averager->added_in_a_row);
    dnnb_mpi_finish_buckets(&call, &averager->sum);
    const dnnb_status status = dnnb_mpi_agree(&call);

    for (gradient *each = averager->gradients; each < averager->gradients + averager->count; each++) {
        if (status == DNNB_OK)
            STEP(&call, dnnb_copy(stream, NULL, dnnb_in(each->packed, place_of(averager, each)),
                                  dnnb_out(each->given, each->data)));
        each->is_added = false;
    }
    averager->added_in_a_row = 0;
    averager->status = DNNB_OK;
    return status == DNNB_OK ? dnnb_mpi_agree(&call) : status;
}
