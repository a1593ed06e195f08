/* GPT-2 as PyTorch trains it at its best in eager mode: autograd, flash attention and fused AdamW, without Python. */
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/_scaled_dot_product_flash_attention_for_cpu.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>
#include <c10/core/InferenceMode.h>

#include <vector>

#include "operands/training.h"
#include "pytorch.hpp"

struct pytorch_trainer {
    const training *like;
    at::Tensor tokens, targets;
    std::vector<at::Tensor> parameters, means, mean_squares, steps;
};

namespace
{

at::Tensor loss_of(const pytorch_trainer &trainer)
{
    const gpt_config c = trainer.like->config;
    const std::vector<at::Tensor> &p = trainer.parameters;
    size_t next = 0; /* the layers' weights and biases follow the two embeddings, in the order of their use */
    const auto norm = [&](const at::Tensor &x) {
        next += 2;
        return at::layer_norm(x, {c.width}, p[next], p[next + 1]);
    };
    const auto linear = [&](const at::Tensor &x) {
        next += 2;
        return at::linear(x, p[next], p[next + 1]);
    };
    const auto attention = [&](const at::Tensor &packed) {
        const auto qkv = packed.split(c.width, 2);
        const auto heads = [&](size_t i) { return qkv[i].view({c.batch, c.context, c.heads, -1}).transpose(1, 2); };
        const auto result = at::_scaled_dot_product_flash_attention_for_cpu(heads(0), heads(1), heads(2), 0, true);
        return std::get<0>(result).transpose(1, 2).reshape({c.batch, c.context, c.width});
    };

    at::Tensor x = at::embedding(p[0], trainer.tokens).add(p[1]);
    for (int64_t layer = 0; layer < c.layers; layer++) {
        x = x.add(linear(attention(linear(norm(x)))));
        x = x.add(linear(at::gelu(linear(norm(x)), "tanh")));
    }
    return at::cross_entropy_loss(at::linear(norm(x), p[0]).view({-1, c.vocabulary}), trainer.targets);
}

at::Tensor to_indices(tensor t)
{
    return at::from_blob(t.data, {tensor_dim(t, 0), tensor_dim(t, 1)}, at::kInt).to(at::kLong);
}

} // namespace

pytorch_trainer *pytorch_trainer_new(const training *like)
{
    const gpt_parameters *all = gpt_parameters_of(like->model);
    std::vector<at::Tensor> originals;
    for (const gpt_tensor *t = all->tensors; t < all->tensors + all->count; t++)
        originals.push_back(to_pytorch({t->desc, t->value}));

    const c10::InferenceMode with_autograd(false);
    auto *trainer =
        new pytorch_trainer{like, to_indices(like->tokens), to_indices(like->targets).flatten(), {}, {}, {}, {}};
    defer([](void *object) { delete static_cast<pytorch_trainer *>(object); }, trainer);
    for (const at::Tensor &original : originals) {
        trainer->parameters.push_back(original.clone().requires_grad_());
        trainer->means.push_back(at::zeros_like(original));
        trainer->mean_squares.push_back(at::zeros_like(original));
        trainer->steps.push_back(at::zeros({}));
    }
    return trainer;
}

void pytorch_trainer_step(pytorch_trainer *trainer)
{
    const c10::InferenceMode with_autograd(false);
    const at::Tensor loss = loss_of(*trainer);
    loss.backward();
    *static_cast<float *>(trainer->like->loss.data) = loss.item<float>();

    const c10::AutoGradMode recording(false);
    std::vector<at::Tensor> gradients;
    for (size_t i = 0; i < trainer->parameters.size(); i++) {
        /* Leaving no gradient behind spares the next step both zeroing it and adding to it. */
        gradients.push_back(std::move(trainer->parameters[i].mutable_grad()));
        trainer->steps[i].add_(1);
    }
    const dnnb_adamw_options &with = trainer->like->optimiser.options;
    at::_fused_adamw_(trainer->parameters, gradients, trainer->means, trainer->mean_squares, {}, trainer->steps,
                      trainer->like->learning_rate, with.beta1, with.beta2, with.weight_decay, with.epsilon, false,
                      false);
}
