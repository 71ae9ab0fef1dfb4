"""The built-in networks, and HPVM's operations."""

import subprocess

import numpy as np
import onnxruntime
import pytest
from conftest import BUILD
from onnx import numpy_helper, parser
from topology_schema import message, read_topology


# The image networks' are torchvision's published figures, in billions.
@pytest.mark.parametrize(
    ("network", "macs"),
    [
        ("minerva", 784 * 256 + 2 * 256 * 256 + 256 * 10),
        ("lenet5", 28 * 28 * 6 * 25 + 10 * 10 * 16 * 150 + 400 * 120 + 120 * 84 + 84 * 10),
        ("lstm", 32 * 4 * 256 * (128 + 256 + 256 + 256) + 256 * 10),
        ("bert", 12 * 128 * 768 * (4 * 768 + 2 * 3072 + 2 * 128)),
        ("vgg16", pytest.approx(15.47e9, abs=5e6)),
        ("resnet18", pytest.approx(1.81e9, abs=5e6)),
        ("ResNet-50", pytest.approx(4.09e9, abs=5e6)),
        ("mobilenet_v2", pytest.approx(0.30e9, abs=5e6)),
    ],
)
def test_network_has_its_known_work(results, network, macs):
    assert results(network)["total"]["macs"] == macs


@pytest.mark.parametrize(
    ("network", "dims"),
    [
        ("minerva", []),
        ("lenet5", ["batch=2"]),
        ("vgg16", ["size=32"]),
        ("resnet18", ["size=64"]),
        ("resnet50", ["size=64"]),
        ("mobilenetv2", ["size=64"]),
        ("lstm", ["steps=8"]),
        ("bert", ["hidden=48", "intermediate=96", "tokens=17", "vocabulary=99"]),
        ("llama", ["hidden=64", "intermediate=96", "tokens=9", "vocabulary=99"]),
        ("llama", ["hidden=64", "intermediate=96", "tokens=1", "past=9", "vocabulary=99"]),
    ],
)
def test_network_verifies_with_lively_outputs(smaug_command, tmp_path, network, dims):
    flags = [f"--dim={dim}" for dim in dims]
    smaug_command("run", network, *flags, "--verify", "--outputs", tmp_path)
    assert 0.01 < np.load(tmp_path / "output_0.npy").astype(float).std() < 100


def test_fused_attention_halves_berts_traffic(results):
    def moved(*flags):
        figures = results("bert", "--dim=tokens=2048", "--precision=int8", *flags)["total"]
        return figures["dram_read_bytes"] + figures["dram_write_bytes"]

    spilled = moved("--no-fusion")
    assert spilled > 12 * 12 * 2048**2 * 2  # Each head's scores, written and read.
    assert moved() < spilled / 2


def test_a_decode_step_reads_the_weights_and_the_cache_once(results):
    figures = results("llama", "--hw=tpu-v4", "--dim=tokens=1", "--dim=past=2048")["total"]
    weights = 32 * (4 * 4096 + 3 * 11008) * 4096 + 4096 * 32000
    cache = 32 * 2 * 2048 * 4096
    assert figures["dram_read_bytes"] == pytest.approx(2 * (weights + cache), rel=0.01)


# experiments/examples/hpvm.cpp, as ONNX states it.
HPVM_IN_ONNX = """
    <ir_version: 8, opset_import: ["" : 17]>
    hpvm (float[2, 3, 32, 28] image) => (float[2, 10, 1, 1] softmax)
    <int64[1] flat = {-1}, int64[2] matrix = {256, 10}, int64[2] trailing = {2, 3},
     float zero = {0}, float one = {1}> {
        conv = Conv <pads = [2, 1, 2, 1], strides = [2, 1]> (image, filter)
        add = Add (conv, bias)
        relu = Relu (add)
        pool_max = MaxPool <kernel_shape = [3, 2], pads = [1, 0, 1, 0], strides = [1, 2]> (relu)
        group_conv = Conv <group = 16, pads = [1, 1, 1, 1]> (pool_max, depthwise)
        g = Reshape (gamma, flat)
        b = Reshape (beta, flat)
        m = Reshape (mean, flat)
        v = Reshape (variance, flat)
        norm = BatchNormalization <epsilon = 0.001> (group_conv, g, b, m, v)
        clipped_relu = Clip (norm, zero, one)
        pool_mean = AveragePool <kernel_shape = [3, 3], pads = [1, 1, 1, 1], strides = [2, 2],
                                 count_include_pad = 0> (clipped_relu)
        sigmoid = Sigmoid (pool_mean)
        negated = Neg (sigmoid)
        largest = MaxPool <kernel_shape = [2, 3], pads = [0, 1, 0, 1], strides = [2, 2]> (negated)
        pool_min = Neg (largest)
        rows = Flatten (pool_min)
        w = Reshape (dense, matrix)
        mul = MatMul (rows, w)
        column = Unsqueeze (mul, trailing)
        tanh = Tanh (column)
        softmax = Softmax <axis = 1> (tanh)
    }"""
HPVM_OPERATIONS = [
    *["conv", "add", "relu", "pool_max", "group_conv", "norm", "clipped_relu"],
    *["pool_mean", "sigmoid", "pool_min", "mul", "tanh", "softmax"],
]


@pytest.fixture(scope="module")
def hpvm_results(smaug_command, tmp_path_factory):
    """Ours and ONNX Runtime's result of each operation, by name."""
    folder = tmp_path_factory.mktemp("hpvm")
    subprocess.run([BUILD / "bin/example_hpvm", folder / "hpvm"], check=True, capture_output=True)
    topology, params = folder / "hpvm_topo.pbtxt", folder / "hpvm_params.pb"
    graph, model = read_topology(topology), parser.parse_model(HPVM_IN_ONNX)
    entries = message("TensorDataArray").FromString(params.read_bytes()).data_array
    for entry, constant in zip(entries, graph.constants, strict=True):
        values = np.frombuffer(entry.raw_data, np.float32).reshape(constant.dims)
        model.graph.initializer.append(numpy_helper.from_array(values, entry.name))
    del graph.outputs[:], model.graph.output[:]
    for name in HPVM_OPERATIONS:
        graph.outputs.add(node=name)
        model.graph.output.add(name=name)
    topology.write_text(str(graph))

    image = np.random.default_rng(0).standard_normal((2, 3, 32, 28), np.float32)
    np.save(folder / "image.npy", image)
    smaug_command("run", topology, params, "--input", folder / "image.npy", "--outputs", folder)
    expected = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"image": image})
    return {
        name: (np.load(folder / f"output_{i}.npy"), expected[i])
        for i, name in enumerate(HPVM_OPERATIONS)
    }


@pytest.mark.parametrize("operation", HPVM_OPERATIONS)
def test_hpvm_operation_matches_onnx_runtime(hpvm_results, operation):
    ours, expected = hpvm_results[operation]
    assert expected.std() > 0.01
    assert ours.shape == expected.shape
    assert np.abs(ours - expected).max() <= 1e-5 * np.abs(expected).max()
