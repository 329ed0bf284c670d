"""A small builder of ONNX graphs."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnx.external_data_helper import set_external_data

Value = str  # the name of a tensor in the graph
Operand = Value | NDArray[Any] | np.generic

_CONTRIBUTED = {
    "DynamicQuantizeMatMul",
    "FastGelu",
    "FusedMatMul",
    "MatMulIntegerToFloat",
    "MultiHeadAttention",
}
_INLINE_BYTES = 4096
_ALIGNMENT = 4096  # so that the runtime can map weights where they lie


def ints(*values: int) -> NDArray[np.int64]:
    return np.array(values, np.int64)


class Graph:
    """Collects operators, and writes large weights beside `path` as they come, to keep memory low."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._weights = path.with_suffix(".weights")
        self._weights.write_bytes(b"")
        self._nodes: list[onnx.NodeProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._constants: list[onnx.TensorProto] = []

    def input(self, dtype: type, *shape: int | str) -> Value:
        """A length that varies is given a name."""
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs.append(helper.make_tensor_value_info("input", kind, shape))
        return "input"

    def op(self, kind: str, *operands: Operand, **attributes: Any) -> Value:
        return self.ops(kind, 1, *operands, **attributes)[0]

    def ops(self, kind: str, outputs: int, *operands: Operand, **attributes: Any) -> list[Value]:
        """Add an operator with several outputs. Arrays among the operands become constants."""
        inputs = [operand if isinstance(operand, str) else self._constant(operand) for operand in operands]
        names = [f"{kind}{len(self._nodes)}.{n}" for n in range(outputs)]
        domain = "com.microsoft" if kind in _CONTRIBUTED else ""
        self._nodes.append(helper.make_node(kind, inputs, names, domain=domain, **attributes))
        return names

    def split(self, value: Value, *sizes: int, axis: int = 0) -> list[Value]:
        return self.ops("Split", len(sizes), value, ints(*sizes), axis=axis)

    def save(self, *outputs: Value) -> None:
        infos = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, self._path.stem, self._inputs, infos, self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        self._path.write_bytes(
            helper.make_model(graph, ir_version=10, opset_imports=opsets).SerializeToString()
        )

    def _constant(self, array: NDArray[Any] | np.generic) -> Value:
        tensor = numpy_helper.from_array(np.asarray(array), f"constant{len(self._constants)}")
        if array.nbytes > _INLINE_BYTES:
            with self._weights.open("ab") as file:
                file.write(bytes(-file.tell() % _ALIGNMENT))
                set_external_data(tensor, self._weights.name, file.tell(), array.nbytes)
                file.write(tensor.raw_data)
            # A copy, because protobuf frees a cleared field only with its message.
            tensor.ClearField("raw_data")
            tensor = onnx.TensorProto.FromString(tensor.SerializeToString())
        self._constants.append(tensor)
        return tensor.name
