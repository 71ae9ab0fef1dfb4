"""Where the scripts find the build and other people's data."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("SMAUG_BUILD", ROOT / "build"))
SMAUG = BUILD / "bin" / "smaug"
OUTSIDE_DATA = Path(os.environ.get("SMAUG_DATA", ROOT.parent / "shared"))
