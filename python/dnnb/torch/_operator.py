"""Makes a custom operator of PyTorch's, with its gradients, from a few functions."""

from collections.abc import Callable, Collection, Sequence
from string import ascii_lowercase
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.compiler import is_compiling
from torch.library import Library

from .._core import aten, refuse_tangents
from .._options import Sizes, check_settings
from ._internals import (
    TRACED_TYPES,
    FakeTensor,
    count_dispatch_modes,
    hide_from_dynamo,
    is_batched_gradient,
    is_in_forward_mode,
    is_jit_tracing,
    is_under_functorch,
)
from ._kernels import FLOATS, needs_gradient
from ._layouts import Layout
from ._state import current_settings

Options = dict[str, Any]
Tensors = dict[str, Any]  # by name; an optional one may be None
Gradients = tuple[Tensor | None, ...]

_library = Library("dnnb", "DEF")
_PLAIN_TYPES = Tensor, torch.nn.Parameter


class Operator:
    """A subclass defines torch.ops.dnnb.<name>, and <name>_backward, which fills the gradients that it is given.

    The functions take the tensors by position, in the order of the names below, and the options by keyword.
    """

    name: ClassVar[str]
    inputs: ClassVar[str]  # with spaces between them, and ? after an optional one
    constants: ClassVar[str] = ""  # further inputs, which have no gradient
    results: ClassVar[str]  # the outputs, and then those that only backward needs
    outputs: ClassVar[int] = 1  # how many results are the caller's, whose gradients backward takes
    opaque: ClassVar[str] = ""  # results that have no gradient, and that forward may leave partly unwritten
    options: ClassVar[str] = ""  # as in a schema, beside route and math

    # The results, uninitialised. Sizes may be symbolic.
    allocate: ClassVar[Callable[..., Sequence[Tensor]]]
    # Fills them, from the inputs, the constants and the results.
    forward: ClassVar[Callable[..., object]]
    # Takes all those, each output's gradient, and a tuple of the gradients to fill. A later output's may be None.
    backward: ClassVar[Callable[..., object]]
    # The output, or a tuple of several, in PyTorch's own operators, from the inputs and the constants.
    formula: ClassVar[Callable[..., Any]]

    # Made from those. It takes the options, the inputs and the constants, and gives the results.
    _recorded: ClassVar[Callable[..., tuple[Tensor, ...]]]

    @classmethod
    def record(cls, *tensors: Tensor | None, math: str | None = None, **options: Any) -> Tensor:
        """As apply, but past the dispatcher. That is quicker, and only for plain tensors that nothing is tracing."""
        return cls._recorded(options | _settings_in_force(None, math), *tensors)[0]

    @classmethod
    def record_whole(cls, *tensors: Tensor | None, math: str | None = None, **options: Any) -> tuple[Tensor, ...]:
        """The same, for all the results."""
        return cls._recorded(options | _settings_in_force(None, math), *tensors)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        """The tensors that the gradients of these inputs need. Backward gets zeros in the place of the others."""
        return _names(f"{cls.inputs} {cls.constants}")

    @classmethod
    def differentiate(
        cls, saved: Tensors, incoming: Sequence[Any], wanted: Collection[str], options: Options
    ) -> Gradients:
        """The gradients in PyTorch's own operators, which can be differentiated again and batched."""
        constants = [widened(saved[name]) for name in _names(cls.constants)]
        inputs = {name: saved[name] for name in _names(cls.inputs)}
        reached = [i for i in range(cls.outputs) if incoming[i] is not None]

        def formula(*xs: Tensor | None) -> tuple[Tensor, ...]:
            outputs = _as_tuple(cls.formula(*xs, *constants, **options))
            return tuple(outputs[i] for i in reached)

        return gradients_of(formula, inputs, wanted, tuple(incoming[i] for i in reached))

    def __init_subclass__(cls) -> None:
        _define_forward(cls)
        _define_backward(cls)
        _define_autograd(cls)


def _names(listed: str) -> list[str]:
    return listed.replace("?", "").split()


def _parameters(listed: str) -> list[str]:
    return [f"Tensor? {name[:-1]}" if name.endswith("?") else f"Tensor {name}" for name in listed.split()]


def _schema(name: str, operator: type[Operator], parameters: list[str], results: str) -> str:
    options = [operator.options] if operator.options else []
    return f"{name}({', '.join([*parameters, '*', *options, 'str? route', 'str? math'])}) -> {results}"


def _define_forward(operator: type[Operator]) -> None:
    def allocate(*tensors: Any, **options: Any) -> Any:
        results = operator.allocate(*tensors, **options)
        return results[0] if len(results) == 1 else tuple(results)

    opaque = [_names(operator.results).index(name) for name in _names(operator.opaque)]

    @hide_from_dynamo
    def forward(*tensors: Any, **options: Any) -> Any:
        with torch.no_grad():
            results = allocate(*tensors, **options)
            for index in opaque:  # the dispatcher's callers see these, and expect a call to repeat
                results[index].zero_()
            operator.forward(*tensors, *_as_tuple(results), **options)
        return results

    results = f"({', '.join('Tensor' for _ in operator.results.split())})"
    schema = _schema(operator.name, operator, _parameters(f"{operator.inputs} {operator.constants}"), results)
    _library.define(schema, tags=[torch.Tag.pt2_compliant_tag])
    _library.impl(operator.name, forward, "CPU")
    torch.library.register_fake(f"dnnb::{operator.name}", allocate, lib=_library)


def _define_backward(operator: type[Operator]) -> None:
    name, inputs = f"{operator.name}_backward", _names(operator.inputs)

    @hide_from_dynamo
    def backward(*tensors: Any, **options: Any) -> None:
        with torch.no_grad():
            operator.backward(*tensors[: -len(inputs)], tensors[-len(inputs) :], **options)

    later = " ".join(f"incoming_{output}?" for output in _names(operator.results)[1 : operator.outputs])
    saved = _parameters(f"{operator.inputs} {operator.constants} {operator.results} incoming {later}")
    gradients = [f"Tensor({alias}!)? grad_{input}" for alias, input in zip(ascii_lowercase, inputs, strict=False)]
    _library.define(_schema(name, operator, saved + gradients, "()"), tags=[torch.Tag.pt2_compliant_tag])
    _library.impl(name, backward, "CPU")
    torch.library.register_fake(f"dnnb::{name}", lambda *tensors, **options: None, lib=_library)


def _define_autograd(operator: type[Operator]) -> None:
    inputs, constants, results = _names(operator.inputs), _names(operator.constants), _names(operator.results)
    names, differentiable = inputs + constants + results, inputs  # PyTorch passes setup_context's inputs by name
    outputs, opaque = operator.outputs, _names(operator.opaque)
    fill_gradients = getattr(torch.ops.dnnb, f"{operator.name}_backward").default

    def setup_context(ctx: Any, inputs: Any, keyword_only_inputs: Options, output: Any) -> None:
        tensors = dict(zip(names, (*inputs, *_as_tuple(output)), strict=True))
        ctx.wanted = [name for name in differentiable if tensors[name] is not None and tensors[name].requires_grad]
        ctx.options = keyword_only_inputs
        ctx.layouts = {name: Layout(x.shape, x.stride(), x.dtype) for name, x in tensors.items() if x is not None}
        read = operator.reads(ctx.wanted, ctx.options)
        ctx.save_for_backward(*[x if name in read else None for name, x in tensors.items()])
        ctx.set_materialize_grads(False)
        if opaque:
            ctx.mark_non_differentiable(*[tensors[name] for name in opaque])

    def backward(ctx: Any, *incoming: Any) -> Gradients:
        if all(gradient is None for gradient in incoming):
            return (None,) * len(inputs + constants)
        saved = {
            name: ctx.layouts[name].zeros() if x is None and name in ctx.layouts else x
            for name, x in zip(names, ctx.saved_tensors, strict=True)
        }
        first = ctx.layouts[results[0]].zeros() if incoming[0] is None else incoming[0]
        given = [x if x is None or x.layout == torch.strided else x.to_dense() for x in (first, *incoming[1:outputs])]
        is_plain = not torch.is_grad_enabled() and not any(x is not None and is_transformed(x) for x in given)
        if not is_plain or any(other is not None for other in incoming[outputs:]):
            with torch.autocast("cpu", enabled=False):
                gradients = operator.differentiate(saved, (*given, *incoming[outputs:]), ctx.wanted, ctx.options)
        else:
            gradients = tuple(ctx.layouts[name].empty() if name in ctx.wanted else None for name in inputs)
            fill_gradients(*saved.values(), *given, *gradients, **ctx.options)
            if not is_compiling():
                aten.count(f"dnnb::{operator.name}_backward")
        return *gradients, *[None] * len(constants)

    torch.library.register_autograd(f"dnnb::{operator.name}", backward, setup_context=setup_context, lib=_library)
    operator._recorded = _as_function(operator, setup_context, backward).apply


def _as_function(
    operator: type[Operator], setup_context: Callable[..., None], backward: Callable[..., Gradients]
) -> type[torch.autograd.Function]:
    def forward(ctx: Any, options: Options, *tensors: Any) -> tuple[Tensor, ...]:
        results = tuple(operator.allocate(*tensors, **options))
        operator.forward(*tensors, *results, **options)
        setup_context(ctx, tensors, options, results)
        return results

    def backward_after_options(ctx: Any, *incoming: Any) -> Gradients:
        return None, *backward(ctx, *incoming)

    methods = {"forward": staticmethod(forward), "backward": staticmethod(backward_after_options)}
    return type(f"Dnnb{operator.__name__}", (torch.autograd.Function,), methods)


def _as_tuple(results: Any) -> tuple[Tensor, ...]:
    return results if isinstance(results, tuple) else (results,)


def _is_dispatching_subclass(x: Tensor) -> bool:
    """The compiler's own stand for plain tensors."""
    if type(x) in (Tensor, *TRACED_TYPES):
        return False
    return type(x).__torch_dispatch__ is not Tensor.__torch_dispatch__


def is_transformed(x: Tensor) -> bool:
    """By vmap, is_grads_batched, forward-mode differentiation or a subclass, whose kind the results must have too."""
    return _is_dispatching_subclass(x) or is_under_functorch() or is_batched_gradient(x) or is_in_forward_mode()


def may_skip_dispatcher(*tensors: Tensor | None) -> bool:
    """Whether these are plain tensors on the CPU, and no compiler, transform or mode would miss a call on them."""
    if is_compiling() or is_under_functorch() or is_in_forward_mode() or count_dispatch_modes() or is_jit_tracing():
        return False
    for x in tensors:
        if x is None:
            continue
        if type(x) not in _PLAIN_TYPES or not x.is_cpu or x.layout is not torch.strided:
            return False
        if x.is_nested or x.is_neg() or is_batched_gradient(x):
            return False
    return True


def widened(x: Any) -> Any:
    return x.float() if x is not None and x.dtype in (torch.float16, torch.bfloat16) else x


def gradients_of(
    formula: Callable[..., Any], inputs: Tensors, wanted: Collection[str], incoming: Tensor | tuple[Tensor, ...]
) -> Gradients:
    """Differentiates a formula in the inputs' work type, and records that too if grad mode is on.

    A formula that gives a tuple needs a tuple of incoming gradients.
    """
    records = torch.is_grad_enabled()
    dtype = work_dtype(*_as_tuple(incoming), *inputs.values())
    incoming = tuple(x.to(dtype) for x in _as_tuple(incoming))
    if is_under_functorch():  # under which nothing may be made to require grad

        def of_wanted(variables: Tensors) -> tuple[Tensor, ...]:
            return _as_tuple(formula(*[x if x is None else x.to(dtype) for x in (inputs | variables).values()]))

        pull_back = torch.func.vjp(of_wanted, {name: inputs[name] for name in wanted})[1]
        return tuple(map(pull_back(incoming)[0].get, inputs))
    with torch.enable_grad():
        # An input that is given twice, or that depends on another, must be told apart from it.
        aliases = {name: inputs[name].view_as(inputs[name]).requires_grad_() for name in wanted}
        result = formula(*[x if x is None else x.to(dtype) for x in (inputs | aliases).values()])
    found = torch.autograd.grad(result, list(aliases.values()), incoming, create_graph=records)
    return tuple(map(dict(zip(aliases, found, strict=True)).get, inputs))


def work_dtype(*tensors: Tensor | None) -> torch.dtype:
    return torch.float64 if any(x is not None and x.dtype == torch.float64 for x in tensors) else torch.float32


def statistics_dtype(epsilon: float, *tensors: Tensor | None) -> torch.dtype:
    """rstd may be as large as 1 / sqrt(epsilon), so with next to no epsilon it could overflow float32."""
    return torch.float64 if epsilon < torch.finfo(torch.float32).tiny else work_dtype(*tensors)


def result_dtype(*tensors: Tensor | None, integers: torch.dtype = torch.float32) -> torch.dtype:
    """The narrowest floating type that holds each floating one given, or `integers` if none is."""
    floats = {x.dtype for x in tensors if x is not None} & FLOATS
    return work_dtype(*tensors) if len(floats) > 1 else floats.pop() if floats else integers


def is_abstract(x: Tensor) -> bool:
    """Whether its sizes may be symbolic, so that the library cannot be asked about them."""
    return isinstance(x, FakeTensor) or x.is_meta


def reads_factors(wanted: Collection[str], a: str, b: str) -> list[str]:
    """Each factor of a product is read only for the other's gradient."""
    return [name for name, other in ((a, b), (b, a)) if other in wanted]


def for_each_dimension(x: Tensor, **options: Sizes) -> dict[str, list[int]]:
    """One size stands for all the dimensions of space."""
    lists = {}
    for name, sizes in options.items():
        listed = list(sizes) if isinstance(sizes, Sequence) else [sizes]
        if not all(hasattr(size, "__index__") for size in listed):
            raise TypeError(f"{name} is {sizes!r}, but must be an integer, or one for each dimension of space")
        lists[name] = listed * (x.ndim - 2) if len(listed) == 1 else listed
    return lists


def for_each_side(x: Tensor, padding: Sizes, before: Sizes | None, after: Sizes | None) -> dict[str, list[int]]:
    both = for_each_dimension(x, padding=padding)["padding"]
    before, after = (both if side is None else side for side in (before, after))
    return for_each_dimension(x, padding_before=before, padding_after=after)


def apply(operator: Any, *tensors: Tensor | None, **options: Any) -> Tensor:
    """The first result."""
    return apply_whole(operator, *tensors, **options)[0]


def apply_whole(
    operator: Any, *tensors: Tensor | None, route: str | None = None, math: str | None = None, **options: Any
) -> tuple[Tensor, ...]:
    check_settings(route, math)
    if not is_compiling():
        refuse_tangents(tensors)
    return _as_tuple(operator.default(*tensors, **_settings_in_force(route, math), **options))


def _settings_in_force(route: str | None, math: str | None) -> Options:
    """They become options, since backward may run later or on another thread."""
    settings = current_settings()
    return {"route": route or settings.route, "math": math or settings.math}


def refuse_gradient(name: str, tensor: Tensor | None) -> None:
    if needs_gradient(tensor):
        raise ValueError(f"{name} requires grad, and dnnb has no gradient for it")
