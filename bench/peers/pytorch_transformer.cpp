/* The kernels that autograd would call, called directly. */
#include <ATen/core/Reduction.h>
#include <ATen/ops/_log_softmax.h>
#include <ATen/ops/_log_softmax_backward_data.h>
#include <ATen/ops/_scaled_dot_product_flash_attention_for_cpu.h>
#include <ATen/ops/_scaled_dot_product_flash_attention_for_cpu_backward.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/clamp_min.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/gelu_backward.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/native_layer_norm.h>
#include <ATen/ops/native_layer_norm_backward.h>
#include <ATen/ops/nll_loss_backward.h>
#include <ATen/ops/nll_loss_forward.h>
#include <ATen/ops/ones_like.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/silu_backward.h>
#include <ATen/ops/sum.h>
#include <ATen/ops/threshold_backward.h>

#include "operands/transformer.h"
#include "pytorch.hpp"

namespace
{

void activate(dnnb_activation kind, const at::Tensor &z, at::Tensor &y)
{
    if (kind == DNNB_ACTIVATION_RELU)
        at::clamp_min_out(y, z, 0);
    else if (kind == DNNB_ACTIVATION_SILU)
        at::silu_out(y, z);
    else
        at::gelu_out(y, z, kind == DNNB_ACTIVATION_GELU_TANH ? "tanh" : "none");
}

void activate_backward(dnnb_activation kind, const at::Tensor &z, const at::Tensor &dy, at::Tensor &dz)
{
    if (kind == DNNB_ACTIVATION_RELU)
        at::threshold_backward_out(dz, dy, z, 0);
    else if (kind == DNNB_ACTIVATION_SILU)
        at::silu_backward_out(dz, dy, z);
    else
        at::gelu_backward_out(dz, dy, z, kind == DNNB_ACTIVATION_GELU_TANH ? "tanh" : "none");
}

} // namespace

void add_pytorch_linear(const linear *t)
{
    at::Tensor x = to_pytorch(t->x), w = to_pytorch(t->w), bias = to_pytorch(t->bias), z = to_pytorch(t->z);
    at::Tensor y = to_pytorch(t->y), dy = to_pytorch(t->dy), dz = at::empty_like(dy);
    at::Tensor dx = to_pytorch(t->dx), dw = to_pytorch(t->dw), dbias = to_pytorch(t->dbias);
    add_pytorch([=, kind = t->activation]() mutable {
        at::addmm_out(z, bias, x, w.t());
        activate(kind, z, y);
        activate_backward(kind, z, dy, dz);
        at::mm_out(dx, dz, w);
        at::mm_out(dw, dz.t(), x);
        at::sum_out(dbias, dz, 0);
    });
}

void add_pytorch_attention(const attention *t)
{
    const at::Tensor q = to_pytorch(t->q), k = to_pytorch(t->k), v = to_pytorch(t->v), dout = to_pytorch(t->dout);
    const bool causal = t->causal;
    const auto step = [=] {
        const auto [out, lse] = at::_scaled_dot_product_flash_attention_for_cpu(q, k, v, 0, causal);
        const auto [dq, dk, dv] =
            at::_scaled_dot_product_flash_attention_for_cpu_backward(dout, q, k, v, out, lse, 0, causal);
        return Tensors{out, dq, dk, dv};
    };
    add_pytorch_allocating(step, {t->out, t->dq, t->dk, t->dv});
}

void add_pytorch_cross_entropy(const cross_entropy *t)
{
    constexpr int64_t ignore_index = -100;
    at::Tensor logits = to_pytorch(t->logits), labels = to_pytorch(t->labels), loss = to_pytorch(t->loss);
    at::Tensor dlogits = to_pytorch(t->dlogits), log_p = at::empty_like(logits), dlog_p = at::empty_like(logits);
    at::Tensor total_weight = at::empty_like(loss), dloss = at::ones_like(loss);
    add_pytorch([=]() mutable {
        at::_log_softmax_out(log_p, logits, 1, false);
        at::nll_loss_forward_out(loss, total_weight, log_p, labels, {}, at::Reduction::Mean, ignore_index);
        at::nll_loss_backward_out(dlog_p, dloss, log_p, labels, {}, at::Reduction::Mean, ignore_index, total_weight);
        at::_log_softmax_backward_data_out(dlogits, dlog_p, log_p, 1, at::kFloat);
    });
}

void add_pytorch_layer_norm(const layer_norm *t)
{
    const at::Tensor x = to_pytorch(t->x), weight = to_pytorch(t->weight), bias = to_pytorch(t->bias),
                     dy = to_pytorch(t->dy);
    const auto step = [=] {
        const auto [y, mean, rstd] = at::native_layer_norm(x, weight.sizes(), weight, bias, 1e-5);
        const auto [dx, dweight, dbias] =
            at::native_layer_norm_backward(dy, x, weight.sizes(), mean, rstd, weight, bias, {true, true, true});
        return Tensors{y, dx, dweight, dbias};
    };
    add_pytorch_allocating(step, {t->y, t->dx, t->dweight, t->dbias});
}
