"""Matrix products, linear layers and contractions."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

import dnnb
from dnnb.torch._internals import INT_MM_TAKES_UINT8

from .draw import MATRICES, PACKED, ROWS, Draw, Problem, operation

MAX_SIDE = 4096
EQUATIONS = (
    "bhqd,bhkd->bhqk",
    "bqhd,bkhd->bhqk",
    "bhqk,bkhd->bqhd",
    "abc,cd->abd",
    "abc,bcd->ad",
    "acb,dc->abd",
    "abcd,dbe->aec",
    "bi,bj->bij",
    "bij,bj->bi",
    "bi,bi->b",
)


def sides(draw: Draw, batch: int = 1) -> tuple[int, int, int]:
    m, n, k = (draw.size(MAX_SIDE) for _ in range(3))
    draw.limit(batch * max(m * k, k * n, m * n), batch * m * n * k)
    return m, n, k


def product(draw: Draw, pytorch: Callable[..., Tensor], a_shape: Sequence[int], b_shape: Sequence[int]) -> Problem:
    a, b = draw.tensor(a_shape, MATRICES), draw.tensor(b_shape, MATRICES)
    return Problem((a, b), pytorch, dnnb.matmul, lambda _, dc: dnnb.matmul_backward(a, b, dc))


@operation()
def mm(draw: Draw) -> Problem:
    m, n, k = sides(draw)
    return product(draw, torch.mm, (m, k), (k, n))


@operation()
def bmm(draw: Draw) -> Problem:
    batch = draw.size(512)
    m, n, k = sides(draw, batch)
    return product(draw, torch.bmm, (batch, m, k), (batch, k, n))


@operation()
def mv(draw: Draw) -> Problem:
    m, k = draw.shape(4 * MAX_SIDE, 4 * MAX_SIDE)
    return product(draw, torch.mv, (m, k), (k,))


@operation()
def dot(draw: Draw) -> Problem:
    shape = draw.shape(1 << 22)
    return product(draw, torch.dot, shape, shape)


@operation(has_backward=False)
def addmm(draw: Draw) -> Problem:
    m, n, k = sides(draw)
    a, b, c = draw.tensor((m, k), MATRICES), draw.tensor((k, n), MATRICES), draw.tensor((m, n), MATRICES)
    blend = draw.options(alpha=draw.choice(1, 0.5), beta=draw.choice(1, 0.5))
    return Problem((a, b), partial(c.addmm_, **blend), partial(dnnb.matmul, out=c, **blend), updated=[c])


@operation(has_backward=False, types=["s8"])
def int_mm(draw: Draw) -> Problem:
    m, n, k = sides(draw)
    draw.require(min(m, n, k) > 1)  # PyTorch misreads the strides of a single row or column
    layouts = (*PACKED, "transposed")
    a, b = draw.tensor((m, k), layouts), draw.tensor((k, n), layouts)
    is_unsigned = draw.options(unsigned=draw.chance(0.5) and INT_MM_TAKES_UINT8)["unsigned"]
    return Problem((a.view(torch.uint8) if is_unsigned else a, b), torch._int_mm, dnnb.matmul)


@operation()
def linear(draw: Draw) -> Problem:
    batch = draw.choice([], [], [draw.size(32)])
    rows, outputs, inputs = sides(draw, math.prod(batch))
    x, w = draw.tensor((*batch, rows, inputs), ROWS), draw.tensor((outputs, inputs), PACKED)
    bias = draw.tensor((outputs,), PACKED) if draw.is_backward or draw.chance(0.7) else None
    return Problem((x, w, bias), functional.linear, dnnb.linear, lambda _, dy: dnnb.linear_backward(x, w, dy))


@operation()
def einsum(draw: Draw) -> Problem:
    equation = draw.choice(*EQUATIONS)
    sizes = {letter: draw.size(1024) for letter in sorted(set(equation) - set(",->"))}
    shapes = [[sizes[letter] for letter in term] for term in equation.replace("->", ",").split(",")]
    draw.limit(max(map(math.prod, shapes)), math.prod(sizes.values()))
    draw.notes.append(equation)
    a, b = draw.tensor(shapes[0]), draw.tensor(shapes[1])
    pytorch = partial(torch.einsum, equation)

    # PyTorch returns its products' results as permuted views, so dnnb is asked for the same layouts.
    with torch.enable_grad():
        leaves = a.detach().requires_grad_(), b.detach().requires_grad_()
        c = pytorch(*leaves)
    gradients = torch.autograd.grad(c, leaves, torch.zeros_like(c)) if draw.is_backward else ()
    return Problem(
        (a, b),
        pytorch,
        lambda a, b: dnnb.einsum(equation, a, b, out=torch.empty_like(c)),
        lambda _, dc: dnnb.einsum_backward(equation, a, b, dc, out=[torch.empty_like(x) for x in gradients]),
    )
