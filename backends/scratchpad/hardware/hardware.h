#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace smaug {

namespace proto {
class Hardware;
}

/// Keys and values as `--set` takes them, applied in order.
using Settings = std::vector<std::pair<std::string, std::string>>;

/// A number with or without a size unit: "65536", "64KiB", "1.5MB". As is usual for memories, 1 KB
/// is 1 KiB. Nothing if `text` is neither.
std::optional<double> parseSize(std::string_view text);

/// A checked, immutable description of an accelerator. Cheap to copy.
class Hardware {
 public:
  /// A preset's name, or the path of a text-protobuf file.
  explicit Hardware(const std::string& presetOrFile = "edge", const Settings& settings = {});
  /// `origin` names the text in error messages.
  static Hardware fromText(const std::string& text, const std::string& origin = "hardware");

  Hardware with(const Settings& settings) const;
  std::string name() const;
  /// The value of one key, as `with` takes it.
  std::string get(const std::string& key) const;
  /// Every key that `with` takes.
  std::vector<std::string> keys() const;
  /// Every field as resolved. fromText reads the text back.
  std::string toText() const;
  std::string toJson() const;
  const proto::Hardware& fields() const { return *fields_; }

  static std::vector<std::string> presets();
  /// A preset's file, comments included.
  static std::string presetText(const std::string& name);

 private:
  explicit Hardware(std::shared_ptr<const proto::Hardware> fields);

  std::shared_ptr<const proto::Hardware> fields_;
};

}  // namespace smaug
