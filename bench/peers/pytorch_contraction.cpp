#include <ATen/ops/einsum.h>

#include <memory>

#include "operands/contraction.h"
#include "pytorch.hpp"

/* einsum has no _out form, and returns whatever layout its last step left. Laying that out as c is not timed. */
void add_pytorch_contraction(contraction problem)
{
    const at::Tensor a = to_pytorch(problem.a), b = to_pytorch(problem.b), c = to_pytorch(problem.c);
    const auto result = std::make_shared<at::Tensor>();
    add_pytorch(
        [=] {
            result->reset();
            *result = at::einsum(problem.equation, {a, b});
        },
        [=] { c.copy_(*result); });
}
