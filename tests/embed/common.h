#pragma once

#include <gmock/gmock.h>

#include "lockstep/jit.h"

namespace lockstep::test {

template <class T>
T orThrow(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().toString());
  return *std::move(result);
}

template <class T>
std::string errorOf(const Result<T>& result) {
  return result ? "no error" : result.error().toString();
}
inline std::string errorOf(const std::optional<Error>& error) {
  return error ? error->toString() : "no error";
}

template <class Signature, class... Arguments>
auto call(const Module& module, std::string_view name, Arguments... arguments) {
  return orThrow(module.function<Signature>(name))(arguments...);
}

}  // namespace lockstep::test
