"""Element-wise operators of two tensors. Dimensions of size one are broadcast."""

from smaug.graph import Tensor, op


def add(tensor_a: Tensor, tensor_b: Tensor, name: str = "add") -> Tensor:
    """a + b"""
    return _pairwise("Add", tensor_a, tensor_b, name)


def mul(tensor_a: Tensor, tensor_b: Tensor, name: str = "mul") -> Tensor:
    """a * b"""
    return _pairwise("Mul", tensor_a, tensor_b, name)


def less(tensor_a: Tensor, tensor_b: Tensor, name: str = "less") -> Tensor:
    """a < b"""
    return _pairwise("Less", tensor_a, tensor_b, name)


def less_equal(tensor_a: Tensor, tensor_b: Tensor, name: str = "less_equal") -> Tensor:
    """a <= b"""
    return _pairwise("LessOrEqual", tensor_a, tensor_b, name)


def greater(tensor_a: Tensor, tensor_b: Tensor, name: str = "greater") -> Tensor:
    """a > b"""
    return _pairwise("Greater", tensor_a, tensor_b, name)


def greater_equal(tensor_a: Tensor, tensor_b: Tensor, name: str = "greater_equal") -> Tensor:
    """a >= b"""
    return _pairwise("GreaterOrEqual", tensor_a, tensor_b, name)


def _pairwise(operator: str, a: Tensor, b: Tensor, name: str) -> Tensor:
    result: Tensor = op(operator, a, b, name=name)
    return result
