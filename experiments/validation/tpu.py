"""Google's TPUs. The compiler's tiles are unknown, so the search chooses ours."""

from .simulator import Settings, layer_total, one_layer, report
from .tables import Row, whole

# The measured type is not recorded. This is the default of the frameworks that ran them.
V3_TYPE = "fp32"


def gemm(m: int, n: int, k: int, dtype: str) -> str:
    return one_layer("MatMul", dtype, [(m, k), (k, n)])


def v3_topology(workload: str) -> str | None:
    kind, _, shape = workload.partition("_")
    if kind not in ("gemm", "conv", "softmax", "layernorm", "attention"):
        return None
    sizes = [int(size) for size in shape.split("x")]
    if kind == "gemm":
        m, k, n = sizes
        return gemm(m, n, k, V3_TYPE)
    if kind == "conv":
        batch, height, width, inputs, outputs, kernel, stride, pad = sizes
        image, filters = (batch, height, width, inputs), (outputs, kernel, kernel, inputs)
        fields = f"strides: {[stride] * 2} pads: {[pad] * 4} channels_last: 1"
        return one_layer("Conv", V3_TYPE, [image], [filters], fields)
    if kind == "softmax":
        return one_layer("Softmax", V3_TYPE, [sizes])
    if kind == "layernorm":
        return one_layer("LayerNormalization", V3_TYPE, [sizes], [sizes[-1:]] * 2)
    return one_layer("Attention", V3_TYPE, [[1, *sizes]] * 3)


def v3_cycles(row: Row, settings: Settings) -> float | None:
    """None for the BERT rows, whose shapes are not known."""
    workload = row["workload"]
    if workload in ("resnet18", "resnet50"):
        return float(report(workload, "tpu-v3", settings)["total"]["cycles"])
    topology = v3_topology(workload)
    return layer_total(topology, "tpu-v3", settings)["cycles"] if topology else None


def is_v3_kernel(row: Row) -> bool:
    """The rows that the preset is fitted to and scored on."""
    return row["workload"].startswith(("gemm", "conv", "softmax", "layernorm"))


def v4_microseconds(row: Row, settings: Settings) -> float:
    topology = gemm(whole(row, "M"), whole(row, "N"), whole(row, "K"), "fp16")
    return layer_total(topology, "tpu-v4", settings)["seconds"] * 1e6
