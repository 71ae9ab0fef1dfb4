#pragma once

#include <map>

#include "core/tensor.h"

namespace smaug {

/// A tensor of a workspace. Like any Tensor, a copy shares its elements.
struct NamedTensor : Tensor {
  std::string name;
};

/// Owns tensors by name. A reference to one lasts until it is removed, or the workspace goes.
class Workspace {
 public:
  /// Shares the elements of `tensor`. Refuses a name that is empty or taken.
  NamedTensor& addTensor(std::string name, Tensor tensor);
  /// A new tensor of zeros.
  NamedTensor& addTensor(std::string name, Shape shape, DType dtype = DType::Float32);
  /// Like addTensor, but replaces a tensor of that name.
  NamedTensor& setTensor(std::string name, Tensor tensor);

  bool contains(std::string_view name) const { return tensors_.contains(name); }
  /// These refuse an unknown name, and offer the nearest.
  const NamedTensor& getTensor(std::string_view name) const;
  void removeTensor(std::string_view name);

  int64_t size() const { return std::ssize(tensors_); }
  /// Sorted.
  std::vector<std::string> names() const;

 private:
  std::map<std::string, NamedTensor, std::less<>> tensors_;
};

}  // namespace smaug
