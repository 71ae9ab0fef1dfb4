#include "smaug/scalesim/config.h"

#include <map>
#include <sstream>

#include <boost/algorithm/string.hpp>
#include <boost/property_tree/ini_parser.hpp>

#include "core/error.h"
#include "core/files.h"
#include "smaug/report/text.h"
#include "smaug/scalesim/text.h"

namespace smaug::scalesim {
namespace {

/// The keys of all sections, in lower case. No key that matters is in two sections.
class Keys {
 public:
  explicit Keys(const std::vector<std::string>& lines) {
    std::stringstream text;
    for (std::string line : lines) {
      for (const char* comment : {" #", "\t#", " ;", "\t;"})
        line = line.substr(0, line.find(comment));
      // Python's dialect takes ':' too. A spreadsheet pads lines with separators, and quotes some.
      boost::trim_if(line, boost::is_any_of(" \t,\""));
      if (const size_t at = line.find_first_of(":="); at != std::string::npos) line[at] = '=';
      text << line << '\n';
    }
    boost::property_tree::ptree sections;
    try {
      boost::property_tree::read_ini(text, sections);
    } catch (const boost::property_tree::ini_parser_error& error) {
      fail("line {}: {}", error.line(), error.message());
    }
    for (const auto& [name, section] : sections) {
      for (const auto& [key, value] : section) {
        values_[boost::to_lower_copy(key)] =
            boost::trim_copy_if(value.data(), boost::is_any_of("\"'"));
      }
    }
  }

  std::string text(const std::string& key, std::optional<std::string> fallback = {}) const {
    const auto found = values_.find(boost::to_lower_copy(key));
    require(found != values_.end() || fallback, "the key {} is missing", key);
    return found != values_.end() ? found->second : *fallback;
  }
  int64_t count(const std::string& key) const { return parseCount(text(key), key); }
  std::string choice(const std::string& key, const std::vector<std::string>& choices,
                     std::optional<std::string> fallback = {}) const {
    const std::string value = text(key, std::move(fallback));
    for (const std::string& choice : choices) {
      if (boost::iequals(value, choice)) return choice;
    }
    failUnknown(key, printable(value), choices);
  }
  bool flag(const std::string& key) const { return boost::iequals(text(key, ""), "true"); }

 private:
  std::map<std::string, std::string> values_;
};

Config parseConfig(const Keys& keys, const std::string& stem) {
  Config config{.runName = keys.text("run_name", ""),
                .rows = keys.count("ArrayHeight"),
                .cols = keys.count("ArrayWidth"),
                .dataflow = keys.choice("Dataflow", {"os", "ws", "is"}),
                .inputWords = 1024 * keys.count("IfmapSramSzkB"),
                .filterWords = 1024 * keys.count("FilterSramSzkB"),
                .outputWords = 1024 * keys.count("OfmapSramSzkB"),
                .sparsity = keys.flag("SparsitySupport"),
                .topology = keys.text("TopologyCsvLoc", ""),
                .wantsMemoryDetail = keys.flag("IfmapCustomLayout") ||
                                     keys.flag("FilterCustomLayout") ||
                                     keys.flag("UseRamulatorTrace")};
  if (config.runName.empty()) config.runName = stem;
  require(config.runName.find('/') == std::string::npos && config.runName != "..",
          "run_name is '{}', but must be the name of one folder", printable(config.runName));
  if (keys.choice("InterfaceBandwidth", {"CALC", "USER"}, "CALC") == "USER") {
    const std::string list = keys.text("Bandwidth");
    config.bandwidth = parseCount(boost::trim_copy(list.substr(0, list.find(','))), "Bandwidth");
  }
  return config;
}

}  // namespace

Config readConfig(const std::filesystem::path& path) {
  const std::vector<std::string> lines = linesOf(readText(path));
  return within(path.string(), [&] { return parseConfig(Keys(lines), path.stem().string()); });
}

}  // namespace smaug::scalesim
