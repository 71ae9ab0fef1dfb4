"""Each reader by itself, on small, deep and wide files, beside a peer that opens the same file.

A model is read into a graph with all its types checked. Its weights are mapped, not copied.
"""

import csv
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import dense_chains as chains
import numpy as np
import onnx
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from yardstick import (
    ROOT,
    SMAUG,
    best_seconds,
    library_seconds,
    milliseconds,
    output_of,
    print_table,
)

Peer = tuple[str, Callable[[Path], object]]


def open_in_onnx(path: Path) -> None:
    onnx.shape_inference.infer_shapes(onnx.load(path))


def open_in_litert(path: Path) -> None:
    kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    Interpreter(str(path), experimental_op_resolver_type=kernels).allocate_tensors()


def open_in_reference_model(path: Path) -> None:
    # The program itself: the one in bin/ starts Python first.
    (program,) = chains.TOSA_VENV.glob("lib/*/site-packages/tosa_tools/bin/tosa_reference_model")
    files = ["--ifm_name=x0", "--ifm_file=unread", "--ofm_name=x0", "--ofm_file=unwritten"]
    output_of(program, f"--tosa_file={path}", "--validate_only=1", *files)


def open_as_csv(path: Path) -> list[list[int]]:
    return [list(map(int, row[1:-1])) for row in csv.reader(path.read_text().splitlines()[1:])]


def protoc(schema: str, message: str) -> Peer:
    def encode(path: Path) -> None:
        command = ["protoc", f"-I{ROOT}", f"--encode={message}", schema]
        subprocess.run(command, input=path.read_bytes(), capture_output=True, check=True)

    return "protoc --encode, a process", encode


def row(title: str, path: Path, job: str, peer: Peer) -> list[str]:
    (ours,) = library_seconds(path, path.parent, job)
    theirs = best_seconds(lambda: peer[1](path), 3)
    size = f"{path.stat().st_size / 1e6:.3f}"
    return [title, size, milliseconds(ours), peer[0], milliseconds(theirs), f"{ours / theirs:.2g}"]


def rows(folder: Path) -> Iterator[list[str]]:
    formats: list[tuple[str, Callable[[Path, chains.Chain], Path], Peer]] = [
        ("ONNX", chains.write_onnx, ("onnx, with shape inference", open_in_onnx)),
        ("TFLite", chains.write_tflite, ("LiteRT, with allocation", open_in_litert)),
        ("TOSA", chains.write_tosa, ("reference model, a process", open_in_reference_model)),
    ]
    for name, write, peer in formats:
        for chain in (chains.SMALL, chains.DEEP, chains.WIDE):
            path = write(folder / f"model.{name.lower()}", chain)
            yield row(f"{name}, {chain}", path, "read-model", peer)

    for chain in (chains.SMALL, chains.DEEP):
        table = chains.write_table(folder / "table.csv", chain)
        yield row(f"SCALE-Sim, {chain}", table, "read-model", ("Python's csv", open_as_csv))
        output_of(SMAUG, "convert", table, folder / "model", "--no-params")
        peer = protoc("smaug/topology/topology.proto", "smaug.topology.proto.GraphProto")
        yield row(f"Topology, {chain}", folder / "model_topo.pbtxt", "read-model", peer)
        output_of(SMAUG, "run", table, "--save-plan", folder / "plan")
        peer = protoc("smaug/plan_file.proto", "smaug.proto.PlanFile")
        yield row(f"Plan, {chain}", folder / "plan", "read-plan", peer)

    (folder / "hardware").write_text(output_of(SMAUG, "hw", "smv", "--resolved"))
    peer = protoc("backends/scratchpad/hardware/hardware.proto", "smaug.proto.Hardware")
    yield row("Hardware, every field", folder / "hardware", "read-hardware", peer)

    large = np.ones((5000, 5000), np.float32)
    arrays = {
        "small": large[:32, :32],
        "large": large,
        "big-endian": large.astype(">f4"),
        "Fortran order": large.T,
    }
    peer = "numpy.load, to C order", lambda path: np.ascontiguousarray(np.load(path), np.float32)
    for name, array in arrays.items():
        np.save(folder / "array.npy", array)
        yield row(f"NumPy, {name}", folder / "array.npy", "read-npy", peer)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        print_table(["File", "MB", "smaug, ms", "Peer", "Peer, ms", "Ratio"], rows(Path(temporary)))
