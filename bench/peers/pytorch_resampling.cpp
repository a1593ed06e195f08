/* The kernels that autograd would call, called directly. Local response norm has none, and is a composite. */
#include <ATen/ops/_prelu_kernel.h>
#include <ATen/ops/_prelu_kernel_backward.h>
#include <ATen/ops/_upsample_nearest_exact2d.h>
#include <ATen/ops/_upsample_nearest_exact2d_backward.h>
#include <ATen/ops/avg_pool3d.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/upsample_bilinear2d.h>
#include <ATen/ops/upsample_bilinear2d_backward.h>
#include <ATen/ops/upsample_linear1d.h>
#include <ATen/ops/upsample_linear1d_backward.h>
#include <ATen/ops/upsample_nearest1d.h>
#include <ATen/ops/upsample_nearest1d_backward.h>
#include <ATen/ops/upsample_nearest2d.h>
#include <ATen/ops/upsample_nearest2d_backward.h>
#include <ATen/ops/upsample_nearest3d.h>
#include <ATen/ops/upsample_nearest3d_backward.h>
#include <ATen/ops/upsample_trilinear3d.h>
#include <ATen/ops/upsample_trilinear3d_backward.h>

#include "operands/resampling.h"
#include "pytorch.hpp"

namespace
{

void resample_nearest(const at::Tensor &x, at::Tensor &y, const at::Tensor &dy, at::Tensor &dx)
{
    const at::IntArrayRef space = dy.sizes().slice(2);
    if (x.dim() == 3) {
        at::upsample_nearest1d_out(y, x, space);
        at::upsample_nearest1d_backward_out(dx, dy, space, x.sizes());
    } else if (x.dim() == 4) {
        at::upsample_nearest2d_out(y, x, space);
        at::upsample_nearest2d_backward_out(dx, dy, space, x.sizes());
    } else {
        at::upsample_nearest3d_out(y, x, space);
        at::upsample_nearest3d_backward_out(dx, dy, space, x.sizes());
    }
}

void resample_nearest_exact(const at::Tensor &x, at::Tensor &y, const at::Tensor &dy, at::Tensor &dx)
{
    const at::IntArrayRef space = dy.sizes().slice(2);
    at::_upsample_nearest_exact2d_out(y, x, space);
    at::_upsample_nearest_exact2d_backward_out(dx, dy, space, x.sizes());
}

void resample_linear(const at::Tensor &x, at::Tensor &y, const at::Tensor &dy, at::Tensor &dx)
{
    const at::IntArrayRef space = dy.sizes().slice(2);
    if (x.dim() == 3) {
        at::upsample_linear1d_out(y, x, space, false);
        at::upsample_linear1d_backward_out(dx, dy, space, x.sizes(), false);
    } else if (x.dim() == 4) {
        at::upsample_bilinear2d_out(y, x, space, false);
        at::upsample_bilinear2d_backward_out(dx, dy, space, x.sizes(), false);
    } else {
        at::upsample_trilinear3d_out(y, x, space, false);
        at::upsample_trilinear3d_backward_out(dx, dy, space, x.sizes(), false);
    }
}

} // namespace

void add_pytorch_resampling(const resampling *t)
{
    at::Tensor x = to_pytorch(t->x), y = to_pytorch(t->y), dy = to_pytorch(t->dy), dx = to_pytorch(t->dx);
    add_pytorch([=, mode = t->mode]() mutable {
        if (mode == DNNB_RESAMPLE_NEAREST)
            resample_nearest(x, y, dy, dx);
        else if (mode == DNNB_RESAMPLE_NEAREST_EXACT)
            resample_nearest_exact(x, y, dy, dx);
        else
            resample_linear(x, y, dy, dx);
    });
}

void add_pytorch_prelu(const prelu_layer *t)
{
    const at::Tensor x = to_pytorch(t->x), slope = to_pytorch(t->slope), dy = to_pytorch(t->dy);
    const auto step = [=] {
        const at::Tensor y = at::_prelu_kernel(x, slope);
        const auto [dx, terms] = at::_prelu_kernel_backward(dy, x, slope);
        return Tensors{y, dx, terms.sum_to_size(slope.sizes())};
    };
    add_pytorch_allocating(step, {t->y, t->dx, t->dslope});
}

/* The steps of torch.nn.functional.local_response_norm. */
void add_pytorch_response_norm(const response_norm *t)
{
    const dnnb_local_response_norm_options options = t->options;
    const std::vector<int64_t> padding{0, 0, 0, 0, options.window / 2, options.window / 2};
    const std::vector<int64_t> window{options.window, 1, 1}, stride{1, 1, 1};
    const auto forward = [=](const Tensors &inputs) -> at::Tensor {
        const at::Tensor &x = inputs[0];
        const at::Tensor squares = at::constant_pad_nd(x.mul(x).unsqueeze(1), padding);
        const at::Tensor means = at::avg_pool3d(squares, window, stride).squeeze(1);
        return x.div(means.mul(options.scale).add(options.bias).pow(options.exponent));
    };
    add_pytorch_autograd(forward, {t->x}, t->y, t->dy, {t->dx});
}
