"""PyTorch's own spellings, with and without backend()."""

import copy
from contextlib import nullcontext

import pytest
import torch
from operations import cases
from support import FLOATS, assert_close, scattered
from torch import ao, nn
from torch.nn import functional as F

import dnnb
from dnnb.torch import backend

sdpa = F.scaled_dot_product_attention
P, ZEROS = torch.ones(2, 2), torch.zeros(2)
MOST = 7  # the largest size that a letter stands for
CALLS = cases("BACKEND_CASES")
each_call = pytest.mark.parametrize(("call", "shapes"), CALLS.values(), ids=CALLS)


def draw(rng, shapes, dtype):
    """Over sizes of 1, PyTorch may have nothing to multiply. The samples of test_opinfo.py have such sizes."""
    sizes = {letter: int(letter) if letter.isdigit() else rng.randint(2, MOST) for letter in shapes if letter != " "}
    return [scattered(rng, *[sizes[letter] for letter in shape], dtype=dtype) for shape in shapes.split()]


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@each_call
def test_values_and_gradients_are_pytorchs(call, shapes, dtype, rng):
    for _ in range(3):
        inputs = draw(rng, shapes, dtype)
        with backend() as report:
            result = call(*inputs)
        assert (report.dnnb.total(), report.pytorch) == (1, {})
        is_forward_only = report.dnnb.keys() <= {"dot", "adaptive_avg_pool2d"}
        expected = call(*inputs)
        assert (result.dtype, result.stride()) == (expected.dtype, expected.stride())

        wide = [x.detach().double().requires_grad_() for x in inputs]
        exact = call(*wide)
        incoming = scattered(rng, *exact.shape, dtype=result.dtype)
        with backend() as report:
            actual = [result, *torch.autograd.grad(result, inputs, incoming)]
        assert (bool(report.backward), report.dnnb, report.pytorch) == (not is_forward_only, {}, {})
        for got, wanted in zip(actual, [exact, *torch.autograd.grad(exact, wide, incoming.double())], strict=True):
            assert_close(got, wanted, terms=MOST**3, dtype=dtype)


@pytest.mark.parametrize("dtype", FLOATS[:3], ids=str)
@each_call
def test_autocast_gives_pytorchs_types(call, shapes, dtype, rng):
    inputs = draw(rng, shapes, dtype)
    with torch.autocast("cpu", torch.bfloat16):
        expected = call(*inputs)
        with backend() as report:
            result = call(*inputs)
    assert (report.dnnb.total(), report.pytorch) == (1, {})
    assert result.dtype == expected.dtype
    assert_close(result, expected, terms=MOST**2, dtype=torch.bfloat16)
    assert all(x.dtype == dtype for x in torch.autograd.grad(result.sum(), inputs))


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
@each_call
def test_nothing_is_recorded_without_grad(call, shapes, mode, rng):
    inputs = draw(rng, shapes, torch.float64)
    with mode(), backend() as report:
        result = call(*inputs)
    assert report.dnnb.total() == 1
    assert not result.requires_grad
    assert_close(result, call(*inputs), terms=MOST**2)


def in_bytes(layer, x):
    return layer(torch.quantize_per_tensor(x, 0.1, 128, torch.quint8)).int_repr()


def quantized(kind, w):
    layer = kind(*w.shape)
    layer.set_weight_bias(torch.quantize_per_tensor(w, 0.1, 0, torch.qint8), None)
    return layer


FALLBACKS = [
    ("mm", "not a real floating-point type", lambda x: x.cfloat() @ x.cfloat()),
    ("mm", "not a real floating-point type", lambda x: x.int().mm(x.int())),
    ("mm", "an out= that PyTorch must resize", lambda x: torch.mm(x, x, out=torch.empty(0))),
    ("mm", "an output that overlaps itself or an input", lambda x: torch.mm(y := x[:1, :1].clone(), y, out=y)),
    ("addmm", "an alpha or a beta beyond float32", lambda x: torch.addmm(x, x, x, beta=torch.inf)),
    ("addmm", "a scalar that is not real", lambda x: torch.addmm(x, x, x, beta=2 + 0j)),
    ("_softmax", "more than 12 dimensions", lambda x: x.view(3, 3, *[1] * 11).softmax(0)),
    ("_convolution", "not a real floating-point type", lambda x: F.conv2d(x[None].long(), x[None, None].long())),
    ("addmm", "dnnb does not have it", lambda x: x.to_sparse() @ x),
    ("addmm", "dnnb does not have it", lambda x: x.to_sparse_csr() @ x),
    ("quantized::linear_dynamic", "dnnb does not have it", lambda x: quantized(ao.nn.quantized.dynamic.Linear, x)(x)),
    ("quantized::linear", "dnnb does not have it", lambda x: in_bytes(quantized(ao.nn.quantized.Linear, x), x)),
    ("addmv", "dnnb does not have it", lambda x: x.to_sparse_csr() @ x[0]),
    (
        "mkldnn_convolution",
        "dnnb does not have it",
        lambda x: F.conv2d(x[None, None].to_mkldnn(), P[None, None]).to_dense(),
    ),
    ("mkldnn_linear", "dnnb does not have it", lambda x: F.linear(x.to_mkldnn(), x).to_dense()),
]


@pytest.mark.filterwarnings("ignore:.*(beta state|deprecated)")
@pytest.mark.parametrize(("name", "reason", "call"), FALLBACKS)
def test_what_dnnb_does_not_cover_is_pytorchs(name, reason, call, rng):
    x = 4 * torch.randn(3, 3)
    with backend() as report:
        result = call(x)
    torch.testing.assert_close(result, call(x), rtol=0, atol=0, equal_nan=True)
    assert report.dnnb.keys() <= {"index_select"}  # a step of the conversion to CSR
    assert report.pytorch == {(name, reason): 1}
    assert f"PyTorch  {name}: {reason}" in str(report)


UNFUSED = [
    ("a scale of 0", lambda x: sdpa(x, x, x, scale=0)),
    ("batch dimensions that broadcast", lambda x: sdpa(x, x[None], x[None])),
    ("dropout", lambda x: sdpa(x, x, x, dropout_p=1)),
    ("mixed types", lambda x: F.rms_norm(x, (3,), x[0].float())),
    ("not int64 labels", lambda x: F.cross_entropy(x, x.abs())),
]


@pytest.mark.filterwarnings("ignore:Mismatch dtype")
@pytest.mark.parametrize(("reason", "call"), UNFUSED)
def test_what_dnnb_cannot_fuse_runs_step_by_step(reason, call, rng):
    x = torch.randn(3, 3, dtype=torch.float64)
    expected = call(x)
    with backend() as report:
        assert_close(call(x), expected, terms=MOST**2)
    assert (report.unfused.total(), report.pytorch) == (1, {})
    assert reason in str(report)


def batch_norm_backward(x, running, saved, is_training):
    x = x.repeat(2, 1, 1)
    return torch.ops.aten.native_batch_norm_backward(
        x, x, None, running, running, saved, saved, is_training, 1, [True] * 3
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x @ x.double(),
        lambda x: x @ x[:2],
        lambda x: x[0, 0] @ x,
        lambda x: torch.mm(x[None], x),
        lambda x: torch.bmm(x[None], x.expand(2, 3, 3)),
        lambda x: torch.addmm(x.expand(2, 3, 3), x, x),
        lambda x: torch.addmm(x[None], x, x),
        lambda x: F.linear(x, x, x[0, :2]),
        lambda x: torch.einsum("ij,jk->z", x, x),
        lambda x: x.softmax(2),
        lambda x: x.long().softmax(0),
        lambda x: F.gelu(x, approximate="fast"),
        lambda x: F.layer_norm(x, (2,)),
        lambda x: F.layer_norm(x, (3,), x[0].double()),
        lambda x: F.cross_entropy(x, torch.tensor([0, 1, 3])),
        lambda x: F.cross_entropy(x, torch.tensor([0, 1, 2]).int()),
        lambda x: F.cross_entropy(x, torch.tensor([0, 1, 2]), reduction="max"),
        lambda x: sdpa(x.expand(4, 3, 3), x.expand(2, 3, 3), x.expand(2, 3, 3)),
        lambda x: sdpa(x, x, x, x.int()),
        lambda x: sdpa(x, x, x, x, is_causal=True),
        lambda x: torch.mm(x, x, out=x.double()),
        lambda x: torch.mm(x, x[:2], out=x.clone()),
        lambda x: x[0].clone().addmm_(x, x),
        lambda x: F.silu(x[0].expand(3, 3), inplace=True),
        lambda x: F.rms_norm(x, (2,)),
        lambda x: torch.mv(x, x),
        lambda x: batch_norm_backward(x, x[0].double(), x[0], is_training=True),
        lambda x: batch_norm_backward(x, x[:1], x[0], is_training=True),
        lambda x: batch_norm_backward(x, x[0], x[0].int(), is_training=False),
        lambda x: F.max_pool2d(x[None], 2, padding=[]),
        lambda x: F.max_pool2d(x[None], 2, dilation=[]),
        lambda x: F.avg_pool2d(x[None], 2, stride=2**31),
    ],
)
def test_errors_are_pytorchs(call):
    x = torch.ones(3, 3)
    with pytest.raises((RuntimeError, IndexError, ValueError)) as expected:
        call(x)
    with backend() as report, pytest.raises(expected.type) as actual:
        call(x)
    assert (actual.type, str(actual.value)) == (expected.type, str(expected.value))
    assert (report.pytorch, report.unfused, report.dnnb.keys() - {"_log_softmax"}) == ({}, {}, set())


def test_odd_tensors():
    negated = torch.full((2, 2), 3j).conj().imag
    half, weight = torch.tensor([[1, 3]], dtype=torch.bfloat16), torch.full((2,), 2.0)
    with backend() as report, torch.device("meta"):
        assert (negated @ negated.abs()).tolist() == [[-18, -18], [-18, -18]]
        assert (negated[:, :0] @ negated[:0]).tolist() == [[0, 0], [0, 0]]
        assert F.layer_norm(half, (2,), weight).tolist() == [[-2, 2]]
    assert report.dnnb.total() == 3


def threes_at_an_odd_address():
    return torch.frombuffer(bytearray(17), dtype=torch.float32, offset=1).view(2, 2).fill_(3)


def test_weights_at_an_odd_address():
    w = threes_at_an_odd_address().requires_grad_()
    with backend() as report:
        y = F.linear(torch.ones(1, 2), w)
    y.sum().backward()
    assert (report.dnnb, y.tolist(), w.grad.tolist()) == ({"mm": 1}, [[6, 6]], [[1, 1], [1, 1]])


@pytest.mark.parametrize("mode", [nullcontext, torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("call", [F.linear, lambda x, w: torch.addmm(ZEROS, x, w), dnnb.torch.linear])
def test_a_parameter_at_an_odd_address_is_read_where_it_lies(call, mode):
    x, w = torch.ones(1, 2), nn.Parameter(threes_at_an_odd_address())
    address = w.data_ptr()
    with backend() as report, mode(), torch.profiler.profile() as profile:
        assert call(x, w).tolist() == [[6, 6]]
    names = {event.name for event in profile.events()}
    assert (w.data_ptr(), address % 4, report.pytorch) == (address, 1, {})
    assert any(name.startswith("dnnb_") or name == "dnnb::linear" for name in names)
    assert not names & {"aten::clone", "aten::copy_"}


def test_odd_gradients():
    x = torch.ones(2, 2, requires_grad=True)
    y = dnnb.torch.matmul(x, x)
    assert torch.autograd.grad(y, x, threes_at_an_odd_address(), retain_graph=True)[0].tolist() == [[12, 12]] * 2
    assert torch.autograd.grad(y.sgn().sum(), x)[0].tolist() == [[0, 0]] * 2  # sgn's is a zero with no memory


def test_attention_is_laid_out_as_pytorchs():
    q = torch.ones(2, 5, 3, 4).transpose(1, 2)
    with backend():
        result = sdpa(q, q, q)
    assert result.stride() == sdpa(q, q, q).stride()


@pytest.mark.parametrize("mode", [nullcontext, torch.no_grad])
@pytest.mark.parametrize("order", [(0, 3, 1, 2), (0, 4, 1, 2, 3), (0, 2, 1, 3), (3, 2, 1, 0), (1, 3, 0, 2)])
@pytest.mark.parametrize("step", [1, 2])
def test_rms_norm_keeps_channels_last_and_no_other_order(order, step, mode, rng):
    x = torch.randn((3, 4, 5, 6, 7)[: len(order)], dtype=torch.float64).permute(order)[..., ::step].requires_grad_()
    weight = torch.randn(x.shape[-1], dtype=torch.float64)
    expected = F.rms_norm(x, weight.shape, weight)
    with backend() as report, mode():
        result = F.rms_norm(x, weight.shape, weight)
    assert (result.stride(), report.dnnb, report.unfused) == (expected.stride(), {"rms_norm": 1}, {})
    assert_close(result, expected, terms=MOST)
    if mode is nullcontext:
        assert_close(*(torch.autograd.grad(y.sin().sum(), x)[0] for y in (result, expected)), terms=MOST**2)


def test_a_transformer_trains_alike(rng):
    layer = nn.TransformerEncoderLayer(8, 2, 16, dropout=0, activation="gelu", batch_first=True)
    model = nn.Sequential(nn.Embedding(11, 8), layer, nn.Linear(8, 11)).double()
    tokens = torch.randint(11, (3, 6))

    def train(model):
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        for _ in range(3):
            optimizer.zero_grad()
            F.cross_entropy(model(tokens[:, :-1]).mT, tokens[:, 1:]).backward()
            optimizer.step()
        return nn.utils.parameters_to_vector(model.parameters())

    expected = train(copy.deepcopy(model))
    with backend() as report:
        actual = train(model)
    assert_close(actual, expected, terms=MOST**3)
    each_step = {"addmm": 4, "mm": 1, "_scaled_dot_product_flash_attention_for_cpu": 1, "gelu": 1}
    each_step |= {"native_layer_norm": 2, "embedding": 1, "cross_entropy_loss": 1}
    assert (report.dnnb, report.pytorch) == ({name: 3 * count for name, count in each_step.items()}, {})


def test_einsum_has_pytorchs_strides():
    ones = torch.ones(2, 2, 2)
    with backend() as report:
        assert torch.einsum("hid,hdj->ihj", ones, ones).transpose(0, 1).view(4, 2).eq(2).all()
    assert report.dnnb == {"bmm": 1}


@pytest.mark.parametrize("seed", range(4))
def test_elementwise_results_have_pytorchs_strides(seed, rng):
    for _ in range(100):
        shape = [rng.choice([1, 1, 2, 3]) for _ in range(rng.randint(0, 5))]
        x, dy = (scattered(rng, *[rng.choice([size] * 3 + [1]) for size in shape]).detach() for _ in range(2))
        x, dy = ((tensor.clone() if rng.random() < 0.5 else tensor).expand(shape) for tensor in (x, dy))
        strides = []
        for context in nullcontext, backend:
            with context():
                strides.append([F.gelu(x).stride(), torch.ops.aten.silu_backward(dy, x).stride()])
        assert strides[0] == strides[1], (shape, x.stride(), dy.stride())


@pytest.mark.filterwarnings("ignore:.*nested tensors")
def test_an_encoder_keeps_its_fast_path_and_zeros_its_padding(rng):
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2, 16, batch_first=True), 2).eval()
    x, padding = torch.randn(2, 4, 8), torch.tensor([[False] * 4, [False, False, True, True]])
    with torch.no_grad():
        expected = encoder(x, src_key_padding_mask=padding)
        with backend() as report:
            result = encoder(x, src_key_padding_mask=padding)
    assert result[1, 2:].eq(0).all()
    assert_close(result, expected, terms=MOST**3)
    assert report.dnnb


def test_autocast_saves_one_copy_of_a_weight_that_is_used_often():
    layer, x, saved = nn.Linear(512, 512), torch.ones(1, 512, requires_grad=True), {}

    def pack(tensor):
        saved[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    with backend() as report, torch.autocast("cpu"), torch.autograd.graph.saved_tensors_hooks(pack, lambda x: x):
        for _ in range(100):
            x = layer(x)
    assert report.dnnb == {"addmm": 100}
    assert sum(saved.values()) < 2**20


CHANGED_AFTERWARDS = {
    "logits": (lambda x, _: F.cross_entropy(x, torch.arange(3)), torch.float64),
    "queries and keys": (lambda x, v: sdpa(x, x, v), torch.float64),
    "a mask": (lambda x, v: sdpa(v, v, v, x.detach()), torch.float64),
    "a half before its norm": (lambda x, _: F.rms_norm(x, (3,)), torch.bfloat16),
    "frozen features before a norm": (lambda x, v: F.rms_norm(x.detach(), (3,), v[0]), torch.float64),
    "the weight of a norm of those": (lambda x, v: F.rms_norm(v.detach(), (3,), x[0]), torch.float64),
}


@pytest.mark.parametrize(("call", "dtype"), CHANGED_AFTERWARDS.values(), ids=CHANGED_AFTERWARDS)
def test_what_pytorch_does_not_save_may_be_changed_in_place(call, dtype, rng):
    leaf, gradients = scattered(rng, 3, 3, dtype=dtype), []
    for context in nullcontext, backend:
        with context() as report:
            x = leaf.clone()
            result = call(x, leaf).mul_(2)
            x.zero_()
            gradients += torch.autograd.grad(result.sin().sum(), leaf)
    assert (report.dnnb.total(), report.unfused) == (1, {})
    assert_close(*gradients, terms=MOST**2)
