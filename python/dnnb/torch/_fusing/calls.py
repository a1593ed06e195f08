"""Which calls of a fused module take the fused path."""

from torch import Tensor

from .._kernels import FLOATS
from .._operator import may_skip_dispatcher

# With fewer, autograd's Python costs more than the steps do, as for a fused rms_norm.
MIN_FUSED_ELEMENTS = 1 << 15


def may_fuse(x: Tensor, *others: Tensor) -> bool:
    """The compiler does its own fusing, and transforms and subclasses must see the steps."""
    return may_skip_dispatcher(x, *others) and x.dtype in FLOATS and x.numel() >= MIN_FUSED_ELEMENTS
