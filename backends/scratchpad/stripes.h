#pragma once

#include "core/workload.h"

namespace smaug {

/// Consecutive nests that run depth first. Each computes only the rows that the next stripe of the
/// last nest needs, and all but the last write to a window that keeps the rows still to be read.
class Stripes {
 public:
  /// Nothing, unless each tensor between the nests is written and read in the order of its rows.
  /// The caller checks that nothing outside the chain uses those tensors.
  static std::optional<Stripes> of(const Workload& workload, int first, int length);

  struct Link {
    /// The axis that stripes cut, and its extent.
    int axis = 0;
    int64_t rows = 0;
    /// The elements in one row of its window.
    int64_t rowElements = 0;
    /// The rows that it computes in this stripe; there may be none.
    Interval now;
    /// The first row that its window holds in this stripe.
    int64_t firstKept = 0;
  };

  /// One for each nest.
  std::vector<Link> links;

  /// The link whose window an operand lies in, or -1.
  int windowOf(int link, int operand) const;
  /// Goes back to before the first stripe.
  void restart();
  /// Moves to a stripe of up to `rows` of the last nest. Returns false when none is left.
  bool advance(int64_t rows);

 private:
  /// An operand that reads a window.
  struct Reader {
    int link, operand, window;
    Index index;
    int64_t extent, stride, taps;
    /// The elements that position zero of its striped dimension spans.
    Interval row;

    Interval elementsFor(Interval rows) const;
  };

  bool addReader(const Nest& nest, int link, int operand, int window);

  /// By their links, ascending.
  std::vector<Reader> readers_;
};

}  // namespace smaug
