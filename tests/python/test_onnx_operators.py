"""What the node cases leave out, against ONNX Runtime or NumPy, on small scratchpads."""

import numpy as np
import pytest
from onnx_support import SMALL, assert_close, floats, run_onnxruntime, single_node


def recurrent_inputs(op, direction, extras=True, steps=5, batch=3, features=20, size=24):
    gates, ways = {"RNN": 1, "GRU": 3, "LSTM": 4}[op], 2 if direction == "bidirectional" else 1
    inputs = {
        "x": floats(steps, batch, features),
        "w": floats(ways, gates * size, features, scale=0.2),
        "r": floats(ways, gates * size, size, scale=0.2),
    }
    if extras:
        inputs["b"] = floats(ways, 2 * gates * size)
        inputs["lengths"] = np.array([steps, 2, 4], np.int32)
        inputs["h"] = floats(ways, batch, size)
    if extras and op == "LSTM":
        inputs |= {"c": floats(ways, batch, size, seed=1), "p": floats(ways, 3 * size)}
    return inputs, {
        "outputs": 3 if op == "LSTM" else 2,
        "hidden_size": size,
        "direction": direction,
    }


@pytest.mark.parametrize("extras", [False, True])
@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize("op", ["RNN", "GRU", "LSTM"])
def test_recurrent_layers(runner, op, direction, extras):
    inputs, settings = recurrent_inputs(op, direction, extras)
    runner.compare(*single_node(op, inputs, "wrbp", **settings), *SMALL)


@pytest.mark.parametrize(
    ("op", "attributes"),
    [
        ("GRU", {"linear_before_reset": 1}),
        ("GRU", {"clip": 0.5}),
        ("LSTM", {"input_forget": 1}),
        ("LSTM", {"clip": 0.7}),
        ("RNN", {"activations": ["Relu"]}),
        (
            "LSTM",
            {
                "activations": ["HardSigmoid", "ScaledTanh", "Affine"],
                "activation_alpha": [0.3, 1.5, 0.5],
                "activation_beta": [0.4, 0.6, 0.1],
            },
        ),
    ],
)
def test_recurrent_settings(runner, op, attributes):
    inputs, settings = recurrent_inputs(op, "forward")
    runner.compare(*single_node(op, inputs, "wrbp", **settings, **attributes))


@pytest.mark.parametrize(
    ("op", "attributes"), [("LSTM", {}), ("GRU", {}), ("GRU", {"linear_before_reset": 1})]
)
def test_wide_layers_with_a_product_for_each_gate(runner, op, attributes):
    inputs, settings = recurrent_inputs(op, "bidirectional", size=130)
    runner.compare(*single_node(op, inputs, "wrbp", **settings, **attributes), tolerance=1e-4)


def test_some_gates_stay_on_chip_where_not_all_fit(runner):
    inputs, settings = recurrent_inputs("LSTM", "forward", False, 40, 1, 64, 256)
    assert inputs["r"].nbytes == 1 << 20  # All of edge's scratchpad.
    total = runner.report(single_node("LSTM", inputs, "wr", **settings)[0])["total"]
    assert total["dram_read_bytes"] < 40 * inputs["r"].nbytes * 0.6


def test_batch_first_layout_is_a_transposition(runner):
    inputs, settings = recurrent_inputs("LSTM", "bidirectional")
    y, h, c = run_onnxruntime(*single_node("LSTM", inputs, "wrbp", **settings))
    inputs |= {name: inputs[name].swapaxes(0, 1) for name in "xhc"}
    outputs = runner.outputs(*single_node("LSTM", inputs, "wrbp", layout=1, **settings))
    expected = [y.transpose(2, 0, 1, 3), h.swapaxes(0, 1), c.swapaxes(0, 1)]
    for ours, theirs in zip(outputs, expected, strict=True):
        assert_close(ours, theirs)


@pytest.mark.parametrize(("op", "gates"), [("RNN", 1), ("GRU", 3), ("LSTM", 4)])
def test_recurrent_weights_are_loaded_once(runner, op, gates):
    inputs, settings = recurrent_inputs(op, "forward", False, 40, 1, 64, 128)
    total = runner.report(single_node(op, inputs, "wr", **settings)[0])["total"]
    assert total["macs"] == 40 * gates * 128 * (64 + 128)
    assert total["dram_read_bytes"] < 2 * sum(x.nbytes for x in inputs.values())


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bhqd,bhkd->bhqk", [(2, 3, 17, 40), (2, 3, 29, 40)]),
        ("bqhd, bkhd -> hbkq", [(2, 5, 3, 8), (2, 7, 3, 8)]),
        ("abcd,cde->abe", [(2, 9, 4, 6), (4, 6, 11)]),
        ("...ij,...jk", [(2, 1, 4, 5), (3, 5, 6)]),
        ("ij,jk,kl->li", [(4, 5), (5, 6), (6, 7)]),
        ("iij,jk->i", [(4, 4, 5), (5, 3)]),
        ("i,j->ji", [(4,), (5,)]),
        ("bA,bc", [(3, 4), (3, 1)]),
        ("ij,ij->", [(4, 5), (4, 5)]),
    ],
)
@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_einsum(runner, equation, shapes, dtype):
    inputs = {f"x{i}": floats(*s, seed=i, scale=4).astype(dtype) for i, s in enumerate(shapes)}
    [output] = runner.outputs(*single_node("Einsum", inputs, equation=equation), *SMALL)
    assert_close(output, np.einsum(equation, *inputs.values()))


@pytest.mark.parametrize("equation", ["ij", "ij,jk->iz", "ij,jk->ii", "ijk,jk", "ij,ij", "i1,1k"])
def test_bad_equations_are_refused(runner, equation):
    model, _ = single_node("Einsum", {"a": floats(2, 3), "b": floats(3, 4)}, equation=equation)
    assert "(Einsum)" in runner.refusal(model)


IMAGE = {"x": floats(2, 4, 9, 10)}
FILTERS = {"w": floats(4, 2, 3, 4)}
OLD_FORMS = [
    ("Softmax", 11, {}, {}),
    ("LogSoftmax", 11, {}, {"axis": 2}),
    ("Clip", 7, {}, {"min": -0.5, "max": 0.25}),
    ("Pad", 7, {}, {"pads": [0, 0, 1, 2, 0, 0, 3, 0], "value": 1.5}),
    ("Slice", 9, {}, {"starts": [1, -4], "ends": [3, 100], "axes": [1, 3]}),
    ("Split", 11, {}, {"axis": 2, "split": [4, 5], "outputs": 2}),
    ("Unsqueeze", 9, {}, {"axes": [0, 3]}),
    ("ReduceSum", 11, {}, {"axes": [1, -1], "keepdims": 0}),
    ("TopK", 9, {}, {"k": 3, "outputs": 2}),
    ("Upsample", 7, {}, {"scales": [1.0, 1.0, 2.0, 1.5], "mode": "linear"}),
    ("Resize", 10, {"s": np.float32([1, 1, 2.5, 2])}, {}),
    ("Resize", 10, {"s": np.float32([1, 1, 0.6, 0.7])}, {}),
    ("GlobalLpPool", 9, {}, {"p": 3}),
    *[
        (op, 19, extra, {"auto_pad": pad, "strides": [2, 3], **settings})
        for pad in ["SAME_UPPER", "SAME_LOWER", "VALID"]
        for op, extra, settings in [
            ("Conv", FILTERS, {"group": 2}),
            ("ConvTranspose", FILTERS, {}),
            ("MaxPool", {}, {"kernel_shape": [2, 4]}),
            ("AveragePool", {}, {"kernel_shape": [2, 4]}),
        ]
    ],
    ("ConvTranspose", 11, FILTERS, {"strides": [2, 2], "output_shape": [18, 19]}),
]


@pytest.mark.parametrize(("op", "opset", "extra", "attributes"), OLD_FORMS)
def test_older_opsets_and_automatic_padding(runner, op, opset, extra, attributes):
    runner.compare(*single_node(op, IMAGE | extra, extra, opset=opset, **attributes), *SMALL)
