#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace smaug::cli {

using Arguments = std::vector<std::string>;

/// The options of one subcommand, bound to variables. An option that is not given leaves its
/// variable alone. It keeps Boost.Program_options, which is slow to compile, in one file.
class OptionParser {
 public:
  /// `usage` is what follows "smaug" on the first line of the help, and `about` its paragraph.
  OptionParser(std::string usage, std::string about);
  ~OptionParser();

  /// Starts a section of the help.
  void section(const std::string& title);

  /// `name` is "hw" for `--hw`, or "config,c" to allow `-c` too.
  void flag(const char* name, bool& target, const std::string& help);
  void value(const char* name, const char* placeholder, std::string& target,
             const std::string& help);
  void value(const char* name, const char* placeholder, int64_t& target, const std::string& help);
  /// May be repeated.
  void value(const char* name, const char* placeholder, std::vector<std::string>& target,
             const std::string& help);

  /// The next argument that is not an option.
  void positional(const char* placeholder, std::string& target, bool required = true);
  /// All the remaining ones: at least one.
  void positional(const char* placeholder, std::vector<std::string>& target);

  /// Returns false if help was asked for, and has then printed it.
  [[nodiscard]] bool parse(const Arguments& arguments);

 private:
  struct Data;
  std::unique_ptr<Data> data_;
};

/// "KEY=VALUE" as its two sides. `option` and `form` are for the message: "--set", "KEY=VALUE".
std::pair<std::string, std::string> splitAssignment(const std::string& text,
                                                    std::string_view option, std::string_view form);

}  // namespace smaug::cli
