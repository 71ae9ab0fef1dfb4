"""One network in each file format: a chain of fully connected fp32 layers.

The peers of the formats cannot share an environment, so each is imported where it is used. Under
.venv-tosa, this file is run as `dense_chains.py FILE.tosa LAYERS WIDTH`.
"""

import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

TOSA_VENV = Path(__file__).resolve().parents[2] / ".venv-tosa"
ROWS = 96


class Chain(NamedTuple):
    layers: int
    #: Of the narrowest layer. Widths vary, so that few layers can share a plan or a picture.
    width: int

    def __str__(self) -> str:
        return f"{self.layers:,} {'wide ' if self.width > 1000 else ''}layers"

    @property
    def widths(self) -> list[int]:
        return [self.width + layer * layer % 53 for layer in range(self.layers + 1)]

    def weights(self, layer: int, widths: list[int]) -> NDArray[np.float32]:
        """[inputs, outputs]"""
        return np.full(widths[layer : layer + 2], 1 / widths[layer], np.float32)


SMALL, DEEP, WIDE = Chain(8, 16), Chain(5000, 16), Chain(6, 2048)


def write_onnx(path: Path, chain: Chain) -> Path:
    import onnx
    from onnx_models import Net, model_of

    def build(net: Net) -> str:
        widths = chain.widths
        x = net.input(ROWS, widths[0])
        for layer in range(chain.layers):
            x = net.op("MatMul", x, net.constant(chain.weights(layer, widths), np.float32))
        return x

    onnx.save(model_of(build), path)
    return path


def write_table(path: Path, chain: Chain) -> Path:
    widths = chain.widths
    rows = (f"layer{i}, {ROWS}, {widths[i + 1]}, {widths[i]},\n" for i in range(chain.layers))
    path.write_text("Layer, M, N, K,\n" + "".join(rows))
    return path


def write_tflite(path: Path, chain: Chain) -> Path:
    import flatbuffers  # type: ignore[import-untyped]
    from ai_edge_litert import schema_py_generated as schema

    def table(kind: str, **fields: object) -> Any:
        made = getattr(schema, f"{kind}T")()
        vars(made).update(fields)
        return made

    widths = chain.widths
    tensors = [table("Tensor", shape=[ROWS, width]) for width in widths]
    buffers, operators = [table("Buffer")], []
    for layer in range(chain.layers):
        weights = chain.weights(layer, widths).T
        operators.append(table("Operator", inputs=[layer, len(tensors), -1], outputs=[layer + 1]))
        tensors.append(table("Tensor", shape=weights.shape, buffer=len(buffers)))
        buffers.append(table("Buffer", data=weights.ravel().view(np.uint8)))
    graph = table(
        "SubGraph", tensors=tensors, operators=operators, inputs=[0], outputs=[chain.layers]
    )
    dense = schema.BuiltinOperator.FULLY_CONNECTED
    code = table("OperatorCode", builtinCode=dense, deprecatedBuiltinCode=dense)
    model = table("Model", version=3, operatorCodes=[code], subgraphs=[graph], buffers=buffers)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    path.write_bytes(builder.Output())
    return path


def write_tosa(path: Path, chain: Chain) -> Path:
    subprocess.run([TOSA_VENV / "bin/python", __file__, path, *map(str, chain)], check=True)
    return path


def _serialize_tosa(chain: Chain) -> bytes:
    from tosa_tools import tosa_serializer as ts  # type: ignore[import-not-found]

    writer = ts.TosaSerializer(targetMajor=1, targetMinor=0, targetDraft=False)
    block, fp32, widths = writer.currRegion.currBasicBlock, ts.DType.FP32, chain.widths
    attribute = ts.TosaSerializerAttribute()
    attribute.MatMulAttribute()
    writer.addInputTensor(ts.TosaSerializerTensor("x0", [1, ROWS, widths[0]], fp32))
    writer.addConst([1], fp32, np.zeros(1, np.float32), name="zero")
    for layer in range(chain.layers):
        weights, result = chain.weights(layer, widths)[np.newaxis], f"x{layer + 1}"
        writer.addConst(list(weights.shape), fp32, weights, name=f"w{layer}")
        block.addTensor(result, [1, ROWS, widths[layer + 1]], fp32)
        operands = [f"x{layer}", f"w{layer}", "zero", "zero"]
        writer.addOperator(ts.Op.MATMUL, operands, [result], attribute)
    writer.addOutputTensor(block.tensors[result])
    return bytes(writer.serialize())


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(_serialize_tosa(Chain(*map(int, sys.argv[2:]))))
