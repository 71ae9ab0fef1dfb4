"""SMAUG's files, the extended format, and what is refused in both."""

import csv
import json
import random
import re
import subprocess

import numpy as np
import pytest
from conftest import ROOT, SMAUG
from google.protobuf import text_format
from topology_schema import message, pack_halves, read_topology

FIXTURES = ROOT / "tests/data/smaug"
TINY = ROOT / "experiments/topologies/tiny.pbtxt"
TOLERANCES = dict(list(csv.reader((FIXTURES / "index.csv").read_text().splitlines()))[1:])
ZOO = ["bidi_lstm", "cnn10", "elu16", "elu24", "lenet5", "lstm", "minerva", "resnet50", "vgg"]
SMV_4KIB = [f"--set=scratchpads.{name}.size=4KiB" for name in ("input", "weight", "output")]
HARDWARE = {
    "smv": ["--hw=smv"],
    "edge": ["--hw=edge"],
    "smv-4KiB": ["--hw=smv", *SMV_4KIB],
    "edge-4KiB": ["--set=scratchpads.main.size=4KiB"],
}


@pytest.fixture
def outputs(smaug_command, tmp_path):
    """Runs a model, and returns its outputs."""

    def run(*arguments):
        folder = tmp_path / f"outputs{len(list(tmp_path.iterdir()))}"
        smaug_command("run", *arguments, "--outputs", folder)
        return [np.load(folder / f"output_{i}.npy") for i in range(len(list(folder.iterdir())))]

    return run


@pytest.fixture
def saved(tmp_path):
    """Writes text, bytes or a message to a file."""

    def save(contents, name="topo.pbtxt"):
        if not isinstance(contents, str | bytes):
            as_text = name.endswith("txt")
            contents = str(contents) if as_text else contents.SerializeToString()
        path = tmp_path / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    return save


def files_of(case):
    return FIXTURES / case / "topo.pbtxt", FIXTURES / case / "params.pb"


def params_of(case):
    return message("TensorDataArray").FromString(files_of(case)[1].read_bytes())


def assert_matches_smaug(output, case, folder=None):
    expected = np.load((folder or FIXTURES / case) / "expected.npy").astype(float)
    assert output.shape == expected.shape
    assert np.abs(output - expected).max() <= float(TOLERANCES[case]) * np.abs(expected).max()


@pytest.mark.parametrize("hardware", HARDWARE)
@pytest.mark.parametrize("case", TOLERANCES)
def test_case_matches_smaug(outputs, outside_data, case, hardware):
    folder = FIXTURES / case if (FIXTURES / case).exists() else outside_data(f"cases/smaug/{case}")
    results = outputs(folder / "topo.pbtxt", folder / "params.pb", *HARDWARE[hardware])
    assert_matches_smaug(results[0], case, folder)


@pytest.mark.parametrize("network", ZOO)
def test_zoo_is_timed_without_parameters(smaug_command, outside_data, network):
    path = outside_data(f"cases/smaug-zoo/{network}/topo.pbtxt")
    total = json.loads(smaug_command("run", path, "--hw=smv", "--json=-").stdout)["total"]
    # Each output of a convolution (1) or inner product (5) takes one row of the weights.
    macs = sum(
        int(np.prod(node.output_tensors[0].shape.dims))
        * int(np.prod(node.input_tensors[1].shape.dims[1:]))
        for node in read_topology(path).nodes
        if node.op in (1, 5)
    )
    assert total["macs"] == macs
    assert total["cycles"] >= macs / 256


def test_binary_topology_in_any_order(outputs, saved):
    topology, params = files_of("smv_attention")
    graph = read_topology(topology)
    graph.nodes.reverse()
    assert_matches_smaug(outputs(saved(graph, "topo.pb"), params)[0], "smv_attention")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_text_as_editors_save_it(outputs, saved, encoding):
    topology, params = files_of("ref_mlp")
    text = topology.read_text().replace("\n", "\r\n").encode(encoding)
    assert_matches_smaug(outputs(saved(text, "TOPO.PBTXT"), params)[0], "ref_mlp")


def test_shapes_may_be_left_out_of_smaugs_nodes(outputs, saved):
    topology, params = files_of("smv_conv_padding")
    graph = read_topology(topology)
    for node in [node for node in graph.nodes if node.parents]:
        for field in ("input_tensors", "output_tensors", "src_tensors_indices"):
            node.ClearField(field)
    assert_matches_smaug(outputs(saved(graph), params)[0], "smv_conv_padding")


def test_any_operator_can_follow_smaugs_nodes(outputs, saved):
    topology, params = files_of("ref_mlp")
    last = read_topology(topology).nodes[-1].name
    text = topology.read_text() + f'nodes {{ name: "minus" type: "Neg" parents: "{last}" }}'
    assert_matches_smaug(-outputs(saved(text), params)[0], "ref_mlp")


def test_lists_in_pieces_are_read(outputs, saved):
    pieces = message("TensorDataArray")
    joined = b""
    for entry in params_of("smv_mlp_unaligned").data_array:
        head = pieces.data_array.add(name=entry.name, half_data=entry.half_data[:3])
        tail = pieces.data_array.add(half_data=entry.half_data[3:])
        body = head.SerializeToString() + tail.SerializeToString()
        # A name is framed as an entry is: field 1, a length and the bytes.
        framed = message("GraphProto")
        framed.name = "x" * len(body)
        joined += framed.SerializeToString()[: -len(body)] + body
    result = outputs(files_of("smv_mlp_unaligned")[0], saved(joined, "params.pb"))
    assert_matches_smaug(result[0], "smv_mlp_unaligned")


def data_node(name, dims, layout="NC", kind="Float32"):
    shape = f"shape {{ dims: {dims} layout: {layout} }}"
    return f"""nodes {{ name: "{name}" op: Data
        input_tensors {{ name: "{name}" data_type: {kind} {shape} }} }}"""


def original(*nodes):
    return "\n".join([*nodes, 'backend: "Reference" mem_policy: AllDma'])


def test_inputs_are_the_data_that_is_not_only_weights(outputs, saved, tmp_path):
    text = original(
        data_node("w", [2, 2]),
        data_node("b", [1, 2]),
        data_node("x", [1, 2]),
        'nodes { name: "squared" op: EltwiseMul parents: ["w", "w"] }',
        'nodes { name: "fc" op: InnerProduct parents: ["x", "squared"] }',
        'nodes { name: "sum" op: EltwiseAdd parents: ["fc", "b"] }',
    )
    params = message("TensorDataArray")
    for name, values in {"w": [1, 2, 3, 4], "b": [0, 0], "x": [1, 1]}.items():
        params.data_array.add(name=name, float_data=values)
    np.save(tmp_path / "b.npy", np.float32([[100, 200]]))
    result = outputs(saved(text), saved(params, "params.pb"), "--input", tmp_path / "b.npy")
    assert result[0].tolist() == [[100 + 1 + 4, 200 + 9 + 16]]


def test_the_last_output_is_the_deepest_and_parameters_are_obeyed(outputs, saved):
    text = original(
        data_node("x", [1, 2], kind="Float16"),
        """nodes { name: "a" op: HardTanh parents: "x"
            params { act_params { hard_tanh_params { min: -2 max: 3 } } } }""",
        """nodes { name: "deep" op: LReLU parents: "a"
            params { act_params { lrelu_params { slope: 0.25 } } } }""",
        'nodes { name: "shallow" op: ReLU parents: "x" }',
    )
    params = message("TensorDataArray")
    params.data_array.add(name="x", half_data=pack_halves(np.array([-8, 8]), 0))
    results = outputs(saved(text), saved(params, "params.pb"))
    assert [result.tolist() for result in results] == [[[-0.5, 3]], [[0, 8]]]


def test_channels_last_depthwise_with_an_uneven_kernel(outputs, saved):
    text = original(
        data_node("x", [1, 2, 1, 2], "NHWC"),
        data_node("w", [1, 2, 1, 2], "NHWC"),
        """nodes { name: "y" op: ConvolutionDepthwise parents: ["x", "w"] params {
            conv_params { padding: SamePadding stride: [1, 1] }
            act_params { activation: ReLU } } }""",
    )
    params = message("TensorDataArray")
    params.data_array.add(name="x", float_data=[1, 2, 3, 4])
    params.data_array.add(name="w", float_data=[10, 100, 1, -1])
    # The one row of padding is on top.
    expected = [1 * 1, max(2 * -1, 0), 1 * 10 + 3 * 1, 2 * 100 + 4 * -1]
    assert outputs(saved(text), saved(params, "params.pb"))[0].ravel().tolist() == expected


def test_tiny_runs_at_any_size(outputs):
    (result,) = outputs(TINY, "--verify", "--dim=batch=3", "--dim=size=20")
    assert result.shape == (3, 10)
    assert np.allclose(result.sum(axis=1), 1)
    assert result.std() > 0.01


def test_values_come_from_lists_and_raw_files(outputs, saved):
    saved(np.float32([[1, 2], [3, 4]]).tobytes(), "w.bin")
    text = """format: 1
        inputs { name: "x" dims: [1, 2] values: [1, 10] }
        constants { name: "w" dims: [2, 2] file: "w.bin" }
        constants { name: "half" dims: [2] values: 0.5 }
        nodes { name: "y" type: "MatMul" parents: ["x", "w", "half"] }
        nodes { name: "parts" type: "Split" parents: "y" axis: 1
                attribute { name: "split" integers: [1, 1] } }
        outputs { node: "parts" index: 1 }"""
    assert [result.tolist() for result in outputs(saved(text))] == [[[2 + 40 + 0.5]]]


def test_a_node_may_have_the_name_that_a_nest_would_get(smaug_command, saved):
    text = """format: 1 inputs { name: "x" dims: [4, 4] }
        nodes { name: "a#2" type: "MatMul" parents: ["x", "x"] }
        nodes { name: "a" type: "Concat" parents: ["a#2", "x", "x"] axis: 0 }"""
    plan = smaug_command("run", saved(text), "--save-plan=-", timeout=60).stdout
    assert re.findall(r'nest {\s*name: "(.*)"', plan) == ["a#2", "a", "a#3"]


def edited(case, pattern, replacement):
    text, count = re.subn(pattern, replacement, files_of(case)[0].read_text(), count=1, flags=re.S)
    assert count == 1
    return text


def extended(*lines):
    return "\n".join(['format: 1 inputs { name: "x" dims: [1, 4] }', *lines])


BAD_TOPOLOGIES = {
    "has no nodes": "",
    r"topo.pbtxt:\d+:\d+": files_of("ref_mlp")[0].read_text()[:1000],
    "cut short or incomplete": edited("ref_mlp", "backend:.*", ""),
    "cut short, or is not a model": read_topology(files_of("ref_mlp")[0]).SerializeToString()[:99],
    "InnerProdukt": edited("ref_mlp", "InnerProduct", "InnerProdukt"),
    "unknown key 'parent'; did you mean 'parents'": edited("ref_mlp", "parents", "parent"),
    "did you mean 'input'": edited("ref_mlp", 'parents: "input"', 'parents: "inputt"'),
    "did you mean 'SMV'": edited("ref_mlp", '"Reference"', '"SVM"'),
    "node 'input': output 0 is stated as": edited("ref_mlp", r"dims: \d+", "dims: 77"),
    "reads output 5": edited("ref_mlp", "indices: 0", "indices: 5"),
    "no size of 0": edited("ref_mlp", r"dims: \d+", "dims: 0"),
    "expected Uncompressed": edited("ref_mlp", "Uncompressed", "CSR"),
    "strides": edited("ref_conv_padding", r"stride: \d+", "stride: 0"),
    "has no padding": edited("ref_conv_padding", r"padding: \w+", ""),
    "has format 2": "format: 2 novelty {}",
    "unknown operator 'Rellu'": extended('nodes { name: "y" type: "Rellu" parents: "x" }'),
    "node 'y'.*unknown attribute 'axis'": extended(
        'nodes { name: "y" type: "Relu" parents: "x" axis: 1 }'
    ),
    "has a cycle: node 'b' reads 'a'": extended(
        'nodes { name: "a" type: "Add" parents: ["x", "b"] }',
        'nodes { name: "b" type: "Relu" parents: "a" }',
    ),
    "'x' is defined twice": extended('nodes { name: "x" type: "Relu" parents: "x" }'),
    "node 'y': has an unknown operator, or none": extended('nodes { name: "y" parents: "x" }'),
    "node 'y': EltwiseAdd has 1 parents": extended(
        'nodes { name: "y" op: EltwiseAdd parents: "x" }'
    ),
    "node 'y': a kernel of 3x3": extended(
        'nodes { name: "y" type: "Conv" parents: "x" weights { outputs: 2 kernel: [3, 3] } }'
    ),
    "constant 'c': has 2 values": extended(
        'constants { name: "c" dims: 3 values: [1, 2] } outputs { node: "c" }'
    ),
    "constant 'c': the value 128": extended(
        'constants { name: "c" dtype: "int8" values: 128 } outputs { node: "c" }'
    ),
    "constant 'c'.*elements": extended(
        'constants { name: "c" dims: [4000000000, 4000000000] } outputs { node: "c" }'
    ),
}


@pytest.mark.parametrize("cause", BAD_TOPOLOGIES)
def test_bad_topology_is_refused_with_its_cause(smaug_command, saved, cause):
    error = smaug_command("run", saved(BAD_TOPOLOGIES[cause]), status=2).stderr
    assert re.search(cause, error), error
    assert "topo.pbtxt" in error
    assert error.count("\n") == 1


@pytest.mark.parametrize("case", ["ref_array_ops", "ref_cnn_pool", "ref_cond_true", "tiny"])
def test_random_edits_run_or_are_refused(saved, case):
    topology, *params = [TINY] if case == "tiny" else files_of(case)
    text, chance = topology.read_text(), random.Random(1)
    extremes = ["0", "-1", "3", "2147483647", "-9223372036854775808"]
    for pattern in [r"(?<=[ \[])\d+", r'"[^"]*"', r"[A-Z]\w+"] * 10:
        places = list(re.finditer(pattern, text))
        place = chance.choice(places)
        other = chance.choice(extremes if place[0].isdigit() else [found[0] for found in places])
        path = saved(text[: place.start()] + other + text[place.end() :])
        command = [SMAUG, "run", path, *params]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
        assert done.returncode in (0, 2), f"{place} -> {other}: {done.stderr}"


def test_bad_arguments_are_refused_with_their_cause(smaug_command, tmp_path):
    topology, params = files_of("ref_mlp")
    np.save(tmp_path / "wrong.npy", np.zeros((2, 2), np.float32))
    for cause, arguments in {
        "absent.pbtxt: cannot read": [tmp_path / "absent.pbtxt"],
        "absent.pb: cannot read": [topology, tmp_path / "absent.pb"],
        "give the parameter file": [topology, "--verify"],
        "is not a parameter file": [topology, topology],
        "has no nodes": [params],
        "2x2": [topology, params, "--verify", "--input", tmp_path / "wrong.npy"],
        "did you mean 'batch'": [TINY, "--dim=bach=2"],
        "did you mean 'resnet50'": ["resnet500"],
        "did you mean 'tokens'": ["bert", "--dim=token=8"],
        "not a multiple of heads": ["bert", "--dim=heads=7"],
        "'batch' is 0": ["lenet5", "--dim=batch=0"],
        "only a protobuf topology": ["lenet5", params],
    }.items():
        assert cause in smaug_command("run", *arguments, status=2).stderr


@pytest.mark.parametrize("case", ["ref_mlp", "smv_mlp_unaligned"])
@pytest.mark.parametrize("entry", [0, 1])
@pytest.mark.parametrize("fault", ["missing", "short", "long", "type", "cut"])
def test_bad_parameters_are_refused(smaug_command, saved, case, entry, fault):
    params = params_of(case)
    data = params.data_array[entry]
    name, values = data.name, data.half_data or data.float_data
    if fault == "missing":
        del params.data_array[entry]
    elif fault == "short":
        del values[-1]
    elif fault == "long":
        values.append(1)
    elif fault == "type":
        data.double_data.extend(values)
        del values[:]
    contents = params.SerializeToString()[: -5 if fault == "cut" else None]
    path = saved(contents, "params.pb")
    error = smaug_command("run", files_of(case)[0], path, "--verify", status=2).stderr
    assert "params.pb" in error
    assert ("cut short" if fault == "cut" else name) in error
    smaug_command("convert", files_of(case)[0], path, path.parent / "new", status=2)
    assert list(path.parent.iterdir()) == [path]


def test_original_command_writes_output_pb(smaug_command, tmp_path):
    case = "smv_mlp_unaligned"
    done = smaug_command(*files_of(case), "--print-last-output=proto", "--dump-graph", cwd=tmp_path)
    tensor = message("TensorProto").FromString((tmp_path / "output.pb").read_bytes())
    stored = np.int32(tensor.data.half_data).view(np.float16).reshape(3, 8)
    assert_matches_smaug(stored[:, :7], case)
    tensor.ClearField("data")
    stated = read_topology(files_of(case)[0]).nodes[-1].output_tensors[0]
    assert text_format.MessageToString(tensor) == text_format.MessageToString(stated)
    assert "digraph" in (tmp_path / f"{case}_dataflow_graph.dot").read_text()
    assert "smv" in done.stdout


@pytest.mark.parametrize("flag", [["-p"], ["--print-last-output"], ["-p", "out.txt"]])
@pytest.mark.parametrize("first", [False, True])
def test_original_command_prints_the_last_output(smaug_command, tmp_path, flag, first):
    files = list(files_of("ref_mlp"))
    done = smaug_command(*(flag + files if first else files + flag), cwd=tmp_path)
    text = (tmp_path / "out.txt").read_text() if "out.txt" in flag else done.stdout
    rows = text[text.index("[[") :].replace("[", "").replace("]", "")
    assert_matches_smaug(np.loadtxt(rows.splitlines()), "ref_mlp")


def test_original_flags_set_the_hardware_or_are_explained(smaug_command, saved):
    topology = saved(edited("smv_conv_padding", "AllDma", "AllAcp"))
    flags = ["--num-accels=2", "--num-threads=3", "--use-systolic-array", "--gem5"]
    flags += ["--sample-level=high", "--sample-num=2", "--json=-"]
    done = smaug_command(topology, files_of("smv_conv_padding")[1], *flags)
    hardware = json.loads(done.stdout)["hardware"]
    assert (hardware["name"], hardware["cores"]) == ("smv", 2)
    assert (hardware["host"]["threads"], hardware["host"]["access"]) == (3, "coherent")
    assert hardware["array"]["kind"] == "systolic"
    assert "--gem5 has no effect" in done.stderr
    assert "--sample-level" in done.stderr


def test_original_command_without_parameters_points_to_run(smaug_command):
    assert "smaug run model.onnx" in smaug_command("model.onnx", status=2).stderr


def test_original_debug_levels_show_more_and_more(smaug_command):
    flags = [[], ["--debug-level"], ["--debug-level=1"], ["--debug-level=2"]]
    sizes = [len(smaug_command(*files_of("ref_mlp"), *flag).stdout) for flag in flags]
    assert sizes == sorted(set(sizes))
