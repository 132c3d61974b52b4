#pragma once

#include "jit/support/bits.h"

namespace lockstep::ir {

enum class Linkage : u8 {
  External,
  Internal,
  Private,
  Weak,
  WeakOdr,
  LinkOnce,
  LinkOnceOdr,
  Common,
  ExternWeak,
  AvailableExternally,
  Appending
};

/// Numbered as in ELF.
enum class Visibility : u8 { Default = 0, Hidden = 2, Protected = 3 };

/// From the most general to the most restricted.
enum class TlsModel : u8 { GeneralDynamic, LocalDynamic, InitialExec, LocalExec };

/// What becomes of compiled code.
enum class Linking : u8 {
  InMemory,  ///< Lockstep loads it.
  Static,    ///< An object for an executable at a fixed address.
  Pic,       ///< An object for anything, shared libraries included.
};

}  // namespace lockstep::ir
