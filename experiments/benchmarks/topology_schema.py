"""The messages of smaug/topology/topology.proto, for scripts that read or write such files."""

import functools
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, message_factory, text_format

SCHEMA = Path(__file__).resolve().parents[2] / "smaug/topology/topology.proto"
BATCH_NORM = 6


@functools.cache
def _classes() -> dict[str, Any]:
    command = ["protoc", f"-I{SCHEMA.parent}", "-o/dev/stdout", SCHEMA.name]
    compiled = subprocess.run(command, capture_output=True, check=True).stdout
    files = descriptor_pb2.FileDescriptorSet.FromString(compiled).file
    return dict(message_factory.GetMessages(list(files)))


def message(name: str) -> Any:
    """A new message, such as message("GraphProto")."""
    return _classes()[f"smaug.topology.proto.{name}"]()


def read_topology(path: Path) -> Any:
    return text_format.Parse(path.read_text(), message("GraphProto"))


def pack_halves(values: np.ndarray, alignment: int) -> list[int]:
    """`values` as SMAUG's half_data: the last dimension aligned, and two halves in each int32."""
    filler = -values.shape[-1] % max(alignment, 1)
    stored = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, filler)]).ravel()
    return list(np.pad(stored, (0, stored.size % 2)).astype("<f2").view("<i4").tolist())


def write_seeded_params(topology: Path, params: Path, seed: int = 0) -> None:
    """Writes parameters for an fp16 SMAUG topology that keep activations finite and non-zero."""
    graph = read_topology(topology)
    # After x, a BatchNorm's operands are the mean, 1 / deviation, gamma and beta.
    norm_ranges = [(-0.1, 0.1), (0.8, 1.2), (0.5, 0.9), (-0.1, 0.1)]
    ranges: dict[str, tuple[float, float]] = {}
    for node in graph.nodes:
        if node.op == BATCH_NORM:
            ranges |= dict(zip(node.parents[1:], norm_ranges, strict=True))

    random = np.random.default_rng(seed)
    file = message("TensorDataArray")
    for position, node in enumerate(node for node in graph.nodes if not node.parents):
        record = node.input_tensors[0]
        dims = list(record.shape.dims)
        bound = 1.0 if position == 0 else float(np.sqrt(6 / np.prod(dims[1:])))
        low, high = ranges.get(node.name, (-bound, bound))
        halves = pack_halves(random.uniform(low, high, dims), record.shape.alignment)
        file.data_array.add(name=record.name, half_data=halves)
    params.write_bytes(file.SerializeToString())
