#include "smaug/inputs.h"

#include <charconv>
#include <set>

#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include "smaug/onnx/importer.h"
#include "smaug/reading.h"

namespace smaug::onnx {
namespace {

/// The sizes of symbolic dimensions: as set, or else as in a tensor that is given.
class Symbols {
 public:
  explicit Symbols(const std::map<std::string, int64_t>& sizes) : sizes_(sizes) {}

  void learn(const PortDef& port, const Tensor& given) {
    if (!given || !port.dims || port.dims->size() != given.dims().size()) return;
    for (size_t dim = 0; dim < port.dims->size(); ++dim)
      if (const auto name = symbol(port, dim)) sizes_.try_emplace(*name, given.dims()[dim]);
  }

  Dims dims(const PortDef& port) {
    Dims dims;
    for (size_t dim = 0; dim < port.dims->size(); ++dim) {
      const auto name = symbol(port, dim);
      dims.push_back(name ? size(*name) : std::get<int64_t>((*port.dims)[dim]));
    }
    return dims;
  }

  /// Refuses sizes that no dimension has used, then dimensions without a size.
  void check() const {
    requireKnownDims(sizes_, {used_.begin(), used_.end()});
    require(unbound_.empty(), "the inputs have symbolic dimensions; set them with --dim {}=N",
            fmt::join(unbound_, "=N --dim "));
  }

 private:
  /// A dimension without a name is called "input:position".
  static std::optional<std::string> symbol(const PortDef& port, size_t dim) {
    const auto* name = std::get_if<std::string>(&(*port.dims)[dim]);
    if (name == nullptr) return {};
    return name->empty() || *name == "?" ? fmt::format("{}:{}", port.name, dim) : *name;
  }

  /// Exporters also write sums, such as "past_length + 1".
  int64_t size(const std::string& expression) {
    std::vector<std::string> terms = {expression};
    if (!sizes_.contains(expression))
      boost::split(terms, expression, [](char c) { return c == '+'; });
    int64_t sum = 0;
    for (std::string& term : terms) {
      if (terms.size() > 1) boost::trim(term);
      int64_t value = 0;
      if (const auto found = sizes_.find(term); found != sizes_.end()) {
        used_.insert(term);
        value = found->second;
      } else if (const char* end = term.data() + term.size();
                 std::from_chars(term.data(), end, value).ptr != end) {
        used_.insert(term);
        unbound_.insert(term);
        value = 0;
      }
      require(value >= 0 && value <= kMaxElements - sum, "dimension '{}' cannot be {}", term,
              value);
      sum += value;
    }
    return sum;
  }

  std::map<std::string, int64_t> sizes_;
  std::set<std::string> used_, unbound_;
};

TensorType typeOf(const PortDef& port, const Tensor& given, Symbols& symbols) {
  require(port.elementType != 0, "only tensors are supported, not sequences, maps or optionals");
  const DType dtype = elementType(port.elementType);
  require(port.dims || given, "its shape is not stated: give a tensor with --input");
  return {port.dims ? symbols.dims(port) : given.dims(), dtype};
}

}  // namespace

void addInputs(const GraphDef& graph, const LoadOptions& options, FoldingGraph& target) {
  std::vector<PortDef> ports = graph.inputs;
  std::erase_if(ports, [&](const PortDef& port) { return graph.initializers.contains(port.name); });
  std::vector<std::string> names;
  for (const PortDef& port : ports) names.push_back(port.name);
  const std::vector<Tensor> given = matchInputs(names, options.inputs);
  Symbols symbols(options.dims);
  for (size_t i = 0; i < ports.size(); ++i) symbols.learn(ports[i], given[i]);
  std::vector<TensorType> types;
  for (size_t i = 0; i < ports.size(); ++i)
    types.push_back(within(fmt::format("input '{}'", ports[i].name),
                           [&] { return typeOf(ports[i], given[i], symbols); }));
  symbols.check();

  for (size_t i = 0; i < ports.size(); ++i) {
    const Value input{names[i], types[i]};
    target.addInput(input.name, input.type, given[i] ? checkedInput(input, given[i]) : Tensor());
  }
}

}  // namespace smaug::onnx
