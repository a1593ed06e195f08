/* Scans the indices that backward is given, before anything is written. */
#include <stdatomic.h>

#include "frame/indices.h"
#include "primitives/pooling/pooling.h"

typedef struct {
    const void *data;
    dnnb_dtype type;
    nest order;
    int64_t positions, tasks;
    atomic_bool *has_bad_index;
} index_scan;

/* The top bit is set if the index is bad. Unlike a comparison, this has vector code on every CPU. */
static uint64_t badness(int64_t index, int64_t positions)
{
    return ((uint64_t)index + 1) | ((uint64_t)positions - 1 - (uint64_t)index);
}

static void scan_share(const void *context, int64_t task, int thread)
{
    (void)thread;
    const index_scan *scan = context;
    const range part = share(scan->order.size, scan->tasks, task);
    uint64_t bits = 0;
    for (int64_t at = part.begin; at < part.end;) {
        const int64_t first = nest_offset(&scan->order, at), step = nest_stride(&scan->order);
        const int64_t count = min(part.end - at, nest_rest_of_run(&scan->order, at));
        for (int64_t i = 0; i < count; i++)
            bits |= badness(index_at(scan->type, scan->data, first + i * step), scan->positions);
        at += count;
    }
    if (bits > INT64_MAX)
        *scan->has_bad_index = true;
}

dnnb_status dnnb_check_pooling_indices(dnnb_stream *stream, dnnb_input indices, int64_t positions)
{
    const dnnb_desc *desc = indices.desc;
    const int team = dnnb_stream_team(stream, (double)desc->elements);
    atomic_bool has_bad_index = false;
    index_scan scan = {.data = indices.data,
                       .type = desc->type,
                       .positions = positions,
                       .tasks = team,
                       .has_bad_index = &has_bad_index};
    axis_list logical = axes_between(0, desc->rank), in_memory = logical;
    dnnb_axes_sort(&in_memory, desc->strides);
    dnnb_nest_init(&scan.order, &in_memory, desc->dims, desc->strides);
    dnnb_parallel_for(stream, team, team, scan_share, &scan);
    if (!has_bad_index)
        return DNNB_OK;

    dnnb_nest_init(&scan.order, &logical, desc->dims, desc->strides);
    int64_t at = 0;
    while (badness(index_at(scan.type, scan.data, nest_offset(&scan.order, at)), positions) <= INT64_MAX)
        at++;
    return FAIL(DNNB_BAD_ARGUMENT, "element %" PRId64 " of indices is %" PRId64 ", but must be from -1 to %" PRId64, at,
                index_at(scan.type, scan.data, nest_offset(&scan.order, at)), positions - 1);
}
