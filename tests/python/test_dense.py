"""Convolutions, products and pools of random shapes, in small scratchpads, against ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper


def floats(random, *shape):
    return random.standard_normal(shape, np.float32)


def windows(random, rank):
    kernel = random.integers(1, 5, rank)
    dilations = random.integers(1, 3, rank)
    attributes = {
        "kernel_shape": kernel,
        "dilations": dilations,
        "strides": random.integers(1, 4, rank),
        "pads": random.integers(0, np.tile(kernel, 2)),
    }
    sizes = (kernel - 1) * dilations + random.integers(4, 24 // rank, rank)
    return sizes, {key: value.tolist() for key, value in attributes.items()}


def conv(random, op="Conv"):
    sizes, attributes = windows(random, random.integers(1, 4))
    group, inputs, outputs = random.choice([(1, 7, 37), (3, 4, 5), (20, 1, 1), (6, 1, 2)])
    channels = (group * inputs, outputs) if op == "ConvTranspose" else (group * outputs, inputs)
    x = floats(random, 2, group * inputs, *sizes)
    w = floats(random, *channels, *attributes["kernel_shape"])
    return op, [x, w, floats(random, group * outputs)], attributes | {"group": int(group)}


def conv_transpose(random):
    op, operands, attributes = conv(random, "ConvTranspose")
    extra = random.integers(0, attributes["strides"]).tolist()
    return op, operands, attributes | {"output_padding": extra}


def conv_integer(random):
    _, (x, w, _), attributes = conv(random)
    codes = [random.integers(0, 256, shape, np.uint8) for shape in (x.shape, w.shape, (), ())]
    return "ConvInteger", codes, attributes


def matmul(random):
    m, n, k = random.integers(1, 90, 3)
    return "MatMul", [floats(random, 2, 1, m, k), floats(random, random.integers(1, 4), k, n)], {}


def gemm(random):
    m, n, k = random.integers(1, 90, 3)
    operands = [floats(random, k, m), floats(random, n, k), floats(random, m, 1)]
    return "Gemm", operands, {"transA": 1, "transB": 1, "alpha": 0.5, "beta": 3.0}


def max_pool(random, op="MaxPool"):
    sizes, attributes = windows(random, random.integers(1, 4))
    return op, [floats(random, 2, 19, *sizes)], attributes | {"ceil_mode": int(random.integers(2))}


def average_pool(random):
    op, operands, attributes = max_pool(random, "AveragePool")
    return op, operands, attributes | {"count_include_pad": int(random.integers(2))}


def attention(random):
    queries, keys = random.integers(1, 70, 2)
    q, k, v = (floats(random, 2, *shape, 8) for shape in [(4, queries), (2, keys), (2, keys)])
    return "Attention", [q, k, v, floats(random, queries, keys)], {}


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    "case", [conv, conv_transpose, conv_integer, matmul, gemm, max_pool, average_pool, attention]
)
def test_matches_onnx_runtime(case, seed, smaug_command, tmp_path):
    op, (x, *constants), attributes = case(np.random.default_rng(seed))
    names = [f"constant{i}" for i in range(len(constants))]
    graph = helper.make_graph(
        [helper.make_node(op, ["x", *names], ["y"], **attributes)],
        op,
        [helper.make_tensor_value_info("x", helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)],
        [helper.make_empty_tensor_value_info("y")],
        list(map(numpy_helper.from_array, constants, names)),
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 23)], ir_version=10)
    path, given = tmp_path / "model.onnx", tmp_path / "x.npy"
    onnx.save(model, path)
    np.save(given, x)
    expected = onnxruntime.InferenceSession(path).run(None, {"x": x})[0]

    tolerance = 1e-5 * np.abs(expected).max() if expected.dtype == np.float32 else 0
    for size in ["4KiB", "1MiB"]:
        hardware = ["--set", f"scratchpads.main.size={size}"]
        smaug_command("run", path, *hardware, "--input", given, "--outputs", tmp_path)
        found = np.load(tmp_path / "output_0.npy")
        np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance, strict=True)
