#pragma once

#include <mutex>

#include "smaug/sweep/line_file.h"
#include "smaug/sweep/ranking.h"

namespace smaug {

/// A row of a finished table.
struct SweepRow {
  Sweep::Design design;
  /// One for each column.
  Cells cells;
  /// Empty unless the design runs and is within the limits.
  Score score;
  bool failed = false, onFront = false;
};

/// A sweep's CSV file. Each row is appended as it arrives, so that a killed sweep loses none, and
/// finish() puts them in order. Memory holds only the position of each row.
///
/// FILE.sweep, beside it, records where the rows come from.
class SweepTable {
 public:
  /// Keeps the rows that the file has already. Unless `overwrite` drops them, it refuses a file
  /// with anything else in it than rows of this sweep. `sweep` must outlive the table.
  SweepTable(const Sweep& sweep, Ranking ranking, std::filesystem::path path, bool overwrite);

  const Sweep& sweep() const { return sweep_; }
  const Ranking& ranking() const { return ranking_; }
  /// `model`, the varied keys, the keys of the total, `within_limits` if there are limits, `pareto`
  /// and `error`.
  Cells columns() const;
  /// How many rows of the old file were not kept, because a spreadsheet had rewritten their
  /// figures.
  int64_t rewritten() const { return rewritten_; }

  /// These three may be called from any thread. `result` is as Sweep::evaluate gives it.
  void add(int64_t index, const Cells& result);
  int64_t rows() const;
  /// Up to `count` designs that have no row, and that no earlier call has returned.
  std::vector<int64_t> claim(int64_t count);

  /// Once every design has its row: writes them in order and marks the Pareto front, which each
  /// model has for each size of its dimensions. `visit` sees every row.
  void finish(const std::function<void(const SweepRow&)>& visit = {});
  /// Lets go of the file, finished or not.
  void close() { file_.reset(); }

 private:
  void adoptRows(std::ostream& out);
  Cells identityOf(const Sweep::Design& design) const;
  Cells rowOf(Cells identity, const Cells& result, std::string within = {},
              std::string pareto = {}) const;
  Cells resultOf(const Cells& row) const;

  const Sweep& sweep_;
  Ranking ranking_;
  std::filesystem::path path_;
  /// How many cells name a design.
  size_t identitySize_;

  mutable std::mutex mutex_;
  std::optional<LineFile> file_;
  /// For each design, where its row starts in the file; 0 if it has none.
  std::vector<int64_t> offsets_;
  int64_t rows_ = 0, claimed_ = 0, rewritten_ = 0;
};

}  // namespace smaug
