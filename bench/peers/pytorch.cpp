#include "pytorch.hpp"

#include <ATen/Parallel.h>
#include <ATen/ops/_int_mm.h>
#include <ATen/ops/_log_softmax.h>
#include <ATen/ops/_log_softmax_backward_data.h>
#include <ATen/ops/_softmax.h>
#include <ATen/ops/_softmax_backward_data.h>
#include <ATen/ops/bmm.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/mm.h>
#include <c10/core/InferenceMode.h>
#include <omp.h>
#include <torch/headeronly/version.h>

#include <memory>

#include "operands/operations.h"

namespace
{

struct Calls {
    std::function<void()> run, collect;
};

/* With two OpenMP runtimes in the process, the idle threads of one would spin through the other's turns. */
void require_shared_team()
{
    const int threads = omp_get_max_threads();
    int seen = 0;
    at::parallel_for(0, threads, 1, [&](int64_t begin, int64_t) {
        if (begin == threads - 1)
            seen = omp_get_thread_num() + 1;
    });
    if (seen != threads)
        fail("PyTorch does not run on the benchmark's OpenMP threads; build with bench/with-pytorch");
}

struct Session {
    c10::InferenceMode no_autograd;

    Session()
    {
        at::set_num_threads(omp_get_max_threads()); /* MKL's too */
        require_shared_team();
    }
};

at::ScalarType scalar_type_of(dnnb_dtype type)
{
    switch (type) {
    case DNNB_F32: return at::kFloat;
    case DNNB_F16: return at::kHalf;
    case DNNB_BF16: return at::kBFloat16;
    case DNNB_F64: return at::kDouble;
    case DNNB_S32: return at::kInt;
    case DNNB_S8: return at::kChar;
    case DNNB_U8: return at::kByte;
    default: break;
    }
    return at::kLong;
}

} // namespace

const char *pytorch_version(void)
{
    return TORCH_VERSION;
}

at::Tensor to_pytorch(tensor t)
{
    static const Session session;
    const auto rank = static_cast<size_t>(dnnb_desc_rank(t.desc));
    return at::from_blob(t.data, at::IntArrayRef(dnnb_desc_dims(t.desc), rank),
                         at::IntArrayRef(dnnb_desc_strides(t.desc), rank), scalar_type_of(dnnb_desc_type(t.desc)));
}

void add_pytorch(std::function<void()> run, std::function<void()> collect)
{
    auto *calls = new Calls{std::move(run), std::move(collect)};
    defer([](void *object) { delete static_cast<Calls *>(object); }, calls);
    contender *added = case_add(
        "pytorch", [](const contender *self) { static_cast<Calls *>(self->state)->run(); }, calls);
    added->collect = [](const contender *self) { static_cast<Calls *>(self->state)->collect(); };
}

void add_pytorch_allocating(const std::function<Tensors()> &step, const std::vector<tensor> &destinations)
{
    const auto results = std::make_shared<Tensors>();
    add_pytorch(
        [=] {
            results->clear();
            *results = step();
        },
        [=] {
            for (size_t i = 0; i < destinations.size(); i++)
                if ((*results)[i].defined())
                    to_pytorch(destinations[i]).copy_((*results)[i]);
        });
}

void add_pytorch_autograd(const std::function<at::Tensor(const Tensors &)> &forward, const std::vector<tensor> &inputs,
                          tensor y, tensor dy, const std::vector<tensor> &gradients)
{
    /* Views are made in the session's inference mode, and autograd accepts only copies that are made outside it. */
    Tensors leaves;
    for (const tensor &input : inputs)
        leaves.push_back(to_pytorch(input));
    at::Tensor seed = to_pytorch(dy);
    {
        const c10::InferenceMode with_autograd(false);
        seed = seed.clone();
        for (at::Tensor &leaf : leaves) {
            leaf = leaf.clone();
            leaf.requires_grad_(true);
        }
    }
    const auto step = [=] {
        const c10::InferenceMode with_autograd(false);
        for (const at::Tensor &leaf : leaves)
            leaf.mutable_grad().reset();
        const at::Tensor output = forward(leaves);
        output.backward(seed);
        Tensors results{output.detach()};
        for (size_t i = 0; i < gradients.size(); i++)
            results.push_back(leaves[i].grad());
        return results;
    };
    std::vector<tensor> destinations{y};
    destinations.insert(destinations.end(), gradients.begin(), gradients.end());
    add_pytorch_allocating(step, destinations);
}

void add_pytorch_matmul(product p)
{
    at::Tensor a = to_pytorch(p.a), b = to_pytorch(p.b), c = to_pytorch(p.c);
    if (c.scalar_type() == at::kInt) {
        add_pytorch([=]() mutable { at::_int_mm_out(c, a, b); });
    } else if (c.dim() == 2) {
        add_pytorch([=]() mutable { at::mm_out(c, a, b); });
    } else if (c.dim() == 3) {
        add_pytorch([=]() mutable { at::bmm_out(c, a, b); });
    } else {
        /* matmul would copy strided heads to merge the two batch dimensions; bmm takes them where they are. */
        add_pytorch([as = a.unbind(), bs = b.unbind(), cs = c.unbind()]() mutable {
            for (size_t i = 0; i < cs.size(); i++)
                at::bmm_out(cs[i], as[i], bs[i]);
        });
    }
}

void add_pytorch_copy(tensor x, tensor y, bool adds)
{
    at::Tensor from = to_pytorch(x), to = to_pytorch(y);
    if (adds)
        add_pytorch([=]() mutable { to.add_(from); });
    else if (from.dim() == 0)
        add_pytorch([=, value = from.item()]() mutable { to.fill_(value); });
    else
        add_pytorch([=]() mutable { to.copy_(from); });
}

void add_pytorch_softmax(softmax s)
{
    at::Tensor input = to_pytorch(s.input), output = to_pytorch(s.output);
    if (!s.dy.desc) {
        const auto forward = s.log ? at::_log_softmax_out : at::_softmax_out;
        add_pytorch([=]() mutable { forward(output, input, 1, false); });
    } else {
        const auto backward = s.log ? at::_log_softmax_backward_data_out : at::_softmax_backward_data_out;
        add_pytorch([=, dy = to_pytorch(s.dy)]() mutable { backward(output, dy, input, 1, at::kFloat); });
    }
}
