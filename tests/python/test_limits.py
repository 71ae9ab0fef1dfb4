"""What passes a limit of docs/limits.md is refused by name, before any long work starts."""

import os

import numpy as np
import onnx
import pytest
from onnx_support import parse

MACHINE_BYTES = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


@pytest.fixture
def run(smaug_command, tmp_path):
    """Runs a topology's text or an ONNX model, and returns what it says on standard error."""

    def run_model(model, *options, status=2):
        (tmp_path / "model").mkdir(exist_ok=True)
        if isinstance(model, str):
            (path := tmp_path / "model/m.pbtxt").write_text("format: 1 " + model)
        else:
            onnx.save(model, path := tmp_path / "model/m.onnx")
        return smaug_command("run", path, *options, status=status, timeout=60).stderr

    return run_model


def node(op, *shapes, settings="", dtype="fp32"):
    """A topology of one node, with an input of each shape."""
    names = [f"x{i}" for i in range(len(shapes))]
    inputs = (f'inputs {{ name: "x{i}" dims: {s} dtype: "{dtype}" }}' for i, s in enumerate(shapes))
    return f'{" ".join(inputs)} nodes {{ name: "y" type: "{op}" parents: {names} {settings} }}'


def test_rank_and_size(run):
    run(node("Relu", [1] * 12), status=0)
    assert "13 dimensions; the limit is 12" in run(node("Relu", [1] * 13))
    assert "limit of 2^48 elements" in run(node("Relu", [2**32, 2**32]))
    assert "limit of 2^52 steps" in run(node("MatMul", [2**20, 2**20], [2**20, 2**20]))


@pytest.mark.parametrize("backend", ["scratchpad", "reference"])
def test_tensors_that_fit_in_memory_only_one_by_one(run, tmp_path, backend):
    elements = int(0.4 * MACHINE_BYTES) // 4
    model = node("Add", [elements], [elements])
    refusal = run(model, "--outputs", tmp_path / "out", "--backend", backend)
    assert f"computing values needs {3 * 4 * elements / 1e6:.0f} MB at once" in refusal


def test_states_count_together(run):
    states = [f'states {{ name: "s{n}" dims: {n} next {{ node: "s{n}" }} }}' for n in (1, 2**28)]
    assert "limit of 2^28 elements" in run(" ".join(states) + node("Relu", [1]))


def test_shape_that_takes_long_to_compute(run):
    body = """ones = ConstantOfShape<value = int64[1] {1}>(count)
              shape = ReduceMax(ones)
              y = Reshape(x, shape)"""
    signature = "(float[1, 1] x) => (float[1] y)"
    run(parse(signature, body, count=np.array([1000])), status=0)
    assert "limit of 2^28 steps" in run(parse(signature, body, count=np.array([2**30])))


@pytest.mark.parametrize("location", ["../w.bin", "{folder}/w.bin", "link", "up/w.bin"])
def test_topology_reads_no_file_outside_its_folder(run, tmp_path, location):
    model = 'constants {{ name: "w" dims: 1 file: "{}" }} outputs {{ node: "w" }}'
    (tmp_path / "model/sub").mkdir(parents=True)
    for folder in (tmp_path, tmp_path / "model/sub"):
        (folder / "w.bin").write_bytes(bytes(4))
    (tmp_path / "model/link").symlink_to(tmp_path / "w.bin")
    (tmp_path / "model/up").symlink_to(tmp_path)
    run(model.format("sub/w.bin"), status=0)
    assert "outside the model's folder" in run(model.format(location.format(folder=tmp_path)))


def test_huge_window_is_planned(run):
    """Its tiles differ from each other, and are too many to be costed one by one."""
    pool = "kernel_shape: 536870912 pads: [268435456, 268435456] strides: 134217728"
    run(node("MaxPool", [1, 1, 2**30], settings=pool), status=0)


def test_trace_of_too_many_commands(run, tmp_path):
    model = node("MatMul", [2**17, 2**17], [2**17, 2**17])
    run(model, "--hw=smv", status=0)
    assert "limit of 2^28 commands" in run(model, "--hw=smv", "--trace", tmp_path / "trace.json")
