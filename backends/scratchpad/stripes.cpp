#include "backends/scratchpad/stripes.h"

#include "core/passes.h"

namespace smaug {
namespace {

/// The dimension with the longest stride, or -1 if the view has one element.
int outermostDim(const View& view) {
  int outermost = -1;
  for (int dim = 0; dim < view.rank(); ++dim)
    if (view.dims[dim] > 1 && (outermost < 0 || view.strides[dim] > view.strides[outermost]))
      outermost = dim;
  return outermost;
}

}  // namespace

std::optional<Stripes> Stripes::of(const Workload& workload, int first, int length) {
  Stripes stripes;
  const std::span nests(&workload.nests[first], length);
  for (int link = 0; link < length; ++link) {
    const Nest& nest = nests[link];
    Link& own = stripes.links.emplace_back(Link{.axis = -1});
    if (link + 1 < length) {
      const int64_t size = workload.buffers[nest.output().view.buffer].size;
      const auto axes = axesInStorageOrder(nest.output(), size);
      if (!axes || axes->empty()) return {};
      own.axis = axes->front();
      own.rowElements = size / nest.axes[own.axis].extent;
    }
    for (int id = 0; id < std::ssize(nest.operands); ++id) {
      if (nest.operands[id].indirection) return {};
      for (int window = 0; window < link; ++window)
        if (nest.operands[id].view.buffer == nests[window].output().view.buffer &&
            !stripes.addReader(nest, link, id, window))
          return {};
    }
    if (own.axis < 0 || nest.axes[own.axis].kind != AxisKind::Parallel) return {};
    own.rows = nest.axes[own.axis].extent;
  }
  return stripes;
}

bool Stripes::addReader(const Nest& nest, int link, int id, int window) {
  const Operand& operand = nest.operands[id];
  const int dim = outermostDim(operand.view);
  if (dim < 0 || operand.view.strides[dim] <= 0) return false;
  const Index& index = operand.index[dim];
  if (links[link].axis < 0) links[link].axis = index.axis;
  if (index.axis < 0 || index.axis != links[link].axis) return false;
  readers_.push_back({link, id, window, index, operand.view.dims[dim], operand.view.strides[dim],
                      index.tap < 0 ? 1 : nest.axes[index.tap].extent,
                      operand.view.slice(dim, 0, 1).span()});
  return true;
}

Interval Stripes::Reader::elementsFor(Interval rows) const {
  const Interval reach = index.reach(rows, {0, taps}, extent);
  return {row.begin + reach.begin * stride, row.end + (reach.end - 1) * stride};
}

int Stripes::windowOf(int link, int operand) const {
  for (const Reader& reader : readers_)
    if (reader.link == link && reader.operand == operand) return reader.window;
  return -1;
}

void Stripes::restart() {
  for (Link& link : links) link.now = {};
}

bool Stripes::advance(int64_t rows) {
  Link& last = links.back();
  if (last.now.end == last.rows) return false;
  const bool isFinal = last.now.end + rows >= last.rows;
  for (Link& link : links) {
    link.firstKept = link.now.end;
    link.now = {link.now.end, isFinal ? link.rows : link.now.end};
  }
  if (!isFinal) last.now.end += rows;
  // Backwards, so that each nest knows its own rows before it asks for others'.
  for (auto reader = readers_.rbegin(); reader != readers_.rend(); ++reader) {
    const Link& own = links[reader->link];
    Link& window = links[reader->window];
    if (own.now.begin == own.rows) continue;
    const Interval needed = reader->elementsFor({own.now.begin, own.rows});
    window.firstKept = std::min(window.firstKept, needed.begin / window.rowElements);
    if (own.now.empty()) continue;
    window.now.end = std::clamp(ceilDiv(reader->elementsFor(own.now).end, window.rowElements),
                                window.now.end, window.rows);
  }
  return true;
}

}  // namespace smaug
