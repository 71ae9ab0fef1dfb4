"""What each report adds to a run of ResNet-50, and how a page of 10,000 layers opens."""

import shutil
import tempfile
import time
from pathlib import Path

import onnx
from onnx import TensorProto, helper
from playwright.sync_api import sync_playwright
from yardstick import SMAUG, print_table, time_process

LAYERS = 10_000


def save_deep_model(path: Path) -> None:
    """Products of many different shapes, so that few layers can share a picture."""
    widths = [64 + (layer * layer) % 251 for layer in range(LAYERS + 1)]
    inputs = [helper.make_tensor_value_info("v0", TensorProto.FLOAT, [96, widths[0]])]
    nodes = []
    for layer in range(LAYERS):
        inputs.append(
            helper.make_tensor_value_info(f"w{layer}", TensorProto.FLOAT, widths[layer : layer + 2])
        )
        name = f"/encoder/layer.{layer}/attention/output/dense/MatMul"
        nodes.append(
            helper.make_node("MatMul", [f"v{layer}", f"w{layer}"], [f"v{layer + 1}"], name)
        )
    output = helper.make_tensor_value_info(f"v{LAYERS}", TensorProto.FLOAT, None)
    graph = helper.make_graph(nodes, "deep", inputs, [output])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)]), path)


def seconds_to_open(html: Path) -> float:
    """From the request to the first frame after the page's scripts have run."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def once() -> float:
            page = browser.new_page()
            start = time.perf_counter()
            page.goto(html.as_uri())
            page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
            return time.perf_counter() - start

        return min(once() for _ in range(3))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        file = folder / "report.html"
        run = [SMAUG, "run", "resnet50", "--threads", 1]
        plain = time_process(*run, repeats=15).seconds

        def row(options: str) -> list[str]:
            added = time_process(*run, *options.split(), file, repeats=15).seconds - plain
            size = f"{file.stat().st_size / 1e6:.2f} MB"
            return [f"`{options}`", f"{added * 1e3:.1f} ms", f"{added / plain:.2f}", size]

        print(f"ResNet-50 on edge is simulated in {plain * 1e3:.1f} ms.\n")
        reports = ["--csv", "--json", "--save-plan", "--no-suggest --html", "--html", "--trace"]
        print_table(["Report", "Adds", "Over the simulation", "Size"], map(row, reports))

        save_deep_model(folder / "deep.onnx")
        time_process(SMAUG, "run", folder / "deep.onnx", "--no-suggest", "--html", file, repeats=1)
        megabytes, seconds = file.stat().st_size / 1e6, seconds_to_open(file)
        print(
            f"\nThe page of {LAYERS:,} layers has {megabytes:.1f} MB and opens in {seconds:.2f} s."
        )


if __name__ == "__main__":
    main()
