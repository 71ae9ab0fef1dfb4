"""SMAUG's graph API and HPVM's operations, against NumPy."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import smaug as sg

RANDOM = np.random.default_rng(0)


def values(*dims, dtype=np.float32):
    return RANDOM.uniform(-1, 1, dims).astype(dtype)


def stored(array, layout=sg.NC):
    return sg.Tensor(data_layout=layout, tensor_data=array)


def given(array, layout=sg.NC):
    return sg.input_data(stored(array, layout))


def check(graph, *expected, tolerance=1e-5):
    outputs = sg.Simulator(graph).run(verify=True)
    for output, wanted in zip(outputs, expected, strict=True):
        assert output.shape == wanted.shape
        np.testing.assert_allclose(output, wanted, atol=tolerance * np.abs(wanted * 1.0).max())


def windows(x, size, stride=(1, 1), pads=((0, 0), (0, 0)), fill=0):
    padded = np.pad(x.astype(float), [(0, 0), (0, 0), *pads], constant_values=fill)
    return sliding_window_view(padded, size, (2, 3))[:, :, :: stride[0], :: stride[1]]


def convolve(x, w, stride=(1, 1), pads=((0, 0), (0, 0))):
    return np.einsum("nchwrs,kcrs->nkhw", windows(x, w.shape[2:], stride, pads), w)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    return np.exp(x) / np.exp(x).sum(1, keepdims=True)


@pytest.mark.parametrize(
    ("backend", "dtype", "tolerance"), [("Reference", np.float32, 1e-5), ("SMV", np.float16, 1e-2)]
)
def test_a_model_script_runs_here_and_from_its_files(
    backend, dtype, tolerance, tmp_path, monkeypatch, smaug_command, capsys
):
    image, filters, weights = (
        values(*dims, dtype=dtype) for dims in ((1, 3, 9, 9), (6, 3, 4, 3), (10, 24))
    )
    mean, inverse, gamma, beta = values(4, 1, 6, dtype=dtype)
    with sg.Graph(name="net", backend=backend, mem_policy=sg.AllAcp) as graph:
        x = sg.input_data(sg.Tensor(tensor_data=image))
        x = sg.nn.convolution(
            x,
            sg.Tensor(tensor_data=filters),
            stride=[2, 2],
            padding="same",
            activation="lrelu",
            activation_params={"slope": 0.3},
        )
        x = sg.nn.batch_norm(x, stored(mean), stored(inverse), stored(gamma), stored(beta), "relu")
        x = sg.nn.max_pool(x, pool_size=[3, 3], stride=[2, 2])
        assert (x.shape.layout, x.dims(0)) == (sg.NHWC if backend == "SMV" else sg.NCHW, 1)
        sg.nn.mat_mul(x, stored(weights), name="scores")

    # An even kernel's extra row of padding is on top.
    y = convolve(image, filters, (2, 2), ((2, 1), (1, 1)))
    mean, inverse, gamma, beta = (each.reshape(6, 1, 1) for each in (mean, inverse, gamma, beta))
    y = np.maximum((np.where(y < 0, 0.3 * y, y) - mean) * inverse * gamma + beta, 0)
    y = windows(y, (3, 3), (2, 2)).max((4, 5))
    expected = (y.transpose(0, 2, 3, 1) if backend == "SMV" else y).reshape(1, 24) @ weights.T
    check(graph, expected, tolerance=tolerance)

    monkeypatch.chdir(tmp_path)
    graph.write_graph()
    assert "mem_policy: AllAcp" in (tmp_path / "net_topo.pbtxt").read_text()
    smaug_command("run", "net_topo.pbtxt", "net_params.pb", "--outputs", ".")
    np.testing.assert_array_equal(np.load("output_0.npy"), sg.Simulator(graph).run([image])[0])
    graph.print_summary()
    assert "scores = MatMul" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "params", "function"),
    [
        ("relu", {}, lambda x: np.maximum(x, 0)),
        ("lrelu", {}, lambda x: np.where(x < 0, 0.2 * x, x)),
        ("elu", {"alpha": 0.7}, lambda x: np.where(x < 0, 0.7 * np.expm1(x), x)),
        ("selu", {}, lambda x: 1.0507 * np.where(x < 0, 1.6733 * np.expm1(x), x)),
        ("tanh", {}, np.tanh),
        ("hard_tanh", {"max": 0.25}, lambda x: np.clip(x, -1, 0.25)),
        ("sigmoid", {}, sigmoid),
        ("softmax", {}, softmax),
    ],
)
def test_activations_alone_and_fused(name, params, function):
    x, w = values(3, 20), values(20, 7)
    with sg.Graph() as graph:
        alone = getattr(sg.nn, name)(given(x), **params)
        graph.set_outputs(alone, sg.nn.mat_mul(given(x), stored(w, sg.CN), name, params))
    check(graph, function(x), function(x @ w))


def test_arithmetic_broadcasts():
    a, b = values(4, 5).round(1), values(1, 5).round(1)
    functions = {"add": np.add, "mul": np.multiply}
    functions |= {
        name: getattr(np, name) for name in ("less", "less_equal", "greater", "greater_equal")
    }
    with sg.Graph() as graph:
        x = given(a)
        graph.set_outputs(*(getattr(sg.math, name)(x, stored(b)) for name in functions))
    check(graph, *(function(a, b) for function in functions.values()))


def test_tensors_are_rearranged():
    a, image = values(2, 6), values(1, 2, 3, 4)
    with sg.Graph() as graph:
        x, picture = given(a), given(image, sg.NCHW)
        left, right = sg.tensor.split(x, [2, 4], axis=1)
        stacked = sg.tensor.stack(x, 3, 1)
        assert stacked.shape == ([2, 3, 6], sg.NTC)
        pairs = [
            (sg.tensor.concat([right, left], 1), np.roll(a, -2, 1)),
            (sg.tensor.split(x, 2)[1], a[1:]),
            (sg.tensor.reshape(x, np.array([3, 4]), sg.NC), a.reshape(3, 4)),
            (sg.tensor.reorder(x, sg.CN), a.T),
            (sg.tensor.reorder(stacked, sg.NCT), np.stack([a] * 3, 2)),
            (sg.tensor.unstack(stacked, 1)[2], a),
            (sg.tensor.squeeze(sg.tensor.expand_dims(x, 2), 2), a),
            (sg.tensor.repeat(x, [2, 3]), np.tile(a, (2, 3))),
            (sg.tensor.padding(x, [1, 0, 2, 3]), np.pad(a, [(1, 0), (2, 3)])),
            (
                sg.tensor.flatten(sg.tensor.reorder(picture, sg.NHWC)),
                image.transpose(0, 2, 3, 1).reshape(1, 24),
            ),
        ]
        graph.set_outputs(*(tensor for tensor, _ in pairs))
    check(graph, *(expected for _, expected in pairs))


def lstm(steps, kernel, recurrent):
    hidden = cell = np.zeros((len(steps[0]), recurrent.shape[1]))
    outputs = []
    for x in steps:
        i, f, g, o = np.split(x @ kernel.T + hidden @ recurrent.T, 4, 1)
        cell = sigmoid(f) * cell + sigmoid(i) * np.tanh(g)
        hidden = sigmoid(o) * np.tanh(cell)
        outputs.append(hidden)
    return np.stack(outputs, 1), cell


def test_recurrent_layers():
    x = values(2, 4, 5)
    ahead, back = ([values(12, 5), values(12, 3)] for _ in range(2))
    with sg.Graph() as graph:
        sequence = stored(x, sg.NTC)
        steps, cell = sg.nn.LSTM([stored(w) for w in ahead])(sequence)
        layer = sg.nn.BidirectionalLSTM(*([stored(w) for w in side] for side in (ahead, back)))
        graph.set_outputs(steps[2], cell, *layer(sequence, concat_output=True))
    # Three layers of four steps, each with both products: the state of zeros counts too.
    assert sg.Simulator(graph).report.total["macs"] == 3 * 4 * 2 * 12 * (5 + 3)
    forward, forward_cell = lstm(x.swapaxes(0, 1), *ahead)
    backward, backward_cell = lstm(x.swapaxes(0, 1)[::-1], *back)
    both = np.concatenate([forward, backward], 2)
    check(graph, forward[:, 2], forward_cell, both, forward_cell, backward_cell)


def test_a_recurrent_state_does_not_displace_a_later_input():
    x, offset, weights = values(1, 5), values(1, 3), [values(12, 5), values(12, 3)]
    with sg.Graph() as graph:
        (y,), _ = sg.nn.LSTM([stored(w) for w in weights])([given(x * 0)])
        sg.math.add(y, given(offset * 0))
    expected = lstm([x], *weights)[0][:, 0] + offset
    np.testing.assert_allclose(sg.Simulator(graph).run([x, offset])[0], expected, atol=1e-5)


def test_attention():
    memory, query, alignment = values(2, 5, 8), values(2, 8), values(1, 8)
    encoder, decoder = values(2, 8, 8)
    with sg.Graph() as graph:
        weights = stored(encoder), stored(decoder), stored(alignment)
        sg.nn.BahdanauAttention(stored(memory, sg.NTC), *weights)(given(query))
    scores = np.tanh(memory @ encoder.T + (query @ decoder.T)[:, None]) @ alignment[0]
    check(graph, np.einsum("nt,ntc->nc", softmax(scores), memory))


def test_only_the_branch_that_the_input_takes_is_run_and_timed():
    x, w = values(1, 6), values(6, 6)
    with sg.Graph() as graph:
        holds = sg.math.less(given(np.float32([0]), sg.N), stored(np.float32([1]), sg.N))
        data = given(x)
        (y,) = sg.cond(holds, lambda: sg.nn.mat_mul(data, stored(w)), lambda: data)
        no, yes = sg.switch(y, holds)
        sg.merge([sg.nn.relu(no), sg.nn.tanh(yes)])
    sim = sg.Simulator(graph)
    for level, expected, macs in ((0, np.tanh(x @ w.T), 36), (2, np.maximum(x, 0), 0)):
        np.testing.assert_allclose(sim.run([np.float32([level])])[0], expected, atol=1e-5)
        assert sim.report.total["macs"] == macs


def test_the_first_output_is_the_deepest_and_names_get_suffixes():
    a = values(1, 4)
    with sg.Graph() as graph:
        x = given(a)
        sg.nn.tanh(sg.nn.relu(x))
        sg.nn.relu(x)
    assert [node.name for node in graph.get_nodes()] == ["relu", "tanh", "relu_1"]
    check(graph, np.tanh(np.maximum(a, 0)), np.maximum(a, 0))


def test_any_operator_can_be_added():
    a = values(3, 9)
    with sg.Graph() as graph:
        x = given(a)
        best, places = sg.op("TopK", x, k=2)
        codes = sg.op("Quantize", x, result_type="int8", quantization=sg.Quantization(1 / 64, 3))
        graph.set_outputs(best, places, codes, sg.op("ReduceSum", x, axes=[1], keepdims=False))
    assert "keepdims" in sg.operators()["ReduceSum"]
    check(graph, -np.sort(-a)[:, :2], np.argsort(-a)[:, :2], np.round(a * 64) + 3, a.sum(1))


def test_a_tensor_without_values_can_only_be_timed():
    with sg.Graph(backend="SMV") as graph:
        sg.nn.mat_mul(sg.Tensor([4, 32], data_layout=sg.NC), sg.Tensor([8, 32], "w", sg.NC))
    sim = sg.Simulator(graph)
    assert (sim.report.total["macs"], sim.report.total["dram_write_bytes"]) == (
        4 * 32 * 8,
        4 * 8 * 2,
    )
    with pytest.raises(sg.InputError, match="'w' has no values"):
        sim.run()


def test_mistakes_are_named_where_they_are_made():
    with pytest.raises(sg.InputError, match=r"with smaug\.Graph"):
        sg.nn.relu(stored(values(1, 4)))
    with sg.Graph("first"):
        x = given(values(1, 4))
        with pytest.raises(sg.InputError, match="dense"):
            sg.nn.mat_mul(x, stored(values(3, 5)), name="dense")
        with pytest.raises(sg.InputError, match="Gelu"):
            sg.op("Gelo", x)
        with pytest.raises(sg.InputError, match="no parameter 'slop'"):
            sg.nn.mat_mul(x, stored(values(3, 4)), "lrelu", {"slop": 1})
    with sg.Graph() as graph:
        with pytest.raises(sg.InputError, match="'first'"):
            sg.nn.relu(x)
        sg.math.add(stored(values(1, 4)), stored(values(1, 4)))
    with pytest.warns(UserWarning, match="input_data"):
        graph.model()


def test_hpvm_s_thirteen_operations(tmp_path):
    a, filters, grouped, dense = (
        values(2, 4, 6, 7),
        values(5, 4, 3, 3),
        values(4, 2, 3, 3),
        values(1, 1, 168, 3),
    )
    gamma, beta, mean, variance = np.abs(values(4, 1, 4, 1, 1))
    filters.tofile(tmp_path / "filters.bin")
    pads = ((1, 1), (0, 0))

    def pooled(reduce):
        return reduce(windows(a, (3, 2), (2, 1), pads, np.nan), (4, 5))

    hpvm = sg.hpvm
    with sg.Graph() as graph:
        x = given(a, sg.NCHW)
        norm = (stored(each, sg.NCHW) for each in (gamma, beta, mean, variance))
        pairs = [
            (hpvm.add(x, stored(beta, sg.NCHW)), a + beta),
            (
                hpvm.mul(x, stored(dense, sg.NCHW)),
                (a.reshape(2, -1) @ dense[0, 0])[..., None, None],
            ),
            (hpvm.relu(x), np.maximum(a, 0)),
            (hpvm.clipped_relu(x, max=0.5), np.clip(a, 0, 0.5)),
            (hpvm.tanh(x), np.tanh(a)),
            (hpvm.sigmoid(x), sigmoid(a)),
            (hpvm.softmax(x), softmax(a)),
            (
                hpvm.convolution(
                    x, hpvm.read_weights(tmp_path / "filters.bin", filters.shape), (1, 0), (2, 1)
                ),
                convolve(a, filters, (2, 1), pads),
            ),
            (
                hpvm.group_convolution(x, stored(grouped, sg.NCHW)),
                np.concatenate(
                    [convolve(a[:, :2], grouped[:2]), convolve(a[:, 2:], grouped[2:])], 1
                ),
            ),
            (hpvm.batch_norm(x, *norm), beta + gamma * (a - mean) / np.sqrt(variance + 1e-3)),
            (hpvm.pool_max(x, (3, 2), (1, 0), (2, 1)), pooled(np.nanmax)),
            (hpvm.pool_min(x, (3, 2), (1, 0), (2, 1)), pooled(np.nanmin)),
            (hpvm.pool_mean(x, (3, 2), (1, 0), (2, 1)), pooled(np.nanmean)),
        ]
        graph.set_outputs(*(tensor for tensor, _ in pairs))
    check(graph, *(expected for _, expected in pairs))
