"""Our DRAM traffic and peak SRAM beside those of Arm's Vela compiler, at equal SRAM.

Vela compiles for an Ethos-U65-256 in its Dedicated_Sram mode, which has our memory system: weights,
inputs and outputs lie in DRAM, and an SRAM of the given size holds what the compiler chooses. The
NPU also has a small buffer of its own for sums and input blocks, which Vela does not count. We run
`edge` with a scratchpad of the given size, which must hold our sums too.

Vela compresses weights and we do not. "Uncompressed" adds the bytes that compression saves, once,
to Vela's traffic. That is exact where it reads each weight once, and too low where it reads some
again. For small filters the encoding is the larger, so the figure falls. The traffic of either
tool is its own estimate.
"""

import csv
import re
import sys
import tempfile
from pathlib import Path

from yardstick import output_of, outside_data, print_table, report_of

# Each model with sizes in KiB: one that is too small for its largest tensors, and one that is not.
MODELS = {
    "mlperf_kws_int8": [8, 64],
    "mlperf_anomaly_int8": [8, 64],
    "mlperf_streaming_wakeword_int8": [8, 64],
    "mlperf_resnet8_int8": [16, 128],
    "mlperf_vww_int8": [32, 128],
    "micro_mobilenet_v2_int8": [128, 384, 2048],
}


def run_vela(model: Path, kib: int) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        system = ["--config=Arm/vela.ini", "--system-config=Ethos_U65_High_End"]
        memory = ["--memory-mode=Dedicated_Sram", f"--arena-cache-size={kib * 1024}"]
        command = [sys.executable, "-m", "ethosu.vela", model, f"--output-dir={folder}"]
        log = output_of(*command, "--accelerator-config=ethos-u65-256", *system, *memory)
        # The traffic of operators that are left to the CPU would be missing.
        if not re.search(r"CPU operators = 0 ", log):
            raise SystemExit(f"Vela leaves part of {model} to the CPU")
        (summary,) = Path(folder).glob("*summary*.csv")
        return next(csv.DictReader(summary.read_text().splitlines()))


def run_smaug(model: Path, kib: int, objective: str) -> tuple[float, float]:
    """The traffic and the peak, in KiB."""
    options = [f"--set=scratchpads.main.size={kib}KiB", f"--objective={objective}"]
    total = report_of(model, "--hw=edge", *options)["total"]
    return total["dram_bytes"] / 1024, total["scratchpad_peak_bytes"] / 1024


def compare(name: str, kib: int) -> list[object]:
    model = outside_data("cases/tflite") / name / "model.tflite"
    vela = run_vela(model, kib)
    traffic = float(vela["dram_total_bytes"]) / 1024
    saved = (
        float(vela["total_original_weights"]) - float(vela["total_npu_encoded_weights"])
    ) / 1024
    fastest, peak = run_smaug(model, kib, "cycles")
    least, _ = run_smaug(model, kib, "traffic")
    figures = [traffic, traffic + saved, fastest, least, float(vela["sram_memory_used"]), peak]
    return [
        name,
        kib,
        *(f"{figure:,.0f}" for figure in figures),
        f"{fastest / (traffic + saved):.2f}",
    ]


if __name__ == "__main__":
    traffics = ["Vela traffic", "Vela, uncompressed", "smaug traffic", "smaug, least traffic"]
    header = ["Model", "SRAM", *traffics, "Vela peak", "smaug peak", "smaug / Vela uncompressed"]
    print("Sizes are in KiB.\n")
    print_table(header, (compare(name, kib) for name, sizes in MODELS.items() for kib in sizes))
