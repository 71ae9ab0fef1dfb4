#pragma once

#include "smaug/simulator.h"
#include "smaug/sweep/space.h"

namespace smaug {

/// Sizes of symbolic dimensions, by name.
using DimSizes = std::map<std::string, int64_t>;

/// Part of a row of a sweep's table, as text. Numbers read back exactly.
using Cells = std::vector<std::string>;

struct SweepModel {
  /// Names it in the table, if its graph's name does not tell it from the other models.
  std::string label;
  /// Loads it with the varied dimensions. It is called from any thread.
  std::function<Network(const DimSizes&, const Options&)> load;
};

struct SweepSpec {
  std::vector<SweepModel> models;
  Hardware hardware = Hardware();
  Options options;
  /// Their keys are hardware keys, `dim.NAME`, `precision`, `objective`, `strategy` and `fusion`.
  std::vector<Variable> variables;
  /// If positive, each model runs on this many random points of the grid.
  int64_t samples = 0;
  uint64_t seed = 0;
};

/// The most designs of a sweep.
constexpr int64_t kMaxDesigns = 100'000'000;

/// Every model on every point of a design space. Designs that differ only in their hardware share
/// one Network. Any thread may call it.
class Sweep {
 public:
  /// A model at one size. Designs compete only on the same task.
  using Task = std::pair<int, DimSizes>;

  struct Design {
    int model = 0;
    Settings settings;
    /// Those of the settings that are dimensions.
    DimSizes dims;

    Task task() const { return {model, dims}; }
  };

  /// Refuses unknown keys, and models that do not load.
  explicit Sweep(SweepSpec spec);

  const SweepSpec& spec() const { return spec_; }
  int64_t size() const { return std::ssize(spec_.models) * space_.size(); }
  /// Those that change the network come first.
  std::vector<std::string> keys() const { return space_.keys(); }
  const std::vector<std::string>& modelNames() const { return names_; }
  Design design(int64_t index) const;

  /// A cell for each of totalKeys(), then one for the error. If the design cannot run, that one
  /// gives the reason and the others are empty.
  Cells evaluate(int64_t index) const;

  /// A model with its branches resolved, under the sweep's base options.
  Network network(int model, const DimSizes& dims) const;

 private:
  class Networks;

  SweepSpec spec_;
  DesignSpace space_;
  std::vector<std::string> names_;
  std::shared_ptr<Networks> networks_;
};

}  // namespace smaug
