#include "core/workload.h"

namespace smaug {
namespace {

/// Wider integers are indices or sums, and keep their types.
bool isData(DType dtype) { return isFloat(dtype) || (dtype != DType::Bool && bitsOf(dtype) <= 16); }

}  // namespace

Workload withPrecision(Workload workload, DType precision) {
  require(precision != DType::Bool, "bool is not a precision; choose one such as int8 or fp16");
  const auto retype = [&](DType& dtype) {
    if (isData(dtype)) dtype = precision;
  };
  workload.executable = false;
  for (Buffer& buffer : workload.buffers) {
    if (!isData(buffer.dtype)) continue;
    // Of a sparse buffer, the stored values change size and their indices do not.
    buffer.storedBits += buffer.density * (bitsOf(precision) - bitsOf(buffer.dtype));
    buffer.heldBits = bitsOf(precision);
    buffer.dtype = precision;
  }
  for (Nest& nest : workload.nests) {
    for (Operand& operand : nest.operands) {
      DType& dtype = operand.view.dtype;
      if (operand.view) {
        retype(dtype);
      } else if (isFloat(dtype) || !nest.matrixWork.empty()) {
        dtype = accumulatorFor(precision);
      }
    }
    for (Stage& stage : nest.stages) retype(stage.dtype);
    for (VectorWork& work : nest.vectorWork) retype(work.dtype);
    for (MatrixWork& work : nest.matrixWork) work.inputType = work.weightType = precision;
  }
  return workload;
}

}  // namespace smaug
