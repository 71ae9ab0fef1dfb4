"""How ONNX files are read: their weights, dimensions and structure, and their faults."""

import random
import subprocess

import numpy as np
import onnx
import pytest
from conftest import SMAUG
from onnx import TensorProto, helper
from onnx_support import assert_close, floats, parse

X, W = floats(4, 32), floats(32, 24)
VECTORS = "(float[4] x) => (y)"


def dense(inputs="float[4, 32] x"):
    return parse(f"({inputs}) => (y)", "[product] p = MatMul(x, w) [bend] y = Relu(p)", w=W)


def with_external_weights(folder, location="weights.bin", offset=0):
    model = dense()
    weights = model.graph.initializer[0]
    onnx.external_data_helper.set_external_data(weights, location, offset, W.nbytes)
    weights.ClearField("raw_data")
    folder.mkdir(exist_ok=True)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return folder / "model.onnx"


@pytest.mark.parametrize("offset", [0, 3, 4096])
def test_external_weights(runner, tmp_path, offset):
    path = with_external_weights(tmp_path, "data/weights.bin", offset)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/weights.bin").write_bytes(bytes(offset) + W.tobytes())
    assert_close(runner.outputs(path, {"x": X})[0], np.maximum(X @ W, 0))


def test_model_and_weights_may_both_be_links_as_in_a_hub_cache(runner, tmp_path):
    blob = with_external_weights(tmp_path / "blobs")
    (tmp_path / "blobs/1234").write_bytes(W.tobytes())
    (tmp_path / "snapshot").mkdir()
    (tmp_path / "snapshot/model.onnx").symlink_to(blob)
    (tmp_path / "snapshot/weights.bin").symlink_to("../blobs/1234")
    output = runner.outputs(tmp_path / "snapshot/model.onnx", {"x": X})[0]
    assert_close(output, np.maximum(X @ W, 0))


@pytest.mark.parametrize("location", ["../w.bin", "a/../../w.bin", "{}/w.bin", "link", "up/w.bin"])
def test_weights_outside_the_folder_are_refused(runner, tmp_path, location):
    (tmp_path / "w.bin").write_bytes(W.tobytes())
    path = with_external_weights(tmp_path / "model", location.format(tmp_path))
    (tmp_path / "model/link").symlink_to(tmp_path / "w.bin")
    (tmp_path / "model/up").symlink_to(tmp_path)
    assert "outside the model's folder" in runner.refusal(path)


def test_truncated_external_weights_are_refused(runner, tmp_path):
    (tmp_path / "weights.bin").write_bytes(W.tobytes()[:-1])
    assert "truncated" in runner.refusal(with_external_weights(tmp_path))


def test_missing_weights_are_timed_but_give_no_values(runner, tmp_path):
    stripped = dense()
    stripped.graph.initializer[0].ClearField("raw_data")
    expected = runner.report(dense())["total"]
    for model in [stripped, with_external_weights(tmp_path / "external")]:
        assert runner.report(model)["total"] == expected
        message = runner.refusal(model, "--verify")
        assert "'w'" in message and "missing" in message


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("count", [5, 2001])
@pytest.mark.parametrize(
    "name",
    [
        *("FLOAT", "DOUBLE", "FLOAT16", "BFLOAT16", "BOOL"),
        *("INT4", "INT8", "UINT16", "UINT32", "INT64", "UINT64"),
    ],
)
def test_every_encoding_of_a_tensor(runner, name, count, raw):
    code = getattr(TensorProto, name)
    values = np.arange(count) % 11 - (0 if name.startswith("U") else 3)
    values = values.astype(helper.tensor_dtype_to_np_dtype(code))
    model = parse("() => (y)", "y = Cast<to = 1>(w)")
    model.graph.initializer.append(
        onnx.numpy_helper.from_array(values, "w")
        if raw
        else helper.make_tensor("w", code, [count], values)
    )
    np.testing.assert_array_equal(runner.outputs(model, {})[0], values.astype(np.float32))


def test_symbolic_dimensions(runner):
    model = dense("float[batch, 32] x")
    assert runner.report(model, "--dim", "batch=7")["total"]["macs"] == 7 * 32 * 24
    runner.compare(model, {"x": X})
    assert "--dim batch=N" in runner.refusal(model)
    assert "batch" in runner.refusal(model, "--dim", "bacth=1")
    assert "4x32" in runner.refusal(model, "--dim", "batch=5", *runner.inputs({"x": X}))


@pytest.mark.parametrize(
    ("symbol", "setting", "rows"), [("", "x:0=3", 3), ("past + 1", "past=3", 4)]
)
def test_unnamed_and_summed_dimensions(runner, symbol, setting, rows):
    model = dense()
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = symbol
    assert runner.report(model, "--dim", setting)["total"]["macs"] == rows * 32 * 24


def test_shape_arithmetic_costs_nothing(runner):
    body = """s = Shape(x) rows = Gather(s, zero) half = Div(rows, two) h = Unsqueeze(half, axes)
              shape = Concat<axis = 0>(h, rest) r = Reshape(x, shape) [bend] y = Relu(r)"""
    model = parse("(float[n, 32] x) => (y)", body, zero=0, two=2, axes=[0], rest=[-1])
    runner.compare(model, {"x": X})
    total = runner.report(model, "--dim", "n=4")["total"]
    assert total["dram_read_bytes"] == total["dram_write_bytes"] == X.nbytes


def test_gathering_a_fixed_position_is_a_view(runner):
    model = parse("(float[4, 32] x) => (y)", "row = Gather(x, last) y = Neg(row)", last=-1)
    runner.compare(model, {"x": X})
    assert [layer["op"] for layer in runner.report(model)["layers"]] == ["Neg"]


def test_a_shape_that_is_an_input_must_be_given(runner):
    model = parse("(float[4, 32] x, int64[2] shape) => (y)", "y = Reshape(x, shape)")
    assert "input 'shape'" in runner.refusal(model)
    runner.compare(model, {"x": X, "shape": np.array([16, 8])})


def test_unsorted_nodes(runner):
    model = parse(VECTORS, "y = Sub(b, a) b = Exp(a) a = Neg(x)")
    assert_close(runner.outputs(model, {"x": X[0, :4]})[0], np.exp(-X[0, :4]) + X[0, :4])


BRANCH = """y = If(c) <then_branch = yes () => (float[4, 24] a) { a = MatMul(x, w) },
                       else_branch = no () => (float[4, 24] b) { b = Slice(x, from, to, axes) }>"""
BRANCH_CONSTANTS = {"w": W, "from": [0], "to": [24], "axes": [1]}


@pytest.mark.parametrize("sign", [1, -1])
def test_a_branch_on_data_times_only_the_side_taken(runner, sign):
    body = f"{BRANCH} s = ReduceSum<keepdims = 0>(x) c = Greater(s, zero)"
    model = parse("(float[4, 32] x) => (y)", body, zero=np.float32(0), **BRANCH_CONSTANTS)
    feeds = {"x": sign * abs(X)}
    assert_close(runner.outputs(model, feeds)[0], abs(X) @ W if sign > 0 else -abs(X[:, :24]))
    assert runner.report(model, *runner.inputs(feeds))["total"]["macs"] == (sign > 0) * 4 * 32 * 24


def test_a_branch_on_a_shape_ignores_the_other_side(runner):
    # The product would not fit 30 columns.
    body = f"s = Shape<start = 1>(x) c = Equal(s, wanted) {BRANCH}"
    model = parse("(float[4, n] x) => (y)", body, wanted=[32], **BRANCH_CONSTANTS)
    np.testing.assert_array_equal(runner.outputs(model, {"x": X[:, :30]})[0], X[:, :24])


def test_loops_are_unrolled(runner):
    body = """y, all = Loop(count, "", x) <body = step (int64 i, bool go, float[4] v)
                  => (bool on, float[4] next, float[4] seen) {
                on = Identity(go) f = Cast<to = 1>(i) s = Mul(v, x) next = Add(s, f) seen = Neg(v)
              }>"""
    runner.compare(parse("(float[4] x) => (y, all)", body, count=3), {"x": X[0, :4]})


def choice(result, condition, yes, no):
    """An If, whose branches `yes` and `no` call their result $."""
    sides = (
        f"{side}_branch = g () => ($) {{ {body} }}".replace("$", f"{result}_{side}")
        for side, body in [("then", yes), ("else", no)]
    )
    return f"{result} = If({condition}) <{', '.join(sides)}>"


def test_a_condition_may_fail_on_a_branch_that_is_not_taken(runner):
    inner = "v = Gather(x, i) p = Greater(v, zero) " + choice("z", "p", "$ = Abs(x)", "$ = Exp(x)")
    body = "c = Less(i, n) " + choice("y", "c", inner + " $ = Relu(z)", "$ = Neg(x)")
    model = parse("(float[4] x, int64 i) => (y)", body, zero=np.float32(0), n=5)
    x = np.float32([1, -2, 3, -4])
    for i in [0, 1, 5]:
        runner.compare(model, {"x": x, "i": np.array(i)})
    message = runner.refusal(model, *runner.inputs({"x": x, "i": np.array(4)}))
    assert "choosing the branch" in message and "index 4" in message


@pytest.mark.parametrize("first", [0.1, 0.7, 30])
def test_a_loop_whose_end_depends_on_branches(runner, first):
    step = "big = Greater(v, one) " + choice("w", "big", "$ = Add(v, three)", "$ = Mul(v, three)")
    body = f"""y, all = Loop("", go, x) <body = step (int64 i, bool c, float v) => (on, w, seen) {{
                   {step} on = Less(w, end) seen = Neg(v) }}>"""
    numbers = {"one": np.float32(1), "three": np.float32(3), "end": np.float32(20)}
    model = parse("(float x) => (y, all)", body, go=True, **numbers)
    runner.compare(model, {"x": np.array(first, np.float32)})


def test_each_condition_goes_on_from_the_values_of_the_last(runner):
    body = """y = Loop("", go, x) <body = step (i, c, v) => (on, w) {
                  w = Add(v, one) on = Less(w, end) }>"""
    model = parse("(int64 x) => (y)", body, go=True, one=1, end=500)
    assert runner.outputs(model, {"x": np.array(-3)}) == [500]


def test_a_loop_may_break_before_its_count(runner):
    stop = choice("on", "more", "$ = Identity(c)", "$ = Not(c)")
    body = f"""y = Loop(count, go, x) <body = step (i, c, v) => (on, w) {{
                   w = Add(v, x) more = Less(i, last) {stop} }}>"""
    [y] = runner.outputs(parse(VECTORS, body, count=2**62, go=True, last=4), {"x": X[0, :4]})
    assert_close(y, 6 * X[0, :4])  # Iterations 0 to 4 each add x.


@pytest.mark.parametrize(
    ("count", "cause"), [(2**62, "repeats more than 16384"), (16000, "more than 1000000 nodes")]
)
def test_a_loop_is_refused_long_before_it_meets_a_limit(runner, count, cause):
    """The table ends in iteration 1,000, so to get that far would give another message."""
    chain = " ".join(f"v{n + 1} = Identity(v{n})" for n in range(100))
    body = f"""y = Loop(count, go, x) <body = step (i, c, v0) => (on, v100) {{
                   on = Cast<to = 9>(c) entry = Gather(table, i) {chain} }}>"""
    model = parse(VECTORS, body, count=count, go=True, table=floats(1000))
    assert cause in runner.refusal(model)


def test_sequences_are_resolved(runner):
    body = """rows = SplitToSequence<keepdims = 0>(x) last = SequenceAt(rows, end) n = Neg(last)
              fewer = SequenceErase(rows, one) more = SequenceInsert(fewer, n, one)
              y = ConcatFromSequence<axis = 1, new_axis = 1>(more)"""
    [y] = runner.outputs(parse("(float[4, 32] x) => (y)", body, one=1, end=-1), {"x": X})
    np.testing.assert_array_equal(y, np.stack([X[0], -X[3], X[2], X[3]], axis=1))


def function(name, text, opset=21):
    return f'<domain: "local", opset_import: ["": {opset}, "local": 1]> {name} {text}'


def test_functions_with_attributes_and_defaults(runner):
    functions = function(
        "Inner", "<slope: float = 0.5> (a) => (b) { b = LeakyRelu<alpha: float = @slope>(a) }"
    ) + function(
        "Outer",
        "<s> (a) => (c) { b = local.Inner<slope: float = @s>(a) n = Neg(b) c = local.Inner(n) }",
    )
    model = parse(VECTORS, "y = local.Outer<s = 0.25>(x)", functions=functions)
    x = np.array([-8, -4, 2, 4], np.float32)
    np.testing.assert_array_equal(runner.outputs(model, {"x": x})[0], [2, 1, -1, -2])


def doubling_functions(levels):
    calls = "(a) => (c) {{ b = local.F{0}(a) c = local.F{0}(b) }}"
    return function("F0", "(a) => (b) { b = Neg(a) }") + "".join(
        function(f"F{i + 1}", calls.format(i)) for i in range(levels)
    )


def wrong_size():
    model = dense()
    model.graph.initializer[0].dims[0] = 33
    return model


FAULTS = {
    "cycle": (parse(VECTORS, "[first] a = Add(x, y) y = Neg(a)"), "cycle through node 'first'"),
    "undefined": (parse(VECTORS, "y = Add(x, ghost)"), "'ghost' is not defined"),
    "no result": (parse(VECTORS, "z = Neg(x)"), "'y' is not defined"),
    "twice": (parse(VECTORS, "y = Neg(x) y = Abs(x)"), "'y' a second time"),
    "operators": (
        parse(VECTORS, "[p] a = Frob(x) [q] b = Det(a) [r] c = Frob(b) [s] y = local.Nix(c)"),
        "operators: Det (node 'q'), Frob (node 'p'), local.Nix (node 's')",
    ),
    "attribute": (
        parse(VECTORS, "[n] y = Elu<alhpa = 1.0>(x)"),
        "'n' (Elu): the attribute 'alhpa'",
    ),
    "shapes": (dense("float[4, 31] x"), "node 'product' (MatMul)"),
    "size": (wrong_size(), "tensor 'w': it has 3072 bytes, but fp32[33x24] takes 3168"),
    "output": (parse("(float[4] x) => (int32[4] y)", "y = Neg(x)"), "'y' is declared as int32"),
    "type": (parse("(string[4] x) => (y)", "y = Identity(x)"), "string is not supported"),
    "sequence": (parse(VECTORS, "s = SplitToSequence(x) y = Neg(s)"), "found a sequence"),
    "opset": (parse(VECTORS, "y = Neg(x)", opset=6), "opset 6"),
    "huge": (parse("(float[4294967296, 4294967296] x) => (y)", "y = Neg(x)"), "4294967296"),
    "recursion": (
        parse(VECTORS, "y = local.F(x)", functions=function("F", "(a) => (b) { b = local.F(a) }")),
        "recurse",
    ),
    "expansion": (
        parse(VECTORS, "y = local.F40(x)", functions=doubling_functions(40)),
        "more than 1000000 nodes",
    ),
    "endless": (
        parse(VECTORS, 'y = Loop("", "", x) <body = b (i, c, v) => (c, v) {}>'),
        "repeats more than",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_faults_are_named(runner, fault):
    model, cause = FAULTS[fault]
    message = runner.refusal(model)
    assert cause in message and "model.onnx" in message


def test_missing_truncated_and_foreign_files(runner, tmp_path):
    path = tmp_path / "broken.onnx"
    assert "broken.onnx" in runner.refusal(path)
    whole = dense().SerializeToString()
    for contents in [b"", whole[:2], whole[:100], whole[:-2000], b"version https://git-lfs\n"]:
        path.write_bytes(contents)
        message = runner.refusal(path)
        assert "broken.onnx" in message and "not an ONNX model" in message


def test_damaged_files_never_crash(tmp_path):
    body = """c = Conv<pads = [1, 1, 1, 1], strides = [2, 2]>(x, w) r = Reshape(c, shape)
              p = MaxPool<kernel_shape = [2]>(r) y = Transpose<perm = [2, 0, 1]>(p)"""
    model = parse("(float[1, 2, 6, 6] x) => (y)", body, w=floats(2, 2, 1, 1), shape=[1, 2, -1])
    generator, statuses = random.Random(0), set()
    for _ in range(150):
        damaged = bytearray(model.SerializeToString())
        damaged[generator.randrange(len(damaged))] = generator.choice([0, 1, 2, 7, 127, 255])
        (tmp_path / "m.onnx").write_bytes(damaged)
        command = [SMAUG, "run", tmp_path / "m.onnx"]
        statuses.add(subprocess.run(command, capture_output=True, timeout=20).returncode)
    assert statuses == {0, 2}
