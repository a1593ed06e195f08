/* What the PyTorch contenders share. They call ATen directly, so neither Python nor autograd is timed. */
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

#endif
