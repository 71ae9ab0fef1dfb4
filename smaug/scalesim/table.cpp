#include "smaug/scalesim/table.h"

#include <span>

#include <boost/algorithm/string.hpp>
#include <boost/tokenizer.hpp>

#include "core/error.h"
#include "smaug/report/text.h"
#include "smaug/scalesim/text.h"

namespace smaug::scalesim {
namespace {

using Cells = std::vector<std::string>;

/// The cells of a GEMM row, name included: without and with a sparsity ratio.
constexpr size_t kLeastCells = 4, kMostGemmCells = 5;

struct Column {
  std::string_view name;
  int64_t Row::*field;
};
constexpr Column kGemmColumns[] = {
    {"M", &Row::height}, {"N", &Row::filters}, {"K", &Row::channels}};
constexpr Column kConvolutionColumns[] = {{"the input height", &Row::height},
                                          {"the input width", &Row::width},
                                          {"the filter height", &Row::filterHeight},
                                          {"the filter width", &Row::filterWidth},
                                          {"the number of channels", &Row::channels},
                                          {"the number of filters", &Row::filters},
                                          {"the stride", &Row::stride}};

/// The trimmed cells of a line, up to a comment or the last one that holds something.
Cells cellsOf(const std::string& line, char separator) {
  const boost::escaped_list_separator<char> format("", std::string(1, separator), "\"");
  Cells cells;
  for (std::string cell : boost::tokenizer(line, format)) {
    boost::trim(cell);
    if (cell.starts_with('#')) break;
    cells.push_back(std::move(cell));
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

/// The separator that makes the most lines long enough to be rows.
char separatorOf(const std::vector<std::string>& lines) {
  return std::ranges::max({',', '\t', ';', '|'}, {}, [&](char separator) {
    return std::ranges::count_if(lines, [&](const std::string& line) {
      return cellsOf(line, separator).size() >= kLeastCells;
    });
  });
}

bool hasSizes(const Cells& cells) {
  return std::any_of(cells.begin() + 1, cells.end(), [](const std::string& cell) {
    return !cell.empty() && std::isdigit(static_cast<unsigned char>(cell[0]));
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

Row parseRow(const Cells& cells, const Cells& header, Form form) {
  const std::span<const Column> columns =
      form == Form::Gemm ? std::span<const Column>(kGemmColumns) : kConvolutionColumns;
  require(cells.size() > columns.size(), "there are {} cells, but {} needs a name and {} sizes",
          cells.size(), form == Form::Gemm ? "a GEMM" : "a convolution", columns.size());
  require(form != Form::Gemm || cells.size() <= std::size(kConvolutionColumns) ||
              !hasSizes({cells.begin() + kMostGemmCells, cells.end()}),
          "there are {} cells, as for a convolution, but a GEMM has M, N and K", cells.size());
  Row row{.name = cells[0], .form = form};
  for (size_t i = 0; i < columns.size(); ++i) {
    row.*columns[i].field = parseCount(cells[i + 1], columns[i].name);
  }
  for (size_t i = columns.size() + 1; i < cells.size(); ++i) {
    if (i == columns.size() + 1 && boost::contains(cells[i], ":")) {
      parseRatio(cells[i], row);
    } else if (i < header.size() && boost::icontains(header[i], "batch")) {
      row.batch = parseCount(cells[i], "the batch size");
    }
  }
  require(row.filterHeight <= row.height && row.filterWidth <= row.width,
          "the filter is {}x{}, larger than its input of {}x{}", row.filterHeight, row.filterWidth,
          row.height, row.width);
  return row;
}

/// Columns go by position, so a header that names M, N and K must have them in that order.
void checkGemmHeader(const Cells& header) {
  if (header.size() < kLeastCells) return;
  const std::string letters = boost::to_upper_copy(header[1] + header[2] + header[3]);
  require(letters == "MNK" || !std::ranges::is_permutation(letters, std::string_view("MNK")),
          "the columns are {}, but must be in the order M, N, K", letters);
}

std::vector<Row> parseTable(const std::vector<std::string>& lines, std::optional<Form> form) {
  const char separator = separatorOf(lines);
  std::vector<Row> rows;
  Cells header;
  for (int line = 1; line <= std::ssize(lines); ++line) {
    const Cells cells = cellsOf(lines[line - 1], separator);
    const bool hasBegun = !header.empty() || !rows.empty();
    const bool isTitle = cells.size() <= 1 || (!hasBegun && cells.size() < kLeastCells);
    if (isTitle || cells == header) continue;
    within(fmt::format("line {}", line), [&] {
      if (!form) form = cells.size() <= kMostGemmCells ? Form::Gemm : Form::Convolution;
      if (!hasBegun && !hasSizes(cells)) {
        header = cells;
        return checkGemmHeader(header);
      }
      rows.push_back(parseRow(cells, header, *form));
      rows.back().line = line;
    });
  }
  require(!rows.empty(), "there is no layer: expected rows of a name and 7 sizes, or M, N and K");
  return rows;
}

}  // namespace

std::vector<Row> readTable(const std::filesystem::path& path, std::optional<Form> form) {
  const std::vector<std::string> lines = readLines(path);
  return within(path.string(), [&] { return parseTable(lines, form); });
}

}  // namespace smaug::scalesim
