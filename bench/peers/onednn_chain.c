#include "onednn_chain.h"

enum { CLEARING_CHUNK = 1 << 16 }; /* bytes; less is not worth waking a thread for */

bool onednn_has(dnnl_status_t status)
{
    if (status == dnnl_unimplemented)
        return false;
    must_onednn(status);
    return true;
}

dnnl_memory_desc_t layout_for(tensor t, bool keeps_layout, dnnl_format_tag_t otherwise)
{
    return keeps_layout ? onednn_layout(t) : onednn_tagged_layout(t, otherwise);
}

dnnl_format_tag_t channel_blocks(int rank)
{
    static const dnnl_format_tag_t of_8[] = {dnnl_nCw8c, dnnl_nChw8c, dnnl_nCdhw8c};
    static const dnnl_format_tag_t of_16[] = {dnnl_nCw16c, dnnl_nChw16c, dnnl_nCdhw16c};
    const bool has_avx512 = (dnnl_get_effective_cpu_isa() & dnnl_cpu_isa_avx512_core) == dnnl_cpu_isa_avx512_core;
    return (has_avx512 ? of_16 : of_8)[rank - 3];
}

static int append(chain *to, bound_primitive *primitive)
{
    if (to->count == MAX_LINKS)
        fail("a chain has more than %d links", MAX_LINKS);
    to->links[to->count].primitive = primitive;
    return to->count++;
}

static void *add_reorder(chain *to, const_dnnl_memory_desc_t from_layout, void *from,
                         const_dnnl_memory_desc_t to_layout, void *data)
{
    dnnl_primitive_desc_t plan;
    must_onednn(dnnl_reorder_primitive_desc_create(&plan, from_layout, onednn_engine(), to_layout, onednn_engine(),
                                                   onednn_attributes(false)));
    bound_primitive *reorder = onednn_build(plan);
    append(to, reorder);
    onednn_attach(reorder, plan, DNNL_ARG_FROM, from);
    return onednn_attach(reorder, plan, DNNL_ARG_TO, data);
}

static void *reordered_input(chain *to, argument input, const_dnnl_memory_desc_t layout)
{
    for (int i = 0; i < to->copy_count; i++)
        if (to->copies[i].of == input.of.data && dnnl_memory_desc_equal(to->copies[i].layout, layout))
            return to->copies[i].data;
    void *data = add_reorder(to, onednn_layout(input.of), input.of.data, layout, NULL);
    if (to->has_frozen_weights && (input.role == DNNL_ARG_WEIGHTS_0 || input.role == DNNL_ARG_WEIGHTS_1)) {
        onednn_run(to->links[--to->count].primitive);
        return data;
    }
    to->copies[to->copy_count].of = input.of.data;
    to->copies[to->copy_count].layout = layout;
    return to->copies[to->copy_count++].data = data;
}

static bool is_parameter_gradient(int role)
{
    return role == DNNL_ARG_DIFF_WEIGHTS_0 || role == DNNL_ARG_DIFF_WEIGHTS_1 || role == DNNL_ARG_DIFF_BIAS;
}

static bound_primitive *add_step(chain *to, dnnl_primitive_desc_t plan, const argument *arguments, bool accumulates)
{
    bound_primitive *step = onednn_build(plan);
    struct {
        const_dnnl_memory_desc_t layout;
        void *data;
        tensor destination;
    } results[COUNT(step->arguments)];
    int result_count = 0;
    for (const argument *each = arguments; each->role; each++) {
        if (!each->of.desc)
            continue;
        const_dnnl_memory_desc_t layout = dnnl_primitive_desc_query_md(plan, dnnl_query_exec_arg_md, each->role);
        void *data;
        if (dnnl_memory_desc_equal(layout, onednn_layout(each->of))) {
            data = onednn_attach(step, plan, each->role, each->of.data);
        } else if (each->is_output) {
            data = onednn_attach(step, plan, each->role, NULL);
            results[result_count].layout = layout;
            results[result_count].data = data;
            results[result_count++].destination = each->of;
        } else {
            data = onednn_attach(step, plan, each->role, reordered_input(to, *each, layout));
        }
        if (accumulates && is_parameter_gradient(each->role)) {
            const int link = append(to, NULL);
            to->links[link].cleared = data;
            to->links[link].bytes = dnnl_memory_desc_get_size(layout);
        }
    }
    append(to, step);
    to->implementation = step->implementation;
    for (int i = 0; i < result_count; i++)
        add_reorder(to, results[i].layout, results[i].data, onednn_layout(results[i].destination),
                    results[i].destination.data);
    return step;
}

bound_primitive *chain_step(chain *to, dnnl_primitive_desc_t plan, const argument *arguments)
{
    return add_step(to, plan, arguments, false);
}

bound_primitive *chain_accumulating_step(chain *to, dnnl_primitive_desc_t plan, const argument *arguments)
{
    return add_step(to, plan, arguments, true);
}

void share_workspace(bound_primitive *first, const_dnnl_primitive_desc_t forward, bound_primitive *second,
                     const_dnnl_primitive_desc_t backward)
{
    if (dnnl_memory_desc_get_size(dnnl_primitive_desc_query_md(forward, dnnl_query_workspace_md, 0)) == 0)
        return;
    void *workspace = onednn_attach(first, forward, DNNL_ARG_WORKSPACE, NULL);
    if (dnnl_memory_desc_get_size(dnnl_primitive_desc_query_md(backward, dnnl_query_workspace_md, 0)) > 0)
        onednn_attach(second, backward, DNNL_ARG_WORKSPACE, workspace);
}

static void clear(char *data, size_t bytes)
{
#pragma omp parallel for if (bytes > CLEARING_CHUNK)
    for (size_t begin = 0; begin < bytes; begin += CLEARING_CHUNK)
        memset(data + begin, 0, bytes - begin < CLEARING_CHUNK ? bytes - begin : CLEARING_CHUNK);
}

static void run_chain(const contender *self)
{
    const chain *all = self->state;
    for (int i = 0; i < all->count; i++) {
        if (all->links[i].primitive)
            onednn_run(all->links[i].primitive);
        else
            clear(all->links[i].cleared, all->links[i].bytes);
    }
}

contender *add_onednn_chain(chain *all, bool keeps_layout)
{
    contender *added = case_add(keeps_layout ? "as it lies" : "onednn", run_chain, all);
    added->kernel = all->implementation;
    return added;
}
