#pragma once

#include "core/dtype.h"

namespace smaug {

/// `count` rows of `length` elements. Distances count elements.
struct Rows {
  int64_t count = 1, length = 0;
  int64_t pitch = 0, stride = 1;
};

/// Like widen and narrow, for several rows at once. The lanes of all rows are consecutive.
void widenRows(void* lanes, const void* source, DType dtype, Rows rows);
void narrowRows(void* target, DType dtype, const void* lanes, Rows rows);

/// Calls `body.operator()<T>()` with the unsigned integer that is as wide as a stored `dtype`.
template <class Body>
void visitWidth(DType dtype, Body&& body) {
  switch (bytesOf(dtype)) {
    case 1: return body.template operator()<uint8_t>();
    case 2: return body.template operator()<uint16_t>();
    case 4: return body.template operator()<uint32_t>();
    default: return body.template operator()<uint64_t>();
  }
}

}  // namespace smaug
