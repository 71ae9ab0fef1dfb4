"""One inference through the scratchpads of `edge`, beside TFLite's kernels, on one thread.

Each row is the best of several calls of a simulator or interpreter that is already set up. Our
outputs are checked against the expected ones. SMAUG_MAX_ISA limits our vector instructions.
"""

from functools import partial
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from yardstick import best_seconds, outside_data, print_table

import smaug

CASES = [
    "micro_mobilenet_v2_int8",
    "mlperf_resnet_large_int8",
    "mlperf_vww_int8",
    "mlperf_kws_int8",
    "mlperf_anomaly_int8",
    "micro_speech_lstm_int8",
]


def tflite_seconds(case: Path, kernels: OpResolverType) -> float:
    model = str(case / "model.tflite")
    interpreter = Interpreter(model, num_threads=1, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    image = np.load(case / "input_0.npy")

    def infer() -> None:
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], image)
        interpreter.invoke()

    return best_seconds(infer)


def measure(name: str) -> list[str]:
    case = outside_data("cases/tflite") / name
    simulator = smaug.Simulator(
        smaug.load(case / "model.tflite"), smaug.Hardware("edge"), threads=1
    )
    infer = partial(simulator.run, [np.load(case / "input_0.npy")])
    np.testing.assert_array_equal(infer()[0], np.load(case / "expected_0.npy"), name)
    ours = best_seconds(infer, 30)
    reference = tflite_seconds(case, OpResolverType.BUILTIN_REF)
    optimised = tflite_seconds(case, OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
    times = [f"{seconds * 1e3:.2f}" for seconds in (ours, reference, optimised)]
    return [name, *times, f"{reference / ours:.1f}x"]


if __name__ == "__main__":
    header = ["Model", "smaug (ms)", "TFLite reference (ms)", "TFLite optimised (ms)"]
    print_table([*header, "Speed-up over reference"], map(measure, CASES))
