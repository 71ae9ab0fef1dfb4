"""Builds TFLite models, and runs them in LiteRT's reference kernels."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

INT4 = "int4"


def table(kind, **fields):
    made = getattr(schema, kind + "T")()
    for key, value in fields.items():
        assert hasattr(made, key), key
        setattr(made, key, value)
    return made


def options(kind, **fields):
    return table(kind + "Options", **fields)


class Model:
    """Tensors are their indices. Inputs and weights are random, from `seed`."""

    def __init__(self, seed=0):
        self.random = np.random.default_rng(seed)
        self.graph = table("SubGraph", tensors=[], inputs=[], outputs=[], operators=[])
        self.model = table(
            "Model", version=3, operatorCodes=[], subgraphs=[self.graph], buffers=[table("Buffer")]
        )
        self.feeds = []

    def tensor(self, dtype, scale=None, zero=0, shape=(), axis=0, **fields):
        name = dtype if isinstance(dtype, str) else np.dtype(dtype).name
        made = table("Tensor", type=getattr(schema.TensorType, name.upper()), **fields)
        made.shape, made.name = list(shape), f"t{len(self.graph.tensors)}"
        if scale is not None and not name.startswith("float"):
            scales = np.atleast_1d(scale).astype(np.float32)
            zeros = np.full(len(scales), zero, np.int64)
            made.quantization = table(
                "QuantizationParameters", scale=scales, zeroPoint=zeros, quantizedDimension=axis
            )
        self.graph.tensors.append(made)
        return len(self.graph.tensors) - 1

    def values(self, shape, dtype, bound=None):
        if dtype == INT4:
            return self.random.integers(-7, 8, shape).astype(np.int8)
        if np.issubdtype(dtype, np.floating):
            return (self.random.uniform(-1, 1, shape) * (bound or 1)).astype(dtype)
        low, high = (-bound, bound) if bound else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        return self.random.integers(low, high + 1, shape).astype(dtype)

    def feed(self, values, scale=None, zero=0, **fields):
        self.feeds.append(values)
        self.graph.inputs.append(self.tensor(values.dtype, scale, zero, values.shape, **fields))
        return self.graph.inputs[-1]

    def input(self, shape, dtype, scale=None, zero=0, **fields):
        return self.feed(self.values(shape, dtype), scale, zero, **fields)

    def constant(self, values, scale=None, zero=0, axis=0, dtype=None, shape=None, **fields):
        values = values if isinstance(values, np.ndarray) else np.array(values, np.int32)
        data = np.frombuffer(values.tobytes(), np.uint8)
        if dtype == INT4:
            halves = np.append(data, np.zeros(len(data) % 2, np.uint8)) & 15
            data = halves[0::2] | halves[1::2] << 4
        self.model.buffers.append(table("Buffer", data=data))
        buffer = len(self.model.buffers) - 1
        shape = values.shape if shape is None else shape
        return self.tensor(dtype or values.dtype, scale, zero, shape, axis, buffer=buffer, **fields)

    def weights(self, shape, dtype, scale=None, zero=0, axis=0, bound=None):
        values = self.values(shape, dtype, bound or (127 if dtype == np.int8 else None))
        return self.constant(values, scale, zero, axis, dtype)

    def add(self, name, inputs, outputs, settings=None, intermediates=None, custom=None, version=1):
        code = getattr(schema.BuiltinOperator, name)
        entry = table("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127))
        entry.customCode, entry.version = custom, version
        self.model.operatorCodes.append(entry)
        made = table("Operator", opcodeIndex=len(self.model.operatorCodes) - 1, inputs=inputs)
        made.outputs = outputs if isinstance(outputs, list) else [outputs]
        made.intermediates, made.builtinOptions = intermediates, settings
        if settings:
            made.builtinOptionsType = getattr(schema.BuiltinOptions, type(settings).__name__[:-1])
        self.graph.operators.append(made)
        return outputs

    def output(self, *arguments, **keywords):
        """Adds an operator whose results are outputs of the model."""
        self.add(*arguments, **keywords)
        self.graph.outputs.extend(self.graph.operators[-1].outputs)

    def to_bytes(self):
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def litert_outputs(self, kernels):
        interpreter = Interpreter(
            model_content=self.to_bytes(), experimental_op_resolver_type=OpResolverType[kernels]
        )
        interpreter.allocate_tensors()
        for index, values in zip(self.graph.inputs, self.feeds, strict=True):
            interpreter.set_tensor(index, values)
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in self.graph.outputs]
