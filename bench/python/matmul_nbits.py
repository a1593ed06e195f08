"""ONNX Runtime's MatMulNBits on dnnb's quantized weights, as a peer."""

import ctypes
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import TensorProto, helper
from turns import Side

import dnnb
from dnnb import _core

VERSION = onnxruntime.__version__
# The arithmetic of each accuracy_level. On x86, the levels between these two compute in f32 too.
LEVELS = {"f32": 1, "int8": 4}

OPSETS = helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)
IR_VERSION = 10

# LLVM's OpenMP spins for 200 ms after a call, unless it is told otherwise. GNU's spins for about this long.
SPIN_MILLISECONDS, NAP_SECONDS, MAX_NAPS = 2, 0.004, 100


def make_session(weights: dnnb.Weights, layers: int, level: int, threads: int) -> Any:
    """So many layers that the cost of a run itself does not count.

    All read x. Only the first one's result is kept, so the others share a buffer, as a model's layers do. The others'
    rows of weights are rotated, since ONNX Runtime would keep one packed copy of equal weights, in the cache.
    """
    (outputs, inputs), (codes, scales, _) = weights.shape, weights.codes()
    arrays: dict[str, NDArray[Any]] = {
        "codes": codes.reshape(outputs, scales.shape[1], -1),
        "scales": scales.astype(np.float32),
    }
    attributes = {"K": inputs, "N": outputs, "bits": weights.bits, "block_size": weights.group, "accuracy_level": level}
    graph = helper.make_graph(
        [
            helper.make_node(
                "MatMulNBits", ["x", f"codes{i}", f"scales{i}"], [f"y{i}"], domain="com.microsoft", **attributes
            )
            for i in range(layers)
        ],
        "layers",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["rows", inputs])],
        [helper.make_tensor_value_info("y0", TensorProto.FLOAT, ["rows", outputs])],
    )
    model = helper.make_model(graph, opset_imports=OPSETS, ir_version=IR_VERSION)
    values = {}
    for (name, array), i in product(arrays.items(), range(layers)):
        values[f"{name}{i}"] = onnxruntime.OrtValue.ortvalue_from_numpy(np.roll(array, i, axis=0))
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = model.graph.initializer.add(name=f"{name}{i}", data_type=kind, dims=array.shape)
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="memory")

    options = onnxruntime.SessionOptions()
    options.add_external_initializers(list(values), list(values.values()))
    options.intra_op_num_threads = threads
    # Its optimizer has nothing to fuse here, and would be entitled to merge or drop the layers.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # Its threads spin from layer to layer, but not on into the next side's turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])


def shorten_spinning() -> None:
    if set_blocktime := getattr(ctypes.CDLL(_core.__file__), "kmp_set_blocktime", None):
        set_blocktime(SPIN_MILLISECONDS)


@contextmanager
def when_idle() -> Iterator[None]:
    """After dnnb's turn, OpenMP's threads spin on the cores that ONNX Runtime's need."""
    for _ in range(MAX_NAPS):
        before = time.process_time()
        time.sleep(NAP_SECONDS)
        if time.process_time() - before < NAP_SECONDS / 10:
            break
    else:
        raise RuntimeError("ONNX Runtime cannot be timed fairly while other threads spin; unset OMP_WAIT_POLICY")
    yield


def side_of(session: Any, x: NDArray[np.float32]) -> Side:
    return Side(lambda: session.run(None, {"x": x})[0], when_idle)
