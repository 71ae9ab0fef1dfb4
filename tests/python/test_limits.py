"""What passes a limit of docs/limits.md is refused by name, before any long work starts."""

import os
import resource

import numpy as np
import onnx
import pytest
from onnx_support import parse
from test_scalesim import config
from test_tflite_reader import load

MACHINE_BYTES = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


@pytest.fixture
def run(smaug_command, tmp_path):
    """Runs a topology's text or an ONNX model, and returns what it says on standard error."""

    def run_model(model, *options, status=2):
        (tmp_path / "model").mkdir(exist_ok=True)
        if isinstance(model, str):
            (path := tmp_path / "model/m.pbtxt").write_text("format: 1 " + model)
        else:
            onnx.save(model, path := tmp_path / "model/m.onnx")
        return smaug_command("run", path, *options, status=status, timeout=60).stderr

    return run_model


@pytest.fixture
def refusal(smaug_command, tmp_path):
    """Why a file is refused, by a command that has no room to parse a million nodes."""

    def spare_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (2**27, 2**27))

    def refuse(name, contents, size=None):
        (path := tmp_path / name).write_bytes(contents)
        os.truncate(path, size or len(contents))
        message = smaug_command("run", path, status=2, preexec_fn=spare_memory).stderr
        path.unlink()
        assert name in message
        return message

    return refuse


def node(op, *shapes, settings="", dtype="fp32"):
    """A topology of one node, with an input of each shape."""
    names = [f"x{i}" for i in range(len(shapes))]
    inputs = (f'inputs {{ name: "x{i}" dims: {s} dtype: "{dtype}" }}' for i, s in enumerate(shapes))
    return f'{" ".join(inputs)} nodes {{ name: "y" type: "{op}" parents: {names} {settings} }}'


def test_rank_and_size(run):
    run(node("Relu", [1] * 12), status=0)
    assert "13 dimensions; the limit is 12" in run(node("Relu", [1] * 13))
    assert "limit of 2^48 elements" in run(node("Relu", [2**32, 2**32]))
    assert "limit of 2^52 steps" in run(node("MatMul", [2**20, 2**20], [2**20, 2**20]))


def test_counts_of_cycles(run):
    crawl = ["--set=dram.gbps=0.001", "--set=clock_mhz=20000", "--set=scratchpads.main.size=1TiB"]
    assert "the limit is 2^56" in run(node("Relu", [2**46]), *crawl)
    many_calls = ["--set=call_cycles=1000000", "--set=scratchpads.main.size=256"]
    assert "limit of 2^60" in run(node("MatMul", [2**17, 2**17], [2**17, 2**17]), *many_calls)


OVER = 1_000_001
TOO_MANY = {
    "lines.pbtxt": b"format: 1\n" + b"nodes { weights {} }\n" * OVER,
    "list.pbtxt": b"name: '{' nodes # <\r: [" + b"<>," * (OVER - 1) + b"{}]",
    "binary.pb": b"\x12\x00" * OVER,
    "table.csv": b"a,1,1,1\n" * OVER,
}


@pytest.mark.parametrize("name", TOO_MANY)
def test_nodes_are_counted_before_they_are_parsed(refusal, name):
    assert "has more than 1000000" in refusal(name, TOO_MANY[name])


def test_only_nodes_count_as_nodes(run, refusal):
    many = "nodes {}" * OVER
    run(f'# {many}\nname: "\\"{many}" ' + node("Relu", [1]), "--json=/dev/null", status=0)
    at_the_limit = b"novelty {} nodes { nodes {} }" + b"nodes {}" * (OVER - 2) + b"outputs {}"
    assert "unknown key 'novelty'" in refusal("a.pbtxt", at_the_limit)


def test_layers_of_a_depthwise_row_count(smaug_command, tmp_path):
    (tmp_path / "a.cfg").write_text(config())
    # Simulating the first row would refuse it for another reason.
    (tmp_path / "a.csv").write_text("a,1e12,1e12,1,1,1,1,1\nDP,8,8,3,3,1000000,1,1\n")
    done = smaug_command("scalesim", "-c", "a.cfg", "-t", "a.csv", status=2, cwd=tmp_path)
    assert "line 2: there are over 1000000 layers" in done.stderr


def test_nests_and_recurrent_steps(smaug_command):
    def refusal_of(steps, layers=1):
        sizes = [f"--dim=steps={steps}", f"--dim=layers={layers}"]
        return smaug_command("run", "lstm", *sizes, status=2, timeout=60).stderr

    assert "65537 steps are more than the limit of 65536" in refusal_of(65537)
    assert "limit of 1000000 loop nests" in refusal_of(65536)
    assert "limit of 1000000 loop nests" in refusal_of(1000, layers=10_000)


def test_steps_of_a_tflite_lstm(refusal):
    model = load("lstm_8x8_16_basic")
    time = 0 if model.graph.operators[0].builtinOptions.timeMajor else 1
    x = model.graph.tensors[model.graph.inputs[0]]
    x.shape = [4097 if dim == time else size for dim, size in enumerate(x.shape)]
    x.shapeSignature = None
    assert "4097 steps are more than the limit of 4096" in refusal("a.tflite", model.to_bytes())


def test_nesting_of_binary_protobufs(run):
    model = parse("(float[1] x) => (y)", "y = Neg(x)")
    graph = model.graph
    for _ in range(34):  # of three messages each
        graph = graph.node.add().attribute.add().g
    graph.name = "g" * 2000
    assert "nested more than 100 deep" in run(model)


def test_sizes_of_files(refusal):
    assert "at most 2 GiB" in refusal("a.pbtxt", b"", size=2**31)
    assert "at most 2 GiB" in refusal("a.onnx", b"", size=2**31)
    assert "from 1 to 2^40" in refusal("a.csv", b"a,1,1,%d" % (2**40 + 1))


def test_a_stream_is_read_to_its_end_or_the_limit(smaug_command):
    text = "format: 1" + " " * 300_000 + node("Relu", [1])
    smaug_command("run", "/dev/stdin", input=text)
    assert "at most 2 GiB" in smaug_command("run", "/dev/zero", status=2).stderr


def test_sizes_of_operators(run):
    pool = node("MaxPool", [1, 1, 2**30 + 1], settings="kernel_shape: 2")
    assert "expected 1 to 1073741824" in run(pool)
    split = "s = SplitToSequence(x) y = ConcatFromSequence<axis = 0>(s)"
    assert "4097" in run(parse("(float[4097] x) => (y)", split))
    resize = 'y = Resize<mode = "linear", antialias = 1>(x, "", "", sizes)'
    shrunk = parse("(float[1, 1, 4096, 1] x) => (y)", resize, sizes=np.array([1, 1, 2, 1]))
    assert "at most 1024" in run(shrunk)


def test_hardware_and_sweeps(smaug_command, run, tmp_path):
    relu = node("Relu", [1])
    assert "from 1 to 1024" in run(relu, "--set=cores=1025")
    assert f"from 1 to {2**40}" in run(relu, "--set=scratchpads.main.size=2TiB")
    pad = 'scratchpads {{ name: "p{}" size: 1KiB inputs: true weights: true outputs: true }}'
    (tmp_path / "hw").write_text("\n".join(map(pad.format, range(5))))
    assert "5 scratchpads" in run(relu, "--hw", tmp_path / "hw")
    grid = ["--vary=array.rows=1:1000", "--vary=array.cols=1:1000", "--vary=cores=1:101"]
    done = smaug_command("sweep", "lenet5", *grid, "--out", tmp_path / "a.csv", status=2)
    assert "more than 100000000 designs" in done.stderr


@pytest.mark.parametrize("backend", ["scratchpad", "reference"])
def test_tensors_that_fit_in_memory_only_one_by_one(run, tmp_path, backend):
    elements = int(0.4 * MACHINE_BYTES) // 4
    model = node("Add", [elements], [elements])
    refusal = run(model, "--outputs", tmp_path / "out", "--backend", backend)
    assert f"computing values needs {3 * 4 * elements / 1e6:.0f} MB at once" in refusal


def test_states_count_together_before_any_gets_memory(refusal):
    states = [f'states {{ name: "s{n}" dims: {n} next {{ node: "s{n}" }} }}' for n in (2**28, 1)]
    text = " ".join(["format: 1", *states, node("Relu", [1])])
    assert "limit of 2^28 elements" in refusal("a.pbtxt", text.encode())


def test_shape_that_takes_long_to_compute(run):
    body = """ones = ConstantOfShape<value = int64[1] {1}>(count)
              shape = ReduceMax(ones)
              y = Reshape(x, shape)"""
    signature = "(float[1, 1] x) => (float[1] y)"
    run(parse(signature, body, count=np.array([1000])), status=0)
    assert "limit of 2^28 steps" in run(parse(signature, body, count=np.array([2**30])))


@pytest.mark.parametrize("location", ["../w.bin", "{folder}/w.bin", "link", "up/w.bin"])
def test_topology_reads_no_file_outside_its_folder(run, tmp_path, location):
    model = 'constants {{ name: "w" dims: 1 file: "{}" }} outputs {{ node: "w" }}'
    (tmp_path / "model/sub").mkdir(parents=True)
    for folder in (tmp_path, tmp_path / "model/sub"):
        (folder / "w.bin").write_bytes(bytes(4))
    (tmp_path / "model/link").symlink_to(tmp_path / "w.bin")
    (tmp_path / "model/up").symlink_to(tmp_path)
    run(model.format("sub/w.bin"), status=0)
    assert "outside the model's folder" in run(model.format(location.format(folder=tmp_path)))


def test_huge_window_is_planned(run):
    """Its tiles differ from each other, and are too many to be costed one by one."""
    pool = "kernel_shape: 536870912 pads: [268435456, 268435456] strides: 134217728"
    run(node("MaxPool", [1, 1, 2**30], settings=pool), status=0)


def test_too_many_tiles_in_the_padding(run):
    """2^46 results, of which a tile holds under 2^18. Every tile's windows reach the padding."""
    model = node("ConvTranspose", [1, 1, 3, 3], [1, 1, 2, 2], settings=f"dilations: {[2**23] * 2}")
    assert "limit of 2^28 commands" in run(model)


def test_trace_of_too_many_commands(run, tmp_path):
    model = node("MatMul", [2**17, 2**17], [2**17, 2**17])
    run(model, "--hw=smv", status=0)
    assert "limit of 2^28 commands" in run(model, "--hw=smv", "--trace", tmp_path / "trace.json")
