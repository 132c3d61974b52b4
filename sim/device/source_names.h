#pragma once

#include <string>
#include <vector>

#include "jit/ir/module.h"

/// The names of kernels and types, as OpenCL C and C++ spell them.
namespace lockstep::sim::device {

/// A C++ name with its parameters' types, or any other as it is.
std::string demangled(const std::string& symbol);
/// As the source spells it: `reduce<int>` for `void reduce<int>(int*)`.
std::string plainName(const std::string& symbol);
/// The types in a C++ function's symbol.
std::vector<std::string> parameterTypes(const std::string& symbol);

/// The scalar that a type is made of. Void if it is none.
ir::Type scalarNamed(std::string_view name);
/// What a pointer type points to, without qualifiers.
std::string_view pointeeOf(std::string_view pointer);
/// Whether a pointer type points to a struct or a vector of three.
bool pointsToPadding(std::string_view pointer);

}  // namespace lockstep::sim::device
