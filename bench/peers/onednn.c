#include "onednn.h"

#include <dnnb/onednn.h>
#include <oneapi/dnnl/dnnl_debug.h>

void must_onednn(dnnl_status_t status)
{
    if (status != dnnl_success)
        fail("oneDNN: %s", dnnl_status2str(status));
}

dnnl_engine_t onednn_engine(void)
{
    static dnnl_engine_t cpu;
    if (!cpu)
        must_onednn(dnnl_engine_create(&cpu, dnnl_cpu, 0));
    return cpu;
}

static void release_layout(void *layout)
{
    dnnl_memory_desc_destroy(layout);
}

static void release_attributes(void *attributes)
{
    dnnl_primitive_attr_destroy(attributes);
}

static void release_plan(void *plan)
{
    dnnl_primitive_desc_destroy(plan);
}

static void release_bound(void *object)
{
    bound_primitive *bound = object;
    for (int i = 0; i < bound->count; i++)
        dnnl_memory_destroy(bound->arguments[i].memory);
    dnnl_primitive_destroy(bound->primitive);
    dnnl_stream_destroy(bound->stream);
}

dnnl_memory_desc_t onednn_layout(tensor t)
{
    dnnl_memory_desc_t layout;
    dnnl_data_type_t type;
    must(dnnb_dtype_to_onednn(dnnb_desc_type(t.desc), &type));
    must_onednn(dnnl_memory_desc_create_with_strides(&layout, dnnb_desc_rank(t.desc), dnnb_desc_dims(t.desc), type,
                                                     dnnb_desc_strides(t.desc)));
    defer(release_layout, layout);
    return layout;
}

dnnl_memory_desc_t onednn_tagged_layout(tensor t, dnnl_format_tag_t tag)
{
    dnnl_memory_desc_t layout;
    dnnl_data_type_t type;
    must(dnnb_dtype_to_onednn(dnnb_desc_type(t.desc), &type));
    must_onednn(dnnl_memory_desc_create_with_tag(&layout, dnnb_desc_rank(t.desc), dnnb_desc_dims(t.desc), type, tag));
    defer(release_layout, layout);
    return layout;
}

dnnl_primitive_attr_t onednn_attributes(bool accumulate)
{
    dnnl_primitive_attr_t attributes;
    must_onednn(dnnl_primitive_attr_create(&attributes));
    defer(release_attributes, attributes);
    must_onednn(dnnl_primitive_attr_set_scratchpad_mode(attributes, dnnl_scratchpad_mode_user));
    if (accumulate) {
        dnnl_post_ops_t sum;
        must_onednn(dnnl_post_ops_create(&sum));
        must_onednn(dnnl_post_ops_append_sum(sum, 1, 0, dnnl_f32));
        must_onednn(dnnl_primitive_attr_set_post_ops(attributes, sum));
        dnnl_post_ops_destroy(sum);
    }
    return attributes;
}

void *onednn_attach(bound_primitive *bound, const_dnnl_primitive_desc_t plan, int role, void *data)
{
    const_dnnl_memory_desc_t layout = dnnl_primitive_desc_query_md(plan, dnnl_query_exec_arg_md, role);
    if (!data)
        data = scoped_alloc(dnnl_memory_desc_get_size(layout));
    dnnl_exec_arg_t *argument = &bound->arguments[bound->count++];
    argument->arg = role;
    must_onednn(dnnl_memory_create(&argument->memory, layout, onednn_engine(), data));
    return data;
}

bound_primitive *onednn_build(dnnl_primitive_desc_t plan)
{
    defer(release_plan, plan);
    bound_primitive *bound = scoped_alloc(sizeof *bound);
    defer(release_bound, bound);
    must_onednn(dnnl_primitive_create(&bound->primitive, plan));
    must_onednn(dnnl_stream_create(&bound->stream, onednn_engine(), dnnl_stream_default_flags));
    must_onednn(dnnl_primitive_desc_query(plan, dnnl_query_impl_info_str, 0, (void *)&bound->implementation));
    if (dnnl_memory_desc_get_size(dnnl_primitive_desc_query_md(plan, dnnl_query_scratchpad_md, 0)) > 0)
        onednn_attach(bound, plan, DNNL_ARG_SCRATCHPAD, NULL);
    return bound;
}

void onednn_run(const bound_primitive *bound)
{
    must_onednn(dnnl_primitive_execute(bound->primitive, bound->stream, bound->count, bound->arguments));
}

/* All is bound but the weights. */
static bound_primitive *build_matmul(product p, dnnl_memory_desc_t weights, bool accumulate,
                                     dnnl_primitive_desc_t *plan)
{
    must_onednn(dnnl_matmul_primitive_desc_create(plan, onednn_engine(), onednn_layout(p.a), weights, NULL,
                                                  onednn_layout(p.c), onednn_attributes(accumulate)));
    bound_primitive *bound = onednn_build(*plan);
    onednn_attach(bound, *plan, DNNL_ARG_SRC, p.a.data);
    onednn_attach(bound, *plan, DNNL_ARG_DST, p.c.data);
    return bound;
}

bound_primitive *onednn_matmul(product p, bool accumulate)
{
    dnnl_primitive_desc_t plan;
    bound_primitive *bound = build_matmul(p, onednn_layout(p.b), accumulate, &plan);
    onednn_attach(bound, plan, DNNL_ARG_WEIGHTS, p.b.data);
    return bound;
}

bound_primitive *onednn_matmul_reordered(product p, bound_primitive **reorder)
{
    dnnl_primitive_desc_t plan, reorder_plan;
    bound_primitive *bound = build_matmul(p, onednn_tagged_layout(p.b, dnnl_format_tag_any), false, &plan);
    void *weights = onednn_attach(bound, plan, DNNL_ARG_WEIGHTS, NULL);

    must_onednn(dnnl_reorder_primitive_desc_create(&reorder_plan, onednn_layout(p.b), onednn_engine(),
                                                   dnnl_primitive_desc_query_md(plan, dnnl_query_weights_md, 0),
                                                   onednn_engine(), onednn_attributes(false)));
    *reorder = onednn_build(reorder_plan);
    onednn_attach(*reorder, reorder_plan, DNNL_ARG_FROM, p.b.data);
    onednn_attach(*reorder, reorder_plan, DNNL_ARG_TO, weights);
    return bound;
}

static void run_primitive(const contender *self)
{
    onednn_run(self->state);
}

contender *add_onednn_primitive(const char *name, bound_primitive *bound)
{
    contender *added = case_add(name, run_primitive, bound);
    added->kernel = bound->implementation;
    return added;
}

contender *add_onednn_matmul(product p)
{
    return add_onednn_primitive("onednn", onednn_matmul(p, false));
}

contender *add_onednn_softmax(softmax s)
{
    const dnnl_alg_kind_t algorithm = s.log ? dnnl_softmax_log : dnnl_softmax_accurate;
    dnnl_memory_desc_t layout = onednn_layout(s.input);
    dnnl_primitive_desc_t forward, backward;
    must_onednn(dnnl_softmax_forward_primitive_desc_create(&forward, onednn_engine(), dnnl_forward_training, algorithm,
                                                           layout, layout, 1, onednn_attributes(false)));
    bound_primitive *bound = onednn_build(forward);
    if (!s.dy.desc) {
        onednn_attach(bound, forward, DNNL_ARG_SRC, s.input.data);
        onednn_attach(bound, forward, DNNL_ARG_DST, s.output.data);
        return add_onednn_primitive("onednn", bound);
    }
    must_onednn(dnnl_softmax_backward_primitive_desc_create(&backward, onednn_engine(), algorithm, layout, layout,
                                                            layout, 1, forward, onednn_attributes(false)));
    bound = onednn_build(backward);
    onednn_attach(bound, backward, DNNL_ARG_DST, s.input.data);
    onednn_attach(bound, backward, DNNL_ARG_DIFF_DST, s.dy.data);
    onednn_attach(bound, backward, DNNL_ARG_DIFF_SRC, s.output.data);
    return add_onednn_primitive("onednn", bound);
}

typedef struct {
    const bound_primitive *memory; /* lends its stream and its arguments */
    dnnl_memory_desc_t a, b, c;
    dnnl_primitive_attr_t attributes;
} matmul_recipe;

static void run_rebuilt(const contender *self)
{
    const matmul_recipe *recipe = self->state;
    bound_primitive fresh = *recipe->memory;
    dnnl_primitive_desc_t plan;
    must_onednn(dnnl_matmul_primitive_desc_create(&plan, onednn_engine(), recipe->a, recipe->b, NULL, recipe->c,
                                                  recipe->attributes));
    must_onednn(dnnl_primitive_create(&fresh.primitive, plan));
    onednn_run(&fresh);
    dnnl_primitive_destroy(fresh.primitive);
    dnnl_primitive_desc_destroy(plan);
}

contender *add_onednn_matmul_rebuilt(const char *name, product p)
{
    const matmul_recipe recipe = {onednn_matmul(p, false), onednn_layout(p.a), onednn_layout(p.b), onednn_layout(p.c),
                                  onednn_attributes(false)};
    return case_add(name, run_rebuilt, scoped_copy(&recipe, sizeof recipe));
}
