"""A model gives the same outputs and figures after `smaug convert`."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from conftest import OUTSIDE_DATA, ROOT
from onnx import numpy_helper
from topology_schema import message, read_topology

CASES = OUTSIDE_DATA / "cases"
SMALL_DECODER = ["layers=1", "hidden=32", "heads=4", "intermediate=48", "vocabulary=50", "past=3"]


def cases(*patterns):
    """The outside data's files, or one name that makes the test skip visibly."""
    found = [path for pattern in patterns for path in sorted(CASES.glob(pattern))]
    return [str(path.relative_to(CASES)) for path in found] or [patterns[0]]


@pytest.fixture
def check_conversion(smaug_command, tmp_path):
    def check(model, *, loading=(), inputs=(), values=True, params=True, hardware="edge"):
        only_topology = [] if params else ["--no-params"]
        done = smaug_command("convert", *model, tmp_path / "new", *loading, *only_topology)
        converted = done.stdout.splitlines()
        reports, outputs = [], []
        for side, files in enumerate([[*model, *loading], converted]):
            folder = tmp_path / str(side)
            flags = ["--hw", hardware, *(flag for flag in inputs if flag not in files)]
            flags += ["--outputs", folder] if values else []
            reports.append(json.loads(smaug_command("run", *files, *flags, "--json=-").stdout))
            outputs.append({path.name: path.read_bytes() for path in folder.glob("*.npy")})
        assert reports[0] == reports[1]
        assert outputs[0] == outputs[1]
        assert bool(outputs[0]) == values
        return done

    return check


@pytest.mark.parametrize("name", cases("smaug/*/topo.pbtxt", "tflite/*/*.tflite", "tosa/*/*.tosa"))
def test_model_with_values(check_conversion, outside_data, name):
    path = outside_data(f"cases/{name}")
    inputs = [f"--input={file}" for file in sorted(path.parent.glob("input_*.npy"))]
    check_conversion([path, *path.parent.glob("params.pb")], inputs=inputs)


@pytest.mark.parametrize("name", cases("smaug-zoo/*/topo.pbtxt"))
def test_model_without_weights(check_conversion, smaug_command, outside_data, tmp_path, name):
    done = check_conversion([outside_data(f"cases/{name}")], values=False)
    assert "can only be timed" in done.stderr
    files = [tmp_path / "new_topo.pbtxt", tmp_path / "new_params.pb"]
    assert "has no values" in smaug_command("run", *files, "--verify", status=2).stderr


# CSV__LSTM.csv is a template with letters for sizes, and so no model.
@pytest.mark.parametrize("name", cases("scalesim/topologies/[!C]*.csv"))
def test_layer_table(check_conversion, outside_data, name):
    # Computing the values of whole networks would take most of this suite's time.
    small = "sparsity" in name
    check_conversion([outside_data(f"cases/{name}")], values=small, params=small, hardware="tpu-v4")


@pytest.mark.parametrize(
    ("model", "dims"),
    [
        ("lenet5", []),
        ("lstm", ["steps=3", "hidden=8"]),
        ("llama", [*SMALL_DECODER, "tokens=1"]),
        (ROOT / "experiments/topologies/tiny.pbtxt", ["batch=2"]),
    ],
)
def test_own_network(check_conversion, model, dims):
    check_conversion([model], loading=[f"--dim={dim}" for dim in dims])


# Between them: every kind of attribute, an input left out, several outputs, branches, an empty
# tensor, and shapes that come from inputs.
@pytest.mark.parametrize(
    "case",
    [
        *["attention_4d_gqa_attn_mask", "einsum_batch_matmul", "if", "lstm_with_peepholes"],
        *["qlinearconv", "reduce_sum_empty_set", "resize_tf_crop_and_resize", "top_k"],
    ],
)
def test_onnx_node(check_conversion, tmp_path, case):
    folder = Path(onnx.__file__).parent / "backend/test/data/node" / f"test_{case}"
    inputs = []
    for file in sorted(folder.glob("test_data_set_0/input_*.pb")):
        np.save(tmp_path / file.stem, numpy_helper.to_array(onnx.load_tensor(file)))
        inputs.append(f"--input={tmp_path / file.stem}.npy")
    check_conversion([folder / "model.onnx"], loading=inputs, inputs=inputs)


def test_files_are_plain_protobuf_with_aligned_weights(smaug_command, tmp_path):
    smaug_command("convert", "lenet5", tmp_path / "lenet")
    contents = (tmp_path / "lenet_params.pb").read_bytes()
    entries = message("TensorDataArray").FromString(contents).data_array
    constants = read_topology(tmp_path / "lenet_topo.pbtxt").constants
    assert [entry.name for entry in entries] == [constant.name for constant in constants]
    for entry, constant in zip(entries, constants, strict=True):
        assert len(entry.raw_data) == 4 * np.prod(constant.dims)
        assert contents.index(entry.raw_data) % 64 == 0


def test_a_large_model_converts_without_its_weights(smaug_command, tmp_path):
    smaug_command("convert", "llama", tmp_path / "llama", "--no-params")
    assert [path.name for path in tmp_path.iterdir()] == ["llama_topo.pbtxt"]
    smaug_command("run", tmp_path / "llama_topo.pbtxt", "--hw=tpu-v4")
