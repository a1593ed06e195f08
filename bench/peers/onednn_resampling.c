/* oneDNN's resampling, PReLU and local response norm. A forward step is added before its backward one is planned, so
   that the chain owns the first plan if there is no second. */
#include "onednn_chain.h"
#include "operands/resampling.h"

static dnnl_memory_desc_t image_layout(tensor t, bool keeps_layout)
{
    return layout_for(t, keeps_layout, channel_blocks(dnnb_desc_rank(t.desc)));
}

void add_onednn_resampling(const resampling *t, bool keeps_layout)
{
    const dnnl_alg_kind_t kind = t->mode == DNNB_RESAMPLE_LINEAR ? dnnl_resampling_linear : dnnl_resampling_nearest;
    dnnl_memory_desc_t of_x = image_layout(t->x, keeps_layout), of_y = image_layout(t->y, keeps_layout);
    dnnl_primitive_desc_t forward, backward;
    chain *all = scoped_alloc(sizeof *all);
    if (!onednn_has(dnnl_resampling_forward_primitive_desc_create(&forward, onednn_engine(), dnnl_forward_training,
                                                                  kind, NULL, of_x, of_y, onednn_attributes(false))))
        return;
    chain_step(all, forward, (argument[]){{DNNL_ARG_SRC, t->x, false}, {DNNL_ARG_DST, t->y, true}, {0}});
    if (!onednn_has(dnnl_resampling_backward_primitive_desc_create(&backward, onednn_engine(), kind, NULL, of_x, of_y,
                                                                   forward, onednn_attributes(false))))
        return;
    chain_step(all, backward, (argument[]){{DNNL_ARG_DIFF_DST, t->dy, false}, {DNNL_ARG_DIFF_SRC, t->dx, true}, {0}});
    add_onednn_chain(all, keeps_layout);
}

void add_onednn_prelu(const prelu_layer *t, bool keeps_layout)
{
    dnnl_memory_desc_t of_x = image_layout(t->x, keeps_layout);
    dnnl_memory_desc_t of_slope = onednn_tagged_layout(t->slope, dnnl_format_tag_any);
    const argument x = {DNNL_ARG_SRC, t->x, false}, slope = {DNNL_ARG_WEIGHTS, t->slope, false};
    dnnl_primitive_desc_t forward, backward;
    chain *all = scoped_alloc(sizeof *all);
    if (!onednn_has(dnnl_prelu_forward_primitive_desc_create(&forward, onednn_engine(), dnnl_forward_training, of_x,
                                                             of_slope, of_x, onednn_attributes(false))))
        return;
    chain_step(all, forward, (argument[]){x, slope, {DNNL_ARG_DST, t->y, true}, {0}});
    if (!onednn_has(dnnl_prelu_backward_primitive_desc_create(&backward, onednn_engine(), of_x, of_slope, of_x,
                                                              of_slope, of_x, forward, onednn_attributes(false))))
        return;
    chain_step(all, backward,
               (argument[]){x,
                            slope,
                            {DNNL_ARG_DIFF_DST, t->dy, false},
                            {DNNL_ARG_DIFF_SRC, t->dx, true},
                            {DNNL_ARG_DIFF_WEIGHTS, t->dslope, true},
                            {0}});
    add_onednn_chain(all, keeps_layout);
}

void add_onednn_response_norm(const response_norm *t, bool keeps_layout)
{
    const int64_t window = t->options.window;
    const float scale = (float)t->options.scale, exponent = (float)t->options.exponent, bias = (float)t->options.bias;
    dnnl_memory_desc_t layout = image_layout(t->x, keeps_layout);
    const argument x = {DNNL_ARG_SRC, t->x, false};
    dnnl_primitive_desc_t forward, backward;
    chain *all = scoped_alloc(sizeof *all);
    if (!onednn_has(dnnl_lrn_forward_primitive_desc_create(&forward, onednn_engine(), dnnl_forward_training,
                                                           dnnl_lrn_across_channels, layout, layout, window, scale,
                                                           exponent, bias, onednn_attributes(false))))
        return;
    bound_primitive *first = chain_step(all, forward, (argument[]){x, {DNNL_ARG_DST, t->y, true}, {0}});
    if (!onednn_has(dnnl_lrn_backward_primitive_desc_create(&backward, onednn_engine(), dnnl_lrn_across_channels,
                                                            layout, layout, layout, window, scale, exponent, bias,
                                                            forward, onednn_attributes(false))))
        return;
    bound_primitive *second = chain_step(
        all, backward, (argument[]){x, {DNNL_ARG_DIFF_DST, t->dy, false}, {DNNL_ARG_DIFF_SRC, t->dx, true}, {0}});
    share_workspace(first, forward, second, backward);
    add_onednn_chain(all, keeps_layout);
}
