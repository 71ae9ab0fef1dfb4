#include "smaug/report/json.h"

#include <ostream>

#include "smaug/report/report.h"
#include "smaug/report/text.h"

namespace smaug {
namespace {

constexpr int kFormat = 1;

template <class T>
void setIfChosen(Json& json, const char* key, const std::optional<T>& choice) {
  if (choice) json[key] = *choice;
}

Json planToJson(const NestPlan& plan) {
  Json json = objectWithRoom(16);
  json["name"] = plan.name;
  json["tile"] = plan.tile;
  if (!plan.firstTile.empty()) json["first_tile"] = plan.firstTile;
  if (!plan.lastTile.empty()) json["last_tile"] = plan.lastTile;
  json["order"] = plan.order;
  setIfChosen(json, "serpentine", plan.serpentine);
  setIfChosen(json, "split_axis", plan.splitAxis);
  setIfChosen(json, "cores", plan.cores);
  for (const auto& [name, operand] : plan.operands) {
    Json& entry = json["operands"][name];
    setIfChosen(entry, "depth", operand.depth);
    setIfChosen(entry, "hold", operand.hold);
    setIfChosen(entry, "slide", operand.slide);
  }
  setIfChosen(json, "keep", plan.keep);
  setIfChosen(json, "chain", plan.chain);
  setIfChosen(json, "stripe_rows", plan.stripeRows);
  return json;
}

void addFigures(Json& json, std::span<const ResultKey> keys, const Figures& figures,
                const Machine& machine) {
  for (const ResultKey& key : keys) json[std::string(key.name)] = toJson(key.of(figures, machine));
}

}  // namespace

Json objectWithRoom(size_t keys) {
  Json object = Json::object();
  object.get_ref<Json::object_t&>().reserve(keys);
  return object;
}

Json toJson(const ResultValue& value) {
  return std::visit([](auto held) { return Json(held); }, value);
}

std::string toText(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string jsonString(std::string_view text) { return toText(text); }

void writeJson(std::ostream& out, const Report& report) {
  Json json;
  json["format"] = kFormat;
  json["model"] = report.model;
  json["hardware"] = Json::parse(report.machine.hardware.toJson());
  addFigures(json["total"], totalKeys(), report.total, report.machine);
  Json& layers = json["layers"] = Json::array();
  for (const Layer& layer : report.layers) {
    Json& entry = layers.emplace_back(objectWithRoom(layerKeys().size() + 4));
    entry["name"] = layer.name;
    entry["op"] = layer.op;
    entry["nodes"] = layer.nodes;
    addFigures(entry, layerKeys(), layer.figures, report.machine);
    for (const NestPlan& nest : layer.plan) entry["plan"].push_back(planToJson(nest));
  }
  out << toText(json, 2) << '\n';
}

}  // namespace smaug
