"""The examples of docs/python.md, and the studies."""

import os
import re
import subprocess
import sys

import pandas as pd
import pytest
from conftest import BUILD, ROOT

ENVIRONMENT = os.environ | {
    "PYTHONPATH": str(BUILD / "python"),
    "PATH": f"{BUILD / 'bin'}{os.pathsep}{os.environ['PATH']}",
    "MPLBACKEND": "Agg",
}


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def examples(language):
    page = (ROOT / "docs/python.md").read_text()
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", page, re.DOTALL | re.MULTILINE))


def test_the_python_examples_run(tmp_path):
    run(sys.executable, "-c", examples("python"), cwd=tmp_path)
    assert len(pd.read_csv(tmp_path / "cores.csv")) == 2 * 3 * 4 * 2
    assert (tmp_path / "tiny_params.pb").exists()


def test_the_commands_run(tmp_path):
    run("bash", "-ec", examples("sh"), cwd=tmp_path)
    assert len(pd.read_csv(tmp_path / "sizes.csv")) == 3 * 2


@pytest.mark.parametrize(
    ("study", "options", "designs"),
    [
        ("area_budget", [], 7 * 8),
        ("soc_interfaces", [], 3 * 8),
        ("strategies", [], 3 * 5),
        ("guided_search", ["--trials=12", "--budget=20"], 2 * 12),
    ],
)
def test_each_study_writes_its_table_and_plot(study, options, designs, tmp_path):
    script = ROOT / f"experiments/studies/{study}.py"
    run(sys.executable, script, "--model=lenet5", *options, cwd=tmp_path)
    table = pd.read_csv(tmp_path / f"{study}.csv")
    assert (table["seconds"] > 0).sum() == designs
    assert (tmp_path / f"{study}.png").read_bytes().startswith(b"\x89PNG")
