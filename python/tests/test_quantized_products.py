"""PyTorch's products on quantized weights, which torchao calls."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch
from support import assert_close

import dnnb
from dnnb.torch import backend
from dnnb.torch._internals import INT4_BLOCK_ROWS

INT8, INT4 = "_weight_int8pack_mm", "_weight_int4pack_mm_for_cpu"
each_type = pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16], ids=str)
each_height = pytest.mark.parametrize("rows", [1, 2, 3, 4, 5, 7, 8, 9, 17, 70])
with_int4 = pytest.mark.skipif(
    torch.backends.cpu.get_cpu_capability() not in {"AVX2", "AVX512"}, reason="dnnb does not read this CPU's layout"
)


@contextmanager
def team_of(threads):
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def on_dnnb(name, *arguments, **settings):
    with backend(**settings) as report:
        y = getattr(torch, name)(*arguments)
    assert (report.dnnb, report.pytorch) == ({name: 1}, {})
    return y


def int8_weights(outputs, inputs, dtype):
    """The arguments after x, and the weights' values."""
    codes, scales = torch.randint(-128, 128, (outputs, inputs), dtype=torch.int8), (torch.randn(outputs) / 99).to(dtype)
    return (codes, scales), codes.double() * scales.double()[:, None]


def has_bf16_microkernel():
    dnnb.matmul(*torch.ones(2, 128, 128, dtype=torch.bfloat16), route="own")
    return "bf16" in dnnb.last_kernel()


def int4_values(codes, pairs):
    scales, offsets = pairs.double().repeat_interleave(codes.shape[1] // len(pairs), 0).permute(2, 1, 0)
    return (codes - 8) * scales + offsets


def int4_weights(outputs, inputs, dtype, group=32):
    codes = torch.randint(16, (outputs, inputs), dtype=torch.int32)
    pairs = (torch.randn(inputs // group, outputs, 2) / 9).to(dtype)
    return (torch._convert_weight_to_int4pack_for_cpu(codes, 1), group, pairs), int4_values(codes, pairs)


each_product = pytest.mark.parametrize(
    ("name", "make"), [(INT8, int8_weights), pytest.param(INT4, int4_weights, marks=with_int4)]
)


def check(name, x, weights, values):
    y = on_dnnb(name, x, *weights)
    assert (y.dtype, y.is_contiguous()) == (x.dtype, True)
    assert_close(y, x.double() @ values.T, x.shape[1])


@each_type
@each_height
def test_int8_weights(rows, dtype, rng):
    for outputs, inputs in (1, 1), (rng.randint(2, 99), rng.randint(2, 99)), (rng.randint(200, 400), 1301):
        x = torch.randn(rows, inputs + 3).to(dtype)[:, 3:]
        with team_of(rng.choice([1, 3, 7, 64])):
            check(INT8, x, *int8_weights(outputs, inputs, dtype))
    assert dnnb.last_kernel().startswith("dnnb:gemm_dots" if rows <= 4 else "dnnb:gemm")


@with_int4
@each_type
@each_height
def test_int4_weights(rows, dtype, rng):
    for group, groups in (32, 1), (32, rng.randint(2, 300)), (64, 9), (128, 5), (256, 3):
        weights = int4_weights(INT4_BLOCK_ROWS * rng.randint(1, 5), group * groups, dtype, group)
        with team_of(rng.choice([1, 3, 7, 64])):
            check(INT4, torch.randn(rows, group * groups).to(dtype), *weights)
    kernel = dnnb.last_kernel()
    sums_codes = dtype == torch.bfloat16 and INT4_BLOCK_ROWS == 64 and has_bf16_microkernel()
    assert kernel.startswith("dnnb:gemm_bf16:" if sums_codes else ("dnnb:gemm:", "dnnb:gemm_dots:"))


@with_int4
@each_type
@pytest.mark.parametrize("rows", [1, 3, 40])
def test_the_error_is_relative_to_each_term(rows, dtype, rng):
    """Huge inputs meet weights that cancel to zero or nearly so, at any code. No weight may be rounded to x's type."""
    outputs, inputs = 128, 160
    codes, zero_points = torch.randint(16, (outputs, inputs)), torch.randint(16, (outputs, inputs // 32))
    codes[:, ::32] = zero_points
    scales = torch.randint(-15, 16, zero_points.shape) / 64
    offsets = (8 - zero_points) * scales + torch.randint(-1, 2, scales.shape) * (torch.arange(outputs) % 2)[
        :, None
    ] / 128
    offsets[::7] = torch.randn(offsets[::7].shape) * 9  # no code is near zero
    pairs = torch.stack([scales.T, offsets.T], 2).to(dtype).contiguous()
    x = torch.randn(rows, inputs) / 4096
    x[:, ::32] *= 2**20 if dtype == torch.float16 else 2**30
    x, values = x.to(dtype), int4_values(codes, pairs)
    y = on_dnnb(INT4, x, torch._convert_weight_to_int4pack_for_cpu(codes.int(), 1), 32, pairs)
    exact, of_terms = x.double() @ values.T, x.double().abs() @ values.abs().T
    last_place = torch.finfo(dtype).eps * exact.abs().clamp(min=torch.finfo(dtype).tiny)
    assert ((y - exact).abs() <= last_place / 2 + inputs * 2**-24 * of_terms).all()


@with_int4
def test_huge_inputs_do_not_overflow_before_they_are_scaled(rng):
    (codes, group, pairs), values = int4_weights(64, 64, torch.bfloat16)
    check(INT4, (torch.rand(5, 64) * 2e38).bfloat16(), (codes, group, pairs * 2**-20), values * 2**-20)


@with_int4
@pytest.mark.parametrize("capability", ["avx2", "default"])
def test_the_layout_is_that_of_pytorchs_instruction_set(capability):
    code = f"""
from test_quantized_products import *
torch.manual_seed(0)
weights, values = int4_weights(96, 64, torch.bfloat16)
for rows in 1, 20:
    x = torch.randn(rows, 64).bfloat16()
    with backend() as report:
        y = torch.{INT4}(x, *weights)
    assert_close(y, x.double() @ values.T, 64)
    assert report.dnnb.total() == {int(capability == "avx2")}, report
if INT4_BLOCK_ROWS:
    test_the_error_is_relative_to_each_term(40, torch.bfloat16, None)
"""
    environment = os.environ | {"ATEN_CPU_CAPABILITY": capability}
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parent, env=environment, check=True)


@pytest.mark.parametrize("rows", [1, 40])
def test_sums_are_scaled_before_they_are_rounded(rows):
    x, codes = torch.full((rows, 64), 20.0).half(), torch.full((3, 64), 127, dtype=torch.int8)
    assert on_dnnb(INT8, x, codes, torch.full((3,), 2**-10).half()).unique().tolist() == [158.75]


def test_scales_may_have_strides(rng):
    (codes, scales), values = int8_weights(9, 32, torch.float32)
    check(INT8, torch.randn(2, 32), (codes, torch.stack([scales, -scales], 1)[:, 0]), values)


@each_product
@each_type
@pytest.mark.parametrize("rows", [3, 40])
def test_special_values_stay_in_their_rows(name, make, rows, dtype, rng):
    x, (weights, values) = torch.randn(rows, 96).to(dtype), make(128, 96, dtype)
    x[0, 5], x[2, 95] = torch.inf, torch.nan
    check(name, x, weights, values)


@with_int4
@each_type
@pytest.mark.parametrize("rows", [1, 40])
def test_special_scales_stay_in_their_columns(rows, dtype, rng):
    codes = torch._convert_weight_to_int4pack_for_cpu(torch.randint(16, (64, 64), dtype=torch.int32), 1)
    x, pairs = torch.randn(rows, 64).to(dtype), torch.rand(2, 64, 2).to(dtype)
    pairs[0, 3, 0], pairs[1, 40, 1], pairs[1, 63, 0] = torch.inf, -torch.inf, torch.nan
    y = on_dnnb(INT4, x, codes, 32, pairs)
    assert y.isnan().equal(~y.isfinite())
    assert y.isnan().nonzero()[:, 1].tolist() == [3, 40, 63] * rows


@each_product
def test_weights_that_change_in_place_are_read_again(name, make, rng):
    x, (weights, values), (others, other_values) = torch.randn(2, 64), *(make(64, 64, torch.float32) for _ in range(2))
    check(name, x, weights, values)
    for place in 0, -1:
        weights[place].data.copy_(others[place])
    check(name, x, weights, other_values)


@with_int4
def test_inductors_operator_reaches_dnnb(rng):
    x, ((codes, group, pairs), values) = torch.randn(2, 64), int4_weights(64, 64, torch.float32)
    with backend() as report:
        y = torch.ops.quantized.int4mm_packed_weight_cpu(x, codes, torch.tensor(group), pairs)
    assert (report.dnnb, report.pytorch) == ({INT4: 1}, {})
    assert_close(y, x.double() @ values.T, 64)


@pytest.mark.parametrize(("rows", "outputs", "inputs"), [(0, 4, 32), (2, 0, 32), (2, 4, 0)])
def test_empty_int8_products_are_pytorchs(rows, outputs, inputs, rng):
    x, (weights, _) = torch.randn(rows, inputs), int8_weights(outputs, inputs, torch.float32)
    with backend() as report:
        y = torch._weight_int8pack_mm(x, *weights)
    assert report.pytorch == {(INT8, "no elements"): 1}
    assert y.equal(torch.zeros(rows, outputs))


@with_int4
@pytest.mark.parametrize(
    ("rows", "outputs", "reason"), [(2, 80, "weights whose last block of rows is short"), (0, 64, "no elements")]
)
def test_what_is_declined_is_pytorchs(rows, outputs, reason, rng):
    x, (weights, values) = torch.randn(rows, 64), int4_weights(outputs, 64, torch.float32)
    with backend() as report:
        y = torch._weight_int4pack_mm_for_cpu(x, *weights)
    assert (report.dnnb, report.pytorch) == ({}, {(INT4, reason): 1})
    assert_close(y, x.double() @ values.T, 64)


def assert_same_error(call):
    with pytest.raises((RuntimeError, IndexError)) as expected:
        call()
    with backend(), pytest.raises(expected.type) as actual:
        call()
    assert str(actual.value) == str(expected.value)


MISTAKES = {
    "f64": lambda x, w, s: (x.double(), w, s.double()),
    "integer x": lambda x, w, s: (x.char(), w, s.char()),
    "scales of another type": lambda x, w, s: (x, w, s.half()),
    "codes of the other sign": lambda x, w, s: (x, w.byte() if w.is_signed() else w.char(), s),
    "boolean codes": lambda x, w, s: (x, w.bool(), s),
    "a vector": lambda x, w, s: (x[0], w, s),
    "a batch": lambda x, w, s: (x.expand(64, 64, 64).contiguous(), w, s),
    "x transposed": lambda x, w, s: (x.T, w, s),
    "codes transposed": lambda x, w, s: (x, w.T.contiguous().T, s),
    "short rows": lambda x, w, s: (x[:, :32].contiguous(), w, s),
    "too few scales": lambda x, w, s: (x, w, s[..., :1].contiguous()),
    "scales of another rank": lambda x, w, s: (x, w, s[None]),
}


@each_product
@pytest.mark.parametrize("mistake", MISTAKES.values(), ids=MISTAKES)
def test_errors_are_pytorchs(name, make, mistake, rng):
    (codes, *group, scales), _ = make(64, 64, torch.float32)
    x, codes, scales = mistake(torch.randn(64, 64), codes, scales)
    assert_same_error(lambda: getattr(torch, name)(x, codes, *group, scales))


@pytest.mark.parametrize("group", [0, -32, 16, 96])
def test_a_group_that_pytorch_lacks_is_refused(group, rng):
    weights, _ = int4_weights(64, 96, torch.float32, 96)
    assert_same_error(lambda: torch._weight_int4pack_mm_for_cpu(torch.ones(2, 96), weights[0], group, weights[2]))


@pytest.mark.parametrize("rows", [1, 5, 70])
def test_int_mm_takes_uint8_if_pytorch_does(rows, rng):
    a, b = torch.randint(256, (rows, 601), dtype=torch.uint8), torch.randint(-128, 128, (90, 601), dtype=torch.int8).T
    if torch.__version__ >= "2.12":
        assert on_dnnb("_int_mm", a, b).equal(a.int() @ b.int())
    elif torch.__version__ < "2.11":
        assert_same_error(lambda: torch._int_mm(a, b))
    for wrong in (a.bool(), b), (a, b.byte()), (a.char(), b.byte()):
        assert_same_error(lambda wrong=wrong: torch._int_mm(*wrong))
