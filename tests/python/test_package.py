"""The Python package: models, hardware, simulators, plans, strategies and tiles."""

import ast
import json
import math
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib.figure
import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

import smaug

RANDOM = np.random.default_rng(0)


def in_new_python(code):
    environment = os.environ | {"PYTHONPATH": str(Path(smaug.__file__).parents[1])}
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, timeout=300
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.fixture(scope="module")
def onnx_file(tmp_path_factory):
    """relu(conv(image)) + offset, with a symbolic batch."""
    weights = RANDOM.standard_normal((16, 8, 3, 3), np.float32)
    graph = helper.make_graph(
        [
            helper.make_node("Conv", ["image", "w"], ["c"], "conv", pads=[1, 1, 1, 1]),
            helper.make_node("Relu", ["c"], ["r"], "relu"),
            helper.make_node("Add", ["r", "offset"], ["y"], "add"),
        ],
        "tiny",
        [
            helper.make_tensor_value_info("image", TensorProto.FLOAT, ["batch", 8, 12, 12]),
            helper.make_tensor_value_info("offset", TensorProto.FLOAT, [1]),
        ],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, ["batch", 16, 12, 12])],
        [numpy_helper.from_array(weights, "w")],
    )
    path = tmp_path_factory.mktemp("model") / "tiny.onnx"
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 17)])
    path.write_bytes(model.SerializeToString())
    return path


@pytest.mark.parametrize("backend", ["scratchpad", "reference"])
def test_run_agrees_with_onnx_runtime_however_inputs_are_given(onnx_file, backend):
    feed = {"image": RANDOM.standard_normal((2, 8, 12, 12), np.float32), "offset": np.float32([3])}
    (expected,) = onnxruntime.InferenceSession(str(onnx_file)).run(None, feed)
    model = smaug.load(onnx_file, dims={"batch": 2})
    assert model.outputs == [("y", (2, 16, 12, 12), "fp32")]
    sim = smaug.Simulator(
        model, smaug.Hardware("edge", {"scratchpads.main.size": "8KiB"}), backend=backend
    )
    awkward = [np.asfortranarray(feed["image"]), feed["offset"].astype(">f4")]
    results = [sim.run(given)[0] for given in (feed, dict(reversed(feed.items())), awkward)]
    sim.run([feed["image"] * 0, feed["offset"]])
    for result in results:
        np.testing.assert_allclose(result, expected, atol=1e-4)


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "uint8", "int16", "int32", "int64", "float16", "float32", "float64"]
)
def test_arrays_keep_their_type(dtype):
    x = RANDOM.integers(0, 100, (3, 5)).astype(dtype)
    with smaug.Graph() as graph:
        smaug.op("Transpose", smaug.input_data(smaug.Tensor(tensor_data=x * False)), perm=[1, 0])
    np.testing.assert_array_equal(smaug.Simulator(graph).run(x)[0], x.T, strict=True)


def test_the_report_is_the_command_s(smaug_command):
    arguments = [
        "lenet5",
        "--set=array.rows=64",
        "--objective=energy",
        "--precision=int8",
        "--no-fusion",
    ]
    expected = json.loads(smaug_command("run", *arguments, "--json=-").stdout)
    hardware = smaug.Hardware("edge", {"array.rows": 64})
    report = smaug.Simulator(
        "lenet5", hardware, objective="energy", precision="int8", fusion=False
    ).report
    assert (report.total, report.layers) == (expected["total"], expected["layers"])
    assert report.hardware == hardware.to_dict()
    assert repr(report) == smaug_command("run", *arguments).stdout
    assert report.to_pandas()["cycles"].sum() == report.total["cycles"]
    assert list(smaug.result_keys()) == list(report.total)
    axes = report.plot(ax=matplotlib.figure.Figure().subplots())
    assert sum(bar.get_height() for bar in axes.patches) == report.total["cycles"]


def test_views_of_a_run_are_the_command_s(smaug_command, tmp_path):
    sim = smaug.Simulator("lenet5")
    writers = {"html": sim.write_html, "trace": sim.write_trace, "dram-trace": sim.write_dram_trace}
    for option, write in writers.items():
        write(tmp_path / option)
        assert (tmp_path / option).read_text() == smaug_command(
            "run", "lenet5", f"--{option}=-"
        ).stdout
    layer = sim.report.layers[0]["name"]
    assert sim.explain(layer) == smaug_command("explain", "lenet5", "--layer", layer).stdout
    assert sim.explain() == smaug_command("explain", "lenet5").stdout
    best = sim.suggest()[0]
    changed = smaug.Simulator("lenet5", smaug.Hardware("edge", {best.key: best.new})).report.total
    assert changed["seconds"] == pytest.approx(best.seconds * sim.report.total["seconds"])


def test_hardware_is_a_value():
    base = smaug.Hardware("smv")
    other = smaug.Hardware(
        base, {"cores": np.int64(4), "dma.overlaps_compute": True, "dram.gbps": math.inf}
    )
    assert (base["cores"], other["cores"], other["dma.overlaps_compute"]) == (1, 4, True)
    assert (other["dram.gbps"], other["array.kind"]) == (math.inf, "dot-product")
    assert pickle.loads(pickle.dumps(other)) == other != base
    assert smaug.Hardware(base, dict(base)) == base


def test_models_and_reports_can_go_to_other_processes():
    model = pickle.loads(pickle.dumps(smaug.load("minerva").with_dims({"batch": 3})))
    assert model.outputs[0].shape == (3, 10)
    report = smaug.Simulator(model).report
    assert pickle.loads(pickle.dumps(report)).to_json() == report.to_json()


def test_another_library_s_tensor_is_one_input():
    sim = smaug.Simulator("minerva")
    (x,) = sim.model.default_inputs()

    class Foreign(list):
        def __array__(self, dtype=None, copy=None):
            return x

    np.testing.assert_array_equal(sim.run(Foreign(x)), sim.run([x]))


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: smaug.sweep("minerva", {"cores": [1, 2]}), "dict as the hardware"),
        (lambda: smaug.load("minerva", dims={"batch": 4 / 2}), "'float'"),
        (lambda: smaug.Simulator("minerva", strategy=lambda _: {"n": 1}), "smaug.Tiling"),
        (
            lambda: smaug.Simulator("minerva", strategy=lambda _: smaug.Tiling({"n": 1.0})),
            "'float'",
        ),
    ],
)
def test_a_wrong_type_is_named(call, named):
    with pytest.raises(TypeError, match=named):
        call()


def test_displays_keep_names_as_text():
    with smaug.Graph("<b>") as graph:
        smaug.nn.relu(smaug.Tensor([1, 64], data_layout=smaug.NC), name="<script>")
    sim = smaug.Simulator(graph, smaug.Hardware("edge", {"name": "<i>"}))
    assert "&lt;script&gt;" in sim._repr_html_()
    assert "<i>" not in sim.hardware._repr_html_()


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: smaug.load("absent.onnx"), "absent.onnx"),
        (lambda: smaug.Hardware("edge", {"array.row": 4}), "array.rows"),
        (lambda: smaug.Simulator("minerva", objective="speed"), "speed"),
        (lambda: smaug.Simulator("minerva", strategy="serch"), "search"),
        (lambda: smaug.Simulator("minerva", threads=-1), "threads"),
        (lambda: smaug.Simulator("minerva").run([np.zeros(3, np.float32)]), r"fp32\[3\]"),
        (lambda: smaug.Simulator("minerva").run([np.zeros(3, complex)]), "complex"),
        (lambda: smaug.Simulator("minerva").run({"picture": np.zeros(3)}), "picture"),
        (lambda: smaug.Simulator("minerva", precision="int8").run(), "timing alone"),
        (lambda: smaug.Simulator("minerva", backend="reference").report, "only values"),
        (lambda: smaug.Plan.from_text("nests {}"), "nest"),
        (lambda: smaug.sweep("minerva", "edge", {"cores": 4}), "cores"),
        (lambda: smaug.sweep([], "edge"), "needs a model"),
        (lambda: smaug.tiling.tile(np.zeros((4, 4)), (0, 1)), "tile"),
    ],
)
def test_bad_input_raises_one_named_error(call, named):
    with pytest.raises(smaug.InputError, match=named):
        call()


def test_a_plan_replays_and_can_be_edited(tmp_path):
    sim = smaug.Simulator("minerva")
    plan = sim.plan
    plan.save(tmp_path / "plan.txt")
    assert smaug.Plan.load(tmp_path / "plan.txt") == plan
    assert smaug.Simulator("minerva", plan=tmp_path / "plan.txt").report.total == sim.report.total

    name = next(nest.name for nest in plan.nests if "k" in nest.tile)
    forced = smaug.Simulator(
        "minerva", plan=smaug.Plan([smaug.NestPlan(name, {"n": 100, "k": 200})])
    )
    (layer,) = (layer for layer in forced.report.layers if layer["name"] == name)
    assert layer["tiles"] == math.ceil(256 / 100) * math.ceil(784 / 200)
    assert forced.plan[name].tile["k"] == 200


def product_graph():
    a, b = (
        RANDOM.standard_normal((40, 96), np.float32),
        RANDOM.standard_normal((64, 96), np.float32),
    )
    with smaug.Graph() as graph:
        smaug.nn.mat_mul(*(smaug.Tensor(data_layout=smaug.NC, tensor_data=each) for each in (a, b)))
    return graph, a @ b.T


def test_a_strategy_in_python_chooses_the_tiles():
    seen = {}

    def cubes(problem):
        tiling = smaug.Tiling({"m": 16, "n": 16, "k": 32}, order=["n", "m", "k"])
        seen.update(problem=problem, time=problem.time(tiling), bytes=problem.footprint(tiling))
        assert problem.why_invalid(smaug.Tiling({"m": 0}))
        assert all(map(problem.fits, problem.ask("search")))
        return tiling

    graph, expected = product_graph()
    sim = smaug.Simulator(graph, strategy=cubes)
    assert sim.report.total["tiles"] == seen["time"]["tiles"] == 3 * 4 * 3
    assert {axis.name: axis.extent for axis in seen["problem"].axes} == {"m": 40, "n": 64, "k": 96}
    assert seen["bytes"]["main"] >= 4 * (16 * 32 + 32 * 16 + 16 * 16)
    np.testing.assert_allclose(sim.run(verify=True)[0], expected, atol=1e-4)
    with pytest.raises(smaug.InputError, match="only while its strategy runs"):
        seen["problem"].fits(smaug.Tiling())


@pytest.mark.parametrize(
    ("strategy", "error"),
    [
        (lambda problem: None, smaug.InputError),
        (lambda problem: smaug.Tiling({"rows": 4}), smaug.InputError),
        (lambda problem: smaug.Tiling({"m": -1}), smaug.InputError),
        (lambda problem: smaug.Tiling(order=["m", "m"]), smaug.InputError),
        (lambda problem: smaug.Tiling(split_axis="k", cores=99), smaug.InputError),
        (lambda problem: {}["missing"], KeyError),
    ],
)
def test_a_faulty_strategy_raises(strategy, error):
    with pytest.raises(error):
        smaug.Simulator(product_graph()[0], strategy=strategy)


def test_threads_may_share_a_simulator():
    sim = smaug.Simulator("lenet5", threads=1)
    images = [RANDOM.standard_normal(sim.model.inputs[0].shape, np.float32) for _ in range(8)]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(sim.run, images)), list(map(sim.run, images)))


@pytest.mark.parametrize("work", ["run", "sweep"])
def test_ctrl_c_from_another_python_thread_stops_long_work(work):
    """Either would take many minutes, and the timer can fire only if the interpreter is free."""
    with smaug.Graph() as graph:
        x = smaug.input_data(smaug.Tensor(tensor_data=np.zeros((1, 64, 512, 512), np.float32)))
        weights = smaug.Tensor(tensor_data=np.zeros((64, 64, 31, 31), np.float32))
        for _ in range(20):
            x = smaug.nn.convolution(x, weights, [1, 1], "same")
    sim = smaug.Simulator(graph, threads=1)
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        if work == "run":
            sim.run()
        else:
            smaug.sweep("resnet50", "edge", {"array.rows": "1:1000", "array.cols": "1:1000"})


@pytest.mark.parametrize("imports", ["smaug, onnx, onnxruntime", "onnxruntime, onnx, smaug"])
def test_it_shares_a_process_with_onnx_and_protobuf(onnx_file, imports):
    code = f"""
import {imports}, google.protobuf.text_format
path = {str(onnx_file)!r}
onnx.checker.check_model(onnx.load(path))
onnxruntime.InferenceSession(path)
print(smaug.Simulator(smaug.load(path, dims={{"batch": 1}})).report.total["macs"])
"""
    assert int(in_new_python(code)) == 16 * 12 * 12 * 8 * 3 * 3


def test_importing_it_loads_no_heavy_library():
    code = "import smaug, sys; print({'pandas', 'matplotlib', 'distributed'} & set(sys.modules))"
    assert in_new_python(code) == "set()\n"


def test_the_stub_names_all_that_the_module_has():
    """If not, build the target smaug_python_stub."""

    def declared(body):
        return {
            getattr(item, "name", None) or item.target.id: item
            for item in body
            if isinstance(item, ast.ClassDef | ast.FunctionDef | ast.AnnAssign)
        }

    def public(names):
        return {name for name in names if not name.startswith("_")}

    stub = declared(ast.parse(Path(smaug.__file__).with_name("_core.pyi").read_text()).body)
    assert public(stub) == public(vars(smaug._core))
    for name, item in stub.items():
        if isinstance(item, ast.ClassDef):
            assert public(declared(item.body)) == public(vars(getattr(smaug._core, name)))


def test_tiles_of_a_window_share_their_halo():
    image = RANDOM.standard_normal((1, 10, 6, 4), np.float32)
    tiles = smaug.tiling.tile(image, (1, 5, 6, 4), window=(3, 3))
    # Five rows hold three windows, so each tile starts three rows after the last.
    assert (tiles.grid, [origin[1] for origin in tiles.origins]) == ((1, 3, 1, 1), [0, 3, 6])
    for tile, origin in zip(tiles, tiles.origins, strict=True):
        np.testing.assert_array_equal(tile, image[:, origin[1] : origin[1] + 5])
        tile *= 2
    np.testing.assert_array_equal(tiles.untile(), image * 2)
    assert [run.size for run in smaug.tiling.tile_runs(image, 100)] == [100, 100, 40]
    assert smaug.tiling.padded_tile_size(10, 0, 3, 2) == 3 + 3 * 2


def test_copies_are_those_of_numpy_s_slices():
    source, target = np.arange(24).reshape(4, 6), np.zeros((3, 3), int)
    smaug.tiling.copy_region(target, source, (1, 0), (2, 3), (2, 3))
    np.testing.assert_array_equal(target[1:], source[2:, 3:])
    smaug.tiling.copy_run(target, source, (0, 1), (1, 4), 5)
    np.testing.assert_array_equal(target.flat[1:6], source.flat[10:15])
    with pytest.raises(smaug.InputError):
        smaug.tiling.copy_region(target, source, (2, 0), (0, 0), (2, 3))
