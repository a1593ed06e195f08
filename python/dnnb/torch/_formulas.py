"""Whether a function computes a formula."""

from collections.abc import Callable
from typing import Any

from torch import fx

Forward = Callable[..., Any]


def _steps_of(function: Forward, arguments: int) -> list[str]:
    """The expression of each value that it makes, in an order that does not depend on the function's."""
    graph = fx.Graph()
    tracer = fx.proxy.GraphAppendingTracer(graph)
    symbols = [fx.Proxy(graph.placeholder(f"argument_{i}"), tracer) for i in range(arguments)]
    graph.output(tracer.create_arg(function(*symbols)))
    expressions: dict[fx.Node, Any] = {}
    for node in graph.nodes:
        expressions[node] = node.op, node.target, fx.node.map_arg((node.args, node.kwargs), expressions.__getitem__)
    return sorted(map(repr, expressions.values()))


def computes(function: Forward, formula: Forward) -> bool:
    """Whether both take the same steps on symbols. A module's self is a symbol too, and a symbol has no truth value, so
    a function that passes has no branch on its module's state or on its inputs."""
    arguments = formula.__code__.co_argcount
    try:
        steps = _steps_of(function, arguments)
    except Exception:  # whatever a stranger's code makes of symbols, it is not the formula
        return False
    return steps == _steps_of(formula, arguments)
