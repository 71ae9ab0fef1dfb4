"""Real files, and what the reader says of unusable ones."""

import json

import numpy as np
import pytest
from random_operations import Draw, convolution, generate, rescale
from tosa_graphs import Given, Operation, constant, run_reference, serialize, write_case


@pytest.fixture
def refusal(smaug_command, tmp_path):
    def run(model):
        (tmp_path / "bad.tosa").write_bytes(model)
        message = smaug_command("run", tmp_path / "bad.tosa", status=2).stderr
        assert "bad.tosa" in message
        return message

    return run


@pytest.mark.parametrize("hardware", ["edge", "smv"])
@pytest.mark.parametrize("name", ["add_f32", "conv2d_f32", "conv2d_int8"])
def test_arm_examples(name, hardware, smaug_command, outside_data, tmp_path):
    case = outside_data(f"cases/tosa/{name}")
    inputs = [f"--input={path}" for path in sorted(case.glob("input_*.npy"))]
    smaug_command("run", case / "model.tosa", *inputs, "--hw", hardware, "--outputs", tmp_path)
    found, expected = np.load(tmp_path / "output_0.npy"), np.load(case / "expected_0.npy")
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    tolerance = 1e-5 * np.abs(expected).max() if expected.dtype == np.float32 else 0
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


def quantized_layer():
    """CONV2D, RESCALE and TABLE, as compilers write a layer with an activation."""
    draw = Draw("layer")
    conv = convolution("CONV2D", draw, "int8", "int8", "int32")
    conv.inputs[1].constant = True
    conv.inputs[2].values //= 2**16
    channels = conv.shape[-1:]
    scaled = rescale(draw, "int32", "int8", "double_round")
    scaled.inputs[:3] = [
        conv,
        draw.tensor("int32", channels, (2**30, 2**31 - 1), True),
        draw.tensor("int8", channels, (40, 42), True),
    ]
    scaled.shape, scaled.attributes["per_channel"] = conv.shape, True
    return Operation("TABLE", [scaled, draw.tensor("int8", [256], None, True)], "int8", conv.shape)


@pytest.mark.parametrize("minor", [0, 1])
def test_quantized_layer_is_one_nest(minor, smaug_command, tmp_path):
    model, inputs = serialize(quantized_layer(), minor=minor)
    _, expected = run_reference(tmp_path, model, inputs)
    report = smaug_command(*write_case(tmp_path, model, inputs), "--json", "-").stdout
    np.testing.assert_array_equal(np.load(tmp_path / "output_0.npy"), expected)
    assert len(np.unique(expected)) > 50
    assert len(json.loads(report)["layers"]) == 1


@pytest.mark.parametrize(
    "kind",
    [
        "transpose_conv2d-int16-int8-int48",
        "conv2d-int8-int4-int32",
        "resize-bf16-bilinear",
        "table-int16",
    ],
)
def test_conversion_keeps_the_result(kind, smaug_command, tmp_path):
    arguments = write_case(tmp_path, *serialize(generate(kind)))
    smaug_command(*arguments)
    before = np.load(tmp_path / "output_0.npy")
    smaug_command("convert", tmp_path / "model.tosa", tmp_path / "ours")
    smaug_command("run", tmp_path / "ours_topo.pbtxt", tmp_path / "ours_params.pb", *arguments[2:])
    np.testing.assert_array_equal(np.load(tmp_path / "output_0.npy"), before)


def test_open_batch_follows_the_input_or_the_option(smaug_command, tmp_path):
    x = Given("int8", np.arange(24).reshape(3, 2, 4), open_batch=True)
    rows = Operation("RESHAPE", [x, constant("shape", [-1, 8])], "int8", [-1, 8])
    part = [rows, constant("shape", [0, 2]), constant("shape", [-1, 5])]
    arguments = write_case(tmp_path, *serialize(Operation("SLICE", part, "int8", [-1, 5])))
    smaug_command(*arguments)
    np.testing.assert_array_equal(
        np.load(tmp_path / "output_0.npy"), x.values.reshape(3, 8)[:, 2:7]
    )
    for options, batch in [([], 1), (["--dim", "batch=7"], 7)]:
        smaug_command(*arguments[:-2], *options)
        assert np.load(tmp_path / "output_0.npy").shape == (batch, 5)
    assert "batch" in smaug_command(*arguments, "--dim", "bach=7", status=2).stderr


def test_one_message_lists_all_that_is_lacking(refusal):
    x = Operation("CAST", [Given("fp8e4m3", np.zeros([1, 4, 4]))], "fp32", [1, 4, 4])
    x = Operation("RFFT2D", [x], "fp32", [1, 4, 3], {"local_bound": False})
    custom = {"operator_name": "warp", "domain_name": "lab", "implementation_attrs": []}
    x = Operation("CUSTOM", [x], "fp32", [1, 4, 3], custom)
    x = Operation("NEGATE", [x, Given("fp32", [0]), constant("fp32", [0])], "fp32", [1, 4, 3])
    message = refusal(serialize(x)[0])
    for lack in ("FP8E4M3", "RFFT2D", "'warp'", "NEGATE whose input 1 is not a constant"):
        assert lack in message


def test_old_version_is_refused(refusal):
    assert "version 0.80" in refusal(serialize(generate("abs-fp32"), major=0, minor=80)[0])


def test_rank_above_six_is_refused(refusal):
    x = Given("fp32", np.zeros([1] * 7))
    assert "rank 7" in refusal(serialize(Operation("ABS", [x], "fp32", x.shape))[0])


@pytest.mark.parametrize("is_constant", [False, True])
def test_graph_without_operations(is_constant, smaug_command, tmp_path):
    x = Given("int48", [-(2**47), 5], is_constant)
    smaug_command(*write_case(tmp_path, *serialize(x)))
    np.testing.assert_array_equal(np.load(tmp_path / "output_0.npy"), x.values)


def test_cycle_is_refused(refusal):
    first = Operation("ABS", [], "fp32", [1])
    first.inputs.append(Operation("EXP", [first], "fp32", [1]))
    assert "cycle" in refusal(serialize(first)[0])


def test_truncated_file_is_refused(refusal):
    model, _ = serialize(quantized_layer())
    assert "identifier" in refusal(b"")
    for size in (8, 40, len(model) // 2, len(model) - 16):
        assert "truncated" in refusal(model[:size])
