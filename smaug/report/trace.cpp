#include "smaug/report/trace.h"

#include <cmath>
#include <ostream>
#include <utility>

#include <fmt/format.h>

#include "smaug/report/text.h"

namespace smaug {
namespace {

/// The bandwidth counter averages over this many steps of the traced time.
constexpr int64_t kBandwidthSteps = 2000;

/// Process 0 is the whole system, and process c + 1 is core c.
constexpr int kSystem = 0;
enum Track { kLayers = 1, kHost, kMatrix, kVector, kLoads, kStores, kTrackCount };
constexpr std::string_view kTrackNames[kTrackCount] = {
    "", "layers", "host", "matrix engine", "vector unit", "load queue", "store queue"};

class TraceWriter {
 public:
  TraceWriter(std::ostream& out, const Simulator& simulator, const std::vector<std::string>& names)
      : out_(out),
        report_(simulator.report()),
        schedule_(simulator.schedule()),
        timing_(simulator.timing()),
        layerOfNest_(schedule_.nests.size()) {
    for (const Layer& layer : report_.layers)
      if (names.empty()) select(layer);
    for (const std::string& name : names) select(report_.layer(name));
    Cycles traced = 0;
    for (size_t nest = 0; nest < layerOfNest_.size(); ++nest)
      if (!layerOfNest_[nest].empty()) traced += timing_.nests[nest].cycles;
    step_ = std::max<Cycles>(1, ceilDiv(traced, kBandwidthSteps));
  }

  void write() {
    out_ << R"({"displayTimeUnit":"ns","otherData":{"model":)" << jsonString(report_.model)
         << fmt::format(R"(,"clock_hz":{}}},"traceEvents":[)", report_.machine.clockHz);
    nameProcess(kSystem, "system", {kLayers, kHost});
    for (int core = 0; core < report_.machine.cores; ++core)
      nameProcess(core + 1, fmt::format("core {}", core), {kMatrix, kVector, kLoads, kStores});
    writeLayers();
    writeOccupancy();
    timeSchedule(schedule_, [&](const Event& event) { writeCommand(event); });
    writeBandwidth();
    out_ << "\n]}\n";
  }

 private:
  void select(const Layer& layer) {
    std::fill_n(layerOfNest_.begin() + layer.firstNest, layer.plan.size(), jsonString(layer.name));
  }

  /// Viewers count whole nanoseconds. Rounding both ends alike keeps slices from overlapping.
  double nanoseconds(Cycles time) const {
    return std::round(time * (1e9 / report_.machine.clockHz));
  }

  template <class... Args>
  void event(fmt::format_string<Args...> fields, Args&&... args) {
    line_.clear();
    line_.append(std::exchange(opening_, ",\n{"));
    fmt::format_to(fmt::appender(line_), fields, std::forward<Args>(args)...);
    line_.push_back('}');
    out_.write(line_.data(), static_cast<std::streamsize>(line_.size()));
  }

  void nameProcess(int process, std::string_view name, std::initializer_list<Track> tracks) {
    event(R"("ph":"M","pid":{},"name":"process_name","args":{{"name":"{}"}})", process, name);
    for (const Track track : tracks)
      event(R"("ph":"M","pid":{},"tid":{},"name":"thread_name","args":{{"name":"{}"}})", process,
            threadOf(process, track), kTrackNames[track]);
  }

  /// Viewers take a thread's number to be unique over all processes.
  static int threadOf(int process, Track track) { return process * kTrackCount + track; }

  /// `name` is quoted, and `more` is further arguments, each after a comma.
  void slice(int process, Track track, std::string_view name, Interval time,
             std::string_view more = "") {
    const double start = nanoseconds(time.begin);
    event(R"("ph":"X","pid":{},"tid":{},"ts":{},"dur":{},"name":{},"args":{{"cycles":{}{}}})",
          process, threadOf(process, track), start / 1e3, (nanoseconds(time.end) - start) / 1e3,
          name, time.size(), more);
  }

  void counter(std::string_view name, std::string_view unit, Cycles time, double value) {
    event(R"("ph":"C","pid":{},"ts":{},"name":{},"args":{{"{}":{}}})", kSystem,
          nanoseconds(time) / 1e3, name, unit, value);
  }

  void writeLayers() {
    Cycles now = 0;
    for (const Layer& layer : report_.layers) {
      const Cycles start = std::exchange(now, now + layer.figures.cycles);
      if (const std::string& name = layerOfNest_[layer.firstNest]; !name.empty())
        slice(kSystem, kLayers, name, {start, now}, R"(,"op":)" + jsonString(layer.op));
    }
  }

  void writeOccupancy() {
    for (size_t scratchpad = 0; scratchpad < report_.machine.scratchpads.size(); ++scratchpad) {
      const std::string name =
          jsonString("scratchpad " + report_.machine.scratchpads[scratchpad].name);
      Cycles now = 0;
      int64_t shown = -1;
      for (size_t nest = 0; nest < layerOfNest_.size(); now += timing_.nests[nest++].cycles) {
        const int64_t bytes =
            layerOfNest_[nest].empty() ? 0 : schedule_.nests[nest].occupied[scratchpad];
        if (std::exchange(shown, bytes) != bytes) counter(name, "bytes", now, bytes);
      }
      if (shown != 0) counter(name, "bytes", now, 0);
    }
  }

  void writeCommand(const Event& command) {
    const std::string& layer = layerOfNest_[command.nest];
    if (layer.empty()) return;
    const Nest& nest = schedule_.workload->nests[command.nest];
    const Interval time{command.start, command.end};
    if (command.kind == CommandKind::Host) {
      spread(false, time, timing_.nests[command.nest].dramReadBytes);
      spread(true, time, timing_.nests[command.nest].dramWriteBytes);
      return slice(kSystem, kHost, layer, time);
    }
    if (command.kind == CommandKind::Compute)
      return slice(command.core + 1, nest.matrixWork.empty() ? kVector : kMatrix, layer, time);

    const bool isMove = command.kind == CommandKind::Move;
    std::string& operand = operandNames_[{command.nest, command.operand}];
    if (operand.empty()) operand = jsonString(nest.operands[command.operand].name);
    slice(command.core + 1, command.kind == CommandKind::Store ? kStores : kLoads,
          isMove ? R"("move on chip")" : std::string_view(operand), time,
          fmt::format(R"(,"bytes":{},"layer":{})", command.bytes, layer));
    if (!isMove) spread(command.kind == CommandKind::Store, time, command.bytes);
  }

  /// Shares a transfer's bytes out over the steps that it spans.
  void spread(bool isWrite, Interval time, int64_t bytes) {
    time.end = std::max(time.end, time.begin + 1);
    for (int64_t step = time.begin / step_; step * step_ < time.end; ++step) {
      const Interval part = time.clippedTo({step * step_, (step + 1) * step_});
      bytesInStep_[isWrite][step] += static_cast<double>(bytes) * part.size() / time.size();
    }
  }

  void writeBandwidth() {
    const double secondsInStep = step_ / report_.machine.clockHz;
    for (const bool isWrite : {false, true}) {
      const std::string_view name = isWrite ? R"("DRAM write")" : R"("DRAM read")";
      for (const auto& [step, bytes] : bytesInStep_[isWrite]) {
        counter(name, "GB/s", step * step_, bytes / secondsInStep / 1e9);
        if (!bytesInStep_[isWrite].contains(step + 1)) counter(name, "GB/s", (step + 1) * step_, 0);
      }
    }
  }

  std::ostream& out_;
  const Report& report_;
  const Schedule& schedule_;
  const Timing& timing_;
  /// Quoted; empty for a nest that is not traced.
  std::vector<std::string> layerOfNest_;
  std::map<std::pair<int, int>, std::string> operandNames_;
  Cycles step_ = 1;
  std::array<std::map<int64_t, double>, 2> bytesInStep_;
  fmt::memory_buffer line_;
  std::string_view opening_ = "\n{";
};

}  // namespace

void writeTrace(std::ostream& out, const Simulator& simulator,
                const std::vector<std::string>& layers) {
  TraceWriter(out, simulator, layers).write();
}

}  // namespace smaug
