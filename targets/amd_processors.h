#pragma once

#include <span>
#include <string_view>

#include "targets/targets.h"

namespace lockstep::targets {

/// One of AMD's GPUs whose instruction set is that of a target. Its objects still name it, and not the
/// target.
struct AmdProcessor {
  std::string_view name;     ///< As an object's metadata spells it.
  std::string_view aliases;  ///< Separated by spaces.
  std::string_view target;
  u8 elfMachine;  ///< The low byte of `e_flags`.
  /// Of its instruction set, as in gfx803. Zeros for R600.
  u8 major = 0;
  u8 minor = 0;
  u8 stepping = 0;
  /// False if it has something that the back end does not allow for, such as replayed loads or narrow waves.
  bool isCompiled = true;
};

std::span<const AmdProcessor> amdProcessors();
/// By its name or an alias. Null if there is none.
const AmdProcessor* findAmdProcessor(std::string_view name);
const AmdProcessor* findAmdProcessor(u32 elfFlags);
/// The one that was asked for, of a target that is a GPU.
const AmdProcessor& amdProcessorOf(const TargetSpec& spec);

}  // namespace lockstep::targets
