"""dnnb's operations on any array that speaks DLPack. For autograd and whole models, import dnnb.torch."""

from ._core import Error, isa, last_kernel, onednn_version, trim
from ._core import version as __version__
from ._operations.activation import activation, activation_backward
from ._operations.attention import attention, attention_backward
from ._operations.batch_norm import batch_norm, batch_norm_backward
from ._operations.binary import binary, binary_backward
from ._operations.compare import compare, select, select_backward
from ._operations.contract import contract, contract_backward, einsum, einsum_backward
from ._operations.convolution import convolution, convolution_backward
from ._operations.copy import copy, sum
from ._operations.cross_entropy import cross_entropy, cross_entropy_backward
from ._operations.dropout import dropout, dropout_backward
from ._operations.embedding import embedding, embedding_backward
from ._operations.embedding_bag import embedding_bag, embedding_bag_backward
from ._operations.gated_activation import gated_activation, gated_activation_backward
from ._operations.group_norm import group_norm, group_norm_backward
from ._operations.index import index_add, index_select
from ._operations.layer_norm import layer_norm, layer_norm_backward
from ._operations.linear import linear, linear_backward
from ._operations.linear_cross_entropy import linear_cross_entropy, linear_cross_entropy_backward
from ._operations.local_response_norm import local_response_norm, local_response_norm_backward
from ._operations.losses import (
    binary_cross_entropy_with_logits,
    binary_cross_entropy_with_logits_backward,
    mean_squared_error,
    mean_squared_error_backward,
    soft_cross_entropy,
    soft_cross_entropy_backward,
)
from ._operations.matmul import matmul, matmul_backward
from ._operations.optimizer import adagrad_step, adamw_step, global_norm, rmsprop_step, sgd_step
from ._operations.pooling import pooling, pooling_backward
from ._operations.prelu import prelu, prelu_backward
from ._operations.random import normal, uniform
from ._operations.recurrent import recurrent, recurrent_backward
from ._operations.reduce import argmax, argmin, reduce, reduce_backward
from ._operations.resample import resample, resample_backward
from ._operations.rotary import rotary, rotary_backward, rotary_tables
from ._operations.softmax import log_softmax, log_softmax_backward, softmax, softmax_backward
from ._operations.unary import unary, unary_backward
from ._weights import Weights

__all__ = [
    "Error",
    "Weights",
    "__version__",
    "activation",
    "activation_backward",
    "adagrad_step",
    "adamw_step",
    "argmax",
    "argmin",
    "attention",
    "attention_backward",
    "batch_norm",
    "batch_norm_backward",
    "binary",
    "binary_backward",
    "binary_cross_entropy_with_logits",
    "binary_cross_entropy_with_logits_backward",
    "compare",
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
    "embedding_bag",
    "embedding_bag_backward",
    "gated_activation",
    "gated_activation_backward",
    "global_norm",
    "group_norm",
    "group_norm_backward",
    "index_add",
    "index_select",
    "isa",
    "last_kernel",
    "layer_norm",
    "layer_norm_backward",
    "linear",
    "linear_backward",
    "linear_cross_entropy",
    "linear_cross_entropy_backward",
    "local_response_norm",
    "local_response_norm_backward",
    "log_softmax",
    "log_softmax_backward",
    "matmul",
    "matmul_backward",
    "mean_squared_error",
    "mean_squared_error_backward",
    "normal",
    "onednn_version",
    "pooling",
    "pooling_backward",
    "prelu",
    "prelu_backward",
    "recurrent",
    "recurrent_backward",
    "reduce",
    "reduce_backward",
    "resample",
    "resample_backward",
    "rmsprop_step",
    "rotary",
    "rotary_backward",
    "rotary_tables",
    "select",
    "select_backward",
    "sgd_step",
    "soft_cross_entropy",
    "soft_cross_entropy_backward",
    "softmax",
    "softmax_backward",
    "sum",
    "trim",
    "unary",
    "unary_backward",
    "uniform",
]
