// Loop orders differ only in which loops leave each operand in place, and in which window slides.

#include "backends/scratchpad/named_choices.h"
#include "backends/scratchpad/search/space.h"

namespace smaug::search {
namespace {

/// With more kinds of axis than this, only the innermost two are permuted.
constexpr size_t kMostPermuted = 4;

/// For each member the axes that repeat it and the one that it slides along; then the turn, as a
/// slide.
using Reuses = std::array<std::pair<AxisSet, int>, kMaxOperands + 1>;

bool reusesAllOf(const Reuses& a, const Reuses& b, size_t members) {
  for (size_t i = 0; i <= members; ++i)
    if ((a[i].first & ~b[i].first) != 0 || (b[i].second >= 0 && a[i].second != b[i].second))
      return false;
  return true;
}

/// The axes of `kinds` in turn, after all others. `last` goes innermost within its kind.
Order orderOf(int rank, const std::vector<AxisSet>& kinds, int last) {
  AxisSet others = (1U << rank) - 1;
  for (const AxisSet kind : kinds) others &= ~kind;
  Order order{};
  int loop = 0;
  const auto append = [&](AxisSet axes) {
    for (int axis = 0; axis < rank; ++axis)
      if (contains(axes, axis) && axis != last) order[loop++] = static_cast<int8_t>(axis);
    if (last >= 0 && contains(axes, last)) order[loop++] = static_cast<int8_t>(last);
  };
  append(others);
  for (const AxisSet kind : kinds) append(kind);
  return order;
}

}  // namespace

void Space::addOrders() {
  const Nest& nest = problem.nest;
  // Axes that the same operands follow are of one kind, and gain nothing from being apart.
  std::map<uint32_t, AxisSet> byFollowers;
  std::vector<int> slidingAxes;
  for (int axis = 0; axis < rank; ++axis) {
    if (!contains(cuttable, axis)) continue;
    uint32_t followers = 0;
    for (const Member& member : members) {
      if (contains(member.axes, axis)) followers |= 1U << member.id;
      if (contains(member.slidesAlong, axis)) slidingAxes.push_back(axis);
    }
    byFollowers[followers] |= 1U << axis;
  }
  if (slidingAxes.empty()) slidingAxes.push_back(-1);
  std::vector<AxisSet> kinds;
  for (const auto& entry : byFollowers) kinds.push_back(entry.second);
  std::ranges::sort(kinds);

  // Only for traffic is the little that turns spare worth more orders to search.
  const bool countsTurns = ranking.objective == Objective::Traffic;
  std::vector<Reuses> kept;
  const auto consider = [&](Order order) {
    if (problem.forced != nullptr && !problem.forced->order.empty()) {
      Tiling tiling = wholeTiling(nest);
      std::copy_n(order.begin(), rank, tiling.order.begin());
      std::ranges::copy(withChoices(nest, tiling, *problem.forced).order, order.begin());
    }
    Reuses reuses;
    for (size_t i = 0; i < members.size(); ++i) reuses[i] = reuseUnder(members[i], order, cuttable);
    const Turn turn = countsTurns ? turnUnder(order, cuttable) : Turn{};
    reuses[members.size()] = {0, turn.members == 0 ? -1 : turn.outer * kMaxRank + turn.inner};
    for (const Reuses& other : kept)
      if (reusesAllOf(other, reuses, members.size())) return;
    for (size_t i = kept.size(); i-- > 0;) {
      if (!reusesAllOf(reuses, kept[i], members.size())) continue;
      kept.erase(kept.begin() + static_cast<ptrdiff_t>(i));
      orders.erase(orders.begin() + static_cast<ptrdiff_t>(i));
    }
    kept.push_back(reuses);
    orders.push_back(order);
  };
  const auto considerKinds = [&](const std::vector<AxisSet>& inOrder) {
    for (const int last : slidingAxes) consider(orderOf(rank, inOrder, last));
  };
  for (int inner = 0; inner < rank && countsTurns; ++inner)
    for (const AxisSet kind : kinds)
      for (int outer = 0; outer < rank && !contains(kind, inner); ++outer)
        if (contains(kind & turnsWithin_[inner], outer))
          consider(orderOf(rank, {kind, 1U << inner}, outer));
  if (kinds.size() <= kMostPermuted) {
    do considerKinds(kinds);
    while (std::ranges::next_permutation(kinds).found);
    return;
  }
  for (const AxisSet innermost : kinds)
    for (const AxisSet next : kinds)
      if (next != innermost) considerKinds({next, innermost});
}

}  // namespace smaug::search
