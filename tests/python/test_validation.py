"""experiments/validate.py, and the accuracy that docs/validation.md reports."""

import csv
import statistics
import subprocess
import sys

import pytest
from conftest import ROOT

sys.path.insert(0, str(ROOT / "experiments"))
from validation import fitting, gemmini, simulators, tables


def validate(*arguments, status=0):
    command = [sys.executable, ROOT / "experiments/validate.py", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return done


@pytest.mark.parametrize(
    ("kind", "table", "column", "every", "most"),
    [
        ("gemmini", "gemmini16_default_tiles", "cycles_median", 1, 0.16),
        ("gemmini", "gemmini16_tuned_tiles", "cycles", 1, 0.12),
        ("tpu-v3", "tpuv3_ops", "tpuv3_cycles", 1, 0.20),
        ("tpu-v4", "tpuv4_gemm", "time_us_mean", 7, 0.10),
        ("dram", "dram_dramsim3", "useful_gbps", 7, 0.12),
    ],
)
def test_predictions_come_from_the_inputs_and_stay_close(
    outside_data, tmp_path, kind, table, column, every, most
):
    rows = tables.read_table(outside_data(f"reference/hardware/{table}.csv"))[::every]
    if kind == "tpu-v3":
        rows = [
            row for row in rows if row["workload"].startswith(("gemm", "conv", "soft", "layer"))
        ]
    inputs = [{k: v for k, v in row.items() if "cycles" not in k and k != column} for row in rows]
    tables.write_table(tmp_path / "in.csv", inputs)
    validate(kind, tmp_path / "in.csv", "--out", tmp_path / "out.csv")

    with (tmp_path / "out.csv").open() as file:
        copied = list(csv.DictReader(file))
    predicted = [float(row.pop("predicted")) for row in copied]
    assert copied == inputs
    errors = [
        abs(value / float(row[column]) - 1) for value, row in zip(predicted, rows, strict=True)
    ]
    assert statistics.fmean(errors) <= most


def test_each_network_is_within_a_tenth_of_gem5(outside_data):
    outside_data("cases/smaug-zoo/gem5_cycles.csv")
    points = tables.compare(simulators.gem5_networks(), simulators.smv_cycles, "cycles")
    assert len(points) == 5
    assert max(point.error for point in points) <= 0.10


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("M,N\n1,2\n", "needs the column 'K'"),
        ("M;N;K\n1;2;3\n1;2;x\n", "row 2"),
        ("M,N,K\n", "at least one row"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, text, message):
    (tmp_path / "in.csv").write_text(text)
    done = validate("tpu-v4", tmp_path / "in.csv", "--out", tmp_path / "out.csv", status=2)
    assert message in done.stderr
    assert not (tmp_path / "out.csv").exists()


def test_spearman_ranks_ties_by_their_mean():
    points = [tables.Point({}, x, y) for x, y in [(1, 10), (2, 10), (3, 900)]]
    # Ranks 1, 2, 3 against 1.5, 1.5, 3.
    assert tables.spearman(points) == pytest.approx(1.5 / (2 * 1.5) ** 0.5)


def test_only_a_cut_reduction_outside_a_cut_output_loop_spills():
    row = dict.fromkeys([*"NCKPQRS", *(f"tile_{loop}" for loop in "NCKPQRS")], "4")
    row |= {"tile_C": "2", "tile_K": "2"}
    assert gemmini.spills(row | {"loop_order": "NQPCKRS"})
    assert not gemmini.spills(row | {"loop_order": "RSKCNQP"})


def test_cross_validation_scores_rows_that_the_fit_has_not_seen():
    # Two rows say 4 and one says 8. The lone row, held out, is predicted as 4: 50% off.
    rows = [{"id": str(i), "y": y} for i, y in enumerate("448")]
    fit = fitting.Fit(lambda: rows, lambda _, settings: settings["c"], "y", {"c": 1})
    constants, error, held_out = fitting.cross_validate(fit)
    assert constants == {"c": 4}
    assert error == held_out == pytest.approx(0.5 / 3)
