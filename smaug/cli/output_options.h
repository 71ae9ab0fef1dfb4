#pragma once

#include "smaug/cli/option_parser.h"
#include "smaug/report/destinations.h"
#include "smaug/simulator.h"

namespace smaug::cli {

/// The table, and every file that a simulation can write but its tensors.
struct OutputOptions {
  bool allLayers = false, suggest = false, noSuggest = false;
  std::string json, csv, html, trace, dramTrace, savePlan, dot;
  std::vector<std::string> traceLayers;

  void addTo(OptionParser& parser);
  /// Refuses options that contradict each other, and what checkDestinations does.
  void check(const std::vector<std::string>& read) const;
  /// Whether any of these needs the scratchpad backend.
  bool needsTiming() const;
  /// Then it carries nothing else.
  bool takesStandardOutput() const;

  /// Writes the files, then prints the table.
  void write(const Simulator& simulator) const;
  void writeGraph(const Graph& graph) const;
  /// For what follows the table: standard output if that is free, else standard error.
  std::ostream& remarks() const;

 private:
  /// Each option that was given, with its file.
  Destinations files() const;
};

}  // namespace smaug::cli
