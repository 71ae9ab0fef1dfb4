#include "smaug/sweep/ranking.h"

#include <cmath>

#include <boost/algorithm/string/trim.hpp>

namespace smaug {
namespace {

constexpr std::string_view kMaximise = "max:";

/// The position in totalKeys() of a figure that is a number.
int figureOf(const std::string& name) {
  const ResultKey& key = findResultKey(boost::trim_copy(name));
  require(!std::holds_alternative<std::string_view>(key.of({}, Machine(Hardware()))),
          "'{}' is a word, not a number", name);
  return std::ranges::find(totalKeys(), key.name, &ResultKey::name) - totalKeys().begin();
}

bool isNoWorse(const Score& a, const Score& b) {
  return std::ranges::equal(a, b, std::less_equal());
}

}  // namespace

Ranking::Ranking(const std::vector<std::string>& goals, const std::vector<std::string>& limits) {
  const std::vector<std::string> defaults = {"seconds", "area_mm2", "energy_joules"};
  for (const std::string& goal : goals.empty() ? defaults : goals) {
    const bool maximise = goal.starts_with(kMaximise);
    const int figure = figureOf(goal.substr(maximise ? kMaximise.size() : 0));
    goals_.push_back({std::string(totalKeys()[figure].name), maximise, figure});
  }
  for (const std::string& limit : limits) {
    within(fmt::format("limit '{}'", limit), [&] {
      const size_t sign = limit.find_first_of("<>=");
      require(sign != std::string::npos, "expected KEY<=NUMBER or KEY>=NUMBER, in quotes");
      const bool isLeast = limit[sign] == '>';
      const size_t last = limit[sign] != '=' && limit[sign + 1] == '=' ? sign + 1 : sign;
      double bound = parseNumber(boost::trim_copy(limit.substr(last + 1)));
      if (limit[last] != '=') bound = std::nextafter(bound, isLeast ? HUGE_VAL : -HUGE_VAL);
      limits_.push_back({figureOf(limit.substr(0, sign)), isLeast ? bound : -HUGE_VAL,
                         isLeast ? HUGE_VAL : bound});
    });
  }
}

bool Ranking::allows(std::span<const std::string> figures) const {
  return std::ranges::all_of(limits_, [&](const Limit& limit) {
    const double value = parseNumber(figures[limit.figure]);
    return limit.least <= value && value <= limit.most;
  });
}

Score Ranking::score(std::span<const std::string> figures) const {
  Score score;
  for (const Goal& goal : goals_)
    score.push_back(parseNumber(figures[goal.figure]) * (goal.maximise ? -1 : 1));
  return score;
}

void ParetoFront::add(const Score& score) {
  if (std::ranges::any_of(scores_, [&](const Score& other) { return isNoWorse(other, score); }))
    return;
  std::erase_if(scores_, [&](const Score& other) { return isNoWorse(score, other); });
  scores_.insert(score);
}

}  // namespace smaug
