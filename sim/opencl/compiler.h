#pragma once

#include "sim/opencl/code.h"

/// Each of these appends clang's messages to `log`, and throws a Failure if it does not succeed.
namespace lockstep::sim::opencl {

/// Header files by the names that `#include` gives them.
using Headers = std::vector<std::pair<std::string, std::string>>;

/// Makes the unit independent of the files that it includes.
void preprocess(Unit& unit, const Headers& headers, std::string& log);
/// Checks it for errors. Code is only made when it is linked.
void compile(Unit& unit, const Headers& headers, std::string& log);
/// Compiles and links the code, and loads it on the device. `isNew` says that the user has not yet seen its
/// warnings.
std::unique_ptr<device::Module> load(const Code& code, bool isNew, std::string& log);

}  // namespace lockstep::sim::opencl
