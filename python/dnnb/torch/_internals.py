"""Every private name of PyTorch's that dnnb uses. The extension reads some of them from here too."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, TypeVar

import torch
from torch.autograd import forward_ad, profiler
from torch.library import Library

F = TypeVar("F", bound=Callable[..., Any])


def _find(name: str) -> Any:
    try:
        return attrgetter(name)(torch)
    except AttributeError as error:
        raise ImportError(f"dnnb.torch needs torch.{name}, which PyTorch {torch.__version__} lacks") from error


# Dispatch keys. The plain ones are those of a call on dense CPU tensors, with no mode, subclass or transform in it.
key_named, keys_of = _find("_C._dispatch_key_parse"), _find("_C.DispatchKeySet")
PLAIN_KEYS = keys_of(key_named("CPU")).add(key_named("AutogradCPU")).add(key_named("ADInplaceOrView"))
FUNCTORCH_KEYS = keys_of(key_named("FuncTorchDynamicLayerBackMode"))
PYTHON_KEYS = keys_of(key_named("Python"))


def registrations(library: Library) -> Any:
    """What Library.impl calls. It takes a fraction of the time, and its reset() leaves the library usable."""
    return library.m


# (sizes, strides, dtype), as Inductor's code allocates: past PyTorch's argument parser and dispatcher.
empty_strided = _find("_C._dynamo.guards._empty_strided_cpu")

# "bf16" after torch.set_float32_matmul_precision("medium"), or after the newer spellings of that.
_precision = _find("_C._get_fp32_precision_getter")
precision_of_products = partial(_precision, "mkldnn", "matmul")
precision_of_convolutions = partial(_precision, "mkldnn", "conv")

# The code that PyTorch would have run.
select_convolution_backend = _find("_C._select_conv_backend")
format_of_convolution_backend = _find("_C._conv_determine_backend_memory_format")
choose_attention_backend = _find("_fused_sdp_choice")


def _int4_block_rows() -> int:
    """The width that dnnb_weights_borrow_int4 needs for PyTorch's packed weights, or 0 if their layout is another.

    The layout follows PyTorch's instruction set, and PyTorch does not promise it. One block starts no threads.
    """
    rows = {"AVX512": 64, "AVX2": 32}.get(torch.backends.cpu.get_cpu_capability())
    if not rows:
        return 0
    codes = (torch.arange(2 * rows, dtype=torch.int32, device="cpu") % 13).view(rows, 2)
    low, high = codes.T.chunk(2, dim=1)
    packed = _find("_convert_weight_to_int4pack_for_cpu")(codes, 1)
    return rows if packed.flatten().tolist() == (low + 16 * high).flatten().tolist() else 0


def _int_mm_takes(dtype: torch.dtype) -> bool:
    try:
        _find("_int_mm")(*(torch.empty(0, 0, dtype=each, device="cpu") for each in (dtype, torch.int8)))
    except RuntimeError:
        return False
    return True


INT4_BLOCK_ROWS = _int4_block_rows()
INT_MM_TAKES_UINT8 = _int_mm_takes(torch.uint8)  # PyTorch 2.10's does not

# The address of a generator's c10::GeneratorImpl.
address_of_generator = _find("Generator._cdata").__get__

# What autograd and the transforms are doing.
current_backward_pass = _find("_C._current_graph_task_id")  # -1 outside one
current_node = _find("_C._current_autograd_node")  # None outside one
hooks_on_saved_tensors = partial(_find("_C._autograd._top_saved_tensors_default_hooks"), False)
is_under_functorch = _find("_C._are_functorch_transforms_active")
is_jit_tracing, count_dispatch_modes = _find("_C._is_tracing"), _find("_C._len_torch_dispatch_stack")
is_batched_gradient = _find("_C._functorch.is_legacy_batchedtensor")

# These change, so they are read from their modules each time.
_find("autograd.forward_ad._current_level")
_find("autograd.profiler._is_profiler_enabled")
__all__ = ["forward_ad", "profiler"]


def is_in_forward_mode() -> bool:
    return forward_ad._current_level >= 0


# Tensor subclasses.
make_wrapper = _find("Tensor._make_wrapper_subclass")
without_subclasses = _find("_C.DisableTorchFunctionSubclass")
tree_map_only, tree_leaves = _find("utils._pytree.tree_map_only"), _find("utils._pytree.tree_leaves")


def written_arguments(operator: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
    """Those that this call of one of the dispatcher's operators changes."""
    parameters = operator._schema.arguments
    given = {parameter.name: value for parameter, value in zip(parameters, args, strict=False)} | dict(kwargs)
    return [given.get(each.name) for each in parameters if each.alias_info and each.alias_info.is_write]


# Hooks on modules.
_HOOKS = "_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks"
_own_hooks, _global_hooks = attrgetter(*_HOOKS), [_find(f"nn.modules.module._global{name}") for name in _HOOKS]


def has_hooks(module: torch.nn.Module) -> bool:
    """Whether calling it does more than its forward."""
    return any(_own_hooks(module)) or any(_global_hooks)


# The compiler.
FakeTensor = _find("_subclasses.FakeTensor")
TRACED_TYPES = FakeTensor, _find("_subclasses.functional_tensor.FunctionalTensor")
without_torch_function = _find("_C.DisableTorchFunction")
_set_strategy = _find("_C._dynamo.eval_frame.set_code_exec_strategy")
_skip = _find("_C._dynamo.eval_frame._FrameAction.SKIP")
_skip_with_callees = _find("_C._dynamo.eval_frame._FrameExecStrategy")(_skip, _skip)


def hide_from_dynamo(function: F) -> F:
    """A compiled function's eager parts reach kernels too. torch.compiler.disable would slow each call."""
    _set_strategy(function.__code__, _skip_with_callees)
    return function


STEP_MARK = "dnnb: a step of attention"  # a key in a node's metadata


@hide_from_dynamo
def mark_steps(result: torch.Tensor, arguments: tuple[Any, ...]) -> None:
    """Marks the nodes that autograd has recorded between a call's arguments and its result."""
    with without_torch_function():
        seen = {None, *(each.grad_fn for each in arguments if isinstance(each, torch.Tensor))}
        waiting: list[Any] = [result.grad_fn]
    while waiting:
        if (node := waiting.pop()) not in seen:
            seen.add(node)
            node.metadata[STEP_MARK] = True
            waiting += [earlier for earlier, _ in node.next_functions]
