#include "frame/indices.h"

#include "frame/staging.h"
#include "kernels/lists.h"

bool dnnb_borrow_indices(dnnb_input tensor, const axis_list *order, index_list *out)
{
    const dnnb_desc *desc = tensor.desc;
    *out = (index_list){tensor.data, desc->type, desc->elements};
    int64_t stride = 1;
    for (int i = order->count - 1; i >= 0 && desc->elements > 0; i--) {
        const int axis = order->at[i];
        if (desc->dims[axis] > 1 && desc->strides[axis] != stride)
            return false;
        stride *= desc->dims[axis];
    }
    return true;
}

index_list dnnb_copy_indices(dnnb_input tensor, const axis_list *order, int64_t *buffer)
{
    view line;
    dnnb_view_init(&line, tensor, tensor.desc->rank, tensor.desc->dims, &(grouping){.columns = *order});
    stage_in(dnnb_kernels(IN_S64), view_matrix(&line, 0), (window){0, 0, 1, line.columns.size}, (plane){buffer, 0});
    return (index_list){buffer, DNNB_S64, line.columns.size};
}

int64_t dnnb_first_bad_index(index_list list, int64_t limit, const int64_t *skipped)
{
    for (int64_t position = 0; position < list.count; position++) {
        const int64_t value = list_at(list, position);
        if ((value < 0 || value >= limit) && !(skipped && value == *skipped))
            return position;
    }
    return 0;
}

dnnb_status dnnb_read_indices(dnnb_stream *stream, dnnb_input indices, int64_t rows, index_list *out)
{
    const axis_list order = axes_between(0, indices.desc->rank);
    if (!dnnb_borrow_indices(indices, &order, out)) {
        void *buffer = NULL;
        TRY(dnnb_workspace_array(stream, WORKSPACE_OPERATION, out->count, sizeof(int64_t), &buffer));
        *out = dnnb_copy_indices(indices, &order, buffer);
    }
    if (dnnb_kernels(IN_S64)->lists->count_indices(out, rows, NULL) >= 0)
        return DNNB_OK;
    const int64_t bad = dnnb_first_bad_index(*out, rows, NULL);
    return FAIL(DNNB_BAD_ARGUMENT, "indices%s is %" PRId64 ", but the table has %" PRId64 " rows",
                PLACE(indices.desc, &order, bad), list_at(*out, bad), rows);
}

dnnb_shape_text dnnb_place_text(const dnnb_desc *desc, const axis_list *order, int64_t position)
{
    int64_t place[DNNB_MAX_RANK] = {0};
    for (int i = order->count - 1; i >= 0; i--) {
        place[order->at[i]] = position % desc->dims[order->at[i]];
        position /= desc->dims[order->at[i]];
    }
    return dnnb_list_text(desc->rank, place);
}
