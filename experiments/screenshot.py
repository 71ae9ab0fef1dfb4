"""Takes the README's picture of the HTML report, or a picture of any page that smaug wrote.

python experiments/screenshot.py                      # docs/images/report.png
python experiments/screenshot.py sweep.html sweep.png
"""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

from locations import ROOT, SMAUG
from playwright.sync_api import ViewportSize, sync_playwright

LAPTOP = ViewportSize(width=1366, height=768)


def capture(html: Path, image: Path, until: str = "footer") -> None:
    """The page from its top to the end of the element that `until` selects."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport=LAPTOP, device_scale_factor=1.5)
        page.goto(html.resolve().as_uri())
        bottom = page.locator(until).evaluate("(last) => last.getBoundingClientRect().bottom")
        page.set_viewport_size({"width": LAPTOP["width"], "height": round(bottom) + 16})
        page.screenshot(path=image)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("page", nargs="?", type=Path, help="default: ResNet-50 in int8 on edge")
    parser.add_argument("image", nargs="?", type=Path)
    options = parser.parse_args()
    if options.page:
        capture(options.page, options.image or options.page.with_suffix(".png"))
        return
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "report.html"
        subprocess.run(
            [SMAUG, "run", "resnet50", "--precision", "int8", "--html", page], check=True
        )
        capture(page, ROOT / "docs/images/report.png", until="#overview")


if __name__ == "__main__":
    main()
