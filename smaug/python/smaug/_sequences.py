"""The recurrent and attention layers of `smaug.nn`, unrolled as SMAUG's are."""

from collections.abc import Sequence
from typing import Any

from smaug import math, tensor
from smaug._layers import ActivationParams, activate, mat_mul, sigmoid, softmax, tanh
from smaug.enums import DataLayout
from smaug.graph import Tensor, as_activation, current_graph, op


class LSTM:
    """A layer without biases, whose gates are input, forget, candidate and output.

    It starts from a state of zeros, and a further call carries on from where the last one ended.

    Args:
        weight_tensors: The kernel [4 * units, depth] and the recurrent kernel [4 * units, units].
    """

    def __init__(
        self,
        weight_tensors: Sequence[Tensor],
        activation: str = "tanh",
        activation_params: ActivationParams = None,
        name: str = "lstm",
    ) -> None:
        self.kernel, self.recurrent_kernel = weight_tensors
        self.name = name
        self._activation, self._activation_params = activation, activation_params
        self._state: tuple[Tensor, Tensor] | None = None

    def __call__(
        self, input_tensor: Tensor | Sequence[Tensor], concat_output: bool = False
    ) -> tuple[Any, Tensor]:
        """Takes an NTC tensor or a list of NC steps.

        Returns:
            The output of each step, as a list or joined as NTC, and the last cell state.
        """
        results = [self.step(x, time) for time, x in enumerate(_steps(input_tensor, self.name))]
        outputs = [output for output, _ in results]
        return _joined(outputs, self.name) if concat_output else outputs, results[-1][1]

    def step(self, input_tensor: Tensor, timestep: int) -> tuple[Tensor, Tensor]:
        """One step on an NC tensor. Returns the output and the cell state."""
        name = f"{self.name}:step{timestep}"
        sums = mat_mul(input_tensor, self.kernel, name=f"{name}:kernel")
        hidden, cell = self._state or (
            current_graph().initial_state(
                [sums.dims(0), sums.dims(1) // 4], sums.dtype, f"{self.name}:{part}"
            )
            for part in ("h", "c")
        )
        fed_back = mat_mul(hidden, self.recurrent_kernel, name=f"{name}:recurrent")
        sums = math.add(sums, fed_back, f"{name}:sums")
        admit, keep, candidate, emit = tensor.split(sums, 4, 1, f"{name}:gates")

        def gated(gate: Tensor, x: Tensor, role: str) -> Tensor:
            return math.mul(sigmoid(gate, f"{name}:{role}_gate"), x, f"{name}:{role}")

        def squashed(x: Tensor) -> Tensor:
            return activate(self._activation, x, self._activation_params, f"{name}:activation")

        kept, admitted = gated(keep, cell, "forget"), gated(admit, squashed(candidate), "input")
        cell = math.add(kept, admitted, f"{name}:cell")
        self._state = gated(emit, squashed(cell), "output"), cell
        return self._state


class BidirectionalLSTM:
    """Two `LSTM` layers, of which the second reads the steps from last to first."""

    def __init__(
        self,
        fwd_weight_tensors: Sequence[Tensor],
        bwd_weight_tensors: Sequence[Tensor],
        activation: str = "tanh",
        activation_params: ActivationParams = None,
        name: str = "bidir_lstm",
    ) -> None:
        self.name = name
        self.fwd_lstm = LSTM(fwd_weight_tensors, activation, activation_params, f"{name}:forward")
        self.bwd_lstm = LSTM(bwd_weight_tensors, activation, activation_params, f"{name}:backward")

    def __call__(
        self, input_tensor: Tensor | Sequence[Tensor], concat_output: bool = False
    ) -> tuple[Any, Tensor, Tensor]:
        """Returns the outputs and the two cell states.

        Output i joins the i-th output of each direction, in its own running order.
        """
        steps = _steps(input_tensor, self.name)
        forward, forward_cell = self.fwd_lstm(steps)
        backward, backward_cell = self.bwd_lstm(steps[::-1])
        outputs = [
            tensor.concat(pair, 1, f"{self.name}:both")
            for pair in zip(forward, backward, strict=True)
        ]
        return (
            _joined(outputs, self.name) if concat_output else outputs,
            forward_cell,
            backward_cell,
        )


class BahdanauAttention:
    """Additive attention over `memory`, an NTC tensor.

    A step's weight is softmax(tanh(memory w_encoder + query w_decoder) w_alignment).
    """

    def __init__(
        self,
        memory: Tensor,
        w_encoder: Tensor,
        w_decoder: Tensor,
        w_alignment: Tensor,
        name: str = "bahdanau_attention",
    ) -> None:
        self.name = name
        self.memory, self.w_decoder, self.w_alignment = (
            as_activation(memory),
            w_decoder,
            w_alignment,
        )
        self.keys = self._project(memory, w_encoder, "keys")

    def __call__(self, query: Tensor) -> Tensor:
        """The weighted sum of the memory for an NC query."""
        name = self.name
        asked = tensor.expand_dims(mat_mul(query, self.w_decoder, name=f"{name}:query"), 1)
        mixed = tanh(math.add(self.keys, asked, f"{name}:mix"), f"{name}:tanh")
        scores = tensor.squeeze(self._project(mixed, self.w_alignment, "scores"), 2)
        weights = tensor.expand_dims(softmax(scores, f"{name}:weights"), 1)
        return tensor.squeeze(op("MatMul", weights, self.memory, name=f"{name}:context"), 1)

    def _project(self, steps: Tensor, weights: Tensor, role: str) -> Tensor:
        batch, time, depth = steps.shape.dims
        rows = tensor.reshape(steps, [batch * time, depth], DataLayout.NC)
        projected = mat_mul(rows, weights, name=f"{self.name}:{role}")
        return tensor.reshape(projected, [batch, time, projected.dims(1)], DataLayout.NTC)


def _steps(sequence: Tensor | Sequence[Tensor], name: str) -> list[Tensor]:
    if isinstance(sequence, Tensor):
        return tensor.unstack(as_activation(sequence), 1, f"{name}:unstack")
    return list(sequence)


def _joined(steps: Sequence[Tensor], name: str) -> Tensor:
    return tensor.concat([tensor.expand_dims(step, 1) for step in steps], 1, f"{name}:concat")
