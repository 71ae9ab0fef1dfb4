"""`--strategy smaug` against what the original's tiler did."""

import csv
import itertools
import json

import pytest

NETWORKS = ["minerva", "lenet5", "cnn10", "vgg", "elu16", "elu24", "resnet50"]
AS_SMAUG = ["--hw", "smv", "--strategy", "smaug", "--json", "-"]


def cut(plan, axis, extent):
    """The sizes of an axis's tiles."""
    size = plan["tile"][axis]
    sizes = [min(plan.get("first_tile", {}).get(axis, size), extent)]
    while (rest := extent - sum(sizes)) > 0:
        sizes.append(rest if rest <= plan.get("last_tile", {}).get(axis, size) else size)
    return sizes


def shapes(*sizes):
    return {"x".join(map(str, shape)) for shape in itertools.product(*sizes)}


def assert_tiled_as(layer, row):
    (plan,) = layer["plan"]
    size = {key: int(row[key]) for key in ("C", "K", "R", "S", "out_H", "out_W", "stride")}
    kernels, channels = cut(plan, "k", size["K"]), cut(plan, "c", size["C"])
    outputs = shapes([1], cut(plan, "h", size["out_H"]), cut(plan, "w", size["out_W"]), kernels)
    assert outputs == set(row["all_output_tile_shapes"].split())

    # A buffer that spans a loop holds all of that axis.
    held = {name: plan["operands"][name]["hold"] for name in ("input", "weights")}
    weights = shapes(
        [size["K"]] if held["weights"] == "k" else kernels,
        cut(plan, "r", size["R"]),
        cut(plan, "s", size["S"]),
        channels,
    )
    assert weights == set(row["all_weight_tile_shapes"].split())
    input_channels = {int(shape.split("x")[-1]) for shape in row["all_input_tile_shapes"].split()}
    assert input_channels == ({size["C"]} if held["input"] == "c" else set(channels))

    # SMAUG also moves the padding of channels and the pixels that a stride skips, and it rounds
    # each transfer up to 32 bytes.
    if size["C"] % 8 == size["K"] % 8 == 0 and size["stride"] == 1:
        assert 0 <= int(row["total_bytes"]) - layer["dram_bytes"] <= 16 * int(row["output_stores"])


@pytest.mark.parametrize("network", NETWORKS)
def test_products_are_tiled_as_smaug_tiles_them(smaug_command, outside_data, network):
    folder = outside_data(f"cases/smaug-zoo/{network}")
    done = smaug_command("run", folder / "topo.pbtxt", "--no-fusion", *AS_SMAUG)
    layers = {layer["name"]: layer for layer in json.loads(done.stdout)["layers"]}
    with (folder / "traffic.csv").open() as file:
        rows = [
            row for row in csv.DictReader(file) if row["op"] in ("Convolution3d", "InnerProduct")
        ]
    assert rows
    for row in rows:
        assert layers[row["layer"]]["tiles"] == int(row["invocations"]), row["layer"]
        if row["op"] == "Convolution3d":
            assert_tiled_as(layers[row["layer"]], row)


def layer_file(folder, operator, tensors, fields):
    """A topology of one node. Its first tensor is an input, and the others are seeded."""
    lines = [
        f'{"constants" if i else "inputs"} {{name: "t{i}" dims: {dims} dtype: "fp16" random {{}}}}'
        for i, dims in enumerate(tensors)
    ]
    parents = json.dumps([f"t{i}" for i in range(len(tensors))])
    path = folder / "layer.pbtxt"
    node = f'nodes {{ name: "y" type: "{operator}" parents: {parents} {fields} }}'
    path.write_text("\n".join(["format: 1", *lines, node]))
    return path


def window(stride=1, pad=0):
    return f"channels_last: 1 strides: {[stride] * 2} pads: {[pad] * 4}"


def test_padding_lengthens_the_first_and_last_row_tiles(smaug_command, tmp_path):
    # Four input rows of 56 x 64 fit in 16,384 elements, and 24 kernels of 3 x 3 x 64.
    model = layer_file(tmp_path, "Conv", [[1, 56, 56, 64], [64, 3, 3, 64]], window(pad=1))
    (layer,) = json.loads(smaug_command("run", model, "--verify", *AS_SMAUG).stdout)["layers"]
    assert cut(layer["plan"][0], "h", 56) == [3] + [2] * 25 + [3]
    assert cut(layer["plan"][0], "k", 64) == [24, 24, 16]
    assert layer["tiles"] == 27 * 3


@pytest.mark.parametrize(
    "layer",
    [
        ("Conv", [[1, 224, 224, 3], [64, 3, 3, 3]], window(pad=1)),
        ("Conv", [[1, 224, 224, 64], [64, 3, 3, 64]], window(pad=1)),
        ("Conv", [[1, 227, 227, 3], [96, 11, 11, 3]], window(stride=4)),
        ("Conv", [[1, 14, 14, 32], [16, 9, 9, 32]], window()),
        ("Conv", [[2, 56, 56, 128], [20, 3, 3, 128], [20]], window(stride=2, pad=1)),
        ("Conv", [[1, 40, 40, 32], [32, 3, 3, 1]], window() + " group: 32"),
        ("MatMul", [[32, 1024], [1024, 1000]], ""),
        ("MaxPool", [[1, 56, 56, 256]], window(stride=2) + " kernel_shape: [2, 2]"),
        ("Softmax", [[3, 50000]], ""),
    ],
)
@pytest.mark.parametrize("cores", [1, 3])
def test_layers_that_smaug_cannot_tile_run(smaug_command, tmp_path, layer, cores):
    model = layer_file(tmp_path, *layer)
    smaug_command("run", model, "--verify", "--set", f"cores={cores}", *AS_SMAUG)
