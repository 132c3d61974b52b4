#pragma once

#include <vector>

#include "jit/ir/type.h"
#include "lockstep/error.h"

namespace lockstep::values {

/// Numbers from a file or for one: little-endian, with the last axis running fastest.
struct Array {
  ir::Type element;
  bool isUnsigned = false;
  std::vector<u64> shape;
  std::vector<u8> bytes;
  bool isNumPy = false;
};

/// A simulator rounds a buffer's size up. With so much room to spare, it need not move the buffer for that.
inline constexpr u64 kSpareCapacity = 16;

/// Reads a NumPy file if `element` is void, or the name or the content says that it is one; else a raw one.
Result<Array> readArray(const std::string& path, ir::Type element, u64 maxBytes);

/// Whether the name ends so, in either case. `suffix` is in lower case.
bool hasSuffix(std::string_view path, std::string_view suffix);

/// Throws a Failure unless the bytes are a NumPy file of numbers.
Array fromNumPy(std::vector<u8> bytes);

/// The cause of the error for a buffer that is too large.
std::string bufferLimit(u64 maxBytes);

/// What precedes the array's bytes in a NumPy file, or an error if NumPy has no such element.
Result<std::string> numPyHeader(const Array& array);

/// Changes the byte order.
void reverseElements(Array& array);

}  // namespace lockstep::values
