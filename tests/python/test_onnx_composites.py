"""Attention, norms and activations that are written out in primitives become one operator each."""

import numpy as np
import pytest
from onnx_support import SMALL, floats, parse

NUMBERS = {
    "zero": 0,
    "half": 0.5,
    "one": 1,
    "two": 2,
    "three": 3,
    "root2": 2**0.5,
    "cubic": 0.044715,
    "slope": (2 / np.pi) ** 0.5,
    "epsilon": 1e-3,
    "lowest": np.finfo(np.float32).min,
    "never": -np.inf,
}
CONSTANTS = {name: np.float32(value) for name, value in NUMBERS.items()}


def check(runner, body, feeds, outputs="y", **constants):
    """Compares with ONNX Runtime, and returns the operators of the layers."""
    types = {"float32": "float", "bool": "bool"}
    inputs = ", ".join(f"{types[x.dtype.name]}{list(x.shape)} {name}" for name, x in feeds.items())
    model = parse(f"({inputs}) => ({outputs})", body, opset=17, **CONSTANTS, **constants)
    runner.compare(model, feeds, *SMALL)
    return {layer["op"] for layer in runner.report(model)["layers"]}


ERF = "d = Div(x, root2) e = Erf(d) g = Add(e, one)"
TANH = "c = Mul(cubic, p) s = Add(x, c) t = Mul(s, slope) e = Tanh(t) g = Add(one, e)"
ROOT = "m = ReduceMean<axes = [-1]>(p) v = Add(m, epsilon) r = Sqrt(v)"
CENTRED = "u = ReduceMean<axes = [{}]>(x) d = Sub(x, u) p = Pow(d, two)"


@pytest.mark.parametrize(
    ("op", "body", "matches"),
    [
        ("Gelu", f"{ERF} m = Mul(x, g) y = Mul(m, half)", True),
        ("Gelu", f"{ERF} m = Mul(half, g) y = Mul(x, m)", True),
        ("Gelu", f"p = Pow(x, three) {TANH} m = Mul(x, half) y = Mul(m, g)", True),
        ("Gelu", f"q = Mul(x, x) p = Mul(x, q) {TANH} m = Mul(x, g) y = Div(m, two)", True),
        ("Gelu", f"p = Pow(x, two) {TANH} m = Mul(x, half) y = Mul(m, g)", False),
        ("Gelu", f"{ERF} m = Mul(x, g) h = Mul(m, half) y = Add(h, e)", False),
        ("Swish", "s = Sigmoid(x) y = Mul(s, x)", True),
        ("Swish", "t = Mul(x, root2) s = Sigmoid(t) y = Mul(x, s)", True),
        ("HardSwish", "s = HardSigmoid<alpha = 0.16666667>(x) y = Mul(x, s)", True),
        ("HardSwish", "s = HardSigmoid(x) y = Mul(x, s)", False),
        ("LayerNormalization", f"{CENTRED.format(2)} {ROOT} y = Div(d, r)", True),
        ("LayerNormalization", f"{CENTRED.format(1)} {ROOT} y = Div(d, r)", False),
        ("RMSNormalization", f"p = Mul(x, x) {ROOT} i = Reciprocal(r) y = Mul(x, i)", True),
        ("RMSNormalization", f"p = Pow(x, two) {ROOT} i = Div(one, r) y = Mul(i, x)", True),
    ],
)
def test_norms_and_activations(runner, op, body, matches):
    assert (op in check(runner, body, {"x": floats(2, 30, 70)})) == matches


@pytest.mark.parametrize("end", ["y = Div(x, r)", "i = Reciprocal(r) y = Mul(x, i)"])
def test_an_epsilon_of_higher_rank_still_widens_the_result(runner, end):
    body = f"p = Mul(x, x) {ROOT.replace('epsilon', 'tiny')} {end}"
    check(runner, body, {"x": floats(3, 8)}, tiny=np.float32([[[1e-3]]]))


def attention_feeds(*batch):
    keep = floats(*batch[:-1], 1, 40, 50) > -0.5
    keep[..., 0] = True
    return {
        "q": floats(*batch, 40, 16),
        "k": floats(*batch, 16, 50),
        "v": floats(*batch, 50, 12),
        "keep": keep,
        "bias": floats(50),
    }


SCORES = "s = MatMul(q, k)"
SOFTMAX = "p = Softmax<axis = -1>(m) y = MatMul(p, v)"


@pytest.mark.parametrize(
    ("body", "matches"),
    [
        (f"m = MatMul(q, k) {SOFTMAX}", True),
        (f"{SCORES} d = Div(s, three) m = Add(bias, d) {SOFTMAX}", True),
        (f"a = Mul(q, half) b = Mul(k, root2) m = MatMul(a, b) {SOFTMAX}", True),
        (f"{SCORES} w = Where(keep, s, lowest) m = Add(w, bias) {SOFTMAX}", True),
        (f"{SCORES} hide = Not(keep) m = Where(hide, never, s) {SOFTMAX}", True),
        (f"{SCORES} m = Where(keep, s, one) {SOFTMAX}", False),
        (f"{SCORES} a = Add(s, bias) m = Mul(a, half) {SOFTMAX}", False),
        (f"{SCORES} p = Softmax<axis = -2>(s) y = MatMul(p, v)", False),
    ],
)
@pytest.mark.parametrize("batch", [(2, 3), (3,)])
def test_attention(runner, body, matches, batch):
    assert ("Attention" in check(runner, body, attention_feeds(*batch))) == matches


@pytest.mark.parametrize("fill", ["lowest", "never"])
def test_rows_that_are_all_masked(runner, fill):
    feeds = attention_feeds(2, 3)
    feeds["keep"][:, :, 7] = False
    body = f"""{SCORES} mask = Where(keep, zero, {fill}) m = Add(s, mask) p = Softmax<axis = 3>(m)
               bad = IsNaN(p) safe = Where(bad, zero, p) y = MatMul(safe, v)"""
    assert "Attention" in check(runner, body, feeds)


def test_scores_that_are_an_output_are_not_fused(runner):
    operators = check(runner, f"m = MatMul(q, k) {SOFTMAX}", attention_feeds(2, 3), "y, p")
    assert "Attention" not in operators


def test_a_mask_for_each_window(runner):
    body = f"{SCORES} a = Reshape(s, apart) b = Add(a, windows) m = Reshape(b, whole) {SOFTMAX}"
    shapes = {"apart": [2, 2, 3, 40, 50], "whole": [4, 3, 40, 50]}
    operators = check(runner, body, attention_feeds(4, 3), windows=floats(2, 1, 40, 50), **shapes)
    assert operators == {"Attention"}


@pytest.mark.parametrize(
    "transposition",
    [
        "t = Transpose<perm = [0, 1, 3, 2]>(k3)",
        "a = Reshape(k3, stack) b = Transpose<perm = [0, 2, 1]>(a) t = Reshape(b, turned)",
        "a = Reshape(k2, stack) b = Transpose<perm = [0, 2, 1]>(a) t = Reshape(b, turned)",
    ],
)
def test_repeated_heads_are_read_in_place(runner, transposition):
    feeds = {
        "q": floats(2, 6, 40, 16),
        "k": floats(2, 2, 50, 16),
        "v": floats(2, 2, 50, 16, seed=1),
    }
    repeat = "{0}1 = Unsqueeze({0}, axes) {0}2 = Expand({0}1, wide) {0}3 = Reshape({0}2, flat) "
    body = repeat.format("k") + repeat.format("v")
    body += f"{transposition} m = MatMul(q, t) p = Softmax(m) y = MatMul(p, v3)"
    shapes = {"axes": [2], "wide": [2, 2, 3, 50, 16], "flat": [2, 6, 50, 16]}
    shapes |= {"stack": [12, 50, 16], "turned": [2, 6, 16, 50]}
    assert check(runner, body, feeds, **shapes) == {"Attention"}


def test_fused_scores_stay_on_chip(runner):
    signature = "(float[4, 1024, 32] q, float[4, 32, 1024] k, float[4, 1024, 32] v) => (y)"
    model = parse(signature, f"m = MatMul(q, k) {SOFTMAX}")
    fused, plain = runner.report(model)["total"], runner.report(model, "--no-fusion")["total"]
    assert fused["macs"] == plain["macs"] == 2 * 4 * 1024 * 1024 * 32
    assert fused["dram_write_bytes"] == 4 * 1024 * 32 * 4
    assert plain["dram_write_bytes"] >= 4 * 1024 * 1024 * 4
