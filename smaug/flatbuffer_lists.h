#pragma once

#include <cstring>
#include <string>
#include <vector>

#include <flatbuffers/flatbuffers.h>

// What the readers of TFLite and TOSA share. A list that is absent from a file is empty.

namespace smaug {

template <class T>
int64_t countOf(const flatbuffers::Vector<T>* list) {
  return list != nullptr ? list->size() : 0;
}

/// A list of numbers, which may be misaligned in the file, as `Out`.
template <class Out = int64_t, class T>
std::vector<Out> listOf(const flatbuffers::Vector<T>* stored) {
  std::vector<T> list(countOf(stored));
  if (!list.empty()) std::memcpy(list.data(), stored->Data(), list.size() * sizeof(T));
  return {list.begin(), list.end()};
}

template <class T>
std::vector<const T*> entriesOf(const flatbuffers::Vector<flatbuffers::Offset<T>>* list) {
  std::vector<const T*> entries(countOf(list));
  for (size_t i = 0; i < entries.size(); ++i) entries[i] = list->Get(i);
  return entries;
}

/// The `name` that the schema has for `value`, or else its number.
template <class Enum>
std::string nameOr(const char* name, Enum value) {
  return *name != 0 ? name : "number " + std::to_string(static_cast<int64_t>(value));
}

}  // namespace smaug
