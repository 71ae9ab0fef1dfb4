#include "core/passes.h"

namespace smaug {
namespace {

/// Where a copy puts each element of a buffer. A position is read as a number with mixed radices,
/// and each digit has its own stride in the target.
class Relocation {
 public:
  /// `target` has a dimension for each digit, from the most significant.
  explicit Relocation(const View& target) : buffer_(target.buffer), offset_(target.offset) {
    for (int dim = target.rank() - 1; dim >= 0; --dim) {
      if (!digits_.empty() && target.strides[dim] == digits_.back().stride * digits_.back().radix) {
        digits_.back().radix *= target.dims[dim];
      } else {
        digits_.push_back({target.dims[dim], target.strides[dim]});
      }
    }
  }

  /// The same elements in the target, if strides can express them: no digit may carry.
  std::optional<View> operator()(View view) const {
    Extents least{}, most{};
    view.buffer = buffer_;
    view.offset = offset_ + spread(view.offset, [&](size_t digit, int64_t value) {
                    least[digit] = most[digit] = value;
                  });
    for (int dim = 0; dim < view.rank(); ++dim) {
      const int64_t sign = view.strides[dim] < 0 ? -1 : 1;
      view.strides[dim] = sign * spread(sign * view.strides[dim], [&](size_t digit, int64_t value) {
                            (sign < 0 ? least : most)[digit] += sign * value * (view.dims[dim] - 1);
                          });
    }
    for (size_t digit = 0; digit < digits_.size(); ++digit)
      if (least[digit] < 0 || most[digit] >= digits_[digit].radix) return {};
    return view;
  }

 private:
  struct Digit {
    int64_t radix, stride;
  };

  /// The distance in the target that `distance` becomes. `visit` sees each of its digits.
  template <class Visit>
  int64_t spread(int64_t distance, Visit visit) const {
    int64_t result = 0;
    for (size_t digit = 0; digit < digits_.size(); distance /= digits_[digit++].radix) {
      const int64_t value = distance % digits_[digit].radix;
      visit(digit, value);
      result += value * digits_[digit].stride;
    }
    return result;
  }

  int buffer_;
  int64_t offset_;
  std::vector<Digit> digits_;
};

bool isPlainCopy(const Nest& nest) {
  return nest.stages.empty() && nest.operands.size() == 2 && isElementwise(nest) &&
         nest.operands[0].view.dtype == nest.output().view.dtype;
}

}  // namespace

void elideCopies(Workload& workload, Fusion fusion) {
  std::vector<std::vector<View*>> operandsOn(workload.buffers.size()), valuesOn = operandsOn;
  std::vector<bool> isIndirect(workload.buffers.size());
  for (Nest& nest : workload.nests) {
    for (Operand& operand : nest.operands) {
      if (!operand.view) continue;
      operandsOn[operand.view.buffer].push_back(&operand.view);
      if (operand.indirection) isIndirect[operand.view.buffer] = true;
    }
  }
  for (View& value : workload.values)
    if (value) valuesOn[value.buffer].push_back(&value);

  // From the last, so that nested concatenations move each buffer once, to its final place.
  for (auto nest = workload.nests.rbegin(); nest != workload.nests.rend(); ++nest) {
    if (!isPlainCopy(*nest)) continue;
    const int from = nest->operands[0].view.buffer, to = nest->output().view.buffer;
    const Buffer& source = workload.buffers[from];
    if (source.kind != Buffer::Kind::Intermediate || from == to) continue;
    if (isIndirect[from] || isIndirect[to]) continue;
    if (fusion == Fusion::WithinNodes && workload.buffers[to].kind != Buffer::Kind::Output)
      continue;
    const auto axes = axesInStorageOrder(nest->operands[0], source.size);
    if (!axes || nest->output().view.size() != source.size) continue;

    const Relocation relocate(viewAlong(*nest, nest->output(), *axes));
    if (!std::ranges::all_of(operandsOn[from],
                             [&](const View* view) { return relocate(*view).has_value(); }))
      continue;
    for (View* view : operandsOn[from]) *view = *relocate(*view);
    for (View* view : valuesOn[from]) *view = relocate(*view).value_or(View{});
    nest->nodes.clear();
  }
  std::erase_if(workload.nests, [](const Nest& nest) { return nest.nodes.empty(); });
}

}  // namespace smaug
