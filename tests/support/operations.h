#pragma once

#include <string>
#include <vector>

/// Functions of one operation each, named after it and its types, such as `fptosi.f32.i64`.
namespace lockstep::test {

struct Operation {
  std::string name;
  std::string text;
};

/// Every exactly specified instruction and intrinsic on floats of this width. `lanes` is 0 for scalars.
std::vector<Operation> floatOperations(unsigned width, unsigned lanes);
/// A chain of operations on float and double, or on vectors of them, with random fast-math flags.
/// With `mixesFlags`, some of the operations lack them.
std::string randomFloatFunction(unsigned seed, bool mixesFlags = true);
/// Every x86 intrinsic.
std::vector<Operation> x86Operations();

}  // namespace lockstep::test
