#include "smaug/sweep/table.h"

#include <bit>
#include <cmath>
#include <fstream>

#include <boost/algorithm/string.hpp>

#include "core/files.h"
#include "smaug/parse_integer.h"
#include "smaug/report/csv.h"
#include "smaug/report/text.h"
#include "smaug/sweep/provenance.h"
#include "smaug/sweep/saved_table.h"

namespace smaug {
namespace {

namespace fs = std::filesystem;

constexpr const char *kWithinLimits = "within_limits", *kPareto = "pareto";

/// False for figures that a spreadsheet has rewritten, and so perhaps rounded. They are spelt in
/// another way ("1,024", "8.41E-05"), or else none has more than the 15 digits that it keeps.
bool isAsWritten(const Cells& result) {
  const auto figures = std::span(result).first(totalKeys().size());
  if (!result.back().empty()) return std::ranges::all_of(figures, &std::string::empty);
  bool hasMoreDigits = false;
  for (size_t at = 0; at < figures.size(); ++at) {
    if (parseInteger(figures[at]) || (totalKeys()[at].name == "bound" && !figures[at].empty()))
      continue;
    const double number = parseSize(figures[at]).value_or(NAN);
    if (!std::isfinite(number) || toString(number) != figures[at]) return false;
    hasMoreDigits = hasMoreDigits || parseSize(fmt::format("{:.15g}", number)) != number;
  }
  return hasMoreDigits;
}

/// The same for each way in which a spreadsheet spells a design's values: "TRUE", "6,40".
size_t hashOf(Cells identity) {
  for (std::string& cell : identity) boost::trim_if(cell, boost::is_any_of(" '"));
  for (std::string& value : std::span(identity).subspan(1)) {
    boost::to_lower(value, std::locale::classic());
    std::ranges::replace(value, ',', '.');
    if (const std::optional<double> number = parseSize(value)) value = toString(*number);
  }
  return std::hash<std::string>()(csvLine(identity));
}

fs::path recordOf(fs::path table) { return table += ".sweep"; }

}  // namespace

SweepTable::SweepTable(const Sweep& sweep, Ranking ranking, fs::path path, bool overwrite)
    : sweep_(sweep),
      ranking_(std::move(ranking)),
      path_(std::move(path)),
      identitySize_(1 + sweep.keys().size()),
      offsets_(sweep.size()) {
  const std::string provenance = provenanceOf(sweep);
  const LineFile lockOnOldFile(path_);
  writeFile(path_, [&](std::ostream& out) {
    out << csvLine(columns());
    try {
      if (!overwrite) adoptRows(out);
    } catch (const InputError& error) {
      fail("{}: {}; name another file, or ask to overwrite this one", path_.string(), error.what());
    }
  });
  file_.emplace(path_);
  writeFile(recordOf(path_), [&](std::ostream& out) { out << provenance; });
}

/// Copies the old file's rows to `out`. They are found by their settings, so a sweep may be
/// widened.
void SweepTable::adoptRows(std::ostream& out) {
  if (fs::is_empty(path_)) return;
  Cells wanted = columns(), row;
  std::erase(wanted, kWithinLimits);
  std::erase(wanted, kPareto);
  SavedTable saved(path_, wanted, {kWithinLimits, kPareto});
  if (!saved.next(row)) return;
  require(fs::exists(recordOf(path_)), "{}, which says where its rows come from, is missing",
          recordOf(path_).string());
  const bool isSameVersion = checkProvenance(readText(recordOf(path_)), sweep_);

  std::vector<std::pair<size_t, int64_t>> designs(offsets_.size());
  for (int64_t index = 0; index < std::ssize(designs); ++index)
    designs[index] = {hashOf(identityOf(sweep_.design(index))), index};
  std::ranges::sort(designs);

  std::vector<uint64_t> rowsOfModel(sweep_.modelNames().size());
  int64_t offset = std::ssize(csvLine(columns()));
  do {
    const Cells identity(row.begin(), row.begin() + identitySize_), result = resultOf(row);
    const auto alike =
        std::ranges::equal_range(designs, hashOf(identity), {}, &std::pair<size_t, int64_t>::first);
    require(!alike.empty(), "line {} has a design that this sweep lacks, {}", saved.line(),
            joined(identity, ","));
    // A sweep may itself spell one value in two ways.
    const int64_t index =
        std::ranges::max(alike, {}, [&](const auto& design) {
          return csvLine(identityOf(sweep_.design(design.second))) == csvLine(identity);
        }).second;
    require(offsets_[index] == 0, "line {} repeats a design", saved.line());
    if (!isAsWritten(result)) {
      ++rewritten_;
      continue;
    }
    // Another version's rows hold if a sample of them gets the same figures now.
    if (!isSameVersion && std::has_single_bit(++rowsOfModel[sweep_.design(index).model])) {
      const Cells now = sweep_.evaluate(index);
      require(std::equal(now.begin(), now.end() - 1, result.begin()),
              "line {} comes from another version of smaug, and this one gives other figures",
              saved.line());
    }
    const std::string line = csvLine(rowOf(identityOf(sweep_.design(index)), result));
    out << line;
    offsets_[index] = std::exchange(offset, offset + std::ssize(line));
    ++rows_;
  } while (saved.next(row));
}

Cells SweepTable::columns() const {
  Cells identity = sweep_.keys(), result;
  identity.insert(identity.begin(), "model");
  for (const ResultKey& key : totalKeys()) result.emplace_back(key.name);
  result.emplace_back("error");
  return rowOf(std::move(identity), result, kWithinLimits, kPareto);
}

Cells SweepTable::identityOf(const Sweep::Design& design) const {
  Cells cells = {sweep_.modelNames()[design.model]};
  for (const auto& [key, value] : design.settings) cells.push_back(printable(value));
  return cells;
}

Cells SweepTable::rowOf(Cells identity, const Cells& result, std::string within,
                        std::string pareto) const {
  Cells row = std::move(identity);
  row.insert(row.end(), result.begin(), result.end() - 1);
  if (ranking_.hasLimits()) row.push_back(std::move(within));
  row.push_back(std::move(pareto));
  row.push_back(result.back());
  return row;
}

Cells SweepTable::resultOf(const Cells& row) const {
  Cells result(row.begin() + identitySize_, row.begin() + identitySize_ + totalKeys().size());
  result.push_back(row.back());
  return result;
}

void SweepTable::add(int64_t index, const Cells& result) {
  require(result.size() == totalKeys().size() + 1, "a result has {} cells, expected {}",
          result.size(), totalKeys().size() + 1);
  const std::string line = csvLine(rowOf(identityOf(sweep_.design(index)), result));
  const std::lock_guard lock(mutex_);
  SMAUG_CHECK(file_ && offsets_[index] == 0);
  offsets_[index] = file_->append(line);
  ++rows_;
}

int64_t SweepTable::rows() const {
  const std::lock_guard lock(mutex_);
  return rows_;
}

std::vector<int64_t> SweepTable::claim(int64_t count) {
  const std::lock_guard lock(mutex_);
  std::vector<int64_t> designs;
  for (; claimed_ < std::ssize(offsets_) && std::ssize(designs) < count; ++claimed_)
    if (offsets_[claimed_] == 0) designs.push_back(claimed_);
  return designs;
}

void SweepTable::finish(const std::function<void(const SweepRow&)>& visit) {
  SMAUG_CHECK(file_ && rows_ == sweep_.size());
  std::ifstream in(path_, std::ios::binary);
  const size_t width = columns().size();
  const auto readRow = [&](int64_t index) {
    SweepRow row{sweep_.design(index)};
    require(readCsvLine(in.seekg(offsets_[index]), row.cells) && row.cells.size() == width,
            "{}: it was changed during the sweep", path_.string());
    const auto figures = std::span(row.cells).subspan(identitySize_);
    row.failed = !row.cells.back().empty();
    if (!row.failed && ranking_.allows(figures)) row.score = ranking_.score(figures);
    return row;
  };

  std::map<Sweep::Task, ParetoFront> fronts;
  for (int64_t index = 0; index < rows_; ++index) {
    const SweepRow row = readRow(index);
    if (!row.score.empty()) fronts[row.design.task()].add(row.score);
  }
  writeFile(path_, [&](std::ostream& out) {
    out << csvLine(columns());
    for (int64_t index = 0; index < rows_; ++index) {
      SweepRow row = readRow(index);
      row.onFront = fronts[row.design.task()].contains(row.score);
      row.cells = rowOf(identityOf(row.design), resultOf(row.cells), row.score.empty() ? "0" : "1",
                        row.onFront ? "1" : "0");
      out << csvLine(row.cells);
      if (visit) visit(row);
    }
  });
  close();
}

}  // namespace smaug
