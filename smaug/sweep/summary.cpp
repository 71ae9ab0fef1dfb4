#include "smaug/sweep/summary.h"

#include "smaug/report/text.h"

namespace smaug {
namespace {

constexpr int64_t kPageRows = 5000;
constexpr size_t kShownDesigns = 10, kShownFronts = 12;

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", withCommas(count), noun, count == 1 ? "" : "s");
}

std::string shown(double value, std::string_view unit) {
  if (unit == "share") return percent(value);
  if (unit == "mm2") return fmt::format("{:.2f}", value);
  return withPrefix(value, unit == "cycles" ? "" : unit);
}

std::string nameOf(const SweepRow& row) {
  std::string name = row.cells[0];
  for (const auto& [key, value] : row.design.settings) name += fmt::format(" {}={}", key, value);
  return name;
}

}  // namespace

SweepSummary::SweepSummary(SweepTable& table)
    : ranking_(table.ranking()),
      keys_(table.sweep().keys()),
      unsampled_(kPageRows),
      page_{joined(table.sweep().modelNames(), ", "), table.columns()} {
  page_.designs = table.sweep().size();
  for (const Ranking::Goal& goal : ranking_.goals()) {
    page_.objectives.push_back(goal.key);
    if (goal.maximise) page_.maximised.push_back(goal.key);
  }
  table.finish([&](const SweepRow& row) { add(row); });
}

void SweepSummary::add(const SweepRow& row) {
  bool isNewScore = false;
  if (row.onFront) {
    Front& front = fronts_[row.design.task()];
    front.title = row.cells[0];
    for (const auto& [name, size] : row.design.dims)
      front.title += fmt::format(" {}={}", name, size);
    ++front.designs;
    isNewScore = front.best.try_emplace(row.score, row).second;
  }
  // Every nth row would miss most values of the keys that change fastest.
  const bool isSampled = static_cast<int64_t>(random_() % (page_.designs - designs_)) < unsampled_;
  unsampled_ -= isSampled;
  if (isNewScore || isSampled) page_.rows.push_back(row.cells);
  if (row.failed && failed_++ == 0) firstFailure_ = nameOf(row) + ": " + row.cells.back();
  allowed_ += !row.score.empty();
  ++designs_;
}

/// The best design for each goal, and others spread evenly between them.
std::string SweepSummary::textOf(const Front& front) const {
  const std::vector<Ranking::Goal>& goals = ranking_.goals();
  std::map<Score, std::vector<std::string>> bestFor;
  for (size_t goal = 0; goal < goals.size(); ++goal) {
    const auto byGoal = [&](const auto& entry) { return entry.first[goal]; };
    bestFor[std::ranges::min_element(front.best, {}, byGoal)->first].push_back(goals[goal].key);
  }

  TextTable table(std::string(keys_.size() + goals.size(), 'r') + 'l');
  Cells heading = keys_;
  for (const Ranking::Goal& goal : goals) heading.push_back(goal.key);
  heading.emplace_back("best for");
  table.add(std::move(heading));
  const int64_t stride = ceilDiv(front.best.size(), kShownDesigns);
  int64_t position = 0;
  for (const auto& [score, row] : front.best) {
    if (position++ % stride != 0 && !bestFor.contains(score)) continue;
    Cells cells(row.cells.begin() + 1, row.cells.begin() + 1 + keys_.size());
    for (size_t goal = 0; goal < goals.size(); ++goal)
      cells.push_back(shown(std::abs(score[goal]), totalKeys()[goals[goal].figure].unit));
    cells.push_back(joined(bestFor[score], ", "));
    table.add(std::move(cells));
  }
  const int64_t listed = std::ssize(table.lines()) - 1;
  return fmt::format("\n{}: {} on the Pareto front{}\n{}", printable(front.title),
                     counted(front.designs, "design"),
                     listed < front.designs ? fmt::format(", {} shown", listed) : "",
                     table.text("  "));
}

std::string SweepSummary::text() const {
  std::string text = counted(designs_, "design");
  if (ranking_.hasLimits()) text += fmt::format(", {} within the limits", withCommas(allowed_));
  if (failed_ > 0) {
    text += fmt::format(", {} cannot run. The first of those:\n  {}", withCommas(failed_),
                        printable(firstFailure_));
  }
  text += '\n';
  size_t position = 0;
  for (const auto& [task, front] : fronts_)
    if (position++ < kShownFronts) text += textOf(front);
  if (fronts_.size() > kShownFronts)
    text +=
        fmt::format("\nThe table has {} more.\n", counted(fronts_.size() - kShownFronts, "front"));
  return text;
}

}  // namespace smaug
