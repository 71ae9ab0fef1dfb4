"""Gemmini on an FPGA: the cycles of one layer, with its tiles and loop order forced."""

from .simulator import Settings, SimulatorError, layer_total, one_layer
from .tables import Row, whole

# The tables' loops as our axes. Their P and R run along an image's rows.
CONV_AXES = {"N": "n", "Q": "h", "P": "w", "K": "k", "C": "c", "S": "r", "R": "s"}
MATMUL_AXES = {"P": "m", "K": "n", "C": "k"}
REDUCTIONS = "CRS"


def topology(row: Row) -> str:
    n, c, k, p, q, r, s = (whole(row, loop) for loop in "NCKPQRS")
    if row["kind"] == "matmul":
        return one_layer("MatMul", "int8", [(n * q * p, c)], [(c, k)])
    stride, pad = whole(row, "stride"), whole(row, "pad")
    pads = [pad, pad, max(s - stride - pad, 0), max(r - stride - pad, 0)]
    fields = f"strides: {[stride, stride]} pads: {pads} channels_last: 1"
    return one_layer("Conv", "int8", [(n, q * stride, p * stride, c)], [(k, s, r, c)], fields)


def plan(row: Row, depth: int) -> str:
    axes = MATMUL_AXES if row["kind"] == "matmul" else CONV_AXES
    lines = [f'order: "{axes[loop]}"' for loop in row["loop_order"] if loop in axes]
    for loop, axis in axes.items():
        tile = min(whole(row, f"tile_{loop}"), whole(row, loop))
        lines.append(f'axis {{ name: "{axis}" tile: {tile} }}')
    for operand in ("input", "weights"):
        lines.append(f'operand {{ name: "{operand}" depth: {depth} hold: "" slide: false }}')
    # The tables do not give the buffering. One buffer of sums, so that the array waits for each
    # store, fits all three of them better than two.
    lines += [f'operand {{ name: "{operand}" depth: 1 }}' for operand in ("sums", "output")]
    return 'fusion: false nest { name: "layer" ' + " ".join(lines) + " }"


def build(row: Row) -> Settings:
    """The FPGA's build, and the state in which the test program timed the row."""
    side = whole(row, "array_dim_inferred") if row.get("array_dim_inferred") else 16
    # Only the library's convolutions search at length: its products grow their tiles in blocks.
    searches = ran_first(row) and row["kind"] == "conv"
    return {
        "scratchpads.main.size": "4MiB",
        "scratchpads.accumulator.size": "4MiB",
        "array.rows": side,
        "array.cols": side,
        "vector.lanes": side,
        "cache.starts_with": "nothing" if ran_first(row) else "everything",
        **({} if searches else {"host.launch_ns": 0}),
    }


def ran_first(row: Row) -> bool:
    """Whether the row is from the table of the library's own tiles, known by its extra columns.

    The test program times that run first, on cold caches and with the library's search for tiles.
    It then times the given tiles, on warm caches and with no search.
    """
    return any(column in row for column in ("count_in_network", "cycles_median", "runs"))


def cycles(row: Row, settings: Settings) -> float:
    hardware = {**settings, **build(row)}
    try:
        return layer_total(topology(row), "gemmini", hardware, plan(row, depth=2))["cycles"]
    except SimulatorError:  # Two buffers of the largest tiles do not fit.
        return layer_total(topology(row), "gemmini", hardware, plan(row, depth=1))["cycles"]


def spills(row: Row) -> bool:
    """Whether a reduction loop lies outside an output loop, so that partial sums leave the chip."""
    loops = [loop for loop in row["loop_order"] if whole(row, f"tile_{loop}") < whole(row, loop)]
    return any(loop in REDUCTIONS for loop in "".join(loops).rstrip(REDUCTIONS))


def layer_of(row: Row) -> str:
    return " ".join(row[column] for column in (*"NCKPQRS", "stride"))
