#pragma once

#include <optional>
#include <string>

#include "jit/ir/inst.h"
#include "jit/support/failure.h"

/// How the verifiers report a fault: a check throws, and the entry point turns that into a value.
namespace lockstep::ir {

struct Complaint {
  Value value = kNoValue;  ///< The instruction at fault, if one is.
  std::string cause;
};

inline void require(bool holds, Value value, const char* cause) {
  if (!holds) badInputAt(index(value), cause);
}

template <class Check>
std::optional<Complaint> complaintOf(const Check& check) {
  try {
    check();
    return std::nullopt;
  } catch (Failure& failure) {
    if (!failure.position) throw;
    return Complaint{static_cast<Value>(*failure.position), std::move(failure.error.cause)};
  }
}

}  // namespace lockstep::ir
