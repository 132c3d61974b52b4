#pragma once

#include <string_view>

namespace lockstep::runtime {

/// A routine that compiled code may need on its own account, or null.
void* ownRoutine(std::string_view name);

/// A part of the C or C++ library that notes a handler for later, or null. It takes the calling image as
/// its fourth argument, so that its handlers end with that image.
void* registrar(std::string_view name);

/// Whether this is `__dso_handle` or a registrar. Those are linked into each program, so no process can be
/// asked for them.
inline bool belongsToEachProgram(std::string_view name) {
  return name == "__dso_handle" || registrar(name) != nullptr;
}

}  // namespace lockstep::runtime
