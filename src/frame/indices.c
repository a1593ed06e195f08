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

static bool are_all_below(index_list list, int64_t limit)
{
    return dnnb_kernels(IN_S64)->lists->count_indices(&list, limit, NULL) >= 0;
}

dnnb_status dnnb_read_indices(dnnb_stream *stream, dnnb_input indices, index_range allowed, index_list *out)
{
    const axis_list order = axes_between(0, indices.desc->rank);
    if (dnnb_borrow_indices(indices, &order, out) && are_all_below(*out, allowed.count))
        return DNNB_OK;
    void *buffer = NULL;
    TRY(dnnb_workspace_array(stream, WORKSPACE_OPERATION, out->count, sizeof(int64_t), &buffer));
    int64_t *values = buffer;
    *out = dnnb_copy_indices(indices, &order, values);
    for (int64_t i = 0; allowed.wraps && i < out->count; i++)
        values[i] += values[i] < 0 && values[i] >= -allowed.count ? allowed.count : 0;
    if (are_all_below(*out, allowed.count))
        return DNNB_OK;
    const int64_t bad = dnnb_first_bad_index(*out, allowed.count, NULL);
    return FAIL(DNNB_BAD_ARGUMENT, "indices%s is %" PRId64 ", but %s %" PRId64 " %s", PLACE(indices.desc, &order, bad),
                values[bad], allowed.owner, allowed.count, allowed.things);
}

void dnnb_write_indices(matrix to, window part, plane from)
{
    for (int64_t row = 0; row < part.rows; row++) {
        const int64_t *values = (const int64_t *)from.data + row * from.stride;
        void *line = advance(to.data, nest_offset(to.rows, part.row + row), to.type);
        for (int64_t i = 0; i < part.columns; i++) {
            const int64_t offset = nest_offset(to.columns, part.column + i);
            if (to.type == DNNB_S32)
                ((stored_s32 *)line)[offset] = (int32_t)values[i];
            else
                ((stored_s64 *)line)[offset] = values[i];
        }
    }
}

dnnb_status dnnb_check_lengths(const char *name, dnnb_input lengths, int64_t most)
{
    if (!lengths.desc)
        return DNNB_OK;
    const axis_list order = axes_between(0, lengths.desc->rank);
    nest all;
    dnnb_nest_init(&all, &order, lengths.desc->dims, lengths.desc->strides);
    for (int64_t i = 0; i < all.size; i++) {
        const int64_t value = index_at(lengths.desc->type, lengths.data, nest_offset(&all, i));
        if (value < 0 || value > most)
            return FAIL(DNNB_BAD_ARGUMENT, "%s%s is %" PRId64 ", outside 0 to %" PRId64, name,
                        PLACE(lengths.desc, &order, i), value, most);
    }
    return DNNB_OK;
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
