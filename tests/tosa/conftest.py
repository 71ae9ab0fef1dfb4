"""These tests have an environment of their own, but share the other Python tests' fixtures."""

import runpy
from pathlib import Path

_shared = runpy.run_path(str(Path(__file__).parents[1] / "python" / "conftest.py"))
smaug_command = _shared["smaug_command"]
outside_data = _shared["outside_data"]
