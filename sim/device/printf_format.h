#pragma once

#include <functional>
#include <span>
#include <string>

#include "jit/support/bits.h"

namespace lockstep::sim::device {

/// The arguments of a kernel's `printf`. What is missing reads as zero or as empty.
class PrintfArguments {
 public:
  /// Without `sizes`, each number and each element of a vector takes 8 bytes, and a string a multiple of 8.
  explicit PrintfArguments(std::string_view bytes, std::span<const u32> sizes = {})
      : bytes_(bytes), sizes_(sizes) {}

  u64 number();
  std::string_view text();
  /// The bytes of a number or a vector.
  std::string_view take(u32 elements);

 private:
  std::string_view takeBytes(std::size_t count);

  std::string_view bytes_;
  std::span<const u32> sizes_;
};

/// As C's, with OpenCL's vectors. A conversion that neither has is printed as it stands.
std::string formatPrintf(std::string_view format, PrintfArguments& arguments);

/// Prints the records in a kernel's buffer. `formats` are those of its object's metadata.
void printRecords(std::string_view records, std::span<const std::string> formats,
                  const std::function<void(std::string_view text, bool isError)>& print);

}  // namespace lockstep::sim::device
