/* The kernels that autograd would call, called directly. */
#include <ATen/core/Reduction.h>
#include <ATen/ops/_log_softmax.h>
#include <ATen/ops/_log_softmax_backward_data.h>
#include <ATen/ops/_scaled_dot_product_flash_attention_for_cpu.h>
#include <ATen/ops/_scaled_dot_product_flash_attention_for_cpu_backward.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/native_layer_norm.h>
#include <ATen/ops/native_layer_norm_backward.h>
#include <ATen/ops/nll_loss_backward.h>
#include <ATen/ops/nll_loss_forward.h>
#include <ATen/ops/ones_like.h>

#include <memory>
#include <vector>

#include "peer_pytorch.hpp"
#include "transformer.h"

namespace
{

using Tensors = std::vector<at::Tensor>;

/* For kernels that always allocate their results; their _out forms only add a copy. */
void add_allocating(const std::function<Tensors()> &step, const std::vector<tensor> &destinations)
{
    const auto results = std::make_shared<Tensors>();
    add_pytorch(
        [=] {
            results->clear();
            *results = step();
        },
        [=] {
            for (size_t i = 0; i < destinations.size(); i++)
                to_pytorch(destinations[i]).copy_((*results)[i]);
        });
}

} // namespace

void add_pytorch_attention(const causal_attention *t)
{
    const at::Tensor q = to_pytorch(t->q), k = to_pytorch(t->k), v = to_pytorch(t->v), dout = to_pytorch(t->dout);
    const auto step = [=] {
        const auto [out, lse] = at::_scaled_dot_product_flash_attention_for_cpu(q, k, v, 0, true);
        const auto [dq, dk, dv] =
            at::_scaled_dot_product_flash_attention_for_cpu_backward(dout, q, k, v, out, lse, 0, true);
        return Tensors{out, dq, dk, dv};
    };
    add_allocating(step, {t->out, t->dq, t->dk, t->dv});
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
    add_allocating(step, {t->y, t->dx, t->dweight, t->dbias});
}
