#include "smaug/cli/option_parser.h"

#include <algorithm>
#include <deque>
#include <iostream>

#include <boost/algorithm/string/trim.hpp>
#include <boost/program_options.hpp>

#include "core/error.h"

namespace smaug::cli {

namespace po = boost::program_options;

namespace {

constexpr unsigned kHelpColumns = 100, kDescriptionColumns = 70;

}  // namespace

struct OptionParser::Data {
  struct Positional {
    std::string placeholder;
    std::string* one = nullptr;
    std::vector<std::string>* many = nullptr;
    bool required = true;
  };

  std::string usage, about;
  std::deque<po::options_description> sections;
  std::vector<Positional> positionals;

  po::options_description_easy_init add() {
    if (sections.empty()) sections.emplace_back("Options", kHelpColumns, kDescriptionColumns);
    return sections.back().add_options();
  }

  void assignPositionals(const Arguments& words) const {
    auto next = words.begin();
    for (const Positional& positional : positionals) {
      require(next != words.end() || !positional.required, "{} is missing; usage: smaug {}",
              positional.placeholder, usage);
      if (positional.many != nullptr)
        positional.many->assign(std::exchange(next, words.end()), words.end());
      else if (next != words.end())
        *positional.one = *next++;
    }
    if (next != words.end()) fail("unexpected argument '{}'; usage: smaug {}", *next, usage);
  }
};

OptionParser::OptionParser(std::string usage, std::string about)
    : data_(new Data{std::move(usage), std::move(about)}) {}

OptionParser::~OptionParser() = default;

void OptionParser::section(const std::string& title) {
  data_->sections.emplace_back(title, kHelpColumns, kDescriptionColumns);
}

void OptionParser::flag(const char* name, bool& target, const std::string& help) {
  data_->add()(name, po::bool_switch(&target)->default_value(target), help.c_str());
}

void OptionParser::value(const char* name, const char* placeholder, std::string& target,
                         const std::string& help) {
  data_->add()(name, po::value(&target)->value_name(placeholder), help.c_str());
}

void OptionParser::value(const char* name, const char* placeholder, int64_t& target,
                         const std::string& help) {
  data_->add()(name, po::value(&target)->value_name(placeholder), help.c_str());
}

void OptionParser::value(const char* name, const char* placeholder,
                         std::vector<std::string>& target, const std::string& help) {
  data_->add()(name, po::value(&target)->value_name(placeholder), help.c_str());
}

void OptionParser::positional(const char* placeholder, std::string& target, bool required) {
  data_->positionals.push_back({placeholder, &target, nullptr, required});
}

void OptionParser::positional(const char* placeholder, std::vector<std::string>& target) {
  data_->positionals.push_back({placeholder, nullptr, &target});
}

bool OptionParser::parse(const Arguments& arguments) {
  po::options_description options(kHelpColumns, kDescriptionColumns);
  for (const po::options_description& section : data_->sections) options.add(section);

  if (std::ranges::count(arguments, "--help") + std::ranges::count(arguments, "-h") > 0) {
    std::cout << fmt::format("Usage: smaug {}\n\n{}\n", data_->usage, data_->about) << options;
    return false;
  }
  try {
    // Without guessing, a script's abbreviation cannot change its meaning when an option is added.
    const int style =
        po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    const po::parsed_options parsed =
        po::command_line_parser(arguments).options(options).style(style).run();
    for (const po::option& option : parsed.options)
      require(option.position_key >= 0 || option.value.empty() ||
                  !(option.value[0].empty() || option.value[0].starts_with("--")),
              "the option '--{}' needs a value", option.string_key);
    po::variables_map values;
    po::store(parsed, values);
    po::notify(values);
    data_->assignPositionals(po::collect_unrecognized(parsed.options, po::include_positional));
  } catch (const po::unknown_option& error) {
    std::vector<std::string> known;
    for (const auto& option : options.options()) known.push_back("--" + option->long_name());
    const std::string given = error.get_option_name();
    failUnknown("option", given.substr(0, given.find('=')), known);
  } catch (const po::error& error) {
    fail("{}", error.what());
  }
  return true;
}

std::pair<std::string, std::string> splitAssignment(const std::string& text,
                                                    std::string_view option,
                                                    std::string_view form) {
  const size_t sign = text.find('=');
  require(sign != std::string::npos && sign > 0, "{}: found '{}', expected {}", option, text, form);
  return {boost::trim_copy(text.substr(0, sign)), boost::trim_copy(text.substr(sign + 1))};
}

}  // namespace smaug::cli
