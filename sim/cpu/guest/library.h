#pragma once

#include "isel/image/image.h"
#include "isel/target.h"
#include "jit/ir/module.h"
#include "targets/targets.h"

namespace lockstep::sim::guest {

/// The symbols that the library leaves to the machine.
inline constexpr std::string_view kHostSymbol = "lockstep.host";
inline constexpr std::string_view kHeapSymbol = "lockstep.heap";
inline constexpr std::string_view kHeapEndSymbol = "lockstep.heap.end";
/// Runs a whole program; see callbacks.ll.
inline constexpr std::string_view kStartSymbol = "lockstep.start";

/// Starts the name of each of the library's routines.
inline constexpr std::string_view kRoutinePrefix = "guest.";
/// Follows it where the result is a pair, which the routine stores through its first argument.
inline constexpr std::string_view kPairPrefix = "pair.";

/// The guest's C library: routines in IR, and for each of the host's functions one that makes the request.
class Library {
 public:
  explicit Library(const targets::TargetSpec& target);

  /// Compiles the routines that `image` leaves undefined, and appends them. Its symbols keep their indices.
  void complete(isel::Image& image) const;
  /// The name by which the library knows a symbol of glibc's.
  std::string plainName(std::string_view name, bool longDoubleIsQuad = false) const;
  /// By its plain name. Null if there is no such function.
  const ir::Function* find(std::string_view name) const;

 private:
  std::unique_ptr<isel::Target> target_;
  ir::Module module_;
};

}  // namespace lockstep::sim::guest
