#include <chrono>
#include <filesystem>

#include "smaug/npy.h"
#include "smaug/python/bindings.h"
#include "smaug/version.h"

namespace smaug::python {
namespace {

using nb::dlpack::dtype_code;

nb::dlpack::dtype arrayTypeOf(DType dtype) {
  dtype_code code = dtype_code::Float;
  if (dtype == DType::Bool)
    code = dtype_code::Bool;
  else if (!isFloat(dtype))
    code = rangeOf(dtype).min < 0 ? dtype_code::Int : dtype_code::UInt;
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * bytesOf(dtype)), 1};
}

DType elementTypeOf(const InputArray& array) {
  for (int position = 0; position <= static_cast<int>(DType::Float64); ++position) {
    const auto dtype = static_cast<DType>(position);
    if (numpyTypeOf(dtype) == dtype && arrayTypeOf(dtype) == array.dtype()) return dtype;
  }
  fail("an array must hold booleans, integers or real numbers");
}

nb::object inputErrorType() { return nb::module_::import_("smaug._core").attr("InputError"); }

/// Messages quote users' files, so they need not be valid UTF-8.
void translate(const std::exception_ptr& thrown, void* inputError) {
  const auto raise = [&](std::string_view message) {
    const nb::object text =
        nb::steal(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "backslashreplace"));
    PyErr_SetObject(static_cast<PyObject*>(inputError), text.ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise(error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    raise(fmt::format("{}: {}", error.path1().string(), error.code().message()));
  }
}

/// Taking the interpreter's lock may have to wait for other threads, so it is done seldom.
std::function<void()> signalCheck() {
  using Clock = std::chrono::steady_clock;
  return [checked = Clock::now()]() mutable {
    if (Clock::now() - checked < std::chrono::milliseconds(100)) return;
    const nb::gil_scoped_acquire lock;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    checked = Clock::now();
  };
}

Tensor borrow(const InputArray& array) {
  auto* const data = static_cast<std::byte*>(const_cast<void*>(array.data()));
  if (array.size() == 0 || reinterpret_cast<uintptr_t>(data) % array.itemsize() != 0)
    return toTensor(array);
  const Dims dims(array.shape_ptr(), array.shape_ptr() + array.ndim());
  return {{dims, elementTypeOf(array)}, {data, [](std::byte*) {}}};
}

}  // namespace

Tensor toTensor(const InputArray& array, Layout layout) {
  const Dims dims(array.shape_ptr(), array.shape_ptr() + array.ndim());
  Tensor tensor = Tensor::uninitialized({{dims, layout}, elementTypeOf(array)});
  std::copy_n(static_cast<const std::byte*>(array.data()), tensor.byteSize(), tensor.data());
  return tensor;
}

NamedTensors toTensors(const NamedArrays& arrays, Ownership ownership) {
  NamedTensors tensors;
  for (const auto& [name, array] : arrays)
    tensors.emplace_back(name, ownership == Ownership::Borrowed ? borrow(array) : toTensor(array));
  return tensors;
}

Array toArray(const Tensor& tensor) {
  const DType dtype = numpyTypeOf(tensor.dtype());
  auto kept = std::make_unique<Tensor>(tensor);
  if (dtype != tensor.dtype() || tensor.shape().storageSize() != tensor.size()) {
    *kept = Tensor::uninitialized({tensor.dims(), dtype});
    copyBlock(kept->block(), tensor.block());
  }
  const std::vector<size_t> shape(tensor.dims().begin(), tensor.dims().end());
  void* data = kept->data();
  const nb::capsule owner(kept.release(),
                          [](void* held) noexcept { delete static_cast<Tensor*>(held); });
  return {data, shape.size(), shape.data(), owner, nullptr, arrayTypeOf(dtype)};
}

std::vector<Array> toArrays(const std::vector<Tensor>& tensors) {
  std::vector<Array> arrays;
  for (const Tensor& tensor : tensors) arrays.push_back(toArray(tensor));
  return arrays;
}

LongCall::LongCall() : interrupts_(signalCheck()) {}

void callPython(const std::function<void()>& body) {
  const nb::gil_scoped_acquire lock;
  try {
    body();
  } catch (const nb::python_error& error) {
    if (error.matches(inputErrorType())) fail("{}", nb::str(error.value()).c_str());
    throw;
  }
}

}  // namespace smaug::python

NB_MODULE(_core, module) {
  using namespace smaug::python;
  // Objects that scripts keep in globals, or in cycles through callbacks, are no leaks.
  nb::set_leak_warnings(false);

  const nb::exception<smaug::InputError> inputError(module, "InputError", PyExc_ValueError);
  const nb::exception<smaug::InternalError> internalError(module, "InternalError",
                                                          PyExc_RuntimeError);
  inputError.doc() = "A file, option or request is at fault. The message names the cause.";
  internalError.doc() = "One of the simulator's own invariants is broken.";
  nb::register_exception_translator(translate, inputError.ptr());
  module.attr("version") = smaug::version();

  bindModels(module);
  bindPlans(module);
  bindSimulators(module);
  bindSweeps(module);
  bindTiles(module);
}
