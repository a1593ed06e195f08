/* The kernels that autograd would call, called directly. */
#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/avg_pool2d_backward.h>
#include <ATen/ops/convolution.h>
#include <ATen/ops/convolution_backward.h>
#include <ATen/ops/div.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/max_pool2d_with_indices.h>
#include <ATen/ops/max_pool2d_with_indices_backward.h>
#include <ATen/ops/mean.h>
#include <ATen/ops/native_batch_norm.h>
#include <ATen/ops/native_batch_norm_backward.h>

#include "operands/vision.h"
#include "pytorch.hpp"

void add_pytorch_convolution(const convolution *t)
{
    const at::Tensor x = to_pytorch(t->x), w = to_pytorch(t->w), dy = to_pytorch(t->dy);
    const std::vector<int64_t> stride(2, t->stride), padding(2, t->padding), ones(2, 1), zeros(2, 0);
    const auto step = [=, groups = t->groups, passes = t->passes] {
        Tensors results(3);
        if (passes & FORWARD)
            results[0] = at::convolution(x, w, {}, stride, padding, ones, false, zeros, groups);
        if (passes != FORWARD)
            std::tie(results[1], results[2], std::ignore) =
                at::convolution_backward(dy, x, w, {}, stride, padding, ones, false, zeros, groups,
                                         {(passes & DATA) != 0, (passes & WEIGHTS) != 0, false});
        return results;
    };
    add_pytorch_allocating(step, {t->y, t->dx, t->dw});
}

void add_pytorch_batch_norm(const batch_norm *t)
{
    const at::Tensor x = to_pytorch(t->x), weight = to_pytorch(t->weight), bias = to_pytorch(t->bias),
                     dy = to_pytorch(t->dy);
    const auto step = [=] {
        const auto [y, mean, rstd] = at::native_batch_norm(x, weight, bias, {}, {}, true, 0.1, 1e-5);
        const auto [dx, dweight, dbias] =
            at::native_batch_norm_backward(dy, x, weight, {}, {}, mean, rstd, true, 1e-5, {true, true, true});
        return Tensors{y, dx, dweight, dbias};
    };
    add_pytorch_allocating(step, {t->y, t->dx, t->dweight, t->dbias});
}

void add_pytorch_pooling(const pooling *t)
{
    at::Tensor x = to_pytorch(t->x), y = to_pytorch(t->y), dy = to_pytorch(t->dy), dx = to_pytorch(t->dx);
    at::Tensor indices = at::empty_like(y, at::kLong);
    add_pytorch([=, window = t->window, stride = t->stride, padding = t->padding,
                 is_max = t->indices.desc != nullptr]() mutable {
        if (is_max) {
            at::max_pool2d_with_indices_out(y, indices, x, window, stride, padding);
            at::max_pool2d_with_indices_backward_out(dx, dy, x, window, stride, padding, 1, false, indices);
        } else if (window != 0) {
            at::avg_pool2d_out(y, x, window, stride, padding);
            at::avg_pool2d_backward_out(dx, dy, x, window, stride, padding, false, true, {});
        } else { /* as adaptive_avg_pool2d does for one pixel */
            at::mean_out(y, x, {-1, -2}, true);
            at::div_out(dx, dy.expand_as(x), x.size(-1) * x.size(-2));
        }
    });
}
