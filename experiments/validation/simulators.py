"""Other simulators: SMAUG under gem5, and SCALE-Sim."""

import tempfile
from collections import Counter
from pathlib import Path

from locations import OUTSIDE_DATA

from .simulator import Settings, report, smaug
from .tables import Row, read_table

ZOO = OUTSIDE_DATA / "cases" / "smaug-zoo"
SCALESIM_ROWS = OUTSIDE_DATA / "cases" / "scalesim" / "scalesim_cycles.csv"


def gem5_networks() -> list[Row]:
    totals: Counter[str] = Counter()
    for layer in read_table(ZOO / "gem5_cycles.csv"):
        totals[layer["net"]] += int(layer["accel_cycles_1GHz"])
    return [{"net": net, "cycles": str(cycles)} for net, cycles in totals.items()]


def smv_cycles(row: Row, settings: Settings) -> float:
    """The accelerator's cycles, host work aside."""
    model = ZOO / row["net"] / "topo.pbtxt"
    total = report(model, "smv", settings, "--strategy", "smaug", "--no-fusion")["total"]
    return float(total["cycles"] - total["host_cycles"])


def scalesim_cycles(row: Row, _: Settings) -> float:
    """`Total Cycles` in the report of `smaug scalesim`."""
    convolution = (
        "ifmap_h",
        "ifmap_w",
        "filter_h",
        "filter_w",
        "channels",
        "num_filters",
        "stride",
    )
    sizes = [row[column] for column in ("MNK" if row["kind"] == "gemm" else convolution)]
    with tempfile.TemporaryDirectory() as folder:
        config, table = Path(folder, "run.cfg"), Path(folder, "layer.csv")
        config.write_text(
            f"[architecture_presets]\nDataflow: {row['dataflow']}\n"
            f"ArrayHeight: {row['array_rows']}\nArrayWidth: {row['array_cols']}\n"
            "IfmapSramSzkB: 64\nFilterSramSzkB: 64\nOfmapSramSzkB: 64\n"
        )
        table.write_text(",".join(["layer", *sizes]))
        smaug("scalesim", "-c", config, "-t", table, "-p", folder)
        return float(read_table(Path(folder, "run", "COMPUTE_REPORT.csv"))[0]["Total Cycles"])
