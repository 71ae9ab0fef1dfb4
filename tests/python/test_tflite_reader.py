"""What the TFLite reader refuses, and what its models cost."""

import json
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from numpy import float32, int8, int32
from tflite_models import INT4, Model, options

CASES = Path(__file__).resolve().parents[1] / "smaug/tflite/cases"


@pytest.fixture
def run(smaug_command, tmp_path):
    def run_model(model, *arguments, status=0):
        path = tmp_path / "model.tflite"
        path.write_bytes(model if isinstance(model, bytes) else model.to_bytes())
        return smaug_command("run", path, *arguments, status=status)

    return run_model


@pytest.fixture
def refusal(run):
    def message(model, *arguments):
        text = run(model, *arguments, status=2).stderr
        assert text.count("\n") == 1 and "model.tflite" in text, text
        return text

    return message


@pytest.fixture
def total(run):
    return lambda model, *arguments: json.loads(run(model, "--json=-", *arguments).stdout)["total"]


def load(case):
    model = Model()
    model.model = schema.ModelT.InitFromPackedBuf((CASES / case / "model.tflite").read_bytes())
    model.graph = model.model.subgraphs[0]
    return model


def dense_layer(weight_type=int8, **fields):
    model = Model()
    x = model.input([1, 64], int8, 0.1, **fields)
    weights = model.weights([32, 64], weight_type, 0.01)
    model.output("FULLY_CONNECTED", [x, weights, -1], model.tensor(int8, 0.5))
    return model


def test_one_message_lists_all_that_is_lacking(refusal):
    model = Model()
    x = model.input([4], int8, 0.1)
    model.output("RFFT2D", [x], model.tensor("complex64"))
    model.output("CUSTOM", [x], model.tensor(int8, 0.1), custom="Detect")
    model.output("DIV", [x, x], model.tensor(int8, 0.1))
    model.output("WHILE", [x], model.tensor(int8, 0.1))
    model.output("RELU", [x], model.tensor(int8, 0.1))
    model.model.operatorCodes[-1].builtinCode = 999
    assert refusal(model).endswith(
        "not supported: custom operator 'Detect', operator RFFT2D, operator WHILE, "
        "operator number 999, quantised operator DIV, tensors of type COMPLEX64\n"
    )


def test_damaged_files_are_refused(refusal):
    whole = dense_layer().to_bytes()
    assert "TFL3" in refusal(b"")
    assert "TFL3" in refusal(b"a text file, not a model")
    for length in [8, 40, len(whole) // 2, len(whole) - 8]:
        assert "damaged" in refusal(whole[:length])


@pytest.mark.parametrize(
    ("part", "field", "value", "message"),
    [
        ("weights", "shape", [32, 65], "'t1' has 2048 bytes; expected 2080"),
        ("weights", "shape", [-32, 64], "tensor 't1'"),
        ("weights", "shape", [2**31 - 1] * 3, "tensor 't1'"),
        ("weights", "buffer", 7, "buffer 7 is used, but the file has 2"),
        ("weights", "buffer", 0, "'t1' is read, but is not stored"),
        ("weights", "quantization", None, "the weights have no scale"),
        ("scales", "scale", [float("nan")], "tensor 't1'"),
        ("scales", "scale", [1e30], "expected less than 2^30"),
        ("scales", "zeroPoint", [300], "300"),
        ("operator", "inputs", [0, 9], "tensor 9 is used, but the file has 3"),
        ("operator", "inputs", [0], "operator 0 (FULLY_CONNECTED): input 1 is missing"),
        ("operator", "outputs", [0], "'t0' is written, but has a value already"),
        ("operator", "opcodeIndex", 3, "operator code 3"),
        ("model", "subgraphs", [], "subgraph 0"),
        ("model", "version", 4, "version is 4"),
    ],
)
def test_inconsistent_models_are_refused(refusal, part, field, value, message):
    model = dense_layer()
    weights = model.graph.tensors[1]
    parts = {"weights": weights, "scales": weights.quantization, "model": model.model}
    setattr(parts.get(part, model.graph.operators[0]), field, value)
    assert message in refusal(model)


def test_a_shape_that_is_known_only_at_run_time_is_refused(refusal):
    model = Model()
    model.output(
        "RESHAPE", [model.input([6], float32), model.input([2], int32)], model.tensor(float32)
    )
    assert "input 1 is known only at run time" in refusal(model)


def test_a_zero_stride_is_refused(refusal):
    model = Model()
    model.output(
        "MAX_POOL_2D",
        [model.input([1, 4, 4, 1], float32)],
        model.tensor(float32),
        options("Pool2D"),
    )
    assert "strides are 0x0" in refusal(model)


def test_a_huge_variable_is_refused(refusal):
    model = load("svdf_int8")
    model.graph.tensors[model.graph.operators[0].inputs[4]].shape = [2**15, 2**15]
    assert "states have more than the limit of 2^28" in refusal(model)


def test_a_result_without_a_scale_is_plain_integers(run, tmp_path):
    model = Model()
    codes = model.constant(np.array([3, -5], int8), 0.5, 1)
    plain = model.add("REVERSE_V2", [codes, model.constant([0])], model.tensor(int8))
    model.output("NEG", [plain], model.tensor(int8))
    model.output("SUM", [plain, model.constant([0])], model.tensor(int8))
    run(model, "--outputs", tmp_path)
    assert np.load(tmp_path / "output_0.npy").tolist() == [5, -3]
    assert np.load(tmp_path / "output_1.npy") == -2


def sparse_weights(model):
    return model.graph.tensors[model.graph.operators[0].inputs[1]]


def test_a_sparse_index_outside_the_matrix_is_refused(refusal):
    model = load("fc_sparse_1x16_int8")
    indices = sparse_weights(model).sparsity.dimMetadata[1].arrayIndices
    indices.values = [16, *indices.values[1:]]
    assert "the index 16; expected less than 16" in refusal(model)


def test_sparse_weights_move_their_stored_bytes_and_indices(total):
    model = load("fc_sparse_1x16_int8")
    weights = sparse_weights(model)
    level = weights.sparsity.dimMetadata[1]
    buffer = model.model.buffers[weights.buffer]
    stored = len(buffer.data) + level.arraySegments.values.nbytes + level.arrayIndices.values.nbytes
    sparse = total(model)
    weights.sparsity, buffer.data = None, np.ones(96 * 256, np.uint8)
    dense = total(model)
    assert stored < 96 * 256 // 2
    saved = dense["dram_read_bytes"] - sparse["dram_read_bytes"]
    assert saved == pytest.approx(96 * 256 - stored, abs=dense["tiles"])


def test_sparse_weights_skip_work_only_where_the_hardware_can(total):
    model = load("fc_sparse_1x16_int8")
    plain = total(model, "--hw=textbook")
    skipping = total(model, "--hw=textbook", "--set=array.sparse_speedup=8")
    assert skipping["compute_cycles"] < 0.7 * plain["compute_cycles"]
    assert skipping["macs"] == plain["macs"] == 3 * (96 * 256 + 33 * 96)


def test_int4_weights_move_half_the_bytes(total):
    assert total(dense_layer(int8))["dram_read_bytes"] == 64 + 32 * 64
    assert total(dense_layer(INT4))["dram_read_bytes"] == 64 + 32 * 64 // 2


def test_an_open_batch_size_can_be_set(total, refusal):
    model = dense_layer(shapeSignature=[-1, 64])
    assert total(model)["macs"] == 32 * 64
    assert total(model, "--dim", "batch=5")["macs"] == 5 * 32 * 64
    assert "batch" in refusal(model, "--dim", "bach=5")


def test_weights_may_follow_the_tables(run, refusal, tmp_path):
    model = dense_layer()
    run(model, "--outputs", tmp_path / "inside")
    buffer = model.model.buffers[1]
    data, buffer.data, buffer.offset, buffer.size = buffer.data, None, 4001, len(buffer.data)
    whole = model.to_bytes().ljust(4001) + data.tobytes()
    run(whole, "--outputs", tmp_path / "after")
    inside, after = (np.load(tmp_path / name / "output_0.npy") for name in ("inside", "after"))
    assert inside.any() and (inside == after).all()
    assert "cut short" in refusal(whole[:-1])


@pytest.mark.parametrize("isa", ["avx2", "baseline"])
def test_exact_cases_do_not_depend_on_vector_instructions(
    smaug_command, outside_data, tmp_path, monkeypatch, isa
):
    monkeypatch.setenv("SMAUG_MAX_ISA", isa)
    index = outside_data("cases/tflite/index.csv")
    cases = [row.split(",")[0] for row in index.read_text().splitlines() if ",exact," in row]
    assert len(cases) == 36
    for case in (index.parent / name for name in cases):
        smaug_command(
            "run", case / "model.tflite", "--input", case / "input_0.npy", "--outputs", tmp_path
        )
        np.testing.assert_array_equal(
            np.load(tmp_path / "output_0.npy"), np.load(case / "expected_0.npy"), case.name
        )
