"""dnnb under PyTorch: functions that autograd can differentiate, and backend() for models that know nothing of dnnb."""

from ._backend import Report, backend
from ._functions import (
    activation,
    attention,
    contract,
    copy,
    cross_entropy,
    einsum,
    layer_norm,
    linear,
    log_softmax,
    matmul,
    softmax,
    sum,
)

__all__ = [
    "Report",
    "activation",
    "attention",
    "backend",
    "contract",
    "copy",
    "cross_entropy",
    "einsum",
    "layer_norm",
    "linear",
    "log_softmax",
    "matmul",
    "softmax",
    "sum",
]
