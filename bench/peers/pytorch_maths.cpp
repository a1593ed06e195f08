/* The kernels that autograd would call, called directly. Where a gradient is a formula, its steps work in place. */
#include <ATen/ops/amax.h>
#include <ATen/ops/argmax.h>
#include <ATen/ops/cos.h>
#include <ATen/ops/div.h>
#include <ATen/ops/elu.h>
#include <ATen/ops/elu_backward.h>
#include <ATen/ops/erf.h>
#include <ATen/ops/exp.h>
#include <ATen/ops/linalg_vector_norm.h>
#include <ATen/ops/log.h>
#include <ATen/ops/lt.h>
#include <ATen/ops/mean.h>
#include <ATen/ops/minimum.h>
#include <ATen/ops/mish.h>
#include <ATen/ops/mish_backward.h>
#include <ATen/ops/mul.h>
#include <ATen/ops/pow.h>
#include <ATen/ops/sin.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/softplus_backward.h>
#include <ATen/ops/sqrt.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros.h>

#include <cmath>

#include "operands/maths.h"
#include "pytorch.hpp"

namespace
{

constexpr double softplus_threshold = 20; /* nn.Softplus's */

/* Mish is not here, because its backward kernel always allocates. */
void apply_function(function_kind kind, const at::Tensor &x, at::Tensor &y, const at::Tensor &dy, at::Tensor &dx)
{
    switch (kind) {
    case FUNCTION_EXP:
        at::exp_out(y, x);
        at::mul_out(dx, dy, y);
        break;
    case FUNCTION_LOG:
        at::log_out(y, x);
        at::div_out(dx, dy, x);
        break;
    case FUNCTION_SQRT:
        at::sqrt_out(y, x);
        at::div_out(dx, dy, y).mul_(0.5);
        break;
    case FUNCTION_CUBE:
        at::pow_out(y, x, at::Scalar(3.0));
        at::mul_out(dx, x, x).mul_(3.0).mul_(dy);
        break;
    case FUNCTION_SIN:
        at::sin_out(y, x);
        at::cos_out(dx, x).mul_(dy);
        break;
    case FUNCTION_ERF:
        at::erf_out(y, x);
        at::mul_out(dx, x, x).neg_().exp_().mul_(M_2_SQRTPI).mul_(dy);
        break;
    case FUNCTION_ELU:
        at::elu_out(y, x);
        at::elu_backward_out(dx, dy, 1.0, 1.0, 1.0, false, x);
        break;
    case FUNCTION_SOFTPLUS:
        at::softplus_out(y, x, 1.0, softplus_threshold);
        at::softplus_backward_out(dx, dy, x, 1.0, softplus_threshold);
        break;
    case FUNCTION_MISH: break;
    }
}

at::Tensor to_pytorch_if_present(tensor t)
{
    return t.desc ? to_pytorch(t) : at::Tensor();
}

void add_minimum(const pair_call *t)
{
    at::Tensor a = to_pytorch(t->a), b = to_pytorch(t->b), c = to_pytorch(t->c);
    at::Tensor dc = to_pytorch_if_present(t->dc), da = to_pytorch_if_present(t->da), db = to_pytorch_if_present(t->db);
    add_pytorch([=]() mutable {
        at::minimum_out(c, a, b);
        if (!dc.defined())
            return;
        const at::Tensor ties = a.eq(b), halves = dc.mul(0.5);
        at::where_out(da, ties, halves, dc).masked_fill_(a.gt(b), 0.0);
        at::where_out(db, ties, halves, dc).masked_fill_(a.lt(b), 0.0);
    });
}

void add_select(const pair_call *t)
{
    at::Tensor a = to_pytorch(t->a), b = to_pytorch(t->b), c = to_pytorch(t->c);
    at::Tensor dc = to_pytorch_if_present(t->dc), da = to_pytorch_if_present(t->da), db = to_pytorch_if_present(t->db);
    const at::Tensor condition = to_pytorch(t->condition).view(at::kBool);
    const at::Tensor zero = at::zeros(at::IntArrayRef(), a.options());
    add_pytorch([=]() mutable {
        at::where_out(c, condition, a, b);
        if (!dc.defined())
            return;
        at::where_out(da, condition, dc, zero);
        at::where_out(db, condition, zero, dc);
    });
}

void reduce_forward(reduction_kind kind, at::IntArrayRef axes, const at::Tensor &x, at::Tensor &y)
{
    if (kind == REDUCE_MEAN)
        at::mean_out(y, x, axes, true);
    else if (kind == REDUCE_MAXIMUM)
        at::amax_out(y, x, axes, true);
    else if (kind == REDUCE_NORM)
        at::linalg_vector_norm_out(y, x, at::Scalar(2.0), axes, true);
    else
        at::argmax_out(y, x, axes[0], true);
}

void reduce_backward(reduction_kind kind, at::IntArrayRef axes, const at::Tensor &x, const at::Tensor &y,
                     const at::Tensor &dy, at::Tensor &dx)
{
    if (kind == REDUCE_MEAN) {
        dx.copy_(dy.div(at::Scalar(x.numel() / y.numel())));
    } else if (kind == REDUCE_MAXIMUM) {
        const at::Tensor is_maximum = x.eq(y);
        at::mul_out(dx, dy.div(is_maximum.sum(axes, true)), is_maximum);
    } else {
        at::mul_out(dx, x, dy.div(y));
    }
}

} // namespace

void add_pytorch_function(const function_call *t)
{
    at::Tensor x = to_pytorch(t->x), y = to_pytorch(t->y), dy = to_pytorch(t->dy), dx = to_pytorch(t->dx);
    if (t->kind == FUNCTION_MISH)
        add_pytorch_allocating([=] { return Tensors{at::mish(x), at::mish_backward(dy, x)}; }, {t->y, t->dx});
    else
        add_pytorch([=, kind = t->kind]() mutable { apply_function(kind, x, y, dy, dx); });
}

void add_pytorch_pair(const pair_call *t)
{
    if (t->kind == PAIR_MINIMUM) {
        add_minimum(t);
    } else if (t->kind == PAIR_SELECT) {
        add_select(t);
    } else {
        at::Tensor a = to_pytorch(t->a), b = to_pytorch(t->b), c = to_pytorch(t->c).view(at::kBool);
        add_pytorch([=]() mutable { at::lt_out(c, a, b); });
    }
}

void add_pytorch_reduction(const reduction_call *t)
{
    at::Tensor x = to_pytorch(t->x), y = to_pytorch(t->y);
    at::Tensor dy = to_pytorch_if_present(t->dy), dx = to_pytorch_if_present(t->dx);
    std::vector<int64_t> axes;
    for (int64_t axis = 0; axis < y.dim(); axis++)
        if (y.size(axis) == 1)
            axes.push_back(axis);
    add_pytorch([=, kind = t->kind]() mutable {
        reduce_forward(kind, axes, x, y);
        if (dy.defined())
            reduce_backward(kind, axes, x, y, dy, dx);
    });
}
