#include "backends/scratchpad/hardware/hardware.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <nlohmann/json.hpp>

#include "backends/scratchpad/hardware/dram.h"
#include "backends/scratchpad/hardware/engine.h"
#include "backends/scratchpad/hardware/fields.h"
#include "core/error.h"
#include "core/files.h"
#include "core/names.h"

namespace smaug {
namespace {

struct Preset {
  std::string_view name, text;
};
constexpr Preset kPresets[] = {
#include "presets.inc"
};

const Preset* findPreset(std::string_view name) {
  const auto* preset = std::ranges::find(kPresets, name, &Preset::name);
  return preset == std::end(kPresets) ? nullptr : preset;
}

void checkScratchpadNames(const proto::Hardware& hardware) {
  require(hardware.scratchpads_size() >= 1 && hardware.scratchpads_size() <= kMaxScratchpads,
          "there are {} scratchpads, but must be from 1 to {}", hardware.scratchpads_size(),
          kMaxScratchpads);
  std::set<std::string> names;
  for (const proto::Scratchpad& scratchpad : hardware.scratchpads()) {
    const std::string& name = scratchpad.name();
    const auto isPlain = [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '-'; };
    require(std::ranges::all_of(name, isPlain) && !name.empty() && std::isalpha(name[0]),
            "a scratchpad's name is '{}', but must be a letter, then letters, digits, _ or -",
            name);
    require(names.insert(name).second, "two scratchpads have the name '{}'", name);
  }
}

/// The rules that join several fields.
void checkConsistent(const proto::Hardware& hardware) {
  const auto checkHeld = [&](std::string_view operands, bool (proto::Scratchpad::*holds)() const) {
    const auto count = std::ranges::count_if(hardware.scratchpads(), holds);
    require(count == 1, "{} scratchpads have '{}: true', but exactly one must", count, operands);
  };
  checkHeld("inputs", &proto::Scratchpad::inputs);
  checkHeld("weights", &proto::Scratchpad::weights);
  checkHeld("outputs", &proto::Scratchpad::outputs);
  const proto::Dram& dram = hardware.dram();
  require(dram.row_bytes() >= dram.burst_bytes(),
          "dram.row_bytes is {}, but must be at least dram.burst_bytes, {}", dram.row_bytes(),
          dram.burst_bytes());
  findEngine(hardware.array().kind());
}

Hardware load(const std::string& presetOrFile) {
  if (const Preset* preset = findPreset(presetOrFile)) {
    return Hardware::fromText(std::string(preset->text), presetOrFile);
  }
  std::error_code ignored;
  if (presetOrFile.find_first_of("./") == std::string::npos &&
      !std::filesystem::exists(presetOrFile, ignored)) {
    failUnknown("hardware preset", presetOrFile, Hardware::presets());
  }
  return Hardware::fromText(readText(presetOrFile), presetOrFile);
}

}  // namespace

Hardware::Hardware(std::shared_ptr<const proto::Hardware> fields) : fields_(std::move(fields)) {
  checkConsistent(*fields_);
}

Hardware::Hardware(const std::string& presetOrFile, const Settings& settings)
    : Hardware(load(presetOrFile).with(settings)) {}

Hardware Hardware::fromText(const std::string& text, const std::string& origin) {
  auto hardware = std::make_shared<proto::Hardware>(fields::parse(text, origin));
  return within(origin, [&] {
    checkScratchpadNames(*hardware);
    proto::Dram dram = standardDram(hardware->dram().standard());
    dram.MergeFrom(hardware->dram());
    *hardware->mutable_dram() = dram;
    fields::resolve(*hardware);
    return Hardware(std::move(hardware));
  });
}

Hardware Hardware::with(const Settings& settings) const {
  if (settings.empty()) return *this;
  auto hardware = std::make_shared<proto::Hardware>(*fields_);
  const auto apply = [&] {
    for (const auto& [key, value] : settings) fields::set(*hardware, key, value);
  };
  apply();
  // A new standard replaces the old one's values, but not those given with it.
  if (const auto standard = hardware->dram().standard(); standard != fields_->dram().standard()) {
    *hardware->mutable_dram() = standardDram(standard);
    fields::resolve(*hardware);
    apply();
  }
  return Hardware(std::move(hardware));
}

std::string Hardware::name() const { return fields_->name(); }

std::string Hardware::get(const std::string& key) const {
  return fields::toString(fields::get(*fields_, key));
}

std::vector<std::string> Hardware::keys() const {
  std::vector<std::string> keys;
  for (const auto& [key, value] : fields::list(*fields_)) keys.push_back(key);
  return keys;
}

std::string Hardware::toText() const { return fields_->Utf8DebugString(); }

std::string Hardware::toJson() const {
  nlohmann::ordered_json json;
  for (auto [key, value] : fields::list(*fields_)) {
    // JSON has no infinity.
    if (const auto* number = std::get_if<double>(&value); number && std::isinf(*number)) {
      value = fields::toString(value);
    }
    std::ranges::replace(key, '.', '/');
    auto& place = json[nlohmann::ordered_json::json_pointer("/" + key)];
    std::visit([&](const auto& held) { place = held; }, value);
  }
  return json.dump();
}

std::vector<std::string> Hardware::presets() { return namesOf(kPresets, &Preset::name); }

std::string Hardware::presetText(const std::string& name) {
  return std::string(
      kPresets[positionNamed("hardware preset", name, kPresets, &Preset::name)].text);
}

}  // namespace smaug
