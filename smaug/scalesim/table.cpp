#include "smaug/scalesim/table.h"

#include <map>
#include <span>
#include <utility>

#include <boost/algorithm/string.hpp>

#include "core/error.h"
#include "core/files.h"
#include "core/graph.h"
#include "smaug/report/csv.h"
#include "smaug/report/text.h"
#include "smaug/scalesim/text.h"

namespace smaug::scalesim {
namespace {

using Cells = std::vector<std::string>;

/// The cells of a GEMM row, name included: without and with a sparsity ratio.
constexpr size_t kLeastCells = 4, kMostGemmCells = 5;

struct Column {
  std::string_view name;
  /// As SCALE-Sim's own tables head it.
  std::string_view title;
  int64_t Row::*field;
};
constexpr Column kGemmColumns[] = {
    {"M", "M", &Row::height}, {"N", "N", &Row::filters}, {"K", "K", &Row::channels}};
constexpr Column kConvolutionColumns[] = {
    {"the input height", "IFMAP Height", &Row::height},
    {"the input width", "IFMAP Width", &Row::width},
    {"the filter height", "Filter Height", &Row::filterHeight},
    {"the filter width", "Filter Width", &Row::filterWidth},
    {"the number of channels", "Channels", &Row::channels},
    {"the number of filters", "Num Filter", &Row::filters},
    {"the stride", "Strides", &Row::stride}};

std::span<const Column> columnsOf(Form form) {
  return form == Form::Gemm ? std::span<const Column>(kGemmColumns) : kConvolutionColumns;
}

/// What a spreadsheet saves for a failed formula is a bad value, not a comment.
bool isComment(const std::string& cell) {
  constexpr std::string_view kErrors[] = {"#DIV/0!", "#N/A",  "#NAME?", "#NULL!",
                                          "#NUM!",   "#REF!", "#VALUE!"};
  return cell.starts_with('#') && std::ranges::count(kErrors, cell) == 0;
}

bool hasSizes(const Cells& cells) {
  return std::any_of(cells.begin() + 1, cells.end(), [](const std::string& cell) {
    return !cell.empty() && std::isdigit(static_cast<unsigned char>(cell[0]));
  });
}

/// The trimmed cells of a line, up to a comment or the last one that holds something. In a header,
/// "#Channels" is a title.
Cells cellsOf(const std::string& line, char separator) {
  Cells cells;
  bool isHeader = false;
  for (std::string cell : csvCells(line, separator)) {
    boost::trim(cell);
    if (!isHeader && isComment(cell)) {
      isHeader = cells.size() >= kLeastCells && !cells.back().empty() && !hasSizes(cells);
      if (!isHeader) break;
    }
    cells.push_back(std::move(cell));
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

/// The separator that makes the most lines long enough to be rows.
char separatorOf(const std::vector<std::string>& lines) {
  return std::ranges::max({',', '\t', ';', '|'}, {}, [&](char separator) {
    return std::ranges::count_if(lines, [&](const std::string& line) {
      return line.find(separator) != line.npos && cellsOf(line, separator).size() >= kLeastCells;
    });
  });
}

/// "2:4", which a spreadsheet takes for a time and saves as "2:04" or "02:04:00 AM".
void parseRatio(const std::string& text, Row& row) {
  Cells parts;
  boost::split(parts, text, boost::is_any_of(":"));
  row.kept = parseCount(boost::trim_copy(parts[0]), "n of the sparsity n:m");
  row.block = parseCount(boost::trim_copy(parts[1]), "m of the sparsity n:m");
  require(row.kept <= row.block, "the sparsity is {}, but n must not exceed m", printable(text));
}

bool headsGemm(const Cells& header) {
  return header.size() >= kLeastCells && boost::iequals(header[1] + header[2] + header[3], "MNK");
}

/// Spreadsheets use semicolons where the comma is the decimal mark. Tabs say nothing.
std::optional<char> decimalMarkOf(char separator) {
  if (separator == ',') return '.';
  if (separator == ';') return ',';
  return {};
}

Row parseRow(const Cells& cells, const Cells& header, Form form, std::optional<char> decimalMark) {
  const std::span<const Column> columns = columnsOf(form);
  require(cells.size() > columns.size(), "there are {} cells, but {} needs a name and {} sizes",
          cells.size(), form == Form::Gemm ? "a GEMM" : "a convolution", columns.size());
  require(form != Form::Gemm || headsGemm(header) ||
              cells.size() <= std::size(kConvolutionColumns) ||
              !hasSizes({cells.begin() + kMostGemmCells, cells.end()}),
          "there are {} cells, as for a convolution, but a GEMM has M, N and K", cells.size());
  Row row{.name = cells[0], .form = form};
  for (size_t i = 0; i < columns.size(); ++i) {
    row.*columns[i].field = parseCount(cells[i + 1], columns[i].name, decimalMark);
  }
  for (size_t i = columns.size() + 1; i < cells.size(); ++i) {
    if (i == columns.size() + 1 && boost::contains(cells[i], ":")) {
      parseRatio(cells[i], row);
    } else if (i < header.size() && boost::icontains(header[i], "batch")) {
      row.batch = parseCount(cells[i], "the batch size", decimalMark);
    }
  }
  require(row.filterHeight <= row.height && row.filterWidth <= row.width,
          "the filter is {}x{}, larger than its input of {}x{}", row.filterHeight, row.filterWidth,
          row.height, row.width);
  return row;
}

/// Columns go by position, so a header that has their usual titles must have them in that order.
void checkHeader(const Cells& header, Form form) {
  const std::span<const Column> columns = columnsOf(form);
  Cells titles;
  for (const Column& column : columns) titles.emplace_back(column.title);
  for (size_t i = 0; i < titles.size(); ++i) {
    const auto found = std::ranges::find_if(
        header, [&](const std::string& cell) { return boost::iequals(cell, titles[i]); });
    // Some of SCALE-Sim's own tables call both sizes the width.
    const bool isInPlace = i + 1 < header.size() && boost::iequals(header[i + 1], titles[i]);
    require(found == header.end() || isInPlace,
            "'{}' is column {}, but after the name the sizes must be in the order {}", titles[i],
            found - header.begin() + 1, joined(titles, ", "));
  }
}

/// The rows so far, without a spreadsheet's sums of them.
class Rows {
 public:
  void add(Row row) {
    if (isTotal(row)) return;
    for (const Column& column : columnsOf(row.form)) sums_[column.name] += row.*column.field;
    all.push_back(std::move(row));
  }

  std::vector<Row> all;

 private:
  bool isTotal(const Row& row) const {
    const auto isSum = [&](const Column& each) { return row.*each.field == sums_.at(each.name); };
    return all.size() > 1 && std::ranges::all_of(columnsOf(row.form), isSum) &&
           (boost::icontains(row.name, "total") || boost::icontains(row.name, "sum"));
  }

  std::map<std::string_view, int64_t> sums_;
};

/// The record that starts at `lines[next]`, and moves `next` past it. A quoted cell may hold line
/// breaks, which become spaces.
std::string takeRecord(const std::vector<std::string>& lines, size_t& next, char separator) {
  const auto isUnbalanced = [](const std::string& text) {
    return std::ranges::count(text, '"') % 2 != 0;
  };
  std::string record = lines[next++];
  const bool opensCell =
      record.starts_with('"') || boost::contains(record, std::string{separator, '"'});
  if (!isUnbalanced(record) || cellsOf(record, separator).empty()) return record;
  do {
    require(opensCell && next < lines.size(), "a quotation mark is not closed");
    record += ' ' + lines[next];
  } while (!isUnbalanced(lines[next++]));
  return record;
}

/// Counts the lines that have a digit, which is far quicker than parsing them.
void checkRowCount(std::string_view text) {
  int64_t rows = 0;
  bool isCounted = false;
  for (const char letter : text) {
    if (letter == '\n' || letter == '\r') isCounted = false;
    if (letter >= '0' && letter <= '9' && !std::exchange(isCounted, true))
      require(++rows <= kMaxNodes, "the table has more than {} rows", kMaxNodes);
  }
}

std::vector<Row> parseTable(std::string text, std::optional<Form> form) {
  checkRowCount(text);
  const std::vector<std::string> lines = linesOf(std::move(text));
  const char separator = separatorOf(lines);
  Rows rows;
  Cells header;
  for (size_t next = 0; next < lines.size();) {
    const int line = static_cast<int>(next + 1);
    within(fmt::format("line {}", line), [&] {
      const Cells cells = cellsOf(takeRecord(lines, next, separator), separator);
      const bool hasBegun = !header.empty() || !rows.all.empty();
      const bool isTitle = cells.size() <= 1 || (!hasBegun && cells.size() < kLeastCells);
      if (isTitle || cells == header) return;
      if (!form)
        form = cells.size() <= kMostGemmCells || headsGemm(cells) ? Form::Gemm : Form::Convolution;
      if (!hasBegun && !hasSizes(cells)) {
        header = cells;
        return checkHeader(header, *form);
      }
      Row row = parseRow(cells, header, *form, decimalMarkOf(separator));
      row.line = line;
      rows.add(std::move(row));
    });
  }
  require(!rows.all.empty(),
          "there is no layer: expected rows of a name and 7 sizes, or M, N and K");
  return std::move(rows.all);
}

}  // namespace

std::vector<Row> readTable(const std::filesystem::path& path, std::optional<Form> form) {
  std::string text = readText(path);
  return within(path.string(), [&] { return parseTable(std::move(text), form); });
}

}  // namespace smaug::scalesim
