"""dnnb's operations on any array that speaks DLPack. For autograd and whole models, import dnnb.torch."""

from ._core import Error, isa, last_kernel, trim
from ._core import version as __version__
from ._operations.activation import activation, activation_backward
from ._operations.attention import attention, attention_backward
from ._operations.batch_norm import batch_norm, batch_norm_backward
from ._operations.contract import contract, contract_backward, einsum, einsum_backward
from ._operations.convolution import convolution, convolution_backward
from ._operations.copy import copy, sum
from ._operations.cross_entropy import cross_entropy, cross_entropy_backward
from ._operations.group_norm import group_norm, group_norm_backward
from ._operations.layer_norm import layer_norm, layer_norm_backward
from ._operations.linear import linear, linear_backward
from ._operations.matmul import matmul, matmul_backward
from ._operations.pooling import pooling, pooling_backward
from ._operations.softmax import log_softmax, log_softmax_backward, softmax, softmax_backward

__all__ = [
    "Error",
    "__version__",
    "activation",
    "activation_backward",
    "attention",
    "attention_backward",
    "batch_norm",
    "batch_norm_backward",
    "contract",
    "contract_backward",
    "convolution",
    "convolution_backward",
    "copy",
    "cross_entropy",
    "cross_entropy_backward",
    "einsum",
    "einsum_backward",
    "group_norm",
    "group_norm_backward",
    "isa",
    "last_kernel",
    "layer_norm",
    "layer_norm_backward",
    "linear",
    "linear_backward",
    "log_softmax",
    "log_softmax_backward",
    "matmul",
    "matmul_backward",
    "pooling",
    "pooling_backward",
    "softmax",
    "softmax_backward",
    "sum",
    "trim",
]
