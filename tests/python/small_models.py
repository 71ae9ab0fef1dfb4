"""ONNX files for the tests of the command line and its reports."""

import onnx
from onnx import TensorProto, helper

AWKWARD_NAMES = [
    "</script><b>",
    "=1+1",
    'say "hi", it\'s; fine',
    "畳み込み-слой",
    "<!--&amp;\\N\\",
    "two\nlines\x1b[31m",
]


def save_model(path, nodes, shape, element=TensorProto.FLOAT):
    """A model from the input x to the output y."""
    x = helper.make_tensor_value_info("x", element, shape)
    y = helper.make_tensor_value_info("y", element, None)
    graph = helper.make_graph(nodes, "small", [x], [y])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)]), path)
    return path


def save_chain(path, names):
    """A layer for each name: each multiplies the last result by the input."""
    values = ["x", *(f"v{i}" for i in range(len(names) - 1)), "y"]
    nodes = [
        helper.make_node("MatMul", [values[i], "x"], [values[i + 1]], name=layer)
        for i, layer in enumerate(names)
    ]
    return save_model(path, nodes, [48, 48])
