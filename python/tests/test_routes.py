"""route= and DNNB_ROUTE, and which side then runs."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from support import enabled

import dnnb
import dnnb.torch

SMALL = np.ones((8, 8), np.float32)
SIDES = [("auto", "dnnb"), ("onednn", "onednn"), ("own", "dnnb")]


def side():
    return dnnb.last_kernel().split(":")[0]


@pytest.mark.parametrize(("route", "expected"), SIDES)
def test_a_route_lasts_for_one_call(route, expected):
    assert (dnnb.matmul(SMALL, SMALL, route=route) == 8).all()
    assert side() == expected
    dnnb.matmul(SMALL, SMALL)
    assert side() == "dnnb"


@pytest.mark.parametrize(("route", "expected"), [("onednn", "onednn"), ("own", "dnnb")])
def test_a_large_product_takes_either_side_on_request(route, expected):
    large = np.ones((512, 512), np.float32)
    assert (dnnb.matmul(large, large, route=route) == 512).all()
    assert side() == expected


@pytest.mark.parametrize(("route", "expected"), SIDES)
def test_a_gradient_takes_the_route_of_its_forward_call(route, expected):
    x = torch.ones(8, 8, requires_grad=True)
    with dnnb.torch.backend(route=route), dnnb.torch.backend():
        in_block = dnnb.torch.matmul(x, x)
    results = [
        in_block,
        dnnb.torch.matmul(x, x, route=route),
        dnnb.torch.contract(x, x, [(1, 0)], route=route),
        dnnb.torch.einsum("ij,jk", x, x, route=route),
        dnnb.torch.linear(x, x, route=route),
        dnnb.torch.softmax(x, route=route),
        dnnb.torch.log_softmax(x, route=route),
    ]
    for result in results:
        result.backward(torch.ones(8, 8))
        assert side() == expected
    dnnb.torch.matmul(x, x)
    assert side() == "dnnb"


@pytest.mark.parametrize(("route", "expected"), SIDES)
@pytest.mark.parametrize("call", [torch.mm, lambda a, b: torch.addmm(a, a, b), lambda a, _: a.softmax(1)])
def test_a_block_sets_the_route_of_pytorchs_operators(call, route, expected):
    x = torch.ones(8, 8)
    with dnnb.torch.backend(route=route), dnnb.torch.backend():
        call(x, x)
    assert side() == expected


@pytest.mark.parametrize("call", [torch.mm, lambda a, b: torch.addmm(a, a, b), dnnb.torch.matmul])
def test_enable_sets_the_route_for_every_thread_and_for_blocks_that_set_none(call):
    def run():
        call(torch.ones(8, 8), torch.ones(8, 8))
        return side()

    with enabled(route="onednn"), ThreadPoolExecutor(1) as pool:
        assert run() == pool.submit(run).result() == pool.submit(run).result() == "onednn"
        assert dnnb.torch.backend(math="default")(run)() == "onednn"
        assert dnnb.torch.backend(route="own")(run)() == "dnnb"
        dnnb.torch.enable()
        assert run() == "dnnb"
        dnnb.torch.enable(route="onednn")
    assert dnnb.torch.backend()(run)() == "dnnb"


@pytest.mark.parametrize("route", ["auto", "onednn", "own"])
def test_a_batched_weight_gradient_over_many_rows(route):
    x, w = np.ones((2, 2048, 8), np.float32), np.ones((2, 8, 8), np.float32)
    _, dw = dnnb.matmul_backward(x, w, x, threads=4, route=route)
    assert (dw == 2048).all()


def test_an_unknown_route_is_refused_with_the_choices():
    with pytest.raises(ValueError, match="no route 'mkl'; choose from 'auto', 'onednn', 'own'"):
        dnnb.matmul(SMALL, SMALL, route="mkl")
    with pytest.raises(ValueError, match="no route 'mkl'"), dnnb.torch.backend(route="mkl"):
        pass
    with pytest.raises(ValueError, match="no route 'mkl'"):
        dnnb.torch.enable(route="mkl")


def test_the_environment_sets_the_usual_route(tmp_path):
    code = """
import dnnb, numpy
x = numpy.ones((8, 8), "f")
for route in None, "own", None:
    dnnb.matmul(x, x, route=route)
    print(dnnb.last_kernel().split(":")[0])
"""
    environment = os.environ | {"DNNB_ROUTE": "onednn"}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True)
    assert printed.split() == ["onednn", "dnnb", "onednn"]


def test_the_environment_sets_the_usual_math(tmp_path):
    """Its effect is that of math=, on arrays and under PyTorch, and math= overrules it."""
    code = """
import sys, dnnb, dnnb.torch, torch
math = sys.argv[1] or None
x = torch.randn(512, 512, generator=torch.Generator().manual_seed(0))
with dnnb.torch.backend(math=math):
    results = [dnnb.matmul(x, x, math=math), x @ x, torch.bmm(x[None], x[None])]
print([hash(tuple(result.flatten().tolist())) for result in results])
"""

    def results(variable, argument):
        environment = os.environ | {"DNNB_MATH": variable}
        return subprocess.check_output([sys.executable, "-c", code, argument], cwd=tmp_path, env=environment)

    assert results("fast", "") == results("", "fast")
    assert results("fast", "default") == results("", "")
