"""The operations of `make bench-sweep`. Each is a function under @operation that draws one Problem."""

from . import attention, elementwise, norms, optimizers, products, softmax, vision, weights  # noqa: F401
from .draw import OPERATIONS, Case, Problem

__all__ = ["OPERATIONS", "Case", "Problem"]
