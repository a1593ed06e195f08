/* oneDNN's convolution, batch norm and pooling, with the reorders to and from the layouts that they work in. */
#include "onednn_chain.h"
#include "operands/vision.h"

static tensor in_groups(tensor w, int64_t groups)
{
    const int64_t *dims = dnnb_desc_dims(w.desc), *strides = dnnb_desc_strides(w.desc), each = dims[0] / groups;
    return groups == 1 ? w
                       : tensor_view(w, 0, SHAPE(groups, each, dims[1], dims[2], dims[3]),
                                     LIST(each * strides[0], strides[0], strides[1], strides[2], strides[3]));
}

void add_onednn_convolution(const convolution *t, bool keeps_layout)
{
    const dnnl_dims_t stride = {t->stride, t->stride}, dilation = {0}, padding = {t->padding, t->padding};
    const tensor w = in_groups(t->w, t->groups), dw = in_groups(t->dw, t->groups);
    dnnl_memory_desc_t of_x = layout_for(t->x, keeps_layout, dnnl_format_tag_any),
                       of_y = layout_for(t->y, keeps_layout, dnnl_format_tag_any);
    dnnl_memory_desc_t of_w = onednn_tagged_layout(w, dnnl_format_tag_any);
    dnnl_primitive_attr_t attributes = onednn_attributes(false);
    dnnl_primitive_desc_t plan;
    chain *all = scoped_alloc(sizeof *all);
    if (t->passes & FORWARD) {
        must_onednn(dnnl_convolution_forward_primitive_desc_create(&plan, onednn_engine(), dnnl_forward_training,
                                                                   dnnl_convolution_direct, of_x, of_w, NULL, of_y,
                                                                   stride, dilation, padding, padding, attributes));
        chain_step(
            all, plan,
            (argument[]){{DNNL_ARG_SRC, t->x, false}, {DNNL_ARG_WEIGHTS, w, false}, {DNNL_ARG_DST, t->y, true}, {0}});
    }
    if (t->passes & DATA) {
        must_onednn(dnnl_convolution_backward_data_primitive_desc_create(
            &plan, onednn_engine(), dnnl_convolution_direct, of_x, of_w, of_y, stride, dilation, padding, padding, NULL,
            attributes));
        chain_step(all, plan,
                   (argument[]){{DNNL_ARG_DIFF_DST, t->dy, false},
                                {DNNL_ARG_WEIGHTS, w, false},
                                {DNNL_ARG_DIFF_SRC, t->dx, true},
                                {0}});
    }
    if (t->passes & WEIGHTS) {
        must_onednn(dnnl_convolution_backward_weights_primitive_desc_create(
            &plan, onednn_engine(), dnnl_convolution_direct, of_x, of_w, NULL, of_y, stride, dilation, padding, padding,
            NULL, attributes));
        chain_step(all, plan,
                   (argument[]){{DNNL_ARG_SRC, t->x, false},
                                {DNNL_ARG_DIFF_DST, t->dy, false},
                                {DNNL_ARG_DIFF_WEIGHTS, dw, true},
                                {0}});
    }
    add_onednn_chain(all, keeps_layout);
}

void add_onednn_batch_norm(const batch_norm *t, bool keeps_layout)
{
    const unsigned flags = dnnl_use_scale | dnnl_use_shift;
    const float epsilon = 1e-5F;
    dnnl_memory_desc_t layout = layout_for(t->x, keeps_layout, channel_blocks(4));
    dnnl_primitive_desc_t forward, backward;
    must_onednn(dnnl_batch_normalization_forward_primitive_desc_create(
        &forward, onednn_engine(), dnnl_forward_training, layout, layout, epsilon, flags, onednn_attributes(false)));
    must_onednn(dnnl_batch_normalization_backward_primitive_desc_create(&backward, onednn_engine(), dnnl_backward,
                                                                        layout, layout, layout, epsilon, flags, forward,
                                                                        onednn_attributes(false)));
    chain *all = scoped_alloc(sizeof *all);
    const argument x = {DNNL_ARG_SRC, t->x, false}, weight = {DNNL_ARG_SCALE, t->weight, false};
    const argument mean = {DNNL_ARG_MEAN, t->mean, false}, variance = {DNNL_ARG_VARIANCE, t->rstd, false};
    chain_step(
        all, forward,
        (argument[]){x, weight, mean, variance, {DNNL_ARG_SHIFT, t->bias, false}, {DNNL_ARG_DST, t->y, true}, {0}});
    chain_step(all, backward,
               (argument[]){x,
                            weight,
                            mean,
                            variance,
                            {DNNL_ARG_DIFF_DST, t->dy, false},
                            {DNNL_ARG_DIFF_SRC, t->dx, true},
                            {DNNL_ARG_DIFF_SCALE, t->dweight, true},
                            {DNNL_ARG_DIFF_SHIFT, t->dbias, true},
                            {0}});
    add_onednn_chain(all, keeps_layout);
}

void add_onednn_pooling(const pooling *t, bool keeps_layout)
{
    const int64_t side = t->window ? t->window : tensor_dim(t->x, -1), step = t->window ? t->stride : 1;
    const dnnl_dims_t window = {side, side}, stride = {step, step}, dilation = {0}, padding = {t->padding, t->padding};
    const dnnl_alg_kind_t kind = t->indices.desc ? dnnl_pooling_max : dnnl_pooling_avg_include_padding;
    dnnl_memory_desc_t of_x = layout_for(t->x, keeps_layout, channel_blocks(4)),
                       of_y = layout_for(t->y, keeps_layout, channel_blocks(4));
    dnnl_primitive_desc_t forward, backward;
    must_onednn(dnnl_pooling_forward_primitive_desc_create(&forward, onednn_engine(), dnnl_forward_training, kind, of_x,
                                                           of_y, stride, window, dilation, padding, padding,
                                                           onednn_attributes(false)));
    must_onednn(dnnl_pooling_backward_primitive_desc_create(&backward, onednn_engine(), kind, of_x, of_y, stride,
                                                            window, dilation, padding, padding, forward,
                                                            onednn_attributes(false)));
    chain *all = scoped_alloc(sizeof *all);
    bound_primitive *first =
        chain_step(all, forward, (argument[]){{DNNL_ARG_SRC, t->x, false}, {DNNL_ARG_DST, t->y, true}, {0}});
    bound_primitive *second = chain_step(
        all, backward, (argument[]){{DNNL_ARG_DIFF_DST, t->dy, false}, {DNNL_ARG_DIFF_SRC, t->dx, true}, {0}});
    share_workspace(first, forward, second, backward);
    add_onednn_chain(all, keeps_layout);
}
