"""Each writer by itself, beside a peer that writes the same content, and how a large page opens.

Both sides wait until the file is on the disk. Where no library writes the format, the peer only
writes the finished bytes, which no writer can beat.
"""

import csv
import io
import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import dense_chains as chains
import numpy as np
from playwright.sync_api import sync_playwright
from yardstick import best_seconds, library_seconds, milliseconds, print_table

#: Takes what smaug wrote, and returns a call that makes the same content.
Encoder = Callable[[bytes], Callable[[], bytes]]


def as_json(content: bytes) -> Callable[[], bytes]:
    data = json.loads(content)
    return lambda: json.dumps(data).encode()


def as_csv(content: bytes) -> Callable[[], bytes]:
    def value(cell: str) -> object:
        return json.loads(cell) if cell.strip()[:1].isdigit() else cell

    rows = [list(map(value, row)) for row in csv.reader(content.decode().splitlines())]

    def encode() -> bytes:
        text = io.StringIO()
        csv.writer(text).writerows(rows)
        return text.getvalue().encode()

    return encode


def as_bytes(content: bytes) -> Callable[[], bytes]:
    return lambda: content


PEERS: dict[str, tuple[str, Encoder]] = {
    "json": ("Python's json", as_json),
    "trace": ("Python's json", as_json),
    "csv": ("Python's csv", as_csv),
    "scalesim": ("Python's csv", as_csv),
}


def row(job: str, subject: str, seconds: float, folder: Path) -> list[str]:
    contents = [file.read_bytes() for file in (folder / job).iterdir()]
    peer, encoder = PEERS.get(job, ("the bytes alone", as_bytes))
    encoders = list(map(encoder, contents))

    def write() -> None:
        for encode in encoders:
            with (folder / "peer").open("wb") as file:
                file.write(encode())
                file.flush()
                os.fdatasync(file)

    theirs = best_seconds(write, 3)
    size = f"{sum(map(len, contents)) / 1e6:.3f}"
    times = [milliseconds(seconds), peer, milliseconds(theirs), f"{seconds / theirs:.2f}"]
    return [job, subject, size, *times]


def rows(folder: Path) -> Iterator[list[str]]:
    def timed(subject: object, source: object, *jobs: str) -> Iterator[list[str]]:
        for job, seconds in zip(jobs, library_seconds(source, folder, *jobs), strict=True):
            yield row(job, str(subject), seconds, folder)

    reports = ["table", "explain", "csv", "json", "plan", "dot", "html", "trace"]
    yield from timed("ResNet-50", "resnet50", *reports)
    yield from timed(chains.DEEP, chains.write_onnx(folder / "m.onnx", chains.DEEP), *reports)
    for name in ("lenet5", "resnet18"):
        yield from timed(name, name, "dram-trace")
    for chain in (chains.SMALL, chains.DEEP, chains.WIDE):
        yield from timed(chain, chains.write_onnx(folder / "m.onnx", chain), "convert")
    for chain in (chains.SMALL, chains.DEEP):
        yield from timed(chain, chains.write_table(folder / "table.csv", chain), "scalesim")
    for side in (32, 5000):
        np.save(folder / "array.npy", np.ones((side, side), np.float32))
        yield from timed(f"{side} x {side}", folder / "array.npy", "npy")


def seconds_to_open(html: Path) -> float:
    """From the request to the first frame after the page's scripts have run."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def once() -> float:
            page = browser.new_page()
            start = time.perf_counter()
            page.goto(html.as_uri())
            page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
            return time.perf_counter() - start

        return min(once() for _ in range(3))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print_table(["Writer", "Of", "MB", "smaug, ms", "Peer", "Peer, ms", "Ratio"], rows(folder))
        page = (folder / "html" / "result").rename(folder / "report.html")
        print(f"\nThe page of {chains.DEEP} opens in {seconds_to_open(page):.2f} s.")


if __name__ == "__main__":
    main()
