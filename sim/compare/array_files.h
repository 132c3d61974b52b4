#pragma once

#include <vector>

#include "jit/ir/type.h"
#include "lockstep/error.h"

namespace lockstep::compare {

/// Numbers from a file or for one: little-endian, with the last axis running fastest.
struct Array {
  ir::Type element;
  bool isUnsigned = false;
  std::vector<u64> shape;
  std::vector<u8> bytes;
};

/// Reads a NumPy file if `element` is void or the name ends in .npy, and else a raw one.
Result<Array> readArray(const std::string& path, ir::Type element, u64 maxBytes);

/// Throws a Failure unless the bytes are a NumPy file of numbers.
Array fromNumPy(std::vector<u8> bytes);

/// The cause of the error for a buffer that is too large.
std::string bufferLimit(u64 maxBytes);

/// The bytes of a NumPy file, or an error if NumPy has no such element.
Result<std::string> toNumPy(const Array& array);

/// Changes the byte order.
void reverseElements(Array& array);

}  // namespace lockstep::compare
