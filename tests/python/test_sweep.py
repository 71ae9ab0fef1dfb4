"""`smaug sweep` and `smaug.sweep`."""

import csv
import io
import json
import os
import re
import resource
import signal
import subprocess
import time

import pandas as pd
import pytest
from conftest import SMAUG

import smaug

GRID = ["--vary", "array.rows=8,32", "--vary", "scratchpads.main.size=16KiB:64KiB:x2"]
LARGE = ["lenet5", "--vary=array.rows=1:40", "--vary=array.cols=1:30", "--threads=2"]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture
def sweep(smaug_command, tmp_path):
    """Runs the command into one file, and returns the process with the file's rows."""
    path = tmp_path / "sweep.csv"

    def run(*arguments, status=0):
        done = smaug_command("sweep", *arguments, "--out", path, status=status)
        done.rows = rows_of(path.read_text()) if path.exists() else None
        return done

    run.path = path
    return run


def test_each_row_equals_a_run_of_its_design(sweep, smaug_command):
    varied = [
        "--vary=array.rows+array.cols=8,24",
        "--vary=precision=int8,fp16",
        "--vary=dim.batch=1,3",
    ]
    rows = sweep("lenet5", "minerva", *varied, "--set=dram.gbps=3").rows
    assert len(rows) == 2 * 2 * 2 * 2
    for row in rows:
        total = json.loads(
            smaug_command(
                "run",
                row["model"],
                "--set=dram.gbps=3",
                f"--set=array.rows={row['array.rows']}",
                f"--set=array.cols={row['array.cols']}",
                f"--precision={row['precision']}",
                f"--dim=batch={row['dim.batch']}",
                "--json=-",
            ).stdout
        )["total"]
        assert {key: type(value)(row[key]) for key, value in total.items()} == total
        assert list(row)[5:] == [*total, "pareto", "error"]


def test_a_design_that_cannot_run_is_a_row_with_its_reason(sweep):
    done = sweep("lenet5", "--vary=scratchpads.main.size=4,1MiB", "--vary=cores=0,1")
    assert [bool(row["error"]) for row in done.rows] == [True, True, True, False]
    assert "cores" in done.rows[0]["error"]
    assert done.rows[1]["cycles"] == ""
    assert [row["pareto"] for row in done.rows] == ["0", "0", "0", "1"]
    assert "3 cannot run" in done.stdout
    assert (
        sweep("lenet5", "--vary=scratchpads.main.size=4,1MiB", "--vary=cores=0,1").rows == done.rows
    )


def test_each_model_and_size_has_its_own_front_within_the_limits():
    vary = {"dim.batch": [1, 8], "array.rows": "4:64:x2", "scratchpads.main.size": "16KiB:1MiB:x4"}
    budget = smaug.Hardware("edge", {"scratchpads.main.size": "256KiB"}).area_mm2
    table = smaug.sweep(
        ["lenet5", "minerva"],
        "edge",
        vary,
        limits={"area_mm2": budget},
        pareto=["cycles", "max:utilization"],
    )
    assert table["within_limits"].equals(table["area_mm2"] <= budget)
    assert 0 < table["within_limits"].sum() < len(table)
    assert not table["pareto"][~table["within_limits"]].any()
    for _, rivals in table[table["within_limits"]].groupby(["model", "dim.batch"]):
        points = rivals[["cycles", "utilization"]].to_numpy() * [1, -1]
        beaten = [((points <= p).all(1) & (points < p).any(1)).any() for p in points]
        assert list(~rivals["pareto"]) == beaten


def test_python_and_the_command_write_the_same_file(sweep, tmp_path):
    done = sweep("lenet5", *GRID, "--samples=4", "--seed=5")
    vary = {"array.rows": [8, 32], "scratchpads.main.size": ["16KiB", "32KiB", "64KiB"]}
    out = tmp_path / "python.csv"
    table = smaug.sweep(smaug.load("lenet5"), "edge", vary, samples=4, seed=5, out=out, threads=1)
    assert out.read_text() == sweep.path.read_text()
    assert table.attrs["summary"] == done.stdout
    for key, kind in (("cycles", int), ("energy_joules", float), ("utilization", float)):
        assert table[key].tolist() == [kind(row[key]) for row in done.rows]


def test_standard_output_carries_only_the_table(smaug_command, tmp_path):
    done = smaug_command("sweep", "lenet5", *GRID, "--out=-", "--html", tmp_path / "front.html")
    assert len(rows_of(done.stdout)) == 6
    assert "Pareto front" in done.stderr
    assert smaug_command("sweep", "lenet5", *GRID, "--out", os.devnull).stdout == done.stderr
    assert "scratchpads.main.size" in (tmp_path / "front.html").read_text()


def test_a_terminal_shows_the_time_left(tmp_path):
    screen, terminal = os.openpty()
    command = [SMAUG, "sweep", *LARGE, "--vary=dram.gbps=1:100", "--out", "t.csv"]
    with subprocess.Popen(command, stderr=terminal, cwd=tmp_path, env={"TERM": "xterm"}) as process:
        os.close(terminal)
        shown = b""
        while b"left" not in shown:
            shown += os.read(screen, 1000)
        process.kill()
    os.close(screen)
    assert re.search(rb"\] [\d,]+/120,000, .+/s, \d+:\d\d:\d\d left", shown)


def start_and_wait_for_rows(path, count):
    process = subprocess.Popen([SMAUG, "sweep", *LARGE, "--out", path])
    while not path.exists() or path.read_bytes().count(b"\n") <= count:
        assert process.poll() is None
        time.sleep(0.002)
    return process


def test_a_killed_sweep_resumes_to_the_same_table(sweep, tmp_path):
    process = start_and_wait_for_rows(sweep.path, 50)
    process.send_signal(signal.SIGSTOP)
    assert "another sweep is writing it" in sweep(*LARGE, status=2).stderr
    process.kill()
    process.wait()
    # A kill may also fall in the middle of a line.
    os.truncate(sweep.path, sweep.path.stat().st_size - 7)
    kept = sweep.path.read_text().count("\n") - 1
    assert 0 < kept < 1200

    assert f"has {kept:,} of the 1,200 designs" in sweep(*LARGE).stderr
    resumed = sweep.path.read_text()
    sweep(*LARGE, "--overwrite")
    assert resumed == sweep.path.read_text()


def test_a_full_disk_loses_no_row(sweep, smaug_command):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

    arguments = ["lenet5", "--vary=array.rows=1:40"]
    done = smaug_command("sweep", *arguments, "--out", sweep.path, status=2, preexec_fn=limit)
    assert "cannot write" in done.stderr
    kept = sweep.path.read_text().count("\n") - 1
    assert f"has {kept} of the 40 designs" in sweep(*arguments).stderr


def test_wider_values_more_models_and_new_limits_reuse_the_rows(sweep):
    sweep("lenet5", "--vary=dim.batch=2", "--vary=cores=2,4")
    wider = ["minerva", "lenet5", "--vary=dim.batch=1,2", "--vary=cores=1:4", "--limit=area_mm2=5"]
    widened = sweep(*wider)
    assert "has 2 of the 16 designs" in widened.stderr
    assert widened.rows == sweep(*wider, "--overwrite").rows


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (["minerva", *GRID], "another model"),
        (["lenet5", *GRID, "--dim=batch=2"], "another model"),
        (["lenet5", *GRID, "--set=dram.gbps=1"], "another base hardware"),
        (["lenet5", *GRID, "--objective=energy"], "another objective"),
        (["lenet5", *GRID, "--precision=int8"], "another precision"),
        (["lenet5", *GRID, "--no-fusion"], "another fusion"),
        (["lenet5", *GRID, "--samples=2"], "a design that this sweep lacks"),
        (["lenet5", "--vary=cores=1,2"], "columns"),
    ],
)
def test_other_results_are_neither_mixed_in_nor_overwritten(sweep, other, reason):
    rows = sweep("lenet5", *GRID).rows
    refused = sweep(*other, status=2)
    assert reason in refused.stderr
    assert refused.rows == rows
    assert sweep(*other, "--overwrite").rows != rows


def test_a_file_that_is_no_sweep_is_left_alone(sweep):
    for text in ("my notes", "a,b\n1,2\n", '\n"\x01\n'):
        sweep.path.write_text(text)
        sweep("lenet5", *GRID, status=2)
        assert sweep.path.read_text() == text


def test_rows_without_their_record_are_refused(sweep):
    sweep("lenet5", *GRID)
    record = sweep.path.with_suffix(".csv.sweep")
    record.write_text("[]")
    assert "damaged" in sweep("lenet5", *GRID, status=2).stderr
    record.unlink()
    assert "missing" in sweep("lenet5", *GRID, status=2).stderr


def test_a_table_saved_on_windows_still_resumes(sweep):
    rows = sweep("lenet5", *GRID).rows
    sweep.path.write_bytes(
        b"\xef\xbb\xbf" + sweep.path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n"
    )
    resumed = sweep("lenet5", *GRID)
    assert "has 6 of the 6" in resumed.stderr
    assert resumed.rows == rows


def test_the_page_may_not_replace_the_table(sweep):
    rows = sweep("lenet5", *GRID).rows
    page = f"{sweep.path.parent}/./{sweep.path.name}"
    assert sweep("lenet5", *GRID, "--html", page, status=2).rows == rows
    with pytest.raises(smaug.InputError, match="both name"):
        smaug.sweep("lenet5", out=sweep.path, html=page, overwrite=True)


def test_a_dram_setting_outlasts_a_varied_standard(sweep, smaug_command):
    common = ["lenet5", "--set=dram.gbps=5"]
    [row] = sweep(*common, "--vary=dram.standard=hbm2").rows
    alone = smaug_command("run", *common, "--set=dram.standard=hbm2", "--json=-")
    assert int(row["cycles"]) == json.loads(alone.stdout)["total"]["cycles"]


def test_quoted_rows_are_kept_and_rounded_ones_computed_again(sweep):
    rows = sweep("lenet5", *GRID).rows
    rounded = rows[0] | {"seconds": f"{float(rows[0]['seconds']):.2E}"}
    with sweep.path.open("w") as file:
        writer = csv.DictWriter(file, rows[0], quoting=csv.QUOTE_ALL)
        writer.writeheader()
        writer.writerows([rounded, {}, *rows[1:]])
    resumed = sweep("lenet5", *GRID)
    assert "has 5 of the 6" in resumed.stderr
    assert resumed.rows == rows


def save_again(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)


@pytest.mark.parametrize(
    "form",
    [{"delimiter": ";"}, {"delimiter": "\t", "encoding": "utf-16"}, {"lineterminator": "\r"}],
)
def test_a_sorted_table_with_moved_columns_and_respelt_values_resumes(sweep, form):
    arguments = ["minerva", "--vary=fusion=true,false", "--vary=dram.gbps=6.40,0"]
    rows = sweep(*arguments).rows
    respelt = {"true": "TRUE", "false": "FALSE", "6.40": "6,4"}
    saved = [{key: respelt.get(row[key], row[key]) for key in sorted(row)} for row in rows[::-1]]
    save_again(sweep.path, [row | {"": ""} for row in saved], **form)
    resumed = sweep(*arguments)
    assert "has 4 of the 4" in resumed.stderr
    assert resumed.rows == rows


def test_one_value_in_two_spellings_keeps_both_rows(sweep):
    arguments = ["minerva", "--vary=scratchpads.main.size=64KiB,65536"]
    rows = sweep(*arguments).rows
    resumed = sweep(*arguments)
    assert "has 2 of the 2" in resumed.stderr
    assert resumed.rows == rows


@pytest.mark.parametrize(
    "change",
    [
        lambda key, cell: f"{float(cell):.15g}" if "." in cell else cell,
        lambda key, cell: "NA" if key == "error" else cell,
    ],
)
def test_rows_that_only_look_unchanged_are_computed_again(sweep, change):
    rows = sweep("lenet5", *GRID).rows
    save_again(sweep.path, [{key: change(key, row[key]) for key in row} for row in rows])
    resumed = sweep("lenet5", *GRID)
    assert "6 of its rows were reformatted" in resumed.stderr
    assert resumed.rows == rows


@pytest.mark.parametrize(("column", "named"), [("Remarks", "'Remarks'"), ("", "'buy this'")])
def test_a_reader_s_notes_are_not_lost(sweep, column, named):
    noted = [row | {column: "buy this"} for row in sweep("lenet5", *GRID).rows]
    save_again(sweep.path, noted)
    refused = sweep("lenet5", *GRID, status=2)
    assert named in refused.stderr
    assert refused.rows == noted


def test_no_result_may_replace_the_model(sweep, smaug_command):
    sweep.path.write_text("layer, 8, 8, 8\n")
    assert "would replace" in sweep(sweep.path, "--overwrite", status=2).stderr
    smaug_command("sweep", sweep.path, "--html", sweep.path, status=2)
    with pytest.raises(smaug.InputError, match="would replace"):
        smaug.sweep(smaug.load(sweep.path), out=sweep.path, overwrite=True)
    assert sweep.path.read_text() == "layer, 8, 8, 8\n"


@pytest.mark.parametrize(("sign", "within"), [("<", "0"), ("<=", "1"), (">", "0"), (">=", "1")])
def test_a_limit_may_be_strict(sweep, sign, within):
    [row] = sweep("lenet5", "--vary=cores=1").rows
    [row] = sweep("lenet5", "--vary=cores=1", f"--limit=cycles {sign} {row['cycles']}").rows
    assert row["within_limits"] == within


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--vary=array.row=1,2"], "array.rows"),
        (["--vary=cores"], "KEY=A,B,C"),
        (["--vary=cores=1,1"], "twice"),
        (["--vary=cores=1", "--vary=cores=2"], "twice"),
        (["--vary=cores=8:1"], "8:1"),
        (["--vary=precision=int8,fp7"], "fp7"),
        (["--vary=dim.batch=1,x"], "dim.batch"),
        (["--vary=dim.bach=1"], "batch"),
        (["--pareto=cycle"], "cycles"),
        (["--pareto=bound"], "not a number"),
        (["--limit=area_mm2"], "KEY<=NUMBER"),
        (["--limit=energy_joules<=5m"], "without a unit"),
        (["--vary=batch=1,2"], "dim.NAME"),
        (["--samples=-1"], "samples"),
        (["--html=absent/front.html"], "absent"),
        (["--vary=array.rows=1:60000", "--vary=array.cols=1:60000"], "random sample"),
    ],
)
def test_a_slip_is_refused_before_anything_is_written(sweep, arguments, named):
    done = sweep("lenet5", *arguments, status=2)
    assert named in done.stderr
    assert done.rows is None


def test_names_with_quotes_and_commas_survive_a_resume(tmp_path):
    with smaug.Graph('say "hi", twice') as graph:
        smaug.nn.relu(smaug.Tensor([1, 64], data_layout=smaug.NC))
    first = smaug.sweep(graph, "edge", {"cores": [1, 2]}, out=tmp_path / "t.csv")
    assert first["model"].tolist() == [graph.name] * 2
    pd.testing.assert_frame_equal(
        first, smaug.sweep(graph, "edge", {"cores": [1, 2]}, out=tmp_path / "t.csv")
    )


def test_the_first_error_is_reported_while_another_strategy_is_searching():
    def strategy(problem):
        if problem.hardware["cores"] == 2:
            raise ZeroDivisionError
        for _ in range(200):
            problem.ask()
        return problem.ask()

    with pytest.raises(ZeroDivisionError):
        smaug.sweep("lenet5", "edge", {"cores": [1, 2]}, strategy=strategy, threads=2)


def test_an_error_in_a_strategy_stops_the_sweep_and_frees_its_file(tmp_path):
    def strategy(problem):
        return 1 / 0 if broken and problem.hardware["cores"] == 3 else problem.ask()

    options = {"strategy": strategy, "out": tmp_path / "t.csv", "threads": 2}
    broken = True
    with pytest.raises(ZeroDivisionError):
        smaug.sweep("minerva", "edge", {"cores": [1, 2, 3, 4]}, **options)
    broken = False
    table = smaug.sweep("minerva", "edge", {"cores": [1, 2, 3, 4]}, **options)
    assert table["error"].tolist() == [""] * 4
