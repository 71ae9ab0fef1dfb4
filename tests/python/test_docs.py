"""The examples and links of the README and the manual, and the studies.

A page's `sh` blocks run as one script, and so do its `python` blocks. A `protobuf` block is loaded.
A `console` block is not run: it is slow, or needs the reader's own files.
"""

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
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PRODUCTS = {
    ("python.md", "python"): ["cores.csv", "front.png", "tiny_params.pb"],
    ("python.md", "sh"): ["sizes.csv", "sizes.html"],
    ("README.md", "sh"): ["report.html", "designs.csv"],
}


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def blocks(page, language):
    return [text for kind, text in FENCED.findall(page.read_text()) if kind == language]


def pages_with(*languages):
    return [
        pytest.param(page, language, id=f"{page.stem}-{language}")
        for page in PAGES
        for language in languages
        if blocks(page, language)
    ]


@pytest.mark.parametrize(("page", "language"), pages_with("sh", "python"))
def test_the_examples_run(page, language, tmp_path):
    for folder in ("experiments", "tests"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    shell = ["bash", "-euo", "pipefail"] if language == "sh" else [sys.executable]
    run(*shell, "-c", "\n".join(blocks(page, language)), cwd=tmp_path)
    for product in PRODUCTS.get((page.name, language), []):
        assert (tmp_path / product).stat().st_size > 0


@pytest.mark.parametrize(("page", "language"), pages_with("protobuf"))
def test_the_example_files_load(page, language, smaug_command, tmp_path):
    for text in blocks(page, language):
        (tmp_path / "example.pbtxt").write_text(text)
        options = ["resnet18", "--plan" if "nest {" in text else "--hw"]
        smaug_command("run", *([] if "nodes {" in text else options), tmp_path / "example.pbtxt")


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
    return [target for target in targets if "://" not in target]


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_links_lead_somewhere(page):
    assert [link for link in links(page) if not leads_somewhere(page, link)] == []


def test_the_readme_links_every_page():
    linked = {ROOT / link.partition("#")[0] for link in links(PAGES[0])}
    assert set(PAGES[1:]) <= linked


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
