"""A run reads its inputs where they lie and reuses memory, but its outputs are the caller's own."""

import os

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


def save_sum(path, addend, size=SIZE):
    """x + addend as an ONNX file, or as a topology with its parameters. Returns the files."""
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [size]) for name in "xy")
    constant = numpy_helper.from_array(np.full(size, addend, np.float32), "c")
    graph = helper.make_graph(
        [helper.make_node("Add", ["x", "c"], ["y"])], "n", [x], [y], [constant]
    )
    onnx.save(helper.make_model(graph), path.with_suffix(".onnx"))
    if path.suffix == ".onnx":
        return [path]
    smaug.load(path.with_suffix(".onnx")).save(path.with_suffix(""))
    return [path.with_name(f"{path.stem}_{name}") for name in ("topo.pbtxt", "params.pb")]


@pytest.mark.parametrize("suffix", [".onnx", ".pbtxt"])
@pytest.mark.parametrize("new_size", [SIZE, 1])
def test_overwriting_a_loaded_file_changes_no_result(suffix, new_size, tmp_path):
    files = save_sum(tmp_path / f"old{suffix}", 7)
    newer = save_sum(tmp_path / f"new{suffix}", 9, new_size)
    os.utime(files[-1], (0, 0))
    used, unused = (smaug.Simulator(smaug.load(*files)) for _ in range(2))
    x = np.ones(SIZE, np.float32)
    used.run([x])

    files[-1].write_bytes(newer[-1].read_bytes())
    assert (used.run([x])[0] == 1 + 7).all()
    with pytest.raises(smaug.InputError, match=f"{files[-1].name} has changed"):
        unused.run([x])


def test_a_loaded_file_may_be_replaced(tmp_path):
    (path,) = save_sum(tmp_path / "old.onnx", 7)
    model = smaug.load(path)
    save_sum(tmp_path / "new.onnx", 9)[0].replace(path)
    assert (smaug.Simulator(model).run([np.ones(SIZE, np.float32)])[0] == 1 + 7).all()
