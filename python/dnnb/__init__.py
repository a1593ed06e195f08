"""dnnb's operations on any array that speaks DLPack. For autograd and whole models, import dnnb.torch."""

from ._core import Error, isa, last_kernel, trim
from ._core import version as __version__
from ._operations.activation import activation, activation_backward
from ._operations.attention import attention, attention_backward
from ._operations.batch_norm import batch_norm, batch_norm_backward
from ._operations.binary import binary, binary_backward
from ._operations.contract import contract, contract_backward, einsum, einsum_backward
from ._operations.convolution import convolution, convolution_backward
from ._operations.copy import copy, sum
from ._operations.cross_entropy import cross_entropy, cross_entropy_backward
from ._operations.dropout import dropout, dropout_backward
from ._operations.embedding import embedding, embedding_backward
from ._operations.gated_activation import gated_activation, gated_activation_backward
from ._operations.group_norm import group_norm, group_norm_backward
from ._operations.layer_norm import layer_norm, layer_norm_backward
from ._operations.linear import linear, linear_backward
from ._operations.linear_cross_entropy import linear_cross_entropy, linear_cross_entropy_backward
from ._operations.matmul import matmul, matmul_backward
from ._operations.optimizer import adamw_step, global_norm, sgd_step
from ._operations.pooling import pooling, pooling_backward
from ._operations.random import normal, uniform
from ._operations.rotary import rotary, rotary_backward, rotary_tables
from ._operations.softmax import log_softmax, log_softmax_backward, softmax, softmax_backward
from ._weights import Weights

__all__ = [
    "Error",
    "Weights",
    "__version__",
    "activation",
    "activation_backward",
    "adamw_step",
    "attention",
    "attention_backward",
    "batch_norm",
    "batch_norm_backward",
    "binary",
    "binary_backward",
    "contract",
    "contract_backward",
    "convolution",
    "convolution_backward",
    "copy",
    "cross_entropy",
    "cross_entropy_backward",
    "dropout",
    "dropout_backward",
    "einsum",
    "einsum_backward",
    "embedding",
    "embedding_backward",
    "gated_activation",
    "gated_activation_backward",
    "global_norm",
    "group_norm",
    "group_norm_backward",
    "isa",
    "last_kernel",
    "layer_norm",
    "layer_norm_backward",
    "linear",
    "linear_backward",
    "linear_cross_entropy",
    "linear_cross_entropy_backward",
    "log_softmax",
    "log_softmax_backward",
    "matmul",
    "matmul_backward",
    "normal",
    "pooling",
    "pooling_backward",
    "rotary",
    "rotary_backward",
    "rotary_tables",
    "sgd_step",
    "softmax",
    "softmax_backward",
    "sum",
    "trim",
    "uniform",
]
