#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace smaug {

/// Allocates as allocateBytes does, but takes large blocks back for reuse: the system would clear
/// each new one, which costs as much as a simple operator. Blocks may outlive the recycler, and be
/// dropped on any thread.
class Recycler {
 public:
  Recycler();
  std::shared_ptr<std::byte> allocate(int64_t bytes);

 private:
  struct Spares;
  std::shared_ptr<Spares> spares_;
};

}  // namespace smaug
