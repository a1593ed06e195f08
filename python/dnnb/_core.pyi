"""The library's calls as they are in C: inputs, then outputs, with None for an absent one, and options by keyword."""

from typing import Protocol

class _Operation(Protocol):
    def __call__(self, *arrays: object, **options: object) -> None: ...

class _ShapeQuery(Protocol):
    def __call__(self, a: object, b: object, /, **options: object) -> tuple[int, ...]: ...

class Error(ValueError):
    status: str

version: str

def describe(array: object, /) -> tuple[str, tuple[int, ...]]: ...
def isa() -> str: ...
def last_kernel() -> str: ...
def trim() -> None: ...

copy: _Operation
sum: _Operation
matmul_output_shape: _ShapeQuery
matmul_forward: _Operation
matmul_backward: _Operation
contract_output_shape: _ShapeQuery
contract_forward: _Operation
contract_backward: _Operation
einsum_output_shape: _ShapeQuery
einsum_forward: _Operation
einsum_backward: _Operation
linear_forward: _Operation
linear_backward: _Operation
softmax_forward: _Operation
softmax_backward: _Operation
logsoftmax_forward: _Operation
logsoftmax_backward: _Operation
activation_forward: _Operation
activation_backward: _Operation
layer_norm_forward: _Operation
layer_norm_backward: _Operation
cross_entropy_forward: _Operation
cross_entropy_backward: _Operation
attention_forward: _Operation
attention_backward: _Operation
