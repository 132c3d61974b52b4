#pragma once

#include <iosfwd>
#include <span>

namespace lockstep::test {

/// A way in which a module grows.
struct Growth {
  const char* name;
  int usualSize;
  /// What stands between two `|` is written once for each step. In it, `#` is the step's number from 1, `<`
  /// is the one before, `~` is one far before, and `^` counts from the end. `$` is the last, and `<$`
  /// opens a vector type of that length.
  const char* pattern;
  /// Those on which the benchmark measures it, separated by spaces, in place of the host.
  const char* targets = "";
  /// Of `@f` in the benchmark, where the limit on a size would leave too little time to measure.
  int copies = 1;
};

std::span<const Growth> growths();
void writeModule(std::ostream& out, const Growth& growth, int size);

}  // namespace lockstep::test
