#pragma once

#include <string>

#include "jit/support/failure.h"
#include "jit/text/reader.h"

namespace lockstep::test {

inline ir::Module read(const std::string& text) { return orThrow(text::readModule(text, "test.ll")); }

}  // namespace lockstep::test
