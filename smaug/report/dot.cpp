#include "smaug/report/dot.h"

#include <ostream>

#include "smaug/report/text.h"

namespace smaug {
namespace {

/// For use between double quotes, where Graphviz reads backslashes and HTML entities.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : printable(text)) {
    if (c == '"' || c == '\\') result += '\\';
    result += c;
    if (c == '&') result += "amp;";
  }
  return result;
}

/// A computed value is drawn as the node that computes it.
std::string vertexOf(const Graph& graph, ValueId id) {
  const int producer = graph.value(id).producer;
  return producer >= 0 ? fmt::format("node{}", producer) : fmt::format("value{}", id);
}

}  // namespace

void writeDot(std::ostream& out, const Graph& graph) {
  const auto edge = [&](ValueId from, const std::string& to, std::string_view style = "solid") {
    out << fmt::format("  {} -> {} [label=\" {}\", style={}];\n", vertexOf(graph, from), to,
                       toString(graph.type(from)), style);
  };
  out << fmt::format("digraph \"{}\" {{\n", escaped(graph.name))
      << "  node [fontname=Helvetica];\n  edge [fontname=Helvetica, fontsize=10];\n";
  for (ValueId id = 0; id < std::ssize(graph.values()); ++id) {
    const Value& value = graph.value(id);
    if (value.producer >= 0) continue;
    out << fmt::format("  value{} [label=\"{}\", shape={}];\n", id, escaped(value.name),
                       value.isConstant ? "plaintext" : "ellipse");
  }
  for (size_t position = 0; position < graph.nodes().size(); ++position) {
    const Node& node = graph.nodes()[position];
    out << fmt::format("  node{} [label=\"{}\\n{}\", shape=box];\n", position, escaped(node.name),
                       escaped(node.op));
    for (const ValueId input : node.inputs)
      if (input != kAbsent) edge(input, fmt::format("node{}", position));
  }
  for (size_t position = 0; position < graph.outputs().size(); ++position) {
    out << fmt::format("  output{} [label=\"{}\", shape=ellipse];\n", position,
                       escaped(graph.outputNames()[position]));
    edge(graph.outputs()[position], fmt::format("output{}", position));
  }
  for (const State& state : graph.states())
    if (state.next != kAbsent) edge(state.next, vertexOf(graph, state.current), "dashed");
  out << "}\n";
}

}  // namespace smaug
