"""DRAM traffic under `--objective traffic`, beside the best that the peers' schedules reach."""

import csv
import tempfile
from pathlib import Path

from yardstick import outside_data, print_table, report_of

LAYER = """
inputs {{ name: "x" dims: [1, {C}, {in_hw}, {in_hw}] }}
nodes {{
  name: "conv" type: "Conv" parents: "x"
  weights {{ outputs: {K} kernel: [{kernel}, {kernel}] bias: false }}
  pads: [{pad}, {pad}, {pad}, {pad}] strides: [{stride}, {stride}]
}}
"""


def traffic(model: Path, *options: str) -> tuple[int, int]:
    """The bytes moved, and the least that any schedule could move."""
    total = report_of(model, "--objective=traffic", *options)["total"]
    return total["dram_bytes"], total["lower_bound_bytes"]


def rows_of(path: str) -> list[dict[str, str]]:
    with outside_data(path).open() as file:
        return list(csv.DictReader(file))


def resnet18_layers() -> tuple[int, int, int]:
    """Ours, the floor, and the better of Timeloop and ZigZag on each layer."""
    best: dict[str, dict[str, str]] = {}
    runs = [r for r in rows_of("reference/peers/mapper_traffic.csv") if r["psum_bits"] == "32"]
    for run in sorted(runs, key=lambda run: int(run["replay_total_unpadded"])):
        best.setdefault(run["layer"], run)
    ours = floor = peers = 0
    with tempfile.TemporaryDirectory() as folder:
        for layer in best.values():
            model = Path(folder) / "layer.pbtxt"
            model.write_text("format: 1" + LAYER.format(**layer))
            moved, least = traffic(model, "--hw=textbook", "--precision=int8")
            count = int(layer["count"])
            ours += count * moved
            floor += count * least
            peers += count * int(layer["replay_total_unpadded"])
    return ours, floor, peers


def main() -> None:
    resnet = outside_data("cases/smaug-zoo/resnet50/topo.pbtxt")
    mobilenet = outside_data("cases/tflite/micro_mobilenet_v2_int8/model.tflite")
    half = "--set=scratchpads.main.size=512KiB"
    original = traffic(resnet, "--hw=smv", "--strategy=smaug", "--no-fusion")[0]
    unfused = traffic(mobilenet, half, "--no-fusion")[0]
    cases = [
        ("SMAUG's ResNet-50 on `smv`", *traffic(resnet, "--hw=smv"), original, "SMAUG's tiler"),
        ("ResNet-18's layers on `textbook`", *resnet18_layers(), "Timeloop and ZigZag"),
        ("MobileNetV2 int8 in 512 KiB", *traffic(mobilenet, half), unfused, "layer by layer"),
    ]
    print_table(
        ["Network", "Ours, MB", "Floor, MB", "Compared, MB", "With"],
        ([name, *(f"{n / 1e6:.2f}" for n in counts), peer] for name, *counts, peer in cases),
    )


if __name__ == "__main__":
    main()
