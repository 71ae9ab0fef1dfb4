"""Networks and single layers with seeded weights, written as exporters write them."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper


class Net:
    """Collects the nodes of a model. Values are their names."""

    def __init__(self) -> None:
        self.graph = onnx.GraphProto(name="net")
        self.random = np.random.default_rng(0)

    def input(self, *shape: int, dtype: int = onnx.TensorProto.FLOAT) -> str:
        name = f"input{len(self.graph.input)}"
        self.graph.input.append(helper.make_tensor_value_info(name, dtype, shape))
        return name

    def constant(self, values: Any, dtype: type = np.int64) -> str:
        name = f"constant{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def weights(self, *shape: int, fan_in: int = 100) -> str:
        bound = math.sqrt(3 / fan_in)
        return self.constant((self.random.random(shape, np.float32) * 2 - 1) * bound, np.float32)

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"{kind}{len(self.graph.node)}"
        self.graph.node.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def conv(self, x: str, inputs: int, outputs: int, kernel: int, **attributes: Any) -> str:
        rank = attributes.pop("rank", 2)
        shape = (inputs // attributes.get("group", 1), *[kernel] * rank)
        attributes.setdefault("pads", [kernel // 2] * 2 * rank)
        w = self.weights(outputs, *shape, fan_in=math.prod(shape))
        return self.op("Conv", x, w, self.weights(outputs), **attributes)

    def upsample(self, x: str, inputs: int, outputs: int) -> str:
        w = self.weights(inputs, outputs, 2, 2, fan_in=inputs)
        return self.op("ConvTranspose", x, w, self.weights(outputs), strides=[2, 2])

    def linear(self, x: str, inputs: int, outputs: int) -> str:
        product = self.op("MatMul", x, self.weights(inputs, outputs, fan_in=inputs))
        return self.op("Add", product, self.weights(outputs))

    def layer_norm(self, x: str, size: int) -> str:
        scale = self.constant(np.ones(size), np.float32)
        return self.op("LayerNormalization", x, scale, self.weights(size))

    def attention(self, q: str, k: str, v: str, size: int) -> str:
        """On [batch, length, heads, size]."""
        q, v = (self.op("Transpose", x, perm=[0, 2, 1, 3]) for x in (q, v))
        scores = self.op("MatMul", q, self.op("Transpose", k, perm=[0, 2, 3, 1]))
        scores = self.op("Mul", scores, self.constant(size**-0.5, np.float32))
        mixed = self.op("MatMul", self.op("Softmax", scores, axis=-1), v)
        return self.op("Transpose", mixed, perm=[0, 2, 1, 3])

    def encoder(self, x: str, tokens: int) -> str:
        """The twelve layers of BERT-base and ViT-base."""
        heads, joined = self.constant([1, tokens, 12, 64]), self.constant([1, tokens, 768])
        for _ in range(12):
            q, k, v = (self.op("Reshape", self.linear(x, 768, 768), heads) for _ in range(3))
            mixed = self.op("Reshape", self.attention(q, k, v, 64), joined)
            x = self.layer_norm(self.op("Add", x, self.linear(mixed, 768, 768)), 768)
            hidden = self.op("Gelu", self.linear(x, 768, 3072))
            x = self.layer_norm(self.op("Add", x, self.linear(hidden, 3072, 768)), 768)
        return x


def model_of(build: Callable[[Net], str]) -> onnx.ModelProto:
    net = Net()
    net.graph.output.append(helper.make_empty_tensor_value_info(build(net)))
    model = helper.make_model(net.graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
    return onnx.shape_inference.infer_shapes(model)


def mobilenet_v2(net: Net) -> str:
    bounds = net.constant(0, np.float32), net.constant(6, np.float32)

    def clipped(x: str) -> str:
        return net.op("Clip", x, *bounds)

    x, channels = clipped(net.conv(net.input(1, 3, 224, 224), 3, 32, 3, strides=[2, 2])), 32
    stages: Sequence[tuple[int, int, int, int]] = [
        *[(1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2)],
        *[(6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)],
    ]
    for expansion, outputs, blocks, first_stride in stages:
        for stride in [first_stride] + [1] * (blocks - 1):
            wide = channels * expansion
            y = clipped(net.conv(x, channels, wide, 1)) if expansion > 1 else x
            y = clipped(net.conv(y, wide, wide, 3, group=wide, strides=[stride] * 2))
            y = net.conv(y, wide, outputs, 1)
            x, channels = net.op("Add", x, y) if channels == outputs else y, outputs
    x = net.op("GlobalAveragePool", clipped(net.conv(x, channels, 1280, 1)))
    return net.linear(net.op("Flatten", x), 1280, 1000)


def unet(net: Net) -> str:
    def block(x: str, inputs: int, outputs: int) -> str:
        x = net.op("Relu", net.conv(x, inputs, outputs, 3))
        return net.op("Relu", net.conv(x, outputs, outputs, 3))

    def level(x: str, inputs: int, width: int) -> str:
        x = block(x, inputs, width)
        if width == 512:
            return x
        deeper = level(net.op("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2]), width, 2 * width)
        joined = net.op("Concat", x, net.upsample(deeper, 2 * width, width), axis=1)
        return block(joined, 2 * width, width)

    return net.conv(level(net.input(1, 3, 256, 256), 3, 32), 32, 2, 1)


def vit(net: Net) -> str:
    patches = net.conv(net.input(1, 3, 224, 224), 3, 768, 16, strides=[16, 16], pads=[0] * 4)
    x = net.op("Transpose", net.op("Reshape", patches, net.constant([1, 768, 196])), perm=[0, 2, 1])
    x = net.op("Add", net.op("Concat", net.weights(1, 1, 768), x, axis=1), net.weights(197, 768))
    return net.linear(net.op("Gather", net.encoder(x, 197), net.constant(0), axis=1), 768, 1000)


def bert(net: Net) -> str:
    x = net.op("Gather", net.weights(30522, 768), net.input(1, 128, dtype=onnx.TensorProto.INT64))
    return net.encoder(net.layer_norm(net.op("Add", x, net.weights(128, 768)), 768), 128)


def lstm(net: Net) -> str:
    """Two layers of 256 cells, over 100 steps."""
    x = net.input(100, 1, 256)
    for _ in range(2):
        w, r = (net.weights(1, 1024, 256, fan_in=256) for _ in range(2))
        y = net.op("LSTM", x, w, r, net.weights(1, 2048), hidden_size=256)
        x = net.op("Squeeze", y, net.constant([1]))
    return x
