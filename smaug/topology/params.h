#pragma once

#include <unordered_map>

#include "core/files.h"
#include "core/tensor.h"

namespace smaug::topology {

/// A mapped parameter file. Opening it reads only the entries' names, so its size does not matter,
/// and may pass protobuf's limit of 2 GiB.
class ParamFile {
 public:
  /// An empty path gives a file without entries.
  explicit ParamFile(const std::filesystem::path& path);

  /// Whether there is a file at all.
  explicit operator bool() const { return !name_.empty(); }
  bool contains(const std::string& name) const { return entries_.contains(name); }

  /// The values of an entry, decoded when they are asked for, and without the alignment padding of
  /// `stored`. An entry that is missing or has a wrong size is refused at once, where that shows
  /// without decoding it. Without a file, the source refuses to give values.
  TensorSource source(const std::string& name, const TensorType& stored) const;

 private:
  std::string name_;
  FileBytes bytes_;
  std::unordered_map<std::string, std::string_view> entries_;
};

/// Appends entries to a parameter file, each with its values aligned.
class ParamWriter {
 public:
  explicit ParamWriter(std::ostream& out) : out_(out) {}

  void write(const std::string& name, const Tensor& tensor);
  void writeMissing(const std::string& name, const std::string& reason);

 private:
  void append(std::string_view bytes);

  std::ostream& out_;
  int64_t size_ = 0;
};

/// The contents of SMAUG's output.pb: `tensor` with its layout, and its values padded and packed.
std::string encodeOutput(const std::string& name, const Tensor& tensor);

}  // namespace smaug::topology
