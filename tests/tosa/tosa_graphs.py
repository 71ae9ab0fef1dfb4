"""Writes TOSA graphs with Arm's serializer, and runs them on Arm's reference model."""

import json
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import ml_dtypes
import numpy as np
from tosa_tools import tosa_serializer as ts

# The program, since the Python binding takes no int48 and ends its process on some bad graphs.
REFERENCE = Path(ts.__file__).parents[1] / "bin" / "tosa_reference_model"
VERDICTS = {0: "valid", 1: "unpredictable", 2: "error"}
NUMPY_TYPES = {
    "bool": np.bool_,
    "int4": np.int8,
    "int8": np.int8,
    "int16": np.int16,
    "int32": np.int32,
    "int48": np.int64,
    "shape": np.int64,
    "fp16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "fp32": np.float32,
    "fp8e4m3": ml_dtypes.float8_e4m3fn,
}
FLOATS = ("fp16", "bf16", "fp32")
ENUMS = {
    "acc_type": ts.DType,
    "nan_mode": ts.NanPropagationMode,
    "rounding_mode": ts.RoundingMode,
    "mode": ts.ResizeMode,
}
ATTRIBUTE_TABLES = {
    name.lower(): name for name in dir(ts.TosaSerializerAttribute) if name.endswith("Attribute")
}


@dataclass(eq=False)
class Given:
    """An input of the graph, or a constant."""

    dtype: str
    values: np.ndarray
    constant: bool = False
    open_batch: bool = False

    def __post_init__(self):
        self.values = np.asarray(self.values).astype(NUMPY_TYPES[self.dtype])

    @property
    def shape(self):
        return [-1, *self.values.shape[1:]] if self.open_batch else list(self.values.shape)


@dataclass(eq=False)
class Operation:
    """An operator with the type and shape of its result. Its inputs may be other operations."""

    op: str
    inputs: list
    dtype: str
    shape: list
    attributes: dict = field(default_factory=dict)


def constant(dtype, values):
    return Given(dtype, values, constant=True)


def _attribute(operation):
    values = {
        key: getattr(ENUMS[key], value.upper()) if key in ENUMS else value
        for key, value in operation.attributes.items()
    }
    attribute = ts.TosaSerializerAttribute()
    table = ATTRIBUTE_TABLES[operation.op.replace("_", "").lower() + "attribute"]
    getattr(attribute, table)(**values)
    return attribute


def serialize(result, major=1, minor=0):
    """The file of the graph that computes `result`, and the graph's inputs by name."""
    writer = ts.TosaSerializer(targetMajor=major, targetMinor=minor, targetDraft=minor > 0)
    block = writer.currRegion.currBasicBlock
    names, inputs = {}, {}

    def visit(node):
        if node in names:
            return names[node]
        name = names[node] = f"t{len(names)}"
        dtype = getattr(ts.DType, node.dtype.upper())
        if isinstance(node, Operation):
            operands = [visit(operand) for operand in node.inputs]
            block.addTensor(name, node.shape, dtype)
            writer.addOperator(getattr(ts.Op, node.op), operands, [name], _attribute(node))
        elif node.constant:
            writer.addConst(node.shape, dtype, node.values, name=name)
        else:
            writer.addInputTensor(ts.TosaSerializerTensor(name, node.shape, dtype))
            inputs[name] = node.values
        return name

    output = visit(result)
    writer.addOutputTensor(block.tensors[output])
    return writer.serialize(), inputs


def run_reference(folder, model, inputs, precise=False):
    """The verdict, and for a valid graph its output. `precise` computes floats in fp64."""
    (folder / "reference.tosa").write_bytes(model)
    for name, values in inputs.items():
        np.save(folder / f"{name}.npy", values)
    description = {
        "tosa_file": "reference.tosa",
        "ifm_name": list(inputs),
        "ifm_file": [f"{name}.npy" for name in inputs],
        "ofm_name": ["t0"],
        "ofm_file": ["expected.npy"],
    }
    (folder / "description.json").write_text(json.dumps(description))
    command = [REFERENCE, "--test_desc", folder / "description.json", f"--precise_mode={precise:d}"]
    # Left to itself, the model starts a debugger when it crashes.
    environment = os.environ | {"OMP_NUM_THREADS": "1", "TOSA_MODEL_NO_BACKTRACE": "1"}
    done = subprocess.run(command, capture_output=True, check=False, env=environment, timeout=60)
    if done.returncode != 0:
        return VERDICTS.get(done.returncode, "crashed"), None
    output = np.load(folder / "expected.npy")
    return "valid", as_saved(output.view(ml_dtypes.bfloat16) if output.dtype == "V2" else output)


def as_saved(values):
    """NumPy files have no bf16, so smaug takes and gives it as fp32."""
    return values.astype(np.float32) if values.dtype == ml_dtypes.bfloat16 else values


def write_case(folder, model, inputs):
    """Saves a graph and its inputs, and returns the arguments that run it."""
    (folder / "model.tosa").write_bytes(model)
    arguments = ["run", folder / "model.tosa", "--outputs", folder, "--threads", 1]
    for position, values in enumerate(inputs.values()):
        np.save(folder / f"input_{position}.npy", as_saved(values))
        arguments += ["--input", folder / f"input_{position}.npy"]
    return arguments
