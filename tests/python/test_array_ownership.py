"""A run reads its inputs where they lie and reuses memory, but its outputs are the caller's own."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import smaug

SIZE = 100_000


@pytest.mark.parametrize("backend", ["scratchpad", "reference"])
def test_outputs_share_no_memory(backend, tmp_path):
    def value(name):
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [SIZE])

    nodes = [helper.make_node("Identity", [name], [name * 2]) for name in "xc"]
    constant = numpy_helper.from_array(np.full(SIZE, 7, np.float32), "c")
    graph = helper.make_graph(nodes, "net", [value("x")], [value("xx"), value("cc")], [constant])
    onnx.save(helper.make_model(graph), tmp_path / "net.onnx")
    simulator = smaug.Simulator(smaug.load(tmp_path / "net.onnx"), backend=backend)

    x = np.ones(SIZE, np.float32)
    first, stored = simulator.run([x])
    x += 1
    stored[:] = 0
    for _ in range(3):
        second, stored = simulator.run([x])
    del simulator
    assert (first == 1).all() and (second == 2).all() and (stored == 7).all()
