/* Scans the indices that backward is given, before anything is written. */
#include <stdatomic.h>

#include "frame/indices.h"
#include "kernels/lists.h"
#include "primitives/pooling/pooling.h"

typedef struct {
    const void *data;
    dnnb_dtype type;
    nest order;
    int64_t positions, tasks;
    atomic_bool *is_refused;
} index_scan;

static const int64_t no_position = -1;

static bool is_bad(int64_t index, int64_t positions)
{
    return index < no_position || index >= positions;
}

static bool has_bad_index(const index_scan *scan, int64_t first, int64_t count)
{
    if (nest_is_contiguous(&scan->order)) {
        const index_list run = {advance(scan->data, first, scan->type), scan->type, count};
        return dnnb_kernels(IN_S64)->lists->count_indices(&run, scan->positions, &no_position) < 0;
    }
    for (int64_t i = 0; i < count; i++)
        if (is_bad(index_at(scan->type, scan->data, first + i * nest_stride(&scan->order)), scan->positions))
            return true;
    return false;
}

static void scan_share(const void *context, int64_t task, int thread)
{
    (void)thread;
    const index_scan *scan = context;
    const range part = share(scan->order.size, scan->tasks, task);
    for (int64_t at = part.begin; at < part.end;) {
        const int64_t count = min(part.end - at, nest_rest_of_run(&scan->order, at));
        if (has_bad_index(scan, nest_offset(&scan->order, at), count))
            *scan->is_refused = true;
        at += count;
    }
}

dnnb_status dnnb_check_pooling_indices(dnnb_stream *stream, dnnb_input indices, int64_t positions)
{
    const dnnb_desc *desc = indices.desc;
    const int team = dnnb_stream_team(stream, (double)desc->elements / 2);
    atomic_bool is_refused = false;
    index_scan scan = {
        .data = indices.data, .type = desc->type, .positions = positions, .tasks = team, .is_refused = &is_refused};
    axis_list logical = axes_between(0, desc->rank), in_memory = logical;
    dnnb_axes_sort(&in_memory, desc->strides);
    dnnb_nest_init(&scan.order, &in_memory, desc->dims, desc->strides);
    dnnb_parallel_for(stream, team, team, scan_share, &scan);
    if (!is_refused)
        return DNNB_OK;

    dnnb_nest_init(&scan.order, &logical, desc->dims, desc->strides);
    int64_t at = 0;
    while (!is_bad(index_at(scan.type, scan.data, nest_offset(&scan.order, at)), positions))
        at++;
    return FAIL(DNNB_BAD_ARGUMENT, "element %" PRId64 " of indices is %" PRId64 ", but must be from -1 to %" PRId64, at,
                index_at(scan.type, scan.data, nest_offset(&scan.order, at)), positions - 1);
}
