"""Random graphs, whole and broken, judged by the TOSA reference model."""

import os

import numpy as np
import pytest
from random_operations import ALL, KINDS, Draw, generate
from tosa_graphs import (
    FLOATS,
    NUMPY_TYPES,
    Given,
    as_saved,
    run_reference,
    serialize,
    write_case,
)

SEED = int(os.environ.get("SMAUG_TEST_SEED", "0"))
TINY = {"scratchpads.main.size": 512, "array.rows": 3, "array.cols": 5}
MACHINES = [[], [f"--set={key}={value}" for key, value in TINY.items()]]
# As shares of the largest expected magnitude: one rounding of each 16-bit type.
TOLERANCES = {"fp32": 1e-5, "fp16": 2**-11 + 1e-5, "bf16": 2**-8 + 1e-5}
COPIES = ("CONCAT", "PAD", "RESHAPE", "REVERSE", "SLICE", "TILE", "TRANSPOSE", "GATHER", "SCATTER")
EXACT = (*COPIES, "IDENTITY", "CAST", "SELECT", "CLAMP", "MAXIMUM", "MINIMUM", "MAX_POOL2D")


def tolerance_of(result):
    if result.dtype not in FLOATS:
        return 0
    if result.op in EXACT and all(isinstance(x, Given) for x in result.inputs):
        return 0
    return TOLERANCES[result.dtype]


def check_output(folder, result, expected):
    found = np.load(folder / "output_0.npy")
    assert found.dtype == as_saved(np.empty(0, NUMPY_TYPES[result.dtype])).dtype
    assert list(found.shape) == result.shape
    expected = expected.reshape(found.shape)
    if tolerance := tolerance_of(result):
        largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
        np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * largest)
    else:
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("kind", KINDS)
def test_valid_graph_gives_the_reference_result(kind, smaug_command, tmp_path):
    result = generate(kind, SEED)
    model, inputs = serialize(result)
    verdict, expected = run_reference(tmp_path, model, inputs, precise=tolerance_of(result) > 0)
    assert verdict == "valid"
    arguments = write_case(tmp_path, model, inputs)
    for machine in MACHINES:
        smaug_command(*arguments, *machine)
        check_output(tmp_path, result, expected)


def changed_shape(draw, shape):
    shape = list(shape)
    if not shape or draw.int(0, 3) == 0:
        return [1, *shape] if draw.int(0, 1) else shape[1:]
    shape[draw.int(0, len(shape) - 1)] += draw.int(1, 2)
    return shape


def changed_setting(draw, key, value):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return draw.pick(-1, value + 1, 6)
    if isinstance(value, list):
        value = list(value)
        at = draw.int(0, len(value) - 1)
        value[at] = (
            draw.int(0, 255) if key.endswith("_val") else draw.pick(-3, -1, 0, value[at] + 1, 4)
        )
        return value[1:] if draw.int(0, 9) == 0 and not key.endswith("_val") else value
    choices = {
        "acc_type": ("int32", "int48", *FLOATS),
        "rounding_mode": ("double_round", "unknown"),
    }
    return draw.pick(*choices.get(key, ("unknown",)))


def damage(draw, operation):
    """Changes one thing at random. The result may or may not be an error."""
    at = draw.int(0, len(operation.inputs) - 1)
    operand = operation.inputs[at]
    how = draw.pick(
        "type", "shape", "count", "input type", *["input shape", "value", "setting"] * 3
    )
    if how == "type":
        operation.dtype = draw.pick(*ALL)
    elif how == "count":
        operation.inputs = draw.pick(operation.inputs[:-1], [*operation.inputs, operand])
    elif how == "input type" and operand.dtype != "shape":
        operation.inputs[at] = draw.tensor(draw.pick(*ALL), operand.shape, (0, 0), operand.constant)
    elif how == "input shape":
        shape = (
            [operand.values.size + 1]
            if operand.dtype == "shape"
            else changed_shape(draw, operand.shape)
        )
        operation.inputs[at] = Given(
            operand.dtype, np.resize(operand.values, shape), operand.constant
        )
    elif how == "value" and operand.constant and operand.values.size:
        at = draw.int(0, operand.values.size - 1)
        operand.values.flat[at] = draw.pick(-1, 0, 3, 7 if operand.dtype == "int4" else 100)
    elif how == "setting" and operation.attributes:
        key = draw.pick(*operation.attributes)
        operation.attributes[key] = changed_setting(draw, key, operation.attributes[key])
    else:
        operation.shape = changed_shape(draw, operation.shape)


OPERATORS = sorted({kind.split("-")[0] for kind in KINDS} - {"fully_connected"})


@pytest.mark.parametrize("operator", OPERATORS)
def test_graphs_that_the_reference_calls_errors_are_refused(operator, smaug_command, tmp_path):
    draw, errors = Draw(operator, SEED), 0
    kinds = [kind for kind in KINDS if kind.startswith(operator + "-")]
    for trial in range(6 + 6 * len(generate(kinds[0]).attributes)):
        result = generate(draw.pick(*kinds), trial)
        damage(draw, result)
        model, inputs = serialize(result)
        verdict, _ = run_reference(tmp_path, model, inputs)
        if verdict == "error":
            errors += 1
            (tmp_path / "model.tosa").write_bytes(model)
            message = smaug_command("run", tmp_path / "model.tosa", status=2).stderr
            assert result.op in message or "tensor 't" in message
    assert errors > 0
