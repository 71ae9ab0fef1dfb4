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

/// Only bytes may have a unit: as a size, "5m" joules would be 5 x 2^20.
double parseBound(const std::string& text, const ResultKey& key) {
  require(
      key.unit == "B" || (parseSize(text) && std::isalpha(static_cast<uint8_t>(text.back())) == 0),
      "found '{}', expected a number without a unit, such as 0.005 or 2e6", text);
  return parseNumber(text);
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
      const int figure = figureOf(limit.substr(0, sign));
      double bound = parseBound(boost::trim_copy(limit.substr(last + 1)), totalKeys()[figure]);
      if (limit[last] != '=') bound = std::nextafter(bound, isLeast ? HUGE_VAL : -HUGE_VAL);
      limits_.push_back({figure, isLeast ? bound : -HUGE_VAL, isLeast ? HUGE_VAL : bound});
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
  // Only an earlier score can beat this one, and it can beat only later ones. With two goals the
  // second falls as the first rises, so the nearest score that is no match ends the search.
  const bool isStaircase = score.size() <= 2;
  auto later = scores_.upper_bound(score);
  for (auto earlier = later; earlier != scores_.begin();) {
    if (isNoWorse(*--earlier, score)) return;
    if (isStaircase) break;
  }
  while (later != scores_.end()) {
    if (isNoWorse(score, *later))
      later = scores_.erase(later);
    else
      later = isStaircase ? scores_.end() : std::next(later);
  }
  scores_.insert(score);
}

}  // namespace smaug
