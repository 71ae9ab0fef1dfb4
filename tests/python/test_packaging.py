"""The installed library, the Debian package and the wheel, each used from outside the checkout."""

import json
import math
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from conftest import BUILD, ROOT

PROJECT = ROOT / "experiments/outside_project"


def run(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_an_outside_project_adds_an_operator_a_strategy_and_an_engine(tmp_path):
    prefix, source, build = tmp_path / "prefix", tmp_path / "source", tmp_path / "build"
    run("cmake", "--install", BUILD, "--prefix", prefix)
    shutil.copytree(PROJECT, source)
    run("cmake", "-S", source, "-B", build, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", build)
    layers = {
        layer["name"]: layer for layer in json.loads(run(build / "nearest", tmp_path))["layers"]
    }

    points, centres, distances = (
        np.load(tmp_path / f"{name}.npy") for name in ("points", "centres", "distances")
    )
    np.testing.assert_allclose(distances, np.abs(points[:, None] - centres).sum(2), rtol=1e-5)
    # Halving takes 96 x 64 x 160 to 48 x 64 x 80, the first tile whose fp32 operands fit in 64 KiB.
    assert layers["distances"]["tiles"] == 2 * 2
    # Each of 96 rows passes twice through 32 multipliers, and takes a step for each of 32 bits.
    assert layers["scores"]["compute_cycles"] == pytest.approx(
        96 * math.ceil(64 / 32) * 32, rel=0.05
    )


def test_the_manual_quotes_the_outside_project():
    sources = "".join(path.read_text() for path in PROJECT.iterdir() if path.is_file())
    page = (ROOT / "docs/extending.md").read_text()
    quotes = re.findall(r"^```\w+\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    assert quotes
    assert [quote for quote in quotes if quote not in sources] == []


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs Debian's dpkg-dev")
def test_the_debian_package_runs_from_another_folder(tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("smaug_*.deb")
    assert "libprotobuf" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert "Verified" in run(
        tmp_path / "root/usr/bin/smaug", "run", "resnet50", "--verify", cwd=tmp_path
    )


@pytest.mark.skipif(
    "SMAUG_TEST_PIP" not in os.environ, reason="builds everything again; set SMAUG_TEST_PIP"
)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_installs_the_command_and_the_package(source, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    scripts = tmp_path / "venv/bin"
    if source == "wheel":
        run(scripts / "pip", "wheel", "--no-deps", ROOT, cwd=tmp_path)
        run(scripts / "pip", "install", *tmp_path.glob("smaug_sim-*.whl"))
    else:
        run(scripts / "pip", "install", f"git+{ROOT.as_uri()}")

    report = json.loads(
        run(scripts / "smaug", "run", "lenet5", "--verify", "--json=-", cwd=tmp_path)
    )
    code = "import smaug; print(smaug.sweep('lenet5', 'edge', {'cores': [1]})['cycles'][0])"
    assert int(run(scripts / "python", "-I", "-c", code, cwd=tmp_path)) == report["total"]["cycles"]
