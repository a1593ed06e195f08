"""Holds the package to the public headers, so that a mistake or a forgotten step in adding an operation fails here."""

import inspect
import re
import subprocess
import sys
from pathlib import Path
from typing import Literal, get_args, get_type_hints

import pytest
from operations import cases, modules
from typing_extensions import Unpack

import dnnb
import dnnb.torch
from dnnb import _core
from dnnb._operations.batch_norm import Rectifier
from dnnb._options import CommonOptions, Scales, Sizes

ROOT = Path(__file__).resolve().parents[2]
C_FUNCTIONS = _core.operations | _core.shape_queries

# The options that a function takes as a parameter of another name.
RENAMED = {("activation", "activation"): "name", ("activation_backward", "activation"): "name"}
# The options of a C call that mean nothing to a function that makes it.
INDICES_ALONE = {"operation", "order", "alpha", "beta", "beta_dx"}
LEFT_OUT = {"sum": {"truncates"}, "argmin": INDICES_ALONE, "argmax": INDICES_ALONE}
# What one module of operations lends to others.
SHARED = {"refuse_unsaved_z", "formula_of", "slope_from", "differentiate_layer", "scale_and_shift", "dropped"}
# The options whose default is PyTorch's and not C's, or stands for another option.
OWN_DEFAULTS = {
    "negative_slope",
    "padding_before",
    "padding_after",
    "algorithm",
    "seed",
    "chunk_tokens",
    "padding_index",
}
# These have no gradient, and tests of their own. dnnb.torch has only the fills, and its optim for AdamW and SGD.
FILLS, STEPS = {"uniform", "normal"}, {"adamw_step", "sgd_step", "rmsprop_step", "adagrad_step"}
WITHOUT_GRADIENT = STEPS | {"rotary_tables", "global_norm", "compare", "argmin", "argmax"}


def public_functions(package):
    """What the package's modules of operations define, less the private helpers and kernels."""
    return {
        name: function
        for module in modules(f"{package.__name__}._operations")
        for name, function in inspect.getmembers(module, inspect.isfunction)
        if function.__module__ == module.__name__ and not name.startswith("_") and name not in SHARED
    }


ARRAY_FUNCTIONS, TORCH_FUNCTIONS = public_functions(dnnb), public_functions(dnnb.torch)
FORWARD = {name for name in ARRAY_FUNCTIONS if not name.endswith("_backward")} - FILLS - WITHOUT_GRADIENT
each_array_function = pytest.mark.parametrize("function", ARRAY_FUNCTIONS.values(), ids=ARRAY_FUNCTIONS)


def c_functions_named_in(function, table):
    used = list(inspect.getclosurevars(function).globals.values())
    return [name for name, c_function in table.items() if c_function in used]


def c_options(function):
    """A function may choose among several calls, if they take the same options."""
    first, *others = [_core.options[name] for name in c_functions_named_in(function, _core.operations)]
    assert all(other == first for other in others)
    return first


def annotations(function):
    """The types of its parameters, and those of the keywords that its **options unpacks."""
    parameters = get_type_hints(function, localns={"Unpack": Unpack})
    (options,) = get_args(parameters.pop("options"))
    keywords = get_type_hints(options)
    for name, hint in get_type_hints(CommonOptions).items():
        assert keywords.pop(name) == hint
    return parameters, keywords


def allowed_types(default, choices):
    if choices:
        return [Literal[tuple(choices)], *[Rectifier] * ("relu6" in choices)]
    if isinstance(default, tuple):
        return [Scales if isinstance(default[0], float) else Sizes]
    return [int, bool] if type(default) is int and default in (0, 1) else [type(default)]


def test_the_table_has_every_pass_that_the_headers_declare():
    headers = [path for path in (ROOT / "include/dnnb").glob("*.h") if path.name not in ("mpi.h", "parts.h")]
    pattern = r"^DNNB_API .*\b(dnnb_\w+_(?:forward|backward|output_shape)\w*)\("
    declared = {name for path in headers for name in re.findall(pattern, path.read_text(), re.MULTILINE)}
    assert "dnnb_matmul_forward" in declared
    assert declared - C_FUNCTIONS.keys() == set()


def test_every_c_function_has_a_python_function():
    called = {name for function in ARRAY_FUNCTIONS.values() for name in c_functions_named_in(function, C_FUNCTIONS)}
    assert {name for name in C_FUNCTIONS if f"{name}_ex" not in called} == called


def test_every_forward_function_has_one_with_autograd():
    assert TORCH_FUNCTIONS.keys() == FORWARD | FILLS


@pytest.mark.parametrize(("package", "functions"), [(dnnb, ARRAY_FUNCTIONS), (dnnb.torch, TORCH_FUNCTIONS)])
def test_every_function_is_exported(package, functions):
    assert {name: getattr(package, name) for name in package.__all__ if name in functions} == functions


def test_every_function_has_cases():
    assert FORWARD - cases("ARRAY_CASES").keys() == set()
    differentiated = {getattr(call, "func", call).__name__ for call, _ in cases("AUTOGRAD_CASES").values()}
    assert FORWARD - differentiated == set()


@each_array_function
def test_options_are_the_c_structs_fields(function):
    parameters, keywords = annotations(function)
    fields = c_options(function)
    assert keywords.keys() - fields.keys() == set(), "these are not fields"
    for name in fields.keys() - LEFT_OUT.get(function.__name__, set()):
        default, choices = fields[name]
        hint = (parameters | keywords).get(RENAMED.get((function.__name__, name), name))
        assert hint in allowed_types(default, choices), f"{name} is missing or has the wrong type"


@pytest.mark.parametrize("name", TORCH_FUNCTIONS)
def test_options_under_autograd_have_the_c_types_and_defaults(name):
    fields = c_options(ARRAY_FUNCTIONS[name])
    parameters = inspect.signature(TORCH_FUNCTIONS[name]).parameters
    for option in fields.keys() & parameters.keys() - OWN_DEFAULTS:
        default, choices = fields[option]
        wanted = default[0] if isinstance(default, tuple) else default
        assert parameters[option].default in (wanted, inspect.Parameter.empty), option
        assert parameters[option].annotation in allowed_types(default, choices), option


@each_array_function
def test_help_lists_the_options(function):
    _, keywords = annotations(function)
    assert set(re.findall(r"^    (\w+): .+ = ", function.__doc__, re.MULTILINE)) == keywords.keys()


@pytest.mark.parametrize(
    ("function", "line"),
    [
        (dnnb.matmul, "transpose_a: bool = False"),
        (dnnb.matmul, "axis_a: int = 1"),
        (dnnb.layer_norm, "epsilon: float = 1e-05"),
        (dnnb.cross_entropy, "ignore_index: int = -100"),
        (dnnb.cross_entropy, "reduction: 'none' | 'sum' | 'mean' = 'mean'"),
    ],
)
def test_help_gives_types_and_defaults(function, line):
    assert f"    {line}" in function.__doc__.splitlines()


@pytest.mark.parametrize(
    ("field", "parameter", "message"),
    [
        ("float gain;", "", "dnnb_odd_options has `float gain`"),
        ("double gain, *gains;", "", "dnnb_odd_options has `double *gains`"),
        ("", "FILE *log, ", "dnnb_odd takes `FILE *log`"),
    ],
)
def test_the_build_stops_at_a_declaration_that_python_cannot_take(field, parameter, message, tmp_path):
    (tmp_path / "dnnb.h").write_text('#include "odd.h"\n')
    (tmp_path / "odd.h").write_text(
        f"typedef struct {{ size_t size; {field} }} dnnb_odd_options;\n"
        f"DNNB_API dnnb_status dnnb_odd(const dnnb_odd_options *options, {parameter}dnnb_output y);\n"
    )
    command = [sys.executable, ROOT / "python/extension/make_table.py", "dnnb.h", "table.c"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert message in result.stderr
    assert not (tmp_path / "table.c").exists()
