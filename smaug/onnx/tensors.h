#pragma once

#include "core/files.h"
#include "smaug/onnx/definitions.h"

namespace onnx {
class TensorProto;
}

namespace smaug::onnx {

/// Finds the values of one model's tensors: in their message, in the model's file, or beside it.
class TensorReader {
 public:
  /// `owner` keeps the messages alive.
  TensorReader(const std::filesystem::path& model, FileBytes bytes, std::shared_ptr<void> owner);

  /// Checks all that can be checked without touching the values. If they are missing, it is the
  /// tensor's source that fails, so the model can still be timed.
  TensorDef read(const ::onnx::TensorProto& tensor);

 private:
  TensorSource source(const ::onnx::TensorProto& tensor, const TensorType& type);
  /// Nothing if the file does not exist.
  const std::optional<FileBytes>& externalFile(const std::string& location);

  std::filesystem::path model_;
  FileBytes bytes_;
  std::shared_ptr<void> owner_;
  std::map<std::string, std::optional<FileBytes>> files_;
};

}  // namespace smaug::onnx
