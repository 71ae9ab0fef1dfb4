#include <iostream>

#include "core/error.h"
#include "smaug/cli/commands.h"
#include "smaug/cli/shared_options.h"

namespace smaug::cli {
namespace {

/// Enough for the first and last runs not to matter.
constexpr int64_t kRuns = 1 << 16;
constexpr double kMostBytes = 1 << 30;

int64_t bytesOption(const std::string& text, std::string_view option) {
  const std::optional<double> bytes = parseSize(text);
  require(bytes && *bytes >= 1 && *bytes <= kMostBytes && *bytes == static_cast<int64_t>(*bytes),
          "{} is '{}', but must be a size from 1 to 1GiB", option, text);
  return static_cast<int64_t>(*bytes);
}

}  // namespace

int dramCommand(const Arguments& arguments) {
  HardwareOptions hardware;
  std::string runText = "4KiB", strideText;
  OptionParser parser("dram --run BYTES --stride BYTES [options]",
                      "Prints the useful GB/s that the memory system gives to runs of bytes at a "
                      "fixed distance, such as the rows of a tile. A core's DMA may allow less.");
  parser.value("run", "BYTES", runText, "the contiguous bytes of each run; default 4KiB");
  parser.value("stride", "BYTES", strideText, "from one run's start to the next; default --run");
  hardware.addTo(parser);
  if (!parser.parse(arguments)) return 0;

  const int64_t run = bytesOption(runText, "--run");
  const int64_t stride = strideText.empty() ? run : bytesOption(strideText, "--stride");
  require(stride >= run, "--stride is {}, but must be at least --run, {}", stride, run);
  const Machine machine(hardware.resolve());
  for (const bool isWrite : {false, true}) {
    const Transfer transfer{.bytes = run * kRuns,
                            .runs = kRuns,
                            .strideBytes = stride,
                            .isWrite = isWrite,
                            .workingSetBytes = kMaxElements};
    const double seconds = static_cast<double>(machine.transfer(transfer).bus) / machine.clockHz;
    std::cout << fmt::format("{} {:.6g} GB/s\n", isWrite ? "write" : "read",
                             static_cast<double>(transfer.bytes) / seconds / 1e9);
  }
  return 0;
}

}  // namespace smaug::cli
