#include "smaug/sweep/provenance.h"

#include <boost/crc.hpp>
#include <nlohmann/json.hpp>

#include "smaug/plan_file.h"
#include "smaug/topology/writer.h"
#include "smaug/version.h"

namespace smaug {
namespace {

using nlohmann::json;

constexpr const char* kVersion = "simulator version";

std::string checksum(const std::string& text) {
  // CRC-64/XZ.
  boost::crc_optimal<64, 0x42f0e1eba9ea3693, ~uint64_t{0}, ~uint64_t{0}, true, true> crc;
  crc.process_bytes(text.data(), text.size());
  return fmt::format("{:016x}", crc.checksum());
}

/// Weights are left out: they change no figure.
std::string fingerprint(const Sweep& sweep, int model, const DimSizes& dims) {
  return checksum(topologyText(sweep.network(model, dims).unsimplified()));
}

json settingsOf(const SweepSpec& spec) {
  const Options& options = spec.options;
  return {{"base hardware", spec.hardware.toText()},
          {"objective", nameOf(options.objective)},
          {"strategy", options.strategy},
          {"fusion setting", options.fusion},
          {"precision", options.precision ? nameOf(*options.precision) : ""},
          {"plan", checksum(planToText(options.plan))}};
}

}  // namespace

std::string provenanceOf(const Sweep& sweep) {
  json record = settingsOf(sweep.spec());
  const DimSizes dims = sweep.design(0).dims;
  record[kVersion] = version();
  record["dims"] = dims;
  for (int model = 0; model < std::ssize(sweep.modelNames()); ++model)
    record["models"][sweep.modelNames()[model]] = fingerprint(sweep, model, dims);
  return record.dump(2, ' ', false, json::error_handler_t::replace) + "\n";
}

bool checkProvenance(const std::string& recorded, const Sweep& sweep) try {
  const json record = json::parse(recorded), settings = settingsOf(sweep.spec());
  for (const auto& [what, value] : settings.items())
    require(record.at(what) == value, "its rows come from another {}", what);

  const std::vector<std::string>& names = sweep.modelNames();
  for (const auto& [name, print] : record.at("models").items()) {
    const int model = std::ranges::find(names, name) - names.begin();
    require(model < std::ssize(names), "its rows come from another model, '{}'", name);
    require(print == fingerprint(sweep, model, record.at("dims").get<DimSizes>()),
            "its rows come from another model that is also called '{}'", name);
  }
  return record.at(kVersion) == version();
} catch (const json::exception&) {
  fail("the record of where its rows come from is damaged");
}

}  // namespace smaug
