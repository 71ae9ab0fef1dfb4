#pragma once

#include <map>

#include "core/names.h"

namespace smaug {

/// Things of one kind by name. It is filled while the program starts, and only read after that.
template <class Entry>
class Registry {
 public:
  using Entries = std::map<std::string, Entry, std::less<>>;

  /// `kind` stands before a name in messages.
  explicit Registry(std::string_view kind, Entries entries = {})
      : kind_(kind), entries_(std::move(entries)) {}

  void add(const std::string& name, Entry entry) {
    require(entries_.emplace(name, std::move(entry)).second, "{} '{}' is registered twice", kind_,
            name);
  }

  /// Refuses an unknown name.
  const Entry& find(std::string_view name) const {
    const auto found = entries_.find(name);
    if (found == entries_.end()) failUnknown(kind_, name, keysOf(entries_));
    return found->second;
  }

  const Entries& entries() const { return entries_; }

 private:
  std::string_view kind_;
  Entries entries_;
};

}  // namespace smaug
