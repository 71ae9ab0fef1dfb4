#pragma once

#include <algorithm>
#include <functional>

#include "core/error.h"

// Looking up what a user has named. `name` gives an item's name, as a projection does.

namespace smaug {

template <class Items, class Name = std::identity>
std::vector<std::string> namesOf(const Items& items, Name name = {}) {
  std::vector<std::string> names;
  names.reserve(std::size(items));
  for (const auto& item : items) names.emplace_back(std::invoke(name, item));
  return names;
}

/// The keys of a map.
template <class Map>
std::vector<std::string> keysOf(const Map& map) {
  return namesOf(map, &Map::value_type::first);
}

/// The position of the item called `wanted`. Refuses an unknown one, as a `kind` of thing.
template <class Items, class Name = std::identity>
int positionNamed(std::string_view kind, std::string_view wanted, const Items& items,
                  Name name = {}) {
  const auto found = std::ranges::find(items, wanted, name);
  if (found == std::end(items)) failUnknown(kind, wanted, namesOf(items, name));
  return static_cast<int>(found - std::begin(items));
}

}  // namespace smaug
