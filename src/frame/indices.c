#include "frame/indices.h"

void dnnb_gather_indices(dnnb_input tensor, const axis_list *order, int64_t *out)
{
    view line;
    dnnb_view_init(&line, tensor, tensor.desc->rank, tensor.desc->dims, &(grouping){.columns = *order});
    for (int64_t i = 0; i < tensor.desc->elements; i++)
        out[i] = index_at(line.type, line.data, nest_offset(&line.columns, i));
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
