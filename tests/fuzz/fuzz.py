"""Fuzzes the file readers with libFuzzer, under the address and undefined-behaviour sanitizers.

    make test
    cmake --preset fuzz && cmake --build --preset fuzz
    .venv/bin/python tests/fuzz/fuzz.py [--seconds 600] [--jobs 2] [READER...]

The seeds are the repository's fixtures and the files that its Python tests write. The TOSA tests
run in .venv-tosa, or with the interpreter that SMAUG_TOSA_PYTHON names. Corpora, logs and findings
stay in build/fuzz/readers/READER/, as do the slow-* inputs that were interrupted after a second.
To replay one:

    SMAUG_FUZZ_READER=READER build/fuzz/bin/smaug_fuzz FINDING
"""

import argparse
import hashlib
import math
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import onnx

ROOT = Path(__file__).resolve().parents[2]
SMAUG = Path(os.environ.get("SMAUG_BUILD", ROOT / "build")) / "bin/smaug"
TOSA_PYTHON = os.environ.get("SMAUG_TOSA_PYTHON", ROOT / ".venv-tosa/bin/python")
FUZZER = ROOT / "build/fuzz/bin/smaug_fuzz"
WORK = ROOT / "build/fuzz/readers"
MAX_BYTES = 1 << 15
NEXT_FILE = b"\n--next file--\n"

SEEDING_TESTS = "(onnx or tflite or topolog or scalesim) and not node_cases and not networks"

# The files that seed each reader.
PATTERNS = {
    "topology": ["*topo.pbtxt", "*topo.pb", "topologies/*.pbtxt"],
    "onnx": ["*.onnx"],
    "tflite": ["*.tflite"],
    "tosa": ["*.tosa"],
    "numpy": ["*.npy"],
    "hardware": ["presets/*.pbtxt", "*.hardware"],
    "plan": ["*.plan"],
    "scalesim": ["*.csv", "*.cfg"],
}


def write_test_files(folder: Path) -> None:
    """Failures do not matter here: the tests are run only for the files that they leave."""
    environment = os.environ | {"SMAUG_DATA": str(folder / "no-outside-data")}
    for python, suite, words in [
        (sys.executable, "python", SEEDING_TESTS),
        (TOSA_PYTHON, "tosa", ""),
    ]:
        if Path(python).exists():
            command = [
                python,
                "-m",
                "pytest",
                f"--basetemp={folder / suite}",
                f"tests/{suite}",
                "-k",
                words,
            ]
            subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, check=False)


def write_command_files(folder: Path) -> None:
    """Presets with every key spelt out, and plans of the network that the fuzzer tries them on."""
    for preset in ROOT.glob("backends/**/presets/*.pbtxt"):
        shown = subprocess.run(
            [SMAUG, "hw", preset.stem, "--resolved"], capture_output=True, check=True
        )
        (folder / f"{preset.stem}.hardware").write_bytes(shown.stdout)
    network = [ROOT / "experiments/topologies/tiny.pbtxt", "--dim=size=6", "--hw=textbook"]
    choices = (["cycles", "traffic"], [1, 2], ["1KiB", "32KiB"], [[], ["--no-fusion"]])
    for number, (objective, cores, size, fusion) in enumerate(product(*choices)):
        options = [f"--objective={objective}", f"--set=cores={cores}", *fusion]
        options += [f"--set=scratchpads.{name}.size={size}" for name in ("input", "output")]
        command = [SMAUG, "run", *network, *options, "--save-plan", folder / f"{number}.plan"]
        subprocess.run(command, capture_output=True, check=True)


def write_node_cases(folder: Path) -> None:
    """The onnx package's cases. Small inputs, which often give shapes, become constants."""
    for case in (Path(onnx.__file__).parent / "backend/test/data/node").iterdir():
        model = onnx.load(case / "model.onnx")
        for position, port in list(enumerate(model.graph.input))[1:]:
            if port.type.HasField("tensor_type"):
                tensor = onnx.load_tensor(case / f"test_data_set_0/input_{position}.pb")
                tensor.name = port.name
                if math.prod(tensor.dims) <= 8:
                    model.graph.initializer.append(tensor)
        for port in model.graph.output:
            port.ClearField("type")
        onnx.save(model, folder / f"{case.name}.onnx")


def is_seed(path: Path) -> bool:
    return path.is_file() and path.stat().st_size <= MAX_BYTES


def seeds(reader: str, folders: list[Path]) -> Iterator[bytes]:
    """Each file, and each with the one that goes with it: its parameters, or its layer table."""
    for folder, pattern in product(folders, PATTERNS[reader]):
        for path in filter(is_seed, folder.rglob(pattern)):
            yield path.read_bytes()
            name = re.sub(r"topo\.pb(txt)?$", "params.pb", path.name).replace(".cfg", ".csv")
            if name != path.name and is_seed(path.with_name(name)):
                yield path.read_bytes() + NEXT_FILE + path.with_name(name).read_bytes()


def seed_corpora(readers: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for write in (write_test_files, write_command_files, write_node_cases):
            write(Path(scratch))
        folders = [Path(scratch), *(ROOT / name for name in ("tests", "experiments", "backends"))]
        for reader in readers:
            corpus = WORK / reader / "corpus"
            corpus.mkdir(parents=True, exist_ok=True)
            for seed in seeds(reader, folders):
                (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


def fuzz(reader: str, seconds: int) -> bool:
    """Stops at the first finding. Returns whether there was none."""
    folder = WORK / reader
    count = len(list((folder / "corpus").iterdir()))
    if count == 0:
        print(f"{reader}: no seeds were found", flush=True)
        return False
    limits = [f"-max_total_time={seconds}", f"-max_len={2 * MAX_BYTES}", "-timeout=20"]
    command = [
        FUZZER,
        *limits,
        "-malloc_limit_mb=1000000",  # the sanitizer refuses large requests; used memory is watched
        "-entropic=0",  # with so many branches, its bookkeeping takes most of the time
        "-print_final_stats=1",
        f"-artifact_prefix={folder}/",
        folder / "corpus",
    ]
    environment = os.environ | {"SMAUG_FUZZ_READER": reader, "SMAUG_FUZZ_SLOW": str(folder)}
    with (folder / "log").open("w") as log:
        clean = subprocess.run(command, env=environment, stderr=log, check=False).returncode == 0
    runs = re.findall(r"executed_units: (\d+)", (folder / "log").read_text(errors="replace"))
    outcome = "no finding" if clean else f"FINDING, see {folder / 'log'}"
    print(f"{reader}: {count} seeds, {runs[-1] if runs else 0} runs, {outcome}", flush=True)
    return clean


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("readers", nargs="*", metavar="READER", help=", ".join(PATTERNS))
    parser.add_argument("--seconds", type=int, default=600, help="for each reader")
    parser.add_argument("--jobs", type=int, default=1, help="readers that run at once")
    parser.add_argument("--seed-only", action="store_true", help="renew the seeds, and stop")
    arguments = parser.parse_args()
    readers = arguments.readers or list(PATTERNS)
    if unknown := set(readers) - set(PATTERNS):
        parser.error(f"unknown readers: {', '.join(sorted(unknown))}")
    for program in [SMAUG] if arguments.seed_only else [SMAUG, FUZZER]:
        if not program.exists():
            parser.error(f"{program} has not been built")

    if arguments.seed_only or not all((WORK / reader / "corpus").exists() for reader in readers):
        seed_corpora(readers)
    if arguments.seed_only:
        return 0
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = list(pool.map(lambda reader: fuzz(reader, arguments.seconds), readers))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
