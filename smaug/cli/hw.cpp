#include <algorithm>
#include <iostream>

#include "smaug/cli/commands.h"
#include "smaug/cli/shared_options.h"
#include "smaug/report/text.h"

namespace smaug::cli {
namespace {

/// A preset's file opens with a comment that says what it is.
std::string summaryOf(const std::string& preset) {
  const std::string text = Hardware::presetText(preset);
  return text.starts_with("# ") ? text.substr(2, text.find('\n') - 2) : "";
}

}  // namespace

int hwCommand(const Arguments& arguments) {
  HardwareOptions options{.presetOrFile = ""};
  bool listKeys = false, resolved = false;
  OptionParser parser("hw [NAME|FILE] [options]",
                      "Lists the hardware presets, or prints one as a file that --hw reads.");
  parser.positional("NAME", options.presetOrFile, false);
  parser.value("set", "KEY=VALUE", options.settings, "override a field; repeatable");
  parser.flag("resolved", resolved, "print every field, defaults included");
  parser.flag("keys", listKeys, "list the keys that --set takes, with their values");
  if (!parser.parse(arguments)) return 0;

  const std::vector<std::string> presets = Hardware::presets();
  const bool asWritten = options.settings.empty() && !resolved && !listKeys;
  TextTable table("ll");
  if (asWritten && options.presetOrFile.empty()) {
    for (const std::string& name : presets) table.add({name, summaryOf(name)});
    std::cout << table.text();
  } else if (asWritten && std::ranges::count(presets, options.presetOrFile) > 0) {
    std::cout << Hardware::presetText(options.presetOrFile);
  } else {
    if (options.presetOrFile.empty()) options.presetOrFile = HardwareOptions{}.presetOrFile;
    const Hardware hardware = options.resolve();
    for (const std::string& key : hardware.keys()) table.add({key, hardware.get(key)});
    std::cout << (listKeys ? table.text() : hardware.toText());
  }
  return 0;
}

}  // namespace smaug::cli
