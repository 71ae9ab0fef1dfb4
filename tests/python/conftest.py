import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SMAUG_BUILD", ROOT / "build"))


@pytest.fixture(scope="session")
def smaug_command():
    """Runs the built command, checks its exit status, and returns the finished process."""

    def run(*arguments, status=0, **options):
        command = [BUILD / "bin" / "smaug", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def outside_data():
    """Finds a path in the folder of outside data, and skips the test if it is absent."""

    def find(relative):
        path = Path(os.environ.get("SMAUG_DATA", ROOT.parent / "shared")) / relative
        if not path.exists():
            pytest.skip(f"outside data is absent: {path}")
        return path

    return find
