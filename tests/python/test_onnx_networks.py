"""The nine image networks of the onnx package, with seeded weights, against ONNX Runtime."""

import sys

import pytest
from conftest import ROOT
from onnx_support import assert_close, floats, run_onnxruntime

sys.path.append(str(ROOT / "experiments/benchmarks"))
from yardstick import light_model, with_seeded_weights

NETWORKS = [
    "bvlc_alexnet",
    "densenet121",
    "inception_v1",
    "inception_v2",
    "resnet50",
    "shufflenet",
    "squeezenet",
    "vgg19",
    "zfnet512",
]


@pytest.mark.parametrize("name", NETWORKS)
def test_matches_onnx_runtime(runner, name):
    model = with_seeded_weights(light_model(name))
    # A softmax of random logits is nearly constant or one-hot, so its input is compared too.
    for node in model.graph.node:
        if node.op_type == "Softmax":
            model.graph.output.add(name=node.input[0])
    path = runner.save(model)
    feeds = {model.graph.input[0].name: floats(1, 3, 224, 224)}
    del model
    outputs, expected = runner.outputs(path, feeds), run_onnxruntime(path, feeds)
    path.unlink()
    for ours, theirs in zip(outputs, expected, strict=True):
        assert_close(ours, theirs, 1e-4)
    assert expected[-1].std() > 0.01 * abs(expected[-1]).max()


def test_counts_the_multiplications_of_alexnet(runner):
    # Output pixels x filters x taps x channels in a group; then the three dense layers.
    convolutions = (
        54 * 54 * 96 * 11 * 11 * 3
        + 26 * 26 * 256 * 5 * 5 * 48
        + 12 * 12 * 3 * 3 * (384 * 256 + 384 * 192 + 256 * 192)
    )
    dense = 9216 * 4096 + 4096 * 4096 + 4096 * 1000
    report = runner.report(light_model("bvlc_alexnet"))
    assert report["total"]["macs"] == convolutions + dense
