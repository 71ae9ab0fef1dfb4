import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SMAUG_BUILD", ROOT / "build"))
SMAUG = BUILD / "bin" / "smaug"
OUTSIDE_DATA = Path(os.environ.get("SMAUG_DATA", ROOT.parent / "shared"))


@pytest.fixture(scope="session")
def smaug_command():
    """Runs the built command, checks its exit status, and returns the finished process."""

    def run(*arguments, status=0, **options):
        command = [SMAUG, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def results(smaug_command):
    """Runs `smaug run`, and returns its JSON report."""
    return lambda *arguments: json.loads(smaug_command("run", *arguments, "--json=-").stdout)


@pytest.fixture
def runner(smaug_command, tmp_path):
    """Runs ONNX models."""
    # Imported late, since tests/tosa reads this file without ONNX Runtime.
    from onnx_support import Runner

    return Runner(smaug_command, tmp_path)


@pytest.fixture(scope="session")
def outside_data():
    """Finds a path in the folder of outside data, and skips the test if it is absent."""

    def find(relative):
        path = OUTSIDE_DATA / relative
        if not path.exists():
            pytest.skip(f"outside data is absent: {path}")
        return path

    return find
