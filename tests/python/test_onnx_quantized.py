"""Quantised models, as ONNX Runtime's quantiser writes them, run as integer layers."""

import numpy as np
import onnx
import pytest
from onnx_support import SMALL, floats, parse, run_onnxruntime, single_node
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

X = floats(1, 8, 16, 16)
WEIGHTS = {
    "w1": floats(16, 8, 3, 3, scale=0.1),
    "b1": floats(16),
    "w2": floats(16, 8, 3, 3, seed=1, scale=0.1),
    "w3": floats(64, 32, scale=0.2),
    "b3": floats(64),
    "w4": floats(64, 10, scale=0.2),
}
NETWORK = """
    c1 = Conv<pads = [1, 1, 1, 1]>(x, w1, b1) r1 = Relu(c1)
    p = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(r1)
    c2 = Conv<pads = [1, 1, 1, 1], group = 2>(p, w2) sum = Add(c2, p) gate = Sigmoid(sum)
    both = Concat<axis = 1>(gate, sum) mean = GlobalAveragePool(both) flat = Flatten(mean)
    g = Gemm<transB = 1>(flat, w3, b3) y = MatMul(g, w4)
"""


def float_model():
    model = parse("(float[1, 8, 16, 16] x) => (float[1, 10] y)", NETWORK, opset=17, **WEIGHTS)
    del model.opset_import[1:]
    for node in model.graph.node:
        node.name = node.output[0]
    return model


def quantized(folder, **options):
    class Samples:
        samples = iter([{"x": X}])

        def get_next(self):
            return next(self.samples, None)

    quantization.quantize_static(float_model(), folder / "quantized.onnx", Samples(), **options)
    return onnx.load(folder / "quantized.onnx")


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize(
    ("form", "codes"),
    [
        (QuantFormat.QDQ, QuantType.QInt8),
        (QuantFormat.QDQ, QuantType.QUInt8),
        (QuantFormat.QDQ, QuantType.QUInt16),
        (QuantFormat.QOperator, QuantType.QUInt8),
    ],
)
def test_static_quantisation(runner, tmp_path, form, codes, per_channel):
    # With 7-bit weights, ONNX Runtime's 16-bit sums of pairs cannot saturate on older CPUs.
    model = quantized(
        tmp_path,
        quant_format=form,
        activation_type=codes,
        per_channel=per_channel,
        reduce_range=True,
    )
    [output], [expected] = runner.outputs(model, {"x": X}, *SMALL), run_onnxruntime(model, {"x": X})
    [step] = [onnx.numpy_helper.to_array(t) for t in model.graph.initializer if t.name == "y_scale"]
    assert abs(output - expected).max() <= 1.01 * step

    # Each weight is read as one byte.
    ours, plain = (runner.report(one)["total"] for one in (model, float_model()))
    assert ours["macs"] == plain["macs"]
    weights = sum(w.size for w in WEIGHTS.values())
    assert ours["dram_read_bytes"] < X.nbytes + 1.5 * weights


def test_timing_needs_neither_weights_nor_scales(runner, tmp_path):
    model = quantized(tmp_path, per_channel=True)
    expected = runner.report(model)["total"]
    for tensor in model.graph.initializer:
        if tensor.dims and tensor.dims[0] > 1:
            for field in ["raw_data", "float_data", "int32_data"]:
                tensor.ClearField(field)
    total = runner.report(model)["total"]
    assert total["dram_read_bytes"] == pytest.approx(expected["dram_read_bytes"], rel=0.1)
    assert "missing" in runner.refusal(model, "--verify")


def test_dynamic_quantisation(runner, tmp_path):
    path = tmp_path / "dynamic.onnx"
    quantization.quantize_dynamic(float_model(), path, weight_type=QuantType.QUInt8)
    assert {"ConvInteger", "MatMulInteger"} <= {node.op_type for node in onnx.load(path).graph.node}
    runner.compare(path, {"x": X}, *SMALL, tolerance=5e-3)


def test_linear_convolution_is_exact(runner):
    generator = np.random.default_rng(0)
    inputs = {
        "x": generator.integers(0, 256, (2, 12, 19, 17), np.uint8),
        "xs": np.array(0.02, np.float32),
        "xz": np.array(121, np.uint8),
        "w": generator.integers(0, 256, (20, 12, 3, 3), np.uint8),
        "ws": generator.uniform(0.001, 0.002, 20).astype(np.float32),
        "wz": np.full(20, 130, np.uint8),
        "ys": np.array(0.04, np.float32),
        "yz": np.array(100, np.uint8),
        "b": generator.integers(-9999, 9999, 20, np.int32),
    }
    model, feeds = single_node("QLinearConv", inputs, list(inputs)[1:], pads=[1, 2, 0, 1])
    runner.compare(model, feeds, *SMALL, tolerance=0)


@pytest.mark.parametrize("bias", ["float", "other scale"])
def test_a_bias_in_other_units_is_added_as_floats(runner, bias):
    body = """xq = QuantizeLinear(x, s, z) xr = DequantizeLinear(xq, s, z)
              wq = QuantizeLinear<axis = 0>(w, ws, wz) wr = DequantizeLinear<axis = 0>(wq, ws, wz)
              other = DequantizeLinear(codes, s)"""
    body += f" y = Conv(xr, wr, {'b' if bias == 'float' else 'other'})"
    constants = {"s": np.float32(0.03), "z": np.int8(5), "w": WEIGHTS["w1"], "b": WEIGHTS["b1"]}
    constants |= {
        "ws": np.linspace(0.002, 0.004, 16, dtype=np.float32),
        "wz": np.zeros(16, np.int8),
    }
    model = parse("(float[1, 8, 16, 16] x) => (y)", body, codes=np.int32(range(16)), **constants)
    runner.compare(model, {"x": X})
    assert runner.report(model)["total"]["dram_read_bytes"] < X.nbytes + 2 * WEIGHTS["w1"].size
