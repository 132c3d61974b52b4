#pragma once

#include <string_view>

#include "jit/ir/intrinsics.h"

namespace lockstep::upgrade {

/// The intrinsics that are another spelling of instructions.
enum class Respelling : u8 {
  LoadRelative,
  CompareIntegerLanes,
  CompareFloatLanes,
  MoveLanes,
  WaitForCounters,
  AtomicUpdate,
  Constrained,
  SignallingCompare,
};

/// What a call to an `llvm.*` name becomes.
struct IntrinsicMeaning {
  enum class Kind : u8 {
    Unsupported,
    Intrinsic,
    Nothing,    ///< A hint. Its result, if it has one, is undef.
    Identity,   ///< A hint that gives its first argument.
    Respelled,  ///< Other instructions say the same.
  };

  /// Such a call has metadata among its arguments.
  bool isConstrained() const {
    return respelling == Respelling::Constrained || respelling == Respelling::SignallingCompare;
  }

  Kind kind = Kind::Unsupported;
  ir::Intrinsic id{};
  u8 extraArguments = 0;  ///< Trailing ones that this spelling has and the intrinsic lacks.
  Respelling respelling{};
  ir::AtomicOp update{};  ///< Of an AtomicUpdate.
  ir::Op op{};            ///< What a constrained one does. If this is Intrinsic, `id` says.
};

/// `name` comes without `llvm.`, and may have type suffixes.
IntrinsicMeaning findIntrinsic(std::string_view name);

}  // namespace lockstep::upgrade
