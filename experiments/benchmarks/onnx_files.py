"""Times ONNX files with and without their weights, beside what it takes the peers to open them."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import onnx
from yardstick import (
    SMAUG,
    best_seconds,
    light_model,
    ort_session,
    print_table,
    time_process,
    with_seeded_weights,
)


def rows(folder: Path) -> Iterator[list[str]]:
    for name in ["resnet50", "densenet121", "vgg19"]:
        full = folder / f"{name}.onnx"
        onnx.save(with_seeded_weights(light_model(name)), full)
        for label, path in [(f"{name}, weightless", light_model(name)), (name, full)]:
            ours = time_process(SMAUG, "run", path, "--threads", 1)
            yield [
                label,
                f"{path.stat().st_size / 1e6:.1f}",
                f"{ours.seconds * 1e3:.1f}",
                f"{ours.orts:.2f}",
                f"{ours.peak_megabytes:.0f}",
                f"{best_seconds(partial(onnx.load, path), 3) * 1e3:.1f}",
                f"{best_seconds(partial(ort_session, path), 1) * 1e3:.0f}",
            ]
        full.unlink()


if __name__ == "__main__":
    header = ["Model", "File (MB)", "Read, plan and time (ms)", "In ORT", "Peak memory (MB)"]
    with tempfile.TemporaryDirectory() as temporary:
        print_table([*header, "onnx.load (ms)", "ONNX Runtime session (ms)"], rows(Path(temporary)))
