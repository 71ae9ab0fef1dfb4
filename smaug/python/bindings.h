#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "core/interrupt.h"
#include "smaug/inputs.h"

/// The module `smaug._core`. It mirrors the C++ interface; the package gives it a Python face.
namespace smaug::python {

namespace nb = nanobind;

void bindModels(nb::module_& module);
void bindPlans(nb::module_& module);
void bindSimulators(nb::module_& module);
void bindSweeps(nb::module_& module);
void bindTiles(nb::module_& module);

using InputArray = nb::ndarray<nb::numpy, nb::ro, nb::c_contig, nb::device::cpu>;
using NamedArrays = std::vector<std::pair<std::string, InputArray>>;
using Array = nb::ndarray<nb::numpy>;

/// These copy the elements.
Tensor toTensor(const InputArray& array, Layout layout = Layout::Any);
/// A borrowed tensor lies in its array's memory: it may only be read, and only during the call.
enum class Ownership : uint8_t { Copied, Borrowed };
NamedTensors toTensors(const NamedArrays& arrays, Ownership ownership = Ownership::Copied);
/// This one shares them, unless NumPy lacks their type.
Array toArray(const Tensor& tensor);
std::vector<Array> toArrays(const std::vector<Tensor>& tensors);

/// While it lives, other Python threads run, and Ctrl-C stops this thread's work.
class LongCall {
 public:
  LongCall();

 private:
  nb::gil_scoped_release release_;
  InterruptScope interrupts_;
};

/// Runs `body`, which calls Python, from any thread. Python's InputError comes out as C++'s.
void callPython(const std::function<void()>& body);

}  // namespace smaug::python
