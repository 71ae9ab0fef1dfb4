#include <list>
#include <ostream>

#include <fmt/format.h>

#include "core/error.h"
#include "core/pending_file.h"
#include "smaug/scalesim/run.h"

namespace smaug::scalesim {
namespace {

using Cells = std::vector<std::string>;

/// A layer in SCALE-Sim's terms.
class Entry {
 public:
  Entry(const Config& config, const LayerResult& layer)
      : layer_(layer), sramWords_(layer.sramWords) {
    const bool os = config.dataflow == "os", is = config.dataflow == "is";
    const int64_t down = os ? layer.m : layer.k, across = is ? layer.m : layer.n;
    const int64_t length = os ? layer.k : is ? layer.n : layer.m;
    const int64_t folds = ceilDiv(down, config.rows) * ceilDiv(across, config.cols);
    const int64_t skew = config.rows + config.cols - 2;
    const auto multipliers = static_cast<double>(config.rows * config.cols);
    const double mapped = static_cast<double>(down) * static_cast<double>(across);

    overallPercent_ = 100 * perCycle(mapped * static_cast<double>(length)) / multipliers;
    mappingPercent_ = 100 * mapped / (static_cast<double>(folds) * multipliers);
    computePercent_ = mappingPercent_ * static_cast<double>(length) /
                      static_cast<double>(length + (os ? skew : 2 * skew + 1));
    // SCALE-Sim counts writes that carry no data while outputs drain.
    if (os) sramWords_[2] += folds * (config.rows + config.cols);
  }

  Cells compute() const {
    return {text(last(layer_.elapsedCycles)),
            text(last(layer_.cycles)),
            text(layer_.stallCycles),
            text(overallPercent_),
            text(mappingPercent_),
            text(computePercent_)};
  }

  Cells bandwidth() const {
    Cells cells;
    for (const int64_t words : sramWords_) cells.push_back(text(perCycle(words)));
    for (const Traffic& traffic : layer_.dram) cells.push_back(text(perCycle(traffic.words)));
    return cells;
  }

  Cells accesses() const {
    Cells cells;
    const auto add = [&](const Traffic& traffic) {
      cells.insert(cells.end(),
                   {text(traffic.start), text(std::max(traffic.start, last(traffic.stop))),
                    text(traffic.words)});
    };
    for (const int64_t words : sramWords_) add({words, 0, layer_.cycles});
    for (const Traffic& traffic : layer_.dram) add(traffic);
    return cells;
  }

 private:
  /// SCALE-Sim reports the index of the last cycle, not the count.
  static Cycles last(Cycles count) { return count - 1; }
  static std::string text(auto number) { return fmt::to_string(number); }
  double perCycle(auto amount) const {
    return static_cast<double>(amount) /
           static_cast<double>(std::max<Cycles>(last(layer_.cycles), 1));
  }

  const LayerResult& layer_;
  std::array<int64_t, 3> sramWords_;
  double overallPercent_, mappingPercent_, computePercent_;
};

Cells accessColumns() {
  Cells columns;
  for (const char* memory : {"SRAM", "DRAM"}) {
    for (const std::string_view operand : {"IFMAP", "Filter", "OFMAP"}) {
      for (const char* what :
           {"Start Cycle", "Stop Cycle", operand == "OFMAP" ? "Writes" : "Reads"}) {
        columns.push_back(fmt::format("{} {} {}", memory, operand, what));
      }
    }
  }
  return columns;
}

}  // namespace

void writeReports(const std::filesystem::path& folder, const Config& config,
                  const std::vector<LayerResult>& layers) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  require(!error, "{}: cannot create the folder: {}", folder.string(), error.message());
  std::list<PendingFile> reports;
  const auto write = [&](const char* file, const Cells& columns, Cells (Entry::*cells)() const) {
    reports.emplace_back(folder / file, [&](std::ostream& out) {
      out << fmt::format("LayerID, {},\n", fmt::join(columns, ", "));
      for (size_t id = 0; id < layers.size(); ++id) {
        out << fmt::format("{}, {},\n", id, fmt::join((Entry(config, layers[id]).*cells)(), ", "));
      }
    });
  };
  write("COMPUTE_REPORT.csv",
        {"Total Cycles (incl. prefetch)", "Total Cycles", "Stall Cycles", "Overall Util %",
         "Mapping Efficiency %", "Compute Util %"},
        &Entry::compute);
  write("BANDWIDTH_REPORT.csv",
        {"Avg IFMAP SRAM BW", "Avg FILTER SRAM BW", "Avg OFMAP SRAM BW", "Avg IFMAP DRAM BW",
         "Avg FILTER DRAM BW", "Avg OFMAP DRAM BW"},
        &Entry::bandwidth);
  write("DETAILED_ACCESS_REPORT.csv", accessColumns(), &Entry::accesses);
  for (PendingFile& report : reports) report.commit();
}

}  // namespace smaug::scalesim
