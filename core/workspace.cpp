#include "core/workspace.h"

#include "core/names.h"

namespace smaug {

NamedTensor& Workspace::addTensor(std::string name, Tensor tensor) {
  require(!contains(name), "the workspace has a tensor called '{}' already", name);
  return setTensor(std::move(name), std::move(tensor));
}

NamedTensor& Workspace::addTensor(std::string name, Shape shape, DType dtype) {
  return addTensor(std::move(name), Tensor({std::move(shape), dtype}));
}

NamedTensor& Workspace::setTensor(std::string name, Tensor tensor) {
  require(!name.empty(), "a tensor of a workspace needs a name");
  require(static_cast<bool>(tensor), "tensor '{}' has no storage", name);
  return tensors_.insert_or_assign(name, NamedTensor{std::move(tensor), name}).first->second;
}

const NamedTensor& Workspace::getTensor(std::string_view name) const {
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) failUnknown("tensor", name, names());
  return found->second;
}

void Workspace::removeTensor(std::string_view name) {
  tensors_.erase(std::string(getTensor(name).name));
}

std::vector<std::string> Workspace::names() const { return keysOf(tensors_); }

}  // namespace smaug
