#pragma once

#include <filesystem>
#include <istream>
#include <memory>

#include "smaug/sweep/sweep.h"

namespace smaug {

/// Reads a table as a spreadsheet may have saved it: in UTF-8 or UTF-16, with another separator or
/// line ending, with blank rows and columns, and with its columns in any order.
class SavedTable {
 public:
  /// The file must have `columns`, and may have `others`, which are not read. Any further one is
  /// refused, since the caller would lose it.
  SavedTable(const std::filesystem::path& path, const Cells& columns, const Cells& others);

  /// The next row that is not blank, with a cell for each of `columns`. False at the end.
  bool next(Cells& row);
  /// That row's, from 1.
  int64_t line() const { return line_; }

 private:
  bool nextLine(Cells& cells);

  std::unique_ptr<std::istream> in_;
  char separator_ = ',';
  int64_t line_ = 0;
  Cells header_;
  /// Of each of `columns` in the file.
  std::vector<size_t> positions_;
};

}  // namespace smaug
