#include "smaug/sweep/saved_table.h"

#include <fstream>
#include <sstream>

#include <boost/algorithm/string/trim.hpp>

#include "core/files.h"
#include "smaug/report/csv.h"

namespace smaug {
namespace {

bool isBlank(const std::string& cell) { return cell.find_first_not_of(" \t") == std::string::npos; }

/// A table may be larger than memory, but not one with a byte-order mark: a spreadsheet held it.
std::unique_ptr<std::istream> openText(const std::filesystem::path& path) {
  auto file = std::make_unique<std::ifstream>(path, std::ios::binary);
  if (file->good() && file->peek() < 0x80) return file;
  return std::make_unique<std::istringstream>(readText(path));
}

}  // namespace

SavedTable::SavedTable(const std::filesystem::path& path, const Cells& columns, const Cells& others)
    : in_(openText(path)) {
  const auto has = [](const Cells& names, const std::string& name) {
    return std::ranges::count(names, name) > 0;
  };
  for (const char separator : {',', ';', '\t', '|'}) {
    separator_ = separator;
    line_ = 0;
    in_->seekg(0);
    if (!nextLine(header_)) header_.clear();
    for (std::string& name : header_) boost::trim(name);
    if (has(header_, columns[0])) break;
  }
  require(has(header_, columns[0]), "its first line does not name a sweep's columns");
  for (const std::string& name : columns) {
    require(has(header_, name), "it does not have this sweep's columns: '{}' is missing", name);
    positions_.push_back(std::ranges::find(header_, name) - header_.begin());
  }
  for (const std::string& name : header_)
    require(name.empty() || ((has(columns, name) || has(others, name)) &&
                             std::ranges::count(header_, name) == 1),
            "it does not have this sweep's columns: '{}' is one too many", name);
}

bool SavedTable::next(Cells& row) {
  Cells cells;
  if (!nextLine(cells)) return false;
  for (size_t at = 0; at < cells.size(); ++at)
    require(isBlank(cells[at]) || (at < header_.size() && !header_[at].empty()),
            "line {} has '{}' in column {}, which has no name", line_, cells[at], at + 1);
  cells.resize(header_.size());
  row.clear();
  for (const size_t at : positions_) row.push_back(std::move(cells[at]));
  return true;
}

bool SavedTable::nextLine(Cells& cells) {
  for (++line_; readCsvLine(*in_, cells, separator_); ++line_)
    if (!std::ranges::all_of(cells, isBlank)) return true;
  return false;
}

}  // namespace smaug
