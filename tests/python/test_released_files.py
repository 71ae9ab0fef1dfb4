"""What earlier releases wrote still opens whole."""

import shutil

import numpy as np
import pytest
from conftest import ROOT

RELEASES = sorted(path for path in (ROOT / "tests/data/released").iterdir() if path.is_dir())
DESIGN = ["tiny_topo.pbtxt", "--hw=hardware.pbtxt"]
SWEEP = ["sweep", *DESIGN, "--vary=objective=cycles,traffic", "--out=sweep.csv"]


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def folder(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "old")


def test_a_topology_runs_on_its_hardware_with_its_plan(smaug_command, folder):
    files = ["tiny_params.pb", "--plan=plan.pbtxt", "--save-plan=again.pbtxt", "--outputs=again"]
    smaug_command("run", *DESIGN, *files, "--verify", cwd=folder)
    assert (folder / "again.pbtxt").read_text() == (folder / "plan.pbtxt").read_text()
    now, then = (np.load(place / "output_0.npy") for place in (folder / "again", folder))
    np.testing.assert_allclose(now, then, rtol=1e-5)


def test_a_sweep_keeps_its_rows(smaug_command, folder):
    done = smaug_command(*SWEEP, "--vary=array.rows=8,16,32", cwd=folder)
    assert "has 4 of the 6 designs" in done.stderr


def test_a_sweep_whose_figures_would_now_differ_is_left_alone(smaug_command, folder):
    header, first, *others = (folder / "sweep.csv").read_text().splitlines(keepends=True)
    cells = first.split(",")
    cells[header.split(",").index("cycles")] += "0"
    (folder / "sweep.csv").write_text(text := "".join([header, ",".join(cells), *others]))
    done = smaug_command(*SWEEP, "--vary=array.rows=8,16", cwd=folder, status=2)
    assert "line 2 comes from another version" in done.stderr
    assert (folder / "sweep.csv").read_text() == text
