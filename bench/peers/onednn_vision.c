/* oneDNN's convolution, batch norm and pooling, with the reorders to and from the layouts that they work in. */
#include "onednn.h"
#include "operands/vision.h"

enum { MAX_STEPS = 16 };

/* A tensor that has been reordered once is not reordered again. */
typedef struct {
    bound_primitive *steps[MAX_STEPS];
    int count, copy_count;
    struct {
        const void *of;
        const_dnnl_memory_desc_t layout;
        void *data;
    } copies[MAX_STEPS];
    const char *implementation;
} chain;

typedef struct {
    int role;
    tensor of;
    bool is_output;
} argument;

static void *add_reorder(chain *to, const_dnnl_memory_desc_t from_layout, void *from,
                         const_dnnl_memory_desc_t to_layout, void *data)
{
    dnnl_primitive_desc_t plan;
    must_onednn(dnnl_reorder_primitive_desc_create(&plan, from_layout, onednn_engine(), to_layout, onednn_engine(),
                                                   onednn_attributes(false)));
    bound_primitive *reorder = to->steps[to->count++] = onednn_build(plan);
    onednn_attach(reorder, plan, DNNL_ARG_FROM, from);
    return onednn_attach(reorder, plan, DNNL_ARG_TO, data);
}

static void *reordered_input(chain *to, tensor of, const_dnnl_memory_desc_t layout)
{
    for (int i = 0; i < to->copy_count; i++)
        if (to->copies[i].of == of.data && dnnl_memory_desc_equal(to->copies[i].layout, layout))
            return to->copies[i].data;
    to->copies[to->copy_count].of = of.data;
    to->copies[to->copy_count].layout = layout;
    return to->copies[to->copy_count++].data = add_reorder(to, onednn_layout(of), of.data, layout, NULL);
}

/* The arguments end at one with no role. */
static bound_primitive *add_step(chain *to, dnnl_primitive_desc_t plan, const argument *arguments)
{
    bound_primitive *step = onednn_build(plan);
    const_dnnl_memory_desc_t result_layout = NULL;
    void *result = NULL;
    tensor output = {0};
    for (const argument *each = arguments; each->role; each++) {
        const_dnnl_memory_desc_t layout = dnnl_primitive_desc_query_md(plan, dnnl_query_exec_arg_md, each->role);
        if (dnnl_memory_desc_equal(layout, onednn_layout(each->of))) {
            onednn_attach(step, plan, each->role, each->of.data);
        } else if (each->is_output) {
            output = each->of;
            result_layout = layout;
            result = onednn_attach(step, plan, each->role, NULL);
        } else {
            onednn_attach(step, plan, each->role, reordered_input(to, each->of, layout));
        }
    }
    to->steps[to->count++] = step;
    to->implementation = step->implementation;
    if (result)
        add_reorder(to, result_layout, result, onednn_layout(output), output.data);
    return step;
}

static void run_chain(const contender *self)
{
    const chain *all = self->state;
    for (int i = 0; i < all->count; i++)
        onednn_run(all->steps[i]);
}

static void add_chain(chain *all, bool keeps_layout)
{
    case_add(keeps_layout ? "as it lies" : "onednn", run_chain, all)->kernel = all->implementation;
}

static dnnl_memory_desc_t layout_for(tensor t, bool keeps_layout, dnnl_format_tag_t otherwise)
{
    return keeps_layout ? onednn_layout(t) : onednn_tagged_layout(t, otherwise);
}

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
        add_step(
            all, plan,
            (argument[]){{DNNL_ARG_SRC, t->x, false}, {DNNL_ARG_WEIGHTS, w, false}, {DNNL_ARG_DST, t->y, true}, {0}});
    }
    if (t->passes & DATA) {
        must_onednn(dnnl_convolution_backward_data_primitive_desc_create(
            &plan, onednn_engine(), dnnl_convolution_direct, of_x, of_w, of_y, stride, dilation, padding, padding, NULL,
            attributes));
        add_step(all, plan,
                 (argument[]){{DNNL_ARG_DIFF_DST, t->dy, false},
                              {DNNL_ARG_WEIGHTS, w, false},
                              {DNNL_ARG_DIFF_SRC, t->dx, true},
                              {0}});
    }
    if (t->passes & WEIGHTS) {
        must_onednn(dnnl_convolution_backward_weights_primitive_desc_create(
            &plan, onednn_engine(), dnnl_convolution_direct, of_x, of_w, NULL, of_y, stride, dilation, padding, padding,
            NULL, attributes));
        add_step(all, plan,
                 (argument[]){{DNNL_ARG_SRC, t->x, false},
                              {DNNL_ARG_DIFF_DST, t->dy, false},
                              {DNNL_ARG_DIFF_WEIGHTS, dw, true},
                              {0}});
    }
    add_chain(all, keeps_layout);
}

/* These two cannot choose a layout, so they get the one with a vector of channels innermost. */
static dnnl_format_tag_t blocked(void)
{
    return (dnnl_get_effective_cpu_isa() & dnnl_cpu_isa_avx512_core) == dnnl_cpu_isa_avx512_core ? dnnl_nChw16c
                                                                                                 : dnnl_nChw8c;
}

void add_onednn_batch_norm(const batch_norm *t, bool keeps_layout)
{
    const unsigned flags = dnnl_use_scale | dnnl_use_shift;
    const float epsilon = 1e-5F;
    dnnl_memory_desc_t layout = layout_for(t->x, keeps_layout, blocked());
    dnnl_primitive_desc_t forward, backward;
    must_onednn(dnnl_batch_normalization_forward_primitive_desc_create(
        &forward, onednn_engine(), dnnl_forward_training, layout, layout, epsilon, flags, onednn_attributes(false)));
    must_onednn(dnnl_batch_normalization_backward_primitive_desc_create(&backward, onednn_engine(), dnnl_backward,
                                                                        layout, layout, layout, epsilon, flags, forward,
                                                                        onednn_attributes(false)));
    chain *all = scoped_alloc(sizeof *all);
    const argument x = {DNNL_ARG_SRC, t->x, false}, weight = {DNNL_ARG_SCALE, t->weight, false};
    const argument mean = {DNNL_ARG_MEAN, t->mean, false}, variance = {DNNL_ARG_VARIANCE, t->rstd, false};
    add_step(
        all, forward,
        (argument[]){x, weight, mean, variance, {DNNL_ARG_SHIFT, t->bias, false}, {DNNL_ARG_DST, t->y, true}, {0}});
    add_step(all, backward,
             (argument[]){x,
                          weight,
                          mean,
                          variance,
                          {DNNL_ARG_DIFF_DST, t->dy, false},
                          {DNNL_ARG_DIFF_SRC, t->dx, true},
                          {DNNL_ARG_DIFF_SCALE, t->dweight, true},
                          {DNNL_ARG_DIFF_SHIFT, t->dbias, true},
                          {0}});
    add_chain(all, keeps_layout);
}

void add_onednn_pooling(const pooling *t, bool keeps_layout)
{
    const int64_t side = t->window ? t->window : tensor_dim(t->x, -1), step = t->window ? t->stride : 1;
    const dnnl_dims_t window = {side, side}, stride = {step, step}, dilation = {0}, padding = {t->padding, t->padding};
    const dnnl_alg_kind_t kind = t->indices.desc ? dnnl_pooling_max : dnnl_pooling_avg_include_padding;
    dnnl_memory_desc_t of_x = layout_for(t->x, keeps_layout, blocked()),
                       of_y = layout_for(t->y, keeps_layout, blocked());
    dnnl_primitive_desc_t forward, backward;
    must_onednn(dnnl_pooling_forward_primitive_desc_create(&forward, onednn_engine(), dnnl_forward_training, kind, of_x,
                                                           of_y, stride, window, dilation, padding, padding,
                                                           onednn_attributes(false)));
    must_onednn(dnnl_pooling_backward_primitive_desc_create(&backward, onednn_engine(), kind, of_x, of_y, stride,
                                                            window, dilation, padding, padding, forward,
                                                            onednn_attributes(false)));
    chain *all = scoped_alloc(sizeof *all);
    bound_primitive *first =
        add_step(all, forward, (argument[]){{DNNL_ARG_SRC, t->x, false}, {DNNL_ARG_DST, t->y, true}, {0}});
    bound_primitive *second =
        add_step(all, backward, (argument[]){{DNNL_ARG_DIFF_DST, t->dy, false}, {DNNL_ARG_DIFF_SRC, t->dx, true}, {0}});
    if (t->indices.desc)
        onednn_attach(second, backward, DNNL_ARG_WORKSPACE, onednn_attach(first, forward, DNNL_ARG_WORKSPACE, NULL));
    add_chain(all, keeps_layout);
}
