#pragma once

#include <random>

#include "smaug/report/sweep_page.h"
#include "smaug/sweep/table.h"

namespace smaug {

/// What a person wants to know of a finished sweep, gathered from its rows in bounded memory.
class SweepSummary {
 public:
  /// Finishes `table`, and reads its rows on the way.
  explicit SweepSummary(SweepTable& table);

  /// The counts, the best designs of each front, and why designs could not run.
  std::string text() const;
  /// Of a large sweep it has the front, and a random sample of the other designs.
  const SweepPage& page() const { return page_; }

 private:
  struct Front {
    std::string title;
    int64_t designs = 0;
    /// The first design with each score.
    std::map<Score, SweepRow> best;
  };

  void add(const SweepRow& row);
  std::string textOf(const Front& front) const;

  Ranking ranking_;
  std::vector<std::string> keys_;
  /// How many rows the sample still lacks.
  int64_t unsampled_;
  std::mt19937_64 random_;
  int64_t designs_ = 0, failed_ = 0, allowed_ = 0;
  std::string firstFailure_;
  std::map<Sweep::Task, Front> fronts_;
  SweepPage page_;
};

}  // namespace smaug
