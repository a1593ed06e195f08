/* oneDNN's element-wise, binary and reduction primitives. */
#include "onednn_chain.h"
#include "operands/maths.h"

typedef struct {
    dnnl_alg_kind_t algorithm;
    float alpha, beta;
    bool from_y;
} eltwise;

static const eltwise functions[] = {[FUNCTION_EXP] = {dnnl_eltwise_exp_use_dst_for_bwd, 0, 0, true},
                                    [FUNCTION_LOG] = {dnnl_eltwise_log, 0, 0, false},
                                    [FUNCTION_SQRT] = {dnnl_eltwise_sqrt_use_dst_for_bwd, 0, 0, true},
                                    [FUNCTION_CUBE] = {dnnl_eltwise_pow, 1, 3, false},
                                    [FUNCTION_SIN] = {dnnl_alg_kind_undef, 0, 0, false},
                                    [FUNCTION_ERF] = {dnnl_alg_kind_undef, 0, 0, false},
                                    [FUNCTION_ELU] = {dnnl_eltwise_elu, 1, 0, false},
                                    [FUNCTION_SOFTPLUS] = {dnnl_eltwise_soft_relu, 1, 0, false},
                                    [FUNCTION_MISH] = {dnnl_eltwise_mish, 0, 0, false}};

void add_onednn_function(const function_call *t)
{
    const eltwise f = functions[t->kind];
    if (f.algorithm == dnnl_alg_kind_undef)
        return;
    dnnl_memory_desc_t layout = onednn_layout(t->x);
    const argument x = {DNNL_ARG_SRC, t->x, false}, y = {DNNL_ARG_DST, t->y, true};
    dnnl_primitive_desc_t forward, backward;
    chain *all = scoped_alloc(sizeof *all);
    if (!onednn_has(dnnl_eltwise_forward_primitive_desc_create(&forward, onednn_engine(), dnnl_forward_training,
                                                               f.algorithm, layout, layout, f.alpha, f.beta,
                                                               onednn_attributes(false))))
        return;
    chain_step(all, forward, (argument[]){x, y, {0}});
    if (!onednn_has(dnnl_eltwise_backward_primitive_desc_create(&backward, onednn_engine(), f.algorithm, layout, layout,
                                                                layout, f.alpha, f.beta, forward,
                                                                onednn_attributes(false))))
        return;
    const argument kept = f.from_y ? (argument){DNNL_ARG_DST, t->y, false} : x;
    chain_step(all, backward,
               (argument[]){kept, {DNNL_ARG_DIFF_DST, t->dy, false}, {DNNL_ARG_DIFF_SRC, t->dx, true}, {0}});
    add_onednn_chain(all, false);
}

static dnnl_status_t plan_pair(dnnl_primitive_desc_t *plan, const pair_call *t)
{
    dnnl_memory_desc_t a = onednn_layout(t->a), b = onednn_layout(t->b), c = onednn_layout(t->c);
    if (t->kind != PAIR_SELECT)
        return dnnl_binary_primitive_desc_create(plan, onednn_engine(),
                                                 t->kind == PAIR_LESS ? dnnl_binary_lt : dnnl_binary_min, a, b, c,
                                                 onednn_attributes(false));
#if DNNL_VERSION_MAJOR > 3 || DNNL_VERSION_MINOR >= 7
    return dnnl_binary_primitive_desc_create_v2(plan, onednn_engine(), dnnl_binary_select, a, b,
                                                onednn_layout(t->condition), c, onednn_attributes(false));
#else
    return dnnl_unimplemented;
#endif
}

void add_onednn_pair(const pair_call *t)
{
    dnnl_primitive_desc_t plan = NULL;
    if (t->dc.desc || !onednn_has(plan_pair(&plan, t)))
        return;
    chain *all = scoped_alloc(sizeof *all);
    chain_step(all, plan,
               (argument[]){{DNNL_ARG_SRC_0, t->a, false},
                            {DNNL_ARG_SRC_1, t->b, false},
                            {DNNL_ARG_SRC_2, t->condition, false},
                            {DNNL_ARG_DST, t->c, true},
                            {0}});
    add_onednn_chain(all, false);
}

void add_onednn_reduction(const reduction_call *t)
{
    static const dnnl_alg_kind_t algorithms[] = {[REDUCE_MEAN] = dnnl_reduction_mean,
                                                 [REDUCE_MAXIMUM] = dnnl_reduction_max,
                                                 [REDUCE_NORM] = dnnl_reduction_norm_lp_sum};
    if (t->dy.desc || t->kind == REDUCE_ARGMAX)
        return;
    dnnl_primitive_desc_t plan;
    if (!onednn_has(dnnl_reduction_primitive_desc_create(&plan, onednn_engine(), algorithms[t->kind],
                                                         onednn_layout(t->x), onednn_layout(t->y), 2, 0,
                                                         onednn_attributes(false))))
        return;
    chain *all = scoped_alloc(sizeof *all);
    chain_step(all, plan, (argument[]){{DNNL_ARG_SRC, t->x, false}, {DNNL_ARG_DST, t->y, true}, {0}});
    add_onednn_chain(all, false);
}
