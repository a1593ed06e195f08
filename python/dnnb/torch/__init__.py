"""dnnb under PyTorch: functions that autograd can differentiate, and backend() for models that know nothing of dnnb."""

from . import _version, optim  # noqa: F401
from ._backend import Report, backend, disable, enable, is_enabled
from ._fusing import fuse
from ._operations.activation import activation
from ._operations.attention import attention
from ._operations.batch_norm import batch_norm
from ._operations.binary import binary
from ._operations.compare import select
from ._operations.contract import contract, einsum
from ._operations.convolution import convolution
from ._operations.copy import copy, sum
from ._operations.cross_entropy import cross_entropy
from ._operations.dropout import dropout
from ._operations.embedding import embedding
from ._operations.embedding_bag import embedding_bag
from ._operations.gated_activation import gated_activation
from ._operations.group_norm import group_norm
from ._operations.index import index_add, index_select
from ._operations.layer_norm import layer_norm
from ._operations.linear import linear
from ._operations.linear_cross_entropy import linear_cross_entropy
from ._operations.local_response_norm import local_response_norm
from ._operations.losses import binary_cross_entropy_with_logits, mean_squared_error, soft_cross_entropy
from ._operations.matmul import matmul
from ._operations.pooling import pooling
from ._operations.prelu import prelu
from ._operations.random import normal, uniform
from ._operations.recurrent import recurrent
from ._operations.reduce import reduce
from ._operations.resample import resample
from ._operations.rotary import rotary
from ._operations.softmax import log_softmax, softmax
from ._operations.unary import unary
from ._quantized.model import dequantize, quantize
from ._quantized.weight import QuantizedWeight

__all__ = [
    "QuantizedWeight",
    "Report",
    "activation",
    "attention",
    "backend",
    "batch_norm",
    "binary",
    "binary_cross_entropy_with_logits",
    "contract",
    "convolution",
    "copy",
    "cross_entropy",
    "dequantize",
    "disable",
    "dropout",
    "einsum",
    "embedding",
    "embedding_bag",
    "enable",
    "fuse",
    "gated_activation",
    "group_norm",
    "index_add",
    "index_select",
    "is_enabled",
    "layer_norm",
    "linear",
    "linear_cross_entropy",
    "local_response_norm",
    "log_softmax",
    "matmul",
    "mean_squared_error",
    "normal",
    "optim",
    "pooling",
    "prelu",
    "quantize",
    "recurrent",
    "reduce",
    "resample",
    "rotary",
    "select",
    "soft_cross_entropy",
    "softmax",
    "sum",
    "unary",
    "uniform",
]
