"""Builds small ONNX models, and runs them in the command and in ONNX Runtime."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

# Scratchpads small enough to cut the tests' layers into many tiles.
SMALL = ("--set", "scratchpads.main.size=16KiB")


def floats(*shape, seed=0, scale=1.0):
    return (scale * np.random.default_rng([seed, *shape]).normal(size=shape)).astype(np.float32)


def parse(signature, body, opset=21, functions="", **constants):
    """A model from ONNX's text syntax, with arrays as its initializers."""
    header = f'<ir_version: 10, opset_import: ["": {opset}, "local": 1, "com.microsoft": 1]>'
    model = onnx.parser.parse_model(f"{header} main {signature} {{ {body} }} {functions}")
    for name, values in constants.items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(values), name))
    return model


def single_node(op, inputs, constants=(), outputs=1, opset=21, **attributes):
    """A model of one float node. `inputs` maps names to arrays, or to None for absent ones."""
    names = [f"y{i}" for i in range(outputs)]
    given = {name: x for name, x in inputs.items() if x is not None}
    graph = helper.make_graph(
        [helper.make_node(op, [n if n in given else "" for n in inputs], names, **attributes)],
        "main",
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in given.items()
            if name not in constants
        ],
        [helper.make_empty_tensor_value_info(name) for name in names],
        [numpy_helper.from_array(x, name) for name, x in given.items() if name in constants],
    )
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", opset)])
    return model, {name: x for name, x in given.items() if name not in constants}


def run_onnxruntime(model, feeds, optimize=False):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = 1
    if not optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    source = str(model) if isinstance(model, Path) else model.SerializeToString()
    return onnxruntime.InferenceSession(source, options).run(None, feeds)


def assert_close(actual, expected, tolerance=1e-5):
    """Equal in type and shape, and within `tolerance` of the largest expected value."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    largest = np.abs(expected.astype(np.float64)).max()
    assert 0 < largest < np.inf
    np.testing.assert_allclose(actual.astype(np.float64), expected, 0, tolerance * largest)


class Runner:
    """Runs models with the command, in a folder of its own."""

    def __init__(self, command, folder):
        self.command, self.folder = command, folder

    def save(self, model):
        if isinstance(model, Path):
            return model
        path = self.folder / "model.onnx"
        path.write_bytes(model.SerializeToString())
        return path

    def inputs(self, feeds):
        arguments = []
        for position, (name, values) in enumerate(feeds.items()):
            np.save(self.folder / f"input_{position}.npy", values)
            arguments += ["--input", f"{name}={self.folder}/input_{position}.npy"]
        return arguments

    def report(self, model, *options):
        return json.loads(self.command("run", self.save(model), "--json", "-", *options).stdout)

    def outputs(self, model, feeds, *options):
        folder = self.folder / "outputs"
        self.command("run", self.save(model), *self.inputs(feeds), "--outputs", folder, *options)
        count = len(list(folder.iterdir()))
        return [np.load(folder / f"output_{i}.npy") for i in range(count)]

    def compare(self, model, feeds, *options, tolerance=1e-5):
        """Checks every output against ONNX Runtime's."""
        outputs = self.outputs(model, feeds, *options)
        for actual, expected in zip(outputs, run_onnxruntime(model, feeds), strict=True):
            assert_close(actual, expected, tolerance)

    def refusal(self, model, *options):
        """The one message with which the command exits 2."""
        lines = self.command("run", self.save(model), *options, status=2, timeout=20).stderr
        [message] = [line for line in lines.splitlines() if "seeded random values" not in line]
        return message
