"""The table, JSON, CSV, DOT, trace, suggestions and `smaug explain`."""

import csv
import io
import itertools
import json
import re
import shutil
import subprocess
from collections import defaultdict
from xml.etree import ElementTree

import pytest
from onnx import helper
from small_models import AWKWARD_NAMES, save_chain, save_model


def test_one_product_by_hand(results, tmp_path):
    total = results(save_chain(tmp_path / "m.onnx", ["a"]), "--set", "clock_mhz=500")["total"]
    assert total["macs"] == 48**3
    assert total["dram_write_bytes"] == 48 * 48 * 4
    assert total["seconds"] == total["cycles"] / 500e6
    assert total["utilization"] == pytest.approx(48**3 / (total["cycles"] * 32 * 32))


def test_layers_and_parts_add_up(results):
    report = results("mobilenetv2")
    total = report["total"]
    for key in ["cycles", "compute_cycles", "macs", "dram_read_bytes", "dram_write_bytes", "tiles"]:
        assert sum(layer[key] for layer in report["layers"]) == total[key]
    assert sum(layer["energy_joules"] for layer in report["layers"]) == pytest.approx(
        total["energy_joules"]
    )
    for whole, part in [("energy_joules", r"energy_.+_joules"), ("area_mm2", r"area_.+_mm2")]:
        assert sum(total[key] for key in total if re.fullmatch(part, key)) == pytest.approx(
            total[whole]
        )


def test_layer_covers_fused_nodes_and_views(results, tmp_path):
    nodes = [
        helper.make_node("Transpose", ["x"], ["t"], name="view"),
        helper.make_node("MatMul", ["t", "x"], ["p"], name="product"),
        helper.make_node("Relu", ["p"], ["y"], name="relu"),
    ]
    (layer,) = results(save_model(tmp_path / "m.onnx", nodes, [8, 8]))["layers"]
    assert (layer["name"], layer["nodes"]) == ("product", ["view", "product", "relu"])


def test_csv_has_the_figures_of_the_json(smaug_command, results):
    rows = csv.DictReader(io.StringIO(smaug_command("run", "lenet5", "--csv", "-").stdout))
    for row, layer in zip(rows, results("lenet5")["layers"], strict=True):
        assert set(layer) - set(row) == {"nodes", "plan"}
        assert {key: type(layer[key])(cell) for key, cell in row.items()}.items() <= layer.items()


def test_table_shows_the_costliest_layers_or_all(smaug_command, results):
    report = results("resnet50")
    names = [
        layer["name"] for layer in sorted(report["layers"], key=lambda layer: -layer["cycles"])
    ]

    def listed(*options):
        text = smaug_command("run", "resnet50", *options).stdout
        assert re.search(rf"^Total +{report['total']['cycles']:,} +100.0%", text, re.MULTILINE)
        return {line.split()[0] for line in text.splitlines() if line} & set(names)

    assert listed() == set(names[:20])
    assert listed("--all") == set(names)


def test_suggestions_give_what_they_promise(smaug_command, results):
    before = results("minerva")["total"]["cycles"]
    text = smaug_command("run", "minerva", "--suggest").stdout
    changes = re.findall(r"^--set (\S+) +\S+ +(\S+)%", text, re.MULTILINE)
    assert changes[0][0] == "dram.gbps=25.6"  # At batch 1, each weight is loaded to be used once.
    for setting, promised in changes:
        after = results("minerva", "--set", setting)["total"]["cycles"]
        assert 100 * (after / before - 1) == pytest.approx(float(promised), abs=0.05)


def test_explain_shows_a_forced_tiling(smaug_command, tmp_path):
    pool = helper.make_node("MaxPool", ["x"], ["y"], name="pool", kernel_shape=[3, 3])
    model = save_model(tmp_path / "m.onnx", [pool], [1, 1, 22, 12])
    (nest,) = json.loads(smaug_command("run", model, "--json", "-").stdout)["layers"][0]["plan"]
    sizes = {**dict.fromkeys(nest["tile"], 1), "h": 8, "w": 10, "r": 3, "s": 3}
    axes = " ".join(f'axis {{ name: "{name}" tile: {size} }}' for name, size in sizes.items())
    operand = 'operand { name: "input" slide: false hold: "" } keep {}'
    (tmp_path / "plan").write_text(f'nest {{ name: "{nest["name"]}" {axes} {operand} }}')
    text = smaug_command("explain", model, "--layer", "pool", "--plan", tmp_path / "plan").stdout
    assert re.search(r"for h in 0\.\.20 step 8 +# 3 tiles, the last of 4", text)
    # 8 rows of results read 10 rows, of which 2 are shared: (10 + 10 + 6) rows x 12 x 4 B in all.
    assert re.search(r"input +fp32\S+ +1x10x12x1 +0x2x0x0 .* 1\.25 kB +1\.18", text)
    assert "lower bound" in text


def slices_by_track(trace):
    events = trace["traceEvents"]
    names = {(e["pid"], e["tid"]): e["args"]["name"] for e in events if e["name"] == "thread_name"}
    tracks = defaultdict(list)
    for event in events:
        assert event["ph"] in "MXC"
        if event["ph"] == "X":
            tracks[event["pid"], names[event["pid"], event["tid"]]].append(event)
    return tracks


@pytest.mark.parametrize(
    "arguments",
    [
        "mobilenetv2",
        "resnet18 --set cores=3 --set clock_mhz=700",
        "lenet5 --hw smv",
        "lenet5 --set vector.lacks.add=true",
    ],
)
def test_trace_is_as_busy_as_the_report(results, tmp_path, arguments):
    report = results(*arguments.split(), "--trace", tmp_path / "t.json")
    trace = json.loads((tmp_path / "t.json").read_text())
    total, clock_mhz = report["total"], report["hardware"]["clock_mhz"]
    busy = defaultdict(int)
    for (_, name), slices in slices_by_track(trace).items():
        for event in slices:
            assert event["dur"] == pytest.approx(event["args"]["cycles"] / clock_mhz, abs=1e-3)
            busy[name] += event["args"]["cycles"]
        spans = sorted((event["ts"], event["ts"] + event["dur"]) for event in slices)
        assert all(one[1] <= after[0] + 1e-6 for one, after in itertools.pairwise(spans))
    assert busy["matrix engine"] + busy["vector unit"] == total["engine_busy_cycles"]
    assert busy["load queue"] == total["load_busy_cycles"]
    assert busy["store queue"] == total["store_busy_cycles"]
    assert busy["layers"] == total["cycles"]

    counters = [event for event in trace["traceEvents"] if event["ph"] == "C"]
    reads = [event for event in counters if event["name"] == "DRAM read"]
    area = sum(a["args"]["GB/s"] * (b["ts"] - a["ts"]) * 1e3 for a, b in itertools.pairwise(reads))
    assert area == pytest.approx(total["dram_read_bytes"], rel=1e-3)
    assert any(event["name"].startswith("scratchpad ") for event in counters)


def test_trace_of_one_layer(results, tmp_path):
    layer = results("lenet5")["layers"][2]
    results("lenet5", "--trace", tmp_path / "t.json", "--trace-layer", layer["name"])
    tracks = slices_by_track(json.loads((tmp_path / "t.json").read_text()))
    assert [event["name"] for event in tracks[0, "layers"]] == [layer["name"]]
    assert (
        sum(event["args"]["cycles"] for event in tracks[1, "load queue"])
        == layer["load_busy_cycles"]
    )


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    return save_chain(tmp_path_factory.mktemp("names") / "\x1b[2J.onnx", AWKWARD_NAMES)


def visible(name):
    return name.replace("\n", r"\x0a").replace("\x1b", r"\x1b")


def test_names_stay_text_in_json_csv_and_trace(results, awkward, tmp_path):
    report = results(awkward, "--csv", tmp_path / "r.csv", "--trace", tmp_path / "t.json")
    assert [layer["name"] for layer in report["layers"]] == AWKWARD_NAMES
    with open(tmp_path / "r.csv", newline="", encoding="utf-8") as file:
        names = [row["name"] for row in csv.DictReader(file)]
    assert names == [name.replace("=1+1", "'=1+1") for name in AWKWARD_NAMES]
    tracks = slices_by_track(json.loads((tmp_path / "t.json").read_text()))
    assert [event["name"] for event in tracks[0, "layers"]] == AWKWARD_NAMES


def test_names_stay_text_on_the_terminal(smaug_command, awkward):
    table = smaug_command("run", awkward).stdout
    assert "\x1b" not in table
    for name in AWKWARD_NAMES:
        assert visible(name) in table
        explanation = smaug_command("explain", awkward, "--layer", name).stdout
        assert explanation.startswith(visible(name))
        assert "\x1b" not in explanation


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_names_stay_text_in_graphviz(smaug_command, awkward):
    graph = smaug_command("run", awkward, "--dot", "-").stdout
    drawn = subprocess.run(
        ["dot", "-Tsvg"], input=graph, capture_output=True, text=True, check=True
    )
    labels = {text.text for text in ElementTree.fromstring(drawn.stdout).findall(".//{*}text")}
    assert labels >= {visible(name) for name in AWKWARD_NAMES}
