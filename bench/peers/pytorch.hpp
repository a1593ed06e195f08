/* What the PyTorch contenders share. They call ATen directly, so Python is never timed, and autograd only where a
   backward pass has no kernel of its own. */
#ifndef BENCH_PEER_PYTORCH_HPP
#define BENCH_PEER_PYTORCH_HPP

#include <ATen/core/Tensor.h>

#include <functional>
#include <vector>

#include "harness/harness.h"

/* A view of the same memory. */
at::Tensor to_pytorch(tensor t);

/* collect is for calls that allocate their results: it copies them into the case's. */
void add_pytorch(
    std::function<void()> run, std::function<void()> collect = [] {});

using Tensors = std::vector<at::Tensor>;

/* For kernels that always allocate their results; their _out forms only add a copy. A result may be undefined. */
void add_pytorch_allocating(const std::function<Tensors()> &step, const std::vector<tensor> &destinations);

/* For what ATen has only as a composite, whose backward pass is autograd's. forward gets copies of the inputs. Every
   input gets a gradient, and those of the first inputs are collected. */
void add_pytorch_autograd(const std::function<at::Tensor(const Tensors &)> &forward, const std::vector<tensor> &inputs,
                          tensor y, tensor dy, const std::vector<tensor> &gradients);

#endif
