#include "smaug/report/page.h"

#include <ostream>

#include "smaug/report/sweep_page.h"
#include "smaug/version.h"

namespace smaug {
namespace {

struct Asset {
  std::string_view name, text;
};

constexpr Asset kAssets[] = {
#include "web_assets.inc"
};

/// The policy keeps the page from ever reaching the network.
constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>smaug</title>
)";

std::string_view asset(std::string_view name) {
  const Asset* found = std::ranges::find(kAssets, name, &Asset::name);
  SMAUG_CHECK(found != std::end(kAssets));
  return found->text;
}

/// Without a '<', nothing in a user's text can end the element that holds it.
void writeInert(std::ostream& out, std::string_view json) {
  for (size_t at = json.find('<'); at != std::string_view::npos; at = json.find('<')) {
    out << json.substr(0, at) << "\\u003c";
    json.remove_prefix(at + 1);
  }
  out << json;
}

}  // namespace

void writePage(std::ostream& out, std::string_view body,
               std::initializer_list<std::string_view> scripts, Json data) {
  data["version"] = version();
  for (const ResultKey& key : totalKeys())
    data["keys"][std::string(key.name)] = {{"unit", key.unit}, {"definition", key.definition}};

  out << kHead << "<style>\n"
      << asset("style") << "</style>\n"
      << asset("header") << asset(body)
      << R"(<footer id="footer"></footer><script id="data" type="application/json">)";
  writeInert(out, toText(data));
  out << "</script>\n";
  const auto writeScript = [&](std::string_view name) {
    out << "<script>\n" << asset(name) << "</script>\n";
  };
  writeScript("chart.min");
  writeScript("common");
  for (const std::string_view name : scripts) writeScript(name);
  out << "</html>\n";
}

void writeHtml(std::ostream& out, const SweepPage& page) {
  Json data;
  data["title"] = page.title;
  data["columns"] = page.columns;
  data["rows"] = page.rows;
  data["objectives"] = page.objectives;
  data["maximised"] = page.maximised;
  data["designs"] = page.designs;
  writePage(out, "sweep_body", {"table", "sweep"}, std::move(data));
}

}  // namespace smaug
