"""One module for each public header: cases for the tests that every operation gets, and tests of its own.

ARRAY_CASES, for test_arrays.py, has an entry under the name of each forward function: the inputs' shapes, dnnb's call,
PyTorch's, and dnnb's gradients from (the inputs, the result, its gradient).

AUTOGRAD_CASES, for test_autograd.py: a function of dnnb.torch, or a partial of one, and its inputs' shapes.

BACKEND_CASES, for test_backend.py: a call of PyTorch's, and its inputs' shapes, in which a letter is a random size.

OPINFO_NAMES, for test_opinfo.py: the name of some of PyTorch's samples, and the share of them that must run on dnnb.
The rest are empty, have a negative epsilon, or are not broken into products.

ATEN_CASES, for the same: the arguments of each operator that has a kernel, from a function that makes a tensor.
"""

import pkgutil
from importlib import import_module


def modules(package):
    return [
        import_module(f"{package}.{module.name}") for module in pkgutil.iter_modules(import_module(package).__path__)
    ]


def cases(table):
    """The tables of this name, from all the modules, as one."""
    entries = [entry for module in modules(__name__) for entry in getattr(module, table).items()]
    assert len(dict(entries)) == len(entries), f"two entries of {table} have the same name"
    return dict(entries)
