#include "smaug/plan_file.h"

#include <ostream>
#include <set>

#include <google/protobuf/text_format.h>

#include "core/error.h"
#include "core/files.h"
#include "core/text_proto.h"
#include "smaug/plan_file.pb.h"

namespace smaug {
namespace {

using File = proto::PlanFile;
using google::protobuf::FieldDescriptor;

constexpr int kFormat = 1;

template <class T>
std::optional<T> chosen(bool present, const T& value) {
  return present ? std::optional(value) : std::nullopt;
}

/// Refuses an entry without a name, and two with the same.
template <class Entries>
void requireUniqueNames(const Entries& entries, std::string_view kind) {
  std::set<std::string_view> names;
  for (const auto& entry : entries) {
    require(entry.has_name(), "found `{}` without a name", kind);
    require(names.insert(entry.name()).second, "{} '{}' is given twice", kind, entry.name());
  }
}

NestPlan fromProto(const File::Nest& nest) {
  requireUniqueNames(nest.axis(), "axis");
  requireUniqueNames(nest.operand(), "operand");
  NestPlan plan{.name = nest.name(),
                .order = {nest.order().begin(), nest.order().end()},
                .splitAxis = chosen(nest.has_split_axis(), nest.split_axis()),
                .cores = chosen(nest.has_cores(), nest.cores()),
                .chain = chosen(nest.has_chain(), nest.chain()),
                .stripeRows = chosen(nest.has_stripe_rows(), nest.stripe_rows()),
                .serpentine = chosen(nest.has_serpentine(), nest.serpentine())};
  for (const File::Axis& axis : nest.axis()) {
    if (axis.has_tile()) plan.tile[axis.name()] = axis.tile();
    if (axis.has_first_tile()) plan.firstTile[axis.name()] = axis.first_tile();
    if (axis.has_last_tile()) plan.lastTile[axis.name()] = axis.last_tile();
  }
  for (const File::Operand& operand : nest.operand())
    plan.operands[operand.name()] = {chosen(operand.has_depth(), operand.depth()),
                                     chosen(operand.has_hold(), operand.hold()),
                                     chosen(operand.has_slide(), operand.slide())};
  if (nest.has_keep())
    plan.keep.emplace(nest.keep().operands().begin(), nest.keep().operands().end());
  return plan;
}

File::Nest toProto(const NestPlan& plan) {
  File::Nest nest;
  nest.set_name(plan.name);
  std::map<std::string, File::Axis> axes;
  for (const auto& [name, size] : plan.tile) axes[name].set_tile(size);
  for (const auto& [name, size] : plan.firstTile) axes[name].set_first_tile(size);
  for (const auto& [name, size] : plan.lastTile) axes[name].set_last_tile(size);
  for (auto& [name, axis] : axes) {
    axis.set_name(name);
    *nest.add_axis() = axis;
  }
  for (const std::string& axis : plan.order) nest.add_order(axis);
  if (plan.splitAxis) nest.set_split_axis(*plan.splitAxis);
  if (plan.cores) nest.set_cores(*plan.cores);
  for (const auto& [name, choices] : plan.operands) {
    File::Operand& operand = *nest.add_operand();
    operand.set_name(name);
    if (choices.depth) operand.set_depth(*choices.depth);
    if (choices.hold) operand.set_hold(*choices.hold);
    if (choices.slide) operand.set_slide(*choices.slide);
  }
  if (plan.keep) nest.mutable_keep()->mutable_operands()->Add(plan.keep->begin(), plan.keep->end());
  if (plan.chain) nest.set_chain(*plan.chain);
  if (plan.serpentine) nest.set_serpentine(*plan.serpentine);
  if (plan.stripeRows) nest.set_stripe_rows(*plan.stripeRows);
  return nest;
}

/// A line for each field and each axis or operand, which protobuf's own layouts do not offer.
std::string toText(const File::Nest& nest) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  printer.SetUseUtf8StringEscaping(true);
  std::vector<const FieldDescriptor*> fields;
  File::Nest::GetReflection()->ListFields(nest, &fields);

  std::string text = "nest {\n";
  for (const FieldDescriptor* field : fields) {
    const bool repeated = field->is_repeated();
    const int count = repeated ? File::Nest::GetReflection()->FieldSize(nest, field) : 1;
    std::string value, list;
    for (int index = 0; index < count; ++index) {
      printer.PrintFieldValueToString(nest, field, repeated ? index : -1, &value);
      if (field->message_type() != nullptr)
        text += fmt::format("  {} {{ {}}}\n", field->name(), value);
      else
        list += (index > 0 ? ", " : "") + value;
    }
    if (!list.empty())
      text += fmt::format("  {}: {}\n", field->name(), repeated ? '[' + list + ']' : list);
  }
  return text + "}\n";
}

}  // namespace

std::string planToText(const Plan& plan) {
  std::string text = fmt::format(
      "# A smaug plan. Delete any nest or line to leave those choices to the search.\nformat: {}\n",
      kFormat);
  if (plan.fusion) text += fmt::format("fusion: {}\n", *plan.fusion);
  for (const NestPlan& nest : plan.nests) text += toText(toProto(nest));
  return text;
}

Plan planFromText(const std::string& text, const std::string& origin) {
  File file;
  parseTextProto(text, origin, file);
  return within(origin, [&] {
    require(file.ByteSizeLong() > 0, "it is empty; expected a plan, as --save-plan writes");
    require(file.format() == kFormat, "found format {}, expected {}", file.format(), kFormat);
    requireUniqueNames(file.nest(), "nest");
    Plan plan{.fusion = chosen(file.has_fusion(), file.fusion())};
    for (const File::Nest& nest : file.nest())
      plan.nests.push_back(
          within(fmt::format("nest '{}'", nest.name()), [&] { return fromProto(nest); }));
    return plan;
  });
}

Plan readPlan(const std::filesystem::path& path) {
  return planFromText(readText(path), path.string());
}

void writePlan(const std::filesystem::path& path, const Plan& plan) {
  writeFile(path, [&](std::ostream& out) { out << planToText(plan); });
}

}  // namespace smaug
