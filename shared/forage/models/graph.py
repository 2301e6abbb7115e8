"""Assembles an ONNX graph, node by node. A value is known by its name."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from forage.models.weights import Linear, Norm

_RUNTIME_DOMAIN = "com.microsoft"
_OPSETS = [helper.make_opsetid("", 21), helper.make_opsetid(_RUNTIME_DOMAIN, 1)]
_IR_VERSION = 10

Operand = str | NDArray[Any] | np.generic


def ints(*values: int) -> NDArray[np.int64]:
    return np.array(values, np.int64)


class Graph:
    """A graph in full precision. `quantise` has the kinds whose `project` does more."""

    def __init__(self) -> None:
        self._model = helper.make_model(
            helper.make_graph([], "forage", [], []), opset_imports=_OPSETS, ir_version=_IR_VERSION
        )
        self._graph = self._model.graph

    def input(self, name: str, *shape: int | str, kind: int = TensorProto.FLOAT) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, value: str) -> None:
        self._graph.node.append(helper.make_node("Identity", [value], [name]))
        self._graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))

    def op(self, kind: str, *operands: Operand, **attributes: Any) -> str:
        """Add a node, whose array operands become constants."""
        name = f"{kind}_{len(self._graph.node)}"
        inputs = [self._value(operand) for operand in operands]
        self._graph.node.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def fused(self, kind: str, *operands: Operand, **attributes: Any) -> str:
        """Add one of ONNX Runtime's own operators."""
        return self.op(kind, *operands, domain=_RUNTIME_DOMAIN, **attributes)

    def norm(self, x: str, norm: Norm) -> str:
        return self.op("LayerNormalization", x, norm.gain, norm.bias, epsilon=norm.epsilon)

    def linear(self, x: str, layer: Linear) -> str:
        """A linear layer that always keeps full precision."""
        return self.op("Add", self.op("MatMul", x, layer.weight), layer.bias)

    def project(self, x: str, *layers: Linear, norm: Norm | None = None) -> list[str]:
        """Each layer of the rows `x`, normalised first if `norm` is given. Nearly all time is spent here."""
        x = self.norm(x, norm) if norm else x
        return [self.linear(x, layer) for layer in layers]

    def project_activations(self, x: str, layer: Linear) -> str:
        """The same for what GELU gives. Such rows are wide, so in 8 bits they get a quicker, coarser way."""
        return self.project(x, layer)[0]

    def save(self, path: Path) -> None:
        # Weights in a file of their own are mapped when loading, where those inside would be copied twice.
        onnx.save(self._model, path, save_as_external_data=True, location=f"{path.stem}.weights")

    def _value(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        name = f"constant_{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(operand), name))
        return name
