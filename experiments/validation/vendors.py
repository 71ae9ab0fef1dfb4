"""NVIDIA's estimates for NVDLA, and latencies of Arm's Ethos-U55. Nothing is fitted to them."""

from typing import Any

from locations import OUTSIDE_DATA

from .simulator import Settings, report
from .tables import Row, whole

# MLPerf Tiny's benchmarks as folders of the outside data.
TINY_MODELS = {
    "ad": "mlperf_anomaly_int8",
    "ic": "mlperf_resnet8_int8",
    "ic2": "mlperf_resnet_large_int8",
    "kws": "mlperf_kws_int8",
    "vww": "mlperf_vww_int8",
}


def nvdla_total(row: Row, settings: Settings) -> dict[str, Any] | None:
    """ResNet-50 on a row of the primer; None where no RTL configuration gives the array's shape."""
    if not row["atomic_c"]:
        return None
    hardware: Settings = {
        "array.rows": row["atomic_c"],
        "array.cols": row["atomic_k"],
        "scratchpads.cbuf.size": f"{row['conv_buffer_kb']}KiB",
        "dram.gbps": row["dram_gbps"],
    }
    preset = "nvdla-large" if whole(row, "macs") >= 512 else "nvdla-small"
    options = ("--precision", "int8")
    total: dict[str, Any] = report("resnet50", preset, {**hardware, **settings}, *options)["total"]
    return total


def nvdla_fps(row: Row, settings: Settings) -> float | None:
    total = nvdla_total(row, settings)
    return 1 / total["seconds"] if total else None


def nvdla_mm2(row: Row, settings: Settings) -> float | None:
    total = nvdla_total(row, settings)
    return total["area_mm2"] if total else None


def ethos_cycles(row: Row, settings: Settings) -> float | None:
    """A row of MLPerf Tiny, or of the evaluation kit; None if we lack its model."""
    if row.get("use_case") == "img_class":
        folder, settings = "micro_mobilenet_v2_int8", {"array.count": 2, **settings}
    elif (folder := TINY_MODELS.get(row.get("benchmark", ""), "")) == "":
        return None
    model = OUTSIDE_DATA / "cases" / "tflite" / folder / "model.tflite"
    return float(report(model, "ethos-u55", settings)["total"]["cycles"])
