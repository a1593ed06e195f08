"""The operations of `make bench-sweep`. Each is a function under @operation that draws one Problem."""

from . import (  # noqa: F401
    attention,
    elementwise,
    functions,
    gathering,
    norms,
    optimizers,
    products,
    recurrent,
    reductions,
    resampling,
    softmax,
    vision,
    weights,
)
from .draw import OPERATIONS, Case, Problem

__all__ = ["OPERATIONS", "Case", "Problem"]
