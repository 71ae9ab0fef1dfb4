#include "smaug/sweep/sweep.h"

#include <future>
#include <mutex>

#include "smaug/parse_integer.h"
#include "smaug/report/text.h"

namespace smaug {
namespace {

constexpr std::string_view kDimPrefix = "dim.";

/// The keys that set a planning option.
const std::map<std::string, void (*)(Options&, const std::string&)> kOptionKeys = {
    {"precision",
     [](Options& options, const std::string& value) { options.precision = parseDType(value); }},
    {"objective",
     [](Options& options, const std::string& value) { options.objective = parseObjective(value); }},
    {"strategy",
     [](Options& options, const std::string& value) {
       options.customStrategy = findStrategy(value);
       options.strategy = value;
     }},
    {"fusion",
     [](Options& options, const std::string& value) {
       require(value == "true" || value == "false", "found '{}', expected true or false", value);
       options.fusion = value == "true";
     }},
};

bool isDim(const std::string& key) { return key.starts_with(kDimPrefix); }
bool changesNetwork(const std::string& key) { return isDim(key) || kOptionKeys.contains(key); }

int64_t parseDim(const std::string& text) {
  const std::optional<int64_t> size = parseInteger(text);
  require(size.has_value(), "found '{}', expected a whole number", text);
  return *size;
}

/// Refuses what is a slip, not a design. Hardware values are judged design by design, as they may
/// be right only together with others.
void checkKey(const std::string& key, const std::vector<std::string>& values,
              const Hardware& hardware) {
  if (!changesNetwork(key)) {
    try {
      hardware.get(key);
      return;
    } catch (const InputError& error) {
      fail("{} A sweep also varies dim.NAME, precision, objective, strategy and fusion",
           error.what());
    }
  }
  Options options;
  within(key, [&] {
    for (const std::string& value : values) {
      if (isDim(key))
        parseDim(value);
      else
        kOptionKeys.at(key)(options, value);
    }
  });
}

/// Variables that change the network go first, so that a grid is done with each network in turn.
DesignSpace spaceOf(const SweepSpec& spec) {
  std::vector<Variable> variables = spec.variables;
  for (const Variable& variable : variables)
    for (const std::string& key : variable.keys) checkKey(key, variable.values, spec.hardware);
  std::stable_partition(variables.begin(), variables.end(), [](const Variable& variable) {
    return std::ranges::any_of(variable.keys, changesNetwork);
  });
  return DesignSpace(std::move(variables), spec.samples, spec.seed);
}

Cells failure(std::string_view reason) {
  Cells cells(totalKeys().size());
  cells.push_back(printable(reason));
  return cells;
}

}  // namespace

/// The networks in recent use. Each is made once, by the first thread that needs it.
class Sweep::Networks {
 public:
  Network get(const SweepSpec& spec, int model, const DimSizes& dims, const Settings& planning) {
    const auto make = [&spec, model, dims, planning] {
      Options options = spec.options;
      for (const auto& [key, value] : planning) kOptionKeys.at(key)(options, value);
      return spec.models[model].load(dims, options);
    };
    std::unique_lock lock(mutex_);
    if (made_.size() > kCapacity) made_.clear();
    std::shared_future<Network>& slot = made_[{model, dims, planning}];
    if (!slot.valid()) slot = std::async(std::launch::deferred, make);
    const std::shared_future<Network> network = slot;
    lock.unlock();
    return network.get();
  }

 private:
  static constexpr size_t kCapacity = 64;

  std::mutex mutex_;
  std::map<std::tuple<int, DimSizes, Settings>, std::shared_future<Network>> made_;
};

Sweep::Sweep(SweepSpec spec)
    : spec_(std::move(spec)), space_(spaceOf(spec_)), networks_(std::make_shared<Networks>()) {
  const int models = std::ssize(spec_.models);
  require(models > 0, "a sweep needs a model");
  require(space_.size() <= kMaxDesigns / models,
          "the sweep has more than {} designs; take a random sample of them", kMaxDesigns);

  std::vector<std::string> own;
  for (int model = 0; model < models; ++model)
    own.push_back(network(model, design(0).dims).unsimplified().name);
  for (int model = 0; model < models; ++model) {
    const bool tells = !own[model].empty() && std::ranges::count(own, own[model]) == 1;
    const std::string name = printable(tells ? own[model] : spec_.models[model].label);
    require(std::ranges::count(names_, name) == 0, "two models are called '{}'", name);
    names_.push_back(name);
  }
}

Sweep::Design Sweep::design(int64_t index) const {
  require(0 <= index && index < size(), "there is no design {} in a sweep of {}", index, size());
  Design design{static_cast<int>(index / space_.size()), space_[index % space_.size()]};
  for (const auto& [key, value] : design.settings)
    if (isDim(key)) design.dims[key.substr(kDimPrefix.size())] = parseDim(value);
  return design;
}

Network Sweep::network(int model, const DimSizes& dims) const {
  SMAUG_CHECK(0 <= model && model < std::ssize(spec_.models));
  return networks_->get(spec_, model, dims, {});
}

Cells Sweep::evaluate(int64_t index) const {
  const Design chosen = design(index);
  Settings planning, hardware;
  for (const auto& setting : chosen.settings) {
    if (isDim(setting.first)) continue;
    (kOptionKeys.contains(setting.first) ? planning : hardware).push_back(setting);
  }
  try {
    const Simulator simulator(networks_->get(spec_, chosen.model, chosen.dims, planning),
                              spec_.hardware.with(hardware));
    Cells cells;
    for (const ResultKey& key : totalKeys())
      cells.push_back(toString(key.of(simulator.total(), simulator.schedule().machine)));
    cells.emplace_back();
    return cells;
  } catch (const InputError& error) {
    return failure(error.what());
  } catch (const InternalError& error) {
    return failure(fmt::format("internal error: {}", error.what()));
  }
}

}  // namespace smaug
