"""The HTML report and the sweep page, in headless Chromium."""

import csv
import json
import shutil

import pytest
from conftest import ROOT
from onnx import helper
from playwright.sync_api import sync_playwright
from small_models import AWKWARD_NAMES, save_chain, save_model

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def open_page(browser):
    """Opens a file. The test fails if the page ever logs anything or asks for anything else."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    complaints, requests, opened = [], [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error.stack))
    page.on("request", lambda request: requests.append(request.url))

    def visit(path):
        opened.append(path.as_uri())
        page.goto(path.as_uri())
        return page

    yield visit
    page.close()
    assert complaints == []
    assert requests == opened


@pytest.fixture
def open_report(smaug_command, open_page, tmp_path):
    def visit(*arguments):
        done = smaug_command("run", *arguments, "--html", tmp_path / "r.html", "--json", "-")
        return open_page(tmp_path / "r.html"), json.loads(done.stdout)

    return visit


def column(page, table, position):
    return page.locator(f"#{table} td:nth-child({position})").all_text_contents()


def test_totals_equal_the_json(open_report):
    page, report = open_report("resnet18")
    shown = dict(zip(column(page, "totals", 1), column(page, "totals", 2), strict=True))
    assert {key: type(report["total"][key])(text) for key, text in shown.items()} == report["total"]
    assert f"{report['total']['cycles']:,} cycles" in page.inner_text("#headlines")
    assert (
        sum(page.evaluate("Chart.getChart('traffic').data.datasets[0].data"))
        == report["total"]["dram_bytes"]
    )
    bars = page.evaluate("Chart.getChart('time').data.datasets.flatMap((part) => part.data)")
    assert sum(bars) == report["total"]["cycles"]
    assert page.locator("#suggestions tbody tr").count() > 0


def test_manual_defines_every_key_as_the_page_does(open_report):
    page, _ = open_report("minerva")
    manual = (ROOT / "docs/reports.md").read_text()
    for key, unit, definition in zip(
        *(column(page, "totals", at) for at in (1, 3, 4)), strict=True
    ):
        assert f"| `{key}` | {unit} | {definition} |" in manual


def test_sorting_filtering_and_picking(open_report):
    page, report = open_report("resnet18", "--hw", "smv", "--no-suggest")
    layers = report["layers"]
    traffic = {layer["name"]: layer["dram_bytes"] for layer in layers}
    for descending in [True, False]:
        page.click("#layers th button:text-is('DRAM')")
        assert [traffic[name] for name in column(page, "layers", 2)] == sorted(
            traffic.values(), reverse=descending
        )

    page.click("#layers th button:text-is('#')")
    for row, layer in zip(page.locator("#layers tbody tr").all(), layers, strict=True):
        row.dispatch_event("click")
        assert page.text_content("#chosen-name") == layer["name"]
        assert f"{layer['cycles']:,} cycles" in page.text_content("#chosen-summary")
        assert page.locator("#grid rect").count() > 0
        assert page.evaluate("Chart.getChart('timeline').data.datasets.length") >= 2

    page.fill("#filter", "maxpool")
    assert column(page, "layers", 3) == ["MaxPool"]


def test_names_stay_text(open_report, tmp_path):
    model = save_chain(tmp_path / "<b>.onnx", AWKWARD_NAMES)
    page, _ = open_report(model, "--set", "name=</title></script><b>")
    assert sorted(column(page, "layers", 2)) == sorted(AWKWARD_NAMES)
    assert page.text_content("h1") == "<b> on </title></script><b>"
    assert page.locator("h1 *, #layers b, #chosen-name *").count() == 0


@pytest.mark.parametrize("options", ["", "--set vector.lacks.add=true", "--set dram.gbps=inf"])
def test_network_without_products(open_report, tmp_path, options):
    model = save_model(tmp_path / "m.onnx", [helper.make_node("Relu", ["x"], ["y"])], [])
    page, _ = open_report(model, *options.split())
    assert column(page, "layers", 3) == ["Relu"]


def test_ten_thousand_layers_stay_under_10_mb(open_report, tmp_path):
    names = [f"/encoder/layer.{i}/attention/output/dense/MatMul" for i in range(10_000)]
    page, _ = open_report(save_chain(tmp_path / "m.onnx", names), "--no-suggest")
    assert (tmp_path / "r.html").stat().st_size < 10e6
    page.fill("#filter", "layer.9999/")
    assert column(page, "layers", 2) == [names[9999]]


def test_sweep_page(smaug_command, open_page, tmp_path):
    grid = ["--vary", "array.rows=8,16,32", "--vary", "scratchpads.main.size=1,8KiB,1MiB"]
    smaug_command("sweep", "lenet5", *grid, "--out", "s.csv", "--html", "s.html", cwd=tmp_path)
    with open(tmp_path / "s.csv", newline="") as file:
        designs = list(csv.DictReader(file))
    page = open_page(tmp_path / "s.html")
    front = [design for design in designs if design["pareto"].lower() in ("1", "true")]
    assert sorted(column(page, "designs", 1)) == sorted(design["array.rows"] for design in front)
    page.select_option("#show", "failed")
    assert column(page, "designs", 2) == ["1"] * 3

    page.select_option("#y", "dram_bytes")
    page.select_option("#x", "cycles")
    point = page.evaluate("""() => {
        const chart = Chart.getChart('pareto'), { x, y } = chart.getDatasetMeta(0).data[0];
        return { x, y };
    }""")
    page.hover("#pareto", position=point)
    tooltip = page.wait_for_function("Chart.getChart('pareto').tooltip.body?.[0]?.lines")
    assert tooltip.json_value() == ["array.rows = 8", "scratchpads.main.size = 8KiB"]


def test_a_large_sweep_s_page_samples_every_value(smaug_command, open_page, tmp_path):
    (tmp_path / "m.csv").write_text("layer, 8, 8, 8\n")
    grid = ["--vary=clock_mhz=1:3000", "--vary=array.rows=8,16", "--limit=area_mm2<=2.5"]
    goals = "--pareto=cycles,max:power_watts"
    smaug_command("sweep", "m.csv", *grid, goals, "--out=s.csv", "--html=s.html", cwd=tmp_path)
    with open(tmp_path / "s.csv", newline="") as file:
        allowed = [row for row in csv.DictReader(file) if row["within_limits"] == "1"]
    page = open_page(tmp_path / "s.html")
    # Half of the sample of 5,000 has each value, with a deviation of 14.
    for rows in ("8", "16"):
        count = page.evaluate(f"designs.filter((each) => each['array.rows'] === '{rows}').length")
        assert count > 2400
    assert "6,000 designs" in page.inner_text("#caption")
    assert "within_limits" not in page.inner_text("#subtitle")
    headlines = page.inner_text("#headlines")
    assert "Most power" in headlines
    assert f"Least cycles\n{min(int(row['cycles']) for row in allowed):,}\n" in headlines
