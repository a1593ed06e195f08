"""Writes the table that operations.h describes: make_table.py path/to/dnnb.h table.c

The public headers are the one declaration of each operation. The table has a row for every function in them that takes
a tensor or answers a shape query, with a keyword for every field of its options. A field that is a tensor is instead
one more input or output, after the function's own. This script reads only the plain forms that those headers use and
stops at any other, and the compiler then checks what it wrote against the headers.
"""

import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

# A field's C type, and its keyword_kind. keywords.c converts each kind.
FIELD_KINDS = {
    "double": "KEYWORD_DOUBLE",
    "int32_t": "KEYWORD_INT32",
    "int64_t": "KEYWORD_INT64",
    "uint64_t": "KEYWORD_UINT64",
    "int64_t[DNNB_MAX_SPATIAL_RANK]": "KEYWORD_SIZES",
    "double[DNNB_MAX_SPATIAL_RANK]": "KEYWORD_SCALES",
}

# The fields that keep their defaults in Python.
BOOKKEEPING_FIELDS = {"size", "reserved"}
C_ONLY_FIELDS = {
    "dnnb_contract_options": {"output_kernel", "output_kernel_context"},
    "dnnb_softmax_options": {"algorithm"},
}

# The parameters that are neither tensors nor options: the argument to pass, and the keyword_kind that fills it, if any.
OTHER_PARAMETERS = {
    "dnnb_stream *stream": ("NULL", None),
    "const char *equation": ("c->equation", "KEYWORD_EQUATION"),
    "int count": ("c->count", None),
    "const dnnb_axis_pair *pairs": ("c->pairs", "KEYWORD_PAIRS"),
    "int *rank": ("&c->rank", None),
    "int64_t *dims": ("c->dims", None),
}


class UnreadableHeader(Exception):
    """A declaration has no form in Python."""


@dataclass
class Function:
    name: str
    options: str | None = None  # the type of its options
    arguments: list[str] = field(default_factory=list)  # C expressions, in terms of a `call *c`
    keywords: list[str] = field(default_factory=list)  # C initializers
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    lists: list[str] = field(default_factory=list)  # those of the inputs and outputs that are lists of tensors
    tensor_options: dict[str, str] = field(default_factory=dict)  # the options' tensors, each with its C expression


def read_headers(umbrella: Path) -> str:
    """The headers that the umbrella includes, on one line and without their comments."""
    names = re.findall(r'#include "(.+)"', umbrella.read_text(encoding="utf-8"))
    text = "\n".join((umbrella.parent / name).read_text(encoding="utf-8") for name in names)
    return " ".join(re.sub(r"/\*.*?\*/", " ", text, flags=re.DOTALL).split())


def typedef_body(source: str, tag: str, name: str) -> str | None:
    """What lies between the braces of the struct or enum with this name, or of the one that it is an alias of."""
    if alias := re.search(rf"typedef (\w+) {name};", source):
        name = alias[1]
    definition = re.search(rf"typedef {tag} {{([^{{}}]*)}} {name};", source)
    return definition[1] if definition else None


def split(text: str, separator: str) -> list[str]:
    return [part.strip() for part in text.split(separator) if part.strip()]


def declared_name(declaration: str) -> str:
    """`const char *names[2]` declares names."""
    return re.split(r"[ *]", declaration.split("[")[0])[-1]


def struct_fields(source: str, struct: str) -> list[tuple[str, str]]:
    """The type and the declarator of each field: `double a, *b;` gives ("double", "a") and ("double", "*b")."""
    body = typedef_body(source, "struct", struct)
    if body is None:
        raise UnreadableHeader(f"{struct} is not a plain struct in a header that dnnb.h includes")
    fields = []
    for declaration in split(body, ";"):
        c_type, declarators = declaration.split(" ", 1)
        fields += [(c_type, declarator) for declarator in split(declarators, ",")]
    return fields


def choice_name(enum: str, constant: str) -> str:
    """DNNB_SOFTMAX_AXIS of dnnb_softmax_mode is "axis": it loses the leading words that are in the enum's name."""
    words = constant.lower().split("_")
    while len(words) > 1 and words[0] in enum.split("_"):
        del words[0]
    return "_".join(words)


def enum_choices(source: str, struct: str, name: str) -> list[str]:
    """A field `mode` of dnnb_softmax_options is an enum if there is a dnnb_softmax_mode, or else a dnnb_mode."""
    for enum in struct.removesuffix("options") + name, f"dnnb_{name}":
        if body := typedef_body(source, "enum", enum):
            constants = [entry.split("=")[0].strip() for entry in split(body, ",")]
            return [f'{{"{choice_name(enum, constant)}", {constant}}}' for constant in constants]
    return []


def option_keywords(source: str, struct: str) -> list[str]:
    hidden = BOOKKEEPING_FIELDS | C_ONLY_FIELDS.get(struct, set())
    keywords = []
    for base_type, declarator in struct_fields(source, struct):
        name = declared_name(declarator)
        if name in hidden or base_type in ("dnnb_input", "dnnb_output"):
            continue
        c_type = base_type + declarator.replace(name, "", 1)
        if c_type not in FIELD_KINDS:
            raise UnreadableHeader(
                f"{struct} has `{base_type} {declarator}`, which is not in FIELD_KINDS or C_ONLY_FIELDS"
            )
        kind, choices = FIELD_KINDS[c_type], "NULL"
        if c_type == "int32_t" and (entries := enum_choices(source, struct, name)):
            kind, choices = "KEYWORD_ENUM", f"(const choice[]){{{', '.join(entries)}, {{0}}}}"
        keywords.append(f'{{"{name}", {kind}, offsetof({struct}, {name}), {choices}}}')
    return keywords


def add_parameter(source: str, function: Function, parameter: str) -> None:
    name = declared_name(parameter)
    c_type = parameter.removesuffix(name).strip()
    if c_type in ("dnnb_input", "const dnnb_desc *"):
        member = "" if c_type == "dnnb_input" else ".desc"
        function.arguments.append(f"c->in[{len(function.inputs)}]{member}")
        function.inputs.append(name)
    elif c_type == "dnnb_output":
        function.arguments.append(f"c->out[{len(function.outputs)}]")
        function.outputs.append(name)
    elif c_type in ("const dnnb_input *", "const dnnb_output *"):
        member, names = ("in", function.inputs) if "input" in c_type else ("out", function.outputs)
        function.arguments.append(f"c->{member}_lists[{len(names)}]")
        function.lists.append(name)
        names.append(name)
    elif options := re.fullmatch(r"const (dnnb_\w+_options) \*", c_type):
        function.options = options[1]
        function.arguments.append("&options")
        function.keywords += option_keywords(source, options[1])
    elif parameter in OTHER_PARAMETERS:
        argument, kind = OTHER_PARAMETERS[parameter]
        function.arguments.append(argument)
        if kind:
            function.keywords.append(f'{{"{name}", {kind}, 0, NULL}}')
    else:
        raise UnreadableHeader(f"{function.name} takes `{parameter}`, which is not in OTHER_PARAMETERS")


def add_tensor_options(source: str, function: Function) -> None:
    for c_type, name in struct_fields(source, function.options) if function.options else []:
        if c_type in ("dnnb_input", "dnnb_output"):
            member, names = ("in", function.inputs) if c_type == "dnnb_input" else ("out", function.outputs)
            function.tensor_options[name] = f"c->{member}[{len(names)}]"
            names.append(name)


def read_functions(source: str) -> list[Function]:
    functions = []
    for name, parameters in re.findall(r"DNNB_API dnnb_status (\w+)\(([^;]*)\);", source):
        if name.startswith("dnnb_weights_"):
            continue
        if re.search(r"\bdnnb_(input|output)\b", parameters) or name.endswith("_output_shape"):
            function = Function(name)
            for parameter in split(parameters, ","):
                add_parameter(source, function, parameter)
            add_tensor_options(source, function)
            functions.append(function)
    return functions


def definitions(function: Function) -> list[str]:
    """The lines that define what the function's row points at."""
    name, options = function.name, function.options
    lines = [
        f"static const keyword {name}_keywords[] = {{",
        *[f"    {k}," for k in function.keywords],
        "    {0},",
        "};",
    ]
    fits = f"{len(function.inputs)} <= MAX_INPUTS && {len(function.outputs)} <= MAX_OUTPUTS"
    body = [f"    return {name}({', '.join(function.arguments)});"]
    if options:
        lines.append(f"static const {options} {name}_defaults = {options.upper()}_INIT;")
        fits += f" && sizeof({options}) <= MAX_OPTIONS_BYTES"
        tensors = [f"    options.{each} = {tensor};" for each, tensor in function.tensor_options.items()]
        body = [f"    {options} options;", "    memcpy(&options, c->options, sizeof options);", *tensors, *body]
    lines.append(f'_Static_assert({fits}, "{name} needs a higher limit in operations.h");')
    return [*lines, f"static dnnb_status run_{name}(call *c)", "{", *body, "}", ""]


def row(function: Function) -> str:
    name = function.name
    members = [f'.name = "{name}"', f".run = run_{name}", f".keywords = {name}_keywords"]
    if function.options:
        members += [f".default_options = &{name}_defaults", f".options_bytes = sizeof({function.options})"]
    members += [f".input_count = {len(function.inputs)}", f".output_count = {len(function.outputs)}"]
    members += [f'.inputs[{i}] = "{tensor}"' for i, tensor in enumerate(function.inputs)]
    members += [f'.outputs[{i}] = "{tensor}"' for i, tensor in enumerate(function.outputs)]
    members += [f".is_list[{(function.inputs + function.outputs).index(tensor)}] = true" for tensor in function.lists]
    return f"    {{{', '.join(members)}}},"


def table(functions: list[Function]) -> str:
    lines = ["/* Written by make_table.py. */", '#include "operations.h"', "", "#include <string.h>", ""]
    for function in functions:
        lines += definitions(function)
    lines += ["const operation operations[] = {", *map(row, functions), "    {0},", "};", ""]
    return "\n".join(lines)


def main() -> None:
    umbrella, output = map(Path, sys.argv[1:])
    try:
        functions = read_functions(read_headers(umbrella))
    except UnreadableHeader as error:
        sys.exit(f"{sys.argv[0]}: {error}")
    output.write_text(table(functions), encoding="utf-8")


if __name__ == "__main__":
    main()
