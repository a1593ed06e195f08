"""Refuses an old PyTorch by name, before some import fails for want of a newer one."""

import torch

if torch.__version__ < "2.10.0.dev0":
    raise ImportError(f"dnnb.torch needs PyTorch 2.10 or later, and this is {torch.__version__}")
