"""Every node case of the onnx package passes on the scratchpad backend, or is refused by name."""

import os
import re
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
from conftest import SMAUG
from onnx import TensorProto, numpy_helper

CASES = Path(onnx.__file__).parent / "backend/test/data/node"

# The only reasons for which a case may be refused.
REFUSALS = re.compile(
    r"unsupported operators?: \S+ \(node"
    r"|the element type (string|float[48]\w+|uint4|u?int2) is not supported"
    r"|only tensors are supported"
    r"|opset [1-6] is too old"
    r"|\((BatchNormalization|Dropout)\): training_mode is not supported"
    r"|\(MaxPool\): output 1 \('\w+'\) is not supported"
    r"|\(NonZero\): the size of the result depends on the data"
    r"|\(Scan\): its form in opset 8 is not supported"
)
STAND_INS = {TensorProto.BFLOAT16: np.float32, TensorProto.INT4: np.int8}
# Expected values of half-precision cases were rounded after every step; ours are rounded once.
TOLERANCES = {TensorProto.FLOAT16: 4e-3, TensorProto.BFLOAT16: 2e-2}


def load(path):
    tensor = onnx.load_tensor(path)
    values = numpy_helper.to_array(tensor)
    return values.astype(STAND_INS.get(tensor.data_type, values.dtype)), tensor.data_type


def run_case(case, folder):
    """Returns "passed" or "refused", or else what went wrong."""
    data = case / "test_data_set_0"
    folder.mkdir()
    command = [SMAUG, "run", case / "model.onnx", "--outputs", folder, "--threads=1"]
    for i, declared in enumerate(onnx.load(case / "model.onnx").graph.input):
        if not declared.type.HasField("tensor_type"):
            continue
        values, _ = load(data / f"input_{i}.pb")
        if values.dtype.isbuiltin == 1 and values.dtype != object:
            np.save(folder / f"input_{i}.npy", values)
            command += ["--input", f"{declared.name}={folder}/input_{i}.npy"]
    done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)
    if done.returncode == 2 and REFUSALS.search(done.stderr):
        return "refused"
    if done.returncode != 0:
        return f"exit status {done.returncode}: {done.stderr}"

    for path in data.glob("output_*.pb"):
        (expected, element_type), actual = load(path), np.load(folder / f"{path.stem}.npy")
        if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
            return (
                f"{path.stem} is {actual.dtype}{actual.shape}, not {expected.dtype}{expected.shape}"
            )
        if expected.dtype.kind == "f":
            half = TOLERANCES.get(element_type)
            agrees = np.allclose(actual, expected, half or 1e-3, half or 1e-6, equal_nan=True)
        else:
            agrees = np.array_equal(actual, expected)
        if not agrees:
            return f"{path.stem} is {actual.ravel()[:8]}..., not {expected.ravel()[:8]}..."
    return "passed"


def test_node_cases(tmp_path):
    cases = sorted(path.parent for path in CASES.glob("*/model.onnx"))
    assert len(cases) == 1765
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda case: run_case(case, tmp_path / case.name), cases))
    faults = [
        f"{case.name}: {result}"
        for case, result in zip(cases, results, strict=True)
        if result not in ("passed", "refused")
    ]
    counts = Counter(results)
    print(f"{counts['passed']} passed, {counts['refused']} refused")
    assert not faults, "\n".join(faults)
    assert counts["passed"] >= 1391
